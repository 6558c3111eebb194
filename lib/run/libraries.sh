# shellcheck shell=sh disable=SC2154
# Functions that look for what a variable names. Given: program, and moves (the workload changes its
# directory, so relative paths cannot be followed) and search (its LD_LIBRARY_PATH). An entry that
# exists is answered by "found NAME"; one that will not do, by "missing NAME", the entry and why, with
# tabs between.

elf_class() {
	[ "$(head -c 4 "$1" 2>/dev/null | tail -c 3)" = ELF ] && od -An -tu1 -j4 -N1 "$1"
}

file() {
	[ -f "$1" ] || { echo "is not on the board" && return; }
	[ -r "$1" ] || echo "cannot be read"
}

path() {
	[ -e "$1" ] || echo "is not on the board"
}

directory() {
	[ -d "$1" ] || echo "is no directory on the board"
}

libraries() {
	[ -d "$1" ] || { directory "$1" && return; }
	set +f
	for name in "$1"/*.so "$1"/*.so.* "$1"/glibc-hwcaps; do [ ! -e "$name" ] || return 0; done
	echo "holds no shared library"
}

# glibc's loader says whether it can load it, and with this variable runs none of its code.
preload() {
	case $1 in */*) [ -f "$1" ] || { file "$1" && return; } ;; esac
	own=$(elf_class "$1") && wanted=$(elf_class "$(command -v "$program")") &&
		[ "$own" != "$wanted" ] && echo "is of another word size than $program" && return
	said=$(LD_LIBRARY_PATH=$search LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=$1 /bin/cat </dev/null 2>&1)
	case $said in
	*"wrong ELF class"*) ;;
	*"cannot be preloaded ("*)
		said=${said#*"cannot be preloaded ("}
		said=${said%%"): ignored"*}
		echo "cannot be loaded: $said"
		;;
	esac
}

# look NAME FUNCTION SEPARATORS VALUE
look() (
	set -f
	IFS=$3
	for entry in $4; do
		unset IFS
		# shellcheck disable=SC2016 # the loader expands these
		case $entry in
		'' | *'$ORIGIN'* | *'$LIB'* | *'$PLATFORM'* | *'${'[OLP]* | "\$$1") continue ;;
		/*) ;;
		*) [ -z "$moves" ] || continue ;;
		esac
		why=$($2 "$entry")
		[ -z "$why" ] || printf 'missing %s\t%s\t%s\n' "$1" "$entry" "$why"
		[ ! -e "$entry" ] || echo "found $1"
	done
)
