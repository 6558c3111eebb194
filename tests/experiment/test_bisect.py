"""harvest -bisect, on real git repositories. The rates of its search are in unit/."""
import json
import shutil
import signal
import subprocess
from pathlib import Path
from statistics import geometric_mean

import pytest

from support.analysis import ask_all, failure, pick, tables
from support.lab import ES2, HERE, Background, device, lab, make_trace, rendered, save, wait_for_pid
from support.one_line import harvest, manifest
from support.programs import DATA, run
from support.repository import Repository, answer, bisect, built, words
from support.stacks_recording import can_sample, require_sampling

ODD = 'Tune <b>"it"</b> $(touch no) %s \\ | é\x1b[31m'


@pytest.fixture(autouse=True)
def light_shell(monkeypatch):
    """A bisection makes dozens of runs, and bash is slow to start."""
    monkeypatch.setenv("SHELL", "/bin/sh")


def test_the_commit_is_named_and_the_repository_is_left_alone(monkeypatch):
    repo = Repository()
    commits = [repo.commit() for _ in range(3)]
    commits += [repo.commit(broken=""), repo.commit(broken=None)]
    guilty = repo.commit(ODD, speed=90)
    commits += [guilty, repo.commit(), repo.commit()]
    for hook in ("post-checkout", "reference-transaction", "post-index-change"):
        (repo.path / ".git/hooks" / hook).write_text(f"#!/bin/sh\ntouch {Path.home()}/hooked")
        (repo.path / ".git/hooks" / hook).chmod(0o755)
    (Path.home() / ".gitconfig").write_text(f"[core]\nhooksPath={repo.path.absolute()}/.git/hooks")
    (repo.path / "a.speed").write_text("1\n")
    before = repo.everything()
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path.absolute() / ".git/index"))  # as in a hook

    result = bisect("-warmup-runs", 1)
    assert result.stdout.startswith(f'The culprit is {guilty[:12]} "Tune <b>"it"</b> $(touch no)')
    assert "\x1b" not in result.stdout + result.stderr
    assert "8 commits in question" in result.stderr and "1 commit in question" in result.stderr
    assert f"{commits[3][:12]} is skipped: the build ended with exit status 3" in result.stderr
    assert f"as {guilty[:12]} (warm-up)" in result.stderr
    assert repo.everything() == before and not (Path.home() / "hooked").exists()
    assert len(set(built())) == len(built()) < 8 and not list(Path("staged").iterdir())
    assert sorted(p.name for p in Path("r/builds").iterdir()) == sorted(c[:12] for c in built())
    assert Path("r/builds", guilty[:12], "build.log").read_text() == "making 7\n"
    assert "speed=90" in Path("r/builds", guilty[:12], "files/bench").read_text()

    culprit, verdict, _ = ask_all(["r"], "culprit", "verdict", "report again.html")
    [row] = culprit["tables"]["culprit"]
    assert row["commit"] == guilty and row["subject"].startswith(ODD[:-5])
    assert row["probability_pct"] > 99 and row["low_pct"] < -10 < row["high_pct"] < -8
    [whole] = culprit["tables"]["bisection"]
    assert 95 < whole["share_pct"] < 105 and -2 < whole["rest_low_pct"] < whole["rest_high_pct"] < 2
    assert "This step accounts for" in result.stdout and "cannot rule out" not in result.stdout
    [primary] = [each for each in verdict["tables"]["verdict"] if each["primary"]]
    assert primary["change_pct"] == row["change_pct"] and primary["verdict"] == "worse"
    page = Path("r/report.html").read_text()
    assert "commits after" in page and "<b>&quot;it" not in page and '<b>"it' not in page
    assert "commits after" in Path("again.html").read_text()
    # The verdict rests on rounds that were made after the commit had been picked.
    trial, runs = manifest()["bisection"]["trials"][-1], manifest()["runs"]
    assert (trial["before"], trial["after"]) == (commits[4], guilty)
    assert min(r["round"] for r in runs if r["side"] == guilty[:12]) < trial["first_round"]
    assert primary["runs_b"] == trial["last_round"] - trial["first_round"] + 1


def test_a_neighbour_that_crashes_leaves_a_range():
    repo = Repository()
    bench = (repo.path / "bench").read_text()
    suspects = [repo.commit(bench="kill -SEGV $$\n"), repo.commit(bench=bench, speed=120)]
    result = bisect(status=4)
    assert "is one of the 2 commits" in result.stdout and "2 of its 2 runs failed" in result.stdout
    kind, rows = answer()
    assert kind == "range" and [row["commit"] for row in rows] == suspects
    assert [round(row["probability_pct"]) for row in rows] == [50, 50]


