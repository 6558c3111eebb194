"""Ctrl-C at each stage, faults while we wait or stand behind a gateway, and the live lines."""
import os
import signal
import socket
from pathlib import Path

import pytest

from support.lab import (
    HANG,
    HASHING,
    HERE,
    Background,
    device,
    lab,
    make_trace,
    on_terminal,
    path_with_sleep,
    rendered,
    results,
    save,
    until,
    wait_for_pid,
    wait_until_dead,
)
from support.programs import run
from support.sshd import wait_for


def wait_for_child(directory):
    return wait_for_pid(Path(directory, "child"))


def with_variant(board, **variant):
    return save(lab(board, traces=[make_trace()], variants=[{"name": "v", **variant}]))


def test_the_replay_is_over_before_its_cleanup_runs():
    cleanup = "cat /proc/$(cat child)/cmdline >alive; true"
    flags = with_variant(device(HERE, profCommand=HANG), cleanup=cleanup)
    with Background("harvest", *flags) as harvest:
        wait_for_child(".")
        harvest.finish(1, send=signal.SIGINT)
    assert Path("alive").read_text() == ""


@pytest.mark.parametrize("where", ["local", "ssh"])
def test_the_board_finishes_tidying_up_after_a_second_ctrl_c(request, where):
    board = HERE if where == "local" else request.getfixturevalue("server")
    home = getattr(board, "home", Path("."))
    cleanup = f"touch begun; {until('[ -e go ]')}; touch cleaned"
    flags = with_variant(device(board, profCommand=HANG), cleanup=cleanup)
    with Background("harvest", *flags) as harvest:
        child = wait_for_child(home)
        harvest.process.send_signal(signal.SIGINT)
        wait_for((home / "begun").exists, "the cleanup")
        harvest.wait_until_it_says("another Ctrl-C stops waiting")
        harvest.finish(1, send=signal.SIGINT)
    (home / "go").touch()
    wait_for((home / "cleaned").exists, "the end of the cleanup")
    wait_for(lambda: not os.listdir(home / "traces"), "the deletion of the trace")
    wait_until_dead(child)


def test_two_ctrl_c_at_once_leave_nothing(server):
    flags = save(device(server, profCommand=HANG))
    with Background("profile", *flags, make_trace("it's\\n\na.trace")) as profile:
        wait_for_child(server.home)
        profile.process.send_signal(signal.SIGINT)
        profile.finish(1, send=signal.SIGTERM)
    wait_for(lambda: server.leftovers() == [], "the watchdog")


def test_ctrl_c_does_not_wait_for_the_rest_of_a_slow_fetch(server, start_relay):
    relay = start_relay(server.port, "--clog-after", "300k", "--count", "down")
    command = f"{{ head -c 1500000 /dev/urandom | base64; {rendered()}; }} > [[prof-file]]"
    board = device(server, ssh={"port": relay.port, "linkTimeout": 3000}, profCommand=command)
    with Background("harvest", *with_variant(board, cleanup="touch cleaned")) as harvest:
        relay.wait_for_fault()
        assert "finishes tidying up by itself" in harvest.finish(1, send=signal.SIGINT)
    wait_for(lambda: server.leftovers() == [], "the watchdog")
    assert (server.home / "cleaned").exists()


@pytest.mark.parametrize("killed", [False, True])
def test_a_hanging_cleanup_is_ended_at_the_timeout(monkeypatch, killed):
    monkeypatch.setenv("PATH", path_with_sleep({777: until("[ -s stuck ]")}))
    board = device(HERE, timeout=777, profCommand=HANG if killed else HASHING)
    flags = with_variant(board, cleanup="echo $$ >stuck; exec sleep 3000")
    with Background("harvest", *flags) as harvest:
        if killed:
            wait_for_child(".")
            harvest.finish(-9, send=signal.SIGKILL)
        else:
            said = harvest.finish(1)
            assert "cleanup: " in said and "timed out after 777 s" in said
    wait_until_dead(wait_for_pid(Path("stuck")))


