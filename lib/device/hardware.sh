# shellcheck shell=sh disable=SC2154
# What a board is made of. "new LIST" begins an item, and the keys behind it are that item's.
# The caller defines $replayer, and enter_environment() for the workload's variables.

# The first line of a small file, without starting a process.
peek() {
	value=
	{ read -r value <"$2"; } 2>/dev/null
	[ -z "$value" ] || say "$1" "$value"
}

briefly() {
	if has timeout; then timeout -s KILL 20 "$@"; else "$@"; fi </dev/null 2>/dev/null
}

show_board() {
	for file in "$root/sys/firmware/devicetree/base/model" "$root/proc/device-tree/model"; do
		[ ! -r "$file" ] || tr -d '\000' <"$file" | tag model
	done
	for name in sys_vendor product_name board_vendor board_name; do
		peek $name "$root/sys/class/dmi/id/$name"
	done
	peek hostname "$root/proc/sys/kernel/hostname"
	peek command_line "$root/proc/cmdline"
	peek memory "$root/proc/meminfo"
	grep -E '^(processor|model name|cpu model|cpu|uarch|CPU implementer|CPU part)[[:space:]]*:' \
		"$root/proc/cpuinfo" 2>/dev/null | tag cpuinfo
}

show_clusters() {
	cpus=$root/sys/devices/system/cpu
	set -- "$cpus"/cpufreq/policy[0-9] "$cpus"/cpufreq/policy[0-9][0-9] "$cpus"/cpufreq/policy[0-9][0-9][0-9]*
	[ -d "$1" ] || set -- "$cpus"/cpu[0-9]/cpufreq "$cpus"/cpu[0-9][0-9]*/cpufreq
	seen=
	for policy; do
		[ -d "$policy" ] || continue
		peek related "$policy/related_cpus" >/dev/null
		case $seen in *"<$value>"*) continue ;; esac
		seen="$seen<${value:-none}>"
		say new clusters
		for name in related_cpus cpuinfo_min_freq cpuinfo_max_freq scaling_min_freq \
			scaling_max_freq scaling_cur_freq scaling_governor scaling_driver; do
			peek $name "$policy/$name"
		done
	done
	peek boost "$cpus/cpufreq/boost"
	peek no_turbo "$cpus/intel_pstate/no_turbo"
}

show_gpus() {
	for card in "$root"/sys/class/drm/card[0-9]* "$root"/sys/class/misc/mali[0-9]*; do
		case ${card##*/} in *-* | *'*') continue ;; esac
		say new gpus
		say name "${card##*/}"
		sed -n 's/^PCI_ID=/device /p; s/^OF_COMPATIBLE_0=/device /p' "$card/device/uevent" 2>/dev/null
		echo
		driver=$(readlink "$card/device/driver" || sed -n 's/^DRIVER=//p' "$card/device/uevent" 2>/dev/null)
		say driver "${driver##*/}"
		peek driver_version "$card/device/driver/module/version"
		peek gt_min_freq_mhz "$card/gt_min_freq_mhz"
		peek gt_max_freq_mhz "$card/gt_max_freq_mhz"
		peek governor "$card/device/power_dpm_force_performance_level"
		for devfreq in "$card"/device/devfreq/*; do
			for name in min_freq max_freq governor; do
				peek $name "$devfreq/$name"
			done
		done
	done
}

show_thermal_zones() {
	for zone in "$root"/sys/class/thermal/thermal_zone[0-9] "$root"/sys/class/thermal/thermal_zone[0-9][0-9]*; do
		[ -d "$zone" ] || continue
		say new thermal_zones
		say name "${zone##*/}"
		peek type "$zone/type"
		peek temp "$zone/temp"
	done
}

# Looks, and changes nothing.
show_ftrace() {
	for tracing in "$root/sys/kernel/tracing" "$root/sys/kernel/debug/tracing"; do
		if [ -w "$tracing/tracing_on" ]; then
			say ftrace "yes ${tracing#"$root"}"
			return
		fi
	done
	[ -r "$root/proc/filesystems" ] || return 0
	capabilities=$(sed -n 's/^CapEff:[[:space:]]*//p' "$root/proc/self/status" 2>/dev/null)
	if ! grep -q tracefs "$root/proc/filesystems"; then
		say ftrace "no the kernel has no tracefs"
	elif grep -q ' tracefs ' "$root/proc/mounts" 2>/dev/null; then
		say ftrace "no this login may not write to tracefs"
	elif [ $((0x${capabilities:-0} >> 21 & 1)) = 1 ]; then # CAP_SYS_ADMIN
		say ftrace "yes once tracefs is mounted"
	else
		say ftrace "no tracefs is not mounted, and this login may not mount it"
	fi
}

gl_strings() {
	briefly "$@" | grep '^OpenGL .*:'
}

show_gl() {
	{
		[ -n "$DISPLAY" ] && gl_strings glxinfo -B ||
			gl_strings wflinfo --platform "${WAFFLE_PLATFORM:-surfaceless_egl}" --api gl ||
			gl_strings wflinfo --platform "${WAFFLE_PLATFORM:-surfaceless_egl}" --api gles2 ||
			gl_strings eglinfo -B
	} | sed 's/^OpenGL /gl /'
}

show_vulkan() {
	briefly vulkaninfo --summary | sed -n 's/^GPU[0-9]*:$/new vulkan/p
		s/^[[:space:]]*\([a-zA-Z]*\) *= /\1 /p'
}

# The version of the package that holds a file.
package_version() {
	if has dpkg-query && package=$(dpkg-query --search "$1"); then
		dpkg-query --show --showformat '${Version}' "${package%%: *}"
	elif has pacman; then
		pacman -Qo "$1" | sed 's/.* //'
	elif has apk; then
		apk info --who-owns "$1" | sed -n 's/.* is owned by .*-\([^-]*-r[0-9]*\)$/\1/p'
	elif has opkg; then
		opkg search "$1" | sed -n '1s/.* - //p'
	elif ! has dpkg-query && package=$(rpm -qf --queryformat '%{EVR}' "$1"); then
		echo "$package"
	fi
} 2>/dev/null

show_replayer() {
	[ -n "$replayer" ] || return 0
	if [ -n "$root" ]; then
		locate -f "/usr/local/bin/$replayer" "/usr/bin/$replayer" || return 0
	else
		found=$(command -v "$replayer") && [ -f "$found" ] || return 0
	fi
	say replayer_path "${found#"$root"}"
	sha256sum <"$found" 2>/dev/null | sed 's/ .*//; s/^/replayer_sha256 /'
	[ -z "$root" ] || return 0
	# It is run only if it knows the option: another replayer might take that for a trace.
	if grep -q -e --version "$found"; then
		say replayer_version "$(briefly "$found" --version | sed -n '1s/^[^0-9]*//p')"
	fi
	case $found in /usr/local/*) ;; /usr/* | /bin/*) say replayer_version "$(package_version "$found")" ;; esac
}

show_kernel
show_os
show_board
show_clusters
show_gpus
show_thermal_zones
show_ftrace

# These take a while, so they run side by side, and each prints in one piece.
for part in show_replayer show_gl show_vulkan; do
	[ -z "$root" ] || [ $part = show_replayer ] || continue
	printf '%s\n' "$(enter_environment && $part)" &
done
wait
