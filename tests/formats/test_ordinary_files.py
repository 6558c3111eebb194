"""Spans, logs, profiles and archives as other programs, and people, write them."""
import gzip
import json
import lzma
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.analysis import ask, failure, tables
from support.programs import DATA, run, sample

ORDINARY = DATA / "ordinary"


def text_of(name):
    return (ORDINARY / name).read_text()


def save(content, path="file"):
    content = json.dumps(content) if isinstance(content, (list, dict)) else content
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def spans(path, *keys):
    """By name, the count and total, or else these columns."""
    rows = tables([path], "show-spans")["spans"]
    return {row["name"]: tuple(row[k] for k in keys or ("count", "total_ns")) for row in rows}


def warnings(path):
    said = run("analyze", "-c", "show-prof", path).stderr
    return " ".join(re.findall("^Warning: (.*)", said, re.M))


def profile(path):
    return tables([path], "show-prof")["profiles"][0]


def event(ph, name, ts, tid=1, **more):
    return {"ph": ph, "name": name, "ts": ts, "pid": 1, "tid": tid, **more}


def whole(name, ts, dur, **more):
    return event("X", name, ts, dur=dur, **more)


def test_an_end_with_another_name():
    path = ORDINARY / "end-named-differently.json"
    assert spans(path) == {"load level": (4, 20376000), "parse mesh": (4, 5864000)}
    assert not warnings(path)


@pytest.mark.parametrize("one_line", [False, True])
def test_one_malformed_event(one_line):
    text = text_of("one-malformed-event.json")
    path = save(text.replace("\n", "") if one_line else text)
    assert spans(path) == {"read": (4, 5275000), "resize": (4, 7591000), "write": (4, 9372000)}
    assert profile(path)["malformed_events"] == 1 and profile(path)["complete"]
    assert f"byte {400 if one_line else 406}: expected" in warnings(path)


@pytest.mark.parametrize(
    "bad",
    [
        '{"ph":"X","name":"5" disk","ts":1,"dur":1}',
        '{"ph":"X","name":"a "b"","args":{"l":[{"ts":1},{"id":2}],"m":[]},"ts":1,"dur":1}',
        '{"ph":"X","name":"two\nlines","ts":1,"dur":1}',
        '{"ph":"X","name":"C:\\","ts":1,"dur":1}',
        '{"ph":"X","name":"a","ts":1,5,"dur":1}',
        '{"ph":"X","name":"a","ts":1,"dur":1,"args":{"n":7}',
        "loading level 2\n{}",
    ],
)
def test_a_malformed_event_costs_only_itself(bad):
    good = json.dumps(whole("good", 0, 1, args={"pad": "x" * 131040}))
    for events in (good, bad, good), (good, good, bad):
        path = save('{"traceEvents":[' + ",".join(events) + '],"samples":[{}]}')
        row = profile(path)
        assert [row[k] for k in ("spans", "malformed_events", "unread_samples")] == [2, 1, 1]
        assert row["complete"]


def test_json_that_is_mostly_not_understood():
    good = json.dumps(whole("a", 0, 1))
    bad = good.replace("1}", "1,5}")
    said = failure([save(f"[{good},{bad},{bad},{bad}]")], "show-spans")
    assert "3 of its 4 events" in said and "byte 129" in said
    timeless = [whole("a", 0, 1), whole("b", "12:00", 1), whole("b", "12:01", 1)]
    assert "2 of its 3 events" in failure([save(timeless)], "show-spans")


@pytest.mark.parametrize("word", ["nan", "-nan", "-nan(ind)", "inf", "-inf"])
def test_what_printf_writes_for_no_number(word):
    events = [whole("a", 0, 1, args={"x": "?"}), event("C", "c", 0, args={"x": "?", "y": 2})]
    path = save(json.dumps([*events, whole("b", 0, "?")]).replace('"?"', word))
    assert spans(path) == {"a": (1, 1000)}
    row = profile(path)
    assert [row[k] for k in ("invalid_events", "invalid_values", "malformed_events")] == [1, 1, 0]


def test_samples_are_counted():
    path = ORDINARY / "samples-and-stack-frames.json"
    assert spans(path) == {"step": (3, 9591000), "render": (3, 10078000)}
    assert re.search("samples.*: 14", warnings(path))
    assert not warnings(save({"traceEvents": [whole("a", 0, 1)], "samples": []}))


