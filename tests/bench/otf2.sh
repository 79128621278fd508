# Reading and writing OTF2. engine.sh has the main pipeline.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

pipeline() {
    echo "trace2evt '$1' | evt-match | evt-metrics"
}

otf2_input usual 64 300 500
compare 'trace2evt alone' 'trace2evt usual' floor "$(floor usual)"
compare '16 shards in turn, one job each' 'seq 0 15 | xargs -I K trace2evt -j 1 --shard K/16 usual' \
    'one run' 'trace2evt -j 1 usual' 1.2
compare 'evt2otf2, stored' 'rm -rf written; evt2otf2 -o written usual.evt' \
    'the generator' "rm -rf written; $GENERATOR written 64 $((300 * SCALE)) 500 $SEED" 1.3
rm -rf written

trace2evt usual -z -o compressed.evt
compare_size 'the stream' usual.evt 'the archive' usual 0.333
compare_size 'the stream with -z' compressed.evt 'the archive' usual 0.2
rm compressed.evt

otf2_input wide 8192 10 50
compare '8192 locations, ulimit -n 256' "ulimit -n 256; $(pipeline wide)" floor "$(floor wide)" 1.0

against_pipit 'flat profile' "$(pipeline twentieth)" 'flat_profile()'
