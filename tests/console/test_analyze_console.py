"""The layouts that scripts read, the ways to give commands, and the prompt on a real terminal."""
import csv
import gzip
import io
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pexpect
import pytest

from support.analysis import Call, ask, ask_all, failure, tables, text, write_profile
from support.programs import BIN, run


@pytest.fixture(autouse=True)
def profiles(private_home):
    first = [Call("glClear", 20000, 15000), Call("glFlush", 500), Call("glDraw2", 10**6, 45000)]
    second = [Call("glClear", 40000, 5000, number=11), Call("glDraw2", 3 * 10**6, 35000)]
    write_profile("a.prof", [first, second], tail=[Call("glFlush", 700)])
    other = [Call("glNew", 900, number=0), Call("glDraw2", 4 * 10**6, 0, number=3)]
    write_profile("b.prof", [other])


A, BOTH = ["a.prof"], ["a.prof", "b.prof"]


def test_show_prof_and_swap():
    result = run("analyze", "-c", "swap-prof", "-c", "show-prof", *BOTH)
    assert result.stdout.splitlines()[:4] == [
        "Done: profile1 = b.prof, profile2 = a.prof",
        "Profile info for p1=b.prof:",
        "  Number of frames: 1",
        "  Total number of calls: 2",
    ]
    assert "Reading a.prof.... " in result.stderr and "2 frames read from a.prof" in result.stderr
    assert text(A, "swap-prof") == []


def test_show_calls_layout():
    row = "%30s %7d %9s |%9s %9s |%9s %9s |%9s %8.1f%% |%7.1f%%"
    draw = ("40.0 uS", "2.0 mS", "45.0 uS", "3.0 mS", "80.0 uS", "4.0 mS")
    lines = text(A, "show-calls")
    assert lines[:4] == [
        "Profile: a.prof",
        "                          call   count     GPU|CPU avg            GPU|CPU max"
        "        GPU|CPU total         GPU|CPU % total",
        "-" * 121,
        row % ("glDraw2", 2, *draw, 80, 98.5),
    ]
    assert lines[5].split()[:5] == ["glFlush", "2", "n/a", "|", "600.0"]
    lines = text(A, "show-calls S=BYGPUMEDIAN N=1 P1")
    assert "GPU|CPU median" in lines[1] and len(lines) == 4


def test_show_frames_layout():
    row = "%11d %7d %20s %20s"
    assert text(A, "show-frames") == [
        "Profile: a.prof",
        "  frame num   calls           GPU total            CPU total",
        "-" * 69,
        row % (1, 2, "40.0 uS", "3.0 mS"),
        row % (0, 3, "60.0 uS", "1.0 mS"),
        row % (2, 1, "n/a", "700.0 nS") + "  partial",
    ]
    assert text(A, "show-frames s=byCPUAvg") == text(A, "show-frames")


def test_call_stats_layout():
    assert text(A, "call-stats f=Flush") == [
        "GPU timing not available for a.prof:",
        "CPU timing statistics for a.prof:",
        "  Sample count:       2",
        "  Average call time:  600.0 nS",
        "  Max call time:      700.0 nS",
        "  Min call time:      500.0 nS",
        "  Standard dev:       141.4 nS",
        "  Total time in call: 1.2 uS",
        "  % of time in call: 0.0",
    ]


def test_list_calls_layout_ranks_and_thresholds():
    row = "%30s %6d %5d %9s %9s"
    assert text(A, "list-calls 1-0") == [
        "                     call name call # frame  GPU time  CPU time",
        "-" * 63,
        row % ("glClear", 0, 0, "15.0 uS", "20.0 uS"),
        row % ("glDraw2", 2, 0, "45.0 uS", "1.0 mS"),
        row % ("glDraw2", 4, 1, "35.0 uS", "3.0 mS"),
    ]
    assert text(A, r"list-calls 1-99 f=\d ct=2ms")[2:] == [
        row % ("glDraw2", 1, 1, "35.0 uS", "3.0 mS")
    ]
    assert len(tables(A, "list-calls gt=0 ct=0")["call_list"]) == 6
    assert [row["name"] for row in tables(BOTH, "list-calls p2")["call_list"]] == ["glDraw2"]


