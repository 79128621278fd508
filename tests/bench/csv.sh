#!/usr/bin/env bash
# The CSV readers against the floor on as many events, and against pipit. $PIPIT_PYTHON is a Python that has it.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500
events=$(otf2-floor usual/traces.otf2 | cut -d ' ' -f 1)
calls=$((3700000 * SCALE))
limit=$(quotient $((5 * 2 * calls)) "$events") # five times the floor's time per event

for kind in pipit nsight; do
    csv-trace "$kind" "$calls" "$SEED" >"$kind.csv"
    compare "$kind CSV to a profile" "trace2evt $kind.csv | evt-match | evt-metrics" floor "$(floor usual)" "$limit"
done

if have pipit-python PIPIT_PYTHON; then
    THEIR_RUNS=1 compare 'pipit CSV to a profile' 'trace2evt pipit.csv | evt-match | evt-metrics' pipit \
        "$PIPIT_PYTHON -c 'import pipit; pipit.Trace.from_csv(\"pipit.csv\").flat_profile()'" 0.033
fi
rm pipit.csv nsight.csv
