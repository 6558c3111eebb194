"""
The GStreamer plugin against planted costs. The numbered tests are the cases in which GstShark, the
TAPPAS tracers or gst-top go wrong. A busy machine only adds time, so upper bounds are on the least
or the median of many samples, and far from the wrong answer.
"""
import re
import subprocess
from pathlib import Path
from statistics import median

import pytest

from support.gst_plugin import PLAYER, Capture, gst_env, player_env  # noqa: F401
from support.gst_plugin import starve_writer
from support.programs import PLAIN_BUILD, skip_optional
from support.sshd import HANG_LIMIT_S, wait_for

MS = 1_000_000
FRAME_BYTES = 64 * 48 * 3 // 2
LOG = {"GST_DEBUG": "GST_TRACER:7"}


def video(frames, name="src", fps=100, more=""):
    caps = f"video/x-raw,format=I420,width=64,height=48,framerate={fps}/1"
    return f"videotestsrc name={name} num-buffers={frames} {more} ! {caps}"


@pytest.fixture
def play(gst_env):  # noqa: F811
    def play(pipeline, *actions, tracers="boardprof", preexec_fn=None, **env):
        """Returns what was said on stderr."""
        command = [PLAYER, pipeline, *actions]
        env = player_env(gst_env, tracers, **env)
        result = subprocess.run(
            command,
            env=env,
            capture_output=True,
            text=True,
            timeout=HANG_LIMIT_S,
            preexec_fn=preexec_fn,
        )
        Path("naps").write_text(result.stdout)
        if result.returncode == 77:
            skip_optional("needs GStreamer 1.24; BOARDPROF_GSTREAMER may name its prefix")
        assert result.returncode == 0, result.stderr
        return result.stderr

    return play


@pytest.fixture
def trace(play):
    def trace(*args, **options):
        assert play(*args, **options) == ""
        return Capture()

    return trace


def values(records, field):
    return [getattr(record, field) for record in records]


def naps(element):
    """How long each planted sleep took, by the player's own clock."""
    return [int(ns) for ns in re.findall(rf"^{element} (\d+)$", Path("naps").read_text(), re.M)]


def assert_planted(capture, element, within_ms=0.9):
    turns = capture.turns(element)
    waits = {wait.time: wait.ns for wait in capture.select("cpu_wait", element=element)}
    took = [turn.wall_ns + waits.get(turn.time, 0) for turn in turns]
    excess = [ns - nap for ns, nap in zip(took, naps(element), strict=True)]
    assert -0.1 * MS < min(excess) < within_ms * MS, excess


def log_records(log, name):
    lines = re.findall(rf" TRACE +GST_TRACER :0:: {name}, (.*);$", log, re.M)
    return [dict(re.findall(r"([\w-]+)=\(\w+\)([^,]*)", line)) for line in lines]


def test_1_a_queue_has_its_true_wait_and_is_not_the_busy_one(trace):
    capture = trace(
        f"{video(25)} ! queue name=q max-size-buffers=5 ! identity name=slow ! fakesink",
        "sleep=slow,8000",
    )
    entered = {p.pts: p.time for p in capture.select("push", pad="capsfilter0:src")}
    left = capture.select("push", pad="q:src")
    assert values(left, "held_ns") == [push.time - entered[push.pts] for push in left]
    assert median(values(left, "held_ns")) >= 5 * 8 * MS
    assert_planted(capture, "slow")
    assert capture.totals("slow").wall_ns >= 25 * 8 * MS
    blocked = [turn for turn in capture.select("work", element="q") if turn.wait_ns > 4 * MS]
    assert min(values(blocked, "wall_ns")) < MS and capture.totals("q").wait_ns > 25 * MS
    levels = capture.select("queue", element="q")
    full = max(levels, key=lambda level: level.buffers)
    assert (full.buffers, full.max_buffers, full.max_ns) == (5, 5, 1000 * MS)
    assert max(values(levels, "bytes")) == 5 * FRAME_BYTES


