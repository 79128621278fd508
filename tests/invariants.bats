#!/usr/bin/env bats
# tests/invariants.py passes on sound programs, and each of its checks notices a program that is wrong.
load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir traces
    "$BUILD/examples/ring-trace" traces/ring 3 6 3 1 >/dev/null
}

check() {
    "$ROOT/tests/invariants.py" "$@" "$BATS_FILE_TMPDIR/traces"
}

# notices CHECK PROGRAM SCRIPT: the check fails once the script stands in for the program, which it calls as $real.
notices() {
    rm -rf bin
    cp -rs "$BUILD/bin" bin
    rm "bin/$2"
    printf '#!/bin/bash\nreal=%q\n%s\n' "$BUILD/bin/$2" "$3" >"bin/$2"
    chmod +x "bin/$2"
    run -1 check --only "$1" --earlier "$BUILD/bin" bin
    [[ $output =~ ring:\ $1.*\ became\  ]]
}

@test "a generated run passes every check" {
    run -0 check --earlier "$BUILD/bin" "$BUILD/bin"
    for name in spans windows shards jobs trips earlier; do
        [[ $output =~ $'\n'${name}[^$'\n']*\ [1-9][0-9]*\ +0\ +0 ]]
    done
}

# shellcheck disable=SC2016 # the scripts expand these
@test "each check notices a wrong program" {
    notices spans evt-metrics '"$real" "$@" | grep -v solve'
    notices windows evt-filter '"$real" "$@" --exclude solve'
    notices shards evt-merge '"$real" "$@" | evt-filter --rank 1-'
    notices jobs evt-cct '[[ $* == *"-j 5"* ]] && set -- "$@" --depth 1; "$real" "$@"'
    notices trips evt2chrome 'evt-filter --exclude solve "$3" | "$real" "$1" "$2"'
    notices earlier evt-dump '"$real" "$@" | sed 5d'
}

@test "a crash is a failure, and so is a folder without traces" {
    cp -rs "$BUILD/bin" bin
    rm bin/evt-waits
    printf '#!/bin/sh\nkill -KILL $$\n' >bin/evt-waits
    chmod +x bin/evt-waits
    run -1 check --only jobs bin
    contains "$output" 'ended with status -9'
    mkdir empty
    run -1 "$ROOT/tests/invariants.py" "$BUILD/bin" empty
}
