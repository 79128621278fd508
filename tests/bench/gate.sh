# evt-diff's gate on real runs of LAMMPS: how often it fails an equal run, and how often it passes one that has
# a quarter more steps. The machine must be otherwise idle.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/mpi.bash
source "$(dirname "$0")/../mpi.bash"

have lmp LAMMPS || exit 0
reruns=20
steps=$((1000 * SCALE))

# record NAME STEPS: a profile of one run on two ranks.
record() {
    printf '%s\n' 'lattice fcc 0.8442' 'region box block 0 8 0 8 0 8' 'create_box 1 box' 'create_atoms 1 box' \
        'mass 1 1' "velocity all create 3 $((SEED + 1))" 'pair_style lj/cut 2.5' 'pair_coeff 1 1 1 1' 'fix 1 all nve' \
        "run $2" >melt.in
    rm -rf recorded
    mpi_start openmpi 2 evt-record -o recorded "$LAMMPS" -in melt.in -log none -screen none
    evt-merge recorded | evt-cct -f evt -o "gate-$1.evt"
}

# ending_with STATUS KIND [OPTION...]: for how many runs of that kind the gate ends so.
ending_with() {
    local run status count=0
    for ((run = 0; run < reruns; run++)); do
        status=0
        evt-diff --fail-over 10 "${@:3}" gate-base.evt "gate-$2-$run.evt" >/dev/null 2>&1 || status=$?
        ((status == 0 || status == 3)) || return 1
        count=$((count + (status == $1)))
    done
    echo "$count"
}

# score TITLE [OPTION...]
score() {
    local alarms misses
    alarms=$(ending_with 3 equal "${@:2}")
    misses=$(ending_with 0 slower "${@:2}")
    row "$1, false alarms" "$alarms" 'equal runs' "$reruns" "$(quotient "$alarms" "$reruns")" 0.05 ''
    row "$1, slower runs passed" "$misses" 'slower runs' "$reruns" "$(quotient "$misses" "$reruns")" 0 ''
}

noise=()
record base "$steps"
for run in 1 2 3 4; do
    record "noise-$run" "$steps"
    noise+=(--noise "gate-noise-$run.evt")
done
for ((run = 0; run < reruns; run++)); do
    record "equal-$run" "$steps"
    record "slower-$run" $((steps * 5 / 4))
done
score 'evt-diff --fail-over 10'
score 'evt-diff --fail-over 10 --noise' "${noise[@]}"
