#!/usr/bin/env bats
# evt-waits and the efficiency view, on small programs whose waits are known.
load common
load support/calls

waits() {
    script2evt | columns 1-4 evt-waits --by rank
}

# Three ranks enter one collective at 10, 40 and 30, and leave at 50.
three() {
    local rank starts=(10 40 30)
    for rank in 0 1 2; do
        echo "location $rank 0"
        collective "$1" "$2" "${starts[rank]}" 50 "${3:-}"
    done
}

# Rank 0 works 100 longer in solve, and that reaches rank 2 through rank 1.
chain() {
    echo 'location 0 0; 0 enter main'
    call solve 0 120
    call pack 120 150
    send 150 150 1
    echo '150 leave main; location 1 0; 0 enter main'
    call solve 0 20
    call pack 20 50
    receive 50 160 0
    send 160 160 2
    echo '160 leave main; location 2 0; 0 enter main'
    call solve 0 20
    call pack 20 50
    receive 50 170 1
    call finish 170 200
    echo '200 leave main'
}

@test "a late sender, in a sentence and a table" {
    { echo location 0 0; send 70 80 1; echo location 1 0; receive 20 90 0; } | script2evt >run.evt
    same "$(columns 1-3 evt-waits run.evt)" late_sender,MPI_Recv,50
    run --separate-stderr evt-waits run.evt
    contains "${lines[0]}" '50 ns in MPI_Recv, for late senders.'
    # shellcheck disable=SC2154
    same "$stderr" ''
}

@test "a wait on several requests counts once, and a test never" {
    same "$({
        echo location 0 0; send 40 41 2; send 150 151 2
        echo location 1 0; send 60 61 2
        echo location 2 0
        call MPI_Irecv 0 1 '0 post - request=1' '0 post - request=2' '0 post - request=3'
        call MPI_Waitall 10 70 '70 receive world peer=1 nonblocking=1 request=2' \
            '70 receive world peer=0 nonblocking=1 request=1'
        call MPI_Test 140 160 '160 receive world peer=0 nonblocking=1 request=3'
    } | waits)" 2,late_sender,MPI_Waitall,50
}

@test "a late sender is in the wrong order if an older message follows" {
    same "$({
        echo location 0 0; send 5 6 1 1; send 50 51 1 2; send 90 91 1 3
        echo location 1 0; receive 10 60 0 2; receive 60 61 0 1; receive 70 95 0 3
    } | script2evt | columns 1,3,7 evt-waits)" late_sender,60,40
}

@test "a late receiver holds up a send, or the wait of a nonblocking one, unless it was buffered" {
    same "$({
        echo location 0 0; send 0 50 1; send 60 61 1
        call MPI_Isend 100 101 '100 send world peer=1 nonblocking=1 request=7'
        call MPI_Wait 110 140 '140 send_done - request=7'
        echo location 1 0; receive 30 50 0; receive 70 71 0
        call MPI_Irecv 125 126 '125 post - request=1'
        call MPI_Wait 135 140 '140 receive world peer=0 nonblocking=1 request=1'
    } | waits)" '0,late_receiver,MPI_Send,30 0,late_receiver,MPI_Wait,15'
}

@test "each kind of collective has its pattern" {
    same "$(three MPI_Barrier barrier | waits)" '0,wait_at_barrier,MPI_Barrier,30 2,wait_at_barrier,MPI_Barrier,10'
    same "$(three MPI_Alltoall alltoall | waits)" '0,wait_at_nxn,MPI_Alltoall,30 2,wait_at_nxn,MPI_Alltoall,10'
    same "$(three MPI_Bcast broadcast root=2 | waits)" 0,late_broadcast,MPI_Bcast,20
    same "$(three MPI_Reduce reduce root=0 | waits)" 0,early_reduce,MPI_Reduce,30
    same "$(three MPI_Scan scan | waits)" 2,early_scan,MPI_Scan,10
}

@test "a scan follows its communicator's order" {
    same "$({ echo communicator world 2 0 1; three MPI_Scan scan; } | waits)" 0,early_scan,MPI_Scan,20
}

