"""The shell that stays on a board between runs, and what may befall it."""
from pathlib import Path

import pytest

from support.lab import Background, device, lab, save, wait_for_pid, wait_until_dead
from support.one_line import records
from support.programs import run
from support.shells import each_shell


@each_shell
def test_more_runs_open_no_more_channels(server):
    def channels(runs):
        before, directory = server.sessions(), f"r{runs}"
        config = lab(device(server), command="seq 20000; echo hm >&2", resultDir=directory)
        run("harvest", *save(config), "-runs", runs)
        for record in records(directory=directory):
            out, said = (
                Path(directory, name).read_text() for name in sorted(record["attachments"])
            )
            assert (out, said) == ("".join(f"{n + 1}\n" for n in range(20000)), "hm\n")
            assert record["state_after"]["time_s"] >= record["state_before"]["time_s"]
        return server.sessions() - before

    assert channels(1) == channels(3) and server.leftovers() == []


def test_a_shell_that_was_killed_between_runs_is_replaced(server):
    # The meter is in its process group.
    command = "set -- $(cat /proc/$PPID/stat); echo $5 >group"
    gone = "while kill -0 $(cat group); do sleep 0.02; done"
    variant = {"name": "v", "cleanup": f"kill -KILL $(cat group); {gone}"}
    config = lab(device(server), command=command, variants=[variant], runs=2, resultDir="r")
    run("harvest", *save(config))
    assert [record["status"] for record in records()] == ["ok"] * 2


@pytest.mark.parametrize("dropbear", [False, True])
def test_a_command_that_a_lost_link_cut_short_is_metered_again(start_server, start_relay, dropbear):
    server = start_server(dropbear=dropbear)
    relay = start_relay(server.port)
    command = "[ -e child ] || { sleep 3000 & echo $! >child; wait; }"
    config = lab(device(server, ssh={"port": relay.port}), command=command, resultDir="r")
    with Background("harvest", *save(config)) as harvest:
        child = wait_for_pid(server.home / "child")
        relay.stop()
        start_relay(server.port, "--listen", relay.port)
        harvest.finish()
    wait_until_dead(child)
    assert [(record["attempts"], record["timer"]) for record in records()] == [(2, "meter")]
    assert server.leftovers() == []
