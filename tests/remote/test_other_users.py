"""A board that we share: only our own undo scripts run, and the lock outlasts them."""
import os
import signal
import tempfile
from pathlib import Path

import pytest

from support.lab import (
    HANG,
    HERE,
    Background,
    device,
    lab,
    make_trace,
    save,
    until,
    wait_for_pid,
)
from support.programs import ROOT, run
from support.shells import each_shell
from support.sshd import wait_for

DEAD_ID = "0123456789abcdef"
DEAD_ENTRY = f"{DEAD_ID}.1.2.3.00000000-0000-0000-0000-000000000000"
DEAD_WORK = f".boardprof-{DEAD_ID}-1"


def harvest_flags(board, command="true", **variant):
    return save(lab(board, command=command, variants=[{"name": "v", **variant}], resultDir="r"))


@pytest.fixture
def public():
    """A directory that other users could enter, unlike pytest's."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@each_shell
def test_which_scripts_of_a_dead_run_are_ours(public, private_home):
    """Each is laid out in the older way: a lock entry of two lines, and undo.* beside the rest."""
    modes = {  # of the trace directory, the work directory and the script
        "sound": (0o755, 0o755, 0o644),
        "sticky": (0o1777, 0o755, 0o644),
        "shut": (0o700, 0o775, 0o664),
        "open-script": (0o755, 0o755, 0o646),
        "open-work": (0o755, 0o775, 0o644),
        "open-above": (0o777, 0o755, 0o644),
        "linked-script": (0o755, 0o755, 0o644),
        "linked-work": (0o755, 0o755, 0o644),
    }
    (private_home / "boardprof.lock").mkdir()
    for number, name in enumerate(modes):
        script = public / name / DEAD_WORK / "undo.5-variant"
        script.parent.mkdir(parents=True)
        script.write_text(f"touch ran-{name}\n")
        for path, mode in zip([script.parents[1], script.parent, script], modes[name]):
            path.chmod(mode)
        if linked := {"linked-script": script, "linked-work": script.parent}.get(name):
            linked.symlink_to(linked.rename(public / name / "real"))
        entry = private_home / "boardprof.lock" / DEAD_ENTRY.replace(".3.", f".{number}.")
        entry.write_text(f"somebody\n{script.parent}\n")

    said = run("profile", *save(device(HERE)), make_trace()).stderr
    assert {path.name for path in Path().glob("ran-*")} == {"ran-sound", "ran-sticky", "ran-shut"}
    assert "undo.5-variant is not run: another user could have written it" in said
    assert not (private_home / "boardprof.lock").exists()


def test_a_loose_umask_opens_nothing_of_ours_and_stays_the_workloads(public):
    command = f"umask >seen; find {public}/traces -type d -perm /022 >>seen"
    board = device(HERE, targetTraceDir=f"{public}/traces")
    run("harvest", *harvest_flags(board, command, cleanup="touch cleaned"), umask=0)
    assert Path("seen").read_text() == "0000\n" and Path("cleaned").exists()


def test_a_link_in_the_place_of_the_lock_is_refused(private_home):
    Path("etc").mkdir()
    Path("etc/passwd").write_text("precious")
    (private_home / "boardprof.lock").symlink_to(Path("etc").absolute())
    said = run("profile", *save(device(HERE)), make_trace(), status=None).stderr
    assert os.listdir("etc") == ["passwd"] and "boardprof.lock is a symbolic link" in said


@pytest.fixture
def shared_board(qemu_board):
    """The QEMU board with the user "guest", who was first to make /tmp/traces and the lock."""
    qemu_board.sh(
        "echo guest:x:1234:1234::/:/bin/sh >>/etc/passwd; rm -rf /tmp/traces /tmp/boardprof.lock; "
        "su guest -c 'mkdir -m 777 /tmp/traces /tmp/boardprof.lock'"
    )
    yield qemu_board
    qemu_board.sh("sed -i /^guest:/d /etc/passwd; rm -rf /tmp/traces /tmp/boardprof.lock /tmp/ran*")


@pytest.mark.parametrize("directory", ["", "/tmp/traces"], ids=["default", "chosen"])
def test_the_owner_of_tmp_traces_cannot_slip_a_script_in(shared_board, directory):
    # While our command runs, guest puts a copy of its own in the place of each work directory.
    swap = "for work in /tmp/traces/.boardprof-*; do mv $work /tmp/traces/old || continue; "
    swap += "mkdir -p $work/undo; echo touch /tmp/ran | tee $work/undo.0 >$work/undo/undo.0; done"
    board = device(shared_board, targetTraceDir=directory)
    run("harvest", *harvest_flags(board, f"su guest -c '{swap}'", cleanup="touch /tmp/ran-ours"))
    assert shared_board.sh("echo /tmp/ran* /tmp/traces-*") == "/tmp/ran-ours /tmp/traces-*\n"


def test_a_dead_runs_directory_that_another_user_has_made_anew(shared_board):
    work = f"/tmp/traces/{DEAD_WORK}"
    shared_board.sh(
        f"printf 'somebody\\n{work}\\n' >/tmp/boardprof.lock/{DEAD_ENTRY}; "
        f"su guest -c 'mkdir {work}; echo touch /tmp/ran >{work}/undo.0'"
    )
    said = run("profile", *save(device(shared_board)), make_trace()).stderr
    assert shared_board.sh("echo /tmp/ran*") == "/tmp/ran*\n" and "undo.0 is not run" in said


@each_shell
@pytest.mark.parametrize("ending", ["second Ctrl-C", "SIGKILL"])
def test_the_lock_is_kept_until_the_cleanup_has_ended(server, ending):
    cleanup = f"touch begun; {until('[ -e go ]')}; echo cleaned >>log"
    hangs = ending != "SIGKILL"
    flags = harvest_flags(device(server), HANG if hangs else "true", cleanup=cleanup)
    try:
        with Background("harvest", *flags) as harvest:
            if hangs:
                wait_for_pid(server.home / "child")
                harvest.process.send_signal(signal.SIGINT)
            wait_for((server.home / "begun").exists, "the cleanup")
            harvest.finish(1 if hangs else -9, send=signal.SIGINT if hangs else signal.SIGKILL)
        command = "--", "sh", "-c", "echo next >>log"
        with Background("profile", *save(device(server)), *command, name="next") as second:
            second.wait_until_it_says("waiting for the harvest")
            (server.home / "go").touch()
            second.finish()
    finally:
        (server.home / "go").touch()
    assert (server.home / "log").read_text() == "cleaned\nnext\n" and server.leftovers() == []


def test_no_script_records_an_undo_where_others_may_write():
    sources = [*ROOT.glob("lib/**/*.sh"), *ROOT.glob("lib/**/*.c")]
    wrong = [path.name for path in sources if "$work/undo" in path.read_text()]
    assert not wrong, "undo scripts are run only from $undo_dir"
