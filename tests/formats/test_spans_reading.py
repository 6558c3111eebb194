"""Span traces that are written here, to have every quirk and fault."""
import json
import random

import pytest

from support.analysis import ask, ask_all, failure, tables
from support.programs import run, sample


def event(ph, name, ts, tid=1, **more):
    return {"ph": ph, "name": name, "ts": ts, "pid": 1, "tid": tid, **more}


@pytest.fixture
def save(tmp_path):
    def write(content, name="t.json"):
        if isinstance(content, (list, dict)):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [tmp_path / name]

    return write


def spans(paths, *before):
    rows = tables(paths, *before, "show-spans")["spans"]
    return {row["name"]: (row["count"], row["total_ns"], row["self_ns"]) for row in rows}


def profile(paths):
    return tables(paths, "show-prof")["profiles"][0]


def test_any_order_and_any_place_in_the_buffer(save):
    events = []
    for frame in range(3000):
        ts, tid = frame * 100, frame % 7
        events += [
            event(
                "B", 'frame "é😀"', ts, tid, args={"deep": [{"a": [True, None, "}" * (ts % 43)]}]}
            ),
            event("X", "draw", ts + 1.5, tid, dur=20.25),
            event("X", "call", ts + 2, tid, dur=1e1),
            {"ph": "E", "ts": str(ts + 50), "pid": 1, "tid": tid},
        ]
    random.Random(1).shuffle(events)
    whole = {"metadata": {"x": '\\"]}' * 60000}, "traceEvents": events, "after": [1, {}]}
    assert spans(save(json.dumps(whole, indent="\t"))) == {
        'frame "é😀"': (3000, 150000000, 89250000),
        "draw": (3000, 60750000, 30750000),
        "call": (3000, 30000000, 30000000),
    }


def test_whole_numbers_may_have_a_point(save):
    events = [event("B", "a", 1, tid=7.0), event("E", "a", 3, tid=7), event("E", "a", 2, tid=7.5)]
    assert spans(save(events)) == {"a": (1, 2000, 2000)}
    smt = [each | {"pid": "smt", "args": {"InID": 5.0, "OutID": 6.0}} for each in events]
    assert spans(save(smt)) == {"a": (1, 2000, 2000)}


def test_unix_times_keep_their_nanoseconds(save):
    text = (
        '[{"ph":"B","name":"a","ts":1798198864481671.001},{},{"ph":"E","ts":1798198864481671.004},'
    )
    assert spans(save(text)) == {"a": (1, 3, 3)}
    assert profile(save(text))["complete"]


def test_what_is_left_over_is_counted(save):
    paths = save(
        [
            event("B", "never", 0),
            event("B", "outer", 1, cat="a"),
            event("B", "outer", 2, cat="b"),
            event("E", "outer", 10, cat="a"),
            event("E", "stray", 11, tid=2),
            event("X", "crossing", 5, dur=10),
            event("X", "no duration", 5),
            event("X", "negative", 5, dur=-1),
            event("X", "far", 1e300, dur=1),
            event("b", "no id", 5),
            event("P", "sample", 5),
            event("s", "flow", 500, id=1),
        ]
    )
    row = profile(paths)
    keys = "unclosed_spans unmatched_ends invalid_events unsupported_events unbound_flows".split()
    assert [row[key] for key in keys + ["overlapping_spans"]] == [2, 1, 4, 1, 1, 1]
    assert spans(paths) == {"outer": (1, 9000, 9000), "crossing": (1, 10000, 10000)}
    assert "never end: 2" in run("analyze", "-c", "show-spans", *paths).stderr


def test_equal_spans_nest_as_they_were_written(save):
    at_ends = [("child", 1, 5), ("parent", 1, 5), ("all", 0, 9)]
    for order in at_ends, at_ends[::-1]:
        found = spans(save([event("X", name, ts, dur=dur) for name, ts, dur in order]))
        assert [found[name][2] for name in ("child", "parent", "all")] == [5000, 0, 4000]


def test_cut_off_anywhere(save):
    first = '{"traceEvents":[' + json.dumps(event("X", "a", 0, dur=1))
    rest = ',{"ph":"X","name":"b\\u00e9","args":{"t":true},"ts":-1.5e+1,"dur":1}]}'
    for end in 0, 1, 4, 21, 24, 36, 43, 51, 53, 56:
        paths = save(first + rest[:end])
        first_answer, second = ask_all(paths, "show-prof", "show-spans")
        assert not first_answer["tables"]["profiles"][0]["complete"]
        assert [row["name"] for row in second["tables"]["spans"]] == ["a"]


@pytest.mark.parametrize(
    "text, message",
    [
        ('[{"ph":"X" "ts":1}]', 'byte 12: expected "," or "}", found ""ts":1}]"'),
        ('[{"ph":"X"},7]', "byte 13: expected an event in braces"),
        ('[{"ph":"X"}] [', "expected the end of the file"),
        ('[{"ph":"X"},\0', "found a NUL byte"),
        ('{"traceEvents":3}', "expected an array of events"),
        ('{"a":"traceEvents"}', 'without "traceEvents"'),
        ('[{"ph":"X","args":' + "[" * 300, "at most 200 levels"),
        ('[{"ph":"X","args":"' + "x" * (17 << 20), "at most 16 MiB"),
        (json.dumps([event("X", "a", 0, dur=4e15)] * 3), "146 years"),
    ],
    ids=range(9),
)
def test_bad_json(save, text, message):
    line = failure(save(text), "show-spans")
    assert "t.json" in line and message in line


