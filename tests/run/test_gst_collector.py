"""The gstreamer collector, with the real gst-launch, here and over SSH."""
import json
import re
import shutil
import signal
from pathlib import Path

import pytest

from support import programs
from support.gst_plugin import Capture, gst_env  # noqa: F401
from support.lab import HERE, Background, device, lab, path_with_sleep, results, save, until
from support.programs import PLAIN_BUILD, run
from support.sshd import wait_for

# gst-launch cannot load the one with sanitizers.
PLUGIN = PLAIN_BUILD / "gstreamer-1.0" / "libgstboardprof.so"
LAUNCH = (
    "gst-launch-1.0 -q fakesrc num-buffers={} ! queue max-size-buffers=2"
    " ! identity name=slow sleep-time=15000 ! fakesink"
)


@pytest.fixture
def collect(gst_env):  # noqa: F811
    def collect(*flags, board=HERE, command=LAUNCH.format(30), status=0, program="profile", **env):
        config = device(board, env=gst_env | env)
        config = lab(config) if program == "harvest" else config
        flags = ["-collect", "gstreamer", *flags, "--", *command.split()]
        return run(program, *save(config), *flags, status=status)

    return collect


def lone_profile(monkeypatch):
    """A copy of the program that has no plugin beside it."""
    Path("alone").mkdir()
    shutil.copy(programs.BIN / "profile", "alone")
    monkeypatch.setattr(programs, "BIN", Path("alone").absolute())


def is_timed(path, element):
    """It sleeps for 15 ms. Whether that makes it the bottleneck depends on the machine's load."""
    answer = json.loads(run("analyze", "-format", "json", "-c", "show-elements", path).stdout)
    [row] = [row for row in answer["tables"]["elements"] if row["element"] == element]
    return row["count"] == 30 and row["p50_ns"] >= 15_000_000


def test_our_plugin_is_sent_and_the_elements_are_ranked(collect, server, plain_build):
    result = collect(board=server)
    (capture,) = results()
    assert result.stdout == f"OutFile={capture}\n" and "Warning" not in result.stderr
    assert len(Capture(capture).turns("slow")) == 30 and is_timed(capture, "slow")
    ranking = run("analyze", "-c", "show-elements", "-c", "bottleneck", capture).stdout
    assert "slow" in ranking and "".join(ranking.split()) in "".join(result.stderr.split())


@pytest.mark.parametrize("program", ["profile", "harvest"])
def test_a_rotated_set_has_one_ranking_and_is_suggested_whole(collect, program):
    flags = ["-result-dir", "r", "-gstreamer-plugin", PLUGIN]
    said = collect(*flags, program=program, BOARDPROF_OPTIONS="file_count=300,file_writes=1").stderr
    assert len(list(Path("r").rglob("*.bpt"))) > 1 and "undeclared" not in said
    if program == "profile":
        assert re.findall(r"^slow +identity +(\d+)", said, re.M) == ["30"]
    assert is_timed(re.search(r"^Next: \S*analyze (.*)", said, re.M)[1], "slow")


@pytest.mark.parametrize("end", ["duration", "Ctrl-C"])
def test_the_boards_plugin_is_used_with_the_users_tracers_and_shown_live(
    gst_env, monkeypatch, end  # noqa: F811
):
    lone_profile(monkeypatch)
    monkeypatch.setenv("PATH", path_with_sleep({777: until("[ -e seen ]")}))
    tracers = "boardprof(period=0.2,tracers=default+buffer)"
    env = gst_env | {"GST_PLUGIN_PATH": str(PLUGIN.parent), "GST_TRACERS": tracers}
    flags = [*save(device(HERE, env=env)), "-collect", "gstreamer", "-live"]
    flags += ["-duration", 777] if end == "duration" else []
    table = re.compile(r"^element +factory +per second +busy.*\n-.*\nslow +identity ", re.M)
    with Background(programs.BIN / "profile", *flags, "--", *LAUNCH.format(-1).split()) as profile:
        wait_for(lambda: table.search(profile.said()), "the live table")
        Path("seen").touch()
        profile.finish(send=signal.SIGINT if end == "Ctrl-C" else None)
    capture = Capture(*results())
    assert capture.ending == "closed" and capture.records["buffer"]


