#!/usr/bin/env bash
# Holds the first finding of evt-report against faults that were planted in real MPI runs.
#
# A fault scores if the finding has exactly its culprits, a line in its function, and a gain within 15% of what
# the fixed run really saves. A healthy run scores if no finding is above 5%. PLANTED may name another program
# with the same arguments, and ANSWERS a file with its lines of "FAULT CULPRITS FUNCTION". With RECORDER=eztrace
# the runs are recorded by EZTrace, which knows no lines.
here=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tests/bench/common.sh
source "$here/common.sh"
# shellcheck source=tests/mpi.bash
source "$here/../mpi.bash"
: "${PLANTED:=$here/../mpi/planted.c}" "${RECORDER:=evt-record}" "${FAMILY:=openmpi}"

# record FAULT: makes FAULT.evt, and prints the run's seconds.
record() {
    rm -rf "$1.run"
    if [[ $RECORDER == eztrace ]]; then
        mpi_start "$FAMILY" 4 eztrace -t "$FAMILY" -o "$1.run" ./planted "$1" 2>/dev/null | grep -E '^[0-9.]+$'
        trace2evt -q "$1.run"/*/*.otf2 -o "$1.evt"
    else
        mpi_start "$FAMILY" 4 evt-record -q -o "$1.run" ./planted "$1"
        evt-merge -q "$1.run" -o "$1.evt"
    fi
}

# lines_of FUNCTION: its first and last line in the program.
lines_of() {
    awk -v name="$1" '$0 ~ "^static .* " name "\\(" { first = NR } first && /^}/ { print first, NR; exit }' "$PLANTED"
}

# judge FAULT CULPRITS FUNCTION: a row of the result, which begins with "ok" or "MISSED".
judge() {
    local seconds fixed_seconds first=0 last=0
    seconds=$(record "$1")
    fixed_seconds=$seconds
    if [[ $2 != - ]]; then
        fixed_seconds=$(mpi_start "$FAMILY" 4 ./planted "$1" fixed)
        read -r first last < <(lines_of "$3")
    fi
    evt-report -q -f json "$1.evt" | jq -r --arg culprits "$2" --arg recorder "$RECORDER" --argjson first "$first" \
        --argjson last "$last" --argjson saved "$(awk "BEGIN { print 1000 * ($seconds - $fixed_seconds) }")" '
        (map(select(.gain_ns)) | first // {gain_ns: 0, gain_share: 0, kind: "none", ranks: []}) as $finding |
        ($finding.gain_ns / 1e6) as $gain | ($finding.ranks | join(",")) as $ranks |
        ([$finding.site // "" | scan(":([0-9]+)")[] | tonumber | select(. >= $first and . <= $last)] != [] or
            $recorder == "eztrace") as $has_line |
        (if $culprits == "-" then $finding.gain_share <= 0.05
         else .[0] == $finding and $ranks == $culprits and $has_line and ($gain - $saved | fabs) <= 0.15 * $saved
         end) as $scores |
        [if $scores then "ok" else "MISSED" end, ($gain | round), ($saved | round), $finding.kind, $ranks,
            $finding.site // $finding.region // ""] | join("|")'
}

have "mpicc.$FAMILY" MPICC || exit 0
"$MPICC" -O1 -g "$PLANTED" -o planted
if [[ -z ${ANSWERS:-} ]]; then
    ANSWERS=planted.answers
    ./planted >"$ANSWERS"
fi
format='%-18s %-6s %12s %8s  %-17s %-8s %s\n'
# shellcheck disable=SC2059
printf "$format" fault '' 'predicted ms' 'saved ms' finding ranks place
scored=0 faults=0
while read -r fault culprits function; do
    IFS='|' read -r verdict gain saved kind ranks place <<<"$(judge "$fault" "$culprits" "$function")"
    # shellcheck disable=SC2059
    printf "$format" "$fault" "${verdict:-MISSED}" "$gain" "$saved" "$kind" "$ranks" "$place"
    faults=$((faults + 1))
    [[ $verdict != ok ]] || scored=$((scored + 1))
done <"$ANSWERS"
row 'planted faults whose first finding is wrong' "$((faults - scored))" 'all' "$faults" \
    "$(quotient $((faults - scored)) "$faults")" 0 ''
