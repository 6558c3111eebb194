"""Running the built programs, and finding the data they are run on."""
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / os.environ.get("BOARDPROF_BIN", "bin")
BUILD = ROOT / os.environ.get("BOARDPROF_BUILD", "build")
DATA = ROOT / "tests" / "data"
SANITIZED = BUILD.name == "sanitize"
SANITIZER_STATUS = 99

# For a test that bounds real times, which one stall of the machine can spoil. Not for races.
measures_time = pytest.mark.flaky(reruns=2)


def run(program, *args, status=0, timeout=600, **options):
    """Runs one of our programs and checks its exit status, unless `status` is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("text", True)
    if options["text"]:
        options.setdefault("errors", "backslashreplace")
    command = [BIN / program, *map(str, args)]
    result = subprocess.run(command, stderr=subprocess.PIPE, timeout=timeout, **options)
    assert result.returncode != SANITIZER_STATUS, result.stderr
    assert status is None or result.returncode == status, (result.returncode, result.stderr)
    return result


def sample(name):
    """A file of the large sample collection that may lie beside the checkout; else a skip."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip("the large sample collection is not here")
    return path
