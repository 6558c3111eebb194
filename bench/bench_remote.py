"""Transfers and a whole harvest, beside OpenSSH's scp and ssh, over a slowed loopback link."""
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from measure import BIN, SCRATCH, Command, Cost, measure, race, show
from support.lab import ES2, GEARS, rendered
from support.sshd import USER, Relay, Server

WORK = SCRATCH / "remote"
NO_REPLAY = f"{rendered()} > [[prof-file]]"
REPLAY = "WAFFLE_PLATFORM=surfaceless_egl eglretrace --headless"


class Board:
    """A server behind a link, with the same way in for us and for OpenSSH's programs."""

    def __init__(self, stack: ExitStack, *link: str, dropbear: bool = False) -> None:
        self.server = Server(stack.enter_context(tempfile.TemporaryDirectory()), dropbear=dropbear)
        stack.callback(self.server.stop)
        self.port = self.server.port
        if link:
            relay = Relay(self.port, *link)
            stack.callback(relay.stop)
            self.port = relay.port
        self.host = f"{USER}@127.0.0.1"
        self.options = ["-F", "/dev/null", "-i", str(self.server.key), f"-oPort={self.port}"]
        self.options += ["-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"]

    def harvest(self, traces: list[Path], command: str, keep: bool = False) -> Cost:
        shutil.rmtree(WORK / "out", ignore_errors=True)
        profiler = {
            "profCommand": command,
            "targetTraceDir": "traces",
            "keepTraceOnTarget": keep,
            "localProfileDir": WORK / "out",
        }
        login = self.server.ssh_config(port=self.port, sshConfigFile="none")
        device = {"Profile": {"sshConfig": login, "profilerConfig": profiler}}
        config = WORK / "config.json"
        config.write_text(
            json.dumps({"TargetDevice1": device, "Harvest": {"traces": traces}}, default=str)
        )
        return measure([BIN / "harvest", "-config", config])

    def scp(self, source: str, target: str) -> Command:
        return ["scp", *self.options, source, target]

    def ssh(self, line: str) -> Command:
        return ["ssh", *self.options, self.host, line]


def noise(megabytes: int) -> Path:
    """Random bytes, as a trace's are nearly; past 256 MB, the rest is a hole."""
    path = WORK / f"{megabytes}.trace"
    if not path.exists():
        with open(path, "wb") as file:
            file.write(b"#" + os.urandom(min(megabytes, 256) * 10**6 - 1))
            file.truncate(megabytes * 10**6)
    return path


def bench_upload(stack: ExitStack) -> None:
    board, trace = Board(stack, "--rtt-ms", "20"), noise(256)
    costs = race(
        {
            "ours": lambda: board.harvest([trace], NO_REPLAY),
            "scp": lambda: measure(board.scp(str(trace), f"{board.host}:copy")),
        }
    )
    show("256 MB up at 20 ms, the whole harvest", 256 / costs["ours"].seconds, "MB/s")
    show("  against scp alone", costs["scp"].seconds / costs["ours"].seconds, "x", at_least=1)

    # This link cuts any connection at 100 kB, so the harvest ends only if no payload is sent.
    board.harvest([trace], NO_REPLAY, keep=True)
    meter = Relay(board.server.port, "--cut-after", "100k", "--count", "up")
    stack.callback(meter.stop)
    board.port = meter.port
    show(
        "the same trace, kept: a harvest that sends under 100 kB",
        board.harvest([trace], NO_REPLAY, keep=True).seconds,
        "s",
    )


def bench_download(stack: ExitStack) -> None:
    board = Board(stack, "--rtt-ms", "20", "--rate", "12.5M")
    profile = WORK / "large.prof"
    if not profile.exists():
        traces = " ".join([shlex.quote(str(GEARS))] * 40)
        rows = subprocess.check_output(
            f"{REPLAY} --pcpu --min-cpu-time=0 {traces} 2>/dev/null", shell=True
        )
        profile.write_bytes(rows * 8)  # each copy lies beyond the compressors' windows
    shutil.copy(profile, board.server.home / "large.prof")
    costs = race(
        {
            "ours": lambda: board.harvest([ES2], "ln large.prof [[prof-file]]"),
            "scp": lambda: measure(board.scp(f"{board.host}:large.prof", str(WORK / "copy"))),
        },
        rounds=3,
    )
    megabytes = profile.stat().st_size / 1e6
    show(
        f"{megabytes:.0f} MB profile down at 100 Mbit/s, the whole harvest",
        megabytes / costs["ours"].seconds,
        "MB/s",
    )
    show("  against scp alone", costs["scp"].seconds / costs["ours"].seconds, "x", at_least=2)


def bench_ten_traces(stack: ExitStack) -> None:
    board = Board(stack, "--rtt-ms", "20")
    traces = [Path(shutil.copy(ES2, WORK / f"short{n}.trace")) for n in range(10)]
    steps: list[Command] = []
    for trace in traces:
        steps += [
            board.scp(str(trace), f"{board.host}:t.trace"),
            board.ssh(f"{REPLAY} -b t.trace >t.prof"),
            board.scp(f"{board.host}:t.prof", str(WORK / "copy")),
            board.ssh("rm t.trace t.prof"),
        ]
    script = " && ".join(shlex.join(map(str, step)) for step in steps)
    costs = race(
        {
            "ours": lambda: board.harvest(traces, f"{REPLAY} -b [[trace-file]] > [[prof-file]]"),
            "script": lambda: measure(["sh", "-c", script]),
        },
        rounds=3,
    )
    show("ten short traces at 20 ms", costs["ours"].seconds, "s")
    show(
        "  against an scp and ssh script",
        costs["script"].seconds / costs["ours"].seconds,
        "x",
        at_least=3,
    )


def bench_memory(stack: ExitStack) -> None:
    cost = Board(stack).harvest([noise(5000)], NO_REPLAY)
    show("peak memory for a 5 GB trace", cost.peak_bytes / 1e6, "MB", at_most=64)


def bench_dropbear(stack: ExitStack) -> None:
    cost = Board(stack, dropbear=True).harvest([noise(1300)], NO_REPLAY)
    show("Dropbear: 1.3 GB up, no delay", 1300 / cost.seconds, "MB/s")
    board, trace = Board(stack, "--rtt-ms", "20", dropbear=True), noise(16)
    ours = board.harvest([trace], NO_REPLAY)
    line = f"{shlex.join(map(str, board.ssh('cat >copy')))} <{shlex.quote(str(trace))}"
    show("Dropbear: 16 MB up at 20 ms", 16 / ours.seconds, "MB/s")
    show("  against ssh and cat", measure(["sh", "-c", line]).seconds / ours.seconds, "x")


def main() -> None:
    print("Remote runs")
    WORK.mkdir(parents=True, exist_ok=True)
    for bench in (bench_upload, bench_download, bench_ten_traces, bench_memory, bench_dropbear):
        with ExitStack() as stack:
            bench(stack)


if __name__ == "__main__":
    main()
