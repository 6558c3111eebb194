"""The `sh` of a board: Debian's dash, busybox's with its own tools, or mksh as on Android.

`@each_shell` runs a test under all three, and `@with_shell("mksh")` under those named. That holds
for `-target local` and for the OpenSSH servers that the test starts. BOARDPROF_TEST_SH chooses the
shell of all other tests.
"""
import os
import shutil

import pytest

SHELLS = ("dash", "busybox", "mksh")


def with_shell(*names):
    return pytest.mark.parametrize("board_sh", names, indirect=True)


each_shell = with_shell(*SHELLS)


@pytest.fixture(autouse=True)
def board_sh(request, tmp_path_factory, monkeypatch):
    """Puts the chosen shell first on the PATH as `sh`, and gives its name."""
    name = getattr(request, "param", os.environ.get("BOARDPROF_TEST_SH"))
    if name:
        assert shutil.which(name), f"{name} is missing: run make deps"
        directory = tmp_path_factory.mktemp(name)
        (directory / "sh").symlink_to(shutil.which(name))
        monkeypatch.setenv("PATH", f"{directory}:{os.environ['PATH']}")
        monkeypatch.setenv("BOARDPROF_TEST_SH", name)
    return name
