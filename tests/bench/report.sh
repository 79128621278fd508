#!/usr/bin/env bash
# The whole report, which should also fit into 512 MiB.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500
compare 'evt-report, stored' 'evt-report usual.evt' floor "$(floor usual)" 1

RUNS=1
otf2_input many-ranks 8192 100 5
compare 'evt-report, 8192 ranks' 'evt-report many-ranks.evt' floor "$(floor many-ranks)"
