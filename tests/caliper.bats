#!/usr/bin/env bats
# The Caliper reader, on small files written by `cali`.

load common

# Prints a .cali file. Each line of input is a record: a chain of NAME=VALUE nodes, then "|", then immediate values.
# Attributes are defined at their first use, as Caliper does. A line that starts with "globals" holds those.
cali() {
    awk '
    function node(attribute, data, parent,    key) {
        key = attribute SUBSEP data SUBSEP parent
        if (!(key in nodes))
            print "__rec=node,id=" (nodes[key] = ++count + 11) ",attr=" attribute ",data=" data (parent ? ",parent=" parent : "")
        return nodes[key]
    }
    function attribute(name, value,    type, flags) {
        if (name in attributes) return attributes[name]
        type = name == "cali.sampler.pc" ? 4 : value ~ /^-?[0-9]+$/ ? 1 : value ~ /^[0-9]+\.[0-9e-]+$/ ? 5 : 3
        flags = name ~ /^(region|loop|phase|function|mpi.function|cupti.runtimeAPI)$/ ? 276 : name ~ /^papi/ ? 2133 : 84
        if ($1 == "globals") flags = 588
        return attributes[name] = node(8, name, node(10, flags, type))
    }
    {
        ref = names = values = ""; immediate = 0
        for (i = 1 + ($1 == "globals"); i <= NF; i++) {
            if ($i == "|") { immediate = 1; continue }
            name = substr($i, 1, index($i, "=") - 1); value = substr($i, length(name) + 2)
            sub(/^\+/, "event.begin#", name); sub(/^-/, "event.end#", name)
            sub(/^t$/, "time.offset.ns", name); sub(/^d$/, "time.duration.ns", name)
            if (immediate) { names = names "=" attribute(name, value); values = values "=" value }
            else ref = node(attribute(name, value), value, ref)
        }
        print "__rec=" ($1 == "globals" ? "globals" : "ctx") (ref ? ",ref=" ref : "") (names ? ",attr" names ",data" values : "")
    }'
}

# call NAME START END [PREVIOUS] [CONTEXT]: the two records of a call without children.
call() {
    echo "${5:-} +region=$1 | t=$2 d=$(($2 - ${4:-0}))"
    echo "${5:-} region=$1 -region=$1 | t=$3 d=$(($3 - $2))"
}

# records FILTER INPUT...: what a jq filter makes of each record.
records() {
    trace2evt -q "${@:2}" | evt-dump --sort time -f json | jq -r ".[] | $1" | paste -sd ';'
}

# profile FILTER INPUT...: the same for each row of the flat profile, by name.
profile() {
    trace2evt -q "${@:2}" | evt-metrics -q -f json | jq -r "sort_by(.region)[] | $1" | paste -sd ';'
}

TIMES='"\(.region) \(.calls) \(.inclusive_ns) \(.exclusive_ns)"'
EVENTS='"\(.time_ns) \(.kind) \(.name)"'
WORLD='mpi.comm.size=2 mpi.comm.is_world=true'

@test "nested attributes of any name interleave, and one may be defined after its first begin" {
    cali >a.cali <<'EOF'
+region=main | t=10 d=10
region=main +phase=solve | t=20 d=10
region=main phase=solve -phase=solve | t=50 d=30
region=main -region=main | t=90 d=40
EOF
    same "$(profile "$TIMES" a.cali)" 'main 1 80 50;solve 1 30 30'
    same "$(gzip <a.cali | profile "$TIMES" -)" 'main 1 80 50;solve 1 30 30'
}

@test "escapes are undone, and a name may look like a record" {
    { call 'a\,b\=c\\d\ne' 1 2 && call '__rec\=ctx\,ref\=1' 3 4 2; } | cali >a.cali
    same "$(profile '.region | tojson' a.cali)" '"__rec=ctx,ref=1";"a,b=c\\d\ne"'
}

