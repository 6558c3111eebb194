"""analyze on the logs of GstShark, TAPPAS and the core tracers."""
import csv
import subprocess

import pytest

from support.analysis import ask, ask_all, failure, tables
from support.programs import DATA, run, sample

SHARK = DATA / "gstreamer" / "shark-all.log.zst"
DUMP = DATA / "gstreamer" / "shark-all.dot.zst"
MS = 10**6
BOTTLENECKS = {
    "ab-a.log": ["work"],
    "ab-a2.log": ["work"],
    "ab-b.log": ["work"],
    "tappas-all.log": ["infer"],
    "shark-bins.log": [],
    "core-latency-rusage.log.zst": [],
    "colour-mixed.log": [],
    "core-stats.log": [],
    "shark-lists.log": [],
    "tappas-threads.log": [],
}


def by(rows, key):
    return {row[key]: row for row in rows}


def clock(ns):
    return (
        f"{ns // 3600 // 10**9}:{ns // 60 // 10**9 % 60:02}:{ns // 10**9 % 60:02}.{ns % 10**9:09}"
    )


def line(ns, record, thread=1, pid=77):
    return f"{clock(ns)} {pid:5} 0x55aa0{thread} TRACE             GST_TRACER :0:: {record};\n"


def proctime(ns, name, took, **origin):
    return line(ns, f"proctime, element=(string){name}, time=(string){clock(took)}", **origin)


def write(tmp_path, lines):
    (tmp_path / "run.log").write_text("".join(lines))
    return [tmp_path / "run.log"]


def check_records(log, expected):
    """The table was computed apart from this program, with percentiles by nearest rank."""
    totals, kinds, *rest = expected.read_text().splitlines()
    records, profile = (a["tables"] for a in ask_all([log], "show-records", "show-prof"))
    got = {(r["record"], r["key"], r["field"]): r for r in records["records"]}
    for row in csv.DictReader(rest, delimiter="\t"):
        ours = got[row["record"], row["key"], row["field"]]
        for key in "count", "min", "max", "sum":
            assert ours[key] == pytest.approx(float(row[key]), abs=1e-6, rel=0), (row, key)
        assert float(row["p50"]) <= ours["p50"] <= ours["p95"] <= ours["max"]
    counts = {f"{r['record']}={r['count']}" for r in records["record_counts"]}
    assert counts == set(kinds.split()[1:])
    (facts,) = profile["profiles"]
    assert totals.split()[2:] == [f"records={facts['records']}", f"other={facts['other_lines']}"]


def test_raw_series_of_gstshark():
    check_records(SHARK, DATA / "gstreamer" / "shark-all.tsv")


@pytest.mark.parametrize("name", BOTTLENECKS)
def test_raw_series_and_bottleneck_of_each_sample(name):
    log = sample(f"gstreamer/{name}")
    check_records(log, sample(f"gstreamer/expected/{name.split('.')[0]}.tsv"))
    assert [r["element"] for r in tables([log], "bottleneck")["bottleneck"]] == BOTTLENECKS[name]


def test_a_queue_is_not_blamed_and_gets_its_true_wait():
    answers = ask_all([SHARK], "bottleneck", "show-elements", "show-queues", "show-latency")
    blamed, elements, queues, latency = (answer["tables"] for answer in answers)
    assert [row["element"] for row in blamed["bottleneck"]] == ["slow"]
    assert "q_slow, in front of it, is full" in answers[0]["notes"][1]
    first = elements["elements"][0]
    assert (first["element"], first["count"], first["total_ns"]) == ("slow", 150, 6062646272)
    assert (first["max_ns"], first["in_bytes"], first["cpu_ns"]) == (59404277, 51840000, None)
    assert by(elements["elements"], "element")["q_slow"]["total_ns"] is None
    assert queues["queues"][0]["queue"] == "q_slow"
    assert queues["queues"][0]["wait_p50_ns"] == pytest.approx(241.7 * MS, abs=MS / 10)
    steps = [row for row in latency["latency_steps"] if row["sink"] == "sink_slow"]
    assert [row["element"] for row in steps] == "capsfilter0 conv capsfilter1 t q_slow slow".split()
    assert sum(row["mean_ns"] for row in steps) == pytest.approx(41533525305 / 150, abs=10)


