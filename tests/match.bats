#!/usr/bin/env bats
# evt-match: the repair rule and message identities.
load common

# The records of a script once matched, as "TIME LANE KIND NAME", joined by commas.
matched() {
    stream "$@" | evt-match -q | evt-dump -f json |
        jq -r 'map("\(.time_ns) \(.lane) \(.kind) \(.name // "-")") | join(", ")'
}

# The sequences of the records of one kind, in the order of locations.
sequences() {
    stream "${@:2}" | evt-match -q | evt-dump -f json |
        jq -r --arg kind "$1" 'map(select(.kind == $kind).fields | split("sequence=")[1]) | join(" ")'
}

@test "a clean stream passes in silence" {
    stream '0 enter a; 1 enter b; 2 leave b; flush; 3 leave a' >in.evt
    same "$(evt-match --strict -o out.evt in.evt 2>&1)" ''
    same "$(evt-dump -f csv out.evt)" "$(evt-dump -f csv in.evt)"
}

@test "a crossed call goes on after the outer one, and keeps the calls inside it" {
    same "$(matched '0 enter a; 2 enter b; 5 leave a; flush; 6 enter c; 7 leave c; flush; 9 leave b')" \
        '0 0 enter a, 2 0 enter b, 5 0 cut b, 5 0 leave a, 5 0 resume b, 6 0 enter c, 7 0 leave c, 9 0 leave b'
}

@test "a call that is never left closes with its parent, even if a later call of its name is left" {
    same "$(matched '0 enter a; 1 enter b; 2 leave a; flush; 3 enter b; flush; 4 leave b')" \
        '0 0 enter a, 1 0 enter b, 2 0 cut b, 2 0 leave a, 3 0 enter b, 4 0 leave b'
}

@test "a recursive call without a leave does not take its outer namesake's" {
    same "$(matched '0 enter f; 1 enter g; 2 enter f; 3 leave g; 4 leave f; 9 instant i')" \
        '0 0 enter f, 1 0 enter g, 2 0 enter f, 3 0 cut f, 3 0 leave g, 4 0 leave f, 9 0 instant i'
}

@test "a task that moves to another thread has its time on both" {
    same "$(stream 'location 0 1; 0 enter wait; 12 task_switch id=7; 20 enter f; 21 leave f; flush; 99 leave t; 99 task_switch id=0; 100 leave wait' \
        'location 0 0; 0 enter wait; 1 task_switch id=7; 1 enter t; 11 task_switch id=0; 100 leave wait' |
        evt-metrics -f json | pick 'region calls exclusive_ns')" 'wait 2 103, t 1 96, f 1 1'
}

@test "a stray leave is dropped with its attributes, and open calls close at the last event" {
    same "$(matched '0 enter a; 1 leave x; attribute size=1; 7 instant i')" '0 0 enter a, 7 0 instant i, 7 0 cut a'
}

@test "a leave finds the innermost call of its name, also after earlier repairs" {
    same "$(matched '0 enter a; 1 enter a; 2 enter b; 3 leave x; 4 leave a; 5 enter c; 6 leave x; 7 leave a; 8 leave a')" \
        '0 0 enter a, 1 0 enter a, 2 0 enter b, 4 0 cut b, 4 0 leave a, 5 0 enter c, 7 0 cut c, 7 0 leave a'
}

@test "stray leaves under a deep stack are all dropped" {
    awk 'BEGIN { for (i = 0; i < 600000; i++) print i, i < 300000 ? "enter a" : "leave b" }' | script2evt >in.evt
    contains "$(evt-match in.evt 2>&1 >/dev/null)" 'leaves without an enter: 300,000'
}

@test "repairs are reported once, and travel with the stream" {
    stream '0 enter a; 1 leave x' | evt-match 2>said | evt-match 2>>said | evt-info -f csv >info 2>>said
    same "$(cat said)" $'evt-match: dropped leaves without an enter: 1\nevt-match: repaired calls that were never left: 1'
    contains "$(cat info)" 'repaired,calls that were never left,1'
}

@test "--strict names the place and leaves no output" {
    stream 'location 3 1; 0 enter a; 2 enter b; 5 leave a' >in.evt
    fails 1 "in.evt: rank 3, thread 1, at 5 ns: 'b' is still open" evt-match --strict -o out.evt in.evt
    same "$(ls -A)" in.evt
}

