"""Kernel traces for tests: the captured ones, and made-up ones in every layout."""
import lzma
import re
import struct
import zlib
from collections import namedtuple
from pathlib import Path

from support.programs import DATA, sample

PAGE = 4096
COMMON = [
    ("unsigned short common_type", "H"),
    ("unsigned char common_flags", "B"),
    ("unsigned char common_preempt_count", "B"),
    ("int common_pid", "i"),
]
NEW_STATES = (
    'REC->prev_state & 255 ? __print_flags(REC->prev_state, "|", { 0x01, "S" }, { 0x02, "D" },'
    ' { 0x10, "X" }, { 0x80, "I" }) : "R", REC->prev_state & (((0x01 | 0x7e) + 1) << 1) ? "+" : ""'
)

# `fields` are (declaration, struct code, value); the code "l" is the kernel's long, and "S" a
# string kept behind the record. `lost` events went missing before this one.
Event = namedtuple("Event", "ns cpu name fields pid flags lost", defaults=(0, 0, None))


def captured(name):
    """A capture by its plain name; most are kept compressed, and some outside the checkout."""
    for path in (DATA / "sched" / name, DATA / "sched" / f"{name}.xz"):
        if path.exists():
            return path
    packed = name.endswith(".dat")
    return sample(f"sched/{name}.zst" if packed else f"sched/{name}")


def content(name):
    path = captured(name)
    return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()


def unpacked(name, to=None):
    path = Path(to or name)
    path.write_bytes(content(name))
    return path


def task_fields(prefix, pid):
    return [
        (f"char {prefix}comm[16]", "16s", f"task{pid}".encode()),
        (f"pid_t {prefix}pid", "i", pid),
        (f"int {prefix}prio", "i", 120),
    ]


def switch(ns, cpu, prev, state, following, **more):
    state = [("long prev_state", "l", state)]
    fields = task_fields("prev_", prev) + state + task_fields("next_", following)
    return Event(ns, cpu, "sched_switch", fields, prev, **more)


def wakeup(ns, cpu, pid, by=0, success=1, **more):
    fields = task_fields("", pid) + [("int success", "i", success), ("int target_cpu", "i", cpu)]
    return Event(ns, cpu, "sched_wakeup", fields, by, **more)


