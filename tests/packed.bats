#!/usr/bin/env bats
# Compressed and archived traces. `make test-minimal` runs this file on a build without optional libraries too.
load common

# calls COUNT: a Chrome trace.
calls() {
    jq -nc --argjson count "$1" '[range($count) | {ph: "X", name: "solve", pid: 1, tid: 1, ts: (. * 10), dur: 5}]'
}

count_calls() {
    trace2evt "$@" | evt-metrics -f json | jq '.[] | select(.region == "solve") | .calls'
}

has_libarchive() {
    grep -q 'HAVE_LIBARCHIVE 1' "$BUILD/generated/optional_libraries.h"
}

reads_compressed() {
    calls 20000 | "$1" >packed
    same "$(count_calls packed) $(count_calls <(cat packed))" '20000 20000'
    { calls 20 | head -c 99 | "$1" && calls 20 | tail -c +100 | "$1"; } >in-two-parts
    same "$(count_calls in-two-parts)" 20
    head -c -9 packed >short
    fails 1 "the $1 data is " trace2evt short
}

@test "gzip and zstd are read from files and pipes, and refused when cut" {
    reads_compressed gzip
    reads_compressed zstd
}

@test "so are xz and bzip2, or a build without libarchive says what to do" {
    for program in xz bzip2; do
        if has_libarchive; then
            reads_compressed $program
        else
            fails 1 "use: $program -dc FILE" trace2evt <(calls 1 | $program)
        fi
    done
}

@test "what is written with gzip reads back" {
    calls 20000 | trace2evt | evt2chrome -o out.json.gz
    same "$(gzip -dc out.json.gz | count_calls)" 20000
}
