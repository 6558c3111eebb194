#!/bin/sh
# The test board's first process.
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /tmp
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
for module in /modules/*.ko; do
	insmod "$module"
done
hostname qemu-board
ip link set lo up
ip address add 10.0.2.15/24 dev eth0
ip link set eth0 up

# The shell stays, to reap orphans.
dropbear -F -E -r /etc/host_key &
wait
