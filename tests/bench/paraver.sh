#!/usr/bin/env bash
# Paraver in and out, against the floor; and against PyPOP's parser. PYPOP_PYTHON names a Python that has it.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500
compare 'evt2paraver, stored' 'evt2paraver -q usual.evt -o usual.prv' floor "$(floor usual)"
compare 'Paraver to a stream' 'trace2evt usual.prv' floor "$(floor usual)" 3
rm usual.{prv,pcf,row}

if have pypop-python PYPOP_PYTHON; then
    otf2_input twentieth 64 15 500
    evt2paraver -q twentieth.evt -o twentieth.prv
    THEIR_RUNS=1 compare 'Paraver to a stream, a twentieth' 'trace2evt twentieth.prv' PyPOP \
        "$PYPOP_PYTHON -c 'from pypop.prv import PRV; PRV(\"twentieth.prv\", ignore_cache=True)'" 0.2
fi
