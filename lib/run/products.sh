# shellcheck shell=sh disable=SC2154
# For the build $name. $sent is the directory of the files of -send, or empty.

use_build() {
	rm -f "$work/files" && ln -s "builds/$name" "$work/files"
}

remove_build() {
	rm -rf "${work:?}/builds/$name"
}

# Not by symbolic links: a program would look for its libraries where the link leads.
link_files() (
	for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
		link=$2/${entry##*/}
		if [ -d "$entry" ] && [ ! -f "$link" ]; then
			mkdir -p "$link" && link_files "$entry" "$link" || exit
		elif [ -e "$entry" ] && [ ! -e "$link" ]; then
			ln "$entry" "$link" 2>/dev/null || cp -p "$entry" "$link" || exit
		fi
	done
)

link_sent_files() {
	[ -z "$sent" ] || link_files "$sent" "$work/builds/$name"
}
