#!/bin/bash
# with-slurm.sh TRACE SHARDS RESULT.evt: submits a job array that reduces a trace to a profile stream, in shards,
# and a job that joins them once all have succeeded. Prints that job's id. SBATCH_PARTITION and its kin apply.
set -euo pipefail
export TRACE=$1 SHARDS=$2 RESULT=$3
PARTS=$(mktemp -d "$RESULT.XXXXXX")
export PARTS

# shellcheck disable=SC2016 # the jobs expand these
{
    array=$(sbatch --parsable --job-name evt-shard --array "0-$(($2 - 1))" --output "$PARTS/%a.log" \
        --wrap 'trace2evt --shard "$SLURM_ARRAY_TASK_ID/$SHARDS" "$TRACE" | evt-cct -f evt -o "$PARTS/$SLURM_ARRAY_TASK_ID.evt"')
    sbatch --parsable --job-name evt-merge --dependency "afterok:${array%;*}" --kill-on-invalid-dep yes \
        --output "$PARTS/merge.log" --wrap 'evt-merge -z -o "$RESULT" "$PARTS" && rm -r "$PARTS"'
}
