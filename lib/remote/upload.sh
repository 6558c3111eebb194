# shellcheck shell=sh disable=SC2154
# The board's side of an upload to $path, of $size bytes, through the files $parts.N.

case $path in /*) ;; *) path=$PWD/$path ;; esac

digest() {
	if has sha256sum; then
		sha256sum <"$1"
	elif has openssl; then
		openssl dgst -sha256 -r <"$1"
	fi | sed 's/ .*//'
}

# What is there already: the file itself, and parts from before the link failed.
survey() {
	[ ! -d "$path" ] || fail "$path is a directory"
	mkdir -p "${path%/*}/" || exit
	echo "free $(free_kib "$work")"
	if [ -f "$path" ] && [ "$(listed size "$path")" = "$size" ]; then
		[ "$(listed inode "$path")" != "$inode" ] || { echo "same_inode yes"; reuse=yes; }
		[ -z "$reuse" ] || echo "digest $(digest "$path")"
	fi
	for part in "$parts".*; do
		[ ! -f "$part" ] || echo "part${part##*.} $(listed size "$part")"
	done
}

# Joins the parts and puts the file in place, if it has the size and any expected digest.
finish() {
	for part in "$parts".[1-9]; do
		[ -f "$part" ] || continue
		{ cat "$part" >>"$parts.0" && rm "$part"; } || { rm -f "$parts".*; exit 1; }
	done
	if [ "$(listed size "$parts.0")" != "$size" ]; then
		echo "damaged size"
		return
	fi
	if [ -n "$1" ] && found=$(digest "$parts.0") && [ "${found:-$1}" != "$1" ]; then
		echo "damaged content"
		return
	fi
	# The first move is a copy where the destination is on another file system.
	near=${path%/*}/${work##*/}.new
	{ chmod "$mode" "$parts.0" 2>/dev/null; mv -f "$parts.0" "$near" && mv -f "$near" "$path"; } || {
		rm -f "$near" "$parts.0"
		exit 1
	}
}
