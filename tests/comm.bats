#!/usr/bin/env bats
# evt-comm: every view.
load common

# Three ranks. Rank 0 has two halo exchanges and a visit without any; rank 2 only takes part in the reduction.
run_stream() {
    stream 'communicator world 0 1 2; communicator pair 0 1; metadata host n7 1; metadata user_ns 55 1' \
        'location 0 0; 0 enter main; 0 enter MPI_Init; 10 leave MPI_Init' \
        '10 enter halo; 10 enter MPI_Send; 10 send world peer=1 bytes=4; 12 leave MPI_Send; flush' \
        '12 enter MPI_Send; 12 send world peer=1 bytes=5; 15 leave MPI_Send' \
        '15 enter MPI_Send; 15 send world peer=2 bytes=0; 16 leave MPI_Send; 20 leave halo' \
        '20 enter halo; 21 leave halo' \
        '30 enter halo; 30 enter MPI_Send; 30 send pair peer=1 bytes=32; 34 leave MPI_Send; 40 leave halo' \
        '50 enter MPI_Allreduce; 70 collective world operation=allreduce sent=8 received=8; 70 leave MPI_Allreduce' \
        '100 leave main' \
        'location 1 0; 0 enter main; 1 enter MPI_Irecv; 1 post request=9; 2 leave MPI_Irecv' \
        '8 enter MPI_Wait; 13 receive world peer=0 bytes=4 request=9 nonblocking=1; 13 leave MPI_Wait' \
        '65 enter MPI_Allreduce; 70 collective world operation=allreduce sent=8 received=8; 70 leave MPI_Allreduce' \
        '80 enter MPI_File_write; 89 io - operation=write bytes=100; 89 leave MPI_File_write' \
        '95 enter MPI_Send; 99 send world peer=0 bytes=7; 99 leave MPI_Send; 100 leave main' \
        'location 2 0; 0 enter main' \
        '69 enter MPI_Allreduce; 70 collective world operation=allreduce sent=8 received=8; 70 leave MPI_Allreduce' \
        '100 leave main'
}

# columns NAMES OPTIONS...: those columns of the run's table, rows joined by commas.
columns() {
    run_stream | evt-comm -f json "${@:2}" | pick "$1"
}

@test "the matrix has a row for each pair that has sends" {
    same "$(columns 'sender receiver count bytes')" '0 1 3 41, 0 2 1 0, 1 0 1 7'
    same "$(run_stream | evt-comm 2>&1 >/dev/null)" ''
}

@test "the matrix as a square, by rank, and shaded" {
    same "$(columns 'sender 0 1 2' --view dense)" '0 0 41 0, 1 7 0 0, 2 0 0 0'
    same "$(columns 'sender 0 1 2' --view dense --metric count)" '0 0 3 1, 1 1 0 0, 2 0 0 0'
    same "$(columns 'rank sent_bytes receivers received_count received_bytes' --view ranks)" \
        '0 41 2 1 7, 1 7 1 3 41, 2 0 0 1 0'
    contains "$(run_stream | evt-comm)" ' 0 · ██░░'
}

@test "sizes that are unknown are absent, and sends without a receiver are counted" {
    stream 'communicator world 0 1; 0 send world peer=1 bytes=-1; 1 send world peer=-2 bytes=8' >in.evt
    same "$(evt-comm -f json in.evt 2>said | pick 'sender receiver count bytes')" '0 1 1 null'
    contains "$(<said)" 'left out 1 sends that name no receiver'
    fails 0 'left out 1 sends whose size was not recorded' evt-comm --view sizes in.evt
}

