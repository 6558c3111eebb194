# shellcheck shell=sh disable=SC2154,SC2016
# Pinning a board's clocks; follows sysfs.sh. Each pin answers with its name and frequency.

quoted() {
	printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}

need_root_for() {
	[ -w "$1" ] || fail "cannot write $1: log in as root to pin frequencies"
}

# on_undo VALUE FILE: recorded before the change.
on_undo() {
	printf 'echo %s >%s || failed=1; [ -z "$failed" ]\n' "$(quoted "$1")" "$(quoted "$2")" \
		>>"$undo_dir/undo.9-clocks" || exit
}

# A limit reads as the one in force, a cooling device's included, but is written as the user's own.
# To put back what was read on a hot board would keep the cap until the next boot.
need_no_cooling() {
	active=$(sample_cooling | sed -n 's/^cooling:\(.*\) [1-9][0-9]*$/\1/p' | head -n 1)
	[ -z "$active" ] ||
		fail "cooling device $active holds the clocks down, and hides the limits that would have to be put back. Let the board cool, or set maxCelsius or waitTimeout to wait for that"
}

# read_back FILE WANTED [ADVICE]
read_back() {
	naps=0
	until get "$1" && [ "$value" = "$2" ]; do
		[ $((naps += 1)) -le 10 ] || fail "$1 was set to $2 but reads $value$3"
		nap
	done
}

# Sets lowest and highest, from a list of frequencies.
find_range() {
	steps=$(echo "$1" | tr -s ' ' '\n' | grep . | sort -n)
	lowest=$(echo "$steps" | head -n 1) highest=$(echo "$steps" | tail -n 1)
}

# find_range, from a file for each end.
read_range() {
	get "$1"
	lowest=$value
	get "$2"
	highest=$value
}

# pin NAME MIN_FILE MAX_FILE WANTED, within $lowest and $highest. Sets wanted.
pin() {
	case $4 in min) wanted=$lowest ;; max) wanted=$highest ;; *) wanted=$4 ;; esac
	need_root_for "$2"
	need_root_for "$3"
	need_no_cooling
	{ get "$2" && old_min=$value && get "$3" && old_max=$value && [ -n "$wanted" ] && [ -n "$lowest" ]; } ||
		fail "cannot read the limits in ${2%/*}"
	need_no_cooling
	# The floor goes down first, as it may never lie above the ceiling.
	on_undo "$lowest" "$2"
	on_undo "$old_max" "$3"
	on_undo "$old_min" "$2"
	range="; its range is $lowest to $highest"
	{ echo "$lowest" >"$2" && echo "$wanted" >"$3" && echo "$wanted" >"$2"; } || fail "$3 refused $wanted$range"
	read_back "$2" "$wanted" "$range"
	read_back "$3" "$wanted" "$range"
	echo "$1 $wanted"
}

# set_file FILE VALUE
set_file() {
	need_root_for "$1"
	get "$1" || fail "cannot read $1"
	on_undo "$value" "$1"
	echo "$2" >"$1" || fail "$1 refused $2"
	read_back "$1" "$2"
}

# pin_cpus min|max|KHZ
pin_cpus() {
	[ -d "$policies/policy0" ] || fail "no cpufreq policy in $policies: the CPU frequency cannot be pinned"
	for policy in "$policies"/policy*; do
		# A cluster that is offline has no limits to read.
		read_range "$policy/cpuinfo_min_freq" "$policy/cpuinfo_max_freq"
		[ -n "$lowest" ] || continue
		# Limits are rounded into the driver's table, which may end below the boost clock.
		peak=$highest
		get "$policy/scaling_boost_frequencies"
		case " $value " in
		*" $peak "*) ;;
		*) ! get "$policy/scaling_available_frequencies" || find_range "$value" ;;
		esac
		pin "cpu_khz:${policy##*/}" "$policy/scaling_min_freq" "$policy/scaling_max_freq" "$1"
		get "$policies/boost"
		[ "$value" = 0 ] || [ "$wanted" != "$highest" ] || [ "$peak" = "$highest" ] || echo "boost_khz $peak"
	done
}

pin_i915() {
	read_range "$1/gt_RPn_freq_mhz" "$1/gt_RP0_freq_mhz"
	pin "gpu_pin_mhz:${1##*/}" "$1/gt_min_freq_mhz" "$1/gt_max_freq_mhz" "$2"
	# The clock for whenever a program waits for the GPU, which the ceiling does not bind.
	[ ! -e "$1/gt_boost_freq_mhz" ] || set_file "$1/gt_boost_freq_mhz" "$wanted"
}

pin_xe() {
	name_gt "$1"
	read_range "$1/rpn_freq" "$1/rp0_freq"
	pin "gpu_pin_mhz:$card" "$1/min_freq" "$1/max_freq" "$2"
}

# The levels between the ends are no use: newer GPUs list the present clock as one, and take its
# number for the highest.
pin_amdgpu() {
	level=$1/device/power_dpm_force_performance_level
	find_range "$(sed -n 's/^[0-9]*: *\([0-9]*\)[Mm][Hh]z.*/\1/p' "$1/device/pp_dpm_sclk" 2>/dev/null)"
	get "$level"
	[ "$value" != manual ] || fail "$level is manual, and the levels that were chosen could not be put back: write auto to it"
	case $2 in
	min | "$lowest") set_file "$level" low && wanted=$lowest ;;
	max | "$highest") set_file "$level" high && wanted=$highest ;;
	*) fail "${1##*/} is an AMD GPU, which can be pinned only to \"min\" or \"max\"${lowest:+ ($lowest or $highest MHz)}" ;;
	esac
	echo "gpu_pin_mhz:${1##*/} $wanted"
}

# pin_gpus min|max|HZ min|max|MHZ
pin_gpus() {
	wanted=none
	for device in "$sys"/class/devfreq/*; do
		is_gpu "$device" || continue
		get "$device/available_frequencies"
		find_range "$value"
		pin "gpu_hz:${device##*/}" "$device/min_freq" "$device/max_freq" "$1"
	done
	for device in "$sys"/class/drm/card[0-9]; do
		[ ! -e "$device/gt_max_freq_mhz" ] || pin_i915 "$device" "$2"
		[ ! -e "$device/device/power_dpm_force_performance_level" ] || pin_amdgpu "$device" "$2"
	done
	for device in "$sys"/class/drm/card[0-9]/device/tile*/gt*/freq0; do
		[ ! -d "$device" ] || pin_xe "$device" "$2"
	done
	[ "$wanted" != none ] ||
		fail "no GPU in $sys/class/devfreq, and none of i915, xe or amdgpu in $sys/class/drm: only those can be pinned"
}
