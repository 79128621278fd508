#!/usr/bin/env bats
load common
load support/readers

# sts PROCESSORS [LINE...]
sts() {
    printf '%s\n' PROJECTIONS_ID 'VERSION 11.0' "PROCESSORS $1" 'CHARE 0 "Main" -1' 'CHARE 1 "Tile" 2' \
        'ENTRY CHARE 1 "run()" 0 0' 'ENTRY CHARE 2 "run()" 1 0' 'ENTRY CHARE 3 "say("hi" 2)" 0 0' 'EVENT 10 a phase' \
        'EVENT 11 inner' 'STAT 1 residual norm' 'SOMETHING new' '' "${@:2}" END >a.b.sts
}

# log PE RECORD...
log() {
    printf '%s\n' 'PROJECTIONS-RECORD 1' '6 0' "${@:2}" '7 999' >"a.b.$1.log"
}

# entry ID BEGIN END [EVENT SOURCE BYTES]
entry() {
    printf '%s\n' "$(begin "$1" "$2" "${@:4}")" "$(end "$1" "$3")"
}

begin() {
    echo "2 0 $1 $2 ${3:--1} ${4:-0} ${5:-0} 18446744073709551615 0 0 0 0 0"
}

end() {
    echo "3 0 $1 $2 0 0 0 0"
}

@test "entry methods are named by chare, and ties keep the log's order" {
    sts 1
    log 0 '18 5 0' '19 5 0' "$(entry 1 5 5)" "$(begin 2 5)" '16 5 0' '17 5 0' "$(end 2 9)" '14 9 0' '15 20 0' "$(entry 3 20 21)"
    same "$(calls .)" 'Unpack|0|5|5 Main::run()|0|5|5 Tile::run()|0|5|9 Pack|1|5|5 Idle|0|9|20 Main::say("hi" 2)|0|20|21'
}

@test "an old version has bare names and short records" {
    printf '%s\n' 'VERSION 3.0' 'PROCESSORS 1' 'CHARE 4 Hello' 'ENTRY CHARE 5 SayHi(int hiNo) 4 0' END >a.b.sts
    printf '%s\n' PROJECTIONS-RECORD '6 1' '3 0 5 2 0 0 0' '2 4 5 3 -1 0 104' '3 0 5 8 -1 0 0' '7 9' >a.b.0.log
    same "$(calls .)" 'Hello::SayHi(int hiNo)|0|3|8'
    contains "$(trace2evt . 2>&1 >/dev/null)" 'ends without a begin'
    same "$(ask . 'SELECT count(*) FROM counters')" 0
}

@test "the entry method that ends the run is closed with it, quietly" {
    sts 1
    log 0 "$(begin 1 990)"
    same "$(ask . 'SELECT end_ns, repaired FROM calls')" '999000|1'
    same "$( (trace2evt . | evt-match >matched.evt) 2>&1)" ''
    evt-info matched.evt
}

@test "logs are found compressed and in subfolders, from any file of the run" {
    sts 3
    log 0 "$(entry 1 1 2)"
    log 2 "$(entry 1 3 4)"
    mkdir a.b.projdir.0
    gzip a.b.2.log
    mv a.b.2.log.gz a.b.projdir.0
    touch a.b.sum.sts
    for input in . a.b.sts a.b.0.log a.b.projdir.0/a.b.2.log.gz; do
        same "$(ask "$input" 'SELECT rank, start_ns FROM call_details ORDER BY 1')" '0|1000 2|3000'
    done
    contains "$(trace2evt . 2>&1 >/dev/null)" 'ranks whose files are missing'
    cp a.b.sts other.sts
    fails 1 'holds several runs' trace2evt .
}

