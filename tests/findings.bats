#!/usr/bin/env bats
# evt-report's findings and evt-waits' predictions, held against simulated runs with a fault and without it.
load common
load support/calls

# simulate STEP [STEPS [RANKS]]: makes run.evt from the body of step(), and fixed.evt with `fixed` set.
simulate() {
    local fixed names=(run fixed)
    echo "function step() { $1 }" >step.awk
    for fixed in 0 1; do
        awk -v ranks="${3:-4}" -v steps="${2:-10}" -v fixed=$fixed -f "$ROOT/tests/support/simulate.awk" -f step.awk |
            script2evt >"${names[fixed]}.evt"
    done
}

length_of() {
    evt-info -f json "$1" | jq '.[] | select(.key == "end") | .value | tonumber'
}

losses() {
    evt-report -q -f json "${1:-run.evt}" | jq 'map(select(.gain_ns))'
}

# only_finding 'KIND RANKS REGION SITE' [PERCENT]: it is the one loss, its gain is what the fix saves, and the
# fixed run has none.
only_finding() {
    same "$(losses | pick 'kind ranks region site')" "$1"
    local gain saved
    gain=$(losses | jq '.[0].gain_ns')
    saved=$(($(length_of run.evt) - $(length_of fixed.evt)))
    ((saved > 0 && (gain > saved ? gain - saved : saved - gain) <= saved * ${2:-0} / 100)) || same "$gain" "$saved"
    same "$(losses fixed.evt)" '[]'
}

predicted() {
    evt-waits -q --view what-if -f json "$@" run.evt | jq '.[0].predicted_ns'
}

@test "imbalance is named by rank and line, beside code that is even" {
    simulate 'work(40); barrier(10); work(fixed ? 25 : rank == 2 ? 70 : 10); barrier(12)'
    only_finding 'imbalance [2] (outside calls) app.c:10 -> app.c:12'
    contains "$(losses)" 'evt-record --sample'
}

@test "imbalance is named by the region that is uneven, not by the largest" {
    simulate 'work(90, "solve"); work(fixed ? 30 : rank % 2 ? 50 : 10, "pack"); barrier(10)'
    only_finding 'imbalance [1,3] pack app.c:10 -> app.c:10'
    [[ $(losses) != *--sample* ]]
}

@test "two causes are two findings, and the larger comes first" {
    simulate 'work(rank == 0 ? 30 : 10); barrier(10); work(rank == 3 ? 50 : 10); barrier(12)'
    same "$(losses | pick 'gain_ns ranks site')" '300000000 [3] app.c:10 -> app.c:12, 150000000 [0] app.c:12 -> app.c:10'
}

@test "moving imbalance is one finding, also between neighbours that make different calls" {
    simulate 'work(fixed ? 25 : rank == i % 4 ? 70 : 10); barrier(10)' 12
    only_finding 'moving-imbalance [0,1,2,3] (outside calls) app.c:10 -> app.c:10'
    simulate 'work(fixed ? 25 : rank == i % 4 ? 70 : 10)
        if (rank > 0) send(rank - 1, 10); if (rank < 3) send(rank + 1, 11)
        if (rank > 0) receive(rank - 1, 12); if (rank < 3) receive(rank + 1, 13)' 12
    only_finding 'moving-imbalance [0,1,2,3] (outside calls) app.c:13 -> app.c:10'
}

@test "a load that stays on each rank for a while is no slow period" {
    simulate 'work(fixed ? 25 : rank == int(i / 10) ? 70 : 10); barrier(10)' 40
    only_finding 'moving-imbalance [0,1,2,3] (outside calls) app.c:10 -> app.c:10'
}

@test "a late sender with more work is imbalance, and no serialisation besides" {
    simulate 'work(fixed ? 25 : rank == 1 ? 70 : 10)
        if (rank == 1) { send(0, 10); send(2, 10); send(3, 10) } else receive(1, 12)'
    only_finding 'imbalance [1] (outside calls) app.c:10 -> app.c:10'
}

@test "equal work in a chain is serialisation" {
    simulate 'work(fixed * 20); if (rank) receive(rank - 1, 10); work(!fixed * 20); if (rank < 3) send(rank + 1, 12); barrier(13)'
    only_finding 'serialisation [0,1,2] (outside calls) app.c:10 -> app.c:12'
}

