"""The gate passes only what it has measured: what harvest refuses, records and keeps."""
import json
import re
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.lab import ES2, HERE, Background, device, lab, make_trace, rendered, save, until
from support.one_line import manifest, records
from support.programs import DATA, run
from support.shells import each_shell
from support.sshd import wait_for

GATE = ["-fail-above", 900]

# No margin makes two stopwatch times alike, so sides that must be alike print what they cost.
COSTS_5, PRINTED_COST = "echo 5", ["-cost", r"cost=(\d+)"]


def sides(*, board=None, command=None, runs=6, keys=None, **variants):
    """Flags for an experiment on this machine. A variant is its command, or all its keys."""
    listed = [
        {"name": name, **({"command": given} if isinstance(given, str) else given)}
        for name, given in variants.items()
    ]
    keys = {"variants": listed, "runs": runs, "resultDir": "r", **(keys or {})}
    if command:
        keys["command"] = command
    control = {"sysfsRoot": str(Path.cwd())}  # never hot
    return save(lab(device(HERE, control=control, **(board or {})), **keys))


def verdict(*flags, status=0):
    shown = run("analyze", "-format", "json", *flags, "-c", "verdict", "r", status=status).stdout
    return json.loads(shown)["tables"]["verdict"][0]


def everything_in(directory):
    return "".join(p.read_text("latin-1") for p in Path(directory).rglob("*") if p.is_file())


def compile_library(source, name):
    Path(name).parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", name], input=source.encode())
    return Path(name).absolute()


# What was not timed


def test_a_gate_on_the_timer_is_refused_before_any_run():
    flags = [*sides(a="touch ran; sleep 99", b="touch ran; sleep 99"), "-duration", 0.05]
    assert "says nothing of the work" in run("harvest", *flags, *GATE, status=2).stderr
    assert not Path("ran").exists() and not Path("r").exists()

    assert "says nothing of the work" in run("harvest", *flags).stderr
    row = verdict(*GATE, status=4)
    assert row["verdict"] == "inconclusive" and "duration" in row["reason"]


def test_work_in_the_background_is_not_timed(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/dash")  # which reads &> as & and then >
    said = run("harvest", *sides(a="true", b="sleep 99 &> log"), *GATE, status=4).stderr
    assert re.search(r"not timed: .*sleep, still ran.*>FILE 2>&1", said)
    assert all(r["untimed"] for r in records("b")) and not any(r["untimed"] for r in records("a"))
    assert "sleep" in verdict()["reason"]


@each_shell
def test_a_process_that_is_waited_for_is_timed_and_one_left_behind_is_not():
    run("harvest", *sides(waits="true & wait", leaves="setsid sleep 99 & true", runs=1))
    assert [bool(records(side)[0]["untimed"]) for side in ("waits", "leaves")] == [False, True]


def test_a_coarse_timer_is_recorded_and_named(monkeypatch):
    Path("bin").mkdir()
    Path("bin/date").symlink_to(shutil.which("busybox"))
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=":")
    flags = sides(a="true", b="true", board={"timer": "shell"})
    run("harvest", *flags)
    assert {record["timer_step_ns"] for record in records()} == {10_000_000}
    saved = manifest()
    for record in saved["runs"]:
        record["metrics"]["elapsed_ns"] = 10_000_000  # as it reads them on a quiet machine
    Path("r/manifest.json").write_text(json.dumps(saved))
    shown = run("harvest", *flags, "-resume", "-fail-above", 1, status=4).stdout
    assert "timer" in shown and not re.search(r"\b0\.0% to [+-]?0\.0%", shown)


