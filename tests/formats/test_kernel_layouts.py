"""Kernel traces as perf, the other tracers, trace-cmd's options and Android print them."""
import json
import re
import subprocess
import zlib
from pathlib import Path

import pytest

from support.analysis import ask, failure, tables
from support.programs import DATA
from support.sched import (
    DatWriter,
    Event,
    captured,
    content,
    line,
    switch,
    switch_line,
    unpacked,
    wakeup_line,
    write_text,
)

ORDINARY = DATA / "ordinary"


def figures(path, task):
    rows = tables([path], f"latency task={task}")["latency"]
    return {
        row["metric"]: (row["count"], round(row["mean_ns"] or 0), row["max_ns"]) for row in rows
    }


def wakeups(path, task):
    rows = tables([path], f"list-latency task={task} metric=wakeup")["samples"]
    return [(row["duration_ns"], row["waker"]) for row in rows]


def profile(path):
    """Its row of show-prof, and all that is said about it."""
    answer = ask([path], "show-prof")
    rows = [row for row in answer["tables"]["profiles"] if "switches" in row]
    return rows[0], " ".join(answer["notes"])


@pytest.mark.parametrize(
    "file, task, wakeup, runtime",
    [
        ("perf-script.txt", 5605, (6, 244500, 1305000), (6, 1718333, 2093000)),
        ("latency-format.txt", 2050, (6, 243167, 1267000), (6, 1699833, 2338000)),
        ("report-l.txt", 3002, (6, 113500, 468000), (6, 1741667, 2312000)),
        ("function-graph.txt", 2150, (6, 161500, 770000), (6, 1670500, 2573000)),
        ("report-ts-diff.txt", 5794, (6, 143167, 633000), None),
        ("atrace-z.trace", 1395, (6, 274500, 1478000), (6, 1629833, 2160000)),
        ("atrace-markers.txt", 488, (6, 188333, 956000), None),
        ("one-capture.zip", 7593, (6, 118167, 554000), None),
        ("system-trace-events.json", 2124, (6, 127833, 604000), None),
    ],
)
def test_each_layout(file, task, wakeup, runtime):
    found = figures(ORDINARY / file, task)
    assert found["wakeup"] == wakeup and runtime in (None, found["runtime"])
    row, said = profile(ORDINARY / file)
    assert row["complete"] and row["switches"] == 22 and file not in said


@pytest.mark.parametrize("options", ["-l", "-l -N", "-l -R", "--ts-diff -R", "--ts-diff -l"])
def test_the_options_of_trace_cmd_report_change_nothing(options):
    dat = unpacked("drm.v6.dat")
    with open("report.txt", "wb") as out:
        subprocess.run(["trace-cmd", "report", "-t", *options.split(), dat], stdout=out, check=True)
    found, wanted = wakeups("report.txt", 15), wakeups(dat, 15)
    assert [ns for ns, _ in found] == [ns for ns, _ in wanted]
    assert "(interrupt)" in dict(wanted).values() and ("-l" not in options or found == wanted)
    assert profile("report.txt")[0]["events"] == 2499


@pytest.mark.parametrize(
    "name, head",
    [
        ("latency", r"-(?P<tid>\d+) +(?P<cpu>\d)\S{5} +(?P<us>\d+)us.: "),
        ("graph-lat", r"(?P<s>[\d.]+) \| +(?P<cpu>\d)\).*?/\* "),
        ("graph-abs", r"(?P<s>[\d.]+) \| +(?P<cpu>\d)\).*?/\* "),
        ("graph-bare", r"(?P<s>[\d.]+) \| +(?P<cpu>\d)\).*?/\* "),
        ("perf", r"\[(?P<cpu>\d+)\] +(?P<s>[\d.]+): +sched:"),
    ],
)
def test_what_a_real_kernel_printed_equals_its_events_in_the_plain_layout(name, head):
    lines = []
    for each in re.finditer(head + r"(?P<event>sched_.*?)( \*/)?$", board_text(name), re.M):
        seconds = each.groupdict().get("s") or f"{int(each['us']) / 1e6:.6f}"
        lines.append(f"x-1 [{each['cpu']:0>3}] {seconds}: {each['event']}\n")
    (plain,), real = write_text(lines), captured(f"board.{name}.txt")
    assert figures(real, 15) == figures(plain, 15) and figures(real, 15)["wakeup"][0]
    row, said = profile(real)
    assert row["switches"] == board_text(name).count("sched_switch: ") and "skipped" not in said


def board_text(name):
    return content(f"board.{name}.txt").decode()


