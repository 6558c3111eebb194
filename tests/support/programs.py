"""Running the built programs, and finding the data they are run on."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / os.environ.get("BOARDPROF_BIN", "bin")
BUILD = ROOT / os.environ.get("BOARDPROF_BUILD", "build")
DATA = ROOT / "tests" / "data"
SANITIZED = BUILD.name == "sanitize"
SANITIZER_STATUS = 99

# Beside the build with ASan and UBSan lie the ordinary one, and analyze and merge with TSan.
PLAIN_BIN, PLAIN_BUILD = (ROOT / "bin", ROOT / "build") if SANITIZED else (BIN, BUILD)
TSAN_BIN = PLAIN_BUILD / "threads" / "bin" if SANITIZED else BIN

MAY_SKIP = "optional: "


@pytest.fixture
def plain_build(monkeypatch):
    """run() takes the ordinary build, for a test that cannot bear the sanitizers."""
    monkeypatch.setitem(globals(), "BIN", PLAIN_BIN)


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


def run_with_tsan(program, *args, **options):
    """With fixed addresses, since newer kernels randomise more than TSan can bear."""
    return run(shutil.which("setarch"), "-R", TSAN_BIN / program, *args, **options)


def skip_optional(reason):
    """The only skip that CI allows: for data or a program that `make deps` does not install."""
    pytest.skip(MAY_SKIP + reason)


def sample(name):
    """A file of the large sample collection that may lie beside the checkout; else a skip."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        skip_optional("the large sample collection is not here")
    return path
