"""The meter: its figures, the shell in its stead, and that their times are kept apart."""
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.lab import HERE, device, lab, save
from support.one_line import manifest, records
from support.programs import PLAIN_BUILD, run
from support.shells import each_shell

MIB = 1 << 20
USAGE = {"user_total_ns", "system_total_ns", "peak_memory_bytes"}

# Ends by printing the kernel's own account of it.
SPENDS = """
import resource, time
start = time.monotonic()
block = b"x" * (100 << 20)
while time.process_time() < 0.2: pass
used = resource.getrusage(resource.RUSAGE_SELF)
print(time.monotonic() - start, used.ru_utime, used.ru_stime, used.ru_maxrss * 1024)
"""


def harvest(*flags, into="r", status=0):
    flags = ["-target", "local", "-target-dir", "t", "-result-dir", into, *flags]
    return run("harvest", *flags, status=status)


def verdict(*words):
    shown = run("analyze", "-format", "json", "-c", "verdict", *words).stdout
    return json.loads(shown)["tables"]["verdict"][0]


def path_with_uname(machine):
    Path("fake").mkdir()
    real = shutil.which("uname")
    Path("fake/uname").write_text(f'#!/bin/sh\n[ "$1" != -m ] || exec echo {machine}\n{real} "$@"')
    Path("fake/uname").chmod(0o755)
    return f"{Path('fake').absolute()}:{os.environ['PATH']}"


def test_the_figures_are_those_that_the_workload_sees_of_itself():
    harvest("--", sys.executable, "-c", SPENDS)
    [record] = records()
    elapsed_s, user_s, system_s, peak = map(
        float, Path("r", *record["attachments"]).read_text().split()
    )
    metrics = record["metrics"]
    assert (record["timer"], record["timer_step_ns"]) == ("meter", 1)
    assert metrics["elapsed_ns"] >= elapsed_s * 1e9
    assert user_s <= metrics["user_total_ns"] / 1e9 < user_s + 0.15
    assert system_s <= metrics["system_total_ns"] / 1e9 < system_s + 0.15
    assert 100 * MIB < peak and abs(metrics["peak_memory_bytes"] - peak) < 4 * MIB
    assert os.listdir("t") == []


def test_peak_memory_can_be_judged():
    line = "dd if=/dev/zero of=/dev/null count=1 bs=$SIZE status=none"
    variants = [{"name": size, "env": {"SIZE": size}} for size in ("10M", "20M")]
    keys = {"command": line, "variants": variants, "runs": 8, "metric": "peak_memory_bytes"}
    harvest(*save(lab(device(HERE), **keys)), "-fail-above", 20, status=3)
    row = verdict("r")
    assert row["metric"] == "peak_memory_bytes" and 60 < row["change_pct"] < 100


@each_shell
@pytest.mark.parametrize("timer", ["auto", "shell"])
def test_both_timers_give_a_workload_the_same_surroundings(timer):
    Path("look").write_text(
        "ls /proc/self/fd; grep SigBlk /proc/self/status\n"
        "env | grep -Eo '^BOARDPROF_(JOB|LEASE)='\n"
        "read -r word || echo no input; printf '\\0\\377'; echo said >&2"
    )
    harvest("-timer", timer, "--", "dash", "look")
    [record] = records()
    assert record["timer"] == timer.replace("auto", "meter")
    assert USAGE & record["metrics"].keys() == (USAGE if timer == "auto" else set())
    out, said = (Path("r", name).read_bytes() for name in sorted(record["attachments"]))
    assert out == b"0\n1\n2\n3\nSigBlk:\t" + b"0" * 16 + b"\nBOARDPROF_JOB=\nno input\n\0\377"
    assert said == b"said\n"


@pytest.mark.parametrize("size", [1024, 32768, 32769])
def test_output_is_whole_whether_it_comes_along_or_is_fetched(size):
    Path("data").write_bytes(os.urandom(size))
    harvest("--", "cat", "data")
    assert Path("r", *records()[0]["attachments"]).read_bytes() == Path("data").read_bytes()


def test_what_is_left_running_may_go_on_talking_and_spoils_the_figures():
    harvest("--", "sh", "-c", "while echo busy >&2; do sleep 0.01; done &")
    [record] = records()
    assert "still ran" in record["untimed"] and not USAGE & record["metrics"].keys()


@pytest.mark.parametrize(
    "machine, why", [("m68k", "not built for its processor, m68k"), ("aarch64", "does not run in")]
)
def test_the_shell_times_where_the_meter_cannot(plain_build, monkeypatch, machine, why):
    if machine == os.uname().machine or Path(f"/proc/sys/fs/binfmt_misc/qemu-{machine}").exists():
        machine, why = "m68k", "not built"
    monkeypatch.setenv("PATH", path_with_uname(machine))
    said = harvest("-runs", 2, "--", "true").stderr
    assert said.count("timing by the shell") == 1 and why in said
    assert [record["timer"] for record in records()] == ["shell"] * 2


def test_one_board_without_the_meter_has_all_timed_by_the_shell(start_server):
    odd = start_server(env={"PATH": path_with_uname("m68k")})
    boards = device(start_server(), "usual"), device(odd, "odd")
    run("harvest", *save(lab(*boards, command="true", resultDir="r")))
    assert [record["timer"] for record in records()] == ["shell"] * 2


def test_times_of_the_two_timers_are_not_compared():
    for timer in "auto", "shell":
        harvest("-timer", timer, "-runs", 6, "--", "true", into=timer)
    said = run("analyze", "-fail-above", 900, "-c", "verdict", "auto", "shell", status=4).stdout
    assert "differ in timer: meter on" in " ".join(said.split())


def test_a_directory_that_the_shell_began_is_finished_by_it(monkeypatch):
    with monkeypatch.context() as before:
        before.setenv("PATH", path_with_uname("m68k"))
        harvest("--", "true")
    saved = manifest()
    del saved["runs"][0]["timer"]  # as in version 1
    Path("r/manifest.json").write_text(json.dumps(saved))
    harvest("-resume", "-runs", 2, "--", "true")
    assert [record["timer"] for record in records()] == [None, "shell"]


def test_the_build_for_arm64_works():
    line = f"qemu-aarch64 {PLAIN_BUILD}/meter/aarch64 -r out -- sh -c 'echo hi >out; exit 3' 3>word"
    answer = subprocess.check_output(line, shell=True, text=True)
    assert answer.startswith("status 3\n") and Path("word").read_text() in ("alone\n", "orphans\n")
