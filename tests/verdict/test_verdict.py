"""Verdicts as a user meets them: operands, the gate, warnings and files."""
import json
import xml.etree.ElementTree as ET
from statistics import median

import pexpect
import pytest
from pytest import approx

from support.analysis import HEADER, ask, failure, tables, text
from support.browser import charts
from support.programs import BIN, DATA, run
from support.results import profiled, rendered, write_results
from support.verdicts import TRAILER, WOBBLE, around, gate, outcomes, pair, said, timed


def drawing(fps, draw_ns):
    calls = [("glClear", 2000000), ("glDrawArrays", draw_ns)]
    return [{"texts": [profiled(value, calls)]} for value in around(fps)]


@pytest.mark.parametrize(
    "fps, limit, outcome, status",
    [
        (90, "5", "worse", 3),
        (90, "10%", "worse", 4),
        (90, "10.8", "worse", 0),
        (110, "0", "better", 0),
        (100, "1", "same", 0),
        (100, "0", "same", 4),
    ],
)
def test_gate(tmp_path, fps, limit, outcome, status):
    write_results(tmp_path, {"w": pair(fps)})
    assert outcomes(gate([tmp_path], limit, status)) == [outcome]
    assert outcomes(ask([tmp_path], "verdict")) == [outcome]


def test_no_command_gets_past_the_gate(tmp_path):
    write_results(tmp_path, {"w": pair(90)})
    for command in "help", "quit", "verdict":
        assert outcomes(gate([tmp_path], 5, 3, "-c", command)) == ["worse"]
    gate([tmp_path], 5, 3, "-c", "verdict", "-c", "verdict baseline=B")
    for limit in "-1", "much", "":
        assert "percentage" in run("analyze", f"-fail-above={limit}", tmp_path, status=2).stderr


def test_a_command_is_judged_by_its_time(tmp_path):
    a = [timed(seconds, energy_j=50, drops_count=0) for seconds in around(2)]
    b = [timed(seconds, energy_j=40, drops_count=0) for seconds in around(2.2, 3)]
    write_results(tmp_path, {"make": {"A": a, "B": b}})
    time, energy, drops = gate([tmp_path], 9, 3)["tables"]["verdict"]
    assert (time["metric"], time["verdict"]) == ("elapsed_ns", "worse")
    assert time["change_pct"] == approx(10, abs=0.2)
    assert (energy["primary"], energy["verdict"], energy["gate"]) == (False, "better", None)
    assert (drops["change_pct"], drops["verdict"]) == (None, "inconclusive")

    first = gate([tmp_path], 9, 0, "-c", "verdict metric=energy_j")["tables"]["verdict"][0]
    assert (first["metric"], first["change_pct"]) == ("energy_j", approx(-20))
    assert "did you mean energy_j" in failure([tmp_path], "verdict metric=energy")


def test_choices_come_from_the_manifest_or_the_command(tmp_path):
    write_results(tmp_path, {"w": pair(100)}, same_within_pct=0.01, baseline="B")
    (row,) = tables([tmp_path], "verdict")["verdict"]
    assert (row["baseline"], row["side"], row["verdict"]) == ("B", "A", "inconclusive")
    (row,) = tables([tmp_path], "verdict same=1 baseline=A")["verdict"]
    assert (row["baseline"], row["side"], row["verdict"]) == ("A", "B", "same")
    assert "there are A, B" in failure([tmp_path], "verdict baseline=C")


def test_unlike_metrics_are_averaged_as_performance(tmp_path):
    command = {"A": [timed(1)] * 8, "B": [timed(2)] * 8}
    write_results(tmp_path, {"replay": {"A": [100] * 8, "B": [50] * 8}, "command": command})
    (mean,) = tables([tmp_path], "verdict")["geomean"]
    assert (mean["metric"], mean["change_pct"]) == ("performance", approx(-50))


