#!/usr/bin/env bats
load common

# Holds out/ against the library's own checker and the Python bindings.
others_accept() {
    run -0 otf2-print --silent -Werror out/traces.otf2
    /usr/bin/python3 -c 'import otf2
with otf2.reader.open("out/traces.otf2") as trace:
    list(trace.events)'
}

# The records of a stream, but for arrows, by location.
records() {
    evt-dump -q -f json | jq -c 'map(select(.kind != "link") | .definition |= (. // "" | sub("identity=[0-9]+"; ""))) | sort_by(.rank, .thread, .lane) | .[]'
}

# round_trip: in.evt comes back from OTF2 with the same records.
round_trip() {
    evt2otf2 --force -o out in.evt 2>said
    others_accept
    same_content <(records <in.evt) <(trace2evt out | records)
}

@test "every kind of record survives, in an archive that others accept" {
    for case in ranks clocks metrics threads contexts gpu; do
        otf2-traps $case $case
        trace2evt -q $case -o in.evt
        round_trip
    done
}

@test "I/O survives" {
    stream 'location 0 0; 1 io a operation=open offset=-1; 9 io a operation=write bytes=5 offset=7 duration=3' \
        '10 io a operation=seek offset=2; 12 io - operation=read bytes=1 offset=-1; 13 io a operation=close offset=-1' >in.evt
    round_trip
}

@test "crossed and unclosed calls come back as the same calls, on their lanes" {
    stream 'location 0 0; -5 enter a; 2 enter b; 3 instant mark; 5 leave a; 9 leave b; 10 enter unclosed; 12 instant end' >in.evt
    round_trip
    same_content <(evt-metrics -q -f csv in.evt) <(trace2evt out | evt-metrics -q -f csv)
}

@test "regions have roles, streams an accelerator group, and synchronous counters one event" {
    stream 'region gemm gpu_kernel; counter a total at_calls; counter b total at_calls' \
        'location 0 0; 0 counter a value=1; 0 counter b value=2; 0 enter MPI_Bcast; 1 leave MPI_Bcast' \
        'location 0 1 gpu; 0 enter gemm; 1 leave gemm' | evt2otf2 -o out
    otf2-print -A out/traces.otf2 >text
    grep '"MPI_Bcast".*Role: COLL_ONE2ALL, Paradigm: MPI' text
    grep '"gemm".*Role: FUNCTION, Paradigm: CUDA' text
    grep 'Type: ACCELERATOR,.*Creator: "Rank 0"' text
    grep '^METRIC .*2 Values' text
}

@test "ranks keep their numbers when others are missing" {
    stream 'communicator odd 3 1; location 3 0; 0 send odd peer=1 bytes=8; 1 send world peer=5 bytes=9' >in.evt
    round_trip
    otf2-print out/traces.otf2 | grep 'MPI_SEND .*Receiver: 1 ("not recorded" <1>)'
    trace2evt out | evt-info | grep -E 'ranks +1$'
}

@test "Scalasca's needs: MPI calls by plain name and source file, and peers numbered in their communicator" {
    stream 'communicator back 3 2; location 3 0; 0 enter "MPI_Send()"; 0 send back peer=2 bytes=8; 1 leave "MPI_Send()"' \
        '2 collective back operation=broadcast root=3' >in.evt
    round_trip
    otf2-print -A out/traces.otf2 >text
    grep 'Name: "MPI_Send" .*Aka. "MPI_Send()".*File: "MPI"' text
    grep 'MPI_SEND .*Receiver: 1 ("not recorded" <2>)' text
    grep 'MPI_COLLECTIVE_END .*Root: 0 ' text
    run -1 grep GLOBAL_MEMBERS text
}

@test "neighbourhood collectives and the numbers of GPUs come back" {
    stream 'location 0 0; 2 collective world operation=neighbour root=-1; 3 collective world operation=handle duration=1' \
        'location 0 1 gpu device=3; 0 instant a' >in.evt
    round_trip
    same "$(trace2evt out | evt-dump -f json | pick 'kind device')" 'collective null, collective null, instant 3'
    otf2-print out/traces.otf2 >text
    run -1 grep CREATE_HANDLE text
}