def test_unlike_work_is_told_of_after_the_first_round_and_can_be_waived():
    line = "echo Rendered $N frames in 2 secs, average of 50 fps > [[prof-file]]"
    keys = {"traces": [str(make_trace())]}
    a, b = ({"env": {"N": frames}} for frames in ("3000", "30"))
    flags = [*sides(a=a, b=b, board={"profCommand": line}, keys=keys), *GATE]
    said = run("harvest", *flags, "-verbose", status=4).stderr
    before, after = said.split("going by the first round, there will be no verdict: ")
    assert (before.count("echo Rendered"), after.count("echo Rendered")) == (2, 10)
    assert "no verdict" not in run("harvest", *flags, "-resume", "-runs", 7, "-no-check").stderr
    assert verdict(*GATE)["verdict"] == "same"


# Failures

CRASHES_EVERY_OTHER_TIME = "echo >>count; [ $(($(wc -l <count) % 2)) = 0 ] || kill -SEGV $$"


def test_resume_keeps_the_failures_of_a_workload():
    flags = [*sides(a=COSTS_5, b=f"{COSTS_5}; {CRASHES_EVERY_OTHER_TIME}"), *PRINTED_COST, *GATE]
    run("harvest", *flags, status=1)
    before = records()
    assert [r["failed_by"] for r in records("b")] == ["workload", None] * 3

    assert "3 earlier runs failed" in run("harvest", *flags, "-resume", status=1).stderr
    assert records() == before
    run("harvest", *flags, "-resume", "-runs", 12, status=1)
    row = verdict(*GATE, status=4)
    assert row["metric"] == "cost" and "failed on b" in row["reason"]


def test_a_crash_while_warming_up_counts():
    flags = sides(a=COSTS_5, b=f"{COSTS_5}; ! mkdir once || exit 139", keys={"warmupRuns": 1})
    run("harvest", *flags, *PRINTED_COST, status=1)
    assert [r["round"] for r in records("b") if r["status"] == "failed"] == [0]
    row = verdict(*GATE, status=4)
    assert row["metric"] == "cost" and "139" in row["reason"]


def test_a_side_that_always_crashes_is_an_error_in_junit():
    run("harvest", *sides(a="true", b="exit 139"), status=1)
    [case] = ElementTree.parse("r/verdict.xml").iter("testcase")
    assert [child.tag for child in case if child.tag != "properties"] == ["error"]


def test_resume_repeats_what_was_not_the_workloads_fault():
    flags = sides(a="true", b={"command": "true", "setup": "! mkdir once"}, runs=2)
    run("harvest", *flags, status=1)
    assert [r["failed_by"] for r in records("b")] == ["board", None]
    run("harvest", *flags, "-resume")
    assert [r["status"] for r in records()] == ["ok"] * 4


@pytest.mark.parametrize(
    "ending, flags, error",
    [
        ("exit 3", [], "exit status 3"),
        ("kill -KILL $$", [], "Killed"),
        ("sleep 99", ["-timeout", 1], "timed out"),
    ],
)
def test_a_failed_workload_brings_its_captures_back(ending, flags, error):
    tracer = DATA / "tracer" / "version-1.bpt"
    line = f"cp {tracer} $BOARDPROF_OUTPUT; echo so far; echo trouble >&2; {ending}"
    flags = ["-target", "local", "-target-dir", "t", "-collect", "app", *flags]
    result = run("profile", *flags, "-out", "out", "--", "sh", "-c", line, status=1)
    assert error in result.stderr and "OutProfile" not in result.stdout
    files = {path.name.split(".", 2)[2]: path for path in Path("out").iterdir()}
    assert files.keys() == {"failed.bpt", "failed.out", "failed.stderr"}
    assert files["failed.bpt"].read_bytes() == tracer.read_bytes()
    assert files["failed.out"].read_text() == "so far\n"
    assert files["failed.stderr"].read_text().startswith("trouble\n")
    run("analyze", "-c", "show-spans", files["failed.bpt"])


def test_the_captures_of_a_failed_run_are_in_no_verdict():
    line = f"cp {DATA / 'tracer' / 'version-1.bpt'} $BOARDPROF_OUTPUT"
    flags = sides(a=line, b=f"{line}; ! mkdir once", board={"collect": ["app"]}, runs=2)
    run("harvest", *flags, status=1)
    failed = records("b")[0]
    assert (failed["captures"], failed["metrics"]) == (["b/command.001.failed.bpt"], {})
    assert Path("r", failed["captures"][0]).exists() and verdict()["runs_b"] == 1


