# Completion of boardprof's programs, for bash with bash-completion. The program itself says what
# fits: see lib/base/flags_complete.h.
# shellcheck shell=bash disable=SC2034,SC2154 # _init_completion sets the variables

_boardprof() {
	local cur prev words cword
	_init_completion -n =: || return
	local program=${1/#\~\//$HOME/} answer
	mapfile -t answer < <("$program" -complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
	[[ $cur != -*=* ]] || cur=${cur#*=}
	case ${answer[0]-} in
	files) _filedir ;;
	directories) _filedir -d ;;
	hosts) _known_hosts_real -a -- "$cur" ;;
	esac
	answer=("${answer[@]:1}")
	COMPREPLY+=("${answer[@]%%$'\t'*}")
}

# `make install` adds the short names that it links.
complete -F _boardprof boardprof-{analyze,get_device_info,harvest,merge,profile}
