"""profile with real apitrace, over real SSH."""
import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

from support.lab import ES2, GEARS, TRAILER, announced, device, make_trace, rendered, results, save
from support.programs import run

SURFACELESS = "WAFFLE_PLATFORM=surfaceless_egl eglretrace --headless"


def parts(path):
    body, trailer = path.read_text().split(TRAILER + "\n")
    return body.splitlines(), trailer


def test_three_passes_give_one_file_with_both_clocks(server):
    result = run("profile", *server.target(), "-target-dir", "traces", "-out", "new/dir", GEARS)
    [path] = announced(result)
    assert re.fullmatch(r"new/dir/gears\.trace\.\d{8}-\d{6}\.prof", str(path))
    assert not path.stat().st_mode & 0o111
    body, trailer = parts(path)
    rows = [line.split() for line in body if line.startswith("call ")]
    assert (len(rows), body.count("frame_end")) == (6321, 300)
    assert [line for line in body if line.startswith("Rendered 300 frames")] == body[-1:]
    assert re.findall(r"^PASS: (\w+) \d+\.\d+ s: .*surfaceless_egl", trailer, re.M) == [
        "fps",
        "cpu",
        "gpu",
    ]
    assert f"TRACE_SHA256: {hashlib.sha256(GEARS.read_bytes()).hexdigest()}" in trailer
    assert "OpenGL renderer string: llvmpipe" in trailer

    shown = json.loads(run("analyze", "-format", "json", "-c", "show-prof", path).stdout)
    [profile] = shown["tables"]["profiles"]
    assert profile["complete"] and profile["gpu_total_ns"] > 0
    assert profile["cpu_total_ns"] == sum(int(row[5]) for row in rows) > 0
    assert server.leftovers() == []


def test_a_config_with_its_own_command_and_a_display(server, display):
    command = "GALLIUM_DRIVER=softpipe glretrace -b [[trace-file]] > [[prof-file]]"
    config = device(
        server,
        profCommand=command,
        targetDisplay=int(display),
        localTraceDir=ES2.parent,
        traces=["es2.trace"],
    )
    [path] = announced(run("profile", *save(config)))
    body, trailer = parts(path)
    assert len(body) == 1 and body[0].startswith("Rendered 40 frames")
    assert trailer.startswith(
        f"CMD: DISPLAY=:{display} GALLIUM_DRIVER=softpipe glretrace -b {server.traces}/es2.trace > "
    )
    assert "OpenGL renderer string: softpipe" in trailer


def test_refused_gpu_timing_keeps_the_cpu_result(server, display):
    result = run(
        "profile", *save(device(server, passes=["gpu", "cpu", "fps"], targetDisplay=display)), ES2
    )
    body, trailer = parts(announced(result)[0])
    assert body.count("frame_end") == 40 and sum("Rendered" in line for line in body) == 1
    assert "cannot profile" in result.stderr and re.search("NOTE: .*cannot profile", trailer)
    assert "surfaceless" not in trailer


def test_refused_gpu_timing_is_told_once_and_noted_in_every_result(server):
    config = save(device(server, passes=["gpu", "cpu"]))
    result = run("profile", *config, ES2, ES2, ES2)
    assert result.stderr.count("no GPU times") == 1
    assert ["NOTE: no GPU times" in parts(path)[1] for path in announced(result)] == [True] * 3


def test_a_refused_gpu_pass_alone_is_a_failure(server):
    result = run("profile", *save(device(server, passes=["gpu"])), ES2, status=1)
    assert "cannot profile" in result.stderr and results() == []


def test_a_dead_display_falls_back_and_says_so(server):
    result = run("profile", *save(device(server, passes=["cpu"], targetDisplay=4242)), ES2)
    body, trailer = parts(announced(result)[0])
    assert "cannot be opened" in result.stderr and "ran without one" in trailer
    assert body[-1].startswith("Rendered 40") and "cost of profiling" in trailer


def test_a_board_without_the_development_files_of_egl(server):
    (server.home / "libEGL.so").touch()  # hides the real one, and does not load
    config = device(server, passes=["fps"], env={"LD_LIBRARY_PATH": server.home})
    result = run("profile", *save(config), ES2)
    assert parts(announced(result)[0])[0][0].startswith("Rendered 40 frames")


def test_a_replayer_with_arguments_is_known_by_its_program():
    flags = ["-replayer", "eglretrace --per-frame-delay=1", "-passes", "fps", "-result-dir", "r"]
    run("harvest", "-target", "local", "-target-dir", "traces", *flags, ES2)
    [profile] = Path("r").glob("*/*.prof")
    assert re.search(
        r"^PASS: .*libEGL.so.1.* eglretrace --per-frame-delay=1", parts(profile)[1], re.M
    )
    hardware = Path("r/local.hardware.json")
    assert json.loads(hardware.read_text())["replayer"]["path"] == shutil.which("eglretrace")


def test_the_workstation_is_a_board_too():
    result = run("profile", "-target", "local", "-passes", "fps", "-target-dir", "staged", ES2)
    assert parts(announced(result)[0])[0][0].startswith("Rendered 40 frames")
    assert results("staged") == []


