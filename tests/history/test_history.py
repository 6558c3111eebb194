"""Histories of result directories: reading a tree, its steps, and the gate on its newest build."""
import json
import math
import os
import re
import shlex
import shutil
import statistics
import subprocess
import xml.etree.ElementTree as xml

import pytest

from support.analysis import ask, ask_all, pick
from support.nights import commit, manifest_of, save
from support.one_line import LOCAL
from support.programs import DATA, PLAIN_BIN, ROOT, run
from support.results import profiled, write_results
from support.verdicts import around, gate, said


def nights(root, seconds, **more):
    """A night for each time of the workload "bench"."""
    for night, time in enumerate(seconds):
        manifest = manifest_of(night, {"bench": time}, noise=0.01, label=commit(night), **more)
        save(root / f"n{night}", manifest)
    return root


def edit(directory, change):
    manifest = json.loads((directory / "manifest.json").read_text())
    change(manifest)
    save(directory, manifest)


def fail(record):
    record.update(status="failed", error="exit status 9", failed_by="workload", metrics={})


def test_an_untidy_tree(tmp_path):
    root, medians = tmp_path / "nightly", {}
    for night in [*range(9), *range(12, 24)]:
        seconds = {"steady": 1, "hit": 2.2 if night >= 12 else 2}
        seconds.update({"early": 3} if night < 4 else {"late": 5} if night > 14 else {})
        place = root / f"week{9 - night // 7}" / f"day{night}"
        parts = [dict(list(seconds.items())[start::2]) for start in (0, 1)]
        for shard, part in enumerate(parts if night % 2 else [seconds], 1):
            manifest = manifest_of(night, part, version=1 if night < 5 else 2)
            where = place
            if night % 2:
                manifest.update(shard=shard, shards=2)
                where = place / (f"job{shard}" if night == 7 else "") / f"shard-{shard}-of-2"
            if night == 6:
                fail(manifest["runs"].pop(0))
                manifest["runs"] = manifest["runs"][:8]
            if night == 8:
                for record in manifest["runs"][:6]:
                    fail(record)
            save(where, manifest)
            for name in part:
                own = [r["metrics"] for r in manifest["runs"] if r["workload"] == name]
                times = [metrics["elapsed_ns"] for metrics in own if metrics]
                if own:
                    medians[f"day{night}", name] = statistics.median(times) if times else None
    (root / "latest").symlink_to("week6/day23")
    (root / "up").symlink_to("..")
    (root / "broken").symlink_to("nowhere")
    save(tmp_path / "outside", manifest_of(30, {"steady": 9}))
    shutil.copytree(root / "week6/day22", root / "a-latest-copy")
    commits = [{"hash": commit(n) * 4, "subject": "x", "is_merge": False} for n in (1, 2)]
    bisection = {
        "range": "a..b",
        "looks": [{"round": 6, "level": 0.05}],
        "lines": [{"commits": commits}],
    }
    save(root / "bisected", manifest_of(25, {"steady": 7}, bisection=bisection))
    torn = save(root / "week8/day10", manifest_of(10, {"steady": 1})) / "manifest.json"
    torn.write_text(torn.read_text()[:500])

    answer, again, verdict = ask_all([root], "history", "history", "verdict")
    assert answer == again
    rows = answer["tables"]["history"]
    assert {(row["label"], row["workload"]): row["median"] for row in rows} == medians
    assert len(rows) == len(medians)
    assert [row["created"] for row in rows] == sorted(row["created"] for row in rows)
    (step,) = answer["tables"]["steps"]
    assert pick([step], "workload", "side", "metric", "label", "verdict", "bisect") == [
        ("hit", "board", "elapsed_ns", "day12", "worse", None)
    ]
    assert 8 < step["low_pct"] < 10 < step["high_pct"] < 12
    assert f"left out: {torn}:" in said(answer) and "as copies: 1" in said(answer)
    assert "as bisections: 1" in said(answer)
    assert sorted(pick(verdict["tables"]["verdict"], "workload", "label", "baseline")) == [
        ("hit", "day23", "day12"),
        ("late", "day23", "day15"),
        ("steady", "day23", "day0"),
    ]
    gate([root], "8", 0)


