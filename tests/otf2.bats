#!/usr/bin/env bats
# Reading OTF2. tests/tools/otf2-traps.c has the archives.
load common

# records CASE FILTER [OPTION...]: a line for each record that the jq filter gives.
records() {
    [[ -e $1 ]] || otf2-traps "$1" "$1"
    trace2evt "$1" "${@:3}" 2>said | evt-dump -q -f json | jq -r ".[] | $2" | sort -n -s
}

lines() {
    printf '%s\n' "$@"
}

ring() {
    "$BUILD/examples/ring-trace" "$@"
}

CALLS='select(.kind == "enter" or .kind == "leave") | "\(.rank) \(.time_ns) \(.kind) \(.name)"'

@test "an archive is read by its anchor, of any stem, or by its folder" {
    otf2-traps clocks run
    same_content <(trace2evt -j 1 run/odd.name.otf2) <(trace2evt -j 1 run)
    cp run/odd.name.otf2 run/other.otf2
    fails 1 'holds 2 OTF2 archives' trace2evt run
    fails 1 'name its anchor' trace2evt - <run/other.otf2
    fails 2 'holds a whole run' trace2evt run/odd.name.otf2 run/other.otf2
}

@test "peers become world ranks in every kind of communicator" {
    same "$(records ranks 'select(.kind == "send") | "\(.bytes) \(.rank).\(.thread) to \(.peer) in \(.name)"')" \
        "$(lines '100 2.0 to 1 in reversed' '200 2.0 to 2 in self' '300 2.0 to 0 in global' '400 2.0 to 0 in inter' \
            '500 1.1 to 0 in world' '600 0.0 to 0 in self' '700 0.0 to 1 in inter')"
}

@test "requests, collectives and transfers keep their fields" {
    found=$(records ranks '"\(.kind) \(.name) \(.fields)"')
    contains "$found" 'receive reversed peer=2 tag=7 bytes=100 request=55 nonblocking=1 sequence=1'
    contains "$found" 'collective reversed operation=broadcast root=2 sent=0 received=16 duration=15'
    contains "$found" 'collective world operation=allreduce root=-1 sent=8 received=8 duration=0 request=56 nonblocking=1'
    contains "$found" 'transfer window operation=put peer=1 bytes=64'
    contains "$found" 'transfer window operation=get peer=2 bytes=128'
    contains "$found" 'transfer window operation=accumulate peer=1 bytes=8'
    contains "$found" 'cancel null request=54'
}

