"""-help, completion, the references and the JSON Schema agree with what the programs accept."""
import json
import re
import sys
from pathlib import Path

import json5
import jsonschema
import pytest

from support.installing import PROGRAMS, output_of
from support.programs import BIN, BUILD, ROOT, run, sample

SCHEMA = json.loads((ROOT / "packaging" / "boardprof.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)


def test_the_generated_files_are_up_to_date():
    """If not, run `make reference`."""
    script = ROOT / "scripts" / "reference" / "generate.py"
    assert output_of(sys.executable, script, BIN, BUILD / "tests" / "tables", "--check") == ""


def completions(program, *words):
    kind, *lines = run(program, "-complete", *words).stdout.splitlines()
    return kind, [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_flag_of_the_source_is_in_the_help_the_man_page_and_the_completion(program):
    source = (ROOT / "cmd" / program / "main.c").read_text()
    rows = {f"-{name}" for name in re.findall(r'\{ "([\w-]+)", (?:NULL|"[A-Z=/]+"),', source)}
    page = (ROOT / f"packaging/man/boardprof-{program}.1").read_text().replace("\\-", "-")
    manual = (ROOT / "docs" / "commands.md").read_text()
    offered = set()
    for words in [[], *([name] for name in completions(program, "")[1])]:
        flags = completions(program, *words, "-")[1]
        assert flags == re.findall(r"^  (-\S+)", run(program, *words, "-help").stdout, re.M)
        offered.update(flags)
    assert rows and rows <= offered
    for flag in offered:
        assert re.search(rf"\\%{flag}[ \\]", page) and re.search(rf"`{flag}[ `]", manual), flag


@pytest.mark.parametrize(
    "words, expected",
    [
        (["profile", "-target", "lo"], ("hosts", ["local"])),
        (["profile", "-passes", "gpu,"], ("nothing", ["gpu,fps", "gpu,cpu"])),
        (["harvest", "-host-key-policy=s"], ("nothing", ["strict"])),
        (["profile", "-i", "-"], ("files", [])),
        (["profile", "-out", "-i", "-keep-t"], ("nothing", ["-keep-trace"])),
        (["profile", "-check=t"], ("nothing", ["true"])),
        (["profile", "-bogus=", "--", "-ch"], ("files", [])),
        (["get_device_info", "-no-warnings", "diff", ""], ("files", [])),
    ],
)
def test_completion_follows_the_rules_of_the_parser(words, expected):
    assert completions(*words) == expected


def saved(config, name="c.json"):
    Path(name).write_text(json.dumps(config))
    return name


def assert_loader_agrees(valid, invalid):
    """A bad count of runs is refused only once the config, with all valid ones, has been read."""
    includes = [saved(config, f"{i}.json") for i, config in enumerate(valid)]
    said = run("harvest", "-config", saved({"include": includes}), "-runs", 0, status=2).stderr
    assert "Error: -runs" in said
    for config in invalid:
        run("harvest", "-config", saved(config), "-runs", 0, status=1)


def test_the_schema_is_one_and_accepts_the_examples():
    VALIDATOR.check_schema(SCHEMA)
    paths = list(ROOT.glob("examples/*.json"))
    assert paths
    for path in paths:
        VALIDATOR.validate(json5.loads(path.read_text()))


def test_the_schema_accepts_the_configs_of_the_original():
    paths = list(sample("configs").glob("*.json"))
    assert paths
    for path in paths:
        VALIDATOR.validate(json5.loads(path.read_text()))


def nested(path, value):
    for name in reversed(path):
        value = [{"name": "v"} | value] if name == 0 else {name: value}
    return value


def keys_in(rows, path=()):
    for key in rows:
        yield (*path, key["name"]), key
        in_array = (0,) * (key["type"] == "variants")
        yield from keys_in(key.get("members", []), (*path, key["name"], *in_array))


def test_schema_and_loader_agree_on_each_kind_of_key():
    tables = json.loads(output_of(BUILD / "tests" / "tables"))
    keys = list(keys_in(tables["device_sections"] + tables["tool_sections"]))
    manual = (ROOT / "docs" / "config.md").read_text()
    assert all(re.search(rf"\| `{key['name']}` \||# {key['name']}\n", manual) for _, key in keys)

    kinds = {(key["type"], key.get("choices"), key["min"], key["max"]): path for path, key in keys}
    configs = []
    for (kind, choices, low, high), path in kinds.items():
        if kind in ("integer", "number"):
            values = [low, high, high + 1, *map(str, [low - 1, low, low + 0.5, high, high + 1])]
        elif choices:
            values = [choices.split()[-1], choices.split(), "", "x", [""], None]
        else:
            values = [None, True, 7, "", "x", "a\0", ["x"], [7], {"A": 7}]
        configs += [nested(path, value) for value in values]
    valid = list(filter(VALIDATOR.is_valid, configs))
    invalid = [config for config in configs if not VALIDATOR.is_valid(config)]
    assert min(len(valid), len(invalid)) > 50
    assert_loader_agrees(valid, invalid)


def ssh(**keys):
    return {"Profile": {"sshConfig": keys}}


def clock(value):
    return {"Profile": {"controlConfig": {"cpuMHz": value}}}


ACCEPTED = [
    *(ssh(port=port) for port in ("22", "+022", "22.0", "2.2e1", 22.0, "59999", None)),
    *map(clock, ("max", "1200.5", 800, "")),
    {"Profile": {"SSHconfig": {"PORT": 22, "unknown": []}}, "$schema": "boardprof.schema.json"},
    {"include": "base.json"},
    {"CroutonProfilerConfig": {"include": ["base.json"]}, "disabled_TargetDevice2": 1},
    {"TargetDevice64": ssh(addr="b"), "TargetDevice3": None, "TargetDevice0": 1},
    {"Harvest": {"variants": [{"NAME": "a", "env": {"A": None}}]}},
]
REJECTED = [
    *(ssh(port=port) for port in ("", "22x", " 22", "0x16", "66000", [22], True)),
    *map(clock, ("fast", 0, "0.0", ".", 100000, "100000")),
    {"Profile": {"SSHconfig": {"PORT": "x"}}},
    {"Nothing": 1},
    {"profile": {}},
    {"include": 1},
    {"TargetDevice1": {"sshConfig": {}}},
    {"TargetDevice65": ssh(addr="b")},
    {"CrostiniProfilerConfig": ssh(port=-1)},
    *({"Harvest": {"variants": [item]}} for item in ({}, {"name": ""}, {"Name": None}, None)),
    {"Profile": {"profilerConfig": {"env": {"A B": "x"}}}},
    [],
]


def test_schema_and_loader_agree_on_spellings_and_structure():
    saved(ssh(addr="b"), "base.json")
    assert list(filter(VALIDATOR.is_valid, ACCEPTED + REJECTED)) == ACCEPTED
    assert_loader_agrees(ACCEPTED, REJECTED)
