"""The console's commands for kernel traces, against plain models of what they compute."""
import html
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import numpy
import pytest

from support.analysis import ask, ask_all, failure, pick, tables, text
from support.programs import run
from support.sched import (
    DatWriter,
    Event,
    captured,
    content,
    line,
    periodic,
    report_events,
    switch_line,
    unpacked,
    wakeup_line,
    write_text,
)

HOG, IDLE, EDGE = ([captured(name)] for name in ("hog.v6.dat", "idle.v6.dat", "edge.txt"))


def hog_turns():
    """(start, end, cpu, pid) of each turn, from trace-cmd's report, in times from its start."""
    events = report_events(content("hog.report.txt").decode())
    origin, turns, current = events[0][0], [], {}
    for ns, cpu, name, fields in events:
        current.setdefault(cpu, ns)
        if name == "sched_switch":
            prev, following = map(int, re.findall(r":(\d+) \[", fields))
            turns.append((current[cpu] - origin, ns - origin, cpu, prev))
            current[cpu], current[cpu, "pid"] = ns, following
    end = events[-1][0] - origin
    return turns + [(current[cpu] - origin, end, cpu, current[cpu, "pid"]) for cpu in (0, 1)]


def test_cpu_time_is_the_sum_of_turns():
    expected = Counter()
    for start, end, _, pid in hog_turns():
        expected[pid] += end - start
    idle = expected.pop(0)
    shown, profile = ask_all(HOG, "show-tasks", "show-prof")
    assert pick(shown["tables"]["tasks"], "pid", "cpu_total_ns") == expected.most_common()
    assert sum(row["idle_ns"] for row in profile["tables"]["cpus"]) == idle
    rows = tables(HOG, "show-tasks s=wakeup f=^(hog|per) n=1")["tasks"]
    assert pick(rows, "name", "switches", "preemptions", "wakeup_max_ns") == [
        ("periodic", 307, 6, 7464650)
    ]


def test_blame_is_who_ran_during_the_waits():
    listed, blamed = ask_all(HOG, "list-latency task=198", "blame task=198 n=0")
    waits = [row for row in listed["tables"]["samples"] if row["metric"] in "wakeup preemption"]
    expected, turns = Counter(), hog_turns()
    for at, ns, waited_for in pick(waits, "start_ns", "duration_ns", "cpu"):
        for start, end, cpu, pid in turns:
            if cpu == waited_for and start < at + ns and end > at:
                expected[pid] += min(end, at + ns) - max(start, at)
    found = blamed["tables"]
    assert pick(found["holders"], "pid", "total_ns") == expected.most_common()
    assert sum(row["total_ns"] for row in found["wait_holders"]) == sum(expected.values())
    assert pick(found["waits"][:1], "metric", "duration_ns") == [("preemption", 20323370)]
    assert pick(found["wakers"], "name", "count") == [("(interrupt)", 300), ("sh", 1)]
    found = tables(HOG, "blame task=198 metric=wakeup threshold=1ms n=1")
    assert sum(row["total_ns"] for row in found["holders"]) == 7464650


def test_blame_follows_a_migration_and_knows_the_real_waker():
    paths = write_text(
        [
            switch_line(0, 0, 0, "R", 7),
            switch_line(0, 1, 0, "R", 8),
            wakeup_line(9, 0, 5, "sched_waking", by=8).replace("[000]", "[001]"),
            wakeup_line(10, 0, 5, by=7, flags="d.h2"),
            line(40, 1, "sched_migrate_task", "comm=task5 pid=5 prio=120 orig_cpu=0 dest_cpu=1"),
            switch_line(50, 1, 8, "R", 5),
        ]
    )
    found = tables(paths, "blame task=5")
    assert pick(found["holders"], "pid", "total_ns") == [(7, 30000), (8, 10000)]
    assert pick(found["waits"], "duration_ns", "waker_pid", "ran_on_cpu") == [(40000, 8, 1)]


def test_states_cover_the_trace():
    found = tables(EDGE, "task-states task=42")
    states = "sleeping woken running uninterruptible woken running preempted running idle"
    assert [row["state"] for row in found["states"]][:9] == states.split()
    assert "exited" in [row["state"] for row in found["states"]]
    assert dict(pick(found["state_totals"], "state", "total_ns")) == {
        "running": 1000_000,
        "woken": 150_000,
        "preempted": 120_000,
        "blocked": 12050_000 - 1270_000,
        "unknown": 0,
    }


