#!/usr/bin/env bats
# The fuzzer's harness on fixed inputs; see fuzz/README.md.
load common

replay() {
    TMPDIR=$PWD timeout 300 "$BUILD/tests/fuzz/replay" "$@"
}

@test "no program fails in silence, hangs or writes a damaged stream on extreme numbers" {
    mkdir script
    python3 "$ROOT/tests/fuzz/wild-runs.py" script 1 20
    replay script/*
}

@test "no kept input shows its fault again" {
    replay "$ROOT"/tests/fuzz/inputs/*/*
}

@test "a rank or a world's size in a small file does not take memory without bound" {
    [[ ${CFLAGS:-} != *sanitize* ]] || skip 'sanitizers take memory of their own'
    /usr/bin/time -f %M -o peak "$BUILD/tests/fuzz/replay" \
        "$ROOT"/tests/fuzz/inputs/{hpctoolkit/high-rank,caliper/worlds-of-many-sizes}
    (($(<peak) < 60000))
}

# The linker takes whichever it meets first, without a word.
@test "no name is defined twice in the libraries, which the harness links together" {
    same "$(nm -g --defined-only "$BUILD"/lib/libevt{core,formats}.a | awk 'NF == 3 { print $3 }' | sort | uniq -d)" ''
}
