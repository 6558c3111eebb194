# shellcheck shell=sh disable=SC2154
# The sampler takes one sample before the workload and one after it, so that they span the run.
# Follows sysfs.sh. Given: proc.

check_supply() {
	[ -n "$supply" ] || return 0
	! is_contract "$supply" ||
		fail "powerSupply: $supply shows what was agreed with a USB-C charger, not what the board draws"
	at=$sys/class/power_supply/$supply
	get "$at/power_now" || { get "$at/voltage_now" && get "$at/current_now"; } ||
		fail "powerSupply: $at has neither power_now nor voltage_now and current_now"
}

# Prints the DRM lines of fdinfo and the names of their processes, each behind its path in $proc.
# It would cost the workload too much to look into every process each time, so those that have no
# GPU open in the first sample become bystanders, each with a variable of its own.
# shellcheck disable=SC2086,SC2004,SC1102 # lists of plain paths; names made from a pid
sample_gpu_clients() {
	[ -d "$sys/class/drm" ] && cd "$proc" || return 0
	pids='' files='' names=''
	for pid in [0-9]*; do
		case $((bystander_$pid)) in 1) continue ;; esac
		pids="$pids $pid"
		for fd in "$pid"/fd/*; do
			[ ! -c "$fd" ] || files="$files $pid/fdinfo/${fd##*/}"
		done
	done
	found=$(grep -sE '^drm-(driver|pdev|client-id|engine|cycles|total-cycles|resident|memory)' /dev/null $files)
	for pid in $pids; do
		case "
$found" in
		*"
$pid/"*) names="$names $pid/comm" ;;
		*) [ -n "$has_sampled" ] || eval "bystander_$pid=1" ;;
		esac
	done
	has_sampled=yes
	[ -z "$names" ] || { LC_ALL=C grep -s '' /dev/null $names; echo "$found"; }
	cd "$OLDPWD" || exit
}

sample() {
	sample_time
	sample_gpu_clients
	sample_sysfs
}

start_sampler() {
	check_supply
	true >"$work/sensors.on" && true >"$work/sensors.busy" || exit
	has_sampled=
	{ echo '# boardprof-sensors 2' && sample; } >"$work/sensors"
	{
		# Redirected anywhere else, mksh would keep a copy of our channel open in here.
		exec >>"$work/sensors" </dev/null 2>/dev/null
		# It stops when the watchdog ends its sleep.
		period=0.2
		sleep 0.01 || period=1
		while [ -e "$work/sensors.on" ] && sleep $period; do sample; done
		sample
		rm -f "$work/sensors.busy"
	} &
}

stop_sampler() {
	rm -f "$work/sensors.on"
	naps=0
	while [ -e "$work/sensors.busy" ]; do
		[ $((naps += 1)) -le 200 ] || fail "the sampler does not stop"
		nap
	done
}
