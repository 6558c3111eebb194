"""Follows docs/extending.md: its examples are linked into copies of the programs, and used."""
import json
import re
import shlex
import subprocess
from pathlib import Path

from support.lab import HERE, device, lab, save
from support.programs import BIN, BUILD, ROOT, run

EXAMPLES = re.findall(r"^```c\n(.*?)^```", (ROOT / "docs/extending.md").read_text(), re.M | re.S)


def extend(program, kind, table):
    """A copy of the program, with the example of `kind` as a row of the table in that file."""
    (example,) = [text for text in EXAMPLES if f"\nconst struct {kind} " in text]
    name = re.search(rf"^const struct {kind} (\w+)", example, re.M)[1]
    Path("example.c").write_text(example)
    rows, count = re.subn(
        rf"^.* {kind}s\[\] = {{",
        rf"extern const struct {kind} {name};\n\g<0> &{name},",
        (ROOT / table).read_text(),
        flags=re.M,
    )
    assert count == 1
    Path("table.c").write_text(rows)
    needed = subprocess.check_output(["readelf", "-d", BIN / program], text=True)
    objects = [BUILD / f"obj/cmd/{program}/{c.stem}.o" for c in ROOT.glob(f"cmd/{program}/*.c")]
    command = [
        *shlex.split((BUILD / "flags").read_text()),
        "-Werror",
        "-o",
        Path(program).absolute(),
    ]
    command += [
        *(path.absolute() for path in Path().glob("*.c")),
        *objects,
        BUILD / "libboardprof.a",
        "-liberty",
    ]
    command += [f"-l:{library}" for library in re.findall(r"library: \[(lib.*)\]", needed)]
    subprocess.run(command, cwd=ROOT, check=True)
    return Path(program).absolute()


def test_a_new_format_gets_commands_and_verdicts():
    analyze = extend("analyze", "format", "lib/formats/format.c")
    for side, ms in (("a", 10), ("b", 20)):
        Path(side).mkdir()
        for index in range(6):
            times = f"# frame times in ms\r\n{ms - 1}\r\n{ms + 1 + index / 100}\r\n"
            Path(side, f"{index}.txt").write_text(times)

    def tables(command, *operands):
        return json.loads(run(analyze, "-format=json", "-c", command, *operands).stdout)["tables"]

    (stats,) = tables("frame-stats", "a/0.txt")["frame_stats"]
    assert (stats["frames"], stats["fps"], stats["max_ns"]) == (2, 100, 11e6)
    assert tables("show-prof", "a/0.txt")["profiles"][0]["duration_ns"] == 20e6
    assert [point["duration_ns"] for point in tables("plot", "a/0.txt")["points"]] == [9e6, 11e6]
    run(analyze, "-c", "range 1-", "-c", "export e.json", "a/0.txt")
    events = json.loads(Path("e.json").read_text())["traceEvents"]
    assert [(e["ts"], e["dur"]) for e in events if e["ph"] == "X"] == [(9000, 11000)]
    tables("report r.md", "a/0.txt", "b/0.txt")
    assert "b/0.txt: 50.0 fps" in Path("r.md").read_text()
    rows = tables("verdict", "a", "b")["verdict"]
    found = {row["metric"]: (row["verdict"], round(row["change_pct"])) for row in rows}
    assert (found["fps"], found["frame_p50_ns"]) == (("worse", -50), ("worse", 100))
    refusal = run(analyze, "-c", "show-calls", "a/0.txt", status=1).stderr
    assert "0.txt is a log of frames; try frame-stats" in refusal


def test_a_new_runner_gets_rounds_and_a_verdict_in_its_direction():
    harvest = extend("harvest", "runner", "lib/run/runner.c")
    Path("bench.trace").write_text("#!/bin/sh\necho >>log; echo Score: $SCORE.$(wc -l <log)")
    variants = [{"name": n, "env": {"SCORE": s}} for n, s in dict(old=200, new=100).items()]
    flags = save(lab(device(HERE), variants=variants, runs=6, resultDir="r"))
    shown = run(harvest, *flags, "-fail-above", 5, "bench.trace", status=3).stdout
    assert re.search(r"new is worse than old: score -(49|50)\.", shown)

    Path("bench.trace").write_text("#!/bin/sh\necho oops")
    assert "no score" in run(harvest, "-target", "local", "bench.trace", status=1).stderr


def test_a_new_collector_wraps_the_command_in_a_pass_of_its_own():
    profile = extend("profile", "collector", "lib/run/collector.c")
    line = "grep TracerPid /proc/self/status | cut -f2 >>tracers"
    run(profile, "-target", "local", "-collect", "syscalls", "--", "sh", "-c", line)
    (fetched,) = Path().glob("*.syscalls")
    assert "execve" in fetched.read_text()
    assert [pid != "0" for pid in Path("tracers").read_text().split()] == [True, False]
