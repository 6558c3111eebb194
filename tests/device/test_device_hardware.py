"""get_device_info hardware, and differences between descriptions."""
import hashlib
import json
import os
from pathlib import Path

from support.analysis import ask
from support.programs import DATA, run
from support.results import write_results
from support.trees import CPUFREQ, YOCTO, make_tree, within

GLXINFO = """#!/bin/sh
echo "OpenGL vendor string: Mesa"
echo "OpenGL renderer string: Mali-G610 on $DISPLAY"
echo "OpenGL core profile shading language version string: 1.40"
echo "OpenGL core profile version string: 3.1 (Core Profile) Mesa $MESA"
"""
VULKANINFO = """#!/bin/sh
printf 'GPU0:\\n\\tapiVersion = 1.3.230\\n\\tdriverVersion = 0.0.1\\n\\tdeviceName = Mali = G610\\n'
printf '\\tdriverName = panvk\\n\\tdriverInfo = Mesa 24.0\\n'
"""


def info(*args, **options):
    return run("get_device_info", *args, **options)


def hardware(*args):
    return json.loads(info("hardware", "-format", "json", *args).stdout)


def test_arm_board_tree():
    found = hardware("-root", make_tree("root", YOCTO))
    little = {
        "cpus": "0-3",
        "model": "Cortex-A55",
        "max_hz": 18 * 10**8,
        "current_hz": 6 * 10**8,
    }
    big = {"cpus": "4-5", "model": "Cortex-A76", "max_hz": 24 * 10**8}
    both = {"min_hz": 408 * 10**6, "governor": "performance"}
    assert found == {
        "format": "boardprof-hardware",
        "version": 1,
        "hostname": "rock",
        "board": "Radxa ROCK 5B",
        "os": "Poky 4.0",
        "kernel": {"release": "6.1.43", "command_line": "root=/dev/mmcblk0p2 quiet"},
        "memory_bytes": 7864320 * 1024,
        "cpu": {
            "model": "Cortex-A55 + Cortex-A76",
            "count": 6,
            "clusters": [little | both, big | both],
        },
        "gpus": [
            {
                "name": "card1",
                "device": "rockchip,rk3588-mali",
                "driver": "panthor",
                "allowed_min_hz": 3 * 10**8,
                "allowed_max_hz": 10**9,
                "governor": "simple_ondemand",
            }
        ],
        "thermal_zones": [{"name": "thermal_zone0", "type": "soc-thermal", "millicelsius": 41500}],
        "replayer": {
            "path": "/usr/bin/glretrace",
            "sha256": hashlib.sha256(YOCTO["usr/bin/glretrace"].encode()).hexdigest(),
        },
        "ftrace": {"usable": True, "detail": "/sys/kernel/tracing"},
    }
    lines = [" ".join(line.split()) for line in info("hardware", "-root=root").stdout.splitlines()]
    assert {"CPU highest 1800 MHz, 2400 MHz", "CPU now 600 MHz, n/a"} <= set(lines)


def test_pc_tree_and_empty_tree():
    cpus = "sys/devices/system/cpu"
    files = {
        **within("sys/class/dmi/id", sys_vendor="ASUS", product_name="System Product Name"),
        **within("sys/class/dmi/id", board_vendor="ASUSTeK", board_name="Z790"),
        **within("sys/class/drm/card0", gt_max_freq_mhz=1550),
        "sys/class/drm/card0/device/uevent": "DRIVER=i915\nPCI_ID=8086:A780",
        **within(f"{cpus}/cpu0/cpufreq", related_cpus="0 1 3"),
        **within(f"{cpus}/cpu1/cpufreq", related_cpus="0 1 3"),
        **within(f"{cpus}/intel_pstate", no_turbo=1),
        "proc/filesystems": "nodev\tsysfs\n",
    }
    found = hardware("-root", make_tree("pc", files))
    assert found["board"] == "ASUSTeK Z790"
    assert found["cpu"] == {"boost": False, "clusters": [{"cpus": "0-1,3"}]}
    gpu = {"name": "card0", "device": "8086:A780", "driver": "i915", "allowed_max_hz": 1550000000}
    assert found["gpus"] == [gpu]
    assert found["ftrace"] == {"usable": False, "detail": "the kernel has no tracefs"}
    os.mkdir("empty")
    assert list(hardware("-root", "empty")) == ["format", "version"]


