"""The tracer library, through programs that use it (tracer/) and the files that they leave."""
import errno
import os
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from support.programs import DATA, PLAIN_BUILD, ROOT, run
from support.tracer import (
    BEGIN,
    COUNTER,
    COUNTER_REAL,
    DUMP,
    END,
    HOST,
    INSTANT,
    PACKET_IN,
    PACKET_OUT,
    PIPELINE,
    RECORD,
    SPAN,
    Loss,
    read,
    traced,
)

SAMPLE = DATA / "tracer" / "version-1.bpt"


def numbers(trace, name="numbered"):
    return [event.values[0] for event in trace.named(name)]


def files():
    return sorted(path.name for path in Path().iterdir())


def assert_accounted_for(trace, threads, each):
    """Every event of every thread is whole and in order, or else in a loss at its very place."""
    reached = {}
    for record in trace.records:
        number = reached.get(record.tid, 0)
        if isinstance(record, Loss):
            assert record.begin <= record.end
            reached[record.tid] = number + record.count
        else:
            assert record.values == [number * (i + 1) for i in range(1 + number % 8)]
            reached[record.tid] = number + 1
    assert list(reached.values()) == [each] * threads and trace.ending == "closed"


def assert_every_kind(trace):
    assert [(e.kind, e.name, e.track, e.values) for e in trace.events] == [
        (BEGIN, "work", "", [7]),
        (PACKET_IN, "work", "", [2, -(2**63), 1]),
        (BEGIN, "inner", "", []),
        (INSTANT, "mark", "", []),
        (END, "inner", "", []),
        (PACKET_OUT, "work", "", [2, 2**63 - 1, 2]),
        (END, "work", "", [-1]),
        (SPAN, "draw", "gpu", [500, 8, 9]),
        (COUNTER, "depth", "", [-3]),
        (COUNTER_REAL, "load", "", list(struct.unpack("q", struct.pack("d", 0.5)))),
        (RECORD, "push", "vidéo", [4, 5]),
        (INSTANT, "work", "", []),
    ]
    [draw], [push] = trace.named("draw"), trace.named("push")
    assert (draw.time, push.time, push.fields) == (1000, 2000, "bytes,pts")
    assert trace.threads == {trace.pid: "a name of more than fifteen letters"}
    states = [("tracer.state", "", state) for state in ("paused", "recording")]
    assert trace.notes == [("caps", "vidéo", "old"), ("caps", "vidéo", "new"), *states]
    assert (trace.producer, trace.ending, trace.lost) == ("app", "closed", 0)


@pytest.mark.parametrize("clock", ["auto", "system"])
def test_every_kind_of_event_arrives_with_monotonic_times(clock):
    before = time.monotonic_ns()
    assert not traced(HOST, "every-kind", options=f"clock={clock}").stderr
    after, trace = time.monotonic_ns(), read("t.bpt")
    assert_every_kind(trace)
    times = [before, *(event.time for event in trace.events if not event.track), after]
    assert times == sorted(times)
    assert abs(trace.realtime_offset - (time.time_ns() - time.monotonic_ns())) < 1e9
    assert (trace.name, trace.parent) == ("host", os.getpid())
    assert clock == "auto" or trace.clock == "clock_gettime"


def test_the_clock_follows_clock_monotonic_and_never_goes_back():
    assert int(traced(HOST, "read-clock").stdout) <= 1000


@pytest.mark.parametrize("output", [None, ""])
def test_it_is_off_unless_asked(output):
    assert not traced(HOST, "every-kind", output=output).stderr and not files()


def test_the_environment_mutes_and_only_its_first_mistake_is_shown():
    options = "mute=draw,ring_bytes=99999999999999999999999,colour=red,mute=inner"
    [said] = traced(HOST, "every-kind", options=options).stderr.splitlines()
    assert "ring_bytes=9" in said
    assert {e.name for e in read("t.bpt").events} == {"work", "mark", "depth", "load", "push"}


@pytest.mark.parametrize("options", ["", "ring_bytes=1", "ring_bytes=1,policy=drop,margin_ms=50"])
def test_nothing_vanishes_uncounted_while_the_writer_races(options):
    said = traced(HOST, "flood", options=options).stdout
    trace = read("t.bpt")
    assert_accounted_for(trace, 2, 10000)
    assert said == f"0 {trace.lost}\n" and (options or trace.lost == 0)


