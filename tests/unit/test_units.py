"""Runs each cmocka program of unit/."""
import subprocess

import pytest

from support.programs import BUILD, DATA, ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
def test_unit(name, monkeypatch):
    monkeypatch.setenv("BOARDPROF_TEST_DATA", str(DATA))
    result = subprocess.run([BUILD / "tests" / name], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
