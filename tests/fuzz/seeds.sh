#!/bin/bash
# seeds.sh BUILD FOLDER: runs the tests of readers and analyses, and keeps their inputs as FOLDER/TARGET/*.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$2/script"
REAL_BUILD=$(realpath "$1") SEEDS=$(realpath "$2") BUILD=$(mktemp -d)
export REAL_BUILD SEEDS BUILD
trap 'rm -rf "$BUILD"' EXIT

mkdir -p "$BUILD/tests"
cp -Rs "$REAL_BUILD/bin" "$BUILD"
cp -Rs "$REAL_BUILD/tests/tools" "$BUILD/tests"
ln -sf "$here/spy.sh" "$BUILD/bin/trace2evt"
ln -sf "$here/spy.sh" "$BUILD/tests/tools/script2evt"

python3 "$here/wild-runs.py" "$SEEDS/script" 1 100

cd "$here/.."
# Whether they pass is for `make test` to say.
bats --jobs "$(nproc)" {caliper,chrome,csv,cube,hpctoolkit,mpitrace,nsight,paraver,perf,perfetto,pprof,projections,rocprof,tau,vapro}.bats \
    {cct,comm,evt2cube,evt2otf2,evt2paraver,filter,match,merge,metrics,metrics-views,pattern,stream,summary,variance,viewers,waits}.bats \
    </dev/null >/dev/null || true