@test "a root that works before a broadcast, and the others after it, are serialisation too" {
    for rank in 0 1 2; do
        echo "location $rank 0"
        for start in 0 80 160; do
            collective MPI_Barrier barrier $((start - 40 * (start && !rank))) "$start"
            collective MPI_Bcast broadcast $((start + 40 * !rank)) $((start + 40)) root=0
        done
        collective MPI_Barrier barrier $((240 - 40 * !rank)) 240
    done | script2evt >run.evt
    same "$(losses | pick 'kind gain_ns ranks')" 'serialisation 120 [0]'
}

@test "blocking sends that queue up behind each other come before their transfer" {
    simulate 'work(10); if (rank < 7) send(rank + 1, 10, 5); if (rank) receive(rank - 1, 11); barrier(12)' 10 8
    same "$(losses | jq '.[:1]' | pick 'kind region site')" 'late-receiver MPI_Send@10 app.c:10'
    (($(losses | jq 'map(.gain_ns) | add') <= 350000000))
}

@test "a late receiver is the culprit, although others then wait for the sender" {
    simulate 'if (rank % 2) { work(!fixed * 50); receive(rank - 1, 12); work(fixed * 50) } else { send(rank + 1, 10, 1); work(50) }
        barrier(13)'
    only_finding 'late-receiver [1,3] (outside calls) app.c:13 -> app.c:12'
}

@test "a slow period gains all that was lost, and is no imbalance besides" {
    simulate 'work(!fixed && rank == 3 && i >= 40 && i < 60 ? 20 : 10); barrier(10)' 100
    only_finding 'slow-period [3] (outside calls) app.c:10 -> app.c:10' 5
}

@test "a period in which all ranks are slow is a finding too" {
    simulate 'work(!fixed && i >= 40 && i < 70 ? 20 : 10); barrier(10)' 100
    only_finding 'slow-period [0,1,2,3] (outside calls) app.c:10 -> app.c:10' 5
}

@test "a heavier phase and work that grows are no slow periods" {
    simulate 'heavy = i >= 40 && i < 70; work(heavy ? 20 : 10); barrier(10 + heavy)' 100
    same "$(losses)" '[]'
    simulate 'work(10 + i / 4); barrier(10)' 100
    same "$(losses)" '[]'
}

@test "transfer and file I/O are losses of their own" {
    simulate 'work(10); if (rank == 0) send(1, 10, fixed ? 0 : 5); if (rank == 1) receive(0, 11); barrier(12)'
    only_finding 'transfer [0,1] MPI_Recv@11 app.c:11'
    simulate 'work(10); if (rank == 0 && !fixed) work(8, "fwrite"); barrier(12)'
    awk -v ranks=4 -v steps=10 -f "$ROOT/tests/support/simulate.awk" -f step.awk | sed '1i region fwrite io' | script2evt >run.evt
    only_finding 'io [0] fwrite app.c:12 -> app.c:12'
}

@test "a call that is mostly quick and moves little stalls, which is no transfer and not healthy" {
    for rank in 0 1; do
        echo "location $rank 0"
        for step in 0 1 2 3 4 5 6 7; do
            collective MPI_Barrier barrier $((step * 10000000)) $((step * 10000000 + (step % 2 ? 9000000 : 1000)))
        done
    done | script2evt >run.evt
    same "$(evt-report -q -f json run.evt | jq '.[:1]' | pick 'kind gain_ns region')" 'stalls null MPI_Barrier'
    [[ $(evt-report -q -f text run.evt) != *healthy* ]]
}

@test "large messages are transfer, although most of the same calls are quick" {
    simulate 'work(10); if (rank == 0) send(1, 10, fixed || i % 2 ? 0 : 9); if (rank == 1) receive(0, 11); barrier(12)'
    only_finding 'transfer [0,1] MPI_Recv@11 app.c:11'
}

@test "more work in one of two phases is no slow period, although noise joins two of them" {
    simulate 'work(rank == 2 && i == 5 ? 12 : 10); barrier(10); work(fixed ? 20 : rank == 2 ? 56 : 8); barrier(12)' 8
    only_finding 'imbalance [2] (outside calls) app.c:10 -> app.c:12'
}

@test "a slow period in one of two phases is a slow period" {
    simulate 'work(10); barrier(10); work(!fixed && rank == 3 && i >= 8 && i < 16 ? 40 : 10); barrier(12)' 24
    only_finding 'slow-period [3] (outside calls) app.c:10 -> app.c:12' 1
}

