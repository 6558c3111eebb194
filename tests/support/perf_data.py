"""Writes perf.data by hand, after linux/perf_event.h, for what no recording here holds."""
import re
import struct
import subprocess
from pathlib import Path

KERNEL, USER = 2**64 - 128, 2**64 - 512
IP, TID, TIME, CALLCHAIN, PERIOD, RAW, BRANCHES = 1, 2, 4, 1 << 5, 1 << 8, 1 << 10, 1 << 11
REGS_USER, STACK_USER = 1 << 12, 1 << 13


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    data = text.encode()
    return data + bytes(8 - len(data) % 8)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


ROUND = record(68)


class Recording:
    """Of cpu-clock. Records get rising times, unless they are given one."""

    def __init__(self, fields=0, register_mask=0):
        self.records, self.time = [], 0
        fields |= IP | TID | TIME | PERIOD | CALLCHAIN
        sample_id_all = 1 << 18
        self.attr = struct.pack(
            "<IIQQQQQ32xQ40x", 1, 128, 0, 1, fields, 0, sample_id_all, register_mask
        )

    def stamp(self, pid, tid, time):
        self.time += 10
        return struct.pack("<IIQ", pid, tid or pid, time or self.time)

    def add(self, kind, body, misc=0, pid=1, time=None):
        self.records.append(record(kind, body + self.stamp(pid, pid, time), misc))

    def name(self, pid, name, tid=None, is_exec=False):
        self.add(3, struct.pack("<II", pid, tid or pid) + padded(name), is_exec << 13, pid)

    def fork(self, parent, pid, tid=None):
        self.add(7, struct.pack("<IIIIQ", pid, parent, tid or pid, parent, 0), 0, pid)

    def map(self, pid, start, size, path, offset=0, build_id=b"", inode=0, mode=2, time=None):
        identity = (
            struct.pack("<B3x20s", len(build_id), build_id) if build_id else words(0, inode, 0)
        )
        body = struct.pack("<IIQQQ", pid, pid, start, size, offset) + identity
        body += struct.pack("<II", 5, 2) + padded(path)
        self.add(10, body, mode | bool(build_id) << 14, pid, time)

    def sample(self, pid, *user, kernel=(), tid=None, period=1, time=None, rest=b""):
        """Addresses are leaf first. `rest` holds the fields behind the chain."""
        chain = [*([KERNEL, *kernel] if kernel else []), *([USER, *user] if user else [])]
        body = words(chain[1]) + self.stamp(pid, tid, time) + words(period, len(chain), *chain)
        self.records.append(record(9, body + rest, 1 if kernel else 2))

    def piped(self):
        return b"PERFILE2" + words(16) + record(64, self.attr + words(1)) + b"".join(self.records)

    def file(self):
        data = b"".join(self.records)
        header = b"PERFILE2" + words(104, 144, 104, 144, 248, len(data), *[0] * 6)
        return header + self.attr + words(0, 0) + data

    def save(self, path="perf.data"):
        Path(path).write_bytes(self.piped())
        return path


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


class Binary:
    """What binutils say of an ELF file."""

    def __init__(self, path):
        text = output_of("readelf", "-Wnls", path)
        found = re.search(r"Build ID: (\w+)", text)
        self.build_id = bytes.fromhex(found[1]) if found else b""
        code = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", text)
        self.offset, self.address, self.size = (int(number, 16) for number in code.groups())
        rows = re.findall(r"^ +\d+: (\w+) +(\d+) (?:FUNC|NOTYPE) .* \d+ (\S+)$", text, re.M)
        self.starts = {name: int(start, 16) for start, _, name in rows}
        self.ends = {name: int(start, 16) + int(size) for start, size, name in rows}

    def map(self, recording, pid, path, base=0, **options):
        options.setdefault("build_id", self.build_id)
        recording.map(pid, base + self.address, self.size, path, self.offset, **options)
