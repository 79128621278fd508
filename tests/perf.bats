#!/usr/bin/env bats
# The text of perf script, and folded stacks.
load common
load support/readers

# sample HEADING FRAME...: as perf prints it. The frames go from the innermost out.
sample() {
    echo "$1 "
    printf '\t            4a0f %s\n' "${@:2}"
    echo
}

two_threads() {
    echo '# captured on: a day'
    sample 'heat 2 10/10 [001]  5.000001:       1000 cpu-clock:u:' 'spin+0x1f (/bin/heat (deleted))' 'fib+0x2 (/bin/heat)' \
        'fib+0x8 (/bin/heat)' 'main+0x4 (/bin/heat)'
    sample 'dd 10/11 [000]  5.000002500:        500 cpu-clock:u:' '[unknown] (/lib/libm.so.6)' \
        'pair<int, int>::f(int) const+0x2 (inlined)'
    sample 'heat 2 10/10 [001]  5.000003:        200 cpu-clock:u:' 'main+0x9 (/bin/heat)'
}

# flat 'COLUMN...' ARGUMENT...
flat() {
    trace2evt -q "${@:2}" | evt-metrics -f json --sort region | pick "region $1"
}

@test "a clock's samples weigh their periods, once for each name on the stack" {
    two_threads >run.txt
    same "$(flat 'samples inclusive_ns exclusive_ns' run.txt)" \
        '[libm.so.6] 1 500 500, fib 0 1000 0, main 1 1200 200, pair<int, int>::f(int) const 0 500 0, spin 1 1000 1000'
    same "$(trace2evt <run.txt | evt-dump --sort time -f json | pick 'time_ns thread kind')" \
        '0 0 instant, 1000 0 sample, 2000 1 instant, 2500 1 sample, 3000 0 sample'
    same "$(ask run.txt 'SELECT rank, name FROM locations ORDER BY thread')" '0|heat 2 10 0|dd 11'
    contains "$(trace2evt run.txt | evt-metrics --group module)" '/bin/heat (deleted)'
}

@test "a sample fills the period before it in the time profile, and its thread is not idle" {
    for sample in '5.000 1000000 early' '5.003 3000000 early' '5.004 9000000 late' '5.015 1000000 late'; do
        read -r time period name <<<"$sample"
        sample "heat 10  ${time}000: $period cpu-clock:" "$name (/bin/heat)" 'main (/bin/heat)'
    done | trace2evt -o run.evt
    same "$(evt-metrics --view time --bins 4 -f json run.evt | pick 'bin region exclusive_ns')" \
        '0 early 4000000, 1 late 1000000, 1 (idle) 3000000, 2 (idle) 4000000, 3 late 1000000, 3 (idle) 3000000'
    command -v evt-view >/dev/null || return 0
    contains "$(evt-view run.evt)" ' 6.00 ms'
}

@test "a thread's span covers the time that its samples stand for" {
    sample 'heat 10  5.000000: 10000000 cpu-clock:' 'main (/bin/heat)' >one.txt
    same "$(trace2evt one.txt | evt-dump -f json | pick 'time_ns kind')" '0 instant, 10000000 sample'
    # The second sample arrives 2 ms early.
    sample 'heat 10  5.008000: 10000000 cpu-clock:' 'main (/bin/heat)' | cat one.txt - >two.txt
    same "$(trace2evt two.txt | evt-dump -f json | pick 'time_ns kind')" '0 instant, 12000000 sample, 20000000 sample'
}

@test "line ends, blank lines, lost indentation and perf's other output change nothing" {
    two_threads >run.txt
    expected=$(flat inclusive_ns run.txt)
    for change in 's/$/\r/' '/^$/d' G 's/^[[:space:]]*//' '1i Failed to open /lib/a.so, continuing without symbols' \
        '/4a0f/a\  heat.c:12' '/^dd/i dd 10/11  5.000002: PERF_RECORD_COMM: dd:10/11'; do
        sed "$change" run.txt >changed.txt
        same "$(flat inclusive_ns changed.txt)" "$expected"
    done
    same "$(tr '\n' '\r' <run.txt | flat inclusive_ns -)" "$expected"
}

@test "any choice of fields is read" {
    sample 'a 7       1000 cpu-clock:' f main >period.txt
    same "$(flat exclusive_ns period.txt)" 'f 1000, main 0'
    sample 'a 7 1000 faults:' f main >count.txt
    same "$(flat faults_exclusive count.txt)" 'f 1, main 0'
    for heading in 'a 7' ''; do
        { sample "$heading" f main && sample "$heading" main; } >bare.txt
        same "$(flat weight_inclusive bare.txt)" 'f 1, main 2'
    done
    printf '%16s %5d %12s: %10d cpu-clock: %16s %s\n' cc1 7 5.000001 250 ffffffff81707a0f 'f+0x1 ([kernel.kallsyms])' \
        cc1 7 5.000002 250 4a0f 'g+0x1 (/bin/cc1)' >shallow.txt
    same "$(flat exclusive_ns shallow.txt)" 'f 250, g 250'
    printf ' %16s %s\n' 401000 f ffffffff81707a0f g 401002 'f (/bin/a)' >lone.txt
    same "$(flat weight_inclusive lone.txt)" 'f 2, g 1'
    printf ' %16s %s\n' 401000 steps 12 ranks >table.txt
    fails 1 'not a trace' trace2evt table.txt -o table.evt
}

