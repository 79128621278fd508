# For the tests of readers: questions to what trace2evt makes of an input.

# ask INPUT SQL [OPTION...]: the rows, joined by blanks. share/doc/formats/sqlite.md has the tables.
ask() {
    trace2evt -q "${@:3}" "$1" | evt2sqlite -q -o asked.db && sqlite3 asked.db "$2" | paste -s -d ' '
}

# calls INPUT [OPTION...]: each call as REGION|DEPTH|START|END in microseconds, location by location.
calls() {
    ask "$1" 'SELECT region, depth, start_ns / 1000, end_ns / 1000 FROM call_details ORDER BY rank, thread, lane, id' \
        "${@:2}"
}

# messages INPUT: each as SENDER|RECEIVER|BYTES|STATE.
messages() {
    ask "$1" 'SELECT sender, receiver, bytes, state FROM messages ORDER BY send_ns IS NULL, send_ns, receive_ns, receiver'
}

# same_for_any_jobs_and_shards INPUT
same_for_any_jobs_and_shards() {
    local whole
    whole=$(trace2evt -j 1 "$1" | evt-dump --sort time -f csv)
    same "$(trace2evt -j 3 "$1" | evt-dump --sort time -f csv)" "$whole"
    same "$(for shard in 0 1; do trace2evt --shard "$shard/2" "$1" | evt-dump -f csv | tail -n +2; done | sort)" \
        "$(trace2evt "$1" | evt-dump -f csv | tail -n +2 | sort)"
}
