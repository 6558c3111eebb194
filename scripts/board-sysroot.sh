#!/bin/sh
# Unpacks another processor's GStreamer from this machine's apt sources: enough to build the plugin
# against, and to run gst-launch under qemu-user. It needs no root, and leaves the system's apt alone.
# Usage: board-sysroot.sh ARCH DIR
set -eu

arch=$1
mkdir -p "$2"
root=$(cd "$2" && pwd)
state=$root/apt
command -v apt-get >/dev/null ||
	{ echo "Error: this needs Debian's apt; elsewhere, run 'make gst-plugin tracer' on the board." >&2 && exit 1; }

mkdir -p "$state/lists/partial" "$state/archives/partial"
: >"$state/status"
cat >"$state/apt.conf" <<END
APT::Architecture "$arch";
#clear APT::Architectures;
APT::Architectures { "$arch"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Cache "$state";
Debug::NoLocking "true";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
apt_get() {
	apt-get -qq -c "$state/apt.conf" "$@"
}

apt_get update
apt_get install --download-only --no-install-recommends -y gstreamer1.0-tools
cd "$state/archives"
# What these depend on is not needed for their headers.
apt_get download libglib2.0-dev libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
for package in ./*.deb; do
	dpkg-deb --extract "$package" "$root"
done
cd "$root"
rm -rf "$state"