def test_frame_details_pair_calls_by_number():
    row, more = "%6d %30s %9d %9s %9s %5.1f%% %5.1f%%", "      %9s %9s %6s %5.1f%%"
    lines = text(BOTH, "show-frame-details 0-2")
    assert lines[0] == "Frame details for frames #0 to 2"
    assert lines[3:] == [
        "-" * 124,
        row % (0, "glClear", 1, "15.0 uS", "20.0 uS", 25, 2) + "      Call not available in prof 2",
        row % (0, "glDraw2", 3, "45.0 uS", "1.0 mS", 75, 98)
        + more % ("0.0 nS", "4.0 mS", "n/a", 100),
        row % (1, "glDraw2", 12, "35.0 uS", "3.0 mS", 87.5, 98.7)
        + "      Frame not available in prof 2",
        "2 frames out of 3 shown, or 66.7%",
    ]


def test_frame_details_pair_repeated_numbers_in_order():
    write_profile("x", [[Call("glFlush", n, number=no) for n, no in enumerate([9, 4, 9, 9], 1)]])
    write_profile("y", [[Call("glFlush", n, number=no) for n, no in enumerate([4, 9, 9], 11)]])
    rows = tables(["x", "y"], "show-frame-details 0 ct=0")["frame_calls"]
    assert [row["cpu_p2_ns"] for row in rows] == [12, 11, 13, None]


def test_compare_layout():
    row = "%30s %7d" + " %9s |%9s" * 4
    lines = text(BOTH, "compare-profiles s=byCPUMax")
    assert lines[0] == "Compare statistics: a.prof / b.prof"
    assert lines[3:5] == [
        "-" * 124,
        row
        % (
            "glDraw2",
            1,
            "45.0 uS",
            "3.0 mS",
            "0.0 nS",
            "4.0 mS",
            "INF!",
            "0.75000",
            "45.0 uS",
            "-1.0 mS",
        ),
    ]
    assert [line.split()[0] for line in lines[5:]] == ["glClear", "glFlush", "glNew"]
    write_profile("skew", [[Call("glClear", ns, 0) for ns in (1, 2, 90)]])
    (row,) = tables(["skew", "skew"], "compare-profiles s=byCPUMedian")["comparison"]
    assert (row["cpu_p1_ns"], row["cpu_ratio"], row["gpu_ratio"]) == (2, 1, None)


def test_range_narrows_until_it_is_undone():
    commands = ["range 1", "show-calls", "range", "range all", "show-calls"]
    _, narrow, shown, _, whole = ask_all(A, *commands)
    assert [row["count"] for row in narrow["tables"]["calls"]] == [1, 1]
    assert "frames 1-1" in narrow["notes"][0] and whole["notes"] == []
    assert shown["tables"]["range"] == [{"first_frame": 1, "last_frame": 1}]
    assert "outside the range" in failure(A, "range 1", "list-calls 0")


def test_options_of_other_commands_are_ignored_with_a_warning():
    result = run("analyze", "-c", "show-frames 0-1 f=x gt=1 ct=2", *A)
    assert result.stdout.splitlines() == text(A, "show-frames")
    assert "show-frames has no use for f=x" in result.stderr


@pytest.mark.parametrize(
    "command, message",
    [
        ("show-cals", "did you mean show-calls?"),
        ("Show-Calls", "did you mean show-calls?"),
        ("help nothing", "unknown command"),
        ("show-calls p2", "only one capture"),
        ("explain", "needs two captures"),
        ("show-calls n=x", "n=x: expected a whole number"),
        ("show-calls n = 3", "write n=3"),
        ("show-calls s=fast", "expected one of byCPUAvg"),
        ("show-calls implausable=keep", "did you mean implausible=keep?"),
        ("show-calls extra", 'unknown option "extra"'),
        ("show-frames s=byCPUMax", "byCPUTotal or byGPUTotal"),
        ("list-calls 3", "no frame 3; its last is 2"),
        ("range 1-x", "expected frames"),
        ("range 99999999999999999999", "expected frames"),
        ("call-stats f=(", "bad regular expression"),
        ("call-stats f=nothing", "no call in a.prof matches"),
        ("call-stats f='a b", "quote ' is not closed"),
        ("call-stats 'f=a b'", 'matches "a b"'),
        ("frame-stats hitch=1", "more than 1"),
    ],
)
def test_errors(command, message):
    assert message in failure(A, command)


