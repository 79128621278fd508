load common

labels() {
    cat <<'END'
STATES
1    Running
8    Wait/WaitAll

EVENT_TYPE
9   50000001    MPI Point-to-point
VALUES
1   MPI_Send
2   MPI_Recv
4   MPI_Irecv
5   MPI_Wait
41  MPI_Sendrecv
0   Outside MPI

EVENT_TYPE
9   50000002    MPI Collective Comm
VALUES
7   MPI_Bcast

EVENT_TYPE
0   60000019    User function
0   60000018    Executed OpenMP parallel function
0   70000001    Caller at level 1
0   30000000    Sampled functions
0   30000001    Sampled functions (depth 1)
VALUES
0   End
3   main
4   solve
5   a_long..me [a_long_name]

EVENT_TYPE
0   80000001    Caller line at level 1
VALUES
3   12 (solver.c, app)

EVENT_TYPE
7   42000050 PAPI_TOT_INS [Instr completed]
0   2000     residual

EVENT_TYPE
0   1000     phase
VALUES
1   assemble
2   output
END
}

# trace TASKS LINE...: writes run.prv, which ends at 100 ns, and run.pcf. TASKS is as "2(1:1,1:1)".
trace() {
    labels >run.pcf
    printf '%s\n' "#Paraver (01/02/2024 at 10:30):100_ns:1(4):1:$1,0" "${@:2}" >run.prv
}

# Rank 1 posts a receive at 10, and waits for it from 20 until rank 0 has sent at 60.
late_sender() {
    trace '2(1:1,1:1)' \
        2:1:1:1:1:0:40000001:1:60000019:3 1:1:1:1:1:0:60:1 1:2:1:2:1:0:5:1 \
        2:2:1:2:1:5:50000001:4 2:2:1:2:1:10:50000001:0 \
        1:2:1:2:1:20:70:8 2:2:1:2:1:20:50000001:5:70000001:5:80000001:3 \
        2:1:1:1:1:60:50000001:1 2:1:1:1:1:65:50000001:0 \
        3:1:1:1:1:60:65:2:1:2:1:10:70:4096:7 \
        2:2:1:2:1:70:50000001:0 1:2:1:2:1:70:100:1 2:1:1:1:1:100:60000019:0:40000001:0
}

profile() {
    trace2evt "$@" | evt-metrics -q -f json | jq 'sort_by(.region)' | pick 'region calls inclusive_ns'
}

# records RANK: the kinds of its records but instants, in order.
records() {
    trace2evt run.prv | evt-filter -q --rank "$1" | evt-dump -f json | jq 'map(select(.kind != "instant"))' | pick 'time_ns kind'
}

@test "calls are named by the .pcf, and states do not repeat them" {
    late_sender
    same "$(profile run.prv)" '(outside calls) null 45, MPI_Irecv 1 5, MPI_Send 1 5, MPI_Wait 1 50, main 1 100'
}

@test "a message's send, post and receive lie in their calls, although its line comes later" {
    late_sender
    same "$(records 0)" '0 enter, 60 enter, 60 send, 65 leave, 100 leave'
    same "$(records 1)" '5 enter, 10 post, 10 leave, 20 enter, 70 receive, 70 leave'
    same "$(trace2evt run.prv | evt-comm -f json | pick 'sender receiver count bytes')" '0 1 1 4096'
    same "$(trace2evt run.prv | evt-waits --group site -f json | pick 'pattern site wait_ns')" 'late_sender solver.c:12 40'
}

@test "where two calls touch, a receive belongs to the earlier and a send to the later" {
    trace '2(1:1,1:1)' 2:1:1:1:1:10:50000001:41 3:2:1:2:1:12:12:1:1:1:1:10:50:8:0 \
        3:1:1:1:1:50:50:2:1:2:1:40:40:8:0 2:1:1:1:1:50:50000001:0 2:1:1:1:1:50:50000001:41 2:1:1:1:1:100:50000001:0
    same "$(records 0)" '10 enter, 50 receive, 50 leave, 50 enter, 50 send, 100 leave'
}

