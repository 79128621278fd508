#!/usr/bin/env bats
# The readers of TAU's profiles and traces.

load common

# profile_file PATH METRIC ROW...: a file without user events.
profile_file() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "$(($# - 2)) templated_functions_MULTI_$2" "# Name Calls Subrs Excl Incl ProfileCalls${METADATA:-}" \
        "${@:3}" '0 aggregates' >"$1"
}

# row NAME VALUES [GROUP]
row() {
    echo "\"$1\" $2 0 GROUP=\"${3:-TAU_USER}\" "
}

# profile FILTER INPUT...: what a jq filter makes of each row of the flat profile, by name.
profile() {
    trace2evt -q "${@:2}" | evt-metrics -q -f json | jq -r "sort_by(.region)[] | $1" | paste -sd ';'
}

# records FILTER INPUT...: the same for each record.
records() {
    trace2evt -q "${@:2}" | evt-dump --sort time -f json | jq -r ".[] | $1" | paste -sd ';'
}

TIMES='"\(.region) \(.calls) \(.inclusive_ns) \(.exclusive_ns)"'
FORMS='select(.kind == "row") | .fields | match("form=(\\w+) calls=(\\d+)") | [.captures[].string] | join(" ")'

@test "call paths come in addition to flat rows, and times are exact" {
    profile_file profile.0.0.0 TIME "$(row 'main  ' '1 2 9007199254740.993 9007199256741.368')" \
        "$(row 'say "hi"' '2 0 2000.375 2.000375E+03')" "$(row 'main   => say "hi"' '2 0 2000.375 2000.375')"
    same "$(profile '"\(.region) \(.calls)"' .)" 'main 1;say "hi" 2'
    contains "$(trace2evt . | evt-metrics -f csv)" ',9007199256741368,9007199254740993,'
    same "$(records "$FORMS" .)" 'flat 1;flat 2;path 1;path 2'
}

@test "paths cut to two names are not taken for a tree" {
    profile_file profile.0.0.0 TIME "$(row a '1 1 1 3')" "$(row b '1 1 1 2')" "$(row c '1 0 1 1')" \
        "$(row 'a => b' '1 1 1 2')" "$(row 'b => c' '1 0 1 1')"
    same "$(records "$FORMS" .)" 'flat 1;flat 1;flat 1;tail 1;tail 1;tail 1'
    same "$(trace2evt . | evt-cct -q -f folded | sort | paste -sd ' ')" 'a 1000 a;b 1000 b;c 1000'
}

@test "a root that is also called keeps only its own share in the tree" {
    profile_file profile.0.0.0 TIME "$(row a '1 1 1 3')" "$(row f '3 0 7 7')" "$(row 'a => f' '1 0 2 2')"
    same "$(trace2evt . | evt-cct -f folded | sort | paste -sd ' ')" 'a 1000 a;f 2000 f 5000'
}

