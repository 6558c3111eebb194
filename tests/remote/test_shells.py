"""The scripts that run on a board, under each kind of `sh`."""
import hashlib
import os
import signal
from pathlib import Path

from support.lab import (
    HANG,
    HASHING,
    HERE,
    Background,
    announced,
    device,
    lab,
    make_trace,
    path_with_sleep,
    save,
    until,
    wait_for_pid,
    wait_until_dead,
)
from support.programs import run
from support.shells import each_shell, with_shell
from support.sshd import wait_for


def with_cleanup(board, cleanup):
    return save(lab(board, traces=[make_trace()], variants=[{"name": "v", "cleanup": cleanup}]))


@each_shell
def test_files_go_both_ways_over_a_link_that_is_cut(board_sh, server, start_relay):
    relay = start_relay(server.port, "--cut-after", "300k", "--faults", 1, "--rate", "2M")
    watchdog = "$(ls $BOARDPROF_LOCK_DIR/boardprof.lock | cut -d. -f3)"
    command = f"{HASHING}; {{ readlink /proc/{watchdog}/exe; seq 20000; }} >> [[prof-file]]"
    trace = make_trace("it's a\\n.trace", 500_000)
    flags = save(device(server, ssh={"port": relay.port}, profCommand=command))
    result = run("profile", *flags, trace)
    _, digest, shell, *numbers = announced(result)[0].read_text().splitlines()
    assert digest.split()[0] == hashlib.sha256(trace.read_bytes()).hexdigest()
    assert Path(shell).name == board_sh and numbers[:20000] == [str(n + 1) for n in range(20000)]
    assert "reconnecting" in result.stderr and server.leftovers() == []


@each_shell
def test_a_file_of_over_4_gib_is_not_taken_for_a_small_one():
    trace = make_trace()
    Path("traces").mkdir()
    with open("traces/a.trace", "wb") as namesake:
        namesake.truncate(2**32 + trace.stat().st_size)
    [path] = announced(run("profile", *save(device(HERE)), trace))
    assert hashlib.sha256(trace.read_bytes()).hexdigest() in path.read_text()


@each_shell
def test_the_board_tidies_up_after_a_sigkill(server):
    flags = with_cleanup(device(server, profCommand=HANG), "touch cleaned")
    with Background("harvest", *flags) as harvest:
        child = wait_for_pid(server.home / "child")
        harvest.finish(-9, send=signal.SIGKILL)
    wait_for(lambda: server.leftovers() == ["a.trace"], "the watchdog")
    wait_until_dead(child)
    assert (server.home / "cleaned").exists()


@with_shell("dash", "mksh")  # busybox runs its own sleep, whatever is on the PATH
def test_a_tick_that_is_left_over_holds_nothing_open(start_server):
    tick = "echo $$ >tick; exec env -i sleep 3000"  # without its tag, it cannot be found
    server = start_server(env={"PATH": path_with_sleep({500: tick})})
    command = f"{until('[ -s tick ]')}; {HASHING}"
    flags = save(device(server, ssh={"linkTimeout": 3000}, profCommand=command))
    try:
        run("profile", *flags, make_trace())
    finally:
        os.kill(int((server.home / "tick").read_text()), signal.SIGKILL)
    assert server.leftovers() == []


@each_shell
def test_a_cleanup_that_fails_is_reported():
    board = device(HERE, timeout=777)
    said = run("harvest", *with_cleanup(board, "echo broken; exit 3"), status=1).stderr
    assert "cleanup: exit status 3" in said and "broken" in said


@each_shell
def test_a_timeout_ends_a_whole_tree():
    flags = save(device(HERE, profCommand=HANG, timeout=1, killCommand=until("[ -s child ]")))
    assert "timed out after 1 s" in run("profile", *flags, make_trace(), status=1).stderr
    wait_until_dead("child")
