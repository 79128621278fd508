#!/usr/bin/env bash
# Paraver in and out, against the floor; and against PyPOP's parser. PYPOP_PYTHON names a Python that has it.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500
ln -s /dev/null null.prv # The other converters' output is discarded too.
compare 'evt2paraver, stored' 'evt2paraver -q usual.evt -o null.prv' floor "$(floor usual)" 1.5
compare 'evt2paraver, stored, to a file' 'evt2paraver -q usual.evt -o usual.prv' 'copy and sync' \
    'dd if=usual.prv of=copy.prv bs=1M conv=fsync'
compare 'Paraver to a stream' 'trace2evt usual.prv' floor "$(floor usual)" 3
rm {usual,null}.{prv,pcf,row} copy.prv

if have pypop-python PYPOP_PYTHON; then
    otf2_input twentieth 64 15 500
    evt2paraver -q twentieth.evt -o twentieth.prv
    THEIR_RUNS=1 compare 'Paraver to a stream, a twentieth' 'trace2evt twentieth.prv' PyPOP \
        "$PYPOP_PYTHON -c 'from pypop.prv import PRV; PRV(\"twentieth.prv\", ignore_cache=True)'" 0.2
fi
