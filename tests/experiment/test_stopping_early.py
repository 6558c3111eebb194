"""-runs auto. tests/unit/test_stopping.c has its rates."""
import json
import math
import re
import shlex
import statistics
from collections import Counter
from pathlib import Path

import pytest

from support.lab import HERE, device, lab, make_trace, save
from support.one_line import (
    SCORE,
    harvest,
    manifest,
    primary,
    printer,
    runs_made,
    sides,
    steady,
)
from support.programs import run

# Differences of +4% with so much scatter that the third look is the first to be sure.
SCATTERED = [109, 99.5, 104, 107, 101, 105, 103, 106, 104.5, 102, 105.5, 104]


def test_a_plain_change_ends_at_the_first_look_and_analyze_agrees():
    a, b = steady(100), steady(80, 1)
    result = harvest(*SCORE, *sides(old=a, new=b))
    assert runs_made() == {"old": 6, "new": 6}
    assert "new is worse than old: speed -20.0%" in result.stdout
    assert re.search(
        r"on new after 6 rounds: speed -20.0% \(.* to .*\), worse; done", result.stderr
    )

    looks = manifest()["looks"]
    assert [look["round"] for look in looks] == [6, 8, 11, 17, 26, 40]
    assert sum(look["level"] for look in looks) == pytest.approx(0.05)
    [row] = primary()
    assert (row["verdict"], row["missing"], row["test"]) == ("worse", None, "paired t")
    assert row["confidence_pct"] == pytest.approx(100 - 100 * looks[0]["level"])
    differences = [math.log(y / x) for x, y in zip(a[:6], b[:6])]
    reach = 5.3760 * statistics.stdev(differences) / math.sqrt(6)  # t for 0.3%, two-sided, 5 df
    low = 100 * math.expm1(statistics.mean(differences) - reach)
    assert row["low_pct"] == pytest.approx(low, abs=0.005)

    suggested = shlex.split(re.search("^Next: (.*)", result.stderr, re.M)[1])
    assert suggested[-1] == "r" and "new is worse" in run("analyze", *suggested[1:]).stdout


def test_rounds_go_to_the_side_that_is_undecided():
    said = harvest(*SCORE, *sides(a=[100] * 20, b=steady(100), c=SCATTERED)).stderr
    assert runs_made() == {"a": 11, "b": 6, "c": 11}
    assert [(row["verdict"], row["missing"]) for row in primary()] == [
        ("same", None),
        ("better", None),
    ]
    assert re.findall(r"on c after (\d+) rounds: .*; (.*)", said) == [
        ("6", "next look after 8"),
        ("8", "next look after 11"),
        ("11", "done"),
    ]


def test_each_workload_stops_on_its_own_and_shards_share_the_level():
    traces = [make_trace("plain.trace"), make_trace("vague.trace")]
    for side, plain, vague in ("a", [100] * 9, [100] * 9), ("b", steady(50), [90, 111] * 5):
        printer(f"{side}.plain.trace", plain)
        printer(f"{side}.vague.trace", vague)
    line = (
        "f=$S.$(basename [[trace-file]]); read v <$f; sed -i 1d $f; "
        'echo "Rendered 100 frames in 2 secs, average of $v fps" >[[prof-file]]'
    )
    board = save(lab(device(HERE, profCommand=line), maxRuns=8, pictures=0))
    for shard in "1/2", "2/2":
        harvest("-sweep", "S=a,b", "-shard", shard, *traces, board=board)
    made = [manifest(f"r/shard-{k}-of-2") for k in (1, 2)]
    assert Counter(r["workload"] for m in made for r in m["runs"]) == {
        "plain.trace": 12,
        "vague.trace": 16,
    }
    rows = primary()
    assert [(row["verdict"], row["missing"]) for row in rows] == [
        ("worse", None),
        ("inconclusive", None),
    ]
    assert [row["confidence_pct"] for row in rows] == pytest.approx([100 - 0.3 / 2, 100 - 4.7 / 2])


