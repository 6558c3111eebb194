"""get_device_info's database records."""
import json
import os
import re
import shutil
import subprocess
import time
import uuid
from datetime import datetime
from pathlib import Path

import pytest

from support import protobuf
from support.programs import DATA, run
from support.trees import CHROMEOS, DEBIAN, YOCTO, Link, make_tree

TRAILER = """Rendered 1 frames in 9 secs, average of 0.1 fps
Rendered 300 frames in 2.75 secs, average of 109.091 fps
>>>>>> Extra Tracing Info <<<<<<
CMD: DISPLAY=:0 glretrace -b "/tmp/a b.trace"
    Vendor: Mesa (0xffffffff)
OpenGL vendor string: Mesa
OpenGL core profile version string: 4.5 (Core Profile) Mesa 22.3.6
OpenGL core profile context flags: (none)
OpenGL ES profile shading language version string: OpenGL ES GLSL ES 3.20
TRACE_ID: t-1
EXEC_ENV: Crostini
MACHINE_NAME: lab7
DELAY: 5
TIMEOUT: 0
"""


def info(*args, **options):
    return run("get_device_info", *args, **options)


def record(*args, **options):
    return json.loads(info(*args, **options).stdout)


def software(files, *args):
    return record("software-info", "-root", make_tree("a root", files), *args)


def packages(found):
    return [(package["name"], package["version"]) for package in found.get("packages", [])]


def profile(name="game.trace.20240131-120000.prof", text=TRAILER):
    Path(name).write_text(text)
    return name


