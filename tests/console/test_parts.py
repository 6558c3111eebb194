"""Parts of one run, which join by their clock; and frame times, which are derived once."""
import json
import lzma
import shutil
from pathlib import Path

import numpy
import pytest

from support.analysis import HEADER, Call, ask, ask_all, failure, tables, write_profile
from support.programs import DATA, sample
from support.sched import switch_line, wakeup_line

# From `profile -collect gstreamer,ftrace` on the QEMU board, with `yes` on the same CPU:
#   fakesrc name=src num-buffers=25 sizetype=fixed sizemax=60000 filltype=random !
#   identity name=pass ! queue name=q max-size-buffers=3 ! identity name=slow sleep-time=10000 !
#   fakesink name=sink
RUN = DATA / "gstreamer" / "beside-a-hog"
STATES = ["running_ns", "cpu_wait_ns", "blocked_ns", "unknown_ns"]


def by_name(rows):
    return {row["name"]: row for row in rows}


def exported(path):
    """The spans of a Chrome trace, by the names of their process and their thread."""
    events = json.loads(Path(path).read_text())["traceEvents"]
    names = {(e["name"], e["pid"], e.get("tid")): e["args"] for e in events if e["ph"] == "M"}
    processes = {pid: a["name"] for (kind, pid, _), a in names.items() if kind == "process_name"}
    tracks = {}
    for event in (event for event in events if event["ph"] == "X"):
        thread = names["thread_name", event["pid"], event["tid"]]["name"]
        tracks.setdefault((processes[event["pid"]], thread), []).append(event)
    return tracks


def test_a_pipeline_is_split_by_the_states_of_its_threads():
    split, elements = (a["tables"] for a in ask_all([RUN], "split-spans", "show-elements"))
    spans, own = by_name(split["span_states"]), by_name(elements["elements"])
    assert {name: row["count"] for name, row in spans.items()} == dict.fromkeys(own, 25)
    for name, row in spans.items():
        assert sum(row[state] for state in STATES) == row["total_ns"] and not row["unknown_ns"]
        assert row["total_ns"] <= own[name]["total_ns"] + own[name]["wait_ns"]
    # The plugin read the thread's own CPU clock, and knows nothing of the kernel trace.
    assert spans["src"]["running_ns"] == pytest.approx(own["src"]["cpu_ns"], rel=0.05)
    assert spans["src"]["holder"] == "yes" and not spans["src"]["blocked_ns"]
    assert spans["slow"]["blocked_ns"] >= 25 * 10**7


def test_the_export_and_the_page_of_a_pipeline_have_the_scheduler():
    ask([RUN], "export e.json", "report r.md")
    tracks = exported("e.json")
    states = {thread for process, thread in tracks if process == "Thread states"}
    assert states == {"src:src", "q:src"} and ("CPUs", "CPU 0") in tracks
    # On one axis, a thread is running whenever an element pushes a buffer in it.
    running = [e for e in tracks["Thread states", "q:src"] if e["name"] == "running"]
    pushes = [e["ts"] + e["dur"] for e in tracks["gst-launch-1.0", "slow:src"]]
    assert len(pushes) == 25
    assert all(any(e["ts"] <= at <= e["ts"] + e["dur"] for e in running) for at in pushes)
    headings = [line for line in Path("r.md").read_text().splitlines() if line.startswith("### ")]
    assert {"### Elements", "### Scheduling", "### Tasks"} <= set(headings)


@pytest.mark.parametrize(
    "pipeline, kernel, reason",
    [
        ("gstreamer/shark-all.log.zst", "gstreamer/beside-a-hog/kernel.dat.xz", "which clock"),
        ("gstreamer/beside-a-hog/pipeline.bpt", "sched/hog.v7z.dat", "on the clock local"),
        ("gstreamer/tee.bpt", "gstreamer/beside-a-hog/kernel.dat.xz", "none of the threads"),
    ],
)
def test_parts_that_do_not_fit_stay_apart(pipeline, kernel, reason):
    Path("run").mkdir()
    for name in pipeline, kernel:
        shutil.copy(DATA / name, "run")
    assert reason in failure(["run"], "split-spans")
    answer = ask(["run"], "export e.json")
    assert any("the scheduler is left out" in note and reason in note for note in answer["notes"])
    assert answer["tables"]["export"][0]["cpu_spans"] == 0


def chrome_with_kernel(text, first=False, start_us=100_000_010):
    """Thread 7 draws for 100 µs."""
    span = {"ph": "X", "name": "draw", "pid": 7, "tid": 7, "ts": start_us, "dur": 100}
    members = [("traceEvents", [span]), ("systemTraceEvents", text)]
    Path("t.json").write_text(json.dumps(dict(members[::-1] if first else members)))
    return ["t.json"]


# It wakes at 0 µs and runs from 5, but from 40 to 70 thread 8 has the CPU.
KERNEL = "".join(
    [
        wakeup_line(0, 0, 7),
        switch_line(5, 0, 0, "R", 7),
        switch_line(40, 0, 7, "R", 8, {8: 'h"ö\\g😀'}),
        switch_line(70, 0, 8, "S", 7, {8: 'h"ö\\g😀'}),
        switch_line(200, 0, 7, "S", 0),
    ]
)