def test_fractions_of_a_nanosecond():
    assert spans(ORDINARY / "fractions-of-a-ns.json", "self_ns")["frame"] == (349877,)
    assert spans(ORDINARY / "child-outlasts-parent.json", "self_ns")["step"] == (100000,)
    assert not warnings(ORDINARY / "child-outlasts-parent.json")


@pytest.mark.parametrize(
    "children, self_ns",
    [
        ([(100, 401)], 100000),
        ([(0, 101), (100, 400)], 0),
        ([(0, 100.001), (100, 50)], 350000),
    ],
)
def test_an_overlap_of_one_tick_is_rounding(children, self_ns):
    path = save([whole("parent", 0, 500), *(whole("child", *times) for times in children)])
    assert spans(path, "self_ns")["parent"] == (self_ns,) and not warnings(path)


@pytest.mark.parametrize("duration", [402, 400.002])
def test_a_real_overlap_is_warned_of(duration):
    assert "overlap" in warnings(save([whole("a", 0, 500), whole("b", 100, duration)]))


def test_a_flow_on_an_end():
    assert profile(ORDINARY / "flow-on-end-event.json")["flows"] == 1
    out, into = {"bind_id": 1, "flow_out": True}, {"bind_id": 1, "flow_in": True}
    events = [event("B", "make", 0), whole("inner", 5, 5), event("E", "make", 10, **out)]
    events += [whole("next", 10, 5), event("B", "use", 8, 2, **into), event("E", "", 20, 2, **into)]
    assert profile(save(events))["flows"] == 1
    steps = tables(["file"], "critical-path 0")["critical_path"]
    assert [row["name"] for row in steps] == ["make", "use"]


def route(path):
    (row,) = tables([path], "show-latency")["latencies"]
    return row["source"], row["sink"], row["count"], round(row["mean_ns"]), row["max_ns"]


def elements(path):
    rows = tables([path], "show-elements")["elements"]
    return {row["element"]: (row["count"], row["total_ns"]) for row in rows if row["total_ns"]}


def test_the_latency_tracer_of_1_14():
    path = ORDINARY / "gst-1-14-latency.log"
    assert route(path) == ("v4l2src0:src", "kmssink0", 15, 11701682, 13568349)


def test_queue_levels_without_limits():
    (row,) = tables([ORDINARY / "gstshark-0-5-queuelevel.log"], "show-queues")["queues"]
    assert [row[f"fill_max{unit}"] for unit in ("", "_bytes", "_ns")] == [5, 576000, 200000000]
    assert row["limit"] is None and row["full_pct"] is None


@pytest.mark.parametrize(
    "names, ends",
    [
        ("", ("(source):src", "(sink)")),
        ("source_name=(string)in, sink_name=(string)out, ", ("in:src", "out")),
        (
            "pipeline_name=(string)p, source_name=(string)in, sink_name=(string)out, ",
            ("in:src", "out"),
        ),
    ],
)
def test_dl_streamer(names, ends):
    text = text_of("dlstreamer-latency-tracer.log").replace("_pipeline, ", "_pipeline, " + names)
    head = text.splitlines()[-1].split(":0:: ")[0] + ":0:: "
    for kind in "pipeline_interval, ", "element_interval, name=(string)gvadetect0, ":
        text += f"{head}latency_tracer_{kind}interval=(double)1000.0, avg=(double)99.0;\n"
    assert elements(save(text)) == {"videoconvert0": (7, 8400564), "gvadetect0": (7, 137936472)}
    assert route("file") == (*ends, 7, 20945291, 24778075) and not warnings("file")


@pytest.mark.parametrize(
    "prefix",
    [
        r"\1 \2 \3 V GStreamer+GST_TRACER: ",
        r"\1 V/GStreamer+GST_TRACER( \2): ",
        r"V/GStreamer+GST_TRACER( \2): ",
    ],
)
def test_logcat(prefix):
    first, text = text_of("logcat-threadtime.log").split("\n", 1)
    text += text.splitlines(keepends=True)[0].replace("8412", "9000")
    noise = "04-17 09:12:30.000   500   500 I other   : busy\n" * 2000
    text = re.sub(r"(\S+ \S+) +(\d+) +(\d+) V GStreamer\+GST_TRACER: ", prefix, text)
    for path in save(f"{first}\n{noise}{text}"), save(text, "filtered"):
        assert elements(path) == {"h264parse0": (7, 2110055), "amcviddec0": (7, 61107312)}
        assert route(path)[2:] == (7, 9071052, 10730575)
        assert "only process 8412" in warnings(path)


