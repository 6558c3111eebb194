"""Pages of real captures, used in both browsers: every column, every series and every chart."""
import json
import re
from bisect import bisect_left, bisect_right
from functools import cache
from pathlib import Path

import pytest
from PIL import Image

from support.analysis import Call, ask, tables, write_profile
from support.browser import charts
from support.nights import commit, manifest_of, save
from support.programs import DATA, ROOT
from support.results import profiled, write_results

WALK = (ROOT / "tests" / "support" / "page_walk.js").read_text()
TEE = DATA / "gstreamer" / "tee.bpt"
REPLAYS = [DATA / f"results-v1/{side}/es2.trace.001.prof.gz" for side in ("llvmpipe", "softpipe")]
FACTORS = {"µs": 1e3, "ms": 1e6, "s": 1e9, "kB": 1e3, "MB": 1e6, "GB": 1e9}
QUANTITY = re.compile(r"([-+]?\d+(?:\.(\d+))?) ?(µs|ms|s|[kMG]B)?")


def history():
    for night in range(12):
        seconds = {"steady": 1, "hit": 2 + 0.3 * (night >= 6), "mended": 3 - (night >= 8)}
        save(Path(f"nights/{night}"), manifest_of(night, seconds, label=commit(night)))
    return ["nights"]


PAGES = {
    "replay": lambda: REPLAYS,
    "verdict": lambda: [DATA / "results-v1"],
    "pipeline": lambda: [TEE],
    "kernel": lambda: [DATA / "sched" / "hog.v6.dat.xz"],
    "spans": lambda: [DATA / "spans" / "smt_trace_1xN.json.gz"],
    "stacks": lambda: [DATA / "stacks" / "v1.stacks"],
    "history": history,
    "bisection": lambda: [DATA / "bisection-v2"],
}
KEPT_ON_A_PHONE = {
    "verdict": {"paired change", "verdict", "call", "B - A"},
    "pipeline": {"element", "busy", "wait p50", "full"},
    "kernel": {"max", "cause", "took", "wait", "held by"},
    "spans": {"mean", "wait before", "work", "share", "total"},
    "history": {"build", "change", "verdict"},
}


@pytest.fixture(scope="session")
def page(tmp_path_factory):
    """The path of a page by its name in PAGES."""
    folder = tmp_path_factory.mktemp("pages")

    def make(name):
        path = folder / f"{name}.html"
        if not path.exists():
            ask(PAGES[name](), f"report {path}")
        return path

    return make


@cache
def bounds(text):
    """For each quantity in a text, the least and the greatest value that would be printed so."""
    found = []
    for number, decimals, unit in QUANTITY.findall(text):
        factor, half = FACTORS.get(unit, 1), 0.5001 * 10 ** -len(decimals)
        found.append(((float(number) - half) * factor, (float(number) + half) * factor))
    return found


def reads_as(values, text):
    pairs = zip(values, bounds(text))
    return bool(bounds(text)) and all(low <= value <= high for value, (low, high) in pairs)


def check_sorting(table):
    rows = table["rows"]
    is_rest = [any(re.fullmatch(r"\(\d+ others?\)", cell) for cell in row) for row in rows]
    for index, column in enumerate(table["columns"]):
        *sorts, (arrow, order) = column["clicks"]
        assert (arrow, order) == (None, list(range(len(rows))))
        assert {arrow for arrow, _ in sorts} == {"ascending", "descending"}
        for arrow, order in sorts:
            cells = [rows[at][index] for at in order if not is_rest[at]]
            assert not any(is_rest[at] for at in order[: len(cells)]), column["heading"]
            if column["isText"]:
                known = [cell for cell in cells if cell not in ("", "n/a")]
                keys = [cell[0].lower() for cell in known if re.match("[a-zA-Z]", cell)]
                spans = list(zip(keys, keys))
            else:
                known = [cell for cell in cells if bounds(cell)]
                times = [cell for cell in known if re.match(r"\S+ ?[nµm]?s$", cell)]
                spans = [bounds(cell)[0] for cell in times or known]
            assert cells[: len(known)] == known, column["heading"]
            spans = spans if arrow == "ascending" else spans[::-1]
            assert all(a[0] <= b[1] for a, b in zip(spans, spans[1:])), (column["heading"], cells)


