load common

two_ranks() {
    stream 'communicator world 0 1' 'counter PAPI_TOT_INS total at_calls' \
        'location 0 0 host=a; 0 counter PAPI_TOT_INS value=1000; 0 enter main; 60 enter MPI_Send' \
        '60 send world peer=1 tag=7 bytes=8; 65 leave MPI_Send; 80 enter MPI_Bcast' \
        '90 collective world operation=broadcast root=0 sent=4 duration=10; 90 leave MPI_Bcast' \
        '100 counter PAPI_TOT_INS value=1500; 100 leave main' \
        'location 1 0 host=b; 5 enter MPI_Irecv; 8 post request=1; 10 leave MPI_Irecv; 20 enter MPI_Wait' \
        '70 receive world peer=0 tag=7 bytes=8 request=1 nonblocking=1; 70 leave MPI_Wait; 72 enter MPI_Bcast' \
        '95 collective world operation=broadcast root=0 received=4 duration=23; 95 leave MPI_Bcast'
}

@test "records have Extrae's numbers, in the order of time, and states have no holes" {
    two_ranks | evt2paraver -o run.prv
    same_content run.prv - <<'END'
#Paraver (01/01/1970 at 00:00):100_ns:2(1,1):1:2(1:1,1:2),1
c:1:1:2:1:2
#evt2paraver
2:0:1:1:1:0:40000001:1:42000050:0:60000019:7
1:0:1:1:1:0:60:1
2:0:1:2:1:5:40000001:1:50000001:4
1:0:1:2:1:5:10:11
2:0:1:2:1:10:50000001:0
1:0:1:2:1:10:20:1
2:0:1:2:1:20:50000001:5
1:0:1:2:1:20:70:8
2:0:1:1:1:60:50000001:1
1:0:1:1:1:60:65:4
3:0:1:1:1:60:60:0:1:2:1:8:70:8:7
2:0:1:1:1:65:50000001:0
1:0:1:1:1:65:80:1
2:0:1:2:1:70:50000001:0
1:0:1:2:1:70:72:1
2:0:1:2:1:72:50000002:7:50100001:0:50100002:4:50100004:1
1:0:1:2:1:72:95:13
2:0:1:1:1:80:50000002:7:50100001:4:50100002:0:50100004:1:50100003:1
1:0:1:1:1:80:90:13
2:0:1:1:1:90:50000002:0
1:0:1:1:1:90:100:1
2:0:1:2:1:95:50000002:0:40000001:0
2:0:1:1:1:100:42000050:500:60000019:0:40000001:0
END
    contains "$(<run.pcf)" $'0 Outside MPI\n1 MPI_Send\n4 MPI_Irecv\n5 MPI_Wait'
    contains "$(<run.row)" $'LEVEL NODE SIZE 2\na\nb'
}

@test "the profile, the messages and the waits read back, gzipped too" {
    two_ranks >in.evt
    evt2paraver in.evt -o run.prv.gz
    gzip -t run.prv.gz
    for program in evt-metrics evt-comm evt-waits; do
        same "$(trace2evt run.prv.gz | $program -f csv)" "$($program -f csv in.evt)"
    done
}

@test "the classes of functions read back" {
    stream 'location 0 0; region save io; region move copy; region spin openmp_wait; 0 enter main; 1 enter save' \
        '5 leave save; 5 enter move; 8 leave move; 8 enter spin; 10 leave spin; 10 leave main' | evt2paraver -o run.prv
    same "$(trace2evt run.prv | evt-metrics -f json | pick 'region class exclusive_ns')" \
        'save io 4, move copy 3, spin openmp_wait 2, main user 1'
}

@test "the files do not depend on the number of threads" {
    "$BUILD/examples/ring-trace" ring 6 300 100 1 >/dev/null
    trace2evt ring -o in.evt
    evt2paraver -q -j 1 in.evt -o one.prv
    evt2paraver -q -j 3 -o three.prv <in.evt
    same_content one.prv three.prv
    tail -n +4 three.prv | cut -d : -f 6 | sort -cn
    same_content one.pcf three.pcf
}

@test "absent ranks, negative times, nested MPI calls and odd names make a sound trace" {
    stream 'location 7 3; -10 enter MPI_Odd; -5 enter MPI_Comm_rank; 0 leave MPI_Comm_rank; 10 leave MPI_Odd' |
        evt2paraver -o run.prv
    contains "$(head -n 1 run.prv)" ':20_ns:1(1):1:1(1:1),0'
    contains "$(<run.row)" 'rank 7.3'
    same "$(trace2evt run.prv | evt-metrics -f json | pick 'region inclusive_ns')" 'MPI_Odd 20, MPI_Comm_rank 5'
    printf %s '[{"ph":"X","ts":0,"dur":1,"pid":1,"tid":1,"name":"a\nEVENT_TYPE"}]' | trace2evt | evt2paraver -o name.prv
    same "$(trace2evt name.prv | evt-metrics -f json | pick region)" 'a\x0aEVENT_TYPE'
}

@test "what Paraver has no place for is counted" {
    stream 'communicator world 0 1; location 0 0; 0 instant mark; 1 send world peer=1; 2 counter heat value=1.5' |
        evt2paraver -o run.prv 2>said
    contains "$(<said)" 'instant records, which Paraver has no place for: 1'
    contains "$(<said)" 'sends and receives without a partner: 1'
    contains "$(<said)" 'rounded to whole numbers: 1'
}

@test "it replaces its own files, and no other trace's" {
    two_ranks >in.evt
    evt2paraver in.evt -o run.prv
    evt2paraver in.evt -o run.prv
    sed -i /evt2paraver/d run.prv run.pcf
    fails 2 "holds another tool's data" evt2paraver in.evt -o run.prv
    fails 2 'run.pcf belongs to another trace' evt2paraver in.evt -o run.prv.gz
    evt2paraver --force in.evt -o run.prv
    contains "$(<run.pcf)" evt2paraver
}

@test "bad input leaves no file" {
    mkdir out
    two_ranks >in.evt
    head -c -20 in.evt >cut.evt
    evt-cct -f evt in.evt -o profile.evt
    fails 1 cut.evt evt2paraver cut.evt -o out/run.prv
    fails 1 'this is a profile' evt2paraver profile.evt -o out/run.prv
    fails 2 'NAME.prv' evt2paraver in.evt
    same "$(ls -A out)" ''
}

@test "a full disk, exhausted memory and SIGTERM leave the three earlier files, and nothing else" {
    mkdir out
    two_ranks >in.evt
    stream 'location 0 0; 0 enter earlier; 5 leave earlier' | evt2paraver -o out/run.prv
    earlier=$(find out -type f -exec cksum {} + | sort)
    job=(evt2paraver in.evt -o out/run.prv)
    fails 1 'too large' prlimit --fsize=0 "${job[@]}"
    evt2paraver in.evt -o whole.prv
    fails 1 'run.pcf: File too large' prlimit --fsize=$(($(stat -c %s whole.pcf) - 1)) "${job[@]}"
    if ! is_sanitized; then
        inject=(env --default-signal LD_PRELOAD="$BUILD/tests/faults.so")
        fails 1 emory "${inject[@]}" FAIL_ALLOCATIONS_FROM=60 "${job[@]}"
        run -143 "${inject[@]}" SIGNAL_AT_WRITE=15 "${job[@]}"
    fi
    same "$(find out -type f -exec cksum {} + | sort)" "$earlier"
}
