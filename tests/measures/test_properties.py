"""What holds for every capture, tried on seeded ones. For merge's rows, see test_merge.py too."""
import gzip
import json
import random
import struct
from collections import Counter
from pathlib import Path

import pytest

from fuzz import seeds
from support import sched
from support.analysis import Call, ask_all, failure, flags, tables, write_profile
from support.programs import DATA, run, run_with_tsan

CHUNK = 256 << 10  # what every reader takes at a time


def before_text(text, size):
    first, rest = text.split(b"\n", 1)
    return first + b"\n#" + b" " * size + b"\n" + rest


def in_page(text, size):
    return b'<html>\n%s\n<script class="trace-data">\n%s</script></html>\n' % (b" " * size, text)


def systrace(text, size):
    return in_page(text, size).replace(b"<html>", b"<html>Android System Trace")


def before_events(text, size):
    return text.replace(b"},", b"}," + b" " * size, 1)


def after_process(data, size):
    """A chunk of a later version, which readers skip."""
    at = data.index(b"\n") + 1
    at += 5 + struct.unpack_from("<I", data, at + 1)[0]
    return data[:at] + b"x" + struct.pack("<I", size) + bytes(size) + data[at:]


def between_messages(data, size):
    return data + b"\x7a" + seeds.long_varint(size) + bytes(size) + data


KERNEL = ["show-tasks n=0", "latency task=rcu_preempt", "show-gpu"]
SPANS = ["show-spans n=0", "show-counters"]
PIPELINE = ["show-elements", "show-pads", "show-latency", "show-queues"]
# How a capture is made longer without changing its meaning, and what is asked of it.
READERS = {
    "apitrace/gears.both.txt": (before_text, ["show-calls", "show-frames", "frame-stats"]),
    "sched/drm.txt.xz": (before_text, KERNEL),
    "sched/hog.report.txt.xz": (before_text, KERNEL[:2]),
    "sched/hog.txt.xz": (systrace, KERNEL[:2]),
    "sched/drm.v6.dat.xz": (lambda data, size: data + bytes(size), KERNEL),
    "spans/node.json.gz": (before_events, SPANS),
    "spans/smt_trace_NxN.json.gz": (before_events, SPANS + ["chain-latency"]),
    "spans/run/sh.20261225-144128.bpt": (after_process, SPANS[:1] + ["chain-latency"]),
    "mediapipe": (between_messages, ["show-spans", "show-calculators"]),
    "gstreamer/tee.bpt": (after_process, PIPELINE),
    "gstreamer/shark-all.log.zst": (before_text, PIPELINE),
}


def deliver(data, rng):
    """As a file or through a pipe, plain or in two gzip members. All are labelled "stdin"."""
    if rng.random() < 0.4:
        cut = rng.randrange(len(data))
        data = gzip.compress(data[:cut], 1) + gzip.compress(data[cut:], 1)
    Path("stdin").write_bytes(data)
    return ("-", {"input": data}) if rng.random() < 0.4 else ("stdin", {})


@pytest.mark.parametrize("name", READERS)
def test_any_chunking_and_thread_count_gives_the_same_tables(name, monkeypatch):
    data = seeds.mediapipe() if name == "mediapipe" else seeds.read(name)
    pad, commands = READERS[name]
    rng = random.Random(name)

    def read(threads, operand, options):
        monkeypatch.setenv("BOARDPROF_THREADS", str(threads))
        words = ["-format", "json", *flags(commands), operand]
        start = run if threads in (1, 5) else run_with_tsan
        lines = start("analyze", *words, text=False, **options).stdout.splitlines()
        return [json.loads(line)["tables"] for line in lines]

    Path("stdin").write_bytes(pad(data, 1))
    expected = read(1, "stdin", {})
    assert len(expected) == len(commands) and any(expected[0].values())
    for threads in 1, 2, 3, 5, 16:
        # A chunk then ends at some place within the capture.
        size = rng.choice([1, 3]) * CHUNK - rng.randrange(min(len(data), CHUNK))
        assert read(threads, *deliver(pad(data, size), rng)) == expected, (threads, size)


