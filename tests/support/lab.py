"""Configs, stand-in workloads and background runs, for the tests of profile and harvest."""
import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pexpect

from support.programs import BIN, DATA, SANITIZER_STATUS
from support.sshd import HANG_LIMIT_S, wait_for

GEARS = DATA / "apitrace" / "gears.trace"
ES2 = DATA / "apitrace" / "es2.trace"
TRAILER = ">>>>>> Extra Tracing Info <<<<<<"

HERE = SimpleNamespace(ssh_config=lambda: {"addr": "local"})  # a board that needs no server


def rendered(fps=50):
    """A shell command that prints what a benchmark replay does."""
    return f'echo "Rendered 100 frames in 2 secs, average of {fps} fps"'


# For tests of all that surrounds a replay: shows which bytes reached the board.
HASHING = f"{{ {rendered()}; sha256sum < [[trace-file]]; }} > [[prof-file]]"

# A replay that lasts until it is ended.
HANG = "sleep 3000 & echo $! >child; wait; : [[prof-file]]"


def until(condition):
    """A shell command that waits."""
    return f"until {condition}; do sleep 0.05; done"


def path_with_sleep(commands):
    """A PATH on which `sleep N` runs commands[N] instead, so that a test says when time is up."""
    cases = "".join(f"{seconds}) {command};; " for seconds, command in commands.items())
    sleep = Path("stand-ins/sleep").absolute()
    sleep.parent.mkdir()
    sleep.write_text(f'#!/bin/sh\ncase $1 in {cases} *) exec {shutil.which("sleep")} "$@";; esac')
    sleep.chmod(0o755)
    return f"{sleep.parent}:{os.environ['PATH']}"


def make_trace(name="a.trace", size=2000):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"#" + random.Random(str(name)).randbytes(size - 1))
    return path


def device(server, name="board", ssh=None, control=None, exec_env="host", **profiler):
    """A whole config for profile, which is also a device section of one for harvest."""
    if "passes" not in profiler:
        profiler.setdefault("profCommand", HASHING)
    return {
        "Device": {"name": name, "execEnv": exec_env},
        "Profile": {
            "sshConfig": {**server.ssh_config(), **(ssh or {})},
            "controlConfig": control or {},
            "profilerConfig": {
                "targetTraceDir": "traces",
                "localProfileDir": "out",
                "profileNameSuffix": f".{name}.prof",
                **profiler,
            },
        },
    }


def lab(*devices, **harvest):
    return {**{f"TargetDevice{n}": d for n, d in enumerate(devices, 1)}, "Harvest": harvest}


def save(config, name="config.json"):
    """Writes a config, and returns the flags that name it."""
    Path(name).write_text(json.dumps(config, indent=1, default=str))
    return ["-config", name]


def announced(result):
    """The files that profile printed."""
    lines = result.stdout.splitlines()
    return [Path(line.split("=", 1)[1]) for line in lines if line.startswith("OutProfile=")]


def results(directory="out"):
    return sorted(Path(directory).glob("*"))


def wait_for_pid(pid_file):
    """Returns the file, once a process has written its id there."""
    wait_for(lambda: pid_file.exists() and pid_file.read_text(), pid_file)
    return pid_file


def is_running(pid_file):
    """Whether the process that wrote its id there is alive. One that is exiting is not."""
    try:
        return bool(Path(f"/proc/{int(Path(pid_file).read_text())}/cmdline").read_bytes())
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until_dead(*pid_files):
    """For processes that would outlast the wait, had they not been sent a fatal signal."""
    wait_for(lambda: not any(map(is_running, pid_files)), "the end of the processes")


def on_terminal(program, *args, columns=80):
    command, env = str(BIN / program), {**os.environ, "TERM": "xterm"}
    options = {"encoding": "utf-8", "timeout": HANG_LIMIT_S, "dimensions": (24, columns)}
    return pexpect.spawn(command, [*map(str, args)], env=env, **options)


class Background(contextlib.AbstractContextManager):
    """One of our programs, running while the test goes on."""

    def __init__(self, program, *args, name="background"):
        self._log = Path(f"{name}.log")
        with open(self._log, "w") as log:
            self.process = subprocess.Popen(
                [BIN / program, *map(str, args)], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def said(self):
        return self._log.read_text()

    def wait_until_it_says(self, text):
        wait_for(lambda: text in self.said() or self.process.poll() is not None, repr(text))
        assert text in self.said()

    def finish(self, status=0, send=None):
        if send:
            self.process.send_signal(send)
        code = self.process.wait(timeout=HANG_LIMIT_S)
        assert code != SANITIZER_STATUS and code == status, (code, self.said())
        return self.said()

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