def test_flows_of_every_kind_make_chains(save):
    paths = save(
        [
            event("M", "thread_name", 0, 3, args={"name": "sink"}),
            event("X", "make", 0, dur=10),
            event("s", "f", 4, id="0x1"),
            event("X", "pass", 20, 2, dur=5),
            event("t", "f", 22, 2, id="0x1"),
            event("f", "f", 26, 3, id="0x1"),
            event("X", "use", 30, 3, dur=7),
            event("X", "make", 100, dur=10, bind_id=9, flow_out=True),
            event("X", "use", 105, 3, dur=15, bind_id=9, flow_in=True),
            event("X", "use", 200, 3, dur=1, bind_id=8, flow_in=True),
        ]
    )
    found = tables(paths, "chain-latency")
    assert [
        (r["channel"], r["end_to_end_ns"], r["last_stage_ns"]) for r in found["chain_frames"]
    ] == [
        ("sink", 37000, 7000),
        ("sink", 20000, 15000),
    ]
    assert found["chain_latency"][0]["broken"] == 1
    rows = tables(paths, "critical-path 1")["critical_path"]
    assert [(row["wait_ns"], row["work_ns"]) for row in rows] == [(0, 5000), (0, 15000)]
    (row,) = tables(paths, "chain-latency last=pass")["chain_frames"]
    assert row["end_to_end_ns"] == 25000
    (row,) = tables(paths, "range 50us-", "chain-latency")["chain_frames"]
    assert (row["frame"], row["start_ns"]) == (1, 100000)
    assert spans(paths, "range 15us-101us") == {
        "pass": (1, 5000, 5000),
        "use": (1, 7000, 7000),
        "make": (1, 10000, 10000),
    }


def test_a_counters_mean_weighs_by_time(save):
    values = {40: 2, 0: 1, 30: 5}
    paths = save(
        [event("C", "queue", ts, args={"depth": v, "x": "no"}) for ts, v in values.items()]
    )
    (row,) = tables(paths, "show-counters")["counters"]
    assert [row[k] for k in ("name", "min", "mean", "max", "last")] == ["queue depth", 1, 2, 5, 2]


def test_two_traces_side_by_side(save):
    a = save([event("X", "all", 0, dur=10), event("X", "part", 1, dur=2)], "a.json")
    b = save([event("X", "all", 0, dur=15), event("X", "part", 1, dur=7)], "b.json")
    rows = tables(a + b, "show-spans f=part")["spans"]
    assert [(row["label"], row["total_ns"]) for row in rows] == [("a.json", 2000), ("b.json", 7000)]
    rows = tables(a + b, "explain")["causes"]
    assert [(row["name"], row["delta_ns"]) for row in rows] == [("part", 5000), ("all", 0)]


def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    parts = []
    for number, value in fields:
        value = value.encode() if isinstance(value, str) else value
        if isinstance(value, int):
            parts.append(varint(number << 3) + varint(value))
        else:
            parts.append(varint(number << 3 | 2) + varint(len(value)) + value)
    return b"".join(parts)


def graph_file(frame, base_time=10**15):
    """A source, a filter whose call crosses a write, a sink, and the filter's histogram."""

    def record(node, time_field, time, packet_field, stream):
        packet = (packet_field, message((3, frame), (4, stream)))
        fields = (1, node), (2, frame), (3, 2), (time_field, frame * 1000 + time), packet
        return 5, message(*fields)

    names = [(3, name) for name in ("Source", "Filter", "Sink")]
    first = message((1, base_time), *names, record(0, 5, 0, 7, 1), record(1, 4, 10, 6, 1))
    second = message((1, base_time), record(1, 5, 110, 7, 2), record(2, 4, 130, 6, 2), (99, 1))
    histogram = message((1, 100), (2, 80), (3, 3), (4, 0), (4, 1), (4, frame))
    return message((1, first), (1, second), (2, message((1, "Filter"), (2, 7), (4, histogram))))


def test_a_rotated_set_of_mediapipe(save, tmp_path):
    save(graph_file(2), "trace_0.binarypb")
    save(graph_file(1), "trace_1.binarypb")
    found = tables([tmp_path], "show-calculators columns=c*,time_t*")
    assert [list(row.values())[1:] for row in found["calculators"]] == [
        ["Filter", 2, 2, 200000],
        ["Sink", 2, 0, None],
        ["Source", 0, 0, None],
    ]
    assert [(r["low_ns"], r["high_ns"], r["count"]) for r in found["histograms"]] == [
        (80000, 160000, 2),
        (160000, None, 3),
    ]
    times = {row["measure"]: row["total_ns"] for row in found["calculator_times"]}
    assert times == {"open_runtime": 7000, "process_runtime": 200000}
    rows = tables([tmp_path], "chain-latency")["chain_frames"]
    assert [(row["channel"], row["end_to_end_ns"]) for row in rows] == [("Sink", 130000)] * 2
    assert rows[0]["last_stage_ns"] is None
    assert "no column matches" in failure([tmp_path], "show-calculators columns=x")

    save(graph_file(1, base_time=5), "trace_2.binarypb")
    assert "directory of runs" in failure([tmp_path], "show-spans")


def test_mediapipe_cut_off_or_damaged(save):
    whole = graph_file(1)
    answer = ask(save(whole + whole[:30], "t.binarypb"), "show-spans")
    assert answer["tables"]["spans"][0]["total_ns"] == 100000
    assert any("cut off" in note for note in answer["notes"])
    line = failure(save(whole + b"\x0a\x02\x2a\x7f", "t.binarypb"), "show-spans")
    assert f"byte {len(whole) + 1}: " in line and "damaged" in line


def test_a_call_that_began_before_the_file_is_no_source():
    """The real run has 105 frames at its sink, and the decoding of all but four lies before it."""
    path = sample("tracing/mediapipe/sample_trace.binarypb")
    row = tables([path], "chain-latency")["chain_latency"][0]
    assert (row["count"], row["broken"]) == (4, 101)
