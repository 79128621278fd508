#!/bin/bash
# Shows that the tests can fail. Replaces each program in turn by `exit 1` and by `exit 0`, runs the test
# files that name it, and lists the tests that ran the stand-in and still passed.
# Usage: make test-mutants [MUTANTS='PROGRAM...']
set -euo pipefail
here=$(cd "$(dirname "$0")/.." && pwd)
built=${BUILD:-$here/../build}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# survivors PROGRAM STATUS
survivors() {
    rm -rf "$scratch/build"
    mkdir "$scratch/build"
    ln -s "$built"/* "$scratch/build"
    rm "$scratch/build/bin"
    cp -r "$built/bin" "$scratch/build"
    printf '#!/bin/sh\necho "^ok %s " >>%s\nexit %s\n' "\$BATS_SUITE_TEST_NUMBER" "$scratch/ran" "$2" \
        >"$scratch/build/bin/$1"
    : >"$scratch/ran"
    # install.bats would make the real program again.
    mapfile -t files < <(grep -lw -- "$1" "$here"/*.bats | grep -v /install.bats)
    # Bats' own limit misses a pipeline that waits for the stand-in's output, as evt-merge --follow does.
    BUILD=$scratch/build BATS_TEST_TIMEOUT=60 timeout 600 bats --tap "${files[@]}" >"$scratch/results" 2>&1 </dev/null ||
        (($? != 124)) || echo "$1 as 'exit $2' makes the tests hang"
    echo "$1 as 'exit $2': $(grep -c '^not ok' "$scratch/results") tests fail" >&2
    grep -f "$scratch/ran" "$scratch/results" | grep -v '# skip' | sed "s/^ok [0-9]*/$1 as 'exit $2' passes:/" || true
}

(($#)) || set -- "$built"/bin/*
for program; do
    survivors "${program##*/}" 1
    survivors "${program##*/}" 0
done | tee "$scratch/survivors"
[[ ! -s $scratch/survivors ]]
