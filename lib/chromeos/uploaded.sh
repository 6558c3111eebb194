# shellcheck shell=sh disable=SC2154
# Takes a program of $size bytes from stdin, and runs it with our arguments.

directory=$(mktemp -d "$PWD/.boardprof-XXXXXX") || exit 1
trap 'cd / && rm -rf "$directory"' EXIT
trap 'exit 1' HUP INT TERM PIPE
cd "$directory" || exit 1
cat >get_device_info || exit 1
[ "$(wc -c <get_device_info)" -eq "$size" ] || exit 1
chmod 700 get_device_info || exit 1
./get_device_info "$@" </dev/null
