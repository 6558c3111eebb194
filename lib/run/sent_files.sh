# shellcheck shell=sh disable=SC2154
# Makes the directory for sent files within $traces, and takes all out of it that $wanted does not
# list, with a line for each file and directory. Those in $programs are made executable.

dir=$traces/boardprof-files-$(id -u)-$number
[ -e "$dir" ] || mkdir -m 755 "$dir" || exit
# shellcheck disable=SC3067 # dash and busybox have -O
{ [ ! -h "$dir" ] && [ -d "$dir" ] && [ -O "$dir" ]; } ||
	fail "$dir is not ours: choose another targetTraceDir"
cd "$dir" || exit

newline='
'
prune() {
	for entry in "$1"* "$1".[!.]* "$1"..?*; do
		[ -e "$entry" ] || [ -h "$entry" ] || continue
		suffix=
		[ ! -d "$entry" ] || suffix=/
		[ ! -h "$entry" ] || suffix=//
		case $newline$wanted in
		*"$newline$entry$suffix$newline"*) ;;
		*)
			rm -rf "./$entry" || exit
			continue
			;;
		esac
		case $newline$programs in *"$newline$entry$newline"*) [ -x "$entry" ] || chmod +x "./$entry" ;; esac
		[ -z "$suffix" ] || prune "$entry/"
	done
}
prune ''
echo "dir $dir"