def test_a_graph_without_tasks_takes_them_from_the_switches():
    Path("graph.txt").write_text(
        "1.000000 |   0) /* sched_waking: comm=a pid=5 prio=120 target_cpu=001 */\n"
        + "".join(
            f"1.0000{us} |   {cpu})   |  /* {text.split(': ', 1)[1].strip()} */\n"
            for us, cpu, text in [
                (10, 0, wakeup_line(0, 1, 5)),
                (20, 1, switch_line(0, 1, 0, "R", 5)),
                (30, 0, switch_line(0, 0, 8, "S", 9)),
                (40, 1, switch_line(0, 1, 5, "S", 0)),
                (50, 0, wakeup_line(0, 1, 5)),
                (55, 1, switch_line(0, 1, 0, "R", 5)),
            ]
        )
    )
    assert wakeups("graph.txt", 5) == [(10000, "(unknown)"), (5000, "task9")]


def test_a_graph_with_blanks_at_its_ends_or_cut_short():
    text = (ORDINARY / "function-graph.txt").read_text().replace("\n", "  \n")
    Path("graph.txt").write_text(text[: text.rindex("next_pid")])
    row, said = profile("graph.txt")
    assert row["switches"] == 21 and "cut short" in said


def test_a_graph_without_times_says_what_to_set():
    assert "funcgraph-abstime" in failure([captured("board.graph-default.txt")], "show-prof")


@pytest.mark.parametrize(
    "head, waker",
    [
        ("  my app 9     9 [000] 100.000005: sched:", "task9"),
        ("my app     7/9     [000] 100.000005000:      1   sched:", "task9"),
        ("     :-1    -1 [000] 100.000005: sched:", "task9"),
        ("     :-1    -1/-1    [000] 100.000005: sched:", "task9"),
        ("[000] 100.000005: sched:", "task9"),
        ("a-1 0d.h-9       0d..2 100000005us$: ", "task9"),
        ("   task9-9       0dNs. 100000005us : ", "(interrupt)"),
        ("   task9-9       0-0x9 100.000005: (+5000) ", "(interrupt)"),
        ("   task9-9     [000] -0x21 100.000005: ", "task9"),
        ("   task9-9     [000] dNL.2.. 100.000005: ", "task9"),
        ("   task9-9     [000] dN.h2.. 100.000005: ", "(interrupt)"),
    ],
)
def test_the_spellings_of_a_head(head, waker):
    event = wakeup_line(5, 1, 5).split(": ", 1)[1]
    write_text([switch_line(0, 0, 0, "R", 9), head + event, switch_line(9, 1, 0, "R", 5)])
    assert wakeups("trace.txt", 5) == [(4000, waker)]


def test_a_marker_may_quote_a_line_of_another_layout():
    quote = "a-9       0d..2. 100000001us : tracing_mark_write: " + switch_line(2, 0, 9, "R", 5)
    assert profile(*write_text([switch_line(0, 0, 0, "R", 9), quote]))[0]["switches"] == 1


def test_the_losses_of_perf_and_of_the_latency_layout():
    lines = (ORDINARY / "perf-script.txt").read_text().splitlines(keepends=True)
    lines.insert(9, "  logpack  5566 [000] 51950.691150: PERF_RECORD_LOST lost 17\n")
    Path("perf.txt").write_text("".join(lines))
    assert "17 events were lost in 1 place" in profile("perf.txt")[1]
    text = (ORDINARY / "latency-format.txt").read_text()
    Path("latency.txt").write_text(text.replace("#32/32", "#32/99"))
    assert "overwritten" in profile("latency.txt")[1]


@pytest.mark.parametrize("name", ["sixteen bytes ok", "a kernel thread with all of its long name"])
def test_a_long_name_is_cut(name):
    lines = [
        wakeup_line(0, 0, 5, name=name),
        line(7, 0, "sched_switch", f"task9:9 [120] R ==> {name}:5 [120]"),
        switch_line(9, 0, 5, "S", 9, {5: name}),
    ]
    row = tables(write_text(lines), "latency task=5")["latency"][0]
    assert (row["name"], row["max_ns"]) == (name[:15], 7000)


def test_a_column_that_is_not_known_is_counted_or_refused():
    odd = switch_line(5, 0, 5, "S", 9).replace("sched_switch", "<new> sched_switch")
    good = [switch_line(0, 0, 9, "R", 5), switch_line(9, 1, 0, "R", 6)]
    assert "skipped 1 line" in profile(*write_text([*good, odd]))[1]
    said = failure(write_text(good + [odd] * 3), "show-prof")
    assert "3 of its 5 lines" in said and "line 4" in said and "<new>" in said
    assert "not understood" in failure([captured("board.verbose.txt")], "show-prof")


