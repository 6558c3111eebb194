"""The stacks collector on the QEMU board, which has no perf, and files that this machine lacks."""
import gzip
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.lab import device, lab, save
from support.one_line import harvest
from support.programs import BUILD
from support.stacks_recording import LOOKUP, SERVER, build, facts, first_cause

PARANOID = "/proc/sys/kernel/perf_event_paranoid"
ADD_USER = (
    "echo 'guest:x:1000:1000::/tmp/guest:/bin/sh' >>/etc/passwd; mkdir /tmp/guest; "
    "cp -r /root/.ssh /tmp/guest; chown -R 1000 /tmp/guest; chmod 700 /tmp/guest"
)


@pytest.fixture
def board(qemu_board):
    level = qemu_board.sh(f"cat {PARANOID}; echo 3 >{PARANOID}; {ADD_USER}").strip()
    yield qemu_board
    qemu_board.sh(
        f"echo {level} >{PARANOID}; sed -i /^guest:/d /etc/passwd; umount /tmp/guest/small; "
        "rm -r /tmp/guest"
    )


def install(board, **flags_of):
    """Stripped, with a debug file beside each; nothing of either stays on this machine."""
    for side, flags in flags_of.items():
        script = (
            "objcopy --only-keep-debug server server.debug; "
            "objcopy --strip-all --add-gnu-debuglink=server.debug server; "
            "truncate -s 1100k server"  # enough for a line on its download
        )
        # The guest's time follows the host's load, so nothing may come near the plant.
        path = build(SERVER, f"built/{side}/server", "-DDECODE_STEPS=10000", *flags)
        subprocess.run(script, shell=True, cwd=path.parent, check=True)
    board.sh("tar xz -C /tmp/guest", input=subprocess.check_output("tar cz -C built a b".split()))
    shutil.rmtree("built")


def test_a_user_without_root(board):
    install(board, a=[], b=["-DSLOWED"])
    # Both sides need a's build, which is fetched once.
    line = "echo >>count; a/server 1; {}/server 300"
    keys = {"variants": [{"name": side, "command": line.format(side)} for side in "ab"], "runs": 1}
    config = save(lab(device(board, ssh={"username": "guest"}, collect=["stacks"]), **keys))

    said = harvest("-check", board=config, status=1).stdout
    assert "kernel.perf_event_paranoid is 3. As root there, run: sysctl" in said

    board.sh(f"echo 2 >{PARANOID}")
    said = harvest(board=config).stderr
    assert said.count("time in the kernel is hidden") == 1
    assert said.count("fetching server (") == 2
    assert facts("r/a/command.001.stacks")["kernel_hidden"]
    assert first_cause()["name"] == LOOKUP
    assert board.sh("cd /tmp/guest; ls -A traces; wc -l <count") == "4\n"


def test_a_small_disk_is_spared(board):
    """Samples first lose their copies, and then are left out and counted."""
    script = (
        "cd /tmp/guest; gunzip >meter; chmod +x meter; mkdir small; "
        "mount -t tmpfs -o size=64k tmpfs small; "
        "./meter -F 2000 -c 4096 -o small/data -a answer -- sh -c 'echo >&9; read x <&9; "
        "until [ $(stat -c %s small/data) -ge 32768 ]; do :; done'; tar c answer small/data"
    )
    meter = gzip.compress((BUILD / "meter" / "x86_64").read_bytes(), 1)
    subprocess.run(["tar", "x"], input=board.sh(script, input=meter), check=True)
    answer = facts("answer")
    assert answer["kernel"] and answer["uncopied"] > 0 and answer["unwritten"] > 0
    assert 32768 <= Path("small/data").stat().st_size < 40000
    report = subprocess.check_output("perf report --stats -i small/data", shell=True, text=True)
    assert re.search(r"LOST events: +[1-9]", report)
