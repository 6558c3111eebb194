"""What one run costs beyond its workload, and the meter's times beside hyperfine's."""
import json
import shutil
import statistics
import subprocess
import tempfile
from contextlib import ExitStack
from typing import Any

from measure import BIN, SCRATCH, show
from support.sshd import Relay, Server

WORK = SCRATCH / "runs"
RESULTS = WORK / "results"
RTT_MS = 20
# Prints when it started. The board is this machine, so all runs are on one clock.
STAMP = ["date", "+%s%N"]


def harvest(login: dict[str, Any], runs: int, words: list[str], *flags: str) -> list[Any]:
    """Returns the records of all runs."""
    if "-resume" not in flags:
        shutil.rmtree(RESULTS, ignore_errors=True)
    profile = {"sshConfig": login, "profilerConfig": {"targetTraceDir": str(WORK / "board")}}
    config = WORK / "config.json"
    config.write_text(json.dumps({"TargetDevice1": {"Profile": profile}}))
    flags = ("-config", str(config), "-result-dir", str(RESULTS), "-runs", str(runs), *flags)
    result = subprocess.run([BIN / "harvest", *flags, "--", *words], capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"harvest failed: {result.stderr}")
    return list(json.loads((RESULTS / "manifest.json").read_text())["runs"])


def cost_ms(records: list[Any]) -> float:
    """The mean time from one run's start to the next one's, less the workload."""
    first, last = (
        int((RESULTS / r["attachments"][0]).read_text()) for r in (records[0], records[-1])
    )
    work = sum(record["metrics"]["elapsed_ns"] for record in records[:-1])
    return float((last - first - work) / (len(records) - 1) / 1e6)


def bench_timing(login: dict[str, Any]) -> None:
    ours: list[float] = []
    theirs: list[float] = []
    report = WORK / "hyperfine.json"
    for _ in range(4):
        records = harvest(login, 40, ["sleep", "0.01"])
        assert {record["timer"] for record in records} == {"meter"}
        ours += [record["metrics"]["elapsed_ns"] / 1e6 for record in records]
        flags = ["-N", "--runs", "40", "--export-json", str(report)]
        subprocess.run(["hyperfine", *flags, "sleep 0.01"], check=True, capture_output=True)
        theirs += [1e3 * each for each in json.loads(report.read_text())["results"][0]["times"]]
    ratio = statistics.median(ours) / statistics.median(theirs)
    show("sleep 0.01, by the meter", statistics.median(ours), "ms")
    show("  by hyperfine", statistics.median(theirs), "ms")
    show("  apart", 100 * abs(ratio - 1), "%", at_most=5)


def bench_cost(near: dict[str, Any], far: dict[str, Any]) -> None:
    show("a run's cost on loopback", cost_ms(harvest(near, 200, STAMP)), "ms", at_most=10)
    trips = cost_ms(harvest(far, 40, STAMP)) / RTT_MS
    show(f"  at {RTT_MS} ms, in round trips", trips, "x", at_most=3)


def resumed_cost_ms(login: dict[str, Any], earlier: int, more: int) -> float:
    """A side may have 2,000 runs of a workload, so the earlier ones are of others."""
    [record] = harvest(login, 1, STAMP)
    names = [f"other{number // more}" for number in range(earlier)]
    runs = [
        {**record, "workload": name, "source": name, "round": number % more + 1}
        for number, name in enumerate(names)
    ]
    path = RESULTS / "manifest.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "runs": runs}))
    return cost_ms(harvest(login, more, STAMP, "-resume")[earlier:])


def bench_growth(login: dict[str, Any]) -> None:
    few, many = (resumed_cost_ms(login, earlier, 320) for earlier in (10, 10_000))
    show("a run's cost after 10 others", few, "ms")
    show("  after 10,000", many, "ms")
    show("  against that after 10", many / few, "x", at_most=1.25)


def main() -> None:
    print("Runs")
    WORK.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        server = Server(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback(server.stop)
        relay = Relay(server.port, "--rtt-ms", RTT_MS)
        stack.callback(relay.stop)
        near, far = (
            server.ssh_config(port=p, sshConfigFile="none") for p in (server.port, relay.port)
        )
        bench_timing(near)
        bench_cost(near, far)
        bench_growth(near)


if __name__ == "__main__":
    main()
