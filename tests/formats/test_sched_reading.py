"""Kernel traces in every layout give the expected latencies; damaged ones give one error."""
import gzip
import json
import random
import struct
import subprocess
from pathlib import Path

import pytest

from support.analysis import ask, failure, tables
from support.programs import DATA, run
from support.sched import (
    PAGE,
    DatWriter,
    Event,
    captured,
    content,
    line,
    periodic,
    switch,
    switch_line,
    unpacked,
    wakeup,
    wakeup_line,
    write_text,
)

KEYS = ("count", "mean_ns", "p50_ns", "p95_ns", "p99_ns", "max_ns")


def expected_rows():
    by_file = {}
    for row in (DATA / "sched" / "expected.tsv").read_text().splitlines():
        if not row.startswith("#"):
            files, pid, name, metric, *figures = row.split("\t")
            for file in files.split():
                tasks = by_file.setdefault(file, {})
                tasks.setdefault((int(pid), name), {})[metric] = figures
    return by_file


EXPECTED = expected_rows()


def latency(path, task):
    return {row["metric"]: row for row in tables([path], f"latency task={task}")["latency"]}


def samples(paths, task, metric):
    rows = tables(paths, f"list-latency task={task} metric={metric}")["samples"]
    return [row["duration_ns"] for row in rows]


def warnings(path):
    return run("analyze", "-c", "show-prof", path).stderr


def check_expected(path, file):
    for (pid, name), metrics in EXPECTED[file].items():
        found = latency(path, pid)
        for metric, figures in metrics.items():
            assert (found[metric]["pid"], found[metric]["name"]) == (pid, name)
            for key, figure in zip(KEYS, figures):
                slack = key not in ("count", "max_ns")
                wanted = None if figure == "-" else pytest.approx(int(figure), abs=slack)
                assert found[metric][key] == wanted, (pid, metric, key)


@pytest.mark.parametrize("file", EXPECTED)
def test_every_expected_row(file):
    check_expected(captured(file), file)


@pytest.mark.parametrize(
    "file, events",
    [("idle.v6.dat", 1386), ("hog.v7z.dat", 2002), ("hog.txt", 2002), ("drm.v6.dat", 2499)],
)
def test_plain_files_pipes_and_gzip_are_read_whole_and_without_warnings(file, events):
    data = content(file)
    for path, given in ((unpacked(file), None), ("-", data), ("-", gzip.compress(data))):
        result = run("analyze", "-format=json", "-c", "show-prof", path, input=given, text=False)
        answer = json.loads(result.stdout)
        (profile,) = answer["tables"]["profiles"]
        assert (profile["events"], profile["complete"], answer["notes"]) == (events, True, [])


@pytest.mark.parametrize("form", ["-N", "-R"])
def test_the_other_forms_of_trace_cmd_report(form):
    with open("report.txt", "wb") as out:
        command = ["trace-cmd", "report", "-t", form, unpacked("hog.v6.dat")]
        subprocess.run(command, stdout=out, check=True)
    check_expected("report.txt", "hog.v6.dat")


def test_losses_are_counted_in_each_layout():
    with open("report.txt", "wb") as out:
        subprocess.run(["trace-cmd", "report", "-t", unpacked("lost.v6.dat")], stdout=out)
    check_expected("report.txt", "lost.v6.dat")
    for path in ("lost.v6.dat", "report.txt"):
        assert "more than 626 events were lost in 5 places" in warnings(path)
    assert ": 229 events were lost in 2 places" in warnings(captured("lost_pipe.txt"))


def test_text_as_other_systems_save_it():
    text = content("idle.txt").decode()
    Path("wide.txt").write_bytes(text.replace("\n", "\r\n").rstrip().encode("utf-16"))
    check_expected("wide.txt", "idle.txt")
    assert "Warning" not in warnings("wide.txt")


@pytest.mark.parametrize("old", [False, True])
def test_a_systrace_page_behind_its_viewer(old):
    text = content("idle.txt").decode()
    if old:
        block = '<script>var linuxPerfData = "\\\n' + text.replace("\n", "\\n\\\n") + '";</script>'
    else:
        block = f'<script class="trace-data" type="application/text">\n{text}</script>'
    viewer = "<script>" + "a[1]=2;" * 300000 + "</script>\n"
    head = "<!DOCTYPE html>\n<html><title>Android System Trace</title>\n"
    Path("page.html").write_text(head + viewer + block + "\n" + viewer + "</html>")
    check_expected("page.html", "idle.txt")
    assert "Warning" not in warnings("page.html")
    Path("page.html").write_text(head + block[:50000])
    assert "cut short" in warnings("page.html")


