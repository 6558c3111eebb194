"""The sensors and clocks of real kinds of board, on trees written from the kernel's attributes.

The files are plain: none rounds or caps a value, and no clock follows its limit.
"""
from pathlib import Path

import pytest

from support.lab import HERE, Background, device, lab, save, until
from support.one_line import records
from support.programs import run
from support.shells import each_shell, with_shell

POLICY = "devices/system/cpu/cpufreq/policy0"
CARD = "class/drm/card0"
LEVEL = f"{CARD}/device/power_dpm_force_performance_level"
GT = f"{CARD}/device/tile0/gt0/freq0"
COOLING = "class/thermal/cooling_device0"


def put(folder, **files):
    Path("sys", folder).mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        Path("sys", folder, name).write_text(f"{value}\n")


def tree():
    return {path: path.read_text() for path in Path("sys").rglob("*") if path.is_file()}


def flags(command="true", collect=(), harvest=None, **control):
    roots = {"sysfsRoot": Path("sys").absolute(), "procfsRoot": Path("proc").absolute()}
    board = device(HERE, control={**roots, **control}, collect=collect)
    del board["Profile"]["profilerConfig"]["profCommand"]
    line = f'cd "{Path.cwd()}"; {command}'
    return save(lab(board, command=line, resultDir="r", **(harvest or {})))


def record():
    return records()[0]


def measure(command="sleep 0.1", **control):
    run("harvest", *flags(command, collect=["sensors"], **control))
    return record()["metrics"]


def watts(metrics):
    seconds = metrics["elapsed_ns"] / 1e9
    return {name: round(j / seconds, 2) for name, j in metrics.items() if "energy" in name}


def pinned(*files, **control):
    """What the files hold during a run. All must be as before afterwards."""
    before = tree()
    said = run("harvest", *flags(f"(cd sys; cat {' '.join(files)}) >seen", **control)).stderr
    assert tree() == before
    return Path("seen").read_text().split(), said


def refusal(**control):
    before = tree()
    said = run("harvest", *flags(**control), status=1).stderr
    assert tree() == before
    return said


def put_cpu(top=1800000, **more):
    limits = {"scaling_min_freq": 600000, "scaling_max_freq": 1200000}
    put(POLICY, cpuinfo_min_freq=600000, cpuinfo_max_freq=top, **limits, **more)


def put_supplies():
    contract = {"type": "USB", "online": 1, "voltage_now": 20000000, "current_now": 3000000}
    for name in "tcpm-source-psy-4-0022", "ucsi-source-psy-USBC000:001", "dc-jack":
        put(f"class/power_supply/{name}", **contract)
    cell = {"type": "Battery", "voltage_now": 3900000, "current_now": -1200000}
    put("class/power_supply/battery", **cell, status="Discharging")
    put("class/power_supply/spare", **cell, status="Charging")
    put("class/power_supply/hidpp_battery_0", **cell, status="Discharging", scope="Device")


@each_shell
def test_of_the_supplies_only_a_discharging_battery_is_a_meter():
    put_supplies()
    assert watts(measure()) == {"energy_j": 4.68}
    assert record()["state_before"]["power_uw:battery"] == 4680000
    assert record()["state_before"]["idle_ticks"] > 0


def test_the_user_may_name_a_supply_but_no_contract():
    put_supplies()
    for name, why in ("tcpm-source-psy-4-0022", "USB-C charger"), ("jack", "neither power_now"):
        assert why in refusal(collect=["sensors"], powerSupply=name)
        Path("r").rename(name)
    metrics = measure(powerSupply="dc-jack")
    assert watts(metrics) == {"energy_j:battery": 4.68, "energy_j:dc-jack": 60}


@with_shell("mksh")
def test_hwmon_gives_temperatures_averages_and_the_clock_of_amdgpu():
    put("class/thermal/thermal_zone0", type="acpitz", temp=30000)
    gpu = {"power1_average": 87000000, "temp1_input": 91000, "freq1_input": 2500000000}
    put("class/hwmon/hwmon2", name="amdgpu", **gpu)
    put("class/hwmon/hwmon3", name="ina", power1_input=2000000, power1_average=9000000)
    put("class/hwmon/hwmon4", name="nct6798", temp1_input=127000)
    put("class/hwmon/hwmon5", name="lm90", temp1_input=255000, temp2_input=127000, temp2_fault=1)
    metrics = measure()
    assert metrics["peak_celsius"] == 91
    assert watts(metrics) == {"energy_j:hwmon2-power1": 87, "energy_j:hwmon3-power1": 2}
    assert record()["state_after"]["gpu_hz:hwmon2"] == 2.5e9


@each_shell
def test_a_thermal_cap_is_never_saved_as_the_users_limit():
    put_cpu()
    put(COOLING, type="cpufreq-cpu0", cur_state=1)
    assert "cooling device 0-cpufreq-cpu0 holds the clocks down" in refusal(cpuMHz="min")


def test_pinning_waits_for_the_cap_to_lift():
    put_cpu()
    put(COOLING, type="cpufreq-cpu0", cur_state=1)
    with Background("harvest", *flags(cpuMHz="min", waitTimeout=3000)) as harvest:
        harvest.wait_until_it_says("waiting, as cooling device 0-cpufreq-cpu0")
        put(POLICY, scaling_max_freq=1800000)
        put(COOLING, cur_state=0)
        harvest.finish()
    assert Path("sys", POLICY, "scaling_max_freq").read_text() == "1800000\n"