@pytest.mark.parametrize("limit, status, rounds", [(30, 0, 6), (10, 3, 6), (20, 4, 8)])
def test_with_a_gate_that_is_what_must_be_known(limit, status, rounds):
    words = sides(old=steady(100), new=steady(80, 1))
    harvest(*SCORE, *words, "-fail-above", limit, "-max-runs", 8, status=status)
    assert runs_made() == {"old": rounds, "new": rounds}
    primary("-fail-above", limit, status=status)


def test_resume_goes_on_to_the_same_answer_and_then_has_nothing_to_do():
    words = [*SCORE, *sides(a=[100] * 20, c=SCATTERED)]
    harvest(*words)
    whole = primary()
    cut = manifest()
    cut["runs"] = [r for r in cut["runs"] if r["round"] < 7 or (r["round"], r["side"]) == (7, "a")]
    Path("r/manifest.json").write_text(json.dumps(cut))
    [row] = primary("-fail-above", 50, status=4)
    assert row["missing"] == "only 7 of 8 runs were made on a"

    printer("c", SCATTERED[6:])
    harvest(*words, "-resume")
    assert primary() == whole
    said = harvest(*words, "-resume", "-warmup-runs", 0).stderr
    assert "running" not in said and primary() == whole
    for other in ["-runs", 20], ["-max-runs", 60]:
        said = harvest(*words, "-resume", *other, status=1).stderr
        assert "begun with -runs auto -max-runs 40" in said


def test_fixed_runs_are_all_made_and_cannot_become_auto():
    words = [*SCORE, *sides(old=steady(100), new=steady(80, 1))]
    harvest(*words, "-runs", 7)
    assert runs_made() == {"old": 7, "new": 7} and "looks" not in manifest()
    assert [(row["test"], row["confidence_pct"]) for row in primary()] == [("signed-rank", 95)]
    assert "begun with -runs 7" in harvest(*words, "-resume", status=1).stderr


def test_one_failure_keeps_the_gate_from_passing():
    words = sides(old=steady(100), new=[100, "fail", *steady(100, 1)])
    harvest(*SCORE, *words, "-fail-above", 5, status=1)
    assert runs_made() == {"old": 8, "new": 8}
    assert primary("-fail-above", 5, status=4)[0]["reason_kind"] == "failed_runs"


@pytest.mark.parametrize(
    "words, status, rounds, reason",
    [
        (["-variant", "b=false"], 1, 3, "failed_runs"),
        (["-variant", "b=sleep 900 &"], 4, 1, "untimed"),
        (["-variant", "b=echo n 3", "-score", "n=n (.)"], 4, 6, "coarse_timer"),
        (["-variant", "b=echo n -3", "-score", "n=n (.*)"], 4, 1, "not_positive"),
    ],
)
def test_what_cannot_be_decided_gets_no_more_rounds(words, status, rounds, reason):
    harvest("-variant", "a=echo n 3", *words, "-fail-above", 5, status=status)
    assert runs_made() == {"a": rounds, "b": rounds}
    assert primary()[0]["reason_kind"] == reason


def test_a_lone_side_runs_until_its_figure_is_known():
    line = printer("values", [*SCATTERED, *[104] * 30])
    result = harvest(*SCORE, "-runs", "auto", "--", "sh", "-c", line)
    assert runs_made() == {"local": 17}
    assert re.search(r"speed 104.00 \(95% interval 10[23].* to 10[456].*\), from 17", result.stdout)


@pytest.mark.parametrize("looks", [[(6, 0.5)], [(6, 0.01), (6, 0.01)], [(5, 0.05)], [(6, 0)]])
def test_a_manifest_with_bad_looks_is_refused(looks):
    sketch = {"format": "boardprof-results", "version": 2, "rounds": 6, "baseline": "a"}
    sketch["looks"] = [{"round": number, "level": level} for number, level in looks]
    Path("r").mkdir()
    Path("r/manifest.json").write_text(json.dumps(sketch))
    assert "looks" in run("analyze", "-c", "verdict", "r", status=1).stderr