@test "keys may come in any order, with CRLF, blank lines and a byte order mark" {
    call f 5 12 | cali | sed -E 's/^(__rec=ctx)(,ref=[^,]*)(,attr=[^,]*)(,data=.*)/\1\4\3\2/; s/$/\r\n\r/; 1s/^/\xef\xbb\xbf/' >a.cali
    same "$(profile "$TIMES" a.cali)" 'f 1 7 7'
}

@test "threads without ids are told apart, and pieces that come newest first are put in order" {
    {
        call worker2 500 600 400 && call worker1 300 400
        call main2 700 800 200 && call main1 100 200
    } | cali >a.cali
    same "$(records 'select(.kind == "enter") | "\(.thread) \(.name)"' a.cali)" '0 main1;1 worker1;1 worker2;0 main2'
}

@test "a generated trace of many pieces keeps every call" {
    cali-trace 12000 1 >a.cali
    run -0 --separate-stderr bash -c "trace2evt a.cali | evt-match --strict | evt-metrics --by thread -f json"
    same "$(jq -c '[.[] | select(.region == "step") | [.calls, .inclusive_ns]] | [length, unique]' <<<"$output")" \
        '[4,[[12000,1188000000]]]'
}

@test "thread ids win over the order of the file" {
    {
        call a 1 2 0 'pthread.id=7 pthread.is_master=true' && call b 3 4 0 pthread.id=9
        call c 5 6 2 'pthread.id=7 pthread.is_master=true'
    } | cali >a.cali
    same "$(records 'select(.kind == "enter") | "\(.thread) \(.name)"' a.cali)" '0 a;1 b;0 c'
}

@test "records that were filtered out leave one thread, and a note" {
    { call a 1 2 && call b 7 9 5; } | cali >a.cali
    same "$(records '.thread' a.cali)" '0;0;0;0'
    contains "$(trace2evt a.cali 2>&1 >/dev/null)" 'which thread the records after a gap belong to'
}

@test "old versions count microseconds and seconds" {
    cali >a.cali <<'EOF'
+function=f | time.offset=10
function=f -function=f | time.offset=35 time.duration=0.000025
EOF
    same "$(profile "$TIMES" a.cali)" 'f 1 25000 25000'
}

@test "a region that is open at exit is repaired, and one without events is no call" {
    { echo '+region=main | t=1 d=1' && call leaf 5 9 1 'region=main region=filtered'; } | cali >a.cali
    same "$(profile '"\(.region) \(.inclusive_ns) \(.repaired_calls)"' a.cali)" 'leaf 4 0;main 8 1'
}

@test "setting a nested attribute ends its previous call" {
    cali >a.cali <<'EOF'
event.set#phase=a | t=1 d=1
phase=a event.set#phase=b | t=4 d=3
phase=b -phase=b | t=9 d=5
EOF
    same "$(profile "$TIMES" a.cali)" 'a 1 3 3;b 1 5 5'
}

@test "iterations, I/O and attributes that are not nested are no calls" {
    cali >a.cali <<'EOF'
| +iteration#steps=4 t=1 d=1
+stage=warm | t=2 d=1
| event.set#residual=0.5 t=3 d=1
io.mount.point=/data +io.region=write | t=4 d=1
io.mount.point=/data io.region=write | io.bytes.written=4096 t=8 d=4
io.mount.point=/data io.region=write -io.region=write | t=9 d=1
| -iteration#steps=4 t=10 d=1
EOF
    same "$(records "$EVENTS" a.cali)" '1 iteration steps;2 instant stage=warm;3 counter residual;9 io /data;10 iteration steps'
    same "$(records 'select(.kind == "io") | .fields' a.cali)" 'operation=write bytes=4096 offset=-1 duration=5'
    same "$(trace2evt -q a.cali | evt-metrics -q -f json | jq length)" 0
}