@pytest.mark.parametrize(
    "boost, top", [({}, "3700000"), ({"scaling_boost_frequencies": "4650000 "}, "4650000")]
)
def test_max_is_the_top_of_the_drivers_table(boost, top):
    put_cpu(4650000, scaling_available_frequencies="3700000 2800000 600000 ", **boost)
    seen, said = pinned(f"{POLICY}/scaling_m*", cpuMHz="max")
    assert seen == [top, top]
    assert ("boost can still take them to 4650 MHz" in said) == (not boost)


@pytest.mark.parametrize(
    "real, driver, is_held",
    [
        (600000, "cpufreq-dt", True),
        (1799000, "cpufreq-dt", False),
        ("<unknown>", "cpufreq-dt", False),
        (600000, "acpi-cpufreq", False),
    ],
)
def test_firmware_that_holds_the_clock_down_is_flagged(real, driver, is_held):
    put_cpu(scaling_cur_freq=1800000, cpuinfo_cur_freq=real, scaling_driver=driver)
    run("harvest", *flags())
    held = "throttled: policy0 ran at 600000 kHz, though the kernel asked for 1800000"
    assert record()["flags"] == [held] * is_held
    assert record()["state_after"]["cpu_khz:policy0"] == (1800000 if real == "<unknown>" else real)


@each_shell
def test_i915_is_pinned_with_its_boost_and_may_idle_below():
    clocks = {"RPn": 300, "RP0": 1300, "min": 350, "max": 1200, "boost": 1300, "act": 300}
    put(CARD, **{f"gt_{name}_freq_mhz": mhz for name, mhz in clocks.items()})
    assert pinned(f"{CARD}/gt_[mb]*", gpuMHz=900)[0] == ["900"] * 3
    assert record()["flags"] == [] and record()["state_before"]["gpu_hz:card0"] == 3e8


def test_xe_is_pinned_and_says_when_it_is_held_back():
    put(GT, rpn_freq=300, rp0_freq=2400, min_freq=400, max_freq=2000, act_freq=1100)
    put(f"{GT}/throttle", status=1)
    assert pinned(f"{GT}/m*", gpuMHz="max")[0] == ["2400"] * 2
    assert record()["flags"] == ["throttled: card0-gt0 was held to 1100 MHz, though pinned to 2400"]


def put_amdgpu(level="auto"):
    levels = "S: 19Mhz *\n0: 500Mhz \n1: 2100Mhz "
    put(f"{CARD}/device", power_dpm_force_performance_level=level, pp_dpm_sclk=levels)


@pytest.mark.parametrize("wanted, level", [("max", "high"), (500, "low")])
def test_amdgpu_is_pinned_to_an_end(wanted, level):
    put_amdgpu()
    assert pinned(LEVEL, gpuMHz=wanted)[0] == [level]


@pytest.mark.parametrize(
    "level, why",
    [
        ("auto", "500 or 2100 MHz"),
        ("manual", "could not be put back"),
        (None, "i915, xe or amdgpu"),
    ],
)
def test_a_gpu_that_cannot_be_pinned_says_why(level, why):
    if level:
        put_amdgpu(level)
    assert why in refusal(gpuMHz=900)


# A stand-in for a program that opens the GPU. Samples have times in steps of 10 ms, so it keeps
# that far from those that see it.
OPEN_GPU = f"""
samples() {{ cat traces/.boardprof-*/sensors | grep -c "^$1"; }}
mkdir -p new/fd new/fdinfo; ln -s /dev/null new/fd/4; echo 'my game' >new/comm
printf 'drm-%s\\n' driver:msm client-id:5 "engine-gpu:$NS ns" "resident-x:$MIB MiB" >new/fdinfo/4
sleep 0.02; before=$(samples time_s); {until("[ $(samples time_s) -gt $before ]")}
mv new proc/700; {until("[ $(samples 700/comm) -ge 3 ]")}
rm -r proc/700; sleep 0.02"""


def open_gpu():
    put(CARD)
    Path("proc/1/fd").mkdir(parents=True)
    return OPEN_GPU.strip()


@each_shell
def test_a_process_that_opens_the_gpu_during_the_run_is_found():
    metrics = measure(f"NS=30000000 MIB=5000; {open_gpu()}")
    assert metrics["gpu_busy_ns:gpu:my game"] == metrics["gpu_busy_ns"] == pytest.approx(3e7)
    assert metrics["gpu_peak_bytes:my game"] == 5000 << 20 and record()["flags"] == []


def test_a_verdict_judges_gpu_time():
    sides = {"a": 20_000_000, "b": 30_000_000}
    variants = [{"name": name, "env": {"NS": ns, "MIB": 1}} for name, ns in sides.items()]
    harvest = {"variants": variants, "runs": 6, "warmupRuns": 0, "metric": "gpu_busy_ns"}
    args = flags(open_gpu(), collect=["sensors"], harvest=harvest)
    run("harvest", *args, "-fail-above", "10", status=3)