def test_inferred_links_are_those_that_gstreamer_dumped():
    inferred, dumped = (
        answer["tables"]["links"] for answer in ask_all([SHARK], "graph", f"graph shape={DUMP}")
    )
    ends = [{(r["from"], r["from_pad"], r["to"]) for r in links} for links in (inferred, dumped)]
    assert ends[0] == ends[1] and len(dumped) == 13
    assert "width=640" in by(dumped, "from")["src"]["caps"]
    assert len(tables([DUMP], "show-elements")["elements"]) == 14


def test_range_and_buffers():
    text = subprocess.check_output(["zstd", "-dc", SHARK], text=True)
    wanted = [x for x in text.splitlines() if x.startswith("0:00:02.") and "(string)enc:src" in x]
    answers = ask_all([SHARK], "range @2s-3s", "list-buffers ^enc:", "show-pads ^enc:")
    sizes = [int(x.split(", size=(guint64)")[1].split(",")[0]) for x in wanted]
    assert [row["bytes"] for row in answers[1]["tables"]["buffers"]] == sizes
    assert answers[1]["tables"]["buffers"][0]["flags"] == "MARKER+TAG_MEMORY"
    assert answers[2]["tables"]["pads"][0]["bytes"] == sum(sizes)


def test_explain():
    a, a2, b = (sample(f"gstreamer/ab-{name}.log") for name in ("a", "a2", "b"))
    answer = ask([a, b], "explain")
    first = answer["tables"]["causes"][0]
    assert (first["kind"], first["name"]) == ("element", "work")
    assert first["delta_ns"] == pytest.approx(150 * 10 * MS, rel=0.1)
    assert "q" not in by(answer["tables"]["causes"], "name")
    assert ask([a, a2], "explain")["notes"][0].startswith("Nothing of note")


def test_what_the_tracers_log_wrongly_is_flagged():
    pads, buffers = ask_all([sample("gstreamer/shark-lists.log")], "show-pads", "list-buffers ^pay")
    pay = by(pads["tables"]["pads"], "pad")["pay:src"]
    assert (pay["buffers"], pay["bytes"], pay["bits_per_s"]) == (None, None, None)
    assert {(row["pts_ns"], row["bytes"]) for row in buffers["tables"]["buffers"]} == {(None, None)}

    threads, seen = ask_all([sample("gstreamer/tappas-all.log")], "show-threads", "show-detections")
    assert {row["mean_pct"] for row in threads["tables"]["threads"]} == {None}
    assert "procps 4" in threads["notes"][-1]
    assert "480 records are 160 objects" in seen["notes"][-1]

    pads = by(tables([sample("gstreamer/colour-mixed.log")], "show-pads")["pads"], "pad")
    assert pads["my-queue:src"]["buffers_per_s"] == pytest.approx(30, abs=0.1)
    assert "my_queue:src" not in pads


def test_core_tracers():
    log = sample("gstreamer/core-latency-rusage.log.zst")
    threads, queues = (a["tables"] for a in ask_all([log], "show-threads", "show-queues"))
    assert threads["process"][0]["cpu_ns"] == 127191478 and len(threads["threads"]) == 4
    assert [row["queue"] for row in queues["queues"]] == ["q"]
    links = tables([sample("gstreamer/core-stats.log")], "graph")["links"]
    assert [(r["from"], r["to"]) for r in links][-1] == ("q", "sink")
    assert "width=(int)320" in links[0]["caps"]
    links = tables([sample("gstreamer/shark-bins.log")], "graph")["links"]
    assert by(links, "to")["avdec_h264-0"]["from"] == "multiqueue0"