@test "many ranks stay sparse, and their pictures bounded" {
    seq 0 2999 | awk 'BEGIN { print "communicator world 0" }
        { print "location", $1, "0; 0 send world peer=" ($1 + 1) % 3000, "bytes=" ($1 == 1234 ? 9 : 8) }' | script2evt >in.evt
    same "$(evt-comm -f csv in.evt | wc -l)" 3001
    evt-comm -f svg in.evt >matrix.svg
    contains "$(<matrix.svg)" 'Each cell is the sum of 24 by 24 neighbouring values.'
    (($(wc -c <matrix.svg) < 100000))
    (($(evt-comm in.evt | wc -l) < 70))
    same "$(evt-comm in.evt | tail -n 24 | awk 'NR <= 2 { print $1 }' | xargs)" '1234 0'
    fails 1 '3000 ranks are too many for the dense view' evt-comm --view dense in.evt
}

@test "sizes fall into powers of two, or into equal bins" {
    same "$(columns 'min_bytes max_bytes count bytes' --view sizes)" '0 0 1 0, 1 4 1 4, 5 8 2 12, 9 16 0 0, 17 32 1 32'
    same "$(columns 'min_bytes max_bytes count' --view sizes --bins 5)" '0 6 3, 7 12 1, 13 19 0, 20 25 0, 26 32 1'
}

@test "bins of time cover the whole trace" {
    same "$(columns 'bin start_ns end_ns count bytes received_bytes' --view time --bins 4)" \
        '0 0 25 3 9 4, 1 25 50 1 32 0, 2 50 75 0 0 0, 3 75 100 1 7 0'
}

@test "ranks without a common clock share no time axis" {
    stream 'flags unaligned; communicator world 0 1; 0 send world peer=1; location 1 0; 5 send world peer=0' >in.evt
    same "$(evt-comm --view time -f json in.evt 2>said | jq length)" 0
    contains "$(<said)" 'no common clock'
}

@test "mpi: routines, with MPI-IO and setup apart" {
    same "$(columns 'region kind calls bytes time_ns' --view mpi)" "$(printf '%s' \
        'MPI_Allreduce communication 3 24 26, MPI_Send communication 5 48 14, MPI_Wait communication 1 4 5, ' \
        'MPI_Irecv communication 1 null 1, MPI_File_write io 1 100 9, MPI_Init setup 1 null 10')"
    contains "$(columns 'region ranks fewest_calls most_calls rank_min_ns rank_max_ns' --view mpi)" 'MPI_Send 2 1 4 0 10'
    contains "$(run_stream | evt-comm --view mpi)" '1 ns at the least (rank 2), 15 ns at the median (rank 1) and 30 ns at the most (rank 0)'
}

@test "mpi: setup is known under the names of samplers and of Nsight's reports" {
    printf '%s\n' 'Start (ns),Duration (ns),Name,TID' 0,9,MPI:MPI_Init_thread,1 '10,5,PMPI_Finalize [libmpi.so],1' >run.csv
    same "$(trace2evt run.csv | evt-comm --view mpi -f json | pick kind)" 'setup, setup'
}

@test "mpi: by size, by communicator and by rank" {
    contains "$(columns 'region max_bytes calls' --view mpi --group size)" 'MPI_Send 0 1, MPI_Send 4 1, MPI_Send 8 2, MPI_Send 32 1'
    contains "$(columns 'region communicator_size calls' --view mpi --group communicator)" 'MPI_Send 2 1, MPI_Send 3 4'
    same "$(columns 'rank communication_ns io_ns host elapsed_ns user_ns' --view mpi --by rank)" \
        '0 30 0 null 100 null, 1 15 9 n7 100 55, 2 1 0 null 100 null'
    contains "$(columns 'rank region calls' --view mpi --by rank --group routine)" '0 MPI_Send 4, 0 MPI_Init 1, 1 MPI_'
    same "$(columns 'min_ns max_ns ranks' --view mpi --by rank --bins 2)" '1 15 1, 15 30 2'
}

@test "mpi: a call's own attribute gives its bytes, and nested calls count once" {
    stream 'communicator world 0 1; 0 enter MPI_Sendrecv; attribute bytes=30; 1 send world peer=1 bytes=15' \
        '2 enter MPI_Wait; 6 leave MPI_Wait; 10 leave MPI_Sendrecv' >in.evt
    same "$(evt-comm --view mpi -f json in.evt | pick 'region bytes time_ns')" 'MPI_Sendrecv 30 6, MPI_Wait null 4'
}

