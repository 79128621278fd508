#!/usr/bin/env bats
# evt-variance, on runs with a known slowdown.
load common

# loop [NAME=VALUE]...: 4 ranks do 100 steps of 40 ms of work and a call. Those in `ranks` take `factor` times as
# long from step `from` to step `to`; the call absorbs it, so every step lasts 100 ms. With `counters`, slow steps
# have that many times the instructions, and context switches. Each rank's blocks hold 10 steps.
loop() {
    awk "${@/#/-v}" 'BEGIN {
        if (!call) call = "MPI_Allreduce"
        if (!to) { from = 30; to = 50 }
        if (!factor) factor = 2
        if (counters) print "counter PAPI_TOT_INS total at_calls; counter involuntary_switches total at_calls"
        for (block = 0; block < 100; block += 10) for (rank = 0; rank < 4; rank++) {
            print "location", rank, 0
            for (step = block; step < block + 10; step++) {
                slow = index(ranks, rank) && step >= from && step < to && (!every || step % every == 0)
                work[rank] += 1000000 * (slow ? counters : 1)
                switches[rank] += slow ? 30 : step % 2
                start = step * 100
                arrival = start + 40 * (slow && !inside ? factor : 1)
                if (counters) printf "%d000000 counter PAPI_TOT_INS value=%d; %d000000 counter involuntary_switches value=%d\n",
                    arrival, work[rank], arrival, switches[rank]
                printf "%d000000 enter %s\n", arrival, call
                printf "%d000000 leave %s\n", inside ? arrival + 20 * (slow ? factor : 1) : start + 100, call
            }
            print "flush"
        }
    }'
}

findings() {
    evt-variance -q -f csv "$@" | tail -n +2 | cut -d , -f 1-5 | tr -d '\r' | paste -s -d ' '
}

@test "a slow rank is found with its period, performance and loss" {
    loop ranks=2 | script2evt >run.evt
    same "$(findings run.evt)" 2,3000000000,4980000000,0.5,800000000
    run -0 evt-variance run.evt
    same "${lines[0]}" 'Rank 2 ran at 50% from 3.00 s to 4.98 s; 800 ms lost.'
    contains "${lines[1]}" '800 ms of it in MPI_Allreduce -> MPI_Allreduce'
    contains "$output" 'No instruction counter was used'
}

@test "a clean run has no finding, and a hiccup is none" {
    same "$(loop ranks=none | script2evt | evt-variance -f json 2>&1)" '[]'
    loop ranks=1 from=7 to=8 | script2evt >hiccup.evt
    same "$(findings hiccup.evt)" ''
    same "$(findings --min-loss 10ms hiccup.evt)" 1,700000000,780000000,0.5,40000000
}

@test "ranks that are slow together are one finding" {
    contains "$(loop ranks=03 | script2evt | evt-variance)" 'Ranks 0,3 ran at 50% from 3.00 s to 4.98 s; 1.60 s lost in all.'
}

@test "a rank that is always slow shows against all ranks, not against itself" {
    loop ranks=1 from=0 to=100 | script2evt >run.evt
    same "$(findings run.evt)" 1,100000000,9980000000,0.5,3960000000
    same "$(findings --against rank run.evt)" ''
}

@test "more work is no variance, and the same work is diagnosed" {
    same "$(loop ranks=2 counters=2 | script2evt | findings)" ''
    run -0 evt-variance <(loop ranks=2 counters=1 | script2evt)
    contains "$output" 'involuntary_switches rose from 0.505 to 30 a fragment, which explains 100% of the loss: other work took'
    fails 1 'no counter "flops"' evt-variance --counter flops <(loop counters=1 | script2evt)
}

@test "an edge that scatters throughout, and a polling loop, are left out" {
    fails 0 'nothing repeats 5 times with a steady workload' \
        evt-variance <(loop ranks=0123 from=0 to=100 every=2 | script2evt)
    fails 0 'nothing repeats' evt-variance <(loop ranks=2 call=MPI_Test | script2evt)
}

@test "slow I/O is found by default, and slow communication on request" {
    loop ranks=2 inside=1 factor=2.5 call=MPI_File_write | script2evt >io.evt
    same "$(evt-variance -f csv io.evt | cut -d , -f 1,7 | tail -n 1)" 2,io
    same "$(evt-variance --view coverage -f csv io.evt | cut -d , -f 1,3 | tail -n 1)" io,8600000000
    loop ranks=2 inside=1 factor=2.5 | script2evt >run.evt
    contains "$(evt-variance --kind communication run.evt)" 'Rank 2 communicated at'
}

