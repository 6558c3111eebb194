import os

import pytest

from support.browser import browser, browsers  # noqa: F401
from support.display import display  # noqa: F401
from support.programs import MAY_SKIP, ROOT, SANITIZER_STATUS, plain_build  # noqa: F401
from support.qemu import qemu_board  # noqa: F401
from support.shells import board_sh  # noqa: F401
from support.sshd import server, start_relay, start_server  # noqa: F401

FIRST_NICENESS = os.nice(0)

for sanitizer in ("ASAN", "UBSAN"):
    os.environ[f"{sanitizer}_OPTIONS"] = f"exitcode={SANITIZER_STATUS}"
os.environ["TSAN_OPTIONS"] = f"exitcode={SANITIZER_STATUS}:halt_on_error=1:atexit_sleep_ms=0"
os.environ["LSAN_OPTIONS"] = f"suppressions='{ROOT}/tests/support/leaks.supp':print_suppressions=0"


def costly_fixture(item):
    """The name of what the test shares with others and should be made only once, or None."""
    for name in ("qemu_board", "browsers"):
        if name in item.fixturenames:
            return name
    for definitions in item._fixtureinfo.name2fixturedefs.values():
        if definitions[-1].scope == "module":
            return item.path.stem
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker, and start first."""
    for item in items:
        if "qemu_board" in item.fixturenames:
            item.add_marker("qemu")
        if (group := costly_fixture(item)) and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: ("qemu_board" not in item.fixturenames, not costly_fixture(item)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Workers give way to the QEMU board, whose tests would otherwise end long after the rest."""
    if hasattr(item.config, "workerinput") and "qemu_board" not in item.fixturenames:
        os.nice(max(0, FIRST_NICENESS + 5 - os.nice(0)))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI, a skip is a failure unless it is for one of the known reasons."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if MAY_SKIP not in reason:
            report.outcome, report.longrepr = "failed", f"CI must run this test. {reason}"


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
