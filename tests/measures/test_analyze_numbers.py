"""analyze's figures, against the samples' own table and against plain Python."""
import math
import random
import statistics
from fractions import Fraction

import pytest
from pytest import approx

from support.analysis import Call, ask, ask_all, failure, grouped, read_profile, tables, text
from support.analysis import times, total, write_profile
from support.programs import DATA, run, sample

US, MS = 1000, 1000000


def percentile(values, percent):
    values = sorted(values)
    rank = Fraction((len(values) - 1) * percent, 100)
    low, high = values[math.floor(rank)], values[math.ceil(rank)]
    return math.floor(low + (high - low) * (rank % 1) + Fraction(1, 2))


def random_frames(seed, count):
    rng = random.Random(seed)
    return [
        [
            call
            for _ in range(rng.randrange(1, 12))
            for program in [rng.randrange(5)]
            for call in (
                Call("glUniform1f", rng.randrange(3), None, program, -1),
                Call("glEnable", 70, None, program, -1),
                Call(
                    "glDrawArrays", int(rng.lognormvariate(9, 2)), rng.randrange(9999), program, 7
                ),
                Call(f"glRare{rng.randrange(40)}", rng.choice([5, 3 * 10**6]), None, program, -1),
            )
        ]
        for _ in range(count)
    ]


@pytest.fixture(scope="module", params=["long", "glmark2.A.both0.txt", "glmark2.tail.txt"])
def profile(request, tmp_path_factory):
    """The long one is enough to be split among threads."""
    if request.param == "long":
        frames = [[Call("glFinish", 5 * 10**9)], *random_frames(1, 2300)]
        path = write_profile(tmp_path_factory.mktemp("long") / "long.prof", frames)
    elif (DATA / "apitrace" / request.param).exists():
        path = DATA / "apitrace" / request.param
    else:
        path = sample("apitrace/" + request.param)
    return path, *read_profile(path)


def test_calls(profile):
    path, frames, _ = profile
    by_name = grouped(frames, "name")
    means = tables([path], "show-calls")["calls"]
    medians = {row["name"]: row for row in tables([path], "show-calls s=byGPUMedian")["calls"]}
    assert sorted(row["name"] for row in means) == sorted(by_name)
    assert means == sorted(means, key=lambda row: (-row["cpu_mean_ns"], row["name"]))
    for row in means:
        assert row["count"] == len(by_name[row["name"]])
        for clock in ("cpu", "gpu"):
            values = times(by_name[row["name"]], clock)
            found = [row[f"{clock}_{key}_ns"] for key in ("total", "max", "mean")]
            found.append(medians[row["name"]][f"{clock}_median_ns"])
            if values:
                mean = sum(values) / len(values)
                assert found == [sum(values), max(values), mean, percentile(values, 50)]
            else:
                assert found == [None] * 4


def test_call_stats(profile):
    path, frames, _ = profile
    everything = [call for calls in frames for call in calls]
    chosen = [call for call in everything if call.name.startswith(("glDraw", "glEnable"))]
    for row in tables([path], "call-stats f=(?i)^GL(draw|enable)")["call_stats"]:
        values = times(chosen, row["clock"])
        assert (row["count"], row["min_ns"]) == (len(values), min(values))
        assert row["stddev_ns"] == approx(statistics.stdev(values))
        assert row["share_pct"] == approx(100 * sum(values) / total(everything, row["clock"]))


def test_frames(profile):
    path, frames, spans = profile
    expected = [
        (number, len(calls), total(calls, "cpu"), total(calls, "gpu"), span, span is None)
        for number, (calls, span) in enumerate(zip(frames, spans + [None]))
        if calls
    ]
    expected.sort(key=lambda row: 1 if row[3] is None else -row[3])
    rows = tables([path], "show-frames s=byGPUTotal")["frames"]
    keys = ("frame", "calls", "cpu_total_ns", "gpu_total_ns", "frame_ns", "partial")
    assert [tuple(row[key] for key in keys) for row in rows] == expected