def made_up(preempted=256):
    """Task 5 waits 30 ns, is preempted for 7 s, and waits 11 ns after a loss."""
    long_event = Event(1040, 0, "print", [("char buf[200]", "200s", b"x")], 5)
    return [
        wakeup(1000, 0, 5, by=9),
        switch(1030, 0, 9, 0, 5),
        long_event,
        switch(1100, 0, 5, preempted, 9),
        switch(7_000_001_100, 0, 9, 0, 5),
        switch(7_000_001_200, 0, 5, 1, 9),
        wakeup(7_000_001_250, 0, 5, success=0),
        switch(7_000_001_260, 1, 7, 1, 0),
        wakeup(7_000_002_000, 1, 5, by=7, flags=8, lost=42),
        switch(7_000_002_011, 1, 0, 0, 5),
    ]


def check_made_up(data):
    Path("made.dat").write_bytes(data)
    rows = tables(["made.dat"], "list-latency task=5")["samples"]
    assert [(row["metric"], row["duration_ns"], row["waker"]) for row in rows] == [
        ("wakeup", 30, "task9"),
        ("runtime", 170, "task9"),
        ("preemption", 7_000_000_000, None),
        ("wakeup", 11, "(interrupt)"),
    ]
    (profile,) = tables(["made.dat"], "show-prof")["profiles"]
    assert (profile["events"], profile["lost_events"]) == (10, 42)
    return profile


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("long", [4, 8])
def test_byte_orders_and_word_sizes(order, long):
    writer = DatWriter(made_up(), order, long, absolute=long == 4)
    assert check_made_up(writer.version_7_zlib())["clock"] == "mono"
    assert check_made_up(writer.version_6())["clock"] is None
    peer = subprocess.run(["trace-cmd", "report", "-R", "-t", "made.dat"], capture_output=True)
    assert b"7.000001100: sched_switch" in peer.stdout and b"42 EVENTS DROPPED" in peer.stdout


def test_instances_clocks_and_the_thread_groups_of_2017():
    writer = DatWriter(made_up())
    assert check_made_up(writer.version_6("boot", instance="mine"))["clock"] == "boot"
    check_made_up(writer.version_6(options=writer.option(8, b"5 5\n9 9\n\0")))
    Path("ticks.dat").write_bytes(writer.version_6("x86-tsc"))
    assert "x86-tsc, does not count nanoseconds" in failure(["ticks.dat"], "show-tasks")
    halved = writer.option(14, struct.pack("<IIQ", 512, 10, 0))
    Path("ticks.dat").write_bytes(writer.version_6("x86-tsc", halved))
    assert samples(["ticks.dat"], 5, "preemption") == [3_500_000_000]


@pytest.mark.parametrize("bit, stated", [(4096, "4096"), (2048, "TASK_STATE_MAX")])
def test_the_preempted_bit_comes_from_the_print_format(bit, stated):
    states = f'{{ 1, "S"}} , {{ 1024, "N" }}) : "R", REC->prev_state & {stated} ? "+" : ""'
    check_made_up(DatWriter(made_up(bit), states=states).version_6())
    Path("idle.dat").write_bytes(DatWriter(made_up(1024), states=states).version_6())
    assert samples(["idle.dat"], 5, "preemption") == []


@pytest.mark.parametrize("name", ["a b-7 [001] c", "x prev_pid=1", " pid=3 prio=1", "a:1 [2] S"])
def test_names_may_look_like_fields(name):
    lines = [
        wakeup_line(0, 0, 5, name=name).replace("<...>", name),
        line(1, 0, "tracing_mark_write", switch_line(2, 0, 9, "R", 5).strip()),
        line(7, 0, "sched_switch", f"task9:9 [120] R ==> {name}:5 [120]"),
        switch_line(9, 0, 5, "S", 9, {5: name}),
    ]
    row = latency(write_text(lines)[0], 5)["wakeup"]
    assert (row["name"], row["count"], row["max_ns"]) == (name, 1, 7000)


def test_events_are_ordered_by_time_with_ties_as_in_the_file():
    lines = [
        switch_line(50, 1, 0, "R", 5, {5: "later"}),
        wakeup_line(20, 0, 5),
        switch_line(70, 0, 0, "R", 6),
        wakeup_line(70, 0, 6),
    ]
    assert latency(write_text(lines)[0], "later")["wakeup"]["max_ns"] == 30000
    assert samples(["trace.txt"], 6, "wakeup") == []


