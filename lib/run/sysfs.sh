# shellcheck shell=sh disable=SC2154
# Reading a board's sensors, under the root $sys. Readings leave as they are, since mksh counts in
# 32 bits. Given: supply, a power supply that the user vouches for.

policies=$sys/devices/system/cpu/cpufreq

# Sets value, without starting a process.
get() {
	value=
	[ ! -e "$1" ] || { read -r value <"$1"; } 2>/dev/null
	[ -n "$value" ]
}

emit() {
	! get "$2" || echo "$1 $value"
}

# devfreq also drives buses and memory.
is_gpu() {
	case ${1##*/} in
	*gpu* | *mali* | *kgsl* | *v3d* | *g3d* | *.g[amvp][0-9][0-9]b) [ -d "$1" ] ;;
	*) [ -d "$1/device/drm" ] ;;
	esac
}

# Sets card, for the folder of one of xe's GTs.
name_gt() {
	card=${1#"$sys"/class/drm/} gt=${1%/freq0}
	card=${card%%/*}-${gt##*/}
}

# In one write, since over SSH each is a packet.
sample_time() {
	read -r value _ </proc/uptime
	lines="time_s $value"
	read -r _ user nice system idle iowait irq softirq steal _ </proc/stat
	for value in "user $user" "nice $nice" "system $system" "idle $idle" "iowait $iowait" \
		"irq $irq" "softirq $softirq" "steal $steal"; do
		lines="$lines
ticks:$value"
	done
	echo "$lines"
}

# scaling_cur_freq is what the kernel asked for, and cpuinfo_cur_freq, which is root's, what it got.
sample_cpus() {
	for at in "$policies"/policy*; do
		emit "cpu_limit_khz:${at##*/}" "$at/scaling_max_freq"
		get "$at/cpuinfo_cur_freq"
		case $value in
		[1-9]*) echo "cpu_khz:${at##*/} $value" ;;
		*) emit "cpu_khz:${at##*/}" "$at/scaling_cur_freq"; continue ;;
		esac
		# On x86, scaling_cur_freq is no request but a measured average, boost included.
		get "$at/scaling_driver"
		case $value in
		acpi-cpufreq | amd-pstate* | intel_*) ;;
		*) emit "cpu_asked_khz:${at##*/}" "$at/scaling_cur_freq" ;;
		esac
	done
}

sample_gpus() {
	for at in "$sys"/class/devfreq/*; do
		! is_gpu "$at" || emit "gpu_hz:${at##*/}" "$at/cur_freq"
	done
	for at in "$sys"/class/drm/card[0-9]; do
		emit "gpu_mhz:${at##*/}" "$at/gt_act_freq_mhz"
		emit "gpu_limited:${at##*/}" "$at/gt/gt0/throttle_reason_status"
	done
	for at in "$sys"/class/drm/card[0-9]/device/tile*/gt*/freq0; do
		name_gt "$at"
		emit "gpu_mhz:$card" "$at/act_freq"
		emit "gpu_limited:$card" "$at/throttle/status"
	done
}

# Those that act on clocks; a fan holds nothing back.
sample_cooling() {
	for at in "$sys"/class/thermal/cooling_device*; do
		get "$at/type"
		case $value in
		*cpufreq* | *devfreq* | *idle* | *powerclamp | Processor) emit "cooling:${at##*device}-$value" "$at/cur_state" ;;
		esac
	done
}

sample_thermal() {
	for at in "$sys"/class/thermal/thermal_zone*; do
		get "$at/type"
		emit "temp_mc:${at##*zone}-$value" "$at/temp"
	done
	sample_cooling
	for at in "$sys"/devices/system/cpu/cpu[0-9]*; do
		emit "throttles:${at##*/}" "$at/thermal_throttle/core_throttle_count"
	done
}

sample_hwmon() {
	for monitor in "$sys"/class/hwmon/hwmon*; do
		get "$monitor/name"
		chip=$value
		for at in "$monitor"/temp*_input "$monitor"/energy*_input "$monitor"/power*_input \
			"$monitor"/power*_average "$monitor"/freq1_input; do
			channel=${monitor##*/}-${at##*/}
			channel=${channel%_*}
			case $chip/${at##*/} in
			# To ask a disk is to wake it, and the loose pins of a PC's Super I/O chip read as 100 °C and more.
			drivetemp/* | nvme/* | nct6*/temp* | it8*/temp* | w83*/temp*) ;;
			*/temp*) { get "${at%_*}_fault" && [ "$value" != 0 ]; } || emit "temp_mc:$channel" "$at" ;;
			*/energy*) emit "energy_uj:$channel" "$at" ;;
			*/power*_input) emit "power_uw:$channel" "$at" ;;
			*/power*) get "${at%_*}_input" || emit "power_uw:$channel" "$at" ;;
			amdgpu/freq*) emit "gpu_hz:${monitor##*/}" "$at" ;;
			esac
		done
	done
}

# A USB-C port shows the voltage and current that were agreed with the charger, whatever flows.
is_contract() {
	case $1 in tcpm-source-psy-* | ucsi-source-psy-*) ;; *) return 1 ;; esac
}

# What flows into a battery is not what the board uses, nor is what a mouse takes from its own.
feeds_the_board() {
	get "$1/type" && [ "$value" = Battery ] && get "$1/status" && [ "$value" = Discharging ] &&
		! { get "$1/scope" && [ "$value" = Device ]; }
}

sample_supplies() {
	for at in "$sys"/class/power_supply/*; do
		! is_contract "${at##*/}" || continue
		[ "${at##*/}" = "$supply" ] || feeds_the_board "$at" || continue
		if get "$at/power_now"; then
			echo "power_uw:${at##*/} ${value#-}"
		else
			emit "supply_uv:${at##*/}" "$at/voltage_now"
			emit "supply_ua:${at##*/}" "$at/current_now"
		fi
	done
}

# This and sample_time print "NAME NUMBER" lines.
sample_sysfs() {
	sample_cpus
	sample_gpus
	sample_thermal
	sample_hwmon
	sample_supplies
}
