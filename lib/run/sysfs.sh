# shellcheck shell=sh disable=SC2154,SC2016
# Reading a board's sensors and setting its clocks, under the root $sys.

policies=$sys/devices/system/cpu/cpufreq

# Sets value, without starting a process.
get() {
	value=
	{ read -r value <"$1"; } 2>/dev/null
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

sample_thermal() {
	for at in "$sys"/class/thermal/thermal_zone*; do
		get "$at/type"
		emit "temp_mc:${at##*zone}-$value" "$at/temp"
	done
	for at in "$sys"/class/thermal/cooling_device*; do
		get "$at/type"
		case $value in
		*cpufreq* | *devfreq* | *idle* | *powerclamp | Processor) emit "cooling:${at##*device}-$value" "$at/cur_state" ;;
		esac
	done
	for at in "$sys"/devices/system/cpu/cpu[0-9]*; do
		emit "throttles:${at##*/}" "$at/thermal_throttle/core_throttle_count"
	done
}

sample_power() {
	for at in "$sys"/class/hwmon/hwmon*/energy*_input "$sys"/class/hwmon/hwmon*/power*_input; do
		monitor=${at%/*} channel=${at##*/}
		case $channel in energy*) kind=energy_uj ;; *) kind=power_uw ;; esac
		emit "$kind:${monitor##*/}-${channel%_input}" "$at"
	done
	for at in "$sys"/class/power_supply/*; do
		# What flows into a battery is not what the board uses.
		get "$at/status"
		[ "${value:-Discharging}" = Discharging ] || continue
		if get "$at/power_now"; then
			echo "power_uw:${at##*/} ${value#-}"
		elif get "$at/voltage_now" && microvolts=$value && get "$at/current_now"; then
			echo "power_uw:${at##*/} $((microvolts * ${value#-} / 1000000))"
		fi
	done
}

# Prints "NAME NUMBER" lines, the time first.
sample() {
	read -r value _ </proc/uptime
	echo "time_s $value"
	read -r _ user nice system idle waiting irq soft steal _ </proc/stat
	echo "idle_ticks $((idle + waiting))"
	echo "busy_ticks $((user + nice + system + irq + soft + steal))"
	for at in "$policies"/policy*; do
		emit "cpu_khz:${at##*/}" "$at/scaling_cur_freq"
		emit "cpu_limit_khz:${at##*/}" "$at/scaling_max_freq"
	done
	for at in "$sys"/class/devfreq/*; do
		! is_gpu "$at" || emit "gpu_hz:${at##*/}" "$at/cur_freq"
	done
	sample_thermal
	sample_power
}

quoted() {
	printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}

# pin NAME MIN_FILE MAX_FILE WANTED LOWEST HIGHEST: the undo is recorded before the change.
pin() {
	case $4 in min) wanted=$5 ;; max) wanted=$6 ;; *) wanted=$4 ;; esac
	{ [ -w "$2" ] && [ -w "$3" ]; } || fail "cannot write $2: log in as root to pin frequencies"
	{ get "$2" && old_min=$value && get "$3" && [ -n "$wanted" ] && [ -n "$5" ]; } || fail "cannot read the limits in ${2%/*}"
	# The floor goes down first, as it may never lie above the ceiling.
	printf 'echo %s >%s && echo %s >%s && echo %s >%s || failed=1; [ -z "$failed" ]\n' "$5" "$(quoted "$2")" \
		"$value" "$(quoted "$3")" "$old_min" "$(quoted "$2")" >>"$work/undo.9-clocks" || exit
	{ echo "$5" >"$2" && echo "$wanted" >"$3" && echo "$wanted" >"$2"; } || fail "$3 refused $wanted"
	naps=0
	until get "$2" && [ "$value" = "$wanted" ] && get "$3" && [ "$value" = "$wanted" ]; do
		[ $((naps += 1)) -le 10 ] || fail "${2%/*} was set to $wanted but reads $value; its range is $5 to $6"
		nap
	done
	echo "$1 $wanted"
}

pin_cpus() {
	[ -d "$policies/policy0" ] || fail "no cpufreq policy in $policies: the CPU frequency cannot be pinned"
	for policy in "$policies"/policy*; do
		# A cluster that is offline has no limits to read.
		get "$policy/cpuinfo_min_freq" || continue
		lowest=$value
		get "$policy/cpuinfo_max_freq"
		pin "cpu_khz:${policy##*/}" "$policy/scaling_min_freq" "$policy/scaling_max_freq" "$1" "$lowest" "$value"
	done
}

pin_gpus() {
	found=
	for device in "$sys"/class/devfreq/*; do
		is_gpu "$device" || continue
		found=yes
		steps=$(tr -s ' ' '\n' <"$device/available_frequencies" | sort -n)
		pin "gpu_hz:${device##*/}" "$device/min_freq" "$device/max_freq" "$1" \
			"$(echo "$steps" | head -n 1)" "$(echo "$steps" | tail -n 1)"
	done
	[ -n "$found" ] || fail "no GPU in $sys/class/devfreq: its frequency cannot be pinned"
}