@test "imbalance that grows is one finding, and no slow period" {
    simulate 'work(fixed ? 10 + i : rank == 1 ? 10 + 4 * i : 10); barrier(10)' 16
    only_finding 'imbalance [1] (outside calls) app.c:10 -> app.c:10'
}

@test "a root that goes through the others' results alone gains all that sharing them saves" {
    simulate 'work(fixed ? 35 : 20); if (rank) send(0, 10); else for (k = 1; k < 4; k++) { receive(k, 11); work(!fixed * 20) }
        barrier(12)'
    only_finding 'imbalance [0] (outside calls) app.c:11 -> app.c:11'
}

@test "work after the last round of a loop is no second cause" {
    simulate 'work(15); barrier(10); if (i % 5 == 4) { barrier(12); work(fixed ? 25 : rank ? 0 : 100) }' 20
    only_finding 'imbalance [0] (outside calls) app.c:12 -> app.c:10'
}

@test "a master that only deals out tasks is no imbalance, but a worker's long tasks are" {
    simulate 'if (rank) { send(0, 10); receive(0, 11); work(fixed ? 20 : rank == 2 ? 40 : 10) }
        else for (k = 1; k < 4; k++) { receive(k, 20); send(k, 21) }'
    only_finding 'imbalance [2] (outside calls) app.c:11 -> app.c:10'
}

@test "the gain for a busy master does not depend on the order in which it served" {
    simulate 'if (rank) { work(fixed ? 15 : 4); send(0, 10); receive(0, 11) }
        else for (k = 0; k < 3; k++) {
            from = 1 + (fixed ? k : i < 8 ? k % 2 * (i % 2) + (1 - k % 2) * (1 - i % 2) : 2)
            receive(from, 20); work(fixed ? 5 : 16); send(from, 21) }' 12
    same "$(losses | pick 'kind ranks site')" 'imbalance [0] app.c:20 -> app.c:21'
    local saved=$(($(length_of run.evt) - $(length_of fixed.evt)))
    losses | jq -e "(.[0].gain_ns / $saved - 1 | fabs) < 0.05"
}

@test "a run whose calls without partners could hide a loss is not called healthy" {
    for rank in 0 1; do
        echo "location $rank 0"
        collective MPI_Barrier barrier 0 1
        collective MPI_Barrier barrier $((1 + 170 * rank)) 171
        collective MPI_Barrier barrier $((341 - 170 * rank)) 341
        call MPI_Win_wait 400 440
        collective MPI_Barrier barrier 1000 1000
    done | script2evt >run.evt
    contains "$(evt-report -q -f text run.evt)" '19% of the MPI time has no known partners'
}

@test "a healthy run of EZTrace names the calls that it cannot have seen" {
    simulate 'work(10); barrier(10); work(0, "\"EZTrace finalize\"")'
    contains "$(evt-report -q -f text run.evt)" 'unless it waits in calls that EZTrace'
}

@test "TAU's barrier inside a collective is no hot region" {
    stream 'location 0 0; 0 enter "MPI Collective Sync"; 60 leave "MPI Collective Sync"' "$(call solve 60 100)" >run.evt
    same "$(evt-report -q -f json run.evt | jq -r '.[].region // empty')" solve
}

@test "hot regions leave out what comes before MPI_Init and after MPI_Finalize" {
    for rank in 0 1; do
        echo "location $rank 0"
        call load 0 50000
        call MPI_Init 60000 69000
        call solve 69000 69600
        call load 69600 69700
        collective MPI_Barrier barrier 70000 70000
        call MPI_Finalize 70000 80000
        call save 80000 99000
    done | script2evt >run.evt
    same "$(evt-report -f json <run.evt | jq -r '.[].text')" "\
solve takes 1.20 us itself, 60.0% of the threads' time.
(outside calls) takes 600 ns itself, 30.0% of the threads' time.
load takes 200 ns itself, 10.0% of the threads' time."
    contains "$(evt-cct -f evt run.evt | evt-report -f text)" 'in the whole program'
    stream 'flags unrelated_ranks; location 0 0' "$(call solve 0 100)" "$(call MPI_Finalize 100 200)" "$(call save 200 900)" >run.evt
    same "$(evt-report -f json run.evt | pick region)" solve
}