@pytest.mark.parametrize(
    "name",
    ["apitrace/gears.both.txt", "sched/hog.txt.xz", "spans/node.json.gz", "gstreamer/tee.bpt"],
)
def test_two_captures_are_read_side_by_side_without_a_race(name, monkeypatch):
    monkeypatch.setenv("BOARDPROF_THREADS", "4")
    words = ["-format", "json", "-c", "explain", DATA / name, DATA / name]
    causes = json.loads(run_with_tsan("analyze", *words).stdout)["tables"].get("causes", [])
    assert not any(cause["delta_ns"] for cause in causes)


@pytest.mark.parametrize("stem", ["run", "run.20240131-120000"])
def test_a_rotated_pipeline_reads_as_one_file(stem):
    whole = DATA / "gstreamer/tee.bpt"
    files = seeds.rotated(whole.read_bytes(), 12)
    Path("set").mkdir()
    for number, data in enumerate(files):  # so that neither name nor number gives the order
        Path("set", f"{stem}.r{number * 5 % 12}.bpt".replace(".r0", "")).write_bytes(data)

    def read(path):
        answers = ask_all([path], *PIPELINE)
        found = [rows for answer in answers for rows in answer["tables"].values()]
        return [[row | {"label": None} for row in rows] for rows in found], answers[0]["notes"]

    assert read("set") == read(whole)
    Path("set", f"{stem}.r9.bpt").unlink()
    assert any("files of its rotated set are absent" in note for note in read("set")[1])
    # The file of another process is no part of it.
    Path("set", f"{stem}.p7.bpt").write_bytes(seeds.read("gstreamer/leaky.bpt"))
    if "-" in stem:
        assert any("other processes of its run are left out" in note for note in read("set")[1])
    else:
        assert "directory of runs" in failure(["set"], "show-elements")


def random_frames(rng, count, clocks):
    """GPU work may overlap the next call's; a quarter of the calls lack that clock."""

    def call():
        gpu = rng.randrange(1, 9000) if "gpu" in clocks and rng.random() < 0.75 else None
        cpu = rng.randrange(1, 10 ** rng.randrange(2, 8)) if "cpu" in clocks else None
        return Call(f"gl{rng.randrange(6)}", cpu, gpu)

    return [[call() for _ in range(rng.randrange(1, 40))] for _ in range(count)]


def test_plots_and_the_page_of_many_frames_are_the_same_on_any_number_of_cores(monkeypatch):
    frames = [calls[:3] for calls in random_frames(random.Random(2), 9000, "cpu")]
    write_profile("long", frames)
    commands = ["range 5-", "plot-calls f=gl[01] out=a.svg", "plot-frame-time out=b.svg"]
    pages = set()
    for threads, start in (1, run), (4, run_with_tsan):
        monkeypatch.setenv("BOARDPROF_THREADS", str(threads))
        words = ["-format", "json", *flags([*commands, "report page.html"]), "long"]
        lines = start("analyze", *words).stdout.splitlines()
        counts, sums = (json.loads(line)["tables"]["points"] for line in lines[1:3])
        assert [(row["frame"], row["calls"]) for row in counts] == [
            (number, sum(call.name in ("gl0", "gl1") for call in frames[number]))
            for number in range(5, len(frames))
        ]
        assert [row["total_ns"] for row in sums] == [
            sum(call.cpu for call in calls) for calls in frames[5:]
        ]
        pages.add(Path("page.html").read_text())
    assert len(pages) == 1


