#!/usr/bin/env bats
# evt-cct: the tree, its shapes and its forms.
load common

rank_0='location 0 0; 0 counter ops value=0; 0 enter main; 10 enter setup; 20 leave setup
    20 counter ops value=1; 20 enter solve; 30 enter dot; 30 send world peer=1 bytes=8; 50 counter ops value=8
    50 leave dot; flush; 90 leave solve; 90 enter dot; 95 leave dot; 100 leave main'
rank_1='location 1 0; 0 enter main; 0 enter solve; 10 enter dot; 20 leave dot; 40 leave solve; 60 leave main
    location 1 1; 0 enter main; 5 enter main; 6 send world peer=0 bytes=3; 15 leave main; 20 leave main'

# of STATEMENTS...: a stream with the definitions that both ranks use.
of() {
    stream 'communicator world 0 1; counter ops total at_calls' "$@"
}

columns() {
    of "$rank_0" "$rank_1" | evt-cct -f json "${@:2}" | pick "$1"
}

@test "paths are summed over all locations, heaviest first" {
    same "$(columns 'path calls inclusive_ns exclusive_ns')" \
        'main 3 180 45, main/solve 2 110 80, main/solve/dot 2 30 30, main/main 1 10 10, main/setup 1 10 10, main/dot 1 5 5'
    same "$(columns 'id parent depth region' --depth 2 --min-percent 5)" '0 null 0 main, 1 0 1 solve, 2 0 1 main, 3 0 1 setup'
    contains "$(of "$rank_0" | evt-cct)" '      dot'
}

@test "ranks add up their threads, and count as 0 where they lack a path" {
    same "$(columns 'region rank_min_ns rank_mean_ns rank_max_ns ranks fewest_calls most_calls' --order name --depth 2)" \
        'main 80 90 100 2 1 2, dot 0 2.5 5 1 1 1, main 0 5 10 1 1 1, setup 0 5 10 1 1 1, solve 40 55 70 2 1 1'
}

@test "siblings in the order of their first visit" {
    same "$(of "$rank_0" | evt-cct --order first-visit -f json | pick region)" 'main, setup, solve, dot, dot'
}

@test "bottom up, a region's time is split among its callers" {
    same "$(columns 'path exclusive_ns inclusive_ns' --bottom-up --depth 2)" "$(printf '%s' \
        'solve 80 110, solve/main 80 110, main 55 180, main/main 10 0, dot 35 35, dot/solve 30 30, dot/main 5 5, ' \
        'setup 10 10, setup/main 10 10')"
}

@test "asynchronous intervals stay out of the total" {
    same "$(stream '0 enter a; 10 leave a; location 0 0 lane; 0 enter a; 90 leave a' | evt-cct -f json |
        pick 'region site inclusive_ns share')" 'a null 10 1, a (async) 90 null'
}

@test "a leave in a later block may name another region of the same name" {
    same "$(stream '0 enter main; region f user a.c; 1 enter f; flush; region f user b.c; 5 leave f; 9 leave main' |
        evt-cct -f json | pick 'path calls exclusive_ns')" 'main 1 5, main/f 1 4'
}

@test "a file, whose definitions are known ahead, gives the same profiles as a pipe" {
    of "$rank_0" "$rank_1" 'location 2 0; region team openmp_work; region nap idle; 0 enter main; 1 enter team
        2 enter solve; flush; 3 enter nap; 7 leave nap; 9 leave solve; 12 leave team; 14 enter dot; 17 leave dot
        20 leave main' >in.evt
    local job
    for job in evt-cct 'evt-metrics --view '{imbalance,openmp,idle,'idle --region dot'}; do
        $job -f csv in.evt >from-file
        # shellcheck disable=SC2002
        cat in.evt | $job -f csv >from-pipe
        cmp from-file from-pipe
        (($(wc -l <from-file) > 1))
    done
}

@test "any metric" {
    same "$(columns 'path inclusive exclusive' --metric ops --min-percent 1)" 'main 8 1, main/solve 7 0, main/solve/dot 7 7'
    contains "$(of "$rank_0" | evt-cct --metric calls -f folded)" 'main;solve;dot 1'
    of "$rank_0" >in.evt
    fails 2 'ops' evt-cct --metric flops in.evt
}

@test "samples stand for time where there are no calls" {
    stream '0 sample main/a period=10; 1 sample main/a period=10; 2 sample main period=10' >in.evt
    same "$(evt-cct -f json in.evt | pick 'path inclusive_ns exclusive_ns')" 'main 30 10, main/a 20 20'
    same "$(evt-cct --metric samples -f folded in.evt | xargs)" 'main 1 main;a 2'
    same "$(evt-cct -f evt in.evt | evt-cct -f folded | xargs)" 'main 10 main;a 20'
}

@test "folded stacks keep the total when pruned, and leave summaries out" {
    of "$rank_0" 'location 0 1; region Total summary; 0 enter Total; 500 leave Total' >in.evt
    same "$(evt-cct -f folded in.evt | xargs)" 'main 15 main;solve 50 main;solve;dot 20 main;setup 10 main;dot 5'
    same "$(evt-cct -f folded --min-percent 15 in.evt | xargs)" 'main 30 main;solve 50 main;solve;dot 20'
}

