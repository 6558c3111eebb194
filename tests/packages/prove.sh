#!/bin/sh
# Behind `make test-packages`: in two minimal Debian roots, installs HEAD from a clone and from its
# Debian package, and uses each with no checkout in reach. ROOTS=DIR keeps the roots there.
# shellcheck disable=SC2016 # the quoted scripts run in the roots
set -eu
cd "$(dirname "$0")/../.."

roots=${ROOTS-}
if [ -z "$roots" ]; then
	roots=$(mktemp -d)
	trap 'rm -rf --one-file-system "$roots"' EXIT
	trap 'exit 1' INT TERM
fi
log=$roots/log

# step ROOT TITLE SCRIPT
step() {
	echo "== $1: $2"
	scripts/fresh-root.sh enter "$roots/$1" sh -exc "$3" >"$log" 2>&1 </dev/null || {
		tail -n 60 "$log"
		exit 1
	}
}

# What a board and its user need, and the script that uses boardprof.
add_trial() {
	mkdir -p "$roots/$1/opt/trial/scripts"
	mkdir -p "$roots/$1/opt/trial/examples"
	cp -r examples/driver "$roots/$1/opt/trial/examples"
	cp scripts/demo.sh tests/packages/use.sh "$roots/$1/opt/trial/scripts"
	step "$1" "installing a board's software" "DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
		--no-install-recommends $(scripts/deps.sh list demo) gstreamer1.0-tools gcc libc6-dev pkg-config"
}

echo "== making two roots in $roots"
mkdir -p "$roots"
scripts/fresh-root.sh create "$roots/clone" >"$log"
cp -a "$roots/clone" "$roots/deb"
scripts/fresh-root.sh clone "$roots/clone"

step clone "make demo" 'make demo'
step clone "make deb, as an ordinary user" '
	scripts/deps.sh install deb
	useradd -m user
	mv /root/boardprof /home/user
	chown -R user /home/user
	su - user -c "make -C boardprof deb"'
step clone "make install" '
	find /usr/local | sort >/root/before
	make -C /home/user/boardprof install
	mv /home/user/boardprof /root/away'
add_trial clone
step clone "using it" '/opt/trial/scripts/use.sh /usr/local'
step clone "make uninstall" '
	make -C /root/away uninstall
	find /usr/local | sort | diff /root/before -'

scripts/deps.sh install root
echo "== lintian"
lintian --allow-root --fail-on error,warning "$roots"/clone/root/away/build/*.deb

cp "$roots"/clone/root/away/build/*.deb "$roots/deb/tmp"
cp tests/data/apitrace/gears.cpu.txt "$roots/deb/tmp"
step deb "installing the package with only what it depends on, beside rcs" '
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/*.deb rcs
	! ldd /usr/libexec/boardprof/* | grep "not found" || exit
	[ "$(dpkg -S /usr/bin/merge)" = "rcs: /usr/bin/merge" ]
	boardprof-merge -version
	get_device_info hardware
	profile -target local -- true
	analyze -c "plot-frame-time out=/tmp/plot.png" -c "report /tmp/report.html" /tmp/gears.cpu.txt
	[ -s /tmp/plot.png ]'
add_trial deb
step deb "using it" '/opt/trial/scripts/use.sh /usr'
step deb "removing it" '
	apt-get purge -y -qq boardprof
	! find /usr -name "*boardprof*" | grep . || exit
	[ -x /usr/bin/merge ]'
echo "Both work."
