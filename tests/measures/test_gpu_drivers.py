"""show-gpu for each driver. All traces are written from the kernel's formats; none is a capture."""
import json
import re
from pathlib import Path

import pytest

from support.analysis import ask, pick, tables
from support.programs import DATA
from support.sched import DatWriter, Event, line, write_text

BOARDS = DATA / "boards"
ANSWERS = json.loads((BOARDS / "expected.json").read_text())


def show(lines):
    answer = ask(write_text(lines), "show-gpu")
    return answer["tables"], " ".join(answer["notes"])


def sample(name, without="^$"):
    lines = (BOARDS / name).read_text().splitlines(keepends=True)
    return [text for text in lines if not re.search(without, text)]


def times(found, metric):
    return pick([row for row in found["job_times"] if row["metric"] == metric], "ring", "max_ns")


def figures(found):
    rings, displays = found.get("rings", []), found.get("vblanks", [])
    result = {key: sum(row[key] for row in rings) for key in ("jobs", "finished")}
    result["rings"] = len(rings)
    result["busy_ms"] = sum(row["busy_ns"] or 0 for row in rings) / 1e6
    result["rates_hz"] = sorted(row["rate_hz"] for row in displays)
    result["missed"] = sum(row["missed"] for row in displays)
    for metric in "queue", "run", "total":
        rows = [r for r in found.get("job_times", []) if r["metric"] == metric and r["count"]]
        result[f"{metric}_count"] = sum(row["count"] for row in rows)
        result[f"{metric}_sum_ms"] = sum(row["count"] * row["mean_ns"] for row in rows) / 1e6
        result[f"{metric}_max_ms"] = max((row["max_ns"] for row in rows), default=0) / 1e6
    return result


NOTES = {
    "i915-stock.txt": "CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS",
    "linux-5.4.txt": "drm_run_job",
    "xe-queues.txt": "include the turns of other queues",
    "two-displays.txt": "CRTC 0",
}


@pytest.mark.parametrize("name", ANSWERS)
def test_the_answers_for_each_board(name):
    found, said = show(sample(name))
    for key, value in ANSWERS[name].items():
        assert figures(found)[key] == pytest.approx(value, rel=0.01), key
    assert NOTES[name] in said if name in NOTES else not said
    if "total_max_ms" in ANSWERS[name]:
        assert pick(found["rings"], "busy_ns", "busy_pct") == [(None, None)]


def test_adreno_without_the_scheduler_has_the_gpus_own_time_or_none():
    found, _ = show(sample("adreno-a6xx.txt", without="drm_"))
    assert times(found, "run") == [("ring 0", 4980000)]
    found, said = show(sample("adreno-a5xx.txt", without="drm_"))
    assert pick(found["rings"], "finished", "busy_ns") == [(3, None)] and "gpu_scheduler" in said


def test_a_job_that_the_trace_cuts_short_gets_no_row_of_its_own():
    found, _ = show(sample("adreno-a6xx.txt", without=r"drm_\w+: .*id=43|flush: id=343"))
    assert pick(found["rings"], "ring", "jobs") == [("ring 0", 3)]
    found, _ = show(sample("panfrost-slots.txt", without=r" 100\.05[01].*signaled"))
    assert sorted(pick(found["rings"], "ring", "jobs", "finished")) == [
        ("panfrost-js-0", 3, 2),
        ("panfrost-js-1", 3, 2),
    ]


def test_a_kernel_job_of_amdgpu_in_linux_5_4_is_one_job():
    found, _ = show(sample("amdgpu-kernel-jobs.txt", without="drm_run_job"))
    assert pick(found["rings"], "jobs", "busy_ns") == [(3, 3000000)]
    assert times(found, "queue") == [("sdma0", 2002000)]


def test_a_job_is_one_though_its_submission_to_the_scheduler_was_not_recorded():
    found, _ = show(sample("adreno-a6xx.txt", without="drm_sched_job:"))
    assert pick(found["rings"], "jobs", "busy_ns") == [(3, 3 * 4990000)]


def test_rings_that_cannot_be_told_apart_are_warned_of():
    assert "out of order" in show(sample("panfrost-slots.txt", without="dma_fence"))[1]
    nameless = [re.sub(r"dev=\S+ ", "", text) for text in sample("two-gpus.txt")]
    assert "3 jobs of gfx_0.0.0" in show(nameless)[1]


def test_amdgpu_and_the_scheduler_of_6_17_tell_of_one_job():
    lines = []
    for text in sample("two-gpus.txt"):
        own = re.sub(r"dev=\S+ (fence=\S+) ring=(\S+) .*", r"timeline=\2 \1 ring_name=\2", text)
        if "job_queue" in text:
            lines.append(own.replace("drm_sched_job_queue", "amdgpu_cs_ioctl"))
        lines.append(text)
        if "job_run" in text:
            lines.append(own.replace("drm_sched_job_run", "amdgpu_sched_run_job"))
    found, _ = show(lines)
    assert pick(found["rings"], "ring", "jobs", "busy_pct") == [
        ("0000:03:00.0 gfx_0.0.0", 3, 50),
        ("0000:0e:00.0 gfx_0.0.0", 3, 10),
    ]