@test "sub-communicators wait among themselves" {
    same "$({
        echo 'communicator even 0 2; communicator odd 1 3'
        echo location 0 0; collective MPI_Allreduce allreduce 0 100 '' even
        echo location 1 0; collective MPI_Allreduce allreduce 0 100 '' odd
        echo location 2 0; collective MPI_Allreduce allreduce 20 100 '' even
        echo location 3 0; collective MPI_Allreduce allreduce 90 100 '' odd
    } | waits)" '1,wait_at_nxn,MPI_Allreduce,90 0,wait_at_nxn,MPI_Allreduce,20'
}

@test "a nonblocking collective waits where it is completed" {
    same "$(for rank in 0 1; do
        echo "location $rank 0"
        call MPI_Iallreduce $((rank * 50)) $((rank * 50 + 1)) "$((rank * 50)) collective_post - request=1"
        call MPI_Wait $((rank * 40 + 20)) 70 '70 collective world operation=allreduce nonblocking=1 request=1'
    done | waits)" 0,wait_at_nxn,MPI_Wait,30
}

@test "collective calls without records pair by order, and it says so" {
    { echo location 0 0; call MPI_Allreduce 0 50; echo location 1 0; call MPI_Allreduce 45 50; } | script2evt >run.evt
    same "$(columns 1-3 evt-waits run.evt)" wait_at_nxn,MPI_Allreduce,45
    fails 0 'guessed the partners of 1 call;' evt-waits run.evt
}

@test "order pairs nothing after a split, or once the calls disagree" {
    { echo location 0 0; call MPI_Comm_split 0 1; call MPI_Barrier 1 50
      echo location 1 0; call MPI_Comm_split 0 1; call MPI_Barrier 45 50; } | script2evt >split.evt
    { echo location 0 0; call MPI_Barrier 0 1; call MPI_Barrier 1 50
      echo location 1 0; call MPI_Allreduce 0 1; call MPI_Barrier 45 50; } | script2evt >unlike.evt
    same "$(columns 1-3 evt-waits split.evt)$(columns 1-3 evt-waits unlike.evt)" ''
    fails 0 '96% of the MPI time has no known partners' evt-waits split.evt
    fails 0 '100% of the MPI time has no known partners' evt-waits unlike.evt
}

@test "threads wait at an OpenMP barrier, and the critical path follows the last" {
    { echo 'region team openmp_work; region barrier openmp_wait; location 0 0'
      call serial 0 10; call team 10 62 "$(call work 10 20)" "$(call barrier 20 62)"; call serial 62 70
      echo location 0 1; call team 12 61 "$(call work 12 60)" "$(call barrier 60 61)"; } | script2evt >run.evt
    same "$(columns 1-3 evt-waits run.evt)" wait_at_omp_barrier,barrier,40
    same "$(columns 2,4,5 evt-waits --view critical-path --by thread run.evt)" '1,work,48 0,serial,18 0,barrier,2 1,team,2'
    same "$(columns 1-3 evt-waits --view causes --top 1 run.evt)" 0,work,38
}

@test "nested teams in one barrier wait apart" {
    same "$({
        echo 'region team openmp_work; region barrier openmp_wait'
        ends=(51 51 101 101) arrivals=(10 50 20 100)
        for thread in 0 1 2 3; do
            echo "location 0 $thread"
            call team 0 110 '1 fork - threads=2' "$(call barrier "${arrivals[thread]}" "${ends[thread]}")"
        done
    } | script2evt | columns 2,6 evt-waits --by thread)" '2,80 0,40'
}

@test "a probe waits for the message that is received next" {
    same "$({ echo location 0 0; send 70 71 1; echo location 1 0; call MPI_Probe 10 72; receive 73 75 0; } | waits)" \
        1,late_sender,MPI_Probe,60
}

