"""analyze's plots, pages and exported traces."""
import html
import json
import os
import re
import shutil
import signal
import subprocess
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pexpect
import pytest
from PIL import Image

from support.analysis import Call, ask, failure, read_profile, tables, text, total, write_profile
from support.browser import charts
from support.programs import BIN, DATA, run
from support.sshd import wait_for

PROFILES = DATA / "apitrace"
BOTH, CPU, GPU = (PROFILES / f"gears.{kind}.txt" for kind in ("both", "cpu", "gpu"))


def svg_texts(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def inks(path):
    """Whether the middle of a picture has blue in it, and red."""
    pixels = Image.open(path).crop((200, 80, 800, 340)).getdata()
    return any(b > r + 100 for r, _, b in pixels), any(r > b + 100 for r, _, b in pixels)


def page_of(paths, *before, options=""):
    text(paths, *before, f"report page.html {options}")
    return Path("page.html").read_text()


def findings(page):
    return [html.unescape(found) for found in re.findall("class=finding>(.*?)</p>", page)]


def export(paths, *before):
    """The answer, the file, and its spans by category, with times in nanoseconds."""
    answer = ask(paths, *before, "export t.json")
    trace = json.loads(Path("t.json").read_text(), parse_float=Decimal)
    spans = {"cpu": [], "gpu": [], "frame": []}
    for event in trace["traceEvents"]:
        if event["ph"] != "M":
            spans[event["cat"]].append(
                {**event, "ts": event["ts"] * 1000, "dur": event["dur"] * 1000}
            )
    return answer, trace, spans


def test_plot_calls():
    frames, _ = read_profile(BOTH)
    counts = [sum("glRot" in call.name for call in calls) for calls in frames]
    points = tables([BOTH], "range 10-59", "plot-calls f=glRot")["points"]
    assert points == [{"frame": i, "calls": counts[i]} for i in range(10, 60)]
    assert Image.open("analyzer_calls.png").size == (9 * 96, 4 * 96)
    assert inks("analyzer_calls.png") == (True, False)

    lines = text([BOTH], "plot-calls f=glRot out=calls.svg")
    assert lines[0] == "Calls to glRot per frame" and any("+++" in line for line in lines)
    assert {lines[0], "call count", "frame num"} <= set(svg_texts("calls.svg"))
    assert "f=REGEX" in failure([BOTH], "plot-calls")
    assert "no call" in failure([BOTH], "plot-calls f=vkDraw")
    assert ".png or .svg" in failure([BOTH], "plot-calls f=gl out=calls.gif")


def test_plot_frame_time():
    frames, _ = read_profile(BOTH)
    points = tables([BOTH], "plot-frame-time f=gpu")["points"]
    assert [point["total_ns"] for point in points] == [total(f, "gpu") for f in frames[:-1]]

    text([BOTH, CPU], "plot-frame-time", "plot-frame-time p2 out=p2.png")
    assert (inks("analyzer_calls.png"), inks("p2.png")) == ((True, True), (False, True))
    assert "GPU duration in ms" in text([GPU], "plot-frame-time")
    assert "no GPU times" in failure([CPU], "plot-frame-time f=gpu")
    write_profile("untimed.prof", [[Call("glClear", None)]])
    assert "no CPU times" in failure(["untimed.prof"], "plot-frame-time")
    for ns, unit in (10_000_000, "µs"), (10_000_001, "ms"):
        write_profile("one.prof", [[Call("glClear", ns)]])
        assert f"CPU duration in {unit}" in text(["one.prof"], "plot-frame-time")


def test_a_viewer_opens_only_at_the_prompt(tmp_path, monkeypatch):
    viewer = tmp_path / "display"
    viewer.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >>opened\n')
    viewer.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "none")
    text([CPU], "plot-frame-time")

    with pexpect.spawn(str(BIN / "analyze"), [str(CPU)], timeout=60) as console:
        console.expect_exact("-> ")
        console.sendline("plot-frame-time 'out=-a $b;.png'")
        console.expect_exact("Wrote")
        console.sendline("quit")
        console.expect(pexpect.EOF)
    wait_for(lambda: Path("opened").exists() and Path("opened").read_text(), "the viewer")
    assert Path("opened").read_text() == f"{tmp_path}/-a $b;.png\n"


