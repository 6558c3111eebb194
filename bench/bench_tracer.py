"""What an event of the tracer library costs, beside a bare read of the clock that it uses."""
import os
import subprocess
import tempfile

from measure import ROOT, show

PROGRAM = "build/tracer/cost"


def costs(clock: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as directory:
        env = {
            **os.environ,
            "BOARDPROF_OUTPUT": f"{directory}/cost.bpt",
            "BOARDPROF_OPTIONS": f"clock={clock},file_count=2,file_bytes=20000000",
        }
        lines = subprocess.check_output([ROOT / PROGRAM], env=env, text=True).splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def main() -> None:
    subprocess.run(["make", "-s", "-C", ROOT, PROGRAM], check=True)
    for clock in ("auto", "system"):
        ns = costs(clock)
        read = ns["counter" if ns["uses-counter"] else "system"]
        print("tracer, with", "the cycle counter" if ns["uses-counter"] else "clock_gettime")
        show("a bare read of the clock", read, "ns")
        show("an event", ns["span"], "ns")
        show("an event", ns["span"] / read, "reads", at_most=1.3)
        show("an event with an id", ns["flow"] / read, "reads", at_most=1.3)
        # Two threads may share a core, which slows a loop that shares nothing, too.
        slowdown = ns["two-span"] / ns["span"] / max(1, ns["two-counter"] / ns["counter"])
        show("two threads against one (5% is noise)", slowdown, "times", at_most=1.05)
    show("a span with given times", ns["given"], "ns")
    show("the background thread's work for an event", ns["writing"], "ns")
    show("turned off", ns["off"], "ns")
    show("turned off", ns["off"] / ns["branch"], "branches", at_most=1.5)


if __name__ == "__main__":
    main()
