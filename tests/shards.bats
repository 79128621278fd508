#!/usr/bin/env bats
# The recipes of share/examples/shards give the results of one run.
load common
load mpi

# gives_one_run RECIPE
gives_one_run() {
    "$BUILD/examples/ring-trace" "a run" 5 4 10 1 >/dev/null
    "$ROOT/share/examples/shards/$1" "a run" 3 result.evt </dev/null
    for report in evt-metrics evt-cct evt-comm; do
        same "$($report -f csv result.evt)" "$(trace2evt "a run" | $report -f csv)"
    done
    same "$(ls)" $'a run\nresult.evt'
}

@test "GNU parallel" {
    gives_one_run with-parallel.sh
}

@test "Open MPI's mpirun" {
    MPIRUN=$(command -v mpirun.openmpi) || skip 'there is no Open MPI'
    MPIRUN=$MPIRUN gives_one_run with-mpirun.sh
}

@test "MPICH's mpirun" {
    MPIRUN=$(command -v mpirun.mpich) || skip 'there is no MPICH'
    MPIRUN=$MPIRUN gives_one_run with-mpirun.sh
}
