#!/usr/bin/env bash
# The Perfetto reader against the floor, where the limit is three times its time per event, and against Perfetto's
# own importer. PERFETTO_SQL names the command that tests/viewers.bats describes.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# sdk_trace STEPS: eight threads take turns, each on its own sequence with interned names, as with Perfetto's SDK.
# A step has 64 events.
sdk_trace() {
    awk -v steps="$1" -v seed="$SEED" 'BEGIN {
        srand(seed)
        for (t = 1; t <= 8; t++) {
            print "1{10:" t " 13:1 59{58:64 11{11:" t "}} 6{1{1:6 2:0} 1{1:64 2:0 3:1}}} 1{60{1:" t " 4{1:1 2:" t "}}}"
            for (n = 1; n <= 50; n++) print "1{10:" t " 12{1{1:1 2\"app\"} 2{1:" n " 2\"function_" n "\"}}}"
        }
        for (step = 0; step < steps; step++) {
            for (e = 0; e < 64; e++)
                printf "1{8:%d 13:2 11{%s} 10:%d}\n", 1 + rand() * 5000,
                    e % 4 < 2 ? "9:1 3:1 10:" int(1 + rand() * 50) : "9:2", step % 8 + 1
        }
    }' | text2protobuf
}

otf2_input usual 64 300 500
floor_events=$(otf2-floor usual/traces.otf2 | cut -d ' ' -f 1)

evt2perfetto -q usual.evt -o own.pftrace
compare "evt2perfetto's output to a stream" 'trace2evt own.pftrace' floor "$(floor usual)" 3

steps=$((80000 * SCALE))
sdk_trace $steps >sdk.pftrace
compare "Perfetto's SDK to a stream, $((steps * 64 / 1000000)) M events" 'trace2evt sdk.pftrace' floor "$(floor usual)" \
    "$(quotient $((3 * steps * 64)) "$floor_events")"
if have perfetto-sql PERFETTO_SQL; then
    sdk_trace $((steps / 5)) >sdk.pftrace
    THEIR_RUNS=1 compare "Perfetto's SDK to a profile, small" 'trace2evt sdk.pftrace | evt-metrics' 'its importer' \
        "$PERFETTO_SQL sdk.pftrace 'select name, sum(dur) from slice group by name'"
fi
rm own.pftrace sdk.pftrace
