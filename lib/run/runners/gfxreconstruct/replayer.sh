# shellcheck shell=sh disable=SC2154
# Finds gfxreconstruct's replayer, and what it and the board can do. Given: wanted (the user's
# choice), first (its first word), and tools (a directory).

[ -z "$tools" ] || PATH=$tools:$PATH
PATH=$PATH:/usr/local/bin

if has "${wanted:=gfxrecon-replay}"; then
	first=$wanted
	echo "program $(command -v "$wanted")"
elif [ "$first" != "$wanted" ] && has "$first"; then
	echo "words $wanted"
else
	fail "found no $wanted on the board. Install gfxreconstruct there, name the program with -replayer, or upload it with localProfAppPath"
fi

help=$("$first" --help 2>&1 </dev/null)
case $help in *--measurement-file*) echo "measures 1" ;; esac
case $help in *offscreen*) echo "offscreen 1" ;; esac
[ -z "$DISPLAY$WAYLAND_DISPLAY" ] || echo "display ${WAYLAND_DISPLAY:-$DISPLAY}"
! has_overlay_layer || echo "overlay 1"
! has vulkaninfo || vulkaninfo --summary 2>/dev/null </dev/null |
	sed -n 's/^[[:space:]]*deviceName *= /renderer /p'
