#!/usr/bin/env bash
# evt2sqlite against a bare loop of prepared inserts of as many rows.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500
compare 'evt2sqlite, stored' 'evt2sqlite -o usual.db usual.evt' 'prepared inserts' 'sqlite-floor usual.db bare.db' 1.5
rm usual.db bare.db
