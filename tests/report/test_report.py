"""The renderers, on the reports of unit/sample_reports.c, read back by other people's parsers."""
import csv
import io
import json
import re
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from support.analysis import Call, write_profile
from support.browser import charts
from support.programs import BUILD, run

PROGRAM = BUILD / "tests" / "sample_reports"
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--"
SVG = "{http://www.w3.org/2000/svg}"


def render(name, form):
    return run(PROGRAM, name, form, text=False).stdout.decode()


def test_text_layouts():
    result = run(PROGRAM, "tables", "text")
    assert result.stdout.splitlines() == [
        "B is slower.",
        "",
        "name                   count    time  share  remark",
        "---------------------------------------------------",
        "glClear  9223372036854775807  1.5 µs  +0.1%  first",
        "描画                      -3     n/a    n/a",
        "glEnd                     20  2.0 ms   INF!",
        "",
        "  size:      1.5 MB",
        "  the ratio: 0.33333",
        "two",
        "  lines",
        "------------",
        "    more |1   999.0 ns",
        "A note.",
    ]
    assert result.stderr == "Warning: Cut off.\n"
    colored = render("tables", "color")
    assert "\033[1mB is slower." in colored
    assert re.sub("\033\\[[0-9;]*m", "", colored) == result.stdout


def test_json_is_one_exact_line():
    (line,) = render("tables", "json").splitlines()
    keys = "name", "count", "time_ns", "share_pct", "whole"
    rows = [
        ("glClear", 2**63 - 1, 1500, 0.1, True),
        ("描画", -3, None, None, False),
        ("glEnd", 20, 2000000, None, None),
        ("more", 1, 999, None, None),
    ]
    assert json.loads(line) == {
        "command": "sample",
        "tables": {
            "things": [dict(zip(keys, row)) for row in rows],
            "totals": [{"size_bytes": 1500000, "ratio": 1 / 3}],
        },
        "notes": ["B is slower.", "Cut off.", "A note."],
    }


def test_csv_holds_data_alone():
    result = run(PROGRAM, "tables", "csv", text=False)
    assert result.stdout.decode().split("\r\n") == [
        "name,count,time_ns,share_pct,whole",
        "glClear,9223372036854775807,1500,0.1,true",
        "描画,-3,,,false",
        "glEnd,20,2000000,,",
        "more,1,999,,",
        "",
        "size_bytes,ratio",
        "1500000,0.33333333333333331",
        "",
    ]
    assert result.stderr == b"B is slower.\nWarning: Cut off.\nA note.\n"


def test_names_stay_text():
    for form in "text", "csv", "json", "markdown", "html":
        assert not re.search("[\033\x9b]", render("names", form)), form

    (line,) = render("names", "json").splitlines()
    names = [row["name"] for row in json.loads(line)["tables"]["things"]]
    assert names == [MARKUP, "=1+1", 'a,"b"\nc|d', "\033[31mred\x9b", "bad\ufffd\uffff", "描画 é"]

    rows = list(csv.DictReader(io.StringIO(render("names", "csv"), newline="")))
    assert [row["name"] for row in rows[:3]] == [MARKUP, "'=1+1", 'a,"b"\nc|d']

    markdown = render("names", "markdown").splitlines()
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in markdown if row.startswith("|")} == {6}
    assert not any(re.search(r"(?<!\\)<img", row) for row in markdown if row[:4] != "    ")

    render("names", "svg")
    assert MARKUP in [text.text for text in ElementTree.parse("0.svg").iter(SVG + "text")]


def test_failed_write_is_an_error():
    with open("/dev/full", "w") as full:
        assert "No space left" in run(PROGRAM, "huge", "csv", stdout=full, status=1).stderr


def test_terminal_plots_follow_the_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    plain = render("plots", "text")
    assert plain.isascii() and max(map(len, plain.splitlines())) <= 100
    slower, faster = (re.search(f".*{name} .*", plain)[0] for name in ("glDrawArrays", "glClear"))
    assert slower.count("=") == pytest.approx(3 * faster.count("#"), abs=3)
    assert slower.index("=") == pytest.approx(faster.rindex("#"), abs=1)
    monkeypatch.setenv("LC_ALL", "en_GB.UTF-8")
    assert re.search("[\u2801-\u28ff]", render("plots", "text"))


def test_edges_draw():
    assert render("edges", "text").count("Edge") == 40
    assert len(charts(render("edges", "html"))) == 40
    render("edges", "svg")
    for path in Path().glob("*.svg"):
        assert not re.search(r"\b(nan|inf)\b", path.read_text())