def test_records_that_are_not_understood():
    lines = text_of("gst-1-14-latency.log").splitlines(keepends=True)
    other = [line.replace("latency,", "my-tracer,") for line in lines[:2]]
    assert "my-tracer (2)" in warnings(save("".join(lines + other)))
    changed = [line.replace("time=", "took=") for line in lines]
    said = failure([save("".join(lines[:2] + changed))], "show-latency")
    assert "15 of its 17 records" in said and "line 3" in said


def test_lines_of_a_graph_dump_that_are_not_understood():
    dump = subprocess.check_output(["zstd", "-dc", DATA / "gstreamer/shark-all.dot.zst"], text=True)
    assert not warnings(save(dump))
    assert "1, from line 2" in warnings(save(dump.replace("\n", "\nwhat is this\n", 1)))
    assert "not understood" in failure([save(dump + "what\n" * 9999)], "show-prof")


def test_frames_with_durations_alone():
    """The middle two are 7681 and 8122."""
    text = text_of("pframes-gpu-duration.txt")
    for clock in "GPU", "CPU":
        (row,) = tables([save(text.replace("GPU", clock))], "frame-stats")["frame_stats"]
        found = [row[key] for key in ("frames", "total_ns", "p50_ns", "max_ns", "frame_clock")]
        assert found == [120, 504002682, 7902, 37878737, f"{clock.lower()}_duration"]


def test_gpu_durations_that_are_all_zero():
    path = ORDINARY / "gpu-durations-all-zero.txt"
    assert "every GPU duration is 0" in warnings(path)
    calls = {row["name"]: row["count"] for row in tables([path], "show-calls")["calls"]}
    assert calls["glClear"] == 5
    assert "is 0" not in warnings(DATA / "apitrace/gears.gpu.txt")


def test_gpu_durations_that_are_all_zero_are_not_judged():
    for side in "ab":
        Path(side).mkdir()
        for number in range(3):
            save(text_of("gpu-durations-all-zero.txt"), f"{side}/app.trace.{number}.prof")
    answer = ask(["a", "b"], "verdict")
    assert "gpu_total_ns" not in json.dumps(answer["tables"])
    assert "every GPU duration is 0" in " ".join(answer["notes"])


def test_a_profile_whose_rows_are_mostly_not_understood():
    header, *rows, last = (DATA / "apitrace/es2.cpu.txt").read_text().splitlines(keepends=True)
    path = save("".join([header, *rows[:5], *("[board] " + row for row in rows[5:]), last]))
    assert "not understood" in failure([path], "show-prof")


@pytest.mark.parametrize(
    "start",
    [None, b"\6\6\0\0\0\x10\x0deglGetDisplay", b"\5\0\0\x91\x02\x07glFlush", b"\2\0\1\x07glFlush"],
)
def test_a_trace_in_gzip_is_no_profile(start):
    path = save(gzip.compress(start + bytes(9))) if start else ORDINARY / "gzip-compressed.trace"
    assert "this is a trace, not a profile" in failure([path], "show-prof")


def replay(name):
    """What profile says of a trace, and the file that it makes."""
    said = run("profile", "-target", "local", "-passes", "cpu", "-out", "out", ORDINARY / name)
    (path,) = Path("out").glob("*.prof")
    return said.stderr, path


def test_a_trimmed_trace_whose_call_0_creates_the_context():
    _, path = replay("call-0-creates-context.trace")
    calls = {row["name"]: row["count"] for row in tables([path], "show-calls n=0")["calls"]}
    assert (sum(calls.values()), calls["glClear"], calls["glDrawArrays"]) == (38, 6, 12)


def test_a_warning_of_the_replayer_is_shown_and_kept():
    said, path = replay("replayer-warns.trace")
    assert all("unsupported eglCreateSyncKHR call" in text for text in (said, path.read_text()))


def test_calculators_without_names():
    rows = tables([ORDINARY / "no-calculator-names.binarypb"], "show-calculators")["calculators"]
    found = [(row["calculator"], row["completed"], row["time_total_ns"]) for row in rows]
    assert found == [("node 0", 5, 4400000), ("node 1", 5, 33474000)]


GRAPH = {"BlurCalculator": (4, 12702000), "EdgeCalculator": (4, 5156000)}


