#!/usr/bin/env bats
# evt-metrics: the flat profile, imbalance and the time profile.
load common

# Rank 1 never calls solve, and recurses in walk.
two_ranks() {
    stream 'region solve user solver.c libsolve; region step user solver.c libsolve' \
        'location 0 0; 0 enter main; 10 enter solve; 20 enter step; 50 leave step; 70 leave solve' \
        '70 enter MPI_Wait; 80 leave MPI_Wait; 100 leave main' \
        'location 1 0; 0 enter main; 10 enter walk; 20 enter walk; 25 leave walk; 30 leave walk; 60 leave main'
}

json() {
    evt-metrics -f json "$@"
}

@test "flat: the fixed columns, with recursion counted once" {
    same "$(two_ranks | json | pick 'region calls inclusive_ns exclusive_ns min_visit_ns mean_visit_ns max_visit_ns')" \
        'main 2 160 70 60 80 100, solve 1 60 30 60 60 60, step 1 30 30 30 30 30, walk 2 20 20 5 12.5 20, MPI_Wait 1 10 10 10 10 10'
}

@test "flat: ranks that never made the call count as 0" {
    same "$(two_ranks | json --top 2 | pick 'region rank_min_ns rank_mean_ns rank_max_ns ranks rank_min_calls')" \
        'main 30 35 40 2 1, solve 0 15 30 1 0'
    same "$(two_ranks | json --inclusive --top 2 | pick 'rank_max_ns share')" '100 1, 60 0.375'
}

@test "flat: a rank's threads add up, in whatever order the locations come" {
    same "$(stream 'location 0 0; 0 enter a; 4 leave a; 4 enter b; 5 leave b; location 1 0; 0 enter b; 3 leave b' \
        'location 0 1; 0 enter b; 7 leave b' | json | pick 'region rank_min_ns rank_max_ns ranks')" 'b 3 8 2, a 0 4 1'
}

@test "flat: by rank and by thread, with shares of that place" {
    same "$(two_ranks | json --by rank | jq 'map(select(.region == "main"))' | pick 'rank exclusive_ns')" '0 30, 1 40'
    same "$(stream 'location 0 0; 0 enter a; 4 leave a; location 0 1; 0 enter a; 1 enter b; 4 leave b; 4 leave a' |
        json --by thread | pick 'thread region share')" '0 a 1, 1 b 0.75, 1 a 0.25'
}

@test "flat: a group's inclusive time counts its nested regions once" {
    same "$(two_ranks | json --group file | pick 'file calls inclusive_ns exclusive_ns')" \
        '(unknown) 5 160 100, solver.c 2 60 60'
    same "$(two_ranks | json --group module | pick module)" '(unknown), libsolve'
    same "$(two_ranks | json --group class | pick 'class inclusive_ns exclusive_ns')" 'user 160 150, mpi 10 10'
}

@test "flat: an attribute holds for the calls inside its call" {
    stream 'location 0 0; 0 enter main; 10 enter parse; attribute file=a.c; 12 enter lex; 15 leave lex; flush' \
        '20 enter parse; attribute file=7; 25 leave parse; 40 leave parse; 100 leave main' >run.evt
    same "$(json --group attribute=file run.evt | pick 'attribute calls inclusive_ns exclusive_ns')" \
        '(none) 1 100 70, a.c 1 30 25, 7 1 5 5'
    fails 2 "no call attribute 'flie'; it has file" evt-metrics --group attribute=flie run.evt
}

@test "flat: summary regions, GPU streams and lanes keep their rows and stay out of the shares" {
    same "$(stream 'region Total summary; region k gpu_kernel; location 0 0; 0 enter a; 10 leave a' \
        'location 0 1; 0 enter Total; 90 leave Total; location 0 2 gpu; 0 enter k; 30 leave k' \
        'location 0 0 lane; 0 enter late; 20 leave late' | json | pick 'region exclusive_ns share gpu_share')" \
        'k 30 null 1, late 20 null null, a 10 1 null, Total 90 null null'
}

