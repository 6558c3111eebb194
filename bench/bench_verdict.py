"""A verdict on twenty runs of seven million calls each, beside one such run."""
import json
from functools import partial
from pathlib import Path

from bench_apitrace import analyze, path_of, prepare
from measure import SCRATCH, race, show


def results_of(count: int, profile: Path) -> Path:
    """A result directory in which every run has the same capture."""
    directory = SCRATCH / f"results.{count}"
    directory.mkdir(exist_ok=True)
    run = {"workload": "gears", "source": "gears", "status": "ok", "captures": [str(profile)]}
    manifest = {
        "format": "boardprof-results",
        "version": 1,
        "rounds": 10,
        "baseline": "A",
        "sides": [{"name": "A"}, {"name": "B"}],
        "runs": [{**run, "side": "AB"[i % 2], "round": 1 + i // 2} for i in range(count)],
    }
    (directory / "manifest.json").write_text(json.dumps(manifest))
    return directory


def main() -> None:
    print("verdicts")
    prepare()
    large = path_of("large", "merged")
    costs = race(
        {
            "one run": partial(analyze, "-c", "verdict", results_of(1, large)),
            # The gate passes only if all twenty were read.
            "twenty runs": partial(analyze, "-fail-above", "1", results_of(20, large)),
        },
        rounds=3,
    )
    for name, cost in costs.items():
        show(name, cost.seconds, "s")
        show(f"{name}, peak memory", cost.peak_bytes / 1e6, "MB")
    one, twenty = costs.values()
    show("memory for twenty runs", twenty.peak_bytes / one.peak_bytes, "of one", at_most=1.1)


if __name__ == "__main__":
    main()
