# The readers of mpitrace, Vapro, HPCToolkit and Projections: 200 MB of each against the floor on as many events,
# and a small run against pipit. PIPIT_PYTHON names a Python that has it.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

RANKS=16

# against_floor FORMAT STEPS
against_floor() {
    local events sample steps
    events=$(foreign-trace "$1" "$1" "$RANKS" $(($2 * SCALE)) "$SEED")
    ring-trace sample "$RANKS" 10 500 "$SEED" >/dev/null
    sample=$(trace2evt sample | evt-dump -f csv | wc -l)
    steps=$((10 * events / sample))
    ring-trace as-many "$RANKS" "$steps" 500 "$SEED" >/dev/null
    compare "$1, $((events / 1000000)) M events" "trace2evt $1 | evt-match | evt-metrics" floor "$(floor as-many)" 5
    rm -r "$1" sample as-many
}

# against_pipit FORMAT
against_pipit() {
    foreign-trace "$1" "$1" 4 20000 "$SEED" >/dev/null
    [[ $1 != projections ]] || gzip "$1"/*.log # the only form that pipit reads
    RUNS=1 compare "$1, small" "trace2evt $1 | evt-match | evt-metrics" pipit \
        "$PIPIT_PYTHON -c 'import pipit; pipit.Trace.from_$1(\"$1\").flat_profile()'" 0.033
    rm -r "$1"
}

against_floor mpitrace 140000
against_floor vapro 80000
against_floor hpctoolkit 370000
against_floor projections 105000
if have pipit-python PIPIT_PYTHON; then
    against_pipit hpctoolkit
    against_pipit projections
fi
