"""Running the Makefile's targets on the ordinary build."""
import os
import subprocess

from support.programs import ROOT

PROGRAMS = sorted(path.parent.name for path in ROOT.glob("cmd/*/main.c"))


def output_of(*command, status=0, **options):
    result = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        **options,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def make(*args, status=0, **env):
    """With as bare an environment as sudo leaves."""
    env = {name: os.environ[name] for name in ("PATH", "HOME")} | env
    return output_of("make", "--no-print-directory", "-C", ROOT, *args, status=status, env=env)
