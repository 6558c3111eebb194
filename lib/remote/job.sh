# shellcheck shell=sh disable=SC2154
# The last two functions run a user's command line, and answer with its status. What it said goes to
# stderr.
# Given: line, tag, meter, show_stdout, frame_mark, kept_bytes, duration, may_stop_when,
# result, watched.
#
# A helper in the background redirects by exec, first of all: under mksh it would otherwise keep a
# copy of our channel open for as long as it sleeps.

# $line ends by calling this. The meter keeps the lease's tag, so that it is no part of the job.
launch() {
	[ -z "$meter" ] || exec "$meter" -u BOARDPROF_LEASE -e "BOARDPROF_JOB=$tag." -k "$kept_bytes" \
		-m "$work/job.$tag" -r "$result" -- "$@" 4>&1 >&3 3>&4 4>&-
	unset BOARDPROF_LEASE
	export BOARDPROF_JOB="$tag."
	[ -n "$show_stdout" ] || exec >/dev/null
	! has setsid || exec setsid "$@" 3>&-
	exec "$@" 3>&-
}

# Reads only what is new, every other second. Sizes are left to expr, as mksh has only 32 bits.
# shellcheck disable=SC2003
count_frames() {
	exec 2>/dev/null
	seen=0 frames=0
	while sleep 2 >/dev/null; do
		size=$(listed size "$result")
		grown=$(expr "$size" - "$seen") || continue
		new=$(tail -c +"$(expr "$seen" + 1)" "$result" | head -c "$grown" | grep -c "^$frame_mark")
		seen=$size frames=$((frames + new))
		echo "frames $frames"
	done
}

# Short enough for one write, which the answer cannot tear.
watch_file() {
	exec 2>/dev/null
	while sleep 1 >/dev/null; do
		[ ! -s "$watched" ] || printf 'watched %s\n' "$(head -c 2000 "$watched" | tr '\n' '\r')"
	done
}

# As Ctrl-C would, so that the program can finish its files; then less gently.
stop_in_time() {
	exec >/dev/null 2>&1
	sleep "$duration" || return
	waits=0
	until eval "$may_stop_when" || [ $((waits += 1)) -gt 300 ]; do nap; done
	true >"$work/expired.$tag"
	signal_tagged INT "$tag"
	sleep 10 && end_tagged "$tag"
}

# What still runs may be the work itself, put in the background; or a helper that is about to end.
end_leftovers() {
	# shellcheck disable=SC2046 # a list
	set -- $(tagged "$tag")
	[ $# -gt 0 ] || return 0
	name=$(cat "/proc/$1/comm" 2>/dev/null)
	nap
	echo "leftover $(cat "/proc/$1/comm" 2>/dev/null || echo "${name:-unnamed}")"
	[ -n "$(tagged "$tag")" ] || echo "brief 1"
	end_tagged "$tag"
}

# Given "alone" if it is known that nothing of the job still runs.
conclude() {
	[ ! -e "$work/expired.$tag" ] || echo "stopped 1"
	[ "$1" = alone ] || end_leftovers
}

time_by_meter() {
	eval "$line" </dev/null | {
		read -r company
		conclude "$company"
	}
}

time_by_shell() {
	[ -z "$result" ] || rm -f "$result"
	{
		read -r up0 _ </proc/uptime
		wall0=$(date +%s.%N)
		(eval "$line") </dev/null
		status=$?
		wall1=$(date +%s.%N)
		read -r up1 _ </proc/uptime
		printf 'status %s\nuptime %s %s\nwall %s %s\n' $status "$up0" "$up1" "$wall0" "$wall1" >&3
		conclude unknown >&3
	} 2>&1 | { head -c "$kept_bytes" && tail -c $((kept_bytes + 1)); } >&2
}

describe_result() {
	echo "size $(listed size "$result")"
	echo "last $(tail -c 300 "$result" 2>/dev/null | tail -n 1)"
	echo "free $(free_kib "$work")"
}

run_unmeasured() {
	true >"$work/job.$tag" || exit
	# A file, not a pipe: a setup command may leave a daemon that holds on to it.
	(eval "$line") </dev/null >"$work/said.$tag" 2>&1
	echo "status $?"
	tail -c 4096 "$work/said.$tag" >&2
	rm -f "$work/job.$tag" "$work/said.$tag"
}

run_measured() {
	true >"$work/job.$tag" || exit
	helpers=
	if [ -n "$frame_mark" ]; then
		count_frames &
		helpers=$!
	fi
	if [ -n "$watched" ]; then
		watch_file &
		helpers="$helpers $!"
	fi
	if [ -n "$duration" ]; then
		stop_in_time &
		helpers="$helpers $!"
	fi
	if [ -n "$meter" ]; then time_by_meter; else time_by_shell; fi 3>&1
	# shellcheck disable=SC2086 # a list
	[ -z "$helpers" ] || kill $helpers 2>/dev/null
	# Unless the meter has seen to these.
	if [ -e "$work/job.$tag" ]; then
		rm -f "$work/job.$tag"
		[ -z "$result" ] || describe_result
	fi
	[ ! -e "$work/expired.$tag" ] || rm -f "$work/expired.$tag"
}