@test "counters are charged to calls, and memory is a level" {
    cali >a.cali <<'EOF'
+region=f | t=1 d=1 papi.PAPI_TOT_INS=100 memstat.vmrss=7
region=f -region=f | t=2 d=1 papi.PAPI_TOT_INS=42 memstat.vmrss=9
EOF
    same "$(profile 'with_entries(select(.key | test("papi.*exclusive|memstat")))[]' a.cali)" 42
    same "$(records 'select(.name == "memstat.vmrss") | .value' a.cali)" '7;9'
}

@test "Umpire's records, which borrow a time, do not split a thread" {
    cali >a.cali <<'EOF'
+region=f | t=1 d=1
region=f umpire.alloc.name=HOST | t=6 umpire.alloc.current.size=64
region=f -region=f | t=6 d=5
EOF
    same "$(records '"\(.thread) \(.kind)"' a.cali)" '0 enter;0 counter;0 leave'
}

@test "an async event lies on a lane, from as long ago as its end says" {
    cali >a.cali <<'EOF'
async.begin=load | t=10 d=10
async.begin=lost | t=11 d=1
async.end=load | event.duration.ns=30 t=40 d=29
EOF
    same "$(records '"\(.time_ns) \(.lane) \(.name)"' a.cali)" '10 1 [async] load;40 1 [async] load'
    contains "$(trace2evt a.cali 2>&1 >/dev/null)" 'never end: 1'
}

@test "OpenMP work and waiting become calls of their classes" {
    cali >a.cali <<'EOF'
+omp.parallel=4 | t=1 d=1
+omp.work=loop | t=2 d=1
omp.work=loop -omp.work=loop | t=7 d=5
+omp.sync=barrier_implicit | t=8 d=1
omp.sync=barrier_implicit -omp.sync=barrier_implicit | t=11 d=3
EOF
    same "$(profile '"\(.region) \(.class | test("wait")) \(.inclusive_ns)"' a.cali)" 'OpenMP barrier_implicit true 3;OpenMP loop false 5'
    same "$(records 'select(.kind == "fork") | .fields' a.cali)" threads=4
}

@test "a sample has its stack and the period that the globals give" {
    local pc=cali.sampler.pc
    cali >a.cali <<EOF
region=r source.function#callpath.address=main source.function#callpath.address=f source.function#$pc=g | $pc=4a0 t=1 d=1
region=r source.function#$pc=h sourceloc#$pc=h.c:3 | $pc=4b0 t=2 d=1
globals sample.frequency=200
EOF
    same "$(records '"\(.name | gsub("[^a-z]+"; "/")) \(.fields)"' a.cali)" 'main/f/g period=5000000;r/h period=5000000'
}

@test "GPU activities move to the host's clock, and pair with their launches in order" {
    local api=cupti.runtimeAPI=cudaLaunchKernel
    cali >a.cali <<EOF
$api cupti.activity.kind=kernel cupti.kernel.name=k1 | cupti.activity.start=1050 cupti.activity.end=1060
$api cupti.activity.kind=kernel cupti.kernel.name=k2 | cupti.activity.start=1060 cupti.activity.end=1080
cupti.activity.kind=memcpy cupti.memcpy.kind=HtoA | cupti.memcpy.bytes=64 cupti.activity.start=1090 cupti.activity.end=1095
+$api | t=10 d=10 cupti.timestamp=1010
$api -$api | t=12 d=2 cupti.timestamp=1012
+$api | t=20 d=8 cupti.timestamp=1020
$api -$api | t=22 d=2 cupti.timestamp=1022
EOF
    same "$(records 'select(.kind == "enter" and .thread == 1) | "\(.time_ns) \(.name)"' a.cali)" '50 k1;60 k2;90 memcpy HtoA'
    same "$(records 'select(.kind == "link") | "\(.time_ns) \(.fields | sub(".*id="; ""))"' a.cali)" '10 2;20 4;50 2;60 4'
    contains "$(trace2evt a.cali | evt-dump)" 'HtoD'
}

