"""Small, valid inputs for each fuzz target. Those that once found a fault lie in found/."""
import bz2
import base64
import collections
import gzip
import hashlib
import io
import json
import lzma
import re
import struct
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path
from unittest import mock

from support import perf_data, protobuf, sched
from support.programs import DATA, ROOT

HERE = Path(__file__).parent
PART_MARK = b"\n--8<--\n"


def read(path):
    path = DATA / path
    if path.suffix == ".zst":
        return subprocess.run(["zstd", "-dc", path], stdout=subprocess.PIPE, check=True).stdout
    return {".gz": gzip, ".xz": lzma}.get(path.suffix, io).open(path, "rb").read()


def parts(*files):
    return PART_MARK.join(file.encode() if isinstance(file, str) else file for file in files)


def thin(text, each, most=40, shape=rb"[\d.]+|0x\w+| +"):
    """The first few lines of each shape."""
    seen, lines = collections.Counter(), []
    for line in text.splitlines(keepends=True):
        key = re.sub(shape, b"", line)
        seen[key] += 1
        if seen[key] <= each:
            lines.append(line)
    return b"".join(lines[:most])


def profile(name):
    """The ends of the first four frames, and a trailer."""
    header, rest = read(f"apitrace/{name}").split(b"\n", 1)
    frames = [frame.splitlines(keepends=True)[-7:] for frame in rest.split(b"frame_end\n")[:4]]
    rows = b"".join(b"".join(frame) + b"frame_end\n" for frame in frames)
    return header + b"\n" + rows + (HERE / "seeds/trailer.txt").read_bytes()


def long_varint(value):
    """At full length, so that a mutation can make it any other value."""
    return bytes((value % 2**64 >> 7 * at) & 127 | (at < 9) << 7 for at in range(10))


def take_varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 | take_varint(stream) << 7


def chunks(data):
    """The first line of a tracer file, and each chunk's tag and payload."""
    stream, found = io.BytesIO(data), []
    line = stream.readline()
    while tag := stream.read(1):
        found.append((tag, stream.read(int.from_bytes(stream.read(4), "little"))))
    return line, found


def chunk_of(tag, payload):
    return tag + len(payload).to_bytes(4, "little") + payload


