"""Links that break, runs that hang, signals, rival harvests and awkward names."""
import hashlib
import os
import re
import resource
import signal
import time
from pathlib import Path

import pytest

from support.lab import (
    HANG,
    HASHING,
    Background,
    announced,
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

# A tree that ignores TERM, with one child in a session of its own.
STUBBORN = (
    "trap '' TERM; echo started >&2; setsid sh -c 'echo $$ >escaped; exec sleep 3000' & "
    "sleep 3000 & echo $! >child; wait; : [[prof-file]]"
)

# A freeze takes seconds to notice, and then goes the way of a cut.
FAULTS = pytest.mark.parametrize("fault", ["--cut-after", "--freeze-after"])


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def through(relay, fault="", **more):
    return {"port": relay.port, **({"linkTimeout": 3} if "freeze" in fault else {}), **more}


def wait_for_tree(server):
    return [wait_for_pid(server.home / name) for name in ("child", "escaped")]


@FAULTS
def test_an_upload_resumes(server, start_relay, fault):
    # No connection lives long enough to carry it all.
    relay = start_relay(server.port, fault, "3M", "--count", "up")
    trace = make_trace(size=14_000_000 if "cut" in fault else 4_000_000)
    result = run("profile", *save(device(server, ssh=through(relay, fault))), trace)
    assert (
        "resuming the upload" in result.stderr and sha256(trace) in announced(result)[0].read_text()
    )
    assert server.leftovers() == []


def test_dropbear_gets_several_channels_which_resume(start_server, start_relay):
    server = start_server(dropbear=True)
    relay = start_relay(server.port, "--rtt-ms", 10, "--cut-after", "3M", "--count", "up")
    trace = make_trace(size=4_000_001)
    result = run("profile", *save(device(server, ssh=through(relay))), trace)
    assert (
        "resuming the upload" in result.stderr and sha256(trace) in announced(result)[0].read_text()
    )


@FAULTS
def test_a_download_resumes_without_another_replay(server, start_relay, fault):
    relay = start_relay(server.port, fault, "1M", "--count", "down")
    noise = "head -c 1500000 /dev/urandom | base64"
    command = f"echo >>count; {{ {noise}; {rendered()}; }} | tee copy > [[prof-file]]"
    result = run(
        "profile",
        *save(device(server, ssh=through(relay, fault), profCommand=command)),
        make_trace(),
    )
    assert "resuming the download" in result.stderr
    assert announced(result)[0].read_bytes().startswith((server.home / "copy").read_bytes())
    assert (server.home / "count").read_text() == "\n" and server.leftovers() == []


@pytest.mark.parametrize("lines, link", [(600_000, ["--cut-after", "1M"]), (900_000, [])])
def test_a_large_profile_is_compressed_on_the_way(server, start_relay, lines, link):
    """From 16 MiB on a timed trial decides, and the file must be whole either way."""
    relay = start_relay(server.port, *link)
    command = f"{{ yes '# the same line again' | head -n {lines}; {rendered()}; }} > [[prof-file]]"
    config = device(server, ssh=through(relay, reconnects=0), profCommand=command)
    [path] = announced(run("profile", *save(config), make_trace()))
    assert path.read_text().count("# the same line again\n") == lines


@pytest.mark.parametrize("fault", ["cut", "freeze"])
def test_an_interrupted_replay_is_ended_and_run_again(server, start_relay, fault):
    command = f"if [ -e child ]; then {HASHING}; else {STUBBORN}; fi"
    relay = start_relay(server.port)
    config = device(server, ssh=through(relay, fault), profCommand=command)
    with Background("profile", *save(config), make_trace()) as profile:
        tree = wait_for_tree(server)
        if fault == "cut":
            relay.stop()
            start_relay(server.port, "--listen", relay.port)
        else:
            relay.send_signal(signal.SIGSTOP)
            profile.wait_until_it_says("silent for 3 s")
            wait_until_dead(*tree)  # the board misses the heartbeat
            relay.send_signal(signal.SIGCONT)
        assert "is run again" in profile.finish()
    wait_until_dead(*tree)
    assert server.leftovers() == [] and "run again: 2 attempts" in results()[0].read_text()


def test_a_long_quiet_replay_is_no_dead_link(server):
    config = device(server, ssh={"linkTimeout": 3}, profCommand=f"sleep 8; {HASHING}")
    assert "Warning" not in run("profile", *save(config), make_trace()).stderr


def test_a_pause_of_our_own_is_no_dead_link(server):
    command = f"echo $$ >child; {until('[ -e go ]')}; {HASHING}"
    config = device(server, ssh={"linkTimeout": 3}, profCommand=command)
    with Background("profile", *save(config), make_trace()) as profile:
        wait_for_pid(server.home / "child")
        profile.process.send_signal(signal.SIGSTOP)
        time.sleep(3.2)
        profile.process.send_signal(signal.SIGCONT)
        (server.home / "go").touch()
        assert "silent" not in profile.finish()


@pytest.mark.parametrize("refused", ["logins", "commands"])
def test_a_reconnect_outlasts_a_board_that_is_half_booted(server, start_relay, refused):
    relay, keys = start_relay(server.port), server.home / ".ssh" / "authorized_keys"
    command = f"if [ -e child ]; then {HASHING}; else {HANG}; fi"
    flags = save(device(server, ssh=through(relay), profCommand=command))
    # On a terminal, where a refused login must not stop at a prompt.
    child = on_terminal("profile", *flags, "-verbose", make_trace())
    wait_for_pid(server.home / "child")
    allowed = keys.read_text()
    keys.write_text("" if refused == "logins" else f'command="echo booting; exit 1" {allowed}')
    relay.stop()
    start_relay(server.port, "--listen", relay.port)
    child.expect("login failed" if refused == "logins" else "booting")
    keys.write_text(allowed)
    assert "OutProfile=" in child.read() and child.wait() == 0


def test_reconnects_are_bounded_and_then_the_power_is_cycled(server, start_relay):
    relay = start_relay(server.port)
    config = device(
        server,
        ssh=through(relay, reconnects=1),
        profCommand=HANG,
        control={"powerCycleCommand": "echo >>cycled"},
    )
    with Background("profile", *save(config), make_trace(), make_trace("b.trace")) as profile:
        child = wait_for_pid(server.home / "child")
        relay.stop()
        assert "gave up after 1 tries" in profile.finish(1)
    assert Path("cycled").read_text() == "\n" and results() == []
    wait_until_dead(child)


@pytest.mark.parametrize("dropbear", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_whole_remote_tree(start_server, number, dropbear):
    server = start_server(dropbear=dropbear)
    flags = save(device(server, profCommand=STUBBORN))
    with Background("profile", *flags, make_trace()) as profile:
        tree = wait_for_tree(server)
        if number == signal.SIGKILL:
            profile.finish(-number, send=number)
            wait_for(lambda: server.leftovers() == ["a.trace"], "the watchdog")
        else:
            assert "interrupted" in profile.finish(1, send=number) and server.leftovers() == []
    wait_until_dead(*tree)
    assert results() == []


def test_a_timeout_runs_the_kill_command_and_ends_the_tree(server):
    kill = f"{until('[ -s child ] && [ -s escaped ]')}; touch killed"
    config = device(server, profCommand=STUBBORN, timeout=1, killCommand=kill)
    said = run("profile", *save(config), make_trace(), status=1).stderr
    assert "timed out after 1 s" in said and "| started" in said
    wait_until_dead(*wait_for_tree(server))
    assert (server.home / "killed").exists() and results() == [] and server.leftovers() == []


def test_what_a_replay_leaves_running_is_ended(server):
    command = f"sleep 3000 & echo $! >child; {HASHING}"
    run("profile", *save(device(server, profCommand=command)), make_trace())
    wait_until_dead(server.home / "child")


def test_a_flood_of_stderr_stays_on_the_board(server, start_relay):
    relay = start_relay(server.port, "--cut-after", "200k", "--count", "down")
    command = (
        "yes flood | head -c 50000000 >&2; printf '\\n\\033[2Jthe end' >&2; exit 3; [[prof-file]]"
    )
    said = run(
        "profile",
        *save(device(server, ssh={"port": relay.port}, profCommand=command)),
        make_trace(),
        status=1,
    ).stderr
    assert "exit status 3" in said and "\\x1b[2Jthe end" in said and len(said) < 2000


def test_a_full_disk_here_leaves_no_result(server):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    command = f"{{ seq 100000; {rendered()}; }} > [[prof-file]]"
    result = run(
        "profile",
        *save(device(server, profCommand=command)),
        make_trace(),
        status=1,
        preexec_fn=limit,
    )
    assert "cannot write a file in out" in result.stderr
    assert results() == [] and server.leftovers() == []


def test_files_on_the_board_are_reused_only_if_they_match(server):
    trace, tool = make_trace(), make_trace("tools/replay")
    tool.chmod(0o750)
    make_trace("tools/nested/ignored")
    flags = save(
        device(server, keepTraceOnTarget=True, localProfAppPath="tools", targetProfAppPath="~/bin/")
    )

    def uploads(*more):
        said = run("profile", *flags, *more, trace).stderr
        return re.findall(r"uploading (\S+) \(.*\)$", said, re.M)

    assert uploads() == ["replay", "a.trace"] and uploads() == []
    assert os.listdir(server.home / "bin") == ["replay"]
    assert (server.home / "bin/replay").stat().st_mode & 0o777 == 0o750
    assert uploads("-reinstall-tools") == ["replay"] and uploads("-always-copy-traces") == [
        "a.trace"
    ]
    for copy in (server.traces / "a.trace", server.home / "bin/replay"):
        copy.write_bytes(bytes(2000))
    assert uploads() == ["replay", "a.trace"]
    assert len(results()) == 5  # though several were made within one second


def test_a_trace_on_a_disk_that_the_board_shares_is_not_deleted(server):
    trace = make_trace()
    run("profile", *save(device(server, targetTraceDir=trace.parent)), "-always-copy-traces", trace)
    assert trace.exists()


@pytest.mark.parametrize(
    "reading",
    [
        "sha256sum < [[trace-file]]",
        "sha256sum < '[[trace-file]]'",
        'sha256sum < "[[trace-file]]"',
        "sh -c 'sha256sum < [[trace-file]]'",
        "sh -c '<[[trace-file]] sha256sum'",
        "sh -c \"sha256sum < '[[trace-file]]'\"",
    ],
)
def test_names_stay_names(server, reading):
    names = [
        "two words",
        'it\'s "quoted"',
        "$(touch hit)`touch hit`;touch hit",
        "-dash",
        "żółć\\n*",
    ]
    traces = [make_trace(f"sub dir/{name}.trace") for name in names]
    directory = "traces" if "sh -c" in reading else "-my $(touch hit) 'traces'"
    command = f'{{ {rendered()}; {reading}; }} > "[[prof-file]]"'
    result = run(
        "profile",
        *save(
            device(server, profCommand=command, targetTraceDir=directory, env={"V": "$(touch hit)"})
        ),
        *traces,
    )
    assert len(announced(result)) == len(traces)
    for trace, path in zip(traces, announced(result)):
        assert path.name.startswith(trace.name) and sha256(trace) + "  -" in path.read_text()
    assert not list(server.home.rglob("hit")) and os.listdir(server.home / directory) == []


def test_a_second_harvest_waits_quietly_and_a_dead_holder_frees_the_lock(server, start_server):
    # The same board by another door, where the seconds of a wait pass quickly and are counted.
    path = path_with_sleep({"1|5": "echo >>looks; sleep 0.01"})
    door = start_server(env={"BOARDPROF_LOCK_DIR": server.locks, "PATH": path})
    trace, looks = make_trace(), door.home / "looks"
    flags = save(device(server, profCommand=HANG), "first.json")
    with Background("profile", *flags, trace) as first:
        wait_for_pid(server.home / "child")
        flags = save(lab(device(door, ssh={"linkTimeout": 600}), traces=[trace]))
        with Background("harvest", *flags, name="second") as second:
            second.wait_until_it_says(f"(pid {first.process.pid},")
            wait_for(lambda: looks.exists() and len(looks.read_text()) > 30, "a long wait")
            assert "waiting for the profile of" in second.said() and results() == []
            assert door.sessions() == 2
            first.finish(-9, send=signal.SIGKILL)
            second.finish()
    assert len(results()) == 1 and server.leftovers() == ["a.trace"] and door.leftovers() == []


def test_harvests_that_want_two_boards_in_either_order_never_overlap(start_server):
    alone = f"mkdir busy || exit 9; sleep 0.3; rmdir busy; {HASHING}"
    one, two = (device(start_server(), name, profCommand=alone) for name in "ab")
    trace = make_trace()
    with Background("harvest", *save(lab(one, two, traces=[trace]), "1.json"), name="1") as first:
        with Background(
            "harvest", *save(lab(two, one, traces=[trace]), "2.json"), name="2"
        ) as second:
            first.finish(), second.finish()
    assert len(results()) == 4


def test_the_next_run_sweeps_up_after_one_that_was_killed_in_an_upload(server, start_relay):
    relay = start_relay(server.port, "--rate", "1M")
    with Background(
        "profile",
        *save(device(server, ssh={"port": relay.port})),
        make_trace("big.trace", 30_000_000),
    ) as profile:
        wait_for(lambda: list(server.traces.glob(".*/upload*")), "the upload")
        profile.finish(-9, send=signal.SIGKILL)
    run("profile", *save(device(server)), make_trace())
    assert server.leftovers() == []
