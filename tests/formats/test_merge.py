"""merge, against a join written in Python."""
import gzip
import random
import signal
import subprocess
from collections import Counter

import pytest

from support.programs import BIN, DATA, run

SAMPLES = DATA / "apitrace"
GPU, CPU = SAMPLES / "gears.gpu.txt", SAMPLES / "gears.cpu.txt"
HEADER = GPU.read_text().splitlines()[0]
TRAILER = ">>>>>> Extra Tracing Info <<<<<<\nCMD: glretrace --pgpu x\n  Vendor: Mesa\nTRACE_ID: \n"
WINDOW_ROWS = 65536


def keyed_rows(text):
    """Each row's fields by frame, call number and occurrence, in the order of the file."""
    rows, frame, seen = {}, 0, Counter()
    for line in text.splitlines():
        fields = line.split()
        if line == "frame_end":
            frame += 1
        elif line.startswith("call "):
            seen[frame, fields[1]] += 1
            rows[frame, fields[1], seen[frame, fields[1]]] = fields
    return rows


def check_join(gpu, cpu):
    result = run("merge", "-gpu", gpu, "-cpu", cpu)
    gpus, cpus, merged = map(keyed_rows, (gpu.read_text(), cpu.read_text(), result.stdout))
    expected = {key: [*row[:2], "0", "0", *row[4:]] for key, row in cpus.items()}
    for key, row in gpus.items():
        expected[key] = row[:4] + (cpus[key][4:6] if key in cpus else ["0", "0"]) + row[6:]
    assert merged == expected
    assert [key for key in merged if key in gpus] == list(gpus)
    lone = len(gpus.keys() - cpus.keys()), len(cpus.keys() - gpus.keys())
    assert "(%d only in the GPU file, %d only in the CPU file)" % lone in result.stderr
    return result


def write_pass(path, clock, frames, rng):
    """`frames` are lists of call numbers; the last is the tail."""
    lines = [HEADER]
    for numbers in frames:
        for number in numbers:
            times = f"{rng.getrandbits(rng.randrange(63)) + 1} {rng.randrange(-9, 10**9)}"
            clocks = f"{times} 0 0" if clock == "gpu" else f"0 0 {times}"
            lines.append(f"call {number} {clocks} 0 0 0 0 0 {number % 13} gl{number % 7}")
        lines.append("frame_end")
    lines[-1] = f"Rendered {len(frames) - 1} frames in 1 secs, average of 5 fps\n"
    path.write_text("\n".join(lines))
    return path


def write_both(folder, gpu_frames, cpu_frames, seed=0):
    rng = random.Random(seed)
    gpu = write_pass(folder / "gpu", "gpu", gpu_frames, rng)
    return gpu, write_pass(folder / "cpu", "cpu", cpu_frames, rng)


def test_real_passes():
    lines = check_join(GPU, CPU).stdout.splitlines()
    assert (lines[0], lines[-1]) == (HEADER, GPU.read_text().splitlines()[-1])
    assert all(line.endswith(" ") for line in lines if line.startswith("call"))


def test_each_clock_comes_from_its_own_pass():
    check_join(SAMPLES / "gears.both.txt", CPU)
    check_join(GPU, SAMPLES / "gears.both.txt")


@pytest.mark.parametrize("seed", range(24))
def test_every_row_is_kept(tmp_path, seed):
    rng = random.Random(seed)
    frames, number = [], 1
    for _ in range(rng.randrange(2, 12)):
        frames.append(list(range(number, number := number + rng.choice([0, 3, 40]))))
        if seed % 3 == 1:  # a loop within the frame
            frames[-1] *= rng.randrange(1, 4)
        if seed % 3 == 2:  # threads
            rng.shuffle(frames[-1])
    if seed % 2:
        frames += [frames[-1]] * 5

    def subset(share):
        return [[0]] + [[n for n in frame if rng.random() < share] for frame in frames]

    result = check_join(*write_both(tmp_path, subset(rng.choice([1, 0.7])), subset(0.6), seed))
    if seed % 3 == 0:
        order = [(frame, int(number)) for frame, number, _ in keyed_rows(result.stdout)]
        assert order == sorted(order)


@pytest.mark.parametrize("gap_in", ["gpu", "cpu"])
def test_a_frame_longer_than_the_window(tmp_path, gap_in):
    count = WINDOW_ROWS + 3000
    full, gapped = [range(count), []], [[*range(0, 900, 3), *range(count - 900, count + 9)], []]
    check_join(*write_both(tmp_path, *((gapped, full) if gap_in == "gpu" else (full, gapped))))


@pytest.mark.parametrize("owner", ["gpu", "cpu"])
def test_the_trailer_is_kept(tmp_path, owner):
    files = {"gpu": GPU, "cpu": CPU}
    (tmp_path / "file").write_text(files[owner].read_text() + TRAILER)
    files[owner] = tmp_path / "file"
    assert check_join(**files).stdout.endswith(" fps\n" + TRAILER)


