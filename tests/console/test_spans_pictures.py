"""Exports and pages of span traces."""
import json
import os
import subprocess

import pytest

from support.analysis import ask, tables
from support.browser import charts
from support.programs import DATA, ROOT, skip_optional

SMT = DATA / "spans" / "smt_trace_1xN.json.gz"


@pytest.mark.parametrize("name", ["smt_trace_1xN", "node"])
def test_an_export_reads_as_its_original(name, tmp_path):
    original, out = DATA / "spans" / f"{name}.json.gz", tmp_path / "out.json"
    ask([original], f"export {out}")
    for event in json.loads(out.read_text())["traceEvents"]:
        assert all(type(event.get(key, 1)) is int for key in ("pid", "tid", "id"))
    for command in "show-spans", "show-counters":
        for rows in tables([original, out], command).values():
            sides = {row["label"]: [] for row in rows}
            for row in rows:
                sides[row.pop("label")].append({**row, "process": None})
            assert sides[original.name] == sides[out.name]


def test_devtools_binds_every_flow(tmp_path):
    engine = os.environ.get("TRACE_ENGINE")
    if not engine:
        skip_optional("set TRACE_ENGINE to the folder of npm's @paulirish/trace_engine")
    ask([SMT], f"export {tmp_path}/out.json")
    command = ["node", ROOT / "tests" / "devtools_counts.mjs", engine, tmp_path / "out.json"]
    assert json.loads(subprocess.check_output(command)) == [252, 95910, 156]


def test_a_long_timeline_fits_the_page(tmp_path):
    name = "</script><b>"
    line = '{"ph":"X","name":"%s","pid":1,"tid":%d,"ts":%d,"dur":%d},'
    spans = [line % (name, i % 3, i * 10 + i * i % 7, 1 + i % 2) for i in range(100000)]
    (tmp_path / "t.json").write_text("[" + "".join(spans))
    ask([tmp_path / "t.json"], f"report {tmp_path}/page.html")
    page = (tmp_path / "page.html").read_text()
    assert len(page) < 2000000 and name not in page and "are joined" in page
    (series,) = charts(page)[0]["series"]
    assert series["name"] == name and sum(series["blocks"][3::4]) == len(spans)


def test_a_name_has_one_colour_in_both_timelines(tmp_path):
    for side, durations in ("a", [9, 1]), ("b", [1, 9]):
        events = [
            {"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": 10 * at, "dur": duration}
            for at, (name, duration) in enumerate(zip(["decode", "draw"], durations))
        ]
        (tmp_path / side).write_text(json.dumps(events))
    ask([tmp_path / "a", tmp_path / "b"], f"report {tmp_path}/page.html")
    first, second = (
        {series["name"]: series["color"] for series in chart["series"]}
        for chart in charts((tmp_path / "page.html").read_text())
        if chart["series"][0].get("blocks")
    )
    assert first == second and first["decode"] != first["draw"]


def test_the_timeline_zooms(browser, tmp_path):
    ask([SMT], f"report {tmp_path}/page.html")
    browser.open(tmp_path / "page.html")
    assert not any("syncp #" in label for label in browser.texts(".timeline .inside"))
    box = browser.box(".timeline .chart > svg")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    browser.drag(x, y, x + 120, y)
    assert "syncp #12" in browser.texts(".timeline .inside")
