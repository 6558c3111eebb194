"""Our own tracer's files, directories of one run, and the join with the scheduler."""
import gzip
import json
import os
import shutil
import subprocess

import pytest

from support.analysis import ask, ask_all, failure, tables
from support.programs import BUILD, DATA, PLAIN_BUILD, ROOT
from support.tracer import HOST, traced

# The example pipeline beside a loop named hog, both on one CPU of the QEMU board.
RUN = DATA / "spans" / "run"
PLANTED_NS = {"decode": 200000, "filter": 900000, "encode": 500000}
PARTS = ["running_ns", "cpu_wait_ns", "blocked_ns", "unknown_ns"]


def pipeline(output, *flags, frames=20, options=""):
    output.parent.mkdir(exist_ok=True)
    costs = [word for name, ns in PLANTED_NS.items() for word in (f"-{name}-us", ns // 1000)]
    subprocess.run(
        [BUILD / "tracer" / "pipeline", *map(str, [*costs, "-frames", frames, *flags])],
        env={**os.environ, "BOARDPROF_OUTPUT": str(output), "BOARDPROF_OPTIONS": options},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return output


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_planted_costs_are_recovered(tmp_path):
    path = pipeline(tmp_path / "run.bpt", "-encoders", 2)
    answers = ask_all([path], "show-spans", "chain-latency", "critical-path")
    spans, latency, stages = (answer["tables"] for answer in answers)
    for name, row in by_name(spans["spans"]).items():
        assert row["count"] == (40 if name == "encode" else 20)
        assert row["min_ns"] == pytest.approx(PLANTED_NS[name], rel=0.25)
    for channel, row in zip(["encoder 0", "encoder 1"], latency["chain_latency"][::2], strict=True):
        assert (row["channel"], row["count"], row["broken"]) == (channel, 20, 0)
        assert row["min_ns"] >= 0.99 * sum(PLANTED_NS.values())
        path = [stage for stage in stages["critical_path"] if stage["channel"] == channel]
        assert [stage["name"] for stage in path] == list(PLANTED_NS)
        assert sum(s["wait_total_ns"] + s["work_total_ns"] for s in path) == row["total_ns"]


def test_a_rotated_set_is_one_capture(tmp_path):
    pipeline(tmp_path / "run.bpt", frames=60, options="file_count=200,file_writes=1,interval_ms=10")
    answers = ask_all([tmp_path], "show-prof", "chain-latency")
    (profile,) = answers[0]["tables"]["profiles"]
    assert profile["files"] == len(list(tmp_path.iterdir())) > 1
    assert (profile["complete"], profile["spans"], profile["processes"]) == (True, 180, 1)
    assert answers[1]["tables"]["chain_latency"][0]["count"] == 60


def test_the_processes_of_a_run_are_one_sample(tmp_path):
    for side, rounds in ("a", 2), ("b", 3):
        for second in range(rounds):
            stem = tmp_path / side / f"pipeline.20240131-12000{second}"
            for suffix in ".bpt", ".bpt.p7":
                pipeline(stem.with_name(stem.name + suffix), frames=2)
            stem.with_name(stem.name + ".out").write_text("2 frames\n")
    row = tables([tmp_path / "a", tmp_path / "b"], "verdict")["verdict"][0]
    assert (row["metric"], row["runs_a"], row["runs_b"]) == ("end_to_end_p50_ns", 2, 3)
    assert "directory of runs" in failure([tmp_path / "a"], "show-spans")
    for path in (tmp_path / "a").glob("*120001*"):
        path.unlink()
    (profile,) = tables([tmp_path / "a"], "show-prof")["profiles"]
    assert (profile["processes"], profile["spans"], profile["flows"]) == (2, 12, 8)


def test_a_forking_program_is_one_run_as_harvest_names_it(tmp_path):
    for side in "ab":
        for number in 1, 2:
            pipeline(tmp_path / side / f"cam.00{number}.bpt", frames=2)
            child = pipeline(tmp_path / "child.bpt", frames=3)
            ask([child], f"export {tmp_path}/child.json")
            events = json.loads((tmp_path / "child.json").read_text())["traceEvents"]
            (pid,) = {event["pid"] for event in events if event["ph"] == "X"}
            child.rename(tmp_path / side / f"cam.00{number}.p{pid}.bpt")
    rows = tables([tmp_path / "a", tmp_path / "b"], "verdict")["verdict"]
    assert {(row["runs_a"], row["runs_b"]) for row in rows} == {(2, 2)}
    for name, spans in ("cam.002", 15), ("cam.002.bpt", 6):
        answer = ask([tmp_path / "a" / name], "show-prof")
        assert answer["tables"]["profiles"][0]["spans"] == spans
        assert any("other processes" in note for note in answer["notes"]) == (spans == 6)


def test_names_that_only_look_like_parts_are_runs(tmp_path):
    for name in "cam.r1.bpt", "cam.r2.bpt", "cam.p0.bpt":
        pipeline(tmp_path / name, frames=1)
    assert len(tables([tmp_path], "show-prof")["profiles"]) == 3


def test_the_list_of_frames_takes_a_limit():
    every, first = ask_all([RUN], "latency", "latency n=3")
    assert first["tables"]["chain_frames"] == every["tables"]["chain_frames"][:3]
    assert first["tables"]["chain_latency"] == every["tables"]["chain_latency"]
    assert "3 of 40 frames; n=0 shows all." in first["notes"]


def running_stretches(tmp_path):
    """When each thread had a CPU, as trace-cmd tells it."""
    (packed,) = RUN.glob("*.dat.gz")
    (tmp_path / "trace.dat").write_bytes(gzip.decompress(packed.read_bytes()))
    command = ["trace-cmd", "report", "-R", "-t", "-i", tmp_path / "trace.dat"]
    since, stretches = {}, {}
    for line in subprocess.check_output(command, text=True).splitlines():
        if " sched_switch: " in line:
            ns = int(line.split(": sched_switch")[0].split()[-1].replace(".", ""))
            old, new = (int(line.split(key)[1].split()[0]) for key in ("prev_pid=", "next_pid="))
            if old in since:
                stretches.setdefault(old, []).append((since.pop(old), ns))
            since[new] = ns
    return stretches


def test_spans_are_split_by_the_scheduler(tmp_path):
    answers = ask_all([RUN], "range", "split-spans", f"export {tmp_path}/out.json", "critical-path")
    origin = answers[0]["tables"]["range"][0]["origin_ns"]
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    stretches = running_stretches(tmp_path)
    running = dict.fromkeys(PLANTED_NS, 0)
    for event in events:
        if event["ph"] == "X" and event["cat"] == "span":
            start = origin + round(event["ts"] * 1000)
            end = start + round(event["dur"] * 1000)
            overlaps = (min(end, b) - max(start, a) for a, b in stretches[event["tid"]])
            running[event["name"]] += sum(ns for ns in overlaps if ns > 0)

    split = answers[1]["tables"]
    assert {row["name"]: row["running_ns"] for row in split["span_states"]} == running
    for row in split["span_states"]:
        assert sum(row[part] for part in PARTS) == row["total_ns"]
        held = [h["total_ns"] for h in split["cpu_holders"] if h["name"] == row["name"]]
        assert sum(held) == row["cpu_wait_ns"]
    assert {"hog", "encoder 1"} <= {row["holder"] for row in split["cpu_holders"]}
    assert any(event["ph"] == "X" and "hog" in event["name"] for event in events)
    for row in answers[3]["tables"]["critical_path"]:
        assert sum(row[part] for part in PARTS) == pytest.approx(row["work_ns"], abs=3)


def test_a_run_keeps_its_exports_apart(tmp_path):
    run = shutil.copytree(RUN, tmp_path / "run")
    ask([run], f"export {run}/out.json", f"report {run}/out.html")
    assert [row["format"] for row in tables([run], "show-prof")["profiles"]] == ["spans", "sched"]
    assert "waiting for a CPU" in (run / "out.html").read_text()


def test_one_run_of_many_opens_by_the_start_of_its_names(tmp_path):
    for path in RUN.iterdir():
        shutil.copy(path, tmp_path)
        shutil.copy(path, tmp_path / path.name.replace("144128", "144129"))
    assert "directory of runs" in failure([tmp_path], "split-spans")
    for stem in "sh.20261225-144129", tmp_path / "sh.20261225-144129":
        rows = tables([stem], "split-spans")["span_states"]
        assert {row.pop("label") for row in rows} == {"sh.20261225-144129.bpt"}
        assert (
            rows[0]["cpu_wait_ns"] == tables([RUN], "split-spans")["span_states"][0]["cpu_wait_ns"]
        )
    assert "give more of the name" in failure(["sh"], "show-prof")
    assert "No such file" in failure(["sh.2026"], "show-prof")


def test_other_clocks_and_runs_are_not_joined(tmp_path):
    own = pipeline(tmp_path / "run.bpt", frames=2)
    assert "no scheduler trace" in failure([own], "split-spans")
    shutil.copy(*RUN.glob("*.dat.gz"), tmp_path / "kernel.dat.gz")
    assert "different runs or boards" in failure([tmp_path], "split-spans")
    own.unlink()
    shutil.copy(DATA / "spans" / "node.json.gz", tmp_path)
    assert "which clock" in failure([tmp_path], "split-spans")
    notes = ask([tmp_path], f"export {tmp_path}/out.json")["notes"]
    assert any("the scheduler is left out" in note for note in notes)


def test_packets_gpu_tracks_and_pauses():
    tracer = PLAIN_BUILD / "tracer"
    source, library = ROOT / "tests/onboard/tracer/story/story.c", tracer / "libboardprof-tracer.a"
    subprocess.run(["cc", f"-I{tracer}/include", source, library, "-o", "story"], check=True)
    traced("./story")
    commands = "show-prof", "show-records", "list-spans draw", "chain-latency", "critical-path"
    found = {}
    for answer in ask_all(["t.bpt"], *commands):
        found |= answer["tables"]
    counts = {row["record"]: row["count"] for row in found["record_counts"]}
    assert counts == {"begin": 13, "end": 13, "span": 6, "packet_in": 6, "packet_out": 6}
    assert [(row["thread"], row["duration_ns"]) for row in found["span_list"]] == [
        ("GPU", 5000)
    ] * 6
    (profile,) = found["profiles"]
    assert (profile["spans"], profile["flows"], profile["unclosed_spans"]) == (18, 12, 1)
    whole, last = found["chain_latency"]
    assert (whole["channel"], whole["count"], whole["broken"]) == ("GPU", 5, 1)
    assert last["min_ns"] == last["max_ns"] == 5000
    assert [stage["name"] for stage in found["critical_path"]] == ["read", "submit", "draw"]


@pytest.mark.parametrize("policy", ["overwrite", "drop"])
def test_what_a_full_ring_lost_is_counted_and_warned_of(policy):
    lost = int(traced(HOST, "stall", options=f"ring_bytes=16384,policy={policy}").stdout)
    answer = ask(["t.bpt"], "show-prof")
    (profile,) = answer["tables"]["profiles"]
    assert profile["lost_events"] == lost > 0 and profile["events"] == 10000 - lost
    assert any("left out of the figures" in note and str(lost) in note for note in answer["notes"])


def test_a_file_of_an_earlier_run_is_pointed_out(tmp_path):
    pipeline(tmp_path / "run.bpt.p7", frames=2)
    pipeline(tmp_path / "run.bpt", frames=2)
    pipeline(tmp_path / "run.bpt.p9", frames=2)
    (note,) = [note for note in ask([tmp_path], "show-prof")["notes"] if "earlier run" in note]
    assert note.startswith(f"{tmp_path}/run.bpt.p7 ended before {tmp_path}/run.bpt began")
