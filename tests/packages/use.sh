#!/bin/sh
# Does the main jobs with the boardprof that is installed in PREFIX. Usage: use.sh PREFIX
# It stands beside a copy of demo.sh, which takes its programs from ../bin.
set -eux
cd "$(dirname "$0")/.."
ln -sfn "$1/bin" bin

scripts/demo.sh >demo.txt
grep 'softpipe is worse than llvmpipe' demo.txt
grep 'The culprit is .*"Validate all bindings' demo.txt
grep -e 'validate_bindings in libdriver.so adds' -e 'The function is not looked for' demo.txt
harvest -target local -runs 2 -result-dir timed -- true
grep '"timer": *"meter"' timed/manifest.json
boardprof-analyze -format json -c verdict build/demo/results | grep '"verdict":"worse"'

# Only our plugin leaves a .bpt file.
profile -target local -collect gstreamer -out gst -- \
	gst-launch-1.0 -q fakesrc num-buffers=30 ! queue ! identity name=slow sleep-time=20000 ! fakesink
analyze -format json -c bottleneck gst/*.bpt | grep '"element":"slow"'
[ "$1" != /usr ] || gst-inspect-1.0 boardprof

# shellcheck disable=SC2046 # a list of words
cc -pthread -o pipeline "$1/share/doc/boardprof/examples/pipeline/pipeline.c" \
	$(pkg-config --cflags --libs boardprof-tracer)
ldd pipeline | grep "libboardprof-tracer.so.1 => /"
BOARDPROF_OUTPUT=app.bpt ./pipeline
analyze -format json -c show-spans app.bpt | grep '"spans":\[{'
