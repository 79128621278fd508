#!/usr/bin/env bats
# evt-diff: two runs, many runs, and the threshold.
load common

# run_of RANKS SOLVE TINY [LAST]: each rank spends 1000 ns in main, and those times in solve and in the last region.
run_of() {
    local rank last=${4:-tiny}
    for ((rank = 0; rank < $1; rank++)); do
        echo "location $rank 0; 0 enter main; 1000 enter solve; $((1000 + $2)) leave solve"
        echo "$((1000 + $2)) enter $last; $((1000 + $2 + $3)) leave $last; $((1000 + $2 + $3)) leave main"
    done | script2evt
}

@test "two runs give differences and ratios, the largest first" {
    run_of 2 4000 10 >base.evt
    same "$(run_of 2 5000 5 other | evt-diff -f json base.evt - | pick 'region base_ns new_ns difference_ns ratio')" \
        'solve 4000 5000 1000 1.25, tiny 10 0 -10 0, other 0 5 5 null, main 1000 1000 0 1'
}

@test "by path, inclusive, and in calls" {
    run_of 1 4000 10 >base.evt
    run_of 1 3000 10 solve >new.evt
    same "$(evt-diff --by path --inclusive -f json base.evt new.evt | pick 'path difference_ns')" \
        'main -1000, main/solve -990, main/tiny -10'
    same "$(evt-diff --metric calls -f json base.evt new.evt | pick 'region base new')" 'solve 1 2, tiny 1 0, main 1 1'
}

@test "a run and its profile do not differ" {
    run_of 2 4000 10 >run.evt
    same "$(evt-cct -f evt run.evt | evt-diff --fail-over 0 -f json run.evt - | pick difference_ns)" '0, 0, 0, 0, 0'
}

@test "more runs give speed-up and efficiency" {
    run_of 1 7000 0 >one.evt
    run_of 2 3000 0 >two.evt
    run_of 4 1000 0 >four.evt
    same "$(evt-diff --top 4 -f json one.evt two.evt four.evt | pick 'region run ranks time_ns speedup efficiency')" \
        '(whole run) one.evt 1 8000 1 1, (whole run) two.evt 2 4000 2 1, (whole run) four.evt 4 2000 4 1, solve one.evt 1 7000 1 1'
    contains "$(evt-diff -f json one.evt two.evt four.evt | pick 'region ranks efficiency')" 'main 4 0.25'
    contains "$(evt-diff --scaling weak -f json one.evt four.evt | pick 'region ranks efficiency')" 'main 4 1'
    contains "$(evt-diff -f svg one.evt two.evt four.evt | xmllint --xpath 'string(/)' -)" 'four.evt (4 ranks)'
}

@test "--fail-over names what grew, after writing the table" {
    run_of 3 4000 10 >base.evt
    run_of 3 4401 10 >slower.evt
    fails 3 'slower.evt: solve grew by 10.0%, from 4.00 us to 4.40 us' evt-diff --fail-over 10 -o table base.evt slower.evt
    contains "$(<table)" solve
    run_of 3 4000 100 extra >more.evt
    fails 3 'extra is new' evt-diff --fail-over 10 base.evt more.evt
}

@test "growth up to the limit, and tiny regions, pass in silence" {
    run_of 3 4000 10 >base.evt
    run_of 3 4400 40 >new.evt
    same "$(evt-diff --fail-over 10 -o table base.evt new.evt 2>&1)" ''
    evt-diff --fail-over 10 base.evt new.evt >/dev/null
    fails 3 'tiny grew by 300.0%' evt-diff --fail-over 10 --min-share 0.5 base.evt new.evt
}

@test "bad input never passes the threshold" {
    run_of 1 4000 10 >base.evt
    stream '0 instant mark' >empty.evt
    head -c -9 base.evt >cut.evt
    fails 1 'empty.evt: holds no calls' evt-diff --fail-over 10 base.evt empty.evt
    fails 1 'cut.evt: byte' evt-diff --fail-over 10 base.evt cut.evt
    fails 2 'at least two streams' evt-diff base.evt
    fails 2 'only one stream' evt-diff - -
    fails 2 'calls' evt-diff --metric cycles base.evt base.evt
}

# mpi_run INIT WORK WAIT: one rank, which computes between MPI_Init and a barrier.
mpi_run() {
    local end=$(($1 + $2 + $3))
    stream "0 enter MPI_Init; $1 leave MPI_Init; $(($1 + $2)) enter MPI_Barrier; $end leave MPI_Barrier" \
        "$end enter MPI_Finalize; $((end + $1)) leave MPI_Finalize"
}

verdicts() {
    { evt-diff -f json "$@" 2>/dev/null || [[ $? == 3 ]]; } | pick 'region verdict'
}

@test "the run time is judged, also against a stored profile" {
    local seconds
    for seconds in 1 5; do
        printf '%s\n' 'Timestamp (s),Event Type,Name,Process' 0,Enter,MPI_Init,0 0.1,Leave,MPI_Init,0 \
            "$seconds,Enter,MPI_Finalize,0" "$seconds.1,Leave,MPI_Finalize,0" | trace2evt -o "$seconds.evt"
    done
    fails 3 'the run time grew by 444.4%, from 900 ms to 4.90 s' evt-diff --fail-over 10 1.evt 5.evt
    stream '0 enter a; 10 leave a; 90 enter a; 100 leave a' | evt-cct -f evt -o base.evt
    stream '0 enter a; 10 leave a; 190 enter a; 200 leave a' | evt-cct -f evt -o new.evt
    same "$(verdicts --fail-over 10 base.evt new.evt)" '(whole run) fail, (total) pass, a pass'
}

