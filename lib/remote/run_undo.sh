# shellcheck shell=sh
# Running undo scripts, for the watchdog and for a run itself. A board may have other users, and one
# of them may own /tmp/traces, so a script runs only if nobody else could have put it there.

# is_ours PATH: it belongs to us, and nobody but us and root can change it or any directory on the
# way. PATH is absolute, and a symbolic link in it counts against it. Whoever controls what lies
# above our home controls our login anyway.
# shellcheck disable=SC2046,SC3067 # dash, busybox and mksh have -O
is_ours() (
	set -f
	case $1 in /?*) ;; *) exit 1 ;; esac
	[ -O "$1" ] || exit 1
	home=
	! cd -P "${HOME:-/}" 2>/dev/null || home=$PWD
	rest=${1#/}/ path='' is_shut=''
	while [ -n "$rest" ]; do
		path=$path/${rest%%/*} rest=${rest#*/}
		[ ! -h "$path" ] || exit 1
		case $home in "$path"/?*) continue ;; esac
		set -- $(ls -ldn "$path" 2>/dev/null)
		[ -O "$path" ] || [ "$3" = 0 ] || exit 1
		# A mode is of no matter below a directory that others cannot enter. In a sticky one,
		# they can add names, but not take ours.
		case $is_shut:${rest:+above}:$1 in
		yes:* | :*:[d-]????-??-* | :above:d????????[tT]*) ;;
		*) exit 1 ;;
		esac
		case $1 in d?????[-S]??[-T]*) is_shut=yes ;; esac
	done
)

# run_undo SCRIPT: fails with what it said in $said. The script's new name keeps anybody else from
# running it too, and tells the watchdog whom to wait for before it frees the lock.
# shellcheck disable=SC2034,SC2154
run_undo() {
	[ -e "$1" ] || return 0
	if [ ! -f "$1" ] || ! is_ours "$1"; then
		said="$1 is not run: another user could have written it"
		[ ! -e "$1" ]
		return
	fi
	read -r boot </proc/sys/kernel/random/boot_id
	inspect $$
	running=${1%/*}/running.${1##*.}.$$.$started.$boot
	said=$(mv "$1" "$running" 2>&1) || { [ ! -e "$1" ]; return; }
	sh "$running" </dev/null >"$running-said" 2>&1
	undo_status=$?
	[ $undo_status = 0 ] || said=$(echo "exit status $undo_status" && tail -n 5 "$running-said")
	rm -f "$running" "$running-said"
	return $undo_status
}