# polls CALL PAUSE [STATEMENT]...: rank 1 asks ten times, each for 1 us, and the last time the message is there.
polls() {
    local round step=$(($2 + 1000))
    echo location 0 0; send $((9 * step)) $((9 * step)) 1
    echo location 1 0
    [[ $1 == MPI_Iprobe ]] || call MPI_Irecv 0 0 '0 post - request=1'
    for round in {0..8}; do call "$1" $((round * step)) $((round * step + 1000)); done
    if [[ $1 == MPI_Iprobe ]]; then
        call "$1" $((9 * step)) $((9 * step + 1000)); receive $((9 * step + 1000)) $((9 * step + 1000)) 0
    else
        call "$1" $((9 * step)) $((9 * step + 1000)) "$((9 * step + 1000)) receive world peer=0 nonblocking=1 request=1"
    fi
    printf '%s\n' "${@:3}"
}

@test "a loop that polls is one wait, whether it spins or sleeps" {
    for poll in MPI_Test MPI_Iprobe; do
        same "$(polls $poll 100 | waits)" "1,late_sender,$poll,9900"
        same "$(polls $poll 99000 | waits)" "1,late_sender,$poll,900000"
    done
    same "$(polls MPI_Test 99000 | script2evt | columns 1-3 evt-metrics --view efficiency --by rank)" '0,0,0 1,0,901000'
}

@test "tests that are spread over work are no wait" {
    same "$(polls MPI_Test 99000 "$(call MPI_Test 1000000 1001000)" | waits)" ''
    same "$(polls MPI_Iprobe 99000 "$(call MPI_Iprobe 1000000 1001000)" | waits)" ''
    same "$(polls MPI_Test 99000 "$(call MPI_Wait 5000000 5001000)" | waits)" ''
    same "$(polls MPI_Test 9999000 | waits)" ''
    same "$(polls MPI_Test 99000 "$(call MPI_Test 1000000 1001000)" | script2evt |
        columns 1-3 evt-metrics --view efficiency --by rank)" '0,0,0 1,990000,11000'
}

# absent BYTES POSTED: rank 1 posts its receive, and is then outside MPI until 90.
absent() {
    echo location 0 0; send 10 100 1 0 "$1"
    echo location 1 0; call MPI_Irecv "$2" "$2" "$2 post - request=1"
    call MPI_Wait 90 100 "100 receive world peer=0 bytes=$1 nonblocking=1 request=1"
}

@test "a large message waits for a receiver that is outside MPI, after any wait for its post" {
    same "$(absent 100000 0 | waits)" 0,absent_receiver,MPI_Send,80
    same "$(absent 100000 30 | waits)" '0,absent_receiver,MPI_Send,60 0,late_receiver,MPI_Send,20'
    same "$(absent 100 0 | waits)" ''
}

@test "calls that last for many seconds keep their waits exactly" {
    same "$(absent 100000 30 | sed -E 's/^([0-9]+) /\1000000001 /' | waits)" \
        '0,absent_receiver,MPI_Send,60000000000 0,late_receiver,MPI_Send,20000000000'
}

@test "a large message waits for a sender that is outside MPI" {
    same "$({
        echo location 0 0; call MPI_Isend 0 1 '0 send world peer=1 bytes=100000 nonblocking=1 request=1'
        call MPI_Wait 90 100 '100 send_done - request=1'
        echo location 1 0; receive 10 100 0 0 100000
    } | waits)" 1,absent_sender,MPI_Recv,80
}

@test "fences, collective I/O and new communicators wait, with a record or without" {
    for pair in MPI_Win_fence,fence MPI_File_write_all,file MPI_Comm_dup,setup; do
        expected="0,wait_at_${pair#*,},${pair%,*},30 2,wait_at_${pair#*,},${pair%,*},10"
        same "$(three "${pair%,*}" handle | waits)" "$expected"
        same "$(three "${pair%,*}" handle | grep -v ' collective ' | waits)" "$expected"
    done
}

@test "a neighbourhood collective waits for its sources, or else for whoever came before it ended" {
    same "$(three MPI_Neighbor_alltoall neighbour | sed '/ collective /a attribute sources="2,"' | waits)" \
        0,late_neighbour,MPI_Neighbor_alltoall,20
    same "$(three MPI_Neighbor_alltoall neighbour | sed '3,4s/^50/35/; 3s/=40/=25/' | waits)" \
        '0,late_neighbour,MPI_Neighbor_alltoall,20 2,late_neighbour,MPI_Neighbor_alltoall,10'
}