@pytest.mark.parametrize("first", [0, 7])
def test_frame_stats(profile, first):
    path, frames, spans = profile
    spans = spans[first:]
    answer = tables([path], f"range {first}-", "frame-stats n=0")
    (stats,) = answer["frame_stats"]
    assert (stats["frames"], stats["frame_clock"]) == (len(spans), "cpu_span")
    assert stats["fps"] == approx(1e9 * len(spans) / sum(spans))
    for percent in (50, 95, 99):
        assert stats[f"p{percent}_ns"] == percentile(spans, percent)
    for key, one_in in (("low_1pct_fps", 100), ("low_01pct_fps", 1000)):
        slowest = sorted(spans)[-math.ceil(len(spans) / one_in) :]
        assert stats[key] == approx(1e9 / statistics.mean(slowest))
    bound = [total(c, "gpu") > total(c, "cpu") for c in frames[first:-1] if times(c, "gpu")]
    assert stats["gpu_bound_frames"] == sum(bound)
    assert stats["cpu_bound_frames"] == len(bound) - sum(bound)
    hitches = set()
    for index, span in enumerate(spans):
        start = max(0, min(index - 10, len(spans) - 21))
        if span > 2 * statistics.median(spans[start : start + 21]):
            hitches.add(first + index)
    assert {row["frame"] for row in answer["hitches"]} == hitches


def test_programs(profile):
    path, frames, _ = profile
    counted = any(call.pixels for calls in frames for call in calls)
    by_program = grouped(frames, "program")
    rows = tables([path], "show-programs")["programs"]
    assert sorted(row["program"] for row in rows) == sorted(by_program)
    for row in rows:
        calls = by_program[row["program"]]
        pixels = sum(max(call.pixels, 0) for call in calls)
        assert row["draws"] == sum(call.name in ("glClear", "glDrawArrays") for call in calls)
        assert row["cpu_total_ns"] == total(calls, "cpu")
        assert row["gpu_total_ns"] == total(calls, "gpu")
        assert row["pixels"] == (pixels if counted else None)
        assert row["gpu_per_pixel_ns"] == (total(calls, "gpu") / pixels if pixels else None)


