"""The stacks collector, on this machine: each plant must rank first."""
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.analysis import pick
from support.lab import (
    ES2,
    HERE,
    Background,
    device,
    lab,
    path_with_sleep,
    save,
    until,
    wait_for_pid,
    wait_until_dead,
)
from support.one_line import LOCAL, harvest, records
from support.programs import run
from support.shells import with_shell
from support.stacks_recording import (
    COMPACT,
    DECODE,
    DRIVER,
    LOOKUP,
    SERVER,
    build,
    facts,
    first_cause,
    functions,
    require_sampling,
)

STACKS = ["-collect", "stacks"]


@pytest.fixture(autouse=True)
def sampling():
    require_sampling()


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return build(SERVER, tmp_path_factory.mktemp("built") / "server")


@pytest.fixture
def without_meter(monkeypatch):
    """The board seems to have a processor that no meter was built for."""
    uname = Path("fake/uname").absolute()
    uname.parent.mkdir()
    uname.write_text(f'#!/bin/sh\n[ "$1" != -m ] || exec echo vax\n{shutil.which("uname")} "$@"')
    uname.chmod(0o755)
    monkeypatch.setenv("PATH", f"{uname.parent}:{os.environ['PATH']}")


@pytest.fixture(params=["meter", "perf"])
def sampler(request):
    if request.param == "perf":
        request.getfixturevalue("without_meter")
    return request.param


def profile(*words, status=0, board=LOCAL):
    """It costs less than harvest, which describes the board. Gives its words and its capture."""
    said = run("profile", *board, *STACKS, *words, status=status).stderr
    [capture] = Path().rglob("*.stacks")
    return said, capture


def only_capture():
    [record] = records()
    [name] = record["captures"]
    return Path("r", name)


def assert_adds_up(path, found):
    """The samples against the kernel's own account of the CPU time."""
    known = facts(path)
    cpu_ns = known["user_ns"] + known.get("system_ns", 0) * ("kernel_hidden" not in known)
    sampled_ns = sum(row["self_ns"] for row in found.values())
    assert 0.5 * cpu_ns - 3e7 < sampled_ns < 1.5 * cpu_ns + 3e7


def test_a_slowed_function_that_is_not_the_hottest(server, private_home):
    """Both builds take turns at one path."""
    builds = {"a": build(SERVER, "a/server"), "b": build(SERVER, "b/server", "-DSLOWED")}
    variants = [
        {"name": name, "setup": f"cp {path} server", "cleanup": "rm server"}
        for name, path in builds.items()
    ]
    keys = {"command": "echo >>count; ./server 120", "variants": variants, "runs": 2}
    result = harvest(*STACKS, board=save(lab(device(server), **keys, warmupRuns=0)))
    assert result.stderr.count("fetching kallsyms") <= 1
    assert "Report with a flame graph: r/report.html" in result.stdout
    assert '"sides":2' in Path("r/report.html").read_text().split("class=flame-data>")[1]
    assert len((server.home / "count").read_text()) == 2 * 2 * 2  # sides, runs, passes
    assert server.leftovers() == []
    for directory in ("a", "b", private_home / ".cache"):
        shutil.rmtree(directory, ignore_errors=True)

    # Of two runs a side, noise may by chance be surer than the plant. Of one, size decides.
    cause = first_cause("r/a/echo.002.stacks", "r/b/echo.002.stacks")
    assert (cause["kind"], cause["name"]) == ("function", LOOKUP)
    capture = Path("r/a/echo.001.stacks")
    found = functions(capture)
    assert found[DECODE]["self_ns"] > found[COMPACT]["self_ns"] > 0
    assert "decoder" in capture.read_text().split()
    assert "meter" not in capture.read_text().split()
    assert_adds_up(capture, found)

    recording = ["perf", "script", "-G", "-F", "tid", "-i", "r/a/echo.001.perf.data"]
    samples = subprocess.check_output(recording, text=True).split()
    assert len(samples) == sum(row["self_samples"] for row in found.values())


def test_a_slowed_helper_in_a_library_that_a_replay_preloads(server):
    """Nothing has frame pointers, as in a real driver."""
    flags = ["-shared", "-fPIC", "-fomit-frame-pointer"]
    build(DRIVER, "sent/a/libdriver.so", *flags)
    build(DRIVER, "sent/b/libdriver.so", *flags, "-DREGRESSION")
    words = [*STACKS, "-stack-copies", "-passes", "fps", "-pictures", 0, "-send", "sent"]
    for side in "ab":
        words += ["-variant", f"{side}=LD_PRELOAD=[[files]]/sent/{side}/libdriver.so"]
    # Or the first side would pay for the shaders.
    replay = {"HOME": str(server.home), "WAFFLE_PLATFORM": "surfaceless_egl"}
    subprocess.run(["/usr/bin/eglretrace", "--headless", "-b", ES2], env=replay, check=True)
    harvest(*words, "-runs", 1, "-warmup-runs", 0, ES2, board=server.target())
    assert pick([first_cause()], "name", "library") == [("validate_bindings", "libdriver.so")]
    capture = Path("r/b/es2.trace.001.stacks")
    found = functions(capture)
    assert found["glClear"]["total_samples"] >= 0.9 * found["validate_bindings"]["self_samples"]
    assert facts(capture)["frames"] == 40
    assert not list(Path("r/b").glob("*.perf.data"))


