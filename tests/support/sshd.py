"""Throwaway SSH servers on loopback, each with a user, a home and keys of its own.

nss_wrapper gives a server its private user, so this works with or without root.
"""
import functools
import glob
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

USER = "tester"
PASSWORD = "corr3ct h0rse"
HANG_LIMIT_S = 300


_reservations = []


def free_port():
    """A port that refuses connections, and that the kernel gives to nobody else.

    A socket stays bound to it without listening, which lets a server with SO_REUSEADDR take it.
    """
    if len(_reservations) > 50:
        _reservations.pop(0).close()
    holder = socket.socket()
    _reservations.append(holder)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def make_key(path, kind="ed25519", passphrase=""):
    size = ["-b", "2048"] if kind == "rsa" else []
    subprocess.run(
        ["ssh-keygen", "-q", "-t", kind, *size, "-a", "1", "-N", passphrase, "-f", path], check=True
    )
    return Path(path)


@functools.cache
def hashed_password():
    return subprocess.check_output(["openssl", "passwd", "-5", PASSWORD], text=True).strip()


def wait_for(condition, what, limit_s=HANG_LIMIT_S):
    deadline = time.monotonic() + limit_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class Server:
    """OpenSSH or Dropbear. `options` are lines of sshd_config, or Dropbear's arguments."""

    def __init__(self, directory, *options, dropbear=False, shell="/bin/sh", pam=False, env=None):
        self.dir = Path(directory)
        self.home = self.dir / "home"
        self.traces = self.home / "traces"
        self.locks = self.dir / "locks"
        self.log = self.dir / "log"
        self.known_hosts = self.dir / "known_hosts"
        self.port = free_port()
        for made in (self.home / ".ssh", self.locks):
            made.mkdir(parents=True, mode=0o700)
        self.key = make_key(self.dir / "key")
        self.authorize(self.key)
        self._env = {"PATH": os.environ["PATH"], "LD_PRELOAD": "libnss_wrapper.so"}
        self._add_user(shell)
        if pam:
            self._add_pam()
        board_env = {"BOARDPROF_LOCK_DIR": self.locks, **(env or {})}
        if "BOARDPROF_TEST_SH" in os.environ:  # see shells.py
            board_env.setdefault("PATH", os.environ["PATH"])
        self._command = (self._dropbear if dropbear else self._openssh)(options, board_env)
        self.start()

    def _add_user(self, shell):
        (self.dir / "passwd").write_text(
            f"{USER}:{hashed_password()}:{os.getuid()}:{os.getgid()}::{self.home}:{shell}\n"
            "sshd:*:65534:65534::/:/bin/false\n"
        )
        (self.dir / "group").write_text(f"{USER}:x:{os.getgid()}:\n")
        self._env["NSS_WRAPPER_PASSWD"] = str(self.dir / "passwd")
        self._env["NSS_WRAPPER_GROUP"] = str(self.dir / "group")

    def _add_pam(self):
        (self.dir / "pam").mkdir()
        (self.dir / "passdb").write_text(f"{USER}:{PASSWORD}:sshd\n")
        module = glob.glob("/usr/lib/*/pam_wrapper/pam_matrix.so")[0]
        (self.dir / "pam" / "sshd").write_text(
            f"auth required {module} passdb={self.dir}/passdb\n"
            "account required pam_permit.so\nsession required pam_permit.so\n"
        )
        self._env["LD_PRELOAD"] += " libpam_wrapper.so"
        self._env.update(PAM_WRAPPER="1", PAM_WRAPPER_SERVICE_DIR=str(self.dir / "pam"))

    def _openssh(self, options, env):
        if os.getuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        settings = [
            *options,
            f"ListenAddress 127.0.0.1:{self.port}",
            f"HostKey {make_key(self.dir / 'host')}",
            "SetEnv " + " ".join(f'"{name}={value}"' for name, value in env.items()),
            "PidFile none",
            "StrictModes no",
            "PermitRootLogin yes",
            "LogLevel VERBOSE",
            "Subsystem sftp internal-sftp",
        ]
        (self.dir / "sshd_config").write_text("\n".join(settings) + "\n")
        return ["/usr/sbin/sshd", "-D", "-e", "-f", self.dir / "sshd_config"]

    def _dropbear(self, options, env):
        host = self.dir / "host"
        subprocess.run(
            ["dropbearkey", "-t", "ed25519", "-f", host], check=True, capture_output=True
        )
        self._env.update({name: str(value) for name, value in env.items()})
        listen = ["-p", f"127.0.0.1:{self.port}", "-P", self.dir / "pid"]
        return ["/usr/sbin/dropbear", "-F", "-E", "-e", "-r", host, *listen, *options]

    def start(self):
        self.log.unlink(missing_ok=True)  # sessions of an earlier start may still write to it
        with open(self.log, "ab") as log:
            self._process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "TERM", *self._command],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

        def is_listening():
            said = self.log.read_text()
            assert self._process.poll() is None, said
            return f"listening on 127.0.0.1 port {self.port}" in said or "Not backgrounding" in said

        wait_for(is_listening, "the server")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def authorize(self, key):
        with open(self.home / ".ssh" / "authorized_keys", "a") as keys:
            keys.write(Path(f"{key}.pub").read_text())

    def ssh_config(self, **changes):
        """The value of a configuration's "sshConfig"."""
        return {
            "addr": "127.0.0.1",
            "port": self.port,
            "username": USER,
            "publicKeyFilepath": str(self.key),
            "knownHostsFile": str(self.known_hosts),
            **changes,
        }

    def target(self):
        """Flags that name this server."""
        return ["-target", f"{USER}@127.0.0.1:{self.port}", "-i", self.key]

    def sessions(self):
        """How many commands OpenSSH has started."""
        return self.log.read_text().count("Starting session")

    def leftovers(self):
        """Files of ours that are on this board."""
        return sorted(p.name for p in [*self.traces.glob("*"), *self.locks.glob("*")])


class Relay:
    """slowlink.py in front of a port."""

    def __init__(self, port, *options):
        script = Path(__file__).with_name("slowlink.py")
        command = [sys.executable, script, "--listen", free_port(), "--to", port, *options]
        self._process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.port = int(self._process.stdout.readline().split()[1])

    def wait_for_fault(self):
        assert " after " in self._process.stdout.readline()

    def send_signal(self, number):
        self._process.send_signal(number)

    def stop(self):
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()


def _factory(make):
    made = []

    def start(*args, **options):
        made.append(make(*args, **options))
        return made[-1]

    yield start
    for each in made:
        each.stop()


@pytest.fixture
def start_server(tmp_path_factory):
    yield from _factory(lambda *a, **k: Server(tmp_path_factory.mktemp("board"), *a, **k))


@pytest.fixture
def start_relay():
    yield from _factory(Relay)


@pytest.fixture
def server(start_server):
    return start_server()
