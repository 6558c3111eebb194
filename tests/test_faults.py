"""Links that break, runs that hang, signals, rival harvests and awkward names."""
import hashlib
import os
import re
import resource
import signal
from pathlib import Path

import pytest

from support.lab import (
    HASHING,
    Background,
    announced,
    device,
    is_running,
    lab,
    make_trace,
    rendered,
    results,
    save,
)
from support.programs import run
from support.sshd import wait_for

# A tree that ignores TERM, with one child in a session of its own.
STUBBORN = (
    "trap '' TERM; setsid sh -c 'echo $$ >escaped; exec sleep 300' & "
    "sleep 300 & echo $! >child; echo started >&2; wait; : [[prof-file]]"
)
FAULTS = pytest.mark.parametrize("fault", ["--cut-after", "--freeze-after"])


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def through(relay, **more):
    return {"port": relay.port, "linkTimeout": 3, **more}


def wait_for_tree(server):
    pid_files = [server.home / "child", server.home / "escaped"]
    wait_for(lambda: all(p.exists() and p.read_text() for p in pid_files), "the replay")
    return lambda: not any(map(is_running, pid_files))


@FAULTS
def test_an_upload_resumes(server, start_relay, fault):
    # No connection lives long enough to carry it all.
    relay = start_relay(server.port, fault, "3M", "--count", "up")
    trace = make_trace(size=14_000_000 if "cut" in fault else 4_000_000)
    result = run("profile", *save(device(server, ssh=through(relay))), trace)
    assert (
        "resuming the upload" in result.stderr and sha256(trace) in announced(result)[0].read_text()
    )
    assert server.leftovers() == []


def test_dropbear_gets_several_channels_which_resume(start_server, start_relay):
    server = start_server(dropbear=True)
    relay = start_relay(server.port, "--rtt-ms", 10, "--cut-after", "3M", "--count", "up")
    trace = make_trace(size=4_000_001)
    result = run("profile", *save(device(server, ssh=through(relay, linkTimeout=30))), trace)
    assert (
        "resuming the upload" in result.stderr and sha256(trace) in announced(result)[0].read_text()
    )


@FAULTS
def test_a_download_resumes_without_another_replay(server, start_relay, fault):
    relay = start_relay(server.port, fault, "1M", "--count", "down")
    noise = "head -c 1500000 /dev/urandom | base64"
    command = f"echo >>count; {{ {noise}; {rendered()}; }} | tee copy > [[prof-file]]"
    result = run(
        "profile", *save(device(server, ssh=through(relay), profCommand=command)), make_trace()
    )
    assert "resuming the download" in result.stderr
    assert announced(result)[0].read_bytes().startswith((server.home / "copy").read_bytes())
    assert (server.home / "count").read_text() == "\n" and server.leftovers() == []


def test_a_large_profile_is_compressed_on_the_way(server, start_relay):
    relay = start_relay(server.port, "--rate", "5M", "--cut-after", "3M", "--count", "down")
    command = f"{{ yes '# the same line again' | head -n 900000; {rendered()}; }} > [[prof-file]]"
    result = run(
        "profile",
        *save(device(server, ssh={"port": relay.port, "reconnects": 0}, profCommand=command)),
        make_trace(),
    )
    assert announced(result)[0].read_text().count("# the same line again\n") == 900000


@pytest.mark.parametrize("fault", ["cut", "frozen"])
def test_an_interrupted_replay_is_ended_and_run_again(server, start_relay, fault):
    command = f"if [ -e child ]; then {HASHING}; else {STUBBORN}; fi"
    relay = start_relay(server.port)
    with Background(
        "profile", *save(device(server, ssh=through(relay), profCommand=command)), make_trace()
    ) as profile:
        tree_is_dead = wait_for_tree(server)
        if fault == "cut":
            relay.stop()
            start_relay(server.port, "--listen", relay.port)
        else:
            relay.send_signal(signal.SIGSTOP)
            profile.wait_until_it_says("silent for 3 s")
            wait_for(tree_is_dead, "the board to miss the heartbeat")
            relay.send_signal(signal.SIGCONT)
        assert "is run again" in profile.finish()
    assert tree_is_dead() and server.leftovers() == []
    assert "run again: 2 attempts" in results()[0].read_text()


def test_a_long_quiet_replay_is_no_dead_link(server):
    config = device(server, ssh={"linkTimeout": 2}, profCommand=f"sleep 7; {HASHING}")
    assert "Warning" not in run("profile", *save(config), make_trace()).stderr


def test_reconnects_are_bounded_and_then_the_power_is_cycled(server, start_relay):
    relay = start_relay(server.port)
    config = device(
        server,
        ssh=through(relay, reconnects=1),
        profCommand=STUBBORN,
        control={"powerCycleCommand": "echo >>cycled"},
    )
    with Background("profile", *save(config), make_trace(), make_trace("b.trace")) as profile:
        tree_is_dead = wait_for_tree(server)
        relay.stop()
        assert "gave up after 1 tries" in profile.finish(1)
    assert Path("cycled").read_text() == "\n" and results() == []
    wait_for(tree_is_dead, "the end of the replay")


@pytest.mark.parametrize("dropbear", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_whole_remote_tree(start_server, number, dropbear):
    server = start_server(dropbear=dropbear)
    with Background(
        "profile", *save(device(server, profCommand=STUBBORN)), make_trace()
    ) as profile:
        tree_is_dead = wait_for_tree(server)
        if number == signal.SIGKILL:
            profile.finish(-number, send=number)
            wait_for(lambda: tree_is_dead() and server.leftovers() == ["a.trace"], "the keeper")
        else:
            assert "interrupted" in profile.finish(1, send=number)
            assert tree_is_dead() and server.leftovers() == []
    assert results() == []


def test_a_timeout_runs_the_kill_command_and_ends_the_tree(server):
    config = device(server, profCommand=STUBBORN, timeout=1, killCommand="touch killed")
    said = run("profile", *save(config), make_trace(), status=1).stderr
    assert "timed out after 1 s" in said and "| started" in said
    assert wait_for_tree(server)() and (server.home / "killed").exists()
    assert results() == [] and server.leftovers() == []


def test_what_a_replay_leaves_running_is_ended(server):
    run(
        "profile",
        *save(device(server, profCommand=f"sleep 300 & echo $! >child; {HASHING}")),
        make_trace(),
    )
    assert not is_running(server.home / "child")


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
        return re.findall(r"uploading (\S+)", run("profile", *flags, *more, trace).stderr)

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


def test_a_second_harvest_waits_and_a_dead_holder_frees_the_lock(server):
    trace = make_trace()
    with Background(
        "profile", *save(device(server, profCommand=STUBBORN), "first.json"), trace
    ) as first:
        wait_for_tree(server)
        with Background(
            "harvest", *save(lab(device(server), traces=[trace])), name="second"
        ) as second:
            second.wait_until_it_says(f"(pid {first.process.pid},")
            assert "waiting for the profile of" in second.said() and results() == []
            first.finish(-9, send=signal.SIGKILL)
            second.finish()
    assert len(results()) == 1 and server.leftovers() == []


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
