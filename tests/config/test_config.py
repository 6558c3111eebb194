"""The configuration as people write it. What was read is seen by running it on this machine."""
import json
from pathlib import Path

import pytest

from support.lab import announced, make_trace, rendered
from support.programs import ROOT, run, sample

BASE = {
    "Profile": {
        "sshConfig": {"addr": "local"},
        "profilerConfig": {
            "targetTraceDir": "staged",
            "traces": ["a.trace"],
            "profCommand": f'{{ {rendered()}; echo "$DISPLAY|$A|$B"; }} > [[prof-file]]',
        },
    }
}


def load(text, status=0, encoding="utf-8", program="profile"):
    make_trace()
    Path("base.json").write_text(json.dumps(BASE))
    Path("c.json").write_bytes(text.encode(encoding))
    return run(program, "-config", "c.json", status=status)


def seen(result):
    return announced(result)[0].read_text().splitlines()[1]


def profiler(keys):
    return '{"include": "base.json",\n"Profile": {"profilerConfig": {\n' + keys + "}}}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
def test_comments_trailing_commas_and_encodings(encoding):
    text = """// A "quoted" comment: { with a brace
    { /** stars **/ "include": ["base.json",], // after a value
      "Profile": {"PROFILERconfig": {
        "env": {"A": "gs://b/*é*/", "B": 1.50,}, /* ends a line */
        "targetDisplay": 0, "timeout": "22",
    },},} // no newline""".replace(
        "\n", "\r\n"
    )
    result = load(("\ufeff" if encoding == "utf-16-be" else "") + text, encoding=encoding)
    assert seen(result) == ":0|gs://b/*é*/|1.50" and "Warning" not in result.stderr


def test_includes_come_first_merge_by_key_and_start_from_their_own_directory(private_home):
    Path("sub").mkdir()
    Path("sub/one.json").write_text(
        profiler('"env": {"A": "one", "B": "one"}, "targetDisplay": "1"').replace("base", "../base")
    )
    (private_home / "two.json").write_text(
        '{"Profile": {"profilerConfig": {"targetDisplay": "2"}}} // two'
    )
    keys = '"env": {"B": "own"}, "targetDisplay": null, "localProfileDir": "~/out"'
    result = load(
        '{"Profile": {"profilerConfig": {' + keys + '}}, "include": ["sub/one.json", "~/two.json"]}'
    )
    assert seen(result) == ":2|one|own" and announced(result)[0].parent == private_home / "out"


def test_null_clears_arrays_and_optional_objects():
    assert "nothing to run" in load(profiler('"traces": null'), 1).stderr
    assert (
        "Profile.sshConfig is missing"
        in load('{"include": "base.json", "Profile": {"sshConfig": null}}', 1).stderr
    )


def test_legacy_sections_and_a_device_from_two_files():
    Path("first.json").write_text('{"CroutonProfilerConfig": {"include": "base.json"}}')
    text = """{"include": "first.json", "disabled_TargetDevice3": {"Profile": 1},
      "CrostiniProfilerConfig": {"include": "base.json"},
      "TargetDevice2": {"Profile": {"profilerConfig": {"profileNameSuffix": ".two"}}},
      "Harvest": {"traces": ["a.trace"], "profileBinPath": "ignored"}}"""
    result = load(text, program="harvest")
    assert "the baseline is crouton" in result.stdout and "Warning" not in result.stderr
    assert "EXEC_ENV: crouton\n" in next(Path().glob("*.two")).read_text()