def test_sched_waking_stands_in_only_without_sched_wakeup():
    lines = [wakeup_line(0, 0, 5, "sched_waking"), switch_line(9, 0, 0, "R", 5)]
    assert samples(write_text(lines), 5, "wakeup") == [9000]
    assert "sched_waking stands in" in warnings("trace.txt")
    lines.insert(1, wakeup_line(4, 0, 5))
    assert samples(write_text(lines), 5, "wakeup") == [5000]
    assert "stands in" not in warnings("trace.txt")


@pytest.mark.parametrize(
    "marker", ["CPU:1 [LOST EVENTS]", "CPU:1 [EVENTS DROPPED]", "##### CPU 1 buffer started ####"]
)
def test_a_cpu_that_starts_with_a_loss_withdraws_all_before(marker):
    periodic([10, 20, 30])
    lines = Path("trace.txt").read_text().splitlines(keepends=True)
    lines.insert(7, marker + "\n" + switch_line(1500, 1, 3, "S", 0))
    assert samples(write_text(lines), 5, "wakeup") == [30000]
    assert "events were lost in 1 place" in warnings("trace.txt")


@pytest.mark.parametrize(
    "lines, warning",
    [
        (["# entries-in-buffer/entries-written: 2/9 #P:2\n"], '"range @100.00002s-"'),
        ([switch_line(1, 2, 0, "S", 4)], 'idle tasks "sleep"'),
        ([switch_line(1, 0, 0, "R", 4)], "1 switches do not follow"),
        ([switch_line(15, 0, 5, "S", 0)], "goes backwards"),
        (["\0\0 what is this\n"], "skipped 1 line with no event, from line 2"),
    ],
)
def test_doubts_are_reported(lines, warning):
    write_text([*lines, switch_line(10, 0, 0, "R", 5), switch_line(20, 1, 0, "R", 6)])
    assert warning in warnings("trace.txt")


def test_text_that_is_cut_or_broken():
    text = content("idle.txt")
    cut = text.index(b"prev_prio", 50000)
    number = text[:cut].count(b"\n") + 1
    Path("cut.txt").write_bytes(text[:cut])
    answer = ask(["cut.txt"], "show-prof")
    assert not answer["tables"]["profiles"][0]["complete"]
    assert f"cut short in line {number}" in answer["notes"][0]
    Path("broken.txt").write_bytes(text[:cut] + b"\n" + text)
    assert f"broken.txt:{number}: expected all the fields" in failure(["broken.txt"], "show-prof")


def test_traces_that_cannot_be_analysed():
    assert "holds no events" in failure(write_text([]), "show-tasks")
    assert "no scheduler events" in failure(write_text([line(1, 0, "irq", "x")]), "show-tasks")
    counted = switch_line(0, 0, 1, "S", 2).replace("100.000000", "12345")
    assert "a time in seconds" in failure(write_text([counted]), "show-tasks")
    Path("new.dat").write_bytes(content("idle.v6.dat").replace(b"tracing6", b"tracing8"))
    assert 'version "8"' in failure(["new.dat"], "show-tasks")


def test_damage_to_pages():
    data = content("idle.v6.dat")
    page = len(data) - 3 * PAGE
    Path("cut.dat").write_bytes(data[:page])
    assert "before the end of the events of CPU 1" in failure(["cut.dat"], "show-tasks")
    Path("bad.dat").write_bytes(data[: page + 8] + b"\xff\xff" + data[page + 10 :])
    assert f"CPU 1, near byte {page}: a page claims" in failure(["bad.dat"], "show-tasks")
    Path("hole.dat").write_bytes(data[:page] + bytes(PAGE) + data[page + PAGE :])
    assert "events were lost in 1 place" in warnings("hole.dat")


@pytest.mark.parametrize("file", ["drm.v6.dat", "hog.v7z.dat", "idle.v7.dat", "edge.txt"])
def test_random_damage_gives_an_answer_or_one_error(file):
    chance, whole = random.Random(7), content(file)
    for _ in range(12):
        data = bytearray(whole)
        for _ in range(chance.choice([1, 30])):
            data[chance.randrange(12, len(data))] = chance.randrange(256)
        Path("damaged").write_bytes(data[: chance.choice([None, chance.randrange(len(data))])])
        result = run("analyze", "-c", "report page.html", "damaged", status=None)
        assert result.returncode == result.stderr.count("Error: damaged") <= 1, result.stderr


def test_a_capture_as_gpuvis_wrote_it_in_2017():
    command = ["zstd", "-dc", captured("amdgpu.v6.dat")]
    data = bytearray(subprocess.run(command, capture_output=True, check=True).stdout)
    assert data[5943649] == 32
    data[5943649] = 8
    Path("old.dat").write_bytes(data)
    check_expected("old.dat", "amdgpu.v6.dat")
