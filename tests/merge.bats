#!/usr/bin/env bats
# evt-merge: shards, reductions and the parts of a recording.
load common

# part FILE K/N STATEMENT...: one shard of the trace "t".
part() {
    stream "metadata shard $2; metadata shard.trace t" "${@:3}" >"$1"
}

@test "shards and their reductions give the results of one run" {
    "$BUILD/examples/ring-trace" run 7 5 20 1 >/dev/null
    trace2evt run >whole.evt
    mkdir shards reduced
    for shard in 0 1 2; do
        trace2evt --shard $shard/3 run | tee shards/$shard.evt | evt-cct -f evt -o reduced/$shard.evt
    done
    for report in evt-metrics evt-cct evt-comm; do
        same "$(evt-merge shards | $report -f csv)" "$($report -f csv whole.evt)"
        same "$(evt-merge reduced/{2,0,1}.evt | $report -f csv)" "$($report -f csv whole.evt)"
    done
    same "$(evt-merge shards | evt-waits -f csv)" "$(evt-waits -f csv whole.evt)"
}

@test "parts whose ids differ keep their names, attributes, lanes and notes" {
    stream 'location 0 0; 0 enter a; attribute x=one; 1 enter b; 2 leave a; 3 leave b' | evt-match -q >0.evt
    stream 'location 1 0; 0 enter b; attribute y=two; 1 sample c/a; 2 leave b; 3 leave z' | evt-match -q >1.evt
    same "$(evt-merge 1.evt 0.evt | evt-dump -f csv | tail -n +2)" \
        "$(evt-dump -f csv 0.evt | tail -n +2; evt-dump -f csv 1.evt | tail -n +2)"
    same "$(evt-merge 0.evt 1.evt 2>&1 >all.evt)" ''
    contains "$(evt-info -f csv all.evt)" 'dropped,leaves without an enter,1'
}

@test "a missing, doubled or foreign shard is refused" {
    part 0.evt 0/3 'location 0 0; 0 instant a'
    part 2.evt 2/3 'location 2 0; 0 instant a'
    part halves.evt 1/2 'location 1 0; 0 instant a'
    stream 'metadata shard 1/3; metadata shard.trace other' >other.evt
    stream 'location 1 0; 0 instant a' >whole.evt
    fails 1 'shard 1 of the 3 that 0.evt belongs to is missing' evt-merge 0.evt 2.evt
    fails 1 '0.evt and ./0.evt both hold shard 0' evt-merge 0.evt 2.evt ./0.evt
    fails 1 '0.evt and other.evt are not parts of the same trace' evt-merge 0.evt other.evt 2.evt
    fails 1 '0.evt and whole.evt are not parts of the same trace' evt-merge 0.evt whole.evt 2.evt
    fails 1 'is one of 3 shards, but halves.evt one of 2' evt-merge 0.evt halves.evt 2.evt
    fails 1 'whole.evt and whole.evt both hold rank 1' evt-merge whole.evt whole.evt
}

@test "a profile and a timeline are not joined" {
    stream 'location 0 0; 0 enter a; 1 leave a' | evt-cct -f evt >0.evt
    stream 'location 1 0; 0 enter a; 1 leave a' >1.evt
    fails 1 'only one of them is a profile' evt-merge 0.evt 1.evt
}

@test "--salvage joins what there is, and says that it is partial" {
    part whole.evt 0/3 'location 0 0; 0 enter a; 5 leave a; flush; 6 instant b'
    head -c -60 whole.evt >0.evt
    part 1.evt 1/3 'location 1 0; 0 enter a; 7 leave a'
    : >2.evt
    fails 1 '--salvage keeps what is there' evt-merge ./?.evt
    evt-merge -q --salvage ./?.evt >all.evt
    same "$(evt-metrics -q -f json all.evt | jq '.[0].inclusive_ns')" 12
    contains "$(evt-info -q -f csv all.evt)" 'partial,yes'
}

@test "what --salvage keeps of a matched stream can be read, although its calls are open" {
    shape-stream one-location 200000 1 | evt-match -o whole.evt
    head -c "$(($(wc -c <whole.evt) / 2))" whole.evt >cut.evt
    evt-merge -q --salvage cut.evt -o kept.evt
    contains "$(evt-metrics -q kept.evt)" 'this trace is partial'
    same "$(evt-merge --salvage whole.evt | evt-waits -q -f csv)" "$(evt-waits -q -f csv whole.evt)"
}

@test "streams with their own time zero are put on one clock" {
    stream 'metadata clock.epoch_ns 1000; location 0 0; 5 instant a' >0.evt
    stream 'metadata clock.epoch_ns 1200; location 1 0; 5 instant a' >1.evt
    same "$(evt-merge 0.evt <(cat 1.evt) | evt-dump -f json | jq -c 'map(.time_ns)')" '[5,205]'
}

@test "a recorded rank's drift is spread over its run" {
    part 0.evt 0/1 'metadata recorded app; 0 instant a; 600 collective w duration=500; 2000 instant a; flush' \
        'metadata clock.drift "100 1100 -100" 0'
    same "$(evt-merge 0.evt | evt-dump -f json | jq -c 'map(.time_ns)')" '[0,550,1900]'
    contains "$(evt-merge 0.evt | evt-dump)" duration=450
}

@test "more inputs than descriptors" {
    for ((rank = 0; rank < 100; rank++)); do
        part $rank.evt $rank/100 "location $rank 0; 0 enter a; 1 leave a"
    done
    same "$(ulimit -n 32 && evt-merge . | evt-metrics -f json | jq '.[0].calls')" 100
}

@test "a recording that lacks a rank's file is partial, and the rank is named" {
    for rank in 0 3; do
        stream "metadata ranks.expected 0-4; location $rank 0; 0 enter a; 1 leave a" >rank-$rank.evt
    done
    contains "$(evt-merge . 2>&1 >all)" 'ranks whose files are missing (rank 1-2,4): 3'
    contains "$(evt-metrics -q all)" 'is partial'
    same "$(evt-merge rank-3.evt 2>&1 >one)" ''
}

@test "--follow waits for a rank on another host whose lock it cannot see, but not for one that died here" {
    stream 'location 0 0 host=elsewhere; 0 enter a; 1 leave a' >whole
    head -c -1 whole >rank-0.evt
    { sleep 0.6 && tail -c 1 whole >>rank-0.evt; } &
    same "$(evt-merge --follow . | evt-metrics -f json | pick 'region calls')" 'a 1'
    stream "location 0 0 host=$(uname -n); 0 enter a; 1 leave a" | head -c -1 >rank-0.evt
    fails 1 'without its end mark' timeout 10 evt-merge --follow .
}
