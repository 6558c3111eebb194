"""A year's history beside jq on its manifests, and the rates of its steps in simulation."""
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from measure import BIN, ROOT, SCRATCH, measure, race, show

sys.path.insert(0, str(ROOT / "tests"))
from support.nights import commit, manifest_of  # noqa: E402

NIGHTS, WORKLOADS, RUNS = 365, 50, 10
STEPS = {f"scene{number}": 30 * (number + 1) for number in range(10)}


def write_year() -> Path:
    """Replays, laid out as harvest does. Their captures are absent, as after a clean-up."""
    year = SCRATCH / "year"
    if (year / "whole").exists():
        return year
    shutil.rmtree(year, ignore_errors=True)
    replay = "eglretrace --headless {} [[trace-file]] > [[prof-file]]"
    for night in range(NIGHTS):
        names = (f"scene{number}" for number in range(WORKLOADS))
        seconds = {name: 1.05 if night >= STEPS.get(name, NIGHTS) else 1 for name in names}
        manifest = manifest_of(night, seconds, RUNS, label=commit(night))
        for run in manifest["runs"]:
            capture = f"board/{run['workload']}.{run['round']:03}.prof"
            run.update(fps=round(60e9 / run["metrics"]["elapsed_ns"], 3), metrics={}, timer=None)
            run.update(captures=[capture], file_bytes={capture: 1 << 20}, trace_sha256="ab" * 32)
            run.update(commands=[replay.format("-b"), replay.format("--pcpu")], renderer="V3D 4.2")
        (year / f"night{night}").mkdir(parents=True)
        # jq indents it many times faster than Python would.
        with open(year / f"night{night}" / "manifest.json", "wb") as file:
            subprocess.run(
                ["jq", "."], input=json.dumps(manifest).encode(), stdout=file, check=True
            )
    (year / "whole").touch()
    return year


def show_speed() -> None:
    year, answer = write_year(), SCRATCH / "year.json"
    history = [BIN / "analyze", "-format=json", "-c", "history", year]
    costs = race(
        {
            "jq empty": partial(measure, ["jq", "empty", *year.glob("*/manifest.json")]),
            "history": partial(measure, history, answer),
            "history, one thread": partial(measure, ["env", "BOARDPROF_THREADS=1", *history]),
        },
        rounds=3,
    )
    for name, cost in costs.items():
        show(f"{NIGHTS} nights, {WORKLOADS} workloads, {RUNS} runs: {name}", cost.seconds, "s")
    for name in list(costs)[1:]:
        show(name, costs[name].seconds / costs["jq empty"].seconds, "of jq", at_most=2)
    show("history, peak memory", costs["history"].peak_bytes / 1e6, "MB")
    found = {step["workload"] for step in json.loads(answer.read_text())["tables"]["steps"]}
    show("steps found", len(found & STEPS.keys()), f"of {len(STEPS)}", at_least=len(STEPS))


def show_rates() -> None:
    subprocess.run(["make", "-s", "-C", ROOT, "build/tests/test_steps"], check=True)
    env = {**os.environ, "BOARDPROF_TRIALS": "20"}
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
