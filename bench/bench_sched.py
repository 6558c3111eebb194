"""Loading a kernel trace and answering "latency" and "why-late", beside "trace-cmd report"."""
import lzma
import os
import struct
import subprocess
import sys
from functools import partial
from pathlib import Path

from measure import BIN, SCRATCH, Command, Cost, measure, race, show
from support.late import planted
from support.sched import PAGE, content

# 750,750 events: a periodic task and three hogs, recorded on two CPUs, laid end to end.
CAPTURE, COPIES, TASK = "hog.v6.dat", 375, "198"
INVERSION_COPIES = 224
PAUSE_NS = 10_000_000_000


def repeat(data: bytes, copies: int, path: Path) -> None:
    """Writes a little-endian trace.dat 6 so many times over, each later than the one before."""
    table = data.index(b"flyrecord\0") + 10
    (first_offset,) = struct.unpack_from("<Q", data, table)
    cpus: list[list[bytes]] = []
    while (place := struct.unpack_from("<QQ", data, table + 16 * len(cpus)))[0] >= first_offset:
        if sum(place) > len(data):
            break
        cpus.append([data[at : at + PAGE] for at in range(place[0], sum(place), PAGE)])
    stamps = [struct.unpack_from("<Q", page)[0] for pages in cpus for page in pages]
    period_ns = max(stamps) - min(stamps) + PAUSE_NS

    header, offset = bytearray(data[:first_offset]), first_offset
    for number, pages in enumerate(cpus):
        struct.pack_into("<QQ", header, table + 16 * number, offset, len(pages) * PAGE * copies)
        offset += len(pages) * PAGE * copies
    with open(path, "wb") as out:
        out.write(header)
        for pages in cpus:
            for copy in range(copies):
                for page in pages:
                    (stamp,) = struct.unpack_from("<Q", page)
                    out.write(struct.pack("<Q", stamp + copy * period_ns) + page[8:])


def analyze(path: Path, *commands: str) -> Command:
    return [BIN / "analyze", *(word for command in commands for word in ("-c", command)), path]


def count_events(path: Path) -> int:
    result = subprocess.run(analyze(path, "range"), capture_output=True, text=True, check=True)
    return int(result.stderr.split(" events read from")[0].split()[-1])


def bench(small: Path, task: str) -> None:
    large, text = SCRATCH / "sched.large.dat", SCRATCH / "sched.txt"
    repeat(small.read_bytes(), 10, large)
    measure(["trace-cmd", "report", "-N", small], text)
    events = count_events(small)
    print(
        f"  {events} events: {small.stat().st_size >> 20} MiB, {text.stat().st_size >> 20} as text"
    )

    latency = f"latency task={task}"
    commands: dict[str, Command] = {
        "trace-cmd": ["trace-cmd", "report", small],
        "dat": analyze(small, latency),
        "text": analyze(text, latency),
        "large": analyze(large, latency),
        "load": analyze(small, "range"),
        "longest": analyze(small, f"why-late task={task}"),
        "all late": analyze(small, f"why-late task={task} period=10us"),
        "tasks": analyze(small, "show-tasks", f"blame task={task}"),
    }
    costs: dict[str, Cost] = race({name: partial(measure, c) for name, c in commands.items()}, 3)
    peer = costs["trace-cmd"].seconds
    show("trace-cmd report", peer, "s")
    show("load and latency", costs["dat"].seconds, "s")
    show("load and latency, times faster", peer / costs["dat"].seconds, "x", at_least=7)
    show("the same, against the aim", peer / costs["dat"].seconds, "x", at_least=20)
    show("the same from text", peer / costs["text"].seconds, "x", at_least=7)
    show("load, show-tasks and blame", peer / costs["tasks"].seconds, "x")
    load = costs["load"].seconds
    show("load and why-late, times the load", costs["longest"].seconds / load, "x", at_most=2)
    show("the same with every cycle late", costs["all late"].seconds / load, "x", at_most=2)
    show("peak memory for an event", costs["dat"].peak_bytes / events, "bytes")
    show("the same from text", costs["text"].peak_bytes / events, "bytes")
    large_bytes = costs["large"].peak_bytes / (10 * events)
    show("the same at ten times the size", large_bytes, "bytes", at_most=64)
    beyond = (costs["dat"].peak_bytes - small.stat().st_size) / events
    show("peak memory for an event, beyond the file's size", beyond, "bytes", at_most=64)
    show(
        "time at ten times the size", costs["large"].seconds / costs["dat"].seconds, "x", at_most=12
    )
    for path in (large, text):
        os.unlink(path)


def bench_interrupts() -> None:
    """Two in three of these events are of interrupts, and each copy has a priority inversion."""
    path = SCRATCH / "sched.inversion.dat"
    repeat(lzma.decompress(planted("inversion").read_bytes()), INVERSION_COPIES, path)
    commands = {
        "load": analyze(path, "range"),
        "why": analyze(path, "why-late control period=50ms"),
    }
    costs = race({name: partial(measure, command) for name, command in commands.items()})
    print(f"  {count_events(path)} events, with interrupts")
    show("load", costs["load"].seconds, "s")
    ratio = costs["why"].seconds / costs["load"].seconds
    show("load and why-late, times the load", ratio, "x", at_most=2)
    path.unlink()


def main() -> None:
    """With a trace.dat 6 and a task as arguments, measures that instead."""
    print("Kernel traces")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    if len(sys.argv) == 3:
        bench(Path(sys.argv[1]), sys.argv[2])
        return
    small = SCRATCH / "sched.dat"
    repeat(content(CAPTURE), COPIES, small)
    bench(small, TASK)
    bench_interrupts()


if __name__ == "__main__":
    main()
