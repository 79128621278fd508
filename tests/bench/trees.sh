# evt-cct, evt-comm, evt-diff and evt-pattern on a stored stream.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500

compare 'evt-comm, stored' 'evt-comm usual.evt' floor "$(floor usual)" 0.2
for job in 'evt-cct --bottom-up' 'evt-cct -f '{folded,dot,svg,evt} \
    'evt-comm --view '{dense,ranks,sizes,time,mpi,'mpi --group size',regions,sites} evt-pattern; do
    compare "$job, stored" "$job usual.evt" floor "$(floor usual)" 0.333
done
for by in region path; do
    compare "evt-diff --by $by, two stored runs" "evt-diff --by $by usual.evt usual.evt" \
        'floor, twice' "$(floor usual) && $(floor usual)" 0.333
done

for pair in 'evt-cct:create_cct' 'evt-comm:comm_matrix' 'evt-comm --view ranks:comm_by_process' \
    'evt-comm --view sizes --bins 20:message_histogram' 'evt-comm --view time:comm_over_time'; do
    against_pipit "${pair%:*}" "${pair%:*} twentieth.evt" "${pair#*:}()" 0.00333
done
