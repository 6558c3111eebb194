# shellcheck shell=sh disable=SC2154
# Finds the replayer. Given: wanted (the user's choice), tools (a directory), no_display, and egl
# (the trace is of an EGL program, which glretrace would play through GLX).

[ -z "$tools" ] || PATH=$tools:$PATH
PATH=$PATH:/usr/local/bin:/usr/local/graphics/bin:/opt/apitrace/bin

if [ -n "$WAFFLE_PLATFORM" ]; then
	names=eglretrace
elif [ -n "$DISPLAY" ] && [ -z "$no_display" ]; then
	names='glretrace eglretrace'
	[ -z "$egl" ] || names='eglretrace glretrace'
else
	# Only eglretrace can do without a display, and it plays GLX traces too.
	echo "surfaceless yes"
	names='eglretrace glretrace'
	case $wanted in
	glretrace | */glretrace) ! has "${wanted%glretrace}eglretrace" || wanted=${wanted%glretrace}eglretrace ;;
	esac
fi

if [ -z "$wanted" ]; then
	for name in $names; do
		has "$name" && echo "program $(command -v "$name")" && exit
	done
	fail "found neither glretrace nor eglretrace on the board. Install apitrace there, name the program with -replayer, or upload it with localProfAppPath"
fi
has "$wanted" && echo "program $(command -v "$wanted")" && exit
case $wanted in *' '*) echo "words $wanted" && exit ;; esac
fail "the replayer $wanted is not on the board, or is not executable. Give its full path there, or upload it with localProfAppPath"
