# shellcheck shell=sh
# Whether the X display can be opened, and what renders there.

[ -n "$DISPLAY" ] || exit 0
echo "display $DISPLAY"
number=${DISPLAY##*:}
if has glxinfo; then
	glxinfo -B 2>/dev/null </dev/null | sed -n 's/^OpenGL renderer string: /renderer /p'
elif [ -n "${DISPLAY%:*}" ] || [ -S "/tmp/.X11-unix/X${number%.*}" ]; then
	echo "renderer unknown, as there is no glxinfo"
fi
