#!/usr/bin/env bats
# What -o and --force may replace, in every writer.
load common

setup() {
    begin_test
    stream '0 enter solve; 5000 leave solve' >in.evt
}

chrome() {
    echo '[{"ph":"X","name":"solve","pid":1,"tid":1,"ts":0,"dur":5}]'
}

# spares ENTRY COMMAND...: with a user's file of that name in its earlier output, the command refuses.
spares() {
    rm -rf out
    "${@:2}" -q -o out in.evt
    "${@:2}" -q --force -o out in.evt
    rm -f "out/$1" "out/${1%/*}" 2>/dev/null || true
    mkdir -p "$(dirname "out/$1")"
    echo mine >"out/$1"
    fails 1 'in it is not output of this kind' "${@:2}" --force -o out in.evt
    same "$(<"out/$1")" mine
}

@test "--force spares a user's files at any depth" {
    spares traces/mine/0.evt evt2otf2
    spares traces/notes.txt evt2otf2
    spares traces.def/notes.txt evt2otf2
    spares MULTI__TIME/notes.txt evt2tau
    spares MULTI__TIME/MULTI__OLD/profile.0.0.0 evt2tau
    spares MULTI__notes.txt evt2tau
    spares part-0001.json/notes.txt evt2chrome --split-size 1M
}

@test "a raw trace is replaced only with --force" {
    chrome | gzip | tee rank-0.json.gz >rank-1.json.gz
    fails 2 "rank-0.json.gz holds another tool's data (chrome)" trace2evt -o rank-*.json.gz
    cmp rank-0.json.gz rank-1.json.gz
    sqlite3 x.sqlite ".read '$ROOT/tests/support/nsight-schema.sql'" '.parameter set @steps 1' \
        ".read '$ROOT/tests/tools/nsight-export.sql'" >/dev/null
    fails 2 '(nsight)' evt2sqlite -o x.sqlite <in.evt
    echo 'NVIDIA Tegra Profiler Report' >report
    fails 2 '(unsupported)' evt-metrics -o report in.evt
    echo '1 dynamic_trace_events' >events.0.edf
    fails 2 "events.0.edf holds another tool's data" evt-metrics -o events.0.edf in.evt
    tar -cf run.tar report
    fails 2 '(archive)' evt-report -o run.tar in.evt
    stream 'metadata recorded app; 0 enter a; 1 leave a' >rank-0.evt
    fails 2 "one rank's recording" evt-merge -o rank-0.evt in.evt
    trace2evt --force -o rank-*.json.gz
    evt-info rank-0.json.gz
}

@test "our own output and plain files are replaced without it" {
    for command in evt2chrome evt2perfetto evt2sqlite 'evt-dump -f csv' 'evt-dump -f json' 'evt-metrics -f json' evt-match; do
        for name in out out.json.gz; do
            echo notes >$name
            $command -o $name in.evt
            $command -o $name in.evt
        done
    done
}

@test "replaced output keeps its permissions, group and owner" {
    evt-metrics -o table in.evt
    evt2tau -o folder in.evt
    chmod 2750 folder
    chmod 640 table
    chown 123:456 table folder 2>/dev/null || chgrp "$(id -G | awk '{ print $NF }')" table folder
    before=$(stat -c '%a %u %g' table folder)
    evt-metrics -o table in.evt
    evt2tau --force -o folder in.evt
    same "$(stat -c '%a %u %g' table folder)" "$before"
}

@test "a link is followed even if its target does not exist yet" {
    mkdir links
    ln -s ../second links/file
    ln -s table second
    ln -s profile links/folder
    ln -s loop loop
    evt-metrics -o links/file in.evt
    evt2tau -o links/folder/ in.evt
    contains "$(<table)" solve
    [[ -L links/file && -L second && -L links/folder && -d links/profile/MULTI__TIME ]]
    fails 1 'levels of symbolic links' evt-metrics -o loop in.evt
}

@test "-o . keeps the folder that the shell is in" {
    mkdir here && cd here
    evt2otf2 -o . ../in.evt
    touch traces/7.evt
    evt2otf2 --force -o . ../in.evt
    same "$(find . -mindepth 1 | LC_ALL=C sort | xargs)" './traces ./traces.def ./traces.otf2 ./traces/0.def ./traces/0.evt'
}

@test "output that cannot be synced to the disk does not replace the earlier one" {
    ! is_sanitized || skip 'a sanitizer cannot share its allocator with the fault injector'
    for command in evt-match evt2sqlite evt2tau evt2otf2; do
        rm -rf out
        $command -o out in.evt
        before=$(find out -printf '%i %p\n')
        fails 1 'out: Input/output error' env LD_PRELOAD="$BUILD/tests/faults.so" FAIL_SYNC=1 $command --force -o out in.evt
        same "$(find out -printf '%i %p\n')" "$before"
    done
}