def test_1_an_element_that_holds_frames_back_shows_for_how_long(trace):
    """videorate sends its first frame on only when the next has come; in 1.22, every one."""
    capture = trace(
        f"{video(15)} ! identity name=i ! videorate name=hold ! fakesink", "sleep=i,6000"
    )
    entered = {push.pts: push.time for push in capture.select("push", pad="i:src")}
    left = capture.select("push", pad="hold:src")[:14]
    assert values(left, "held_ns") == [push.time - entered[push.pts] for push in left]
    assert left[0].held_ns > naps("i")[1]
    assert median(values(capture.turns("hold"), "wall_ns")) < MS


def test_2_sources_sinks_tees_and_muxers_have_their_own_time(trace):
    capture = trace(
        "fakesrc name=src num-buffers=12 ! tee name=t t. ! fakesink name=one async=false "
        f"t. ! fakesink name=two async=false {video(12, 'a')} ! jpegenc ! matroskamux name=mux"
        f" ! identity sleep-time=1000 ! fakesink {video(12, 'b')} ! jpegenc ! mux.",
        *("sleep=src,2000", "sleep=one,4000", "sleep=two,6000"),
    )
    for element in ("src", "one", "two"):
        assert len(capture.turns(element)) == 12
        assert_planted(capture, element)
    for element, count in (("t", 12), ("mux", 24)):
        assert len(capture.turns(element)) >= count
        assert median(values(capture.turns(element), "wall_ns")) < MS


def test_2_and_5_mp4_playback_is_pulled_through_bins_and_survives_a_failed_pull(play, trace):
    play(f"{video(20)} ! jpegenc ! qtmux ! filesink location=clip.mp4", tracers=None)
    capture = trace(
        "filesrc name=src location=clip.mp4 ! decodebin name=db ! identity name=work"
        " sleep-time=3000 ! fakesink name=sink",
        tracers="boardprof(tracers=all+numerator)",
    )
    read = capture.totals("src:src")
    assert read.pulled and read.buffers == len(capture.turns("src")) > 20
    assert read.bytes == sum(values(capture.select("buffer", pad="src:src"), "bytes"))
    assert len(capture.turns("qtdemux0")) == len(capture.turns("jpegdec0")) == 20
    assert median(values(capture.turns("qtdemux0"), "wall_ns")) < MS
    assert {("src:src", "typefind:sink"), ("jpegdec0:src", "work:sink")} <= capture.links()
    assert capture.names[capture.select("element", id="jpegdec0")[0].bin] == "db"
    assert values(capture.select("buffer", pad="work:src"), "offset") == list(range(1, 21))
    # A file's bytes have no timestamps, so paths start at the demuxer.
    assert capture.totals("qtdemux0:video_0").unmatched == 20
    assert len(capture.select("latency", origin_pad="qtdemux0:video_0", sink="sink")) == 20


def test_a_sink_that_pulls(trace):
    capture = trace(
        "fakesrc name=src num-buffers=10 can-activate-pull=true can-activate-push=false"
        " sizetype=fixed sizemax=100 ! fakesink name=sink can-activate-pull=true",
        *("sleep=src,2000", "sleep=sink,4000"),
    )
    assert_planted(capture, "src")
    assert_planted(capture, "sink")
    assert capture.totals("src:src").pulled and capture.totals("src:src").buffers == 10
    assert len(capture.select("latency", origin_pad="src:src")) == 10


@pytest.mark.parametrize(
    "mixer, source",
    [
        ("compositor", video(15, "{}")),
        ("audiomixer", "audiotestsrc name={} num-buffers=15 samplesperbuffer=441"),
    ],
    ids=["video", "audio"],
)
def test_3_latency_through_a_mixer_is_kept_for_each_source(trace, mixer, source):
    capture = trace(
        f"{mixer} name=mix ! fakesink {source.format('a')} ! mix. "
        f"{source.format('b')} ! identity name=delay sleep-time=40000 ! mix."
    )
    assert len(capture.select("latency", origin_pad="a:src")) == 15
    delayed = values(capture.select("latency", origin_pad="b:src"), "ns")
    assert len(delayed) == 15 and min(delayed) >= 40 * MS
    assert len(capture.select("join", pad="mix:src")) == 15
    assert min(values(capture.turns("mix"), "wall_ns")) < 4 * MS
    assert capture.totals("mix").wait_ns > 50 * MS


