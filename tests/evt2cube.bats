#!/usr/bin/env bats
# evt2cube. Its files are read back by trace2evt, whose tests hold it to files made without our code.
load common

# Rank 1 waits 40 ns for a message. Rank 0 then waits 20 ns at a barrier, and rank 1 waits 5 ns in MPI_Finalize.
late_sender() {
    stream 'location 0 0 host=a; 0 enter main; 0 enter work; 50 leave work' \
        '50 enter MPI_Send; 50 send world peer=1 bytes=8; 52 leave MPI_Send' \
        '52 enter MPI_Barrier; 74 leave MPI_Barrier; 85 enter MPI_Finalize; 90 leave MPI_Finalize; 90 leave main' \
        'location 1 0 host=b; 0 enter main; 10 enter halo; 10 enter MPI_Recv; 55 receive world peer=0 bytes=8' \
        '55 leave MPI_Recv; 55 leave halo; 55 enter work; 72 leave work' \
        '72 enter MPI_Barrier; 74 leave MPI_Barrier; 80 enter MPI_Finalize; 89 leave MPI_Finalize; 89 leave main'
}

# nanoseconds METRIC: where a.cubex has it, as "RANK REGION TIME".
nanoseconds() {
    trace2evt a.cubex | evt-metrics --by rank -f json | jq --arg column "$1_exclusive" \
        'map(.time = (.[$column] // 0) * 1e9 | .time |= round | select(.time > 0)) | sort_by(.rank, .region)' |
        pick 'rank region time'
}

anchor() {
    tar -xOf a.cubex anchor.xml | xmllint --xpath "$1" - | paste -s -d ' '
}

@test "waits and the critical path lie on the calls and ranks that have them" {
    late_sender | evt2cube -q -o a.cubex
    same "$(nanoseconds mpi_latesender)" '1 MPI_Recv 40'
    same "$(nanoseconds mpi_barrier_wait)" '0 MPI_Barrier 20'
    same "$(nanoseconds mpi_finalize_wait)" '1 MPI_Finalize 5'
    same "$(nanoseconds critical_path)" '0 MPI_Barrier 2, 0 MPI_Finalize 5, 0 main 11, 0 work 50, 1 MPI_Recv 5, 1 work 17'
    late_sender | evt2cube --no-waits -o a.cubex
    same "$(anchor '//uniq_name/text()')" 'visits time min_time max_time'
}

@test "the profile reads back, and the file does not depend on the jobs" {
    "$BUILD/examples/ring-trace" ring 6 5 4 1 >/dev/null
    trace2evt ring -o in.evt
    evt2cube -j 1 in.evt -o a.cubex
    same_content <(evt2cube -j 3 <in.evt | od -c) <(od -c a.cubex)
    columns='rank region class calls inclusive_ns exclusive_ns min_visit_ns max_visit_ns'
    rows() { evt-metrics --by rank -f json | jq 'map(select(.calls > 0))' | pick "$columns"; }
    same "$(trace2evt a.cubex | rows)" "$(rows <in.evt)"
    same "$(trace2evt a.cubex | evt-diff -q --by path -f json in.evt - | jq -c 'map(.difference_ns) | unique')" '[0]'
}

@test "there is one root of each kind, and locations are numbered in the order of the document" {
    stream 'location 0 0 host=a; 0 enter f; 1 leave f; 1 enter g; 2 leave g' 'location 1 0 host=b; 0 enter f; 2 leave f' \
        'location 2 0 host=a; 0 enter f; 3 leave f' | evt2cube -o a.cubex
    same "$(anchor 'count(/cube/program/cnode | /cube/system/systemtreenode)')" 2
    same "$(anchor '//locationgroup/rank/text()')" '0 2 1'
    same "$(anchor '//location/@Id' | tr -dc 0-9)" 012
    same "$(tar -xOf a.cubex 1.data | od -An -j 10 -N 24 -t f8 | xargs)" '2e-09 3e-09 2e-09'
}

@test "names stay text, and counters get names that Cube allows" {
    stream 'location 0 0; counter time total at_calls; counter "L1 <miss>" total at_calls' \
        '0 counter time value=0; 0 counter "L1 <miss>" value=0; 0 enter "a<b>&c"' \
        '5 counter time value=7; 5 counter "L1 <miss>" value=1.5; 5 leave "a<b>&c"' | evt2cube -o a.cubex
    contains "$(tar -xOf a.cubex anchor.xml)" '<name>a&lt;b&gt;&amp;c</name>'
    same "$(trace2evt a.cubex | evt-metrics -f json | pick 'region exclusive_ns L1__miss__exclusive time_5_exclusive')" \
        'a<b>&c 5 1.5 7'
}

@test "recorded call stacks and samples become call paths" {
    stream 'location 0 0; 0 sample main/solve period=10; 10 sample main period=5' | evt2cube -o a.cubex
    same "$(trace2evt a.cubex | evt-cct -f json | pick 'path inclusive_ns')" 'main 15, main/solve 10'
    stream $'location 0 0; region put user "" "" "halo at a.c:1\nmain at a.c:9\n_start"; 0 enter put; 4 leave put' | evt2cube -o a.cubex
    same "$(trace2evt a.cubex | evt-cct -f json | pick 'path inclusive_ns')" 'main 4, main/halo 4, main/halo/put 4'
}

@test "what is left out or doubtful is said, and a partial stream stays partial" {
    stream 'flags partial; location 0 0; 0 enter f; 9 leave f; location 0 0 lane; 1 enter job; 5 leave job' >in.evt
    contains "$(evt2cube in.evt -o a.cubex 2>&1)" 'dropped asynchronous intervals: 1'
    contains "$(trace2evt a.cubex 2>&1 >/dev/null)" partial
    stream 'flags unaligned; location 0 0; 0 enter MPI_Barrier; 9 leave MPI_Barrier' >in.evt
    contains "$(evt2cube in.evt -o a.cubex 2>&1)" 'no common clock'
    stream 'flags matched' >in.evt
    fails 1 'the stream has no threads' evt2cube in.evt -o none.cubex
    [[ ! -e none.cubex ]]
}

@test "it replaces its own output, and not a profile that was measured" {
    late_sender >in.evt
    evt2cube -q in.evt -o a.cubex
    evt2cube -q in.evt -o a.cubex
    python3 "$ROOT/tests/support/cube.py" profile.cubex
    cp profile.cubex kept
    fails 2 profile.cubex evt2cube in.evt -o profile.cubex
    cmp kept profile.cubex
}