def test_a_step_has_its_cause_its_company_and_a_line_to_bisect(tmp_path):
    hardware = json.loads((DATA / "hardware.v1.json").read_text())
    for night in range(8):
        after = night >= 4
        calls = [("glClear", 50_000), ("glDrawArrays", 900_000 if after else 400_000)]
        fps = around(60 if after else 100, night)[:3]
        record = {
            "trace_sha256": "ab"[after] * 64,
            "renderer": f"V3D 4.{1 + after}",
            "env": ["A=b c"],
        }
        runs = [{"texts": [profiled(value, calls)], "fps": value, **record} for value in fps]
        side = f"pi{4 + after}"
        directory = write_results(
            tmp_path / f"{night}" / "results",
            {"my game.trace": {side: runs}},
            **{"created": f"2025-01-1{night}T02:00:00Z", "label": commit(night)},
            sides=[{"name": side, "device": side, "board": f"me@{side}", "hardware": "hw.json"}],
        )
        hardware["kernel"]["release"] = "6.6" if after else "6.1"
        (directory / "hw.json").write_text(json.dumps(hardware))
    # Far from the step, no capture is needed.
    for directory in tmp_path.glob("[07]/results/side0"):
        shutil.rmtree(directory)

    answer = ask([tmp_path], "history")
    assert len(answer["tables"]["history"]) == 8 and "left out" not in said(answer)
    (step,) = answer["tables"]["steps"]
    assert (step["label"], step["side"], round(step["change_pct"])) == (commit(4), "pi5", -40)
    assert "glDrawArrays" in step["cause"]
    assert pick(answer["tables"]["causes"], "label", "side", "name", "delta_ns")[0] == (
        (commit(4), "pi5", "glDrawArrays", 500_000)
    )
    for change in "trace aaaa", "me@pi4 → me@pi5", "V3D 4.1 → V3D 4.2", "kernel 6.1 → 6.6":
        assert change in step["also_changed"]
    assert shlex.split(step["bisect"])[1:] == [
        *("-target", "me@pi5", "-bisect", f"{commit(3)}..{commit(4)}", "-build", "LINE"),
        *("-env", "A=b c", "traces/my game.trace"),
    ]


def test_shapes(tmp_path):
    shapes = {
        "two": lambda night: 1.1 ** ((night >= 10) + (night >= 20)),
        "undone": lambda night: 1.1 if 14 <= night < 18 else 1,
        "slide": lambda night: 1 + night / 100,
        "odd": lambda night: 1.5 if night in (0, 9) else 1,
        "fresh": lambda night: 1.2 if night >= 28 else 1,
    }
    for night in range(30):
        seconds = {name: shape(night) for name, shape in shapes.items()}
        save(tmp_path / f"n{night}", manifest_of(night, seconds, rounds=3, noise=0.01))
    answer = ask([tmp_path], "history")
    found = answer["tables"]
    assert pick(found["steps"], "workload", "label", "verdict") == [
        ("two", "n10", "worse"),
        ("undone", "n14", "worse"),
        ("undone", "n18", "better"),
        ("two", "n20", "worse"),
    ]
    (slide,) = found["slides"]
    assert slide["workload"] == "slide" and slide["low_pct"] < 29 < slide["high_pct"] + 2
    odd = [(row["workload"], row["label"]) for row in found["history"] if row["odd"]]
    assert odd == [("odd", "n0"), ("odd", "n9"), ("fresh", "n28"), ("fresh", "n29")]
    assert "fresh: the newest build, n29, is worse than 28 earlier ones" in said(answer)


def test_the_gate_judges_against_the_builds_since_the_last_step(tmp_path):
    root = nights(tmp_path / "nightly", [2] * 6 + [1] * 10 + [1.1, 1.1, 1.1, 1.1] + [1.1] * 6)
    junit = tmp_path / "junit.xml"
    answer = gate([root], "3", 3, "-c", f"history until={commit(16)} junit={junit}")
    (row,) = answer["tables"]["verdict"]
    assert pick([row], "verdict", "gate", "baseline", "builds") == [
        ("worse", "fail", commit(6), 10)
    ]
    *earlier, newest = [math.log(point["median"]) for point in answer["tables"]["history"][6:]]
    reach = 2.2622 * statistics.stdev(earlier) * math.sqrt(1.1)  # t for 9 degrees, from a table
    change = newest - statistics.mean(earlier)
    assert row["change_pct"] == pytest.approx(100 * math.expm1(change))
    assert (
        100 * math.expm1(change + 2 * reach)
        > row["high_pct"]
        > 100 * math.expm1(change + reach * 0.999)
    )
    (failure,) = xml.parse(junit).findall(".//testcase[@name='bench']/failure")
    assert f"-bisect {commit(15)}..{commit(16)} -build LINE -- ./bench" in failure.text

    third = gate([root], "3", 3, "-c", f"history until={commit(18)}")
    assert pick(third["tables"]["steps"], "label") == [(commit(6),), (commit(16),)]
    assert pick(gate([root], "3", 0)["tables"]["verdict"], "baseline") == [(commit(16),)]
    assert (
        'no build with the label "x"'
        in run("analyze", "-c", "history until=x", root, status=1).stderr
    )


