# shellcheck shell=sh disable=SC2154
# The watchdog: holds the board's lock for as long as its stdin lasts, and tidies up when that ends
# or falls silent. Given: owner, lease, who, dir, and tick_s and max_silent_ticks (0: wait for ever).
#
# The lock is a directory with one file for each contender, named OWNER.LEASE.PID.START.BOOT. Whoever
# sees no other living one after making its own file has the board, so a dead holder blocks nobody.

read -r boot </proc/sys/kernel/random/boot_id || fail "/proc is not mounted"

# Stops what runs for the work directory $1, and undoes what was changed. Sets was_busy.
clean_up() {
	was_busy=
	for job in "$1"/job.*; do
		[ -e "$job" ] || continue
		was_busy=yes
		end_tagged "${job##*/job.}"
		rm -f "$job"
	done
	end_tagged "${1##*/.boardprof-}"
	undone=0
	for undo in "$1"/undo.*; do
		[ -e "$undo" ] || continue
		sh "$undo" </dev/null >"$1/said" 2>&1 || { undone=1 said=$(tail -n 5 "$1/said"); }
		rm -f "$undo"
	done
	return $undone
}

unlock() {
	rm -f "$entry"
	rmdir "$locks" 2>/dev/null
}

for base in "${BOARDPROF_LOCK_DIR:-/tmp}" /dev/shm /run "$HOME"; do
	[ -d "$base" ] && [ -w "$base" ] && break
done
locks=$base/boardprof.lock
inspect $$
entry=$locks/$owner.$lease.$$.$started.$boot
tries=0
until mkdir -m 777 "$locks" 2>/dev/null; (umask 022; set -C; printf '%s\n' "$who" >"$entry") 2>/dev/null || [ -e "$entry" ]; do
	[ $((tries += 1)) -lt 5 ] || fail "cannot take the lock in $locks: is that disk full?"
done

for other in "$locks"/*; do
	case ${other##*/} in "$owner".*) continue ;; esac
	if is_living "$other"; then
		echo "holder $(head -n 1 "$other")"
		echo "holder_entry ${other##*/}"
		unlock
		exit 0
	fi
done

# What the dead left behind, and our own watchdog from before the link failed, if it has not noticed.
for other in "$locks"/*; do
	[ "$other" != "$entry" ] || continue
	# shellcheck disable=SC3067 # dash and busybox have -O
	{ [ -O "$other" ] && [ ! -h "$other" ]; } || continue
	old=$(sed -n 2p "$other")
	case ${other##*/} in
	"$owner.$lease".*)
		end_tagged "$owner-$lease"
		naps=0
		while is_living "$other" && [ $((naps += 1)) -le 1200 ]; do nap; done
		;;
	"$owner".*) continue ;;
	*)
		case $old in */.boardprof-*) clean_up "$old"; rm -rf "$old" ;; esac
		;;
	esac
	rm -f "$other"
done

default=
if [ -z "$dir" ]; then
	default=yes dir=/tmp/traces
	[ ! -e $dir ] || [ -w $dir ] || dir=$dir-$(id -u)
fi
case $dir in /*) ;; *) dir=$PWD/$dir ;; esac
work=${dir%/}/.boardprof-$owner-$lease
printf '%s\n' "$work" >>"$entry" 2>/dev/null
# Twice: a watchdog under another lock may be removing the default directory.
mkdir -p "$work" 2>/dev/null || mkdir -p "$work" || { unlock; fail "choose another targetTraceDir"; }
clean_up "$work"
printf 'boot %s\ndir %s\nready\n' "$boot" "${dir%/}"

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

{
	export BOARDPROF_LEASE="$owner-$lease."
	[ "$max_silent_ticks" = 0 ] || while sleep "$tick_s" >/dev/null; do echo tick; done &
	cat
	echo gone
} 2>/dev/null | {
	listen && dismissed=yes
	clean_up "$work"
	status=$?
	[ -z "$dismissed" ] || eval "$(printf %b "$release_script")"
	# A half-done transfer is kept for the reconnect; an interrupted replay is worth nothing.
	if [ -n "$dismissed$was_busy" ]; then
		rm -rf "$work"
		[ -z "$default" ] || rmdir "$dir" 2>/dev/null
		unlock
	fi
	[ $status = 0 ] || fail "$said"
}
