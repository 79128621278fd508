#!/usr/bin/env bats
load common

PAGE=$ROOT/share/doc/formats/sqlite.md

sql() {
    sqlite3 run.db "$1" | paste -s -d ' '
}

two_ranks() {
    stream 'communicator world 0 1; counter memory gauge; counter cycles total at_calls; region write io' \
        'location 0 0; 0 counter cycles value=0; 0 enter main; 10 enter step; attribute n=1; 40 counter cycles value=90' \
        '40 leave step; 40 enter MPI_Send; 40 send world peer=1 tag=7 bytes=4096; 45 leave MPI_Send; flush' \
        '50 enter step; attribute n=2; 55 counter memory value=300; 60 leave step; 60 enter MPI_Barrier' \
        '90 collective world operation=barrier root=-1 duration=30; 90 leave MPI_Barrier; 100 leave main' \
        'location 1 0; 0 enter main; 5 enter MPI_Recv; 50 receive world peer=0 tag=7 bytes=4096; 50 leave MPI_Recv' \
        '50 enter step; attribute n=1; 52 counter memory value=200; 55 enter write' \
        '75 io out.h5 operation=write bytes=1000 offset=0 duration=20; 75 leave write; 80 leave step' \
        '85 enter MPI_Barrier; 90 collective world operation=barrier root=-1 duration=5; 90 leave MPI_Barrier' \
        '95 send world peer=0 tag=9 bytes=1; 100 leave main'
}

@test "the ten queries of the documentation give the right answers" {
    two_ranks | evt2sqlite -o run.db
    awk '/^```sql/ { file = "query" ++count; next } /^```/ { file = "" } file { print >file }' "$PAGE"
    answers=(
        'step|3|50 MPI_Recv|1|45 main|2|45 MPI_Barrier|2|35 write|1|20 MPI_Send|1|5'
        '0|10|30 1|50|30 0|50|10'
        '0|35|0.35 1|50|0.5'
        'main > step|3|70'
        'step|1|20'
        '1|2|30.0 2|1|10.0'
        '0|1|7|4096|35'
        '1|0|9|1|unmatched'
        'barrier|1|1|25'
        '0|300|55 1|200|52'
    )
    for i in "${!answers[@]}"; do
        same "$(sql "$(<"query$((i + 1))")")" "${answers[i]}"
    done
    [[ ! -e query11 ]]
}

@test "the documentation has every table, view and column" {
    two_ranks | evt2sqlite -o run.db
    sqlite3 run.db "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c" >columns
    while IFS='|' read -r table column; do
        grep "^| \`$table\` " "$PAGE" | grep -qw "$column" || same "$table.$column" documented
    done <columns
    (($(wc -l <columns) > 100))
}

@test "calls have their parent, depth and exclusive time across blocks, and all references hold" {
    two_ranks | evt2sqlite -o run.db
    same "$(sql 'SELECT c.region, p.region, c.depth, c.exclusive_ns FROM call_details c
        LEFT JOIN call_details p ON p.id = c.parent_id WHERE c.rank = 0 ORDER BY c.start_ns')" \
        'main||0|25 step|main|1|30 MPI_Send|main|1|5 step|main|1|10 MPI_Barrier|main|1|30'
    same "$(sql 'PRAGMA foreign_key_check; PRAGMA integrity_check')" ok
    same "$(sql 'SELECT * FROM message_matrix')" '0|1|1|4096 1|0|1|1'
    same "$(sql 'SELECT operation, file, bytes, start_ns FROM io')" 'write|out.h5|1000|55'
    same "$(sql 'SELECT inclusive FROM profile_counters WHERE exclusive > 0')" 90
}

@test "the flat profile is that of evt-metrics, with recursion and repairs" {
    stream 'location 0 0; 0 enter a; 1 enter a; 2 enter b; 5 leave a; 7 leave b; 9 enter c; 12 instant x' >run.evt
    evt2sqlite -q -o run.db run.evt
    same "$(sql 'SELECT region, calls, repaired_calls, inclusive_ns, exclusive_ns FROM flat_profile ORDER BY 1')" \
        "$(evt-metrics -q -f json run.evt |
            jq -r 'sort_by(.region) | map([.region, .calls, .repaired_calls, .inclusive_ns, .exclusive_ns] | join("|")) | join(" ")')"
    same "$(sql "SELECT lane, duration_ns, resumed, repaired FROM call_details WHERE region = 'b' ORDER BY id")" '0|3|0|1 0|2|1|0'
}

@test "a run of many blocks loses no row" {
    foreign-trace mpitrace run 2 9001 1
    trace2evt run | evt2sqlite -o run.db
    same "$(sql "SELECT count(*) FROM calls; SELECT count(*) FROM attributes; SELECT count(*) FROM messages m
        JOIN call_details c ON c.id = receive_call_id WHERE state = 'matched' AND end_ns = receive_ns")" '36004 36004 18002'
}

@test "a profile has its tree, with NULL for what it lacks" {
    stream 'flags profile; location 0 0; 0 row main/f form=path calls=-1 child_calls=-1 min_visit=-1 max_visit=-1' \
        '0 row_value - present=3 inclusive=70 exclusive=70; 0 traffic world peer=1 count=3 bytes=30' | evt2sqlite -o run.db
    same "$(sql "SELECT path, calls, inclusive_ns FROM profile JOIN call_paths USING (node_id) ORDER BY 1")" 'main||70 main > f||70'
    same "$(sql 'SELECT * FROM message_matrix; SELECT is_profile FROM run')" '0|1|3|30 1'
}

@test "other records are events with their fields as JSON" {
    stream 'location 0 0; 1 enter f; 2 instant mark; attribute why=none; 3 lock id=4 releases=1; 4 sample f/g period=9; 5 leave f' |
        evt2sqlite -o run.db
    same "$(sql "SELECT kind, name, call_id, fields ->> 'id' FROM events")" 'instant|mark|1| lock||1|4 sample|g|1|'
    same "$(sql 'SELECT e.name, value FROM attributes JOIN events e ON e.id = event_id')" 'mark|none'
    same "$(sql "SELECT r.name FROM events JOIN stacks s ON s.id = fields ->> 'stack_id' JOIN regions r ON r.id = region_id")" g
}

@test "names stay text, and are valid UTF-8" {
    name="x'); DROP TABLE calls; -- "
    stream "location 0 0; 0 enter \"$name"$'\xff'"\"; 1 leave \"$name"$'\xff"' | evt2sqlite -o run.db
    same "$(sql 'SELECT region FROM call_details')" "$name"$'\xef\xbf\xbd'
}

@test "a cut stream or a full disk leaves the earlier database whole" {
    two_ranks >run.evt
    mkdir out
    evt2sqlite -o out/run.db run.evt
    cp out/run.db before.db
    head -c -5 run.evt >cut.evt
    fails 1 cut.evt evt2sqlite -o out/run.db cut.evt
    fails 1 out/run.db bash -c "trap '' XFSZ; ulimit -f 64; exec evt2sqlite -o out/run.db run.evt"
    cmp out/run.db before.db
    same "$(ls -A out)" run.db
}

@test "it needs a file, and not one that is in use" {
    two_ranks >run.evt
    fails 2 'name the database with -o' evt2sqlite run.evt
    touch run.db-wal
    fails 1 'run.db: is in use' evt2sqlite -o run.db run.evt
}
