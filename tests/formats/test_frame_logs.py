"""Logs of frame times. The expected figures were computed with Python, and checked with awk."""
import json
import re
import shutil
from pathlib import Path

import pytest

from support.programs import DATA, run, sample

FRAMES = DATA / "frames"
WRITTEN = (200, 58.243, 16.5, 17.31, 120, 11.905)


def shown(command, *operands, status=0):
    return json.loads(
        run("analyze", "-format=json", "-c", command, *operands, status=status).stdout
    )


def find(name):
    return FRAMES / name if (FRAMES / name).exists() else sample(f"frames/times/{name}")


@pytest.mark.parametrize(
    "name, expected",
    {
        "mangohud-0.6.8.gl-versioned.csv": (1634, 917.226, 0.824, 5.565, 11.623, 137.466),
        "mangohud-0.6.8.vulkan.csv": (2290, 1297.675, 0.439, 5.595, 20.529, 119.350),
        "mangohud-0.7.2.csv": (344, 230.538, 3.472, 10.548, 12.102, 88.746),
        "mangohud-0.7.2.killed.csv": (520, 419.521, 1.068, 11.497, 12.164, 84.167),
        "mesa-overlay.csv": (118, 604.202, 0.903, 5.981, 6.338, 162.127),
        "written.mangohud-cut.csv": (199, 58.230, 16.5, 17.62, 120, 11.905),
        "written.capframex.csv": WRITTEN,
        "written.capframex.json": WRITTEN,
        "written.gfxrecon-measurements.json": WRITTEN,
        "written.mangohud-0.8.4.csv": WRITTEN,
        "written.presentmon-1.csv": WRITTEN,
        "written.presentmon-2.0.csv": WRITTEN,
        "written.presentmon-newest.csv": WRITTEN,
    }.items(),
)
def test_frame_statistics(name, expected):
    [row] = shown("frame-stats", find(name))["tables"]["frame_stats"]
    times = [row[key] / 1e6 for key in ("p50_ns", "p99_ns", "max_ns")]
    found = row["frames"], row["fps"], *times, row["low_1pct_fps"]
    assert found == pytest.approx(expected, abs=0.0006)


def test_json_of_capframex_and_of_gfxreconstruct():
    runs = [{"CaptureData": {"MsBetweenPresents": times}} for times in ([10, 30.0], [0, 20])]
    Path("a.json").write_text(json.dumps({"Runs": runs}))
    Path("b.json").write_text(
        json.dumps({"frame_range": {"frame_durations": [10**7, 3 * 10**7]}})
    )
    result = shown("frame-stats", "a.json", "b.json")
    assert [(r["frames"], r["fps"]) for r in result["tables"]["frame_stats"]] == [(3, 50), (2, 50)]


def test_a_replays_result_of_version_1_has_the_rate_of_its_clean_pass():
    saved = json.loads((FRAMES / "replay.v1.prof").read_text())["frame_range"]
    [whole] = shown("show-prof", FRAMES / "replay.v1.prof")["tables"]["profiles"]
    [timed] = shown("frame-stats", FRAMES / "replay.v1.prof")["tables"]["frame_stats"]
    assert (whole["frames"], whole["fps"]) == (29, pytest.approx(saved["fps"]))
    assert timed["max_ns"] == max(saved["frame_durations"])


def test_samples_give_no_percentiles_and_say_why():
    result = shown("frame-stats", FRAMES / "mangohud-0.6.8.sampled.csv")
    [row] = result["tables"]["frame_stats"]
    assert (row["fps"], row["p50_ns"], row["p99_ns"]) == (None, None, None)
    assert "log_interval=0" in str(result["notes"])


@pytest.mark.parametrize("counted", [True, False])
def test_sums_of_frames_give_a_rate_and_no_percentiles(counted):
    rows = [f"0, 0, {n * 2}, {f'{n}, ' * counted}500000" for n in (99, 30, 20)]
    header = f"device, format, fps, {'frame, ' * counted}frame_timing(us)"
    Path("log.csv").write_text("\n".join([header, *rows, ""]))
    [whole] = shown("show-prof", "log.csv")["tables"]["profiles"]
    assert (whole["frames"], whole["fps"]) == (50, 50)
    result = shown("frame-stats", "log.csv")
    assert result["tables"]["frame_stats"][0]["p50_ns"] is None
    assert "fps_sampling_period=0" in str(result["notes"])


