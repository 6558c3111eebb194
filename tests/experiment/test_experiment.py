"""Repeated runs: variants, rounds, the result directory, -resume, -shard and the gate."""
import hashlib
import json
import signal
import subprocess
from pathlib import Path

import pytest

from support.lab import (
    HASHING,
    HERE,
    Background,
    device,
    lab,
    make_trace,
    path_with_sleep,
    rendered,
    save,
    until,
)
from support.one_line import manifest
from support.programs import BIN, run
from support.sshd import wait_for

# $FPS, and a hundredth more for each run so far, as a little noise.
PLANTED = f"echo $NAME >>log; {rendered('$FPS.$(($(wc -l <log) % 7))')} > [[prof-file]]"


def variants(**fps):
    return [{"name": name, "env": {"NAME": name, "FPS": value}} for name, value in fps.items()]


def experiment(*, command=PLANTED, traces="a", **keys):
    keys = {"variants": variants(old=100, new=80), "runs": 6, "resultDir": "r", **keys}
    return save(
        lab(
            device(HERE, profCommand=command, control={"sysfsRoot": Path.cwd()}),  # never hot
            traces=[make_trace(f"{n}.trace") for n in traces],
            **keys,
        )
    )


def log():
    return Path("log").read_text().split()


def verdicts(directory="r"):
    rows = json.loads(run("analyze", "-format", "json", "-c", "verdict", directory).stdout)[
        "tables"
    ]["verdict"]
    return [row for row in rows if row["metric"] == "fps"]


def test_rounds_are_shuffled_from_a_recorded_seed_and_end_in_a_verdict():
    flags = experiment(warmupRuns=1, variants=variants(new=80, old=100, same=100), baseline="old")
    shown = run("harvest", *flags, "-seed", 7, "-fail-above", 5, status=3).stdout
    order = log()
    rounds = [tuple(order[i : i + 3]) for i in range(0, 21, 3)]
    assert len(order) == 21 and {frozenset(r) for r in rounds} == {
        frozenset(["new", "old", "same"])
    }
    assert len(set(rounds)) > 1

    recorded = manifest()
    assert (recorded["version"], recorded["seed"]) == (2, 7)
    assert [record["side"] for record in recorded["runs"]] == order[3:]
    last = recorded["runs"][-1]
    assert last["trace_sha256"] == hashlib.sha256(Path("a.trace").read_bytes()).hexdigest()
    assert (last["status"], last["attempts"], last["commands"]) == ("ok", 1, [PLANTED])
    assert f"NAME={last['side']}" in last["env"] and last["state_after"]["time_s"] > 0
    assert last["captures"] == [f"{last['side']}/a.trace.006.prof"]
    assert {row["side"]: row["verdict"] for row in verdicts()} == {"new": "worse", "same": "same"}
    assert (
        "r/report.html" in shown
        and Path("r/verdict.xml").exists()
        and Path("r/verdict.md").exists()
    )

    Path("log").unlink()
    run("harvest", *flags, "-seed", 7, "-result-dir", "again", "-fail-above", 30)
    assert log() == order


def test_too_few_runs_are_warned_of_and_cannot_pass_the_gate():
    assert (
        "too few" in run("harvest", *experiment(), "-runs", 2, "-fail-above", 50, status=4).stderr
    )


def test_setup_and_cleanup_surround_each_run_even_a_failed_one():
    steps = {"setup": "echo up-$NAME >>log", "cleanup": ["sh", "-c", "echo down-$NAME >>log"]}
    good, bad = ({**variant, **steps} for variant in variants(good=1, bad=1))
    bad["command"] = "echo bad >>log; echo broken >&2; exit 1; [[prof-file]]"
    said = run("harvest", *experiment(variants=[good, bad], runs=4), status=1).stderr
    assert all(
        log()[i : i + 3] == [f"up-{log()[i + 1]}", log()[i + 1], f"down-{log()[i + 1]}"]
        for i in range(0, 21, 3)
    )
    assert (log().count("good"), log().count("bad")) == (4, 3) and "3 times in a row" in said
    failed = [record for record in manifest()["runs"] if record["side"] == "bad"]
    assert all(
        r["status"] == "failed" and "broken" in r["error"] and not r["captures"] for r in failed
    )


def test_resume_after_sigkill_repeats_no_finished_run():
    hang_once = f"if [ $(cat log | wc -l) = 5 ] && mkdir hung; then sleep 3000; fi; {PLANTED}"
    cleaned = [{**variant, "cleanup": "echo >>cleaned"} for variant in variants(old=100, new=80)]
    flags = experiment(command=hang_once, variants=cleaned)
    with Background("harvest", *flags) as harvest:
        wait_for(Path("hung").exists, "the sixth run")
        assert "another harvest is writing" in run("harvest", *flags, "-resume", status=1).stderr
        harvest.finish(-9, send=signal.SIGKILL)
    wait_for(lambda: Path("cleaned").read_text() == "\n" * 6, "the cleanup of the killed run")
    before = manifest()
    assert len(before["runs"]) == 5
    assert "add -resume" in run("harvest", *flags, status=1).stderr

    run("harvest", *flags, "-resume")
    assert (
        len(log()) == 12
        and manifest()["runs"][:5] == before["runs"]
        and manifest()["seed"] == before["seed"]
    )
    assert "connecting" not in run("harvest", *flags, "-resume").stderr
    run("harvest", *flags, "-resume", "-runs", 7)
    assert len(log()) == 14 and verdicts()[0]["runs_b"] == 7


