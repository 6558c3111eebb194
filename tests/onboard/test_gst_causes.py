"""
From a real pipeline to analyze's answer. Each claim here holds however loaded the machine is; the
verdicts, which do not, are in test_pipeline_table.py.
"""
import os
import re
import subprocess
from statistics import median

import pytest

from support.analysis import ask, tables, text
from support.gst_plugin import PLAYER, Capture, gst_env, player_env  # noqa: F401
from support.pipeline_table import APPSRC, CAPS, UDP_IN, UDP_OUT, X264, camera, serving
from support.sshd import HANG_LIMIT_S

MS = 1_000_000
RUN = ["run.bpt"]
FILM = f"videotestsrc name=src num-buffers=20 timestamp-offset=1015000000 ! {CAPS}"
JPEG_RTP = "application/x-rtp,media=video,encoding-name=JPEG,clock-rate=90000,payload=26"


@pytest.fixture
def play(gst_env):  # noqa: F811
    def play(pipeline, *actions, output="run.bpt", tracers="boardprof", **options):
        """Returns what the player printed."""
        env = player_env(gst_env, tracers, BOARDPROF_OUTPUT=output)
        command = [PLAYER, pipeline, *actions]
        return subprocess.check_output(command, env=env, text=True, timeout=HANG_LIMIT_S, **options)

    return play


def answer_to(command):
    return " ".join(text(RUN, command))


def element(name):
    (row,) = tables(RUN, f"show-elements ^{name}$")["elements"]
    return row


@pytest.mark.parametrize("merger", ["compositor", f"{X264} ! flvmux", f"{X264} ! mp4mux"])
def test_waiting_for_input_is_not_work(play, merger):
    play(f"{camera(frames=10)} ! {merger} name=merger ! fakesink")
    row = element("merger")
    assert row["total_ns"] - row["cpu_ns"] < row["wait_ns"] + row["cpu_wait_ns"]
    assert median(turn.wall_ns - turn.cpu_ns for turn in Capture().turns("merger")) < 5 * MS


def test_a_mixer_that_sleeps_on_a_device_is_at_work(play):
    play(
        f"videotestsrc num-buffers=10 ! {CAPS} ! compositor name=mix ! fakesink", "device=mix,20000"
    )
    row = element("mix")
    assert row["total_ns"] - row["cpu_ns"] >= 10 * MS


def test_waiting_for_a_cpu_is_not_work(play):
    """Two streams that compute share one CPU, so each waits for about as long as it runs."""
    stream = "fakesrc num-buffers=4 ! identity name={} ! fakesink async=false"
    one_cpu = {min(os.sched_getaffinity(0))}
    play(
        f"{stream.format('a')} {stream.format('b')}",
        *("burn=a,25000", "burn=b,25000"),
        preexec_fn=lambda: os.sched_setaffinity(0, one_cpu),
    )
    rows = [element("a"), element("b")]
    waited = sum(row["cpu_wait_ns"] for row in rows)
    assert waited > 0 and sum(row["total_ns"] - row["cpu_ns"] for row in rows) < waited


@pytest.mark.parametrize(
    "coder",
    [
        X264,
        "x264enc speed-preset=veryfast threads=1 bframes=2 b-adapt=false ! rtph264pay",
        f"{X264} ! mp4mux fragment-duration=200",
        f"{X264} ! matroskamux",
        f"{X264} ! flvmux",
    ],
)
def test_latency_follows_a_frame_through_what_changes_its_timestamp(play, coder):
    play(f"{FILM} ! identity sleep-time=3000 ! {coder} ! fakesink name=sink")
    answer = tables(RUN, "show-latency")
    (row,) = answer["latencies"]
    assert (row["source"], row["sink"]) == ("src:src", "sink") and row["count"] >= 20
    assert row["p50_ns"] >= 3 * MS
    assert sum(step["share_pct"] for step in answer["latency_steps"]) == pytest.approx(100)
    # Each frame is some buffer's origin: none has been taken for its neighbour.
    capture = Capture()
    pushed = {(push.pad, push.sequence): push.time for push in capture.records["push"]}
    origins = {
        pushed[r.pad, r.sequence] - r.ns for r in capture.select("latency", origin_pad="src:src")
    }
    assert origins == {push.time for push in capture.select("push", pad="src:src")}


def test_a_trail_that_ends_says_where_and_gives_no_figure(play):
    muxed = "jpegenc ! matroskamux streamable=true ! rndbuffersize name=chop min=100 max=100"
    play(f"{camera(frames=5)} ! {muxed} ! fakesink name=sink")
    answer = ask(RUN, "show-latency")
    (row,) = answer["tables"]["latencies"]
    assert (row["source"], row["trail_ends_at"], row["p50_ns"]) == ("src:src", "chop", None)
    assert "unknown: the trail ends at chop" in answer_to("show-latency")


