"""Describing boards over SSH: harvest -tool device-info, -target, and result directories."""
import json
import os
from pathlib import Path

import pytest

from support import protobuf
from support.lab import device, lab, make_trace, rendered, save
from support.programs import BIN, run
from support.sshd import USER

MACHINE, SOFTWARE, HOST = (
    Path("records", f"{kind}_lab 7.json")
    for kind in ("machine_info", "software_info_crostini", "software_info_host")
)
# The start of a program for the S/390, which no board of these tests can run.
FOREIGN = b"\x7fELF\x02\x02\x01" + bytes(9) + b"\0\x02\0\x16" + bytes(44) + b"\n(\n"


def guest_config(board, gateway=None):
    config = device(board, name="lab 7", exec_env="crostini")
    if gateway:
        tunnel = {"server": gateway.ssh_config(), "targetHostAddr": "127.0.0.1"}
        config["Profile"]["tunnelConfig"] = {**tunnel, "targetPort": board.port}
    return config


def collect(*devices, status=0, machine=None, software=None, **settings):
    tool = {
        "protoBufsOutputDir": "records",
        "machine": {"enabled": True, **(machine or {})},
        "software": {"enabled": True, "skipPackages": True, **(software or {})},
        **settings,
    }
    flags = save({**lab(*devices), "DeviceInfoTool": tool})
    return run("harvest", *flags, "-tool", "device-info", status=status)


def read(path):
    return json.loads(path.read_text())


def contents():
    return {path: path.read_text() for path in Path("records").iterdir()}


def program(name, script):
    Path(name).write_text(f"#!/bin/sh\n{script}\n")
    Path(name).chmod(0o755)
    return f"./{name}"


def board_with_kernel(start_server, tmp_path, name):
    """A board whose uname prints what the file `name` holds."""
    os.mkdir(f"{name}.bin")
    Path(name).write_text(f"{name}-1")
    program(f"{name}.bin/uname", f"cat {tmp_path}/{name}")
    return start_server(env={"PATH": f"{tmp_path}/{name}.bin:/usr/bin:/bin"})


def test_ids_last_as_long_as_the_software(start_server, tmp_path):
    gateway, guest = (board_with_kernel(start_server, tmp_path, n) for n in ("host", "guest"))

    def ids():
        collect(guest_config(guest, gateway), software={"alsoRunOnParent": True})
        assert read(SOFTWARE)["parent"] == read(HOST)["id"]
        return read(HOST)["id"]["value"], read(SOFTWARE)["id"]["value"]

    first = ids()
    assert first[0] == f"{first[1]}_host"
    assert [read(path)["kernelRelease"] for path in (HOST, SOFTWARE)] == ["host-1", "guest-1"]
    assert (read(MACHINE)["name"], read(MACHINE)["owner"]) == ({"value": "lab 7"}, f"user/{USER}")
    assert protobuf.to_binary("SoftwareConfig", SOFTWARE.read_text())

    MACHINE.write_text(json.dumps({**read(MACHINE), "createTime": "2020-01-01T00:00:00Z"}))
    before = contents()
    assert ids() == first and contents() == before
    Path("guest").write_text("guest-2")
    second = ids()
    assert second[0] == first[0] and second[1] != first[1]
    Path("host").write_text("host-2")
    assert not set(ids()) & set(second)
    assert not [*gateway.home.glob(".boardprof*"), *guest.home.glob(".boardprof*")]


def test_two_environments_of_one_machine_and_uploads(server):
    uploader = program("up load", 'printf "%s|" "$@" >>calls; echo >>calls')
    crouton, nameless = device(server, name="lab 7", exec_env="crouton"), device(server)
    del nameless["Device"]
    wish = {"uploadToDb": "yes"}
    for _ in range(2):
        devices = guest_config(server), crouton, nameless
        result = collect(*devices, machine=wish, software=wish, uploadScript=uploader)
    assert "TargetDevice3 has no Device.execEnv" in result.stderr
    assert Path("calls").read_text().splitlines() == 2 * [
        f"--deduplicate|--message|Machine|{MACHINE}|",
        f"--deduplicate|--message|SoftwareConfig|{SOFTWARE}|",
        "--deduplicate|--message|SoftwareConfig|records/software_info_crouton_lab 7.json|",
    ]
    failing = program("failing", "echo quota exceeded >&2; exit 7")
    error = collect(crouton, machine=wish, uploadScript=failing, status=1).stderr
    assert f"./failing could not upload {MACHINE}: quota exceeded" in error


def test_a_failure_changes_no_file(server):
    collect(guest_config(server), owner="lab/one")
    SOFTWARE.write_text("{")
    before = contents()
    assert "damaged JSON" in collect(guest_config(server), owner="lab/two", status=1).stderr
    refused = device(server, ssh={"username": "nobody-here"})
    assert "1 of 2 devices" in collect(guest_config(server), refused, status=1).stderr
    assert contents() == before


@pytest.mark.parametrize(
    "identities, settings, cause",
    [
        ([{"execEnv": "host"}], {}, "TargetDevice1.Device.name is missing"),
        ([{"execEnv": "host", "name": "../x"}], {}, 'cannot hold a "/"'),
        ([{"execEnv": "arc", "name": "x"}] * 2, {}, "two systems"),
        ([{"execEnv": "arc", "name": "x"}], {"owner": "me"}, "user/NAME"),
        ([{"execEnv": "arc", "name": "x"}], {"getDeviceInfoBinPath": "absent"}, "absent"),
    ],
)
def test_refusals_before_any_login(identities, settings, cause, server):
    devices = [{**device(server), "Device": identity} for identity in identities]
    assert cause in collect(*devices, status=1, **settings).stderr
    assert "Accepted" not in server.log.read_text()