@test "a stream that only claims to be matched is refused" {
    stream 'flags matched; 0 enter a' >in.evt
    fails 1 "marked as matched, but 'a' is never left" evt-info in.evt
}

@test "a suspended task's calls pause, and are no repair" {
    local tasks='0 enter wait; 1 task_switch id=7; 1 enter t; 3 task_switch id=0; 6 task_switch id=7; 8 leave t'
    same "$(matched "$tasks; 8 task_switch id=0; 9 leave wait" | sed 's/. 0 task_switch -, //g')" \
        '0 0 enter wait, 1 0 enter t, 3 0 cut t, 6 0 resume t, 8 0 leave t, 9 0 leave wait'
    same "$(stream "$tasks; 9 leave wait" | evt-metrics -f json |
        jq -c '.[] | select(.region == "t") | [.calls, .repaired_calls, .inclusive_ns, .min_visit_ns]')" '[1,0,4,4]'
}

@test "sends are numbered by communicator, peer and tag" {
    same "$(sequences send 'location 0 0 sole; 0 send w peer=1; 1 send w peer=1 tag=5; 2 send w peer=2' \
        '3 send v peer=1; flush; 4 send w peer=1')" '1 1 1 1 2'
}

@test "receives are numbered as they were posted, not as they completed" {
    same "$(sequences receive 'location 0 0 sole; 0 receive w; flush; 1 post request=8; 2 post request=9' \
        '3 receive w; flush; 4 receive w nonblocking=1 request=9; 5 receive w nonblocking=1 request=8')" '1 4 3 2'
}

@test "requests that complete out of turn, or never, need no temporary file" {
    awk 'BEGIN {
        print "location 0 0 sole"
        for (i = 0; i < 100000; i++) {
            for (k = 0; k < 3; k++) print i * 1000, "post request=" k
            for (k = 2; k >= 0; k--) print i * 1000, "receive w nonblocking=1 request=" k, "bytes=" 3 * i + k + 1
        }
        print "location 1 0 sole; 0 post request=1"
        for (i = 0; i < 300000; i++) print i * 1000, "post request=2;", i * 1000, "send w bytes=" i + 1
    }' | script2evt >many.evt
    TMPDIR=/nonexistent evt-match many.evt | evt-dump -f csv | grep -cE 'bytes=([0-9]+) .*sequence=\1,' >count
    same "$(<count)" 600000
}

@test "threads that share a channel are numbered by when their calls began" {
    same "$(sequences receive 'location 0 0; 1 enter MPI_Recv; flush; 9 receive w; 9 leave MPI_Recv' \
        'location 0 1; 2 enter MPI_Recv; 5 receive w; 5 leave MPI_Recv')" '1 2'
    same "$(sequences send 'location 0 0; 1 send w; 7 send w; location 0 1; 4 send w')" '1 3 2'
}

@test "a request that another thread completes keeps the place of its post" {
    same "$(sequences receive 'location 0 0; 1 post request=7; 2 post request=8; 3 receive w; 6 post request=7' \
        'location 0 1; 4 receive w nonblocking=1 request=8; 5 receive w nonblocking=1 request=7' \
        '9 receive w nonblocking=1 request=7')" '3 2 1 4'
    same "$(sequences receive 'location 0 0; 1 post request=7; 2 receive w' \
        'location 1 0; 3 receive w nonblocking=1 request=7')" '-1 1'
}

@test "receives behind a post that never completes get tentative numbers" {
    same "$(sequences receive 'location 0 0 sole; 0 receive w; 1 post request=8; 2 receive w')" '1 -2'
    same "$(sequences receive 'location 0 0 sole; 1 post request=8; 2 post request=8' \
        '3 receive w nonblocking=1 request=8')" '-1'
    contains "$(stream '1 post request=8; 2 receive w' | evt-match 2>&1 >/dev/null)" 'guessed the order of messages'
}

@test "a cancelled receive hides nothing" {
    same "$(sequences receive 'location 0 0 sole; 1 post request=8; 2 receive w; 3 cancel request=8; 4 receive w')" '1 2'
}

