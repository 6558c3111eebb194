"""Every figure of a verdict, against SciPy and NumPy."""
import numpy as np
import pytest
from pytest import approx
from scipy import stats

from support.analysis import ask, tables
from support.programs import run, sample
from support.results import rendered, write_results


def draw(seed, count, mean=100, noise=0.03):
    return mean * np.exp(np.random.default_rng(seed).normal(0, noise, count))


def pct(logarithm):
    return approx(100 * np.expm1(logarithm), rel=1e-7, abs=1e-9)


def bench_files(directory, a, b):
    for name, values in (("a", a), ("b", b)):
        (directory / name).write_text("".join(rendered(float(fps)) for fps in values))
    return [directory / "a", directory / "b"]


def first_row(paths, command="verdict"):
    return tables(paths, command)["verdict"][0]


def signed_rank_p(a, b):
    if len(a) > 70:
        return stats.wilcoxon(b - a, method="approx", correction=True).pvalue
    return stats.wilcoxon(b - a, method="exact").pvalue


def rank_sum_p(a, b):
    if len(a) * len(b) > 2500:
        return stats.mannwhitneyu(a, b, method="asymptotic").pvalue
    return stats.mannwhitneyu(a, b, method="exact").pvalue


def check_against(test, row, a, b, alpha=0.05):
    """SciPy rejects the shifts just outside the interval, and not those just inside."""
    a, b = np.log(a), np.log(b)
    assert row["p"] == approx(test(a, b), rel=1e-7)
    for key, outwards in (("low_pct", -1e-10), ("high_pct", 1e-10)):
        end = np.log1p(row[key] / 100)
        assert test(a, b - end - outwards) <= alpha < test(a, b - end + outwards)


@pytest.mark.parametrize("count", [6, 7, 10, 25, 50, 80])
def test_paired_rounds(tmp_path, count):
    a, b = draw(1, count), draw(2, count, 98.5)
    row = first_row([write_results(tmp_path, {"w": {"A": a, "B": b}})])
    d = np.log(b / a)
    assert row["test"] == "signed-rank" and row["runs_a"] == row["runs_b"] == count
    assert row["change_pct"] == pct(np.median(np.add.outer(d, d)[np.triu_indices(count)]) / 2)
    assert (row["median_a"], row["median_b"]) == approx((np.median(a), np.median(b)))
    check_against(signed_rank_p, row, a, b)


@pytest.mark.parametrize("counts", [(4, 4), (3, 5), (10, 10), (17, 6), (20, 20), (60, 70)])
def test_unpaired_runs(tmp_path, counts):
    a, b = draw(3, counts[0]), draw(4, counts[1], 98)
    row = first_row(bench_files(tmp_path, a, b))
    assert row["test"] == "Mann-Whitney" and (row["runs_a"], row["runs_b"]) == counts
    assert row["change_pct"] == pct(np.median(np.subtract.outer(np.log(b), np.log(a))))
    check_against(rank_sum_p, row, a, b)


def test_ties_and_zeros_count_against_a_change(tmp_path):
    a = np.array([60, 60, 61, 60, 59, 60, 61, 61, 60, 62.0])
    b = np.array([59, 60, 60, 58, 60, 59, 59, 60, 58, 60.0])
    nudge = 1e-9 * np.arange(1, 11)
    paired = first_row([write_results(tmp_path, {"w": {"A": a, "B": b}})])
    assert paired["p"] == approx(signed_rank_p(np.log(a), np.log(b) + nudge))
    plain = first_row(bench_files(tmp_path, a, b))
    assert plain["p"] == approx(rank_sum_p(np.log(a) - nudge, np.log(b) + nudge))
    for row in paired, plain:
        assert (row["p"] <= 0.05) == (row["high_pct"] < 0) == (row["verdict"] == "worse")


@pytest.mark.parametrize("workloads", [1, 20])
def test_equal_runs_are_the_same(tmp_path, workloads):
    write_results(tmp_path, {f"w{i}": {"A": [60] * 6, "B": [60] * 6} for i in range(workloads)})
    row = first_row([tmp_path])
    assert (row["p"], row["verdict"], row["step"]) == (1, "same", approx(0.0001))
    # The replayer prints six digits, so each 60 lies between 59.99995 and 60.00005.
    assert (row["low_pct"], row["high_pct"]) == approx((-0.01 / 60, 0.01 / 60), rel=1e-4)