def test_machine():
    found = record("machine-info", "-root", make_tree("root", CHROMEOS), "-owner", "lab/b2")
    assert list(found) == ["name", "createTime", "owner", "hwid"]
    assert uuid.UUID(found["name"]["value"]).version == 4
    made = datetime.strptime(found["createTime"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
    assert abs(made - time.time()) < 600
    assert (found["owner"], found["hwid"]) == ("lab/b2", "KOHAKU-ABCD A1B-C2D")


@pytest.mark.parametrize("user", ["ada", "root", "", None])
def test_default_owner(user, monkeypatch):
    monkeypatch.setenv("USER", user or "")
    if user is None:
        monkeypatch.delenv("USER")
    login = subprocess.check_output(["id", "-un"], text=True).strip()
    assert record("machine-info")["owner"] == f"user/{user or login}"


def test_chromeos():
    found = software(CHROMEOS, "-id", "s1", "-parent", "p1")
    del found["createTime"]
    assert found == {
        "id": {"value": "s1"},
        "parent": {"value": "p1"},
        "packages": [
            {"name": "media/zed", "version": "1"},
            {"name": "media-libs/mesa", "version": "20.1.0-r7"},
        ],
        "kernelRelease": "4.19.139",
        "kernelVersion": "#1 SMP PREEMPT",
        "chromeos": {
            "board": "hatch-signed",
            "branchNumber": 59,
            "builderPath": "hatch-release/R86-13421.59.0",
            "buildNumber": 13421,
            "buildType": "Official Build",
            "chromeMilestone": 86,
            "description": "13421.59.0 (Official Build) a=b",
            "keyset": "mp-v3",
            "name": "Chrome OS",
            "patchNumber": "0",
            "track": "stable-channel",
            "version": "13421.59.0",
        },
        "os": {"buildId": "13421.59.0", "id": "chromeos", "versionId": "86"},
        "biosVersion": "Google_Kohaku.12672.141.0",
        "ecVersion": "kohaku_v2.0.3384",
    }


def test_debian_image_keeps_its_symlinks_inside():
    found = software(DEBIAN)
    assert list(found) == ["id", "createTime", "packages", "os"]
    assert found["os"] == {
        "codename": "bullseye",
        "id": "debian",
        "name": "Debian GNU/Linux",
        "prettyName": "Debian GNU/Linux 11 (bullseye)",
        "versionId": "11",
        "version": "11 (bullseye)",
    }
    assert packages(found) == [
        ("dpkg", "1.21.22"),
        ("removed", "3"),
        ("wine32:armhf", "8.0"),
        ("zlib1g:arm64", "1:1.2.13.dfsg-1"),
    ]
    assert "packages" not in record("software-info", "-root", "a root", "-skip-packages")


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs dpkg")
def test_this_machine_agrees_with_dpkg_and_uname():
    found = record("software-info")
    query = ["dpkg-query", "--show", "--showformat", "${binary:Package} ${Version}\n"]
    listed = subprocess.check_output(query, text=True).splitlines()
    assert packages(found)[: len(listed)] == [tuple(line.split()) for line in listed]
    assert (found["kernelRelease"], found["kernelVersion"]) == os.uname()[2:4]


@pytest.mark.parametrize(
    "files, expected",
    [
        (YOCTO, [("busybox", "1.35.0-r0"), ("libgbm1", "2:22.0.3-r0")]),
        (
            {"lib/apk/db/installed": "C:Q1\nP:musl\nV:1.2.4-r2\np:so:libc\n\nP:abc\nV:1-r0\n"},
            [("abc", "1-r0"), ("musl", "1.2.4-r2")],
        ),
        (
            {
                "var/lib/pacman/local/ALPM_DB_VERSION": "9\n",
                "var/lib/pacman/local/mesa-1:23.1-1/desc": "%NAME%\nmesa\n\n%VERSION%\n1:23.1-1\n",
                "var/lib/pacman/local/xz-5-2/desc": "%NAME%\nxz\n\n%VERSION%\n5-2\n\n%BASE%\nx\n",
            },
            [("mesa", "1:23.1-1"), ("xz", "5-2")],
        ),
        (
            {
                "var/db/pkg/media-fonts/font-adobe-100dpi-1.0.4_rc1-r2/SLOT": "0\n",
                "var/db/pkg/app-arch/-MERGING-xz-5/SLOT": "0\n",
                "var/db/pkg/app-arch/gzip-1.13/SLOT": "0\n",
            },
            [("app-arch/gzip", "1.13"), ("media-fonts/font-adobe-100dpi", "1.0.4_rc1-r2")],
        ),
        ({"etc/os-release": Link("os-release"), "var/lib/dpkg": Link("/var/lib/dpkg")}, []),
    ],
    ids=["opkg", "apk", "pacman", "gentoo", "symlink loops"],
)
def test_package_databases(files, expected):
    assert packages(software(files)) == expected


def test_named_gentoo_database():
    make_tree("db", {"dev-lang/go-1.21/SLOT": "0"})
    assert packages(software(CHROMEOS, "-gentoo-pkg-db", "db")) == [("dev-lang/go", "1.21")]


def test_rpm_database_is_read_and_left_alone(tmp_path):
    database = tmp_path / "image" / "var" / "lib" / "rpm"
    Path("a.spec").write_text(
        "Name: mesa-libGL\nEpoch: 2\nVersion: 23.1.0\nRelease: 4.fc38\nSummary: s\nLicense: MIT\n"
        "BuildArch: noarch\n%description\nd\n%files\n"
    )
    private = ["--quiet", "--dbpath", database]
    build = ["rpmbuild", *private, "--define", f"_topdir {tmp_path}", "-bb", "a.spec"]
    subprocess.run(build, check=True)
    built = tmp_path.glob("RPMS/*/*.rpm")
    subprocess.run(["rpm", *private, "--install", "--justdb", "--nodeps", *built], check=True)
    for beside in database.glob("*-shm"):
        beside.unlink()
    before = {path: path.read_bytes() for path in database.iterdir()}
    assert packages(record("software-info", "-root", "image")) == [
        ("mesa-libGL", "2:23.1.0-4.fc38")
    ]
    assert {path: path.read_bytes() for path in database.iterdir()} == before

    (database / "rpmdb.sqlite").write_bytes(b"damaged" * 999)
    assert "rpm cannot read" in info("software-info", "-root", "image", status=1).stderr


def test_partial_chromeos_release_warns():
    text = b"CHROMEOS_RELEASE_BOARD=caf\xe9\nCHROMEOS_RELEASE_BUILD_NUMBER=x\n"
    root = make_tree("root", {"etc/lsb-release": text})
    result = info("software-info", "-root", root)
    assert json.loads(result.stdout)["chromeos"] == {"board": "caf\ufffd"}
    assert "2 of the 12" in result.stderr
    assert info("-no-warnings", "software-info", "-root", root).stderr == ""
    assert software({"etc/lsb-release": ""})["chromeos"] == {}


def test_trace_result(monkeypatch):
    monkeypatch.setenv("USER", "ada")
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    summer = profile("g.20200101-000000.20240731-120000.x.prof")
    first, second = record("trace-result", "-software", "s1", profile(), summer)["value"]
    assert re.fullmatch("user/ada-game-20240131-120000-[0-9a-f]{16}", first.pop("id")["value"])
    command = 'DISPLAY=:0 glretrace -b "/tmp/a b.trace"'
    assert [tuple(label.values()) for label in first.pop("labels")] == [
        ("CMD", command, "apitrace"),
        ("vendor", "Mesa", "glxinfo"),
        ("core profile version", "4.5 (Core Profile) Mesa 22.3.6", "glxinfo"),
        ("ES profile shading language version", "OpenGL ES GLSL ES 3.20", "glxinfo"),
        ("DELAY", "5", "harvest"),
        ("TIMEOUT", "0", "harvest"),
    ]
    assert first == {
        "startTime": "2024-01-31T11:00:00Z",
        "endTime": "2024-01-31T11:00:02Z",
        "machine": {"value": "lab7"},
        "softwareConfig": {"value": "s1"},
        "executionEnvironment": "CROSTINI",
        "invocationSource": "user/ada",
        "commandLine": command,
        "benchmark": "apitrace",
        "trace": {"value": "t-1"},
        "metrics": [
            {"name": "frame_count", "value": 300, "units": "frames"},
            {"name": "duration", "value": 2.75, "units": "seconds"},
            {"name": "frame_rate", "value": 109.091, "units": "fps", "largerIsBetter": True},
        ],
        "primaryMetricName": "frame_rate",
    }
    assert second["startTime"] == "2024-07-31T10:00:00Z"


def test_result_ids_are_distinct_and_repeatable():
    os.mkdir("other")
    other = profile(f"other/{profile()}", TRAILER.replace("lab7", "lab8"))
    names = [profile(), other, profile("a.prof"), profile("b.prof"), profile()]
    ids = [result["id"]["value"] for result in record("trace-result", *names)["value"]]
    assert len(set(ids)) == 4 and ids[0] == ids[4]


def test_profiles_without_a_result():
    good, bad = DATA / "apitrace" / "gears.cpu.txt", DATA / "apitrace" / "bad.sigterm.txt"
    assert '"Rendered"' in info("trace-result", bad, status=1).stderr
    assert "none of the 2" in info("trace-result", bad, bad, status=1).stderr
    assert "absent" in info("trace-result", good, "absent", status=1).stderr
    result = info("trace-result", bad, good)
    (only,) = json.loads(result.stdout)["value"]
    assert only["machine"] == only["trace"] == {} and "startTime" not in only
    assert "skipped" in result.stderr


@pytest.mark.parametrize(
    "message, arguments, numbers",
    [
        (
            "Machine",
            ["machine-info", "-root=root", '-name=é "$(x)"', "-owner=user/a"],
            ['3: "user/a" 4: "KOHAKU'],
        ),
        (
            "SoftwareConfig",
            ["software-info", "-root=root", "-id=s", "-parent=p"],
            [
                '1 { 1: "s" } 2 { 1: ',
                '3 { 1: "p" } 4 { 1: "media/zed" 2: "1" }',
                '5: "4.19.139" 6: "#1 SMP PREEMPT" 7 { 1: "hatch-signed" 2: 59 3: ',
                '4: 13421 5: "Official Build" 6: 86 7: ',
                '9: "Chrome OS" 10: "0" 11: "stable-channel" 12: ',
                '8 { 1: "13421.59.0" 3: "chromeos" 6',
                '} 9: "Google_Kohaku.12672.141.0" 10: "kohaku',
            ],
        ),
        (
            "ResultList",
            ["trace-result", "-software=s", "game.trace.20240131-120000.prof"],
            [
                '4 { 1: "lab7" } 5 { 1: "s" } 6: 3 7: "user/',
                '11: "apitrace" 12 { 1: "t-1" } 13 { 1: "frame_count" 3: 0x4072c00000000000 4: ',
                '5: 1 } 14: "frame_rate" 15 { 1: "CMD" 2: ',
            ],
        ),
    ],
)
def test_both_encodings_agree_with_googles(message, arguments, numbers):
    make_tree("root", CHROMEOS)
    profile()
    info(*arguments, "-output", "record.pb")
    data = Path("record.pb").read_bytes()
    raw = protobuf.field_numbers(data)
    assert all(part in raw for part in numbers), raw
    decoded = protobuf.protoc(f"--decode={protobuf.PACKAGE}.{message}", "results.proto", data=data)
    assert not re.search(rb"^ *\d+[: ]", decoded, re.MULTILINE)

    info("convert", "record.pb", "-output", "record.json")
    text = Path("record.json").read_text()
    in_order = {"object_pairs_hook": list}
    assert json.loads(text, **in_order) == json.loads(protobuf.to_json(message, data), **in_order)
    assert text.startswith('{\n  "') and text.endswith("}\n")
    assert protobuf.to_binary(message, text) == data
    info("convert", "record.json", "-output", "again.pb")
    assert Path("again.pb").read_bytes() == data


def test_fields_that_we_never_set_survive():
    package = {"git_hash": "abc", "commit_date": "2020-01-01T01:00:00.25+01:00", "repo_dirty": True}
    metrics = [{"index": 2**63, "value": "NaN"}, {"value": 1e-7, "externallyGathered": True}]
    result = {"overrides": {"packages": [package]}, "metrics": metrics, "test_id": "t", "id": None}
    text = json.dumps({"value": [result, {"executionEnvironment": 99}]})
    Path("r.json").write_text(text)
    expected = protobuf.to_json("ResultList", protobuf.to_binary("ResultList", text))
    assert record("convert", "r.json") == json.loads(expected)


@pytest.mark.parametrize("suffix", [".json", ".pb"])
def test_load_and_refs(suffix):
    root = make_tree("root", CHROMEOS)
    info("software-info", "-root", root, "-id", "host", "-output", f"host{suffix}")
    info("machine-info", "-name", "m1", "-output", f"machine{suffix}")
    stored = record("convert", f"host{suffix}")
    loaded = record("software-info", "-load", f"host{suffix}", "-id=new", f"-parent=host{suffix}")
    changed = {"id": {"value": "new"}, "parent": {"value": "host"}}
    assert loaded == {**stored, **changed, "createTime": loaded["createTime"]}
    assert record("software-info", "-load", f"host{suffix}")["id"] == {"value": "host"}
    refs = [f"-machine=machine{suffix}", f"-software=host{suffix}"]
    (result,) = record("trace-result", *refs, profile())["value"]
    assert (result["machine"], result["softwareConfig"]) == ({"value": "m1"}, {"value": "host"})


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("r.json", b'{"id":\n{"value"', "r.json:2: damaged JSON"),
        ("r.json", b"{}", "has no id"),
        ("r.json", b'{"owner": "user/a"}', 'no field "owner"'),
        ("r.json", b'{"packages": [{}, {"name": 5}]}', "packages: item 2: name: expected a string"),
        ("r.json", b'{"packages": [null]}', "expected an object"),
        ("r.json", b'{"chromeos": {"buildNumber": 4294967296}}', "buildNumber: expected"),
        ("r.json", b'{"createTime": "2024-02-30T00:00:00Z"}', "expected a time"),
        ("r.pb", b"\x0a\x09\x0a", "damaged protobuf"),
        ("r.pb", b"\x0a\x03\x0a\x01\xff", "not UTF-8"),
        ("r.pb", b"", "empty"),
    ],
)
def test_damaged_record(name, content, cause):
    Path(name).write_bytes(content)
    Path("out.json").write_text("kept")
    error = info("software-info", "-parent", name, "-output", "out.json", status=1).stderr
    assert error.startswith(f"Error: {name}") and cause in error
    assert Path("out.json").read_text() == "kept"


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ([], 2, "subcommand is missing"),
        (["machine-inf"], 2, "did you mean machine-info"),
        (["machine-info", "-owner", "user/"], 2, "user/NAME"),
        (["machine-info", "stray"], 2, "stray"),
        (["trace-result"], 2, "PROFILE"),
        (["trace-result", "a.prof", "-output", "./a.prof"], 2, "would replace"),
        (["machine-info", "-root", "absent"], 1, "absent: no such directory"),
        (["machine-info", "-output", "absent/m.json"], 1, "absent/m.json"),
        (["machine-info", "-output", "/dev/full"], 1, "No space left"),
    ],
)
def test_refusals(arguments, status, cause):
    profile("a.prof")
    assert cause in info(*arguments, status=status).stderr


def test_diff_of_records():
    info("software-info", "-root", make_tree("a", DEBIAN), "-output", "a.pb")
    status = DEBIAN["var/lib/dpkg/status"].replace("1.21.22", "1.22").replace("wine32", "wine")
    make_tree("b", {**DEBIAN, "var/lib/dpkg/status": status, "proc/sys/kernel/osrelease": "6.6"})
    info("software-info", "-root", "b", "-output", "b.json")
    assert info("diff", "a.pb", "b.json").stdout.splitlines() == [
        "packages[dpkg] 1.21.22 → 1.22",
        "packages[wine32:armhf] 8.0 → (none)",
        "packages[wine:armhf] (none) → 8.0",
        "kernelRelease (none) → 6.6",
    ]
    rows = record("diff", "-format=json", "a.pb", "b.json")["tables"]["differences"]
    assert rows[1] == {"what": "packages[wine32:armhf]", "a": "8.0", "b": None}
    info("software-info", "-root", "a", "-output", "again.json")
    assert info("diff", "a.pb", "again.json").stdout == "No differences.\n"
    info("machine-info", "-output", "m.pb")
    assert "m.pb is a Machine" in info("diff", "a.pb", "m.pb", status=1).stderr