def test_drivers_are_asked_with_the_environment(tmp_path):
    replayer = "#!/bin/sh\n[ $1 = --version ] && echo apitrace 13.0\n"
    make_tree("tools", {"glxinfo": GLXINFO, "vulkaninfo": VULKANINFO, "my retrace": replayer})
    for tool in Path("tools").iterdir():
        tool.chmod(0o755)
    flags = [f"-env=PATH={tmp_path}/tools:{os.environ['PATH']}", "-env=DISPLAY=:7"]
    for version in ("22.3.6", "23.1.0"):
        mesa = [f"-env=MESA={version}", f"-output={version}.json", "-replayer=my retrace"]
        info("hardware", *flags, *mesa)
    found = json.loads(Path("22.3.6.json").read_text())
    assert found["gl"] == {
        "vendor": "Mesa",
        "renderer": "Mali-G610 on :7",
        "version": "3.1 (Core Profile)",
        "driver": "Mesa 22.3.6",
    }
    assert found["vulkan"] == [
        {
            "version": "1.3.230",
            "device": "Mali = G610",
            "driver_name": "panvk",
            "driver": "Mesa 24.0",
        }
    ]
    assert found["replayer"]["version"] == "13.0"
    assert found["cpu"]["count"] == os.cpu_count()
    assert found["memory_bytes"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert info("diff", "22.3.6.json", "23.1.0.json").stdout == "Mesa 22.3.6 → 23.1.0\n"


def test_diff_against_the_kept_sample_ignores_what_passes():
    changes = {
        **within(f"{CPUFREQ}/policy0", scaling_governor="schedutil", scaling_cur_freq=408000),
        **within(f"{CPUFREQ}/policy4", scaling_governor="schedutil"),
        **within("sys/class/thermal/thermal_zone0", temp=70000),
        "proc/cmdline": "root=/dev/mmcblk0p2 quiet isolcpus=4\n",
    }
    info("hardware", "-root", make_tree("root", YOCTO | changes), "-output", "b.json")
    assert info("diff", DATA / "hardware.v1.json", "b.json").stdout.splitlines() == [
        "governor performance → schedutil",
        "kernel command line (none) → isolcpus=4",
    ]
    Path("new.json").write_text('{"format": "boardprof-hardware", "version": 2}')
    assert "newer boardprof" in info("diff", "b.json", "new.json", status=1).stderr


def test_text_is_safe_for_a_terminal():
    root = make_tree("root", {"proc/cmdline": "a\x1b[2Jb\n"})
    assert "a\\x1b[2Jb" in info("hardware", "-root", root).stdout


def described_results(directory, *descriptions):
    """A result directory with a side for each, which is the sample with these members replaced."""
    sample = json.loads((DATA / "hardware.v1.json").read_text())
    names = "AB"[: len(descriptions)]
    sides = [{"name": name, "hardware": f"{name}.hardware.json"} for name in names]
    runs = {"gears": {name: [100 + run for run in range(8)] for name in names}}
    write_results(Path(directory), runs, sides=sides)
    for side, members in zip(sides, descriptions):
        Path(directory, side["hardware"]).write_text(json.dumps(sample | members))
    return directory


def running(mesa, governor):
    return {"gl": {"driver": f"Mesa {mesa}"}, "cpu": {"clusters": [{"governor": governor}] * 2}}


def test_verdict_and_report_say_what_differed():
    old, new = running("22.3.6", "performance"), running("23.1.0", "schedutil")
    phrase = "Mesa 22.3.6 → 23.1.0; governor performance → schedutil."
    both = [described_results("both", old, new)]
    answer = ask(both, "report page.html", "verdict")
    assert f"What differs from A to B: {phrase}" in answer["notes"]
    assert answer["tables"]["differences"][1] == dict(
        baseline="A", side="B", what="governor", a="performance", b="schedutil"
    )
    assert phrase in Path("page.html").read_text()
    apart = [described_results("monday", old), described_results("friday", new)]
    assert f"What differs from monday to friday: {phrase}" in ask(apart, "verdict")["notes"]
    assert "differences" not in ask([described_results("alike", old, old)], "verdict")["tables"]


def test_verdict_outlives_a_damaged_description():
    results = described_results("results", {}, {})
    Path(results, "B.hardware.json").write_text("{")
    answer = ask([results], "verdict")
    assert any("B.hardware.json:1: damaged JSON" in note for note in answer["notes"])
    assert answer["tables"]["verdict"][0]["verdict"] == "same"


def test_edited_descriptions_keep_their_meaning():
    for name, memory, count in ("a.json", "n/a", 2.0), ("b.json", 8 * 10**9, 2):
        edited = {"memory_bytes": memory, "cpu": {"count": count}}
        Path(name).write_text(json.dumps({"format": "boardprof-hardware", "version": 1, **edited}))
    assert info("diff", "a.json", "b.json").stdout == "memory n/a → 8.0 GB\n"

    os.rename("a.json", "a.txt")
    assert info("diff", "a.txt", "b.json", status=1).stderr == (
        "Error: a.txt: it looks like JSON, whose file name must end in .json\n"
    )


def test_a_folder_that_is_no_root_is_remarked_on():
    os.mkdir("empty")
    assert "nothing was found" in info("hardware", "-root", "empty").stderr