@test "messages outside any paradigm are arrows" {
    run records ranks 'select(.kind == "link") | "\(.rank) \(.fields)"'
    id=${lines[0]##*=}
    same "$output" "$(lines "0 end=to type=flow id=$id" "2 end=from type=flow id=$id")"
}

@test "what is not carried is counted by kind" {
    records ranks empty
    contains "$(<said)" 'dropped OTF2 RmaSync events: 1'
    contains "$(<said)" 'dropped messages in undefined communicators: 1'
    contains "$(<said)" 'dropped messages whose peer is not in their communicator: 1'
    records threads empty
    same "$(<said)" ''
    contains "$(trace2evt threads | evt-info)" 'OTF2 ThreadBegin events left out'
}

@test "ticks convert exactly, with local ids and clock offsets applied" {
    same "$(records clocks "$CALLS")" "$(lines '0 -2 enter early' '0 0 leave early' '0 0 enter work' \
        '0 3600000000002 leave work' '1 1000000000 enter work' '1 1000000010 leave work')"
}

@test "an archive without clock, groups or some region is still read" {
    same "$(records bare "$CALLS")" "$(lines '0 5 enter work' '0 9 leave work' \
        '1 0 enter [undefined region 77]' '1 1 leave [undefined region 77]')"
    contains "$(<said)" 'guessed that a tick of the timer is a nanosecond'
}

@test "EZTrace's ranks are aligned on a call that synchronises them all" {
    leaves='select(.kind == "leave") | "\(.rank) \(.time_ns)"'
    same "$(records skewed-barrier "$leaves")" "$(lines '0 400' '1 400')"
    contains "$(<said)" 'rank clock offsets'
    same "$(records skewed-split "$leaves")" "$(lines '0 400' '1 400')"
    same "$(records skewed-barrier "$leaves" --shard 0/2; records skewed-barrier "$leaves" --shard 1/2)" \
        "$(lines '0 400' '1 400')"
    same "$(records skewed-barrier "$leaves" --clock raw)" "$(lines '0 100' '1 400')"
    same "$(records skewed-for-good "$leaves")" "$(lines '0 100' '1 400')"
    trace2evt -q skewed-for-good | evt-info -q | grep -E 'common clock +no'
}

@test "clocks are fitted to all barriers, with drift only where there is some" {
    # By how many microseconds the times at which ranks 1 and 2 enter a barrier are off, at most.
    error='map(select(.kind == "enter")) | group_by(.rank) | map(map(.time_ns)) | transpose |
        map((.[0] - .[1, 2] - 400000) | fabs) | max / 1000 | round'
    for case in shared-core drifting; do
        otf2-traps $case $case
        trace2evt -q $case -o $case.evt
        (($(evt-dump -q -f json $case.evt | jq "$error") <= 1))
        same_content <(evt-dump -q -f csv $case.evt) <(trace2evt -q -j 3 $case | evt-dump -q -f csv)
        trace2evt -q --shard 0/2 $case -o 0.evt
        trace2evt -q --shard 1/2 $case -o 1.evt
        evt-merge -q 0.evt 1.evt -o merged.evt
        same_content <(evt-dump -f csv $case.evt 2>&1) <(evt-dump -f csv merged.evt 2>&1)
    done
    same "$(evt-info -q --view metadata -f csv shared-core.evt | count_lines drift)" 0
    evt-info -q --view metadata -f csv drifting.evt | grep -E 'drift_ppb,.?-(199|200)[0-9]{3}$'
}

@test "synchronous counters are charged to calls, and others keep their location and scale" {
    same "$(records metrics 'select(.name == "power") | "\(.location) \(.value)"')" 'metric -2.5'
    contains "$(trace2evt metrics | evt-metrics -f csv)" ',750'
}

@test "attributes, parameters, tasks, locks and gaps" {
    found=$(records threads '"\(.time_ns) \(.kind) \(.name // "-") \(.fields // "")"')
    contains "$found" "$(lines '0 attribute size type=integer value=-5' '0 attribute mode type=text value=fast' \
        '3 fork - threads=4')"
    contains "$found" '20 task_switch - id=0'
    contains "$found" '61 lock - id=6 releases=1 order=1'
    contains "$found" '71 attribute mode type=text value=slow'
    contains "$found" "$(lines '80 gap - ends=0' '90 gap - ends=1')"
    same "$(trace2evt threads | evt-metrics -f json | jq -c '.[] | select(.region == "task") | [.calls, .inclusive_ns]')" \
        '[1,15]'
}

@test "I/O operations are joined by handle and id, and named after file or handle" {
    same "$(records io 'select(.bytes > 0) | "\(.time_ns) \(.name) \(.fields)"')" \
        "$(lines '15 /data/in operation=read bytes=100 offset=512 duration=5' \
            '20 out operation=write bytes=30 offset=-1 duration=9')"
    contains "$(<said)" 'I/O operations that never completed: 1'
}

@test "calling contexts keep their callers, and samples their path" {
    same "$(records contexts '"\(.time_ns) \(.kind) \(.name)"')" "$(lines '10 enter main' '10 enter helper' \
        '10 enter leaf' '20 leave leaf' '30 leave helper' '30 enter helper' '30 enter leaf' '40 leave leaf' \
        '40 leave helper' '40 enter other' '50 sample main > other' '60 sample main > other' '60 leave other' \
        '60 leave main')"
    same "$(records contexts 'select(.kind == "sample") | .fields' | uniq)" 'period=10000'
}

@test "GPU streams join their process, and only certain launches are linked" {
    same "$(records gpu 'select(.kind == "enter") | "\(.rank).\(.thread) \(.location) \(.class)"' | uniq)" \
        "$(lines '0.0 thread gpu_api' '0.1 gpu gpu_kernel' '0.2 gpu gpu_kernel')"
    same "$(records gpu 'select(.kind == "link") | "\(.time_ns) \(.fields)"')" \
        "$(lines '0 end=from type=launch id=1' '10 end=from type=launch id=4294967297' \
            '100 end=to type=launch id=1' '110 end=to type=launch id=4294967297')"
}

@test "transfers on a GPU stream are copies, and each accelerator is a device" {
    same "$(records copies 'select(.thread == 1 and .time_ns >= 10 and .class != "gpu_kernel") |
        "\(.time_ns) \(.kind) \(.name) \(.value // .class)"')" \
        "$(lines '10 enter Memcpy HtoD copy' '10 attribute bytes 1073741824' '10 attribute direction HtoD' \
            '90 leave Memcpy HtoD copy' '90 enter Memcpy DtoH copy' '90 attribute bytes 8' \
            '90 attribute direction DtoH' '92 leave Memcpy DtoH copy')"
    same "$(trace2evt copies | evt-metrics --by device -f json | jq -c 'map(select(.region == "saxpy").device) | sort')" '[0,1]'
}

@test "kernels and copies that overlap on a stream each keep their length" {
    otf2-traps overlapping-work run
    same "$(trace2evt run | evt-metrics -f json | jq 'sort_by(.region)' | pick 'region calls exclusive_ns')" \
        'Memcpy HtoD 1 10, first 1 100, second 1 100'
}

@test "an untied task has its time on a thread through which it only passes" {
    otf2-traps passing-task run
    same "$(trace2evt run | evt-metrics -f json | pick 'region calls inclusive_ns exclusive_ns')" \
        'barrier 3 300 220, task 1 80 68, inner 2 12 12'
}

@test "an NVTX range is user code, and owns the kernels that it launches" {
    same "$(records copies 'select(.thread == 0 and .kind == "enter") | "\(.name) \(.class)"')" \
        "$(lines 'launch gpu_api' 'solver_step user' | sort -r)"
    same "$(trace2evt copies | evt-metrics --view gpu -f json | jq '.[] | select(.region == "solver_step").kernel_ns')" 5
}

@test "of layered I/O only the library that the program called counts" {
    same "$(records io-layers '"\(.time_ns) \(.name) \(.fields | sub(" offset=-1"; ""))"')" \
        "$(lines '0 out operation=open bytes=0 duration=0' '91 out operation=write bytes=1000 duration=90' \
            '97 log operation=write bytes=7 duration=1')"
}

@test "between MPI calls a function holds the time of its samples, however often it is interrupted" {
    otf2-traps sampled run
    same "$(trace2evt run | evt-metrics --by rank -f json |
        jq 'map(select(.region | test("compute|MPI"))) | sort_by(.rank, .region)' | pick 'rank region exclusive_ns')" \
        '0 MPI_Barrier 21, 0 compute 90, 1 MPI_Barrier 46, 1 compute 40'
}