@test "the wall clock is the time, and other metrics are counters" {
    profile_file MULTI__CPU_TIME/profile.3.0.0 CPU_TIME "$(row f '1 0 2 2')"
    profile_file MULTI__PAPI_FP_OPS/profile.3.0.0 PAPI_FP_OPS "$(row f '1 0 1E+20 1E+20')"
    profile_file MULTI__TIME/profile.3.0.0 TIME "$(row f '1 0 5 5')"
    same "$(profile "$TIMES" .)" 'f 1 5000 5000'
    same "$(records 'select(.kind == "row_value") | "\(.rank) \(.name // "")"' .)" \
        '3 CPU_TIME;3 PAPI_FP_OPS;3 ;3 CPU_TIME;3 PAPI_FP_OPS;3 '
}

@test "old files have no groups and one more column, and equal names add up" {
    printf '%s\r\n' '2 templated_functions' '# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls' \
        '"f" 1 0 2 2 4 0' '"f " 2 0 3 3 9 0' '0 aggregates' >profile.0.0.0
    same "$(profile "$TIMES" - <profile.0.0.0)" 'f 3 5000 5000'
}

@test "rows past a count that is too low are kept" {
    profile_file profile.0.0.0 TIME "$(row f '1 0 1 1')" "$(row g '1 0 1 1')"
    sed -i '1s/^2/1/' profile.0.0.0
    same "$(profile .region .)" 'f;g'
}

@test "sizes sent to a node make the message matrix, without their copies in context" {
    profile_file profile.0.0.0 TIME
    printf '%s\n' '2 userevents' '# eventname numevents max min mean sumsqr' \
        '"Message size sent to node 1" 3 400 8 201.3333333333333 352064' \
        '"Message size sent to node 1 : main => f" 3 400 8 201.3333333333333 352064' >>profile.0.0.0
    same "$(trace2evt . | evt-comm -f json | jq -c '[.[] | [.sender, .receiver, .count, .bytes]]')" '[[0,1,3,604]]'
}

@test "metadata is decoded, but the environment stays out" {
    METADATA=' # <metadata><attribute><name>Command Line</name><value>a &lt;in&#x3e; <![CDATA[</&>]]></value></attribute>'
    METADATA+='<attribute><name>API_TOKEN</name><value>hunter2</value></attribute></metadata>'
    profile_file profile.0.0.0 TIME "$(row f '1 0 1 1')"
    trace2evt . -o a.evt
    grep -qF 'a <in> </&>' a.evt
    run -1 grep -q hunter2 a.evt
}

@test "a large JSON file beside a profile is not taken for a trace" {
    profile_file profile.0.0.0 TIME "$(row f '1 0 1 1')"
    jq -n '{results: [range(20000)]}' >results.json
    same "$(profile .region .)" f
}

@test "a damaged profile is refused with its line, or salvaged" {
    profile_file whole/profile.0.0.0 TIME "$(row f '1 0 1 1')" "$(row g '1 0 1 1')"
    head -n 3 whole/profile.0.0.0 >profile.0.0.0
    fails 1 'profile.0.0.0: line 3: the file is cut' trace2evt profile.0.0.0
    same "$(profile .region --salvage profile.0.0.0)" f
    sed '1s/^2/99999999999/' whole/profile.0.0.0 >profile.0.0.0
    fails 1 'line 5: the file promises 99999999999 rows, but has 2' trace2evt profile.0.0.0
    sed '4s/1 1/1 x/' whole/profile.0.0.0 >profile.0.0.0
    fails 1 'line 4: expected a quoted name, then Calls' trace2evt profile.0.0.0
    cp -r whole copy
    fails 1 'both hold rank 0' trace2evt whole copy
}

# edf PATH MAIN_ID WAIT_ID
edf() {
    printf '%s\n' '9 dynamic_trace_events' '# FunctionId Group Tag "Name Type" Parameters' \
        "$2 TAU_USER 0 \"main \"x\" \" EntryExit" "$3 MPI 0 \"MPI_Wait()  \" EntryExit" \
        '3 TAUEVENT 0 "cells" TriggerValue' '4 TAUEVENT 0 "Message size sent to all nodes" TriggerValue' \
        '5 TAUEVENT 0 "Hostname | far" TriggerValue' '60000 TRACER 0 "EV_INIT" none' '60001 TRACER 0 "FLUSH" EntryExit' \
        '60007 TAU_MESSAGE -7 "MESSAGE_SEND" par' '60008 TAU_MESSAGE -8 "MESSAGE_RECV" par' >"$1"
}

# trc 'EVENT PARAMETER TIME'...: the records of thread 0, after the first one at time 100.
trc() {
    printf '%s\n' '60000 3 100' "$@" | sed 's/ / 0 0 /' | tau-records ${BIG_ENDIAN:+-b}
}

@test "ids differ by node, either byte order is read, and a trace wins over a profile" {
    edf events.0.edf 1 2
    edf events.1.edf 2 1
    trc '1 1 100' '60001 1 101' '60001 -1 102' '1 -1 105' >tautrace.0.0.0.trc
    BIG_ENDIAN=1 trc '2 1 110' '5 1 111' '2 -1 112' >tautrace.1.0.0.trc
    profile_file profile.0.0.0 TIME "$(row other '1 0 1 1')"
    same "$(profile "$TIMES" .)" 'main "x" 2 7000 7000'
    same "$(records '"\(.rank) \(.time_ns) \(.kind)"' ./*.trc ./*.edf)" '0 0 enter;0 1000 instant;0 5000 leave;1 10000 enter;1 12000 leave'
}

@test "of a user event's three records the middle one counts" {
    edf events.0.edf 1 2
    trc '3 0 101' '3 7 101' '3 0 101' '3 0 102' '3 0 102' '3 0 102' '3 9 103' '3 0 104' >tautrace.0.0.0.trc
    same "$(records .value .)" '7;0;9;0'
}

@test "a message's fields are unpacked, its full size is restored, and a buffer's size is not believed" {
    edf events.0.edf 1 2
    trc '4 0 101' "4 $((0x4030201)) 101" '4 0 101' '60007 0x0102000304050201 102' \
        '2 1 103' '60008 0x01008000 104' '2 -1 105' '60008 0x01000010 106' >tautrace.0.0.0.trc
    same "$(records 'select(.peer) | .fields | match("peer.*bytes=-?[0-9]+").string' .)" \
        'peer=260 tag=517 bytes=67305985;peer=1 tag=0 bytes=-1;peer=1 tag=0 bytes=16'
}

@test "a merged trace is split into its threads" {
    edf tau.edf 1 2
    printf '%s\n' '60000 0 0 3 100' '1 0 0 1 100' '1 2 1 1 101' '1 0 0 -1 102' '1 2 1 -1 109' | tau-records >tau.trc
    same "$(records '"\(.rank).\(.thread) \(.time_ns)"' .)" '0.0 0;2.1 1000;0.0 2000;2.1 9000'
}

@test "a leave on an empty stack and a clock that steps back are repaired" {
    edf events.0.edf 1 2
    trc '2 -1 101' '1 1 105' '1 -1 104' >tautrace.0.0.0.trc
    same "$(profile "$TIMES" .)" 'main "x" 1 0 0'
    contains "$(trace2evt . 2>&1 >/dev/null)" 'times that ran backwards: 1'
}

@test "a damaged trace is refused with its byte, or salvaged" {
    trc '1 1 101' '1 -1 103' '1 1 104' | head -c -1 >tautrace.0.0.0.trc
    fails 1 'events.0.edf: No such file' trace2evt .
    edf events.0.edf 1 2
    fails 1 'tautrace.0.0.0.trc: byte 72: the file is cut' trace2evt .
    same "$(profile "$TIMES" --salvage .)" 'main "x" 1 2000 2000'
    trc '77 1 101' >tautrace.0.0.0.trc
    fails 1 'byte 24: event 77 is not defined in ./events.0.edf' trace2evt .
    trc '1 1 -1' >tautrace.0.0.0.trc
    fails 1 'byte 24: the time 18446744073709551615 us is far' trace2evt .
}

@test "a profile is read beside definitions whose events are gone" {
    stream '0 enter a; 5000 leave a' | evt2tau -q --flat -o run
    folder=$(dirname "$(find run -name profile.0.0.0)")
    echo '0 dynamic_trace_events' >"$folder/events.0.edf"
    same "$(trace2evt "$folder" | evt-metrics -f json | pick 'region inclusive_ns')" 'a 5000'
}

@test "a rank without a profile is named" {
    stream '0 enter a; 1000 leave a; location 3 0; 0 enter a; 1000 leave a' | evt2tau -o run
    same "$(trace2evt run 2>&1 >out.evt)" ''
    rm run/*/profile.[12].0.0
    contains "$(trace2evt run 2>&1 >out.evt)" 'ranks whose files are missing (rank 1-2): 2'
}

@test "ranks on different hosts are moved until none leaves a barrier before another has entered" {
    for rank in 0 1; do
        edf events.$rank.edf 1 2
        sed -i "s/MPI_Wait/MPI_Barrier/; s/far/host$rank/" events.$rank.edf
        printf "%s $rank 0 %s %s\n" 60000 3 100 2 1 $((1000 - 500 * rank)) 2 -1 $((1010 - 500 * rank)) \
            2 1 $((2000 - 500 * rank)) 2 -1 $((2010 - 500 * rank)) | tau-records >tautrace.$rank.0.0.trc
    done
    offsets() {
        trace2evt -q . | evt-info -q --view metadata -f json | jq 'map(select(.key == "clock.offset_ns"))' | pick 'rank value'
    }
    same "$(offsets)" '1 490000'
    sed -i 's/host1/host0/' events.1.edf
    same "$(offsets)" ''
}

@test "a thread that lost its wall clock does not get another metric as its time" {
    for file in TIME/profile.0.0.0 CPU_TIME/profile.{0,1}.0.0; do
        profile_file "MULTI__$file" "${file%/*}" "$(row a '1 0 1 1')"
    done
    fails 1 'profile.1.0.0: this thread has no file for some of the metrics' trace2evt .
    same "$(profile .calls --salvage .)" 1
}

@test "the highest rank is missed if another sent to it" {
    stream 'location 0 0; 0 enter f; 1 send w peer=1 bytes=8; 2 leave f; location 1 0; 0 enter f; 2 leave f' | evt2tau -o out
    rm out/*/profile.1.0.0
    fails 0 'missing (rank 1)' trace2evt -o a.evt out
}
