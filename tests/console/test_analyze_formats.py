"""One console for all formats: every command is walked, and the same idea is spelt the same."""
import csv
import io
import json
import re
import shutil
from pathlib import Path

import numpy
import pexpect
import pytest

from support.analysis import ask, ask_all, failure, tables, text
from support.programs import BIN, DATA, run, sample

PAIRS = {
    "apitrace": ["apitrace/gears.both.txt", "apitrace/gears.cpu.txt"],
    "sched": ["sched/hog.v7z.dat", "sched/idle.v6.dat.xz"],
    "spans": ["spans/smt_trace_1xN.json.gz", "spans/smt_trace_NxN.json.gz"],
    "gstreamer": ["gstreamer/tee.bpt", "gstreamer/leaky.bpt"],
    "log": ["gstreamer/shark-all.log.zst", "gstreamer/tee.bpt"],
    "run": ["spans/run", "spans/run"],
    "results": ["results-v1"],
    "graph": ["gstreamer/shark-all.dot.zst"],
}
PAIRS = {kind: [DATA / name for name in names] for kind, names in PAIRS.items()}
CASES = [(kind, count) for kind, paths in PAIRS.items() for count in range(1, len(paths) + 1)]
FORMATS = ["apitrace", "sched", "spans", "gstreamer"]
RANKINGS = {
    "apitrace": ("show-calls", "calls", "name", "cpu_total_ns"),
    "sched": ("show-tasks", "tasks", "name", "cpu_total_ns"),
    "spans": ("show-spans", "spans", "name", "total_ns"),
    "gstreamer": ("show-elements", "elements", "element", "total_ns"),
}
TASKS = {"sched": "task=periodic", "run": "task=hog"}
# The original's commands show p1, and so do those that write or draw one capture.
OF_ONE = """show-calls call-stats list-calls show-frames show-frame-details plot-calls export
    graph""".split()
# By series, by side, by object; and recorded in only one of the samples.
UNLABELLED = ["plot", "verdict", "show-detections", "list-buffers"]


def piped(paths, commands, form="json"):
    """The console goes on after a command that fails."""
    result = run("analyze", "-format", form, *paths, input="\n".join(commands), status=None)
    assert result.returncode in (0, 1), result.stderr
    return result


def answers(paths, commands):
    return [json.loads(line) for line in piped(paths, commands).stdout.splitlines()]


def errors(answer):
    return [note for note in answer["notes"] if note.startswith("Error: ")]


def every_command(kind, paths):
    """What help offers, with the operands that it requires; and with each flag and choice."""
    names = [row["name"] for row in tables(paths, "help")["commands"]]
    names = [name for name in names if name not in ("quit", "swap-prof")]
    if kind == "results":  # what its runs recorded is known only when they are read
        for command in ("flame f.svg", "show-functions"):
            assert "record with -collect stacks" in failure(paths, command)
            names.remove(command.split()[0])
    values = {"FILE.html": "r.html", "FILE.json": "e.json", "task=PID|NAME": TASKS.get(kind)}
    plain, varied = [], []
    for name, answer in zip(names, answers(paths, [f"help {name}" for name in names]), strict=True):
        (usage,) = [note for note in answer["notes"] if note.split()[0] == name]
        words = [values.get(word, word) for word in usage.split() if word[0] != "["]
        words += {"plot-calls": ["f=glClear"], "verdict": [TASKS.get(kind, "")]}.get(name, [])
        plain.append(" ".join(words))
        varied += [f"{plain[-1]} {flag}" for flag in re.findall(r"\[([a-z]+)\]", usage)]
        for key, choices in re.findall(r"\[(\w+)=([a-z0-9]+(?:\|[a-z0-9]+)+)\]", usage):
            if name not in ("plot-latency", "plot-frame-time", "report"):
                varied += [f"{plain[-1]} {key}={choice}" for choice in choices.split("|")]
    return plain, varied