def test_a_running_process_with_all_its_threads(program, sampler):
    name = Path(f"server{os.getpid()}")
    name.symlink_to(program)
    process = subprocess.Popen([name.absolute(), "0"], stdout=subprocess.PIPE)
    try:
        process.stdout.readline()
        # For 100 ms of its CPU time, however long that takes.
        ticks = f"$(cut -d' ' -f14 /proc/{process.pid}/stat)"
        line = f"start={ticks}; " + until(f"[ {ticks} -ge $((start + 10)) ]")
        _, capture = profile("-pid", name, "--", "sh", "-c", line)
    finally:
        process.kill()
        process.communicate()
    found = functions(capture)
    assert found[DECODE]["self_samples"] > found[LOOKUP]["self_samples"] > 0
    assert "cut" not in capture.read_text().split()
    assert_adds_up(capture, found)


@with_shell("mksh")
def test_the_perf_of_a_board_without_a_meter(program, without_meter, monkeypatch):
    said = harvest(*STACKS, "--", program, 60).stderr
    assert "sampling by the board's perf: the meter was not built for its processor, vax" in said
    assert "analyze -c 'flame flame.html' r" in said
    found = functions(only_capture())
    assert found[DECODE]["self_ns"] > found[COMPACT]["self_ns"] > 0
    assert_adds_up(only_capture(), found)

    for tool in Path("/usr/bin").iterdir():
        if not tool.name.startswith(("perf", "uname")):
            Path("fake", tool.name).symlink_to(tool)
    monkeypatch.setenv("PATH", str(Path("fake").absolute()))
    said = run("profile", *LOCAL, *STACKS, "--", "touch", "ran", status=1).stderr
    assert "neither the meter nor perf. Install perf there" in said
    assert "running" not in said and not Path("ran").exists()


def test_a_crash_keeps_its_samples(program):
    said, capture = profile("--", "sh", "-c", f"{program} 30; kill -SEGV $$", status=1)
    assert "exit status 139 (Segmentation fault)" in said
    assert DECODE in functions(capture) and "failed" in capture.name
    assert os.listdir("staged") == []


def test_a_duration_ends_the_sampled_pass_as_it_does_any_other(program, monkeypatch):
    monkeypatch.setenv("PATH", path_with_sleep({77: until("[ -s up ]") + "; rm up"}))
    said, capture = profile("-duration", 77, "--", "sh", "-c", f"exec {program} 0 >up")
    assert facts(capture)["fixed_duration"] and facts(capture)["elapsed_ns"] > 0
    assert f"analyze -c 'flame flame.html' {capture}" in said


def test_ctrl_c_leaves_nothing_and_resume_goes_on(program):
    line = f"[ -e go ] || {{ echo $$ >id; exec {program} 0; }}; {program} 20"
    words = [*LOCAL, "-result-dir", "r", *STACKS, "--", "sh", "-c", line]
    with Background("harvest", *words) as background:
        wait_for_pid(Path("id"))
        background.finish(status=1, send=signal.SIGINT)
    wait_until_dead("id")
    assert os.listdir("staged") == [] and not list(Path("r").rglob("*.stacks"))
    Path("go").touch()
    run("harvest", "-resume", *words)
    assert DECODE in functions(only_capture())


@pytest.mark.parametrize("cleanup, passes", [({}, 2), ({"cleanup": "rm own"}, 3)])
def test_a_link_that_is_lost_while_a_binary_is_fetched(server, start_relay, cleanup, passes):
    """The download goes on; but after a cleanup, that file may be another, so it samples again."""
    program = build(SERVER, "server", "-Wl,--build-id=none")  # so that it must be fetched
    program.write_bytes(program.read_bytes() + random.randbytes(4_000_000))
    relay = start_relay(server.port, "--cut-after", "3M", "--count", "down", "--faults", 1)
    variants = [{"name": "a", "setup": f"cp {program} own", **cleanup}]
    keys = {"command": "echo >>count; ./own 30", "variants": variants}
    harvest(*STACKS, board=save(lab(device(server, ssh={"port": relay.port}), **keys)))
    relay.wait_for_fault()
    assert DECODE in functions(only_capture())
    assert len((server.home / "count").read_text()) == passes and server.leftovers() == []


def test_missing_samples_are_noticed(program):
    # The sampler stands still while its rings overflow.
    line = f"kill -STOP $PPID; {program} 200; kill -CONT $PPID; {program} 5"
    line = f"[ -e sampled ] || {{ touch sampled; {line}; }}"  # the judged pass needs none of it
    config = save(lab(device(HERE, stackRate=20000, stackCopies=True), command=line))
    assert "samples were lost" in harvest(*STACKS, board=config).stderr
    assert facts(only_capture())["lost"] > 0

    shutil.rmtree("r")
    said, _ = profile("-stack-rate", 1, "--", "sh", "-c", f"rm sampled || exit 0; {program} 250")
    assert "the samples cover 0% of the CPU time" in said


def test_flags_that_cannot_work():
    for words, said in [
        (["-stack-copies", "--", "true"], "-stack-copies needs -collect stacks"),
        ([*STACKS, "-duration", 1], "needs a trace, a command after --, or -pid"),
    ]:
        assert said in run("profile", *LOCAL, *words, status=2).stderr
    said = harvest(*STACKS, "-symbols", "nowhere", "--", "true", status=1).stderr
    assert "-symbols nowhere: No such file" in said
