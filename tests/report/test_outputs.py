"""In all programs: names stay text, a closed pipe is no error, and a failed write is one."""
import csv
import io
import json
import os
import re
import resource
import signal
from pathlib import Path
from xml.etree import ElementTree

import pexpect
import pytest

from fuzz import seeds
from support import lab, sched
from support.analysis import Call, flags, write_profile
from support.programs import BIN, DATA, run
from support.trees import make_tree

# Each fits the 15 bytes of a thread's name.
HOSTILE = [
    "a\033[2J\x07",
    "b\x9b2J\x7f",
    "c\u202ed\u2066",
    "d\udcff\udcc3",
    "e\ufffe\ufdd0\u2028",
    "</script>&\"'",
    "=1+1",
    "-2+3",
    "@SUM(A1)",
]
CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
GPU, CPU = DATA / "apitrace/gears.gpu.txt", DATA / "apitrace/gears.cpu.txt"


def harmless(data):
    text = data.decode()
    assert not CONTROL.search(text), text[CONTROL.search(text).start() - 50 :][:100]
    return text


def profile_of(names):
    """A call's name has no C0 control; the trailer and other lines may."""
    rows = [[Call(f"NAME{n}", 100 + n, 50) for n in range(len(names))]] * 3
    text = Path(write_profile("plain", rows)).read_text()
    text = re.sub(r"NAME(\d)", lambda n: re.sub("[\0- ]", "", names[int(n[1])]), text)
    return f"{text}error: {names[0]}\n{lab.TRAILER}\nCMD: {names[0]}\nNOTE: {names[1]}\n"


def kernel_trace_of(names):
    lines = []
    for n, name in enumerate(names, 1):
        lines += [
            sched.wakeup_line(100 * n, 0, n, name=name),
            sched.switch_line(100 * n + 10, 0, 0, "R", n, {n: name}),
            sched.switch_line(100 * n + 50, 0, n, "S", 0, {n: name}),
        ]
    return "".join(lines)


def spans_of(names):
    events = []
    for n, name in enumerate(names):
        event = {"name": name, "pid": name, "tid": name, "ts": 10 * n, "dur": 5, "bind_id": 1}
        events.append(event | {"ph": "X", "flow_in": n > 0, "flow_out": n < len(names) - 1})
        events.append(event | {"ph": "C", "args": {name: -1.5}})
    return json.dumps(events, ensure_ascii=False)


def log_of(names):
    return "".join(
        f"0:00:0{second}.000000000 7 0x{n + 1} TRACE GST_TRACER :0:: proctime, "
        f"element=(string){name}, time=(string)0:00:00.{n + 1:03}000000;\n"
        for second in range(1, 4)
        for n, name in enumerate(names)
    )


CAPTURES = {
    profile_of: ["show-calls", "show-frame-details 0", "frame-stats", "plot-calls f=. out=p.{}"],
    kernel_trace_of: [
        "show-tasks",
        "blame task=1",
        "latency task=3",
        "plot-latency task=5 out=p.{}",
    ],
    spans_of: ["show-spans", "show-counters", "critical-path", "chain-latency"],
    log_of: ["show-elements", "bottleneck", "show-records", "graph p.{}"],
}


def hostile_capture(make):
    path = Path("capture" + HOSTILE[0] + HOSTILE[2])
    path.write_text(make(HOSTILE), errors="surrogateescape")
    return path


@pytest.mark.parametrize("make", CAPTURES, ids=lambda make: make.__name__)
def test_names_from_a_capture_stay_text(make):
    path = hostile_capture(make)
    commands = [each.format("svg") for each in CAPTURES[make]] + ["show-prof", "explain"]
    files = [CAPTURES[make][-1].format("png"), "report r.html", "report r.md", "export e.json"]
    said = {}
    if make is spans_of:
        files[0] = "chain-latency p1 e2e-csv=c.csv"
    for form in "text", "markdown", "json", "csv":
        words = flags(commands + files * (form == "text"))
        result = run("analyze", "-format", form, *words, path, path, text=False)
        harmless(result.stderr)
        said[form] = harmless(result.stdout)
    assert "c\\xe2\\x80\\xaed" in said["text"]
    names = [next(iter(json.loads(said["json"].splitlines()[0])["tables"].values()))]
    assert "c\u202ed\u2066" in json.dumps(names, ensure_ascii=False)

    cells = [cell for row in csv.reader(io.StringIO(said["csv"], newline="")) for cell in row]
    if Path("c.csv").exists():
        cells += re.split("[,\n]", harmless(Path("c.csv").read_bytes()))
    assert {"'=1+1", "'-2+3", "'@SUM(A1)"} <= set(cells)
    risky = [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]
    assert all(float(cell) < 0 for cell in risky)
    assert make is not spans_of or "-1.5" in risky

    assert json.loads(harmless(Path("e.json").read_bytes()))["traceEvents"]
    harmless(Path("r.md").read_bytes())
    page = harmless(Path("r.html").read_bytes())
    assert page.count("</script>") == page.count("<script")
    for picture in Path().glob("*.svg"):
        ElementTree.fromstring(harmless(picture.read_bytes()))