@test "messages keep the trace's pairs when they overtake each other" {
    trace '2(1:1,1:1)' 3:1:1:1:1:10:10:2:1:2:1:100:100:8:0 3:1:1:1:1:20:20:2:1:2:1:30:30:16:0 1:1:1:1:1:100:100:1
    contains "$(trace2evt run.prv | evt-dump -f csv | grep '^30,.*receive')" 'bytes=16 request=0 nonblocking=0 sequence=2'
}

@test "all members of a collective learn its root" {
    trace '3(1:1,1:1,1:1)' c:1:4:3:1:2:3 \
        2:1:1:1:1:10:50000002:7:50100001:0:50100002:8:50100004:4 \
        2:2:1:2:1:40:50000002:7:50100001:8:50100002:0:50100004:4 2:2:1:2:1:40:50100003:1 \
        2:1:1:1:1:50:50000002:0 2:2:1:2:1:50:50000002:0 \
        2:3:1:3:1:90:50000002:7:50100001:0:50100002:8:50100004:4 2:3:1:3:1:100:50000002:0
    same "$(trace2evt run.prv | evt-waits -f json | pick 'pattern wait_ns')" 'late_broadcast 30'
}

@test "states become calls where no event explains them" {
    trace '1(1:1)' 1:1:1:1:1:0:30:1 1:1:1:1:1:30:70:8 1:1:1:1:1:70:80:12 1:1:1:1:1:80:100:1
    same "$(profile run.prv)" '(outside calls) null 50, I/O 1 10, Wait/WaitAll 1 40'
}

@test "OpenMP's constructs, locks and idle threads" {
    trace '1(2:1)' 1:1:1:1:1:0:100:1 1:2:1:1:2:0:50:2 2:1:1:1:1:50:60000001:3:60000018:4 \
        2:2:1:1:2:50:60000018:4 2:2:1:1:2:60:60000006:3 2:2:1:1:2:70:60000006:6 2:2:1:1:2:75:60000006:0 \
        2:2:1:1:2:80:60000018:0 1:2:1:1:2:80:100:0 2:1:1:1:1:100:60000018:0:60000001:0
    same "$(profile run.prv)" "!\$omp critical 1 10, !\$omp parallel 1 50, Idle 1 20, solve 2 80"
    same "$(trace2evt run.prv | evt-metrics --view efficiency -f json | pick parallel_efficiency)" 0.6
}

@test "counters are charged to calls, and a user's type is phases or a number by its labels" {
    trace '1(1:1)' 2:1:1:1:1:0:1000:1:42000050:5 2:1:1:1:1:40:1000:2:42000050:700:2000:-3 2:1:1:1:1:100:1000:0:42000050:9
    same "$(trace2evt run.prv | evt-metrics -f json | pick 'region inclusive_ns PAPI_TOT_INS_exclusive')" \
        'output 60 9, assemble 40 700'
    contains "$(trace2evt run.prv | evt-dump | grep residual)" -3
}

@test "samples stand for the time since the one before" {
    trace '1(1:1)' 2:1:1:1:1:60:30000000:4:30000001:3 2:1:1:1:1:100:30000000:4:30000001:3
    contains "$(trace2evt run.prv | evt-dump | tail -n 1)" 'period=40'
}

@test "time with tracing off is a gap" {
    trace '1(1:1)' 2:1:1:1:1:0:60000019:3 2:1:1:1:1:20:40000012:0 1:1:1:1:1:20:90:14 2:1:1:1:1:90:40000012:1 \
        2:1:1:1:1:100:60000019:0
    same "$(records 0)" '0 enter, 20 gap, 90 gap, 100 leave'
}

@test "a second application that only measures is no part of the run" {
    labels >run.pcf
    printf '%s\n' '#Paraver (01/02/24 at 10:30):9:1:2:1(1:1),1(1:1),0' 2:1:1:1:1:1:50000001:1 2:2:2:1:1:2:42000050:8 \
        2:1:1:1:1:9:50000001:0 >run.prv
    same "$(profile run.prv)" 'MPI_Send 1 8000'
    same "$(trace2evt run.prv | evt-info --view locations -f json | pick 'rank kind')" '0 thread, 1 metric'
}

@test "the .row names threads and hosts" {
    late_sender
    printf '%s\n' 'LEVEL NODE SIZE 1' node17 '' 'LEVEL THREAD SIZE 2' first second >run.row
    same "$(trace2evt run.prv | evt-info --view locations -f json | pick 'name host')" 'first node17, second node17'
}

