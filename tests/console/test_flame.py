"""Flame graphs: the picture read as XML, and the page used in browsers."""
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.analysis import failure, flags
from support.programs import run, sample

SVG = "{http://www.w3.org/2000/svg}"
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--&"
RED, BLUE = "#ef4444", "#3b82f6"


def record(path, stacks, thread="app"):
    """As `perf script` prints it. A stack's time is in samples of 1 ms."""
    Path(path).parent.mkdir(exist_ok=True)
    with open(path, "w") as text:
        for stack, samples in stacks.items():
            frames = "".join(f"\t{1:16} {name} (/bin/app)\n" for name in stack.split(";")[::-1])
            text.write(f"{thread} 7 1.0: 1000000 cpu-clock:\n{frames}\n" * samples)
    return path


def two_sides():
    """B's `slow` takes 100 ms more, and it lacks `gone`. `rare` has the largest ratio."""
    for n, noise in enumerate((-2, 0, 2)):
        both = {"main;steady": 200 + noise, "main;walk;walk": 40, "main;walk": 20}
        record(f"a/{n}.txt", {**both, "main;slow": 100 + noise, "main;gone": 36, "main;rare": 1})
        record(f"b/{n}.txt", {**both, "main;slow": 200 - noise, "main;rare": 4}, thread="new")
    return "a", "b"


def draw(paths, *commands):
    return run("analyze", *flags(commands), *paths)


def frames(path):
    """For each frame its tooltip's lines, label, share of the root's width, and change."""
    root = ElementTree.parse(path).getroot()
    assert not list(root.iter(SVG + "script"))
    found = []
    for group in root.iter(SVG + "g"):
        boxes = [rect.attrib for rect in group.iter(SVG + "rect")]
        found.append(
            {
                "tip": group.findtext(SVG + "title").split("\n"),
                "label": group.findtext(SVG + "text"),
                "row": float(boxes[0]["y"]),
                "share": float(boxes[0]["width"]) / 1180,
                "change": [
                    (box["fill"], float(box["opacity"]) > 0.5, float(box["width"]) / 1180)
                    for box in boxes[1:]
                ],
            }
        )
    return found


def by_name(path):
    return {frame["tip"][0].removesuffix(" in app"): frame for frame in reversed(frames(path))}


def near(value):
    return pytest.approx(value, abs=0.002)


def test_differential_shows_time_and_what_only_a_ran():
    draw(two_sides(), "flame both.svg", "flame a.svg side=a", "flame back.svg side=a baseline=b")
    found, whole = by_name("both.svg"), 200 + 60 + 200 + 36 + 4
    assert set(found) == {"all", "main", "steady", "walk", "slow", "gone", "rare"}
    assert found["slow"]["tip"][2] == "self: 100.0 ms in A, 200.0 ms in B (+100.0 ms)"
    assert found["slow"]["share"] == near(200 / whole)
    assert found["slow"]["change"] == [(RED, True, near(100 / whole))]
    assert found["gone"]["change"] == [(BLUE, True, near(36 / whole))]
    assert found["rare"]["change"] == [(RED, False, near(3 / whole))]
    # Its share fell from 50% to 43%.
    assert found["steady"]["change"] == []
    assert by_name("back.svg")["slow"]["change"] == [(BLUE, True, near(100 / whole))]

    alone = by_name("a.svg")
    assert alone["walk"]["tip"][1:] == ["total: 60.0 ms (15.1%)", "self: 20.0 ms (5.0%)"]
    assert alone["app"]["row"] < alone["main"]["row"] < alone["walk"]["row"]


def test_reports_have_the_graph_and_mistakes_are_explained():
    draw(two_sides(), "report runs.html", "report runs.md")
    draw(["a/0.txt", "b/0.txt"], "report two.html", "report one.html p1", "flame two.svg")
    for name, sides in ("runs", 2), ("two", 2), ("one", 1):
        (data,) = re.findall("class=flame-data>(.*?)</script>", Path(name + ".html").read_text())
        assert json.loads(data)["sides"] == sides
    assert "flame" not in Path("runs.md").read_text().lower()
    assert "only one run" in Path("two.svg").read_text()

    assert "must end in .svg or .html" in failure(["a/0.txt"], "flame out.png")
    assert 'no side is named "c"; there are a, b' in failure(["a", "b"], "flame x.svg side=c")
    assert "are the same" in failure(["a", "b"], "flame x.svg side=a baseline=a")
    Path("counts").write_text("main;slow 5\n")
    assert "CPU time" in failure(["a/0.txt", "counts"], "flame x.svg")
    assert not Path("x.svg").exists()