@pytest.mark.parametrize(
    "spoilt, words",
    [
        ({"status": "failed", "error": "the board hung"}, "1 of 8 runs failed on B (the board"),
        (None, "only 7 of 8 runs were made on B"),
        ({"captures": ["gone.prof"]}, "gone.prof"),
        ({"texts": [profiled(100, [("glClear", 5000)]).split("Rendered")[0]]}, "incomplete"),
        ({"texts": [HEADER + "frame_end\n" * 100 + rendered(100)]}, "1 of 8 runs on B have no fps"),
    ],
)
def test_missing_runs_never_pass(tmp_path, spoilt, words):
    for fps, outcome, status in (
        (100, "inconclusive", 4),
        (110, "inconclusive", 4),
        (80, "worse", 3),
    ):
        runs = pair(fps)
        runs["B"][2] = spoilt
        answer = gate([write_results(tmp_path, {"w": runs})], 5, status)
        assert outcomes(answer) == [outcome] and words in said(answer)
        assert answer["tables"]["verdict"][0]["runs_a"] == 7


def test_a_workload_that_never_ran(tmp_path):
    write_results(tmp_path, {"w": pair(100), "late": {"A": [], "B": []}})
    answer = gate([tmp_path], 5, 4, "-c", f"verdict all html={tmp_path}/r.html")
    assert outcomes(answer) == ["same", "inconclusive"] and "B has no runs" in said(answer)


def test_pairs_follow_rounds_not_the_order_of_records(tmp_path):
    a = [50, 200, 80, 120, 60, 150]
    write_results(tmp_path, {"w": {"A": a, "B": [fps * 0.97 for fps in a]}})
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    manifest["runs"][6:] = manifest["runs"][:5:-1]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    (row,) = tables([tmp_path], "verdict")["verdict"]
    assert (row["low_pct"], row["high_pct"]) == approx((-3, -3), abs=0.001)


def test_several_replays_in_one_round_count_once(tmp_path):
    twice = [{"texts": [rendered(80.0) + rendered(100.0)]}] * 6
    write_results(tmp_path, {"w": {"A": [100] * 6, "B": twice}})
    (row,) = tables([tmp_path], "verdict")["verdict"]
    assert (row["runs_b"], row["median_b"]) == (6, 90)


def test_flagged_runs_are_listed_and_kept(tmp_path):
    runs = pair(100)
    runs["B"][0] = {"texts": [rendered(100.0)], "flags": ["throttled: cpu0"], "attempts": 2}
    runs["A"][4] = 50
    result = tables([write_results(tmp_path, {"w": runs})], "verdict")
    assert result["verdict"][0]["runs_a"] == 8
    assert [(row["side"], row["run"], row["flag"]) for row in result["flagged"]] == [
        ("A", "round 5", "outlier: FPS 50.00, -49.9% from the median"),
        ("B", "round 1", "throttled: cpu0"),
        ("B", "round 1", "took 2 attempts"),
    ]


@pytest.mark.parametrize(
    "change, words",
    [
        ({"trace_sha256": "cd" * 32}, "trace hash: abababababab on A, but cdcdcdcdcdcd on B"),
        ({"texts": [rendered(100.0, 99)]}, "frame count: 100 on A, but 99 on B"),
        ({"commands": ["glretrace -b --samples 4 x"]}, "flags: -b on A, but --samples 4 -b on B"),
        ({"texts": [profiled(9.0, [("glClear", 5000)])]}, "under profiling for w on B alone"),
        ({"commands": ["MESA=1 /opt/glretrace -b /tmp/x"], "renderer": "softpipe"}, None),
    ],
)
def test_unintended_differences(tmp_path, change, words):
    usual = {"texts": [rendered(100.0)], "renderer": "llvmpipe"}
    write_results(tmp_path, {"w": {"A": [usual] * 6, "B": [{**usual, **change}] * 6}})
    warnings = run("analyze", "-c", "verdict", tmp_path).stderr
    assert words in warnings if words else not warnings