def test_3_back_pressure_at_a_tee_is_not_laid_on_the_other_branch(trace):
    capture = trace(
        f"{video(20)} ! tee name=t t. ! queue name=q max-size-buffers=1 ! identity name=slow"
        " sleep-time=40000 ! fakesink t. ! queue name=free ! fakesink name=innocent"
    )
    pushes = {(push.pad, push.sequence): push for push in capture.records["push"]}
    for latency in capture.select("latency", sink="innocent"):
        push, path = pushes[latency.pad, latency.sequence], {}
        while push.parent_pad:
            path[capture.names[push.pad]] = push.held_ns
            push = pushes[push.parent_pad, push.parent_sequence]
        assert list(path) == ["free:src", "t:src_1", "capsfilter0:src"]
        assert sum(path.values()) == latency.ns
    assert min(values(capture.select("push", pad="free:src")[5:], "held_ns")) < 5 * MS
    assert median(values(capture.turns("t"), "wall_ns")) < MS
    assert capture.totals("q").wait_ns > 100 * MS


@pytest.mark.parametrize("queue", ["queue", "queue2", "multiqueue"])
def test_4_every_member_of_a_list_counts(trace, queue):
    capture = trace(
        f"{video(10)} ! jpegenc ! rtpjpegpay name=pay mtu=200 ! {queue} name=q"
        " ! identity name=after ! filesink location=packets",
        tracers="boardprof(tracers=all)",
    )
    sent, singly = capture.totals("pay:src"), capture.totals("after:src")
    assert sent.pushes == len(capture.turns("pay")) == 10
    assert sent.buffers == singly.pushes == len(capture.select("buffer", pad="pay:src")) > 30
    assert sent.bytes == Path("packets").stat().st_size
    assert values(capture.select("push", pad="pay:src"), "pts") == [i * 10 * MS for i in range(10)]
    assert len(capture.select("latency", origin_pad="src:src")) == singly.pushes
    assert capture.select("queue", element="q")


def test_5_filters_add_up_and_leave_the_totals_whole(trace):
    capture = trace(
        "fakesrc num-buffers=5 ! identity name=aa ! identity name=b ! identity name=c ! fakesink",
        tracers='proctime(filter="^a{1,2}$",filter=^b);buffer(filter=^c)',
    )
    assert {capture.names[turn.element] for turn in capture.records["work"]} == {"aa", "b"}
    assert {capture.names[buffer.pad] for buffer in capture.records["buffer"]} == {"c:src"}
    assert capture.totals("c").turns == 5 and not capture.records["push"]


def test_6_rates_are_for_a_second_in_every_window_without_a_main_loop(play):
    """A busy machine bunches the frames, so the true rates come from the times of the pushes."""
    log = play(
        f"{video(90, fps=50, more='is-live=true')} ! queue name=my-q ! fakesink",
        tracers="framerate(period=0.5,filter=^my);bitrate(period=300,filter=^my);scheduletime",
        **LOG,
    )
    rates, (bits,) = log_records(log, "framerate"), log_records(log, "bitrate")
    assert {rate["pad"] for rate in rates} == {"my_q_src"} and len(rates) >= 2
    capture = Capture()
    first, *later = values(capture.select("push", pad="my-q:src"), "time")
    per_s = len(later) * 1000 * MS / (later[-1] - first)
    assert int(bits["bitrate"]) == pytest.approx(per_s * FRAME_BYTES * 8, rel=0.01)
    ends = [
        first,
        *(tick.time for tick in capture.records["tick"] if first < tick.time < later[-1]),
    ]
    assert len(ends) >= 2
    for rate, begin, end in zip(rates, ends, ends[1:]):
        frames = sum(begin < time <= end for time in later)
        assert int(rate["fps"]) * (end - begin) / (1000 * MS) == pytest.approx(frames, abs=3)