def test_large_and_deep_trees_stay_small():
    wide = [f"main;f{n // 100};{'long' * 40}{n} {1 + n % 7}\n" for n in range(20_000)]
    Path("in").write_text("".join(wide) + "main;" + "again;" * 5000 + "leaf 80000\n")
    draw(["in"], "flame out.svg", "flame out.html")
    assert Path("out.svg").stat().st_size < 500_000
    assert Path("out.html").stat().st_size < 1_000_000
    assert re.search(r'"leftOut":[1-9].*are left out', Path("out.html").read_text(), re.S)
    found = by_name("out.svg")
    assert found["leaf"]["share"] == near(0.5) and found["(more calls)"]["share"] == near(0.5)
    assert len({frame["row"] for frame in frames("out.svg")}) == 129
    assert " ms" not in Path("out.svg").read_text()


def test_the_real_slowdown_is_the_only_strong_colour():
    draw([sample("stacks/a"), sample("stacks/b")], "flame out.svg")
    strong = [f["tip"] for f in frames("out.svg") if any(change[1] for change in f["change"])]
    assert [tip[0] for tip in strong] == ["clip_edges in demo"]
    # By the program's own clock. A stray sample has another caller.
    assert float(re.search(r"\+(.*) ms", strong[0][2])[1]) == pytest.approx(49.3, abs=1)


STATE = """await drawn();
    const tip = $(".flame .tip"), sheet = $(".flame-frames").getBoundingClientRect();
    const box = tip.getBoundingClientRect(), current = $(".flame .current");
    return {
      tip: tip.hidden ? null : [...tip.children].map((line) => line.textContent),
      inside: box.left >= 0 && box.right <= innerWidth && box.top >= 0,
      share: current && current.getBoundingClientRect().width / sheet.width,
      matched: $(".flame output").textContent,
    };"""


def test_page_by_keyboard_and_mouse(browser):
    sides = two_sides()
    for n in range(3):
        with open(f"a/{n}.txt", "a") as text:
            text.write(f"app 7 1.0: 100000000 cpu-clock:\n\t1 {MARKUP} (/bin/app)\n\n")
    draw(sides, "flame out.html")
    browser.open("out.html", width=400, scheme="dark")

    def after(*keys):
        browser.press(*keys)
        state = browser.run(STATE)
        assert state["inside"]
        return state

    assert after("Tab", "Tab")["tip"][:2] == ["all", "total497 ms → 464 ms (−33.0 ms)"]
    assert after("ArrowDown", "ArrowLeft")["tip"][0] == MARKUP
    state = after("ArrowRight", "ArrowDown", "Home", "ArrowRight", "ArrowRight")
    assert state["tip"][0] == "slow" and state["share"] == near(200 / 600)
    assert state["tip"][3:] == ["self100 ms → 200 ms (+100 ms)", "Its own code: more in B"]
    assert after("Enter")["share"] == near(1)
    assert after("Escape")["share"] == near(200 / 600)
    assert after("+")["share"] == near(1)
    assert after("-")["tip"][0] == "main"
    assert after("0")["tip"][0] == "all"

    # A recursion counts once.
    state = after("/", *"WALK", "Enter")
    assert state["matched"] == "Matched 60.0 ms (12.1% of A), 60.0 ms (12.9% of B)"
    assert state["tip"][0] == "walk" and len(browser.texts(".flame .match")) == 2
    assert after("Tab", "Escape")["matched"] == ""

    labels = browser.texts(".flame-frames div")
    browser.click(".flame-frames div", labels.index("steady"))
    assert browser.texts(".flame-frames div") == ["main", "all", "steady"]
    browser.click(".flame .reset")
    assert browser.texts(".flame-frames div") == labels and MARKUP + " (only A)" in labels
    fits = "return [document.documentElement.scrollWidth <= innerWidth, $$('img').length]"
    assert browser.run(fits) == [True, 0]