def check_rows(answer):
    for name, rows in answer["tables"].items():
        assert len({tuple(row) for row in rows}) <= 1 or name == "profiles", name
        for key, value in (item for row in rows for item in row.items()):
            assert re.fullmatch("[a-z][a-z0-9_]*", key)
            if key.endswith(("_ns", "_pct", "_bytes", "_hz")):
                assert value is None or type(value) in (int, float), (name, key, value)


def check_text_and_csv(paths, commands, found):
    shown = piped(paths, commands, "text").stdout
    assert not re.search(r"\b(nan|inf)\b|\(null\)|-0\.0\b", shown)
    cells = list(csv.reader(io.StringIO(piped(paths, commands, "csv").stdout)))
    rows = [row for answer in found for table in answer["tables"].values() for row in table]
    assert {tuple(row) for row in rows} <= set(map(tuple, cells))
    numbers = {str(value) for row in rows for value in row.values() if type(value) is int}
    assert numbers <= {cell for line in cells for cell in line}


@pytest.mark.parametrize("kind, count", CASES)
def test_every_command_that_help_offers_works(kind, count):
    paths = PAIRS[kind][:count]
    plain, varied = every_command(kind, paths)
    found = answers(paths, plain + varied)
    for command, answer in zip(plain + varied, found, strict=True):
        check_rows(answer)
        name = answer["command"]
        # A choice may lack what is asked for.
        for error in errors(answer):
            assert command in varied and re.search("; |, so ", error), (command, error)
        labels = {row.get("label") for rows in answer["tables"].values() for row in rows} - {None}
        if count == 2 and kind in FORMATS and labels and name not in OF_ONE + UNLABELLED:
            assert {label.split(":")[0] for label in labels} == {p.name for p in paths}, command
    quick = [c for c in plain + varied if not c.startswith(("report", "plot-")) and "s=" not in c]
    check_text_and_csv(paths, quick, [a for c, a in zip(plain + varied, found) if c in quick])


@pytest.mark.parametrize(
    "kind, count", [case for case in CASES if case[0] not in ("results", "graph")]
)
def test_a_range_with_next_to_nothing_in_it(kind, count):
    paths = PAIRS[kind][:count]
    plain, _ = every_command(kind, paths)
    stretch = "7" if kind == "apitrace" else "1ns-2ns"
    if kind == "run":
        (row, *_) = tables(paths, "range")["range"]
        stretch = f"{row['first_ns'] + 1}ns-{row['first_ns'] + 2}ns"
    commands = [f"range {stretch}", *(c for c in plain if not c.startswith(("verdict", "plot-")))]
    found = answers(paths, commands)
    assert not errors(found[0])
    for command, answer in zip(commands, found, strict=True):
        check_rows(answer)
        assert all("; " in error for error in errors(answer)), command
        assert any(answer["tables"].values()) or answer["notes"], command
        assert not any("match" in note for note in answer["notes"]), (command, answer["notes"])
    quick = [command for command in commands if not command.startswith("report")]
    check_text_and_csv(paths, quick, [a for c, a in zip(commands, found) if c in quick])
    outside = "range 900-" if kind == "apitrace" else "range 900s-"
    assert re.search("its last is|choose a range within", failure(paths, outside))


@pytest.mark.parametrize("kind", FORMATS)
def test_rankings_filter_sort_and_cut_alike(kind):
    command, table, name, total = RANKINGS[kind]
    options = ["s=total", "s=name", "s=count", "s=total n=2", "s=total f=^[a-z]*[eC]"]
    found = ask_all(PAIRS[kind][:1], *(f"{command} {option}" for option in options))
    whole, by_name, by_count, cut, filtered = (answer["tables"][table] for answer in found)
    assert [row[total] for row in whole] == sorted((row[total] for row in whole), reverse=True)
    assert [row[name] for row in by_name] == sorted(row[name] for row in whole)
    counts = [row.get("count", row.get("switches")) for row in by_count]
    assert counts == sorted(counts, reverse=True)
    assert cut == whole[:2]
    assert filtered == [row for row in whole if re.match("[a-z]*[eC]", row[name])] != whole
    assert 'unknown option "sort=total"' in failure(PAIRS[kind][:1], f"{command} sort=total")
    (nothing,) = answers(PAIRS[kind][:1], [f"{command} f=nosuch"])
    assert re.search("match.*; ", nothing["notes"][-1]), nothing


