"""why-late and interrupts: on plants of the QEMU board, and on traces worked out by hand."""
import json
import lzma
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.analysis import ask, ask_all, failure, tables, text
from support.late import PLANTS, planted
from support.programs import DATA, run, sample
from support.sched import captured, line, report_events, write_text

MS = 1_000_000
WHY = "why-late task=control period=50ms"
MISSES = {
    plant: (int(due), int(end))
    for plant, due, end in map(str.split, (DATA / "late/misses.tsv").read_text().splitlines()[1:])
}


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def said(answer):
    return " ".join(answer["notes"])


def causes(answer):
    return pick(answer["tables"]["late_causes"], "kind", "name", "via", "time_ns")


def test_a_slow_start_is_not_called_a_late_cycle():
    shown = "\n".join(text([DATA / "sched" / "hog.v7z.dat"], "why-late periodic"))
    assert "in all 299 cycles" in shown and "late cycles" not in shown
    assert "Where the time of its start went" in shown and "\nIts start\n" in shown


@pytest.mark.parametrize("plant", PLANTS)
def test_each_plant_is_ranked_first(plant):
    profile, given, found, latency = ask_all(
        [planted(plant)], "show-prof", WHY, "why-late control", "latency control threshold=2s"
    )
    due, end = MISSES[plant]
    for answer in (given, found):
        assert causes(answer)[0][:3] == PLANTS[plant]
        assert causes(answer)[0][3] > 0.8 * (end - due)
        assert ("priority inversion" in said(answer)) == (plant == "inversion")
    worst = given["tables"]["late_cycles"][0]
    start = profile["tables"]["profiles"][0]["origin_ns"] + worst["start_ns"]
    assert abs(start - due) < 5 * MS and abs(start + worst["duration_ns"] - end) < 4 * MS
    assert found["tables"]["lateness"][0]["period_ns"] == pytest.approx(50 * MS, rel=0.02)
    assert "100.000%" in said(latency) and "why-late task=" in said(latency)


