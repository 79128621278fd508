#!/usr/bin/env bash
# The reader of Cube profiles against pycubexr, and evt2cube against the floor.
# PYCUBEXR_PYTHON names a Python that can import pycubexr.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# The same job as ours: each region's exclusive total of every metric.
cat >flat.py <<'END'
import collections, sys, pycubexr
with pycubexr.CubexParser(sys.argv[1]) as cube:
    for metric in cube.get_metrics():
        values, totals = cube.get_metric_values(metric, cache=False), collections.Counter()
        for node in cube.all_cnodes():
            totals[node.region.name] += values.value(node, convert_to_exclusive=True)
        print(metric.name, totals)
END

# against_pycubexr RANKS PATHS
against_pycubexr() {
    python3 "$(dirname "${BASH_SOURCE[0]}")/../support/cube.py" a.cubex large "$1" $(($2 * SCALE))
    compare "Cube to a flat profile, $1 ranks, $(($2 * SCALE)) paths" 'trace2evt a.cubex | evt-metrics' \
        pycubexr "$PYCUBEXR_PYTHON flat.py a.cubex" 0.2
}

if have pycubexr-python PYCUBEXR_PYTHON; then
    against_pycubexr 64 600
    against_pycubexr 64 20000
    against_pycubexr 2048 1000
fi

otf2_input usual 64 300 500
compare 'evt2cube, stored' 'evt2cube -o usual.cubex usual.evt' floor "$(floor usual)"
compare 'evt2cube --no-waits, stored' 'evt2cube --no-waits -o usual.cubex usual.evt' floor "$(floor usual)" 0.2