@test "cycles become time at the rate of a running thread, not of a sleeping one" {
    for time in 01 02 03 04 05 06 07 08 09 10 50 90; do
        sample "a 7  5.0${time}000:    2000000 cpu_core/cycles/P:" f
    done >run.txt
    contains "$(trace2evt run.txt 2>&1 >run.evt)" '(2.00 GHz)'
    same "$(flat exclusive_ns run.txt)" 'f 12000000'
    head -n 6 run.txt >short.txt
    same "$(flat 'exclusive_ns cycles_exclusive' short.txt)" 'f null 4000000'
}

@test "events are never added up, and --kinds chooses one" {
    {
        sample 'a 7  5.000001:        100 cpu-clock:ppp:' f main
        sample 'a 7  5.000002:          3 faults:' g main
    } >run.txt
    same "$(flat 'inclusive_ns faults_inclusive' run.txt)" 'f 100 null, g null 3, main 100 3'
    same "$(flat 'samples inclusive_ns' --kinds cpu-clock run.txt)" 'f 1 100, main 0 100'
    fails 1 'holds no samples of the events' trace2evt --kinds cycles run.txt -o run.evt
}

@test "processes and named files are ranks" {
    { sample 'a 9/9  5.000001:  1 cpu-clock:u:' f && sample 'a 8/8  5.000001:  1 cpu-clock:u:' f; } >forks.txt
    same "$(ask forks.txt 'SELECT rank, process FROM locations ORDER BY 1')" '0|process 8 1|process 9'
    same_for_any_jobs_and_shards forks.txt
    cp forks.txt rank1.txt
    two_threads >rank0.txt
    same "$(trace2evt rank?.txt | evt-dump -f json | jq -c 'map(select(.kind == "sample") | .rank) | sort')" '[0,0,0,1,1]'
}

@test "cut and damaged text is refused with its line" {
    two_threads >run.txt
    head -c -9 run.txt >cut.txt
    fails 1 'cut.txt: line 13: the line has no end' trace2evt cut.txt -o run.evt
    same "$(flat samples cut.txt --salvage | grep -o 'spin 1')" 'spin 1'
    sed '4s/4a0f/what/' run.txt >bad.txt
    fails 1 'bad.txt: line 4: a frame does not start with an address' trace2evt bad.txt -o run.evt
    sed '8s/.*/no heading/' run.txt >bad.txt
    fails 1 'bad.txt: line 8: this line is neither' trace2evt bad.txt -o run.evt
    head -n 4 run.txt >short.txt
    contains "$(trace2evt short.txt 2>&1 >run.evt)" 'may be cut short'
    printf PERFILE2 >perf.data
    fails 1 'perf script' trace2evt perf.data -o other.evt
}

@test "folded stacks are measured, drawn and compared by their weights" {
    printf '%s\n' 'main;f(int, int) 5' 'main;g;g 2' '' 'main;f(int, int) 1' 'main 4' >a.folded
    same "$(flat 'weight_inclusive weight_exclusive share' a.folded)" 'f(int, int) 6 6 0.5, g 2 2 0.16666666666666666, main 12 4 0.3333333333333333'
    trace2evt a.folded -o a.evt
    contains "$(evt-cct -f svg a.evt)" 'Call paths by weight'
    same "$(evt-cct -f evt a.evt | evt-metrics -f json | jq '.[0].share')" 0.5
    report=$(evt-report -f text a.evt)
    contains "$report" '1 rank, no times'
    contains "$report" 'f(int, int) has 50.0% of the total weight itself.'
    contains "$(evt-report -f html a.evt)" 'Call paths by weight'
    sed 's/ 2$/ 9/' a.folded | trace2evt -o b.evt
    same "$(evt-diff -f json a.evt b.evt | jq -r '.[] | select(.region == "g") | .difference')" 7
    two_threads | trace2evt -o timed.evt
    fails 2 'a.evt has no times to compare' evt-diff timed.evt a.evt
}

@test "folded stacks that are cut, or that have two weights, are refused" {
    printf 'a;b 1\na;c 2\na;d 3\na;e 4\na;' >cut.folded
    fails 1 'cut.folded: line 5: the stack has no whole number after it: the file is cut short' trace2evt cut.folded -o run.evt
    printf 'a;b 1 2\na;c 2 3\n' >two.folded
    fails 1 'two weights' trace2evt two.folded -o run.evt
}

@test "evt-batch finds both, and takes no log for them" {
    mkdir root
    two_threads >root/run.txt
    echo 'main;f 5' >root/run.folded
    printf 'step 1\nstep 2\n[  5.000001] eth0: up\n12.5: done: 3 files\n' >root/job.log
    evt-batch root -o out --settle 0
    same "$(sqlite3 out/history.sqlite 'SELECT trace, format FROM runs ORDER BY 1' | xargs)" 'run.folded|folded run.txt|perf'
}

@test "the idle tasks of the CPUs, which share an id, are threads of their own" {
    for cpu in 000 003; do
        sample "swapper     0 [$cpu]  5.001000:    1000000 cpu-clock:" 'do_idle ([kernel.kallsyms])'
    done >run.txt
    same "$(ask run.txt 'SELECT name FROM locations ORDER BY thread')" 'idle task of CPU 0 idle task of CPU 3'
}