@test "exchanges without records pair by order, unless others have records" {
    bare() { echo location 0 0; call MPI_Sendrecv 0 50; echo location 1 0; call MPI_Sendrecv 45 50; }
    same "$(bare | waits)" 0,late_sender,MPI_Sendrecv,45
    same "$({ bare; call MPI_Sendrecv 60 61 '60 send world peer=0'; } | waits)" ''
}

@test "a trace of kernels alone has shares, and names the late rank" {
    for rank in 0 1; do
        ((rank)) || echo region allreduce gpu_communication
        echo "location $rank 1 gpu"; collective allreduce allreduce $((30 * rank)) 45
    done | script2evt >run.evt
    same "$(columns 3,4 evt-waits run.evt)" 30,0.5
    contains "$(evt-report -f text run.evt)" 'most of it for rank 1'
}

@test "a broadcast on an intercommunicator holds up only the other group" {
    same "$({
        echo location 0 0; collective MPI_Bcast broadcast 40 50 'root=0 sent=8'
        echo location 1 0; collective MPI_Bcast broadcast 0 50 root=-1
        echo location 2 0; collective MPI_Bcast broadcast 10 50 'root=0 received=8'
    } | waits)" 2,late_broadcast,MPI_Bcast,30
}

@test "sites split waits, causes and the critical path" {
    for rank in 0 1; do
        ((rank)) || echo 'region MPI_Barrier mpi "" "" "f at a.c:3"; region MPI_Allreduce mpi "" "" "f at a.c:7"'
        echo "location $rank 0"
        collective MPI_Barrier barrier 0 0
        collective MPI_Allreduce allreduce $((10 + 30 * rank)) 45
    done | script2evt >run.evt
    same "$(columns 3,8 evt-waits --group site run.evt)" 30,a.c:7
    same "$(columns 1-3,7 evt-waits --view causes --group site run.evt)" '1,(outside calls),30,a.c:3 -> a.c:7'
    same "$(columns 1,2,5,6 evt-waits --view critical-path --group site run.evt)" \
        '(outside calls),40,15,a.c:3 -> a.c:7 MPI_Allreduce,5,0,a.c:7'
}

@test "time that was not recorded is neither work nor part of the run" {
    for rank in 0 1; do
        echo "location $rank 0"; call MPI_Init 0 10; echo '10 gap - ends=0; 1000 gap - ends=1'
        collective MPI_Barrier barrier $((1020 + 80 * rank)) 1100
        echo '1100 gap - ends=0; 5000 gap - ends=1'; call MPI_Finalize 5000 5010
    done | script2evt >run.evt
    same "$(columns 1,6 evt-metrics --view efficiency run.evt)" 0.6,100
    same "$(columns 1,2 evt-waits --view what-if --balance '(outside calls)' run.evt)" 100,60
    same "$(columns 1,2 evt-waits --view critical-path --top 2 run.evt)" '(not recorded),4890 (outside calls),100'
}

@test "waits by call path" {
    same "$(chain | script2evt | columns 3,8 evt-waits --view paths)" 210,main/MPI_Recv
}

@test "a cause is the excess region of the first rank in a chain" {
    same "$(chain | script2evt | columns 1,2,5,6 evt-waits --view causes)" '0,solve,100,100 1,MPI_Recv,10,0'
}

@test "text shows the first 20 causes, and says how to get the rest" {
    for rank in $(seq 0 2 48); do
        printf '%s\n' "location $rank 0" "$(call work 0 50)" "$(send 50 60 $((rank + 1)))" \
            "location $((rank + 1)) 0" "$(receive 0 60 "$rank")"
    done | script2evt >run.evt
    contains "$(evt-waits --view causes run.evt)" 'the first 20 rows; --top 25 shows all'
    same "$(evt-waits --view causes run.evt | grep -c ' work  ')" 20
    same "$(evt-waits --view causes --top 25 run.evt | grep -c ' work  ')" 25
    same "$(evt-waits --view causes -f json run.evt | jq length)" 25
}