def test_7_the_core_latency_tracer_and_ours_leave_each_other_alone(play):
    log = play(
        f"{video(8)} ! queue ! identity sleep-time=3000 ! fakesink name=sink",
        tracers="interlatency;latency",
        **LOG,
    )
    assert [(r["src-element"], r["sink-element"]) for r in log_records(log, "latency")] == [
        ("src", "sink")
    ] * 8
    ours = [r for r in log_records(log, "interlatency") if r["to_pad"] == "sink_sink"]
    assert [record["from_pad"] for record in ours] == ["src_src"] * 8


def test_8_threads_have_full_names_and_their_cpu_time(trace):
    name = "the_input_queue_of_the_encoder"
    capture = trace(
        f"fakesrc num-buffers=10 ! queue name={name} ! identity name=hot ! fakesink",
        "burn=hot,5000",
    )
    used = sum(t.cpu_ns for t in capture.records["thread"] if t.name == f"{name}:src")
    assert 50 * MS <= used < 70 * MS
    assert used <= sum(values(capture.records["tick"], "cpu_ns"))
    cpus = re.findall(r"^cpu(\d+)", Path("/proc/stat").read_text(), re.M)
    assert set(values(capture.records["cpu"], "number")) == set(map(int, cpus))
    assert sum(values(capture.records["cpu"], "busy_ticks")) >= 3


def test_9_a_killed_program_leaves_a_file_and_has_a_live_view(gst_env):  # noqa: F811
    pipeline = f"{video(-1)} ! identity name=slow sleep-time=5000 ! fakesink"
    env = player_env(gst_env, "boardprof(period=0.1)", BOARDPROF_GST_LIVE="top")
    with subprocess.Popen([PLAYER, pipeline], env=env) as player:
        try:
            wait_for(Path("top").exists, "the live view")
            wait_for(lambda: len(Capture().turns("slow")) > 5, "some frames")
            wait_for(lambda: len(Capture().records["tick"]) > 2, "three periods")
        finally:
            player.kill()
    capture = Capture()
    assert capture.ending == "cut" and len(capture.turns("slow")) > 5
    assert "\t0\tidentity\tslow\n" in Path("top").read_text()


def test_10_a_source_is_charged_and_blocking_is_told_from_computing(trace):
    capture = trace(
        "fakesrc name=src num-buffers=10 ! identity name=blocks ! fakesink",
        *("burn=src,3000", "sleep=blocks,10000"),
    )
    assert median(values(capture.turns("src"), "cpu_ns")) == pytest.approx(3 * MS, rel=0.2)
    assert median(values(capture.turns("blocks"), "cpu_ns")) < MS
    assert_planted(capture, "blocks")


def test_waiting_for_the_clock_or_for_preroll_is_not_work(trace):
    capture = trace(
        f"{video(6, fps=12)} ! fakesink name=sink sync=true", "sleep=sink,4000", "preroll=,2000000"
    )
    turns = capture.turns("sink")
    assert_planted(capture, "sink", within_ms=30)
    assert turns[0].wait_ns >= 2000 * MS > turns[0].wall_ns
    assert median(values(turns, "wait_ns")) > 10 * MS

    capture = trace(f"{video(6, fps=20, more='is-live=true')} ! fakesink")
    assert median(values(capture.turns("src"), "wall_ns")) < 2 * MS
    assert median(values(capture.turns("src"), "wait_ns")) > 10 * MS


def test_a_rest_before_a_seek_is_nobodys_work(play, trace):
    play(f"{video(5)} ! jpegenc ! qtmux ! filesink location=clip.mp4", tracers=None)
    capture = trace(
        "filesrc location=clip.mp4 ! qtdemux name=demux ! queue name=q ! fakesink",
        "replay=,2000000",
    )
    assert len(capture.turns("demux")) == 10 and capture.totals("q:src").unmatched == 0
    assert max(values(capture.records["work"], "wall_ns")) < 2000 * MS