@test "numbers after a gap are tentative, unless the source counts by itself" {
    local script='location 0 0 sole; 0 send w; 0 collective w; 1 gap; 2 gap ends=1; 3 send w; 3 collective w'
    same "$(sequences send "$script") $(sequences collective "$script")" '1 -2 1 -2'
    same "$(sequences send 'location 0 0 sole; 0 send w; 1 gap; 2 gap ends=1; 3 send w sequence=9; 4 send w')" '1 9 0'
}

# pairs SENDS RECEIVES: the times of the pairs on a channel that has one message before a gap, and these after it.
pairs() {
    stream "location 0 0 sole; 0 send w peer=1; 2 gap; 3 gap ends=1; $1" \
        "location 1 0 sole; 1 receive w peer=0; 2 gap; 3 gap ends=1; $2" | evt2sqlite -q --force -o pairs.sqlite
    sqlite3 pairs.sqlite "SELECT send_ns || '>' || receive_ns FROM messages WHERE send_ns + receive_ns > 0" | xargs
}

@test "after a gap a channel pairs only if counts, sizes and causality agree" {
    local sends='10 send w peer=1 bytes=8; 90000 send w peer=1 bytes=16'
    same "$(pairs "$sends" '15 receive w peer=0 bytes=8; 90005 receive w peer=0 bytes=16')" '0>1 10>15 90000>90005'
    same "$(pairs "$sends" '15 receive w peer=0 bytes=8')" '0>1'
    same "$(pairs "$sends" '15 receive w peer=0 bytes=8; 90005 receive w peer=0 bytes=8')" '0>1'
    same "$(pairs "$sends" '15 receive w peer=0 bytes=8; 19 receive w peer=0 bytes=16')" '0>1'
}

@test "only a guess that holds gets an arrow" {
    local sender='location 0 0 sole; 2 gap; 3 gap ends=1; 9 enter s; 10 send w peer=1; 10 send w peer=1 tag=1; 11 leave s'
    local receiver='location 1 0 sole; 12 enter r; 15 receive w peer=0; 15 receive w peer=0 tag=1 bytes=4; 16 leave r'
    same "$(stream "$sender" "$receiver" | evt2chrome -q |
        jq -c '[.traceEvents[] | select(.cat == "arrow")] | group_by(.id) | map(map(.ph) | sort)')" '[["f","s"]]'
}

@test "channels that do not fit in memory are counted on disk" {
    awk 'BEGIN {
        for (rank = 0; rank < 2; rank++) {
            print "location", rank, 0, rank ? "" : "sole"
            for (i = 0; i < 200000; i++) print i, "send w tag=" i % 150000, "bytes=" 1 + int(i / 150000)
            print i, "gap;", i, "send w tag=149999 bytes=-2"
        }
    }' | script2evt | evt-match -q | evt-dump -q -f csv | grep -cE 'bytes=(-?[0-9]+) .*sequence=\1,' >count
    same "$(<count)" 400002
}

@test "trace2evt numbers messages as evt-match does, with any number of threads" {
    stream 'communicator w 0 1; location 0 0; 1 send w peer=1; 7 send w peer=1; location 0 1; 4 send w peer=1' \
        'location 1 0; 1 post request=8; 2 post request=9; 8 receive w nonblocking=1 request=9' \
        '9 receive w nonblocking=1 request=8; 10 receive w' | evt2otf2 -q -o archive
    for jobs in 1 5; do
        trace2evt -j $jobs archive -o run.evt
        contains "$(evt-info -f csv run.evt)" 'messages numbered,yes'
        same "$(evt-match run.evt | evt-dump -f csv | grep -o 'sequence=.*' | cut -c10 | xargs)" '1 3 2 2 1 3'
    done
}

@test "nonblocking collectives are numbered as they were started" {
    same "$(sequences collective 'location 0 0 sole; 0 collective_post request=1; 1 collective_post request=2' \
        '2 collective w; 3 collective w nonblocking=1 request=2; 4 collective w nonblocking=1 request=1')" '1 2 1'
}

@test "evt-info keeps its columns in place beside a long note" {
    same "$(stream 'location 0 0; 0 enter a; 1 enter b; 2 leave a' | evt-info -q | head -n 1 | xargs)" 'section key value'
}
