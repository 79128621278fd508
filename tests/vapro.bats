#!/usr/bin/env bats
load common
load support/readers

# fragment INSTRUCTIONS FUNCTION END_US DURATION_US [COUNT PEER MINOR_FAULTS]
fragment() {
    printf '[%s,%s,%s,%s,"T",%se-06,%se-06,0,0,0,0,0,0,0,0,0,0,0,0,%s]' "$1" "$2" "${5:-0}" "${6:-0}" "$3" "$4" "${7:-0}"
}

# edge FROM TO FRAGMENT...
edge() {
    local IFS=,
    printf '{"ccnt":0,"info":[%s,%s],"value":[%s]}' "$1" "$2" "${*:3}"
}

# log FILE EDGE...
log() {
    local IFS=,
    printf '{"edge":[%s]}\n' "${*:2}" >"$1"
}

# A send at vertex $1 and a wait at vertex $2, which Vapro logs no fragment for.
send_and_wait() {
    log "log0_${3:-0}.txt" "$(edge "$2" "$1" "$(fragment 1000 2 10 9)" "$(fragment 3000 2 50 10)")" \
        "$(edge "$1" "$2" "$(fragment 2000 317 30 15 0 0 7)")"
    log "log1_${3:-0}.txt" "$(edge "$1" "$1" "$(fragment 5 2 14 3 64 1)" "$(fragment 5 2 55 4 128 1)")"
}

@test "fragments become calls in time order, and a wait fills its gap" {
    send_and_wait 4096 8192
    same "$(calls .)" 'computation|0|1|10 MPI_Send|0|11|14 computation|0|15|30 MPI_Wait|0|30|40 computation|0|40|50 MPI_Send|0|51|55'
    same "$(ask . "SELECT name, value FROM attributes a JOIN call_details c ON c.id = call_id WHERE region = 'MPI_Send'")" \
        'count|64 peer|1 count|128 peer|1'
}

@test "counters are charged to their fragments, and those that never grow are left out" {
    send_and_wait 4096 8192
    same "$(ask . 'SELECT region, name, inclusive FROM profile_counters JOIN counters c ON c.id = counter_id
        JOIN call_tree t ON t.id = node_id WHERE inclusive > 0 ORDER BY 1, 2')" \
        'MPI_Send|instructions|10 computation|instructions|6000 computation|minor_faults|7'
    same "$(ask . 'SELECT count(*) FROM counters')" 2
}

@test "vertices are sites, with all 64 bits" {
    send_and_wait 18446744073709551615 18446744073709551614
    same "$(ask . "SELECT site FROM regions WHERE class = 'mpi' ORDER BY name")" '0xffffffffffffffff 0xfffffffffffffffe'
}

@test "a position-independent site is the same on all ranks" {
    send_and_wait $((0x55d0c0de1451)) $((0x55d0c0de1492)) 0
    send_and_wait $((0x5633bee01451)) $((0x5633bee01492)) 12
    same "$(ask . "SELECT DISTINCT rank, site FROM call_details WHERE region = 'MPI_Send' ORDER BY 1")" '0|0x...451 12|0x...451'
}

@test "a log that was reformatted, compressed or named by a wildcard reads the same" {
    send_and_wait 4096 8192
    expected=$(trace2evt . | evt-dump)
    jq '.edge[] |= {value, info, ccnt}' log0_0.txt | sed 's/$/\r/' | gzip >log0_0.txt.gz
    rm log0_0.txt
    echo '0 7 7.2 0.02' >log2_0.txt
    same "$(trace2evt log* | evt-dump)" "$expected"
}

@test "an empty graph and MPI_Init's negative duration are no errors" {
    echo null >log0_0.txt
    log log1_0.txt "$(edge 0 0 "$(fragment 0 0 5 -10)")"
    same "$(calls .)" 'MPI_Init|0|5|5'
}

@test "a missing log is pointed out" {
    send_and_wait 4096 8192
    contains "$(trace2evt log0_0.txt 2>&1 >/dev/null)" 'missing call logs'
}

@test "a cut, damaged or renamed log is refused" {
    send_and_wait 4096 8192
    cp log0_0.txt renamed.json
    fails 1 'must be named log0_RANK.txt' trace2evt renamed.json
    truncate -s 130 log0_0.txt
    fails 1 'log0_0.txt: byte 128: expected '"']', but the file is cut" trace2evt .
    same "$(calls . --salvage)" 'computation|0|1|10 MPI_Send|0|11|14 MPI_Send|0|51|55'
    log log0_0.txt "$(edge 1 2 "$(fragment 1 2 5 -3)")"
    fails 1 'a possible time and duration' trace2evt .
}

@test "jobs and shards change nothing, in logs longer than a read" {
    foreign-trace vapro run 3 5 1
    same_for_any_jobs_and_shards run
    foreign-trace vapro long 1 20000 1
    same "$(trace2evt long | evt-metrics -f json | jq -c 'map(.calls)')" '[null,20000,20000]'
}

@test "a rank without logs is named, and the stream is partial" {
    send_and_wait 4096 8192
    for kind in 0 1; do cp log${kind}_0.txt log${kind}_2.txt; done
    contains "$(trace2evt . 2>&1 >out.evt)" 'ranks whose files are missing (rank 1): 1'
    contains "$(evt-variance -q out.evt)" 'is partial: it lacks the ranks whose files are missing (rank 1)'
}

@test "the highest rank is missed if it was another's peer" {
    send_and_wait 4096 8192
    fails 0 'missing (rank 1)' trace2evt -o out.evt .
}