# Libraries


@pytest.mark.parametrize(
    "board_sh, variant, expected",
    [
        (
            "dash",
            {"env": {"LD_PRELOAD": "/no/libfast.so"}},
            "LD_PRELOAD: /no/libfast.so is not on the",
        ),
        ("mksh", {"env": {"LD_PRELOAD": "libm.so.6 libfsat.so"}}, "libfsat.so cannot be loaded"),
        ("busybox", {"env": {"LD_LIBRARY_PATH": "lib:/opt/nwe"}}, "/opt/nwe is no directory"),
        ("mksh", {"env": {"LD_LIBRARY_PATH": "empty"}}, "empty holds no shared library"),
        ("dash", {"env": {"VK_ICD_FILENAMES": "~/icd.json"}}, "values of env are literal"),
        (
            "busybox",
            {"command": "env PATH=/opt/nwe:$PATH touch ran"},
            "PATH: /opt/nwe is no directory",
        ),
        ("dash", {"command": ["env", "A=b", "LD_LIBRARY_PATH=/no/a b", "true"]}, "/no/a b is no"),
        ("dash", {"command": "cd / && LD_PRELOAD=/no/x.so true 2>&-"}, "/no/x.so is not on"),
        ("dash", {"command": "nice sh -c 'LD_PRELOAD=/no/x.so true'"}, "/no/x.so is not on"),
    ],
    indirect=["board_sh"],
)
def test_a_mistyped_path_is_refused_before_any_run(variant, expected):
    Path("empty").mkdir(), Path("lib").mkdir(), Path("lib/libdriver.so.1").touch()
    flags = sides(command="touch ran", a={"env": {"LD_LIBRARY_PATH": "lib"}}, b=variant)
    assert expected in run("harvest", *flags, *GATE, status=1).stderr
    assert not Path("ran").exists()
    shown = run("harvest", *flags, "-check", status=1).stdout
    assert re.search(f"ok +libraries.*FAIL +libraries [^\n]*{re.escape(expected)}", shown, re.S)


def test_paths_that_are_sound_or_waived_are_let_through():
    library = compile_library("int nothing;", "lib/libdriver.so")
    shared = {"env": {"LD_LIBRARY_PATH": f"{library.parent}:/no/lib64"}}
    variants = {
        "named": {"env": {"LD_PRELOAD": library.name}},
        "made": {"env": {"LD_PRELOAD": "./later.so"}, "setup": f"cp {library} later.so"},
        "built": {"command": f"cp {library} own.so && LD_PRELOAD=./own.so true"},
        "worked-out": {"command": "D=lib; LD_LIBRARY_PATH=$D true"},
        "moved": {"command": "cd lib && true", "env": {"GST_PLUGIN_PATH": "../lib"}},
    }
    flags = sides(command="true", board=shared, runs=1, **variants)
    assert "/no/lib64 is no directory" in run("harvest", *flags).stderr

    flags = sides(command="true", runs=1, a={}, b={"env": {"LD_PRELOAD": "/no/lib.so"}})
    run("harvest", *flags, "-result-dir", "again", status=1)
    assert "/no/lib.so" in run("harvest", *flags, "-result-dir", "again", "-no-check").stderr


def test_a_preload_that_only_the_run_shows_to_be_missing_fails_it():
    said = run("harvest", *sides(a="true", b="true; LD_PRELOAD=/no/x.so env", runs=1), status=1)
    assert "ran without a library that LD_PRELOAD names: object '/no/x.so'" in said.stderr