def test_what_is_worse_is_explained_over_all_runs(tmp_path):
    b = drawing(75, 1500000)[:4] + drawing(75, 2500000)[4:]
    same = {"A": drawing(100, 1000000), "B": drawing(100, 1000000)}
    write_results(tmp_path, {"slow": {"A": drawing(100, 1000000), "B": b}, "same": same})
    answer = ask([tmp_path], "verdict")
    assert "glDrawArrays adds 1.0 ms, 100.0% of the difference: slower per call" in said(answer)
    assert "FPS comes from profiled runs" in said(answer) and "not explain" not in said(answer)
    causes = [(c["workload"], c["name"], c["delta_ns"]) for c in answer["tables"]["causes"]]
    assert causes == [("slow", "glDrawArrays", 1000000), ("slow", "glClear", 0)]
    assert {c["workload"] for c in tables([tmp_path], "explain")["causes"]} == {"slow", "same"}


def test_calls_are_not_blamed_for_time_outside_them(tmp_path):
    write_results(tmp_path, {"w": {"A": drawing(100, 1000000), "B": drawing(50, 1010000)}})
    answer = ask([tmp_path], "verdict")
    assert "Time in calls does not explain" in said(answer)
    assert answer["notes"][0] == "w: B is worse than A: FPS -50.0%."


def test_the_lead_names_a_cause_only_if_it_is_most_of_the_added_time(tmp_path):
    def side(seconds, draw_ns):
        texts = [profiled(1, [("glDrawArrays", draw_ns)])]
        return [{**timed(value), "texts": texts} for value in around(seconds)]

    for added_ms, named in (900, True), (400, False):
        sides = {"A": side(1, 10**6), "B": side(2, added_ms * 10**6)}
        write_results(tmp_path / str(added_ms), {"w": sides})
        lead = ask([tmp_path / str(added_ms)], "verdict metric=elapsed_ns")["notes"][0]
        cause = ", mostly in glDrawArrays" if named else ""
        assert lead == f"w: B is worse than A: elapsed time +100.0%{cause}."


@pytest.mark.parametrize("merged", [False, True])
def test_fps_comes_from_the_unprofiled_run(tmp_path, merged):
    calls = [("glClear", 5000)]
    texts = [profiled(10.0, calls), rendered(100.0, 1)]
    if merged:
        texts = [profiled(100.0, calls) + TRAILER + "PASS: fps 0.01 s: glretrace -b w\n"]
    write_results(tmp_path, {"w": {side: [{"texts": texts}] * 6 for side in "AB"}})
    answer = ask([tmp_path], "verdict")
    fps, cpu, *_ = answer["tables"]["verdict"]
    assert (fps["median_a"], fps["profiled"], cpu["median_a"]) == (100, False, 5000)
    assert "profiled runs" not in said(answer)


def shard(directory, number, name, fps=100, **settings):
    return write_results(directory, {name: pair(fps)}, shard=number, shards=3, **settings)


def test_shards_read_as_one(tmp_path):
    first = shard(tmp_path / "shard-1-of-3", 1, "one")
    shard(tmp_path / "job 7" / "results" / "shard-3-of-3", 3, "three")
    answer = gate([tmp_path], 5, 4)
    assert outcomes(answer) == ["same", "same"] and "shard 2 of 3 is missing" in said(answer)
    assert "shard 1 of 3 alone" in said(gate([first], 5, 0))
    shard(tmp_path / "artifact", 2, "two", 90)
    rows = gate([tmp_path], 5, 3)["tables"]["verdict"]
    assert [row["workload"] for row in rows] == ["one", "two", "three"]


@pytest.mark.parametrize(
    "number, name, settings, words",
    [
        (1, "two", {}, "are both shard 1"),
        (2, "one", {}, "both hold traces/one"),
        (2, "two", {"baseline": "B"}, "differ in the baseline"),
        (2, "two", {"rounds": 9}, "differ in the number of rounds"),
        (2, "two", {"sides": [{"name": name} for name in "ABC"]}, "differ in their sides"),
        (4, "two", {}, "no shard 4 of 3"),
        (2, "two", {"baseline": "C"}, "none of the sides"),
        (2, "two", {"version": 99}, "upgrade"),
    ],
)
def test_shards_that_do_not_belong(tmp_path, number, name, settings, words):
    shard(tmp_path / "x", 1, "one")
    shard(tmp_path / "y", number, name, **settings)
    assert words in failure([tmp_path], "verdict")


