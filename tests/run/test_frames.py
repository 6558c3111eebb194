"""Vulkan replays, frames of live programs, and pictures: with real tools, on software drivers."""
import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image, ImageChops

from support.lab import ES2, GEARS, HASHING, HERE, announced, device, lab, save
from support.one_line import manifest
from support.programs import DATA, run

CUBE = DATA / "frames" / "trimmed.gfxr"
LOCAL = ["-target", "local", "-target-dir", "t"]
VKCUBE = ["--", "vkcube", "--width", 64, "--height", 64]


def tables(command, *operands, status=0):
    result = run("analyze", "-format=json", "-c", command, *operands, status=status)
    return json.loads(result.stdout)["tables"]


def sides(trace, *flags, status=0, board=None, **variants):
    listed = [{"name": name, **keys} for name, keys in variants.items()]
    config = lab(device(HERE, **(board or {"passes": ["fps"]})), variants=listed, resultDir="r")
    return run("harvest", *save(config), *flags, trace, status=status)


def pixels(record):
    return Image.open(Path("r", record["file"])).convert("RGB")


# Vulkan


def test_a_capture_gives_its_rate_and_each_frames_time(server, display):
    shutil.copy(CUBE, "no-ending")
    result = run("profile", *server.target(), "-display", display, "-skip-frames", 10, "no-ending")
    [path] = announced(result)
    said = json.loads(path.read_text())["boardprof"]["stderr"]
    clean_fps = float(re.search(r"range FPS: (\S+) fps.* 20 frames.*\[11-31\)", said)[1])
    [whole], [timed] = (
        tables("show-prof", path)["profiles"],
        tables("frame-stats", path)["frame_stats"],
    )
    assert (whole["frames"], whole["fps"], timed["frames"]) == (20, pytest.approx(clean_fps), 20)
    assert server.leftovers() == []


def test_without_a_display_a_capture_gives_its_rate_alone():
    result = run("profile", *LOCAL, CUBE)
    assert "no frame times" in result.stderr
    assert tables("show-prof", *announced(result))["profiles"][0]["frames"] == 29
    assert "no frame times or pictures" in run("profile", *LOCAL, "-check", CUBE).stdout


@pytest.mark.parametrize(
    "length, expected", [(40000, "is cut short, after"), (24, "holds no whole frame")]
)
def test_a_capture_that_is_not_whole_is_refused(length, expected):
    Path("cut.gfxr").write_bytes(CUBE.read_bytes()[:length])
    assert expected in run("profile", *LOCAL, "cut.gfxr", status=1).stderr
    assert expected in run("profile", *LOCAL, "-check", "cut.gfxr", status=1).stdout


def test_a_replay_of_fewer_frames_than_the_capture_has_fails():
    line = "head -c 53000 [[trace-file]] >cut; gfxrecon-replay --surface-index 7 cut >[[prof-file]]"
    said = run("profile", *save(device(HERE, profCommand=line)), CUBE, status=1).stderr
    assert re.search(r"\d+ frames were replayed, of 30", said)


def test_a_missing_replayer_says_what_to_install():
    said = run("profile", *LOCAL, "-replayer", "/no/gfxrecon-replay", CUBE, status=1).stderr
    assert "Install gfxreconstruct" in said


def test_sides_of_a_capture_get_pictures_and_a_verdict_on_fps(display):
    sides(CUBE, "-display", display, "-runs", 2, "-pictures", 2, a={}, b={})
    shown = tables("verdict", "r")
    assert [(row["frame"], row["same"]) for row in shown["pictures"]] == [(14, True), (29, True)]
    assert (shown["verdict"][0]["metric"], shown["verdict"][0]["runs_b"]) == ("fps", 2)

    command = ["gfxrecon-replay", "--screenshots", "30", "--screenshot-dir", ".", CUBE]
    subprocess.run(command, env={"DISPLAY": f":{display}"}, check=True, capture_output=True)
    [own] = Path().glob("*.bmp")
    expected = hashlib.md5(Image.open(own).convert("RGB").tobytes()).hexdigest()
    assert manifest()["pictures"][-1]["checksum"] == expected


# Live programs


def collected(result):
    [path] = re.findall(r"^OutFile=(.*\.frames\.csv)$", result.stdout, re.M)
    return path


def test_each_frame_of_a_vulkan_program_is_logged_less_the_warm_up(display):
    flags = [*LOCAL, "-display", display, "-collect", "frames", "-skip-frames", 10]
    result = run("profile", *flags, *VKCUBE, "--c", 40)
    # The first frame has no time, and the second began before the log.
    assert tables("frame-stats", collected(result))["frame_stats"][0]["frames"] == 40 - 2 - 10


def test_an_opengl_program_of_a_set_duration_is_judged_by_its_fps(display):
    board = {"collect": ["frames"], "duration": 0.5, "targetDisplay": display}
    config = lab(device(HERE, **board), variants=[{"name": "a"}, {"name": "b"}], resultDir="r")
    command = ["--", "glmark2", "-s", "32x32", "-b", "clear:duration=999", "--frame-end", "swap"]
    assert "MANGOHUD" not in run("harvest", *save(config), *command).stderr
    row = tables("verdict", "r")["verdict"][0]
    times_us = [
        float(line.split(",")[1])
        for line in Path("r/b/glmark2.001.frames.csv").read_text().splitlines()[4:]
    ]
    assert row["metric"] == "fps"
    assert row["median_b"] == pytest.approx(1e6 * len(times_us) / sum(times_us))


