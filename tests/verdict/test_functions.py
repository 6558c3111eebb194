"""Time by function, and the function behind a difference. The rule's error rates are in unit/."""
import random
import re
import shutil
from pathlib import Path

import pytest

from support import sched
from support.analysis import ask, ask_all, failure, pick, text
from support.programs import DATA, run, sample
from support.results import profiled, rendered, write_results
from support.verdicts import WOBBLE, said, timed

MS = 10**6
RUNS = 6
GAME = {
    "main;draw;shade": 300,
    "main;draw;libdrv.so.1`draw_vbo": 100,
    "main;draw;libdrv.so.1`draw_vbo;libdrv.so.1`validate": 50,
    "main;physics": 200,
    "main;audio": 100,
}
VALIDATE = "main;draw;libdrv.so.1`draw_vbo;libdrv.so.1`validate"


def stacks_text(counts, period=MS, program="game", **facts):
    """A file of stacks from {"caller;LIBRARY`callee": ms}. A frame without a name has none."""
    lines = ["boardprof-stacks 1", "event cpu-clock", "in_ns 1"]
    lines += [f"{key} {round(value)}" for key, value in facts.items()]
    lines += ["library", f"function thread 0 {program}", "0 0"]
    number = 0
    for stack, ms in counts.items():
        parent = 1
        for frame in stack.split(";"):
            library, name = frame.split("`") if "`" in frame else (program, frame)
            number += 1
            kind = "kernel" if library == "[kernel]" else "user"
            lines += [f"library {library}", f"function {kind} {number} {name}".rstrip()]
            lines.append(f"{parent} {number}")
            parent = number + 1
        samples = round(ms * MS / period)
        lines[-1] += f" {samples} {samples * period}"
    return "\n".join([*lines, f"end {number + 1}\n"])


def noisy(counts, seed):
    draw = random.Random(seed).uniform
    return {stack: ms * draw(0.98, 1.02) for stack, ms in counts.items()}


def side(counts, seconds, seed, beside=(), **facts):
    """Timed runs of a command, each with its stacks."""
    return [
        {
            **timed(seconds * WOBBLE[(n + seed) % len(WOBBLE)]),
            "texts": [*beside, stacks_text(noisy(counts, 10 * seed + n), **facts)],
        }
        for n in range(RUNS)
    ]


def case(b, seconds=None, a=GAME, of_a=None, **of_b):
    """A run is as long as its CPU time, unless `seconds` says otherwise of B."""
    return {
        "A": side(a, sum(a.values()) / 1000, 1, **of_a or {}),
        "B": side(b, seconds or sum(b.values()) / 1000, 2, **of_b),
    }


def replace(counts, old, new):
    result = {}
    for stack, ms in counts.items():
        result[stack.replace(old, new)] = result.get(stack.replace(old, new), 0) + ms
    return result


def without(counts, stack):
    return {key: ms for key, ms in counts.items() if key != stack}


def explain_each(cases, command="explain"):
    """{workload: (its sentences, its rows of causes)}"""
    results = write_results(Path("results"), cases)
    answer = ask([results], command)
    sentences, names = {}, iter(cases)
    for note in answer["notes"]:
        if note.startswith(("B is ", "B against ")):
            name = next(names)
        sentences[name] = sentences.get(name, "") + note + "\n"
    rows = answer["tables"]["causes"]
    return {name: (sentences[name], [r for r in rows if r["workload"] == name]) for name in cases}


def named(rows):
    return [row["name"] for row in rows if row["reason"] == "cause"]


SLOWED = {**GAME, VALIDATE: 130}