@test "the number of jobs changes nothing" {
    "$BUILD/examples/ring-trace" ring 6 60 200 1
    trace2evt ring -o in.evt
    evt2otf2 -j 1 -o one in.evt
    evt2otf2 -j 5 -o five <(cat in.evt)
    diff -r one/traces five/traces
    same_content <(trace2evt five | evt-dump -j 5 -f csv) <(evt-dump -j 1 -f csv in.evt | sed 's/identity=[0-9]*/identity=0/')
}

@test "odd names break no reader" {
    stream 'location 0 0' $'0 enter "a => <b>\xff"; attribute note=\xfe' $'1 leave "a => <b>\xff"' | evt2otf2 -o out
    others_accept
    same "$(trace2evt out | evt-metrics -f json | jq -r '.[].region')" $'a => <b>\xef\xbf\xbd'
}

@test "more locations under way than there are descriptors" {
    for time in 0 10; do
        for rank in {0..99}; do
            echo "location $rank 0; $time enter f; attribute n=x$rank; $((time + 1)) leave f; flush"
        done
    done | script2evt >in.evt
    (ulimit -n 40 && evt2otf2 -o out in.evt)
    same_content <(records <in.evt) <(trace2evt out | records)
}

@test "what OTF2 cannot hold is counted, and flags travel" {
    stream 'flags unaligned; location 0 0; 0 link - end=from type=flow id=1; 1 send world peer=-1' |
        evt2otf2 -o out 2>said
    contains "$(<said)" 'ends of launch and flow arrows: 1'
    contains "$(<said)" 'messages without a valid peer: 1'
    trace2evt -q out | evt-info -q | grep -E 'common clock +no'
}

@test "an empty stream makes an empty archive, and a profile none" {
    stream '' | evt2otf2 -o out
    otf2-print --silent out/traces.otf2
    same "$(trace2evt out | evt-dump -f json | jq length)" 0
    stream 'flags profile; location 0 0; 0 row main calls=1' >profile.evt
    fails 1 'OTF2 needs a timeline' evt2otf2 -o other profile.evt
    fails 2 'name the folder for the archive with -o' evt2otf2 in.evt
    fails 2 'with -o' evt2otf2 in.evt -o -
}

@test "a failure leaves the earlier archive, and nothing else" {
    "$BUILD/examples/ring-trace" ring 2 50 200 1
    trace2evt ring -o in.evt
    mkdir place
    stream 'location 0 0; 0 instant earlier' | evt2otf2 -o place/out
    fails 1 '--force' evt2otf2 -o place/out in.evt
    head -c -9 in.evt >cut.evt
    fails 1 'cut.evt: byte' evt2otf2 --force -o place/out cut.evt
    fails 1 'too large' bash -c 'ulimit -f 100; evt2otf2 --force -o place/out in.evt'
    same "$(ls -A place)" out
    otf2-print place/out/traces.otf2 | grep earlier
    touch place/out/notes.txt
    fails 1 'notes.txt' evt2otf2 --force -o place/out in.evt
}

@test "every location has the file of local definitions that readers look for" {
    stream 'location 0 0; 1 enter a; 2 leave a; location 3 0; 1 enter a; 2 leave a' | evt2otf2 -o out
    same "$(cd out/traces && echo *.def)" '0.def 1.def 2.def 3.def'
    run otf2-print --silent -Werror out/traces.otf2
    same "$status ${output//[$'\n']/}" '0 === OTF2-PRINT ==='
}

@test "a collective keeps its start and its waiting where counters are read just before its end" {
    stream 'communicator world 0 1; counter cycles total at_calls' \
        'location 0 0; 10 enter MPI_Barrier; 50 counter cycles value=7' \
        '50 collective world operation=barrier duration=40; 50 leave MPI_Barrier' \
        'location 1 0; 40 enter MPI_Barrier; 50 counter cycles value=9' \
        '50 collective world operation=barrier duration=10; 50 leave MPI_Barrier' | evt2otf2 -o out
    same "$(trace2evt out | evt-waits -f json | pick 'pattern wait_ns')" 'wait_at_barrier 30'
    same "$(trace2evt out | evt-dump -f json | jq -c 'map(select(.kind == "counter").value | tonumber)')" '[7,9]'
}
