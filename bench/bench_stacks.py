"""From a recording of stacks to its functions, against `perf report`, and its text against mawk."""
import shutil
import struct
import subprocess
from pathlib import Path

from measure import BIN, SCRATCH, Cost, measure, race, show

FUNCTIONS = 1365  # a tree of calls, six deep
SAMPLES = 600_000
SAMPLE, FINISHED_ROUND = 9, 68
TIME_AT = 24  # in a sample: behind its header, address and ids
REPORT = ["perf", "report", "--stdio", "--no-inline", "-g", "caller", "-i"]


def build_workload(path: Path) -> None:
    lines = ["#include <stdlib.h>", "#include <time.h>"]
    for n in reversed(range(FUNCTIONS)):
        calls = "".join(f"step_{c}();" for c in range(4 * n + 1, min(4 * n + 5, FUNCTIONS)))
        burn = f"for (volatile long i = {2_000_000 // (n + 20)}; i; i--);"
        lines.append(f"void step_{n}(void) {{ {burn} {calls} }}")
    lines.append("int main(int c, char **v) { while (clock() < atof(v[1]) * 1e6) step_0(); }")
    command = ["gcc", "-O0", "-xc", "-", "-o", str(path)]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def record(path: Path, *options: str) -> bool:
    command = ["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", str(path)]
    return not subprocess.run([*command, *options], stdin=subprocess.DEVNULL).returncode


def lengthen(source: Path, path: Path, at_least: int) -> int:
    """Repeats the samples at later times, as if the program had run on. Returns their number."""
    data = source.read_bytes()
    start, size = struct.unpack_from("<QQ", data, 40)
    repeated, times, at = bytearray(), [], start
    while at < start + size:
        kind, _, length = struct.unpack_from("<IHH", data, at)
        if kind == SAMPLE:
            times.append((len(repeated) + TIME_AT, struct.unpack_from("<Q", data, at + TIME_AT)[0]))
        if kind in (SAMPLE, FINISHED_ROUND):
            repeated += data[at : at + length]
        at += length
    copies = -(-at_least // len(times))
    added = (copies - 1) * len(repeated)
    span = max(time for _, time in times) - min(time for _, time in times) + 1
    features = bytearray(data[start + size :])
    for feature in range(bin(int.from_bytes(data[72:104], "little")).count("1")):
        (offset,) = struct.unpack_from("<Q", features, 16 * feature)
        struct.pack_into("<Q", features, 16 * feature, offset + added)
    with path.open("wb") as out:
        out.write(data[:48] + struct.pack("<Q", size + added) + data[56 : start + size])
        for copy in range(1, copies):
            for place, time in times:
                struct.pack_into("<Q", repeated, place, time + copy * span)
            out.write(repeated)
        out.write(features)
    return copies * len(times)


def functions(path: Path) -> Cost:
    return measure([BIN / "analyze", "-c", "show-functions", path])


def against_report(what: str, path: Path, at_least: float = 0) -> Cost:
    costs = race({"perf": lambda: measure([*REPORT, path]), "we": lambda: functions(path)}, 3)
    ratio = costs["perf"].seconds / costs["we"].seconds
    show(f"{what}, against perf report with callers", ratio, "times", at_least=at_least)
    return costs["we"]


def bench(folder: Path) -> None:
    workload, short, long, text = (folder / name for name in ("tree", "short", "long", "text"))
    build_workload(workload)
    if not record(short, "-F", "19999", "-g", str(workload), "3"):
        print("Stacks: skipped, as perf may not sample here")
        return
    count = lengthen(short, long, SAMPLES)
    print(f"Stacks: {count} samples, {long.stat().st_size / 1e6:.0f} MB")
    cost = against_report("perf.data", long, at_least=5)
    show("peak memory", cost.peak_bytes / 1e6, "MB")

    measure(["perf", "script", "-i", long], text)
    costs = race(
        {
            "frames": lambda: measure(["mawk", "{n[$2]++}", text]),
            "leaves": lambda: measure(["mawk", "/cpu-clock/ {getline; n[$2]++}", text]),
            "we": lambda: functions(text),
        },
        3,
    )
    for counted in "frames", "leaves":
        ratio = costs[counted].seconds / costs["we"].seconds
        show(f"its text, against mawk counting {counted}", ratio, "times", at_least=2)
    text.unlink()

    lengthen(short, long, 5 * count)
    growth = functions(long).peak_bytes / cost.peak_bytes
    show("peak memory, with five times the samples", growth, "times", at_most=1.1)

    if record(short, "-F", "3999", "--call-graph", "dwarf", str(workload), "3"):
        against_report("copies of stacks", short)


def main() -> None:
    folder = SCRATCH / "stacks"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        bench(folder)
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
