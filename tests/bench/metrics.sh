# The views of evt-metrics, and evt-filter, on a stored stream.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500

compare 'evt-metrics, stored' 'evt-metrics usual.evt' floor "$(floor usual)" 0.2
for job in 'evt-metrics '{'--by thread','--group '{class,file}} \
    'evt-metrics --view '{imbalance,idle,time,loops,'loops --region solve --bins 50',io,memory,gpu,openmp} \
    'evt-filter '{'--time 10ms:1h','--rank 0-31','--region solve','--exclude-class mpi','--branch solve'} \
    'evt-filter '{'--depth 3','--min-duration 10us','--after MPI_Allreduce --before MPI_Allreduce'}; do
    compare "$job, stored" "$job usual.evt" floor "$(floor usual)" 0.333
done

# pipit holds every event in memory, so it gets a twentieth of the input.
if have pipit-python PIPIT_PYTHON; then
    otf2_input small 64 15 500
    for pair in 'flat:flat_profile()' 'idle:idle_time()' 'time:time_profile()'; do
        RUNS=1 compare "evt-metrics --view ${pair%:*}, stored, small" "evt-metrics --view ${pair%:*} small.evt" pipit \
            "$PIPIT_PYTHON -c 'import pipit; pipit.Trace.from_otf2(\"small\").${pair#*:}'" 0.00333
    done
fi