@pytest.mark.parametrize("policy", ["overwrite", "drop"])
def test_a_full_ring_follows_its_policy(policy):
    said = traced(HOST, "stall", options=f"ring_bytes=16384,policy={policy}").stdout
    trace = read("t.bpt")
    assert_accounted_for(trace, 1, 10000)
    assert trace.lost == int(said) > 9000 and trace.notes == [("early", "", "survives")]
    assert (0 in numbers(trace), 9989 in numbers(trace)) == (policy == "drop", policy != "drop")


def test_threads_come_and_go():
    traced(HOST, "churn")
    trace = read("t.bpt")
    assert sorted(numbers(trace)) == sorted([0, 1, 2, 3] * 300) and trace.lost == 0
    assert set(trace.threads.values()) == {"host"}


def test_rotated_files_each_stand_alone_and_a_new_run_clears_them():
    traced(HOST, "rotate", options="file_count=3,file_writes=2")
    traces = [read(name) for name in ("t.bpt.r2", "t.bpt", "t.bpt.r1")]
    assert [trace.sequence for trace in traces] == [2, 3, 4]
    assert [trace.ending for trace in traces] == ["rotated", "rotated", "closed"]
    for trace in traces:
        assert numbers(trace) == list(range(trace.sequence * 20, trace.sequence * 20 + 20))
        assert trace.notes == [("caps", "pad", "new")] and "turner" in trace.threads.values()
    traced(HOST, "rotate", options="file_count=2,file_bytes=1")
    assert [numbers(read(name))[0] for name in files()] == [80, 90]


@pytest.mark.parametrize("margin_ms, count", [(0, 100), (1000000, 0)])
def test_a_killed_program_leaves_what_is_older_than_the_margin(margin_ms, count):
    margin_ms = min(margin_ms, time.monotonic_ns() // 10**6 - 1)
    traced(HOST, "kill", options=f"margin_ms={margin_ms}", status=-signal.SIGKILL)
    trace = read("t.bpt")
    assert trace.ending == "cut" and trace.named("old") and numbers(trace) == list(range(count))


def test_a_child_gets_a_file_of_its_own_if_it_records():
    traced(HOST, "forks")
    parent, *children = map(read, files())
    assert numbers(parent) == list(range(10))
    assert sorted(map(numbers, children)) == [list(range(100, 100 + n)) for n in (1, 3, 5, 7, 9)]
    for name, child in zip(files()[1:], children):
        assert (name, child.parent) == (f"t.bpt.p{child.pid}", parent.pid)
        assert set(child.threads) == {child.pid} and child.ending == "closed"


def test_a_second_tracer_adds_a_suffix_and_keep_replaces_nothing():
    traced(HOST, "two-tracers")
    first, second = map(read, files())
    assert numbers(first) == list(range(12)) and numbers(second, "other") == list(range(10))
    assert (second.producer, files()[1]) == ("plugin", f"t.bpt.p{first.pid}")
    traced(HOST, "two-tracers", options="keep=1")
    assert len(files()) == 4 and read("t.bpt") == first


@pytest.mark.parametrize("scenario", ["leave-main", "exit-while-recording"])
def test_the_process_ends_as_it_would_have(scenario):
    # The leak checker cannot stop a main thread that has left.
    traced(HOST, scenario, env={"LSAN_OPTIONS": "detect_leaks=0"} if "main" in scenario else {})
    trace = read("t.bpt")
    assert trace.ending == "closed" and numbers(trace)[0] == 0


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))


def test_a_full_disk_costs_one_line_and_what_was_written_can_be_read():
    result = traced(HOST, "flood", output="/dev/full")
    assert result.stdout == f"{errno.ENOSPC} 20000\n"
    [said] = result.stderr.splitlines()
    assert "/dev/full: No space left" in said

    error, lost = map(int, traced(HOST, "flood", preexec_fn=limit_file_size).stdout.split())
    trace = read("t.bpt")
    assert error == errno.EFBIG and trace.ending == "cut"
    assert 0 < len(trace.events) < 20000 <= len(trace.events) + lost


