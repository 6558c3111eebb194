"""What only a real board shows: busybox, a reboot, a full disk, load."""
import hashlib
import json
from pathlib import Path

from support.lab import (
    HASHING,
    HERE,
    Background,
    announced,
    device,
    lab,
    make_trace,
    rendered,
    results,
    save,
    until,
)
from support.programs import run
from support.sshd import wait_for


def is_tidy(board):
    """One tick of the watchdog's may be left to run out."""
    processes = "grep -ls BOARDPROF_ /proc/[0-9]*/environ; true"
    files = board.sh("find traces /tmp/boardprof.lock -mindepth 1 2>/dev/null; true")
    return not files and wait_for(lambda: not board.sh(processes), "the end of our processes")


def test_a_busybox_board_without_sftp(qemu_board):
    trace = make_trace("it's a.trace", 1_500_000)
    ssh = {"publicKeyFilepath": "", "password": qemu_board.password}
    command = f"{{ seq 30000; {rendered()}; sha256sum < [[trace-file]]; }} > [[prof-file]]"
    [path] = announced(
        run("profile", *save(device(qemu_board, ssh=ssh, profCommand=command)), trace)
    )
    lines = path.read_text().splitlines()
    assert lines[:30000] == [str(n) for n in range(1, 30001)]
    assert lines[30001].startswith(hashlib.sha256(trace.read_bytes()).hexdigest())
    assert is_tidy(qemu_board)


def test_a_timeout_on_busybox(qemu_board):
    command = "trap '' TERM; setsid sleep 3210 & touch /tmp/began; sleep 3210; : [[prof-file]]"
    config = device(qemu_board, profCommand=command, timeout=1, killCommand=until("rm /tmp/began"))
    assert "timed out" in run("profile", *save(config), make_trace(), status=1).stderr
    assert "sleep 3210" not in qemu_board.sh("ps")


def test_a_full_disk_on_the_board(qemu_board):
    qemu_board.sh("mkdir -p /tmp/small && mount -t tmpfs -o size=11m none /tmp/small")
    try:
        # Like the replayer, this exits with 0 though its output was lost.
        command = f"{{ echo '# call no'; cat /dev/zero; {rendered()}; }} > [[prof-file]]; true"
        flags = save(device(qemu_board, targetTraceDir="/tmp/small", profCommand=command))
        big, small = make_trace("big.trace", 2_000_000), make_trace()
        said = run("profile", *flags, big, small, status=1).stderr
        assert "big.trace: not enough free space in /tmp/small" in said and "disk is full" in said
        assert "Free some space" in run("profile", *flags, "-check", big, status=1).stdout
        assert results() == [] and qemu_board.sh("ls -A /tmp/small") == ""
    finally:
        qemu_board.sh("umount /tmp/small")


def test_a_busy_board_is_waited_for_and_flagged(qemu_board):
    # On both CPUs: where the host is busy, one that idles is credited with more than its half.
    hog = "taskset $mask sh -c 'while :; do :; done' >/dev/null 2>&1"
    hogs = qemu_board.sh(f"for mask in 1 2; do {hog} & renice 19 $!; printf '%s ' $!; done")
    try:
        config = device(qemu_board, control={"minIdlePercent": 80, "waitTimeout": 1})
        result = run("profile", *save(config), make_trace())
    finally:
        qemu_board.sh(f"kill {hogs}")
    assert "NOTE: unsettled: after 1 s, 0% idle is below 80%" in announced(result)[0].read_text()


def test_a_reboot_costs_one_replay_and_the_board_is_set_up_again(qemu_board):
    # The reboot wipes the board. The "tools" are a sysfs tree, which is thus uploaded anew.
    policy = "/tmp/sys/devices/system/cpu/cpufreq/policy0"
    for name, value in dict(cpuinfo_min=1, scaling_min=1, cpuinfo_max=9, scaling_max=9).items():
        Path("tools").mkdir(exist_ok=True)
        Path(f"tools/{name}_freq").write_text(f"{value}\n")
    qemu_board.sh("touch /tmp/first-boot")
    command = f"[ ! -e /tmp/first-boot ] || sleep 3000; {HASHING}; "
    command += f"cat {policy}/scaling_min_freq >> [[prof-file]]"
    board = device(
        qemu_board,
        ssh={"reconnects": 30},
        control={"cpuMHz": "max", "sysfsRoot": "/tmp/sys"},
        profCommand=command,
        localProfAppPath="tools",
        targetProfAppPath=f"{policy}/",
    )
    with Background("harvest", *save(lab(board, traces=[make_trace()], resultDir="r"))) as harvest:
        harvest.wait_until_it_says("replaying")
        qemu_board.reboot()
        said = harvest.finish()
    assert "has rebooted" in said and "is run again" in said
    [record] = json.loads(Path("r/manifest.json").read_text())["runs"]
    assert (
        record["attempts"] == 2
        and Path("r", record["captures"][0]).read_text().splitlines()[2] == "9"
    )
    assert qemu_board.sh(f"cat {policy}/scaling_min_freq") == "1\n" and is_tidy(qemu_board)


def test_a_guest_with_the_name_of_its_host_takes_turns_with_it(qemu_board):
    boards = device(HERE, "bench"), device(qemu_board, "bench", exec_env="crostini")
    said = run("harvest", *save(lab(*boards, command="true", runs=2, resultDir="r"))).stderr
    records = json.loads(Path("r/manifest.json").read_text())["runs"]
    assert "take turns" in said and [record["status"] for record in records] == ["ok"] * 4


def test_the_meter_on_busybox_and_the_shell_where_nothing_may_be_executed(qemu_board):
    def timed(directory, **keys):
        config = lab(device(qemu_board, **keys), command="sleep 0.02", resultDir=directory)
        said = run("harvest", *save(config)).stderr
        [record] = json.loads(Path(directory, "manifest.json").read_text())["runs"]
        assert record["metrics"]["elapsed_ns"] >= 20e6
        return record["timer"], record["timer_step_ns"], "noexec" in said

    assert timed("usual") == ("meter", 1, False) and is_tidy(qemu_board)
    qemu_board.sh("mkdir -p /tmp/inert && mount -t tmpfs -o noexec none /tmp/inert")
    try:
        assert timed("noexec", targetTraceDir="/tmp/inert") == ("shell", 10_000_000, True)
    finally:
        qemu_board.sh("umount -l /tmp/inert")
