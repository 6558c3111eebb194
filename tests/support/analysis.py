"""Asking analyze, and a plain model of a profile to check its answers against."""
import json
from collections import namedtuple
from pathlib import Path

from support.programs import run

HEADER = (
    "# call no gpu_start gpu_dura cpu_start cpu_dura vsize_start vsize_dura rss_start rss_dura"
    " pixels program name\n"
)

# A clock that was not measured is None.
Call = namedtuple("Call", "name cpu gpu program pixels number", defaults=(None, 0, 0, None))


def flags(commands):
    return [word for command in commands for word in ("-c", command)]


def ask_all(paths, *commands, extra=()):
    result = run("analyze", "-format", "json", *extra, *flags(commands), *paths)
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [answer["command"] for answer in answers] == [c.split()[0] for c in commands]
    return answers


def ask(paths, *commands, **options):
    """The JSON answer to the last command."""
    return ask_all(paths, *commands, **options)[-1]


def tables(paths, *commands, **options):
    return ask(paths, *commands, **options)["tables"]


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def text(paths, *commands):
    return run("analyze", *flags(commands), *paths).stdout.splitlines()


def failure(paths, *commands):
    """The one error line of a run that fails."""
    result = run("analyze", *flags(commands), *paths, status=1)
    (line,) = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    return line


def write_profile(path, frames, tail=(), swap_ns=1000):
    """Calls run back to back, `swap_ns` after the frame before; numbers count up unless given."""
    lines, now, number = [HEADER], 0, 0
    for calls in [*frames, tail]:
        now += swap_ns
        for call in calls:
            number = number + 1 if call.number is None else call.number
            gpu = "0 0" if call.gpu is None else f"{now} {call.gpu}"
            cpu = "0 0" if call.cpu is None else f"{now} {call.cpu}"
            lines.append(
                f"call {number} {gpu} {cpu} 0 0 0 0 {call.pixels} {call.program} {call.name}\n"
            )
            now += call.cpu or 0
        lines.append("frame_end\n")
    lines[-1] = f"Rendered {len(frames)} frames in 100 secs, average of {len(frames) / 100} fps\n"
    Path(path).write_text("".join(lines))
    return path


def read_profile(path):
    """Lists of calls, the tail last, and each frame's CPU span. GPU times over 100 s are None."""
    frames, spans, mark, end = [[]], [], 0, 0
    for line in Path(path).read_text(errors="replace").splitlines():
        words = line.split()
        if words == ["frame_end"]:
            frames.append([])
            spans.append(end - mark)
            mark = end
        elif len(words) == 13 and words[0] == "call":
            number, gpu_start, gpu, cpu_start, cpu, *_, pixels, program = map(int, words[1:12])
            end = max(end, cpu_start + cpu)
            gpu = gpu if (gpu or gpu_start) and 0 <= gpu <= 10**11 else None
            cpu = cpu if cpu or cpu_start else None
            frames[-1].append(Call(words[12], cpu, gpu, program, pixels, number))
    return frames, spans


def times(calls, clock):
    return [getattr(call, clock) for call in calls if getattr(call, clock) is not None]


def total(calls, clock):
    return sum(times(calls, clock)) if times(calls, clock) else None


def grouped(frames, field):
    groups = {}
    for calls in frames:
        for call in calls:
            groups.setdefault(getattr(call, field), []).append(call)
    return groups
