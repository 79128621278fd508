#!/usr/bin/env bash
# The Caliper reader against cali-query's region profile. $CALI_QUERY names that program.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

if have cali-query CALI_QUERY; then
    cali-trace $((50000 * SCALE)) "$SEED" >trace.cali
    query='select event.end#region,count(),sum(time.duration.ns) where event.end#region group by event.end#region'
    compare 'Caliper trace to a profile' 'trace2evt trace.cali | evt-match | evt-metrics' \
        cali-query "$CALI_QUERY -q '$query format table' trace.cali" 0.25
fi