def test_the_user_chooses_among_programs():
    path = FRAMES / "written.presentmon-2.0.csv"
    said = run("analyze", "-c", "show-prof", path).stderr
    assert re.search(
        r"frames of game.exe .* dwm.exe \(process 900, 50 frames\).*FILE#PROGRAM", said
    )
    rows = shown("frame-stats", f"{path}#DWM.exe", f"{path}#4100")["tables"]["frame_stats"]
    assert [(row["frames"], row["p50_ns"]) for row in rows] == [(50, 66e6), (200, 16.5e6)]
    assert "but game.exe" in run("analyze", "-c", "show-prof", f"{path}#gam", status=1).stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: re.sub(r"[^,\n]+", r'" \g<0>"', text),
        lambda text: "My run,,\n\n" + text.replace("\n", "\n,,\n", 9).upper(),
        lambda text: text.rstrip(),
    ],
)
def test_a_log_as_a_spreadsheet_saves_it(save):
    Path("log.csv").write_text(save((FRAMES / "mangohud-0.7.2.csv").read_text()))
    [row] = shown("frame-stats", "log.csv")["tables"]["frame_stats"]
    assert (row["frames"], round(row["fps"], 3)) == (344, 230.538)


@pytest.mark.parametrize(
    "text, expected",
    [
        (
            "ProcessID,MsBetweenPresents\n1,16\n1,fast\n1,x\n",
            'line 3: expected a frame time, found "fast"',
        ),
        ("ProcessID,MsBetweenPresents\n1,-16\n", 'line 2: expected a frame time, found "-16"'),
        ("a,ProcessID,MsBetweenPresents\n1\n", "line 2: expected 3 columns, found 1"),
        ("ProcessID,MsBetweenPresents\n1,NA\n1,NA\n1,3\n", "2 of its 3 rows have no frame time"),
        ("ProcessID,MsBetweenPresents\n", "log holds no frames"),
        ((FRAMES / "mangohud-0.7.2_summary.csv").read_text(), "open the log beside it"),
        ('{"frame_range": {"frame_durations": [1, "x"]}}', "frame_durations[1]: expected a frame"),
        ('{"frame_range": {}, "boardprof": {"version": 2}}', "version 2 is newer"),
    ],
)
def test_a_bad_log_gets_one_error(text, expected):
    Path("log").write_text(text)
    said = run("analyze", "-c", "frame-stats", "log", status=1).stderr
    assert expected in said and said.count("Error") == 1


def test_a_strange_row_among_many_is_counted():
    Path("log").write_text("ProcessID,MsBetweenPresents\n1,10\n1,1'200\n1,30\n")
    result = shown("frame-stats", "log")
    assert result["tables"]["frame_stats"][0]["fps"] == 50
    assert "1 rows are not understood, and are left out; line 3" in str(result["notes"])


@pytest.mark.parametrize("name", ["mesa-overlay.csv", "mangohud-0.6.8.sampled.csv"])
def test_the_common_commands_work_on_a_log(name):
    commands = ["export a.json", "report a.html"] + ["plot out=a.svg"] * ("sampled" not in name)
    run("analyze", *(word for command in commands for word in ("-c", command)), FRAMES / name)
    events = json.loads(Path("a.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == (0 if "sampled" in name else 118)


def write_logs(side, ms, counts):
    Path(side).mkdir()
    for index, count in enumerate(counts):
        rows = f"1,{ms + index % 3 / 100}\n" * count
        Path(side, f"{index}.csv").write_text(f"ProcessID,MsBetweenPresents\n{rows}" * bool(count))
        shutil.copy(FRAMES / "mangohud-0.7.2_summary.csv", Path(side, f"{index}_summary.csv"))


@pytest.mark.parametrize(
    "ms, counts, expected",
    [
        (30, [100] * 6, ("worse", None)),  # as many frames
        (30, [33] * 6, ("worse", None)),  # for as long
        (10, [90, 100, 110] * 2, ("same", None)),
        (10, [20] * 6, ("inconclusive", "unlike_work")),
        (10, [100] * 5 + [10], ("inconclusive", "unlike_work")),
        (10, [100] * 5 + [0], ("inconclusive", "failed_runs")),
    ],
)
def test_directories_of_logs_get_a_verdict_unless_a_run_froze(ms, counts, expected):
    write_logs("a", 10, [100] * 6)
    write_logs("b", ms, counts)
    row = shown("verdict", "a", "b")["tables"]["verdict"][0]
    assert (row["metric"], row["verdict"], row["reason_kind"]) == ("fps", *expected)
    assert row["change_pct"] == pytest.approx(100 * (10 / ms - 1), abs=0.2)