def test_resume_refuses_to_mix_what_differs():
    run("harvest", *experiment(runs=1))
    assert (
        "of new have changed"
        in run(
            "harvest", *experiment(variants=variants(old=100, new=70)), "-resume", status=1
        ).stderr
    )
    flags = experiment()
    make_trace(size=999)
    assert "a.trace has changed" in run("harvest", *flags, "-resume", status=1).stderr
    assert len(log()) == 2


def test_shards_under_gnu_parallel_read_as_one():
    flags = experiment(traces="abc")
    command = [
        "parallel",
        "--will-cite",
        "--halt",
        "now,fail=1",
        BIN / "harvest",
        *flags,
        "-shard",
        "{}/2",
        ":::",
        "1",
        "2",
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    assert [len(manifest(f"r/shard-{k}-of-2")["runs"]) for k in (1, 2)] == [24, 12]
    found = {row["workload"]: row["verdict"] for row in verdicts() if row["runs_b"] == 6}
    assert found == {f"{name}.trace": "worse" for name in "abc"}
    assert "-shard: expected K/N" in run("harvest", *flags, "-shard", "3/2", status=2).stderr


def test_a_command_is_timed_on_each_of_three_boards(start_server):
    boards = [
        device(start_server(), name, env={"NAP": nap})
        for name, nap in dict(a=0, b=0.3, c=0).items()
    ]
    alone = Path("busy").absolute()
    command = f"mkdir {alone} || exit 9; sleep $NAP; rmdir {alone}; echo slept $NAP"
    result = run("harvest", *save(lab(*boards, command=command, runs=2, resultDir="r")))
    assert "one machine, so they take turns" in result.stderr
    slow = [record for record in manifest()["runs"] if record["side"] == "b"]
    assert len(manifest()["runs"]) == 6 and all(
        record["metrics"]["elapsed_ns"] >= 3e8 for record in slow
    )
    assert Path("r", slow[0]["attachments"][0]).read_text() == "slept 0.3\n"


def test_a_duration_stops_a_command_gently(monkeypatch):
    monkeypatch.setenv("PATH", path_with_sleep({432.1: until("[ -e ready ]")}))
    script = f"trap 'sleep 0.2; echo finished; exit 3' INT; touch ready; {until('false')}"
    flags = ["-target", "local", "-target-dir", "t", "-duration", 432.1]
    result = run("profile", *flags, "--", "sh", "-c", script)
    assert Path(result.stdout.strip().split("=")[1]).read_text() == "finished\n"


def test_traces_of_one_name_stay_apart():
    traces = [make_trace("x/a.trace"), make_trace("y/a.trace")]
    run("harvest", *save(lab(device(HERE, profCommand=HASHING), traces=traces, resultDir="r")))
    assert [record["workload"] for record in manifest()["runs"]] == ["a.trace", "a.trace-2"]


@pytest.mark.parametrize(
    "keys, expected",
    [
        ({"baseline": "olde"}, 'expected one of old, new, found "olde"'),
        ({"variants": variants(a=1) * 2}, 'two sides are named "a"'),
        ({"variants": [{"name": "a", "device": "nope"}]}, "none has that name"),
        ({"variants": [{"env": {}}]}, 'variants[0]: expected a "name"'),
    ],
)
def test_plans_that_cannot_be_run(keys, expected):
    assert (
        expected in run("harvest", *experiment(**keys), status=1).stderr and not Path("r").exists()
    )


def test_resume_refuses_another_command_or_tool():
    tool = make_trace("tool")
    board = device(HERE, localProfAppPath=tool, targetProfAppPath="bin/")

    def resume(command, status):
        flags = save(lab(board, command=command, resultDir="r"))
        return run("harvest", *flags, "-resume", status=status).stderr

    resume("true", 0)
    assert "have changed" in resume("true --fast", 1)
    tool.write_text("another build")
    assert "have changed" in resume("true", 1)


def test_runs_after_a_failed_cleanup_are_flagged():
    stuck, plain = variants(stuck=100, plain=100)
    stuck["cleanup"] = "! mkdir once"
    said = run("harvest", *experiment(variants=[stuck, plain], runs=3, seed=1), status=1).stderr
    assert "cleanup: exit status 1" in said
    records = manifest()["runs"]
    first, second = [i for i, record in enumerate(records) if record["side"] == "stuck"][:2]
    flagged = [i for i, record in enumerate(records) if record["flags"]]
    assert flagged and flagged == list(range(first + 1, second))
    assert records[flagged[0]]["flags"] == ["unclean: the cleanup of stuck had failed"]


def test_a_display_that_is_lost_later_fails_the_run():
    replayer = Path("replayer").absolute()
    replayer.write_text(
        "#!/bin/sh\n"
        'case $1 in -b) mkdir played || { echo "unable to open display" >&2; exit 1; }; esac\n'
        + rendered()
    )
    replayer.chmod(0o755)
    board = device(HERE, passes=["fps"], replayer=replayer, targetDisplay=4242)
    flags = save(lab(board, traces=[make_trace()], runs=2, resultDir="r"))
    assert "unable to open display" in run("harvest", *flags, status=1).stderr
    assert [record["status"] for record in manifest()["runs"]] == ["ok", "failed"]
