#!/usr/bin/env bats
# evt-filter.
load common

nested() {
    stream 'location 0 0; 0 enter main; 10 enter solve; attribute level=fine; 20 enter dot; 22 leave dot; flush' \
        '30 enter MPI_Send; 30 send world peer=1 bytes=8; 50 leave MPI_Send; 60 leave solve' \
        '70 enter dot; 80 leave dot; 85 send world peer=1 bytes=100; 100 leave main' \
        'location 1 0; 0 enter main; 40 leave main; location 1 1; 0 enter worker; 9 leave worker'
}

# left OPTION...: the regions of rank 0 that the filter leaves, with calls and exclusive time.
left() {
    nested | evt-filter --rank 0 "$@" | evt-metrics -f json --sort region | pick 'region calls exclusive_ns'
}

bytes_left() {
    nested | evt-filter "$@" | evt-comm -q -f json | pick bytes
}

@test "a window clips calls, which count where they start" {
    same "$(left --time 25ns:75ns)" 'MPI_Send 1 20, dot 1 5, main 0 10, solve 0 15'
    same "$(left --time :10ns)" 'main 1 10'
    same "$(left --time 0.08us:)" 'main 0 20'
}

@test "a call that a window resumes keeps its attributes" {
    same "$(nested | evt-filter --rank 0 --time 55ns:60ns | evt-metrics --group attribute=level -f json |
        pick 'attribute exclusive_ns')" 'fine 5, (none) 0'
}

@test "a window starts with the levels of its counters" {
    same "$(stream 'location 0 0; 0 counter heap value=3; 1 counter heap value=7; 9 counter heap value=1' |
        evt-filter --time 5ns: | evt-metrics --view memory -f json | pick 'peak peak_at_ns')" '7 5'
}

@test "records on an edge go with the call that ends there, wherever the blocks end" {
    for pause in '' flush; do
        stream 'location 0 0; 0 enter MPI_Send; 5 send world peer=1 bytes=1' "$pause" '5 leave MPI_Send' \
            '5 send world peer=1 bytes=2' "$pause" '5 enter b; 9 leave b' >run.evt
        same "$(evt-filter --time :5ns run.evt | evt-comm -f json | pick bytes)" 1
        same "$(evt-filter --time 5ns: run.evt | evt-comm -f json | pick bytes)" 2
    done
}

@test "each rank finds its own window between regions" {
    stream 'location 0 0; 0 enter MPI_Init; 10 leave MPI_Init; 10 enter a; 50 leave a; 50 enter MPI_Finalize' \
        '60 leave MPI_Finalize; location 1 0; 0 enter MPI_Init; 20 leave MPI_Init; 20 enter a; 45 leave a' \
        '45 enter MPI_Finalize; 60 leave MPI_Finalize; location 2 0; 0 enter a; 60 leave a' >run.evt
    same "$(evt-filter --after MPI_Init --before MPI_Finalize <run.evt | evt-metrics --by rank -f json |
        pick 'rank region exclusive_ns')" '0 a 40, 1 a 25, 2 a 40'
    same "$(evt-filter --rank 1 --since a --through MPI_Finalize run.evt | evt-metrics -f json | pick 'region calls')" \
        'a 1, MPI_Finalize 1'
    fails 1 "cannot start at 'MPI_init'" evt-filter --after MPI_init run.evt
    stream 'location 0 0; 0 enter MPI_Init(); 5 leave MPI_Init(); 6 enter solve; 9 leave solve' >tau.evt
    same "$(evt-filter --after MPI_Init tau.evt | evt-metrics -f json | jq -r '.[0].region')" solve
    same "$(evt-filter --region 'MPI_Init|MPI_Send' tau.evt | evt-metrics -f json | jq -r '.[].region')" 'MPI_Init()'
    fails 1 'cannot start at' evt-filter --after =MPI_Init tau.evt
}

@test "ranks and threads that go are gone from the means too" {
    same "$(nested | evt-filter --rank 1- --thread 0 | evt-metrics -f json | pick 'region rank_mean_ns')" 'main 40'
}