@test "a healthy run says so, on one screen, and MPI_Init is no part of it" {
    for rank in 0 1; do
        echo "location $rank 0"
        call MPI_Init 0 9000
        collective MPI_Barrier barrier $((10000 + rank)) 10002
        call MPI_Finalize 10002 20000
    done | script2evt >run.evt
    same "$(evt-report -f text run.evt)" "\
run.evt: 2 ranks, 1.00 us from MPI_Init to MPI_Finalize
Efficiency 100%: balance 100%, serialisation 100%, transfer 100%

No finding: the run looks healthy, and no cause costs it 3% or more.

Hot regions:
   (outside calls) takes 2.00 us itself, 99.9% of the threads' time.
   \$ evt-metrics --group site run.evt"
    same "$(evt-report -f json run.evt | pick 'kind gain_ns')" 'hot-region null'
}

@test "the text fits one screen, and every command runs" {
    simulate 'for (k = 0; k < 4; k++) { work(rank == k ? 50 : 10, "part" k); barrier(10 + k) }
        if (rank) receive(rank - 1, 20); work(20); if (rank < 3) send(rank + 1, 21, 9); barrier(22)'
    evt-report -o report.txt run.evt
    (($(losses | jq length) >= 6 && $(wc -l <report.txt) <= 24 && $(wc -L <report.txt) <= 80))
    contains "$(cat report.txt)" 'smaller findings follow'
    evt-report -o report.json run.evt
    jq -r '.[].command' report.json | sort -u >commands
    while read -r command; do
        (($(bash -o pipefail -c "$command -f json" 2>/dev/null | jq length) > 0))
    done <commands
}

@test "clocks that disagree come before any gain" {
    { echo location 0 0; send 900 910 1; echo location 1 0; call work 0 100; receive 100 500 0; } | script2evt >run.evt
    same "$(evt-report -q -f json run.evt | jq -r '.[0].kind')" clocks
}

@test "a profile has its imbalance estimated, and unrelated processes have none" {
    simulate 'work(rank == 2 ? 70 : 10, "solve"); barrier(10)'
    evt-cct -f evt -o profile.evt run.evt
    same "$(losses profile.evt | pick 'kind gain_ns ranks region')" 'imbalance 450000000 [2] solve'
    same "$(evt-metrics --view efficiency -q -f json profile.evt | jq '.[0].load_balance * 70 | round')" 25
    stream 'flags unrelated_ranks' 'location 0 0' "$(call solve 0 10)" 'location 1 0' "$(call solve 0 90)" >unrelated.evt
    same "$(losses unrelated.evt)" '[]'
}

@test "a profile with ranges of inclusive times only does not blame the caller of a wait" {
    stream 'flags profile; location 0 0' \
        '0 row setup merged_ranks=2; 0 row_value - present=7 inclusive=100 exclusive=2 rank_min=10 rank_max=90' \
        '0 row solve merged_ranks=2; 0 row_value - present=7 inclusive=100 exclusive=100 rank_min=30 rank_max=70' >run.evt
    same "$(losses | pick region)" solve
}

@test "the ranks that a cut leaves out are not taken for the network" {
    for rank in 0 1 2 3; do
        echo "location $rank 0"
        call MPI_Init 0 0
        call MPI_Barrier $((rank == 3 ? 900 : 100)) 900
        call MPI_Finalize 900 900
    done | script2evt >run.evt
    same "$(losses | pick 'kind ranks')" 'imbalance [3]'
    evt-filter --rank 0-1 -o cut.evt run.evt
    same "$(losses cut.evt)" '[]'
    contains "$(evt-report -f text cut.evt)" 'some ranks have no MPI call'
    evt2otf2 -q -o cut cut.evt
    same "$(trace2evt -q cut | losses -)" '[]'
}

@test "a call that also waited for a rank that was cut out is no transfer" {
    {
        echo 'communicator world 0 1 2; location 0 0'
        call MPI_Waitall 0 900 '900 receive world peer=1 bytes=8' '900 receive world peer=2 bytes=8'
        echo 'location 1 0'; send 0 0 0 0 8; call work 0 900
        echo 'location 2 0'; call work 0 900; send 900 900 0 0 8
    } | script2evt | evt-filter --rank 0-1 -o cut.evt
    contains "$(evt-report -f text cut.evt)" '100% of the MPI time has no known partners'
}

