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

# serial_share JOB: with 16 threads each has about a sixteenth of the parallel work, so what the busiest thread
# has beyond the mean of the others is serial.
serial_share() {
    local share
    "$PERF" record -q -e cpu-clock -F 10000 -o samples bash -c "$1" >/dev/null 2>&1
    share=$("$PERF" script -i samples -F tid | sort | uniq -c | sort -rn |
        awk '{ all += $1 } NR == 1 { most = $1 } END { print (most - (NR > 1 ? (all - most) / 15 : 0)) / all }')
    row "serial share of ${1%% -j*}" '' 'all CPU time' '' "$(quotient "$share" 1)" 0.1 ''
}

if have perf PERF; then
    serial_share 'trace2evt -j 16 usual'
    for job in evt-match evt-metrics evt-cct 'evt-filter --depth 3'; do
        serial_share "$job -j 16 long.evt"
    done
    for job in evt2perfetto evt2chrome evt-dump\ -f\ csv; do
        serial_share "$job -j 16 usual.evt"
    done
    serial_share 'evt2otf2 -j 16 -o written usual.evt'
    serial_share 'evt2tau -j 16 -o profiles usual.evt'
fi
rm -rf long.evt stored.evt written profiles
