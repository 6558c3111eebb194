#!/bin/sh
# Spreads the traces over identical boards with GNU parallel, and gates on all of them together.
# Usage: shards-parallel.sh RESULT_DIR CONFIG...    one config for each board, with the same traces
set -eu

results=$1
shift
parallel --line-buffer harvest -config '{}' -shard "{#}/$#" -result-dir "$results" -resume ::: "$@"
analyze -fail-above 3 "$results"
