import os

import pytest

from support.programs import SANITIZER_STATUS

for sanitizer in ("ASAN", "UBSAN"):
    os.environ[f"{sanitizer}_OPTIONS"] = f"exitcode={SANITIZER_STATUS}"


@pytest.fixture(autouse=True)
def private_home(tmp_path, tmp_path_factory, monkeypatch):
    """Every test works in an empty directory, and has a home of its own."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for name in list(os.environ):
        if name.startswith(("XDG_", "SSH_")) or name in ("DISPLAY", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return home