@test "a process that is no rank of MPI neither starts late nor is missed in a window" {
    {
        echo 'communicator world 0 1'
        for rank in 0 1; do
            echo "location $rank 0"; call MPI_Init 0 0; call MPI_Barrier 100 900; call MPI_Finalize 1000 1000
        done
        echo 'location 2 0'; call watch 800 900
    } | script2evt >run.evt
    same "$(evt-report -q -f json run.evt | jq 'map(select(.kind == "late-start"))')" '[]'
    same "$(evt-filter --time 0:1s run.evt | evt-report -q -f json | pick kind)" "$(evt-report -q -f json run.evt | pick kind)"
}

@test "the work that is told of a culprit is its own, although another rank is slowest in some steps" {
    simulate 'work(rank == 2 ? 70 : rank == 1 && i == 0 ? 90 : 10, "solve"); barrier(10)'
    contains "$(losses | jq -r '.[0].text')" ': 700 ms against'
}

@test "a rank that leaves MPI_Init late is named, and one that works at the start of a window is not" {
    for rank in 0 1; do
        echo "location $rank 0"
        call MPI_Init 0 $((1000 + 600 * rank))
        collective MPI_Barrier barrier $((1000 + 600 * rank)) 1600
        call MPI_Finalize 2000 2000
    done | script2evt >run.evt
    same "$(evt-report -q -f json run.evt | jq '.[:1]' | pick 'kind gain_ns ranks')" 'late-start null [1]'
    contains "$(evt-filter --time 100ns:900ns run.evt | evt-report -f text)" 'holds nothing between the end of MPI_Init'
    simulate 'work(rank == 2 ? 70 : 10); barrier(10)' 2
    for cut in --time=5ms:100ms --since=MPI_Barrier@10; do
        same "$(evt-filter "$cut" run.evt | evt-report -q -f json | jq 'map(select(.kind == "late-start"))')" '[]'
    done
}

@test "a run is not called healthy without its MPI calls, with idle threads, or with GPUs that are hardly used" {
    simulate 'work(10, "solve"); barrier(10)'
    contains "$(evt-filter --exclude-class mpi run.evt | evt-report -f text)" 'too little of who waits for whom'
    stream 'region Idle idle; location 0 0' "$(call work 0 100 '100 send world peer=1')" "$(call Idle 100 200)" \
        'location 1 0' "$(call Idle 0 100)" "$(call work 100 200 '100 receive world peer=0')" >run.evt
    contains "$(evt-report -f text run.evt)" 'efficiency is low'
    contains "$(evt-report -f text run.evt)" 'The threads are idle for 50.0% of their time.'
    stream 'region kernel gpu_kernel; location 0 0' "$(call prepare 0 1000)" 'location 0 1 gpu' "$(call kernel 900 1000)" >run.evt
    contains "$(evt-report -f text run.evt)" 'each does all its work within 100 ns'
}

@test "the command of a finding shows something where the trace has no file operations, or no barriers" {
    stream 'region write io; region team openmp_work; location 0 0' "$(call setup 0 400)" "$(call write 400 600)" \
        "$(call team 600 700)" 'location 0 1' "$(call team 600 700)" >run.evt
    same "$(losses | pick kind)" 'io, serial-code'
    losses | jq -r '.[].command' >commands
    while read -r command; do
        (($(bash -o pipefail -c "$command -f json" | jq length) > 0))
    done <commands
}

@test "a profile whose only MPI calls are local has no efficiency" {
    for rank in 0 1; do
        echo "location $rank 0"; call exchange 0 100; call MPI_Wtime 100 101
    done | script2evt | evt-cct -f evt -o profile.evt
    same "$(evt-metrics -q --view efficiency -f json profile.evt)" '[]'
}

@test "a critical path that is shorter than the trace says where it begins" {
    { echo location 0 0; receive 0 1000 1; echo location 1 0; call work 600 900; send 900 900 0; } | script2evt >run.evt
    contains "$(evt-waits --view critical-path run.evt)" 'It begins 600 ns into the trace'
}

# The main thread works alone until 400. Then it takes 100 in the loop, and its worker 300.
hybrid() {
    echo 'region team openmp_work; region barrier openmp_wait; location 0 0'
    call MPI_Init 0 0; call setup 0 400; call team 400 700 "$(call loop 400 500)" "$(call barrier 500 700)"
    call MPI_Finalize 700 700
    echo location 0 1; call team 400 700 "$(call loop 400 700)" "$(call barrier 700 700)"
}

