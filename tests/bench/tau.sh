#!/usr/bin/env bash
# The reader of TAU's traces against the floor on as many events, and evt2tau.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500
events=$(otf2-floor usual/traces.otf2 | cut -d ' ' -f 1)
ranks=8 calls=500 repeats=$((1200 * SCALE))

mkdir -p tau-trace
for ((rank = 0; rank < ranks; rank++)); do
    {
        printf '%s\n' '21 dynamic_trace_events' '60000 TRACER 0 "EV_INIT" none'
        seq 20 | sed 's/.*/& TAU_USER 0 "kernel & " EntryExit/'
    } >"tau-trace/events.$rank.edf"
    awk -v calls="$calls" -v seed="$((SEED + rank))" 'BEGIN {
        srand(seed)
        print 60000, 0, 0, 3, time = 0
        while (calls--) {
            print id = 1 + int(rand() * 20), 0, 0, 1, time += int(rand() * 5)
            print id, 0, 0, -1, time += int(rand() * 200)
        }
    }' | tau-records "$repeats" >"tau-trace/tautrace.$rank.0.0.trc"
done

limit=$(quotient $((5 * ranks * 2 * calls * repeats)) "$events") # five times the floor's time per event
compare 'TAU trace to a profile' 'trace2evt tau-trace | evt-match | evt-metrics' floor "$(floor usual)" "$limit"
compare 'evt2tau, stored' 'evt2tau --force -o usual.tau usual.evt' floor "$(floor usual)" 0.2