@pytest.mark.parametrize(
    "command, expected",
    [
        ("glretrace -b [[trace-file]] > [[prof-file]]", "unable to open display"),
        (
            f"head -c 80000 [[trace-file]] >cut; {SURFACELESS} -b cut > [[prof-file]]",
            "unexpected end of file",
        ),
        (f": >empty; {SURFACELESS} -b empty > [[prof-file]]", "no frame was rendered"),
        (f"{SURFACELESS} --pcpu > [[prof-file]]", "no Rendered line"),
        (f"{SURFACELESS} --pcpu --min-cpu-time=-1 [[trace-file]] > [[prof-file]]", "wrote nothing"),
        (
            f"{SURFACELESS} --pcpu [[trace-file]] | sed '0,/frame_end/{{//d}}' > [[prof-file]]",
            "299 are listed",
        ),
        (f"{rendered()} > [[prof-file]]; echo last words >&2; kill -SEGV $$", "last words"),
        ("no-such-replayer > [[prof-file]]", "not found"),
    ],
)
def test_a_run_that_is_not_whole_leaves_no_file(server, command, expected):
    result = run("profile", *save(device(server, profCommand=command)), GEARS, status=1)
    assert expected in result.stderr and result.stderr.count("Error:") == 1
    assert result.stdout == "" and results() == [] and server.leftovers() == []


def test_bad_traces_do_not_stop_the_good_one(server):
    Path("cut.trace").write_bytes(GEARS.read_bytes()[:80000])
    Path("empty.trace").touch()
    traces = ["cut.trace", "empty.trace", "absent.trace", make_trace("noise.trace"), ES2]
    result = run("profile", *save(device(server, passes=["fps"])), *traces, status=1)
    assert [path.name[:9] for path in results()] == ["es2.trace"]
    for expected in (
        "cut short",
        "is empty",
        "absent.trace: No such file",
        "noise.trace is no trace",
    ):
        assert expected in result.stderr


def test_a_missing_replayer_says_how_to_get_one(server):
    result = run(
        "profile", *save(device(server, passes=["fps"], replayer="/no/retrace")), ES2, status=1
    )
    assert "/no/retrace is not on the board" in result.stderr


def test_check_passes_a_sound_board_and_replays_nothing(server, display):
    result = run(
        "profile", *save(device(server, passes=["fps"], targetDisplay=display)), "-check", ES2
    )
    for line in (
        "ok +login",
        "ok +replayer .*glretrace",
        "ok +display .*llvmpipe",
        "ok +disk",
        "ok +trace",
    ):
        assert re.search(line, result.stdout)
    assert results() == [] and server.leftovers() == []


def test_check_lists_every_failure_with_its_remedy(server):
    config = device(server, profCommand="nosuch [[trace-file]] > [[prof-file]]", targetDisplay=4242)
    shown = run("profile", *save(config), "-check", "absent.trace", status=1).stdout
    for line in (
        "FAIL +trace .*Correct the path",
        "FAIL +replayer .*Install it",
        "FAIL +display .*targetDisplay",
    ):
        assert re.search(line, shown)
    server.stop()
    assert re.search(
        "FAIL +login .*refused.*Check the address",
        run("profile", *save(config), "-check", ES2, status=1).stdout,
    )


def test_a_replay_that_is_killed_leaves_its_calls_so_far(server):
    command = f"{SURFACELESS} --pcpu [[trace-file]] | head -n 99 > [[prof-file]]; kill -KILL $$"
    result = run("profile", *save(device(server, profCommand=command)), GEARS, status=1)
    [partial] = Path("out").glob("*.failed.out")
    assert announced(result) == [] and len(partial.read_text().splitlines()) == 99
    assert "glCallList" in run("analyze", "-c", "show-calls", partial).stdout


@pytest.mark.parametrize("trace, replayer", [(ES2, "eglretrace"), (GEARS, "glretrace")])
def test_with_a_display_a_trace_is_replayed_through_its_own_api(display, trace, replayer):
    flags = ["-target", "local", "-target-dir", "t", "-passes", "fps", "-display", display]
    [path] = announced(run("profile", *flags, trace))
    assert re.search(f"^PASS: fps .*/{replayer} -b", parts(path)[1], re.M)


def test_a_collector_that_slows_keeps_out_of_the_fps_pass():
    replayer = Path("replayer").absolute()
    replayer.write_text(
        '#!/bin/sh\necho "$2 ${BOARDPROF_OUTPUT:+traced}" >>log\n'
        f'[ -z "$BOARDPROF_OUTPUT" ] && {rendered(90)} || {rendered(30)}'
    )
    replayer.chmod(0o755)
    flags = ["-target", "local", "-target-dir", "t", "-passes", "fps", "-replayer", replayer]
    result = run("profile", *flags, "-collect", "app", ES2)
    assert Path("log").read_text().splitlines() == ["-b traced", "-b "]
    assert "average of 90 fps" in parts(announced(result)[0])[0][0]
