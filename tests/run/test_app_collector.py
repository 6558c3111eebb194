"""The app collector, with the example pipeline as its workload."""
from support.lab import HERE, device, results, save
from support.programs import run
from support.tracer import BEGIN, HOST, PIPELINE, read

QUICK = [PIPELINE, "-decode-us", "0", "-filter-us", "0", "-encode-us", "0", "-frames"]


def collect(board, *arguments, collectors="app", status=0):
    return run("profile", *save(device(board)), "-collect", collectors, *arguments, status=status)


def traces():
    return [read(path) for path in results() if path.suffix == ".bpt"]


def test_every_process_is_fetched_over_ssh(server):
    quick = " ".join(map(str, QUICK))
    said = collect(server, "--", "sh", "-c", f"{quick} 3; {quick} 4 & {quick} 5; wait").stderr
    assert "in 3 files read" in run("analyze", "-c", "show-prof", said.split()[-1]).stderr
    assert sorted(len(trace.named("decode", BEGIN)) for trace in traces()) == [3, 4, 5]
    assert {trace.ending for trace in traces()} == {"closed"}
    assert not server.leftovers()


def test_rotated_files_are_fetched_and_the_users_options_hold():
    options = "BOARDPROF_OPTIONS=file_count=3,file_writes=2"
    collect(HERE, "-env", options, "--", HOST, "rotate")
    assert sorted(trace.sequence for trace in traces()) == [2, 3, 4]


def test_losses_and_kills_are_reported():
    options = "BOARDPROF_OPTIONS=policy=drop,ring_bytes=1"
    said = collect(HERE, "-env", options, "--", HOST, "stall").stderr
    [trace] = traces()
    assert trace.lost > 0 and f"lost events: {trace.lost} of 10000" in said
    said = collect(HERE, "--", "sh", "-c", f"{HOST} kill; true").stderr
    assert "1 of 1 traces were not closed" in said


def test_it_says_why_nothing_was_recorded():
    assert "uname does not link the tracer" in collect(HERE, "--", "uname", status=1).stderr
    muted = ["-env", "BOARDPROF_OPTIONS=mute=decode"]
    assert "paused, muted" in collect(HERE, *muted, "--", *QUICK, 0, status=1).stderr
    assert not results()
    said = collect(HERE, "--", "sh", "-c", 'true >"$BOARDPROF_OUTPUT"', collectors="app,sensors")
    assert "trace is empty" in said.stderr and "nothing was recorded" in said.stderr
    assert [path.suffix for path in results()] == [".sensors"]


def test_a_failing_workload_is_reported_as_such():
    said = collect(HERE, "--", "sh", "-c", "exit 7", status=1).stderr
    assert "7" in said and "nothing was recorded" not in said