def test_self_total_callers_and_callees():
    stored = [DATA / "stacks/v1.stacks"]
    profile, functions, draw, worker, driver = ask_all(
        stored,
        "show-prof",
        "show-functions",
        "show-functions ^draw",
        "show-functions thread=worker",
        "show-functions library=driver s=total",
    )
    keys = "name", "library", "self_samples", "total_samples", "self_ns", "total_ns"
    assert pick(functions["tables"]["functions"], *keys) == [
        ("validate", "libdriver.so.1", 36, 60, 36 * MS, 60 * MS),
        ("[libdriver.so.1]", "libdriver.so.1", 20, 20, 20 * MS, 20 * MS),
        ("clamp", "game", 15, 15, 15 * MS, 15 * MS),
        ("draw(int; char\\)", "game", 14, 79, 14 * MS, 79 * MS),  # it is recursive
        ("[generated]", "[generated]", 7, 7, 7 * MS, 7 * MS),
        ("main", "game", 5, 90, 5 * MS, 90 * MS),
        ("fs variant", "[generated]", 3, 3, 3 * MS, 3 * MS),
    ]
    assert pick(draw["tables"]["callers"], "name", "samples") == [("main", 79)]
    callees = [("validate", 50), ("clamp", 15), ("(self)", 14)]
    assert pick(draw["tables"]["callees"], "name", "samples") == callees
    assert pick(worker["tables"]["functions"], "name", "self_pct") == [
        ("[generated]", 70),
        ("fs variant", 30),
    ]
    assert pick(driver["tables"]["functions"], "total_samples") == [(60,), (20,)]
    keys = (
        "samples",
        "lost_samples",
        "cpu_ns",
        "frames",
        "threads",
        "rooted_pct",
        "kernel_hidden",
    )
    assert pick(profile["tables"]["profiles"], *keys) == [(100, 1, 103 * MS, 10, 2, 90, True)]
    for hint in (
        "20.0% is in code of libdriver.so.1",
        "7.0% is in generated",
        "paranoid=1",
    ):
        assert hint in said(functions)
    assert "did you mean validate?" in failure(stored, "show-functions function=validat")
    assert "there are game" in failure(stored, "show-functions thread=nobody")


def test_an_escaped_zero_does_not_cut_a_name_short():
    text = (DATA / "stacks/v1.stacks").read_text()
    Path("x.stacks").write_text(text.replace("2 validate", r"2 valid\x00ate"))
    rows = ask(["x.stacks"], "show-functions")["tables"]["functions"]
    assert r"valid\x00ate" in [row["name"] for row in rows]


def test_a_file_may_have_been_through_an_editor():
    stored = DATA / "stacks/v1.stacks"
    Path("v1.stacks").write_text(stored.read_text().replace("\n", " \r\n"), "utf-8-sig")
    rows = ask([stored, "v1.stacks"], "show-functions")["tables"]["functions"]
    assert pick(rows[::2], "name", "library", "self_ns") == pick(
        rows[1::2], "name", "library", "self_ns"
    )


def test_hints_on_a_poor_recording():
    facts = dict(lost=250, examined=750, rooted=30, user_ns=2000 * MS)
    Path("poor.stacks").write_text(stacks_text(GAME, **facts))
    Path("good.stacks").write_text(stacks_text(GAME, examined=750, rooted=740, user_ns=760 * MS))
    notes = ask(["poor.stacks", "good.stacks"], "show-functions")["notes"]
    assert [note.split(";")[0] for note in notes] == [
        "poor.stacks: 250 samples were lost, 25.0% of all",
        "poor.stacks: the samples add up to 1.0 s, but the CPU time was 2.0 s",
        "poor.stacks: only 4.0% of the stacks reach their root, so callers and totals are "
        "incomplete, though self times are right",
    ]
    assert "-stack-copies" in notes[2]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("stacks 1", "stacks 2", "1: it is of version 2"),
        ("end 11\n", "", "is cut off after line 35"),
        ("9 8 3 3000000\n", "", "35: it should have 11 nodes, and has 10"),
        ("9 8 3", "12 8 3", '35: expected the number of a node above, found "12 8'),
    ],
)
def test_a_damaged_file_is_refused(old, new, message):
    Path("x.stacks").write_text((DATA / "stacks/v1.stacks").read_text().replace(old, new))
    assert message in failure(["x.stacks"], "show-functions")