def test_page_of_one_profile():
    shutil.copy(BOTH, "run.prof")
    with open("run.prof", "a") as profile:
        profile.write(
            ">>>>>> Extra Tracing Info <<<<<<\nCMD: glretrace '<b>.trace' && true\n"
            "OpenGL renderer string: Mali-G52 <r1>\nMACHINE_NAME: board7\n"
        )
    page = page_of([Path("run.prof").resolve()], "range 0-99")
    frames, spans = read_profile(BOTH)
    frame_times, cpu, gpu, histogram, cdf, _ = (chart["series"][0] for chart in charts(page))
    assert (frame_times["x"], frame_times["y"]) == (list(range(100)), spans[:100])
    assert cpu["y"] == [total(calls, "cpu") for calls in frames[:100]]
    assert gpu["y"] == [total(calls, "gpu") for calls in frames[:100]]
    assert sum(histogram["y"]) == 100 and cdf["x"][1:] == sorted(set(spans[:100]))

    assert f"{100e9 / sum(spans[:100]):.1f} fps" in findings(page)[0]
    assert findings(page)[1].startswith("glCallList takes")
    for fact in "glretrace '<b>.trace' && true", "Mali-G52 <r1>", "board7", "frames 0-99":
        assert fact in html.unescape(page)
    assert "<b>.trace" not in page and "<r1>" not in page
    assert "run.prof: 1 implausible" in page and os.getcwd() not in page
    assert not re.search(r"\b(src|href)=\"?(?!#|data:|\")", page)


def write_pair():
    """The second has a spike in frame 30, and all its draws take three times as long."""
    for side, cost in ("a", 1000), ("b", 3000):
        os.mkdir(side)
        frames = [[Call("glClear", 5000), Call("glDraw", cost * 100)] for _ in range(60)]
        frames[30][0] = Call("glClear", 5000 if side == "a" else 900_000)
        write_profile(f"{side}/run.prof", frames)
    return ["a/run.prof", "b/run.prof"]


def test_page_of_two_profiles():
    pair = write_pair()
    page = page_of(pair)
    assert "spends 12.9 ms more CPU time" in findings(page)[0]
    assert findings(page)[1].startswith("glDraw adds 12.0 ms")
    assert len({series["name"] for series in charts(page)[1]["series"]}) == 2
    assert charts(page)[0]["rows"] == ["glDraw", "glClear"]
    assert charts(page)[0]["series"][0]["x"] == [60 * 200_000, 895_000]
    assert [len(c["series"]) for c in charts(page_of(pair, options="p2"))[:2]] == [1, 1]

    text(pair, "report page.md")
    assert "| glDraw | 60 | 60 | 6.0 ms | 18.0 ms | +12.0 ms |" in Path("page.md").read_text()
    page = page_of([CPU, GPU])
    assert "cannot be split" in page
    assert "Not measured: GPU avg, GPU max" in page and "Not measured: CPU avg, CPU max" in page


def test_page_in_a_browser(browser):
    page_of(write_pair())
    browser.open("page.html", width=380)
    assert len(browser.texts(".chart > svg")) == 5
    assert browser.run("return document.documentElement.scrollWidth") <= 380
    assert browser.run("return performance.getEntriesByType('resource')") == []


@pytest.mark.parametrize(
    "name, says",
    [
        ("gears.bench.txt", "benchmark run"),
        ("metrics.frames.txt", "fps"),
        ("glmark2.tail.txt", "fps"),
        ("bad.cut-line.txt", "fps"),
    ],
)
def test_page_of_unusual_profiles(name, says):
    page = page_of([PROFILES / name])
    assert says in findings(page)[0] and charts(page)
    assert ("; incomplete" in page) == name.startswith("bad")


