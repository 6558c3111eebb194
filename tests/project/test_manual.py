"""Runs the manual: every ```console block of README.md and docs/*.md, a page at a time.

A page starts in an empty directory, with the ordinary build on PATH. In a block:

    $ COMMAND    is run by bash, and may go on after a backslash. It must succeed, unless the
                 next command is `echo $?`. The lines below are its stdout and stderr together;
                 analyze's "Reading FILE" and "read from FILE" lines may be left out.
    -> COMMAND   is typed at analyze's prompt; the `$` command above it gets a terminal.
    ...          stands for any number of lines, or within a line for any text.

A block marked ```console live shows a measurement. Each of its lines must occur in the output,
but numbers, their units, spacing and order may differ. Words that depend on a timing, such as a
verdict, belong in an ordinary block on a stored capture.

Files and folders of tests/data/ and of its folders appear when a command names them. `board` and
`board2` are throwaway SSH servers, and `root@board` is the QEMU guest. Two comments do the rest:

    <!-- setup: COMMAND -->   is run unseen, with $DATA, $ROOT, $BUILD and $PYTHON set
    <!-- file: NAME -->       writes the fenced block below it to that file
"""
import contextlib
import os
import pty
import re
import select
import shutil
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from support.gst_plugin import gst_env  # noqa: F401
from support.programs import DATA, PLAIN_BIN, PLAIN_BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SAMPLES = {path.name: path for path in [*DATA.glob("*/*"), *DATA.glob("*")]}
STEP = re.compile(
    r"^<!-- setup: (?P<setup>.*?) -->"
    r"|^(?:<!-- file: (?P<file>\S+) -->\n+)?```(?P<kind>[^\n]*)\n(?P<text>.*?)^```$",
    re.M | re.S,
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*( ?([nmuµ]?[sS]|[kMGT]i?B|B)\b)?")
LOADING = re.compile(r"^(Reading .*\.\.\.\. ?|\d+ \w+ read from .*)\n", re.M)
PROMPT = "-> "
HANG_LIMIT_S = 600


def shape(line):
    return re.sub(r"-{3,}", "-", " ".join(NUMBER.sub("#", line).split()))


def pattern(line):
    return ".*".join(map(re.escape, line.split("...")))


def lines_of(text):
    return [line.rstrip() for line in LOADING.sub("", text).splitlines()]


def matches(shown, output, live):
    shown, output = lines_of(shown), lines_of(output)
    if live:
        shapes = [shape(line) for line in output] + [""]
        return all(any(re.fullmatch(pattern(shape(line)), s) for s in shapes) for line in shown)
    whole = "".join("(?:.*\n)*?" if line == "..." else pattern(line) + "\n" for line in shown)
    return bool(re.fullmatch(whole, "".join(f"{line}\n" for line in output)))


def commands(page):
    blocks = [s["text"] for s in STEP.finditer(page.read_text()) if is_console(s)]
    return [command for block in blocks for command, _ in COMMAND.findall(block)]


def is_console(step):
    return step["kind"] in ("console", "console live")


def needs_root(page):
    return any("root@board" in command for command in commands(page))


def run_piped(argv, env):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    result = subprocess.run(argv, env=env, text=True, timeout=HANG_LIMIT_S, **streams)
    return result.returncode, result.stdout


def run_typed(argv, env, lines):
    """Types each line once it is asked for, and returns the screen up to the last prompt."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (1000, 200))
    process = subprocess.Popen(argv, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = b""
    with open(ours, "r+b", buffering=0) as terminal, contextlib.suppress(OSError):
        for asked, line in enumerate([*lines, "quit"], 1):
            while len(re.findall(f"^\r?{PROMPT}".encode(), screen, re.M)) < asked:
                assert select.select([terminal], [], [], HANG_LIMIT_S)[0], screen
                screen += terminal.read(65536)
            terminal.write(f"{line}\n".encode())
        while terminal.read(65536):
            pass
    return process.wait(), screen.decode().replace("\r", "").removesuffix(PROMPT)


class Reader:
    """Someone who follows a page."""

    def __init__(self, env, start_server, guest):
        self.env, self.start_server, self.guest = env, start_server, guest
        self.servers = {}
        self.status = 0

    def provide(self, text):
        """Puts in place the samples and boards that a command or config names."""
        words = set(re.findall(r"[\w.+-]+", text))
        for name in words & SAMPLES.keys():
            is_topic = SAMPLES[name].parent == DATA and re.fullmatch("[a-z]+", name)
            if not is_topic and not Path(name).exists():
                (shutil.copytree if SAMPLES[name].is_dir() else shutil.copy)(SAMPLES[name], name)
        for name in words & {"board", "board2"} - self.servers.keys():
            self.servers[name] = self.start_server()
        hosts = {**self.servers, "board": self.guest} if "root@board" in text else self.servers
        config = Path.home() / ".ssh" / "config"
        config.parent.mkdir(exist_ok=True)
        config.write_text(
            "".join(
                f"Host {name}\nHostName {{addr}}\nPort {{port}}\nUser {{username}}\n"
                "IdentityFile {publicKeyFilepath}\n".format(**host.ssh_config())
                for name, host in hosts.items()
            )
        )

    def run(self, command, typed=()):
        self.provide(command)
        argv = ["bash", "-o", "pipefail", "-c", f"(exit {self.status}); {command}"]
        self.status, said = run_typed(argv, self.env, typed) if typed else run_piped(argv, self.env)
        return said

    def follow_block(self, text, live):
        assert text.startswith("$ "), f"a console block opens with a command:\n{text}"
        steps = COMMAND.findall(text)
        for (command, shown), (following, _) in zip(steps, [*steps[1:], ("", "")]):
            said = self.run(command, re.findall(f"^{PROMPT}(.*)", shown, re.M))
            assert self.status == 0 or following == "echo $?", f"$ {command}\n{said}"
            if not matches(shown, said, live):
                pytest.fail(f"$ {command}\nThe page has:\n{shown}It prints:\n{said}", pytrace=False)

    def follow(self, page):
        for step in STEP.finditer(page.read_text()):
            if step["setup"]:
                said = self.run(step["setup"])
                assert self.status == 0, f"{step['setup']}\n{said}"
            elif step["file"]:
                Path(step["file"]).write_text(step["text"])
                self.provide(step["text"])
            elif is_console(step):
                self.follow_block(step["text"], step["kind"].endswith("live"))


@pytest.fixture
def env(gst_env):  # noqa: F811
    return {
        **os.environ,
        **gst_env,
        **{"DATA": str(DATA), "ROOT": str(ROOT), "BUILD": str(PLAIN_BUILD)},
        "PYTHON": sys.executable,
        "PATH": f"{PLAIN_BIN}:{os.environ['PATH']}",
        "GST_PLUGIN_PATH": str(PLAIN_BUILD / "gstreamer-1.0"),
        "LC_ALL": "C.UTF-8",
        "TERM": "dumb",
        "NO_COLOR": "1",
    }


def for_pages(wanted):
    return pytest.mark.parametrize("page", filter(wanted, PAGES), ids=lambda page: page.stem)


@for_pages(lambda page: commands(page) and not needs_root(page))
def test_page(page, env, start_server):
    Reader(env, start_server, None).follow(page)


@for_pages(needs_root)
def test_page_that_needs_root(page, env, start_server, qemu_board):
    Reader(env, start_server, qemu_board).follow(page)


def prose(page):
    return STEP.sub("", page.read_text())


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def links(page):
    """The file and the heading that each link within the project leads to."""
    for target in re.findall(r"\]\((?!\w+://)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_somewhere():
    broken = [
        f"{page.name}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


@pytest.mark.parametrize(
    "shown, output, live, expected",
    [
        ("a 1\n...\nz\n", "a 1\nb\nc\nz\n", False, True),
        ("a 1\n", "a 2\n", False, False),
        ("a\n", "a\nb\n", False, False),
        ("in ... s\n", "in 0.1 s\n", False, True),
        ("b  1.0 ms\na 5\n", "a 17\nmore\nb 998.2 µs\n", True, True),
        ("b 1.0 ms\n", "c 1.0 ms\n", True, False),
    ],
)
def test_the_comparison_itself(shown, output, live, expected):
    assert matches(shown, output, live) == expected
