#!/bin/sh
# Behind `make deb`: packs what install.sh installs into DIRECTORY/boardprof_VERSION_ARCH.deb.
# It needs no root. Usage: deb.sh DIRECTORY
set -eu
umask 022

mkdir -p "$1"
out=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
tree=$work/debian/boardprof
doc=$tree/usr/share/doc/boardprof
maintainer="${DEBFULLNAME:-The boardprof authors} <${DEBEMAIL:-maintainers@boardprof.invalid}>"
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date -r Makefile +%s)}
export SOURCE_DATE_EPOCH

# /usr/bin/merge belongs to the package rcs, whether or not that is installed here.
# shellcheck disable=SC2086 # a list of files
short_names=$(basename -a $BOARDPROF_PROGRAMS | grep -vx merge | tr '\n' ' ')
DESTDIR=$tree PREFIX=/usr LIBDIR=lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH) GSTPLUGINDIR='' \
SHORT_NAMES=$short_names scripts/install.sh install >/dev/null
rm "$tree/usr/share/boardprof/manifest" "$doc/LICENSE"

mkdir "$tree/DEBIAN"
{
	printf 'Maintainer: %s\n' "$maintainer"
	cat packaging/debian/control
} >"$work/debian/control"
cat >"$work/debian/changelog" <<END
boardprof ($BOARDPROF_VERSION) unstable; urgency=medium

  * Built from the source by make deb.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END
install -m 644 LICENSE "$doc/copyright"
install -m 644 packaging/debian/triggers "$tree/DEBIAN"
install -D -m 644 packaging/debian/lintian-overrides "$tree/usr/share/lintian/overrides/boardprof"

cd "$work"
gzip -9n <debian/changelog >"$doc/changelog.gz"
find "$tree/usr/share/man" -type f -exec gzip -9n {} +
find "$tree/usr/share/man" -type l | while read -r page; do
	ln -s "$(readlink "$page").gz" "$page.gz"
	rm "$page"
done

# The meters are static and stripped, and some are for other processors.
find debian/boardprof/usr/lib* -type f ! -path '*/meter/*' \( -path '*/libexec/*' -o -name '*.so*' \) >binaries
xargs strip --strip-unneeded -R .comment -R .note <binaries
strip -D --strip-debug -R .comment -R .note "$tree"/usr/lib/*/*.a
abi=$(basename "$tree"/usr/lib/*/libboardprof-tracer.so.*)
echo "libboardprof-tracer ${abi##*.} boardprof (>= $BOARDPROF_VERSION)" >"$tree/DEBIAN/shlibs"
xargs dpkg-shlibdeps --warnings=0 <binaries
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-gencontrol -P"$tree"

package=$out/boardprof_${BOARDPROF_VERSION}_$(dpkg-architecture -qDEB_HOST_ARCH).deb
dpkg-deb --root-owner-group --build "$tree" package.deb >/dev/null
mv package.deb "$package"
echo "Built the package. Install it with: sudo apt install $package"
