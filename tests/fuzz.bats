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
