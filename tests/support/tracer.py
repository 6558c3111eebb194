"""Programs that use the tracer library, and what the reader finds in their files."""
import os
import subprocess
from collections import namedtuple
from dataclasses import dataclass, field

from support.programs import BUILD, run

PIPELINE = BUILD / "tracer" / "pipeline"
HOST = BUILD / "tracer" / "host"
DUMP = BUILD / "tests" / "tracer_dump"

BEGIN, END, SPAN, INSTANT, COUNTER, COUNTER_REAL, PACKET_IN, PACKET_OUT, RECORD = range(9)

Event = namedtuple("Event", "tid time kind name fields track values")
Loss = namedtuple("Loss", "tid count begin end")


@dataclass
class Trace:
    producer: str
    name: str
    clock: str
    pid: int
    parent: int
    sequence: int
    realtime_offset: int
    records: list = field(default_factory=list)  # events and losses, in the file's order
    threads: dict = field(default_factory=dict)
    notes: list = field(default_factory=list)
    ending: str = ""
    lost: int = 0
    cut_bytes: int = 0

    @property
    def events(self):
        return [record for record in self.records if isinstance(record, Event)]

    def named(self, name, kind=None):
        return [e for e in self.events if e.name == name and kind in (None, e.kind)]


def read(path):
    for line in run(DUMP, path).stdout.splitlines():
        what, *rest = line.split("\t")
        if what == "process":
            trace = Trace(*rest[:3], *map(int, rest[3:]))
        elif what == "event":
            trace.records.append(Event(*map(int, rest[:3]), *rest[3:6], list(map(int, rest[6:]))))
        elif what == "loss":
            trace.records.append(Loss(*map(int, rest)))
        elif what == "thread":
            trace.threads[int(rest[0])] = rest[1]
        elif what == "note":
            trace.notes.append(tuple(rest))
        else:
            trace.ending, trace.lost, trace.cut_bytes = rest[0], int(rest[2]), int(rest[3])
    return trace


def traced(*command, output="t.bpt", options="", status=0, env=(), **how):
    """Runs a program with the tracer's variables set; with `output` None, unset."""
    variables = {**os.environ, **dict(env), "BOARDPROF_OPTIONS": options}
    variables.pop("BOARDPROF_OUTPUT", None)
    if output is not None:
        variables["BOARDPROF_OUTPUT"] = str(output)
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **how}
    result = subprocess.run(list(map(str, command)), env=variables, text=True, timeout=120, **how)
    assert result.returncode == status, (result.returncode, result.stderr)
    return result
