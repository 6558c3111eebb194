# shellcheck shell=sh disable=SC2154
# Takes a window from each tracer of a running process. Answers in "why TEXT" and "early TEXT".
# Follows find_process.sh. Given, to open: producers, needed, output, live, stop, and
# the names of the tracer's files.

# memory_files PID PREFIX: a line "DESCRIPTOR REST_OF_NAME" for each.
# shellcheck disable=SC2012
memory_files() {
	ls -l "/proc/$1/fd" 2>/dev/null | sed -n "s|.* \\([0-9]*\\) -> /memfd:$2\\([^ ]*\\) .*|\\1 \\2|p"
}

# Sets pid. Of several with one name, those with a tracer are meant.
find_process() {
	living=$(list_living)
	traced=
	for pid in $living; do
		[ -z "$(memory_files "$pid" "$request_name")" ] || traced="$traced $pid"
	done
	# shellcheck disable=SC2086 # a list
	choose_process ${traced:-${living%%[!0-9]*}}
}

# advise PRODUCER|any
advise() {
	plugin="restart it with GST_TRACERS=boardprof and BOARDPROF_OUTPUT=/dev/null, and with libgstboardprof.so installed or in GST_PLUGIN_PATH"
	if [ -z "$tracers" ] && grep -qsx boardprof "/proc/$pid"/task/*/comm; then
		refuse "process $pid has a tracer that gives no windows; restart it with this version's, on Linux 3.17 or later"
	elif [ "$1" != app ] && tr '\0' '\n' <"/proc/$pid/environ" | grep -q '^GST_TRACERS=.*boardprof'; then
		refuse "process $pid asks for the plugin, but has not loaded it: either it has not started GStreamer, or libgstboardprof.so is neither installed nor in its GST_PLUGIN_PATH"
	elif [ "$1" = gstreamer ] || { [ "$1" = any ] && grep -qs libgstreamer "/proc/$pid/maps"; }; then
		refuse "process $pid was not started with the plugin; $plugin"
	fi
	refuse "process $pid was not started with the tracer; link it with boardprof-tracer, and restart it with BOARDPROF_OUTPUT=/dev/null"
}

# As the files stay open here, the data outlasts the process.
finish_window() {
	trap '' TERM HUP INT
	[ -s /proc/self/fd/4 ] || echo "it was too large" >"$work/window.early"
	[ ! -s /proc/self/fd/4 ] || printf %s "$stop" >&4
	naps=0
	while [ -s /proc/self/fd/4 ] && is_alive "$pid" && [ $((naps += 1)) -le 400 ]; do nap; done
	is_alive "$pid" || echo "the process ended" >"$work/window.early"
	cat <&3 >"$file"
	true >/proc/self/fd/3
	rm -f "$busy"
	exit
}

# hold_window REQUEST DATA
hold_window() {
	exec </dev/null >/dev/null 2>&1 3<"$2" 4>>"$1"
	trap finish_window TERM HUP INT
	true >"$2"
	printf + >&4
	while true; do
		sleep 1 &
		wait $!
		[ ! -s /proc/self/fd/4 ] || printf + >&4
		[ -z "$live" ] || [ "$producer" != gstreamer ] || copy_live
	done
}

copy_live() {
	shown=$(memory_files "$pid" "$live_name")
	[ -z "$shown" ] || { cat "/proc/$pid/fd/${shown%% *}" >"$live.new" && mv "$live.new" "$live"; }
}

# open_window PRODUCER.NUMBER
open_window() {
	request=/proc/$pid/fd/$(memory_files "$pid" "$request_name" | sed -n "s/ $1\$//p")
	data=/proc/$pid/fd/$(memory_files "$pid" "$data_name" | sed -n "s/ $1\$//p")
	naps=0
	while [ -s "$request" ]; do
		[ $((naps += 1)) -le 40 ] ||
			refuse "another window is being taken of process $pid; one that was abandoned ends within 30 s"
		nap
	done
	count=$((count + 1))
	file=$output busy=$work/window.busy.$count
	[ $count = 1 ] || file=$output.p$pid-$count
	true >"$data" && true >"$busy" || exit
	hold_window "$request" "$data" &
	echo $! >>"$work/window.holders"
	naps=0
	until [ -s "$data" ]; do
		[ $((naps += 1)) -le 400 ] || refuse "process $pid does not answer"
		is_alive "$pid" || refuse "process $pid has ended"
		nap
	done
}

open_windows() {
	rm -f "$work"/window.*
	find_process
	tracers=$(memory_files "$pid" "$request_name" | sed 's/.* //')
	for producer in $needed; do
		echo "$tracers" | grep -q "^$producer\\." || advise "$producer"
	done
	count=0
	for producer in $producers; do
		for tracer in $tracers; do
			[ "${tracer%.*}" != "$producer" ] || open_window "$tracer"
		done
	done
	[ $count -gt 0 ] || advise any
}

close_windows() {
	[ -e "$work/window.holders" ] || return 0
	# shellcheck disable=SC2046 # a list
	kill $(cat "$work/window.holders") 2>/dev/null
	rm -f "$work/window.holders"
	naps=0
	while ls "$work"/window.busy.* >/dev/null 2>&1; do
		[ $((naps += 1)) -le 1200 ] || fail "the window does not close"
		nap
	done
	[ ! -e "$work/window.early" ] || echo "early $(cat "$work/window.early")"
}
