"""A real board for tests: Debian's kernel, busybox and Dropbear without SFTP, under QEMU.

It is booted once for the suite, so a test undoes what it changes there. Time in the guest
follows the host's load: assert counts, never durations.
"""
import platform
import shutil
import subprocess

import pytest

from support.programs import ROOT
from support.sshd import free_port, wait_for

IMAGE = ROOT / "build" / "board"
BOOT_LIMIT_S = 600
LISTENING = "Not backgrounding"

# Self-tests, hardening and unused parts of the kernel are left out, for a quick boot.
UNUSED_PARTS = (
    "crypto_kdf108_init,crypto_algapi_init,init_encrypted,init_zswap,slab_sysfs_init,"
    "cubictcp_register,bpf_tcp_ca_kfunc_init,bpf_prog_test_run_init,kfunc_init,"
    "bpf_key_sig_kfuncs_init,bpf_rstat_kfunc_init,i8042_init,init_ima,init_evm"
)
KERNEL_ARGUMENTS = (
    "console=ttyS0 quiet mitigations=off rodata=off cryptomgr.notests tsc=reliable no_timer_check "
    "init_on_alloc=0 audit=0 lsm=capability acpi=noirq norandmaps transparent_hugepage=never "
    f"cgroup_disable=memory hardened_usercopy=off initcall_blacklist={UNUSED_PARTS}"
)
# Each request takes 250 ms. It is /dev/vda once a test has loaded virtio_blk.ko.
SLOW_DISK = (
    "-blockdev null-co,node-name=slow,size=1048576,read-zeroes=on,latency-ns=250000000 "
    "-device virtio-blk-pci,drive=slow"
)


class QemuBoard:
    """root logs in at 127.0.0.1:`port`, with the private `key` file or with `password`."""

    def __init__(self, directory):
        self.port = free_port()
        self.key = IMAGE / "keys" / "user"
        self.password = (IMAGE / "keys" / "password").read_text()
        self.known_hosts = directory / "known_hosts"
        host_key = (IMAGE / "keys" / "host.pub").read_text()
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {host_key}")
        self.console = directory / "console.log"
        self.console.touch()
        # setpriv has the kernel end QEMU with this process, even after a SIGKILL. Both CPUs
        # take turns in one thread: with two, the guest has hung while it turned tracing on.
        self._process = subprocess.Popen(
            "setpriv --pdeathsig KILL qemu-system-x86_64 -accel tcg,thread=single -smp 2 -m 512 "
            "-cpu qemu64,+rdrand -nodefaults -display none "
            "-device virtio-net-pci,netdev=n,romfile= "
            f"-netdev user,id=n,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22".split()
            + SLOW_DISK.split()
            + ["-serial", f"file:{self.console}", "-append", KERNEL_ARGUMENTS]
            + ["-kernel", IMAGE / "packages" / "vmlinux", "-initrd", IMAGE / "initramfs"],
            stdin=subprocess.DEVNULL,
        )

    def stop(self):
        self._process.kill()
        self._process.wait()

    def ssh_config(self):
        """The value of a configuration's "sshConfig"."""
        return {
            "addr": "127.0.0.1",
            "port": self.port,
            "username": "root",
            "publicKeyFilepath": str(self.key),
            "knownHostsFile": str(self.known_hosts),
        }

    def sh(self, script, *, status=0, input="", timeout=BOOT_LIMIT_S):
        """Runs a script through OpenSSH's client, and returns what it printed.

        The exit status is checked, unless `status` is None.
        """
        result = self._ssh(script, input, timeout)
        assert status is None or result.returncode == status, (result.returncode, result.stderr)
        return result.stdout

    def wait_for_boot(self, number):
        """The port accepts before the guest listens, so the console is the witness."""

        def is_listening():
            assert self._process.poll() is None, self._console_text()
            return self._console_text().count(LISTENING) >= number

        wait_for(is_listening, "the QEMU board", BOOT_LIMIT_S)
        self.sh("true")

    def reboot(self):
        """Resets the board, and waits for it. Its files are then as they were built."""
        boots = self._console_text().count(LISTENING)
        self.sh("(sleep 0.3; reboot -f) >/dev/null 2>&1 &", status=None)
        self.wait_for_boot(boots + 1)

    def _console_text(self):
        return self.console.read_text(errors="replace")

    def _ssh(self, script, input, timeout):
        options = {
            "UserKnownHostsFile": self.known_hosts,
            "GlobalKnownHostsFile": "/dev/null",
            "StrictHostKeyChecking": "yes",
            "BatchMode": "yes",
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "KexAlgorithms": "curve25519-sha256",
            "ConnectTimeout": BOOT_LIMIT_S,
            "ServerAliveInterval": 5,  # the reset that answers one tells of a reboot
            "ServerAliveCountMax": BOOT_LIMIT_S // 5,
        }
        command = ["ssh", "-F", "/dev/null", "-i", self.key, "-p", str(self.port)]
        command += [f"-o{name}={value}" for name, value in options.items()]
        return subprocess.run(
            [*command, "root@127.0.0.1", script],
            input=input,
            capture_output=True,
            text=isinstance(input, str),
            timeout=timeout,
        )


@pytest.fixture(scope="session")
def qemu_board(tmp_path_factory):
    if platform.machine() != "x86_64" or not shutil.which("apt-get"):
        pytest.skip("the QEMU board is built from the packages of Debian on x86-64")
    if platform.freedesktop_os_release().get("ID") != "debian":
        pytest.skip("the QEMU board needs Debian's own kernel package")
    subprocess.run([ROOT / "tests" / "board" / "build.sh", IMAGE], check=True)
    board = QemuBoard(tmp_path_factory.mktemp("qemu"))
    try:
        board.wait_for_boot(1)
        yield board
    finally:
        board.stop()
