#!/bin/bash
# with-mpirun.sh TRACE SHARDS RESULT.evt: reduces a trace to a profile stream, in shards, with mpirun.
# The result's folder must be one that all machines share.
set -euo pipefail
trace=$1 shards=$2 result=$3

parts=$(mktemp -d "$result.XXXXXX")
trap 'rm -rf "$parts"' EXIT
# shellcheck disable=SC2016 # each rank's shell expands these
"${MPIRUN:-mpirun}" -np "$shards" sh -c \
    'trace2evt -j 1 --shard auto "$0" | evt-cct -f evt -o "$(mktemp "$1/XXXXXX.evt")"' "$trace" "$parts"
evt-merge -z -o "$result" "$parts"