def test_time_around_a_loss_or_a_missing_event_is_unknown():
    paths = write_text(
        [
            switch_line(0, 0, 0, "R", 5),
            wakeup_line(10, 0, 6),
            "CPU:0 [LOST 3 EVENTS]\n",
            wakeup_line(30, 0, 6),
            switch_line(35, 0, 5, "S", 6),
            switch_line(50, 0, 7, "S", 0),
        ]
    )
    first, second = ask_all(paths, "task-states task=5", "task-states task=6")
    assert pick(first["tables"]["states"], "state", "duration_ns") == [
        ("running", 10000),
        ("unknown", 20000),
        ("running", 5000),
        ("sleeping", 15000),
    ]
    assert pick(second["tables"]["states"], "state")[-2:] == [("woken",), ("unknown",)]


def test_the_share_under_a_threshold_is_rounded_down():
    paths = periodic([10] * 5262 + [11])
    row = tables(paths, "latency task=app threshold=10us")["latency"][0]
    assert (row["under"], row["over"], row["under_pct"]) == (5262, 1, 99.98)
    shown = text(paths, "latency task=app threshold=10us")
    assert "99.980% is at or under" in shown[0] and shown[4].endswith("99.980%")
    assert tables(paths, "latency task=app threshold=11us")["latency"][0]["under_pct"] == 100


