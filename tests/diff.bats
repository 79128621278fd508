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
    same "$(evt-cct -f evt run.evt | evt-diff --fail-over 0 -f json run.evt - | pick difference_ns)" '0, 0, 0'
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
