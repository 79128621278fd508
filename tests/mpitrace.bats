#!/usr/bin/env bats
load common
load support/readers

SEND=2 ISEND=6 SEND_INIT=10 RECV=15 IRECV=16 SENDRECV=17 BCAST=33 BARRIER=35 REDUCE=37 GET=79 SEEK=130 WRITE_AT=138

# Each record is: rank id start_us end_us [source destination bytes parent grandparent]
records() {
    printf '%s\n' "$@" | python3 "$ROOT/tests/support/mpitrace.py" "${ORDER:-<}" >run.trc
}

@test "either byte order is found, though the first record reads the same in both" {
    for ORDER in '<' '>'; do
        records '0 0 0 0' "0 $SEND 5 7 -1 1 800" "1 $RECV 2 9 0 -1 800"
        same "$(calls run.trc)" 'MPI_Comm_rank|0|0|0 MPI_Send|0|5|7 MPI_Recv|0|2|9'
        same "$(messages run.trc)" '0|1|800|matched'
    done
}

@test "a pipe, gzip and a folder are read alike, and the first rank need not be 0" {
    records "7 $BARRIER 1 4"
    same "$(ask . 'SELECT rank, duration_ns FROM call_details')" '7|3000'
    same "$(gzip <run.trc | calls -)" 'MPI_Barrier|0|1|4'
}

@test "calls without length keep their order and do not nest" {
    records "0 $ISEND 5 5 -1 1 1" "0 $IRECV 5 5 1 -1 1" "0 $BARRIER 5 9"
    same "$(calls run.trc)" 'MPI_Isend|0|5|5 MPI_Irecv|0|5|5 MPI_Barrier|0|5|9'
}

@test "overlapping calls go to another thread and keep their messages" {
    records "0 $BARRIER 1 9" "0 $SEND 3 4 -1 1 8" "0 $BARRIER 9 10"
    same "$(ask run.trc 'SELECT region, thread, duration_ns FROM call_details ORDER BY start_ns')" \
        'MPI_Barrier|0|8000 MPI_Send|1|1000 MPI_Barrier|0|1000'
    same "$(messages run.trc)" '0|1|8|unmatched'
}

@test "only a started send to a rank is a message" {
    records "0 $SEND 1 2 -1 -2 0" "0 $REDUCE 3 4 -1 1 16" "0 $GET 5 6 -1 1 32" "0 $SEND 7 8 -1 1 0" \
        "0 $SEND_INIT 9 9 -1 1 100"
    same "$(messages run.trc)" '0|1|0|unmatched'
    same "$(ask run.trc "SELECT fields FROM events WHERE kind = 'transfer'")" '{"operation":"get","peer":1,"bytes":32}'
    same "$(ask run.trc 'SELECT is_hidden FROM communicators')" 1
}

@test "a root is found in either field" {
    records "0 $BCAST 1 2 3 -1 40" "0 $REDUCE 3 7 -1 2 16" "0 $BARRIER 8 9"
    same "$(ask run.trc 'SELECT operation, root, bytes_sent, bytes_received, end_ns - start_ns FROM collectives')" \
        'broadcast|3||40|1000 reduce|2|16||4000 barrier||0|0|1000'
}

@test "Sendrecv's size is halved unless a side is MPI_PROC_NULL, for Open MPI and MPICH" {
    for null in -2 -1; do
        records "0 $SENDRECV 1 2 $null 1 512" "0 $SENDRECV 3 4 1 1 2000" "1 $SENDRECV 1 2 0 $null 512" \
            "1 $SENDRECV 5 6 0 0 2000"
        same "$(messages run.trc)" '0|1|512|matched 0|1|1000|matched 1|0|1000|matched'
    done
    same "$(ask run.trc "SELECT value FROM attributes WHERE name = 'bytes'")" '512 2000 512 2000'
}

@test "a size that wrapped at 2 GiB is restored in the message" {
    records "0 $SEND 1 2 -1 1 -1073741824"
    same "$(messages run.trc)" '0|1|3221225472|unmatched'
}

