"""perf.data: real recordings against what perf reads in them, and others made by hand."""
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.analysis import failure, pick, tables
from support.perf_data import BRANCHES, RAW, ROUND, Recording, record, words
from support.programs import DATA, run, sample
from support.named_stacks import folded, leaves

RECORDED = DATA / "stacks" / "perf"


def unpack(path):
    return subprocess.run(["zstd", "-dc", path], stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture
def symbols():
    Path("build/deep").mkdir(parents=True)
    Path("build/deep/renamed").write_bytes(unpack(RECORDED / "sampled.zst"))
    return "-symbols", "build"


def as_perf_reads(name, event="cpu-clock"):
    """Each sample's thread and period, and its frames up to where they leave the program."""
    for block in unpack(RECORDED / f"{name}.txt.zst").decode().strip().split("\n\n"):
        header, *lines = block.splitlines()
        thread, period, kind = re.match(r"(.*?) +(\d+) +(\S+): $", header).groups()
        frames = [re.match(r"\s*\w+ (.*) \((.*)\)", line).groups() for line in lines]
        own = next((n for n, frame in enumerate(frames) if "sampled" not in frame[1]), len(frames))
        if kind.startswith(event) and own:
            yield ";".join([thread, *(name for name, _ in frames[:own][::-1])]), int(period)


def within_program(stacks):
    """The C library's frames depend on the machine."""
    kept = Counter()
    for stack, weight in stacks.items():
        own = re.fullmatch(r"([^;]+).*?((?:;(?:main|work|touch_pages|scene::[^;]+))+)", stack)
        if own:
            kept[own[1] + own[2]] += weight
    return kept


@pytest.mark.parametrize("name", ["plain", "fields", "group", "piped", "copies"])
def test_a_recording_reads_as_in_perf(name, symbols):
    expected = Counter()
    for stack, period in as_perf_reads(name):
        # For a group, perf takes the counter's advance in place of the period.
        expected[stack] += 1001001 if name == "group" else period
    # A group is not handed on to threads and children.
    assert len(expected) >= (2 if name == "group" else 7)
    stacks, said = folded(RECORDED / f"{name}.data.zst", *symbols)
    assert within_program(stacks) == expected
    assert "cut off" not in said


def test_events_are_not_added_up(symbols):
    path = RECORDED / "piped.data.zst"
    faults = unpack(RECORDED / "piped.txt.zst").count(b"page-faults")
    assert f"samples of cpu-clock are read, and not {faults} of page-faults" in folded(path)[1]
    stacks, _ = folded(f"{path}#page-faults", *symbols)
    assert sum(stacks.values()) == 20 * faults
    touched = [n for stack, n in as_perf_reads("piped", "page-faults") if "touch_pages" in stack]
    assert leaves(stacks)["touch_pages"] == sum(touched) > 0
    assert 'no samples of "cycles", but' in failure([f"{path}#cycles"], "export out.folded")


def test_a_file_from_a_pipe_a_killed_perf_or_a_cut(symbols):
    data = unpack(RECORDED / "fields.data.zst")
    whole = folded("-", *symbols, input=data)[0]
    assert leaves(whole)["scene::descend"]
    start, size = (int.from_bytes(data[at : at + 8], "little") for at in (40, 48))
    killed = data[:48] + words(0) + data[56 : start + size]
    for content in killed, killed + bytes(4096):
        stacks, said = folded("-", *symbols, input=content)
        assert stacks == whole and "perf was killed" in said
    assert folded("-", *symbols, input=data[: start + size + 20])[0] == whole
    for content in data[: start + size - 3001], unpack(RECORDED / "piped.data.zst")[:-3001]:
        Path("cut").write_bytes(content)
        stacks, said = folded("cut", *symbols)
        assert leaves(stacks)["scene::descend"] and "cut off" in said
    assert not folded("-", *symbols, input=data[: start + size - 3001])[0] - whole


def test_maps_and_names_follow_time_forks_and_execs():
    made = Recording(RAW | BRANCHES)
    rest = (12).to_bytes(4, "little") + bytes(12) + words(2, *[7] * 6)

    def hit(pid, address, period, **options):
        made.sample(pid, address, period=period, rest=rest, **options)

    made.name(1, "first")
    made.map(1, 0x1000, 0x3000, "/no/a")
    # One CPU's ring comes before another's, even by a round.
    hit(1, 0x2800, 1, time=900)
    made.records.append(ROUND)
    made.map(1, 0x2000, 0x1000, "/no/b", time=800)
    hit(1, 0x2800, 2, time=700)
    made.time = 1000
    made.records.append(ROUND)
    hit(1, 0x1FFF, 4)
    hit(1, 0x3000, 8)
    made.fork(1, 2)
    made.fork(1, 1, tid=3)
    made.map(1, 0x1000, 0x3000, "/no/c (deleted)")
    hit(2, 0x2800, 16)
    hit(1, 0x2800, 32, tid=3)
    made.name(1, "pool", tid=3)
    hit(1, 0x2800, 64, tid=3)
    made.name(2, "second", is_exec=True)
    hit(2, 0x2800, 128)
    # A walk that has gone astray ends there.
    made.sample(1, 0x1800, 0x99999, 0x1800, period=256, rest=rest)
    expected = {"first;[a]": 14, "first;[b]": 17, "first;[c]": 288, "pool;[c]": 64}
    for data in made.piped(), made.file():
        stacks, said = folded("-", input=data)
        assert stacks == {**expected, "second;[unknown]": 128}
        assert "11% of the samples lie in code of which it has no record" in said


def test_losses_count_once_and_whole_stacks_are_told_from_broken_ones():
    made = Recording()
    made.map(1, 0x1000, 0x1000, "/no/game")
    made.map(1, 0x2000, 0x1000, "/no/libc.so.6")
    for chain in (0x1800, 0x2800), (0x1800, 0x1900), (0x2800,), (0x1800, 0x77):
        made.sample(1, *chain)
    made.sample(1, kernel=[2**63])
    for kind, body in (2, words(1, 1)), (2, words(1, 3)), (13, words(4)):
        made.add(kind, body)
    rows = tables([made.save()], "show-prof")["profiles"]
    assert pick(rows, "samples", "lost_samples", "rooted_pct") == [(5, 4, 25)]


def test_bad_input_is_refused_with_its_place():
    made = Recording()
    made.sample(1, 0x1000)
    good, end = made.piped(), len(made.piped())
    for data, error in [
        (good + record(9, words(1)), f"damaged at byte {end}: a record of type 9 is too short"),
        (good + b"Segmentation fault\n", f"damaged at byte {end}: expected a record"),
        (good + record(81, b"not zstd"), "cannot be unpacked"),
        (made.file()[:150], "ends within its header"),
        (Recording().piped(), "holds no samples"),
        (b"2ELIFREP" + good[8:], "big-endian"),
    ]:
        Path("bad").write_bytes(data)
        line = failure(["bad"], "export out.folded")
        assert line.startswith("Error: bad") and error in line
    assert "-symbols gone: No such" in run("analyze", "-symbols", "gone", "bad", status=1).stderr


@pytest.mark.parametrize(
    "name, counts",
    {
        "fp": (245, 11, 78, 22),
        "pipe": (262, 16, 84, 20),
        "flat": (252, 17, 79, 22),
        "dwarf": (78, 4, 27, 7),
        "lost": (1852, 86, 594, 167),
        "killed": (339, 16, 113, 25),
    }.items(),
)
def test_the_collected_recordings(name, counts):
    Path("demo").write_bytes(unpack(sample("stacks/binary/demo.zst")))
    own = leaves(folded(sample(f"stacks/binary/{name}.data.zst"), "-symbols", ".")[0])
    found = sum(own.values()), own["clip_edges"], own["shade_pixels"], own["walk_tree"]
    assert found == tuple(count * (100010 if name == "lost" else 1001001) for count in counts)
