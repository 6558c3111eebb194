#!/bin/sh
# Makes the recordings here anew. NAME.txt.zst is what perf itself reads in NAME.data.zst.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir /tmp/sampled
trap 'rm -r /tmp/sampled' EXIT
cd /tmp/sampled
cp "$here/sampled.cc" "$here/walker.c" .
g++ -O2 -fno-optimize-sibling-calls -fno-omit-frame-pointer -mno-red-zone sampled.cc -o sampled
clang --target=thumbv7-linux-gnueabihf -O2 -g -fomit-frame-pointer -nostdlib -static \
	-fuse-ld=lld -Wl,--build-id walker.c -o walker.arm
zstd -19qf sampled walker.arm --output-dir-flat "$here"

record() {
	name=$1
	shift
	output=$name.data
	[ "$name" != piped ] || output=-
	env -i PATH=/usr/bin perf record -q -N --no-bpf-event -o "$output" "$@" -- \
		sh -c 'exec ./sampled' >stdout
	[ "$name" != piped ] || mv stdout piped.data
	perf script -i "$name.data" --no-inline -F comm,event,period,ip,sym,dso |
		zstd -19qf -o "$here/$name.txt.zst"
	zstd -19qf "$name.data" -o "$here/$name.data.zst"
}
record plain -e cpu-clock:u -F 999 -g
record fields -e cpu-clock:u -c 1000000 -g -d -R -s -W --sample-cpu --sample-identifier --period \
	--intr-regs=ax,ip --user-regs=sp --buildid-mmap
record group -e '{cpu-clock,page-faults}:Su' -F 999 -g --buildid-mmap
record piped -e page-faults/period=20/u -e cpu-clock/freq=999/u -g --buildid-mmap
record copies -e cpu-clock:u -F 999 --call-graph dwarf,512 -z --buildid-mmap