@test "lateness shows where a delay is born" {
    same "$(chain | script2evt | columns 1,2,4,7,8 evt-waits --view causes --by rank)" \
        '0,200,0,100,100 1,10,100,110,100 2,0,110,0,0'
}

@test "the critical path adds up to its span" {
    chain | script2evt >run.evt
    same "$(columns 1,2,5 evt-waits --view critical-path run.evt)" 'solve,120,67 finish,30,20 pack,30,0 MPI_Recv,20,0'
    same "$(columns 1-3 evt-waits --view critical-path --by rank <run.evt)" \
        '0,solve,120 2,finish,30 0,pack,30 1,MPI_Recv,10 2,MPI_Recv,10'
}

@test "the critical path is a stream, with an arrow for each move" {
    chain | script2evt | evt-waits --view critical-path -f evt | evt-match --strict >path.evt
    same "$(evt-metrics -f csv path.evt | grep -c '^solve,')" 1
    same "$(evt-dump path.evt | grep -c 'critical path')" 4
    same "$(evt-dump path.evt | grep -c 'enter  *solve')" 1
    fails 2 'needs --view critical-path' evt-waits -f evt path.evt
}

@test "unmatched and early receives are counted, and hang nothing" {
    { echo location 0 0; receive 0 10 1; send 50 51 1; send 60 61 1; receive 70 71 5
      echo location 1 0; receive 0 20 0; send 30 31 0; } | script2evt >run.evt
    same "$(columns 1-3 evt-waits run.evt)" late_sender,MPI_Recv,30
    for view in states causes critical-path; do
        run -0 evt-waits --view "$view" run.evt
        contains "$output" 'left out, because their partners are not known: 1 send and 1 receive'
        contains "$output" 'the clocks differ by up to 30 ns between ranks'
    done
    contains "$(evt-metrics --view efficiency run.evt)" fficiency
}

@test "low coverage stands beside the result" {
    run --separate-stderr evt-waits <(stream location\ 0\ 0 "$(send 5 10 1)" "$(call MPI_Sendrecv 10 95)" \
        location\ 1\ 0 "$(receive 0 10 0)")
    contains "$output" '85% of the MPI time has no known partners'
    contains "$output" 'Waiting took at least 5 ns'
}

@test "a trace with sends and no receives is paired by time, and says so" {
    run --separate-stderr evt-waits <(stream location\ 0\ 0 "$(send 5 10 1)" location\ 1\ 0 "$(call MPI_Wait 0 10)")
    contains "$output" '5 ns in MPI_Wait, for late senders'
    contains "$output" 'Note: guessed the partners of 1 call;'
}

@test "a run in which nobody waits says so" {
    stream location\ 0\ 0 "$(send 5 10 1)" location\ 1\ 0 "$(receive 20 30 0)" >run.evt
    fails 0 'no call waited for its partner' evt-waits run.evt
    fails 0 'no call waited for its partner' evt-waits --view causes run.evt
}

@test "a terminal shows a caution once" {
    stream location\ 0\ 0 "$(send 5 10 1)" >run.evt
    same "$(script -qec 'evt-waits run.evt' /dev/null | grep -c 'has no known partners')" 1
    same "$(evt-waits run.evt 2>&1 | grep -c 'has no known partners')" 2
}

@test "leaving an empty broadcast early does not blame the clocks" {
    broadcast() {
        stream 'communicator world 0 1' \
            "location 0 0; 50 enter MPI_Bcast; 60 collective world operation=broadcast root=0 sent=$1; 60 leave MPI_Bcast" \
            "location 1 0; 10 enter MPI_Bcast; 20 collective world operation=broadcast root=0 received=$1; 20 leave MPI_Bcast" |
            evt-waits 2>&1
    }
    contains "$(broadcast 8)" 'the clocks differ'
    [[ $(broadcast 0) != *clocks* ]]
}