# rank RANK START PEER: a barrier, then a send on a communicator whose ranks are reversed.
rank() {
    local call="mpi.rank=$1 mpi.function"
    cali <<EOF
mpi.rank=$1 +mpi.function=MPI_Barrier | t=$2 d=$2
$call=MPI_Barrier $WORLD mpi.coll.type=1 | t=$(($2 + 10)) d=10
$call=MPI_Barrier -mpi.function=MPI_Barrier | t=$(($2 + 11)) d=1
mpi.rank=$1 +mpi.function=MPI_Send | t=$(($2 + 20)) d=9
$call=MPI_Send mpi.comm.size=2 mpi.comm.list=1:0:0:0:0:0:0:0: | mpi.msg.dst=$3 mpi.msg.tag=5 mpi.msg.size=80 t=$(($2 + 50)) d=30
$call=MPI_Send -mpi.function=MPI_Send | t=$(($2 + 51)) d=1
EOF
}

@test "ranks are aligned, peers become world ranks, and a send starts with its call" {
    rank 1 1000 1 >a.cali
    rank 0 400 0 >b.cali
    same "$(records 'select(.kind == "send") | "\(.time_ns) \(.rank) \(.peer) \(.bytes)"' .)" '1020 0 1 80;1020 1 0 80'
    same "$(records 'select(.kind == "collective") | .fields | match("duration=[0-9]+").string' .)" 'duration=10;duration=10'
    same "$(records 'select(.kind == "send") | .time_ns' --clock raw .)" '420;1020'
    same "$(records 'select(.kind == "send") | "\(.time_ns) \(.rank)"' --shard 0/2 .)" '1020 0'
}

@test "without message records, ranks are aligned on the call's end" {
    rank 0 400 0 | grep -v 'ctx.*=\(10\|30\)$' >a.cali
    rank 1 1000 1 | grep -v 'ctx.*=\(10\|30\)$' >b.cali
    same "$(records 'select(.kind == "leave" and .name == "MPI_Barrier") | .time_ns' .)" '1011;1011'
}

@test "ranks without a common call are placed by their start times" {
    { call work 1000 4000 && echo globals starttime.sec=1790000000 starttime.nsec=0; } | cali >r0.cali
    { call work 1000 4000 && echo globals starttime.sec=1790000002 starttime.nsec=250000000; } | cali >r1.cali
    same "$(records 'select(.kind == "enter") | "\(.rank) \(.time_ns)"' .)" '0 1000;1 2250001000'
    trace2evt -q . | evt-info -q | grep -E 'common clock +yes'
    same "$(records 'select(.kind == "enter") | .time_ns' --clock raw .)" '1000;1000'
}

@test "a send to MPI_PROC_NULL is no message, and two files of one rank are refused" {
    rank 0 400 -2 >a.cali
    contains "$(records .name a.cali)" MPI_Send
    same "$(records 'select(.kind == "send")' a.cali)" ''
    cp a.cali b.cali
    fails 1 'a.cali and b.cali both hold rank 0' trace2evt a.cali b.cali
}

@test "a profile's records add up by path, and count is not calls" {
    cali >a.cali <<'EOF'
| sum#sum#time.duration=9.0 mpi.rank=0
region=main | sum#sum#time.duration=0.5 count=7 mpi.rank=0
region=main region=f | sum#sum#time.duration=3.33333e-05 sum#rc.count=19.000000 mpi.rank=0
region=main region=f | sum#sum#time.duration=1.0e-06 sum#rc.count=1.0 mpi.rank=1
EOF
    same "$(profile "$TIMES" a.cali)" 'f 20 34333 34333;main null 500034333 500000000'
}

@test "where ranks are kept apart, inclusive times follow from the exclusive ones" {
    local own=sum#sum#time.duration all=inclusive#sum#time.duration
    cali >a.cali <<EOF
region=main | $own=1.0 $all=30.0 mpi.rank=0
region=main region=f | $own=2.0 $all=20.0 mpi.rank=0
region=main | $all=30.0 mpi.rank=1
region=main region=f | $own=4.0 $all=20.0 mpi.rank=1
EOF
    same "$(profile '"\(.region) \(.inclusive_ns / 1e9) \(.exclusive_ns / 1e9)"' a.cali)" 'f 6 6;main 7 1'
}

