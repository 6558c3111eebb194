"""docs/limits.md: input past a limit gets one clear error, in little memory."""
import functools
import gzip
import json
import os
import re
import resource
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from fuzz import seeds
from support import programs, sched
from support.analysis import HEADER
from support.programs import DATA, PLAIN_BIN, run

MIB = 2**20
ROW = "call 1 0 0 5 5 0 0 0 0 0 0 glClear\n"
LOG = "0:00:01.000000000 7 0x1 TRACE GST_TRACER :0:: "
PROCTIME = LOG + "proctime, element=(string){}, time=(string)0:00:00.000000001;\n"
SPAN = '{"ph":"X","name":"a","ts":1,"dur":1},'
SWITCH = sched.switch_line(0, 0, 1, "R", 2)
TRACER = b"boardprof-trace 1 app\nP\x08\0\0\0\1\1\1\1\0\0\0\0"


@functools.cache
def address_space_at_start(folder):
    """In bytes, of an analyze that waits for its input. The sanitizers reserve terabytes."""
    os.mkfifo("idle")
    with subprocess.Popen([folder / "analyze", "-c", "show-prof", "idle"]) as process:
        with open("idle", "w"):
            pages = Path(f"/proc/{process.pid}/statm").read_text().split()[0]
            process.kill()
    os.unlink("idle")
    return int(pages) * resource.getpagesize()


def within(mib):
    """Leaves as much room under sanitizers as without. ASan's small blocks get a bound apart."""
    size = mib * MIB + address_space_at_start(programs.BIN) - address_space_at_start(PLAIN_BIN)
    bounds = f":allocator_may_return_null=1:quarantine_size_mb=1:hard_rss_limit_mb={mib + 64}"
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size)),
        "env": os.environ | {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + bounds},
    }


