# shellcheck shell=sh disable=SC2154
# Runs a user's undo line within its time limit, whoever starts it: we, the watchdog, or the next
# run. Given: line, tag, and limit_s (empty: none).

unset BOARDPROF_LEASE

# shellcheck disable=SC2317 # $line calls it
launch() {
	! has setsid || exec setsid "$@"
	exec "$@"
}

start() (
	export BOARDPROF_JOB="$tag."
	eval "$line"
)

[ -n "$limit_s" ] || { start; exit; }
sleep "$limit_s" &
timer=$!
{
	start
	status=$?
	kill -KILL $timer 2>/dev/null
	exit $status
} &
wait $timer 2>/dev/null || { wait $!; exit; }
end_tagged "$tag"
fail "timed out after $limit_s s"