@test "flat: an annotation's copy on a GPU stream is not added to the host's calls" {
    printf '%s' '[{"ph": "X", "cat": "user_annotation", "name": "forward", "pid": 1, "tid": 1, "ts": 0, "dur": 10},
        {"ph": "X", "cat": "gpu_user_annotation", "name": "forward", "pid": 0, "tid": 7, "ts": 5, "dur": 30},
        {"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 6, "dur": 20}]' >trace.json
    same "$(trace2evt trace.json | json --percentiles | pick 'region calls inclusive_ns p99_ns')" 'k 1 20000 20000, forward 1 10000 10000'
}

@test "imbalance: none is claimed between processes that may be unrelated" {
    stream 'flags unrelated_ranks; location 0 0; 0 enter a; 9 leave a; location 1 0; 0 enter a; 1 leave a' >run.evt
    same "$(json --view imbalance run.evt 2>said | jq length)" 0
    contains "$(<said)" 'does not say that its processes are ranks'
}

@test "flat: counters are inclusive and exclusive, and can be the measure" {
    stream 'counter cycles total at_calls; location 0 0; 0 counter cycles value=100; 0 enter main' \
        '8 counter cycles value=110; 8 enter f; 9 counter cycles value=150; 9 leave f' \
        '10 counter cycles value=150; 10 leave main' >run.evt
    same "$(json run.evt | pick 'region cycles_inclusive cycles_exclusive')" 'main 50 10, f 40 40'
    same "$(json --metric cycles run.evt | pick 'region rank_max share')" 'f 40 0.8, main 10 0.2'
    fails 2 "no metric 'cylces'; it has calls, cycles, time" evt-metrics --metric cylces run.evt
}

@test "flat: samples by function and by module" {
    stream 'region main user a.c app; region f user a.c app; region exp user m.c libm; location 0 0' \
        '0 sample main/f/exp period=10; 10 sample main/f/exp period=10; 20 sample main/f/f period=5' >run.evt
    same "$(json run.evt | pick 'region calls samples sampled_inclusive_ns sampled_exclusive_ns share')" \
        'exp null 2 20 20 0.8, f null 1 25 5 0.2, main null 0 25 0 null'
    same "$(json --group module --metric samples run.evt | pick 'module samples sampled_inclusive_ns')" 'libm 2 20, app 1 25'
}

@test "flat: what a profile lacks is null, and a merged one keeps its range over ranks" {
    same "$(stream 'flags profile; location 0 0' \
        '0 row main calls=-1 child_calls=-1 min_visit=-1 max_visit=-1 merged_ranks=4' \
        '0 row_value - present=5 inclusive=400 rank_min=70 rank_max=130' |
        json | pick 'calls inclusive_ns mean_visit_ns rank_min_ns rank_mean_ns rank_max_ns')" 'null 400 null 70 100 130'
}

@test "imbalance: work on one rank of two scores 2" {
    same "$(two_ranks | json --view imbalance | pick 'region imbalance gain_ns top_ranks')" \
        'solve 2 15 [0], step 2 15 [0], walk 2 10 [1], main 1.1428571428571428 5 [1,0], MPI_Wait 2 null null'
}

@test "imbalance: one rank points to threads, which can be compared" {
    stream 'location 0 0; 0 enter a; 10 leave a; location 0 1; 0 enter a; 30 leave a' >run.evt
    fails 0 '--by thread compares its threads' evt-metrics --view imbalance run.evt
    same "$(json --view imbalance --by thread run.evt | pick 'imbalance top_threads')" '1.5 [1,0]'
}

@test "time: calls are clipped to bins, and the rest is idle" {
    same "$(two_ranks | json --view time --bins 2 | pick 'bin start_ns end_ns region exclusive_ns share')" \
        '0 0 50 main 40 0.4, 0 0 50 step 30 0.3, 0 0 50 walk 20 0.2, 0 0 50 solve 10 0.1, 1 50 100 main 30 0.3, 1 50 100 solve 20 0.2, 1 50 100 MPI_Wait 10 0.1, 1 50 100 (idle) 40 0.4'
}