def test_the_users_preload_comes_before_ours():
    source = """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        unsigned eglBindAPI(unsigned api) {
            fputs("warning: the user's EGL\\n", stderr);
            return ((unsigned (*)(unsigned))dlsym(RTLD_NEXT, "eglBindAPI"))(api);
        }"""
    preload = f"LD_PRELOAD={compile_library(source, 'lib/libshim.so')}"
    Path("eglretrace").write_text('#!/bin/sh\nexec ./user "$@"')
    Path("eglretrace").chmod(0o755)
    user = "unsigned eglBindAPI(unsigned); int main(void) { return !eglBindAPI(0x30A0) || "
    user += '__builtin_puts("Rendered 1 frames in 1 secs, average of 1 fps") < 0; }'
    subprocess.run(["cc", "-xc", "-", "-o", "user", "-lEGL"], input=user.encode(), check=True)
    flags = ["-target", "local", "-target-dir", "t", "-passes", "fps", "-env", preload]
    assert "the user's EGL" in run("profile", *flags, "-replayer", "./eglretrace", ES2).stderr


# stderr


@each_shell
def test_stderr_is_kept_and_what_matters_is_shown_once():
    noise = "seq 20000 >&2"
    b = f"echo 'MESA: error: no driver, falling back' >&2; {noise}; echo 'last words' >&2"
    said = run("harvest", *sides(a="echo '3 passed, 0 failed, 0 errors' >&2", b=b, runs=2)).stderr
    assert said.count("stderr: ") == 1 and "stderr: MESA: error: no driver" in said
    kept = Path("r", *records("b")[1]["attachments"]).read_text()
    assert kept.startswith("MESA: error") and kept.endswith("20000\nlast words\n")
    assert "\n[...]\n" in kept and len(kept) < 33000
    assert Path("r/a/command.001.stderr").read_text() == "3 passed, 0 failed, 0 errors\n"


def test_a_replay_keeps_its_stderr_in_its_profile():
    board = device(HERE, profCommand=f"echo 7: warning: odd call >&2; {rendered()} > [[prof-file]]")
    result = run("profile", *save(board), make_trace())
    [profile] = Path("out").iterdir()
    assert "odd call" in result.stderr and "STDERR: 7: warning: odd call\n" in profile.read_text()


# What is sure to fail


@pytest.mark.parametrize(
    "keys, flags, status, expected",
    [
        ({"metric": "elapsed_ms"}, [], 1, "did you mean elapsed_ns?"),
        ({"metric": "watts"}, [], 1, "they have elapsed_ns"),
        ({"metric": "energy_j:hwmon0"}, [], 1, "it needs -collect sensors"),
        ({}, ["-runs", 3000], 2, "up to 2000 a side"),
    ],
)
def test_what_is_sure_to_fail_is_refused_before_any_run(keys, flags, status, expected):
    flags = [*sides(a="touch ran", b="touch ran", keys=keys), *flags]
    for more in [], ["-check"]:
        assert expected in run("harvest", *flags, *more, status=status).stderr
    assert not Path("ran").exists() and not Path("r").exists()


@pytest.mark.parametrize(
    "content", [b"notes\n" * 99, b"at home\n" * 99, b"\x7fELF\2\1\1" + bytes(999), bytes(999)]
)
def test_a_file_that_is_no_trace_is_refused_before_any_run(content):
    Path("bad.trace").write_bytes(content)
    board = {"passes": ["fps"], "replayer": "touch ran; eglretrace"}
    flags = [*sides(a={}, b={}, board=board, runs=1), *GATE, ES2, "bad.trace"]
    assert "bad.trace is no trace" in run("harvest", *flags, status=1).stderr
    assert not Path("ran").exists()
    said = run("profile", "-target", "local", "-target-dir", "t", "bad.trace", status=1).stderr
    assert "bad.trace is no trace" in said and not Path("t").exists()


def test_a_variant_without_a_command_is_named():
    assert "b has no command" in run("harvest", *sides(a="true", b={}), status=1).stderr


