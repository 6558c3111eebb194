# shellcheck shell=sh disable=SC2154
# Finds a file that names addresses, and answers with the "size" and "place" to fetch.
# Given: path, limit (0: none), root.

copy=$work/stacks.copy

offer() {
	printf 'size %s\nplace %s\n' "$(listed size "$1")" "$1"
}

# For a part of a file, one that has no size, or one that may be growing.
offer_copy() {
	if [ "$limit" = 0 ]; then cat "$1"; else head -c "$limit" "$1"; fi 2>/dev/null >"$copy" &&
		offer "$copy"
}

offer_file() {
	for file in "$root$path" "$path"; do
		{ [ -f "$file" ] && [ -r "$file" ]; } || continue
		case $limit$path in 0/proc/* | 0/tmp/perf-*.map | [1-9]*) offer_copy "$file" ;; *) offer "$file" ;; esac
		return
	done
}

# This shell's own. Pages are counted by printf, as mksh has only 32 bits.
offer_vdso() {
	while read -r range _ _ _ _ name; do
		[ "$name" != "[vdso]" ] || break
	done </proc/self/maps
	[ "$name" = "[vdso]" ] || return
	first=${range%000-*} last=${range#*-}
	last=${last%000}
	dd bs=4096 skip="$(env printf %d "0x$first")" count=$((0x$last - 0x$first)) <&3 >"$copy" &&
		offer_whole_or_part
} 2>/dev/null 3</proc/self/mem

offer_whole_or_part() {
	mv "$copy" "$copy.whole" && offer_copy "$copy.whole"
}

# Within a boot, /proc/kallsyms changes with the modules, and with whether it shows addresses.
describe_kernel() {
	head -n 1000 /proc/kallsyms | tail -n 1
	cut -d ' ' -f 1,2,6 /proc/modules
	cat /sys/module/*/notes/.note.gnu.build-id | od -An -tx4 -v
} 2>/dev/null
