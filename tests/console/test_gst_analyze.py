"""analyze on the plugin's own files, and the pictures that it makes of any pipeline."""
import json
import os
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest

from support.analysis import ask, ask_all, failure, tables
from support.browser import charts
from support.gst_plugin import PLAYER, Capture, gst_env, player_env, starve_writer  # noqa: F401
from support.programs import DATA, run

CAPTURES = DATA / "gstreamer"
TEE, SHARK = CAPTURES / "tee.bpt", CAPTURES / "shark-all.log.zst"
needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
COMMANDS = """bottleneck show-elements show-pads show-queues show-latency show-threads show-cpus
    show-detections list-buffers show-records show-prof graph""".split()


@pytest.mark.parametrize("name", ["tee", "leaky", "mixer"])
def test_figures_are_those_of_the_records(name):
    path = CAPTURES / f"{name}.bpt"
    records = Capture(path)
    found = {}
    for answer in ask_all([path], *COMMANDS):
        found |= answer["tables"]
    for row in found["elements"]:
        totals = records.totals(row["element"])
        assert (row["count"], row["total_ns"], row["max_ns"], row["cpu_ns"], row["dropped"]) == (
            (totals.turns, totals.wall_ns, totals.max_ns, totals.cpu_ns, totals.dropped)
        )
    assert sum(row["cpu_share_pct"] for row in found["elements"]) == pytest.approx(100)
    for row in found["pads"]:
        totals = records.totals(row["pad"])
        assert (row["buffers"], row["bytes"]) == (totals.buffers, totals.bytes)
    for row in found["latencies"]:
        times = [
            r.ns for r in records.select("latency", sink=row["sink"], origin_pad=row["source"])
        ]
        assert (row["count"], row["max_ns"]) == (len(times), max(times))
    links = {(f"{r['from']}:{r['from_pad']}", f"{r['to']}:{r['to_pad']}") for r in found["links"]}
    assert links == records.links()
    if name != "mixer":
        assert [row["element"] for row in found["bottleneck"]] == ["slow"]
        assert (found["bottleneck"][0]["dropped"] > 0) == (name == "leaky")


@pytest.mark.parametrize(
    "tracers, options", [("boardprof", "ring_bytes=4096"), ("framerate", None)]
)
def test_totals_stand_in_for_missing_records(gst_env, tmp_path, tracers, options):  # noqa: F811
    pipeline = (
        "fakesrc num-buffers=5000 sizetype=2 sizemax=10 ! ( name=box identity name=a ) ! fakesink"
    )
    env = player_env(gst_env, tracers, BOARDPROF_OPTIONS=options, G_DEBUG=None)
    command = [PLAYER, pipeline]
    subprocess.run(command, env=env, cwd=tmp_path, check=True, preexec_fn=starve_writer)
    records = Capture(tmp_path / "run.bpt")
    assert len(records.select("push", pad="a:src")) < 5000
    pads, elements = ask_all([tmp_path / "run.bpt"], "show-pads ^a:", "show-elements ^a$ nested")
    (pad,) = pads["tables"]["pads"]
    totals = records.totals("a:src")
    assert (pad["buffers"], pad["bytes"]) == (5000, 50000)
    assert pad["buffers_per_s"] == pytest.approx(4999e9 / (totals.last_ns - totals.first_ns))
    rows = elements["tables"]["elements"]
    assert [row["element"] for row in rows] == ["pipeline0", "box", "a"]
    assert rows[2]["count"] == 5000 and rows[1]["total_ns"] == rows[2]["total_ns"]
    if options:
        assert rows[2]["total_ns"] == records.totals("a").wall_ns


def test_an_element_that_is_mostly_idle_can_cause_drops(gst_env, tmp_path):  # noqa: F811
    # Bursts of 48 buffers, once a second, of which the queue lets about three through.
    pipeline = (
        "videotestsrc is-live=true num-buffers=4 "
        "! video/x-raw,format=GRAY8,width=64,height=48,framerate=1/1 "
        "! rndbuffersize min=64 max=64 ! queue leaky=downstream max-size-buffers=2 "
        "! identity name=slow sleep-time=30000 ! fakesink sync=false"
    )
    env = player_env(gst_env, G_DEBUG=None)
    subprocess.run([PLAYER, pipeline], env=env, cwd=tmp_path, check=True)
    (answer,) = ask_all([tmp_path / "run.bpt"], "bottleneck")
    (row,) = answer["tables"]["bottleneck"]
    assert (row["element"], row["kind"]) == ("slow", "drops")


