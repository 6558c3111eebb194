# shellcheck shell=sh disable=SC2154
# Whether the board can sample stacks. Answers as the meter does, and with "paranoid" and "uid".

describe_rights() {
	level=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null) && echo "paranoid $level"
	echo "uid $(id -u)"
}

# try_perf FLAG...: answers with the "flags" that it knows of those that not every perf or kernel has.
try_perf() {
	has perf || { echo "refused missing" && return; }
	trial=$work/stacks.trial
	for known in '-k CLOCK_MONOTONIC --no-bpf-event --buildid-mmap' \
		'-k CLOCK_MONOTONIC --no-bpf-event' '-k CLOCK_MONOTONIC' ''; do
		rm -f "$trial"
		# shellcheck disable=SC2086 # a list
		said=$(perf record "$@" $known -o "$trial" -- true 2>&1) || continue
		echo "flags -q $known"
		case $(perf evlist -i "$trial" 2>/dev/null) in *clock:u*) echo "kernel 0" ;; esac
		rm -f "$trial"
		return
	done
	rm -f "$trial"
	if [ -z "$level" ]; then
		echo "refused unsupported"
	elif [ "$level" -gt 2 ] && [ "$(id -u)" != 0 ]; then
		echo "refused denied"
	else
		echo "refused other"
	fi
	echo "reason perf says: $(printf '%s\n' "$said" | head -n 3 | tr '\n' ' ')"
}
