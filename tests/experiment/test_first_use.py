"""What profile and harvest tell a newcomer, and the flags that they share."""
import json
import re
import shlex
from pathlib import Path

import pytest

from support.lab import HERE, device, lab, make_trace, results, save
from support.programs import run
from support.sshd import free_port

LOCAL = ["-target", "local", "-target-dir", "staged"]
PROGRAMS = pytest.mark.parametrize("program", ["profile", "harvest"])


@PROGRAMS
@pytest.mark.parametrize(
    "words, status, remedy",
    [
        ([], 2, "expected -target BOARD or -config FILE"),
        (["lab.json"], 2, "did you mean -config lab.json?"),
        ([*LOCAL, "-duration", 1], 2, "something to -collect"),
        ([*LOCAL, "-collect", "ftrce", "a.trace"], 2, "-collect: expected one of app, frames"),
        ([*LOCAL, "gone.trace"], 1, "Correct the path"),
        ([*LOCAL, "glxgears"], 1, "to run a command, put -- before it"),
        ([*LOCAL, "--", "echo a | wc"], 1, "use -- sh -c LINE"),
        ([*LOCAL, "--", "sh", "-c", "echo Error: cannot open display; false"], 1, "with -display"),
        ([*LOCAL, "-replayer", "false", "a.trace"], 1, "is no trace of apitrace"),
    ],
)
def test_a_mistake_is_told_how_to_mend(program, words, status, remedy):
    make_trace()
    said = run(program, *words, status=status).stderr
    assert remedy in said and "Next" not in said


def test_a_board_that_is_down():
    said = run("profile", "-target", f"127.0.0.1:{free_port()}", "--", "true", status=1).stderr
    assert "Connection refused. Check the address and port" in said


def test_each_program_knows_the_others_config():
    assert "for harvest" in run("profile", *save(lab(device(HERE))), status=1).stderr
    assert "for profile" in run("harvest", *save(device(HERE)), status=1).stderr


def test_harvests_flags_hold_for_every_board_and_its_operands_replace_the_workloads():
    flags = save(lab(device(HERE, "a"), device(HERE, "b"), traces=["gone.trace"], resultDir="r"))
    run("harvest", *flags, "-env", "WORD=set", "--", "printenv", "WORD")
    assert [path.read_text() for path in Path("r").glob("*/*.out")] == ["set\n"] * 2
    assert "has 2" in run("harvest", *flags, "-target", "local", status=2).stderr


def test_harvest_takes_its_board_from_the_command_line():
    flags = save({"Harvest": {"variants": [{"name": "a"}, {"name": "b"}], "command": "true"}})
    said = run("harvest", *flags, *LOCAL, "-result-dir", "r", "-out", "o").stderr
    sides = json.loads(Path("r/manifest.json").read_text())["sides"]
    assert [(side["name"], side["board"]) for side in sides] == [("a", "local"), ("b", "local")]
    assert "for results, use -result-dir" in said


@PROGRAMS
def test_a_run_ends_with_a_command_to_try(program):
    trace = make_trace("it's.trace")
    config = device(HERE) if program == "profile" else lab(device(HERE, "a"), device(HERE, "b"))
    said = run(program, *save(config), trace).stderr
    suggested, *files = shlex.split(re.search("^Next: (.*)", said, re.M)[1])
    assert suggested.endswith("analyze") and sorted(map(Path, files)) == results()
    assert ("-runs 10 gives a verdict" in said) == (program == "harvest")
