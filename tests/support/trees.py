"""File trees shaped like the systems that get_device_info describes."""
from pathlib import Path


class Link(str):
    """A symlink's target, in place of a file's content."""


def make_tree(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def within(directory, **files):
    return {f"{directory}/{name}": f"{value}\n" for name, value in files.items()}


def license_yaml(**values):
    return "".join(f"- !!python/tuple [{key}, {value}]\n" for key, value in values.items())


CHROMEOS = {
    "etc/lsb-release": """DEVICETYPE=CHROMEBOOK
CHROMEOS_RELEASE_BOARD=hatch-signed
CHROMEOS_RELEASE_BRANCH_NUMBER=59
CHROMEOS_RELEASE_BUILDER_PATH=hatch-release/R86-13421.59.0
CHROMEOS_RELEASE_BUILD_NUMBER=13421
CHROMEOS_RELEASE_BUILD_TYPE=Official Build
CHROMEOS_RELEASE_CHROME_MILESTONE=86
CHROMEOS_RELEASE_DESCRIPTION="13421.59.0 (Official Build) a=b"
CHROMEOS_RELEASE_KEYSET=mp-v3
CHROMEOS_RELEASE_NAME=Chrome OS
CHROMEOS_RELEASE_PATCH_NUMBER=0
CHROMEOS_RELEASE_TRACK=stable-channel
CHROMEOS_RELEASE_VERSION=13421.59.0""",
    "etc/os-release": "BUILD_ID=13421.59.0\nID=chromeos\nID_LIKE=chromiumos\nVERSION_ID=86\n",
    "var/log/bios_info.txt": """ro_fwid                 = Google_Kohaku.1
hwid                    = KOHAKU-ABCD A1B-C2D    # [RO/str] Hardware ID
fwid                    = Google_Kohaku.12672.141.0 # [RO/str] Active firmware ID
fwid=lacks the blanks
""",
    "var/log/ec_info.txt": "vendor     | Nuvoton\nfw_version | kohaku_v2.0.3384\n",
    "var/db/pkg/media-libs/mesa-20.1.0-r7/license.yaml": license_yaml(
        category="!!python/unicode 'media-libs'",
        name="!!python/unicode 'mesa'",
        fullname="media-libs/mesa",
        revision="'7'",
        version="!!python/unicode '20.1.0'",
    ),
    "var/db/pkg/media/zed-1/license.yaml": license_yaml(category="media", name="zed", version=1),
    "proc/sys/kernel/osrelease": "4.19.139\n",
    "proc/sys/kernel/version": "#1 SMP PREEMPT\n",
}

DPKG_STATUS = """Package: zlib1g
Status: install ok installed
Architecture: arm64
Multi-Arch: same
Version: 1:1.2.13.dfsg-1
Description: compression
 Version: 9 is a line of the description

Package: dpkg
Status: install ok installed
Architecture: arm64
Version: 1.21.22

Package: purged
Status: purge ok not-installed
Architecture: arm64

Package: removed
Status: deinstall ok config-files
Architecture: all
Version: 3

Package: wine32
Status: install ok installed
Architecture: armhf
Version: 8.0
"""

DEBIAN = {
    "etc/os-release": Link("/usr/lib/os-release"),
    "usr/lib/os-release": """PRETTY_NAME="Debian GNU/Linux 11 (bullseye)"\r
NAME='Debian GNU/Linux'
VERSION_ID="11"
VERSION="11 (bullseye)"
VERSION_CODENAME=bullseye
BUILD_ID=""
ID=debian
""",
    "var/lib/dpkg/status": DPKG_STATUS,
}

CPUFREQ = "sys/devices/system/cpu/cpufreq"
GPU = "sys/class/drm/card1/device"
YOCTO = {
    "etc/os-release": 'ID=poky\nPRETTY_NAME="Poky 4.0"\n',
    "var/lib/opkg/status": "Package: libgbm1\nVersion: 2:22.0.3-r0\nStatus: install ok installed\n"
    "Architecture: cortexa55\n\nPackage: busybox\nVersion: 1.35.0-r0\n",
    "usr/bin/glretrace": "#!/bin/sh\n# --version\ntouch ran\n",
    "sys/firmware/devicetree/base/model": b"Radxa ROCK 5B\0",
    "proc/cmdline": "root=/dev/mmcblk0p2 quiet\n",
    "proc/meminfo": "MemTotal:        7864320 kB\nMemFree: 1 kB\n",
    "proc/cpuinfo": "".join(
        f"processor\t: {cpu}\nBogoMIPS\t: 48.00\nCPU implementer\t: 0x41\n"
        f"CPU part\t: {'0xd05' if cpu < 4 else '0xd0b'}\n\n"
        for cpu in range(6)
    ),
    **within("proc/sys/kernel", osrelease="6.1.43", hostname="rock"),
    **within(
        f"{CPUFREQ}/policy0",
        related_cpus="0 1 2 3",
        cpuinfo_min_freq=408000,
        cpuinfo_max_freq=1800000,
        scaling_cur_freq=600000,
        scaling_governor="performance",
    ),
    **within(
        f"{CPUFREQ}/policy4",
        related_cpus="4 5",
        cpuinfo_min_freq=408000,
        cpuinfo_max_freq=2400000,
        scaling_cur_freq="<unknown>",
        scaling_governor="performance",
    ),
    f"{GPU}/uevent": "DRIVER=panthor\nOF_COMPATIBLE_0=rockchip,rk3588-mali\n",
    f"{GPU}/driver": Link("../../../bus/platform/drivers/panthor"),
    **within(
        f"{GPU}/devfreq/gpu", min_freq=300000000, max_freq=10**9, governor="simple_ondemand"
    ),
    "sys/class/drm/card1-HDMI-A-1/status": "connected\n",
    **within("sys/class/thermal/thermal_zone0", type="soc-thermal", temp=41500),
    "sys/kernel/tracing/tracing_on": "1\n",
}
