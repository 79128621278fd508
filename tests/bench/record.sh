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

# per_call SCENE [RECORDER...]: the nanoseconds that a call takes.
per_call() {
    for ((run = 0; run < RUNS; run++)); do
        rm -rf recorded ./*_trace
        mpi_start openmpi 1 "${@:2}" "$scenes" "$1" "$calls" 2>/dev/null | grep -E '^[0-9.]+$'
    done | median
}

# added SCENE RECORDER...: the last recording stays.
added() {
    awk -v without="$(per_call "$1")" -v with="$(per_call "$@")" 'BEGIN { printf "%.0f", with - without }'
}

# peak_kib [RECORDER...]
peak_kib() {
    rm -rf recorded
    mpi_start openmpi 1 time -f %M -o peak "$@" "$scenes" messages "$calls" >/dev/null
    cat peak
}

ours=$(added calls evt-record -o recorded)
size=$(wc -c <recorded/rank-0.evt)
bytes=$(quotient "$size" "$calls")
row 'evt-record, bytes per call' "$bytes" 'its peers' 48 "$(quotient "$bytes" 48)" 0.25 ''
kib=$(($(peak_kib evt-record -o recorded --sample --io) - $(peak_kib)))
row 'evt-record, added memory' "$(quotient "$kib" 1024) MiB" 'the budget' '8 MiB' "$(quotient "$kib" 8192)" 1 ''

# beside_eztrace JOB OURS THEIRS [LIMIT]
beside_eztrace() {
    row "$1" "$2 ns" EZTrace "$3 ns" "$(quotient "$2" "$3")" "${4:-}" ''
}

if have eztrace EZTRACE; then
    theirs=$(added calls "$EZTRACE" -t openmpi)
    beside_eztrace 'evt-record, added per call' "$ours" "$theirs" 0.25
    beside_eztrace 'evt-record --summary, added per call' "$(added calls evt-record -o recorded --summary)" "$theirs"
    beside_eztrace 'evt-record, added per call with messages' "$(added messages evt-record -o recorded)" \
        "$(added messages "$EZTRACE" -t openmpi)" 0.333
fi

if have lmp LAMMPS; then
    printf '%s\n' 'lattice fcc 0.8442' 'region box block 0 10 0 10 0 10' 'create_box 1 box' 'create_atoms 1 box' \
        'mass 1 1' "velocity all create 3 $((SEED + 1))" 'pair_style lj/cut 2.5' 'pair_coeff 1 1 1 1' 'fix 1 all nve' \
        "run $((3000 * SCALE))" >melt.in
    export -f mpi_start
    melt="$LAMMPS -in melt.in -log none"
    compare 'evt-record, LAMMPS on two ranks' "rm -rf recorded; mpi_start openmpi 2 evt-record -o recorded $melt" \
        unrecorded "mpi_start openmpi 2 $melt"
    compare 'evt-record --sample --io, LAMMPS on two ranks' \
        "rm -rf recorded; mpi_start openmpi 2 evt-record --sample --io -o recorded $melt" \
        unrecorded "mpi_start openmpi 2 $melt" 1.02
fi