def test_a_graph_profile_as_text():
    assert spans(ORDINARY / "graph-profile.pbtxt") == GRAPH
    assert not warnings(ORDINARY / "graph-profile.pbtxt")


def test_a_graph_profile_as_people_write_it():
    text = " ".join(text_of("graph-profile.pbtxt").split()).replace(" {", ": {")
    names = 'calculator_name: "BlurCalculator" calculator_name: "EdgeCalculator"'
    text = text.replace(names, "calculator_name : ['Blur' \"Calc\\165lator\", 'EdgeCalculator'],")
    text = text.replace("thread_id: 1", "thread_id: 0x1; # its thread }\n").replace(
        "PROCESS", "2", 3
    )
    config = 'config < node { options { [a.b.ext] { x: -1.5e-3f y: [{}, {z: "}"}] } } } >\n'
    histogram = "calculator_profiles { name: 'A' process_runtime { total: 9 count: [1, 2] } }"
    assert spans(save(f"# A profile.\n{config}{text}{histogram}")) == GRAPH
    (row,) = tables(["file"], "show-calculators")["calculator_times"]
    assert (row["count"], row["total_ns"]) == (3, 9000) and not warnings("file")


@pytest.mark.parametrize("name", ["profile_latency_test", "profile_process_test"])
def test_the_text_and_the_binary_form_of_mediapipes_own_tests(name):
    def rows(ending):
        found = tables([sample(f"tracing/mediapipe/{name}.{ending}")], "show-calculators")
        return [row | {"label": None} for row in found["calculators"]]

    assert rows("pbtxt") == rows("binarypb") != []


def test_text_of_a_graph_profile_that_is_odd_cut_or_wrong():
    text = text_of("graph-profile.pbtxt")
    assert 'line 19: "thread"' in warnings(save(text.replace("thread_id", "thread", 1)))
    assert "not understood" in failure([save(re.sub(r"    (\w)", r"    x\1", text))], "show-prof")
    answer = ask([save(text[: text.rindex("finish_time: ") + 14])], "show-spans")
    assert sorted(row["count"] for row in answer["tables"]["spans"]) == [3, 4]
    assert "cut off" in " ".join(answer["notes"])
    said = failure([save(text.replace("finish_time: 100", "finish_time: 1.5"))], "show-spans")
    assert 'file:14: expected a whole number, found "1.5' in said
    assert "100 levels" in failure([save("graph_trace { " + "a {" * 100)], "show-spans")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("a.zip", "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return "a.zip"


@pytest.mark.parametrize(
    "name", ["sched/hog.v7z.dat", "spans/cmake.json.gz", "ordinary/atrace-z.trace"]
)
def test_a_zip_holds_any_capture(name):
    data = (DATA / name).read_bytes()
    path = zipped({"bug/": b"", "bug/.DS_Store": b"x", "bug/é": data, "__MACOSX/bug/._é": b"x"})
    assert profile(path) | {"label": 0} == profile(DATA / name) | {"label": 0}


def test_a_zip_from_a_pipe_or_with_a_password():
    data = text_of("end-named-differently.json").encode()
    packed = subprocess.run(["zip", "-q"], input=data, stdout=subprocess.PIPE, check=True).stdout
    said = run("analyze", "-c", "show-spans", "-", input=packed, text=False).stdout
    assert b"load level" in said
    subprocess.run(["zip", "-q", "-P", "x", "locked.zip", save(data)], check=True)
    assert "password" in failure(["locked.zip"], "show-prof")


def test_zips_that_are_not_one_capture():
    data = lzma.decompress((DATA / "sched/idle.txt.xz").read_bytes())
    for files in {"a.txt": data, "b.txt": b"x"}, {"a.txt": b"x", "b.txt": data}:
        assert re.search('"a.txt".*"b.txt".*unzip', failure([zipped(files)], "show-prof"))
    for files in {}, {"folder/": b""}:
        assert "holds no file" in failure([zipped(files)], "show-prof")
    packed = Path(zipped({"a.txt": data}, zipfile.ZIP_STORED)).read_bytes()
    for bad in packed[:-999], packed.replace(b"prio=120", b"prio=121", 1):
        assert "damaged zip data" in failure([save(bad)], "show-prof")
    for _ in range(5):
        data = gzip.compress(data, 1)
    assert "limit of 4" in failure([save(data)], "show-prof")
