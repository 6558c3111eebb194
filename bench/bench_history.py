"""A year's history beside jq on its manifests, and the rates of its steps in simulation."""
import json
import os
import random
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from measure import BIN, ROOT, SCRATCH, measure, race, show

sys.path.insert(0, str(ROOT / "tests"))
from support.nights import commit, created, manifest_of  # noqa: E402

NIGHTS, WORKLOADS, RUNS = 365, 50, 10
STEPS = {f"scene{number}": 30 * (number + 1) for number in range(10)}


def night_template() -> str:
    """A manifest of replays, laid out as harvest does, with "@" for what differs between nights."""
    manifest = manifest_of(0, {f"scene{number}": 1 for number in range(WORKLOADS)}, RUNS)
    replay = "eglretrace --headless {} [[trace-file]] > [[prof-file]]"
    for run in manifest["runs"]:
        capture = f"board/{run['workload']}.{run['round']:03}.prof"
        run.update(fps="@", metrics={}, timer=None, trace_sha256="ab" * 32, renderer="V3D 4.2")
        run.update(captures=[capture], file_bytes={capture: 1 << 20})
        run.update(commands=[replay.format("-b"), replay.format("--pcpu")])
    return json.dumps({"label": "@", **manifest, "created": "@"}, indent=2).replace('"@"', "%s")


def write_year() -> Path:
    """Its captures are absent, as after a clean-up."""
    year, template, draw = SCRATCH / "year", night_template(), random.Random(1)
    shutil.rmtree(year, ignore_errors=True)
    for night in range(NIGHTS):
        levels = [57 if night >= STEPS.get(f"scene{n}", NIGHTS) else 60 for n in range(WORKLOADS)]
        fps = [f"{level * draw.gauss(1, 0.02):.4f}" for level in levels for _ in range(RUNS)]
        directory = year / f"night{night}"
        directory.mkdir(parents=True)
        head = json.dumps(commit(night)), json.dumps(created(night))
        (directory / "manifest.json").write_text(template % (*head, *fps))
    return year


def show_speed() -> None:
    year, answer = write_year(), SCRATCH / "year.json"
    history = [BIN / "analyze", "-format=json", "-c", "history", year]
    costs = race(
        {
            "jq empty": partial(measure, ["jq", "empty", *year.glob("*/manifest.json")]),
            "history": partial(measure, history, answer),
        },
        rounds=2,
    )
    for name, cost in costs.items():
        show(f"{NIGHTS} nights, {WORKLOADS} workloads, {RUNS} runs: {name}", cost.seconds, "s")
    show("history", costs["history"].seconds / costs["jq empty"].seconds, "of jq", at_most=2)
    show("history, peak memory", costs["history"].peak_bytes / 1e6, "MB")
    shutil.rmtree(year)
    found = {step["workload"] for step in json.loads(answer.read_text())["tables"]["steps"]}
    show("steps found", len(found & STEPS.keys()), f"of {len(STEPS)}", at_least=len(STEPS))


def show_rates() -> None:
    subprocess.run(["make", "-s", "-C", ROOT, "build/tests/test_steps"], check=True)
    env = {**os.environ, "BOARDPROF_TRIALS": "10"}
    said = subprocess.run(
        [ROOT / "build/tests/test_steps"], env=env, capture_output=True, text=True
    )
    for line in said.stdout.splitlines():
        if not line.startswith("rates\t"):
            continue
        name, nights, workloads, alarms, found = line.split("\t")[1:6]
        what = f"{name}; {nights} nights of {workloads}"
        if "step" in name or "slide" in name:
            show(what, float(found), "% found", at_least=95 if name == "3% step" else 0)
        else:
            show(what, float(alarms), "% false", at_most=5)


def main() -> None:
    print("history")
    show_speed()
    show_rates()


if __name__ == "__main__":
    main()
