# shellcheck shell=sh disable=SC2154
# The watchdog: holds the board's lock for as long as its stdin lasts, and tidies up when that ends
# or falls silent. Given: owner, lease, who, dir, and tick_s and max_silent_ticks (0: wait for ever).
#
# The lock is a directory with one file for each contender, named OWNER.LEASE.PID.START.BOOT. Whoever
# sees no other living one after making its own file has the board, so a dead holder blocks nobody.
# The file's lines are who it is, its work directory, and that of its undo scripts. All releases
# must agree on this. Any user may have made the lock's directory, so nothing in it is trusted.

read -r boot </proc/sys/kernel/random/boot_id || fail "/proc is not mounted"

# Those that a run has started itself, and may have left behind at a second Ctrl-C.
await_undos() {
	for begun in "$1"/running.*; do
		case ${begun##*/running.} in *."$$".*.*) continue ;; esac
		while [ -e "$begun" ] && is_living "$begun"; do nap; done
	done
}

# clean_up WORK UNDO_DIR: stops what runs for them, and undoes what was changed. Sets was_busy.
clean_up() {
	was_busy='' lease_tag=${1##*/.boardprof-}
	for job in "$1/job.$lease_tag"-*; do
		case ${job##*/job."$lease_tag"-} in '' | *[!0-9]*) continue ;; esac
		was_busy=yes
		end_tagged "${job##*/job.}"
		rm -f "$job"
	done
	end_tagged "$lease_tag"
	failures=
	for undo in "$2"/undo.*; do
		await_undos "$2"
		run_undo "$undo" || failures="$failures${failures:+; }$said"
	done
	await_undos "$2"
	[ -z "$failures" ]
}

report_unswept() {
	printf 'unswept %s\n' "$(printf %s "$failures" | tr '\n' ' ')"
}

# physical DIR: its path without symbolic links.
physical() (
	cd -P "$1" 2>/dev/null && printf %s "${PWD%/}"
)

# With the default directory too, if nothing else is there.
remove_dirs() {
	rm -rf "$undo_dir" "$work"
	[ -z "$default_dir" ] || rmdir "$default_dir" 2>/dev/null
}

unlock() {
	rm -f "$entry"
	rmdir "$locks" 2>/dev/null
}

is_entry() {
	case ${1##*/} in
	*[!0-9a-f.-]*) return 1 ;;
	????????????????.*.*.*.*-*-*-*-*) [ -f "$1" ] && [ ! -h "$1" ] ;;
	*) return 1 ;;
	esac
}

# It stays open as descriptor 4, so that what is added later goes into this very file.
create_entry() {
	mkdir -m 1777 "$locks" 2>/dev/null
	[ ! -h "$locks" ] || fail "$locks is a symbolic link, not the board's lock: remove it"
	[ ! -e "$entry" ] || return
	umask 022
	set -C
	{ command exec 4>"$entry"; } 2>/dev/null
	created=$?
	set +C
	umask "$login_umask"
	return $created
}

for base in "${BOARDPROF_LOCK_DIR:-/tmp}" /dev/shm /run "$HOME"; do
	[ -d "$base" ] && [ -w "$base" ] && break
done
locks=$base/boardprof.lock
inspect $$
entry=$locks/$owner.$lease.$$.$started.$boot
login_umask=$(umask)
tries=0
until create_entry; do
	[ $((tries += 1)) -lt 5 ] || fail "cannot take the lock in $locks: is that disk full?"
done
printf '%s\n' "$who" >&4

for other in "$locks"/*; do
	case ${other##*/} in "$owner".*) continue ;; esac
	if is_entry "$other" && is_living "$other"; then
		printf 'holder %s\nholder_entry %s\n' "$(head -n 1 "$other")" "${other##*/}"
		unlock
		exit 0
	fi
done

