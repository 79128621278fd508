#!/usr/bin/env bats
# evt-batch.
load common

# chrome FILE MICROSECONDS [REGION]: a trace of one call, written long ago.
chrome() {
    mkdir -p "$(dirname "$1")"
    echo "[{\"ph\":\"X\",\"name\":\"${3:-solve}\",\"pid\":1,\"tid\":1,\"ts\":0,\"dur\":$2}]" >"$1"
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
    grep -q 'href="../index.html"' out/one.json-*/report.html
    grep -o 'href="[^"]*' out/index.html | cut -c 7- | (cd out && xargs ls -d)
}

@test "a timeline is converted for Cube and Paraver, and a profile only for Cube" {
    chrome root/a.json 5
    trace2evt root/a.json | evt-cct -f evt -o root/b.evt
    evt-batch root -o out --settle 0 --to cube,paraver
    same "$(cd out/a.json-* && echo *)" 'profile.cubex report.html trace.evt trace.pcf trace.prv.gz trace.row'
    same "$(cd out/b.evt-* && echo *)" 'profile.cubex report.html trace.evt'
    chrome root/a.json 70
    evt-batch root -o out --settle 0 --to cube,paraver
    for file in out/a.json-*/{profile.cubex,trace.prv.gz}; do
        same "$(trace2evt "$file" | evt-metrics -f json | pick 'region exclusive_ns')" 'solve 70000'
        contains "$(<out/index.html)" "href=\"./${file#out/}\""
    done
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
    contains "$(flock out/.lock evt-batch -v root -o out 2>&1)" 'another evt-batch is at work'
}

@test "after kills at any moment the next run finishes the work" {
    for name in a b c d e f; do
        chrome root/$name.json 5
    done
    for delay in 0.004 0.008 0.012 0.02 0.03 0.04 0.05 0.07; do
        timeout -s KILL $delay evt-batch root -o out --to otf2,sqlite || :
    done
    evt-batch root -o out --to otf2,sqlite
    touch out/.profiles/.evtools-1-0.part
    evt-batch root -o out --to otf2,sqlite
    same "$(history 'SELECT count(*) FROM runs') $(history 'SELECT count(*) FROM regions') $(find out -name '*.part*')" '6 6 '
    same "$(grep -o '>sqlite</a>' out/index.html | wc -l)" 6
}

@test "an output folder inside the root is refused" {
    mkdir root
    fails 2 'which is never changed' evt-batch root -o root/out
    same "$(ls -A root)" ''
}

@test "a run is judged against the recent good runs of its own program and rank count" {
    for run in 1 2 3; do
        chrome root/a$run.json $((1000 + run))
        chrome root/b$run.json 5000 render
    done
    evt-batch root -o out
    chrome root/a4.json 1500
    chrome root/b4.json 5100 render
    chrome root/wide/rank-0.json 9000
    chrome root/wide/rank-1.json 9000
    fails 3 'a4.json: the run time grew by 49.7%' evt-batch root -o out
    same "$(history "SELECT trace, program, judged_against, round(run_time_change, 2), regression IS NULL
                     FROM runs WHERE id > 6 ORDER BY 1")" 'a4.json|like a1.json|3 earlier runs|0.5|0
b4.json|like b1.json|3 earlier runs|0.02|1
wide/rank-*.json|like a1.json|||1'
    contains "$(<out/index.html)" '+49.7%<small>against 3 earlier runs</small><td class="regressed">regressed'
    same "$(grep -o '<circle class="regressed"' out/index.html | wc -l) $(grep -o '<circle' out/index.html | wc -l)" '1 8'
}

@test "runs that differ much by themselves widen the limit" {
    for time in 1000 1300 800 1350; do
        chrome root/a.json $time
        evt-batch root -o out
    done
    same "$(history 'SELECT count(judged_against), count(regression) FROM runs')" '1|0'
}

@test "a slowdown that stays is reported three times, and is then the norm" {
    statuses=
    for time in 100 101 102 200 201 202 203 400; do
        chrome root/a.json $time
        run evt-batch root -o out
        statuses+=$status
    done
    same "$statuses" 00033303
}

