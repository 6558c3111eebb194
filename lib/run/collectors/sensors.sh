# shellcheck shell=sh disable=SC2154
# The sampler takes one sample before the workload and one after it, so that they span the run.

start_sampler() {
	true >"$work/sensors.on" && true >"$work/sensors.busy" || exit
	exec >"$work/sensors" </dev/null
	echo '# boardprof-sensors 1'
	sample
	{
		# It stops when the watchdog ends its sleep.
		period=0.2
		sleep 0.01 || period=1
		while [ -e "$work/sensors.on" ] && sleep $period; do sample; done
		sample
		rm -f "$work/sensors.busy"
	} 2>/dev/null &
}

stop_sampler() {
	rm -f "$work/sensors.on"
	naps=0
	while [ -e "$work/sensors.busy" ]; do
		[ $((naps += 1)) -le 200 ] || fail "the sampler does not stop"
		nap
	done
}