class DatWriter:
    """trace.dat as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) describe it."""

    def __init__(self, events, order="<", long=8, states=NEW_STATES, absolute=False):
        self.events, self.order, self.long, self.states = events, order, long, states
        self.absolute = absolute
        self.kinds = {event.name: event for event in events}
        self.cpus = range(max(event.cpu for event in events) + 1)

    def pack(self, codes, *values):
        return struct.pack(self.order + self.plain(codes), *values)

    def plain(self, codes):
        return codes.replace("l", "q" if self.long == 8 else "i").replace("S", "I")

    def sized(self, text, code="Q"):
        return self.pack(code, len(text)) + text.encode()

    def format_file(self, name):
        text, offset = f"name: {name}\nID: {list(self.kinds).index(name) + 1}\nformat:\n", 0
        for declaration, code, *_ in COMMON + self.kinds[name].fields:
            size = struct.calcsize("=" + self.plain(code))
            text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:1;\n"
            offset += size
        return text + f'\nprint fmt: "", {self.states if name == "sched_switch" else ""}\n'

    def record(self, event):
        codes = "HBBi" + "".join(code for _, code, _ in event.fields)
        values, tail = [list(self.kinds).index(event.name) + 1, event.flags, 0, event.pid], b""
        for _, code, value in event.fields:
            if code == "S":
                place = struct.calcsize("=" + self.plain(codes)) + len(tail)
                tail += value.encode() + b"\0"
                value = (len(value) + 1) << 16 | place
            values.append(value)
        data = self.pack(codes, *values) + tail
        return data + bytes(-len(data) % 4)

    def head(self, kind, delta):
        return self.pack("I", kind | delta << 5 if self.order == "<" else kind << 27 | delta)

    def entry(self, event, previous_ns):
        delta, data, before = event.ns - previous_ns, self.record(event), b""
        if delta >> 27:
            kind, time = (31, event.ns) if self.absolute else (30, delta)
            before, delta = self.head(kind, time % 2**27) + self.pack("I", time >> 27), 0
        if len(data) > 112:
            return before + self.head(0, delta) + self.pack("I", len(data) + 4) + data
        return before + self.head(len(data) // 4, delta) + data

    def pages(self, cpu):
        pages, previous_ns = [], 0
        for event in (event for event in self.events if event.cpu == cpu):
            if not pages or event.lost or len(pages[-1][1]) > PAGE - 512:
                pages.append([event, b""])
                previous_ns = event.ns
            pages[-1][1] += self.entry(event, previous_ns)
            previous_ns = event.ns
        out = b""
        for first, data in pages:
            commit = len(data) - (2**30 if first.lost else 0)
            page = self.pack("Ql", first.ns, commit) + data + self.pack("l", first.lost or 0)
            out += page.ljust(PAGE, b"\0")
        return out

    def start(self, version):
        head = b"\x17\x08Dtracing%d\0" % version
        return head + self.pack("BBI", self.order == ">", self.long, PAGE)

    def layout(self):
        data = 8 + self.long
        text = (
            "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            f"\tfield: local_t commit;\toffset:8;\tsize:{self.long};\tsigned:1;\n"
            f"\tfield: char data;\toffset:{data};\tsize:{PAGE - data};\tsigned:0;\n"
        )
        return b"header_page\0" + self.sized(text) + b"header_event\0" + self.sized("")

    def systems(self):
        formats = b"".join(self.sized(self.format_file(name)) for name in self.kinds)
        return self.pack("I", 1) + b"sched\0" + self.pack("I", len(self.kinds)) + formats

    def option(self, number, data):
        return self.pack("HI", number, len(data)) + data

    def version_6(self, clock=None, options=b"", instance=None):
        """With an `instance`, the events lie in that, and the top one is empty."""
        out = self.start(6) + self.layout() + self.pack("I", 0) + self.systems()
        out += self.pack("IIQI", 0, 0, 0, len(self.cpus)) + b"options  \0" + options
        if clock:
            out += self.option(4, b"")
        clock = self.sized(f"local [{clock}] global\n") if clock else b""
        if instance:
            out += self.option(3, self.pack("Q", 3 * PAGE) + instance.encode() + b"\0")
            out += self.pack("H", 0) + b"flyrecord\0" + bytes(16 * len(self.cpus)) + clock
            out = out.ljust(3 * PAGE, b"\0")
        else:
            out += self.pack("H", 0)
        out, data = out + b"flyrecord\0", b""
        for pages in map(self.pages, self.cpus):
            out += self.pack("QQ", 4 * PAGE + len(data), len(pages))
            data += pages
        assert len(out + clock) <= 4 * PAGE, "the header runs into the events"
        return (out + clock).ljust(4 * PAGE, b"\0") + data

    def packed(self, data):
        return self.pack("II", len(zlib.compress(data)), len(data)) + zlib.compress(data)

    def version_7_zlib(self):
        start = self.start(7) + b"zlib\0001.2\0"
        body, options = b"", b""

        def section(number, data, flags=1):
            nonlocal body
            offset = len(start) + 8 + len(body)
            body += self.pack("HHIQ", number, flags, 0, len(data)) + data
            return self.pack("Q", offset)

        options += self.option(16, section(16, self.packed(self.layout())))
        options += self.option(18, section(18, self.packed(self.systems())))
        buffer = section(3, b"") + b"\0mono\0" + self.pack("II", PAGE, len(self.cpus))
        for cpu in self.cpus:
            data = self.packed(self.pages(cpu))
            buffer += self.pack("IQQ", cpu, len(start) + 8 + len(body), len(data))
            body += self.pack("I", 1) + data
        options += self.option(3, buffer) + self.option(0, self.pack("Q", 0))
        return start + section(0, options, flags=0) + body


def line(us, cpu, event, fields, by=1, flags="d..2"):
    """A line of tracefs, `us` microseconds after 100 s."""
    time = f"{100 + us // 10**6}.{us % 10**6:06}"
    return f"  <...>-{by} [{cpu:03}] {flags} {time}: {event}: {fields}\n"


def switch_line(us, cpu, prev, state, following, names=None):
    name = {pid: f"task{pid}" for pid in (prev, following)} | (names or {})
    fields = (
        f"prev_comm={name[prev]} prev_pid={prev} prev_prio=120 prev_state={state} ==>"
        f" next_comm={name[following]} next_pid={following} next_prio=-1"
    )
    return line(us, cpu, "sched_switch", fields, prev)


def wakeup_line(us, cpu, pid, event="sched_wakeup", name=None, **more):
    fields = f"comm={name or f'task{pid}'} pid={pid} prio=120 target_cpu={cpu:03}"
    return line(us, cpu, event, fields, **more)


def write_text(lines, path="trace.txt"):
    Path(path).write_text("# tracer: nop\n" + "".join(lines))
    return [path]


def periodic(latencies_us, path="trace.txt", pid=5):
    """The task "app" wakes every millisecond, and waits behind task9 for each of the times."""
    lines, names = [], {pid: "app"}
    for number, latency in enumerate(latencies_us):
        us = 1000 * number
        lines += [
            wakeup_line(us, 0, pid, name="app", by=9),
            switch_line(us + latency, 0, 9, "R", pid, names),
            switch_line(us + latency + 10, 0, pid, "S", 9, names),
        ]
    return write_text(lines, path)


def report_events(text):
    """(ns, cpu, event, fields) of each line of "trace-cmd report -t"."""
    found = re.findall(r"\[(\d+)\] +(\d+)\.(\d{9}): (\w+): +(.*)", text)
    return [(int(s + ns), int(cpu), name, fields) for cpu, s, ns, name, fields in found]
