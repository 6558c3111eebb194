#!/bin/sh
# Behind `make install` and `make uninstall`, which say what was built (see mk/install.mk).
# Each thing installed is noted in a manifest, and uninstall removes those and nothing else.
set -eu
umask 022

fail() {
	echo "Error: $*" >&2
	exit 1
}

# absolute PATH BASE
absolute() {
	case $1 in
	\~ | \~/*) realpath -ms -- "$HOME${1#?}" ;;
	/*) realpath -ms -- "$1" ;;
	*) realpath -ms -- "$2/$1" ;;
	esac
}

destdir=${DESTDIR:+$(absolute "$DESTDIR" "$PWD")}
destdir=${destdir%/}
prefix=$(absolute "${PREFIX:-${prefix:-/usr/local}}" "$([ -n "$destdir" ] || pwd)")
prefix=${prefix%/}
libdir=$(absolute "${LIBDIR:-lib}" "$prefix")
libexec=$prefix/libexec/boardprof
share=$prefix/share
manifest=$destdir$share/boardprof/manifest

# The manifest's lines are KIND, a tab and a path, which is relative if it lies in the prefix. A
# link has a further tab and its target.
TAB=$(printf '\t')
note() {
	printf '%s\t%s\t%s\n' "$1" "${2#"$prefix"/}" "${3-}" >>"$notes"
}

make_directory() {
	[ ! -d "$destdir$1/" ] || return 0
	make_directory "${1%/*}"
	mkdir "$destdir$1" || fail "cannot install there: try sudo, or PREFIX=~/.local"
	note directory "$1"
}

# put MODE SOURCE PATH
put() {
	make_directory "${3%/*}"
	install -T -m "$1" "$2" "$destdir$3" || fail "cannot install there: try sudo, or PREFIX=~/.local"
	note file "$3"
}

# Relative, so that the tree can be moved. Usage: link TARGET PATH
link() {
	make_directory "${2%/*}"
	ln -sfrT "$destdir$1" "$destdir$2"
	note link "$2" "$(readlink "$destdir$2")"
}

is_taken() {
	[ -e "$destdir$1" ] || [ -L "$destdir$1" ]
}

# Prints the program of that name, other than ours, that a link would replace or compete with.
rival() (
	if is_taken "$prefix/bin/$1"; then
		echo "$destdir$prefix/bin/$1"
		exit
	fi
	[ -z "${SHORT_NAMES+given}" ] || exit 0
	set -f
	IFS=:
	for folder in $PATH /usr/local/bin /usr/bin /bin; do
		{ [ -f "$folder/$1" ] && [ -x "$folder/$1" ]; } || continue
		case $(realpath "$folder/$1") in
		*/libexec/boardprof/"$1" | "$(realpath "$2")") ;;
		*)
			echo "$folder/$1"
			exit
			;;
		esac
	done
)

install_programs() {
	commands=
	for program in $BOARDPROF_PROGRAMS; do
		name=${program##*/}
		put 755 "$program" "$libexec/$name"
		link "$libexec/$name" "$prefix/bin/boardprof-$name"
		commands="$commands boardprof-$name"
		case " ${SHORT_NAMES-$name} " in
		*" $name "*) other=$(rival "$name" "$program") ;;
		*) continue ;;
		esac
		if [ -n "$other" ]; then
			echo "Left out the short name $name, since there is $other. Use boardprof-$name."
			continue
		fi
		link "$libexec/$name" "$prefix/bin/$name"
		commands="$commands $name"
	done
}

install_man_pages() {
	changed=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date -r Makefile +%s)}
	day=$(date -u -d "@$changed" +%F)
	for page in packaging/man/*; do
		sed "/^\.TH/{s/@DATE@/$day/;s/@VERSION@/$BOARDPROF_VERSION/;}" "$page" >"$scratch"
		put 644 "$scratch" "$share/man/man${page##*.}/${page##*/}"
	done
	for name in $commands; do
		is_taken "$share/man/man1/$name.1" ||
			link "$share/man/man1/boardprof-$name.1" "$share/man/man1/$name.1"
	done
}

install_completion() {
	bash=$share/bash-completion/completions
	sed "s/^complete -F _boardprof .*/complete -F _boardprof$commands/" packaging/completion/boardprof.bash >"$scratch"
	put 644 "$scratch" "$bash/boardprof"
	for name in $commands; do
		is_taken "$bash/$name" || link "$bash/boardprof" "$bash/$name"
	done
	zsh=site-functions
	[ "$prefix" != /usr ] || [ ! -f /etc/debian_version ] || zsh=vendor-completions
	sed "1s/.*/#compdef$commands/" packaging/completion/_boardprof >"$scratch"
	put 644 "$scratch" "$share/zsh/$zsh/_boardprof"
}