def request(us, step, ctx, seqno=1, dev=0, more=""):
    return line(us, 0, f"i915_request_{step}", f"dev={dev}, engine=0:0, ctx={ctx}, {seqno=}{more}")


def test_i915_preemption_is_no_end_and_two_gpus_are_two():
    found, said = show(
        [
            request(0, "in", 7),
            request(5, "in", 9, dev=1),
            request(10, "out", 7, more=", completed?=0"),
            request(10, "in", 8),
            request(20, "out", 8, more=", completed?=1"),
            request(20, "in", 7),
            request(45, "out", 9, dev=1, more=", completed?=1"),
            request(50, "out", 7, more=", completed?=1"),
        ]
    )
    busy = [("card0 engine 0:0", 2, 50000), ("card1 engine 0:0", 1, 40000)]
    assert pick(found["rings"], "ring", "finished", "busy_ns") == busy and not said


def test_i915_requests_that_leave_together_end_together():
    late = line(90, 0, "dma_fence_signaled", "driver=i915 timeline=signaled context=7 seqno=1")
    out = request(30, "out", 7, 2, more=", completed?=1")
    found, _ = show([request(0, "in", 7, 1), request(0, "in", 7, 2), out, late])
    assert pick(found["rings"], "finished", "busy_ns") == [(2, 30000)]


def test_a_trace_dat_has_devices_and_completion_too():
    def scheduler(us, step, dev, context):
        fields = [("u64 fence_context", "Q", context), ("u64 fence_seqno", "Q", 1)]
        fields += [("__data_loc char[] name", "S", "gfx"), ("__data_loc char[] dev", "S", dev)]
        return Event(1000 * us, 0, f"drm_sched_job_{step}", fields)

    def i915(us, step, completed):
        values = {"dev": 0, "ctx": 5, "class": 0, "instance": 0, "seqno": 1, "completed": completed}
        fields = [(f"u32 {name}", "I", value) for name, value in values.items()]
        return Event(1000 * us, 0, f"i915_request_{step}", fields)

    events = [scheduler(1, "run", "a", 1), scheduler(2, "run", "b", 2), i915(3, "in", 0)]
    events += [i915(4, "out", 0), scheduler(5, "done", "b", 2), i915(8, "out", 1)]
    Path("gpu.dat").write_bytes(DatWriter([*events, scheduler(11, "done", "a", 1)]).version_6())
    found = tables(["gpu.dat"], "show-gpu")
    assert times(found, "run") == [("a gfx", 10000), ("b gfx", 3000), ("engine 0:0", 5000)]


def vblanks(*displays):
    """Each display is its first number, the time of that, its period, and the steps that show."""
    events = [
        (round(first_us + step * period_us), (seq + step) % 2**32)
        for seq, first_us, period_us, steps in displays
        for step in steps
    ]
    lines = [line(us, 0, "drm_vblank_event", f"crtc=0, seq={seq}") for us, seq in sorted(events)]
    rows = show(lines)[0]["vblanks"]
    return [(row["rate_hz"] and round(row["rate_hz"]), row["missed"]) for row in rows]


HZ_60, HZ_144, ALL = 1e6 / 60, 1e6 / 144, range(200)
WITH_PAUSES = [*range(50), 70, *range(100, 200)]


@pytest.mark.parametrize(
    "displays, rows",
    [
        ([(1200, 0, HZ_60, ALL), (1203, 8000, HZ_60, ALL)], [(60, 0), (60, 0)]),
        ([(1200, 0, HZ_60, ALL), (1200, 8000, HZ_60, ALL)], [(60, 0), (60, 0)]),
        ([(9, 0, HZ_60, WITH_PAUSES), (900, 50, HZ_144, WITH_PAUSES)], [(60, 49), (144, 49)]),
        ([(2**32 - 60, 0, HZ_60, WITH_PAUSES)], [(60, 49)]),
        ([(1200, 0, HZ_60, ALL), (1205, 5 * HZ_60 + 40, 0, [0])], [(60, 0)]),
        ([(1, 0, 2, ALL)], [(None, None)]),
    ],
    ids=["near", "equal", "pauses", "wrap", "repeat", "impossible"],
)
def test_displays_are_told_apart_by_their_counters(displays, rows):
    assert vblanks(*displays) == rows


def test_an_export_has_a_track_for_each_slot_and_display():
    lines = sample("panfrost-slots.txt") + sample("two-displays.txt", without="sched_switch")
    tables(write_text(lines), "export all.json")
    events = json.loads(Path("all.json").read_text())["traceEvents"]
    names = {event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert {"panfrost-js-0", "panfrost-js-1", "CRTC 0", "CRTC 0 (2)"} <= names