def has_sample(plot, series, heading, value):
    """Whether the series has what a line of a tooltip says."""
    xs, ys, mark = series["x"], series["y"], series["mark"]
    if plot["rows"]:
        size = 3 if mark == "interval" else 1
        groups = (
            xs[i : i + size] for i in range(0, len(xs), size) if plot["rows"][ys[i]] == heading
        )
        return any(reads_as([group[size // 2], group[0], group[-1]], value) for group in groups)
    if mark == "histogram":
        bins = (y for y, *ends in zip(ys, xs, xs[1:]) if reads_as(ends, heading))
        return any(reads_as([y], value) and (y or plot["y"]["unit"] == "count") for y in bins)
    if "names" in plot:
        low = high = plot["names"].index(heading) + 1
    else:
        low, high = bounds(heading[len(plot["x"]["label"]) :])[0]
    if mark == "step":
        held = ys[max(bisect_left(xs, low) - 1, 0) : bisect_right(xs, high)]
        return low <= xs[-1] and any(reads_as([y], value) for y in held)
    return any(low <= x <= high and reads_as([y], value) for x, y in zip(xs, ys))


def blocks_of(series):
    start = 0
    for at in range(0, len(series["blocks"]), 4):
        step, length, row, _ = series["blocks"][at : at + 4]
        start += step
        yield start, length, row


def named(plot, name):
    """The series that a name, which may be cut short, can mean."""
    cut = name.endswith("…")
    return [
        s for s in plot["series"] if s["name"] == name or cut and s["name"].startswith(name[:-1])
    ]


def check_tip(plot, tip):
    if "extent" in plot:
        (name,), *_, (when,), _ = tip
        blocks = (block for series in named(plot, name) for block in blocks_of(series))
        assert any(reads_as([length, start], when) for start, length, _ in blocks), tip
        return
    (heading,), *lines = tip
    assert lines
    for name, value, *_ in lines:
        assert any(has_sample(plot, series, heading, value) for series in named(plot, name)), tip


def check_chart(plot, seen):
    drawn = [series for series in plot["series"] if series.get("x") or series.get("blocks")]
    assert {series["name"] for series in drawn} - {""} <= set(seen["legend"])

    assert seen["hovers"]
    for hover in seen["hovers"]:
        check_tip(plot, hover["tip"])
        assert hover["named"] in hover["there"], hover

    assert seen["takesTab"] and seen["zoomed"]["changed"] and seen["isReset"]
    for tip in *seen["along"], *seen["across"], seen["zoomed"]["tip"]:
        check_tip(plot, tip)
    visited = [*seen["along"], *seen["across"]]
    if "extent" in plot:
        lanes = {row for series in drawn for *_, row in blocks_of(series)}
        assert len({json.dumps(tip) for tip in [visited[2], *seen["across"]]}) >= len(lanes)
    elif plot["rows"]:
        assert {tip[0][0] for tip in visited} == {plot["rows"][y] for s in drawn for y in s["y"]}
    else:
        reached = [series for tip in visited for series in named(plot, tip[1][0])]
        assert all(series in reached for series in drawn if any(series["y"]))
        if sum(map(bool, drawn[0]["y"])) > 2:
            first, second, last = seen["along"]
            assert first != second != last != first


@pytest.mark.parametrize("name", PAGES)
def test_every_column_series_and_chart(browser, page, name):
    browser.open(page(name))
    seen, plots = browser.run(WALK), charts(page(name).read_text())
    assert len(seen["charts"]) == len(plots) and seen["tables"]
    assert plots or browser.texts(".flame-view")  # whose keys console/test_flame.py presses
    for table in seen["tables"]:
        check_sorting(table)
    for plot, chart in zip(plots, seen["charts"]):
        print(chart["title"])
        check_chart(plot, chart)


def tip(browser):
    return browser.texts(".tip :is(b, span, div):not(:has(*))")


def middle(browser, selector, index=0):
    box = browser.box(selector, index)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_frames_by_keyboard_and_a_zoom_between_two(browser):
    frames = [[Call("glClear", 10**6 * ms)] for ms in (1, 2, 30, 4, 5)]
    write_profile("p", frames)
    ask([Path("p").resolve()], f"report {Path('page.html').resolve()}")
    browser.open("page.html")
    browser.run("$('figure .key').focus()")
    browser.press("Tab", "ArrowRight")
    (plot, *_) = charts(Path("page.html").read_text())
    (series,) = plot["series"]
    assert tip(browser)[0] == f"frame {series['x'][1]}" and reads_as(
        series["y"][1:], tip(browser)[2]
    )
    assert browser.run("return $('.keys').checkVisibility()")

    def ticks():
        return browser.run("return $$('.xtick', $('.chart')).map((tick) => +tick.textContent)")

    whole = ticks()
    browser.press("+", "+", "End")
    assert len(ticks()) < len(whole) and ticks()[-1] == series["x"][-1]
    assert tip(browser)[0] == f"frame {series['x'][-1]}"
    browser.press("Escape", "Shift+Tab")
    assert ticks() == whole and tip(browser) == []

    (left, _), (right, _) = (middle(browser, ".xtick", index) for index in (1, 2))
    _, y = middle(browser, ".chart")
    browser.drag(0.7 * left + 0.3 * right, y, 0.6 * left + 0.4 * right, y)
    assert ticks() == whole[1:3]
    line = browser.run("return $('.chart path').getBoundingClientRect()")
    assert line["width"] > 800 and line["height"] > 100


def test_times_gain_digits_and_no_zoom_is_blank(browser, page):
    browser.open(page("pipeline"))
    chart = "figure:has(.line) .chart"
    browser.run("$(args[0]).focus()", chart)
    browser.press("Home", "PageDown")
    coarse = tip(browser)[0]
    browser.press(*"+" * 9)
    fine = tip(browser)[0]
    (low, high), (finer_low, finer_high) = bounds(coarse)[0], bounds(fine)[0]
    assert low <= finer_high and finer_low <= high and finer_high - finer_low < (high - low) / 50
    box, line = browser.box(chart), browser.box(chart + " path")
    assert line["width"] > 800 and box["top"] <= line["top"] <= line["bottom"] <= box["bottom"]


def test_a_timeline_names_its_frames(browser):
    """Frame 1025 + i is decoded at 10 i ms, and drawn on another thread 4 ms later."""
    events = []
    for i in range(5):
        for tid, name, at, flow in (1, "decode", 10000 * i, "s"), (
            2,
            "draw",
            10000 * i + 4000,
            "f",
        ):
            place = {"pid": 1, "tid": tid, "name": name, "ts": at}
            events.append({**place, "ph": "X", "dur": 3900})
            events.append(
                {**place, "ph": flow, "name": "f", "id": 1025 + i, "bp": "e", "ts": at + 1}
            )
    Path("t.json").write_text(json.dumps(events))
    trace = [Path("t.json").resolve()]
    rows = tables(trace, "chain-latency")["chain_frames"]
    ids = [row["frame"] if row["frame_id"] is None else row["frame_id"] for row in rows]
    ask(trace, f"report {Path('page.html').resolve()}")
    browser.open("page.html")
    assert browser.texts(".timeline button.key") == ["decode", "draw"]
    labels = browser.texts(".timeline .inside")
    assert [label.split("#")[1] for label in labels] == [str(id) for id in ids] * 2

    browser.point(*middle(browser, ".timeline .inside", 7))
    assert tip(browser)[:2] == ["draw", f"frame {ids[2]}"]
    assert reads_as([3.9e6, 24e6], tip(browser)[2])
    assert browser.run("return $('.kin').getAttribute('d')").count("M") == 2
    browser.click(".timeline button.key")
    assert len(browser.texts(".timeline .inside")) == 5


def test_no_label_overruns_its_block_and_eight_names_differ(browser):
    """Cut short, #666666 would read as frame 66666. The blocks come in every width."""
    events = []
    for i in range(60):
        place = {"pid": 1, "tid": i, "ts": 0}
        events.append({**place, "ph": "X", "name": f"WWWWWW{i % 8}", "dur": 100 + 3 * i})
        events.append({**place, "ph": "s", "name": "f", "id": 666666 + i, "ts": 1})
        place = {"pid": 1, "tid": i, "ts": 2000}
        events.append({**place, "ph": "X", "name": f"WWWWWW{i % 8}", "dur": 100 + 3 * i})
        events.append({**place, "ph": "f", "name": "f", "id": 666666 + i, "bp": "e", "ts": 2001})
    Path("t.json").write_text(json.dumps(events))
    ask([Path("t.json").resolve()], f"report {Path('page.html').resolve()}")
    browser.open("page.html")
    labels = browser.run(
        """return $$('.timeline .inside').map((label) => {
            const { x, y, width, height } = label.getBBox();
            const end = new DOMPoint(x + width, y + height / 2);
            return [label.textContent, $$('.timeline .bar').some((bar) => bar.isPointInFill(end))];
        })"""
    )
    assert len(labels) > 60 and [text for text, inside in labels if not inside] == []
    inks = browser.run("return $$('.timeline .bar').map((bar) => getComputedStyle(bar).fill)")
    assert len(set(inks)) == len(inks) == 8


@pytest.mark.parametrize("name", KEPT_ON_A_PHONE)
def test_a_narrow_dark_page_keeps_what_matters(browser, page, name):
    browser.open(page(name), width=400, scheme="dark")
    shown = "return $$('th').filter((th) => th.checkVisibility()).map((th) => th.textContent)"
    scrolling = "return $$('html, .scroll').filter((n) => n.scrollWidth > n.clientWidth).length"
    before = browser.run(shown)
    assert KEPT_ON_A_PHONE[name] <= set(before) and browser.run(scrolling) == 0

    offered = browser.texts(".columns:not([hidden])")[0].removeprefix("Show also: ").split(", ")
    browser.click(".columns:not([hidden])")
    assert sorted(browser.run(shown)) == sorted(before + offered)

    if name == "pipeline":
        box = browser.box(".drawing")
        browser.screenshot("page.png")
        edges = box["left"], max(box["top"], 0), box["right"], min(box["bottom"], 900)
        greys = sorted(Image.open("page.png").crop(edges).convert("L").getdata())
        assert greys[len(greys) * 3 // 4] < 80 and greys[-1] > 200


def test_figures_say_what_they_are(page):
    (queue, _) = tables([TEE], "show-queues")["queues"]
    elements = tables([TEE], "show-elements")["elements"]
    text = page("pipeline").read_text()
    assert reads_as([queue["wait_p50_ns"]], re.search(r"median wait ([\d.]+ ms), ", text)[1])
    assert reads_as([elements[0]["mean_ns"]], re.search(r"mean ([\d.]+ ms), 99", text)[1])
    assert "A queue counts as full while" in text.split("<h2>Queues</h2>")[1]
    log = ask([DATA / "gstreamer" / "shark-all.log.zst"], "show-queues")
    assert "not over time" in " ".join(log["notes"]) and "not over time" not in text
    waits = page("kernel").read_text().split("<h2>Waits</h2>")[1]
    assert "each as high as the longest wait" in waits


def test_an_exploratory_row_against_its_medians_is_explained(tmp_path):
    """In four rounds of five, B's calls take less than A's, though B's median is the higher."""
    sides = {"a": [50, 60, 73, 100, 110], "b": [49, 59, 87, 98, 108]}
    runs = {
        side: [{"texts": [profiled(60, [("glClear", 1000 * us)])]} for us in times]
        for side, times in sides.items()
    }
    write_results(tmp_path / "r", {"w": runs})
    ask([tmp_path / "r"], f"report {tmp_path}/page.html")
    rest = (tmp_path / "page.html").read_text().split("<h2>Exploratory")[1]
    assert "paired change" in rest and "A change is paired" in rest