@test "a message goes to each PE that processes it, once, whatever the order" {
    sts 3
    log 0 '1 0 1 1 1 0 80 0' '20 0 2 2 2 0 96 0 3' '1 0 1 3 3 0 8 0'
    log 1 "$(entry 2 4 5 2 0 96)" "$(entry 2 5 6 2 0 96)" "$(entry 1 7 8 1 0 80)"
    log 2 "$(entry 3 9 10 2 0 96)"
    same "$(ask . 'SELECT sender, receiver, bytes, send_ns, receive_ns FROM messages ORDER BY 4, 5')" \
        '0|1|80|1000|7000 0|1|96|2000|4000 0|2|96|2000|9000'
    same "$(ask . "SELECT time_ns FROM events WHERE name = 'Creation'")" 3000
}

@test "a multicast's receivers are read with the count written once or twice" {
    sts 3
    for count in 2 '2 2'; do
        log 0 "21 0 1 1 5 0 112 0 $count 1 2"
        log 1 "$(entry 1 2 3 5 0 112)"
        same "$(messages .)" '0|2|112|unmatched 0|1|112|matched'
    done
}

@test "stale and nonsensical message ids make no message" {
    sts 2
    log 0 '1 0 1 1 0 0 80 0' '1 0 1 2 1 0 16 0'
    log 1 "$(entry 2 3 3 0 0 80)" "$(entry 2 4 4 1 0 224)" "$(entry 1 5 5 1 262145 16)" "$(entry 1 6 6 77 0 16)" \
        "$(entry 1 7 7 0 0 80)" "$(entry 1 8 8 1 0 16)"
    same "$(ask . 'SELECT send_ns, receive_ns FROM messages')" '1000|7000 2000|8000'
}

@test "indices, CPU time and PAPI counters are found for arrays and other chares" {
    sts 1 'TOTAL_PAPI_EVENTS 1' 'PAPI_EVENT 0 PAPI_TOT_INS'
    log 0 '2 0 1 1 -1 0 0 0 9 9 9 9 100 1000' '3 0 1 5 -1 0 0 103 1500' '2 0 2 6 -1 0 0 0 4 5 103 1600' '3 0 2 9 -1 0 0 105 1650'
    same "$(ask . 'SELECT region, name, inclusive FROM profile_counters JOIN counters c ON c.id = counter_id
        JOIN call_tree t ON t.id = node_id ORDER BY 1, 2')" \
        'Main::run()|PAPI_TOT_INS|500 Main::run()|cpu_time|3000 Tile::run()|PAPI_TOT_INS|50 Tile::run()|cpu_time|2000'
    same "$(ask . 'SELECT name, value FROM attributes')" 'index0|4 index1|5'
}

@test "an impossible number of counters is refused, and --salvage does not use it" {
    sts 1
    log 0 '2 0 1 1 -1 0 0 0 9 9 9 9 100' '3 0 1 5 -1 0 0 103'
    expected=$(trace2evt . | evt-dump -f csv | cut -d , -f 1-9)
    contains "$expected" cpu_time
    for count in -2 1000000; do
        sts 1 "TOTAL_PAPI_EVENTS $count"
        fails 1 'a number is missing or impossible' trace2evt .
        same "$(trace2evt -q --salvage . | evt-dump -q -f csv | cut -d , -f 1-9)" "$expected"
    done
}

@test "a bracket that is logged late goes around what it covers, also across a flush" {
    sts 1
    log 0 "$(begin 1 1)" '98 10 1 1 0 0' '16 3 0' '17 4 0' '100 11 1 2 0 0' '8 7 0 0' '9 8 0 0' '100 11 6 2 0 0' \
        '99 10 9 3 0 0' "$(end 1 9)"
    same "$(calls .)" 'Main::run()|0|1|9 a phase|1|1|9 inner|2|1|6 Pack|3|3|4 Interrupt|2|7|8'
}