@test "SHMEM and waiting threads are no user work" {
    same "$(records other-libraries 'select(.kind == "enter") | .class' | xargs)" 'mpi idle idle user'
}

@test "an MPI_Mrecv without a record leads to no wrong pair" {
    same "$(records mrecv-recorded 'select(.kind == "receive") | .fields | sub(".*="; "")' | xargs)" '1 2 3'
    # These numbers are tentative, and pair with nothing since the sender has one message more.
    same "$(records mrecv-unrecorded 'select(.kind == "receive") | .fields | sub(".*="; "")' | xargs)" '-2 -1'
}

@test "chunks of 16 MiB are read to the last event" {
    otf2-traps long long
    same "$(trace2evt long | evt-metrics -f json | jq -c '.[] | [.calls, .inclusive_ns, .repaired_calls]')" \
        '[800000,2400000,0]'
}

@test "many locations need few descriptors, and jobs change no result" {
    ring run 300 2 5 1
    ulimit -n 32
    trace2evt -j 4 run | evt-comm -f csv >matrix
    same "$(wc -l <matrix)" 301
    same_content <(trace2evt -j 1 run | evt-metrics -f csv) <(trace2evt -j 4 run | evt-metrics -f csv)
}

@test "a shard needs only its own ranks' event files, and shards are balanced by size" {
    ring run 3 2 5 1
    ring large 3 200 5 1
    cp large/traces/1.evt run/traces/
    same "$(records run .rank --shard 0/2 | uniq)" 1
    same "$(records run .rank --shard 1/2 | uniq | xargs)" '0 2'
    truncate -s -1 run/traces/1.evt
    same "$(records run .rank --shard 1/2 | uniq | xargs)" '0 2'
}

@test "a missing, empty or cut event file is refused by name, or salvaged" {
    ring run 2 100 500 1
    truncate -s 1100000 run/traces/1.evt
    fails 1 'run/traces/1.evt: byte 1100000: the file is cut short' trace2evt run
    trace2evt -q --salvage run | evt-metrics --by rank -f json 2>said >profile
    contains "$(<said)" partial
    same "$(jq -c '[.[] | select(.region == "MPI_Send") | [.rank, .calls]] | sort' profile)" '[[0,100],[1,91]]'
    : >run/traces/1.evt
    fails 1 'run/traces/1.evt: the file is empty' trace2evt run
    rm run/traces/1.evt
    fails 1 'run/traces/1.evt: No such file' trace2evt run
    same "$(trace2evt -q --salvage run | evt-comm -q -f json | jq -c 'map(.count)')" '[100]'
}

@test "a line end after the end mark is no damage, but stale events before it are" {
    ring run 1 100 500 1
    echo >>run/traces/0.evt
    trace2evt run >/dev/null
    dd if=run/traces/0.evt of=run/traces/0.evt bs=1M count=1 seek=1 status=none conv=notrunc
    printf '\2\1' >>run/traces/0.evt
    fails 1 'damaged: time runs backwards' trace2evt run
}

@test "an end mark that comes before the last event is damage" {
    otf2-traps clocks run
    printf '\2\1' | dd of=run/odd.name/1.evt bs=1 seek=18 status=none
    printf '\2\1' >>run/odd.name/1.evt
    fails 1 'odd.name/1.evt: event 1: damaged' trace2evt run
}

@test "lost or damaged definitions are refused" {
    otf2-traps clocks run
    rm run/odd.name/0.def
    fails 1 'odd.name/0.def: No such file' trace2evt run
    truncate -s -1 run/odd.name.def
    fails 1 'odd.name.def: byte' trace2evt run
    printf '\377' | dd of=run/odd.name.otf2 bs=1 seek=52 status=none conv=notrunc
    fails 1 'odd.name.otf2: byte 49: damaged' trace2evt run
}