def test_plain_directories_are_grouped_by_trace(tmp_path):
    for side, gears in ("old", 100), ("new", 80):
        (tmp_path / side).mkdir()
        for i, factor in enumerate(WOBBLE):
            stamped = f"gears.trace.20240131-12000{i}.{side}.prof"
            (tmp_path / side / stamped).write_text(rendered(gears * factor))
            command = f"{TRAILER}CMD: DISPLAY=:0 glretrace -b /{side}/es2.trace\n"
            (tmp_path / side / f"{i}.prof").write_text(rendered(30 * factor) + command)
    paths = [tmp_path / "old", f"{tmp_path}/new/"]
    (tmp_path / "old" / "notes.txt").write_text("the fan was on\n")
    answer = gate(paths, 30, 0)
    assert [(r["workload"], r["side"], r["verdict"]) for r in answer["tables"]["verdict"]] == [
        ("es2.trace", "new", "same"),
        ("gears.trace", "new", "worse"),
    ]
    assert "notes.txt is no capture" in said(answer)
    (tmp_path / "new" / "es2.trace.20240131-130000.prof").write_text("Timed out\n")
    assert outcomes(gate(paths, 30, 4)) == ["inconclusive", "worse"]


def test_plain_runs_are_checked_by_their_trailers(tmp_path):
    for side, flag in ("a", "--db"), ("b", "--sb"):
        lines = f"CMD: glretrace -b {flag} {flag} {side}.trace\nTRACE_SHA256: {side * 64}\n"
        (tmp_path / side).write_text(rendered(60.0) + TRAILER + lines + f"TRACE_ID: {side}\n")
    notes = said(ask([tmp_path / "a", tmp_path / "b"], "verdict"))
    for trait in "trace name", "trace hash", "trace ID", "replay flags":
        assert f"the sides differ in {trait}: " in notes
    assert "flags: --db -b on a" in notes


def test_two_result_directories_of_one_side_each(tmp_path):
    old = write_results(tmp_path / "old", {"w": {"board": around(100)}})
    new = write_results(tmp_path / "new", {"w": {"board": around(90)}})
    (row,) = gate([old, new], 5, 3)["tables"]["verdict"]
    assert (row["workload"], row["side"], row["test"]) == ("w", "new", "Mann-Whitney")
    assert "only the side board" in failure([old], "verdict")


def test_runs_from_a_pipe(tmp_path):
    (tmp_path / "a").write_text("".join(map(rendered, around(100))))
    slower = "".join(map(rendered, around(90)))
    run("analyze", "-fail-above=5", tmp_path / "a", "-", input=slower, status=3)


def test_operands_that_give_no_verdict(tmp_path):
    assert "holds no manifest.json" in failure([tmp_path], "verdict")
    assert "holds no captures" in failure([tmp_path, tmp_path], "verdict")
    many = tmp_path / "many"
    many.write_text(rendered(60.0) * 2001)
    assert "name a second" in failure([many], "verdict")
    assert "up to 2000 a side" in failure([many, many], "verdict")
    (tmp_path / "more").write_text(rendered(60.0))
    assert "needs a single capture" in failure([tmp_path], "show-calls")