@test "brackets that cross calls or each other keep their length, and share no moment" {
    sts 1
    log 0 "$(begin 1 1)" '98 10 2 1 0 0' '98 10 3 2 0 1' "$(end 1 4)" "$(begin 1 5)" '99 10 6 3 0 0' '99 10 8 4 0 1' "$(end 1 9)"
    same "$(trace2evt . | evt-metrics -q -f json | jq -c 'map(select(.calls > 0) | [.inclusive_ns, .exclusive_ns]) | sort')" \
        '[[6000,3000],[7000,5000]]'
}

@test "a bracket around very many records holds them all" {
    sts 1
    log 0 '98 10 1 1 0 0' "$(yes $'14 2 0\n15 2 0' | head -n 10000)" '100 11 3 2 0 0' '100 11 4 2 0 0' '99 10 5 3 0 0'
    same "$(ask . 'SELECT region, depth, count(*), sum(duration_ns) FROM call_details GROUP BY 1')" \
        'Idle|1|5000|0 a phase|0|1|4000 inner|1|1|1000'
}

@test "notes are read with or without a blank after their length" {
    sts 1
    log 0 '28 1 5 hello' '28 2 5hello' '28 3 912 apples' '29 2 6 10 43 ab'
    same "$(ask . 'SELECT owner, value FROM attributes ORDER BY time_ns, owner')" \
        'instant|hello enter|3 ab instant|hello instant|12 apples'
    same "$(calls .)" 'a phase|0|2|6'
}

@test "statistics, values and memory are counters; the rest are instants, calls or gaps" {
    sts 1 'FUNCTION 3 solve'
    log 0 '32 1 -1 1.5e-07 0 1' '32 2 0.5 2 0 1' '26 -2 3' '27 4096 4' '13 10 5 0 0' '4 0 6 0 0' '5 0 6 0 0' \
        '10 0 1 7 0 0 8' '30 2 8' '22 9 3 41a.C' '23 10 3' '12 11' '11 12' '77 what ever'
    same "$(ask . 'SELECT counter, value FROM counter_series')" 'residual norm|1.5e-07 residual norm|2.0 user value|-2 memory|4096'
    same "$(ask . 'SELECT coalesce(name, kind) FROM events')" \
        'Begin computation a phase Enqueue Dequeue Message arrival End phase gap gap End computation'
    same "$(ask . 'SELECT name, value FROM attributes')" 'user_time|0.5 phase|2'
    same "$(calls .)" 'solve|0|9|10'
    contains "$(trace2evt . 2>&1 >/dev/null)" 'records of unknown types'
}

@test "CRLF, a byte order mark and blank lines change nothing" {
    sts 1
    log 0 "$(entry 3 1 2)" '' '13 10 5 0 0'
    expected=$(trace2evt . | evt-dump)
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' a.b.sts a.b.0.log
    same "$(trace2evt . | evt-dump)" "$expected"
}

@test "a crashed, damaged or binary log is refused, or salvaged" {
    sts 1
    log 0 "$(entry 1 1 2)" '14 x 0' "$(begin 1 3)"
    fails 1 'a.b.0.log: line 5: a field is not a whole number' trace2evt .
    sed -i '/x/d; $d' a.b.0.log
    fails 1 'the run crashed' trace2evt .
    printf '3 0 1 4 0 0' >>a.b.0.log
    fails 1 'line 6: the file is cut within a record' trace2evt .
    same "$(calls . --salvage)" 'Main::run()|0|1|2 Main::run()|0|3|3'
    printf '\3\0\0\0\6' >a.b.0.log
    fails 1 '+binary-trace' trace2evt .
    sed -i '$d' a.b.sts
    fails 1 'it lacks END' trace2evt .
}

@test "jobs and shards change nothing, and every message of a long run is paired" {
    foreign-trace projections run 3 5 1
    same_for_any_jobs_and_shards run
    foreign-trace projections long 2 5000 1
    same "$(ask long 'SELECT state, count(*), max(receive_ns - send_ns) < 1e6 FROM messages GROUP BY 1')" 'matched|9998|1'
}