@pytest.mark.parametrize("kind", FORMATS)
def test_a_command_of_another_format_points_to_this_ones(kind):
    others = [RANKINGS[other][0] for other in FORMATS if other != kind]
    others = [name for name in others if (kind, name) != ("gstreamer", "show-tasks")]
    for name, answer in zip(others, answers(PAIRS[kind][:1], others), strict=True):
        (error,) = errors(answer)
        assert error.startswith(f"Error: {name} needs a") and PAIRS[kind][0].name in error
        assert error.endswith(f"; try {RANKINGS[kind][0]}")


@pytest.mark.parametrize(
    "kind, plot, samples",
    [
        ("apitrace", "", ("show-frames", "frames", "frame_ns")),
        ("sched", "periodic", ("list-latency periodic metric=wakeup", "samples", "duration_ns")),
        ("spans", "^dec$", ("list-spans ^dec$", "span_list", "duration_ns")),
        ("spans", "101 metric=latency", ("latency 101", "chain_frames", "end_to_end_ns")),
    ],
)
def test_plots_hold_the_samples_that_are_listed(kind, plot, samples):
    command, table, key = samples
    plots = [f"plot {plot} kind={how}" for how in ("time", "cdf", "histogram out=h.svg")]
    listed, *found = ask_all(PAIRS[kind][:1], command, *plots)
    values = sorted(row[key] for row in listed["tables"][table] if row[key] is not None)
    over_time, cdf, histogram = (answer["tables"]["points"] for answer in found)
    assert sorted(point["duration_ns"] for point in over_time) == values
    for point in cdf:
        under = sum(value <= point["duration_ns"] for value in values)
        assert point["under_pct"] == pytest.approx(100 * under / len(values))
    assert sum(point["count"] for point in histogram) == len(values)
    assert [path.name for path in Path().iterdir()] == ["h.svg"]


def test_a_pipeline_gets_a_bottleneck_percentiles_and_a_comparison():
    """What none of GstShark, TAPPAS and gst-instruments gives: a name, percentiles, two runs."""
    for name, step in ("a.log", 1000), ("b.log", 3000):
        now, costs, lines = 0, [10**7 + step * (i * 37 % 101) ** 2 for i in range(101)], []
        for cost in costs:
            for element, ns in ("cheap", 10**5), ("dear", cost):
                now += ns
                lines.append(
                    f"0:00:{now / 1e9:012.9f} 7 0x1 TRACE GST_TRACER :0:: proctime, "
                    f"element=(string){element}, time=(string)0:00:00.{ns:09};\n"
                )
        Path(name).write_text("".join(lines))
    commands = "show-elements dear p2", "bottleneck", "explain", "plot dear p2"
    elements, blamed, causes, plot = (a["tables"] for a in ask_all(["a.log", "b.log"], *commands))
    (row,) = elements["elements"]
    found = [row[f"{key}_ns"] for key in ("p50", "p95", "p99", "max")]
    assert found == pytest.approx(numpy.percentile(costs, [50, 95, 99, 100]), abs=1)
    assert row["mean_ns"] == round(numpy.mean(costs))
    assert [point["duration_ns"] for point in plot["points"]] == costs
    assert [(r["label"], r["element"]) for r in blamed["bottleneck"]] == [
        ("a.log", "dear"),
        ("b.log", "dear"),
    ]
    cause = causes["causes"][0]
    assert (cause["name"], cause["delta_ns"]) == ("dear", 2000 * sum(i * i for i in range(101)))


def test_a_finding_gives_a_share_as_its_table_does():
    lines = text(PAIRS["apitrace"], "explain")
    share = re.search(r"glCallList saves .*?, (\S+%) of the", "\n".join(lines))[1]
    assert share in next(line for line in lines if re.match("glCallList +900", line))
    (finding, *_) = lines = text(PAIRS["gstreamer"][:1], "bottleneck", "show-elements ^slow")
    assert re.search(r"busy (\S+%)", finding)[1] in lines[-1]