def rotated(data, count):
    """As the library would have written it in so many files, each with all definitions so far."""
    line, ((_, process), *rest) = chunks(data)
    stream = io.BytesIO(process)
    numbers, texts = [take_varint(stream) for _ in range(5)][:4], stream.read()
    cuts = [len(rest) * n // count for n in range(count + 1)]
    files = []
    for sequence, (start, end) in enumerate(zip(cuts, cuts[1:])):
        own = [(b"P", b"".join(map(long_varint, [*numbers, sequence])) + texts)]
        own += [each for each in rest[:start] if each[0] in b"SYT"] + rest[start:end]
        own += [(b"R", b"")] * (end < len(rest))
        files.append(line + b"".join(chunk_of(*each) for each in own))
    return files


def tracer_file(path, each=3):
    """The first few events of each type, with long numbers."""
    (out, found), seen = chunks(read(path)), collections.Counter()
    for tag, payload in found:
        chunk = io.BytesIO(payload)
        if tag in b"PLW":
            numbers = [take_varint(chunk) for _ in range({b"P": 5, b"L": 4, b"W": 1}[tag])]
            payload = b"".join(map(long_varint, numbers)) + chunk.read()
        elif tag == b"E":
            payload, now, written = long_varint(take_varint(chunk)), 0, 0
            while shape := chunk.read(1):
                kind, track, step, *values = [take_varint(chunk) for _ in range(3 + shape[0] // 16)]
                now += step // 2 ^ -(step & 1)
                key = shape, kind, values[0] if values and shape[0] % 16 == 8 else 0
                seen[key] += 1
                if seen[key] <= each:
                    step, written = 2 * (now - written) ^ -(now < written), now
                    payload += shape + b"".join(map(long_varint, [kind, track, step, *values]))
        out += chunk_of(tag, payload)
    return out


def handshake(certificate):
    """What an SSH server says, up to the certificate on this line."""

    def strings(*texts):
        return b"".join(len(text).to_bytes(4, "big") + text for text in texts)

    name, encoded = certificate.split()[:2]
    lists = [b"curve25519-sha256", name.replace(b"ssh-rsa", b"rsa-sha2-512"), *[b"none"] * 8]
    messages = b"\x14" + bytes(16) + strings(*lists), b"\x1f" + strings(base64.b64decode(encoded))
    return b"hello\r\nSSH-2.0-x\r\n" + strings(*(b"\4" + each + bytes(4) for each in messages))


def mediapipe():
    def message(*fields):
        out = b""
        for number, value in fields:
            if isinstance(value, int):
                out += bytes([number << 3]) + long_varint(value)
            else:
                size = len(value)
                out += bytes([number << 3 | 2, size & 127 | 128, size >> 7]) + value
        return out

    def call(frame, node, start, *packets):
        packets = [(field, message((3, frame), (4, stream))) for field, stream in packets]
        times = (4, frame * 1000 + start), (5, frame * 1000 + start + 50)
        return 5, message((1, node), (2, frame), (3, 2), *times, *packets, (8, node))

    trace = [(1, 10**15), (2, 1), (3, b"Source"), (3, b"Filter"), (3, b"Sink")]
    for frame in 1, 2:
        trace += [call(frame, 0, 0, (7, 1)), call(frame, 1, 60, (6, 1), (7, 2))]
        trace += [call(frame, 2, 130, (6, 2))]
    histogram = message((1, 100), (2, 80), (4, 0), (4, 1), (4, 2))
    times = (2, 7), (3, 9), (4, histogram), (5, histogram), (6, histogram)
    filter_ = message((1, b"Filter"), *times, (7, message((1, b"in"), (3, histogram))))
    return message((1, message(*trace)), (2, filter_))


def trace_dats():
    events = []
    for turn in range(3):
        ns = 10**9 + turn * 2 * 10**8
        fence = [("unsigned int context", "I", 7), ("unsigned int seqno", "I", turn)]
        job = fence + [("__data_loc char[] timeline", "S", "gfx")]
        events += [
            sched.Event(ns - 90, turn % 2, "softirq_entry", [("unsigned int vec", "I", 4)]),
            sched.Event(
                ns - 60, turn % 2, "irq_handler_entry", [("__data_loc char[] name", "S", "a")]
            ),
            sched.Event(ns - 30, turn % 2, "irq_handler_exit", [("int ret", "i", 1)]),
            sched.wakeup(ns, turn % 2, 5, by=9, flags=0x10),
            sched.Event(ns + 30, turn % 2, "softirq_exit", [("unsigned int vec", "I", 4)]),
            sched.switch(ns + 900, turn % 2, 9, 0, 5, lost=3 if turn == 2 else None),
            sched.Event(ns + 1000, 0, "amdgpu_cs_ioctl", job, 5),
            sched.Event(ns + 2000, 0, "amdgpu_sched_run_job", job),
            sched.Event(ns + 3000, 1, "dma_fence_signaled", fence),
            sched.switch(ns + 5000, turn % 2, 5, 1, 9),
        ]
    with mock.patch.object(sched, "PAGE", 2048):
        little, big = sched.DatWriter(events), sched.DatWriter(events, ">", 4, absolute=True)
        stats = little.option(2, b"CPU: 0\noverrun: 1\nread events: 9\n\0")
        ticks = little.option(14, little.pack("IIQ", 3, 1, 0))
        sections = {"byte_order": "\1", "uname": "Linux", "trace_clock": "[mono]\n"}
        sections["header_page"] = little.layout()[20:].split(b"header_event")[0].decode()
        for name in "header_event kallsyms printk_formats saved_cmdlines saved_tgids".split():
            sections[name] = ""
        meta, pages = "".join(f"\036{name}\n{text}" for name, text in sections.items()), b""
        meta += "".join(f"\036format sched\n{little.format_file(name)}" for name in little.kinds)
        for cpu in little.cpus:
            pages += little.pages(cpu)
            meta += f"\036stats\nentries: 9\noverrun: 1\n\036pages_end {len(pages)}\n"
        dats = [little.version_6("mono", stats + ticks), big.version_6(), little.version_7_zlib()]
        dats.append(sched.DatWriter(events[:6]).version_6(instance="other"))
        return dats, parts(meta + "\036end\n", pages)


def named_recording(name, register_mask, abi):
    """Samples all over the code of a binary, with stacks that lead back into it."""
    binary = read(f"stacks/perf/{name}.zst")
    is_64_bit = abi == 2
    (entry,) = struct.unpack_from("<I", binary, 24)
    base = entry & ~0xFFF
    made = perf_data.Recording(perf_data.REGS_USER | perf_data.STACK_USER, register_mask)
    made.name(1, "a")
    made.map(1, base, 0x1000, "/b", offset=base if is_64_bit else 0)
    made.map(1, 0x9000, 0x1000, "//anon")
    made.fork(1, 2)
    for pc in [0x9010, *range(entry - 0x120, entry + 0x200, 0x47)]:
        registers = [0x7000] * bin(register_mask).count("1")
        registers[8 if is_64_bit else 15], registers[14] = pc, entry + 4
        stack = struct.pack("<8Q" if is_64_bit else "<16I", *[0x7010, pc + 9] * (8 // abi))
        copy = perf_data.words(abi, *registers, 64) + stack + perf_data.words(64)
        made.sample(1, pc, kernel=[0xFFFF0010], rest=copy)
    return parts(made.file(), binary, "ffff0000 T _text\nffff0010 t b\t[c]\n", "9000 40 jit\n")


def bisection():
    index = json.loads(read("bisection-v2/manifest.json"))
    kept = "workload", "source", "side", "round", "status", "attempts"
    index["runs"] = [
        {
            **{key: run[key] for key in kept},
            "metrics": {"elapsed_ns": run["metrics"][index["metric"]]},
        }
        for run in index["runs"]
    ]
    index["sides"] = [{"name": side["name"]} for side in index["sides"]]
    return parts(json.dumps({**index, "metric": None}, separators=",:"))


def manifest(hardware):
    index = json.loads(read("results-v1/manifest.json"))
    for side in index["sides"]:
        side["hardware"] = "d"
    for run in index["runs"]:
        run["captures"] = ["b" if run["side"] == "softpipe" else "c"]
        run.update(commands=["glretrace -b"], state_before={}, trace_sha256="ab")
        run["metrics"] = {"elapsed_ns": 1000 + run["round"] * len(run["side"])}
    runs = [b"Rendered 3 frames in 0.5 secs, average of 6 fps\n"] * 2
    return parts(json.dumps(index, indent=0), *runs, hardware)


def archives(game_info):
    files = {"game_info.json": game_info, "game.trace": b"trace"}
    tar, zip_ = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as one, zipfile.ZipFile(zip_, "w") as other:
        for name, data in files.items():
            info = tarfile.TarInfo(f"game/{name}")
            info.size = len(data)
            one.addfile(info, io.BytesIO(data))
            other.writestr(zipfile.ZipInfo(name), data)
    return [tar.getvalue()[:3072], zip_.getvalue()]


def ordinary(*names, lines=14):
    return [b"".join(read(f"ordinary/{name}").splitlines(keepends=True)[:lines]) for name in names]


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("bug/"), b"")
        archive.writestr(zipfile.ZipInfo("bug/capture"), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def build():
    """The seeds by target, and the operands of the console's sessions."""
    written = {path.name: path.read_bytes() for path in (HERE / "seeds").iterdir()}
    gpu, cpu, both = (profile(f"gears.{kind}.txt") for kind in ("gpu", "cpu", "both"))
    tables = [
        b"\n".join(read(f"apitrace/metrics.{kind}.txt").split(b"\n")[:14]) + b"\n"
        for kind in ("frames", "drawcalls")
    ]
    dats, pages = trace_dats()
    edge = read("sched/edge.txt")
    kernel = [
        thin(read(f"sched/{name}.txt.xz"), 4, 30, rb"^.*?: |: .*")
        for name in ("hog.report", "drm", "lost_pipe")
    ]
    kernel += [edge, edge + written["gpu.txt"]]
    page = b'<!DOCTYPE html>\n<script class="trace-data">\n%s</script></body></html>\n'
    chrome = written["chrome.json"]
    smt = [thin(read(f"spans/smt_trace_{n}.json.gz"), 4, 70, rb"\d\d\d\d+") for n in ("1xN", "NxN")]
    app, run = tracer_file("tracer/version-1.bpt"), "spans/run/sh.20261225-144128"
    plugin = [tracer_file(f"gstreamer/{name}.bpt") for name in ("leaky", "mixer", "tee")]
    played = ("appsink-drop-planted", "rtp-receive-healthy", "rtp-receive-healthy.sender")
    plugin += [tracer_file(f"gstreamer/table/{name}.bpt.zst") for name in played]
    shark = read("gstreamer/shark-all.log.zst")
    logs = [thin(shark[shark.index(b"0:00:01.0") :], 2, 70), written["gst.log"]]
    hardware = read("hardware.v1.json")
    records = {name: written[f"{name}.json"] for name in ("SoftwareConfig", "ResultList")}
    game_info = b'{"game_name": "A &amp; B&#x2122;&#233;/?", "gameid": 42}'
    trace_info = json.dumps({"trace_file_md5": hashlib.md5(b"trace").hexdigest()})
    text = "one\r\ntwo \xe9\U0001f600\nthree".replace("one", "line " * 4)
    sensors = "time_s {0}\nidle_ticks {0}\nbusy_ticks {0}\ncooling:fan {0}\ncpu_limit_khz:p0 9\n"
    sensors += "temp_mc:cpu 4500{0}\nenergy_uj:a {0}000\npower_uw:b 5000\nthrottles:cpu0 {0}\n"
    sensors += "ticks:user {0}\nsupply_uv:c 4\nsupply_ua:c {0}\ncpu_khz:p0 3\ncpu_asked_khz:p0 9\n"
    sensors += "7/comm:game\n" + "".join(
        f"7/fdinfo/4:drm-{field}\n"
        for field in ("driver: xe", "client-id: 1", "engine-a: {0}00 ns", "resident-b: {0} KiB")
        + ("cycles-c: {0}", "total-cycles-c: {0}0", "engine-capacity-c: 2")
    )
    job = b"<boardprof-output>frames 3\nwatched boardprof-live 1\r1\t2\t3\t4\tx\ty\r\nstatus 0\n"
    job += b"uptime 1.00 2.00\nwall 5.000000000 6.000000000\nsize 9\nfree 9\nlast x\n"
    cached = f"boardprof-cache 1\n{hashlib.sha256(b'x').hexdigest()}\nstamp\nplain\na.trace"
    sessions = {
        "0": [both, both],
        "1": [kernel[-1], edge],
        "2": [chrome, smt[0]],
        "3": plugin[:2],
        "4": [mediapipe()],
    }
    seeds = {
        "input": [text.encode(coding) for coding in ("utf-8-sig", "utf-16", "utf-16-be")]
        + [gzip.compress(cpu, mtime=0) * 2, bz2.compress(cpu), lzma.compress(cpu), b"a\rb\r"]
        + [(DATA / "gstreamer/shark-all.dot.zst").read_bytes()]
        + [zipped(cpu), zipped(gzip.compress(cpu, mtime=0)), b"TRACE:\n" + zlib.compress(cpu)],
        "apitrace": [gpu, both, parts(both, both), cpu + cpu, *tables]
        + [*ordinary("gpu-durations-all-zero.txt"), b"\5\0\0\1\7glFlush\0"]
        + [both.replace(b"frame_end\n", b"frame_end\nrendering_finished 5000000\n")],
        "merge": [parts(gpu, cpu), parts(both, gpu + gpu), parts(gpu[:-900], cpu)],
        "trace-dat": dats + [parts(*dats[:2])],
        "ftrace-text": kernel + [parts(edge, edge)],
        "ftrace-layouts": ordinary("report-l.txt", "report-ts-diff.txt", "waking-before-switch.txt")
        + [
            thin(read(f"sched/board.{name}.txt.xz"), 2, 40, rb"[=(].*|#.*|[^|a-z]|^.{24}")
            for name in ("latency", "graph-lat", "graph-bare", "perf")
        ],
        "systrace": [page % edge, page % edge.replace(b"\n", b"\\n\\\n")],
        "chrome": [chrome, parts(chrome, chrome)]
        + [path.read_bytes() for path in sorted(DATA.glob("ordinary/*.json"))],
        "smt": smt,
        "mediapipe": [mediapipe(), parts(mediapipe(), mediapipe())],
        "mediapipe-text": ordinary("graph-profile.pbtxt", lines=60) + [written["profile.pbtxt"]],
        "tracer": [app, tracer_file(f"{run}.bpt"), parts(app, app)],
        "gst-plugin": plugin + [parts(plugin[0], plugin[0]), parts(*plugin[-2:])],
        "gst-log": logs
        + [parts(logs[1], logs[1])]
        + ordinary(*sorted(path.name for path in DATA.glob("ordinary/*.log")), lines=7),
        "gst-dot": [thin(read("gstreamer/shark-all.dot.zst"), 3, 120)],
        "stacks-file": [read("stacks/v1.stacks")],
        "perf-script": [
            read("stacks/script.txt"),
            read("stacks/script.txt").replace(b": \n\t", b": "),
        ],
        "folded": [
            parts("a;b_[k] 3\na;[c.so];d\\x3b_[i] 4\n", "# e\na;b_[k] 1.5\n#f;g_[j] 2e1\n"),
            b"a;b 1 2\na;c 3 0\n",
        ],
        "perf-data": [
            read(f"stacks/perf/{name}.data.zst") for name in ("group", "piped", "copies")
        ],
        "symbols": [
            named_recording("sampled", 0xFF0FFF, 2),
            named_recording("walker.arm", 0xFFFF, 1),
        ],
        "directory": [
            parts(app, tracer_file(f"{run}.bpt")),
            parts(tracer_file(f"{run}.bpt"), read(f"{run}.dat.gz")),
            parts(*rotated(plugin[0], 2)),
            parts(*rotated(app, 2)),
            parts(mediapipe(), mediapipe()),
            parts(both, both, cpu, both),
        ],
        "manifest": [manifest(hardware), bisection()],
        "console": written["commands.txt"].split(b"\n\n"),
        "config": [path.read_bytes() for path in sorted((ROOT / "examples").glob("*.json"))]
        + [written["config.json"], parts('{"include": ["b"]}', written["config.json"])],
        "ssh-config": [parts(written["ssh_config"], "Host *\n  Port=2200\n")],
        "known-hosts": [
            parts(written["known_hosts"], handshake(line), written["revoked_keys"])
            for line in written["host_certificates"].splitlines()
        ],
        "words": [parts("A=1 B='x y' sh -c 'r [[trace-file]]' >\"[[prof-file]]\"", "a b.trace")]
        + [
            b"user@[::1]:2222",
            b"1-5,3",
            b"glretrace --loop=2 x",
            b"gs://chromeos-gfx/traces/LunarG/12/a.tar.bz2",
        ],
        "hardware": [parts(hardware, hardware.replace(b"1", b"2").replace(b": 2,", b": 1,"))],
        "record-json": list(records.values()),
        "record-binary": [protobuf.to_binary(*each) for each in records.items()],
        "game-info": [parts(game_info, trace_info, "trace")],
        "archive": archives(game_info),
        "probe": [written["probe.txt"]],
        "replayer": [both, written["trailer.txt"], read("apitrace/bad.no-display.txt")],
        "trace-file": [
            read("frames/trimmed.gfxr"),
            read("apitrace/es2.trace"),
            gzip.compress(b"\5\0\0\1\x0eeglSwapBuffers\1\1a\1\0\x0b\2\4\1\7\1x\0\1\0\0"),
        ],
        "picture": [
            read("frames/gears.llvmpipe.png"),
            b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, 2, 2, 1, 32) + bytes(range(16)),
        ],
        "frame-log": [
            path.read_bytes()[:3000]
            for path in sorted((DATA / "frames").glob("*.csv"))
            + [DATA / "frames" / "replay.v1.prof"]
        ],
        "ftrace-pages": [pages],
        "job": [job],
        "sensors": ["".join(map(sensors.format, range(4))).encode()],
        "tracer-options": [b"ring_bytes=65536,policy=drop,file_count=3,mute=name,clock=system"],
        "cache-record": [parts(cached, "x")],
    }
    return seeds, sessions


def write(directory):
    """Fills seeds/TARGET and fixtures. Returns the files by target, findings included."""
    seeds, sessions = build()
    files = {}
    for folder, groups in ("fixtures", sessions), ("seeds", seeds):
        for name, contents in groups.items():
            (directory / folder / name).mkdir(parents=True, exist_ok=True)
            files[name] = [directory / folder / name / str(n) for n in range(len(contents))]
            for path, content in zip(files[name], contents):
                path.write_bytes(content)
    return {name: files[name] + sorted(HERE.glob(f"found/{name}.*")) for name in seeds}