def test_sorting_on_a_missing_clock_warns():
    write_profile("x", [[Call("glFlush", 5)]])
    assert "no GPU times to sort by" in run("analyze", "-c", "show-calls s=byGPUMax", "x").stderr


def test_a_runaway_pattern_is_stopped():
    write_profile("x", [[Call("gl" + "a" * 60 + "B", 5)]])
    assert "too costly" in failure(["x"], "call-stats f=(a+)+$")


def test_usage_and_unreadable_operands():
    for words in ([], A * 3, ["-format", "xml", *A], ["-", "-"], ["-"]):
        assert run("analyze", *words, status=2).stdout == ""
    Path("notes.txt").write_text("shopping list\n")
    Path("empty").write_text("")
    assert 'found "shopping list"' in failure(["notes.txt"], "help")
    assert "empty is empty" in failure(["a.prof", "empty"], "help")
    assert "missing" in failure(["missing"], "help")


def test_every_command_has_help_and_every_format():
    names = [row["name"] for row in tables(BOTH, "help")["commands"]]
    assert names == sorted(names) and "explain" in names
    assert "explain" not in [row["name"] for row in tables(A, "help")["commands"]]
    usages = [answer["notes"][0] for answer in ask_all(BOTH, *(f"help {n}" for n in names))]
    plain = [u.split()[0] for u in usages if re.fullmatch(r"\S+( \[\S+\])*", u)]
    plain = [name for name in plain if name != "quit" and not name.startswith("plot")]
    assert len(plain) >= 13
    ask_all(BOTH, *plain)
    for output in ("text", "csv"):
        assert run("analyze", "-format", output, *BOTH, input="\n".join(plain)).stdout