def save(content, path="input"):
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def endless(start, rest, mib=2048):
    """A gzip file that unpacks to `start` and then gigabytes of `rest`."""
    start, rest = (part.encode() if isinstance(part, str) else part for part in (start, rest))
    return gzip.compress(start) + gzip.compress(rest * (MIB // len(rest))) * mib


def numbered(pattern, count):
    return "".join(map(pattern.format, range(count)))


def refusal(program, *args, mib=256, **options):
    result = run(program, *args, status=1, **within(mib), **options)
    (line,) = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    assert len(line) < 500
    return line


def writer(cpus=1):
    return sched.DatWriter([sched.switch(10**9 + cpu, cpu, 1, 0, 2) for cpu in range(cpus)])


def dat_that_declares(size):
    pages = writer().pages(0)
    block = writer().packed(pages)
    return writer().version_7_zlib().replace(block, block[:4] + struct.pack("<I", size) + block[8:])


def dat_of_cpus(count, block):
    """All have the same data: a compressed block, or the first 16 MiB of the file as one page."""
    dat = writer()
    start = dat.start(7) + b"zlib\0\0"
    body = b""

    def section(number, data, flags=0):
        nonlocal body
        offset = len(start) + 8 + len(body)
        body += dat.pack("HHIQ", number, flags, 0, len(data)) + data
        return offset

    options = dat.option(16, dat.pack("Q", section(16, dat.layout())))
    options += dat.option(18, dat.pack("Q", section(18, dat.systems())))
    page = dat.pages(0).ljust(16 * MIB, b"\0")
    data = dat.pack("I", 1) + dat.packed(page) if block else page
    offset = section(3, data + bytes(count * 32), flags=block)
    table = dat.pack("Q", offset) + b"\0mono\0" + dat.pack("II", len(page), count)
    for cpu in range(count):
        table += dat.pack("IQQ", cpu, offset + 16, 32 if block else len(data))
    options += dat.option(3, table) + dat.option(0, bytes(8))
    return start + dat.pack("Q", section(0, options)) + body


def dat_of_instances(count):
    instance = writer().option(3, struct.pack("<Q", 3 * sched.PAGE) + b"x\0")
    return writer().version_6(options=instance * count, instance="y")


LINE = "is longer than the limit of 1 MiB"
CAPTURES = {
    "zeros": (lambda: endless("", "\0"), "found binary data"),
    "profile-line": (lambda: endless(HEADER, "x"), LINE),
    "trailer": (
        lambda: endless(HEADER + ROW + ">>>>>> Extra Tracing Info <<<<<<\n", "a: b\n"),
        "the trailer " + LINE,
    ),
    "call-name": (lambda: HEADER + ROW.replace("glClear", "x" * 1025), "input:2: .*1024 bytes"),
    "call-names": (lambda: HEADER + numbered(ROW[:-1] + "{}\n", 65537), "limit of 65536"),
    "call-number": (lambda: HEADER + ROW.replace("1", str(2**32)), "input:2: .*32 bits"),
    "duration": (lambda: HEADER + ROW.replace("5", str(2**63)), "input:2: .*64 bits"),
    "sum-of-calls": (lambda: HEADER + ROW.replace("5", str(2**59)) * 3, r"more than 2\^60"),
    "kernel-line": (lambda: endless(SWITCH, "x"), LINE),
    "kernel-cpu": (lambda: SWITCH + SWITCH.replace("[000]", "[8192]"), "input:2: .*8192"),
    "kernel-span": (lambda: SWITCH + SWITCH.replace(" 100.", " 4000000000."), "146 years"),
    "kernel-time": (lambda: SWITCH + SWITCH.replace(" 100.", " 5000000000."), ":2: .*146 years"),
    "kernel-name": (lambda: SWITCH + SWITCH.replace("task2", "x" * 65), ":2: .*64 bytes"),
    "kernel-target": (lambda: SWITCH + sched.wakeup_line(1, 0, 2)[:-4] + "8192\n", ":2: .*8192"),
    "dat-page": (
        lambda: writer().version_6().replace(b"\0\x10\0\0header", b"\0\0\0\2header"),
        "limit of 16 MiB",
    ),
    "dat-block": (lambda: dat_that_declares(2**32 - 1), "a block of 4294967295 bytes"),
    "dat-lie": (lambda: dat_that_declares(250 * MIB), "a block of 262144000 bytes"),
    "dat-cpus": (lambda: dat_of_cpus(8193, True), "CPU 8192, where the limit is 8192"),
    "dat-blocks": (lambda: dat_of_cpus(8192, True), "a block of 16777216 bytes"),
    "dat-overlap": (lambda: dat_of_cpus(8192, False), "CPUs overlap"),
    "dat-instances": (lambda: dat_of_instances(256), "more than 256 tracing instances"),
    "chrome-event": (lambda: endless('[{"ph":"X","name":"', "x"), "at most 16 MiB"),
    "chrome-depth": (lambda: endless('[{"ph":"X","args":', "["), "200 levels"),
    "chrome-threads": (
        lambda: "[" + numbered('{{"ph":"i","ts":1,"tid":{}}},', MIB + 1),
        "more than 1048576 threads",
    ),
    "sum-of-spans": (lambda: "[" + SPAN.replace(":1}", ":4e15}") * 2, "146 years"),
    "mediapipe": (lambda: endless(b"\n\x81\x80\x80\x80\1", b"\x08\1"), "more than 256 MiB"),
    "mediapipe-text": (lambda: endless("graph_trace {", " "), "limit of 256 MiB"),
    "tracer-chunk": (lambda: endless(TRACER + b"E\xff\xff\xff\xff", "x"), "longer than 16 MiB"),
    "log-line": (lambda: endless(LOG, "x"), LINE),
    "log-name": (lambda: PROCTIME.format("x" * 1025), "over 1024 bytes"),
    "log-series": (lambda: numbered(PROCTIME, 100001), "more than 100000 series"),
    "dot-depth": (
        lambda: endless('digraph pipeline {\nlabel="<GstPipeline>";\n', "subgraph cluster_a {\n"),
        "nested more than 128 deep",
    ),
}
ROOMY = {"chrome-threads": 512, "mediapipe-text": 1024}


@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture_past_a_limit(name):
    make, message = CAPTURES[name]
    line = refusal("analyze", "-c", "show-prof", save(make()), mib=ROOMY.get(name, 256))
    assert "input" in line and re.search(message, line), line


@pytest.mark.parametrize("name", ["profile-line", "call-number"])
def test_merge_past_a_limit(name):
    make, message = CAPTURES[name]
    gpu = save(HEADER + ROW.replace("0 0 5 5", "5 5 0 0") * 2, "gpu")
    assert re.search(message, refusal("merge", "-gpu", gpu, "-cpu", save(make()), "-out", "out"))
    assert not Path("out").exists()


def test_bins_may_nest_up_to_the_limit():
    bins = 'subgraph cluster_a {\nlabel="GstBin\\nb";\n' * 128 + "}\n" * 129
    run("analyze", "-c", "show-prof", save('digraph pipeline {\nlabel="<GstPipeline>";\n' + bins))


def test_the_greatest_numbers_cost_no_memory():
    top = 2**32 - 1
    rows = f"call {top} 5 5 5 5 0 0 0 0 {2**59} {top} {'x' * 1024}\nframe_end\n"
    save(HEADER + rows + f"Rendered {2**31 - 1} frames in 1 secs, average of 1 fps\n")
    commands = ["show-programs", f"show-frames 0-{2**62}", f"show-calls n={2**62}", "report r.html"]
    flags = [word for command in commands for word in ("-c", command)]
    assert str(top) in run("analyze", *flags, "input", **within(256)).stdout
    assert str(top) in run("merge", "-gpu", "input", "-cpu", "input", **within(256)).stdout


def test_many_losses_and_many_tracks_do_not_multiply():
    """Each track has a span that a loss interrupts, and a later one that is whole."""
    count, number, chunk = 20_000, seeds.long_varint, seeds.chunk_of
    parts = [TRACER, chunk(b"Y", b"\0span\0\0")]
    for track in range(1, count + 1):
        ns = 100 * track
        steps = (0, ns), (1, 10), (0, 10), (1, 7)
        events = [bytes([kind, 0]) + number(track) + number(2 * step) for kind, step in steps]
        parts += [chunk(b"S", number(track) + b"t\0"), chunk(b"E", b"\1" + b"".join(events))]
        parts += [chunk(b"L", b"\2\1" + number(ns + 5) + number(ns + 6))]
    save(b"".join(parts) + chunk(b"C", b""))
    said = run("analyze", "-format", "json", "-c", "show-spans", "input", **within(256)).stdout
    (row,) = json.loads(said)["tables"]["spans"]
    assert (row["count"], row["total_ns"]) == (count, 7 * count)


def test_links_are_not_inferred_without_end():
    line = LOG + "scheduletime, pad=(string)e{}_src, time=(string)0:00:00.000000001;\n"
    said = run("analyze", "-c", "show-prof", save(numbered(line, 10_001)), **within(256)).stderr
    assert "with more than 10000 series, no links" in said


HONEST = {
    "profile": (HEADER, ROW + "frame_end\n"),
    "kernel": ("", SWITCH),
    "dat": (writer().version_6(), "\0"),
    "chrome": ("[", SPAN),
    "mediapipe": ("", b"\n\x06\x08\1\x2a\x02\x20\1"),
    "tracer": (TRACER + b"Y\4\0\0\0\0a\0\0", b"E\x81\0\0\0\1" + b"\3\0\0\2" * 32),
    "log": ("", PROCTIME.format("x")),
}


@pytest.mark.parametrize("name", HONEST)
def test_running_out_of_memory_is_one_error(name, request):
    if name == "mediapipe":  # it is small blocks that run out, which ASan cannot let fail
        request.getfixturevalue("plain_build")
    line = refusal("analyze", "-c", "report r.html", save(endless(*HONEST[name])), mib=96)
    assert "out of memory" in line
    assert os.listdir() == ["input"]


def test_json_that_does_not_fit(plain_build):
    """It is small blocks that run out, which ASan cannot let fail."""
    save('{"Harvest":{"traces":[' + "{}," * (MIB // 2), "manifest.json")
    assert "out of memory" in refusal("analyze", "-c", "verdict", ".", mib=128)
    assert "out of memory" in refusal("harvest", "-config", "manifest.json", mib=128)


@pytest.mark.parametrize("packer", [["xz", "--lzma2=dict=200MiB,mf=hc3"], ["zstd", "--long=31"]])
def test_a_window_that_does_not_fit_is_no_damage(packer):
    packed = subprocess.run(packer, input=HEADER.encode(), stdout=subprocess.PIPE, check=True)
    line = refusal("analyze", "-c", "show-prof", save(packed.stdout), mib=128)
    assert "unpack it first" in line and "damaged" not in line


def test_many_threads_fit_a_modest_address_space(monkeypatch, plain_build):
    """This is about glibc's arenas and stacks, which ASan replaces."""
    monkeypatch.setenv("BOARDPROF_THREADS", "64")
    frames = 400_000
    save(HEADER + (ROW.replace("0 0 5", "5 5 5") + "frame_end\n") * frames, "profile")
    save(SWITCH * frames, "kernel")
    for path, command in ("profile", "report r.html"), ("kernel", "show-tasks"):
        assert f"{frames} " in run("analyze", "-c", command, path, path, **within(256)).stderr
    said = run("merge", "-gpu", "profile", "-cpu", "profile", "-out", "out", **within(256)).stderr
    assert f"Merged {frames} calls" in said


@pytest.mark.parametrize(
    "text, message",
    [
        ('{"include": "input"}', "10 deep or 1000 files"),
        ('{"include": [' + '"empty",' * 1001 + "]}", "10 deep or 1000 files"),
        ('{"include": "/dev/zero"}', "limit of 16 MiB"),
        ('{"a":' * 100_000, "limit of 32"),
        ('{"TargetDevice65": {}}', "limit is 64 devices"),
        ('{"Harvest": {"runs": 10001}}', "10000"),
    ],
    ids=["cycle", "files", "size", "depth", "devices", "runs"],
)
def test_a_config_past_a_limit(text, message):
    save("{}", "empty")
    assert message in refusal("harvest", "-config", save(text))


@pytest.mark.parametrize(
    "text, message",
    [
        ("Include {here}/input\n", "nested more than 16 deep"),
        ("Include /dev/zero\n", "limit of 16 MiB"),
        ("ProxyJump 127.0.0.1\n", "in a circle"),
        ("Port 1\nMatch host 127.0.0.1\nProxyJump " + ",".join(["127.0.0.2"] * 8), "more than 8"),
    ],
    ids=["cycle", "size", "circle", "hops"],
)
def test_an_ssh_config_past_a_limit(text, message):
    config = save(text.format(here=Path.cwd()))
    flags = ["-target", "127.0.0.1:1", "-ssh-config", config]
    assert message in refusal("get_device_info", "hardware", *flags)


def test_other_files_past_a_limit():
    profile = DATA / "apitrace/es2.cpu.txt"
    assert "limit of 16 MiB" in refusal("analyze", "-script", "/dev/zero", profile)
    assert "limit of 64 KiB" in refusal("analyze", profile, input="x" * 65537)
    assert "limit of 64 MiB" in refusal("get_device_info", "software-info", "-load", "/dev/zero")
    save("[" * 100_000, "deep.json")
    assert "limit of 32" in refusal("get_device_info", "software-info", "-load", "deep.json")
    with open("manifest.json", "w") as sparse:
        sparse.truncate(256 * MIB + 1)
    assert "limit of 256 MiB" in refusal("analyze", "-c", "verdict", ".")


def test_more_runs_than_a_verdict_takes():
    shutil.copytree(DATA / "results-v1", "results")
    path = Path("results/manifest.json")
    manifest = json.loads(path.read_text())
    manifest["rounds"] = 2001
    for each in manifest["runs"]:
        each["trace_sha256"] = None
    manifest["runs"] = [
        each | {"round": number + 1, "captures": [], "metrics": {"elapsed_ns": number + 1}}
        for number in range(2001)
        for each in manifest["runs"][:2]
    ]
    path.write_text(json.dumps(manifest))
    assert "up to 2000 a side" in refusal("analyze", "-c", "verdict", "results")
