#!/usr/bin/env bats
load common
load support/readers

# The lines of a database over one tree, whose ids are sparse and unordered.
database() {
    printf '%s\n' 'entry 900 main thread' 'context 7 900 call main' 'context 50 7 line 11' 'context 51 7 loop 20' \
        'context 52 51 line 21' 'context 4000000000 50 call föo' 'context 3 52 call föo' 'context 8 3 inline bar' \
        'context 9 7 unknown' 'context 10 7 address 0x1f' 'context 11 7 call <gpu kernel>' "$@" |
        python3 "$ROOT/tests/support/hpctoolkit.py" db
}

@test "samples become calls, told apart by context, and the last one has no length" {
    database 'line THREAD=0 : 0=0 5=4000000000 6=4000000000 7=8 9=52 12=0 20=7' 'line THREAD=1 : 99=7'
    same "$(calls db)" 'main thread|0|0|7 main|1|0|7 föo|2|0|2 föo|2|2|4 bar|3|2|4 main thread|0|15|15 main|1|15|15 main thread|0|94|94 main|1|94|94'
    same "$(ask db "SELECT value FROM metadata WHERE key = 'clock.epoch_ns'")" 1700000000000005001
}

@test "regions have their source and the line of their call" {
    database 'line THREAD=0 : 0=4000000000 1=3'
    same "$(ask db "SELECT file, line, module, site FROM regions WHERE name = 'föo' ORDER BY site")" \
        'src/a.c|70000|/lib/liba.so|src/a.c:11 src/a.c|70000|/lib/liba.so|src/a.c:21'
}

@test "code without a symbol or a name is kept" {
    database 'line THREAD=0 : 0=9 2=10 5=0'
    same "$(ask db 'SELECT region, duration_ns FROM call_details WHERE depth = 2')" '<unknown function>|2000 liba.so@0x1f|3000'
}

@test "ranks, threads and GPU streams are apart, and empty lines are left out" {
    database 'line NODE=1 RANK=1 GPUCONTEXT=0 GPUSTREAM=7 : 0=11 1=0' 'line NODE=1 RANK=1 THREAD=0 : 0=7' \
        'line NODE=1 RANK=1 GPUCONTEXT=0 GPUSTREAM=8 : 0=11 2=0' 'line NODE=0 RANK=0 THREAD=0 : 0=7' \
        'line NODE=0 RANK=0 THREAD=1 :'
    same "$(ask db 'SELECT rank, thread, kind, name, host FROM locations ORDER BY 1, 2')" \
        '0|0|thread|thread 0|node 0 1|0|thread|thread 0|node 1 1|1|gpu|context 0 stream 7|node 1 1|2|gpu|context 0 stream 8|node 1'
    same "$(ask db "SELECT class, inclusive_ns FROM flat_profile WHERE region = '<gpu kernel>'")" 'gpu_kernel|3000'
}

@test "without ranks, equal tuples are separate processes, and cores do not order threads" {
    database 'line NODE=0 CORE=1 THREAD=0 : 0=7' 'line NODE=0 CORE=0 THREAD=1 : 0=7' 'line NODE=0 CORE=1 THREAD=0 : 1=7'
    same "$(ask db 'SELECT rank, thread, name FROM locations ORDER BY 1, 2')" '0|0|thread 0 0|1|thread 1 1|0|thread 0'
}

@test "a database without samples is an empty trace, by any of its files" {
    database 'line THREAD=0 :'
    same "$(ask db/trace.db 'SELECT count(*) FROM calls')" 0
}

@test "what is no trace of format 4 is named, with the way forward" {
    database 'line THREAD=0 : 0=7'
    printf '\5' | dd of=db/meta.db bs=1 seek=14 conv=notrunc status=none
    fails 1 'format 5.1; only format 4 is read' trace2evt db
    rm db/trace.db
    fails 1 'hpcrun -t' trace2evt db
    rm db/meta.db
    printf 'HPCPROF-tracedb_....' >db/trace.db
    fails 1 'from before format 4' trace2evt db
    mkdir old measured
    touch old/experiment.xml measured/a-000000.hpcrun
    fails 1 'from before format 4' trace2evt old
    fails 1 'run hpcprof' trace2evt measured
}

@test "a pointer out of the file, as in the draft layout, and a repeated id are refused" {
    database 'line THREAD=0 : 0=7'
    printf '\377' | dd of=db/meta.db bs=1 seek=$((0x48 + 3)) conv=notrunc status=none
    fails 1 'meta.db: byte 72: a pointer leads outside the file; the file is damaged, or has the draft layout' trace2evt db
    database 'context 9 10 line 1' 'line THREAD=0 : 0=7'
    fails 1 'a context id is used twice' trace2evt db
}

@test "damaged samples and a cut file are refused, or salvaged" {
    database 'line THREAD=0 : 0=7 1=12345 4=0'
    fails 1 'trace.db: byte 108: context 12345 is not in meta.db' trace2evt db
    same "$(calls db --salvage)" 'main thread|0|0|4 main|1|0|4'
    database 'line THREAD=0 : 0=7 5=9 4=0'
    fails 1 "a sample's time is out of order" trace2evt db
    database 'line THREAD=0 : 0=7 3=7 8=0'
    truncate -s -10 db/trace.db
    fails 1 'the file is cut' trace2evt db
    same "$(calls db --salvage)" 'main thread|0|0|3 main|1|0|3'
}

@test "jobs and shards change nothing" {
    foreign-trace hpctoolkit run 3 5 1
    same_for_any_jobs_and_shards run
}

@test "workers that show only their OpenMP waits work between them, and no code is called serial" {
    database 'context 12 7 call <omp barrier wait>' 'context 13 7 call <omp overhead>' \
        'line THREAD=0 : 0=3 100=3' 'line THREAD=1 : 0=3 10=13 11=3 30=12 50=3 80=12 100=12'
    trace2evt -q db -o run.evt
    same "$(evt-metrics -q --view efficiency -f json run.evt | pick 'thread_efficiency serial_region_efficiency')" '0.8 null'
    same "$(evt-metrics -q --view openmp -f json run.evt | pick 'barrier_ns work_ns efficiency')" '40000 null null'
    same "$(evt-report -q -f json run.evt | jq 'map(select(.gain_ns)) | length')" 0
}
