"""Each default that docs/config.md shows is what the code does.

Most stand once, in lib/config/defaults.h, for both the page and the code. The others are seen here
in a run that sets nothing, or by the test that is named beside them.
"""
import json
import re
from pathlib import Path

from support.analysis import tables
from support.programs import ROOT, run

SEEN_HERE = {
    "targetTraceDir": "`/tmp/traces`",
    "localProfileDir": "`.`",
    "timer": "`auto`",
    "device": "all",
    "delay": "0",  # not seen: the field is used as it is, and starts as zero
    "runs": "1; `auto` with `maxRuns`, `-variant` or `-sweep`",
    "warmupRuns": "0",
    "seed": "random",
    "label": "the result directory's name",
    "baseline": "the first side",
    "metric": "the first score, else the first cost, else the primary one",
    "protoBufsOutputDir": "`.`",
}
SEEN_ELSEWHERE = {
    "username": "test_aliases_includes_and_jumps_of_the_users_ssh_config",
    "sshConfigFile": "test_aliases_includes_and_jumps_of_the_users_ssh_config",
    "hostKeyPolicy": "test_which_host_key_is_trusted",
    "passes": "test_three_passes_give_one_file_with_both_clocks",
    "replayer": "test_with_a_display_a_trace_is_replayed_through_its_own_api",
    "gstreamerPlugin": "test_our_plugin_is_sent_and_the_elements_are_ranked",
    "repo": "test_the_commit_is_named_and_the_repository_is_left_alone",
    "owner": "test_default_owner",
}


def text_of(folder, pattern, but=()):
    paths = (ROOT / folder).rglob(pattern)
    return "".join(path.read_text() for path in paths if path.name not in but)


def test_every_default_of_the_page_comes_from_the_code_or_is_tested():
    page = (ROOT / "docs/config.md").read_text()
    shown = dict(re.findall(r"^\| `(\w+)` \|[^|]+\| ([^|]+?) \|[^|]+\|$", page, re.M))
    rows = re.findall(r'\{ "(\w+)",[^{}]*by_default =([^{}]*)\}', text_of("lib/config", "keys.c"))
    assert len(rows) > 30 and {name for name, _ in rows} == set(shown)
    code = text_of("lib", "*.c", but=["keys.c"])
    values = dict(re.findall(r'#define (\w+) "?([^"\n]+)', text_of("lib", "*.h")))
    tests = text_of("tests", "test_*.py")
    for name, source in rows:
        constants = re.findall(r"\b(?!DEFAULT_TEXT)[A-Z]+_[A-Z_]+", source)
        for constant in constants:
            assert re.search(rf"\b{constant}\b", code), f"no code takes {name} from {constant}"
            assert values[constant] in re.split(r"[`;, ]", shown[name])
        if name in SEEN_ELSEWHERE:
            assert f"def {SEEN_ELSEWHERE[name]}(" in tests
        elif not constants:
            assert SEEN_HERE.get(name) == shown[name], f"put {name} in defaults.h, or test it here"


def harvest(directory, *flags):
    run("harvest", "-target", "local", "-result-dir", directory, *flags)
    return json.loads(Path(directory, "manifest.json").read_text())


def test_runs_that_set_nothing():
    Path("sent").touch()
    Path("all").mkdir()
    one = harvest("all/nightly", "-send", "sent", "--", "echo", "[[files]]")
    (only,) = one["runs"]
    assert (one["rounds"], one["warmup_rounds"], only["timer"]) == (1, 0, "meter")
    assert Path("all/nightly", *only["attachments"]).read_text().startswith("/tmp/traces")
    assert {row["label"] for row in tables(["all"], "history")["history"]} == {"nightly"}

    sides = ["-variant", "z=echo 5", "-variant", "a=echo 5", "-cost", r"c=(\d)"]
    two = harvest("two", *sides, "-score", r"s=(\d)", "-score", r"t=(\d)")
    assert two["baseline"] == "z" and two["seed"] != one["seed"]
    assert {each["side"] for each in two["runs"]} == {"a", "z"} and len(two["runs"]) > 2
    assert two["looks"] and "looks" not in one


def test_files_go_to_the_working_directory():
    assert (
        Path(run("profile", "-target", "local", "--", "echo").stdout.split("=")[1]).parent == Path()
    )
    local = {
        "Device": {"name": "b", "execEnv": "host"},
        "Profile": {"sshConfig": {"addr": "local"}},
    }
    tool = {"machine": {"enabled": True}}
    Path("c.json").write_text(json.dumps({"TargetDevice1": local, "DeviceInfoTool": tool}))
    written = run("harvest", "-config", "c.json", "-tool", "device-info").stdout.split()[-1]
    assert Path(written).exists() and Path(written).parent == Path()
