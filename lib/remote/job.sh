# shellcheck shell=sh disable=SC2154
# Runs a user's command line, times it, and answers with its status. The end of what it said goes
# to stderr once it is over. Given: line, tag, measured, show_stdout, count, duration, result,
# watched.

true >"$work/job.$tag" || exit

# shellcheck disable=SC2034 # $line uses it
! has setsid || launcher=setsid

start() (
	unset BOARDPROF_LEASE
	export BOARDPROF_JOB="$tag."
	[ -n "$show_stdout" ] || exec >/dev/null
	eval "$line" </dev/null 3>&-
)

# Reads only what is new, every other second.
count_frames() {
	seen=0 frames=0
	while sleep 2 >/dev/null; do
		size=$(listed size "$result")
		[ "$size" -gt "$seen" ] || continue
		new=$(tail -c +$((seen + 1)) "$result" | head -c $((size - seen)) | grep -c '^frame_end')
		seen=$size frames=$((frames + new))
		echo "frames $frames"
	done
}

# Short enough for one write, which the answer cannot tear.
watch_file() {
	while sleep 1 >/dev/null; do
		[ ! -s "$watched" ] || printf 'watched %s\n' "$(head -c 2000 "$watched" | tr '\n' '\r')"
	done
}

# As Ctrl-C would, so that the program can finish its files; then less gently.
stop_in_time() {
	sleep "$duration" || return
	true >"$work/expired.$tag"
	signal_tagged INT "$tag"
	sleep 10 && end_tagged "$tag"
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
if [ -n "$count" ]; then
	count_frames 2>/dev/null &
	helpers=$!
fi
if [ -n "$watched" ]; then
	watch_file 2>/dev/null &
	helpers="$helpers $!"
fi
if [ -n "$duration" ]; then
	stop_in_time >/dev/null 2>&1 &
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
	[ ! -e "$work/expired.$tag" ] || status=0
	printf 'status %s\nuptime %s %s\nwall %s %s\n' $status "$up0" "$up1" "$wall0" "$wall1" >&3
	end_tagged "$tag"
} 2>&1 | tail -c 4096 >&2
# shellcheck disable=SC2086 # a list
[ -z "$helpers" ] || kill $helpers 2>/dev/null
rm -f "$work/job.$tag" "$work/expired.$tag"
if [ -n "$result" ]; then
	echo "size $(listed size "$result")"
	echo "last $(tail -c 300 "$result" 2>/dev/null | tail -n 1)"
	echo "free $(free_kib "$work")"
fi