def test_ctrl_c_while_the_lock_is_taken_leaves_nothing(server, start_relay):
    relay = start_relay(server.port, "--rtt-ms", 150)
    flags = save(device(server, ssh={"port": relay.port}, profCommand=HANG))
    with Background("profile", *flags, make_trace()) as profile:
        wait_for(server.leftovers, "the lock")
        profile.finish(1, send=signal.SIGINT)
    assert server.leftovers() == []


def test_whoever_waits_for_a_board_outlasts_a_lost_link(server, start_relay):
    relay, trace = start_relay(server.port), make_trace()
    with Background("profile", *save(device(server, profCommand=HANG), "1.json"), trace) as first:
        wait_for_child(server.home)
        flags = save(device(server, ssh={"port": relay.port}))
        with Background("profile", *flags, trace, name="second") as second:
            second.wait_until_it_says("waiting for the profile")
            relay.stop()
            second.wait_until_it_says("reconnecting")
            start_relay(server.port, "--listen", relay.port)
            first.finish(1, send=signal.SIGINT)
            second.finish()
    assert len(results()) == 1 and server.leftovers() == []


@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])
def test_a_timeout_ends_a_program_that_has_dropped_its_environment(start_server, shell):
    server = start_server(shell=shell)
    command = "env -i /bin/sh -c 'echo $$ >child; exec sleep 3000' sh [[prof-file]]"
    flags = save(device(server, profCommand=command, timeout=1, killCommand=until("[ -s child ]")))
    assert "timed out after 1 s" in run("profile", *flags, make_trace(), status=1).stderr
    wait_until_dead(server.home / "child")


def test_a_terminal_shows_the_wait_for_a_silent_board(server):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        flags = save(device(server, ssh={"port": silent.getsockname()[1], "linkTimeout": 3000}))
        child = on_terminal("profile", *flags, make_trace())
        child.expect(r"board: connecting to \S+  \d:\d[1-9]")
        child.sendintr()
        assert "interrupted" in child.read() and child.wait() == 1


def test_variants_behind_a_gateway_whose_link_freezes(start_server, start_relay):
    gateway, guest = start_server(), start_server()
    # Only the first connection freezes, so the board has not yet missed us when we are back.
    relay = start_relay(gateway.port, "--freeze-after", "1M", "--count", "down", "--faults", 1)
    noise = "head -c 600000 /dev/urandom | base64 | sed 's/^/#/'"
    board = device(
        guest,
        ssh={"linkTimeout": 3},
        profCommand=f"echo run >>log; {HASHING}; {noise} >>[[prof-file]]",
    )
    board["Profile"]["tunnelConfig"] = {
        "server": gateway.ssh_config(port=relay.port),
        "targetHostAddr": "127.0.0.1",
        "targetPort": guest.port,
    }
    steps = {"setup": "echo up >>log", "cleanup": "echo down >>log"}
    variants = [{"name": name, **steps} for name in "ab"]
    flags = save(lab(board, traces=[make_trace()], variants=variants, runs=2, resultDir="r"))
    assert "resuming the download" in run("harvest", *flags).stderr
    assert (guest.home / "log").read_text().split() == ["up", "run", "down"] * 4
    assert len(list(Path("r").glob("*/*.prof"))) == 4 and guest.leftovers() == []


def test_a_narrow_terminal_keeps_the_figures(server, start_relay):
    flags = save(device(server, ssh={"port": start_relay(server.port, "--rate", "2M").port}))
    trace = make_trace("a long name " * 5 + ".trace")
    os.truncate(trace, 300_000_000)
    child = on_terminal("profile", *flags, trace, columns=70)
    child.expect(r"board: uploading a long[^\r\n]* of 300.0 MB[^\r\n]* left")
    assert len(child.after) <= 70
    child.sendintr()
    assert "interrupted" in child.read() and child.wait() == 1
