# shellcheck shell=sh
# Functions for every script that runs under a lease.

# mksh R59 keeps for good its copy of the first descriptor that an exec replaces. Were that our
# channel, a helper in the background would hold it open.
exec 9</dev/null
exec 9<&-

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

has() {
	command -v "$1" >/dev/null 2>&1
}

# listed inode|size FILE: 0 if there is no such file. busybox's "wc -c" would read all of it.
# shellcheck disable=SC2012
listed() {
	{ ls -dinL "$2" 2>/dev/null || echo 0 0 0 0 0 0; } | (
		read -r inode _ _ _ _ size _
		if [ "$1" = inode ]; then echo "$inode"; else echo "$size"; fi
	)
}

free_kib() {
	df -Pk "$1" 2>/dev/null | sed -n '$s/.* \([0-9][0-9]*\)  *[0-9-]*% .*/\1/p'
}

nap() {
	sleep 0.05 2>/dev/null || sleep 1
}

# Sets state, group and started from /proc/PID/stat.
# shellcheck disable=SC2034,SC2086
inspect() {
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
	set -- ${stat##*) }
	state=$1 group=$3 started=${20}
}

# Whether the process runs that a file is named after: A.B.PID.START.BOOT, as in the lock. Without a
# here-document, for which mksh needs room on a disk.
is_living() {
	read -r boot </proc/sys/kernel/random/boot_id
	named=${1##*/}
	named=${named#*.*.}
	inspect "${named%%.*}" && [ "${named#*.}" = "$started.$boot" ] && [ "$state" != Z ]
}

# Our processes carry a tag in their environment, which follows them into new sessions.
tagged() {
	grep -l "=$1\\." /proc/[0-9]*/environ 2>/dev/null | sed 's/[^0-9]//g'
}

# signal_tagged SIGNAL TAG: reaches each process once, through its group unless that is our own.
# Adds to victims, and fails if there are none.
# shellcheck disable=SC2086
signal_tagged() {
	inspect $$
	own=$group
	for pid in $(tagged "$2"); do
		inspect "$pid" || continue
		[ "$group" = "$own" ] || [ "$group" -le 1 ] || pid=-$group
		case "$victims " in *" $pid "*) ;; *) victims="$victims $pid" ;; esac
	done
	[ -n "$victims" ] || return 1
	kill -$1 $victims 2>/dev/null || true
}

end_tagged() {
	victims=
	for signal in TERM KILL; do
		signal_tagged $signal "$1" || return 0
		naps=0
		while [ -n "$(tagged "$1")" ] && [ $((naps += 1)) -le 30 ]; do nap; done
	done
}
