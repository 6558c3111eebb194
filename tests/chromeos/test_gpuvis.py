"""harvest -tool gpuvis with stand-ins for GpuVis's scripts and viewer, which trace nothing."""
import os
import subprocess
from pathlib import Path

import pytest

from support.lab import ES2, device, lab, on_terminal, save, wait_for_pid, wait_until_dead
from support.programs import DATA, run

STEPS = ["setup", "start-tracing", "capture", "stop-tracing", "command", "status"]
LOOPING = """#!/bin/sh
case $* in *--help*) echo '  --loop-begin=N'; exit ;; esac
echo "$@" >~/arguments; echo $$ >~/pid; sleep "$NAP"
"""


@pytest.fixture
def boards(start_server):
    gateway, guest = start_server(), start_server()
    Path("gpuvis/sample").mkdir(parents=True)
    for step in STEPS:
        Path(f"gpuvis/sample/trace-cmd-{step}.sh").write_text(
            f'#!/bin/sh\necho "{step} $PERF" >>~/steps\n'
        )
    add_to("capture", "echo cpu >t.dat; echo gpu >t.i915-dat")
    for path, text in [
        (Path("gpuvis/view"), '#!/bin/sh\necho "$# $*" >viewed'),
        (guest.home / "looper", LOOPING),
    ]:
        path.write_text(text)
        path.chmod(0o755)
    return gateway, guest


def add_to(step, line):
    with open(f"gpuvis/sample/trace-cmd-{step}.sh", "a") as script:
        script.write(line + "\n")


def flags(boards, loop=" 20 - 29,50 ", nap=0, **profiler):
    gateway, guest = boards
    profiler = profiler or {"profCommand": "./looper -b --loop=3 [[trace-file]] > [[prof-file]]"}
    target = device(guest, exec_env="crostini", env={"NAP": nap}, **profiler)
    target["Profile"]["tunnelConfig"] = {
        "server": gateway.ssh_config(),
        "targetHostAddr": "127.0.0.1",
        "targetPort": guest.port,
    }
    gpuvis = {
        "chromeOSWorkingDir": "traces",
        "chromeOSEnvVar": ["PERF=a b"],
        "localGpuVisDir": "gpuvis",
        "frameLoop": loop,
        "runGpuVis": "view",
        "useScripts": True,
    }
    return [*save({**lab(target, traces=[ES2]), "GpuVis": gpuvis}), "-tool", "gpuvis"]


def steps(gateway):
    return [line.removesuffix(" a b") for line in (gateway.home / "steps").read_text().splitlines()]


def test_unattended(boards):
    gateway, guest = boards
    assert "change the host OS for good" in run("harvest", *flags(boards)).stderr
    assert steps(gateway) == STEPS[:4]
    loop = "--loop-begin=20 --loop-end=29 --loop-repeat-cnt=50"
    assert (guest.home / "arguments").read_text() == f"-b {loop} {guest.traces}/es2.trace\n"
    assert Path("viewed").read_text() == "2 gpuvis/crostini_t.dat gpuvis/crostini_t.i915-dat\n"
    assert Path("gpuvis/crostini_t.dat").read_text() == "cpu\n"
    assert gateway.leftovers() == guest.leftovers() == []


def test_stock_apitrace_cannot_loop_and_a_lone_dat_is_fine(boards):
    add_to("capture", "rm t.i915-dat")
    assert "whole replay is captured" in run("harvest", *flags(boards, passes=["fps"])).stderr
    assert Path("viewed").read_text() == "1 gpuvis/crostini_t.dat\n"


@pytest.mark.parametrize("nap", [3000, 0])
def test_on_a_terminal_enter_takes_the_capture(boards, nap):
    gateway, guest = boards
    child = on_terminal("harvest", *flags(boards, nap=nap))
    child.expect("Press Enter")
    if nap:
        wait_for_pid(guest.home / "pid")
        child.sendline()
    said = child.read()
    assert child.wait() == (0 if nap else 1), said
    assert nap or "ended before Enter" in said
    assert ("capture" in steps(gateway)) == bool(nap) and steps(gateway)[-1] == "stop-tracing"
    wait_until_dead(guest.home / "pid")


def test_failures_stop_the_tracing(boards):
    gateway, _ = boards
    assert "frameLoop: expected A-B,N" in run("harvest", *flags(boards, "9-3,1"), status=1).stderr
    assert not (gateway.home / "steps").exists()
    add_to("start-tracing", "echo 'ERROR: no trace-cmd'")
    assert "no trace-cmd" in run("harvest", *flags(boards), status=1).stderr
    assert steps(gateway) == ["setup", "start-tracing", "stop-tracing"]
    assert sorted(os.listdir("gpuvis")) == ["sample", "view"] and gateway.leftovers() == []


def test_scripts_that_are_asked_for_must_be_there(boards):
    Path("gpuvis/sample").rename("elsewhere")
    assert "neither sample/trace-cmd-setup.sh" in run("harvest", *flags(boards), status=1).stderr


def test_a_capture_of_version_7_is_converted(boards):
    original, fetched = DATA / "sched" / "hog.v7z.dat", Path("gpuvis/crostini_t.dat")
    add_to("capture", f"cat '{original}' >t.dat")
    assert "version 7" not in run("harvest", *flags(boards)).stderr
    assert fetched.read_bytes()[3:12] == b"tracing6\0"
    reports = [subprocess.check_output(["trace-cmd", "report", dat]) for dat in (original, fetched)]
    assert reports[0] == reports[1]


def test_one_that_cannot_be_converted_is_kept_and_reported(boards):
    add_to("capture", "echo ...tracing7 >t.dat")
    assert "version 7, which analyze reads but GpuVis" in run("harvest", *flags(boards)).stderr
    assert Path("gpuvis/crostini_t.dat").read_text() == "...tracing7\n"
