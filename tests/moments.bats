#!/usr/bin/env bats
# Every moment counts once: calls that overlap without nesting, or have no end.
load common

# intervals 'NAME START DURATION [CATEGORY]'...: a Chrome trace of one thread, in microseconds.
intervals() {
    printf '%s\n' "$@" | jq -Rn '[inputs | split(" ") |
        {ph: "X", pid: 1, tid: 1, name: .[0], ts: (.[1] | tonumber), dur: (.[2] | tonumber), cat: .[3]}]'
}

# Of the stream on stdin: "name calls inclusive exclusive" for each region, a line each.
times_by_region() {
    evt-metrics -q -f json | jq -r '.[] | select(.region | startswith("(outside") | not) |
        "\(.region) \(.calls) \(.inclusive_ns) \(.exclusive_ns)"' | LC_ALL=C sort
}

# Of the stream on stdin: each call or piece of one, as "parent>name".
parents() {
    evt2sqlite -q -o calls.sqlite
    sqlite3 calls.sqlite "SELECT ifnull(p.region, '') || '>' || c.region
        FROM call_details c LEFT JOIN call_details p ON p.id = c.parent_id ORDER BY c.start_ns, c.depth" | xargs
}

@test "each moment of a thread belongs to the open call that began last, and each call keeps its length" {
    awk -v seed=12 -f "$ROOT/tests/support/random-intervals.awk" | LC_ALL=C sort >expected
    same "$(wc -l <expected)" 4000
    trace2evt chrome.json | times_by_region | diff - expected
    script2evt <script.txt | evt-match -q | times_by_region | diff - expected
}

@test "hundreds of nested calls may outlast hundreds of others" {
    local calls=() i
    for ((i = 0; i < 300; i++)); do
        calls+=("outer$i $i $((5000 - 3 * i))" "inner$i $((1000 + i)) $((9000 - 3 * i))")
    done
    intervals "${calls[@]}" | trace2evt -o run.evt
    same "$(times_by_region <run.evt | grep -E '^(inner|outer)(0|299) ' | xargs)" \
        'inner0 1 9000000 3000 inner299 1 8103000 8103000 outer0 1 5000000 1000 outer299 1 4103000 701000'
    (($(evt-dump -f csv run.evt | wc -l) < 3000))
}

@test "an annotation that crosses interpreter frames keeps the work inside it" {
    intervals 'loop 0 1000' 'enter 10 10' 'my_step 15 970' 'mm 100 800' 'exit 980 10' | trace2evt -o run.evt
    same "$(parents <run.evt)" '>loop loop>enter loop>my_step my_step>mm my_step>exit loop>exit'
    same "$(times_by_region <run.evt | grep -E '^(my_step|enter)' | xargs)" 'enter 1 10000 5000 my_step 1 970000 165000'
}

@test "a call that outlasts its parent by rounding stays its child, and one that begins too early is none" {
    intervals 'parent 0 100' 'child 10 91' 'first 200 51' 'second 250 10' | trace2evt -o run.evt
    same "$(parents <run.evt)" '>parent parent>child >first >second'
    same "$(times_by_region <run.evt | xargs)" \
        'child 1 91000 91000 first 1 51000 50000 parent 1 100000 10000 second 1 10000 10000'
}

@test "the lengths of overlapping calls survive Chrome's format and OTF2" {
    intervals 'parent 0 100' 'child 10 91' 'a 200 20' 'b 210 20' 'c 300 10' 'd 305 50' | trace2evt -o run.evt
    same "$(evt2chrome run.evt | trace2evt | times_by_region)" "$(times_by_region <run.evt)"
    evt2otf2 -q -o archive run.evt
    same "$(trace2evt -q archive | times_by_region)" "$(times_by_region <run.evt)"
}

@test "calls without an end keep their children, and close with their parent or their thread" {
    jq -n '[["B", "main", 0], ["B", "work", 10], ["B", "lost", 20], ["E", "work", 40], ["B", "hang", 50], ["B", "leaf", 60],
        ["E", "leaf", 100]] | map({ph: .[0], name: .[1], ts: .[2], pid: 1, tid: 1})' | trace2evt -q -o run.evt
    same "$(parents <run.evt)" '>main main>work work>lost main>hang hang>leaf'
    same "$(times_by_region <run.evt | grep -E '^(main|lost)' | xargs)" 'lost 1 20000 20000 main 1 100000 20000'
}

@test "an end that names no open call closes nothing" {
    jq -n '[["B", "main", 0], ["E", "linux:schedule", 34], ["E", "main", 1130]] |
        map({ph: .[0], name: .[1], ts: .[2], pid: 1, tid: 1})' | trace2evt -o run.evt 2>said
    same "$(times_by_region <run.evt)" 'main 1 1130000 1130000'
    contains "$(<said)" 'ends without a begin: 1'
}

@test "kernels that overlap on a stream keep their lengths and shares, and call nothing" {
    intervals 'kA 0 100 kernel' 'kB 50 100 kernel' 'kC 120 100 kernel' 'kD 130 20 kernel' 'kE 300 80 kernel' |
        jq '{traceEvents: map(.args = {device: 0, stream: 1, correlation: .ts})}' | trace2evt -q -o run.evt
    same "$(parents <run.evt)" '>kA >kB >kC >kD >kE'
    same "$(evt-metrics -f json run.evt | jq 'map(select(.calls > 0))' | pick 'region exclusive_ns gpu_share')" \
        'kA 100000 0.25, kB 100000 0.25, kC 100000 0.25, kE 80000 0.2, kD 20000 0.05'
}