def test_a_file_that_was_cut_is_read_with_a_warning(tmp_path):
    data = TEE.read_bytes()
    (tmp_path / "cut.bpt").write_bytes(data[: len(data) * 2 // 3])
    result = run("analyze", "-c", "show-elements", tmp_path / "cut.bpt")
    assert "ends early" in result.stderr and "slow" in result.stdout


def test_verdict_uses_the_rate_at_the_slowest_sink(tmp_path):
    for side in "ab":
        (tmp_path / side).mkdir()
        for index in range(2):
            shutil.copy(SHARK, tmp_path / side / f"run{index}.log.zst")
    row = tables([tmp_path / "a", tmp_path / "b"], "verdict")["verdict"][0]
    assert (row["metric"], row["change_pct"], row["runs_a"]) == ("buffers_per_s", 0, 2)


@pytest.mark.parametrize("path", [TEE, SHARK])
def test_export_joins_each_buffer_to_its_source(tmp_path, path):
    pads = {row["pad"]: row for row in tables([path], "show-pads")["pads"]}
    ask([path], f"export {tmp_path}/out.json")
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans = {(e["tid"], e["ts"]) for e in events if e["ph"] == "X"}
    starts, ends = ({e["id"]: e for e in events if e["ph"] == phase} for phase in "sf")
    arrows = Counter()
    for number, end in ends.items():
        start = starts[number]
        assert {(start["tid"], start["ts"]), (end["tid"], end["ts"])} <= spans
        assert start["ts"] <= end["ts"]
        assert pads[tracks[start["tid"]]]["to"] == tracks[end["tid"]].split(":")[0]
        arrows[tracks[start["tid"]]] += 1
    assert min(arrows[pad] for pad in pads) >= 0.95 * pads["src:src"]["buffers"], arrows


def write_wide_log(path, names):
    with open(path, "w") as log:
        for second in range(1, 5):
            for index, name in enumerate(names):
                log.write(
                    f"0:00:0{second}.000000000 7 0x{index + 1:x} TRACE GST_TRACER :0:: proctime, "
                    f"element=(string){name}, time=(string)0:00:00.{index + 1:03}000000;\n"
                )
    return path


@pytest.mark.parametrize("graphviz", [pytest.param(True, marks=needs_dot), False])
def test_names_stay_text_in_pictures(tmp_path, graphviz):
    names = ["<script>alert(1)</script>", 'a"]; b -> c [x="', "\\N\\", "&amp; é"]
    log = write_wide_log(tmp_path / "odd.log", names)
    env = {**os.environ, "PATH": os.environ["PATH"] if graphviz else str(tmp_path)}
    result = run("analyze", "-c", "graph g.svg", "-c", "report r.html", log, cwd=tmp_path, env=env)
    assert ("drawn as an outline" in result.stderr) != graphviz, result.stderr
    texts = [node.text for node in ElementTree.parse(tmp_path / "g.svg").iterfind(".//{*}text")]
    assert all(any(text.startswith(name) for text in texts) for name in names), texts
    page = (tmp_path / "r.html").read_text()
    assert "<div class=drawing><svg" in page and "<script>alert" not in page


def test_a_page_has_a_plot_for_each_tracer(tmp_path):
    ask([SHARK], f"report {tmp_path}/r.html", f"report {tmp_path}/r.md")
    page = (tmp_path / "r.html").read_text()
    assert page.index("slow is the bottleneck") < page.index("<svg")
    for title in (
        "Processing time,Latency from,Buffers in the queue,Wait in,Buffers a second,Mbit a second,"
        "Interval between,Size of a buffer,Load of each CPU"
    ).split(","):
        assert f"<h3>{title}" in page
    assert "! slow: mean 40.4 ms, 99.4% busy  <-- bottleneck" in (tmp_path / "r.md").read_text()


def test_a_plot_of_a_hundred_elements_shows_the_costliest(tmp_path):
    log = write_wide_log(tmp_path / "wide.log", [f"e{index}" for index in range(100)])
    ask([log], f"report {tmp_path}/r.html")
    page = (tmp_path / "r.html").read_text()
    assert "the 6 highest of 100" in page
    assert [s["name"] for s in charts(page)[1]["series"]] == [f"e{99 - i}" for i in range(6)]


def test_graph_refuses_what_it_cannot_do(tmp_path):
    assert "must end in .svg" in failure([TEE], f"graph {tmp_path}/g.pdf")
    assert "not a graph from GStreamer" in failure([TEE], f"graph shape={SHARK}")
    assert not list(tmp_path.iterdir())


def test_the_processes_of_a_run_are_one_sample(tmp_path):
    """Each figure is the worst or the sum of both, so that neither can regress unseen."""
    first, second = CAPTURES / "mixer.bpt", TEE
    for side in "ab":
        (tmp_path / side).mkdir()
        for stamp in "20240131-120000", "20240131-120001":
            shutil.copy(first, tmp_path / side / f"sh.{stamp}.bpt")
            shutil.copy(second, tmp_path / side / f"sh.{stamp}.p7.bpt")
    sides = [tmp_path / "a", tmp_path / "b"]
    apart = {row["metric"]: row for row in tables([first, second], "verdict")["verdict"]}
    rows = tables(sides, "verdict")["verdict"]
    assert {row["metric"] for row in rows} == set(apart) and len(rows) == 5
    for row in rows:
        metric = row["metric"]
        join = sum if "total" in metric else max if "latency" in metric else min
        expected = join([apart[metric]["median_a"], apart[metric]["median_b"]])
        assert (row["runs_a"], row["median_a"]) == (2, pytest.approx(expected))
    (slow,) = [row for row in tables(sides, "explain n=0")["causes"] if row["name"] == "slow"]
    assert slow["count_a"] == Capture(second).totals("slow").turns

    for start, shown in ("sh.20240131-120000", first), ("sh.20240131-120000.p7", second):
        answer = ask([tmp_path / "a" / start], "graph")
        links = {
            (f"{r['from']}:{r['from_pad']}", f"{r['to']}:{r['to_pad']}")
            for r in answer["tables"]["links"]
        }
        assert links == Capture(shown).links()
        assert any(".p7.bpt" in note for note in answer["notes"]) == (shown == first)
