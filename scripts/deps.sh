#!/bin/sh
# Installs the packages of packages.txt that are missing.
# Usage: deps.sh install|list GROUP...    where the group "all" stands for every one.
# With DEPS_ARCH=arm64, it installs that architecture's packages beside this machine's.
set -eu

action=$1
shift
wanted=$(
	for group; do
		pattern=$group
		[ "$group" != all ] || pattern='[a-z]+'
		sed -nE "s/^([a-z]+,)*$pattern(,[a-z]+)* //p" "$(dirname "$0")/packages.txt"
	done | tr '\n' ' '
)
# shellcheck disable=SC2086 # a list of words
[ -z "${DEPS_ARCH-}" ] || wanted=$(printf "%s:$DEPS_ARCH " $wanted)
if [ "$action" = list ]; then
	echo "$wanted"
	exit
fi

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
	echo "This is not Debian or Ubuntu. Install your system's equivalents of: $wanted" >&2
	exit
fi

installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}:${Architecture}\n' |
	sed -nE "s/:(all|$(dpkg --print-architecture))\$//; s/^installed //p" | tr '\n' ' ')
missing=
for package in $wanted; do
	case " $installed$missing " in
	*" $package "*) ;;
	*) missing="$missing $package" ;;
	esac
done
if [ -z "$missing" ]; then
	[ "$1" != all ] || echo "Already installed: $wanted"
	exit 0
fi

echo "Installing with apt-get:$missing"
sudo=
if [ "$(id -u)" != 0 ]; then
	sudo=sudo
	if ! command -v sudo >/dev/null; then
		echo "Error: this needs root, and there is no sudo. As root: apt-get install$missing" >&2
		exit 1
	fi
fi
[ -z "${DEPS_ARCH-}" ] || $sudo dpkg --add-architecture "$DEPS_ARCH"
$sudo apt-get update -qq
# shellcheck disable=SC2086 # a list of words
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove $missing
