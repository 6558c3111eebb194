"""The ftrace collector, on the QEMU board alone. trace-cmd is the witness."""
import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.analysis import ask_all, tables
from support.lab import Background, device, lab, make_trace, results, save
from support.late import PLANTS
from support.programs import ROOT, run
from support.qemu import IMAGE
from support.sshd import wait_for

TRACEFS = "/sys/kernel/tracing"
MOUNT = f"mount -t tracefs nodev {TRACEFS}"


@pytest.fixture
def board(qemu_board):
    yield qemu_board
    qemu_board.sh(f"umount {TRACEFS}", status=None)


def collect(board, *flags, status=0):
    return run("profile", *save(device(board)), "-collect", "ftrace", *flags, status=status)


def report(path):
    return subprocess.check_output(["trace-cmd", "report", "-N", "-t", "-i", path], text=True)


def kernel_counts(path, key):
    stats = subprocess.check_output(["trace-cmd", "report", "--stat", "-i", path], text=True)
    return sum(map(int, re.findall(rf"^{key}: (\d+)", stats, re.M)))


def test_every_event_arrives_and_the_board_is_as_it_was(board):
    script = "cut -d' ' -f1 /proc/uptime; for i in 1 2 3 4 5 6 7; do /bin/uname >/dev/null; done"
    collect(board, "-ftrace-events", "syscalls/sys_enter_newuname,signal", "--", "sh", "-c", script)
    dat, out = results()
    assert dat.read_bytes().startswith(b"\x17\x08\x44tracing6\0")
    events = re.findall(r"\[\d+\] +([\d.]+): (\w+):", report(dat))
    names = [name for _, name in events]
    assert len(events) == kernel_counts(dat, "entries") > 50
    assert {"sched_switch", "sched_wakeup", "sched_process_exec", "signal_generate"} <= set(names)
    assert names.count("sys_enter_newuname") >= 7
    assert float(events[0][0]) <= float(out.read_text()) + 0.01 <= float(events[-1][0]) + 0.02
    tasks = json.loads(run("analyze", "-format", "json", "-c", "show-tasks", dat).stdout)
    assert [task["name"] for task in tasks["tables"]["tasks"]].count("uname") == 7
    assert TRACEFS not in board.sh("cat /proc/mounts")


def test_losses_are_counted_and_other_tracing_is_left_alone(board):
    state = f"cd {TRACEFS}; cat tracing_on trace_clock set_event buffer_size_kb; ls instances"
    board.sh(
        f"{MOUNT}; cd {TRACEFS}; echo irq:softirq_raise >set_event; "
        "echo theirs >trace_marker; echo 0 >tracing_on"
    )
    try:
        before = board.sh(state)
        said = collect(
            board, "-ftrace-buffer", 8, "--", "sh", "-c", "for i in $(seq 150); do /bin/true; done"
        ).stderr
        assert board.sh(state) == before and "theirs" in board.sh(f"cat {TRACEFS}/trace")
    finally:
        board.sh(f"cd {TRACEFS}; echo >set_event; echo >trace; echo 1 >tracing_on")
    [dat] = results()
    assert int(re.search(r"lost events: (\d+)", said)[1]) == kernel_counts(dat, "overrun") > 0
    assert "EVENTS DROPPED" in report(dat)


def test_why_late_finds_each_plant_in_what_is_recorded_by_default(board):
    """The host's load adds causes of its own, so ranks are for the stored captures to show."""
    source = ROOT / "tests" / "board" / "late.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-static", "-s", source, "-o", "late"], check=True)
    board.sh("cat >/tmp/late; chmod +x /tmp/late", input=Path("late").read_bytes())
    disk_driver = (IMAGE / "packages" / "modules" / "virtio_blk.ko").read_bytes()
    board.sh("cat >/tmp/disk.ko; insmod /tmp/disk.ko", input=disk_driver)
    try:
        collect(board, "--", "sh", "-c", " && ".join(f"/tmp/late {plant}" for plant in PLANTS))
    finally:
        board.sh("rmmod virtio_blk; rm /tmp/late /tmp/disk.ko")
    dat = results()[:1]
    pids = sorted(task["pid"] for task in tables(dat, "show-tasks f=^control")["tasks"])
    answers = ask_all(dat, *(f"why-late {pid} period=50ms deadline=5ms" for pid in pids))
    for answer, cause in zip(answers, PLANTS.values(), strict=True):
        rows = answer["tables"]["late_causes"]
        assert cause in [(row["kind"], row["name"], row["via"]) for row in rows]


def test_around_a_replay(board):
    collect(board, "-ftrace-events", "!interrupts", make_trace())
    assert [path.suffix for path in results()] == [".dat", ".prof"]
    events = report(results()[0])
    assert "sha256sum" in events and "_entry:" not in events


def test_tracing_ends_with_us_however_we_end(board):
    board.sh(MOUNT)
    with Background(
        "profile", *save(device(board)), "-collect", "ftrace", "-duration", 3000
    ) as profile:
        profile.wait_until_it_says("running sleep")
        assert "boardprof" in board.sh(f"ls {TRACEFS}/instances")
        profile.finish(-9, send=signal.SIGKILL)
    wait_for(lambda: not board.sh(f"ls {TRACEFS}/instances"), "the watchdog")

    assert (
        "no event no:such"
        in collect(board, "-ftrace-events", "no:such", "-duration", 1, status=1).stderr
    )
    assert not board.sh(f"ls {TRACEFS}/instances") and results() == []


def test_gpuvis_traces_the_gateway_with_our_collector_though_its_scripts_are_there(board):
    # The guest is the board itself once more, reached through its own Dropbear.
    board.sh("ip link set lo up")
    guest = device(board, ssh={"addr": "localhost"}, exec_env="crostini")
    guest["Profile"]["tunnelConfig"] = {"server": board.ssh_config(), "targetHostAddr": "127.0.0.1"}
    config = {
        **lab(guest, traces=[make_trace()]),
        "GpuVis": {"chromeOSWorkingDir": "/tmp/capture", "localGpuVisDir": "out"},
    }
    Path("out/sample").mkdir(parents=True)
    Path("out/sample/trace-cmd-setup.sh").write_text("exit 1\n")
    assert "GpuVis.useScripts" in run("harvest", *save(config), "-tool", "gpuvis").stderr
    dat, _ = results()
    assert dat.name.startswith("crostini_trace_") and "sha256sum" in report(dat)
    assert board.sh("ls -A /tmp/capture") == ""


def test_it_says_when_root_is_needed(board):
    key = Path(f"{board.key}.pub").read_text()
    board.sh(
        "mkdir -p /tmp/guest/.ssh; cat >/tmp/guest/.ssh/authorized_keys; "
        "chown -R 1000 /tmp/guest; echo guest:x:1000:1000::/tmp/guest:/bin/sh >>/etc/passwd",
        input=key,
    )
    flags = [*save(device(board, ssh={"username": "guest"})), "-collect", "ftrace", "-duration", 1]
    assert "tracefs needs root" in run("profile", *flags, status=1).stderr
    shown = run("profile", *flags, "-check", status=1).stdout
    assert re.search("FAIL +ftrace +tracefs needs root", shown)
    assert re.search("ok +ftrace", collect(board, "-duration", 1, "-check").stdout)