@pytest.mark.parametrize("leak", ["upstream", "downstream"])
@pytest.mark.parametrize("source", [video(300), "fakesrc num-buffers=300"], ids=["pts", "no-pts"])
def test_a_leaky_queue_has_every_drop_counted(trace, source, leak):
    capture = trace(
        f"{source} ! identity sleep-time=100 ! queue name=q leaky={leak} max-size-buffers=3"
        " ! identity name=slow sleep-time=5000 ! fakesink"
    )
    passed = len(capture.turns("slow"))
    dropped = sum(values(capture.select("drop", element="q"), "buffers"))
    assert dropped == capture.totals("q").dropped == 300 - passed > 0
    assert capture.totals("q:src").unmatched == 0


@pytest.mark.parametrize("drop_only", ["true", "false"])
def test_late_and_surplus_frames_are_drops(trace, drop_only):
    capture = trace(
        f"{video(20)} ! videorate name=rate drop-only={drop_only} ! video/x-raw,framerate=50/1"
        " ! identity sleep-time=40000 ! fakesink name=sink sync=true max-lateness=1000000",
        "sleep=sink,0",
    )
    assert capture.totals("rate").dropped == 20 - capture.totals("rate:src").buffers > 5
    assert (
        capture.totals("sink").dropped == capture.totals("rate:src").buffers - len(naps("sink")) > 3
    )
    assert {(capture.names[d.element], d.reason) for d in capture.records["drop"]} == {
        ("sink", 1),
        ("rate", 2),
    }


def test_pads_and_elements_come_and_go(trace):
    capture = trace(
        "fakesrc is-live=true ! identity sleep-time=200 ! tee name=t ! fakesink async=false",
        "churn=t,30",
    )
    guests = {t.element: t.turns for t in capture.select("element_totals", element="guest")}
    assert len(guests) == 30 and min(guests.values()) >= 3
    assert {(f"t:src_{i + 1}", f"queue{i}:sink") for i in range(30)} <= capture.links()
    # Only a push that had begun before its link was made can go unseen.
    assert max(capture.totals(f"queue{i}:src").unmatched for i in range(30)) <= 1


def test_totals_are_exact_when_records_are_lost_and_the_program_just_exits(trace):
    capture = trace(
        "fakesrc name=src num-buffers=5000 sizetype=fixed sizemax=3 ! identity name=i ! fakesink",
        "abandon=",
        preexec_fn=starve_writer,
        BOARDPROF_OPTIONS="ring_bytes=8192",
        ASAN_OPTIONS="detect_leaks=0",
    )
    per_buffer = sum(len(capture.records[kind]) for kind in ("work", "push", "latency"))
    assert capture.lost and per_buffer + capture.lost >= 6 * 5000
    assert (capture.totals("i").turns, capture.totals("i:src").bytes) == (5000, 15000)


def test_detections_and_gstsharks_log_lines(play):
    log = play(
        f"{video(2)} ! queue name=q ! identity name=infer sleep-time=20000 ! fakesink",
        "regions=infer",
        tracers="boardprof(tracers=all)",
        **LOG,
    )
    found = [list(vars(d).values())[3:] for d in Capture().select("detection", pad="infer:src")]
    assert sorted(found) == 2 * [[0, 0, 125000, 125000, -1, "traffic light"]] + 2 * [
        [250000, 250000, 750000, 750000, 875000, "person"]
    ]
    clock, real = r"\(string\)\d:\d\d:\d\d\.\d{9}", r"\(double\)\d+\.\d{6}"
    for line in (
        rf"proctime, element=\(string\)infer, time={clock}",
        rf"interlatency, from_pad=\(string\)src_src, to_pad=\(string\)infer_src, time={clock}",
        rf"scheduletime, pad=\(string\)q_src, time={clock}",
        rf"cpuusage, number=\(uint\)\d+, load={real}",
        rf"threadmonitor, name=\(string\)q:src, cpu_usage={real}, memory_usage={real}",
        r"queuelevel, queue=\(string\)q, size_bytes=\(uint\)0, max_size_bytes=\(uint\)10485760, "
        rf"size_buffers=\(uint\)0, max_size_buffers=\(uint\)200, size_time={clock}, "
        r"max_size_time=\(string\)0:00:01.000000000",
        r"buffer, pad=\(string\)src:src, pts=\(string\)0:00:00.000000000, dts=\(string\)99:99:99."
        r"999999999, duration=\(string\)0:00:00.010000000, offset=\(guint64\)0, offset_end="
        r"\(guint64\)1, size=\(guint64\)4608, flags=\(string\)GST_BUFFER_FLAG_DISCONT, "
        r"refcount=\(uint\)1",
        r"detections, label=\(string\)person, pad=\(string\)infer:src, offset=\(guint64\)1, "
        r"xmin=\(float\)0.250000, ymin=\(float\)0.250000, xmax=\(float\)0.750000, "
        r"ymax=\(float\)0.750000",
    ):
        assert re.search(f" :0:: {line};$", log, re.M), line