@test "spot's times are inclusive and merged, and its other channels stay out" {
    local time=inclusive#sum#time.duration
    cali >a.cali <<EOF
spot.channel=regionprofile region=main | min#$time=1.0 max#$time=3.0 avg#$time=2.0 avg.count#$time=4 sum#$time=8.0
spot.channel=timeseries region=main | sum#$time=5.0
EOF
    same "$(profile '"\(.inclusive_ns) \(.rank_min_ns) \(.rank_mean_ns) \(.rank_max_ns)"' a.cali)" '8000000000 1000000000 2000000000 3000000000'
    cp a.cali b.cali
    fails 1 'already sums all ranks' trace2evt a.cali b.cali
}

@test "of two columns of one time the exact one is used, and kernels get rows of their own" {
    cali >a.cali <<'EOF'
region=r | scale#sum#cupti.host.duration=0.000281 scsum#sum#cupti.host.duration=281439.000000
region=r cupti.activity.kind=kernel cupti.kernel.name=k | scsum#cupti.activity.duration=700.000000
EOF
    same "$(profile "$TIMES" a.cali)" 'k null 700 700;r null 281439 281439'
}

@test "globals become metadata, but never the environment" {
    { call f 1 2 && echo 'globals problem=grid env.TOKEN=hunter2'; } | cali >a.cali
    trace2evt a.cali -o a.evt
    grep -q grid a.evt
    run -1 grep -q hunter2 a.evt
}

@test "a cut file is refused wherever it is cut, and can be salvaged" {
    { echo 'globals v=x' && call f 1 2 && call g 3 5 2 && echo 'globals v=x'; } | cali | sed '0,/=globals/{/=globals/d}' >a.cali
    head -n -1 a.cali >lines.cali
    fails 1 'its last record must be __rec=globals' trace2evt lines.cali
    head -c -2 lines.cali >bytes.cali
    fails 1 "bytes.cali: line $(wc -l <lines.cali): the file is cut" trace2evt bytes.cali
    same "$(profile '"\(.region) \(.repaired_calls)"' --salvage bytes.cali)" 'f 0;g 1'
}

@test "damage is named with its line" {
    call f 1 2 | cali >a.cali
    damaged() { { cat a.cali && echo "$1"; } | trace2evt -; }
    local line="line $(($(wc -l <a.cali) + 1)):"
    fails 1 "$line node 999 is not defined" damaged '__rec=ctx,ref=999'
    fails 1 "$line attribute 999 is not defined" damaged '__rec=ctx,attr=999,data=1'
    fails 1 "$line node 13 is defined twice" damaged '__rec=node,id=13,attr=8,data=x'
    fails 1 "$line node 50 is not defined" damaged '__rec=node,id=50,attr=8,data=x,parent=50'
    fails 1 "$line the record has fewer values" damaged "$(tail -n 1 a.cali | sed 's/=1$//')"
    fails 1 "$line the record has more values" damaged "$(tail -n 1 a.cali)=3"
    fails 1 "$line the value of time.duration.ns is not a number" damaged "$(tail -n 1 a.cali)x"
    fails 1 "$line expected __rec=" damaged 'hello'
}

@test "a file with neither times nor regions says how to record them" {
    printf '%s\n' '__rec=node,id=3,attr=9,data=string' '__rec=node,id=32,attr=22,data=early' \
        '__rec=node,id=22,attr=8,data=late,parent=3' '__rec=ctx,ref=32' >a.cali
    fails 1 'record with CALI_CONFIG=event-trace' trace2evt a.cali
}

@test "ranks without a file are named, up to the size of the world" {
    for rank in 0 2; do
        { call work 0 10 0 mpi.rank=$rank && echo 'globals mpi.world.size=4'; } | cali >$rank.cali
    done
    contains "$(trace2evt . 2>&1 >out.evt)" 'ranks whose files are missing (rank 1,3): 2'
}