def test_without_our_plugin_the_core_tracers_are_used(collect, monkeypatch):
    with monkeypatch.context() as patch:
        lone_profile(patch)
        said = collect().stderr
    assert "using GStreamer's core tracers" in said and "it was not built here" in said
    (log,) = results()
    assert log.read_text().count(":0:: latency,") == 30
    assert is_timed(log, "slow")


def test_gstshark_is_preferred_to_the_core_tracers(collect, monkeypatch):
    """This gst-launch knows GstShark's names, and not ours."""
    Path("tools").mkdir()
    wrapper = Path("tools/gst-launch-1.0")
    wrapper.write_text(
        '#!/bin/sh\n[ "$GST_TRACERS" != boardprof ] || unset GST_TRACERS\n'
        f'GST_PLUGIN_PATH="{PLUGIN.parent}" exec {shutil.which(wrapper.name)} "$@"\n'
    )
    wrapper.chmod(0o755)
    said = collect(PATH=f"{wrapper.parent.absolute()}:/usr/bin:/bin").stderr
    assert "using GstShark's tracers" in said
    (log,) = results()
    assert log.read_text().count(":0:: proctime, element=(string)slow,") == 30


def test_a_board_without_ldd_gets_our_plugin(collect):
    Path("tools").mkdir()
    for tool in Path("/usr/bin").iterdir():
        if tool.name != "ldd":
            Path("tools", tool.name).symlink_to(tool)
    said = collect("-gstreamer-plugin", PLUGIN, PATH=str(Path("tools").absolute())).stderr
    assert "Warning" not in said and is_timed(*results(), "slow")


def test_a_plugin_for_another_processor_is_refused(collect):
    foreign = bytearray(PLUGIN.read_bytes())
    foreign[18] ^= 1
    Path("foreign.so").write_bytes(foreign)
    said = collect("-gstreamer-plugin", "foreign.so", status=1).stderr
    assert "foreign.so cannot be used: it was not built for this board" in said


@pytest.mark.parametrize(
    "command, why",
    [("true", "ran no GStreamer pipeline"), ("gst-launch-1.0 --version", "but no pipeline")],
)
def test_it_says_why_nothing_was_recorded(collect, command, why):
    said = collect("-gstreamer-plugin", PLUGIN, command=command, status=1).stderr
    assert "gstreamer: nothing was recorded" in said and why in said
    assert not results()


def test_live_needs_the_collector():
    said = run("profile", "-target", "local", "-live", "--", "true", status=2).stderr
    assert "-live needs -collect gstreamer" in said


def test_harvest_keeps_a_capture_of_each_run(gst_env):  # noqa: F811
    board = device(HERE, env=gst_env, collect=["gstreamer"], gstreamerPlugin=PLUGIN)
    run("harvest", *save(lab(board, command=LAUNCH.format(10), runs=2, resultDir="result")))
    captures = sorted(Path("result").rglob("*.bpt"))
    assert [len(Capture(path).turns("slow")) for path in captures] == [10, 10]


def test_the_verdict_on_a_pipeline_is_about_its_throughput(gst_env):  # noqa: F811
    board = device(HERE, env=gst_env, collect=["gstreamer"], gstreamerPlugin=PLUGIN)
    sides = [{"name": "a"}, {"name": "b"}]
    run("harvest", *save(lab(board, command=LAUNCH.format(10), variants=sides, resultDir="r")))
    shown = json.loads(run("analyze", "-format", "json", "-c", "verdict", "r").stdout)
    metrics = [row["metric"] for row in shown["tables"]["verdict"]]
    assert metrics[0] == "buffers_per_s" and "elapsed_ns" in metrics
