#!/usr/bin/env bats
# The reader of pprof's profiles. tests/tools/text2protobuf.c has the notation.
load common

# profile SAMPLE...: location 1 is main, 2 is inner inlined into outer, and 3 has no symbol. The texts come last.
profile() {
    echo '1{1:1 2:2} 1{1:3 2:4}' "$@" '3{1:1 5:8} 4{1:1 4{1:1}} 4{1:2 4{1:3} 4{1:2}} 4{1:3 2:1}' \
        '5{1:1 2:5} 5{1:2 2:6} 5{1:3 2:7}' \
        '6"" 6"samples" 6"count" 6"cpu" 6"nanoseconds" 6"main" 6"outer" 6"inner" 6"/lib/libm.so"' | text2protobuf
}

@test "stacks with inlined and unnamed frames, packed or not, become a profile of time and counters" {
    profile '2{1{,2 ,1} 2{,3 ,300}} 2{1:3 1:1 2:1 2:100} 2{1:1 2:2 2:200}' | gzip >cpu.pprof
    same "$(trace2evt cpu.pprof | evt-metrics -f json | jq 'sort_by(.region)' |
        pick 'region inclusive_ns exclusive_ns samples_exclusive')" \
        '[libm.so] 100 100 1, inner 300 300 3, main 600 200 2, outer 300 0 0'
}

@test "a cut profile, a missing location and a difference of profiles are refused" {
    profile '2{1:1 2:1 2:100}' | head -c -3 >short
    fails 1 'a field is damaged or cut short' trace2evt short
    profile '2{1:9 2:1 2:100}' >lacking
    fails 1 'lacking: byte 14: a sample is damaged, or refers to something that the file lacks' trace2evt lacking
    profile '2{1:1 2:1 2:-100}' >difference
    fails 1 'compare them with evt-diff' trace2evt difference
}
