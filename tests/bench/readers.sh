#!/usr/bin/env bash
# The readers of mpitrace, Vapro, HPCToolkit and Projections: 200 MB of each against the floor,
# and a small run against pipit. PIPIT_PYTHON names a Python that has it.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500
floor_events=$(otf2-floor usual/traces.otf2 | cut -d ' ' -f 1)

# against_floor FORMAT STEPS: the limit is five times the floor's time per event.
against_floor() {
    local events
    events=$(foreign-trace "$1" "$1" 16 $(($2 * SCALE)) "$SEED")
    compare "$1 to a profile, $((events / 1000000)) M events" "trace2evt $1 | evt-match | evt-metrics" \
        floor "$(floor usual)" "$(quotient $((5 * events)) "$floor_events")"
    rm -r "$1"
}

# against_pipit_reader FORMAT
against_pipit_reader() {
    foreign-trace "$1" "$1" 4 20000 "$SEED" >/dev/null
    [[ $1 != projections ]] || gzip "$1"/*.log # the only form that pipit reads
    THEIR_RUNS=1 compare "$1, small" "trace2evt $1 | evt-match | evt-metrics" pipit \
        "$PIPIT_PYTHON -c 'import pipit; pipit.Trace.from_$1(\"$1\").flat_profile()'" 0.033
    rm -r "$1"
}

against_floor mpitrace 140000
against_floor vapro 80000
against_floor hpctoolkit 370000
against_floor projections 105000
if have pipit-python PIPIT_PYTHON; then
    against_pipit_reader hpctoolkit
    against_pipit_reader projections
fi