@pytest.mark.parametrize(
    "times, latencies",
    [
        ("1ms-3.04ms", [20, 30, 40]),
        ("1.001-3.039ms", [30]),
        ("@100.002s-", [30, 40]),
        ("-0.0015s", [10, 20]),
        ("0-1ms", [10]),
        ("all", [10, 20, 30, 40]),
    ],
)
def test_range_keeps_the_samples_wholly_within(times, latencies):
    paths = periodic([10, 20, 30, 40])
    rows = tables(paths, f"range {times}", "list-latency task=5 metric=wakeup")["samples"]
    assert [row["duration_ns"] // 1000 for row in rows] == latencies


def test_range_narrows_everything_and_says_so():
    paths = periodic([10, 20, 30, 40])
    commands = ("show-tasks f=app", "blame task=5", "plot-latency task=5", "latency task=5")
    _, tasks, blame, plot, latency = ask_all(paths, "range 1ms-2.035ms", *commands)
    assert tasks["tables"]["tasks"][0]["cpu_total_ns"] == 15000
    assert blame["tables"]["holders"][0]["total_ns"] == 50000
    assert [row["start_ns"] for row in plot["tables"]["points"]] == [1000_000, 2000_000]
    assert latency["notes"][-1].startswith("Only 0.001s-0.002035s")


@pytest.mark.parametrize(
    "paths, command, message",
    [
        (HOG, "range 1-2", "times with a unit"),
        (HOG, "range 30s-31s", "which is @29.83985236s-"),
        (HOG, "latency", "task=PID|NAME is missing"),
        (HOG, "latency task=periodc", 'did you mean "periodic"'),
        (HOG, "latency task=99999", "no task with the id 99999"),
        (HOG, "latency task=0", "idle task"),
        (HOG, "latency task=198 threshold=-1ms", "not negative"),
        (HOG, "blame task=hog", 'named "hog": 195, 196, 197'),
        (HOG, "plot-latency task=195 metric=activation", "no activation interval to plot"),
        (HOG, "show-gpu", "no GPU or display events"),
        (IDLE + HOG, "latency task=116", "an id for each trace"),
    ],
)
def test_errors_name_their_cause(paths, command, message):
    assert message in failure(paths, command)


def test_names_pick_threads():
    rows = tables(HOG, "latency task=hog")["latency"]
    assert sorted({row["pid"] for row in rows}) == [195, 196, 197]
    paths = write_text([switch_line(0, 0, 0, "R", 5, {5: "UIEngineRenderT"})])
    assert tables(paths, "latency task=UIEngineRenderThread")["latency"][0]["pid"] == 5


def test_plots():
    paths = periodic([10, 30, 10, 20])

    def points(kind, *keys):
        found = tables(paths, f"plot-latency task=5 kind={kind} threshold=25us out={kind}.svg")
        assert "threshold 25.0 µs" in Path(f"{kind}.svg").read_text()
        return pick(found["points"], *keys)

    assert points("cdf", "duration_ns", "under_pct") == [(10000, 50), (20000, 75), (30000, 100)]
    assert [n for (n,) in points("histogram", "count") if n] == [2, 1, 1]
    assert points("time", "duration_ns") == [(10000,), (30000,), (10000,), (20000,)]
    bands = [band for band in points("bands", "start_ns", "duration_ns") if band[1]]
    assert [height for _, height in bands] == [10000, 30000, 10000, 20000]
    assert [start for start, _ in bands] == pytest.approx([0, 1e6, 2e6, 3e6], abs=8000)


def test_two_traces():
    by_name, by_ids, whole, one = ask_all(
        IDLE + HOG,
        "latency task=periodic",
        "latency task=116,198",
        "explain",
        "explain task=periodic",
    )
    assert by_name == by_ids
    assert pick(by_name["tables"]["latency"][:2], "pid", "p99_ns") == [(116, 191435), (198, 216260)]
    hogs = sum(end - start for start, end, _, pid in hog_turns() if pid in (195, 196, 197))
    assert pick(whole["tables"]["causes"][:1], "kind", "name", "delta_ns") == [
        ("task", "hog", hogs)
    ]
    waited = 301 * 87357 + 6 * 5476095 - 300 * 146332 - 11 * 323458
    assert one["tables"]["causes"][0]["name"] == "hog"
    assert sum(row["delta_ns"] for row in one["tables"]["causes"]) == pytest.approx(waited, abs=400)


def test_a_verdict_is_about_a_named_task():
    for side, base in (("a", 100), ("b", 150)):
        Path(side).mkdir()
        for number in range(6):
            periodic([base + number] * 3, f"{side}/run{number}.txt", pid=100 + number)
    assert "task=NAME" in run("analyze", "-c", "verdict", "a", "b", status=2).stderr
    assert 'named "ap"; did you mean app?' in failure(["a", "b"], "verdict task=ap")
    rows = tables(["a", "b"], "verdict task=app")["verdict"]
    assert pick(rows[:1], "metric", "verdict", "median_a", "median_b") == [
        ("wakeup_p99_ns:app", "worse", 102500, 152500)
    ]
    assert all(row["metric"].endswith(":app") for row in rows)
    for command in ("verdict task=app metric=runtime_max_ns", "verdict metric=runtime_max_ns:app"):
        row = tables(["a", "b"], command)["verdict"][0]
        assert (row["metric"], row["verdict"]) == ("runtime_max_ns:app", "same")
    run("analyze", "-fail-above", "5", "-c", "verdict task=app", "a", "b", status=3)


def peer_events(path):
    plain = path
    if path.suffix == ".zst":
        plain = Path(path.stem)
        subprocess.run(["zstd", "-qd", path, "-o", plain], check=True)
    peer = subprocess.run(["trace-cmd", "report", "-t", plain], capture_output=True, check=True)
    return report_events(peer.stdout.decode(errors="replace"))


def check_stats(row, values):
    expected = [len(values), numpy.mean(values), *numpy.percentile(values, [50, 99, 100])]
    (found,) = pick([row], "count", "mean_ns", "p50_ns", "p99_ns", "max_ns")
    assert found[0] == len(values) and found == pytest.approx(expected, abs=1)


def test_amdgpu_jobs_against_trace_cmd():
    path = captured("amdgpu.v6.dat")
    times = {"amdgpu_cs_ioctl": {}, "amdgpu_sched_run_job": {}, "dma_fence_signaled": {}}
    for ns, _, name, fields in peer_events(path):
        if name in times and "timeline=gfx" in fields:
            times[name][re.search(r"context=(\d+),? seqno=(\d+)", fields).groups()] = ns
    submit, ran, done = times.values()
    runs, previous = [], 0
    for key in (key for key in done if key in ran or key in submit):
        runs += [done[key] - max(ran[key], previous)] if key in ran else []
        previous = done[key]
    answer = ask([path], "show-gpu")
    rows = {row["metric"]: row for row in answer["tables"]["job_times"] if row["ring"] == "gfx"}
    check_stats(rows["queue"], [ran[key] - submit[key] for key in ran if key in submit])
    check_stats(rows["total"], [done[key] - submit[key] for key in done if key in submit])
    check_stats(rows["run"], runs)
    ring = answer["tables"]["rings"][0]
    assert (ring["jobs"], ring["busy_ns"]) == (
        len(submit | ran),
        pytest.approx(sum(runs), rel=0.01),
    )
    assert sum(row["vblanks"] for row in answer["tables"]["vblanks"]) == 247
    assert any("some CPUs begin late" in note for note in answer["notes"])


def test_vblanks_against_trace_cmd():
    path = unpacked("drm.v6.dat")
    vblanks = [event for event in peer_events(path) if event[2] == "drm_vblank_event"]
    intervals = numpy.diff([event[0] for event in vblanks])
    first, last = (int(re.search(r"seq=(\d+)", vblanks[i][3])[1]) for i in (0, -1))
    (row,) = tables([path], "show-gpu")["vblanks"]
    check_stats(row, intervals)
    assert (row["vblanks"], row["missed"]) == (139, last - first + 1 - 139)
    assert row["late"] == sum(intervals > 1.5 * numpy.median(intervals))
    (from_text,) = tables([captured("drm.txt")], "show-gpu")["vblanks"]
    assert pick([from_text], "vblanks", "missed") == pick([row], "vblanks", "missed")


SIGNAL = "dma_fence_signaled", "driver=d timeline=t context=7 seqno={n}"
DRIVERS = {
    "gfx": (
        "amdgpu_cs_ioctl",
        "amdgpu_sched_run_job",
        "timeline=gfx, context=7, seqno={n},",
        SIGNAL,
    ),
    "engine 0:1": ("i915_request_add", "i915_request_in", "engine=0:1, ctx=7, seqno={n}", SIGNAL),
    "ring 2": (
        "msm_gpu_submit",
        "msm_gpu_submit_flush",
        "pid=9 id={n} ring=2:5",
        ("msm_gpu_submit_retired", "id={n} pid=9 ring=2:5"),
    ),
    "pan_js": (
        "drm_sched_job",
        "drm_run_job",
        "entity=0xff, id=1, fence=0xffff88810000000{n}, ring=pan_js, job count:0",
        ("drm_sched_process_job", "fence=0xffff88810000000{n} signaled"),
    ),
    "v3d": (
        "drm_sched_job_queue",
        "drm_sched_job_run",
        "dev=a, fence=7:{n}, ring=v3d, job count:0",
        ("drm_sched_job_done", "fence=7:{n} signaled"),
    ),
}
JOBS = {1: (0, 10, 60), 2: (20, 40, 80), 3: (85, 90, 100)}


def job_lines(ring, shown_as=None):
    submit, ran, fields, (done, done_fields) = DRIVERS[ring]
    events = (submit, fields), (ran, fields), (done, done_fields)
    return [
        line(us, 0, name, words.format(n=n).replace(ring, shown_as or ring))
        for n, times in JOBS.items()
        for us, (name, words) in zip(times, events)
    ]


def check_jobs(paths, ring):
    found = tables(paths, "show-gpu")
    assert pick(found["rings"], "ring", "jobs", "busy_ns", "busy_pct") == [(ring, 3, 80000, 80)]
    assert pick(found["job_times"], "metric", "count", "max_ns") == [
        ("queue", 3, 20000),
        ("ring_wait", 3, 20000),
        ("run", 3, 50000),
        ("total", 3, 60000),
    ]


@pytest.mark.parametrize("ring", DRIVERS)
def test_jobs_of_each_driver(ring):
    check_jobs(write_text(job_lines(ring)), ring)


def test_a_job_that_the_scheduler_reports_too_counts_once():
    check_jobs(write_text(job_lines("pan_js", "gfx") + job_lines("gfx")), "gfx")
    assert "no scheduler events" in failure(["trace.txt"], "show-tasks")


def test_jobs_in_a_big_endian_file():
    names = ("drm_sched_job", "drm_run_job", "drm_sched_process_job")
    ring = ("__data_loc char[] name", "S", "lima")
    events = [
        Event(1000 * us, 0, name, [("struct dma_fence * fence", "l", n), ring])
        for n, times in JOBS.items()
        for us, name in zip(times, names)
    ]
    Path("gpu.dat").write_bytes(DatWriter(sorted(events), ">", 4).version_6())
    check_jobs(["gpu.dat"], "lima")


def test_export():
    tables(HOG, "export all.json", "range 1s-2s", "export part.json task=198")

    def spans(path, process):
        events = json.loads(Path(path).read_text())["traceEvents"]
        (pid,) = [e["pid"] for e in events if e.get("args", {}).get("name") == process]
        return [event for event in events if event["ph"] == "X" and event["pid"] == pid]

    found = {
        (round(1000 * e["ts"]), round(1000 * e["dur"]), e["tid"] - 1, e["args"]["tid"])
        for e in spans("all.json", "CPUs")
    }
    assert found == {(a, b - a, cpu, pid) for a, b, cpu, pid in hog_turns() if pid and b > a}
    states = spans("part.json", "Thread states")
    assert {event["tid"] for event in states} == {198}
    assert all(1e6 <= event["ts"] <= event["ts"] + event["dur"] <= 2e6 for event in states)


def test_page():
    tables(IDLE + HOG, "report two.html threshold=1ms")
    assert "99.667% is at or under" in Path("two.html").read_text()
    name = "<b>&</script>"
    lines = [wakeup_line(0, 0, 5), switch_line(9, 0, 0, "R", 5, {5: name}), "CPU:0 [LOST EVENTS]\n"]
    tables([Path(write_text(lines)[0]).resolve()], "report one.html")
    page = Path("one.html").read_text()
    assert name not in page and name in html.unescape(page)
    assert "events were lost" in page and str(Path.cwd()) not in page
