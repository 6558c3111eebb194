#!/bin/bash
# The whole job on this machine: two SSH servers on loopback play boards, one with Mesa's llvmpipe
# and one with softpipe, and a freshly recorded trace is measured on both and compared. Then a
# driver's history is searched for the commit that slowed it and, where this machine allows
# sampling, for the function.
set -euo pipefail

cd "$(dirname "$0")/.."
bin=$PWD/bin
out=${DEMO_DIR:-build/demo}
scratch=$(mktemp -d)
started=()

finish() {
	if [ ${#started[@]} -gt 0 ]; then
		kill "${started[@]}" 2>/dev/null || true
		wait
	fi
	rm -rf "$scratch"
}
trap finish EXIT
trap 'exit 1' INT TERM

step() {
	printf '\n== %s\n' "$*"
}

# await FILE TEXT: succeeds once the process started last has written that, and fails if it ends.
await() {
	for _ in $(seq 600); do
		grep -qs "$2" "$1" && return
		kill -0 "${started[-1]}" 2>/dev/null || return 1
		sleep 0.05
	done
	return 1
}

give_up() {
	echo "Error: $1" >&2
	cat "$2" >&2
	exit 1
}

# Sets port. nss_wrapper gives the server a user and a home of its own, so that ours stay unread.
start_board() {
	local dir=$scratch/$1
	mkdir -p "$dir/home"
	ssh-keygen -q -t ed25519 -N '' -f "$dir/host_key"
	printf 'demo:*:%s:%s::%s:/bin/sh\nsshd:*:65534:65534::/:/bin/false\n' "$(id -u)" "$(id -g)" "$dir/home" >"$dir/passwd"
	for _ in $(seq 20); do
		port=$((20000 + RANDOM % 10000))
		LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=$dir/passwd NSS_WRAPPER_GROUP=/etc/group \
			/usr/sbin/sshd -D -e -f /dev/null -h "$dir/host_key" -o "ListenAddress 127.0.0.1:$port" \
			-o "AuthorizedKeysFile $scratch/key.pub" -o 'PasswordAuthentication no' \
			-o 'StrictModes no' -o 'PidFile none' \
			-o "SetEnv GALLIUM_DRIVER=$1 BOARDPROF_LOCK_DIR=$dir" 2>"$dir/log" &
		started+=($!)
		if await "$dir/log" 'Server listening'; then
			echo "$1 is at 127.0.0.1:$port"
			return
		fi
		unset 'started[-1]'
	done
	give_up "sshd does not start" "$dir/log"
}

device() {
	cat <<-END
		{
		    "Device": { "name": "$1", "execEnv": "host" },
		    "Profile": {
		      "sshConfig": {
		        "addr": "127.0.0.1", "port": $2, "username": "demo", "sshConfigFile": "none",
		        "publicKeyFilepath": "$scratch/key", "knownHostsFile": "$scratch/known_hosts"
		      },
		      "profilerConfig": { "targetTraceDir": "traces", "passes": ["fps", "cpu", "gpu"] }
		    }
		  }
	END
}

mkdir -p "$out"
rm -rf "$out/results" "$out/bisection" "$out/gears.trace"

step "Recording 60 frames of glxgears"
Xvfb -displayfd 3 -screen 0 640x480x24 -nolisten tcp 3>"$scratch/display" 2>"$scratch/log" &
started+=($!)
await "$scratch/display" '[0-9]' || give_up "Xvfb does not start" "$scratch/log"
for seconds in 2 6 20; do
	rm -f "$scratch/raw.trace"
	HOME=$scratch DISPLAY=:$(cat "$scratch/display") timeout $seconds \
		apitrace trace -o "$scratch/raw.trace" glxgears >"$scratch/log" 2>&1 || true
	apitrace trim --frames=0-59 -o "$out/gears.trace" "$scratch/raw.trace" >>"$scratch/log" 2>&1 || true
	frames=$(apitrace dump "$out/gears.trace" 2>/dev/null | grep -c glXSwapBuffers) || true
	[ "$frames" -lt 60 ] || break
done
[ "$frames" = 60 ] || give_up "apitrace recorded $frames frames" "$scratch/log"

step "Starting two boards"
[ "$(id -u)" != 0 ] || mkdir -p /run/sshd
ssh-keygen -q -t ed25519 -N '' -f "$scratch/key"
start_board llvmpipe
first=$(device llvmpipe $port)
start_board softpipe
cat >"$out/harvest.json" <<END
{
  "TargetDevice1": $first,
  "TargetDevice2": $(device softpipe $port),
  "Harvest": { "traces": ["$out/gears.trace"], "runs": 7, "warmupRuns": 1, "resultDir": "$out/results" }
}
END

step "harvest -config $out/harvest.json"
"$bin/harvest" -config "$out/harvest.json"

runs=("$out"/results/{llvmpipe,softpipe}/gears.trace.001.prof)
step "analyze -c 'compare-profiles n=4 s=byCPUTotal' ${runs[*]}"
"$bin/analyze" -c 'compare-profiles n=4 s=byCPUTotal' "${runs[@]}"

step "analyze -c verdict $out/results, in short"
"$bin/analyze" -c verdict "$out/results" | awk '!NF { over = 1 } !over'

step "Making a driver with 16 commits, of which one slows a helper"
cp -r examples/driver "$scratch/driver"
in_driver() {
	HOME=$scratch git -C "$scratch/driver" -c user.name=demo -c user.email= "$@"
}
in_driver init -q -b main
for number in $(seq 0 16); do
	subject="Tidy up, part $number"
	if [ "$number" = 11 ]; then
		subject="Validate all bindings on each clear"
		sed -i '1i #define REGRESSION' "$scratch/driver/driver.c"
	fi
	echo "/* $subject */" >>"$scratch/driver/driver.c"
	in_driver add .
	in_driver commit -qm "$subject"
done
in_driver tag v1 main~16
in_driver log --oneline --grep Validate

echo "{ \"TargetDevice1\": $first }" >"$out/board.json"
words=(-config "$out/board.json" -passes fps -pictures 0 -result-dir "$out/bisection"
	-repo "$scratch/driver" -bisect v1..main -env 'LD_PRELOAD=[[files]]/libdriver.so'
	-build 'gcc -O1 -fno-omit-frame-pointer -shared -fPIC -o [[files]]/libdriver.so driver.c')
if "$bin/harvest" -config "$out/board.json" -collect stacks -check -- true >"$scratch/log" 2>&1; then
	words+=(-collect stacks -stack-copies)
else
	echo "The function is not looked for:"
	grep FAIL "$scratch/log"
fi
step "harvest ${words[*]} $out/gears.trace"
# On a very busy machine, the answer may be a range of commits.
XDG_CACHE_HOME=$scratch/cache "$bin/harvest" "${words[@]}" "$out/gears.trace" || [ $? = 4 ]

echo
echo "The config, the trace and all results are in $out. Try:"
echo "  xdg-open $out/results/report.html"
echo "  xdg-open $out/bisection/report.html"
echo "  bin/analyze ${runs[*]}"
