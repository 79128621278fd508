#!/usr/bin/env bats
# The paths that run on several threads, with inputs large enough to take them. `make test-threads` runs this file
# under ThreadSanitizer, whose reports make a program fail.
load common

profile() {
    trace2evt -q "$@" | evt-metrics -q --by thread -f csv
}

same_on_any_jobs() {
    profile -j 1 "$@" >one.csv
    profile -j 4 -z "$@" >four.csv
    same_content one.csv four.csv
    (($(wc -l <one.csv) > 2))
}

@test "OTF2 locations" {
    "$BUILD/examples/ring-trace" ring 8 20 300 1 >/dev/null
    same_on_any_jobs ring
}

@test "Chrome and CSV, plain and in gzip" {
    chrome-trace pytorch 3 1 >a.json 2>/dev/null
    csv-trace pipit 40000 1 >a.csv
    gzip -1k a.json a.csv
    for input in a.json a.json.gz a.csv a.csv.gz; do
        same_on_any_jobs "$input"
    done
}

@test "the formats with a file for each rank" {
    for format in vapro hpctoolkit projections; do
        foreign-trace "$format" "$format" 6 500 1 >/dev/null
        same_on_any_jobs "$format"
    done
}

@test "a stored stream is read by several threads, also twice and when it is cut" {
    "$BUILD/examples/ring-trace" ring 4 100 300 1 >/dev/null
    trace2evt ring -o in.evt
    (($(stat -c %s in.evt) > 256 << 10))
    for program in evt-metrics evt-waits evt-pattern; do
        "$program" -q -f csv in.evt >stored.csv
        trace2evt ring | "$program" -q -f csv >piped.csv
        same_content stored.csv piped.csv
    done
    contains "$(evt-report -q in.evt)" MPI_
    head -c -1000 in.evt >cut.evt
    fails 1 'without its end mark' evt-metrics cut.evt
}

@test "the converters" {
    "$BUILD/examples/ring-trace" ring 4 100 300 1 >/dev/null
    trace2evt ring -o in.evt
    evt-metrics -f csv in.evt >expected.csv
    for job in 'evt2chrome -o out.json.gz' 'evt2perfetto -o out.pftrace' 'evt2paraver -o out.prv' 'evt2otf2 -o out'; do
        $job -q -j 4 in.evt
        same_content <(trace2evt "${job##* }" | evt-metrics -f csv) expected.csv
    done
    evt2tau -q -j 4 in.evt -o profiles
    evt2cube -q -j 4 in.evt -o out.cubex
    evt2sqlite -q -j 4 in.evt -o out.db
    evt-dump -j 4 --sort time -f csv in.evt -o out.csv
}

@test "evt-merge follows each part on a thread of its own" {
    "$BUILD/examples/ring-trace" ring 4 40 300 1 >/dev/null
    for part in 0 1 2 3; do
        trace2evt --shard $part/4 ring -o $part.evt
    done
    evt-merge -z --follow ./?.evt | evt-metrics --by thread -f csv >followed.csv
    same "$(<followed.csv)" "$(profile ring)"
}

@test "a signal ends a program whose threads are at work" {
    mkfifo input
    trace2evt input -o out.evt 2>said &
    exec {feeding}>input
    chrome-trace compact 4 1 2>/dev/null | gzip -1 | head -c -100 >&"$feeding"
    until compgen -G '.evtools-*' >/dev/null; do sleep 0.01; done
    kill $!
    wait $! || same $? 143
    same "$(<said)$(ls -A)" $'input\nsaid'
}

@test "the views and the report are the same on any number of threads, from a file and from a pipe" {
    hybrid-stream 200000 1 >hybrid.evt
    shape-stream usual 200000 1 >ring.evt
    while read -r input command; do
        $command -q -j 1 "$input" >one
        $command -q -j 5 "$input" >five
        $command -q -j 5 < <(cat "$input") >piped
        same_content one five
        same_content one piped
        (($(wc -l <one) > 1))
    done <<'COMMANDS'
hybrid.evt evt-metrics -f csv --view time --by rank
hybrid.evt evt-metrics -f csv --view idle
hybrid.evt evt-metrics -f csv --view loops --bins 3
hybrid.evt evt-metrics -f csv --view io --group region+file
hybrid.evt evt-metrics -f csv --view memory
hybrid.evt evt-metrics -f csv --view openmp
hybrid.evt evt-info -f csv --view locations
hybrid.evt evt-report --stream-name run.evt
ring.evt evt-metrics -f csv --by thread
ring.evt evt-cct -f csv
ring.evt evt-waits -f csv
ring.evt evt-comm -f csv
ring.evt evt-comm -f csv --view sizes --bins 5
ring.evt evt-comm -f csv --view time
ring.evt evt-comm -f csv --view mpi --group size
ring.evt evt-comm -f csv --view sites --by rank
ring.evt evt-comm -f csv --view regions
ring.evt evt-variance -f csv --view edges --kind all
ring.evt evt-pattern -f csv
ring.evt evt-report --stream-name run.evt
COMMANDS
}

# The MPI library and OpenMP's runtime are not instrumented, and UCX's hooks on memory clash with a sanitizer's.
@test "the recorder's keeper, beside threads that compute, call MPI and share OpenMP work" {
    load mpi
    export TSAN_OPTIONS="${TSAN_OPTIONS:-} ignore_noninstrumented_modules=1" UCX_MEM_EVENTS=no
    evt-record --sample --io -o functions "$BUILD/tests/plain/work" functions
    LD_PRELOAD=libomp.so.5 evt-record --sample -o openmp "$BUILD/tests/plain/work" openmp
    contains "$(evt-metrics openmp)" work
    [[ -e $BUILD/tests/mpich/scenes ]] || skip 'there is no MPICH'
    mpi_start mpich 1 evt-record --sample -o crowd "$BUILD/tests/mpich/scenes" crowd
    contains "$(evt-metrics crowd)" MPI_Waitall
}

@test "messages are joined alike on any number of threads, whether their receives are known or guessed" {
    for has_records in 0 1; do
        awk -v has_records=$has_records 'BEGIN {
            for (rank = 0; rank < 4; rank++) {
                print "location", rank, 0
                for (step = 0; step < 2000; step++) {
                    time = step * 1000 + (rank * 7 + step * step) % 11 * 40
                    for (side = 1; side <= 3; side += 2) {
                        print time, "enter MPI_Irecv\n" time, "post - request=" side "\n" time, "leave MPI_Irecv"
                        print time, "enter MPI_Send\n" time, "send world bytes=9000 peer=" (rank + side) % 4
                        print time += 200, "leave MPI_Send"
                    }
                    print time, "enter MPI_Waitall"
                    for (side = 1; has_records && side <= 3; side += 2)
                        print step * 1000 + 900, "receive world nonblocking=1 request=" side, "peer=" (rank + side) % 4
                    print step * 1000 + 900, "leave MPI_Waitall"
                }
            }
        }' | script2evt | evt-match -q -o halo.evt
        for command in evt-waits 'evt-waits --view causes' 'evt-metrics --view efficiency'; do
            same "$($command -q -j 4 -f csv halo.evt)" "$($command -q -j 1 -f csv halo.evt)"
        done
        contains "$(evt-waits -q halo.evt)" late_sender
    done
    contains "$(evt-waits -q halo.evt)" late_receiver
}