def other_timer(manifest):
    for record in manifest["runs"]:
        record["timer"] = "shell"


def no_figure(manifest):
    for record in manifest["runs"]:
        record["metrics"]["elapsed_ns"] = 0


OBSTACLES = {
    "a run failed": (lambda m: fail(m["runs"][0]), "1 of 6 runs failed"),
    "unfinished": (lambda m: m.update(runs=m["runs"][:4]), "only 4 of 6 runs"),
    "not begun": (lambda m: m.update(runs=[]), "board has no runs"),
    "unlike work": (other_timer, "did like work"),
    "zero": (no_figure, "not above zero"),
    "other metric": (lambda m: m.update(metric="user_total_ns"), "takes 3 earlier builds"),
    "a shard is missing": (lambda m: m.update(shard=1, shards=2), "only 1 of its 2 shards"),
    "too new": (lambda m: m.update(version=99), "may be the newest build"),
    "emptied": (lambda m: m.clear(), "may be the newest build"),
}


@pytest.mark.parametrize("change, reason", OBSTACLES.values(), ids=OBSTACLES)
def test_a_newest_build_that_cannot_be_judged_does_not_pass(tmp_path, change, reason):
    root = nights(tmp_path / "nightly", [1] * 8)
    edit(root / "n7", change)
    answer = gate([root], "20", 4, "-c", f"verdict junit={tmp_path}/junit.xml")
    assert reason in said(answer)
    (error,) = xml.parse(tmp_path / "junit.xml").findall(".//error")
    assert reason in error.get("message")


def test_other_pictures_do_not_pass_on_a_second_try(tmp_path):
    root = nights(tmp_path, [1] * 14)
    for night, checksum in enumerate("aaaaaxaaa-bbbb"):
        picture = {"source": "./bench", "side": "board", "frame": 0, "file": "0.png"}
        pictures = [] if checksum == "-" else [{**picture, "checksum": checksum}]
        edit(root / f"n{night}", lambda manifest: manifest.update(pictures=pictures))
    answers = ask_all([root], *(f"history until={commit(n)}" for n in (5, 6, 10, 11, 12, 13)))
    kinds = [answer["tables"]["verdict"][0]["reason_kind"] for answer in answers]
    assert [kind == "other_pictures" for kind in kinds] == [True, False, True, True, True, False]


def test_an_old_manifest_without_a_date_is_placed_by_its_name(tmp_path):
    root = nights(tmp_path, [1] * 8)
    (root / "n3" / "manifest.json").write_text("")
    assert "left out" in said(gate([root], "20", 0))


@pytest.mark.parametrize("labelled", [False, True])
def test_a_night_of_several_harvests_is_judged_as_a_whole(tmp_path, labelled):
    for night in range(6):
        for minute, words in enumerate(["bench a", "bench b"]):
            time = 1.5 if (night, minute) == (5, 0) else 1 + 2 * minute
            manifest = manifest_of(night, {words: time}, label=commit(night) if labelled else None)
            manifest["created"] = manifest["created"].replace(":00:", f":0{minute}:")
            for record in manifest["runs"]:
                record["workload"] = "bench"
            save(tmp_path / f"n{night}" / words, manifest)
    rows = gate([tmp_path], "20", 3)["tables"]["verdict"]
    assert pick(rows, "workload", "gate") == [("./bench a", "fail"), ("./bench b", "pass")]
    assert rows[0]["label"] == (commit(5) if labelled else "n5/bench a")


def test_two_boards_of_one_name_are_both_judged(tmp_path):
    for night in range(6):
        for board in "ab":
            time = 1.5 if (night, board) == (5, "a") else 1
            sides = [{"name": "board", "device": "board", "board": board}]
            manifest = manifest_of(night, {"bench": time}, label=commit(night), sides=sides)
            save(tmp_path / board / f"n{night}", {**manifest, "seed": ord(board)})
    rows = gate([tmp_path], "20", 3)["tables"]["verdict"]
    assert pick(rows, "side", "gate") == [("board (a)", "fail"), ("board (b)", "pass")]