def test_files_keep_names_as_text(tmp_path):
    name = '<b>&"|\x1b'
    noisy = {"A": around(100), "B": [80, 120] * 4}
    results = write_results(tmp_path / "in", {name: pair(90), "same": pair(100), "noisy": noisy})
    command = "verdict markdown=v.md junit=v.xml html=v.html"
    for gating, status, unsure in ([], 0, "skipped"), (["-fail-above=5"], 3, "error"):
        run("analyze", *gating, "-c", command, results, cwd=tmp_path, status=status)
        suite = ET.parse(tmp_path / "v.xml").find("testsuite")
        assert [(case.get("name"), case[0].tag) for case in suite.iter("testcase")] == [
            ('<b>&"|\\x1b', "failure"),
            ("same", "system-out"),
            ("noisy", unsure),
        ]
        assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert '| \\<b\\>\\&"\\|\\\\x1b | fps | 8 |' in (tmp_path / "v.md").read_text()
    assert "<b>&" not in (tmp_path / "v.html").read_text()


def test_the_page_plots_every_run(tmp_path):
    runs = {"one": pair(90), "two": pair(100)}
    text([write_results(tmp_path, runs)], f"report {tmp_path}/page.html")
    _, *strips = charts((tmp_path / "page.html").read_text())
    assert len(strips) == 2
    for strip, sides in zip(strips, runs.values()):
        assert [sorted(series["x"]) for series in strip["series"]] == [
            approx(sorted(values)) for values in sides.values()
        ]


def test_the_prompt_opens_with_the_finding(tmp_path):
    write_results(tmp_path / "results", {"w": pair(90)})
    with pexpect.spawn(str(BIN / "analyze"), [str(tmp_path / "results")], timeout=60) as console:
        console.expect_exact("w: B is worse than A")
        console.expect_exact("Try verdict")
        console.sendline("quit")
        console.expect(pexpect.EOF)
    assert console.exitstatus == 0


def test_a_directory_that_harvest_wrote():
    results = DATA / "results-v1"
    answer = gate([results], 5, 3)
    row = answer["tables"]["verdict"][0]
    records = json.loads((results / "manifest.json").read_text())["runs"]
    for key, side in ("median_a", "llvmpipe"), ("median_b", "softpipe"):
        assert row[key] == approx(median(r["fps"] for r in records if r["side"] == side))
    assert (row["runs_a"], row["profiled"], row["verdict"]) == (6, False, "worse")
    assert answer["tables"]["causes"][0]["name"] == "glDrawArrays"
    sides = run("analyze", "-fail-above=5", results / "llvmpipe", results / "softpipe", status=3)
    assert sides.stdout.startswith("es2.trace: softpipe is worse") and not sides.stderr


def test_a_stored_directory_of_version_2_is_read():
    row = gate([DATA / "results-v2"], 5, 3)["tables"]["verdict"][0]
    assert (row["side"], row["metric"], row["runs_b"]) == ("N=60000", "lines", 6)
    assert (row["median_a"], row["median_b"], row["change_pct"]) == (20000, 60000, approx(200))


def test_a_cause_that_one_odd_run_makes_is_in_doubt(tmp_path):
    sides = {"A": drawing(100, 5000000), "B": drawing(80, 7000000)}
    write_results(tmp_path / "steady", {"w": sides})
    steady = said(ask([tmp_path / "steady"], "verdict"))
    assert "(means, not medians), B spends" in steady and "in doubt" not in steady
    assert steady.startswith("w: B is worse than A: FPS -20.0%, mostly in glDrawArrays.")

    sides["B"][0] = {"texts": [profiled(80, [("glClear", 90000000), ("glDrawArrays", 7000000)])]}
    write_results(tmp_path / "odd", {"w": sides})
    odd = said(ask([tmp_path / "odd"], "verdict"))
    assert "glClear adds" in odd and "The medians are " in odd and "in doubt" in odd
    assert "mostly in" not in odd


def test_a_change_against_the_medians_is_remarked_on(tmp_path):
    for name, runs in ("a", [50, 60, 100, 101, 102]), ("b", [97, 98, 99, 150, 160]):
        (tmp_path / name).write_text("".join(map(rendered, runs)))
    answer = ask([tmp_path / "a", tmp_path / "b"], "verdict")
    (row,) = answer["tables"]["verdict"]
    assert row["change_pct"] > 0 > row["median_b"] - row["median_a"]
    assert "other way than the two medians" in said(answer)