def published_rows():
    lines = sample("apitrace/README.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return [row for row in rows if len(row) == 11 and row[0].endswith(".txt")]


def test_published_values():
    rows = published_rows()
    assert len(rows) > 25
    commands = ["show-prof", "show-prof implausible=keep", "show-calls s=byCPUTotal n=3"]
    commands += ["show-frames s=byCPUTotal", "show-frames s=byGPUTotal"]
    for name, frames, calls, tail, cpu, raw, sane, top, by_cpu, by_span, by_gpu in rows:
        prof, kept, names, cpu_frames, gpu_frames = (
            answer["tables"] for answer in ask_all([sample("apitrace/" + name)], *commands)
        )
        (prof,) = prof["profiles"]
        assert f"{prof['frames']} {prof['calls']}" == f"{frames} {calls}", name
        assert prof["partial_frame_calls"] == int(tail), name
        assert prof["cpu_total_ns"] == (int(cpu) or None), name
        assert f"{prof['gpu_total_ns'] or 0} ({prof['implausible_gpu_rows']})" == sane, name
        assert kept["profiles"][0]["gpu_total_ns"] == (int(raw) or None), name
        if top != "-":
            assert ", ".join(f"{r['name']} {r['cpu_total_ns']}" for r in names["calls"]) == top
            assert "{frame}: {cpu_total_ns}".format(**cpu_frames["frames"][0]) == by_cpu, name
            slowest = max(cpu_frames["frames"], key=lambda row: row["frame_ns"] or 0)
            assert "{frame}: {frame_ns}".format(**slowest) == by_span, name
        if by_gpu != "-":
            assert "{frame}: {gpu_total_ns}".format(**gpu_frames["frames"][0]) == by_gpu, name


def test_frame_times_from_rendering_finished():
    path = sample("apitrace/gears.frametimes.txt")
    ends = [int(line.split()[1]) for line in path.open() if line.startswith("rendering_")]
    (stats,) = tables([path], "frame-stats")["frame_stats"]
    assert (stats["frame_clock"], stats["frames"]) == ("finish", 299)
    assert stats["p50_ns"] == percentile([b - a for a, b in zip(ends, ends[1:])], 50)
    assert stats["cpu_bound_frames"] is None


def test_table_of_frames_and_benchmark_runs():
    path = DATA / "apitrace/metrics.frames.txt"
    cells = [line.split("\t") for line in path.open() if line.startswith("frame")]
    rows = sorted(tables([path], "show-frames")["frames"], key=lambda row: row["frame"])
    assert [row["cpu_total_ns"] for row in rows[:120]] == [int(c[2]) for c in cells[:120]]
    assert {row["calls"] for row in rows} == {None}
    assert "lists no calls" in failure([path], "show-calls")

    path = sample("apitrace/bench/A.txt")
    runs = tables([path], "show-prof")["runs"]
    assert [row["fps"] for row in runs] == [float(line.split()[-2]) for line in path.open()]
    assert "benchmark run" in failure([path], "frame-stats")


def test_unmeasured_rows_are_no_samples_but_zero_is_one():
    calls = [Call("glClear", 30, 0), Call("glClear", None, 60), Call("glFlush", 10)]
    rows = tables([write_profile("a", [calls])], "show-calls")["calls"]
    assert [(r["count"], r["cpu_mean_ns"], r["gpu_mean_ns"]) for r in rows] == [
        (2, 30, 30),
        (1, 10, None),
    ]


def test_implausible_rows_come_back_for_one_command_only():
    write_profile(
        "a", [[Call("glClear", 5, 10**12), Call("glClear", 5, -3), Call("glClear", 5, 8)]]
    )
    assert tables(["a"], "show-calls implausible=keep")["calls"][0]["gpu_total_ns"] == 10**12 + 5
    assert tables(["a"], "show-calls implausible=keep", "show-calls")["calls"][0]["gpu_max_ns"] == 8


def test_sums_that_would_overflow_are_refused():
    write_profile("cpu", [[Call("glFinish", 2**62)]])
    assert "more than 2^60" in failure(["cpu"], "show-calls")
    write_profile("gpu", [[Call("glClear", 5, 2**63 - 1), Call("glClear", 5, 2**63 - 1)]])
    assert tables(["gpu"], "show-prof")["profiles"][0]["implausible_gpu_rows"] == 2
    assert "more than 2^60" in failure(["gpu"], "show-calls implausible=keep")


def steady(count, draw_ns=MS, draws=2, program=3):
    frame = [Call("glBindTexture", 100, None, program)]
    return [frame + [Call("glDrawArrays", draw_ns, 50 * US, program)] * draws] * count


def test_a_hitch_names_its_calls_and_a_slower_scene_is_none():
    frames = steady(40) + steady(40, 5 * MS)
    frames[12] = frames[12] + [Call("glCompileShader", 30 * MS), Call("glLinkProgram", 9 * MS)]
    answer = tables([write_profile("a", frames)], "frame-stats")
    assert [row["frame"] for row in answer["hitches"]] == [12]
    assert [(row["name"], row["excess_ns"]) for row in answer["hitch_calls"]] == [
        ("glCompileShader", 30 * MS),
        ("glLinkProgram", 9 * MS),
    ]
    assert tables(["a"], "frame-stats hitch=50")["hitches"] == []


def test_start_up_is_called_that():
    answer = ask([DATA / "apitrace/es2.cpu.txt"], "frame-stats")
    assert "start-up" in answer["tables"]["hitches"][0]["causes"]
    assert any("Frame 0" in note and "range 1-" in note for note in answer["notes"])


def test_an_empty_frame_has_no_time_but_counts_for_fps():
    write_profile("a", steady(3) + [[]] + steady(3), swap_ns=MS)
    (stats,) = tables(["a"], "frame-stats")["frame_stats"]
    assert (stats["frames"], stats["p50_ns"]) == (7, 3 * MS + 100)
    assert tables(["a"], "show-frames")["frames"][-1]["frame_ns"] is None


def test_a_program_id_that_may_be_reused_is_marked():
    frames = steady(2) + [[Call("glDeleteProgram", 50)]] + steady(2) + steady(2, program=4)
    rows = tables([write_profile("a", frames)], "show-programs")["programs"]
    assert {row["program"]: row["maybe_reused"] for row in rows} == {0: False, 3: True, 4: False}


def assert_splits_sum(answer, whole):
    for name in ("causes", "by_program", "by_frames"):
        assert sum(row["delta_ns"] for row in answer[name]) == whole, name
    for row in answer["causes"]:
        assert row["count_delta_ns"] + row["each_delta_ns"] == row["delta_ns"]


@pytest.mark.parametrize(
    "a, b, command, clock",
    [
        ("glmark2.A.cpu0.txt", "glmark2.B.cpu0.txt", "explain", "cpu"),
        ("glmark2.B.gpu.txt", "glmark2.A.both.txt", "explain", "gpu"),
        ("glmark2.A.both0.txt", "glmark2.tail.txt", "explain clock=gpu n=1", "gpu"),
        ("bad.cut-line.txt", "gears.loop.txt", "explain n=2", "cpu"),
    ],
)
def test_each_split_sums_to_the_whole(a, b, command, clock):
    paths = [sample("apitrace/" + name) for name in (a, b)]
    sums = [total(sum(read_profile(path)[0], []), clock) for path in paths]
    answer = tables(paths, command)
    assert_splits_sum(answer, sums[1] - sums[0])
    assert {(row["kind"], row["clock"]) for row in answer["causes"]} == {("call", clock)}
    sizes = [abs(row["delta_ns"]) for row in answer["causes"] if row["reason"]]
    assert sizes == sorted(sizes, reverse=True)


def test_explain_finds_a_slow_stretch():
    write_profile("a", steady(100))
    write_profile("b", steady(30) + steady(20, 4 * MS) + steady(50))
    answer = tables(["a", "b"], "explain")
    assert_splits_sum(answer, 120 * MS)
    assert answer["causes"][0]["reason"] == "slower per call"
    assert [answer["by_frames"][0][key] for key in ("first_frame", "last_frame")] == [30, 49]
    assert text(["a", "b"], "explain")[:3] == [
        "b spends 120.0 ms more CPU time in calls than a (200.0 ms -> 320.0 ms, +60.0%).",
        "glDrawArrays adds 120.0 ms, 100.0% of the difference: slower per call (1.0 ms -> 1.6 ms).",
        "The largest change is in frames 30-49 (+120.0 ms).",
    ]
    assert_splits_sum(tables(["a", "b"], "range 40-", "swap-prof", "explain"), -60 * MS)


def test_explain_finds_extra_calls():
    paths = [write_profile("a", steady(50)), write_profile("b", steady(50, draws=5))]
    assert "-no-check" in failure(paths, "explain")
    cause = tables(paths, "explain", extra=["-no-check"])["causes"][0]
    assert (cause["reason"], cause["count_delta_ns"]) == ("called more often", 150 * MS)


def test_explain_does_not_blame_counts_on_omitted_calls():
    paths = [sample(f"apitrace/glmark2.{side}.cpu.txt") for side in "AB"]
    causes = tables(paths, "explain")["causes"]
    assert any(row["count_a"] != row["count_b"] for row in causes)
    assert [row["name"] for row in causes if "often" in row["reason"]] == []


def test_explain_sees_time_outside_calls_and_missing_frames():
    write_profile("a", steady(50))
    write_profile("b", steady(50), swap_ns=5 * MS)
    assert any("outside calls" in note for note in ask(["a", "b"], "explain")["notes"])
    write_profile("short", steady(20))
    assert '"range 0-19"' in text(["a", "short"], "explain")[0]


def test_files_of_one_name_are_told_apart(tmp_path):
    for side, draw_ns in (("old", MS), ("new", 2 * MS)):
        (tmp_path / side).mkdir()
        write_profile(f"{side}/run", steady(5, draw_ns))
    assert text(["old/run", "new/run"], "explain")[0].startswith("new/run spends 10.0 ms more")


def test_a_cut_run_warns_readers_of_json():
    answer = ask([DATA / "apitrace/bad.cut-line.txt"], "show-prof")
    assert answer["tables"]["profiles"][0]["complete"] is False
    assert any("cut" in note.split(": ", 1)[1] for note in answer["notes"])


def test_explain_needs_a_shared_clock():
    write_profile("a", [[Call("glClear", 5)]])
    write_profile("b", [[Call("glClear", None, 5)]])
    assert "b has no CPU times" in failure(["a", "b"], "explain")


def test_the_check_sees_every_shared_call_and_no_other():
    numbers = [5, 2**32 - 1, 2**22 + 5, *range(10, 3000)]
    calls = [Call("glFlush", 5, number=number) for number in numbers]
    write_profile("a", [calls, calls[:9]])
    write_profile("b", [calls[:-10] + [Call("glOther", 5, number=7)]])
    assert "2983 api calls match and 0 calls do not match." in run("analyze", "a", "b").stderr
    write_profile("c", [calls[:2] + [calls[2]._replace(name="glFinish")] + calls[3:]])
    errors = run("analyze", "a", "c", status=1).stderr
    assert "2992 api calls match and 1 calls do not match." in errors
    assert "call 4194309 is glFlush in a, but glFinish in c" in errors
    write_profile("d", [[Call("glFlush", 5, number=7)]])
    assert "share no call number" in failure(["a", "d"], "show-prof")


def test_explain_averages_only_the_calls_that_were_timed(tmp_path):
    paths = [
        write_profile(tmp_path / name, [[Call("glFlush", cpu_ns), Call("glFlush", None, 5)]])
        for name, cpu_ns in (("a", 20000), ("b", 60000))
    ]
    assert "slower per call (20.0 µs -> 60.0 µs)" in ask(paths, "explain")["notes"][1]


def test_explain_shows_no_time_for_frames_that_a_side_lacks(tmp_path):
    frames = [[Call("glClear", 20000)], [Call("glClear", 50000)]]
    paths = [write_profile(tmp_path / str(count), frames[:count]) for count in (1, 2)]
    row = tables(paths, "explain")["by_frames"][0]
    assert [row[f"{key}_ns"] for key in ("total_a", "total_b", "delta")] == [None, 50000, 50000]
