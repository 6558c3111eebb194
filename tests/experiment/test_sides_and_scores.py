"""-variant, -sweep, -score and -cost."""
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.display import display  # noqa: F401
from support.lab import HERE, device, lab, save
from support.one_line import SCORE, harvest, manifest, primary, runs_made, sides, steady
from support.programs import DATA


def only_run():
    [record] = manifest()["runs"]
    return record


def test_a_line_of_assignments_sets_variables_and_any_other_is_a_command():
    lines = {
        "none": "",
        "two": """A='x y'  B="$HOME\\"" """,
        "mixed": "A=1 printenv A",
        "shell": "A=2; echo $A",
    }
    words = [word for name, line in lines.items() for word in ("-variant", f"{name}={line}")]
    harvest(*words, "-runs", 1, "--", "sh", "-c", 'echo "$A|$B"')
    assert {path.parent.name: path.read_text() for path in Path("r").glob("*/*.out")} == {
        "none": "|\n",
        "two": 'x y|$HOME"\n',
        "mixed": "1\n",
        "shell": "2\n",
    }


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["-variant", "./a"], "expected NAME=LINE"),
        (["-variant", "a=x", "-variant", "a=y"], 'two sides are named "a"'),
        (["-sweep", "N=1"], "expected VAR=V1,V2"),
        (["-sweep", "1,2"], "expected VAR=V1,V2"),
        (["-sweep", "N=1,2", "-sweep", "M=1,2"], "expected one"),
        (["-runs", "many"], "or auto"),
        (["-runs", 9, "-max-runs", 9], "-max-runs is for -runs auto"),
        (["-score", "([0-9]+)"], "expected NAME=REGEX"),
        (["-score", "s=([0-9]+"], "bad pattern: Unmatched ("),
        (["-cost", "s=[0-9]+"], "needs a group"),
        (["-cost", "s=.*?([0-9]+)"], 'no "*?"'),
        (["-score", "s=(1)", "-cost", "s=(2)"], "another has that name"),
        (["-cost", "elapsed_ns=(1)"], "another name"),
        (["-env", "LD_LIBRARY_PATH=[[files]]"], "add -send"),
    ],
)
def test_a_mistake_is_refused_before_any_run(words, complaint):
    assert complaint in harvest(*words, "--", "touch", "ran", status=2).stderr
    assert not Path("ran").exists() and not Path("r").exists()


def test_a_misspelt_metric_is_too():
    said = harvest("-sweep", "N=1,2", *SCORE, "-metric", "sped", "--", "true", status=1).stderr
    assert "did you mean speed?" in said and not Path("r").exists()


def test_the_last_match_counts_and_the_first_pattern_is_primary():
    line = r"printf 't=1 t=2.50\r\nn 7\rn 1e3\0x'; echo 'fps= 30 fps= 31' >&2"
    patterns = ["-cost", r"t=t=([\d.]+)", "-score", "n=^n (.*)", "-score", r"rate=fps=( *\d+)"]
    said = harvest(*patterns, "--", "sh", "-c", line).stdout
    record = only_run()
    assert {name: record["metrics"][name] for name in record["steps"]} == dict(
        t=2.5, n=1e3, rate=31
    )
    assert record["steps"] == {"t": 0.01, "n": 1000, "rate": 1}
    assert record["higher_is_better"] == ["n", "rate"] and manifest()["metric"] == "t"
    assert "2.50" in said


@pytest.mark.parametrize("last", ["Speed: none", "Speed: 1.2.3"])
def test_a_run_without_its_score_fails_and_shows_the_end_of_its_output(last):
    said = harvest(*SCORE, "--", "sh", "-c", f"seq 100; echo {last}", status=1).stderr
    assert "it printed no speed" in said and f"| 100\n  | {last}" in said and "| 50" not in said
    record = only_run()
    assert record["failed_by"] == "workload" and Path("r", record["attachments"][0]).exists()


def test_a_cost_is_gated_and_junit_has_its_numbers():
    words = sides(old=steady(100), new=steady(150, 1))
    harvest("-cost", "wait=: (.*)", *words, "-fail-above", 10, status=3)
    [case] = ElementTree.parse("r/verdict.xml").iter("testcase")
    numbers = {item.get("name"): float(item.get("value")) for item in case.iter("property")}
    assert case.find("failure") is not None and numbers["runs_b"] == 6
    assert [numbers[name] for name in ("median_a", "wait", "change_pct")] == pytest.approx(
        [100, 150, 50], abs=0.5
    )
    assert numbers["low_pct"] < numbers["change_pct"] < numbers["high_pct"]


def test_a_sweep_in_a_config_multiplies_the_variants_and_is_plotted():
    variants = [{"name": "x", "env": {"K": 1}}, {"name": "y", "env": {"K": 3}}]
    settings = {"sweep": "N=4,1", "scores": ["product=(.+)"], "runs": 2, "variants": variants}
    harvest(board=save(lab(device(HERE), command="echo $((N * K))", **settings)))
    scores = {record["side"]: record["metrics"]["product"] for record in manifest()["runs"]}
    assert scores == {"x-N=4": 4, "x-N=1": 1, "y-N=4": 12, "y-N=1": 3}
    page = Path("r/report.html").read_text()
    assert "product against N" in page and "y-median" in page


@pytest.mark.parametrize(
    "words",
    [
        ["-variant", "a=API_TOKEN=hunter2one", "-variant", "b=API_TOKEN=hunter2two true"],
        ["-sweep", "API_TOKEN=hunter2one,hunter2two"],
    ],
)
def test_secrets_are_masked(words):
    result = harvest(*words, "-runs", 2, "-verbose", "--", "sh", "-c", "echo $API_TOKEN >&2")
    kept = [f"{path} {path.read_text()}" for path in Path("r").rglob("*") if path.is_file()]
    assert "hunter2" not in "".join([result.stdout, result.stderr, *kept])


def test_vkmarks_scenes_need_no_pattern():
    harvest("--", "cat", DATA / "frames" / "vkmark.txt")
    metrics = only_run()["metrics"]
    assert {name: metrics[name] for name in only_run()["higher_is_better"]} == {
        "score": 144,
        "scene_fps:vertex:duration=0.5": 167,
        "scene_fps:texture:duration=0.5": 213,
        "scene_fps:shading:shading=phong:duration=0.5": 54,
    }


def test_a_suite_that_skips_a_scene_did_unlike_work():
    output = DATA / "frames" / "glmark2.txt"
    harvest("-variant", f"all=cat {output}", "-variant", f"some=grep -v shading {output}")
    [row] = primary()
    assert (row["metric"], row["reason_kind"]) == ("score", "unlike_work")
    assert "build+texture+shading on all" in row["reason"] and runs_made()["some"] == 1


def test_glmark2(display):  # noqa: F811
    line = "glmark2 -s 64x64 -b build:duration=0.1 -b build:duration=0.1"
    harvest("-display", display, "--", *line.split())
    record = only_run()
    printed = Path("r", record["attachments"][0]).read_text()
    first, second = (1000 / float(ms) for ms in re.findall(r"FrameTime: (\S+)", printed))
    assert record["metrics"]["scene_fps:build:duration=0.1"] == pytest.approx(first)
    assert record["metrics"]["scene_fps:build:duration=0.1#2"] == pytest.approx(second)
    assert f"Score: {record['metrics']['score']} " in printed and record["untimed"]
