#!/bin/bash
# Stands in for trace2evt or script2evt while the tests run: keeps their input in $SEEDS, then runs $REAL_BUILD's.
set -uo pipefail
seed=$REAL_BUILD/tests/fuzz/seed
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [[ ${0##*/} == script2evt ]]; then
    tee "$scratch/script" | "$REAL_BUILD/tests/tools/script2evt" "$@" | tee "$scratch/stream" || exit
    "$seed" "$SEEDS" "$scratch/stream"
    find "$scratch/script" -size -8k -exec cp {} "$SEEDS/script/$(cksum <"$scratch/script" | tr ' ' -)" \;
    exit
fi

named=false
for argument; do
    [[ -e $argument ]] && named=true
    [[ -f $argument || -d $argument ]] && "$seed" "$SEEDS" "$argument"
done
if [[ $named == false && -p /dev/stdin ]]; then
    cat >"$scratch/piped"
    "$seed" "$SEEDS" "$scratch/piped"
    exec < <(cat "$scratch/piped")
fi
"$REAL_BUILD/bin/trace2evt" "$@"