@test "names stay text in every form" {
    printf '%s' '[{"name":"<b>;&x]]>\\","ph":"X","ts":0,"dur":0.005,"pid":1,"tid":1}]' >in.json
    trace2evt -o in.evt in.json
    same "$(evt-cct -f folded in.evt)" '<b>:&x]]>\ 5'
    contains "$(evt-cct -f dot in.evt)" 'label="&#60;b&#62;;&#38;x]]&#62;\\\n5 ns'
    contains "$(evt-cct -f svg in.evt | xmllint --xpath 'string((//*[@data-frame])[2]/*[1])' -)" '<b>;&x]]>'
}

@test "a flame graph puts children below their parent, and Graphviz gets the edges" {
    of "$rank_0" >in.evt
    same "$(evt-cct -f svg --order first-visit in.evt | sed -n 's/.*data-frame="\(.\) \(...\)0* \(0...\|1\).*/\1 \2 \3/p' | xargs)" \
        '0 0.0 1 1 0.0 1 2 0.0 0.10 2 0.1 0.70 3 0.1 0.20 2 0.8 0.05'
    same "$(evt-cct -f dot in.evt | grep -o 'n. -> n.' | xargs)" 'n0 -> n1 n1 -> n2 n0 -> n3 n0 -> n4'
}

@test "reduced shards, once merged, give the results of the timeline" {
    of "$rank_0" "$rank_1" >whole.evt
    of "$rank_0" | evt-cct -f evt -o 0.evt
    of "$rank_1" | evt-cct -f evt -z -o 1.evt
    evt-merge 1.evt 0.evt | evt-cct -f evt -o reduced.evt
    for report in evt-cct 'evt-cct --metric ops' 'evt-cct --order first-visit' evt-metrics 'evt-metrics --by thread' evt-comm; do
        same "$($report -f csv reduced.evt)" "$($report -f csv whole.evt)"
    done
    fails 2 'whole tree' evt-cct -f evt --depth 2 whole.evt
}

@test "profiles without whole paths say so" {
    stream 'flags profile; 0 row a form=flat calls=2; 0 row_value - present=3 inclusive=9 exclusive=4' >flat.evt
    same "$(evt-cct -f folded flat.evt 2>said)" 'a 4'
    contains "$(<said)" 'the profile is flat'
    stream 'flags profile; 0 row a/b form=tail calls=2; 0 row_value - present=3 inclusive=9 exclusive=4' >tails.evt
    same "$(evt-cct -f json tails.evt 2>said | pick 'path inclusive_ns')" 'a null, a/b 9'
    contains "$(<said)" 'only the ends of call paths'
}

@test "a deep recursion stays small" {
    { seq -f '%g enter f' 20000; seq -f '%g leave f' 20001 40000; } | script2evt >in.evt
    (($(evt-cct -f csv in.evt | wc -c) < 8000000))
    contains "$(evt-cct -f svg in.evt)" 'The deepest levels are left out.'
    same "$(evt-cct --bottom-up -f json in.evt | jq '.[0].exclusive_ns')" 39999
}

@test "an empty tree says why, and a cut stream gives none" {
    stream '0 instant mark' >in.evt
    fails 0 'holds no calls or samples' evt-cct in.evt
    of "$rank_0" | head -c -9 >cut.evt
    fails 1 'byte' evt-cct -f svg -o out.svg cut.evt
    [[ ! -e out.svg ]]
}

@test "an annotation that PyTorch repeats on a GPU stream has the host's time alone" {
    host='{"ph":"X","cat":"user_annotation","name":"step","pid":9,"tid":9,"ts":0,"dur":30}'
    gpu='{"ph":"X","cat":"gpu_user_annotation","name":"step","pid":0,"tid":7,"ts":5,"dur":20},
        {"ph":"X","cat":"gpu_user_annotation","name":"mark","pid":0,"tid":7,"ts":6,"dur":15},
        {"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":7,"dur":10,"args":{"correlation":1}}'
    for events in "$host,$gpu" "$gpu,$host"; do
        trace2evt -o timeline.evt <<<"[$events]"
        evt-cct -f evt -o profile.evt timeline.evt
        for input in timeline.evt profile.evt; do
            same "$(evt-cct -f json $input | pick 'path calls inclusive_ns share')" \
                'step 1 30000 0.75, k 1 10000 0.25, mark 1 15000 null'
        done
    done
}

@test "a large tree is summed over locations that meet its paths in different orders" {
    for rank in 0 1; do
        echo "location $rank 0"
        seq 3000 | awk -v rank=$rank '{ f = rank ? 3001 - $1 : $1; t = $1 * 10000
            print t, "enter f" f; print t, "enter g"; print t + f, "leave g"; print t + f + 1, "leave f" f }'
    done | script2evt >in.evt
    same "$(evt-cct -f json in.evt | jq 'map(select((.path | capture("f(?<n>[0-9]+)").n | tonumber) as $n |
        .calls == 2 and .exclusive_ns == if .depth == 0 then 2 else 2 * $n end)) | length')" 6000
    same "$(evt-metrics -f json --top 2 in.evt | pick 'region calls exclusive_ns rank_max_ns')" \
        'g 6000 9003000 4501500, f1 2 2 1'
}
