"""What sampling at 999 Hz costs a workload, by the meter and by perf."""
import os
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from measure import ROOT, SCRATCH, show

WORK = SCRATCH / "sampling"
METER = ROOT / "build" / "meter" / os.uname().machine
ROUNDS = 30
# The shell says that it is ready, as a job's does. Then it runs the workload, and prints what its
# children have cost, so that no sampler's own start is counted.
LINE = '{ echo >&9 && read -r _ <&9; } 2>/dev/null; TIMEFORMAT="%3U %3S"; time "$@" >/dev/null'


def cpu_seconds(wrapper: list[str], workload: list[str]) -> float:
    command = [*wrapper, "bash", "-c", LINE, "bash", *workload]
    said = subprocess.run(command, check=True, stderr=subprocess.PIPE, text=True, cwd=WORK).stderr
    return sum(map(float, said.split()[-2:]))


def make_text(path: Path) -> None:
    chance = random.Random(1)
    words = [chance.randbytes(chance.randrange(1, 6)).hex() for _ in range(5000)]
    path.write_text(" ".join(chance.choices(words, k=500_000)))


def main() -> None:
    print("Sampling stacks at 999 Hz: the CPU time that gzip takes more")
    if "refused" in subprocess.check_output([METER, "-F", "999"], text=True):
        print("  not measured: this machine forbids sampling")
        sys.exit()
    WORK.mkdir(parents=True, exist_ok=True)
    make_text(WORK / "text")
    meter = [str(METER), "-F", "999", "-o", "meter.data", "-a", "answer"]
    wrappers: dict[str, list[str]] = {
        "alone": [],
        "the meter": [*meter, "--"],
        "the meter, with -stack-copies": [*meter, "-c", "16384", "--"],
    }
    if shutil.which("perf"):
        flags = "-q -N --no-bpf-event -e cpu-clock -F 999 -g -o perf.data --"
        wrappers["perf record -g"] = ["perf", "record", *flags.split()]
    # Each is held against the run without sampling of its own round, as a machine's speed drifts.
    ratios: dict[str, list[float]] = {name: [] for name in wrappers}
    for _ in range(ROUNDS):
        order = random.sample(list(wrappers), len(wrappers))
        took = {name: cpu_seconds(wrappers[name], ["gzip", "-c", "text"]) for name in order}
        for name in wrappers:
            ratios[name].append(took[name] / took["alone"])
    for name in list(wrappers)[1:]:
        more = 100 * (statistics.median(ratios[name]) - 1)
        show(name, more, "%", at_most=5 if name == "the meter" else 0)
    shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