def test_the_cause_is_found_however_the_sides_were_recorded():
    system = dict(user_ns=750 * MS, system_ns=200 * MS)
    in_kernel = {**GAME, "main;[kernel]`copy_page": 200}
    stripped = replace(replace(SLOWED, "`validate", "`"), "`draw_vbo", "`")
    half_the_frames = {stack: ms / 2 for stack, ms in {**GAME, VALIDATE: 800}.items()}
    cases = {
        "plain": case(SLOWED),
        "versions": case(replace(SLOWED, "libdrv.so.1", "libdrv-24.2.so")),
        "renamed library": case(replace(SLOWED, "libdrv.so.1", "slow.so")),
        "copies": case(replace(SLOWED, "validate", "validate.isra.0.cold")),
        "rates": case(SLOWED, period=MS // 4),
        "lost": case({stack: ms / 2 for stack, ms in SLOWED.items()}, 0.83, lost=415),
        "kernel hidden": case(SLOWED, 1.03, in_kernel, system, kernel_hidden=1, **system),
        "kernel unknown": case(SLOWED, 1.03, in_kernel, kernel_hidden=1),
        "stripped": case(stripped),
        "few samples": case({**SLOWED, "main;z.so`": 9}, a={**GAME, "main;z.so`crc": 1}),
        "renamed program": case(SLOWED, program="other"),
        "frames": case(
            {**half_the_frames, "main;load": 100},
            a={**GAME, "main;load": 100},
            of_a=dict(frames=100, fixed_duration=1),
            frames=50,
            fixed_duration=1,
        ),
    }
    answers = explain_each(cases)
    for name, (sentences, rows) in answers.items():
        expected = "libdrv.so.1" if name == "stripped" else "validate"
        truth = 750 * MS if name == "frames" else 80 * MS
        assert named(rows) == [expected] == [rows[0]["name"]], name
        assert rows[0]["significant"] and rows[0]["delta_ns"] == pytest.approx(
            truth, rel=0.05
        ), name
        assert rows[0]["low_ns"] < rows[0]["delta_ns"] < rows[0]["high_ns"], name
    assert "of the difference; called from draw_vbo." in answers["plain"][0]
    assert answers["stripped"][1][0]["kind"] == "library"
    assert "has names on A that it lacks on B" in answers["stripped"][0]
    assert "has names on" not in answers["few samples"][0]
    assert "both sides give it their system time" in answers["kernel hidden"][0]
    assert "left out on both sides" in answers["kernel unknown"][0]
    assert "scaled to the 100 of a run of A" in answers["frames"][0]


def test_what_is_significant_but_no_cause():
    caller = "main;draw;libdrv.so.1`draw_vbo"
    inlined = {**without(GAME, VALIDATE), caller: 150}
    cases = {
        "clock": case({stack: ms * 1.2 for stack, ms in GAME.items()}),
        "inlined": case(inlined),
        "not inlined": case(GAME, a=inlined),
        "renamed": case(replace(GAME, "physics", "physics2")),
        "faster": case({**GAME, "main;physics": 100}, 1.5),
        "tiny": case(SLOWED, 3),
        "same": case(GAME),
    }
    answers = explain_each(cases)
    for name, (sentences, rows) in answers.items():
        assert named(rows) == [] and " adds " not in sentences, name
    reasons = [rows[0]["reason"] for _, rows in answers.values()]
    assert reasons == ["alike", "moved", "moved", "moved", "opposite", "minor", "noise"]
    assert "No function stands out: the time grew throughout" in answers["clock"][0]
    assert "only moved between validate and draw_vbo" in answers["inlined"][0]
    for name in "faster", "tiny":
        assert "CPU time does not account" in answers[name][0]
        assert "add -collect ftrace" in answers[name][0]
    assert "No function's change is significant." in answers["same"][0]
    assert "would settle it" in answers["same"][0]


def test_causes_beside_other_changes():
    inlined = {**without(GAME, VALIDATE), "main;draw;libdrv.so.1`draw_vbo": 150}
    tick = "main;[kernel]`timer"
    small = {f"main;libm.so`f{n}": 2 for n in range(60)}
    cases = {
        "not inlined, and slower": case(SLOWED, a=inlined),
        "new": case({**GAME, "main;draw;libhook.so`hook": 90}),
        "two": case({**GAME, "main;draw;shade": 450, "main;physics": 300}),
        "only one": case({"main": 900, tick: 90}, a={"main": 500, tick: 50}),
        "hottest": case({**GAME, "main;draw;shade": 400, "main;audio": 80}),
        "better": case(GAME, a=SLOWED),
        "kernel": case(
            GAME,
            0.95,
            of_a=dict(kernel_hidden=1, user_ns=750 * MS, system_ns=MS),
            kernel_hidden=1,
            user_ns=750 * MS,
            system_ns=200 * MS,
        ),
        "spread": case({**GAME, **{stack: 5 for stack in small}}, a={**GAME, **small}),
        "busy": {"A": side(GAME, 3, 1), "B": side(SLOWED, 3.32, 2)},
    }
    answers = explain_each(cases)
    assert [named(rows) for _, rows in answers.values()] == [
        ["validate"],
        ["hook"],
        ["shade", "physics"],
        ["main"],
        ["shade"],
        ["validate"],
        ["[kernel]"],
        [],
        ["validate"],
    ]
    assert "which only moved from draw_vbo" in answers["not inlined, and slower"][0]
    assert "It was seen on B alone." in answers["new"][0]
    assert "validate in libdrv.so.1 saves" in answers["better"][0]
    assert "Code in libm.so adds 180.0 ms a run" in answers["spread"][0]
    assert "does not account" not in answers["busy"][0]
    assert "of the difference in CPU time" in answers["busy"][0]


def test_stripped_builds_of_different_names_are_one_program():
    sides = case({"libc.so.6`start;": 580}, a={"libc.so.6`start;": 500}, program="b" * 20)
    for record in sides["B"]:
        record["texts"] = [record["texts"][0].replace("0 " + "b" * 20, "0 " + "b" * 15)]
    sentences, rows = explain_each({"": sides})[""]
    assert len(rows) == 1 and rows[0]["delta_ns"] == pytest.approx(80 * MS, rel=0.1)
    assert "moved" not in sentences


def test_a_thread_that_spins_is_not_taken_for_the_cause():
    def beside(counts, poll_ms, seconds, seed):
        return side({**counts, "start_thread;poll": poll_ms}, seconds, seed)

    cases = {
        name: {"A": beside(GAME, a_ms, 0.75, 1), "B": beside(counts, b_ms, seconds, 2)}
        for name, counts, a_ms, b_ms, seconds in [
            ("sleeps", GAME, 750, 950, 0.95),
            ("works", {**GAME, VALIDATE: 250}, 750, 950, 0.95),
            ("outgrows", GAME, 300, 950, 0.95),
        ]
    }
    answers = explain_each(cases)
    assert [named(rows) for _, rows in answers.values()] == [["poll"], ["validate"], ["poll"]]
    assert ["only spin" in sentences for sentences, _ in answers.values()] == [True, False, False]
    leads = [note for note in ask(["results"], "verdict")["notes"] if "is worse than" in note]
    assert sorted(lead.partition("mostly in ")[2] for lead in leads) == ["", "poll.", "validate."]


def test_shares_say_what_they_are_of():
    many = {f"main;f{n}": 2 for n in range(150)}
    scattered = case(SLOWED)
    for record, seconds in zip(scattered["B"], (0.9, 1.05, 0.8, 1, 0.85, 0.95)):
        record["metrics"] = timed(seconds)["metrics"]
    cases = {
        "scattered": scattered,
        "replaced": case({**GAME, "main;draw;shade": 200, "main;physics": 400, VALIDATE: 90}),
        "everywhere": case({stack: 4 for stack in many}, a=many),
        "works": case(SLOWED),
        "also waits": case(SLOWED, seconds=0.88),
    }
    answers = explain_each(cases)
    # 80 ms of the 880 - 750
    basis = re.search(r"Shares are of the ([\d.]+) ms that a run takes", answers["also waits"][0])
    assert float(basis[1]) == pytest.approx(130, rel=0.05)
    assert re.search(r"validate .* 6\d% of the difference", answers["also waits"][0])
    assert "Shares are of" not in answers["works"][0] + answers["scattered"][0]
    assert "of the difference in CPU time" in answers["scattered"][0]
    assert named(answers["replaced"][1]) == ["physics", "validate"]
    assert answers["replaced"][0].count("of the difference") == 1
    assert "300.0 ms more in a run is spread over many" in answers["everywhere"][0]


def test_runs_that_a_timer_ended():
    """B takes twice as long for its work, so the same second holds half as much of the rest."""
    halved = {stack: ms / 2 for stack, ms in {**GAME, VALIDATE: 800}.items()}
    cases = {"scored": case(halved), "unknown": case(halved)}
    for name, sides in cases.items():
        for score, runs in zip((60, 30), sides.values()):
            for record, factor in zip(runs, WOBBLE):
                record["untimed"] = "a timer ended it"
                if name == "scored":
                    record["metrics"]["score"] = score * factor
                    record["higher_is_better"] = ["score"]
    answers = explain_each(cases)
    for name, truth in ("scored", 750), ("unknown", 350):
        assert named(answers[name][1]) == ["validate"]
        assert answers[name][1][0]["delta_ns"] == pytest.approx(truth * MS, rel=0.03)
    assert "compared for equal time" in answers["unknown"][0]


def kernel_trace(state, off_ms, name="game"):
    """The thread runs for 750 ms, with a pause in which it sleeps or is preempted."""
    names, back = {5: name}, 1000 * (400 + off_ms)
    lines = [
        sched.switch_line(0, 0, 9, "R", 5, names),
        sched.switch_line(400000, 0, 5, state, 9, names),
    ]
    lines += [sched.wakeup_line(back, 0, 5, name=name, by=9)] * (state == "S")
    lines += [
        sched.switch_line(back, 0, 9, "R", 5, names),
        sched.switch_line(back + 350000, 0, 5, "S", 9, names),
    ]
    return "# tracer: nop\n" + "".join(lines)


def test_a_kernel_trace_tells_of_waiting():
    cases = {
        state: case(
            GAME,
            1.05,
            of_a=dict(beside=[kernel_trace(state, 1)]),
            beside=[kernel_trace(state, 301)],
        )
        for state in "SR"
    }
    on_a, on_b = [kernel_trace("S", 200)], [kernel_trace("S", 500, "other")]
    cases["renamed"] = {
        "A": side(GAME, 0.95, 1, on_a),
        "B": side(GAME, 1.25, 2, on_b, program="other"),
    }
    answers = explain_each(cases, "explain by=function")
    assert "other is blocked 300.0 ms longer" in answers["renamed"][0]
    assert "waiting, which no sample shows" in answers["S"][0]
    assert "game is blocked 300.0 ms longer" in answers["S"][0]
    assert "game waits 300.0 ms longer for a CPU" in answers["R"][0]

    for name, off_ms in ("a", 1), ("b", 301):
        Path(name).mkdir()
        Path(name, "kernel.txt").write_text(kernel_trace("S", off_ms))
        Path(name, "run.stacks").write_text(stacks_text(GAME))
    explained, _ = ask_all(["a", "b"], "explain by=function", "report page.md")
    assert "game is blocked 300.0 ms longer" in said(explained)
    assert "Difference by function" in Path("page.md").read_text()


def test_a_replay_has_the_function_beside_the_call():
    def replays(counts, draw_ms, seed):
        return [
            {
                "texts": [
                    rendered(100 / (sum(counts.values()) / 1000) * WOBBLE[n + seed], 1),
                    profiled(50, [("glDrawArrays", draw_ms * MS), ("glClear", 90 * MS)]),
                    stacks_text(noisy(counts, 10 * seed + n), frames=100),
                ]
            }
            for n in range(RUNS)
        ]

    sides = {"A": replays(GAME, 150, 1), "B": replays(SLOWED, 230, 2)}
    results = [write_results(Path("results"), {"gears": sides})]
    verdict, by_library, functions = ask_all(
        results,
        "verdict html=page.html",
        "explain by=library",
        "show-functions function=validate",
    )
    assert [row["metric"] for row in verdict["tables"]["verdict"] if row["primary"]] == ["fps"]
    assert "mostly in validate." in verdict["notes"][0]
    assert "glDrawArrays adds 80.0 ms" in said(verdict)
    assert "validate in libdrv.so.1 adds" in said(verdict)
    assert "validate in libdrv.so.1 adds" in Path("page.html").read_text()
    causes = pick(verdict["tables"]["causes"], "kind", "name")
    assert {("call", "glDrawArrays"), ("function", "validate")} <= set(causes)
    assert pick(by_library["tables"]["causes"], "kind", "name")[0] == (
        "library",
        "libdrv.so.1",
    )
    means = {row["label"]: row["self_samples"] for row in functions["tables"]["functions"]}
    assert means == {"A": pytest.approx(50, abs=1), "B": pytest.approx(130, abs=2)}
    assert "validate" in "".join(text(["results/side1"], "show-functions"))


def test_stacks_alone_are_not_judged_if_recorded_unlike():
    for name, facts in ("a", {}), ("b", {"kernel_hidden": 1}):
        Path(name).mkdir()
        for n in range(RUNS):
            Path(name, f"{n}.stacks").write_text(stacks_text(noisy(GAME, n), **facts))
    result = run("analyze", "-fail-above", "5", "a", "b", status=4)
    assert "the kernel was sampled on a alone" in result.stdout
    Path("counts.folded").write_text("main;draw 5\nmain;physics 7\n")
    assert "record both in one way" in failure(["a/0.stacks", "counts.folded"], "explain")


def test_a_recording_and_its_copy_are_one_run():
    for name in "before", "after":
        shutil.copytree(DATA / "stacks" / name, name)
        ask([f"{name}/1.stacks"], f"export {name}/1.folded")
        shutil.copy(DATA / "stacks/script.txt", f"{name}/2.perf.txt")
    answer = ask(["before", "after"], "verdict")
    assert pick(answer["tables"]["verdict"], "runs_a", "runs_b", "verdict") == [(6, 6, "worse")]
    assert "mostly in validate_bindings" in said(answer)


def test_a_real_plant_has_the_interval_of_scipy():
    verdict, explained = ask_all([sample("stacks/a"), sample("stacks/b")], "verdict", "explain")
    assert "clip_edges in demo adds 49.7 ms a run (44.2 to 55.3)" in said(verdict)
    rows = explained["tables"]["causes"]
    keys = "kind", "name", "total_a_ns", "delta_ns", "low_ns", "high_ns", "caller"
    expected = (
        "function",
        "clip_edges",
        45545546,
        49716383,
        44156861,
        55275905,
        "draw_frame",
    )
    assert pick(rows, *keys)[0] == pytest.approx(expected, abs=2)
    assert [row["name"] for row in rows if row["significant"]] == ["clip_edges"]
    assert sum(row["delta_ns"] for row in rows) == pytest.approx(391 * 1001001 / 6, abs=100)