@test "regions by name, expression or class" {
    same "$(left --region dot --region 'MPI_(Send|Recv)')" 'MPI_Send 1 20, dot 2 12'
    same "$(left --region ^so)" 'solve 1 50'
    same "$(left --class mpi)" 'MPI_Send 1 20'
    stream 'location 0 0; 0 enter "f(int*)"; 1 leave "f(int*)"; 1 enter a[]; 2 leave a[]; 2 enter b; 3 leave b' >run.evt
    same "$(evt-filter --region 'f(int*)' --region '=a[]' run.evt | evt-metrics -f json | pick region)" 'a[], f(int*)'
}

@test "the time and the messages of an excluded call go to its caller" {
    same "$(left --exclude solve --exclude-class mpi)" 'dot 2 12, main 1 88'
    same "$(bytes_left --exclude-class mpi)" 108
}

@test "a branch becomes a root, and keeps only its own messages" {
    same "$(left --branch solve)" 'MPI_Send 1 20, dot 1 2, solve 1 28'
    same "$(left --branch solve --region dot)" 'dot 1 2'
    same "$(bytes_left --branch solve)" 8
}

@test "depth counts the calls that are left" {
    same "$(left --depth 2)" 'dot 1 10, main 1 40, solve 1 50'
    same "$(left --exclude main --depth 1)" 'dot 1 10, solve 1 50'
}

@test "a minimum duration judges whole calls, also across blocks and windows" {
    same "$(left --min-duration 20ns)" 'MPI_Send 1 20, main 1 50, solve 1 30'
    same "$(left --min-duration 51ns)" 'main 1 100'
    same "$(left --min-duration 50ns --time 58ns:)" 'main 0 40, solve 0 2'
}

@test "samples lose the regions that go" {
    same "$(stream 'location 0 0; 0 sample main/f/g period=5; 5 sample main/h period=5' |
        evt-filter --branch f --exclude g | evt-metrics -f json | pick 'region samples')" 'f 1'
}

@test "a profile is cut by path, and has no time to cut" {
    stream 'flags profile; location 0 0; 0 row main calls=1; 0 row_value - present=3 inclusive=100 exclusive=40' \
        '0 row main/f calls=2; 0 row_value - present=3 inclusive=60 exclusive=35' \
        '0 row main/f/g calls=3; 0 row_value - present=3 inclusive=25 exclusive=25' >profile.evt
    same "$(evt-filter --exclude f profile.evt | evt-metrics -f json | pick 'region calls inclusive_ns exclusive_ns')" \
        'main 1 100 75, g 3 25 25'
    fails 1 'needs a timeline' evt-filter --time 0:1s profile.evt
}

@test "a selection that matches nothing says so" {
    nested >run.evt
    fails 0 "no region matches 'MPI'" evt-filter --region MPI run.evt
    fails 0 'for any text' evt-filter --region 'MPI_*' run.evt
    fails 0 'no rank 7' evt-filter --rank 0,7 run.evt
    fails 0 'no region is of class copy' evt-filter --class copy run.evt
    fails 0 'the trace runs from 0 ns to 100 ns' evt-filter --time 1s:2s run.evt
    fails 0 'matches no calls' evt-filter --min-duration 1s run.evt
    same "$(evt-filter --region dot --rank 0 --time 0:1s run.evt 2>&1 >/dev/null)" ''
}

@test "bad options are usage errors that name them" {
    fails 2 "--region: '(' is not a regular expression" evt-filter --region '('
    fails 2 "'2' is not a time such as 1.5ms; the units are" evt-filter --time 2:3
    fails 2 "'2s' is not a window" evt-filter --time 2s
    fails 2 'does not end after it starts' evt-filter --time 3s:2s
    fails 2 "--rank: '3-1' is not" evt-filter --rank 3-1
    fails 2 "--rank: '1,,2' is not" evt-filter --rank 1,,2
    fails 2 "'gpu' is not one of: user, mpi" evt-filter --class mpi,gpu
    fails 2 "'-1s' is negative" evt-filter --min-duration=-1s
    fails 2 "already given by 'a'" evt-filter --since a --after b
}

@test "a cut stream fails and leaves no output" {
    nested | head -c -9 >cut.evt
    fails 1 'cut.evt: byte' evt-filter --time :5ns cut.evt -o out.evt
    [[ ! -e out.evt ]]
}