def test_a_frame_is_as_old_as_its_timestamp_says(play):
    play(f"{APPSRC} num-buffers=9 ! queue ! fakesink", "stale=,80000", "produce=src,10000")
    (row,) = tables(RUN, "show-latency")["latencies"]
    assert row["age_p50_ns"] >= 79 * MS and row["age_max_ns"] >= row["max_ns"]


@pytest.mark.parametrize("limit", ["max-buffers=2 drop=true", "max-buffers=1", ""])
def test_what_the_application_takes_and_misses_is_counted(play, limit):
    said = play(f"{FILM} ! appsink name=sink sync=false {limit}", "consume=sink,10000")
    taken = len(re.findall("^sink ", said, re.M))
    (queue,) = tables(RUN, "show-queues")["queues"]
    assert (queue["to"], queue["buffers"], queue["dropped"]) == ("(application)", taken, 20 - taken)


def test_appsinks_that_share_their_buffers_are_not_told_apart(play):
    sink = "appsink sync=false async=false name="
    play(f"{FILM} ! tee name=t ! {sink}a t. ! {sink}b", "consume=a,0", "consume=b,5000")
    answer = answer_to("bottleneck")
    assert all(f"behind {name} keeps up cannot be told" in answer for name in "ab")


def test_a_leaky_appsrc_has_its_drops_noticed(play):
    source = f"{APPSRC} max-buffers=1 leaky-type=downstream"
    pipeline = f"{source} ! identity sleep-time=20000 ! fakesink"
    play(pipeline, "produce=src,5000", tracers="boardprof(tracers=all)")
    numbers = [buffer.offset for buffer in Capture().select("buffer", pad="src:src")]
    gaps = sum(after - before > 1 for before, after in zip(numbers, numbers[1:]))
    assert gaps <= element("src")["dropped"] <= 30 - len(numbers)
    assert tables(RUN, "show-queues")["queues"][0]["limit"] == 1


@pytest.mark.parametrize("every", [7, 1000])
def test_a_path_goes_on_over_rtp_and_lost_packets_are_counted(gst_env, play, every):  # noqa: F811
    count = 20 - 20 // every
    receiver = f"{UDP_IN} num-buffers={count} caps={JPEG_RTP} ! rtpjpegdepay ! fakesink name=sink"
    with serving([PLAYER, receiver, "announce=in"], player_env(gst_env)) as port:
        sender = (
            f"{FILM} ! identity sleep-time=3000 ! jpegenc ! rtpjpegpay mtu=9000 ! identity name=net"
        )
        play(
            f"{sender} ! {UDP_OUT.replace('PORT', port)} sync=false",
            f"lose=net,{every}",
            output="sender.bpt",
        )
    assert element("in")["lost_packets"] == 20 // every and element("sink")["dropped"] == 0
    assert ("2 of 20 RTP packets (10.0%) were lost" in answer_to("bottleneck")) == (every == 7)

    rows = tables([*RUN, "sender.bpt"], "show-latency ^sink$")["latencies"]
    (joined,) = [row for row in rows if row["via"]]
    assert (joined["source"], joined["via"], joined["count"]) == ("src:src", "out -> in", count)
    # The frames that got through arrive in the order in which they were made.
    made = [push.time for push in Capture("sender.bpt").select("push", pad="src:src")]
    made = [time for number, time in enumerate(made, 1) if number % every]
    arrived = [push.time for push in Capture().select("push", pad="rtpjpegdepay0:src")]
    assert joined["max_ns"] == max(end - start for start, end in zip(made, arrived, strict=True))


def test_an_encoder_is_charged_with_its_workers(play):
    noise = "videotestsrc num-buffers=20 pattern=snow ! video/x-raw,width=160,height=120"
    play(f"{noise} ! queue ! x264enc name=enc threads=2 ! queue ! fakesink")
    row = element("enc")
    workers = [t for t in tables(RUN, "show-threads")["threads"] if t["worker_of"]]
    assert {thread["worker_of"] for thread in workers} == {"enc"} and len(workers) >= 2
    assert row["worker_cpu_ns"] == sum(thread["cpu_ns"] for thread in workers) > 0
    assert row["cpu_ns"] == row["worker_cpu_ns"] + Capture().totals("enc").cpu_ns
    assert "enc is on a CPU" not in answer_to("bottleneck")
