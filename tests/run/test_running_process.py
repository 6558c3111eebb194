"""-pid takes windows from services that the tests start, with the plugin, the tracer or neither."""
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.analysis import tables
from support.gst_plugin import PLAYER, Capture, gst_env, player_env  # noqa: F401
from support.lab import HERE, Background, device, results, save
from support.programs import BUILD, run
from support.shells import each_shell
from support.sshd import HANG_LIMIT_S, wait_for

PIPELINE = (
    "fakesrc name=src ! queue max-size-buffers=2 ! identity name=slow sleep-time=15000 ! fakesink"
)
EXAMPLE = BUILD / "tracer" / "pipeline"


@contextmanager
def service(command, env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=env, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def playing(gst_env, output="/dev/null", tracers="boardprof(period=0.2)"):  # noqa: F811
    """Under a name that no other test's process has."""
    program = Path(f"s{os.getpid()}-camera-service").absolute()
    program.symlink_to(PLAYER)
    env = player_env(gst_env, tracers, BOARDPROF_OUTPUT=output)
    with service([program, PIPELINE, "serve="], env) as process:
        assert process.stdout.readline()
        process.name = program.name
        yield process


def take(process, *flags, board=HERE, status=0):
    """Returns what was said. Each window's files replace the last one's."""
    for path in results() if Path("out").exists() else []:
        path.unlink()
    return run("profile", *save(device(board)), "-pid", process, *flags, status=status).stderr


def lasting(seconds=0.3):
    return "-duration", seconds


@each_shell
def test_windows_are_taken_of_a_pipeline_that_goes_on(gst_env, board_sh):  # noqa: F811
    with playing(gst_env) as process:
        last_sequence = 0
        for target in process.name, process.pid:
            began = time.monotonic_ns()
            said = take(target, *lasting())
            (path,) = results()
            assert path.name.startswith(f"{target}.") and "Warning" not in said
            capture = Capture(path)
            pushes = capture.select("push", pad="slow:src")
            assert capture.ending == "closed" and ("queue0:src", "slow:sink") in capture.links()
            assert all(push.sequence > last_sequence and push.time > began - 1e9 for push in pushes)
            last_sequence = capture.totals("slow:src").pushes - 1
            (row,) = tables([path], "show-elements ^slow$")["elements"]
            assert row["type"] == "identity" and (row["count"] or 0) <= len(capture.turns("slow"))
        assert process.poll() is None


def test_a_services_own_file_stays_whole(gst_env, server):  # noqa: F811
    with playing(gst_env, "own.bpt") as process:
        take(process.pid, "-collect", "gstreamer", *lasting(), board=server)
        process.communicate(timeout=HANG_LIMIT_S)
    own, window = Capture("own.bpt"), Capture(*results())
    everything = [(push.sequence, push.time) for push in own.select("push", pad="slow:src")]
    assert [sequence for sequence, _ in everything] == list(range(1, len(everything) + 1))
    assert {(push.sequence, push.time) for push in window.select("push", pad="slow:src")} <= set(
        everything
    )
    (row,) = tables(["own.bpt"], "show-elements ^slow$")["elements"]
    assert row["count"] == len(everything)


@pytest.mark.parametrize("end", ["Ctrl-C", "death"])
def test_a_live_window_shows_the_elements_and_outlasts_the_process(gst_env, end):  # noqa: F811
    table = re.compile(r"^element +factory +per second +busy.*\n-.*\n(.*\n)*slow +identity ", re.M)
    with playing(gst_env) as process:
        with Background("profile", *save(device(HERE)), "-pid", process.pid, "-live") as profile:
            wait_for(lambda: table.search(profile.said()), "the live table")
            if end == "death":
                process.kill()
                process.wait()
            said = profile.finish(send=signal.SIGINT)
    assert ("the window ended early: the process ended" in said) == (end == "death")
    assert Capture(*results()).turns("slow")


def test_a_window_is_taken_of_a_programs_spans():
    env = os.environ | {"BOARDPROF_OUTPUT": "/dev/null"}
    with service(
        [EXAMPLE, "-frames", "100000", "-decode-us", "200", "-pace", "end-to-end"], env
    ) as process:
        threads = Path(f"/proc/{process.pid}/task")
        wait_for(lambda: len(list(threads.iterdir())) > 2, "the example's threads")
        assert "was not started with the plugin" in take(process.pid, "-live", status=1)
        ticks = f"$(cut -d ' ' -f 14 /proc/{process.pid}/stat)"
        worked = f"end=$(({ticks} + 10)); while [ {ticks} -lt $end ]; do sleep 0.05; done"
        take(process.pid, "--", "sh", "-c", worked)
    assert "decode" in [row["name"] for row in tables(results(), "show-spans")["spans"]]


def test_a_process_without_a_tracer_is_refused_at_once_with_what_to_set(gst_env):  # noqa: F811
    with playing(gst_env, tracers=None) as process:
        assert "GST_TRACERS=boardprof" in take(process.name, *lasting(9999), status=1)
        said = take(process.name, "-collect", "app", *lasting(9999), status=1)
        assert "boardprof-tracer" in said and "BOARDPROF_OUTPUT=/dev/null" in said
    assert "there is no such process" in take(process.name, *lasting(9999), status=1)
    assert "-pid needs -duration" in take(process.name, status=2)