@test "mpi and sites work on a profile" {
    run_stream | evt-cct -f evt -o profile.evt
    same "$(evt-comm --view mpi -f json profile.evt | pick 'region calls time_ns rank_max_ns')" \
        "$(columns 'region calls time_ns rank_max_ns' --view mpi)"
    same "$(evt-comm --view sites -f json profile.evt | pick 'region calls site')" "$(columns 'region calls site' --view sites)"
    fails 0 'a profile does not keep' evt-comm --view sizes profile.evt
}

@test "regions: totals, and ranges over visits that include the silent ones" {
    local names='region visits sends sent_bytes min_visit_sends max_visit_sends max_visit_receivers mean_visit_receivers'
    contains "$(columns "$names" --view regions)" 'halo 3 4 41 0 3 2 1'
    contains "$(columns 'region collectives rank_max_sends max_visit_receivers' --view regions)" 'main 3 4 2'
    contains "$(columns 'region mean_irecv_gap_ns' --view regions)" 'MPI_Wait 7'
}

@test "regions: recursion counts a message once" {
    stream 'communicator world 0 1; 0 enter f; 1 enter f; 2 send world peer=1 bytes=8; 3 leave f; 4 leave f' >in.evt
    same "$(evt-comm --view regions -f json in.evt | pick 'region visits sends sent_bytes')" 'f 2 1 8'
}

@test "sites: the recorded site, or else the path" {
    contains "$(columns 'region calls time_ns site' --view sites)" 'MPI_Send 4 10 main/halo'
    stream 'region MPI_Send mpi "" "" solve.c:12; 0 enter main; 1 enter MPI_Send; 2 leave MPI_Send; 3 leave main' >in.evt
    same "$(evt-comm --view sites -f json in.evt | pick site)" solve.c:12
    same "$(evt-comm --view sites --group path -f json in.evt | pick path)" main
}

@test "pictures are well formed and carry the values" {
    run_stream >in.evt
    for view in matrix ranks sizes time mpi 'mpi --by rank' 'mpi --by rank --bins 3' 'mpi --group size'; do
        # shellcheck disable=SC2086
        evt-comm -f svg --view $view in.evt | xmllint --noout -
    done
    contains "$(evt-comm -f svg in.evt)" '41 B&#10;sender 0, receiver 1'
}

@test "a trace without communication gives empty tables and says why" {
    stream '0 enter main; 1 leave main' >in.evt
    for view in matrix dense ranks sizes time mpi regions sites; do
        same "$(evt-comm --view "$view" -f json in.evt 2>said | jq length)" 0
        contains "$(<said)" 'evt-record'
    done
    contains "$(evt-comm -q -f svg in.evt)" 'no data'
}

@test "bad choices list the good ones, and a cut stream gives no table" {
    run_stream >in.evt
    fails 2 'regions' evt-comm --view region in.evt
    fails 2 'count' evt-comm --metric time in.evt
    fails 2 'communicator' evt-comm --view mpi --group tag in.evt
    fails 2 '100000 is the most' evt-comm --view time --bins 2000000000 in.evt
    fails 2 '--bins needs --by rank' evt-comm --view mpi --bins 3 in.evt
    head -c -9 in.evt >cut.evt
    for view in matrix dense ranks sizes time mpi regions sites; do
        run -1 --separate-stderr evt-comm --view "$view" cut.evt
        same "$output" ''
    done
}

@test "an Irecv gap is found however many other requests are open" {
    awk 'BEGIN { print "communicator world 0 1; location 0 0; 0 enter phase"; for (id = 1; id <= 3000; id++) print id, "post request=" id
        print "5001 enter MPI_Wait; 5002 receive world peer=1 request=1 nonblocking=1; 5002 leave MPI_Wait; 5002 leave phase" }' | script2evt >in.evt
    same "$(evt-comm -q --view regions -f json in.evt | pick max_irecv_gap_ns)" '5000, 5000'
}
