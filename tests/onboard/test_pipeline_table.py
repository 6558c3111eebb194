"""
No healthy pipeline of the table is accused, and every planted cause is named.

On a machine that stalls, a healthy pipeline really falls behind. So CI judges kept captures, and
`make test-pipelines` plays the pipelines; with KEEP=1 it replaces the kept ones.
"""
import os
import subprocess
from pathlib import Path

import pytest

from support.analysis import ask_all, tables
from support.gst_plugin import gst_env  # noqa: F401
from support.pipeline_table import TABLE, play
from support.programs import DATA

KEPT = DATA / "gstreamer" / "table"
PLAYS = os.environ.get("BOARDPROF_PLAY_PIPELINES")


def test_the_processes_of_one_run_are_joined():
    for name, ending in (("shm-planted.sender", ""), ("shm-planted", ".p7")):
        subprocess.run(
            ["zstd", "-qd", KEPT / f"{name}.bpt.zst", "-o", f"sh.20240131-120000{ending}.bpt"],
            check=True,
        )
    verdict, latency = ask_all(["sh.20240131-120000"], "bottleneck", "show-latency")
    assert [row["element"] for row in verdict["tables"]["bottleneck"]] == ["slow"]
    paths = [(row["source"], row["via"], row["sink"]) for row in latency["tables"]["latencies"]]
    assert paths == [
        ("src:src", None, "out"),
        ("src:src", "out -> in", "sink"),
        ("in:src", None, "sink"),
    ]


def test_frames_that_look_alike_are_not_taken_for_their_neighbours():
    """The sender's sink holds each black frame until it is due, 60 ms after its stamp."""
    paths = [KEPT / f"shm-healthy{end}.bpt.zst" for end in ("", ".sender")]
    (row,) = [row for row in tables(paths, "show-latency")["latencies"] if row["via"]]
    assert 40e6 < row["age_p50_ns"] < 80e6


@pytest.mark.parametrize("state", ["healthy", "planted"])
@pytest.mark.parametrize("name", TABLE)
def test_only_what_was_planted_is_named(request, name, state):
    case, stem = TABLE[name], f"{name}-{state}"
    files = [f"{stem}.bpt", *([f"{stem}.sender.bpt"] if case.sender else [])]
    if PLAYS:
        play(request.getfixturevalue("gst_env"), case, state == "planted", stem)
    for file in files if PLAYS == "keep" else []:
        subprocess.run(["zstd", "-qf19", file, "-o", KEPT / f"{file}.zst"], check=True)
    paths = [Path(file) if PLAYS else KEPT / f"{file}.zst" for file in files]

    verdict, latency = ask_all(paths, "bottleneck", "show-latency ^sink$")
    named = [row["element"] for row in verdict["tables"]["bottleneck"]]
    assert named == ([case.culprit] if state == "planted" else []), verdict

    rows = latency["tables"]["latencies"]
    assert all(row["p50_ns"] != 0 for row in rows), rows
    (row,) = [row for row in rows if row["source"] == case.source]
    if "SLOW" in case.pipeline:
        assert row["p50_ns"] >= 1000 * (90000 if state == "planted" else case.healthy_us)
    steps = [s for s in latency["tables"]["latency_steps"] if s["source"] == case.source]
    assert min(step["share_pct"] for step in steps) >= 0
    assert sum(step["share_pct"] for step in steps) == pytest.approx(100)
    assert sum(step["mean_ns"] for step in steps) == pytest.approx(row["mean_ns"], abs=len(steps))
