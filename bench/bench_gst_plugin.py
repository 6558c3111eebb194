"""What the GStreamer plugin adds to a pipeline that does nothing but push."""
import os
import resource
import shutil
import statistics
from typing import Mapping

from measure import ROOT, SCRATCH, Cost, measure, race, show

WORK = SCRATCH / "gst-plugin"
PUSHES = 360_000
UNTRACED: dict[str, str] = {}
IDLE = {"GST_TRACERS": "factories"}  # turns GStreamer's hooks on, and uses none on pushes
OURS = {"GST_TRACERS": "boardprof"}
CORE = {"GST_TRACERS": "latency(flags=pipeline+element)", "GST_DEBUG": "GST_TRACER:7"}


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def launch(env: Mapping[str, str], elements: int, buffers: int) -> Cost:
    """CPU time of all threads, the one that writes the file included."""
    (WORK / "run.bpt").unlink(missing_ok=True)
    pipeline = f"fakesrc num-buffers={buffers} ! {'identity ! ' * elements}fakesink"
    settings = [f"{name}={value}" for name, value in env.items()]
    before = children_cpu_s()
    cost = measure(["env", *settings, "gst-launch-1.0", "-q", *pipeline.split()])
    return Cost(children_cpu_s() - before, cost.peak_bytes)


def per_push(env: Mapping[str, str], elements: int, pushes: int) -> Cost:
    """Less the cost of starting."""
    buffers = pushes // (elements + 1)
    start_s = statistics.median(launch(env, elements, 0).seconds for _ in range(3))
    cost = launch(env, elements, buffers)
    return Cost((cost.seconds - start_s) / (buffers * (elements + 1)), cost.peak_bytes)


def compare(elements: int) -> None:
    print(f"fakesrc ! {elements} x identity ! fakesink, CPU time")
    costs = race(
        {
            "untraced": lambda: per_push(UNTRACED, elements, PUSHES),
            "hooks on, none called": lambda: per_push(IDLE, elements, PUSHES),
            "core latency": lambda: per_push(CORE, elements, PUSHES // 20),
            "boardprof": lambda: per_push(OURS, elements, PUSHES),
        },
        rounds=3,
    )
    for name, cost in costs.items():
        show(name, cost.seconds * 1e9, "ns/push")
    ours = costs["boardprof"].seconds
    show(
        "boardprof against untraced (the aim is 3)",
        ours / costs["untraced"].seconds,
        "times",
        at_most=3.6,
    )
    show(
        "boardprof against core latency", ours / costs["core latency"].seconds, "times", at_most=0.2
    )
    show("file", (WORK / "run.bpt").stat().st_size / PUSHES, "B/push")


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    os.environ.update(
        GST_PLUGIN_PATH=str(ROOT / "build" / "gstreamer-1.0"),
        GST_REGISTRY=str(WORK / "registry.bin"),
        GST_DEBUG_FILE=str(WORK / "debug.log"),
        BOARDPROF_OUTPUT=str(WORK / "run.bpt"),
    )
    launch(UNTRACED, 1, 0)
    compare(8)
    compare(64)
    print("memory")
    short, long = (launch(OURS, 8, buffers).peak_bytes for buffers in (30_000, 600_000))
    show("peak after 270,000 pushes", short / 1e6, "MB")
    show("peak after 20 times as many, against that", long / short, "times", at_most=1.05)
    shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