def test_bonferroni_counts_workloads_and_sides(tmp_path):
    runs = {f"w{i}": {side: draw([i, ord(side)], 12) for side in "ABC"} for i in range(3)}
    result = tables([write_results(tmp_path, runs)], "verdict")
    assert len(result["verdict"]) == 6
    for row in result["verdict"]:
        assert row["confidence_pct"] == approx(100 - 5 / 6)
        sides = runs[row["workload"]]
        check_against(signed_rank_p, row, sides["A"], sides[row["side"]], 0.05 / 6)
    assert [mean["side"] for mean in result["geomean"]] == ["B", "C"]
    for mean in result["geomean"]:
        for key in "change_pct", "low_pct", "high_pct":
            ratios = [1 + r[key] / 100 for r in result["verdict"] if r["side"] == mean["side"]]
            assert mean[key] == pct(np.log(stats.gmean(ratios)))


def test_many_workloads_get_a_paired_t_interval(tmp_path):
    runs = {f"w{i}": {"A": draw(i, 6), "B": draw(100 + i, 6, 80)} for i in range(5)}
    answer = ask([write_results(tmp_path, runs)], "verdict")
    assert any("no power below 8 runs" in note for note in answer["notes"])
    for row in answer["tables"]["verdict"]:
        d = np.log(runs[row["workload"]]["B"] / runs[row["workload"]]["A"])
        low, high = stats.t.interval(0.99, 5, d.mean(), stats.sem(d))
        assert (row["test"], row["verdict"]) == ("paired t", "worse")
        assert row["change_pct"] == pct(d.mean())
        assert (row["low_pct"], row["high_pct"]) == (pct(low), pct(high))
        assert row["p"] == approx(stats.ttest_1samp(d, 0).pvalue)


def test_many_plain_workloads_get_welch(tmp_path):
    a, b = draw(1, 4), draw(2, 5, 90, 0.06)
    for side, values in ("A", a), ("B", b):
        (tmp_path / side).mkdir()
        for i in range(10):
            text = "".join(rendered(float(fps)) for fps in values)
            (tmp_path / side / f"w{i}.trace.20240131-120000.prof").write_text(text)
    row = first_row([tmp_path / "A", tmp_path / "B"])
    a, b = np.log(a), np.log(b)
    assert row["test"] == "Welch t" and row["change_pct"] == pct(b.mean() - a.mean())
    assert row["p"] == approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    for key in "low_pct", "high_pct":
        moved = b - np.log1p(row[key] / 100)
        assert stats.ttest_ind(a, moved, equal_var=False).pvalue == approx(0.005)


def test_too_few_runs_give_the_difference_alone(tmp_path):
    write_results(tmp_path, {"w": {"A": [100] * 5, "B": [50] * 5}})
    for paths, least in ([tmp_path], 6), (bench_files(tmp_path, [100] * 3, [50] * 3), 4):
        row = first_row(paths)
        assert (row["change_pct"], row["verdict"]) == (approx(-50), "inconclusive")
        assert (row["low_pct"], row["p"], row["runs_to_settle"]) == (None, None, least)
        assert f"at least {least}" in run("analyze", "-fail-above=5", *paths, status=4).stdout


def test_a_slow_replay_is_worse_and_noise_is_not(tmp_path):
    a, delayed, other = (sample(f"apitrace/bench/{name}.txt") for name in ("A", "delay5ms", "T1"))
    row = first_row([a, delayed])
    assert (row["verdict"], row["median_a"]) == ("worse", approx(91.151, abs=1e-3))
    assert first_row([a, other])["verdict"] == "inconclusive"
    for side in "A", "T1":
        (tmp_path / side).mkdir()
        for path in sample("apitrace/repeats").glob(f"{side}.*"):
            (tmp_path / side / path.name).symlink_to(path)
    rows = tables([tmp_path / "A", tmp_path / "T1"], "verdict")["verdict"]
    assert {(row["runs_a"], row["runs_b"], row["verdict"]) for row in rows} == {
        (10, 10, "inconclusive")
    }
