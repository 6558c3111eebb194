"""Programs with a planted slowdown, and what the stacks collector made of them."""
import functools
import os
import subprocess
from pathlib import Path

from support.analysis import ask
from support.programs import BUILD, ROOT, skip_optional

SERVER = ROOT / "tests" / "run" / "stacks" / "server.cc"
DRIVER = ROOT / "examples" / "driver" / "driver.c"
LOOKUP, DECODE, COMPACT = "store::Cache<int>::lookup", "store::Codec::decode", "store::compact"


@functools.cache
def _trial():
    meter = BUILD / "meter" / os.uname().machine
    return subprocess.check_output([meter, "-F", "999"], text=True)


def can_sample():
    return "refused" not in _trial()


def require_sampling():
    if not can_sample():
        skip_optional("this machine forbids sampling")


def build(source, path, *flags):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    options = ["-O1", "-fno-omit-frame-pointer", "-Wl,--build-id", *flags]
    subprocess.run(["gcc", *options, "-o", path, source], check=True)
    return Path(path).absolute()


def functions(path):
    """The rows of show-functions, by name."""
    return {row["name"]: row for row in ask([path], "show-functions n=1000")["tables"]["functions"]}


def first_cause(a="r/a", b="r/b"):
    """Outside the kernel, where a virtual machine may stall for longer than a plant takes."""
    causes = ask([a, b], "explain by=function")["tables"]["causes"]
    return next(row for row in causes if row["library"] != "[kernel]")


def facts(path):
    """The lines of a .stacks file that are a word and a number."""
    rows = [line.split() for line in Path(path).read_text().splitlines()]
    return {r[0]: int(r[1]) for r in rows if len(r) == 2 and r[0][0].isalpha() and r[1].isdigit()}
