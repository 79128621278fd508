# Shared by the files of `make bench`. Each is a bash script that sources this one and runs in $BENCH_DIR with
# the programs and generators on PATH. `make bench ONLY=chrome` runs one; SCALE=10 makes all inputs larger.
#
#     otf2_input usual 64 300 500                       # usual/traces.otf2 and the matched stream usual.evt
#     compare 'evt-cct, stored' 'evt-cct usual.evt' floor "$(floor usual)" 0.2
#     have cali-query CALI_QUERY && compare 'Caliper' 'trace2evt a.cali | evt-metrics' cali-query "$CALI_QUERY ..."
#
# shellcheck shell=bash
set -euo pipefail

# GENERATOR may be any program that takes ring-trace's arguments.
: "${SEED:=$RANDOM}" "${SCALE:=1}" "${RUNS:=5}" "${GENERATOR:=ring-trace}"

# otf2_input NAME RANKS STEPS CALLS: makes NAME/traces.otf2 and NAME.evt, once. SCALE multiplies the steps.
otf2_input() {
    [[ -e $1.evt ]] && return
    "$GENERATOR" "$1" "$2" $(($3 * SCALE)) "$4" "$SEED" >/dev/null
    trace2evt "$1" | evt-match -o "$1.evt"
}

# against_pipit JOB COMMAND CALL [LIMIT]: pipit holds every event in memory, so both get a twentieth of the usual
# input. pipit-python is any Python that can import pipit.
against_pipit() {
    have pipit-python PIPIT_PYTHON || return 0
    otf2_input twentieth 64 15 500
    THEIR_RUNS=1 compare "$1, a twentieth" "$2" pipit \
        "$PIPIT_PYTHON -c 'import pipit; pipit.Trace.from_otf2(\"twentieth\").$3'" "${4:-}"
}

# floor NAME: the command in which one thread of libotf2 reads that input and does nothing.
floor() {
    echo "otf2-floor $1/traces.otf2"
}

# have PROGRAM VARIABLE: sets the variable to the peer, from the variable itself or PATH; else skips visibly.
have() {
    local found
    if found=$(command -v "${!2:-$1}"); then
        printf -v "$2" %s "$found"
    else
        echo "skipped: $1 is not on PATH and \$$2 does not name it"
        return 1
    fi
}

# measure COMMAND: prints its wall time in microseconds and the peak memory of its largest process in KiB.
measure() {
    local start=${EPOCHREALTIME/[.,]/}
    command time -f %M -o measure.memory bash -o pipefail -c "$1" >/dev/null 2>measure.errors || {
        echo "failed: $1" | cat - measure.errors >&2
        return 1
    }
    echo $((${EPOCHREALTIME/[.,]/} - start)) "$(tail -n 1 measure.memory)"
}

median() {
    sort -n | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# row JOB OURS BASELINE THEIRS RATIO LIMIT MEMORY
row() {
    local verdict=
    [[ $6 ]] && verdict=$(awk -v ratio="$5" -v limit="$6" 'BEGIN { print ratio <= limit ? "ok" : "MISSED" }')
    printf '%-52s %9s  %-18s %9s %8s %7s %-6s %8s\n' "$1" "$2" "$3" "$4" "$5" "$6" "$verdict" "$7"
}

# compare JOB COMMAND BASELINE BASELINE_COMMAND [LIMIT]: the medians of alternating runs, and ours over theirs,
# which should not pass the limit. Set THEIR_RUNS=1 before it for a slow peer.
compare() {
    local run ours theirs memory
    : >ours.runs
    : >theirs.runs
    for ((run = 0; run < RUNS; run++)); do
        measure "$2" >>ours.runs
        ((run >= ${THEIR_RUNS:-$RUNS})) || measure "$4" >>theirs.runs
    done
    ours=$(median <ours.runs)
    theirs=$(median <theirs.runs)
    memory=$(cut -d ' ' -f 2 ours.runs | median)
    row "$1" "$(quotient "$ours" 1e6) s" "$3" "$(quotient "$theirs" 1e6) s" "$(quotient "$ours" "$theirs")" "${5:-}" \
        "$((memory / 1024)) MiB"
}

# compare_size JOB PATH BASELINE BASELINE_PATH [LIMIT]: bytes, ours over theirs.
compare_size() {
    local ours theirs
    ours=$(du -sb "$2" | cut -f 1)
    theirs=$(du -sb "$4" | cut -f 1)
    row "$1" "$((ours >> 20)) MiB" "$3" "$((theirs >> 20)) MiB" "$(quotient "$ours" "$theirs")" "${5:-}" ''
}

quotient() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf a / b < 0.01 ? "%.4f" : "%.3f", a / b }'
}
