"""Traces that other programs wrote, against values that were computed elsewhere."""
import gzip
import json
import shutil
from collections import Counter, defaultdict

import numpy
import pytest

from support.analysis import ask, ask_all, failure, tables
from support.programs import DATA, sample

SPANS = DATA / "spans"
# Events, spans, their total in microseconds, threads, flows, counter samples, spans left open.
COUNTS = {
    "node.json": (625, 130, 445776, 5, 0, 6, 14),
    "clang.json": (265, 263, 1347017, 84, 0, 0, 0),
    "cmake.json": (372, 186, 84304, 1, 0, 0, 0),
    "smt_trace_1xN.json": (900, 252, 95910, 4, 156, 84, 0),
    "smt_trace_NxN.json": (668, 206, 78753, 4, 96, 64, 0),
}


EVENT_TYPES = dict(
    open=1,
    process=2,
    not_ready=4,
    ready_for_process=5,
    ready_for_close=6,
    throttled=7,
    unthrottled=8,
    packet_queued=15,
)


def merged(answers):
    return {name: rows for answer in answers for name, rows in answer["tables"].items()}


def by_name(rows):
    return {r["name"]: {"count": r["count"], "total_us": r["total_ns"] / 1000} for r in rows}


@pytest.mark.parametrize("name", COUNTS)
def test_counts(name):
    (row,) = tables([SPANS / f"{name}.gz"], "show-prof")["profiles"]
    row["total_us"] = row["total_ns"] / 1000
    keys = "events spans total_us threads flows counter_samples unclosed_spans".split()
    assert tuple(row[key] for key in keys) == COUNTS[name]
    assert row["complete"] and row["format"] == "spans"
    assert row["unmatched_ends"] == row["invalid_events"] == 0 and row["lost_events"] is None


@pytest.mark.parametrize("name", COUNTS)
def test_every_name(name):
    folder = "tracing/smt" if "smt" in name else "tracing/chrome"
    expected = json.loads(sample(f"{folder}/expected.json").read_text())[name]
    found = merged(
        ask_all([sample(f"{folder}/{name}")], "show-spans", "show-counters", "show-records")
    )
    assert {r["record"]: r["count"] for r in found["record_counts"]} == expected["phases"]
    assert by_name(found["spans"]) == expected["slices_by_name"]
    assert by_name(found.get("async_spans", [])) == expected["async_by_name"]
    counters = {r["name"]: {k: r[k] for k in ("count", "min", "max")} for r in found["counters"]}
    assert counters == expected["counters"]


def test_events_are_counted_by_phase():
    path = SPANS / "node.json.gz"
    phases = Counter(event["ph"] for event in json.load(gzip.open(path))["traceEvents"])
    rows = tables([path], "show-records")["record_counts"]
    assert {row["record"]: row["count"] for row in rows} == phases


def test_self_times_and_percentiles():
    stack, durations, own = [], defaultdict(list), defaultdict(int)
    for event in json.load(gzip.open(SPANS / "cmake.json.gz")):
        if event["ph"] == "B":
            stack.append(event)
            continue
        begun = stack.pop()
        ns = (event["ts"] - begun["ts"]) * 1000
        durations[begun["name"]].append(ns)
        own[begun["name"]] += ns
        if stack:
            own[stack[-1]["name"]] -= ns
    rows = tables([SPANS / "cmake.json.gz"], "show-spans s=self")["spans"]
    assert [row["self_ns"] for row in rows] == sorted(own.values(), reverse=True)
    for row in rows:
        assert row["self_ns"] == own[row["name"]]
        percentiles = numpy.percentile(durations[row["name"]], [0, 50, 95, 99, 100])
        found = [row[f"{key}_ns"] for key in ("min", "p50", "p95", "p99", "max")]
        assert found == pytest.approx(percentiles, abs=1)


def csv_cells(path):
    return [line.split(",") for line in path.read_text().splitlines()[5:]]


