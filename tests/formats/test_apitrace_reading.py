"""What analyze makes of real, reshaped and damaged profiles."""
import json
import re
import subprocess

import pytest

from support.programs import DATA, ROOT, run, sample

SAMPLES = DATA / "apitrace"
TEXT = (SAMPLES / "gears.both.txt").read_text()
TOTALS = {"frames": 300, "calls": 1455, "cpu_total_ns": 158395973, "gpu_total_ns": 32361783}
MARK = ">>>>>> Extra Tracing Info <<<<<<\n"
PACKERS = ["gzip", "zstd", "xz", "bzip2"]


def tables(path, *commands, **options):
    flags = [word for command in commands for word in ("-c", command)]
    output = run("analyze", "-format", "json", *flags, path, **options).stdout
    answers = [json.loads(line)["tables"] for line in output.splitlines()]
    return {name: rows for answer in answers for name, rows in answer.items()}


def profile_of(path, **options):
    return tables(path, "show-prof", **options)["profiles"][0]


def failure(path):
    result = run("analyze", "-c", "show-prof", path, status=1)
    assert path.name in result.stderr
    return result.stderr


def pack(program, data):
    return subprocess.run([program, "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


def documented_values():
    """The rows of each table of expected values in the collection's README."""
    headings = []
    for line in sample("apitrace/README.md").read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if cells[:1] == ["file"]:
            headings = cells
        elif cells and "calls" in headings and cells[0].endswith(".txt"):
            yield dict(zip(headings, cells))


def check_ranks(row, found):
    if row["top 3 by CPU ns"] != "-":
        calls = sorted(found["calls"], key=lambda call: -(call["cpu_total_ns"] or 0))
        top = ", ".join(f"{call['name']} {call['cpu_total_ns']}" for call in calls[:3])
        assert top == row["top 3 by CPU ns"]
    whole = [frame for frame in found["frames"] if frame["frame"] < int(row["frames"])]
    assert sum(frame["calls"] for frame in whole) == int(row["calls"]) - int(row["tail"])
    for clock in ("CPU", "GPU"):
        key, expected = f"{clock.lower()}_total_ns", row[f"slowest, {clock} sum"]
        slowest = max(whole, key=lambda frame: frame[key] or 0)
        assert expected == (f"{slowest['frame']}: {slowest[key]}" if slowest[key] else "-")


def test_the_sample_collection():
    cut_off = {"bad.cut-line.txt", "bad.cut-trace.txt", "bad.sigkill.txt", "bad.sigterm.txt"}
    rows = list(documented_values())
    assert len(rows) >= 50
    for row in rows:
        found = tables(sample("apitrace") / row["file"], "show-prof", "show-calls", "show-frames")
        gpu_ns, dropped = map(int, re.findall(r"\d+", row["GPU ns sane (dropped)"]))
        expected = {
            "frames": int(row["frames"]),
            "calls": int(row["calls"]),
            "cpu_total_ns": int(row["CPU ns"]) or None,
            "gpu_total_ns": gpu_ns or None,
            "implausible_gpu_rows": dropped,
            "complete": row["file"] not in cut_off,
        }
        assert {key: found["profiles"][0][key] for key in expected} == expected, row["file"]
        if "tail" in row:
            check_ranks(row, found)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(TEXT.encode("utf-8-sig"), id="bom"),
        pytest.param(TEXT.replace("\n", "\r\n").encode("utf-16"), id="utf-16"),
        pytest.param(TEXT.encode("utf-16-be"), id="utf-16 without a mark"),
        pytest.param(TEXT.replace("\n", "\r").encode(), id="cr"),
        pytest.param(TEXT.replace("\n", "\n\n").encode(), id="blank lines"),
        pytest.param(TEXT.replace("\n", "\033[0m\r\n\033[1;31m").encode(), id="colours"),
        pytest.param(TEXT.replace("end\n", "end\n9: warning: x\n").encode(), id="warnings"),
        pytest.param(TEXT.rstrip().encode(), id="no final newline"),
        pytest.param(TEXT.split("\n", 1)[1].encode(), id="no header"),
        pytest.param(f"{TEXT}{MARK}FORMAT: boardprof-profile 1\nframe_end".encode(), id="trailer"),
    ],
)
def test_other_spellings(tmp_path, data):
    (tmp_path / "run").write_bytes(data)
    assert profile_of(tmp_path / "run").items() >= {**TOTALS, "complete": True}.items()


@pytest.mark.parametrize("program", PACKERS)
def test_compressed_in_two_parts_through_a_pipe(program):
    packed = pack(program, TEXT[:999].encode()) + pack(program, TEXT[999:].encode())
    assert profile_of("-", input=packed, text=False).items() >= TOTALS.items()