def test_a_board_with_no_logger_is_told_what_to_install():
    Path("bin").mkdir()
    for tool in ("sh", "sed", "true"):
        Path("bin", tool).symlink_to(shutil.which(tool))
    env = ["-env", "PATH=bin", "-env", "XDG_DATA_DIRS=/nowhere"]
    said = run("profile", *LOCAL, *env, "-collect", "frames", "--", "true", status=1).stderr
    assert "Install MangoHud" in said


def test_a_program_that_shows_no_frames_fails():
    said = run("profile", *LOCAL, "-collect", "frames", "--", "true", status=1).stderr
    assert "showed no frames" in said


# Pictures


def test_two_rasterisers_agree_and_a_missing_draw_does_not():
    softpipe = {"env": {"GALLIUM_DRIVER": "softpipe"}}
    Path("cheat").write_text('#!/bin/sh\nexec eglretrace --ignore-calls=7945 "$@"')
    Path("cheat").chmod(0o755)
    cheat = {"replayer": "./cheat", "env": {"LD_PRELOAD": "libEGL.so.1"}}
    result = sides(GEARS, "-fail-above", 900, status=4, llvmpipe={}, softpipe=softpipe, cheat=cheat)
    assert "frame 299 differs in 4.04% of its pixels" in result.stdout

    records = {(r["side"], r["frame"]): r for r in manifest()["pictures"]}
    expected = Image.open(DATA / "frames" / "gears.llvmpipe.png").convert("RGB")
    assert records["llvmpipe", 299]["checksum"] == hashlib.md5(expected.tobytes()).hexdigest()
    shown = tables("verdict", "r")
    for row in shown["pictures"]:
        pair = (pixels(records[side, row["frame"]]) for side in ("llvmpipe", row["side"]))
        apart = [max(channels) > 8 for channels in ImageChops.difference(*pair).getdata()]
        assert row["differing_pct"] == pytest.approx(100 * sum(apart) / len(apart))
    assert [(r["side"], r["frame"]) for r in shown["pictures"] if not r["same"]] == [("cheat", 299)]
    assert [row["frame"] for row in shown["pictures"]] == [99, 199, 299] * 2
    reasons = {row["side"]: row["reason_kind"] for row in shown["verdict"] if row["primary"]}
    assert reasons == {"softpipe": "too_few_runs", "cheat": "other_pictures"}
    assert Path("r/report.html").read_text().count("data:image/png;base64") == 2

    assert all(row["same"] for row in tables("verdict tolerance=5", "r")["pictures"])
    Path("r", records["cheat", 299]["file"]).unlink()
    assert "cannot be told" in run("analyze", "-c", "verdict", "r").stdout


def test_a_driver_that_draws_nothing_does_not_pass_the_gate():
    flags = ["-runs", 6, "-fail-above", 900, "-pictures", 1]
    result = sides(ES2, *flags, status=4, real={}, noop={"env": {"GALLIUM_NOOP": "1"}})
    assert "the pictures differ" in result.stderr and result.stderr.count("picture pass") == 4
    row = tables("verdict", "r")["verdict"][0]
    assert row["verdict"] == "inconclusive" and "different pictures" in row["reason"]


def test_pictures_that_vary_by_themselves_are_not_checked():
    skips = "$(mkdir once 2>/dev/null && echo 7945 || echo 13)"
    Path("moody").write_text(f'#!/bin/sh\nexec eglretrace --ignore-calls={skips} "$@"')
    Path("moody").chmod(0o755)
    moody = {"replayer": "./moody", "env": {"LD_PRELOAD": "libEGL.so.1"}, "setup": "echo >>set-up"}
    sides(GEARS, "-pictures", 1, steady={}, moody=moody)
    shown = tables("verdict", "r")
    assert shown["pictures"][0]["same"] is None and "varies" in shown["pictures"][0]["unchecked"]
    assert shown["verdict"][0]["reason_kind"] == "too_few_runs"
    assert Path("set-up").read_text() == "\n" * 3


def test_a_replayer_that_gives_no_picture_is_no_failure():
    flags = ["-runs", 6, "-fail-above", 5]
    shown = sides(ES2, *flags, board={"profCommand": HASHING}, a={}, b={}).stdout
    assert re.search("not checked .* does not run apitrace's replayer", shown)


@pytest.mark.parametrize("label", [[], ["-label", "v1"]])
def test_a_lone_side_is_asked_for_pictures_if_a_history_will_compare_them(label):
    sides(ES2, *label, board={"profCommand": HASHING}, a={})
    assert ("pictures" in manifest()) == bool(label)


@pytest.mark.parametrize("packing", ["--zlib", "--brotli=1"])
def test_frames_are_found_in_any_container_and_for_a_command_of_ones_own(packing):
    subprocess.run(["apitrace", "repack", packing, ES2, "packed.trace"], check=True)
    line = "WAFFLE_PLATFORM=surfaceless_egl eglretrace --headless -b [[trace-file]] >[[prof-file]]"
    sides("packed.trace", "-pictures", 2, board={"profCommand": line}, a={})
    records = manifest()["pictures"]
    assert [record["frame"] for record in records] == [19, 39]
    assert records[1]["checksum"] == hashlib.md5(pixels(records[1]).tobytes()).hexdigest()
