# shellcheck shell=sh disable=SC2154
# The package databases, read as files. All but Gentoo's are printed as dpkg's stanzas.

list_status_file() {
	key=$1
	shift
	locate -f "$@" || return 0
	grep -aE '^(Package|Status|Version|Architecture|Multi-Arch):|^[[:space:]]*$' "$found" | tag "$key"
}

# Only rpm reads rpm's three kinds of database. It writes beside one even to read it, so an image's
# is copied first. The program is the probing machine's, never the image's.
list_rpm() (
	for directory in /usr/lib/sysimage/rpm /var/lib/rpm /usr/share/rpm ''; do
		[ -n "$directory" ] || return 0
		locate -f "$directory/rpmdb.sqlite" "$directory/Packages.db" "$directory/Packages" && break
	done
	file=$found database=${found%/*}
	if ! has rpm; then
		say warning "the packages in $database are left out: install rpm to read them"
		return
	fi
	if [ -n "$root" ]; then
		database=$(mktemp -d) || exit
		trap 'rm -rf "$database"' EXIT
		trap 'exit 1' HUP INT TERM PIPE
		cp "$file" "$database" || exit
		[ ! -f "$file-wal" ] || cp "$file-wal" "$database" || exit
		chmod u+w "$database"/*
	fi
	list=$(rpm --dbpath "$database" --query --all --nosignature --nodigest \
		--queryformat 'Package: %{NAME}\nVersion: %{EVR}\n\n') || fail "rpm cannot read $file"
	printf '%s\n' "$list" | tag rpm
)

list_apk() {
	locate -f /lib/apk/db/installed /usr/lib/apk/db/installed || return 0
	sed -n 's/^P:/Package: /p; s/^V:/Version: /p; /^$/p' "$found" | tag apk
}

list_pacman() {
	locate -d /var/lib/pacman/local || return 0
	set -- "$found"/*/desc
	[ -f "$1" ] || return 0
	sed -n '/^%NAME%$/{s/.*//p;n;s/^/Package: /p;}; /^%VERSION%$/{n;s/^/Version: /p;}' "$@" | tag pacman
}

# A directory that was named is taken within the root if it is there, and else as it was given.
list_gentoo() (
	if locate -d "${gentoo_db:-/var/db/pkg}"; then
		gentoo_db=$found
	elif [ ! -d "$gentoo_db" ]; then
		[ -z "$gentoo_db" ] || say warning "$gentoo_db: no such directory"
		return 0
	fi
	case $gentoo_db in /*) ;; *) gentoo_db=./$gentoo_db ;; esac
	CDPATH='' cd "$gentoo_db" || exit
	for package in ./*/*/; do
		[ ! -d "$package" ] || [ -f "${package}license.yaml" ] || say gentoo "$package"
	done
	find . -name license.yaml -type f \
		-exec grep -aE '^- !!python/tuple \[(category|name|version|revision),' /dev/null {} + | tag gentoo
)

list_status_file dpkg /var/lib/dpkg/status
list_status_file opkg /var/lib/opkg/status /usr/lib/opkg/status
list_apk
list_pacman
list_rpm || exit
list_gentoo || exit
