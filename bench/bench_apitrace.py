"""Loading, querying and merging a profile of seven million calls, beside mawk and wc."""
import os
import shutil
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import IO

from measure import BIN, ROOT, SCRATCH, Command, Cost, measure, race, show

TRACE = ROOT / "tests" / "data" / "apitrace" / "gears.trace"
REPLAYS = 111  # of 6,321 calls each
COPIES = 10
PASSES = {"gpu": ["--pgpu", "--ppd"], "cpu": ["--pcpu", "--min-cpu-time=0"]}
MAWK = ["mawk", '$1=="call"{s[$13]+=$6}']
QUERIES = [
    "show-prof",
    "show-calls",
    "show-calls s=byCPUMedian",
    "call-stats",
    "show-frames n=20",
    "list-calls 1000-1010",
    "show-frame-details 1000-1010",
    "frame-stats",
    "show-programs",
    "plot-calls f=glCallList",
    "plot-frame-time",
    "report report.html",
]
QUERIES_ON_TWO = ["compare-profiles", "compare-profiles s=byCPUMedian", "explain"]


def path_of(size: str, kind: str) -> Path:
    return SCRATCH / f"apitrace.{size}.{kind}.prof"


def replay() -> None:
    """Both passes at once, on llvmpipe with no display."""
    print(f"  replaying {TRACE.name} {REPLAYS} times for each clock, once only", flush=True)
    env = {**os.environ, "WAFFLE_PLATFORM": "surfaceless_egl", "LP_NUM_THREADS": "0"}
    running = []
    for kind, flags in PASSES.items():
        with open(path_of("small", kind), "wb") as out:
            command: Command = ["eglretrace", "--headless", *flags, *[TRACE] * REPLAYS]
            running.append(subprocess.Popen(command, stdout=out, stderr=subprocess.PIPE, env=env))
    for process in running:
        errors = process.communicate()[1]
        if process.returncode:
            raise SystemExit(f"the replay failed: {errors.decode(errors='replace')}")


def merge_command(size: str) -> Command:
    return [BIN / "merge", "-gpu", path_of(size, "gpu"), "-cpu", path_of(size, "cpu")]


def prepare() -> None:
    """The large files are the small ones ten times over. The last to appear marks success."""
    if path_of("large", "merged").exists():
        return
    SCRATCH.mkdir(parents=True, exist_ok=True)
    replay()
    for kind in PASSES:
        with open(path_of("large", kind), "wb") as out:
            for _ in range(COPIES):
                with open(path_of("small", kind), "rb") as part:
                    shutil.copyfileobj(part, out)
    for size in ("small", "large"):
        measure([*merge_command(size), "-out", path_of(size, "merged")])


def analyze(*arguments: str | Path) -> Cost:
    return measure([BIN / "analyze", *arguments])


def bench_load(calls: int) -> None:
    large, small = path_of("large", "merged"), path_of("small", "merged")
    costs = race(
        {
            "mawk": partial(measure, [*MAWK, large]),
            "wc -l": partial(measure, ["wc", "-l", large]),
            # A virtual machine hands idle memory back, and the next program waits to get it again.
            "load, the first after a pause": partial(analyze, "-c", "range all", large),
            "load": partial(analyze, "-c", "range all", large),
            "load and show-calls": partial(analyze, "-c", "show-calls", large),
            "the same, a tenth of the rows": partial(analyze, "-c", "show-calls", small),
        }
    )
    for name, cost in costs.items():
        show(name, cost.seconds, "s")
    mawk, floor, _, load, ours, tenth = costs.values()
    show("faster than mawk (aiming at 12)", mawk.seconds / ours.seconds, "times", at_least=7)
    show("load, against wc -l", load.seconds / floor.seconds, "times", at_most=2)
    show("load and show-calls, against wc -l", ours.seconds / floor.seconds, "times", at_most=2)
    show("ten times the rows cost", ours.seconds / tenth.seconds, "times", at_most=12)
    show("peak memory for each call", ours.peak_bytes / calls, "bytes", at_most=48)


def ask(commands: IO[bytes], answers: IO[bytes], query: str) -> float:
    """Seconds until the console has answered, with its one line of JSON."""
    start = time.perf_counter()
    commands.write(query.encode() + b"\n")
    commands.flush()
    if not answers.readline():
        raise SystemExit(f"analyze did not answer {query}")
    return time.perf_counter() - start


def bench_queries(queries: list[str], profiles: list[Path], rounds: int = 9) -> None:
    """Each query is the first of a new session, so that it finds nothing computed already.

    A load that waits for memory flatters its query, so there are enough rounds to outvote those.
    """
    command: Command = [BIN / "analyze", "-format", "json", *profiles]
    for query in queries:
        shares = []
        for _ in range(rounds):
            pipe = subprocess.PIPE
            with subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=SCRATCH
            ) as console:
                assert console.stdin and console.stdout
                load = ask(console.stdin, console.stdout, "range")  # help would not load
                shares.append(ask(console.stdin, console.stdout, query) / load)
        show(query, statistics.median(shares), "of load", at_most=0.5)


def bench_merge() -> None:
    result = path_of("large", "scratch")

    def merge_to_file() -> Cost:
        cost = measure([*merge_command("large"), "-out", result])
        result.unlink()
        return cost

    costs = race(
        {
            "mawk over the CPU file": partial(measure, [*MAWK, path_of("large", "cpu")]),
            "merge into a file": merge_to_file,
        }
    )
    for name, cost in costs.items():
        show(name, cost.seconds, "s")
    mawk, ours = costs.values()
    show("faster than mawk (aiming at 2)", mawk.seconds / ours.seconds, "times", at_least=1)
    show("peak memory of merge", ours.peak_bytes / 1e6, "MB", at_most=64)


def main() -> None:
    print("apitrace profiles")
    prepare()
    large = path_of("large", "merged")
    calls = int(subprocess.check_output(["grep", "-c", "^call ", large]))
    show(f"calls, in {large.stat().st_size / 1e6:.0f} MB", calls / 1e6, "million", at_least=7)
    bench_load(calls)
    bench_merge()
    bench_queries(QUERIES, [large])
    bench_queries(QUERIES_ON_TWO, [large, large])


if __name__ == "__main__":
    main()