@pytest.mark.parametrize(
    "path, task, period",
    [
        (planted("healthy"), "control", "50ms"),
        (captured("idle.v6.dat"), "periodic", "16ms"),
        (captured("idle.txt"), "periodic", "16ms"),
        (captured("lost.v6.dat"), "periodic", "8ms"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_nothing_is_accused_where_all_is_well(path, task, period):
    given, found, latency = ask_all(
        [path], f"why-late {task} period={period}", f"why-late {task}", f"latency {task}"
    )
    assert causes(given) == [] and "kept its period" in said(given)
    assert "kept its usual period" in said(found) and "waited" not in said(found)
    assert "why-late" not in said(latency)


def test_captures_of_another_program():
    inversion = ask([sample("causes/priority-inversion.dat.zst")], WHY)
    assert causes(inversion)[0][:3] == ("task", "medium", "logger")
    assert inversion["tables"]["lateness"][0]["late"] == 2
    assert re.search("control waited .* for logger, which medium had preempted", said(inversion))
    storm = ask([sample("causes/hardirq-storm.dat.zst")], WHY)
    assert [cause[:2] for cause in causes(storm)[:2]] == [
        ("unknown", "(unknown)"),
        ("irq", "local_timer"),
    ]
    cycle = next(row for row in storm["tables"]["late_cycles"] if row["kind"] == "irq")
    assert cycle["time_ns"] == pytest.approx(100.9 * MS, abs=MS / 10)


def test_interrupts_agree_with_trace_cmd_in_every_layout():
    Path("io.dat").write_bytes(lzma.decompress(planted("io").read_bytes()))
    reports = {
        f"{flag}.txt": subprocess.check_output(["trace-cmd", "report", "-t", flag, "io.dat"])
        for flag in ("-N", "-l", "-R")
    }
    expected, entries, open_handlers, since = Counter(), Counter(), {0: [], 1: []}, {}
    for ns, cpu, name, fields in report_events(reports["-N.txt"].decode()):
        stack = open_handlers[cpu]
        if not name.endswith(("_entry", "_exit")) or name == "sched_process_exit":
            continue
        if stack:
            expected[stack[-1]] += ns - since[cpu]
        since[cpu] = ns
        if name.endswith("_exit"):
            del stack[-1:]
            continue
        found = re.search(r"name=(.*)|action=(\w+)", fields)
        stack.append(name[:-6] if not found else found[1] or f"softirq {found[2]}")
        entries[stack[-1]] += 1
    for name, report in reports.items():
        Path(f"x{name}").write_bytes(report)
    for path in ("io.dat", *(f"x{name}" for name in reports)):
        shown, late = ask_all([path], "show-interrupts", WHY)
        assert pick(shown["tables"]["interrupts"], "name", "total_ns", "count") == [
            (name, ns, entries[name]) for name, ns in expected.most_common()
        ]
        assert causes(late)[0][:3] == PLANTS["io"]


class Story:
    """A trace in µs. "app" works 100 µs every 10 ms on CPU 0; cycle 10 is the test's to write."""

    DUE = 100_000
    IDS = {"idle": 0, "app": 5, "owner": 6, "other": 7, "worker": 8}

    def __init__(self, **priorities):
        self.events, self.priorities, self.running = [], priorities, {}

    def fields(self, name, prefix=""):
        priority = self.priorities.get(name, 120)
        return f"{prefix}comm={name} {prefix}pid={self.IDS[name]} {prefix}prio={priority}"

    def add(self, us, cpu, event, fields="", flags="d..2"):
        by = self.IDS[self.running.get(cpu, "idle")]
        self.events.append((self.DUE + us, line(self.DUE + us, cpu, event, fields, by, flags)))

    def switch(self, us, state, name, cpu=0):
        last = self.fields(self.running.get(cpu, "idle"), "prev_")
        self.add(
            us, cpu, "sched_switch", f"{last} prev_state={state} ==> {self.fields(name, 'next_')}"
        )
        self.running[cpu] = name

    def wake(self, us, name, cpu=0, to=None, flags="d..2"):
        to = cpu if to is None else to
        for event in ("sched_waking", "sched_wakeup"):
            self.add(us, cpu, event, f"{self.fields(name)} target_cpu={to:03}", flags)

    def interrupt(self, start, end, wakes=None, cpu=0, name="arch_timer"):
        self.add(start, cpu, "irq_handler_entry", f"irq=3 name={name}", "d.h1")
        if wakes:
            self.wake(end, wakes, cpu, flags="d.h1")
        self.add(end, cpu, "irq_handler_exit", "irq=3 ret=handled", "d.h1")

    def begin(self, us=0):
        self.interrupt(us - 1, us, "app")
        self.switch(us, "R", "app")

    def ask(self, command="why-late app period=10ms", resumes=50_000):
        for us in [*range(-90_000, 0, 10_000), *range(resumes, resumes + 90_000, 10_000)]:
            self.running[0] = "idle"
            self.begin(us)
            self.switch(us + 100, "S", "idle")
        return ask(self.write(), command)

    def write(self):
        self.events.sort(key=lambda event: event[0])
        return write_text(text for _, text in self.events)


@pytest.mark.parametrize(
    "owner, other, inverted", [(90, 50, True), (90, 10, False), (10, 5, False), (20, 20, False)]
)
def test_an_inversion_needs_both_to_rank_lower(owner, other, inverted):
    story = Story(app=20, owner=owner, other=other)
    story.switch(-2000, "R", "owner", cpu=1)
    story.switch(-1000, "R", "other", cpu=1)
    story.begin()
    story.switch(100, "S", "idle")
    story.interrupt(20_000, 23_000, cpu=1, name="eth0")
    story.switch(40_000, "S", "owner", cpu=1)
    story.add(41_000, 1, "sched_waking", f"{story.fields('app')} target_cpu=000")
    story.switch(41_010, "S", "idle", cpu=1)
    story.add(41_050, 0, "sched_wakeup", f"{story.fields('app')} target_cpu=000", "d.h2")
    story.switch(41_050, "R", "app")
    story.switch(41_050, "S", "idle")
    answer = story.ask()
    assert causes(answer) == [
        ("task", "other", "owner", 36_900_000),
        ("irq", "eth0", "owner", 3 * MS),
        ("task", "owner", "", MS),
        ("unknown", "(unknown)", "", 50_000),
    ]
    assert answer["tables"]["late_causes"][0]["inversion"] == inverted
    assert ("priority inversion" in said(answer)) == inverted


def test_a_holder_that_has_slept_since_before_the_trace():
    story = Story()
    story.begin()
    story.switch(100, "S", "idle")
    story.interrupt(44_999, 45_000, "owner")
    story.switch(45_000, "R", "owner")
    story.wake(45_000, "app")
    story.switch(45_000, "S", "app")
    story.switch(45_000, "S", "idle")
    assert causes(story.ask()) == [("sleep", "owner", "", 44_900_000)]


@pytest.mark.parametrize(
    "evidence, ended_by, name",
    [
        (None, "arch_timer", "app"),
        (None, "mmc0", "I/O"),
        ("block_bio_queue", "arch_timer", "I/O"),
        ("iowait=1", "arch_timer", "I/O"),
        ("iowait=0", "arch_timer", "app"),
    ],
)
def test_an_uninterruptible_wait_is_io_only_on_evidence(evidence, ended_by, name):
    story = Story()
    story.begin()
    if evidence == "block_bio_queue":
        story.add(50, 0, evidence, "254,0 R 0 + 8 [app]")
    story.switch(100, "D", "idle")
    story.interrupt(44_999, 45_000, "worker", name=ended_by)
    story.switch(45_000, "R", "worker")
    if evidence and "=" in evidence:
        story.add(45_000, 0, "sched_blocked_reason", f"pid=5 {evidence} caller=f+0x1/0x2")
    story.wake(45_000, "app")
    story.switch(45_000, "I", "app")
    story.switch(45_000, "S", "idle")
    answer = story.ask()
    assert causes(answer) == [("sleep", name, "", 44_900_000)]
    assert answer["tables"]["late_causes"][0]["state"] == "uninterruptible wait"


def test_a_late_timer_is_laid_on_the_interrupts_that_held_it_up_and_on_no_others():
    story = Story()
    story.interrupt(5000, 5100, name="eth0")
    for us in range(30_000, 44_000, 1000):
        story.interrupt(us, us + 900, name="eth0")
    story.begin(44_000)
    story.switch(44_100, "S", "idle")
    assert causes(story.ask())[:2] == [
        ("unknown", "(unknown)", "", 30 * MS + 13 * 100_000 + 99_000),
        ("irq", "eth0", "", 14 * 900_000),
    ]


def test_a_pause_is_late_only_against_a_given_period():
    assert causes(Story().ask()) == [("unknown", "(unknown)", "", 50 * MS - 1000)] + [
        ("irq", "arch_timer", "", 1000)
    ]
    assert re.search(
        "kept its usual period.* leaves out 1 pause", said(Story().ask("why-late app"))
    )


def fed(story, us, held_us=0):
    """owner, on CPU 1, is woken by a timer and wakes app."""
    story.interrupt(us - 1, us, "owner", cpu=1)
    story.switch(us + held_us, "R", "owner", cpu=1)
    story.wake(us + held_us, "app", cpu=1, to=0)
    story.switch(us + held_us, "S", "other", cpu=1)
    story.switch(us + held_us, "R", "app")
    story.switch(us + held_us + 100, "S", "idle")


@pytest.mark.parametrize("period", ["period=10ms", ""])
def test_late_input_is_followed_into_the_thread_that_gives_it(period):
    story = Story()
    story.switch(-95_000, "R", "other", cpu=1)
    for us in [*range(-90_000, 1, 10_000), *range(40_000, 90_000, 10_000)]:
        fed(story, us, held_us=0 if us else 35_000)
    answer = ask(story.write(), f"why-late app {period}")
    assert causes(answer) == [("task", "other", "owner", pytest.approx(35 * MS, rel=0.1))]


def test_a_lock_that_spoils_every_period_is_found_without_one():
    story, us = Story(), 0
    story.switch(-1000, "R", "owner", cpu=1)
    for held_us in (11_000, 52_000, 23_000, 94_000, 15_000, 66_000, 37_000, 128_000):
        story.begin(us)
        story.switch(us + 50, "S", "idle")
        story.wake(us + held_us, "app", cpu=1, to=0)
        story.switch(us + held_us, "R", "app")
        story.switch(us + held_us + 50, "S", "idle")
        us += held_us // 10_000 * 10_000 + 10_000
    story.begin(us)
    story.switch(us + 50, "S", "idle", cpu=1)
    assert causes(ask(story.write(), "why-late app n=1"))[0] == ("task", "owner", "", 127_950_000)
    latency = said(ask(["trace.txt"], "latency app threshold=50ms"))
    assert "100.000%" in latency and re.search("within 4 cycles.*why-late", latency)


def test_usual_work_is_no_cause_but_more_of_it_is():
    story = Story()
    story.begin()
    story.interrupt(1000, 3000, name="eth0")
    story.switch(42_000, "S", "idle")
    assert causes(story.ask()) == [("task", "app", "", 39_600_000), ("irq", "eth0", "", 2 * MS)]


def test_blame_takes_interrupts_off_the_task_unless_their_exit_is_missing():
    story = Story()
    story.switch(-500, "R", "other")
    story.wake(0, "app")
    story.add(1000, 0, "softirq_entry", "vec=3 [action=NET_RX]", "..s1")
    story.interrupt(2000, 2500, name="eth0 rx")
    story.add(4000, 0, "softirq_exit", "vec=3 [action=NET_RX]", "..s1")
    story.add(5000, 0, "ipi_entry", "(Function call interrupts)", "d.h1")
    story.add(5100, 0, "ipi_exit", "(Function call interrupts)", "d.h1")
    story.add(6000, 0, "irq_handler_entry", "irq=9 name=lost", "d.h1")
    story.switch(7000, "S", "app")
    story.switch(7100, "S", "idle")
    holders = story.ask("blame app threshold=1ms")["tables"]["holders"]
    assert pick(holders, "name", "pid", "count", "total_ns") == [
        ("other", 7, 1, 3_900_000),
        ("softirq NET_RX", None, 1, 2_500_000),
        ("eth0 rx", None, 1, 500_000),
        ("ipi", None, 1, 100_000),
    ]
    assert "no task named" in failure(["trace.txt"], "latency task=ipi")


def test_what_cannot_be_told_is_said():
    assert "no flags column" in said(ask([captured("hog.report.txt")], "why-late periodic"))
    hog, slow = ask_all([captured("hog.v6.dat")], "why-late 195", "why-late periodic period=40ms")
    assert "never rests" in said(hog) and hog["tables"]["lateness"][0]["late"] is None
    assert "usually woken every 16.0" in said(slow)
    assert "no interrupt events" in failure([captured("hog.v6.dat")], "show-interrupts")
    assert "period=0: expected" in failure([captured("hog.v6.dat")], "why-late periodic period=0")
    story = Story()
    story.add(900_000, 1, "tracing_mark_write", "the end")
    assert "done or stuck" in said(story.ask())


def test_a_deadline_may_be_shorter_than_the_period():
    story = Story()
    story.switch(-500, "R", "other")
    story.interrupt(-1, 0, "app")
    story.switch(3000, "S", "app")
    story.switch(3100, "S", "idle")
    assert causes(story.ask(resumes=10_000)) == []
    assert causes(ask(["trace.txt"], "why-late app period=10ms deadline=2ms")) == [
        ("task", "other", "", 3 * MS)
    ]


def test_the_chain_is_on_the_page_and_interrupts_in_the_export():
    text([planted("inversion")], "report x.html task=control period=50ms", "export x.json")
    page = Path("x.html").read_text()
    assert "a priority inversion" in page and "waiting for logger" in page
    spans = Counter()
    for event in json.loads(Path("x.json").read_text())["traceEvents"]:
        if event.get("cat") == "irq":
            spans[event["name"]] += round(event["dur"] * 1000)
    shown = tables([planted("inversion")], "show-interrupts")["interrupts"]
    assert spans.most_common() == pick(shown, "name", "total_ns")
    assert "I/O wait" in run("analyze", "-c", "task-states reader", planted("io")).stdout


def test_the_worst_frame_is_followed_into_the_thread_that_held_the_lock():
    run_files = [DATA / "late" / "cpp-lock"]
    frames, worst, by_id = ask_all(
        run_files, "chain-latency", "critical-path worst", "critical-path id=1025"
    )
    slowest = max(frames["tables"]["chain_frames"], key=lambda row: row["end_to_end_ns"])
    assert (slowest["frame"], slowest["frame_id"]) == (22, 1025)
    assert worst["tables"] == by_id["tables"]
    stages = worst["tables"]["critical_path"]
    assert sum(row["wait_ns"] + row["work_ns"] for row in stages) == slowest["end_to_end_ns"]
    blockers = [row for row in worst["tables"]["blocked_by"] if row["name"] == "infer"]
    assert pick(blockers, "thread", "span")[0] == ("updater", "reload_model")
    (infer,) = [row for row in stages if row["name"] == "infer"]
    assert sum(row["time_ns"] for row in blockers) == infer["blocked_ns"]
    assert re.search("frame 1025.* updater.* reload_model", said(worst))
    assert "no frame has the id 1007" in failure(run_files, "critical-path id=1007")
