"""The text of `perf script`, and folded stacks. What was read is seen by exporting it."""
import collections
import os
import re
from pathlib import Path

import pytest

from support.analysis import ask, failure
from support.programs import DATA, run, run_with_tsan, sample

SCRIPT = (DATA / "stacks" / "script.txt").read_text()
STACKS = {
    "app;main;read;do_syscall_64_[k]": 1000,
    "a 1 b: c 9 [3];(anonymous namespace)::Tile::operator();blend_[i];mix_[i]": 2000,
    r"\x23pool\x3b1;[unknown];[libgl.so.1];fs variant\x3b0 (whole)_[j]": 4000,
    "app;main;scale;mix_[i]": 8000,
    "app;main;read;schedule_[k]": 16000,
    "other;main;read;schedule_[k]": 32000,
}


def saved(text, name="in"):
    Path(name).write_bytes(text.encode())
    return name


def folded(path):
    """The weight of each stack, and what analyze said."""
    result = run("analyze", "-c", "export out.folded", path)
    stacks = collections.Counter()
    for line in Path("out.folded").read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        stacks[stack] += int(weight)
    return stacks, result.stdout + result.stderr


def functions(path):
    return {row["name"]: row for row in ask([path], "show-functions n=0")["tables"]["functions"]}


def test_cycles_are_read_before_other_counts_as_in_perf_data():
    events = "page-faults", "page-faults", "cycles"
    lines = [f"app 7 1.5: 9 {event}:\n\t10 in_{event} (/app)\n\n" for event in events]
    Path("in").write_text("".join(lines))
    assert folded("in")[0] == {"app;in_cycles": 9}


def test_script_with_awkward_names_records_and_two_events():
    stacks, said = folded(saved(SCRIPT))
    assert stacks == STACKS
    assert "nanoseconds" in said and "skipped" not in said
    assert "only the samples of cpu-clock are read, and not 1 of page-faults/period=50/" in said
    stacks, said = folded("in#page-faults")
    assert stacks == {"app;main;touch": 50} and "nanoseconds" not in said
    assert 'no samples of "cycles", but 1 of page-faults' in failure(["in#cycles"], "show-prof")

    found = functions("in")
    assert (found["mix"]["library"], found["mix"]["self_samples"]) == ("app", 2)
    assert found["(anonymous namespace)::Tile::operator()"]["library"] == "app"


TIME, PERIOD = r" +\d+\.\d+:", r" +\d+(?= +(cpu-clock|page-faults))"


@pytest.mark.parametrize(
    "edits, counts_only",
    [
        ([("\n", "\r\n"), ("\t", "    "), (r"\s+\Z", "")], False),
        ([(r"(?m)^(\t.*\n)", r"\1  app.c:12\n"), (r"(\d\d) \[0", r"70/\1 [0")], False),
        ([(r"(\[00\d\])", r"\1 U   ")], False),
        ([(TIME, ""), (r"\+0x\w+", "")], False),
        ([(TIME, ""), (PERIOD, "")], True),
    ],
    ids=["pasted", "srcline", "misc", "no time", "no period"],
)
def test_script_with_other_fields(edits, counts_only):
    text = SCRIPT
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text)
    stacks, said = folded(saved(text))
    assert stacks == (dict.fromkeys(STACKS, 1) if counts_only else STACKS)
    assert ("nanoseconds" in said) != counts_only and "skipped" not in said


def test_script_without_call_graphs_is_not_taken_for_a_kernel_trace():
    line = "%16s %5d [001]  1.%06d:    250000 cpu-clock:u:      55db21801512 %s (/opt/app)\n"
    lines = [line % ("a 1 b: c", 7, 1, "f+0x1"), line % ("fourteen bytes", 8, 2, "g::h() const")]
    assert folded(saved("".join(lines * 2)))[0] == {
        "a 1 b: c;f": 500000,
        "fourteen bytes;g::h() const": 500000,
    }


def test_script_of_the_scheduler_stays_a_kernel_trace_beside_samples():
    switch = (
        "a %d [000] 1.00%d000: sched:sched_switch: prev_comm=a prev_pid=%d prev_prio=120"
        " prev_state=S ==> next_comm=a next_pid=%d next_prio=120\n"
    )
    clock = "a 7 [000] 1.000000: 1000 cpu-clock:      55db21801512 f+0x1 (/opt/app)\n"
    path = saved(clock + switch % (7, 1, 7, 8) + switch % (8, 2, 8, 7))
    assert ask([path], "show-tasks")["tables"]["tasks"]


