# shellcheck shell=sh disable=SC2154
# Runs a user's command line, times it, and answers with its status. What it said goes to stderr.
# Given: line, tag, measured, show_stdout, frame_mark, kept_bytes, duration, may_stop_when, result,
# watched.
#
# A helper in the background redirects by exec, first of all: under mksh it would otherwise keep a
# copy of our channel open for as long as it sleeps.

true >"$work/job.$tag" || exit

# shellcheck disable=SC2034 # $line uses it
! has setsid || launcher=setsid

start() (
	unset BOARDPROF_LEASE
	export BOARDPROF_JOB="$tag."
	[ -n "$show_stdout" ] || exec >/dev/null
	eval "$line" </dev/null 3>&-
)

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

if [ -z "$measured" ]; then
	# A file, not a pipe: a setup command may leave a daemon that holds on to it.
	start >"$work/said.$tag" 2>&1
	echo "status $?"
	tail -c 4096 "$work/said.$tag" >&2
	rm -f "$work/job.$tag" "$work/said.$tag"
	exit 0
fi

[ -z "$result" ] || rm -f "$result"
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
exec 3>&1
{
	read -r up0 _ </proc/uptime
	wall0=$(date +%s.%N)
	start
	status=$?
	wall1=$(date +%s.%N)
	read -r up1 _ </proc/uptime
	[ ! -e "$work/expired.$tag" ] || { status=0 && echo "stopped 1" >&3; }
	printf 'status %s\nuptime %s %s\nwall %s %s\n' $status "$up0" "$up1" "$wall0" "$wall1" >&3
	end_leftovers >&3
} 2>&1 | { head -c "$kept_bytes" && tail -c $((kept_bytes + 1)); } >&2
# shellcheck disable=SC2086 # a list
[ -z "$helpers" ] || kill $helpers 2>/dev/null
rm -f "$work/job.$tag" "$work/expired.$tag"
if [ -n "$result" ]; then
	echo "size $(listed size "$result")"
	echo "last $(tail -c 300 "$result" 2>/dev/null | tail -n 1)"
	echo "free $(free_kib "$work")"
fi
