"""What the gate promises: it passes only what it has measured, and says why where it cannot."""
import json
import shutil
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from pytest import approx

from support.analysis import ask
from support.programs import DATA, run
from support.results import profiled, rendered, write_results
from support.verdicts import TRAILER, around, gate, outcomes, pair, said, timed

STOPPED = "-duration stopped it"
CRASH = {"status": "failed", "failed_by": "workload", "error": "exit status 139"}
LOST = {"status": "failed", "failed_by": "board", "error": "the link was lost"}


def row_of(answer):
    return answer["tables"]["verdict"][0]


def junit(paths, *flags, status=0):
    """The element inside the one test case."""
    path = paths[0].parent / f"{paths[0].name}.xml"
    run("analyze", *flags, "-c", f"verdict junit={path}", *paths, status=status)
    (case,) = ET.parse(path).iter("testcase")
    return case[0]


def left_open(paths, kind, words, *flags, limit=5):
    """The gate is undecided, and the table, the sentences and JUnit give one reason."""
    path = paths[0].parent / f"{paths[0].name}.xml"
    answer = gate(paths, limit, 4, *flags, "-c", f"verdict junit={path}")
    row = row_of(answer)
    assert (row["verdict"], row["reason_kind"], row["gate"]) == ("inconclusive", kind, "undecided")
    assert words in row["reason"] and row["reason"] in said(answer)
    assert row["reason"] in ET.parse(path).find(".//error").get("message")
    return row


def sides(directory, a, b, **settings):
    return [write_results(directory / "results", {"w": {"A": a, "B": b}}, **settings)]


def commands(seconds, turn=0, **record):
    return [{**timed(value), **record} for value in around(seconds, turn)]


def spans(count, each_us):
    events = [
        {"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": i * each_us, "dur": each_us}
        for i in range(count)
    ]
    return json.dumps({"traceEvents": events})


def pipeline(count, interval_ms):
    """A log of GStreamer's core tracer, for a source, a filter and a sink."""
    lines = []
    for i in range(count):
        ns = i * interval_ms * 1000000
        head = f"0:00:{ns / 1e9:012.9f} 7 0x1 TRACE GST_TRACER :0:: "
        lines += [
            f"{head}element-latency, element-id=(string)0x2, element=(string)filter, "
            f"src=(string)src, time=(guint64)1000, ts=(guint64){ns};",
            f"{head}latency, src-element-id=(string)0x3, src-element=(string)source, "
            "src=(string)src, sink-element-id=(string)0x4, sink-element=(string)sink, "
            f"sink=(string)sink, time=(guint64)2000, ts=(guint64){ns};",
        ]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "a, b, kind, words",
    [
        ([100] * 5, [100] * 5, "too_few_runs", "at least 6"),
        (around(100), [80, 120] * 4, "noise", "scatter"),
        (around(100), [*around(100)[:7], None], "missing_runs", "only 7 of 8"),
        (commands(1), [timed(-1)] * 8, "not_positive", "not above zero"),
    ],
)
def test_whatever_is_inconclusive_has_a_reason(tmp_path, a, b, kind, words):
    left_open(sides(tmp_path, a, b), kind, words)


def test_what_is_decided_has_none(tmp_path):
    for fps, status in (100, 0), (110, 0), (90, 3):
        row = row_of(gate(sides(tmp_path, *pair(fps).values()), 5, status))
        assert (row["reason"], row["reason_kind"]) == (None, None)


@pytest.mark.parametrize("stopped", [range(8), [3]])
def test_a_time_that_a_timer_set_is_never_judged(tmp_path, stopped):
    b = commands(2, 3)
    for index in stopped:
        b[index]["untimed"] = STOPPED
    paths = sides(tmp_path, commands(2), b)
    for flags in [], ["-no-check"]:
        row = left_open(paths, "untimed", STOPPED, *flags)
        assert (row["change_pct"], row["low_pct"], row["runs_to_settle"]) == (None, None, None)