def test_a_step_in_a_submodule_that_is_partly_reverted_is_two():
    library, repo = Repository("library", **{"b.speed": "0\n"}), Repository()
    repo.git("submodule", "add", "-q", library.path.absolute(), "the lib")
    good = repo.commit()
    (repo.path / "the lib/b.speed").write_text("-30\n")
    repo.git("-C", "the lib", "commit", "-qam", "Slow down")
    steps = [repo.commit(), repo.commit(speed=120)]
    shutil.rmtree("library")
    before = repo.everything()
    assert "there are 2 steps" in bisect(between=f"{good}..main", status=4).stdout
    kind, rows = answer()
    changes = {row["commit"]: row["change_pct"] for row in rows}
    assert kind == "steps" and list(map(changes.get, steps)) == pytest.approx([-30, 28.6], abs=1)
    assert repo.everything() == before


def test_ends_that_do_not_differ_blame_nobody():
    repo = Repository()
    repo.commit(speed=50)
    repo.commit(speed=100)
    assert "The ends do not differ" in bisect(status=4).stdout
    assert answer() == ("ends_same", []) and len(built()) == 2

    shutil.rmtree("r")
    line = f"cp {repo.path.absolute()}/bench [[files]]"
    assert "byte for byte" in bisect("-build", line, status=4).stdout and not manifest()["runs"]


@pytest.mark.parametrize("on_branch", [True, False])
def test_a_guilty_merge_is_entered(on_branch):
    repo = Repository()
    repo.git("checkout", "-q", "-b", "topic")
    both = (repo.path / "make.sh").read_text() + "[ ! -e other ] || sed -i s/=100/=80/ object"
    first = repo.commit(speed=80) if on_branch else repo.commit(**{"make.sh": both})
    repo.git("checkout", "-q", "main")
    good = repo.commit(other="")  # which the branch does not have
    merge = repo.merge("topic")
    said = bisect(between=f"{good}..").stdout
    assert (f"on the branch of the merge {merge[:12]}" if on_branch else "It is a merge") in said
    culprit, verdict = (each["tables"] for each in ask_all(["r"], "culprit", "verdict"))
    [row] = culprit["culprit"]
    assert row["commit"] == (first if on_branch else merge)
    assert verdict["verdict"][0]["side"] == row["commit"][:12]
    assert 95 < culprit["bisection"][0]["share_pct"] < 105


def test_what_cannot_work_is_refused_before_any_build():
    repo = Repository()
    repo.git("checkout", "-q", "-b", "other")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.commit()
    for between, status, said in [
        ("main", 2, "expected GOOD..BAD"),
        ("--all..main", 1, '"--all" is no commit'),
        ("main..v1", 1, "write v1..main"),
        ("other..main", 1, f"They forked at {repo.first}"),
    ]:
        assert said in bisect(between=between, status=status).stderr
    for more, status, said in [
        (["-repo", "/"], 1, "not a git repository"),
        (["-build", "make"], 2, "puts its products in [[files]]"),
        (["-sweep", "A=1,2"], 2, "here are 2 sides"),
        (["-runs", 3], 2, "at least 6"),
        (["-metric", "sped"], 1, "did you mean speed"),
    ]:
        assert said in bisect(*more, status=status).stderr
    assert "measure the same" in harvest(*words()[:-1], "true", status=2).stderr
    assert not built() and not Path("r").exists()

    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.path.absolute().as_uri(), "../partial")
    assert "is a partial clone" in bisect("-repo", "partial", status=1).stderr
    said = bisect("-build", "echo all is well; : [[files]]", status=1).stderr
    assert "the good end" in said and "put no file in" in said and "all is well" in said


def test_ctrl_c_and_a_cut_link_lose_no_build_and_no_run(server, start_relay):
    repo = Repository()
    make = (repo.path / "make.sh").read_text()
    hang = f"mkdir {Path.home()}/once && echo $$ >{Path.home()}/pid && exec sleep 3000\n"
    guilty = repo.commit(speed=80, **{"make.sh": hang + make})
    repo.commit(**{"make.sh": make})
    Path("data").write_text("sent\n")
    Path("bench").write_text("which the build's replaces\n")
    line = [
        "-send",
        "data",
        "-send",
        "bench",
        "-build",
        "sh make.sh [[files]] && seq 200000 >[[files]]/big",
    ]
    command = ["sh", "-c", "cat [[files]]/data && [[files]]/bench"]
    relay = start_relay(server.port, "--cut-after", "2M", "--count", "up")
    board = ["-target", server.target()[1].replace(str(server.port), str(relay.port))]
    board += ["-i", server.key, "-target-dir", "staged"]
    flags = [*board, "-result-dir", "r", *words(*line)[:-1], *command]
    with Background("harvest", *flags) as first:
        wait_for_pid(Path.home() / "pid")
        said = first.finish(1, send=signal.SIGINT)
    assert "resuming the upload of big" in said and "-resume continues" in said
    kind, rows = answer()
    assert kind == "unfinished" and [round(row["probability_pct"], -1) for row in rows] == [50, 50]

    runs = manifest()["runs"]
    repo.commit(speed=10)  # main moves on
    run("harvest", "-resume", *flags)
    assert pick(answer()[1], "commit") == [(guilty,)] and len(built()) == 3
    assert manifest()["runs"][: len(runs)] == runs and len(runs) >= 12
    assert not list(Path("r/builds").glob(".*"))


