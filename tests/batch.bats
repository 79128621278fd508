#!/usr/bin/env bats
# evt-batch.
load common

# chrome FILE MICROSECONDS: a trace of one call, written long ago.
chrome() {
    mkdir -p "$(dirname "$1")"
    echo "[{\"ph\":\"X\",\"name\":\"solve\",\"pid\":1,\"tid\":1,\"ts\":0,\"dur\":$2}]" >"$1"
    touch -d '1 hour ago' "$1"
}

history() {
    sqlite3 out/history.sqlite "$1"
}

# What would show that a file was made, changed or removed.
state_of() {
    find "$@" -type f -printf '%p %i %s %T@\n' | sort
}

@test "each kind of trace is found once, in cron's environment, and the root stays as it is" {
    chrome root/one.json 5
    chrome root/torch/rank-0.json 5
    chrome root/torch/rank-1.json 5
    echo notes >root/README
    "$BUILD/examples/ring-trace" root/mpi 2 2 5 1 >/dev/null
    trace2evt root/mpi | tee root/stored.evt | evt2tau -q -o root/mpi/tau
    before=$(state_of root)
    same "$(env -i "$BUILD/bin/evt-batch" root -o out --settle 0 --to chrome,otf2 2>&1)" ''
    same "$(history 'SELECT trace, format, ranks FROM runs ORDER BY 1' | xargs)" \
        'mpi/tau|tau-profile|2 mpi/traces.otf2|otf2|2 one.json|chrome|1 stored.evt|evt|2 torch/rank-*.json|chrome|2'
    same "$(state_of root)" "$before"
    same "$(cd out/one.json-* && echo *)" 'otf2 report.html trace.evt trace.json.gz'
    same "$(cd out/mpi_tau-* && echo *)" 'report.html trace.evt'
    grep -o 'href="[^"]*' out/index.html | cut -c 7- | (cd out && xargs ls -d)
}

@test "large JSON counts as a trace only if it has trace events" {
    mkdir root
    jq -nc '{results: [range(30000)]}' >root/results.json
    jq -c '.traceEvents = [{ph: "X", name: "a", ts: 0, dur: 1}]' root/results.json >root/trace.json
    evt-batch root -o out --settle 0
    same "$(history 'SELECT trace FROM runs')" trace.json
}

@test "nothing that is complete is done again" {
    chrome root/a.json 5
    chrome root/b.json 5
    evt-batch root -o out
    before=$(state_of out/*/ out/history.sqlite)
    evt-batch root -o out
    same "$(state_of out/*/ out/history.sqlite)" "$before"

    before=$(state_of out/*/trace.evt)
    rm out/a.json-*/report.html
    evt-batch root -o out --to perfetto
    same "$(state_of out/*/trace.evt)" "$before"
    ls out/a.json-*/report.html out/b.json-*/trace.pftrace
}

@test "a changed trace is a new run in the history" {
    chrome root/a.json 5
    evt-batch root -o out
    chrome root/a.json 70
    evt-batch root -o out
    same "$(history 'SELECT is_latest, region, exclusive_ns FROM runs JOIN regions ON run = id' | xargs)" '0|solve|5000 1|solve|70000'
}

@test "a trace that is being written waits for next time" {
    "$BUILD/examples/ring-trace" root 2 2 5 1 >/dev/null
    find root -type f ! -name 1.evt -exec touch -d '1 hour ago' {} +
    same "$(evt-batch root -o out 2>&1) $(history 'SELECT count(*) FROM runs')" ' 0'
    touch -d '1 hour ago' root/traces/1.evt
    evt-batch root -o out
    same "$(history 'SELECT count(*) FROM runs')" 1
}

@test "a bad trace fails the batch but not the others, until it is excluded" {
    chrome root/a.json 'oops}'
    chrome root/b.json 5
    fails 1 'a.json: trace2evt: ' evt-batch root -o out
    ls out/b.json-*/report.html
    contains "$(cat out/index.html)" 'a.json: byte'
    fails 1 '1 of 2 traces failed' evt-batch root -o out
    evt-batch root -o out --exclude 'a.*'
}

@test "a regression gives status 3, once" {
    chrome base.json 100
    trace2evt -o base.evt base.json
    chrome root/same.json 105
    evt-batch root -o out --baseline base.evt
    chrome root/slow.json 150
    fails 3 'evt-batch: slow.json: solve grew by 50.0%' evt-batch root -o out --baseline base.evt
    contains "$(cat out/slow.json-*/comparison.txt)" solve
    same "$(evt-batch root -o out --baseline base.evt 2>&1)" ''
}

@test "any file name stays a name" {
    chrome $'root/-x/<img src=x>\n\'$(id)\xff".json' 5
    evt-batch root -o out
    same "$(find out -name report.html | grep -c '^[a-zA-Z0-9_./-]*$') $(count_lines '<img' out/index.html)" '1 0'
}

@test "--folders joins ranks whose names do not show it" {
    chrome root/run/x.json 5
    chrome root/run/y.json 5
    evt-batch root -o out --folders
    same "$(history 'SELECT trace, ranks FROM runs')" 'run/* (chrome)|2'
}

@test "a second batch leaves the first alone" {
    chrome root/a.json 5
    mkdir out
    same "$(flock out/.lock evt-batch root -o out 2>&1) $(ls out)" ' '
}

@test "after kills at any moment the next run finishes the work" {
    for name in a b c d e f; do
        chrome root/$name.json 5
    done
    for delay in 0.004 0.008 0.012 0.02 0.03 0.04 0.05 0.07; do
        timeout -s KILL $delay evt-batch root -o out --to otf2,sqlite || :
    done
    evt-batch root -o out --to otf2,sqlite
    same "$(history 'SELECT count(*) FROM runs') $(history 'SELECT count(*) FROM regions') $(find out -name '*.part*')" '6 6 '
    same "$(grep -o '>sqlite</a>' out/index.html | wc -l)" 6
}

@test "an output folder inside the root is refused" {
    mkdir root
    fails 2 'which is never changed' evt-batch root -o root/out
    same "$(ls -A root)" ''
}
