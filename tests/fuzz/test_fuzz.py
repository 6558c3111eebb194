"""A quick pass of every fuzz target, with the same mutations each time. `make fuzz` goes deep."""
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fuzz import seeds
from support.programs import BUILD, run

PROGRAM = BUILD / "tests" / "fuzz"
TARGETS = subprocess.run(PROGRAM, stdout=subprocess.PIPE, text=True).stdout
MUTATIONS = 80


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return seeds.write(tmp_path_factory.mktemp("fuzz"))


@pytest.mark.parametrize("target", TARGETS.split())
def test_target(inputs, target, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=8:malloc_context_size=8")  # for speed
    files = inputs[target]
    shutil.copytree(files[0].parents[2] / "fixtures", "fixtures")
    command = [PROGRAM, target, str(MUTATIONS), *files]
    result = subprocess.run(command, capture_output=True, errors="replace", timeout=600)
    assert result.returncode == 0, f"{result.stderr[-4000:]}\non {Path('input').absolute()}"
    accepted = re.fullmatch(r"accepted (\d+) files and (\d+) mutations\n", result.stdout)
    assert 2 * int(accepted[1]) >= len(files), "the seeds no longer get past the parser"
    assert int(accepted[2]), "no mutation gets past the parser"


@pytest.mark.parametrize("name", ["ftrace-text.no-known-time", "gst-log.empty-name"])
def test_a_capture_that_once_broke_the_page(name, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")  # so the graph is drawn without Graphviz
    run("analyze", "-c", "report page.html", seeds.HERE / "found" / name)
    assert name in Path("page.html").read_text()


@pytest.mark.parametrize("seconds", ["0", "-5", "ten"])
def test_a_campaign_without_time_does_not_pass(seconds, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(seeds.HERE.parent))
    command = [sys.executable, "-m", "fuzz.campaign", ".", seconds, "words"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"FUZZ_SECONDS: '{seconds}'")