def test_real_harvests(tmp_path):
    script, root = tmp_path / "score", tmp_path / "nightly"
    line = [*LOCAL, "-runs", "1", "-score", "points=got ([0-9.]+)", "-send", script]
    command = ["-env", "LIBS=/opt:[[files]]", "--", "sh", "[[files]]/score"]
    for night in range(6):
        script.write_text(f"echo got {[100, 80][night >= 3] + night % 3 / 10:.2f}")
        label = ["-label", f"v1.{min(night, 4)}"] if night else []
        run("harvest", *line, *label, "-result-dir", root / f"n{night}", *command)
    resume = [*line, "-resume", "-result-dir", root / "n5"]
    refusal = run("harvest", *resume, "-label", "other", *command, status=1)
    assert "its runs are of the build v1.4" in refusal.stderr
    run("harvest", *resume, *command)

    answer, times = ask_all([root], "history", "history metric=elapsed_ns")
    labels = [row["label"] for row in answer["tables"]["history"]]
    assert labels == ["n0", "v1.1", "v1.2", "v1.3", "v1.4", "v1.4"]
    (step,) = answer["tables"]["steps"]
    assert (step["metric"], step["verdict"], round(step["change_pct"])) == ("points", "worse", -20)
    assert shlex.split(step["bisect"])[1:] == [
        *("-target", "local", "-bisect", "v1.2..v1.3", "-build", "LINE"),
        *(*command[:2], "-score", "points=REGEX", *command[2:]),
    ]
    assert {row["metric"] for row in times["tables"]["history"]} == {"elapsed_ns"}


def test_stored_directories_of_version_1(tmp_path):
    shutil.copytree(DATA / "results-v1", tmp_path / "old")
    rows = ask([tmp_path], "history")["tables"]["history"]
    (verdict,) = [
        r for r in ask([tmp_path / "old"], "verdict")["tables"]["verdict"] if r["primary"]
    ]
    assert pick(rows, "label", "side", "metric", "median") == [
        ("old", "llvmpipe", "fps", pytest.approx(verdict["median_a"])),
        ("old", "softpipe", "fps", pytest.approx(verdict["median_b"])),
    ]


def test_a_page_names_the_builds(tmp_path, browser):
    root = nights(tmp_path / "nightly", [1] * 5 + [1.2] * 4)
    edit(root / "n8", lambda manifest: manifest.update(label="<i>last</i>"))
    run("analyze", "-c", f"report {tmp_path}/page.html", root)
    browser.open(tmp_path / "page.html")
    assert re.fullmatch(r"\+(19|20|21)\.\d%", *browser.texts(".chart text.halo"))
    box = browser.box(".chart path.dot")
    browser.point(box["x"] + box["width"] - 3, box["y"] + 3)
    assert browser.texts(".tip > b") == ["<i>last</i>"]


def test_the_example_job(tmp_path):
    job = (ROOT / "examples" / "nightly-gitlab-ci.yml").read_text()
    script = re.search(r"  script:\n((?:    .*\n)+)", job)[1]
    lines = script.replace("\n      ", " ").replace("    - ", "")
    # Each test has its own lock, so those that send files cannot share the default directory.
    lines = lines.replace("harvest ", "harvest -target-dir staged ")
    (tmp_path / "Makefile").write_text("bench:\n\tcp /bin/true bench\n")
    env = {**os.environ, "PATH": f"{PLAIN_BIN}:{os.environ['PATH']}", "BOARD": "local"}
    env.update(HISTORY=f"{tmp_path}/kept", CI_JOB_ID="71", CI_COMMIT_SHORT_SHA="12ab34cd")
    ended = subprocess.run(["sh", "-ec", lines], env=env, cwd=tmp_path, capture_output=True)
    assert ended.returncode == 4, ended.stderr
    (error,) = xml.parse(tmp_path / "history.xml").findall(".//testcase[@name='bench']/error")
    assert "12ab34cd, is inconclusive: it takes 3 earlier builds" in error.get("message")
    assert "12ab34cd" in (tmp_path / "history.html").read_text()


def test_a_step_between_runs_with_stacks_names_the_function():
    """From the seventh build on, a loop in clip_edges() is ten times as long."""
    answer = ask([DATA / "history" / "nightly"], "history")
    (step,) = answer["tables"]["steps"]
    assert step["label"] == answer["tables"]["history"][6]["label"]
    assert step["cause"].startswith("clip_edges") and "mostly in clip_edges" in said(answer)
    assert pick(answer["tables"]["causes"], "label", "name")[0] == (step["label"], "clip_edges")