@test "calls of different sizes are not compared" {
    for step in {10..49}; do
        echo "${step}0000000 enter MPI_Bcast; attribute bytes=$((step < 40 ? 8 : 8000))"
        echo "${step}$((step < 40 ? 1 : 9))000000 leave MPI_Bcast"
    done >calls
    same "$(stream 'location 0 0' "$(<calls)" | findings --kind communication)" ''
    contains "$(stream 'location 0 0' "$(sed 's/8000$/8/' calls)" | evt-variance --kind communication)" 'Rank 0 communicated'
}

@test "the grain decides what is one vertex" {
    for step in {10..19}; do
        echo "${step}00000 enter $((step % 2))x; ${step}00000 enter f; ${step}10000 enter MPI_Barrier"
        echo "${step}20000 leave MPI_Barrier; ${step}20000 leave f; ${step}20000 leave $((step % 2))x"
    done | sed '1i location 0 0' | script2evt >run.evt
    edges() { evt-variance -q --view edges -f csv --grain "$1" run.evt | tail -n +2 | cut -d , -f 5,8 | tr -d '\r'; }
    same "$(edges function)" '9,MPI_Barrier -> MPI_Barrier'
    same "$(edges site)" '9,f > MPI_Barrier -> f > MPI_Barrier'
    same "$(edges path | head -n 1)" '5,0x > f > MPI_Barrier -> 1x > f > MPI_Barrier'
}

@test "a trace without MPI is cut at its innermost calls on request" {
    loop ranks=2 inside=1 call=kernel | script2evt >run.evt
    fails 0 '--grain leaf' evt-variance run.evt
    same "$(findings --grain leaf run.evt)" 2,3040000000,4980000000,0.5,400000000
}

@test "the map is a table, a sketch and a picture" {
    loop ranks=2 | script2evt >run.evt
    same "$(evt-variance --view map --bin-width 1s -f csv run.evt | grep '^computation,2,[23],' | cut -d , -f 6 | paste -s)" $'1\t0.5'
    contains "$(evt-variance --view map run.evt | grep '^ *2 ')" '█'
    contains "$(evt-variance -f svg run.evt)" 'Performance of computation'
    same "$(evt-variance --view coverage -f csv run.evt | cut -d , -f 1,3 | sed -n 2p)" computation,16640000000
    fails 2 'give a larger --bin-width' evt-variance --bin-width 1ns run.evt
    fails 2 'is a percentage, so write 85' evt-variance --threshold 0.85 run.evt
}

@test "--fail-over gives status 3" {
    loop ranks=2 | script2evt >run.evt
    run -3 evt-variance --fail-over 5 run.evt
    run -0 evt-variance --fail-over 10 run.evt
}

@test "--follow reports a period before the stream ends" {
    { echo metadata world.size 4; loop ranks=2; } | script2evt >run.evt
    mkfifo in out
    evt-variance --follow <in >out 3>&- &
    exec 5>in 6<out
    head -c -20 run.evt >&5
    read -r -t 20 line <&6
    same "$line" 'Rank 2 ran at 50% from 3.00 s to 3.98 s; 400 ms lost.'
    tail -c 20 run.evt >&5
    exec 5>&-
    same "$(cat <&6)" 'Rank 2 ran at 50% from 4.00 s to 4.98 s; 400 ms lost.'
    wait $!
    same "$(findings --follow run.evt)" '2,3000000000,3980000000,0.5,400000000 2,4000000000,4980000000,0.5,400000000'
}

@test "a profile and an empty trace say what is missing" {
    fails 0 'variance shows only in a timeline' evt-variance <(stream 'flags profile; location 0 0')
    fails 0 'no MPI or I/O calls' evt-variance --view map <(stream 'location 0 0')
    same "$(stream 'location 0 0' | evt-variance -q --follow -f json)" '[]'
}

@test "steady extra work is one finding of imbalance, apart from another rank's slow period" {
    awk 'BEGIN { for (rank = 0; rank < 4; rank++) { print "location", rank, 0; for (step = 0; step < 100; step++) {
        work = rank == 1 ? 30000 : 10; more = rank == 3 && step >= 30 && step < 50 ? 20000 : 0; start = step * 100000
        printf "%d000 enter MPI_Barrier; %d000 leave MPI_Barrier\n", start + work, start + 40000
        printf "%d000 enter MPI_Allreduce; %d000 leave MPI_Allreduce\n", start + 60000 + more, start + 100000 } } }' | script2evt >run.evt
    same "$(evt-variance -f json run.evt | pick 'ranks cause lost_ns')" '[1] imbalance 2969010000, [3] slowdown 400000000'
    run -0 evt-variance run.evt
    contains "${lines[0]}" 'Rank 1 took longer than other ranks for the same code nearly every time, 2.97 s more. That is imbalance'
    [[ $output != *'ran at 0%'* ]]
}

@test "ranks that are unrelated are not compared with each other" {
    loop ranks=1 from=0 to=100 >steps
    contains "$(script2evt <steps | findings)" 1,
    same "$(stream 'flags unrelated_ranks' "$(<steps)" | findings)" ''
}