def test_a_waking_just_before_the_switch_starts_the_wait():
    found = wakeups(ORDINARY / "waking-before-switch.txt", 71)
    assert found == [(100000, "feeder"), (7997000, "feeder")]


def test_a_waking_that_prevented_a_sleep_starts_none():
    def waking(us):
        return wakeup_line(us, 0, 5, "sched_waking")

    lines = [switch_line(0, 0, 0, "R", 5), waking(1), switch_line(50, 0, 5, "S", 0), waking(900)]
    lines += [switch_line(903, 0, 0, "R", 5)]
    assert [ns for ns, _ in wakeups(*write_text(lines), 5)] == [3000]


def test_atrace_to_a_file_whole_and_cut():
    packed = b"TRACE:\n" + zlib.compress(content("idle.txt"))
    Path("a.trace").write_bytes(packed + b"\n")
    assert profile("a.trace")[0]["events"] == profile(captured("idle.txt"))[0]["events"]
    Path("a.trace").write_bytes(packed[:-9])
    assert "damaged zlib data" in failure(["a.trace"], "show-prof")


def spans(path, table="spans"):
    rows = tables([path], "show-spans")[table]
    return {row["name"]: (row["count"], row["total_ns"]) for row in rows}


@pytest.mark.parametrize(
    "old, new",
    [
        ("", ""),
        ("E|488", "E"),
        ("tracing_mark_write:", "0:"),
        ("tracing_mark_write:", "print:     tracing_mark_write:"),
        ("tracing_mark_write: ", "print:     ip=tracing_mark_write buf="),
    ],
)
def test_the_markers_of_android(old, new):
    Path("a.txt").write_text((ORDINARY / "atrace-markers.txt").read_text().replace(old, new))
    assert spans("a.txt") == {"drawFrame": (6, 9830000), "upload texture": (6, 2900000)}
    (row,) = tables(["a.txt"], "show-counters")["counters"]
    assert [row[key] for key in ("name", "min", "max", "last")] == ["pendingBuffers", 1, 6, 2]


@pytest.mark.parametrize("name", ["plain", "latency", "graph-lat", "graph-bare"])
def test_the_markers_of_a_real_kernel(name):
    path = captured(f"board.{name}.txt")
    assert spans(path)["draw frame"][0] == 4 and spans(path, "async_spans")["load"][0] == 4


def test_markers_lead_only_where_there_is_nothing_else():
    path = ORDINARY / "atrace-markers.txt"
    assert [row["format"] for row in tables([path], "show-prof")["profiles"]] == ["sched"]
    assert {row["kind"] for row in tables([path, path], "explain")["causes"]} == {"task"}
    assert {row["kind"] for row in tables([path, path], "spans:explain")["causes"]} == {"span"}
    lines = path.read_text().splitlines(keepends=True)
    (alone,) = write_text(line for line in lines if "tracing_mark_write" in line)
    assert spans(alone)["drawFrame"] == (6, 9830000)
    assert {row["kind"] for row in tables([alone, alone], "explain")["causes"]} == {"span"}
    ask([alone], "report page.html")


def test_markers_in_a_trace_dat_and_across_a_loss():
    def marker(ns, text, **more):
        fields = [("unsigned long ip", "l", 0), ("char buf[]", "16s", text)]
        return Event(ns, 0, "print", fields, 5, **more)

    events = [switch(1000, 0, 0, 0, 5), marker(1100, b"B|5|whole\n"), marker(1130, b"E|5\n")]
    events += [marker(1200, b"B|5|torn\n"), marker(1900, b"E|5\n", lost=4)]
    Path("a.dat").write_bytes(DatWriter(events).version_6())
    assert spans("a.dat") == {"whole": (1, 30)}


def test_a_kernel_trace_may_come_first_in_chrome_json():
    whole = json.loads((ORDINARY / "system-trace-events.json").read_text())
    Path("a.json").write_text(json.dumps(dict(reversed(whole.items()))))
    assert figures("a.json", 2124)["wakeup"] == (6, 127833, 604000)
    assert spans("a.json") == {"DrawFrame": (6, 9304000)}


def test_what_else_system_trace_events_may_hold():
    whole = json.loads((ORDINARY / "system-trace-events.json").read_text())
    whole["systemTraceEvents"] = (ORDINARY / "atrace-markers.txt").read_text()
    Path("a.json").write_text(json.dumps(whole))
    assert set(spans("a.json")) == {"DrawFrame", "drawFrame", "upload texture"}
    for other in {"name": "ETW", "content": []}, "no trace":
        Path("a.json").write_text(json.dumps(whole | {"systemTraceEvents": other}))
        assert "systemTraceEvents" in " ".join(ask(["a.json"], "show-spans")["notes"])
