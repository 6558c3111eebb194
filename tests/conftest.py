import os

import pytest

from support.browser import drives_browser
from support.programs import ROOT, SANITIZER_STATUS
from support.qemu import qemu_board  # noqa: F401
from support.shells import board_sh  # noqa: F401
from support.sshd import server, start_relay, start_server  # noqa: F401

for sanitizer in ("ASAN", "UBSAN"):
    os.environ[f"{sanitizer}_OPTIONS"] = f"exitcode={SANITIZER_STATUS}"
os.environ["LSAN_OPTIONS"] = f"suppressions='{ROOT}/tests/support/leaks.supp':print_suppressions=0"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all that needs the QEMU board, first; the rest is dealt out by file."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(drives_browser)
        if "qemu_board" in item.fixturenames:
            item.add_marker("qemu")
            item.add_marker(pytest.mark.xdist_group("qemu"))
        else:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=lambda item: "qemu_board" not in item.fixturenames)


@pytest.fixture(autouse=True)
def private_home(tmp_path, tmp_path_factory, monkeypatch):
    """Every test works in an empty directory, and has a home of its own."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for name in list(os.environ):
        if name.startswith(("XDG_", "SSH_")) or name in ("DISPLAY", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BOARDPROF_LOCK_DIR", str(home))  # for -target local
    monkeypatch.chdir(tmp_path)
    return home
