# Reading and writing OTF2. RECORDING may name the anchor of a real recording of 5 M events or more.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

pipeline() {
    echo "trace2evt '$1' | evt-match | evt-metrics"
}

otf2_input usual 64 300 500
compare 'trace2evt | evt-match | evt-metrics' "$(pipeline usual)" floor "$(floor usual)" 0.85
compare 'trace2evt alone' 'trace2evt usual' floor "$(floor usual)"
compare '16 shards in turn, one job each' 'seq 0 15 | xargs -I K trace2evt -j 1 --shard K/16 usual' \
    'one run' 'trace2evt -j 1 usual' 1.2
compare 'evt2otf2, stored' 'rm -rf written; evt2otf2 -o written usual.evt' \
    ring-trace "rm -rf written; ring-trace written 64 $((300 * SCALE)) 500 $SEED" 1.3
rm -rf written

otf2_input wide 8192 10 50
compare '8192 locations, ulimit -n 256' "ulimit -n 256; $(pipeline wide)" floor "$(floor wide)" 1.0

if [[ ${RECORDING:-} ]]; then
    compare 'the pipeline on an EZTrace recording' "$(pipeline "$RECORDING")" floor "otf2-floor '$RECORDING'" 0.85
else
    echo "skipped: \$RECORDING names no recording"
fi

if have otf-profiler OTF_PROFILER; then
    compare 'flat profile' "$(pipeline usual)" otf-profiler "$OTF_PROFILER -i usual/traces.otf2 --json -o profile"
fi

# pipit-python is any Python that can import pipit.
if have pipit-python PIPIT_PYTHON; then
    otf2_input twentieth 64 15 500
    RUNS=1 compare 'flat profile of a twentieth' "$(pipeline twentieth)" pipit \
        "$PIPIT_PYTHON -c 'import pipit; pipit.Trace.from_otf2(\"twentieth\").flat_profile()'"
fi
