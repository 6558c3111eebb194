# shellcheck shell=sh disable=SC2154
# For the build $name. $sent is the directory of the files of -send, or empty.

use_build() {
	rm -f "$work/files" && ln -s "builds/$name" "$work/files"
}

remove_build() {
	rm -rf "${work:?}/builds/$name"
}

link_sent_files() {
	[ -n "$sent" ] || return 0
	for entry in "$sent"/* "$sent"/.[!.]* "$sent"/..?*; do
		[ -e "$entry" ] || continue
		link=$work/builds/$name/${entry##*/}
		[ -h "$link" ] && continue
		[ ! -e "$link" ] || fail "both -send and the build give ${entry##*/}: rename one"
		ln -s "$entry" "$link" || exit
	done
}