@test "the baseline judges only its own program, which a name decides where there is one" {
    mkdir root
    stream 'metadata program lmp; 0 enter a; 100 leave a' >base.evt
    stream 'metadata program cpi; 0 enter a; 900 leave a' >root/cpi.evt
    contains "$(evt-batch root -o out --baseline base.evt --settle 0 2>&1)" 'so it has judged none'
    stream 'metadata program lmp; 0 enter b; 900 leave b' >root/lmp.evt
    chrome root/other.json 900
    fails 3 'lmp.evt: b is new' evt-batch root -o out --baseline base.evt --settle 0
    same "$(history 'SELECT program FROM runs WHERE judged_against IS NOT NULL')" lmp
}

@test "a trace that cannot be read is listed with its remedy, and fails the batch once" {
    chrome root/good.json 5
    echo 'NVIDIA Tegra Profiler Report' | tee root/good.nsys-rep >root/lone.nsys-rep
    touch root/empty.json root/job.err
    echo text >notes && tar -czf root/notes.tgz notes
    zstd -q root/good.json -o root/squeezed.json.zst
    tar -czf root/packed.tgz -C root good.json
    fails 1 'nsys export --type sqlite' evt-batch root -o out --settle 0
    same "$(history 'SELECT trace, error IS NULL FROM runs ORDER BY 1' | xargs)" \
        'empty.json|0 good.json|1 lone.nsys-rep|0 notes.tgz|0 packed.tgz|1 squeezed.json.zst|1'
    same "$(evt-batch root -o out --settle 0 2>&1)" ''
    contains "$(<out/index.html)" 'its producer wrote nothing'
}

@test "--salvage reports on a damaged trace, which is not judged" {
    chrome root/a.json '5},{"ph":"X","dur":oops'
    fails 1 '--salvage' evt-batch root -o out
    evt-batch root -o out --salvage
    contains "$(<out/index.html)" '>partial<td'
    same "$(history 'SELECT count(error), sum(is_reference) FROM runs')" '0|0'
}

@test "someone else's page or database, and the results of another root, are left alone" {
    chrome root/a.json 5
    chrome other/a.json 7
    mkdir page base
    echo mine >page/index.html
    sqlite3 base/history.sqlite 'CREATE TABLE runs (mine)'
    evt-batch root -o out
    before=$(state_of page base/history.sqlite out)
    fails 2 'index.html was not made by evt-batch' evt-batch root -o page
    fails 2 'history.sqlite was not made by evt-batch' evt-batch root -o base
    fails 2 'give each root its own folder' evt-batch other -o out
    same "$(state_of page base/history.sqlite out)" "$before"
    mv root moved
    evt-batch moved -o out
    same "$(history 'SELECT count(*) FROM runs')" 1
}

@test "without locks a batch still works, and still leaves another alone" {
    ! is_sanitized || skip 'a sanitizer cannot share its allocator with the fault injector'
    lockless=(env LD_PRELOAD="$BUILD/tests/faults.so" FAIL_LOCKS=1 evt-batch -v root -o out)
    chrome root/a.json 5
    mkdir out
    ln -s "$$@$(uname -n)" out/.lock-owner
    contains "$("${lockless[@]}" 2>&1)" 'another evt-batch is at work'
    ln -sfn "$(sh -c 'echo $$')@$(uname -n)" out/.lock-owner
    contains "$("${lockless[@]}" 2>&1)" 'a.json: done'
    [[ ! -L out/.lock-owner ]]
}

@test "-j reaches every step" {
    mkdir root
    stream '0 enter a; 5 leave a' >root/run.evt
    cp -rs "$BUILD/bin" bin
    rm bin/evt-batch bin/evt-report
    cp "$BUILD/bin/evt-batch" bin
    printf '#!/bin/sh\necho "$@" >arguments\n' >bin/evt-report
    chmod +x bin/evt-report
    bin/evt-batch -j 7 root -o out --settle 0
    contains "$(<arguments)" ' -j 7 '
}