def test_each_workload_has_its_own_culprit():
    repo = Repository(make="", **{"a.trace": "50", "b.trace": "50"})
    culprits = [repo.commit(**{"a.trace": "40"}), repo.commit(**{"b.trace": "60"})]
    fps = "$(cat [[files]]/$(basename [[trace-file]]))"
    config = lab(
        device(HERE, profCommand=f"{rendered(fps)} > [[prof-file]]"),
        bisect="v1..main",
        repo="repo",
        build="cp *.trace [[files]]",
        runs=6,
        pictures=0,
    )
    run("harvest", *save(config), "-result-dir", "r", make_trace("a.trace"), make_trace("b.trace"))
    assert pick(answer()[1], "workload", "commit") == list(zip(["a.trace", "b.trace"], culprits))
    assert len(manifest()["bisection"]["builds"]) == 3


def test_pictures_that_differ_are_bisected():
    replay = '#!/bin/sh\n{} exec eglretrace "$@"\n'
    repo = Repository(replay=replay.format(""))
    repo.commit()
    guilty = repo.commit(replay=replay.format("GALLIUM_NOOP=1"))
    build = ["-build", "install replay version [[files]]", "-replayer", "[[files]]/replay"]
    flags = ["-bisect", "v1..main", "-repo", "repo", "-passes", "fps", "-pictures", 1]
    assert "which changes the pictures" in harvest(*flags, *build, ES2).stdout
    shown = tables(["r"], "culprit")
    assert pick(shown["culprit"], "commit", "change_pct") == [(guilty, None)]
    assert pick(shown["pictures"], "side", "same") == [(guilty[:12], False)]


# It spins for an amount of CPU time, which is the same on a fast machine and on a loaded one.
LIBRARY = """\
#include <time.h>
static volatile unsigned state = VERSION;
__attribute__((noinline)) void reseed(void) {
    while (clock() < UNTIL_US) for (int i = 0; i < 200000; i++) state += i;
}
int rand(void) { reseed(); return state; }
"""
PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(void) { rand(); printf("cpu %ld\\n", clock()); }
"""


def test_from_a_preloaded_library_to_its_commit_and_function(server):
    repo = Repository(**{"lib.c": LIBRARY, "until": "4000"})
    repo.commit()
    guilty = repo.commit(until="30000")
    subprocess.run("cc -xc - -o game".split(), input=PROGRAM, text=True, check=True)
    compiler = "cc -O1 -shared -fPIC -DVERSION=$(cat version) -DUNTIL_US=$(cat until)"
    flags = ["-bisect", "v1..main", "-repo", "repo", "-cost", r"cpu=cpu (\d+)", "-send", "game"]
    flags += ["-build", f"{compiler} lib.c -o [[files]]/librand.so"]
    flags += ["-env", "LD_PRELOAD=[[files]]/librand.so", "-target-dir", "staged"]
    flags += ["-collect", "stacks"] if can_sample() else []
    said = harvest(*flags, "--", "[[files]]/game", board=server.target()).stdout
    assert said.startswith(f"The culprit is {guilty[:12]}")
    require_sampling()
    assert "reseed in librand.so adds" in said


def test_a_stored_bisection_is_read():
    stored = DATA / "bisection-v2"
    culprit, explained = ask_all([stored], "culprit", "explain")
    [row] = culprit["tables"]["culprit"]
    assert row["subject"] == "Validate all state on each draw"
    # At its first look, a trial has the mean of the logarithms of its pairs.
    record = json.loads((stored / "manifest.json").read_text())
    trial = record["bisection"]["trials"][-1]
    times = {"before": [], "after": []}
    for each in record["runs"]:
        for end in times:
            if each["round"] >= trial["first_round"] and trial[end].startswith(each["side"]):
                times[end].append(each["metrics"]["user_total_ns"])
    ratio = geometric_mean(times["after"]) / geometric_mean(times["before"])
    assert row["change_pct"] == pytest.approx(100 * (ratio - 1))
    assert explained["tables"]["causes"][0]["name"] == "validate_state"
    assert "not the result of harvest -bisect" in failure([DATA / "results-v2"], "culprit")