def test_rates_ignore_the_period_and_the_first_window(tmp_path):
    counts = enumerate([88, 60, 60, 60], 1)
    rate = "framerate, pad=(string)a_b_src_0, fps=(uint){}"
    log = write(tmp_path, [line(2000 * MS * i, rate.format(n)) for i, n in counts])
    pads, blamed = ask_all(log, "show-pads", "bottleneck")
    assert [(r["pad"], r["buffers_per_s"]) for r in pads["tables"]["pads"]] == [("a_b:src_0", 30)]
    assert blamed["tables"]["bottleneck"] == [] and "add proctime" in blamed["notes"][-1]


def test_a_queue_is_known_by_its_timing_alone(tmp_path):
    lines = []
    for now in range(100 * MS, 900 * MS, 40 * MS):
        lines += [proctime(now, "buffer", 39_990_000), proctime(now + 39 * MS, "work", 39 * MS)]
    answer = tables(write(tmp_path, lines), "bottleneck")
    assert [row["element"] for row in answer["bottleneck"]] == ["work"]


@pytest.mark.parametrize("took_ms, blamed", [(79, False), (81, True)])
def test_the_threshold_and_a_pause(tmp_path, took_ms, blamed):
    times = [100 * MS * i + (3000 * MS if i > 1 else 0) for i in range(1, 200)]
    log = write(tmp_path, [proctime(now, "work", took_ms * MS) for now in times])
    assert len(tables(log, "bottleneck")["bottleneck"]) == blamed


def test_elements_that_fill_a_thread_together(tmp_path):
    log = write(tmp_path, [proctime(10 * MS * i, "ab"[i % 2], 10 * MS) for i in range(1, 41)])
    answer = ask(log, "bottleneck")
    assert answer["tables"]["bottleneck"] == [] and "share a thread" in answer["notes"][1]


def test_untidy_logs(tmp_path):
    good = [proctime(MS * i, "a, b;c", 1000 * i) for i in range(1, 5)]
    log = write(
        tmp_path,
        [
            "Setting pipeline to PAUSED ...\n",
            good[0].replace("\n", "\r\n"),
            "0:00:01.2 / 0:00:05.0 (24.0 %)\r" + good[1],
            "Jan 01 10:00:00 board app[77]: " + good[2],
            good[3].replace("   77", "\x1b[36m   77\x1b[00m").replace(":: ", "::\x1b[00m "),
            proctime(MS, "other", 1, pid=78),
            line(MS, "cpuusage, number=(uint)0, load=(double)12,500000"),
            good[0][:-9],
        ],
    )
    answer = ask(log, "show-records")
    sums = {row["key"]: row["sum"] for row in answer["tables"]["records"]}
    assert sums == {"a, b;c": 10000, "0": 12.5}
    warnings = run("analyze", "-c", "show-prof", *log).stderr
    assert "the first on line 8" in warnings and "only process 77" in warnings
    assert not tables(log, "show-prof")["profiles"][0]["complete"]


def test_a_log_without_records_says_what_to_set(tmp_path):
    log = write(tmp_path, ["0:00:00.000000001 7 0x1 WARN basesrc gstbasesrc.c:1:f: oh\n"])
    assert "GST_DEBUG=GST_TRACER:7" in failure(log, "bottleneck")


def test_times_that_cover_other_work_are_cut(tmp_path):
    lines = []
    for now in range(100 * MS, 900 * MS, 40 * MS):
        lines += [proctime(now, "work", 36 * MS), proctime(now + 3 * MS, "holder", 600 * MS)]
    rows = by(tables(write(tmp_path, lines), "show-elements")["elements"], "element")
    assert (rows["holder"]["max_ns"], rows["work"]["max_ns"]) == (3 * MS, 36 * MS)
