#!/bin/bash
# with-parallel.sh TRACE SHARDS RESULT.evt: reduces a trace to a profile stream, in shards, with GNU parallel.
# On several machines that share this folder, set PARALLEL='--sshlogin node1,node2 --workdir .'.
set -euo pipefail
trace=$1 shards=$2 result=$3

parts=$(mktemp -d "$result.XXXXXX")
trap 'rm -rf "$parts"' EXIT
seq 0 $((shards - 1)) | parallel --halt now,fail=1 \
    "trace2evt -j 1 --shard {}/$shards ${trace@Q} | evt-cct -f evt -o ${parts@Q}/{}.evt"
evt-merge -z -o "$result" "$parts"
