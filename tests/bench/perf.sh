#!/usr/bin/env bash
# The text of perf script against FlameGraph's stackcollapse-perf.pl, and against the floor with a line as an event.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

awk -v samples=$((100000 * SCALE)) -v seed="$SEED" 'BEGIN {
    srand(seed)
    for (i = 0; i < samples; i++) {
        printf "solver %7d %5d.%06d:    1001001 cpu-clock: \n", 100 + i % 8, 5000 + i / 1000, i % 1000 * 1000
        branch = int(rand() * rand() * 2000)
        for (depth = 8 + branch % 16; depth > 0; depth--)
            printf "\t%16x solver::stage_%d_%d+0x%x (/usr/lib/libsolver.so)\n", 4096 * depth + branch, depth,
                (depth > 6 ? branch % (depth * 8) : 0), rand() * 256
        print ""
    }
}' >perf.txt

otf2_input usual 64 300 500
compare 'perf script' 'trace2evt perf.txt' floor "$(floor usual)" \
    "$(quotient $((3 * $(grep -c . perf.txt))) "$(otf2-floor usual/traces.otf2 | cut -d ' ' -f 1)")"
if have stackcollapse-perf.pl STACKCOLLAPSE_PERF; then
    THEIR_RUNS=1 compare 'perf script to a profile' 'trace2evt perf.txt | evt-metrics' stackcollapse-perf \
        "$STACKCOLLAPSE_PERF perf.txt" 0.2
fi
