# The views of evt-metrics, and evt-filter, on a stored stream.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

otf2_input usual 64 300 500

work=$(evt-cct -f folded usual.evt | awk -F ';' 'NF > 3 { name = $3 } END { print name }')
for job in 'evt-metrics '{'--by thread','--group '{class,file}} \
    'evt-metrics --view '{imbalance,idle,time,"loops --region $work"} \
    'evt-filter '{'--time 10ms:1h','--rank 0-31',"--region $work",'--exclude-class mpi',"--branch $work"} \
    'evt-filter '{'--depth 3','--min-duration 10us','--after MPI_Allreduce --before MPI_Allreduce'}; do
    compare "${job//MPI_Allreduce/NAME}, stored" "$job usual.evt" floor "$(floor usual)" 0.333
done

# These views need records that the usual input lacks. This one is as long.
hybrid-stream $((19500000 * SCALE)) "$SEED" | evt-match -o hybrid.evt
for view in loops io memory gpu openmp; do
    compare "evt-metrics --view $view, hybrid" "evt-metrics --view $view hybrid.evt" floor "$(floor usual)" 0.333
done
rm hybrid.evt

for pair in flat:flat_profile idle:idle_time time:time_profile; do
    job="evt-metrics --view ${pair%:*}"
    against_pipit "$job" "$job twentieth.evt" "${pair#*:}()" 0.00333
done
