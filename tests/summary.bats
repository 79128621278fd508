#!/usr/bin/env bats
# Large blocks have a summary, from which they are passed on or passed over without being decoded. Small ones have
# none, so they show what the results must be.
load common

# run_in_blocks SEED RECORDS: random calls, counters and sends on four ranks, in blocks of that many records. Now and
# then an outer call is left before an inner one, and some calls are never left.
run_in_blocks() {
    awk -v seed="$1" -v records="$2" 'BEGIN {
        srand(seed)
        print "flags numbered"
        for (rank = 0; rank < 4; rank++) {
            print "location", rank, 0, "sole"
            for (time = depth = 0; time < 3000; time++) {
                choice = rand()
                if (choice < 0.001) print time, "counter heat value=" time
                else if (choice < 0.02) print time, "send w peer=" 3 - rank, "sequence=" time + 1
                else if (depth < 3 || (choice < 0.5 && depth < 7)) print time, "enter", open[++depth] = "f" time % 23
                else if (choice < 0.9996) print time, "leave", open[depth--]
                else print time, "leave", open[depth - 1]
                if (choice > 0.5 && choice < 0.501) print "attribute at=" time
                if (time % records == records - 1) print "flush"
            }
        }
    }' | script2evt
}

# agree COMMAND...: it prints the same for large.evt and small.evt.
agree() {
    same "$("$@" large.evt)" "$("$@" small.evt)"
}

records_after() {
    "$@" | evt-dump -q --sort time -f csv
}

@test "matching, profiles and windows do not depend on the size of blocks" {
    for seed in 1 2 3 4; do
        run_in_blocks $seed 400 >large.evt
        run_in_blocks $seed 50 >small.evt
        agree records_after evt-match -q
        agree records_after evt-match -q -z
        agree evt-cct -q -f csv
        agree records_after evt-filter -q --time 2100ns:2500ns
        run_in_blocks $seed 400 | evt-match -q >large.evt
        run_in_blocks $seed 50 | evt-match -q >small.evt
        agree records_after evt-match -q
        agree records_after evt-filter -q --time 2100ns:2500ns
    done
}

@test "evt-match --strict sees a call that is never left, though it decodes no block" {
    awk 'BEGIN { print "flags numbered; 0 enter main"; for (t = 1; t < 999; t++) print t, "enter f;", t, "leave f" }' |
        script2evt >open.evt
    fails 1 "'main' is never left" evt-match --strict open.evt -o out.evt
}