pkg_config_path() {
	# shellcheck disable=SC2016 # pkg-config's variable
	case $2 in "$prefix"/*) set -- "$1" '${prefix}'"${2#"$prefix"}" ;; esac
	printf '%s=%s\n' "$1" "$2" | sed "s/[ \"#'\\]/\\\\&/g"
}

# install_tracer HEADER STATIC SHARED PC
install_tracer() {
	put 644 "$1" "$prefix/include/${1##*/}"
	put 644 "$2" "$libdir/${2##*/}"
	shared=$libdir/${3##*/}
	put 644 "$3" "$shared"
	link "$shared" "${shared%.*}"
	{
		pkg_config_path prefix "$prefix"
		pkg_config_path includedir "$prefix/include"
		pkg_config_path libdir "$libdir"
		grep -v '^[a-z]*=' "$4"
	} >"$scratch"
	put 644 "$scratch" "$libdir/pkgconfig/${4##*/}"
}

# The link beside the programs is how they find the plugin, to send it to a board.
install_plugin() {
	if [ ! -f "$BOARDPROF_PLUGIN" ]; then
		echo "Left out the GStreamer plugin, which needs GStreamer's headers: 'make deps' installs them."
		return
	fi
	searched=$(${PKG_CONFIG:-pkg-config} --variable=pluginsdir gstreamer-1.0 2>/dev/null) || true
	folder=$libdir/gstreamer-1.0
	case $searched in "$prefix"/lib*) [ -n "${LIBDIR-}" ] || folder=$searched ;; esac
	folder=$(absolute "${GSTPLUGINDIR:-$folder}" "$prefix")
	put 644 "$BOARDPROF_PLUGIN" "$folder/${BOARDPROF_PLUGIN##*/}"
	link "$folder/${BOARDPROF_PLUGIN##*/}" "$libexec/${BOARDPROF_PLUGIN##*/}"
	[ -n "$destdir" ] || [ "$folder" = "$searched" ] ||
		echo "To use the GStreamer plugin without -collect gstreamer, add to GST_PLUGIN_PATH: $folder"
}

install_meters() {
	for meter in $BOARDPROF_METERS; do
		put 755 "$meter" "$libexec/meter/${meter##*/}"
	done
	[ -n "$BOARDPROF_METERS" ] || echo "Left out the meter, which needs a static libc: a board's shell will time commands."
}

install_documents() {
	put 644 packaging/boardprof.schema.json "$share/boardprof/boardprof.schema.json"
	# The manual links to these two as the reference.
	find README.md LICENSE docs examples lib/onboard/tracer/boardprof_tracer.h \
		lib/chromeos/records/proto/results.proto -type f ! -name '.*' | sort >"$scratch"
	while IFS= read -r file; do
		mode=644
		[ ! -x "$file" ] || mode=755
		put $mode "$file" "$share/doc/boardprof/$file"
	done <"$scratch"
}

# Succeeds if the loader now knows what is in the library directory.
update_loader() {
	[ "$(id -u)" = 0 ] && /sbin/ldconfig -vNX 2>/dev/null | sed -n 's|^\(/[^:]*\):.*|\1|p' |
		xargs -r realpath | grep -qxF "$(realpath -m "$libdir")" && /sbin/ldconfig
}

# Last things first, so directories come after their contents. The manifest itself goes as late as
# it can, so that a failed removal can be repeated.
remove_all() {
	tac "$manifest" >"$scratch"
	while IFS=$TAB read -r kind path target; do
		case $path in /*) path=$destdir$path ;; *) path=$destdir$prefix/$path ;; esac
		case $kind in
		file) rm -f "$path" ;;
		link) [ "$(readlink "$path")" != "$target" ] || rm -f "$path" ;;
		directory) rmdir "$path" 2>/dev/null || true ;;
		esac || fail "cannot remove the installed files: try sudo"
	done <"$scratch"
}

scratch=$(mktemp)
trap 'rm -f "$scratch"' EXIT
trap 'exit 1' INT TERM

if [ "$1" = uninstall ]; then
	if [ ! -f "$manifest" ]; then
		echo "Nothing to remove: 'make install' has left nothing in $destdir${prefix:-/}."
		exit
	fi
	remove_all
	[ -n "$destdir" ] || update_loader || true
	echo "Removed boardprof from $destdir${prefix:-/}."
	exit
fi

[ ! -f "$manifest" ] || remove_all
mkdir -p "${destdir:-/}"
notes=$scratch
: >"$notes"
make_directory "$share/boardprof"
note file "$share/boardprof/manifest"
install -m 644 "$notes" "$manifest"
notes=$manifest

install_programs
install_man_pages
install_completion
# shellcheck disable=SC2086 # a list of files
install_tracer $BOARDPROF_TRACER
install_plugin
install_meters
install_documents

if [ -z "$destdir" ]; then
	update_loader || echo "To run programs that link the tracer, add to LD_LIBRARY_PATH: $libdir"
	case :$PATH: in *:"$prefix"/bin:*) ;; *) echo "Add to PATH: $prefix/bin" ;; esac
fi
echo "Installed boardprof $BOARDPROF_VERSION in $destdir${prefix:-/}."
