#!/usr/bin/env bats
# The index: a part of a stored stream is read without the rest, and is what a full read gives.
load common

random_run() {
    awk -v "seed=$1" -f "$ROOT/tests/support/random-run.awk"
}

records() {
    evt-dump -q --sort time -f csv
}

# same_from_file_and_pipe FILE OPTION...
same_from_file_and_pipe() {
    # shellcheck disable=SC2002 # a pipe is read in full
    same "$(evt-filter -q "${@:2}" "$1" | records)" "$(cat "$1" | evt-filter -q "${@:2}" | records)"
}

# Four ranks with 100 blocks each, inside a call that has an attribute and after a counter's only reading.
long_run() {
    awk 'BEGIN {
        for (rank = 0; rank < 4; rank++) {
            print "location", rank, 0, "\n0 counter heap value=7\n0 enter main\nattribute deck=a.in"
            for (t = 0; t < 1000; t++)
                print t * 10, "enter step\n" t * 10 + 9, "leave step", t % 10 == 9 ? "\nflush" : ""
            print "10000 leave main"
        }
    }' | script2evt
}

@test "a window reads only its own blocks, and those that hold what is open at its start" {
    long_run >run.evt
    contains "$(evt-filter -v run.evt 2>&1 >/dev/null)" 'read 8,016 records'
    contains "$(evt-filter -v --time 5015ns:5025ns --rank 2 run.evt 2>&1 >window.evt)" 'read 43 records'
    same "$(evt-dump -f json window.evt | pick 'time_ns kind name')" \
        '5015 counter heap, 5015 resume main, 5015 attribute deck, 5015 resume step, 5019 leave step, 5020 enter step, 5025 cut step, 5025 cut main'
    contains "$(evt-filter -v --rank 3 run.evt 2>&1 >/dev/null)" 'read 2,004 records'
}

@test "random windows of random runs are the same through the index" {
    local seed window
    for seed in 1 2 3 4; do
        random_run "$seed" | script2evt | evt-match -q -o matched.evt
        random_run "$seed" | script2evt >unnumbered.evt
        random_run "$seed" | grep -v world | script2evt >calls.evt
        random_run "$seed" | grep -v world | awk 'NR % 97 || !/leave|enter/' | grep -v ^attr | script2evt >tangled.evt
        for window in "$((seed * 41))ns:$((seed * 47))ns" "$((seed * 90))ns:" ":$((seed * 30))ns"; do
            same_from_file_and_pipe matched.evt --time "$window"
            same_from_file_and_pipe matched.evt --time "$window" --branch f1 --rank 0
            same_from_file_and_pipe unnumbered.evt --time "$window" --thread 1
            same_from_file_and_pipe calls.evt --time "$window"
            same_from_file_and_pipe tangled.evt --time "$window"
        done
        same_from_file_and_pipe matched.evt --time 100ns:200ns --min-duration 20ns --rank 1
    done
}

@test "an index of several blocks is followed from its first" {
    awk 'BEGIN { for (t = 0; t < 9000; t++) print t, "instant tick\nflush" }' | script2evt >run.evt
    same "$(evt-filter --time 10ns:12ns run.evt | evt-dump -f json | pick time_ns)" '10, 11'
    contains "$(evt-filter -v --time 8000ns:8002ns run.evt 2>&1 >/dev/null)" 'read 5 records'
    evt-info run.evt >/dev/null
}

@test "a stream without an index is read in full" {
    same_from_file_and_pipe "$ROOT/tests/streams/version-1.evt" --time 3ns:12ns
    (($(evt-filter -q --time 3ns:12ns "$ROOT/tests/streams/version-1.evt" | records | wc -l) > 2))
}

@test "damage to the index, or to a block that is read, is refused" {
    long_run >run.evt
    local size offset
    size=$(stat -c %s run.evt)
    for offset in $((size - 58)) $((size - 200)) 200; do
        cp run.evt damaged.evt
        printf '\377' | dd of=damaged.evt bs=1 seek="$offset" conv=notrunc status=none
        fails 1 'damaged stream' evt-filter --time 0:50ns damaged.evt
    done
}