@test "a trace without messages, timeline or common clock says what is missing" {
    stream 'location 0 0; 0 enter main; 9 leave main' >serial.evt
    stream 'flags profile; location 0 0' >profile.evt
    { echo flags unaligned; chain; } | script2evt >unaligned.evt
    for view in states causes critical-path; do
        same "$(evt-waits -q --view "$view" -f json serial.evt)" '[]'
        same "$(evt-waits -q --view "$view" -f json unaligned.evt)" '[]'
        fails 0 'no paired messages, collectives or OpenMP barriers' evt-waits --view "$view" serial.evt
        fails 0 'waiting shows only in a timeline' evt-waits --view "$view" profile.evt
        fails 0 'no common clock' evt-waits --view "$view" unaligned.evt
    done
    fails 0 'the trace has none' evt-metrics --view efficiency serial.evt
}

@test "a cut stream gives no result" {
    chain | script2evt | head -c -9 >cut.evt
    fails 1 'without its end mark' evt-waits cut.evt
    run -1 --separate-stderr evt-waits cut.evt
    same "$output" ''
}

# Two ranks compute for 50 and 30, one after the other, and the message between them takes 20.
pipeline() {
    echo location 0 0; call MPI_Init 0 100; send 150 150 1; receive 150 200 1; call MPI_Finalize 200 400
    echo location 1 0; call MPI_Init 0 100; receive 100 170 0; send 200 200 0; call MPI_Finalize 200 400
}

@test "efficiency splits into balance, serialisation and transfer" {
    pipeline | script2evt >run.evt
    same "$(columns 1-7 evt-metrics --view efficiency run.evt)" 0.4,0.8,0.5,0.625,0.8,100,80
    same "$(columns 1-3 evt-metrics --view efficiency --by rank run.evt)" '0,50,50 1,30,70'
    same "$(columns 1,6 evt-metrics --view efficiency --whole-run run.evt)" 0.1,400
    contains "$(evt-metrics --view efficiency run.evt)" 'serialisation, 30 ns of the 100 ns from MPI_Init to MPI_Finalize'
}

@test "efficiency without a common clock has no replay" {
    { echo flags unaligned; pipeline; } | script2evt >run.evt
    same "$(columns 1-5 evt-metrics --view efficiency run.evt)" 0.4,0.8,0.5,,
    fails 0 'serialisation and transfer are left out: the ranks have no common clock' evt-metrics --view efficiency run.evt
}

@test "in the example ring, rank 2 causes the waiting and carries the critical path" {
    "$BUILD/examples/ring-trace" ring 8 40 100 1
    trace2evt ring -o ring.evt
    total() { columns "$@" ring.evt | tr ' ' + | { read -r sum && echo $((sum)); }; }
    same "$(total 3 evt-waits --view causes)" "$(total 3 evt-waits)"
    same "$(columns 1 evt-waits --view causes --by rank --top 1 ring.evt)" 2
    same "$(columns 1 evt-waits --view critical-path --by rank --top 1 ring.evt)" 2
}

@test "a small trace fits under a tight limit on address space" {
    [[ ${CFLAGS:-} != *-fsanitize* ]] || skip 'sanitizers reserve terabytes'
    "$BUILD/examples/ring-trace" run 4 5 5 1 >/dev/null
    trace2evt run -o run.evt
    same "$(ulimit -v 131072 && evt-waits --view causes run.evt)" "$(evt-waits --view causes run.evt)"
}

@test "a graph that spills to a scratch file gives the same results" {
    [[ ${CFLAGS:-} != *-fsanitize* ]] || skip 'sanitizers reserve terabytes'
    shape-stream messages 1500000 1 | evt-match -o run.evt
    for job in 'evt-waits -j 1' 'evt-waits -j 2' 'evt-waits -j 2 --view causes' 'evt-report -j 2 -f json'; do
        same "$(ulimit -v 131072 && $job run.evt)" "$($job run.evt)"
    done
    # The pages grow at this size.
    shape-stream messages 3000000 1 | evt-match -o large.evt
    same "$(ulimit -v 250000 && evt-waits -j 2 --view causes large.evt)" "$(evt-waits -j 2 --view causes large.evt)"
    export TMPDIR=$PWD/missing
    run -1 bash -c 'ulimit -v 131072 && evt-waits -j 1 --view causes run.evt'
    contains "$output" missing
}