@pytest.mark.parametrize("layout", ["1xN", "NxN"])
def test_latencies_are_smts_own(layout, tmp_path):
    command = f"chain-latency e2e-csv={tmp_path}/e2e enc-csv={tmp_path}/enc"
    found = merged(ask_all([SPANS / f"smt_trace_{layout}.json.gz"], command, "critical-path"))
    for kind, metric in ("e2e", "end_to_end"), ("enc", "last_stage"):
        theirs, ours = csv_cells(SPANS / f"{kind}_latency_{layout}.csv"), csv_cells(tmp_path / kind)
        assert ours[:2] == theirs[:2] and len(ours) == len(theirs)
        for our_row, their_row in zip(ours[2:], theirs[2:]):
            for column, (our, their) in enumerate(zip(our_row, their_row, strict=True)):
                # SMT counts the third column from a moment that its trace does not hold.
                assert our == their or (column % 4 == 2 and int(their) - int(our) == 1)
        for column in 0, 4:
            channel = theirs[0][column]
            ns = [round(float(row[column + 3]) * 1e6) for row in theirs[2:] if row[column]]
            frames = [row for row in found["chain_frames"] if row["channel"] == channel]
            assert [row[f"{metric}_ns"] for row in frames] == ns
            (row,) = [
                r
                for r in found["chain_latency"]
                if (r["channel"], r["metric"]) == (channel, metric)
            ]
            assert (row["count"], row["total_ns"], row["broken"]) == (len(ns), sum(ns), 0)
            if kind == "e2e":
                stages = [row for row in found["critical_path"] if row["channel"] == channel]
                assert sum(r["wait_total_ns"] + r["work_total_ns"] for r in stages) == sum(ns)


def test_the_path_of_one_frame():
    """Read off the first lines of the file."""
    rows = tables([SPANS / "smt_trace_1xN.json.gz"], "critical-path 0 channel=102")["critical_path"]
    assert [(r["name"], r["wait_ns"] / 1000, r["work_ns"] / 1000) for r in rows] == [
        ("dec", 0, 60),
        ("csvpp", 0, 25),
        ("vpp", 249, 20),
        ("enc", 0, 40),
        ("syncp", 1, 2366),
    ]


def test_a_chain_without_its_decoding_is_counted(tmp_path):
    lines = gzip.open(SPANS / "smt_trace_1xN.json.gz", "rt").readlines()
    (tmp_path / "t.json").write_text("".join(lines[:6] + lines[8:]))
    answer = ask([tmp_path / "t.json"], "chain-latency")
    rows = answer["tables"]["chain_latency"]
    assert [(r["count"], r["broken"]) for r in rows[::2]] == [(23, 1), (11, 1)]
    assert any("broken chains" in note for note in answer["notes"])


def test_clangs_totals_explain_nothing():
    rows = tables([SPANS / "clang.json.gz", SPANS / "cmake.json.gz"], "explain")["causes"]
    assert not [row for row in rows if row["name"].startswith("Total ")]
    assert {row["kind"] for row in rows} == {"span"}
    assert "no span of" in failure([SPANS / "clang.json.gz"], "chain-latency")


def reporter_value(row, column):
    """In its units, and with its 0 for what was not measured."""
    for key, scale in (column, 1), (f"{column}_ns", 1000), (f"{column}_hz", 1):
        if key in row:
            return (row[key] or 0) / scale
    return row["time_pct"] or 0


def test_mediapipes_reporter(tmp_path):
    folder = sample("tracing/mediapipe")
    for names, expected in json.loads((folder / "expected.json").read_text()).items():
        directory = tmp_path / names
        directory.mkdir()
        for name in names.split("+"):
            shutil.copy(folder / name, directory)
        found = merged(ask_all([directory], "show-calculators", "show-prof", "show-records"))
        by_type = {str(EVENT_TYPES[r["record"]]): r["count"] for r in found["record_counts"]}
        assert by_type == expected["records_by_event_type"]
        assert found["profiles"][0]["events"] == sum(expected["records_by_event_type"].values())
        assert [row["calculator"] for row in found["calculators"]] == sorted(
            expected["calculators"]
        )
        for row in found["calculators"]:
            for column, value in expected["calculators"][row["calculator"]].items():
                assert reporter_value(row, column) == pytest.approx(value, abs=0.0051), column
            assert (row["time_mean_ns"] is None) == (not row["completed"])
