# shellcheck shell=sh disable=SC2154
# Finds the process of -pid, whose id or name is $process. Answers in "why TEXT" if it cannot.

refuse() {
	printf 'why %s\n' "$*"
	exit 0
}

is_alive() {
	inspect "$1" && [ "$state" != Z ]
}

# The kernel cuts a name to 15 characters, and a program may change it.
list_named() {
	short=$(printf %.15s "$process")
	for entry in /proc/[0-9]*; do
		{ IFS= read -r name <"$entry/comm"; } 2>/dev/null || continue
		[ "$name" != "$short" ] || echo "${entry#/proc/}"
	done
	grep -lsF -e "$process" /proc/[0-9]*/cmdline | sed 's/[^0-9]//g' | while read -r entry; do
		name=$(tr '\0' '\n' 2>/dev/null <"/proc/$entry/cmdline" | head -n 1)
		[ "${name##*/}" != "$process" ] || echo "$entry"
	done
}

list_living() {
	case $process in
	*[!0-9]*) named=$(list_named | sort -nu) ;;
	*) named=$process ;;
	esac
	for pid in $named; do
		! is_alive "$pid" || echo "$pid"
	done
}

# choose_process ID...: sets pid.
choose_process() {
	[ $# -gt 0 ] || refuse "there is no such process on the board"
	[ $# = 1 ] || refuse "$# processes have that name; give one of their ids: $*"
	pid=$1
	ls "/proc/$pid/fd" >/dev/null 2>&1 ||
		refuse "process $pid cannot be looked into; log in as its user, or as root"
}
