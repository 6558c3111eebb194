# shellcheck shell=sh disable=SC2154
# Looks at what a run needs. Given: dir, and program (the first word of the user's command).

echo "free $(free_kib "$dir")"
[ -z "$program" ] || ! has "$program" || echo "program $(command -v "$program")"

[ -n "$DISPLAY" ] || exit 0
echo "display $DISPLAY"
number=${DISPLAY##*:}
if has glxinfo; then
	glxinfo -B 2>/dev/null </dev/null | sed -n 's/^OpenGL renderer string: /renderer /p'
elif [ -n "${DISPLAY%:*}" ] || [ -S "/tmp/.X11-unix/X${number%.*}" ]; then
	echo "renderer unknown, as there is no glxinfo"
fi
