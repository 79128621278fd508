# The main jobs on the usual input and on real recordings, a window through the index, and the share of each job
# that only one thread can do. RECORDINGS may name the anchor files of OTF2 recordings, between blanks.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

# ten_times COMMAND: for jobs so short that starting the shell and the stopwatch would show.
ten_times() {
    echo "for _ in {1..10}; do $1; done"
}

# main_jobs NAME ANCHOR
main_jobs() {
    local floor="otf2-floor '$2'" pipeline="trace2evt '$2' | evt-match | evt-metrics" job
    trace2evt -q "$2" -o stored.evt
    compare "$1: trace2evt | evt-match | evt-metrics" "$pipeline" floor "$floor" 0.7
    compare "$1: trace2evt | evt-metrics" "trace2evt '$2' | evt-metrics" floor "$floor"
    if have otf-profiler OTF_PROFILER; then
        compare "$1: the pipeline" "$pipeline" otf-profiler "$OTF_PROFILER -i '$2' --json -o profile" 0.5
    fi
    for job in evt-metrics evt-cct; do
        RUNS=3 compare "$1: $job, stored, ten times" "$(ten_times "$job stored.evt")" floor "$(ten_times "$floor")" 0.125
    done
    compare "$1: evt-waits, stored" 'evt-waits stored.evt' floor "$floor" 0.5
    compare "$1: evt-report, stored" 'evt-report stored.evt' floor "$floor" 1
}

otf2_input usual 64 300 500
main_jobs usual usual/traces.otf2
for anchor in ${RECORDINGS:-}; do
    main_jobs "$(basename "$(dirname "$anchor")")" "$anchor"
done

otf2_input long 64 1150 500
rm -r long
for part in '--time 200ms:201ms' '--rank 7'; do
    compare "evt-filter $part, ten times" "$(ten_times "evt-filter $part long.evt")" \
        'a full read' "$(ten_times 'evt-filter long.evt')" 0.05
done

# serial_share JOB ARGUMENTS [LIMIT]: tests/preload/serial.c explains the method.
serial_share() {
    local run words
    read -ra words <<<"$1 -j 16 $2"
    for ((run = 0; run < RUNS; run++)); do
        rm -rf out out.{db,json,json.gz,prv,pcf,row}
        SERIAL_SHARE=share LD_PRELOAD=$BUILD/tests/serial.so "${words[@]}" >/dev/null 2>measure.errors
        cat share
    done >shares
    row "serial share of $1" '' 'all CPU time' '' "$(cut -d ' ' -f 1 shares | median)" "${3:-}" ''
}

serial_share trace2evt usual 0.1
for job in evt-match evt-metrics evt-cct 'evt-filter --depth 3' 'evt2tau -o out' evt2cube 'evt2cube --no-waits'; do
    serial_share "$job" long.evt 0.1
done
ln -s /dev/null null.prv
for job in evt2perfetto evt2chrome 'evt2chrome -o out.json.gz' evt-dump{,' -f csv',' -f csv --sort time'} \
    'evt2paraver -o null.prv' 'evt2otf2 -o out'; do
    serial_share "$job" usual.evt 0.1
done
# These have no limit, because one thread at a time can write to a file, or to a database.
for job in 'evt2chrome -o out.json' 'evt2paraver -o out.prv' 'evt2sqlite -o out.db'; do
    serial_share "$job" usual.evt
done
rm -rf long.evt stored.evt out out.db null.*