def test_runs_and_frame_times_stay_in_place(tmp_path):
    for path, times in ((tmp_path / "gpu", "1 2 0 0"), (tmp_path / "cpu", "0 0 3 4")):
        one_run = f"call 1 {times} 0 0 0 0 0 0 a\nframe_end\nrendering_finished 9\n"
        path.write_text(f"{one_run}Rendered 1 frames in 1 secs, average of 1 fps\n" * 2)
    merged = check_join(tmp_path / "gpu", tmp_path / "cpu").stdout.splitlines()[1:]
    kinds = ["call", "frame_end", "rendering_finished", "Rendered"]
    assert [line.split()[0] for line in merged] == kinds * 2


def test_compressed_input_from_stdin(tmp_path):
    packed = gzip.compress(CPU.read_text().replace("\n", "\r\n").encode("utf-16"))
    run("merge", "-gpu", GPU, "-cpu", "-", "-out", tmp_path / "out", input=packed, text=False)
    assert (tmp_path / "out").read_text() == run("merge", "-gpu", GPU, "-cpu", CPU).stdout


def test_a_cut_off_pass_gives_no_whole_result():
    result = run("merge", "-gpu", GPU, "-cpu", SAMPLES / "bad.cut-line.txt")
    assert len(keyed_rows(result.stdout)) == 6321
    assert "Rendered" not in result.stdout
    assert "bad.cut-line.txt: incomplete" in result.stderr


def refusal(folder, gpu, cpu):
    """The message, after checking that nothing was written or replaced."""
    out = folder / "out"
    out.write_text("earlier")
    run("merge", "-gpu", gpu, "-cpu", cpu, "-out", out, status=1)
    assert out.read_text() == "earlier"
    result = run("merge", "-gpu", gpu, "-cpu", cpu, status=1)
    assert result.stdout == ""
    return result.stderr


@pytest.mark.parametrize(
    "gpu, cpu, message",
    [
        ("gears.cpu.txt", "gears.gpu.txt", "swapped"),
        ("gears.gpu.txt", "gears.gpu.txt", "no CPU times"),
        ("gears.cpu.txt", "gears.cpu.txt", "no GPU times"),
        ("gears.gpu.txt", "es2.cpu.txt", "different traces"),
        ("gears.gpu.txt", "bad.sigterm.txt", "different traces"),
        ("es2.gpu-refused.txt", "es2.cpu.txt", "cannot profile"),
        ("gears.gpu.txt", "gears.bench.txt", "no calls to merge"),
        ("gears.gpu.txt", "missing.txt", "missing.txt: No such file"),
    ],
)
def test_wrong_files_are_refused(tmp_path, gpu, cpu, message):
    assert message in refusal(tmp_path, SAMPLES / gpu, SAMPLES / cpu)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("2 gl2", "2 glOther", "frame 1, call 2 is gl2 with program 2 in the first, but glOther"),
        ("2 gl2", "9 gl2", "but gl2 with program 9 in the second"),
        ("Rendered 2", "frame_end\nRendered 3", "gpu ends after 2 frames"),
        ("call ", "call 1", "no call in common; the first difference: call 1 (gl1) of frame 0"),
        ("SHA256: aa", "SHA256: bb", "TRACE_SHA256 is aa in the first, but bb"),
    ],
)
def test_the_first_difference_is_named(tmp_path, old, new, message):
    gpu, cpu = write_both(tmp_path, [[1], [2], []], [[1], [2], []])
    gpu.write_text(gpu.read_text() + TRAILER + "TRACE_SHA256: aa\n")
    rows = cpu.read_text().split("\n", 1)[1] + TRAILER + "TRACE_SHA256: aa\n"
    cpu.write_text(rows.replace(old, new))
    assert message in refusal(tmp_path, gpu, cpu)


def test_bad_usage(tmp_path):
    copy = tmp_path / "cpu"
    copy.write_text(CPU.read_text())
    run("merge", "-gpu", GPU, status=2)
    run("merge", GPU, CPU, status=2)
    run("merge", "-gpu", "-", "-cpu", "-", status=2)
    run("merge", "-gpu", GPU, "-cpu", copy, "-out", copy, status=2)
    assert copy.read_text() == CPU.read_text()


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        assert "No space" in run("merge", "-gpu", GPU, "-cpu", CPU, stdout=full, status=1).stderr


def test_ctrl_c_on_a_stalled_pipe_leaves_nothing(tmp_path):
    command = [BIN / "merge", "-gpu", "-", "-cpu", CPU, "-out", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as merge:
        merge.stdin.write(GPU.read_bytes())  # more than a pipe holds, so merge is reading by now
        merge.stdin.flush()
        merge.send_signal(signal.SIGINT)
        assert merge.wait(timeout=30) == 1
    assert not list(tmp_path.iterdir())


def test_analyze_says_where_a_pass_that_was_cut_off_ends(tmp_path):
    cut, merged = tmp_path / "cut", tmp_path / "merged"
    cut.write_text(
        "".join(f"{frame}frame_end\n" for frame in CPU.read_text().split("frame_end\n")[:100])
    )
    run("merge", "-gpu", GPU, "-cpu", cut, "-out", merged)
    warnings = run("analyze", "-c", "show-prof", merged).stderr
    assert "the CPU times end in frame 99" in warnings and '"range 0-99"' in warnings