@pytest.mark.parametrize("first", [False, True])
def test_a_kernel_trace_inside_chrome_json_is_a_part(first):
    # Escapes fall on the ends of the reader's buffers.
    paths = chrome_with_kernel("# ö😀\\\n" * 40000 + KERNEL, first)
    found = [a["tables"] for a in ask_all(paths, "show-prof", "latency task=7", "split-spans")]
    assert [row["format"] for row in found[0]["profiles"]] == ["spans", "sched"]
    assert found[1]["latency"][0]["max_ns"] == 5000
    (row,) = found[2]["span_states"]
    assert [row[key] for key in (*STATES, "holder")] == [70000, 30000, 0, 0, 'h"ö\\g😀']


def test_a_real_kernel_trace_inside_chrome_json():
    text = lzma.decompress((DATA / "sched/hog.txt.xz").read_bytes()).decode()
    Path("alone.txt").write_text(text)
    inside, alone = (tables(p, "show-tasks") for p in (chrome_with_kernel(text), ["alone.txt"]))
    assert inside["tasks"] == [row | {"label": "t.json"} for row in alone["tasks"]] != []


def test_the_sample_with_system_trace_events():
    paths = [sample("ordinary/system-trace-events.json")]
    latency, spans = (a["tables"] for a in ask_all(paths, "latency task=2124", "show-spans"))
    assert [latency["latency"][0][k] for k in ("count", "mean_ns", "max_ns")] == [6, 127833, 604000]
    assert spans["spans"][0]["total_ns"] == 9304000


@pytest.mark.parametrize("text, warned", [("", False), ({"name": "ETW"}, True), ("# \n", True)])
def test_chrome_json_opens_without_a_usable_kernel_trace(text, warned):
    paths = chrome_with_kernel(text, first=True)
    answer = ask(paths, "show-spans")
    assert answer["tables"]["spans"][0]["total_ns"] == 100000
    assert any("systemTraceEvents" in note for note in answer["notes"]) == warned
    assert "a kernel trace, but" in failure(paths, "show-tasks")


def test_a_cut_kernel_trace_inside_chrome_json_is_incomplete():
    (path,) = chrome_with_kernel(KERNEL)
    whole = Path(path).read_text()
    for end in whole.rindex("next_comm"), whole.rindex("\\n") + 1:
        Path(path).write_text(whole[:end])
        spans, kernel = tables([path], "show-prof")["profiles"]
        assert not spans["complete"] and kernel["switches"] >= 3


def test_two_clocks_in_one_file_do_not_join():
    paths = chrome_with_kernel(KERNEL, start_us=5)
    assert "their clocks differ" in failure(paths, "split-spans")
    assert tables(paths, "list-spans")["span_list"][0]["start_ns"] == 0


def test_only_one_side_has_a_kernel_trace():
    paths = [*chrome_with_kernel(KERNEL), DATA / "spans/clang.json.gz"]
    assert {row["label"] for row in tables(paths, "show-tasks")["tasks"]} == {"t.json"}
    assert "clang.json.gz is not a kernel trace" in failure(paths, "show-tasks p2")
    assert "clang.json.gz is not a kernel trace" in failure(paths, "sched:explain")
    ask(paths, "report r.md")


def frame_percentiles(path):
    """Of the summary that a verdict reads, and of frame-stats."""
    rows = tables([path, path], "verdict all")["verdict"]
    summary = {row["metric"]: row["median_a"] for row in rows}
    (stats,) = tables([path], "frame-stats")["frame_stats"]
    return [summary["frame_p50_ns"], summary["frame_p99_ns"]], [stats["p50_ns"], stats["p99_ns"]]


@pytest.mark.parametrize(
    "name", ["gears.both.txt", "gears.gpu.txt", "metrics.frames.txt", "glmark2.tail.txt"]
)
def test_a_summary_has_the_frame_times_of_frame_stats(name):
    streamed, loaded = frame_percentiles(DATA / "apitrace" / name)
    assert streamed == loaded


def test_frame_times_on_each_clock():
    costs = [1000 * (7 + i * i % 23) for i in range(60)]
    write_profile("cpu", [[Call("glClear", cost)] for cost in costs], swap_ns=500)
    ends = [int(end) for end in numpy.cumsum(costs)]
    rendered = "Rendered 60 frames in 1 secs, average of 60 fps\n"
    draws = [f"call {i} {end - 10} 10 0 0 0 0 0 0 0 0 glClear\n" for i, end in enumerate(ends)]
    Path("gpu").write_text(HEADER + "".join(f"{draw}frame_end\n" for draw in draws) + rendered)
    finished = [f"{d}frame_end\nrendering_finished {9 + 2 * e}\n" for d, e in zip(draws, ends)]
    Path("finish").write_text(HEADER + "".join(finished) + rendered)
    for path, times in (
        ("cpu", [cost + 500 for cost in costs]),
        ("gpu", costs),
        ("finish", [2 * cost for cost in costs[1:]]),
    ):
        expected = pytest.approx(list(numpy.percentile(times, [50, 99])), abs=1)
        assert list(frame_percentiles(path)) == [expected, expected], path


def test_the_same_idea_has_the_same_key():
    commands = "show-elements", "show-threads", "show-cpus", "sched:show-tasks", "sched:show-cpus"
    elements, threads, cpus, tasks, kernel_cpus = (
        next(iter(tables([RUN], command).values()))[0] for command in commands
    )
    assert (elements["name"], elements["cpu_total_ns"]) == (elements["element"], elements["cpu_ns"])
    assert {"name", "tid", "cpu_total_ns"} <= threads.keys() & tasks.keys()
    assert {"cpu", "busy_pct"} <= cpus.keys() & kernel_cpus.keys()
