# shellcheck shell=sh disable=SC2154,SC3013 # dash and busybox have -nt
# The files that match $glob and are no older than a mark. With no IFS, an unquoted variable is
# matched against names, and nothing else is done to it.

mark=$work/fetch-mark
IFS=

# Some shells compare whole seconds, so the last run's files may take that long to be older.
mark_start() {
	echo >"$mark"
	naps=0
	for file in $glob; do
		while [ -f "$file" ] && [ ! "$mark" -nt "$file" ] && [ $((naps += 1)) -le 25 ]; do
			nap
			echo >"$mark"
		done
	done
}

list_written() {
	for file in $glob; do
		case $file in /*) ;; *) file=$PWD/$file ;; esac
		[ ! -f "$file" ] || [ "$mark" -nt "$file" ] || printf '%s\n' "$file"
	done
}