def test_script_of_many_chunks_with_damage():
    """Line numbers stay true where known callers are skipped."""
    whole = SCRIPT * 400
    damage = "Segmentation fault\n\t 2020 main (/opt/app)\n\n"
    stacks, said = folded(saved(whole + damage + SCRIPT[: SCRIPT.index("libc.so")]))
    assert stacks == {stack: 400 * weight for stack, weight in STACKS.items()}
    line = len(whole.splitlines()) + 1
    assert f"in:{line}: skipped 2 lines" in said and "cut off" in said
    four = {**os.environ, "BOARDPROF_THREADS": "4"}
    run_with_tsan("analyze", "-c", "export four.folded", "in", env=four)
    assert Path("four.folded").read_text() == Path("out.folded").read_text()

    error = failure([saved(SCRIPT + "noise\n" * 99)], "show-prof")
    assert f'not understood; the first is line {SCRIPT.count(chr(10)) + 1}: "noise"' in error
    assert "holds no samples" in failure([saved(SCRIPT[: SCRIPT.index("app  ")])], "show-prof")
    deep = "app 7 1.0: 1 cpu-clock:\n" + "\t 1 f (/a)\n" * 65537
    assert "in:65538: a stack of more than 65536 frames" in failure([saved(deep)], "show-prof")


def test_folded_round_trip_keeps_every_name():
    names = [r"two\x0alines", r"pool\x201", r"a_\x5bk]", r"back\x5cx41", r"C:\dir", "[[vdso]]"]
    expected = {**STACKS, **{f"main;{name}": 7 for name in names}}
    text = "".join(f"{stack} {weight}\n" for stack, weight in expected.items())
    expected["main;[vdso]"] = expected.pop("main;[[vdso]]")
    stacks, said = folded(saved(text))
    assert stacks == expected and "nanoseconds" not in said

    found = functions("in")
    assert {"two\nlines", "pool 1", "a_[k]", r"back\x41", "#pool;1"} <= set(found)
    assert found["schedule"]["library"] == "[kernel]"
    assert found["schedule"]["self_ns"] is None
    assert "ends in .folded" in failure(["in"], "export out.json")
    frames = DATA / "frames" / "replay.v1.prof"
    assert "needs a recording of stacks" in failure([frames], "export frames.folded")


def test_folded_weights():
    stacks, said = folded(saved("# by hand\r\n\r\na;b 2\r\na;thread 3\t1.5\r\nwhat\r\na;b 1e1"))
    assert stacks == {"a;b": 12000, r"a;thread\x203": 1500}
    assert "thousandths" in said and "in:5: skipped 1 line" in said

    stacks, said = folded(saved("a;b 1 20\na;gone 3 0\n"))
    assert stacks == {"a;b": 20} and "in#before in#after" in said
    assert folded("in#before")[0] == {"a;b": 1, "a;gone": 3}
    assert "in:2: it has weights that add up" in failure([saved("a;b 1\na 1e30\n")], "show-prof")


TILE, FILL, JIT = ("(anonymous namespace)::Tile::operator()", "Grid<float, 4>::fill", "fs variant")
LIBRARIES = "swrast_dri.so", "[kernel]", "[generated]", "libc.so.6"
NAMES = {"scale": 31, TILE: 30, FILL: 23, JIT + ";0 (whole)": 12}


@pytest.mark.parametrize(
    "name, samples, own",
    [
        ("a/run1.txt.zst", 974, {"clip_edges": 45, "shade_pixels": 304, "walk_tree": 86}),
        ("text/names.txt", 112, NAMES),
        ("text/pidtid-srcline.txt.zst", 112, NAMES),
        ("text/old.txt.zst", 112, NAMES),
        ("text/flat.txt", 103, {"scale": 29, TILE: 26, FILL: 25, JIT + ";0 (whole)": 7}),
        ("text/inlined.txt.zst", 111, {"scramble": 39, TILE: 15, "scale": 15, FILL: 13}),
        ("text/two-events.txt.zst", 110, {}),
        ("text/lost.txt.zst", 1852, {"clip_edges": 86, "shade_pixels": 594, "walk_tree": 167}),
        ("text/llvmpipe-fp.txt.zst", 488, dict(zip(LIBRARIES, (182, 104, 92, 43)))),
        ("text/llvmpipe-dwarf.txt.zst", 452, dict(zip(LIBRARIES, (176, 87, 78, 36)))),
    ],
)
def test_real_scripts_give_the_counts_of_perf(name, samples, own):
    answer = ask([sample("stacks/" + name)], "show-functions n=0")
    rows = answer["tables"]["functions"]
    assert sum(row["self_samples"] for row in rows) == samples
    key = "library" if "llvmpipe" in name else "name"
    assert {n: sum(row["self_samples"] for row in rows if row[key] == n) for n in own} == own
    assert (rows[0]["self_ns"] is None) == ("old" in name)
    assert "skipped" not in str(answer["notes"])


def test_real_script_folds_as_stackcollapse_perf_does():
    ours = folded(sample("stacks/a/run1.txt.zst"))[0]
    theirs = folded(sample("stacks/run1.folded"))[0]
    assert sum(theirs.values()) == 974974974
    assert {stack.replace("_[k]", ""): weight for stack, weight in ours.items()} == theirs
