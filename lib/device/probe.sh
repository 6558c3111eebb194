# shellcheck shell=sh
# Functions for every probe. $root is the tree to look at: empty for the running system.

export LC_ALL=C
if [ -n "$root" ]; then
	[ -d "$root" ] || fail "$root: no such directory"
	case $root in /*) ;; *) root=./$root ;; esac
	root=$(CDPATH='' cd -P "$root" && pwd -P) || exit
	root=${root%/}
fi

say() {
	printf '%s %s\n' "$1" "$2"
}

# Puts the key in front of each line of stdin.
tag() {
	sed "s/^/$1 /"
	echo
}

# Sets $found to the path within the root. An image's absolute symlinks lead to its own files.
resolve() {
	found=$1
	[ -n "$root" ] || return 0
	found='' rest=$1/ links=0
	while [ -n "$rest" ]; do
		part=${rest%%/*} rest=${rest#*/}
		case $part in
		'' | .) ;;
		..) found=${found%/*} ;;
		*)
			if [ -L "$root$found/$part" ]; then
				[ $((links += 1)) -le 40 ] || return 1
				rest=$(readlink "$root$found/$part")/$rest
				case $rest in /*) found= ;; esac
			else
				found=$found/$part
			fi
			;;
		esac
	done
	found=$root$found
}

# locate -f|-d PATH...: sets $found to the first that exists, if it can be read.
locate() {
	kind=$1
	shift
	for path; do
		if resolve "$path" && test "$kind" "$found"; then
			[ ! -r "$found" ] || return 0
			say warning "$found is left out: permission denied"
			return 1
		fi
	done
	return 1
}

# show KEY PATH...: the lines of the first file that exists, after an empty one.
show() {
	key=$1
	shift
	locate -f "$@" || return 0
	say "$key"
	tag "$key" <"$found"
}

# An image has no running kernel, and ours is not its.
show_kernel() {
	if [ -n "$root" ]; then
		show kernel_release /proc/sys/kernel/osrelease
		show kernel_version /proc/sys/kernel/version
		show architecture /proc/sys/kernel/arch
	else
		say kernel_release "$(uname -r)"
		say kernel_version "$(uname -v)"
		say architecture "$(uname -m)"
	fi
}

show_os() {
	show os /etc/os-release /usr/lib/os-release
}