@pytest.mark.parametrize("name", ["bench.tracer", "my.trace.sh", "a.trace/bench"])
def test_a_command_with_trace_in_its_name_is_a_command(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("#!/bin/sh\ntouch ran")
    Path(name).chmod(0o755)
    run("profile", "-target", "local", "-target-dir", "t", "--", f"./{name}")
    assert Path("ran").exists()


# -resume


@pytest.mark.parametrize(
    "board, keys, named",
    [
        ({"ftraceEvents": ["irq"]}, {}, "ftraceEvents"),
        ({"ftraceBufferKiB": 64}, {}, "ftraceBufferKiB"),
        ({"gstreamerPlugin": "other.so"}, {}, "gstreamerPlugin"),
        ({"env": {"API_TOKEN": "another one"}}, {}, "env"),
        ({"targetTraceDir": "elsewhere"}, {}, "targetTraceDir"),
        ({}, {"delay": 1}, "delay"),
        ({}, {"warmupRuns": 1}, "warmupRuns"),
        ({"timeout": 60, "gstreamerPlugin": "copy.so"}, {"sameWithinPercent": 5}, None),
    ],
)
def test_resume_names_the_setting_that_has_changed(board, keys, named):
    for name, content in dict(plugin="one", copy="one", other="two").items():
        Path(f"{name}.so").write_text(content)
    first = {"gstreamerPlugin": "plugin.so", "env": {"API_TOKEN": "the first one"}}
    run("harvest", *sides(a="true", board=first, runs=1))
    flags = sides(a="true", board=first | board, keys=keys, runs=1)
    said = run("harvest", *flags, "-resume", status=1 if named else 0).stderr
    assert not named or f"of a have changed: {named}. Restore" in said


def replays(**keys):
    board = {"profCommand": f"echo >>log; {rendered()} > [[prof-file]]"}
    return sides(a={}, b={}, board=board, keys={"traces": [str(make_trace())]}, **keys)


@pytest.mark.parametrize("left", [0, 20, -1])
def test_resume_repeats_a_run_whose_file_is_cut_short(left):
    run("harvest", *replays(runs=1))
    profile = Path("r/b/a.trace.001.prof")
    profile.write_bytes(profile.read_bytes()[:left])
    assert "is cut short" in run("harvest", *replays(runs=1), "-resume").stderr
    assert Path("log").read_text() == "\n" * 3


def test_a_large_directory_is_not_written_anew_for_each_run():
    flags = sides(a=f"echo >>log; [ $(wc -l <log) != 4 ] || {{ {until('false')}; }}", runs=1)
    run("harvest", *flags)
    saved = manifest()
    saved["runs"] = [{**saved["runs"][0], "round": n} for n in range(1, 1001)]
    Path("r/manifest.json").write_text(json.dumps(saved | {"rounds": 1000}))

    with Background("harvest", *flags, "-resume", "-runs", 1004) as harvest:
        wait_for(lambda: Path("log").read_text() == "\n" * 4, "the third new run")
        harvest.finish(-9, send=signal.SIGKILL)
    journal = Path("r/manifest.journal")
    assert len(records()) == 1000
    assert [json.loads(line)["round"] for line in journal.open()] == [1001, 1002]

    journal.write_text(journal.read_text() * 2 + '{"workload": "torn')
    assert "has 1002 finished runs" in run("harvest", *flags, "-resume", "-runs", 1004).stderr
    assert [record["round"] for record in records()] == list(range(1, 1005))
    assert not journal.exists()


def test_a_directory_of_version_1_resumes():
    """The sample was made by the first release: see its README."""
    shutil.copytree(DATA / "resume-v1", ".", dirs_exist_ok=True)
    before = records()
    assert [r["status"] for r in before].count("failed") == 2
    cut = Path("r/a/a.trace.002.prof")
    cut.write_text(cut.read_text()[:20])
    Path("mended").touch()

    said = run("harvest", "-config", "config.json", "-resume", status=1).stderr
    assert "1 earlier run failed" in said and "a.trace.002.prof is cut short" in said
    outcomes = {(r["side"], r["round"]): r["failed_by"] for r in records()}
    assert outcomes == {(s, n): None for s in "ab" for n in (1, 2, 3)} | {("b", 1): "workload"}
    assert Path("log").read_text().split() in (["a", "b"], ["b", "a"])
    assert "hunter2" not in Path("r/manifest.json").read_text()
    assert "hunter2" not in Path("r/report.html").read_text()

    shutil.copytree(DATA / "resume-v1", ".", dirs_exist_ok=True)
    changed = run("harvest", "-config", "config.json", "-resume", "-env", "X=1", status=1)
    assert "have changed" in changed.stderr


# Secrets

SECRETS = {"API_TOKEN": "hunter2 'a'", "db_password": "hunter2-b", "AWS_ACCESS_KEY_ID": "hunter2-c"}
HARMLESS = {"MAX_TOKENS": "128", "KEY_FRAMES": "30", "XAUTHORITY": "/tmp/x", "PASS_COUNT": "2"}


def test_secrets_reach_the_workload_and_no_file_or_message():
    line = (
        "MY_SECRET='hunter2 d' true rtsp://me:hunter2-e@camera/ pass=2; "
        "api_key=hunter2-f sh -c 'echo error: $api_key >&2'; "
        'echo "$API_TOKEN" >got; echo "error: bad $db_password" >&2; '
        f"{rendered()} > [[prof-file]]"
    )
    board = {"profCommand": line, "env": SECRETS | HARMLESS}
    failing = {"env": {"FAILS": "1"}, "command": f"{line}; ! mkdir once"}
    flags = sides(a={}, b=failing, board=board, runs=2, keys={"traces": [str(make_trace())]})
    result = run("harvest", *flags, "-verbose", status=1)
    run("analyze", "-c", "report r/page.html", "r/a/a.trace.001.prof")

    assert Path("got").read_text() == "hunter2 'a'\n"
    assert "hunter2" not in result.stdout + result.stderr + everything_in("r")
    expected = [f"{name}=***" for name in SECRETS] + [f"{n}={v}" for n, v in HARMLESS.items()]
    assert records("a")[0]["env"] == expected
    assert "MY_SECRET=*** true rtsp://me:***@camera/ pass=2;" in records("a")[0]["commands"][0]


def test_a_secret_is_in_no_argument_list_on_the_board():
    flags = ["-target", "local", "-target-dir", "t", "-env", "API_TOKEN=hunter2", "-out", "out"]
    run("profile", *flags, "--", "sh", "-c", "cat /proc/$PPID/cmdline; env | grep -c ^API_TOKEN")
    [output] = Path("out").iterdir()
    assert "hunter2" not in output.read_text() and output.read_text().endswith("1\n")


@pytest.mark.parametrize(
    "collector, capture, command",
    [
        (None, "apitrace/gears.both.txt", "verdict"),
        ("app", "tracer/version-1.bpt", "verdict"),
        ("frames", "frames/mesa-overlay.csv", "verdict"),
        ("ftrace", "sched/hog.v7z.dat", "verdict task=hog"),
        ("gstreamer", "gstreamer/tee.bpt", "verdict"),
    ],
)
def test_no_metric_that_a_capture_gives_is_refused(collector, capture, command):
    shown = run("analyze", "-format=json", "-c", command, DATA / capture, DATA / capture).stdout
    given = {row["metric"].split(":")[0] for row in json.loads(shown)["tables"]["verdict"]}
    board = {"collect": [collector]} if collector else {}
    keys = {"metric": "?", **({"command": "true"} if collector else {"traces": [str(ES2)]})}
    said = run("harvest", *sides(a={}, b={}, board=board, keys=keys), status=1).stderr
    assert given and given <= set(said.split("they have ")[1].strip().split(", "))


def test_a_metric_of_a_pass_that_is_not_run_is_refused():
    keys = {"metric": "cpu_total_ns", "traces": [str(ES2)]}
    flags = sides(a={}, b={}, board={"passes": ["fps", "gpu"]}, keys=keys)
    assert "no run on a can have" in run("harvest", *flags, status=1).stderr