def test_detections_in_analytics_meta(trace):
    capture = trace(
        f"{video(1)} ! identity name=infer ! fakesink", "objects=infer", tracers="detections"
    )
    assert [list(vars(d).values())[3:] for d in capture.select("detection", pad="infer:src")] == [
        [250000, 250000, 750000, 750000, 500000, "cat"],
        [0, 0, 125000, 125000, 250000, "dog"],
    ]


def test_the_pipelines_output_is_unchanged(play):
    pipeline = f"{video(10)} ! queue ! jpegenc ! jpegdec ! jpegenc ! filesink location="
    play(pipeline + "plain", tracers=None)
    play(pipeline + "traced", tracers="boardprof(tracers=all)")
    assert Path("plain").read_bytes() == Path("traced").read_bytes() != b""


def test_gstsharks_variables_choose_the_place(play):
    pipeline, unnamed = f"{video(1)} ! fakesink name=sink", {"BOARDPROF_OUTPUT": None}
    play(pipeline, GST_SHARK_LOCATION="a/b", GST_SHARK_FILE_BUFFERING="0", **unnamed)
    (caps,) = set(values(Capture("a/b/gstreamer.bpt").select("caps", pad="src:src"), "text"))
    assert "width=(int)64" in caps
    (graph,) = Path("a/b/graphic").glob("pipeline0_*.dot")
    assert graph.read_text().startswith("digraph") and "sink" in graph.read_text()

    play(pipeline, GST_SHARK_CTF_DISABLE="1", GST_DEBUG_DUMP_DOT_DIR="dots", **unnamed)
    assert len(list(Path("dots").iterdir())) == 1 and not list(Path().glob("*.bpt"))

    said = play(pipeline, **unnamed)
    (written,) = Path().glob("gstreamer-*.bpt")
    assert f"writing {written}" in said


@pytest.mark.parametrize(
    "options, message",
    [
        ({"tracers": "boardprof(period=0)"}, "boardprof is off: period=0: expected seconds"),
        ({"tracers": "boardprof(tracers=proc)"}, "expected default, all, proctime"),
        ({"tracers": "bitrate(filter=[)"}, "bitrate is off: filter=[: "),
        ({"tracers": "boardprof(perod=1)"}, "expected tracers=, period= or filter="),
        ({"BOARDPROF_OUTPUT": "missing/run.bpt"}, "missing/run.bpt: No such file"),
    ],
)
def test_a_mistake_is_named_and_the_pipeline_plays_on(play, options, message):
    assert message in play("fakesrc num-buffers=1 ! fakesink", **options)
    assert not Path("run.bpt").exists()


def test_gstsharks_names_are_left_to_it_while_it_is_installed(gst_env):  # noqa: F811
    Path("more/deep").mkdir(parents=True)
    plugins = PLAIN_BUILD / "gstreamer-1.0"  # gst-inspect cannot load one with sanitizers
    env = player_env(gst_env, None, GST_PLUGIN_PATH=f"{plugins}:more", GST_REGISTRY_FORK=None)
    env["GST_REGISTRY"] = "registry.bin"

    def is_ours(name):
        result = subprocess.run(["gst-inspect-1.0", name], env=env, capture_output=True)
        return b"libgstboardprof.so" in result.stdout

    assert is_ours("proctime")
    peer = Path("more/deep/libgstsharktracers.so")
    peer.touch()
    assert is_ours("boardprof") and not is_ours("proctime")
    peer.unlink()
    assert is_ours("proctime")
    assert not Path("run.bpt").exists()
