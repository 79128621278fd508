#!/usr/bin/env bash
# The Chrome reader against node and gzip, and the writers for viewers against the floor and pipit.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

profile='evt-match | evt-metrics'

# node cannot hold a string of over 512 MB, so these do not scale.
for style in halves compact pytorch; do
    chrome-trace "$style" 220 "$SEED" >trace.json 2>/dev/null
    have node NODE && compare "Chrome JSON, $style, to a profile" "trace2evt trace.json | $profile" JSON.parse \
        "$NODE -e 'JSON.parse(fs.readFileSync(\"trace.json\", \"utf8\"))'" 0.25
done
gzip -f trace.json
compare 'Chrome JSON, gzipped, to a profile' "trace2evt trace.json.gz | $profile" 'gzip -dc' 'gzip -dc trace.json.gz' 1.3

chrome-trace shuffled $((2200 * SCALE)) "$SEED" 2>/dev/null | gzip -1 >trace.json.gz
RUNS=1 compare 'Chrome JSON, 2 GB out of order, names with ids' \
    "trace2evt trace.json.gz | $profile" 'gzip -dc' 'gzip -dc trace.json.gz'
rm trace.json.gz

otf2_input usual 64 300 500
compare 'evt2chrome, stored' 'evt2chrome -q usual.evt' floor "$(floor usual)" 1.5
compare 'evt2perfetto, stored' 'evt2perfetto usual.evt' floor "$(floor usual)" 1.5

otf2_input chatty 24 20000 2
compare 'OTF2 to Perfetto, mostly messages' 'trace2evt chatty | evt2perfetto' floor "$(floor chatty)" 2
rm -r chatty chatty.evt

otf2_input small 16 20 500
evt2chrome small.evt -o small.json
evt2perfetto small.evt -o small.pftrace
compare_size "Perfetto's format" small.pftrace JSON small.json 0.333
against_pipit 'OTF2 to Chrome' 'trace2evt twentieth | evt2chrome -o small.json' 'to_chrome("pipit.json")' 0.01
