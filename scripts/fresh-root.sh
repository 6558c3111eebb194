#!/bin/sh
# A minimal Debian 12 system in a directory, to try boardprof as on a new machine. Needs root.
#   fresh-root.sh create DIR              only make and git, from this machine's Debian mirror
#   fresh-root.sh clone DIR               puts a new clone of this checkout's HEAD in /root/boardprof
#   fresh-root.sh enter DIR [COMMAND...]  runs a command or a shell, in the clone if there is one
# The mounts exist only for the command, so "rm -rf DIR" is all that it takes to clean up.
set -eu
PATH=$PATH:/usr/sbin:/sbin
SUITE=bookworm
CLONE=/root/boardprof

fail() {
	echo "Error: $*" >&2
	exit 1
}

mirror() {
	# shellcheck disable=SC2016 # apt's own variables
	found=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
	echo "${found:-http://deb.debian.org/debian}"
}

create() {
	[ -z "$(ls -A "$root" 2>/dev/null)" ] || fail "$root is not empty"
	"$checkout/scripts/deps.sh" install root
	unshare --mount debootstrap --variant=minbase --include=make,git $SUITE "$root" "$(mirror)"
	cp /etc/hosts /etc/resolv.conf "$root/etc"
	apt-config dump | grep -Ei '^Acquire::(Check-|https?::Proxy)' >"$root/etc/apt/apt.conf.d/99host" || true
	echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
	# No package may start its service: the network is this machine's.
	printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
	chmod +x "$root/usr/sbin/policy-rc.d"
}

clone() {
	rm -rf "${root:?}$CLONE"
	git -c advice.detachedHead=false clone --quiet "file://$checkout" "$root$CLONE"
}

enter() {
	start=$CLONE
	[ -d "$root$start" ] || start=/root
	[ $# -gt 0 ] || set -- bash --login
	# shellcheck disable=SC2016 # for the inner shell
	exec unshare --mount sh -ec '
		mount --bind "$0" "$0"
		mount -t proc proc "$0/proc"
		mount -t sysfs -o ro sysfs "$0/sys"
		mount --rbind /dev "$0/dev"
		exec chroot "$0" "$@"' "$root" \
		env -i -C $start HOME=/root USER=root TERM="${TERM:-dumb}" \
		${http_proxy:+"http_proxy=$http_proxy"} \
		PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"
}

case $#:${1-} in
2:create | 2:clone | [2-9]:enter | ??*:enter) ;;
*)
	echo "Usage: $0 create DIR | clone DIR | enter DIR [COMMAND...]" >&2
	exit 2
	;;
esac
[ "$(id -u)" = 0 ] || fail "this needs root"
action=$1
root=$(realpath -m "$2")
checkout=$(cd "$(dirname "$0")/.." && pwd)
shift 2
[ "$action" = create ] || [ -e "$root/etc/dpkg/dpkg.cfg.d/throwaway" ] ||
	fail "$root was not made by '$0 create'"
"$action" "$@"