def test_spikes_survive_thinning(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    for plot, mark in zip(render("spikes", "text").split("Spikes")[1:], "*+"):
        rows = [row.split("|")[1] for row in plot.splitlines() if "|" in row]
        assert any(row.strip() == mark for row in rows[:3])

    render("spikes", "png")
    for name in "0.png", "1.png":
        picture = Image.open(name)
        upper = picture.crop((0, 0, picture.width, picture.height // 3))
        assert any(blue > red + 100 for red, _, blue in upper.getdata())

    page = render("spikes", "html")
    assert len(page) < 2_000_000 and page.count("of 300000 points are kept") == 2
    for chart in charts(page):
        points = set(zip(chart["series"][0]["x"], chart["series"][0]["y"]))
        assert {(123457, 9e7), (200001, 1e5)} <= points


@pytest.mark.parametrize("name, says", [("huge", "of 50000000 rows"), ("endless", "items of this")])
def test_pages_stay_small_and_say_so(name, says):
    page = render(name, "html")
    assert len(page.encode()) < 2_000_000 and says in page


def test_chrome_trace():
    run(PROGRAM, "trace", "t.json")
    trace = json.loads(Path("t.json").read_text(), parse_float=Decimal)
    assert trace["metadata"]["note"] == "aligned"
    events = trace["traceEvents"]
    assert events[0]["args"] == {"name": MARKUP}

    work = [event for event in events if event["name"] == "work"]
    assert "".join(event["ph"] for event in work) == "XiCstf"
    assert (work[0]["ts"] * 1000, work[0]["dur"] * 1000) == (-1005, 2**53 + 1)
    assert work[0]["args"] == {"bytes": 7} and (work[5]["id"], work[5]["bp"]) == (5, "e")

    draws = [(event["ph"], event["tid"]) for event in events if event["name"] == "draw"]
    assert draws == [("X", tid) for tid in range(10, 26)] + [("b", 10), ("e", 10), ("X", 10)]


def show(browser, name, **device):
    Path("page.html").write_text(render(name, "html"))
    browser.open("page.html", **device)


def test_hover_and_zoom(browser):
    show(browser, "plots")
    box = browser.box(".chart > svg")
    middle = box["y"] + box["height"] / 2

    def ticks(number):
        script = "return $$(args[0]).map((n) => [n.textContent, n.getBoundingClientRect()])"
        found = browser.run(script, f"section > figure:nth-of-type({number}) .xtick")
        return {int(text): box["x"] + box["width"] / 2 for text, box in found}

    def place(frame):
        (low, left), *_, (high, right) = ticks(1).items()
        return left + (right - left) * (frame - low) / (high - low), middle

    def chart():
        return browser.texts(".chart > svg")[0]

    browser.point(*place(70))
    assert browser.texts(".tip :is(b, span)") == ["frame 70", "A", "40.0 ms", "B", "50.0 ms"]

    browser.drag(*place(100), *place(120))
    assert 100 <= min(ticks(1)) <= 102 and 118 <= max(ticks(1)) <= 120
    assert ticks(2).keys() == ticks(1).keys()
    assert "50 ms" not in chart()

    browser.click(".reset")
    assert min(ticks(1)) == 0 and "50 ms" in chart()
    browser.click("button.key", 1)
    assert "50 ms" not in chart()


def test_sorting_is_by_value_with_unmeasured_last(browser):
    show(browser, "tables")
    orders = []
    for column in 2, 2, 1, 1:
        browser.click("th", column)
        orders.append(browser.texts("td:first-child")[:3])
    assert orders == [
        ["glEnd", "glClear", "描画"],
        ["glClear", "glEnd", "描画"],
        ["glClear", "glEnd", "描画"],
        ["描画", "glEnd", "glClear"],
    ]
    browser.run("$('th button').focus()")
    browser.press("Tab", "Enter")
    assert browser.texts("td:first-child")[:3] == ["glClear", "描画", "glEnd"]


def test_names_in_a_narrow_dark_window(browser):
    show(browser, "names", width=360, scheme="dark")
    assert browser.run("return document.title") == MARKUP and not browser.texts("img")
    assert browser.texts("td")[0] == browser.texts("button.key")[0] == MARKUP
    assert browser.run("return document.documentElement.scrollWidth") <= 360
    ground = browser.run("return getComputedStyle(document.body).backgroundColor")
    assert ground == "rgb(14, 17, 22)"
    assert "default-src 'none'" in browser.run("return $('meta[http-equiv]').content")


def test_edges_draw_in_a_browser(browser):
    show(browser, "edges")
    script = """const press = (at, key) => at.dispatchEvent(new KeyboardEvent("keydown", {key}));
    for (const chart of $$(".chart")) {
        for (const key of ["End", "ArrowLeft", "ArrowUp"]) press(chart, key);
        $("svg", chart).dispatchEvent(new PointerEvent("pointermove", { clientX: 300 }));
    }
    for (const first of $$(".chart").slice(3, 5)) press(first, "+"); // the others follow
    return $$(".chart").map((chart) => chart.innerHTML);"""
    drawn = browser.run(script)
    assert len(drawn) == 40 and not re.search("NaN|Infinity|undefined", "".join(drawn))


def test_a_pages_error_is_seen(browser):
    Path("page.html").write_text("<!DOCTYPE html><script>missing()</script>")
    browser.open("page.html")
    assert "missing is not defined" in str(browser.log.pop())


def test_a_rules_label_stays_readable_among_marks():
    write_profile("p", [[Call("glClear", 10**6 * (1 + frame % 2 * 4))] for frame in range(400)])
    assert "threshold 5.0 ms" in run("analyze", "-c", "plot threshold=5ms", "p").stdout
