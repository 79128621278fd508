# Every job on unusual shapes: its CPU time per record over that on the usual shape, which should stay below 3.
# Where it does not, a second table gives what no program could save: reading the stream, and writing as much.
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
    'evt2sqlite -o out.db SHAPE.evt' 'evt2paraver -o out.prv SHAPE.evt' evt2cube{,' --no-waits'}' SHAPE.evt'
    'evt-dump -f csv SHAPE.evt')

# cpu_time COMMAND...: CPU milliseconds; of a short job, the best of several runs.
cpu_time() {
    local TIMEFORMAT='%3U %3S' run user system taken best=
    for ((run = 0; run < RUNS && ${best:-0} < 500; run++)); do
        rm -rf out out.*
        { time "$@" >/dev/null 2>cost.errors; } 2>cost || { cat cost.errors >&2 && return 1; }
        read -r user system <cost
        taken=$((10#${user/[.,]/} + 10#${system/[.,]/}))
        best=$((${best:-taken} < taken ? ${best:-taken} : taken))
    done
    echo $((best > 0 ? best : 1))
}

# keep_output COMMAND...: moves all that it writes into the folder `kept`, and prints its peak KiB.
keep_output() {
    rm -rf out out.* kept
    mkdir kept
    command time -f %M -o cost "$@" >kept/standard 2>/dev/null
    find . -maxdepth 1 \( -name out -o -name 'out.*' \) -exec mv {} kept \;
    cat cost
}

# explain JOB SHAPE MILLISECONDS: a row of the second table, for the output in `kept`.
explain() {
    printf '%-42s %-15s %8d %11d %11d %10d %8d\n' "$1" "$2" "$3" "$(cpu_time evt-info "$2.evt")" \
        "$(cpu_time bash -c 'cp -r --reflink=never kept out && find out -exec sync {} +')" $(($(du -sb kept | cut -f 1) >> 20)) \
        "$(find kept -type f -size +0 | wc -l)"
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
: >explained
for job in "${jobs[@]}"; do
    rm -rf out out.*
    read -r start _ < <(measure "${job//SHAPE/tiny}")
    most=0
    printf '%-42s %7.1f' "${job/ SHAPE*/}" "$(quotient "$start" 1000)"
    for shape in "${shapes[@]}"; do
        read -ra words <<<"${job//SHAPE/$shape}"
        milliseconds=$(cpu_time "${words[@]}")
        memory=$(keep_output "${words[@]}")
        per_record=$(quotient "${milliseconds}e6" "${records[$shape]}")
        most=$((memory > most ? memory : most))
        if [[ $shape == usual ]]; then
            usual=$per_record
            printf ' %7.1f' "$usual"
        else
            ratio=$(quotient "$per_record" "$usual")
            printf ' %14.1f' "$ratio"
            ((${ratio%.*} < 3)) || explain "${job/ SHAPE*/}" "$shape" "$milliseconds" >>explained
        fi
    done
    printf ' %8d\n' $((most / 1024))
done
printf '%-42s %-15s %8s %11s %11s %10s %8s\n' 'job over 3' shape ms 'evt-info ms' 'cp+sync ms' 'output MiB' files
cat explained
rm -rf out out.* kept explained tiny* "${shapes[@]}" "${shapes[@]/%/.evt}"
