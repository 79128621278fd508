#!/usr/bin/env bats
# trace2evt on Cube 4 profiles. tests/support/cube.py holds their values.
load common
load support/readers

cube() {
    python3 "$ROOT/tests/support/cube.py" "$@"
}

# changed MEMBER COMMAND...: writes bad.cubex, in which that member of a.cubex has passed through the command.
changed() {
    mkdir -p members && tar -xf a.cubex -C members
    chmod u+rw members/*
    "${@:2}" <"members/$1" >changed && mv changed "members/$1"
    (cd members && tar -cf ../bad.cubex -- *)
}

# flat COLUMNS PATTERN [OPTION...]: the rows of a.cubex whose regions match.
flat() {
    trace2evt -q a.cubex | evt-metrics -f json --sort region "${@:3}" |
        jq --arg pattern "$2" 'map(select(.region | test($pattern)))' | pick "$1"
}

@test "calls and times follow the order of each kind of metric, and not the ids" {
    cube a.cubex
    same "$(flat 'region calls inclusive_ns exclusive_ns' '^[a-z]')" \
        'app 2 222000 2000, dot<a&b> 18 25000 25000, flush 1 3000 3000, gemm 2 8000 8000, io 1 7000 4000, main 2 220000 48000, solve 2 140000 35000, step 9 90000 65000, sync 2 15000 15000'
    same "$(flat 'min_visit_ns max_visit_ns' step)" '2000 20000'
    same "$(flat 'rank thread calls inclusive_ns' step --by thread)" '0 0 4 40000, 0 1 2 20000, 1 0 3 30000'
}

@test "roles give classes, and a GPU stream belongs to the rank that created it" {
    cube a.cubex
    same "$(flat 'region class' 'sync|flush|MPI|gemm|KERN')" \
        'KERNELS summary, MPI_Recv mpi, flush io, gemm gpu_kernel, sync openmp_wait'
    same "$(ask a.cubex 'SELECT rank, thread, name, host FROM locations ORDER BY 1, 2')" \
        '0|0|Master thread|n1 0|1|OMP thread 1|n1 1|0|Master thread|n1 1|1|CUDA[1:7]|n1'
}

@test "other metrics become counters, and what cannot be kept is counted" {
    cube a.cubex
    same "$(flat 'mpi_latesender_inclusive mpi_latesender_exclusive' 'MPI|main')" '0.25 0.25, 0.25 0'
    same "$(flat 'cycles_inclusive cycles_exclusive' 'flush|io|main')" '75 75, 70 0, 900 830'
    same "$(flat balance_exclusive '^io')" -3
    contains "$(trace2evt -q a.cubex | evt-dump -f csv | grep statistic)" heap
    said=$(trace2evt a.cubex 2>&1 >/dev/null)
    contains "$said" 'metrics that are formulas: 1'
    contains "$said" 'not single numbers: 1'
    contains "$said" 'below zero, taken as zero: 2'
}

@test "every way to store a profile gives the same rows" {
    cube a.cubex
    expected=$(trace2evt -q a.cubex | evt-metrics --by thread -f csv)
    for traits in big-endian wrong-checksums dense tuples 'packed gzip' 'packed big-endian'; do
        # shellcheck disable=SC2086 # several words
        cube renamed $traits
        same "$(trace2evt -q renamed | evt-metrics --by thread -f csv)" "$expected"
    done
    same "$(gzip <a.cubex | trace2evt -q | evt-metrics --by thread -f csv)" "$expected"
    mkdir run && cp a.cubex run/profile.cubex && tar -czf run.tgz run
    same "$(trace2evt -q run.tgz | evt-metrics --by thread -f csv)" "$expected"
    same_for_any_jobs_and_shards a.cubex
}

@test "a profile larger than one band keeps each value with its location" {
    cube a.cubex large 700 1000
    trace2evt a.cubex -o a.evt
    same "$(evt-filter --rank 0,511,699 a.evt | evt-metrics --by rank -f json |
        jq 'map(select(.region == "f990")) | sort_by(.rank)' | pick 'rank calls exclusive_ns bytes_sent_exclusive')" \
        '0 991 1000 991, 511 991 512000 991, 699 991 700000 991'
    same "$(evt2cube a.evt | trace2evt | evt-metrics -f csv)" "$(evt-metrics -f csv a.evt)"
}

@test "a Score-P folder gives its trace, or else its profile, also to evt-batch" {
    mkdir -p root/{summary,several}
    "$BUILD/examples/ring-trace" root/traced 2 2 2 1 >/dev/null
    cube a.cubex
    for copy in traced/{profile,scout} summary/{profile,summary} several/rank{4,8}; do
        cp a.cubex "root/$copy.cubex"
    done
    contains "$(trace2evt -q root/traced | evt-info)" '--from otf2'
    contains "$(trace2evt -q root/summary | evt-info)" '--from cube'
    fails 1 'are each the profile of a whole run: name one' trace2evt root/several
    find root -exec touch -d '1 hour ago' {} +
    evt-batch -q -o out root
    same "$(sqlite3 out/history.sqlite 'SELECT trace FROM runs ORDER BY 1' | paste -s -d ' ')" \
        'several/rank4.cubex several/rank8.cubex summary/profile.cubex traced/traces.otf2'
}

@test "evt-diff looks through the root that is named after the program" {
    cube a.cubex
    trace2evt -q a.cubex -o profile.evt
    stream 'location 0 0; 0 enter main; 0 enter MPI_Recv; 25000 leave MPI_Recv; 25000 leave main' >trace.evt
    evt-cct -f evt profile.evt -o baseline.evt
    for base in profile.evt baseline.evt; do
        same "$(evt-diff -q --by path -f json "$base" trace.evt | jq 'map(select(.path | test("MPI|outside|app")))' |
            pick 'path base_ns new_ns')" 'main/MPI_Recv 12500 25000, (outside calls) 1000 0'
    done
    same "$(evt-diff -q -f csv profile.evt trace.evt | count_lines '^app')" 0
}

@test "a cut file is refused with its place" {
    cube a.cubex
    size=$(stat -c %s a.cubex)
    for length in 300 520 1024 1100 $((size / 2)) $((size - 2000)); do
        head -c "$length" a.cubex >bad.cubex
        fails 1 'bad.cubex: byte ' trace2evt bad.cubex -o out.evt
    done
    [[ ! -e out.evt ]]
}

@test "damaged values are refused, and --salvage keeps the other metrics" {
    cube a.cubex
    changed 5.data head -c 50
    fails 1 '5.data does not have a value for each location' trace2evt bad.cubex
    trace2evt -q --salvage bad.cubex | evt-metrics -q -f csv >salvaged.csv
    same "$(count_lines cycles salvaged.csv) $(count_lines mpi_latesender salvaged.csv)" '0 1'
    changed 4.index sed 's/\x08\x00\x00\x00$/\x63\x00\x00\x00/'
    fails 1 '4.index lists a call path twice, or one that is not defined' trace2evt bad.cubex
    changed 0.index tr C D
    fails 1 '0.index does not begin as an index does' trace2evt bad.cubex
    tar --delete -f bad.cubex 0.index
    fails 1 'the member 0.index is missing' trace2evt bad.cubex
    cube a.cubex packed
    changed 1.data sed 's/x\x9c/x\x9d/'
    fails 1 '1.data has a damaged row' trace2evt bad.cubex
    cube bad.cubex impossible
    fails 1 'the metric time has the impossible value nan' trace2evt bad.cubex
}

@test "damaged definitions are refused with their line" {
    cube a.cubex
    changed anchor.xml sed 's/<.metrics>//'
    fails 1 'mismatched tag' trace2evt bad.cubex
    changed anchor.xml sed 's/calleeId="10"/calleeId="77"/'
    fails 1 'bad.cubex: anchor.xml: line 29: this <cnode> calls a region that is not defined' trace2evt bad.cubex
    changed anchor.xml sed 's/location Id="3"/location Id="2"/'
    fails 1 'this <location> has no id of its own' trace2evt bad.cubex
    changed anchor.xml sed 's/location Id="3"/location Id="4"/'
    fails 1 'the ids of the locations have a gap' trace2evt bad.cubex
    changed anchor.xml sed 's/<rank>1<.rank><type>process/<type>process/'
    fails 1 'this group has no rank' trace2evt bad.cubex
}
