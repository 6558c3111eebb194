"""Pinned clocks, waits and sensors, on a sysfs tree that the test builds."""
import signal
import time
from pathlib import Path

import pytest

from support.lab import HASHING, HERE, Background, device, lab, make_trace, save
from support.one_line import records
from support.programs import run
from support.sshd import wait_for

CPU = "devices/system/cpu/cpufreq/policy0"
GPU = "class/devfreq/ff9a0000.gpu"
BUS = "class/devfreq/dmc"
TEMP = "class/thermal/thermal_zone0/temp"
COOLING = "class/thermal/cooling_device0"
LIMITS = {
    f"{CPU}/scaling_min_freq": 600000,
    f"{CPU}/scaling_max_freq": 1500000,
    f"{GPU}/min_freq": 200000000,
    f"{GPU}/max_freq": 600000000,
    f"{BUS}/min_freq": 1,
}


@pytest.fixture
def sysfs():
    root = Path("it's sys").absolute()
    files = {
        **LIMITS,
        f"{CPU}/cpuinfo_min_freq": 408000,
        f"{CPU}/cpuinfo_max_freq": 1800000,
        f"{CPU}/scaling_cur_freq": 1800000,
        f"{GPU}/available_frequencies": "800000000 200000000 400000000 600000000",
        f"{GPU}/cur_freq": 400000000,
        TEMP: 45000,
        "class/thermal/thermal_zone0/type": "soc thermal",
        f"{COOLING}/type": "thermal-cpufreq-0",
        f"{COOLING}/cur_state": 0,
        "class/hwmon/hwmon0/power1_input": 4000000,
    }
    for name, value in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{value}\n")
    return root


def restored(sysfs):
    return all((sysfs / name).read_text() == f"{value}\n" for name, value in LIMITS.items())


def flags(sysfs, command="true", board=HERE, ssh=None, collect=(), **control):
    line = f'cd "{sysfs}"; {command}; {HASHING}'
    config = device(
        board, ssh=ssh, control={"sysfsRoot": sysfs, **control}, profCommand=line, collect=collect
    )
    return save(lab(config, traces=[make_trace()], resultDir="r"))


def record():
    return records()[0]


def test_clocks_are_pinned_for_the_run_and_restored(sysfs):
    run("harvest", *flags(sysfs, f"cat {' '.join(LIMITS)} >seen", cpuMHz="max", gpuMHz=400))
    assert (sysfs / "seen").read_text().split() == ["1800000"] * 2 + ["400000000"] * 2 + ["1"]
    assert restored(sysfs) and record()["flags"] == []
    assert record()["state_before"]["temp_mc:0-soc thermal"] == 45000


@pytest.mark.parametrize("way", ["SIGINT", "SIGKILL", "frozen link"])
def test_clocks_are_restored_on_every_way_out(sysfs, server, start_relay, way):
    relay = start_relay(server.port)
    ssh = {"port": relay.port, "linkTimeout": 3 if way == "frozen link" else 30, "reconnects": 0}
    with Background(
        "harvest", *flags(sysfs, "touch began; sleep 3000", server, ssh, cpuMHz="min")
    ) as harvest:
        wait_for((sysfs / "began").exists, "the replay")
        assert not restored(sysfs)
        if way == "frozen link":
            relay.send_signal(signal.SIGSTOP)
        harvest.finish(-9 if way == "SIGKILL" else 1, send=getattr(signal, way, None))
        wait_for(lambda: restored(sysfs), "the watchdog")


def test_a_clock_that_does_not_take_is_an_error(sysfs):
    (sysfs / GPU / "max_freq").unlink()
    (sysfs / GPU / "max_freq").symlink_to("/dev/null")
    assert (
        "cannot read the limits"
        in run("harvest", *flags(sysfs, cpuMHz="max", gpuMHz="max"), status=1).stderr
    )
    assert (sysfs / CPU / "scaling_max_freq").read_text() == "1500000\n" and record()[
        "status"
    ] == "failed"


def test_a_hot_board_is_waited_for(sysfs):
    with Background("harvest", *flags(sysfs, f"cat {TEMP} >seen", maxCelsius=40)) as harvest:
        harvest.wait_until_it_says("45.0 °C is above 40 °C")
        Path("cool").write_text("39000\n")
        Path("cool").replace(sysfs / TEMP)
        harvest.finish()
    assert (sysfs / "seen").read_text() == "39000\n" and record()["flags"] == []


def test_throttling_in_the_middle_of_a_run_is_flagged_and_the_run_kept(sysfs):
    samples = '$(grep -c ^cooling.*2$ "$(dirname [[prof-file]])/sensors")'
    heat = f"echo 91000 >{TEMP}; echo 2 >{COOLING}/cur_state; "
    heat += f"until [ {samples} -ge 2 ]; do sleep 0.1; done"
    said = run(
        "harvest", *flags(sysfs, f"{heat}; echo 0 >{COOLING}/cur_state", collect=["sensors"])
    ).stderr
    assert "throttled: cooling device 0-thermal-cpufreq-0 was in state 2" in said
    assert record()["status"] == "ok" and len(record()["flags"]) == 1
    assert record()["metrics"]["peak_celsius"] == 91


def test_energy_is_power_times_the_time_of_the_run(sysfs):
    battery = sysfs / "class/power_supply/battery"
    battery.mkdir(parents=True)
    (battery / "type").write_text("Battery\n")
    (battery / "status").write_text("Discharging\n")
    (battery / "voltage_now").write_text("5000000\n")
    (battery / "current_now").write_text("-2000000\n")
    run("harvest", *flags(sysfs, "sleep 0.6", collect=["sensors"]))
    seconds = float(
        Path("r", record()["captures"][0]).read_text().split("PASS: replay ")[1].split()[0]
    )
    metrics = record()["metrics"]
    assert metrics["energy_j:hwmon0-power1"] == pytest.approx(4 * seconds, abs=0.05)
    assert metrics["energy_per_frame_j:battery"] == pytest.approx(10 * seconds / 100, abs=0.002)
    assert (
        Path("r", record()["attachments"][0])
        .read_text()
        .startswith("# boardprof-sensors 2\ntime_s ")
    )


def test_the_files_of_a_run_share_a_stamp_where_one_name_is_taken(sysfs):
    Path("out").mkdir()
    for ahead in range(300):
        stamp = time.strftime("%Y%m%d-%H%M%S", time.localtime(time.time() + ahead))
        Path(f"out/a.trace.{stamp}.board.sensors").touch()
    config = device(HERE, control={"sysfsRoot": sysfs}, collect=["sensors"])
    profile, samples = run("profile", *save(config), make_trace()).stdout.split()
    assert profile.split(".")[2] == samples.split(".")[2]
