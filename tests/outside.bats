#!/usr/bin/env bats
# The computation between MPI calls, as a row of every profile, tree and comparison.
load common

regions='region MPI_Init mpi "" "" "main at a.c:3"; region MPI_Send mpi "" "" "step at a.c:12"
    region MPI_Barrier mpi "" "" "step at a.c:14"; region MPI_Finalize mpi "" "" "main at a.c:20"'

# rank_of RANK WORK: it computes for 10 before its send, for WORK after it, and for 5 after a barrier that ends at 200.
rank_of() {
    echo "location $1 0; 0 enter MPI_Init; 50 leave MPI_Init; flush; 60 enter MPI_Send; 62 leave MPI_Send"
    echo "$((62 + $2)) enter MPI_Barrier; 200 leave MPI_Barrier; 205 enter MPI_Finalize; 300 leave MPI_Finalize"
}

uneven_run() {
    stream "$regions" "$(rank_of 0 20; rank_of 1 20; rank_of 2 110)"
}

outside() {
    jq 'map(select(.region == "(outside calls)"))' | pick "$1"
}

@test "it is a row of class user, so that a thread's times add up to its span" {
    uneven_run >run.evt
    same "$(evt-metrics -f json run.evt | outside 'class calls inclusive_ns exclusive_ns rank_max_ns')" 'user null 195 195 125'
    same "$(evt-metrics --by rank -f json run.evt | jq -c 'group_by(.rank) | map(map(.exclusive_ns) | add)')" '[300,300,300]'
    same "$(evt-metrics --group class -f json run.evt | pick 'class exclusive_ns')" 'mpi 705, user 195'
}

@test "it is split by the calls before and after it, in a stored profile too" {
    uneven_run >run.evt
    evt-cct -f evt -o profile.evt run.evt
    local sites='a.c:12 -> a.c:14 150, a.c:3 -> a.c:12 30, a.c:14 -> a.c:20 15' input
    for input in run.evt profile.evt; do
        same "$(evt-metrics --group site -f json $input | outside 'site exclusive_ns')" "$sites"
        same "$(evt-cct -f json $input | outside 'site exclusive_ns')" "$sites"
        same "$(evt-diff --by site -f json run.evt $input | jq 'sort_by(-.new_ns)' | outside 'site new_ns')" \
            'a.c:12 -> a.c:14 50, a.c:3 -> a.c:12 10, a.c:14 -> a.c:20 5'
    done
    contains "$(evt-metrics --group site -f json run.evt | pick 'region site calls')" 'MPI_Send a.c:12 3'
    contains "$(evt-cct -f folded run.evt)" '(outside calls) a.c:12 -> a.c:14 150'
}

@test "imbalance names the rank that computes longest and its lines, and blames none that waits" {
    same "$(uneven_run | evt-metrics --view imbalance --top 2 -f json | pick 'region gain_ns culprits site')" \
        '(outside calls) 60 [2] a.c:12 -> a.c:14, MPI_Barrier null null null'
}

@test "equal work between different calls is no imbalance" {
    same "$(stream "$regions" 'location 0 0; 0 enter MPI_Init; 1 leave MPI_Init; 91 enter MPI_Send; 92 leave MPI_Send' \
        'location 1 0; 0 enter MPI_Init; 1 leave MPI_Init; 91 enter MPI_Barrier; 92 leave MPI_Barrier' |
        evt-metrics --view imbalance -f json | outside 'gain_ns culprits site')" '0 null null'
}

@test "efficiency comes from a stored profile as from the timeline" {
    uneven_run >run.evt
    same "$(evt-cct -f evt run.evt | evt-metrics --view efficiency -f json | pick 'load_balance runtime_ns mean_useful_ns')" \
        '0.52 155 65'
}

@test "time that was not recorded, and that of threads without MPI, is not counted" {
    stream 'location 0 0; 0 enter MPI_Send; 1 leave MPI_Send; 5 gap ends=0; flush; 50 instant mark; 90 gap ends=1' \
        '93 enter MPI_Send; 94 gap ends=0; 95 leave MPI_Send; 200 gap ends=1; 210 instant mark' \
        'location 0 1; 0 enter work; 1 leave work; 100 enter work; 101 leave work' >run.evt
    same "$(evt-metrics -f json run.evt | outside 'exclusive_ns')" 17
}

@test "a pause inside a call is not its own time" {
    stream '0 enter main; 10 gap ends=0; 20 enter a; flush; 30 leave a; 80 gap ends=1; 90 enter a; 95 leave a; 100 leave main' >run.evt
    same "$(evt-metrics -f json run.evt | pick 'region inclusive_ns exclusive_ns')" 'main 100 25, a 15 5'
    same "$(evt-cct -f evt run.evt | evt-metrics -f json | pick 'region inclusive_ns exclusive_ns')" 'main 100 25, a 15 5'
    same "$(evt-metrics --view time --bins 1 -f json run.evt | pick 'region exclusive_ns')" 'main 25, a 5'
}

@test "windows add up to the whole, and a filter that chooses calls has no such row" {
    uneven_run >run.evt
    local window parts=()
    for window in :55ns 55ns:90ns 90ns:120ns 120ns:; do
        parts+=("$(evt-filter --time "$window" run.evt | evt-metrics -f json | outside exclusive_ns)")
    done
    same "${parts[*]}" '15 83 30 67'
    same "$(evt-filter --region MPI_Send run.evt | evt-metrics -f json | pick region)" MPI_Send
}

@test "counters grow in it" {
    stream 'counter ops total at_calls; 0 counter ops value=5; 0 enter MPI_Send; 1 counter ops value=6; 1 leave MPI_Send' \
        '9 counter ops value=46; flush; 9 enter MPI_Send; 10 counter ops value=48; 10 leave MPI_Send' >run.evt
    same "$(evt-metrics -f json run.evt | pick 'region ops_exclusive')" '(outside calls) 40, MPI_Send 3'
    same "$(evt-cct -f evt run.evt | evt-cct --metric ops -f json | pick 'region exclusive')" '(outside calls) 40, MPI_Send 3'
}

@test "call stacks become nodes of the tree" {
    stream 'region MPI_Send mpi "" "" "halo at a.c:5
step at a.c:12
main at a.c:30
_start at a+0x10"' \
        'region MPI_Barrier mpi "" "" "step at a.c:14
main at a.c:30
_start at a+0x10"' \
        '0 enter MPI_Send; 2 leave MPI_Send; 12 enter MPI_Barrier; 15 leave MPI_Barrier' >run.evt
    local tree='main 15 0, main/step 15 0, main/step/(outside calls) 10 10, main/step/MPI_Barrier 3 3, '
    tree+='main/step/halo 2 0, main/step/halo/MPI_Send 2 2'
    same "$(evt-cct -f json run.evt | pick 'path inclusive_ns exclusive_ns')" "$tree"
    same "$(evt-cct -f evt run.evt | evt-cct -f json | pick 'path inclusive_ns exclusive_ns')" "$tree"
}