def test_near_misses_and_duplicates_warn_and_other_keys_do_not():
    keys = '"timeuot": 5,\n"targetDisplay": "1",\n"TargetDisplay": "2", '
    keys += '"delay": 0, "_timeout": 1, "disabled_traces": []'
    result = load(profiler(keys).replace("{", '{"harvest": {},', 1))
    assert seen(result).startswith(":2|")
    assert [line for line in result.stderr.splitlines() if "Warning" in line] == [
        "Warning: c.json:1: harvest is unknown, and ignored; did you mean Harvest?",
        "Warning: c.json:3: Profile.profilerConfig.timeuot is unknown, and ignored; "
        "did you mean timeout?",
        "Warning: c.json:5: Profile.profilerConfig.TargetDisplay is a duplicate "
        "of the key on line 4, and overrides it",
    ]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("", "c.json:1:1: expected a JSON object"),
        ('{"Profile": {\n  "a": 1\n  "b": 2}}', "c.json:3:3: expected a comma or }"),
        ('{"Profile": {', "the file ends too soon"),
        ('{"Profile": {}}\n}', "c.json:2:1: expected the end of the file"),
        ('{"Profile": "open,\n"b": 2}', "c.json:1:13: this string is not closed"),
        ("{\n/* open", "c.json:2:1: this comment is never closed"),
        ("{“Profile”: {}}", "typographic quote"),
        ('{"a": "C:\\traces\\x"}', "write a backslash as"),
        ('{"a": ' + "[" * 99, "limit of 32"),
        ('{"Nothing": 1}', "no known section"),
        ('{"TargetDevice1": {"sshConfig": {}}}', "TargetDevice1: no known section"),
        ('{"include": "c.json"}', "include itself"),
        (
            '{\n"include": "gone.json"}',
            "gone.json: No such file or directory (included from c.json:2)",
        ),
        ('{"Device": {"execEnv": "Host"}}', "Device.execEnv: expected one of host, termina"),
        (
            '{"Profile": {"sshConfig": {"port": 22.5}}}',
            "port: expected a whole number from 0 to 65535, found 22.5",
        ),
        (
            '{"Profile": {"sshConfig": {"password": 1234}}}',
            "expected a string, found something else",
        ),
        ('{"DeviceInfoTool": {"machine": {"uploadToDb": "maybe"}}}', "expected one of yes, no"),
        (
            profiler('"timeout": "12x"'),
            "c.json:3: Profile.profilerConfig.timeout: expected a whole number",
        ),
        (profiler('"keepTraceOnTarget": "false"'), 'expected true or false, found "false"'),
        (
            profiler('"passes": ["fps", "cpus"]'),
            'passes[1]: expected one of fps, cpu, gpu, found "cpus"',
        ),
        (profiler('"env": {"A B": "x"}'), "expected a name of letters"),
        (profiler('"collect": ["smoke"]'), "collect: expected one of"),
        (profiler('"profCommand": "glretrace [[trace-file]]"'), "must write to [[prof-file]]"),
    ],
)
def test_errors_name_the_place_and_what_was_expected(text, expected):
    said = load(text, 1).stderr
    assert expected in said and said.count("\n") == 1


@pytest.mark.parametrize("port, shown", [("", 22), (', "port": "2"', 2), (', "port": 2.0', 2)])
def test_the_port(port, shown):
    # The ProxyCommand stands in for the network, which is never reached.
    Path("ssh.conf").write_text("ProxyCommand false\n")
    keys = f'"addr": "b", "username": "u", "sshConfigFile": "ssh.conf"{port}'
    assert (
        f"u@b:{shown}:"
        in load('{"include": "base.json", "Profile": {"sshConfig": {' + keys + "}}}", 1).stderr
    )


def loads_quietly(path):
    """A bad count of runs is refused only once the config has been read."""
    said = run("harvest", "-config", path, "-runs", 0, status=2).stderr
    return said.startswith("Error: -runs")


def test_configs_of_the_original_load_without_a_warning():
    paths = list(sample("configs").glob("*.json"))
    assert paths and all(map(loads_quietly, paths))


def test_the_examples_load_without_a_warning():
    paths = list((ROOT / "examples").glob("*.json"))
    assert paths and all(map(loads_quietly, paths))


@pytest.mark.parametrize("program", sorted(p.parent.name for p in ROOT.glob("cmd/*/main.c")))
def test_flags_follow_the_rules_of_go(program):
    assert "Usage:" in run(program, "-help").stdout == run(program, "--h").stdout
    assert "(boardprof) " in run(program, "--version").stdout
    assert "unknown flag -bogus" in run(program, "-bogus", status=2).stderr
    assert run(program, status=None).returncode in (1, 2)