@test "receives behind one that cannot be described are not paired" {
    for hidden in "$IRECV 2 2 0 -1 8" "$RECV 2 2 -1 -1 8"; do
        records "0 $SEND 1 1 -1 1 1" "0 $SEND 2 2 -1 1 2" "0 $SEND 3 3 -1 1 3" \
            "1 $RECV 1 1 0 -1 1" "1 $hidden" "1 $RECV 3 3 0 -1 3"
        same "$(messages run.trc)" '0|1|1|matched 0|1|2|unmatched 0|1|3|unmatched 0|1|3|ambiguous'
    done
}

@test "sends behind a persistent one are not paired" {
    records "0 $SEND_INIT 1 1 -1 1 100" "0 $SEND 5 5 -1 1 8" "1 $RECV 2 3 0 -1 100"
    same "$(messages run.trc)" '0|1|8|ambiguous 0|1|100|unmatched'
}

@test "an offset above 4 GiB survives SWAP_BYTES and a big-endian host" {
    for case in '< 0x40000064 1' '> 0x40000064 1' '> 1 0x40000064'; do
        ORDER=${case%% *} records "0 $SEEK 1 2 ${case#* }" "0 $WRITE_AT 3 5 0 0 4096"
        same "$(ask run.trc 'SELECT operation, file_offset, bytes FROM io')" 'seek|5368709220| write|0|4096'
    done
}

@test "a call site is the same on ranks that load the program at different addresses" {
    records "0 $BARRIER 1 2 -1 -1 -1 0x5001a123 0x5001b456" "0 $BARRIER 3 4 -1 -1 -1 0x5001c123" \
        "1 $BARRIER 1 2 -1 -1 -1 0x7702a123 0x7702b456" "1 $BARRIER 3 4 -1 -1 -1 0x7702c123"
    same "$(ask run.trc 'SELECT site, count(DISTINCT rank) FROM call_details GROUP BY site')" \
        '0x5001a123 0x5001b456|2 0x5001c123|2'
}

@test "a rank that leaves barriers before another enters them is delayed just enough, also from a pipe" {
    records "0 $BARRIER 900 910" "0 $BARRIER 2000 2010" "1 $BARRIER 100 410" "1 $BARRIER 1400 1505"
    aligned='MPI_Barrier|0|900|910 MPI_Barrier|0|2000|2010 MPI_Barrier|0|595|905 MPI_Barrier|0|1895|2000'
    same "$(calls run.trc)" "$aligned"
    same "$(calls - <run.trc)" "$aligned"
    contains "$(trace2evt run.trc 2>&1 >/dev/null)" 'guessed rank clock offsets'
    contains "$(calls run.trc --clock raw)" 'MPI_Barrier|0|100|410'
}

@test "barriers that may be those of smaller communicators move no clock" {
    # No one shift explains both; the shift would be too large; a single call proves nothing.
    for second in "400 410; 2500 2510" "30900 30910; 32000 32010" "400 410"; do
        IFS=';' read -ra times <<<"$second"
        records "0 $BARRIER 900 910" "0 $BARRIER 2000 2010" "${times[@]/#/1 $BARRIER }"
        same "$(calls run.trc)" "$(calls run.trc --clock raw)"
    done
}

@test "a rank that filled the default buffer is pointed out" {
    foreign-trace mpitrace run 1 50000 1
    contains "$(trace2evt run 2>&1 >/dev/null)" TRACE_BUFFER_SIZE
}

@test "a cut or damaged file is refused with its place, or salvaged" {
    foreign-trace mpitrace run 1 10 1
    head -c 500 run/1.trc >cut.trc
    fails 1 'cut.trc: byte 480: the file is cut' trace2evt cut.trc
    same "$(ask cut.trc 'SELECT count(*), is_partial FROM calls, run' --salvage)" '10|1'
    printf '\377' | dd of=run/1.trc bs=1 seek=$((12 * 48 + 20)) conv=notrunc status=none
    fails 1 'byte 576: damaged record: unknown event id' trace2evt run/1.trc
    same "$(ask run 'SELECT count(*) FROM calls' --salvage)" 19
}

@test "zeros are no trace, and two runs are not one" {
    head -c 480 /dev/zero >zeros.trc
    fails 1 'does not begin with mpitrace records' trace2evt --from mpitrace zeros.trc
    records "0 $BARRIER 1 2"
    cp run.trc other.trc
    fails 1 'run.trc and other.trc both hold rank 0' trace2evt run.trc other.trc
}

@test "jobs and shards change nothing" {
    foreign-trace mpitrace run 3 5 1
    same_for_any_jobs_and_shards run
}