# What a dead holder left. Its entry can name only directories that carry its own id.
sweep() {
	old_id=${1##*/}
	old_name=.boardprof-${old_id%%.*}-
	old_id=${old_id#*.}
	old_name=$old_name${old_id%%.*}
	old_work=$(sed -n 2p "$1") old_undo_dir=$(sed -n 3p "$1")
	case $old_work in /*"$old_name") ;; *) return ;; esac
	case $old_undo_dir in
	/*"$old_name" | /*"$old_name"/undo) ;;
	*) old_undo_dir=$(physical "${old_work%/*}/")/$old_name || return ;;
	esac
	clean_up "$old_work" "$old_undo_dir" || report_unswept
	rm -rf "${old_undo_dir%/undo}" "$old_work"
}

# Also our own watchdog from before the link failed, which may not have noticed or still be tidying
# up. Once we have gone, the echo ends the wait for it.
for other in "$locks"/*; do
	# shellcheck disable=SC3067 # dash, busybox and mksh have -O
	{ [ "$other" != "$entry" ] && is_entry "$other" && [ -O "$other" ]; } || continue
	case ${other##*/} in
	"$owner.$lease".*)
		end_tagged "$owner-$lease"
		while is_living "$other"; do echo || exit; nap; done
		;;
	"$owner".*) continue ;;
	*) sweep "$other" ;;
	esac
	rm -f "$other"
done

# make_dir PATH: others cannot write to what this makes, whatever the login's umask.
make_dir() (
	umask go-w
	# Twice: a watchdog under another lock may be removing the default directory.
	mkdir -p "$1" 2>/dev/null || mkdir -p "$1"
)

# Sets default_dir to the first of these that is ours alone, and makes $name in it.
find_default_dir() {
	for default_dir in /tmp/traces /tmp/traces-UID "$HOME/.boardprof" /dev/shm/boardprof-UID; do
		case $default_dir in *-UID) default_dir=${default_dir%UID}$(id -u) ;; esac
		# shellcheck disable=SC2012 # who owns the link itself
		[ ! -h "$default_dir" ] || [ "$(ls -ldn "$default_dir" | { read -r _ _ uid _; echo "$uid"; })" = "$(id -u)" ] || continue
		make_dir "$default_dir" 2>/dev/null && is_ours "$(physical "$default_dir")" &&
			make_dir "$default_dir/$name" 2>/dev/null && return
	done
	unlock
	fail "there is no directory that only this user can change: tried /tmp/traces, $HOME/.boardprof and others"
}

name=.boardprof-$owner-$lease
default_dir=
if [ -z "$dir" ]; then
	find_default_dir
	dir=$default_dir
fi
case $dir in /*) ;; *) dir=$PWD/$dir ;; esac
work=${dir%/}/$name
make_dir "$work" || { unlock; fail "choose another targetTraceDir"; }
# A targetTraceDir that others can change is the user's to choose, but no place for scripts.
undo_dir=$(physical "$dir")/$name/undo
if ! is_ours "${undo_dir%/undo}"; then
	find_default_dir
	undo_dir=$(physical "$default_dir")/$name
fi
{ make_dir "$undo_dir" && chmod 700 "$undo_dir"; } || { unlock; exit 1; }
printf '%s\n' "$work" "$undo_dir" >&4 2>/dev/null
exec 4>&-
clean_up "$work" "$undo_dir" || report_unswept
printf 'boot %s\ndir %s\nundo_dir %s\nready\n' "$boot" "${dir%/}" "$undo_dir"

# Succeeds on "bye SCRIPT"; fails if the client has gone, or sent no heartbeat for too many ticks.
listen() {
	missed=0
	while read -r word release_script; do
		case $word in
		bye) return 0 ;;
		gone) return 1 ;;
		tick) [ $((missed += 1)) -le "$max_silent_ticks" ] || return 1 ;;
		*) missed=0 ;;
		esac
	done
	return 1
}

# With env, cat and sleep are programs that show their tag, also where a shell has them built in.
# For a redirection of the whole group, mksh would keep our stderr open in the background.
{
	exec 2>/dev/null
	export BOARDPROF_LEASE="$owner-$lease."
	[ "$max_silent_ticks" = 0 ] || while env sleep "$tick_s" >/dev/null; do echo tick; done &
	env cat
	echo gone
} | {
	listen && dismissed=yes
	clean_up "$work" "$undo_dir"
	[ -z "$dismissed" ] || eval "$(printf %b "$release_script")"
	# A half-done transfer is kept for the reconnect; an interrupted replay is worth nothing.
	if [ -n "$dismissed$was_busy" ]; then
		remove_dirs
		unlock
	fi
	[ -z "$failures" ] || fail "$failures"
}