@test "threads have factors and findings of their own" {
    hybrid | script2evt >run.evt
    same "$(losses | pick 'kind gain_ns region')" 'serial-code 200 setup, thread-imbalance 100 loop'
    same "$(evt-metrics -q --view efficiency -f json run.evt | jq -c '.[0] | [.process_efficiency, .parallel_efficiency,
        .serial_region_efficiency, .parallel_region_efficiency] | map(. * 700 | round)')" '[700,400,500,560]'
    same "$(predicted --scale setup=0.25)" 400
}

@test "no efficiency is claimed for threads that were not seen" {
    simulate 'work(rank ? 10 : 6); barrier(10)'
    awk -v ranks=4 -v steps=10 -f "$ROOT/tests/support/simulate.awk" -f step.awk | sed '1i metadata threads.unseen 3 0' |
        script2evt >run.evt
    same "$(evt-metrics -q --view efficiency -f json run.evt | pick 'parallel_efficiency process_efficiency')" 'null 0.9'
    contains "$(evt-report -f text run.evt)" 'Process efficiency 90%'
    contains "$(evt-report -f text run.evt)" 'Note: Threads worked whose waiting is not recorded'
}

@test "a prediction is the length of the changed run" {
    simulate 'work((fixed ? 0.5 : 1) * (10 + 7 * ((rank + i) % 3)), "solve"); work(3, "pack")
        if (rank % 2) receive(rank - 1, 10); else send(rank + 1, 11, 2); if (i % 3 == 0) barrier(12)'
    same "$(predicted)" "$(length_of run.evt)"
    same "$(predicted --scale solve=0.5)" "$(length_of fixed.evt)"
    same "$(predicted --scale solve=0.25 --scale 'sol.*=2')" "$(length_of fixed.evt)"
    simulate 'work(fixed ? 25 : rank == i % 4 ? 70 : 10, "solve"); work(rank, "pack"); barrier(10)'
    same "$(predicted --balance solve)" "$(length_of fixed.evt)"
    simulate 'work(5); barrier(10); work(fixed ? 21 : 7); barrier(12)'
    same "$(predicted --scale 'app.c:10 -> app.c:12=3')" "$(length_of fixed.evt)"
}

@test "a region takes its callees along, and an MPI call only its transfer" {
    { echo location 0 0; call solve 0 120 "$(call kernel 20 100)" "$(send 100 120 1)"
      echo location 1 0; receive 0 130 0; } | script2evt >run.evt
    same "$(predicted --scale solve=0.5) $(predicted --scale kernel=0) $(predicted --scale '^MPI_=0')" '80 50 100'
}

@test "with nothing changed, the replay gives the real time even where the clocks disagree" {
    { echo location 0 0; receive 0 10 1; send 50 51 1; collective MPI_Barrier barrier 60 70; call work 70 200
      echo location 1 0; receive 0 20 0; send 30 31 0; collective MPI_Barrier barrier 90 95; } | script2evt >run.evt
    same "$(predicted)" 200
}

@test "a wrong what-if is refused" {
    simulate 'work(10, "solve"); barrier(10)'
    fails 2 "no region or site matches 'slove'" evt-waits --view what-if --scale slove=2 run.evt
    for bad in solve solve= solve=-1 solve=nan =2; do
        fails 2 'expected PATTERN=FACTOR' evt-waits --view what-if --scale "$bad" run.evt
    done
    fails 2 '--scale does not apply to the states view' evt-waits --scale solve=2 run.evt
    fails 2 '--group takes region or site' evt-waits --group line run.evt
}

@test "the number of threads and a pipe change nothing" {
    shape-stream messages 400000 7 >run.evt
    (($(wc -c <run.evt) > 400000))
    for job in 'evt-report -f json --stream-name run.evt' 'evt-metrics --view efficiency' evt-waits \
        'evt-waits --view '{paths,'causes --group site',critical-path,'what-if --balance ^[^M]'}; do
        read -ra words <<<"$job"
        "${words[@]}" -q -j 1 run.evt >one
        same_content one <("${words[@]}" -q -j 5 run.evt)
        same_content one <(dd status=none if=run.evt | "${words[@]}" -q -j 5)
    done
}