def test_no_signal_reaches_the_host_from_a_pipe_or_from_the_warning():
    os.mkfifo("pipe")
    assert "cannot write" in traced(HOST, "flood", output="pipe").stderr  # nobody reads it
    reading = os.open("pipe", os.O_RDWR)
    with subprocess.Popen(["head", "-c1"], stdin=reading, stdout=subprocess.DEVNULL):
        os.close(reading)
        assert traced(HOST, "flood", output="pipe").stdout.split()[0] == str(errno.EPIPE)

    reading, writing = os.pipe()
    os.close(reading)
    traced(HOST, "flood", output="no/such/directory", stderr=writing)
    os.close(writing)


def test_a_descriptor_that_the_host_reuses_is_left_alone():
    assert "the program closed the file" in traced(HOST, "close-everything").stderr
    assert Path("own").read_text() == "mine" and numbers(read("t.bpt")) == [0]


def test_the_longest_note():
    assert "no room for a text" in traced(HOST, "long-note").stderr
    assert read("t.bpt").notes == [("graph", "", "x" * 2**24)]


def test_queries_of_a_window():
    assert traced(HOST, "ask-windows", output=None).stdout.splitlines() == [
        "gpu@15 source@18 source@20 sink@30 sink@31 ",
        "source 10..20 ids 0>7 [500 sent 18 taken -1]",
        "gpu 15..35 ids 1>2",
        "sink 30..50 ids 7>8 [500 sent 18 taken 31]",
        "sink 40..40 ids 0>0",
        "source -1..-1 ids 0>0 [600 sent 45 taken -1]",
        "--",
        "source -1..20 ids 0>7",
        "sink 30..-1 ids 7>0 [500 sent -1 taken 31]",
        "sink 40..40 ids 0>0",
    ]


@pytest.mark.parametrize("scenario", ["ask-rings", "ask-while-recording", "pace"])
def test_scenarios_that_check_themselves(scenario):
    assert not traced(HOST, scenario, output=None).stderr and not files()


def spans(trace, name):
    """Begin and end events, by thread."""
    pairs = {}
    for begin, end in zip(sorted(trace.named(name, BEGIN)), sorted(trace.named(name, END))):
        assert begin.tid == end.tid
        pairs.setdefault(trace.threads[begin.tid], []).append((begin, end))
    return pairs


@pytest.mark.parametrize("pacing", ["end-to-end", "encode"])
def test_the_example_shows_its_planted_costs_with_one_frame_in_flight(pacing):
    costs = {"decode": 100, "filter": 300, "encode": 200}
    flags = [word for name, us in costs.items() for word in (f"-{name}-us", us)]
    traced(PIPELINE, "-frames", 40, "-encoders", 2, "-pace", pacing, *flags)
    trace = read("t.bpt")
    for name, us in costs.items():
        for pairs in spans(trace, name).values():
            assert len(pairs) == 40
            assert us * 1000 <= min(end.time - begin.time for begin, end in pairs) < us * 1200
    decodes, filters = spans(trace, "decode")["decoder"], spans(trace, "filter")["filter"]
    assert [end.values for _, end in decodes] == [begin.values for begin, _ in filters]
    for encoder in ("encoder 0", "encoder 1"):
        for (_, done), (_, last), (begin, _) in zip(
            spans(trace, "encode")[encoder], decodes, decodes[1:]
        ):
            assert begin.time + 1000 >= min(done.time, last.time + 200e6)  # or the wait ended


def test_a_version_1_file_can_be_read_whole_or_cut_anywhere():
    assert_every_kind(read(SAMPLE))
    data = SAMPLE.read_bytes()
    whole = [line for line in run(DUMP, SAMPLE).stdout.splitlines() if line[:4] != "end\t"]
    line_bytes = data.index(b"\n") + 1
    header_bytes = line_bytes + 5 + data[line_bytes + 1]
    for size in range(len(data)):
        Path(f"{size:04}").write_bytes(data[:size])
    result = run(DUMP, *files(), status=1)
    assert len(result.stderr.splitlines()) == header_bytes
    *dumps, _ = result.stdout.split("end\tcut")
    assert len(dumps) == len(data) - header_bytes
    for dump in dumps:
        lines = dump[dump.index("process") :].splitlines()
        assert lines == whole[: len(lines)]

    Path("zeros").write_bytes(data[:-5] + bytes(300000))
    assert (read("zeros").ending, read("zeros").cut_bytes) == ("cut", 300000)
    Path("newer").write_bytes(data[:header_bytes] + b"x\2\0\0\0hi" + data[header_bytes:])
    assert_every_kind(read("newer"))