@test "time: GPU streams add rows but no idle time" {
    same "$(stream 'region k gpu_kernel; location 0 0; -10 enter a; 10 leave a; location 0 1 gpu; 0 enter k; 5 leave k' |
        json --view time --bins 2 | pick 'start_ns region share gpu_share')" '-10 a 1 null, 0 a 1 null, 0 k null 0.5'
}

@test "time: more bins than nanoseconds, and a run of no length" {
    same "$(stream 'location 0 0; 0 enter a; 2 leave a' | json --view time --bins 5 | pick 'bin exclusive_ns')" '2 1, 4 1'
    stream 'location 0 0; 5 enter a; 5 leave a' >run.evt
    fails 0 'no calls that take time' evt-metrics --view time run.evt
}

@test "pictures name the regions, escaped" {
    stream 'location 0 0; 0 enter "a<b>"; 9 leave "a<b>"; location 1 0; 0 enter "a<b>"; 3 leave "a<b>"' >run.evt
    contains "$(evt-metrics --view time -f svg run.evt)" 'a&#60;b&#62;'
    contains "$(evt-metrics --view imbalance -f svg run.evt)" 'a&#60;b&#62;'
    contains "$(evt-metrics --view time --bins 3 run.evt)" 'a<b> █'
}

@test "usage errors name the choices" {
    two_ranks >run.evt
    fails 2 "'flta' is not one of: flat, imbalance, calls, idle" evt-metrics --view flta run.evt
    fails 2 "'node' is not one of: rank, thread" evt-metrics --by node run.evt
    fails 2 "'x' is not one of: region, site, class" evt-metrics --group x run.evt
    fails 2 "'class' is not one of: region, file" evt-metrics --view io --group class run.evt
    fails 2 '--bins does not apply to the flat view' evt-metrics --bins 3 run.evt
    fails 2 '100000 is the most' evt-metrics --view time --bins 2000000000 run.evt
    fails 2 'the idle view has no picture' evt-metrics --view idle -f svg run.evt
}

@test "every view refuses a cut stream and prints nothing" {
    two_ranks | head -c -9 >cut.evt
    for view in flat imbalance idle time loops io memory gpu openmp; do
        run --separate-stderr -1 evt-metrics --view "$view" cut.evt
        # shellcheck disable=SC2154 # run sets it
        contains "$stderr" 'without its end mark'
        same "$output" ''
    done
}

@test "a rank's spread takes in threads that end far apart, among more sums than memory holds" {
    for location in '0 0' {1..49}' 0' '0 1'; do
        echo "location $location"
        seq 6000 | awk '{ print $1 * 10, "enter f" $1; print $1 * 10 + 3, "leave f" $1 }'
    done | script2evt >in.evt
    same "$(evt-metrics -f csv in.evt | cut -d , -f 10-15 | sort -u | paste -s -d ' ')" \
        '3,3.06,6,50,1,2 rank_min_ns,rank_mean_ns,rank_max_ns,ranks,rank_min_calls,rank_max_calls'
    TMPDIR=$PWD/none run evt-metrics --top 1 in.evt
    same "$status" 1
}

@test "threads that share one tree of many regions, and rows that wait on disk, give the same results" {
    shape-stream many-regions 600000 1 >in.evt
    for job in 'evt-cct' 'evt-metrics --view '{flat,'flat --by rank','time --by rank','idle'}; do
        $job -f csv -j 1 in.evt >alone.csv
        $job -f csv -j 4 in.evt | cmp - alone.csv
    done
    same "$(evt-metrics --by rank -f csv in.evt | sed 1d | cut -d , -f 1 | uniq | paste -s -d ' ')" '0 1 2 3 4 5 6 7'
    same "$(evt-metrics --by rank -f json in.evt | jq 'map(.calls) | add')" \
        "$(evt-cct -f json in.evt | jq 'map(.calls) | add')"
}
