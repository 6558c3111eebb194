"""
Captures by the first version of the plugin, of pipelines whose truth is known. That version
recorded too little for some answers, and then analyze must say so.
"""
import pytest

from support.analysis import ask_all, tables, text
from support.programs import DATA


def capture(name):
    return [DATA / "gstreamer" / "version-1" / f"{name}.bpt.zst"]


@pytest.mark.parametrize(
    "name, waiter, busiest",
    [("mpegtsmux-healthy", "mpegtsmux0", "x264enc0"), ("rtsp-tcp-healthy", "rtpsession0", "infer")],
)
def test_an_element_that_waits_for_input_is_not_accused(name, waiter, busiest):
    verdict, elements = ask_all(capture(name), "bottleneck", "show-elements s=busy")
    assert not verdict["tables"]["bottleneck"]
    rows = elements["tables"]["elements"]
    assert rows[0]["element"] == busiest
    assert [row["busy_pct"] < 2 for row in rows if row["element"] == waiter] == [True]


@pytest.mark.parametrize(
    "name, end",
    [
        ("x264-zerolatency", "x264enc0"),
        ("mp4mux-zero-latency", "mp4mux0"),
        ("mpegtsmux-healthy", "x264enc0"),
    ],
)
def test_a_latency_that_was_not_followed_is_unknown(name, end):
    (row,) = tables(capture(name), "show-latency")["latencies"]
    assert (row["source"], row["trail_ends_at"], row["p50_ns"]) == ("videotestsrc0:src", end, None)
    metrics = [row["metric"] for row in tables(2 * capture(name), "verdict")["verdict"]]
    assert "buffers_per_s" in metrics and "latency_p50_ns" not in metrics


@pytest.mark.parametrize("name", ["compositor-shares", "rtp-loss"])
def test_the_shares_of_each_path_add_up(name):
    found = tables(capture(name), "show-latency")
    for path in found["latencies"]:
        steps = [step for step in found["latency_steps"] if step["source"] == path["source"]]
        assert sum(step["share_pct"] for step in steps) == pytest.approx(100)
        assert sum(step["mean_ns"] for step in steps) == pytest.approx(path["mean_ns"], abs=10)
        assert min(step["share_pct"] for step in steps) >= 0


@pytest.mark.parametrize(
    "name, command, said, unsaid",
    [
        ("appsink-drop", "bottleneck", "behind sink keeps up cannot be told", "is the bottleneck"),
        ("camera-80ms-old", "show-latency", "when cam pushes it cannot be told", "age p50"),
        ("rtp-loss", "bottleneck", "or packets were lost, cannot be told", "came too late"),
        ("x264-workers", "bottleneck", "may be its workers", "sleeps"),
    ],
)
def test_what_was_not_recorded_is_not_claimed(name, command, said, unsaid):
    answer = " ".join(text(capture(name), command))
    assert said in answer and unsaid not in answer