def test_other_spellings_mean_the_same():
    for kind, one, other in [
        ("sched", "latency task=periodic", "latency periodic"),
        ("sched", "blame task=periodic", "blame thread=periodic"),
        ("sched", "show-tasks f=hog", "show-threads hog"),
        ("spans", "chain-latency channel=101", "latency f=101"),
        ("spans", "show-spans thread=enc", "show-spans task=enc"),
        ("run", "chain-latency", "latency"),
        ("gstreamer", "show-latency", "latency"),
        ("gstreamer", "export e.json", "export out=e.json"),
    ]:
        first, second = ask_all(PAIRS[kind][:1], one, other)
        assert first["tables"] == second["tables"] and any(first["tables"].values())
    assert "latency" in tables(PAIRS["run"][:1], "latency task=hog")


def test_a_slip_gets_its_remedy():
    assert "write f=Clear" in failure(PAIRS["apitrace"][:1], "show-calls Clear")
    assert "list-spans shows their names" in failure(PAIRS["spans"][:1], "show-spans thread=nosuch")
    page, trace = ask_all(PAIRS["gstreamer"][:1], "report r.pdf", "export e.html")
    assert "r.pdf is no .pdf file; rename it to end in .html" in page["notes"]
    assert "e.html is no .html file; rename it to end in .json" in trace["notes"]


def test_figures_that_rest_on_few_samples_say_so():
    notes = ask([sample("tracing/mediapipe/sample_trace.binarypb")], "critical-path")["notes"]
    assert notes[0].endswith("of only 4 of its 105 frames.")
    notes = ask([sample("gstreamer/shark-bins.log")], "show-latency")["notes"]
    assert "The time in qtdemux0 rests on only 1 buffer, where 120 reached the sink." in notes


def test_help_sets_aside_what_was_not_recorded():
    answer = ask([DATA / "spans/clang.json.gz"], "help")
    offered = {row["name"] for row in answer["tables"]["commands"]}
    absent = {"show-calculators", "split-spans", "critical-path", "show-counters", "verdict"}
    assert "show-spans" in offered and not absent & offered
    assert all(name in " ".join(answer["notes"]) for name in absent)


@pytest.mark.parametrize("kind, count", [*CASES, ("plain", 1)])
def test_what_the_greeting_suggests_works(kind, count):
    paths = PAIRS.get(kind, [DATA / "results-v1/softpipe"])[:count]
    child = pexpect.spawn(
        str(BIN / "analyze"), list(map(str, paths)), encoding="utf-8", timeout=120
    )
    child.delaybeforesend = None
    child.expect(r"Try (.*),\s+or\s+help\.")
    greeting, suggested = child.before, " ".join(child.match[1].split()).split(", ")
    child.expect_exact("-> ")
    child.sendline("quit")
    child.expect(pexpect.EOF)
    assert child.wait() == 0 and len(greeting.splitlines()) < 32
    assert kind == "results" or "p1 = " in greeting and ("p2 = " in greeting) == (count == 2)
    assert len(ask_all(paths, *suggested)) == len(suggested)


def test_explain_on_runs_takes_a_row_limit():
    whole, cut = (
        a["tables"]["causes"] for a in ask_all(PAIRS["results"], "explain n=0", "explain n=2")
    )
    assert cut == whole[:2] != whole


def test_a_directory_lists_its_captures():
    rows = tables(PAIRS["results"], "show-prof softpipe")["profiles"]
    assert [row["file"] for row in rows] == sorted(map(str, PAIRS["results"][0].glob("softpipe/*")))
    assert "files that show-prof lists" in failure(PAIRS["results"], "show-calls")
    Path("empty").mkdir()
    assert "empty holds no captures; " in failure(["empty"], "show-prof")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_page_names_no_folder(kind):
    Path("secret/run").mkdir(parents=True)
    capture = {"spans": DATA / "spans/node.json.gz"}.get(kind, PAIRS[kind][0])
    shutil.copy(capture, "secret/run")
    ask(["secret/run/"], "report r.html")
    page = Path("r.html").read_text()
    assert "<h1>run</h1>" in page and "secret" not in page