def test_csv():
    result = run("analyze", "-format=csv", "-c", "show-calls", *A)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [(row["name"], row["gpu_total_ns"]) for row in rows][::2] == [
        ("glDraw2", "80000"),
        ("glFlush", ""),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scripts_as_people_save_them(encoding):
    script = "# it's a comment\r\n\r\n  range 1\t\rshow-calls\r\nquit\r\nnonsense"
    Path("script").write_bytes(script.encode(encoding))
    expected = text(A, "range 1", "show-calls")
    assert run("analyze", "-script", "script", *A).stdout.splitlines() == expected
    with open("script") as file:
        assert run("analyze", *A, stdin=file).stdout.splitlines() == expected


def test_a_script_stops_at_a_failure_and_a_pipe_goes_on():
    Path("script").write_text("range\nrange 9\nshow-calls\n")
    result = run("analyze", "-script", "script", *A, status=1)
    assert "script:2: range:" in result.stderr and "glClear" not in result.stdout
    result = run("analyze", "-format=json", *A, input="range 9\nshow-calls", status=1)
    failed, calls = map(json.loads, result.stdout.splitlines())
    assert failed["notes"][0].startswith("Error: ") and len(calls["tables"]["calls"]) == 3


def test_a_capture_on_stdin():
    packed = gzip.compress(Path("a.prof").read_bytes())
    result = run("analyze", "-format=json", "-c", "show-calls", "-", input=packed, text=False)
    assert json.loads(result.stdout) == ask(A, "show-calls")


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not():
    reading, writing = os.pipe()
    os.close(reading)
    result = run("analyze", "-c", "show-calls", *A, stdout=writing, status=-signal.SIGPIPE)
    os.close(writing)
    assert "Error" not in result.stderr
    with open("/dev/full", "w") as full:
        result = run("analyze", *A, input="show-calls\nshow-calls\n", stdout=full, status=1)
    assert result.stderr.count("No space left") == 1


class Terminal:
    def __init__(self, *words, **variables):
        env = {**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8", **variables}
        self.child = pexpect.spawn(str(BIN / "analyze"), list(words), env=env, encoding="utf-8")
        self.child.delaybeforesend = None
        self.greeting = self.wait("\n-> ")

    def wait(self, what):
        self.child.expect_exact(what)
        return self.child.before

    def enter(self, keys):
        self.child.send(keys + "\r")
        return self.wait("\n-> ")

    def leave(self, keys):
        self.child.send(keys)
        self.wait(pexpect.EOF)
        self.child.close()
        assert self.child.exitstatus == 0


def test_the_prompt_greets_completes_and_survives_errors():
    terminal = Terminal(*BOTH)
    assert "2 frames, 6 calls" in terminal.greeting and "Try explain" in terminal.greeting
    assert "\033[1m" in terminal.enter("show-calls")
    assert "Error: unknown command" in terminal.enter("é")
    assert "CPU median" in terminal.enter("show-ca\ts=bycpume\t")
    assert "Sample count:       1" in terminal.enter("call-s\tp2 'f=^glN\t")
    assert "show-programs [n=N]" in terminal.enter("help show-prog\t")
    terminal.child.send("show-calls \t")
    assert re.search("n= +f= +p1", terminal.wait("-> "))
    terminal.leave("\x15\x04")


def test_history_is_the_users_own(private_home):
    first, second = Terminal(*A, NO_COLOR="1"), Terminal(*A)
    assert "\033[1m" not in first.enter("call-stats f=Clear")
    second.enter("range 1")
    first.leave("\x04")
    second.leave("quit\r")
    (history,) = private_home.rglob("*history")
    assert history.stat().st_mode & 0o077 == 0
    third = Terminal(*A)
    assert "Sample count" in third.enter("\x10\x10\x10")
    third.leave("quit\r")


def test_ctrl_c_drops_a_line_and_stops_a_command():
    write_profile("long", [[Call("glFlush", 5)] * 30000])
    terminal = Terminal("long")
    terminal.child.send("nonsense")
    terminal.wait("nonsense")
    terminal.child.sendintr()
    terminal.wait("\n-> ")
    terminal.child.send("list-calls ct=0\r")
    terminal.wait("glFlush")
    terminal.child.sendintr()
    terminal.wait("interrupted")
    terminal.wait("\n-> ")
    assert "Number of frames: 1" in terminal.enter("show-prof")
    terminal.leave("quit\r")


def test_ctrl_c_ends_a_piped_session():
    pipe = subprocess.PIPE
    with subprocess.Popen([BIN / "analyze", *A], stdin=pipe, stdout=pipe, stderr=pipe) as child:
        child.stdin.write(b"range\n")
        child.stdin.flush()
        assert child.stdout.readline() == b"Range: all frames\n"
        child.send_signal(signal.SIGINT)
        child.stdin.close()
        assert child.wait(30) == 1


def test_captures_of_one_name_are_told_apart():
    paths = ["results/A/run/x.prof", "results/B/run/x.prof"]
    for path in paths:
        Path(path).parent.mkdir(parents=True)
        Path(path).write_text(Path("a.prof").read_text())
    assert text(paths, "compare-profiles")[0] == "Compare statistics: A/run/x.prof / B/run/x.prof"
    assert text(paths, "swap-prof", "show-calls")[1] == "Profile: B/run/x.prof"
    for command in "show-prof", "frame-stats", "explain", "plot-frame-time", "verdict":
        shown = "\n".join(text(paths, command))
        assert "A/run/x.prof" in shown and "B/run/x.prof" in shown and "results" not in shown
    assert text(A + A, "compare-profiles")[0] == "Compare statistics: a.prof / a.prof (again)"
    assert text([paths[0], "./" + paths[0]], "swap-prof") == [
        f"Done: profile1 = ./{paths[0]}, profile2 = {paths[0]}"
    ]