@test "gzip, a folder, and files that Windows has saved give the same" {
    late_sender
    expected=$(profile run.prv)
    mkdir packed windows
    gzip -c run.prv >packed/run.prv.gz
    cp run.pcf packed
    same "$(profile packed)" "$expected"
    for file in run.prv run.pcf; do
        { printf '\xef\xbb\xbf' && sed 's/$/ \r\n\r/' $file; } >windows/$file
    done
    same "$(profile windows/run.prv)" "$expected"
}

@test "without a .pcf, as on a pipe, MPI's routines still have their names" {
    late_sender
    contains "$(trace2evt <run.prv 2>said | evt-metrics)" MPI_Irecv
    contains "$(<said)" 'no .pcf file'
    fails 1 'name only the .prv file' trace2evt run.pcf
}

@test "damage is refused with its line, and --salvage keeps the rest" {
    refuses() {
        trace '1(1:1)' 2:1:1:1:1:50:60000019:3 "$1" 2:1:1:1:1:100:60000019:0
        fails 1 "run.prv: line 3: $2" trace2evt run.prv
        same "$(profile -q --salvage run.prv)" 'main 1 50'
    }
    refuses 2:1:1:1:1:60:x:1 'expected a record'
    refuses 2:1:1:1:1:60:1000 "an event's type has no value"
    refuses 1:1:1:1:1:60:70 'a state must have 8 fields'
    refuses 2:1:1:2:1:60:1000:1 'the header does not have this application, task and thread'
    refuses 3:1:1:1:1:60:60:1:1:1:9:60:60:8:0 'the header does not have the receiver'
    refuses 2:1:1:1:1:9223372036854775807:1000:1 'a time is negative or beyond 146 years'
    refuses 2:1:1:1:1:40:1000:1 'time runs backwards'
    trace '2(1:1' 2:1:1:1:1:100:1000:1
    fails 1 "run.prv: line 1: the header's list" trace2evt run.prv
    late_sender
    echo 'LEVEL THREAD SIZE 2;a;b' | tr ';' '\r' >run.row
    fails 1 'run.row: line 1: lines must end in LF or CRLF' trace2evt run.prv
    echo '7x label' >>run.pcf
    fails 1 'run.pcf: line 46: expected a number and its label' trace2evt run.prv
}

@test "a file that is cut within or between lines is refused" {
    late_sender
    head -c -3 run.prv >within.prv
    fails 1 'within.prv: line 14: the file is cut' trace2evt within.prv
    for lines in 2 7 13; do
        head -n $lines run.prv >between.prv
        fails 1 "between.prv: line $lines: the file is cut" trace2evt between.prv
    done
    head -n 1 run.prv >header.prv
    fails 1 'ends before its first record' trace2evt header.prv
    gzip -c run.prv | head -c -6 >packed.prv.gz
    fails 1 packed.prv.gz trace2evt packed.prv.gz
}

@test "a trace of many batches is the same on any number of threads, and in shards" {
    "$BUILD/examples/ring-trace" ring 6 40 200 1 >/dev/null
    trace2evt ring | evt2paraver -q -o run.prv
    (($(wc -c <run.prv) > 2 << 20))
    trace2evt -j 1 run.prv | evt-dump --sort time_ns -f csv >one.csv
    same_content one.csv <(trace2evt -j 3 run.prv | evt-dump --sort time_ns -f csv)
    trace2evt --shard 0/2 run.prv -o 0.evt
    trace2evt --shard 1/2 run.prv -o 1.evt
    same "$(evt-merge 0.evt 1.evt | evt-waits -f csv)" "$(trace2evt ring | evt-waits -f csv)"
}

@test "evt-batch takes each .prv of a folder for a run" {
    mkdir runs
    late_sender
    cp run.prv run.pcf runs
    gzip -c run.prv >runs/other.prv.gz
    cp run.pcf runs/other.pcf
    evt-batch -q --settle 0 -o out runs
    same "$(sqlite3 out/history.sqlite 'SELECT count(*) FROM runs WHERE format = "paraver"')" 2
}