@pytest.mark.parametrize("make", [kernel_trace_of, spans_of], ids=["kernel", "spans"])
def test_the_greeting_and_tab_show_no_controls(make):
    env = os.environ | {"TERM": "dumb", "NO_COLOR": "1", "LANG": "C.UTF-8"}
    console = pexpect.spawn(
        str(BIN / "analyze"), [str(hostile_capture(make))], env=env, timeout=120
    )
    console.logfile_read = screen = io.BytesIO()
    console.expect_exact("-> ")
    console.send(CAPTURES[make][0] + " f=\t")
    console.expect_exact("@SUM(A1)")
    console.send("\nquit\n")
    console.expect(pexpect.EOF)
    harmless(screen.getvalue())


def test_errors_quote_without_controls():
    text = "".join(HOSTILE[:4]).encode(errors="surrogateescape")
    Path("bad").write_bytes(text)
    Path("config").write_bytes(b'{"Harvest": {"runs": "%s"}}' % text.replace(b"\x07", b""))
    Path("row").write_bytes(seeds.profile("gears.gpu.txt").replace(b"call 1", b"call " + text, 1))
    for command in (
        ["analyze", "-c", "show-prof", "bad"],
        ["analyze", "-script", "bad", GPU],
        ["merge", "-gpu", "row", "-cpu", CPU, "-out", "out"],
        ["harvest", "-config", "config"],
    ):
        assert "\\xe2\\x80\\xae" in harmless(run(*command, status=1, text=False).stderr)


def test_names_from_a_board_stay_text():
    name = "".join(HOSTILE[:3])
    make_tree(Path("root"), {"etc/os-release": f"PRETTY_NAME={name}\n"})
    for subcommand in "software-info", "hardware":
        run("get_device_info", subcommand, "-root", "root", "-output", "out.json")
        described = json.loads(harmless(Path("out.json").read_bytes()))
        assert name in (described["os"], described["os"]["prettyName"] if "id" in described else 0)
        harmless(run("get_device_info", subcommand, "-root", "root", text=False).stdout)


def measuring(program):
    """A run on this machine, which leaves its results in out/."""
    board = lab.device(lab.HERE, profCommand=f"{lab.rendered()} > [[prof-file]]")
    if program == "profile":
        return [*lab.save(board), lab.make_trace()]
    variants = [{"name": "a"}, {"name": "b"}]
    return lab.save(lab.lab(board, traces=[lab.make_trace()], variants=variants, resultDir="out"))


WRITERS = {
    "analyze": lambda: ["-c", "show-calls", CPU],
    "merge": lambda: ["-gpu", GPU, "-cpu", CPU],
    "get_device_info": lambda: ["machine-info"],
    "profile": lambda: measuring("profile"),
    "harvest": lambda: measuring("harvest"),
}


def errors(result):
    return [line for line in result.stderr.splitlines() if line.startswith("Error: ")]


@pytest.mark.parametrize("program", WRITERS)
def test_a_closed_pipe_ends_quietly(program):
    """Even where the parent ignores SIGPIPE, as systemd does. A measurement is finished first."""
    reader, writer = os.pipe()
    os.close(reader)
    options = {"stdout": writer, "restore_signals": False}
    assert not run(program, "-help", status=-signal.SIGPIPE, **options).stderr
    measures = program in ("profile", "harvest")
    result = run(program, *WRITERS[program](), status=0 if measures else -signal.SIGPIPE, **options)
    os.close(writer)
    assert not errors(result) and "pipe" not in result.stderr.replace(str(Path.cwd()), "")
    assert not measures or list(Path("out").rglob("*.prof"))


@pytest.mark.parametrize("program", WRITERS)
def test_a_failed_write_to_stdout_is_an_error(program):
    with open("/dev/full", "w") as full:
        (line,) = errors(run(program, *WRITERS[program](), stdout=full, status=1))
    assert "cannot write" in line
    (line,) = errors(run(program, "-help", preexec_fn=lambda: os.close(1), status=1))
    assert "cannot write" in line


def file_limit(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize(
    "name, command",
    [
        ("out", ["merge", "-gpu", GPU, "-cpu", CPU, "-out", "out"]),
        ("out.json", ["get_device_info", "machine-info", "-output", "out.json"]),
        ("out.html", ["analyze", "-c", "report out.html", CPU]),
        ("out.json", ["analyze", "-c", "export out.json", CPU]),
        ("out.png", ["analyze", "-c", "plot-frame-time out=out.png", CPU]),
        ("out.svg", ["analyze", "-c", "graph out.svg", DATA / "gstreamer/tee.bpt"]),
    ],
)
def test_a_write_past_the_file_size_limit_keeps_the_old_file(name, command):
    Path(name).write_text("old")
    (line,) = errors(run(*command, status=1, **file_limit(40)))
    assert "File too large" in line
    assert os.listdir() == [name] and Path(name).read_text() == "old"


def test_the_table_of_rates_gets_no_half_row():
    old = "x" * 99_950 + "\n"
    Path("table").write_text(old)
    words = [*measuring("harvest"), "-compare-fps", "-out", "table"]
    result = run("harvest", *words, status=1, **file_limit(100_000))
    assert errors(result) == ["Error: cannot write table: File too large"]
    assert Path("table").read_text() == old
