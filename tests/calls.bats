#!/usr/bin/env bats
# evt-metrics: single calls, percentiles, hosts and ratios.
load common

nested() {
    stream 'location 0 0; 0 enter main; 10 enter solve; flush; 20 enter dot; flush; 25 leave dot; flush; 70 leave solve' \
        '100 leave main; location 1 2; 5 enter dot; 35 leave dot; 40 enter dot; 45 leave dot'
}

calls() {
    nested | evt-metrics --view calls -f json "$@" | pick 'region rank thread start_ns duration_ns path'
}

@test "calls: the longest first, with where and when" {
    same "$(calls --top 4)" \
        'main 0 0 0 100 main, solve 0 0 10 60 main/solve, dot 1 2 5 30 dot, dot 0 0 20 5 main/solve/dot'
    same "$(calls --region 'd.t' --region =solve --top 2)" 'solve 0 0 10 60 main/solve, dot 1 2 5 30 dot'
    nested >run.evt
    fails 2 'solve' evt-metrics --view calls --region absent run.evt
}

@test "calls: what was open at a moment" {
    same "$(calls --at 40ns)" 'main 0 0 0 100 main, solve 0 0 10 60 main/solve, dot 1 2 40 5 dot'
    contains "$(nested | evt-metrics --view calls --at 1s 2>&1)" 'no such call was open'
}

@test "calls and percentiles take a call that crosses another as one" {
    stream '0 enter a; 10 enter b; 20 leave a; flush; 50 leave b' >run.evt
    same "$(evt-metrics --view calls -f json run.evt | pick 'region start_ns duration_ns')" 'b 10 40, a 0 20'
    same "$(evt-metrics --percentiles -f json run.evt | pick 'region p50_ns')" 'b 40, a 20'
}

@test "percentiles are exact for a few calls, and within 1% for many" {
    same "$(nested | evt-metrics --percentiles -f json | pick 'region p50_ns p90_ns p99_ns')" \
        'solve 60 60 60, dot 5 30 30, main 100 100 100'
    same "$(nested | evt-metrics --percentiles --by rank -f json | jq 'map(select(.region == "dot"))' | pick 'rank p90_ns')" '0 5, 1 30'
    awk 'BEGIN { for (i = 1; i <= 3000; i++) { printf "%.0f enter a\n", t; t += i * i; printf "%.0f leave a\n", t } }' |
        script2evt | evt-metrics --percentiles -f json |
        jq -e '.[0] | [.p50_ns / 1500 / 1500, .p90_ns / 2700 / 2700, .p99_ns / 2970 / 2970] | all(. > 0.99 and . < 1.01)'
}

@test "--by host adds up the ranks of a host" {
    stream 'location 0 0 host=b; 0 enter a; 4 leave a; location 1 0 host=a; 0 enter a; 3 leave a' \
        'location 2 0 host=b; 0 enter a; 5 leave a' >run.evt
    same "$(evt-metrics --by host -f json run.evt | pick 'host region exclusive_ns')" 'a a 3, b a 9'
    same "$(evt-metrics --view imbalance --by host -f json run.evt | pick 'max_ns top_host')" '4.5 b'
    fails 2 'no rows by host' evt-metrics --view efficiency --by host run.evt
    evt-cct -f evt -o baseline.evt run.evt
    same "$(evt-metrics --by host -f json baseline.evt | pick 'host exclusive_ns')" 'null 12'
}

@test "ratios of counters, calls and time" {
    stream 'counter ops total at_calls; counter cpu/cycles total at_calls; 0 counter ops value=0; 0 counter cpu/cycles value=0' \
        '0 enter a; 1000 counter ops value=30; 1000 counter cpu/cycles value=20; 1000 leave a' >run.evt
    same "$(evt-metrics --ratio ops/cpu/cycles --ratio ops/time -f json run.evt | pick 'ops/cpu/cycles ops/time')" '1.5 30000000'
    fails 2 'cpu/cycles' evt-metrics --ratio ops/flops run.evt
}

@test "every profile is the same on any number of threads, from a file and from a pipe" {
    shape-stream counters 400000 1 | evt-match -o run.evt
    local job words
    for job in evt-cct 'evt-metrics --percentiles' 'evt-metrics --by rank' 'evt-metrics --view '{imbalance,calls}; do
        read -ra words <<<"$job -f csv"
        "${words[@]}" -j 1 run.evt >one.csv
        (($(wc -l <one.csv) > 20))
        "${words[@]}" -j 5 run.evt | cmp - one.csv
        "${words[@]}" -j 5 < <(cat run.evt) | cmp - one.csv
    done
    evt-cct -j 5 -f evt run.evt | evt-cct -f csv | cmp - <(evt-cct -j 1 -f csv run.evt)
}