@test "set-up and waiting fail no run on their own" {
    mpi_run 100 1000 50 >base.evt
    mpi_run 900 1000 100 >new.evt
    evt-diff --fail-over 10 base.evt new.evt >/dev/null
    same "$(verdicts --fail-over 10 base.evt new.evt)" \
        '(whole run) pass, (total) pass, MPI_Finalize ignored, MPI_Init ignored, MPI_Barrier ignored, (outside calls) pass'
    mpi_run 100 1000 500 >late.evt
    fails 3 'the run time grew' evt-diff --fail-over 10 base.evt late.evt
}

@test "--noise judges against the spread of equal runs" {
    local work
    for work in 950 1000 1050 1120 1300; do mpi_run 100 "$work" 50 >"$work.evt"; done
    fails 3 'grew by 12.0%' evt-diff --fail-over 10 1000.evt 1120.evt
    same "$(evt-diff --fail-over 10 --noise 950.evt --noise 1050.evt --top 2 -f json 1000.evt 1120.evt | pick 'limit_ns verdict')" \
        '1250 pass, 1200 pass'
    fails 3 '(outside calls) grew by 30.0%' evt-diff --noise 950.evt --noise 1050.evt 1000.evt 1300.evt
    mpi_run 100 700 350 >waits.evt
    fails 3 'MPI_Barrier grew' evt-diff --noise 950.evt --noise 1050.evt 1000.evt waits.evt
    run_of 2 1000 0 >other.evt
    fails 1 'other.evt has 2 ranks' evt-diff --noise other.evt 1000.evt 1120.evt
}

@test "a profile without the run time is judged by its regions, and says so" {
    stream 'flags profile; 0 row MPI_Barrier form=path calls=1 min_visit=-1; 0 row_value - present=2 exclusive=50' >old.evt
    mpi_run 100 1000 50 >new.evt
    contains "$(evt-diff --fail-over 10 old.evt new.evt 2>&1)" 'old.evt does not keep its run time'
}

@test "the scaling table has POP's factors" {
    mpi_run 10 1000 200 >one.evt
    stream 'location 0 0; 0 enter MPI_Init; 10 leave MPI_Init; 810 enter MPI_Finalize; 820 leave MPI_Finalize' \
        'location 1 0; 0 enter MPI_Init; 10 leave MPI_Init; 460 enter MPI_Barrier; 810 leave MPI_Barrier' \
        '810 enter MPI_Finalize; 820 leave MPI_Finalize' >two.evt
    same "$(evt-diff --scaling strong --top 2 -f json one.evt - <two.evt | jq '.[1:]' |
        pick 'efficiency load_balance communication_efficiency computation_scaling global_efficiency')" '0.75 0.78125 1 0.8 0.625'
}

@test "a baseline hides home folders that are sorted into numbered groups" {
    stream 'location 0 0; 0 enter /g/g92/ann/a.c; 1 leave /g/g92/ann/a.c; 2 enter src/g/g0/bob/b.c; 5 leave src/g/g0/bob/b.c' |
        evt-cct -f evt -o baseline.evt
    same "$(evt-metrics -f json baseline.evt | jq -c 'map(.region)')" '["src/~/b.c","~/a.c"]'
}

@test "the gate does not pass a partial run against a whole one" {
    local calls='location 0 0; 0 enter a; 5 leave a'
    stream "$calls" >whole.evt
    stream 'flags partial' "$calls" >partial.evt
    fails 1 'partial.evt: is partial and whole.evt is not' evt-diff --fail-over 10 whole.evt partial.evt
    evt-diff --fail-over 10 partial.evt partial.evt
    evt-diff whole.evt partial.evt
}

@test "a baseline has no home paths, host names or command lines, and still compares" {
    printf '%s' '{"host_name": "node17.example.org", "command": "train --token s3cret", "traceEvents": [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "python train.py --token s3cret"}},
        {"ph": "X", "name": "/home/ann/train.py(3): main", "pid": 1, "tid": 1, "ts": 0, "dur": 9},
        {"ph": "X", "name": "src/home/ann/a.c", "pid": 1, "tid": 1, "ts": 5, "dur": 1},
        {"ph": "X", "name": "load [{/srv/people/ann/io.c}]", "pid": 1, "tid": 1, "ts": 1, "dur": 2}]}' >trace.json
    export HOME=/srv/people/ann
    trace2evt --rename s/s3cret/x/ -o run.evt trace.json
    grep -qa s3cret run.evt
    evt-cct -f evt -o baseline.evt run.evt
    run -1 grep -aE 'ann/|node17|s3cret' baseline.evt
    same "$(evt-metrics -f json baseline.evt | jq -c "map(.region)")" '["~/train.py(3): main","load [{~/io.c}]","src/~/a.c"]'
    same "$(evt-diff -f json baseline.evt run.evt | pick difference_ns)" '0, 0, 0'
}
