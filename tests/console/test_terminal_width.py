"""On a terminal all fits its width, and a pipe loses nothing."""
import contextlib
import fcntl
import json
import os
import pty
import re
import shlex
import struct
import subprocess
import termios
import unicodedata
from pathlib import Path

import pytest

from support.analysis import Call, text, write_profile
from support.lab import on_terminal
from support.programs import BIN, DATA, run

CAPTURES = [
    ["apitrace/gears.both.txt", "apitrace/gears.cpu.txt"],
    ["gstreamer/tee.bpt"],
    ["gstreamer/shark-all.log.zst"],
    ["sched/hog.v7z.dat"],
    ["sched/drm.txt.xz"],
    ["late/late-storm.dat.xz"],
    ["spans/run"],
    ["spans/smt_trace_1xN.json.gz"],
    ["ordinary/graph-profile.pbtxt"],
    ["stacks/v1.stacks"],
    ["stacks/before", "stacks/after"],
    ["results-v1"],
    ["history/nightly"],
    ["bisection-v2"],
]
WORDS = {
    "report": "r.html",
    "export": "e.json",
    "flame": "f.svg",
    "show-frame-details": "3",
    "plot-calls": "f=gl",
}


def width(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def screen(columns, program, *args, commands=""):
    """The lines that a program puts on a terminal, by stdout and stderr."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    Path("commands").write_text(commands)
    env = {**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8"}
    output = b""
    with open("commands") as stdin, open(ours, "rb", buffering=0) as terminal:
        child = subprocess.Popen(
            [BIN / program, *args], stdin=stdin, stdout=theirs, stderr=theirs, env=env
        )
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := terminal.read(65536):
                output += chunk
    assert child.wait() in (0, 1, 2), output.decode()
    return re.sub("\033\\[[0-9;]*m", "", output.decode()).splitlines()


def too_wide(lines, columns):
    return [line for line in lines if width(line) > columns]


def test_every_command_fits():
    Path("d").symlink_to(DATA)
    names = {line.split()[0] for line in run("analyze", "-complete", "-c", "").stdout.splitlines()}
    names -= {"quit", "nothing"}
    answered = set()
    for index, capture in enumerate(CAPTURES):
        task = "task=198" if "hog" in capture[0] else ""
        lines = [f"help {name}" for name in sorted(names)]
        for name in sorted(names):
            lines += ["help quit", f"{name} {WORDS.get(name, '')}"]
            lines += ["help quit", f"{name} {task}"] if task else []
        paths = [f"d/{path}" for path in capture]
        for columns in (80,) if index % 3 else (80, 60):
            shown = screen(columns, "analyze", *paths, commands="\n".join(lines))
            assert not too_wide(shown, columns), capture
        answers = "\n".join(shown).split("Also called exit.")[1:]
        asked = [line.split()[0] for line in lines[len(names) + 1 :: 2]]
        answered |= {name for name, said in zip(asked, answers, strict=True) if "Error" not in said}
    assert sorted(names - answered) == [], "add a capture for these to CAPTURES"


@pytest.mark.parametrize("program", ["analyze", "harvest", "profile", "merge", "get_device_info"])
def test_help_fits_and_keeps_its_words(program):
    piped = run(program, "-help").stdout
    shown = screen(60, program, "-help")
    assert not too_wide(shown, 60)
    assert [word for word in " ".join(shown).split() if word != "\\"] == piped.split()
    pasted = re.findall(r"Example:\s+(.*)", "\n".join(shown).replace("\\\n", ""))
    assert list(map(shlex.split, pasted)) == list(
        map(shlex.split, re.findall("Example: (.*)", piped))
    )


def test_a_table_says_what_it_leaves_out_and_follows_a_resize():
    long = "gl" + "描画" * 30 + "End"
    write_profile("a.prof", [[Call("glClear", 20000, 15000), Call("glFlush", 500, 0)]])
    write_profile("long.prof", [[Call(long, 20000, 15000), Call("glFlush", 500, 0)]])
    lines = screen(60, "analyze", "-c", "show-calls s=total", "long.prof")
    assert not too_wide(lines, 60)
    head, rule, first, second = lines[3:7]
    assert "CPU total" in head and re.match(r"gl描画\S+\.\.\.\S+End .* 20\.0 uS", first)
    assert width(head) == width(first) == width(second) == len(rule)
    assert "; names are shortened." in " ".join(lines[7:])
    assert long in text(["long.prof"], "show-calls")[3]

    with on_terminal("analyze", "a.prof") as console:
        console.delaybeforesend = None

        def ask(columns, command):
            console.setwinsize(24, columns)
            console.sendline(command)
            console.expect_exact("Profile: a.prof")
            console.expect_exact("\n-> ")
            return " ".join(re.sub("\033\\[[0-9;]*m", "", console.before).split())

        console.expect_exact("\n-> ")
        table, note = ask(70, "show-calls").split("Left out: ")
        missing, needed = re.fullmatch(r"(.*)\. To see all, .* (\d+) columns\.", note).groups()
        whole = ask(int(needed), "show-calls")
        assert "Left out" not in whole and "Left out" in ask(int(needed) - 1, "show-calls")
        for heading in "count", "GPU avg", "CPU avg", "GPU max", "CPU total", "CPU share":
            assert heading in whole and (heading in table) != (heading in missing.split(", "))
        assert ask(130, "show-calls") == " ".join(
            " ".join(text(["a.prof"], "show-calls")[1:]).split()
        )
        console.sendline("exit")
        assert console.read() and not console.wait()


def headings_at(columns, command, *captures):
    """Of each table."""
    lines = screen(columns, "analyze", "-c", command, *(DATA / name for name in captures))
    return [re.split(" {2,}", a.strip()) for a, b in zip(lines, lines[1:]) if set(b) == {"-"}]


@pytest.mark.parametrize(
    "command, captures, answer",
    [
        ("critical-path", ["ordinary/graph-profile.pbtxt"], {"wait before", "work", "share"}),
        ("chain-latency", ["spans/run"], {"mean"}),
        ("compare-profiles", CAPTURES[0], {"CPU p1", "CPU p2"}),
        ("blame task=198", ["sched/hog.v7z.dat"], {"wait", "held by"}),
        ("why-late task=198", ["sched/hog.v7z.dat"], {"took", "main cause", "time"}),
        ("history", ["history/nightly"], {"steps"}),
    ],
)
def test_a_narrow_table_keeps_its_answer(command, captures, answer):
    assert answer <= set(sum(headings_at(56, command, *captures), []))


@pytest.mark.parametrize(
    "command, captures, twins",
    [
        ("verdict", ["results-v1"], ["llvmpipe", "softpipe"]),
        ("explain", CAPTURES[0], ["time A", "time B"]),
        ("explain", CAPTURES[0], ["count A", "count B"]),
        ("show-functions", ["stacks/v1.stacks"], ["total", "share"]),
    ],
)
def test_twin_columns_stay_or_go_together(command, captures, twins):
    kept = set()
    for columns in range(36, 100, 7):
        for row in headings_at(columns, command, *captures):
            both = twins in map(list, zip(row, row[1:]))
            assert both or twins[0] not in row
            assert row.count(twins[1]) == both + ("self" in row)
            kept.add(both)
    assert kept == {True, False}


def test_a_narrow_table_without_rows_is_not_shown():
    assert headings_at(80, "show-frame-details 5", "apitrace/gears.both.txt") == []


def test_help_offers_only_what_a_second_directory_would_bring():
    def offered(*names):
        shown = run("analyze", "-c", "help", *(DATA / name for name in names)).stdout
        return re.findall(r"^  (\S+)", shown, re.M), re.findall(r"also: (.*)\.", shown)

    listed, (more,) = offered("stacks/before")
    assert offered("stacks/before", "stacks/after") == (sorted(listed + more.split(", ")), [])
    assert {"flame", "show-functions"}.isdisjoint(offered("history/nightly")[0])
    for command in "flame f.svg", "show-functions":
        refusal = run("analyze", "-c", command, DATA / "history/nightly", status=1).stderr
        assert "is a history; start analyze with one of its result directories" in refusal


def test_messages_break_between_words_and_a_path_stays_whole():
    path = "no-such-folder/" * 5 + "a.prof"
    shown = screen(40, "analyze", path)
    assert " ".join(shown).split() == run("analyze", path, status=1).stderr.split()
    assert [line.rstrip(":") for line in too_wide(shown, 40)] == [path]


def test_a_long_value_moves_left_to_fit():
    word = "quiet," * 8
    Path("root/proc").mkdir(parents=True)
    Path("root/proc/cmdline").write_text(f"{word} ro {word}\n")
    shown = screen(60, "get_device_info", "hardware", "-root", "root")
    assert not too_wide(shown, 60) and "" not in shown
    assert f"kernel command line {word} ro {word}" in " ".join(" ".join(shown).split())


def test_the_next_step_can_be_pasted():
    out = "a folder with a long name/and 'quotes' too"
    flags = ["-target", "local", "-runs", "2", "-variant", "a=true", "-variant", "b=true"]
    shown = screen(60, "harvest", *flags, "-result-dir", out)
    shown = [re.sub("\033\\[[?0-9;]*[A-Za-z]", "", line) for line in shown]
    assert not too_wide(shown, 60)
    pasted = "\n".join(shown[shown.index("Next:") + 1 :]).replace("\\\n", "").splitlines()[0]
    assert shlex.split(pasted)[1:] == ["-c", "verdict all", out]


def test_options_written_as_flags_get_their_spelling():
    write_profile("a.prof", [[Call("glClear", 20000, 15000)]])
    advice = {
        "show-calls -n 5": "write n=5,",
        "show-calls --n=5": "write n=5,",
        "show-frames -n=5": "write n=5,",
        "show-programs n 5": "write n=5,",
        "show-calls n = 5": "write n=5,",
        "show-calls n= 5": "no space may follow",
        "show-calls -n": "n=N",
        "show-calls -n5": "did you mean n=N?",
        "show-calls --sort total": "did you mean s=KEY?",
        "show-calls --p1": "write p1,",
        "call-stats -f 'a b'": "write f=a\\ b,",
        "report --help": 'write "help report"',
    }
    lines = "\n".join([*advice, "? range", "exit", "show-calls"])
    result = run("analyze", "-format", "json", "a.prof", input=lines, status=1)
    *refused, helped, _ = map(json.loads, result.stdout.splitlines())
    for answer, words in zip(refused, advice.values(), strict=True):
        assert words in answer["notes"][0]
    assert helped["notes"][0].startswith("range ") and not Path("--help").exists()
