#!/bin/sh
# Builds the QEMU test board: Debian's kernel, and an initramfs with busybox and Dropbear.
# Usage: build.sh DIRECTORY    It needs no root, and does nothing if DIRECTORY is up to date.
set -eu
PATH=$PATH:/usr/sbin:/sbin
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
exec 9>lock
flock 9

# In the order of loading. Those that a kernel has built in are passed over.
MODULES='virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci failover
	net_failover virtio_net'

# apt with package lists of its own, for a machine whose lists are missing or out of date.
private_apt() {
	program=$1
	shift
	"$program" -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" "$@"
}

# Usage: download [WRAPPER]
download() {
	image=$("$@" apt-cache depends linux-image-amd64 2>/dev/null |
		sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
	[ -n "$image" ] && "$@" apt-get -qq download "$image" busybox-static
}

# The kernel is kept unpacked, since unpacking it under emulation takes longer than the rest of
# the boot. The boot protocol puts the payload's place and length in the header.
unpack_kernel() {
	sectors=$(od -An -tu1 -j497 -N1 "$1")
	offset=$(od -An -tu4 -j584 -N4 "$1")
	tail -c +$(((sectors + 1) * 512 + offset + 1)) "$1" | xz -dc --single-stream
}

fetch_packages() (
	rm -rf packages packages.new
	mkdir -p packages.new/work/lists/partial packages.new/work/cache packages.new/modules
	cd packages.new/work
	download || {
		private_apt apt-get -qq update
		download private_apt
	} || {
		echo "Error: apt cannot download linux-image-amd64 and busybox-static" >&2
		exit 1
	}
	dpkg-deb -x busybox-static_*.deb .
	find . -type f -path '*bin/busybox' -exec mv {} .. \;
	dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x --wildcards './boot/vmlinuz-*' \
		'*/virtio*.ko*' '*failover.ko*'
	unpack_kernel boot/vmlinuz-* >../vmlinux
	find . -name '*.ko.xz' -exec xz -d {} +
	find . -name '*.ko' -exec mv {} ../modules \;
	cd ../..
	rm -rf packages.new/work
	mv packages.new packages
)

make_keys() {
	rm -rf keys.new
	mkdir keys.new
	ssh-keygen -q -t ed25519 -N '' -C board -f keys.new/user
	dropbearkey -t ed25519 -f keys.new/host 2>&1 | grep '^ssh-ed25519' >keys.new/host.pub
	od -An -tx1 -N12 /dev/urandom | tr -d ' \n' >keys.new/password
	mv keys.new keys
}

make_initramfs() {
	rm -rf root
	for directory in bin sbin usr/bin usr/sbin dev proc sys tmp mnt etc modules root/.ssh; do
		mkdir -p "root/$directory"
	done
	cp packages/busybox root/bin
	for applet in $(packages/busybox --list-full); do
		[ -e "root/$applet" ] || [ "${applet##*/}" = busybox ] || ln -s /bin/busybox "root/$applet"
	done
	cp "$dropbear" root/sbin/dropbear
	for library in $(ldd "$dropbear" | grep -o '/[^ ]*'); do
		cp -L --parents "$library" root
	done
	number=10
	for module in $MODULES; do
		number=$((number + 1))
		[ ! -e "packages/modules/$module.ko" ] ||
			cp "packages/modules/$module.ko" "root/modules/$number-$module.ko"
	done
	cp "$here/init.sh" root/init
	cp keys/host root/etc/host_key
	cp keys/user.pub root/root/.ssh/authorized_keys
	echo "root:$(packages/busybox mkpasswd -m md5 <keys/password):0:0::/root:/bin/sh" >root/etc/passwd
	echo root:x:0: >root/etc/group
	chmod -R u+rw,go+rX,go-w root
	chmod 755 root/init
	(cd root && find . | cpio --quiet -o -H newc -R 0:0) >initramfs.new
	mv initramfs.new initramfs
	rm -rf root
}

dropbear=$(command -v dropbear)
recipe=$(cat "$here/build.sh" "$here/init.sh" "$dropbear" | cksum)
[ "$(cat recipe 2>/dev/null)" != "$recipe" ] || exit 0
[ -d packages ] || fetch_packages
[ -d keys ] || make_keys
make_initramfs
echo "$recipe" >recipe