def test_nor_is_what_only_restates_the_timer(tmp_path):
    figures = {"elapsed_ns": 2e9, "energy_j": 9, "cpu_load_pct": 100, "peak_celsius": 60}
    a, b = (
        commands(2, untimed=STOPPED, metrics=figures, texts=[spans(count, 70000 // count)])
        for count in (70, 10)
    )
    assert left_open(sides(tmp_path, a, b), "untimed", STOPPED)["metric"] == "elapsed_ns"
    chosen = sides(tmp_path, a, b, metric="span_total_ns")
    left_open(chosen, "untimed", "sum of times")
    gate(chosen, 5, 0, "-no-check")


@pytest.mark.parametrize(
    "metric, record",
    [
        ("fps", lambda rate: {"texts": [rendered(rate, round(2 * rate))]}),
        ("buffers_per_s", lambda rate: {"texts": [pipeline(round(2 * rate), 700 / rate)]}),
        ("score", lambda rate: {**timed(2, score=rate), "higher_is_better": ["score"]}),
    ],
)
def test_the_work_done_is_judged_instead(tmp_path, metric, record):
    def side(rate):
        return [{**timed(2), "untimed": STOPPED, **record(rate + i % 2)} for i in range(6)]

    answer = gate(sides(tmp_path, side(70), side(10)), 5, 3)
    row = row_of(answer)
    assert (row["metric"], row["higher_is_better"]) == (metric, True)
    assert row["change_pct"] == approx(-85, abs=1) and "Elapsed time is not judged" in said(answer)


def test_causes_under_a_timer_are_for_equal_work(tmp_path):
    def side(count):
        texts = [spans(count, 70000 // count)]
        record = {**timed(2, score=count), "higher_is_better": ["score"], "texts": texts}
        return [{**record, "untimed": STOPPED}] * 6

    answer = gate(sides(tmp_path, side(70), side(10)), 5, 3)
    (cause,) = answer["tables"]["causes"]
    assert (cause["count_b"], cause["delta_ns"]) == (70, 70 * (7 - 1) * 10**6)
    assert "B taken 7.00 times" in said(answer) and "in doubt" not in said(answer)


def replayed(**changes):
    return {"texts": [rendered(100.0)], "renderer": "llvmpipe", **changes}


def line(*lines):
    return {"commands": list(lines)}


UNLIKE = [
    ({"texts": [rendered(100.0, 30)]}, "frame count"),
    ({"trace_sha256": "cd" * 32}, "trace hash"),
    ({"collectors": ["ftrace"]}, "collectors"),
    (line("glretrace -b --loop=3 [[trace-file]]"), "--loop 3"),
    (line("glretrace -b --driver null [[trace-file]]"), "--driver null"),
    (line("glretrace [[trace-file]]"), "replay flags"),
    (line("./wrapper.sh -b --new-flag [[trace-file]]"), "--new-flag"),
]


@pytest.mark.parametrize("change, words", UNLIKE)
def test_unlike_work_is_not_comparable(tmp_path, change, words):
    usual, other = [replayed()] * 6, [replayed(**change)] * 6
    left_open(sides(tmp_path, usual, other), "unlike_work", words)
    left_open(sides(tmp_path, other[:1] + usual[1:], usual), "unlike_work", "w on A differ")
    assert words in said(gate(sides(tmp_path, usual, other), 5, 0, "-no-check"))


def test_it_neither_fails_the_gate_nor_joins_the_mean(tmp_path):
    unlike = {"A": [replayed()] * 8, "B": [replayed(texts=[rendered(50.0, 30)])] * 8}
    workloads = {"odd": unlike, "one": pair(100), "two": pair(100)}
    answer = gate([write_results(tmp_path, workloads)], 5, 4)
    assert outcomes(answer) == ["inconclusive", "same", "same"] and "odd: B against" in said(answer)
    assert answer["tables"]["geomean"][0]["workloads"] == 2
    gate([write_results(tmp_path, workloads, no_check=True)], 5, 3)


def test_profilers_must_be_alike_where_they_touch_the_metric(tmp_path):
    profile = profiled(100.0, [("glClear", 5000)])
    clean = [replayed(texts=[rendered(100.0, 1)])] * 6
    cpu = [replayed(texts=[profile], **line("glretrace --pcpu x"))] * 6
    both = [replayed(texts=[profile], **line("glretrace --pcpu --pgpu x"))] * 6
    left_open(sides(tmp_path, cpu, clean), "unlike_work", "under profiling for w on A alone")
    left_open(sides(tmp_path, cpu, both), "unlike_work", "profiling flags")
    passes = line("glretrace -b x", "glretrace --pcpu x")
    gate(sides(tmp_path, clean, [{"texts": [rendered(100.0, 1), profile], **passes}] * 6), 5, 0)


def test_a_renderer_may_differ_between_sides_only(tmp_path):
    other = [replayed(renderer="softpipe")] * 6
    gate(sides(tmp_path, [replayed()] * 6, other), 5, 0)
    left_open(sides(tmp_path, [replayed()] * 6, [replayed()] + other[1:]), "unlike_work", "render")


@pytest.mark.parametrize(
    "command",
    [
        "taskset -c 0 nice -n 5 /opt/eglretrace --benchmark [[trace-file]]",
        "env -u DISPLAY apitrace replay -b --no-context-check [[trace-file]]",
        "glretrace -b [[trace-file]] | tee -a log; wc -l log",
    ],
)
def test_other_programs_have_no_replay_flags(tmp_path, command):
    paths = sides(tmp_path, [replayed()] * 6, [replayed(**line(command))] * 6)
    assert not run("analyze", "-fail-above=5", *paths).stderr


def test_collectors_of_version_1_are_known_by_their_files(tmp_path):
    paths = sides(tmp_path, commands(1), commands(1, captures=["kernel.dat"]))
    shutil.copy(DATA / "sched" / "hog.v7z.dat", paths[0] / "kernel.dat")
    left_open(paths, "unlike_work", "collectors: none on A, but ftrace on B")


@pytest.mark.parametrize(
    "a, b, words",
    [
        (spans(70, 100), spans(10, 100), "70 spans on a, but 10 on b"),
        (spans(70, 100), spans(50, 140), "70 spans on a, but 50 on b"),
        (pipeline(100, 10), pipeline(10, 10), "100 buffers in a run on a, but 10 on b"),
        (spans(70, 100), spans(60, 100), None),
        (pipeline(20, 50), pipeline(100, 10), None),
    ],
    ids=["fewer spans", "spans in equal time", "a stall", "spans saved", "a faster pipeline"],
)
def test_plain_captures_show_how_much_was_done(tmp_path, a, b, words):
    for name, text in ("a", a), ("b", b):
        (tmp_path / name).mkdir()
        for i in range(4):
            (tmp_path / name / f"{name}.20240131-12000{i}.txt").write_text(text)
    paths = [tmp_path / "a", tmp_path / "b"]
    if words:
        left_open(paths, "unlike_work", words)
    else:
        assert outcomes(gate(paths, 5, 0)) == ["better"]


@pytest.mark.parametrize("metric", ["buffers_per_s", "elapsed_ns"])
def test_fewer_buffers_make_no_metric_better(tmp_path, metric):
    a, b = (commands(count / 100, texts=[pipeline(count, 10)]) for count in (100, 10))
    rows = gate(sides(tmp_path, a, b, metric=metric), 5, 4)["tables"]["verdict"]
    assert len(rows) > 2 and {row["reason_kind"] for row in rows} == {"unlike_work"}


def test_plain_captures_show_what_else_was_traced(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for directory in paths:
        directory.mkdir()
        for i in range(4):
            (directory / f"cam.20240131-12000{i}.log").write_text(pipeline(20, 10))
    gate(paths, 5, 0)
    for i in range(4):
        (paths[0] / f"cam.20240131-12000{i}.json").write_text(spans(5, 100))
    left_open(paths, "unlike_work", "spans were traced on a alone")


def ticks(milliseconds, **record):
    return [{"trace_sha256": None, "metrics": {"elapsed_ns": milliseconds * 10**6}, **record}] * 6


@pytest.mark.parametrize("record", [{"timer_step_ns": 10**7}, {}], ids=["recorded", "inferred"])
def test_an_interval_is_never_narrower_than_the_timers_step(tmp_path, record):
    def timed_as(a, b):
        return sides(tmp_path, ticks(a, **record), ticks(b, **record))

    row = left_open(timed_as(50, 50), "coarse_timer", "busybox")
    assert (row["low_pct"], row["high_pct"]) == approx((100 * 45 / 55 - 100, 100 * 55 / 45 - 100))
    assert "steps of 10" in row["reason"] and row["runs_to_settle"] is None
    assert left_open(timed_as(100, 110), "coarse_timer", "timer")["p"] is None
    left_open(timed_as(0, 0), "coarse_timer", "timer")
    assert outcomes(gate(timed_as(5000, 5000), 1, 0)) == ["same"]

    answer = gate(timed_as(0, 100), 5, 3)
    assert row_of(answer)["low_pct"] == approx(100 * 95 / 10 - 100) and "busybox" in said(answer)
    assert outcomes(gate(timed_as(100, 0), 5, 0)) == ["better"]
    scattered = [ticks(ms, **record)[0] for ms in (100, 300, 100, 400, 200, 500)]
    assert "busybox" in said(gate(sides(tmp_path, ticks(50, **record), scattered), 5, 3))


def test_a_fine_timer_goes_unmentioned(tmp_path):
    answer = gate(sides(tmp_path, *(commands(0.05, t, timer_step_ns=1) for t in (0, 3))), 5, 0)
    assert outcomes(answer) == ["same"] and "timer" not in said(answer)


def test_failed_runs_keep_the_gate_from_passing_whatever_they_left(tmp_path):
    b = around(100) + [{**CRASH, "texts": [rendered(100.0)]}]
    b[0] = LOST
    paths = sides(tmp_path, around(100) + [100], b)
    row = left_open(paths, "failed_runs", "2 of 9 runs failed on B (exit status 139)")
    assert (row["runs_b"], row["failed_a"], row["failed_b"]) == (7, 0, 2)
    left_open(sides(tmp_path, around(100), [CRASH] * 3), "failed_runs", "5 more were not made")


@pytest.mark.parametrize(
    "b, element",
    [
        ([CRASH] * 8, "error"),
        ([{"status": "failed", "error": "of version 1"}] * 8, "error"),
        ([CRASH] + around(100)[1:], "error"),
        ([CRASH] + around(80)[1:], "failure"),
        ([LOST] + around(100)[1:], "skipped"),
    ],
)
def test_a_crash_is_no_skip_even_without_a_gate(tmp_path, b, element):
    assert junit(sides(tmp_path, around(100), b)).tag == element


@pytest.mark.parametrize(
    "run_name, failed",
    [
        ("w.trace.20240131-12000{}", ["failed.prof", "failed.err"]),
        ("w.trace.20240131-12000{}", ["failed.out"]),
        ("w.trace.00{}", ["failed.prof", "failed.sensors"]),
        ("tests.failed.trace.20240131-12000{}", ["board.failed.prof"]),
    ],
)
def test_loose_files_of_a_failed_run_are_no_sample(tmp_path, run_name, failed):
    paths = [tmp_path / "a", tmp_path / "b"]
    for directory in paths:
        directory.mkdir()
        for i, fps in enumerate(around(100)):
            (directory / f"{run_name.format(i)}.prof").write_text(rendered(fps))
    gate(paths, 5, 0)
    for suffix in failed:
        path = paths[1] / f"{run_name.format(9)}.{suffix}"
        path.write_text(rendered(100.0) * 4 if suffix.endswith("prof") else "words\n")
    assert left_open(paths, "failed_runs", "1 of 9 runs failed on b")["runs_b"] == 8


def test_a_failed_file_opens_but_is_not_judged(tmp_path):
    for name in "w.001.prof", "w.002.failed.prof":
        (tmp_path / name).write_text("".join(map(rendered, around(100))))
    assert ask([tmp_path / "w.002.failed.prof"], "show-prof")["tables"]
    left_open(sorted(tmp_path.iterdir()), "failed_runs", "from a run that failed")


def test_a_plain_run_without_the_metric_is_missing(tmp_path):
    for side in "ab":
        (tmp_path / side).mkdir()
        for i in range(5):
            text = pipeline(1 if (side, i) == ("b", 2) else 20, 10)
            (tmp_path / side / f"cam.20240131-12000{i}.log").write_text(text)
    left_open([tmp_path / "a", tmp_path / "b"], "missing_runs", "1 of 5 runs on b have no")


def test_the_folders_of_two_sides_keep_what_their_manifest_knows(tmp_path):
    (results,) = sides(tmp_path, around(100), [CRASH] + around(100)[1:])
    folders = [results / "side0", results / "side1"]
    assert not left_open(folders, "failed_runs", "exit status 139")["other_time"]
    sides(tmp_path, *[commands(2, untimed=STOPPED, texts=[spans(9, 100)])] * 2)
    left_open(folders, "untimed", STOPPED)


def wander(seed, mean):
    """Thirty runs with 2% of noise, each keeping 0.9 of the one before."""
    draws = np.random.default_rng(seed).normal(0, 0.02, 30)
    for i in range(1, 30):
        draws[i] = 0.9 * draws[i - 1] + np.sqrt(1 - 0.81) * draws[i]
    return list(mean * np.exp(draws - draws.mean()))


def test_drift_widens_the_interval_and_two_boards_are_named(tmp_path):
    a, b = wander(1, 100), wander(2, 98)
    boards = [{"name": name, "device": name.lower() + "-board"} for name in "AB"]
    paths = [write_results(tmp_path / "drift", {"w": {"A": a, "B": b}}, sides=boards)]
    drifting = left_open(paths, "dependent_rounds", "drift", limit=2)
    assert (drifting["other_board"], drifting["other_time"]) == (True, False)
    notes = said(ask(paths, "verdict"))
    assert "different boards, a-board and b-board" in notes and "is widened" in notes

    order = np.random.default_rng(0).permutation(30)
    answer = ask(sides(tmp_path, *([side[i] for i in order] for side in (a, b))), "verdict")
    shuffled = row_of(answer)
    assert (shuffled["verdict"], shuffled["widened_by"]) == ("worse", 1)
    assert "did not share" not in said(answer)
    widths = [np.log((100 + r["high_pct"]) / (100 + r["low_pct"])) for r in (drifting, shuffled)]
    assert widths[0] / widths[1] == approx(drifting["widened_by"])
    assert drifting["change_pct"] == approx(shuffled["change_pct"])


def test_a_before_and_an_after_are_said_to_share_no_time(tmp_path):
    paths = [tmp_path / "before", tmp_path / "after"]
    for directory, runs in zip(paths, (wander(1, 100), wander(2, 98))):
        board = [{"name": "board", "device": directory.name, "board": "root@rpi"}]
        write_results(directory, {"w": {"board": runs}}, sides=board)
    row = left_open(paths, "dependent_rounds", "drift", limit=2)
    assert (row["other_board"], row["other_time"]) == (False, True)
    assert "did not share a time:" in junit(paths).text


def test_a_drift_of_both_sides_together_is_harmless(tmp_path):
    weather = np.array(wander(3, 1))
    for name, mean in ("a", 100), ("b", 90):
        runs = mean * weather * np.random.default_rng(mean).normal(1, 0.002, 30)
        (tmp_path / name).write_text("".join(rendered(float(fps)) for fps in runs))
    assert row_of(gate([tmp_path / "a", tmp_path / "b"], 5, 3))["widened_by"] == 1


def test_an_interval_inside_the_margin_is_the_same(tmp_path):
    paths = sides(tmp_path, [100] * 8, around(99.6))
    row = row_of(gate(paths, 5, 0))
    assert row["high_pct"] < 0 and row["verdict"] == "same"
    assert junit(paths).tag == "system-out"
    assert outcomes(ask(paths, "verdict same=0.1")) == ["worse"]
    assert "more than 0.1% worse" in junit(paths, "-fail-above=0.1", status=3).get("message")


def test_two_directories_of_one_command_each_meet(tmp_path):
    old = write_results(tmp_path / "old", {"wc": {"board": commands(1, **line("wc -l x"))}})
    new = write_results(tmp_path / "new", {"grep": {"board": commands(2, **line("grep -c . x"))}})
    answer = gate([old, new], 5, 3)
    (row,) = answer["tables"]["verdict"]
    assert (row["workload"], row["change_pct"]) == ("wc and grep", approx(100))
    assert "flags" not in said(answer)


def test_two_traces_meet_only_if_a_hash_can_tell_them_apart(tmp_path):
    def directories(*trailers):
        for name, trailer in zip("ab", trailers):
            (tmp_path / name).mkdir(exist_ok=True)
            for i, fps in enumerate(around(100)):
                (tmp_path / name / f"{name}.trace.{i}").write_text(rendered(fps) + trailer)
        return [tmp_path / "a", tmp_path / "b"]

    one, other = (f"{TRAILER}TRACE_SHA256: {digit * 64}\n" for digit in "12")
    gate(directories(one, one), 5, 0)
    left_open(directories(one, other), "unlike_work", "trace hash")
    assert "b has no runs" in said(gate(directories("", ""), 5, 4))


@pytest.mark.parametrize(
    "key, label",
    [
        ("wakeup_p99_ns:Xorg", "p99 wakeup latency of Xorg"),
        ("cpu_total_ns", "total CPU time"),
        ("energy_j:hwmon0", "energy of hwmon0"),
        ("own_figure", "own figure"),
    ],
)
def test_sentences_have_labels_for_keys(tmp_path, key, label):
    a, b = ([timed(1, **{key: value}) for value in around(mean)] for mean in (100, 200))
    assert f"B is worse than A: {label} +100" in said(
        ask(sides(tmp_path, a, b, metric=key), "verdict")
    )
