"""Timing commands, and printing each result beside its target."""
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Mapping, Sequence, Union

ROOT = Path(__file__).resolve().parents[1]
BIN = ROOT / "bin"
SCRATCH = ROOT / "build" / "bench"

Command = Sequence[Union[str, Path]]


@dataclass
class Cost:
    seconds: float
    peak_bytes: int


def measure(command: Command, output: Union[str, Path] = os.devnull) -> Cost:
    """Wall time and peak resident memory of a command that must succeed."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    # A child of this process would start out with Python's own peak.
    peak = SCRATCH / f"peak.{os.getpid()}"
    with open(output, "wb") as stdout:
        start = time.perf_counter()
        result = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak, *command],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
        seconds = time.perf_counter() - start
    if result.returncode:
        raise SystemExit(f"{command} failed: {result.stderr.decode(errors='replace')}")
    cost = Cost(seconds, int(peak.read_text()) * 1024)
    peak.unlink()
    return cost


def race(rivals: Mapping[str, Callable[[], Cost]], rounds: int = 5) -> dict[str, Cost]:
    """Takes turns, so that drifting load meets all alike: median times and highest peaks."""
    costs: dict[str, list[Cost]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, rival in rivals.items():
            costs[name].append(rival())
    return {
        name: Cost(statistics.median(c.seconds for c in runs), max(c.peak_bytes for c in runs))
        for name, runs in costs.items()
    }


def show(what: str, value: float, unit: str, at_least: float = 0, at_most: float = 0) -> None:
    """One result line, which ends in "met" or "MISSED" if it has a target."""
    target = ""
    if at_least:
        target = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    elif at_most:
        target = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    print(f"  {what:<58} {value:9.2f} {unit:<8} {target}".rstrip(), flush=True)