@pytest.mark.parametrize("program", PACKERS)
def test_damaged_compression_is_an_error(tmp_path, program):
    packed = pack(program, TEXT.encode() * 3)
    cut = [packed[:length] for length in (20, len(packed) // 2, -1)]
    flipped = [
        packed[:at] + bytes([packed[at] ^ 4]) + packed[at + 1 :] for at in (len(packed) // 2, -4)
    ]
    for data in cut + flipped:
        (tmp_path / "run").write_bytes(data)
        assert f"damaged {program} data" in failure(tmp_path / "run")


@pytest.mark.parametrize(
    "name, cause",
    [
        ("bad.no-display.txt", "unable to open display"),
        ("es2.gpu-refused.txt", "cannot profile"),
        ("metrics.list.txt", "--list-metrics"),
        ("gears.trace", "a trace, not a profile"),
    ],
)
def test_a_file_without_a_result_names_the_cause(name, cause):
    assert cause in failure(SAMPLES / name)


@pytest.mark.parametrize(
    "text, message",
    [
        ("Profile error: output=, err=timeout", "err=timeout"),
        (TEXT.split("\n")[0], "a header but no calls"),
        ("Rendered 0 frames in 1.1782e-05 secs, average of 0 fps\n", "rendered no frames"),
        ("call 1 0 0 5 x 0 0 0 0 0 0 a\n", ':1: expected a CPU duration, found "x"'),
        (TEXT + "call 1 0 0 5 6\n", ":1758: expected a virtual size, found the end of the line"),
        (f"call 1 0 0 {2**63} 6 0 0 0 0 0 0 a\n", "expected a CPU start time"),
        (f"call {2**32} 0 0 5 6 0 0 0 0 0 0 a\n", "expected a call number"),
        (TEXT.replace("frame_end", "\0\0", 1), "a NUL byte"),
        (f"{TEXT}{MARK}FORMAT: boardprof-profile 2\n", "use a newer boardprof"),
        ("".join(f"call 1 0 0 5 6 0 0 0 0 0 0 f{n}\n" for n in range(65537)), "limit of 65536"),
    ],
    ids=range(10),
)
def test_bad_text_names_the_place(tmp_path, text, message):
    (tmp_path / "run").write_text(text)
    assert message in failure(tmp_path / "run")


@pytest.mark.parametrize(
    "text, calls",
    [
        (TEXT[: TEXT.index("Rendered")], 1455),
        (TEXT[: TEXT.rindex("frame_end") - 3], 1454),
        (TEXT[:-9], 1455),
        (TEXT.replace("frame_end\n", "", 1), 1455),
        (TEXT + "call 1 0 0 5 6 0 0 0 0 0 0 a\n", 1456),
        (TEXT.replace("Rend", "warning: unexpected end of file while reading trace\nRend"), 1455),
    ],
    ids=["no end", "in a name", "in the last line", "a frame short", "second run", "cut trace"],
)
def test_a_cut_off_run_loads_as_incomplete(tmp_path, text, calls):
    (tmp_path / "run").write_text(text)
    assert profile_of(tmp_path / "run").items() >= {"complete": False, "calls": calls}.items()
    assert "incomplete" in run("analyze", "-c", "show-prof", tmp_path / "run").stderr


def test_metric_tables():
    path = SAMPLES / "metrics.drawcalls.txt"
    rows = [line.split("\t") for line in path.read_text().splitlines() if line.startswith("call")]
    expected = {"frames": 120, "calls": len(rows), "gpu_total_ns": sum(int(r[5]) for r in rows)}
    assert profile_of(path).items() >= {**expected, "cpu_total_ns": None}.items()
    whole = {"frames": 120, "complete": True}
    assert profile_of(SAMPLES / "metrics.frames.txt").items() >= whole.items()


def test_the_neon_tokenizer_equals_the_portable_one(tmp_path):
    compiler, emulator = "aarch64-linux-gnu-gcc", "qemu-aarch64"
    sources = [
        "tests/unit/test_tokenizers.c",
        *(f"lib/formats/apitrace/{name}.c" for name in ("tokenize", "tokenize_neon", "fields")),
        *(f"lib/base/{name}.c" for name in ("names", "arena", "mem", "strbuf")),
    ]
    flags = ["-std=c11", "-D_GNU_SOURCE", "-O1", "-Wall", "-Wextra", "-Ilib", "-static"]
    subprocess.run([compiler, *flags, *sources, "-o", tmp_path / "test"], cwd=ROOT, check=True)
    assert subprocess.check_output([emulator, tmp_path / "test"], text=True) == "neon agrees\n"


def test_a_long_run_is_given_in_plain_seconds(tmp_path):
    path = tmp_path / "long"
    path.write_text(re.sub(r"in \S+ secs", "in 1024.5 secs", TEXT))
    assert "whole run of 1024.500 s" in run("analyze", "-c", "show-prof", path).stderr


def test_blanks_after_the_headings_of_a_metric_table(tmp_path):
    path = tmp_path / "table"
    path.write_text("#\tcall no\tprogram\tname\tCPU Duration  \ncall\t1\t0\tglClear\t700  \n")
    assert profile_of(path)["cpu_total_ns"] == 700
