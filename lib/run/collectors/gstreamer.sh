# shellcheck shell=sh disable=SC2154
# Finds out which tracers GStreamer has, in the workload's environment. Given: dir, plugin.
# Answers in "env NAME=value" lines, "works yes", "why TEXT" and "foreign yes".

# Sets a variable, in the spelling that GStreamer will read.
set_for_gstreamer() {
	name=$1
	eval "[ -z \"\${$1_1_0+set}\" ]" || name=$1_1_0
	export "$name=$2"
	printf 'env %s=%s\n' "$name" "$2"
}

# A copy of the user's cache of plugins, which is thus left alone. The trial brings it up to date,
# so that the workload does not have to.
use_own_registry() {
	for cache in "${GST_REGISTRY_1_0:-$GST_REGISTRY}" \
		"${XDG_CACHE_HOME:-$HOME/.cache}/gstreamer-1.0/registry.$(uname -m).bin"; do
		[ -e "$dir/registry" ] || [ ! -f "$cache" ] || cp "$cache" "$dir/registry"
	done
	set_for_gstreamer GST_REGISTRY "$dir/registry"
}

refuse() {
	printf 'why %s\n' "$*"
	exit 0
}

# For a board without gst-launch, where nothing can be tried.
is_installed() (
	IFS=:
	for folder in ${GST_PLUGIN_PATH_1_0-$GST_PLUGIN_PATH} \
		${GST_PLUGIN_SYSTEM_PATH_1_0-$GST_PLUGIN_SYSTEM_PATH} \
		/usr/lib*/gstreamer-1.0 /usr/lib/*/gstreamer-1.0 /usr/local/lib*/gstreamer-1.0 \
		/usr/local/lib/*/gstreamer-1.0 "$HOME/.local/share/gstreamer-1.0/plugins"; do
		for file; do
			[ ! -e "$folder/$file" ] || exit 0
		done
	done
	exit 1
)

# trial TRACER [VARIABLE=VALUE]...
trial() {
	tracer=$1
	shift
	rm -f "$dir"/trial*
	env GST_TRACERS="$tracer" GST_DEBUG_FILE="$dir/trial.%p" GST_DEBUG_NO_COLOR=1 "$@" \
		gst-launch-1.0 -q fakesrc num-buffers=2 ! identity ! fakesink >"$dir/said" 2>&1
}

# The word size and the processor in an ELF header.
elf_kind() {
	od -An -tx1 -j4 -N1 "$1" && od -An -tx1 -j18 -N2 "$1"
} 2>/dev/null

try_plugin() {
	if ! has gst-launch-1.0; then
		is_installed libgstboardprof.so || refuse "it is not installed"
	else
		trial boardprof BOARDPROF_OUTPUT="$dir/trial" BOARDPROF_OPTIONS=
		[ -s "$dir/trial" ] ||
			refuse "GStreamer does not run it$(sed -n 's/.*\(: [^:]*\)$/\1/p' "$dir/said" | head -n 1)"
	fi
	echo works yes
}

try_uploaded() {
	native=$(elf_kind /bin/sh)
	[ -z "$native" ] || [ "$(elf_kind "$plugin")" = "$native" ] ||
		{ echo foreign yes && refuse "it was not built for this board, which is $(uname -m)"; }
	missing=$(has ldd && ldd "$plugin" 2>&1 | sed -n '/not found/{s/^[[:space:]]*//;s/.*: //;p;}' | head -n 1)
	[ -z "$missing" ] || refuse "$missing"
	others=${GST_PLUGIN_PATH_1_0-$GST_PLUGIN_PATH}
	set_for_gstreamer GST_PLUGIN_PATH "${plugin%/*}${others:+:$others}"
	try_plugin
}

# try_logging TRACER FILE...
try_logging() {
	record=$1
	shift
	if has gst-launch-1.0; then
		trial "$record" GST_DEBUG=GST_TRACER:7 GST_SHARK_LOCATION="$dir/shark" \
			HAILO_PROFILE_LOCATION="$dir/shark" BOARDPROF_OUTPUT=
		grep -qs ":0:: $record," "$dir"/trial.* || refuse "GStreamer was built without tracing or without its debug log, or lacks libgstcoretracers.so"
	else
		is_installed "$@" || refuse "neither gst-launch-1.0 nor GStreamer's plugins were found"
	fi
	echo works yes
}

try_shark() {
	try_logging proctime libgstsharktracers.so libgsthailotracers.so
}

try_core() {
	try_logging latency libgstcoretracers.so
}

mkdir -p "$dir/plugin" || exit
rm -f "$dir"/log.* "$dir/live"
use_own_registry
