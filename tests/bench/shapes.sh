# Every job on unusual shapes: its CPU time per record over that on the usual shape, which should stay below 3.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

read -ra shapes <<<"usual ${SHAPES:-one-location many-locations many-regions deep messages counters attributes}"
# SHAPE stands for the stream's name without .evt, and for its folder as OTF2.
jobs=('trace2evt SHAPE' 'evt-info SHAPE.evt' 'evt-match SHAPE.evt' 'evt-merge SHAPE.evt'
    'evt-filter '{'--time 0.1s:','--exclude step','--min-duration 5us'}' SHAPE.evt'
    'evt-metrics --view '{flat,imbalance,idle,time,loops,io,memory,gpu,openmp,efficiency}' -f csv SHAPE.evt'
    'evt-cct -f '{csv,evt}' SHAPE.evt' 'evt-comm --view '{matrix,sizes,time,mpi,regions,sites}' -f csv SHAPE.evt'
    'evt-waits --view '{states,causes,critical-path}' -f csv SHAPE.evt' evt-{variance,pattern,report}' SHAPE.evt'
    'evt-diff SHAPE.evt SHAPE.evt' evt2{chrome,perfetto}' SHAPE.evt' evt2{otf2,tau}' --force -o out SHAPE.evt'
    'evt2sqlite -o out.db SHAPE.evt')

# cost JOB SHAPE: CPU seconds and peak KiB.
cost() {
    rm -rf out out.db
    # shellcheck disable=SC2086 # a job is a list of words
    command time -f '%U %S %M' -o cost ${1//SHAPE/$2} >/dev/null 2>cost.errors || { cat cost.errors >&2 && return 1; }
    awk '{ print $1 + $2 + 0.005, $3 }' cost
}

declare -A records
for shape in "${shapes[@]}"; do
    shape-stream "$shape" $((4000000 * SCALE)) "$SEED" | evt-match -o "$shape.evt"
    evt2otf2 -q --force -o "$shape" "$shape.evt"
    records[$shape]=$(evt-info -f csv "$shape.evt" | sed -n 's/^stream,records,//p')
done
shape-stream usual 1 "$SEED" | evt-filter --rank 0 -o tiny.evt
evt2otf2 -q --force -o tiny tiny.evt

printf '%-42s %7s %7s' job 'tiny ms' 'ns/rec'
printf ' %14s' "${shapes[@]:1}"
printf ' %8s\n' 'most MiB'
for job in "${jobs[@]}"; do
    rm -rf out
    read -r start _ < <(measure "${job//SHAPE/tiny}")
    most=0
    printf '%-42s %7.1f' "${job/ SHAPE*/}" "$(quotient "$start" 1000)"
    for shape in "${shapes[@]}"; do
        read -r seconds memory < <(cost "$job" "$shape")
        per_record=$(quotient "${seconds}e9" "${records[$shape]}")
        most=$((memory > most ? memory : most))
        if [[ $shape == usual ]]; then
            usual=$per_record
            printf ' %7.1f' "$usual"
        else
            printf ' %14.1f' "$(quotient "$per_record" "$usual")"
        fi
    done
    printf ' %8d\n' $((most / 1024))
done
rm -rf out out.db tiny* "${shapes[@]}" "${shapes[@]/%/.evt}"
