# The recorder: what it adds to a call, beside EZTrace, and to a whole run of LAMMPS.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/mpi.bash
source "$(dirname "$0")/../mpi.bash"

scenes=$BUILD/tests/openmpi/scenes
calls=$((2000000 * SCALE))
if [[ ! -e $scenes ]]; then
    echo 'skipped: there is no Open MPI'
    exit
fi

# per_call [RECORDER...]: the nanoseconds that a call takes.
per_call() {
    for ((run = 0; run < RUNS; run++)); do
        rm -rf recorded ./*_trace
        mpi_start openmpi 1 "$@" "$scenes" calls "$calls" 2>/dev/null | grep -E '^[0-9.]+$'
    done | median
}

added() {
    awk -v with="$(per_call "$@")" -v without="$bare" 'BEGIN { printf "%.0f", with - without }'
}

bare=$(per_call)
ours=$(added evt-record -o recorded)
bytes=$(quotient "$(wc -c <recorded/rank-0.evt)" "$calls")
row 'evt-record, bytes per call' "$bytes" 'its peers' 48 "$(quotient "$bytes" 48)" 0.25 ''
if have eztrace EZTRACE; then
    theirs=$(added "$EZTRACE" -t openmpi)
    row 'evt-record, added per call' "$ours ns" EZTrace "$theirs ns" "$(quotient "$ours" "$theirs")" 0.333 ''
fi

if have lmp LAMMPS; then
    printf '%s\n' 'lattice fcc 0.8442' 'region box block 0 10 0 10 0 10' 'create_box 1 box' 'create_atoms 1 box' \
        'mass 1 1' "velocity all create 3 $((SEED + 1))" 'pair_style lj/cut 2.5' 'pair_coeff 1 1 1 1' 'fix 1 all nve' \
        "run $((3000 * SCALE))" >melt.in
    export -f mpi_start
    melt="$LAMMPS -in melt.in -log none"
    compare 'evt-record, LAMMPS on two ranks' "rm -rf recorded; mpi_start openmpi 2 evt-record -o recorded $melt" \
        unrecorded "mpi_start openmpi 2 $melt"
fi
