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

@test "a thread that unpacks under a limit on address space is not taken to lack memory" {
    has_libarchive || skip 'needs libarchive'
    ! is_sanitized || skip 'sanitizers reserve terabytes'
    calls 20000 | split -b 300000 --filter 'xz -0' >in-parts
    same "$(ulimit -v 131072 && count_calls -j 2 in-parts)" 20000
}

@test "what is written with gzip reads back" {
    calls 20000 | trace2evt | evt2chrome -o out.json.gz
    same "$(gzip -dc out.json.gz | count_calls)" 20000
}

# pack_zip ARCHIVE FILE...
pack_zip() {
    python3 -m zipfile -c "$@"
}

needs_libarchive() {
    if ! has_libarchive; then
        tar -cf any.tar -C "$ROOT" LICENSE
        fails 1 'unpack it first' trace2evt any.tar
        skip 'built without libarchive'
    fi
    mkdir scratch
    export TMPDIR=$PWD/scratch
}

@test "the trace in a tar or zip archive reads as it does unpacked, and no scratch file stays" {
    needs_libarchive
    mkdir -p jöb/logs
    echo notes >jöb/logs/README
    stream '0 enter solve; 5 leave solve; location 1 0; 0 enter solve; 9 leave solve' | evt2otf2 -o jöb/run
    trace2evt -j 1 jöb/run >plain.evt
    tar -cf a.tar jöb && tar -czf a.tgz jöb && tar -cJf a.txz jöb && pack_zip a.zip jöb
    for archive in a.tar a.tgz a.txz a.zip; do
        trace2evt -j 1 $archive | cmp - plain.evt
        trace2evt -j 1 < <(cat $archive) | cmp - plain.evt
    done
    same "$(ls -A scratch)" ''
}

@test "an archive with no trace, two traces or damage is refused by the names that the user knows" {
    needs_libarchive
    mkdir one two broken
    calls 3 | tee one/a.json >two/a.json
    echo '[{"ph":"X","name":"a","ts":oops}]' >broken/a.json
    echo text >notes
    tar -cf two.tar one two && tar -cf none.tar notes && tar -cf broken.tar broken
    fails 1 'two.tar holds several traces, such as two.tar/one and two.tar/two' trace2evt two.tar
    fails 1 'none.tar: this archive holds no trace' trace2evt none.tar
    fails 1 'trace2evt: broken.tar/broken/a.json: byte ' trace2evt broken.tar
    tar -cf - one | head -c 1100 >cut.tar
    fails 1 'the archive cannot be read' trace2evt cut.tar
    tar -czf - one | head -c -4 >cut.tgz
    fails 1 'the gzip data is cut short' trace2evt cut.tgz
    same "$(ls -A scratch)" ''
}

@test "no member lands outside the scratch folder, and one that is too large is refused" {
    needs_libarchive
    mkdir outside
    calls 3 >a.json
    tar -cPf up.tar --transform 's|^|../../../outside/|' a.json
    fails 1 'would land outside' trace2evt up.tar
    tar -cPf absolute.tar --transform "s|^|$PWD/outside/|" a.json
    same "$(count_calls absolute.tar)" 3
    ln -s "$PWD/outside" link
    tar -cf link.tar link --transform 's|^a.json|link/a.json|' a.json
    contains "$(trace2evt link.tar 2>&1 >out.evt)" 'dropped links and devices in the archive: 1'
    same "$(ls -A outside)" ''
    truncate -s 2G large
    tar -cSf large.tar large
    fails 1 'large.tar: unpacks to more than' trace2evt large.tar
}

@test "a Cube profile is read and written, or a build without its libraries names one" {
    python3 "$ROOT/tests/support/cube.py" a.cubex
    if has_libarchive && grep -q 'HAVE_EXPAT 1' "$BUILD/generated/optional_libraries.h"; then
        trace2evt -q a.cubex | evt2cube -o b.cubex
    else
        fails 1 'this is a Cube profile, and this evtools was built without' trace2evt a.cubex
        stream 'location 0 0; 0 enter f; 1 leave f' >in.evt
        has_libarchive || fails 1 'built without libarchive' evt2cube in.evt
    fi
}
