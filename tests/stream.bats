#!/usr/bin/env bats
# Stored streams, and how readers refuse what is no whole stream.
load common

@test "the sample of every format version opens whole" {
    for sample in "$ROOT"/tests/streams/version-*.evt; do
        same "$(evt-dump -f csv "$sample")" "$(cat "${sample%.evt}.csv")"
    done
}

@test "the samples hold what their script says" {
    same "$(script2evt <"$ROOT/tests/streams/sample.script" | evt-dump -q -f csv)" \
        "$(cat "$ROOT/tests/streams/version-1.csv")"
}

@test "compression shrinks a stream and changes nothing in it" {
    seq 30000 | sed 's/$/ instant i/' | script2evt >plain.evt
    evt-match -z -o small.evt plain.evt
    (($(wc -c <small.evt) * 10 < $(wc -c <plain.evt)))
    same_content <(evt-dump -f csv small.evt) <(evt-dump -f csv plain.evt)
}

@test "a foreign trace gets the command that converts it" {
    echo '[{"ph":"X","name":"a","ts":0,"dur":1}]' >trace.json
    fails 1 'trace2evt trace.json |' evt-info trace.json
    fails 1 'trace2evt . |' evt-info .
}

@test "streams that were joined with cat are refused" {
    stream '0 instant i' >one.evt
    cat one.evt one.evt >two.evt
    fails 1 "two.evt: byte $(wc -c <one.evt): data follows the end mark" evt-info two.evt
}

@test "a failed stage makes the last one fail, without a result" {
    stream '0 enter a; 1 leave a; flush; 2 leave b' >in.evt
    run -1 --separate-stderr bash -c 'evt-match --strict in.evt | evt-metrics'
    # shellcheck disable=SC2154 # run sets it
    contains "$stderr" 'evt-match: '
    contains "$stderr" 'evt-metrics: standard input: '
    same "$output" ''
}

@test "a stream is not written to a terminal" {
    stream '0 instant i' >in.evt
    run -2 script -qec 'evt-match in.evt' /dev/null </dev/null
    contains "$output" 'not written to a terminal'
}

@test "replacing a file keeps its permissions, and a link to it" {
    stream '0 instant i' >in.evt
    (umask 077 && echo old >real.csv)
    ln -s real.csv link.csv
    evt-dump -f csv -o link.csv in.evt
    same "$(stat -c %a real.csv) $(readlink link.csv) $(wc -l <real.csv)" '600 real.csv 2'
}
