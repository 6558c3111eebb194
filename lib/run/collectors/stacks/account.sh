# shellcheck shell=sh disable=SC2086
# Runs under the board's perf, and writes the answer that the meter would.
# Usage: ANSWER PID WORD...    An empty PID is this shell, with the children that it has waited for.

# In hundredths of a second. All of it is built into the shell, so that little of it is sampled.
look() {
	read -r uptime _ </proc/uptime
	now=${uptime%.*} hundredths=1${uptime#*.}
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || return
	set -- ${stat##*) }
	user=$((${12} + ${14})) system=$((${13} + ${15}))
}

# It sets no variable before the workload has run, as that might change one of those it is given.
account() {
	trap : INT TERM
	(look "${2:-$$}" && echo "$now $hundredths $user $system") >"$1.before"
	(shift 2 && exec "$@")
	status=$? answer=$1 pid=${2:-$$}
	read -r start start_hundredths user_before system_before <"$answer.before"
	{
		echo "pid $pid"
		if look "$pid"; then
			echo "user_ns $((user - user_before))0000000"
			echo "system_ns $((system - system_before))0000000"
		else
			echo "ended 1"
		fi
		echo "elapsed_ns $(((now - start) * 100 + hundredths - start_hundredths))0000000"
	} >"$answer"
	exit $status
}

account "$@"