def test_merge_gives_the_same_rows_however_it_reads(monkeypatch):
    rng = random.Random(1)
    frames = random_frames(rng, 1200, "cpu gpu")
    write_profile("gpu", [[call._replace(cpu=None) for call in calls] for calls in frames])
    write_profile("cpu", [[call._replace(gpu=None) for call in calls] for calls in frames])
    assert Path("cpu").stat().st_size > 4 * CHUNK
    expected = [(call.name, call.gpu or 0, call.cpu) for calls in frames for call in calls]
    for threads in 1, 2, 5, 16:
        monkeypatch.setenv("BOARDPROF_THREADS", str(threads))
        cpu, options = deliver(before_text(Path("cpu").read_bytes(), rng.randrange(CHUNK)), rng)
        start = run if threads in (1, 5) else run_with_tsan
        lines = start("merge", "-gpu", "gpu", "-cpu", cpu, text=False, **options).stdout.decode()
        rows = [line.split() for line in lines.splitlines() if line.startswith("call ")]
        assert [(row[12], int(row[3]), int(row[5])) for row in rows] == expected


def exported_totals(path):
    """The time by name that analyze finds in its own export, which it must read without a doubt."""
    tables([path], "export out.json")
    (answer,) = ask_all(["out.json"], "show-spans n=0")
    assert not any("left out" in note or "cut off" in note for note in answer["notes"])
    totals = Counter()
    for table in "spans", "async_spans":
        totals.update({row["name"]: row["total_ns"] for row in answer["tables"].get(table, [])})
    return totals


@pytest.mark.parametrize("seed, clocks", enumerate(["cpu", "cpu gpu", "cpu gpu", "gpu"]))
def test_an_exported_profile_has_its_totals(seed, clocks):
    frames = random_frames(random.Random(seed), 30, clocks)
    expected = Counter()
    for call in sum(frames, []):
        expected[call.name] += (call.cpu or 0) + (call.gpu or 0)
    found = exported_totals(write_profile("profile", frames))
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize("seed", range(3))
def test_an_exported_kernel_trace_has_its_totals(seed):
    rng, events, expected = random.Random(seed), [], Counter()
    for cpu in range(3):
        ns, running = 10**9, 0
        for turn in range(200):
            others = [pid for pid in (0, *range(10 * cpu + 1, 10 * cpu + 5)) if pid != running]
            following = rng.choice(others) if turn < 198 else 10 * cpu + 5 if turn < 199 else 0
            events.append(
                sched.switch(ns, cpu, running, rng.randrange(2) * bool(running), following)
            )
            length = rng.randrange(1, 10**7)
            expected[f"task{following}"] += length
            ns, running = ns + length, following
    del expected["task0"]
    Path("trace.dat").write_bytes(sched.DatWriter(events).version_6())
    found = exported_totals("trace.dat")
    assert {name: found[name] for name in expected} == expected
    assert found["running"] == sum(expected.values())


@pytest.mark.parametrize("seed", range(3))
def test_exported_spans_have_their_totals(seed):
    """Whole, paired and async spans, nested or overlapping, at any nanosecond."""
    rng, events, expected = random.Random(seed), [], Counter()
    for number in range(300):
        start, length = rng.randrange(10**9), rng.randrange(10 ** rng.randrange(1, 9))
        event = {"name": f"span{number % 7}", "pid": number % 2, "tid": 1, "ts": start / 1000}
        expected[event["name"]] += length
        phases = rng.choice(["X", "X", "BE", "be"])
        if phases == "X":
            events.append(event | {"ph": "X", "dur": length / 1000})
        else:
            event |= {"tid": 2 + number, "id": number}
            events += [event | {"ph": phases[0]}]
            events += [event | {"ph": phases[1], "ts": (start + length) / 1000}]
    Path("trace.json").write_text(json.dumps(events))
    assert exported_totals("trace.json") == expected


@pytest.mark.parametrize("path", ["spans/run/sh.20261225-144128.bpt", "gstreamer/leaky.bpt"])
def test_exported_tracer_files_have_their_totals(path):
    if path.startswith("spans"):
        expected = {r["name"]: r["total_ns"] for r in tables([DATA / path], "show-spans")["spans"]}
    else:  # the others have no work of their own, or little beside a wait
        rows = tables([DATA / path], "show-elements")["elements"]
        expected = {row["element"]: row["total_ns"] for row in rows if row["element"] == "slow"}
        expected["slow"] = pytest.approx(expected["slow"], rel=1e-3)
    found = exported_totals(DATA / path)
    assert expected and {name: found[name] for name in expected} == expected