def test_damage_is_an_error_that_names_its_place():
    data = SAMPLE.read_bytes()
    for content, said in [
        (data.replace(b" 1 ", b" 2 ", 1), "trace format 2 is not supported"),
        (data * 2, f"byte {len(data)}: more follows the end"),
        (data[:-5] + b"E\xff\xff\xff\xff", f"byte {len(data) - 5}: a chunk is longer"),
        (data[:-5] + b"E\5\0\0\0\1\0\x7f\0\0", "an unknown type"),
        (b"hello\n", "not a file of the tracer library"),
    ]:
        Path("bad").write_bytes(content)
        assert said in run(DUMP, "bad", status=1).stderr
    for place in range(len(data)):
        for byte in (0, 0xFF):
            Path(f"{place}-{byte}").write_bytes(data[:place] + bytes([byte]) + data[place + 1 :])
    result = run(DUMP, *files(), status=1)
    assert result.stdout.count("\nend\t") + len(result.stderr.splitlines()) == len(files())


def output_of(*command, **how):
    return subprocess.check_output(list(map(str, command)), text=True, **how)


def test_from_cpp_with_the_shared_library_and_pkg_config():
    directory = PLAIN_BUILD / "tracer"
    env = {**os.environ, "PKG_CONFIG_PATH": str(directory)}
    flags = output_of("pkg-config", "--cflags", "--libs", "boardprof-tracer", env=env).split()
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    output_of(
        "g++", "-std=c++11", *strict, ROOT / "tests/onboard/tracer/user.cc", "-o", "user", *flags
    )
    traced("./user", env={"LD_LIBRARY_PATH": str(directory)})
    names = [event.name for event in read("t.bpt").events]
    assert names == ["constructed", "outer", "inner", "inner", "outer", "caught", "destroyed"]

    library = directory / "libboardprof-tracer.so.1"
    header = (directory / "include" / "boardprof_tracer.h").read_text()
    exported = output_of("nm", "-D", "--defined-only", "-j", library).split()
    assert len(exported) == header.count("\nBPT_API ")
    assert all(f"{name}(" in header for name in exported)
    needed = [line for line in output_of("readelf", "-d", library).splitlines() if "NEEDED" in line]
    assert all(any(part in line for part in ("libc.", "ld-linux", "libpthread")) for line in needed)

    whole = ["-Wl,--whole-archive", directory / "libboardprof-tracer.a", "-Wl,--no-whole-archive"]
    output_of("gcc", "-shared", "-o", "plugin.so", *whole)
    assert "bpt_" not in output_of("nm", "-D", "plugin.so")


def build_host(name, *settings):
    host = f"build/{name}/tracer/host"
    env = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    output_of("make", "-s", "-C", ROOT, host, f"BUILD=build/{name}", *settings, env=env)
    return ROOT / host


def exercise(*host, options=""):
    traced(*host, "every-kind", options=options)
    assert_every_kind(read("t.bpt"))
    for policy in ("overwrite", "drop"):
        traced(*host, "flood", options=f"{options},ring_bytes=1,policy={policy}")
        assert_accounted_for(read("t.bpt"), 2, 10000)
    for scenario in ("two-tracers", "ask-while-recording", "rotate", "exit-while-recording"):
        traced(*host, scenario, options=f"{options},file_count=2,file_bytes=99999")


def test_under_thread_sanitizer():
    # It does not model fences; the words that they order are atomic.
    host = build_host("tracer-threads", "CFLAGS=-O1 -g -fsanitize=thread -Wno-tsan")
    fixed_addresses = ["setarch", "-R"]  # newer kernels randomise more than it can bear
    exercise(*fixed_addresses, host)
    traced(*fixed_addresses, host, "churn")


def test_on_arm64():
    host = build_host("arm64", "CC=aarch64-linux-gnu-gcc", "CFLAGS=-O1", "LDFLAGS=-static")
    exercise("qemu-aarch64", host, options="clock=counter")
    assert read("t.bpt").clock == "cntvct"