def test_page_of_many_frames_keeps_the_spike():
    frames = [[Call(f"gl{i % 3000}", 1000 + i * 7919 % 1000, 500)] for i in range(100_000)]
    frames[77_777] = [Call("glFinish", 80_000_000, 500)]
    page = page_of([write_profile("long.prof", frames)], options="n=0")
    assert len(page.encode()) < 2_000_000
    assert "of 100000 points are kept" in page and "of 3001 rows" in page
    series = charts(page)[0]["series"][0]
    assert (77_777, 80_001_000) in zip(series["x"], series["y"])


def test_export_holds_the_range():
    frames, _ = read_profile(BOTH)
    calls = [call for frame in frames[:50] for call in frame]
    answer, trace, spans = export([BOTH], "range 0-49")
    for clock in "cpu", "gpu":
        measured = [call for call in calls if getattr(call, clock) is not None]
        expected = [(call.name, call.number, getattr(call, clock)) for call in measured]
        assert [(s["name"], s["args"]["call"], s["dur"]) for s in spans[clock]] == expected
        assert answer["tables"]["export"][0][f"{clock}_spans"] == len(expected)
    assert [span["name"] for span in spans["frame"]] == [f"frame {i}" for i in range(50)]
    assert "note" not in trace["metadata"]

    first = next(line for line in BOTH.read_text().splitlines() if line.startswith("call"))
    assert spans["cpu"][0]["ts"] == int(first.split()[4])
    named = {e["tid"] for e in trace["traceEvents"] if e["name"] == "thread_name"}
    ends = dict.fromkeys(named, 0)
    for span in spans["cpu"] + spans["gpu"] + spans["frame"]:
        assert span["ts"] >= ends[span["tid"]]
        ends[span["tid"]] = span["ts"] + span["dur"]


def test_export_aligns_separate_passes():
    run("merge", "-gpu", GPU, "-cpu", CPU, "-out", "merged.prof")
    answer, trace, spans = export(["merged.prof"], "range 1-")
    assert "aligned frame by frame" in trace["metadata"]["note"]
    assert trace["metadata"]["note"] in answer["notes"]
    cpu_starts = {span["args"]["call"]: span["ts"] for span in spans["cpu"]}
    firsts = {span["args"]["frame"]: span for span in reversed(spans["gpu"])}
    assert len(firsts) == 299
    assert all(span["ts"] == cpu_starts[span["args"]["call"]] for span in firsts.values())


def test_export_of_unusual_profiles():
    Path("twice.prof").write_text(CPU.read_text() * 2)
    answer, _, spans = export(["twice.prof"])
    starts = [span["ts"] for span in spans["cpu"]]
    assert starts == sorted(starts) and "starts again" in answer["notes"][-1]

    _, _, spans = export([PROFILES / "metrics.frames.txt"])
    assert spans["cpu"][119]["name"] == "frame 119"
    _, _, spans = export([PROFILES / "glmark2.tail.txt"])
    assert spans["frame"][-1]["name"] == "frame 40 (partial)"

    before = Path("t.json").read_bytes()
    assert "no times" in failure([PROFILES / "gears.bench.txt"], "export t.json")
    assert Path("t.json").read_bytes() == before


@pytest.mark.parametrize("command", ["report ", "export ", "plot-frame-time out="])
def test_bad_destinations(command):
    shutil.copy(CPU, "run.svg")
    os.symlink("run.svg", "link.svg")
    assert "is a capture" in failure(["run.svg"], command + "link.svg")
    assert "missing/a.svg" in failure(["run.svg"], command + "missing/a.svg")
    assert Path("run.svg").read_bytes() == CPU.read_bytes()


def test_ctrl_c_stops_an_export():
    os.mkfifo("pipe")
    command = [BIN / "analyze", "-c", "export pipe", BOTH]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        with open("pipe", "rb") as pipe:
            written = pipe.read(1)
            process.send_signal(signal.SIGINT)
            written += pipe.read()
        assert "interrupted" in process.stderr.read().lower()
    assert process.returncode != 0 and b"frame 299" not in written