def test_a_configured_program_is_uploaded_run_and_removed(server, tmp_path):
    wrapper = program(
        "wrapper", f'echo "$PWD $*" >>{tmp_path}/calls; exec {BIN}/get_device_info "$@"'
    )
    collect(guest_config(server), getDeviceInfoBinPath=wrapper, owner="user/a'b")
    machine, software = Path("calls").read_text().splitlines()
    assert machine.startswith(f"{server.home}/.boardprof-")
    assert machine.endswith(" machine-info -name lab 7 -owner user/a'b")
    assert software.endswith(f" software-info -skip-packages -id {read(SOFTWARE)['id']['value']}")
    before = contents()
    collect(guest_config(server), owner="user/a'b")
    assert contents() == before

    for script, cause in ("echo Error: no >&2; exit 1", "Error: no"), ("echo {", "damaged JSON"):
        failing = program("failing", script)
        assert cause in collect(guest_config(server), getDeviceInfoBinPath=failing, status=1).stderr
    assert not list(server.home.glob(".boardprof*"))


def test_busybox_board_that_cannot_run_the_program(qemu_board):
    Path("foreign").write_bytes(FOREIGN)
    qemu_board.sh(
        "mkdir -p /var/lib/opkg /var/db/pkg/a/b-1\n"
        "printf 'Package: kmod\\nVersion: 29-r0\\n' >/var/lib/opkg/status"
    )
    try:
        software = {"skipPackages": False}
        result = collect(
            guest_config(qemu_board), getDeviceInfoBinPath="foreign", software=software
        )
    finally:
        qemu_board.sh("rm -r /var/lib/opkg /var/db")
    assert result.stderr.count("probed through SSH instead") == 1
    assert read(MACHINE)["owner"] == "user/root"
    assert read(SOFTWARE)["packages"] == [
        {"name": "a/b", "version": "1"},
        {"name": "kmod", "version": "29-r0"},
    ]
    assert read(SOFTWARE)["kernelVersion"] == qemu_board.sh("uname -v").strip()
    assert ".boardprof" not in qemu_board.sh("ls -a")


def test_hardware_of_the_busybox_board(qemu_board):
    login = [f"-target=root@127.0.0.1:{qemu_board.port}", "-i", qemu_board.key]
    login += ["-known-hosts", qemu_board.known_hosts]
    found = json.loads(run("get_device_info", "hardware", "-format=json", *login).stdout)
    release, line, _, kib = qemu_board.sh(
        "uname -r; cat /proc/cmdline; head -1 /proc/meminfo | tr -s ' ' '\\n' | head -2"
    ).splitlines()
    assert (found["kernel"]["release"], found["kernel"]["command_line"]) == (release, line)
    assert found["memory_bytes"] == int(kib) * 1024
    assert found["board"].startswith("QEMU") and found["cpu"]["count"] == 2
    assert found["ftrace"]["usable"] and "gl" not in found and "replayer" not in found


def test_results_describe_each_side(start_server, tmp_path):
    board = board_with_kernel(start_server, tmp_path, "kernel")
    replay = program("replay", rendered())
    variants = [
        {"name": "llvm", "env": {"GALLIUM_DRIVER": "llvmpipe"}},
        {
            "name": "soft",
            "profCommand": f"GALLIUM_DRIVER=softpipe {tmp_path}/{replay} > [[prof-file]]",
            "setup": f"echo patched >{tmp_path}/kernel",
            "cleanup": f"echo kernel-1 >{tmp_path}/kernel",
        },
    ]
    config = lab(device(board), traces=[make_trace()], variants=variants, resultDir="results")
    result = run("harvest", *save(config), "-runs", 2, "-warmup-runs", 0)
    assert "→ softpipe" in result.stdout
    sides = read(Path("results/manifest.json"))["sides"]
    llvm, soft = (read(Path("results", side["hardware"])) for side in sides)
    assert llvm["gl"]["renderer"].startswith("llvmpipe") and soft["gl"]["renderer"] == "softpipe"
    assert (llvm["kernel"]["release"], soft["kernel"]["release"]) == ("kernel-1", "patched")
    assert soft["replayer"]["path"] == f"{tmp_path}/{replay}"

    Path("kernel").write_text("reflashed")
    warnings = run("harvest", *save(config), "-runs", 3, "-warmup-runs", 0, "-resume").stderr
    assert "llvm: the board has changed" in warnings and "kernel kernel-1 → reflashed" in warnings
    assert read(Path("results", sides[0]["hardware"])) == llvm


def test_a_failed_probe_is_only_a_warning(start_server, tmp_path):
    board = board_with_kernel(start_server, tmp_path, "kernel")
    program("kernel.bin/uname", '[ "$1" != -v ] || kill $PPID')
    config = lab(device(board), traces=[make_trace()], resultDir="results")
    assert "will not describe this board" in run("harvest", *save(config)).stderr
    manifest = read(Path("results/manifest.json"))
    assert not manifest["sides"][0]["hardware"] and manifest["runs"][0]["status"] == "ok"


def test_the_first_device_of_a_name_describes_the_machine(server, start_server):
    other = device(start_server(env={"USER": "someone"}), name="lab 7", exec_env="crouton")
    assert "disagree" in collect(guest_config(server), other).stderr
    assert read(MACHINE)["owner"] == f"user/{USER}"
