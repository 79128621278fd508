#!/usr/bin/env bats
# The reader of Perfetto's protocol buffers. tests/tools/text2protobuf.c has the notation, and
# formats/perfetto/schema.h the field numbers.
load common

# packets PACKET...: a trace of these.
packets() {
    printf '1{%s}\n' "$@" | text2protobuf
}

main_thread='60{1:1 4{1:7 2:7 5"main"}}'

# records FILE KINDS 'COLUMN...': those columns of the records whose kind matches.
records() {
    trace2evt -q "$1" | evt-dump -f json | jq --arg kinds "^($2)$" 'map(select(.kind | test($kinds)))' | pick "$3"
}

profile() {
    trace2evt -q "$@" | evt-metrics -f json | jq 'sort_by(.region)' | pick 'region calls inclusive_ns exclusive_ns'
}

@test "events in any order, with fields in any order, become nested calls" {
    packets '11{9:1 11:1 23"inner"} 8:120' '8:150 11{11:1 9:2}' '8:100 900"unknown" 11{9:1 11:1 23"outer" 22"a" 22"b"}' \
        '8:200 11{9:2 11:1}' '8:300 11{9:2 11:1}' '8:130 11{9:3 11:1 23"mark"}' "$main_thread" >in.pftrace
    same "$(records in.pftrace 'enter|leave|instant' 'time_ns kind name')" \
        '0 enter outer, 20 enter inner, 30 instant mark, 50 leave inner, 100 leave outer'
    contains "$(trace2evt in.pftrace 2>&1 >/dev/null)" 'dropped ends without a begin: 1'
    same "$(trace2evt -q in.pftrace | evt2chrome | jq -r '.traceEvents[] | select(.name == "outer") | .cat')" a,b
}

@test "interned names and defaults belong to their sequence, until it is cleared" {
    packets "$main_thread" '60{1:2 4{1:7 2:8}}' \
        '10:1 13:1 59{11{11:1}} 12{2{1:1 2"one"}}' '10:2 13:1 59{11{11:2}}' \
        '10:1 13:2 8:0 11{9:1 10:1}' '10:2 13:2 8:0 11{9:1 10:1} 12{2{1:1 2"two"}}' \
        '10:1 8:10 11{9:2}' '10:2 8:20 11{9:2}' \
        '10:1 13:3 8:30 11{9:1 10:1 11:1} 12{2{1:1 2"three"}}' '10:1 8:35 11{9:2 11:1}' >in.pftrace
    same "$(records in.pftrace enter 'thread name')" '0 one, 0 three, 1 two'
}

@test "events that need lost state are counted, not misread" {
    packets "$main_thread" '10:1 13:2 42:1 8:0 11{9:3 11:1 10:1}' '10:1 13:3 8:1 12{2{1:1 2"kept"}} 11{9:3 11:1 10:1}' \
        '10:1 13:2 42:1 8:2 11{9:3 11:1 10:1}' '10:1 58:64 8:3 11{9:3 11:1 23"no clock"}' >in.pftrace
    same "$(records in.pftrace instant name)" kept
    trace2evt in.pftrace 2>said >/dev/null
    contains "$(<said)" 'events whose names and defaults were in lost packets: 2'
    contains "$(<said)" 'runs of packets that the recorder had no room for: 1'
    contains "$(<said)" 'events without a time on a known clock: 1'
}

@test "clocks are related through snapshots, and any packet advances an incremental one" {
    packets "$main_thread" '6{1{1:6 2:1000000} 1{1:3 2:5000} 1{1:1 2:1700000000000000000}}' \
        '10:1 13:1 59{58:64 11{11:1}} 6{1{1:3 2:7000} 1{1:64 2:7 3:1 4:1000}}' \
        '10:2 8:1001000 11{9:3 11:1 23"boot"}' '10:1 8:1 11{9:3 23"step"}' '10:1 8:2 60{1:1}' \
        '10:1 58:3 8:6500 11{9:3 23"monotonic"}' '10:1 8:1 11{9:3 23"steps"}' >in.pftrace
    same "$(records in.pftrace instant 'time_ns name')" '0 boot, 500 monotonic, 2000 step, 5000 steps'
    contains "$(trace2evt in.pftrace | evt-info --view metadata)" 1700000000000001000
    packets "$main_thread" '8:1 11{9:3 11:1}' '8:1 58:3 11{9:3 11:1}' >unrelated.pftrace
    contains "$(trace2evt unrelated.pftrace 2>&1 >/dev/null)" 'guessed offsets of clocks that no snapshot relates to the others: 1'
}

@test "annotations of both ends become attributes, and nested ones JSON" {
    packets "$main_thread" '8:0 12{3{1:1 2"n"} 29{1:1 2"text"}} 11{9:1 11:1 23"f" 4{1:1 4:-3} 4{10"s" 17:1} 4{10"x" 5~2.5}
        4{10"o" 11{10"list" 12{2:1} 12{6"a\b"}} 11{1:1 3:4}}}' '8:5 11{9:2 11:1 4{10"ok" 2:0}}' >in.pftrace
    same "$(trace2evt in.pftrace | evt2chrome | jq -c '.traceEvents[] | select(.name == "f") | .args')" \
        '{"n":-3,"s":"text","x":2.5,"o":{"list":[true,"a\\b"],"n":4},"ok":false}'
}

@test "counters are scaled and summed, and thread time is charged to calls" {
    packets "$main_thread" '60{1:2 3{1:7}}' '60{1:3 5:2 2"heap" 8{3:3 4:1024}}' '60{1:4 5:1 2"cpu" 8{1:1 4:1000 5:1}}' \
        '10:1 13:1 59{11{11:1 31:4}}' '10:1 8:0 11{9:4 11:3 30:2}' '10:1 8:9 11{9:4 11:3 44~0.5}' \
        '10:1 8:10 11{9:1 23"f" 12:50}' '10:1 8:20 11{9:2 12{,3}}' \
        '10:1 13:1 59{11{11:1 31:4}}' '10:1 8:30 11{9:1 23"g" 12:60}' '10:1 8:40 11{9:2 12:4}' >in.pftrace
    same "$(trace2evt in.pftrace | evt2chrome | jq -c '[.traceEvents[] | select(.ph == "C") | .args[]] | sort')" \
        '[512,2048,50000,53000,60000,64000]'
    same "$(trace2evt in.pftrace | evt-metrics --metric cpu -f json | jq 'map(select(.calls))' | pick 'region cpu_inclusive')" 'g 4000, f 3000'
}

@test "flows chain in the order of time, until one ends" {
    packets "$main_thread" '60{1:2 4{1:7 2:8}}' '8:2000 11{9:1 11:2 23"b" 47=5}' '8:2500 11{9:2 11:2}' \
        '8:0 11{9:1 11:1 23"a" 36{,5}}' '8:500 11{9:2 11:1}' '8:3000 11{9:1 11:1 23"c" 48=5}' '8:3500 11{9:2 11:1}' \
        '8:4000 11{9:1 11:2 23"d" 47=5}' '8:4500 11{9:2 11:2}' >in.pftrace
    same "$(trace2evt in.pftrace | evt2chrome | jq -c '[.traceEvents[] | select(.cat == "arrow")] | group_by(.id) | map(map(.ts) | sort)')" \
        '[[0,2],[2,3]]'
}

@test "named tracks are places of work, but not below a thread or in Chromium" {
    local slices=('60{1:2 2"worker"}' '60{1:3 5:1 2"request"}' '8:0 11{9:1 11:2 23"work"}' '8:9 11{9:2 11:2}'
        '8:0 11{9:1 11:3 23"wait"}' '8:5 11{9:2 11:3}')
    packets "$main_thread" "${slices[@]}" >plain.pftrace
    same "$(records plain.pftrace enter 'rank lane name')" '0 1 [async] wait, 0 0 work'
    packets '60{1:1 4{1:7 2:7} 7{1:1}}' "${slices[@]}" >chromium.pftrace
    same "$(records chromium.pftrace enter name)" '[async] wait, [async] work'
}

@test "legacy events keep the meaning of their phase" {
    packets "$main_thread" '59{11{11:1}}' '8:0 11{23"whole" 6{2:88 3:9}}' '8:10 11{11:0 23"mark" 6{2:82}}' \
        '8:20 11{23"load" 6{2:98 6:1}}' '8:30 11{23"load" 6{2:98 6:2}}' '8:40 11{23"load" 6{2:101 6:1}}' \
        '8:70 11{23"load" 6{2:101 6:2}}' '8:80 11{6{2:79}}' >in.pftrace
    same "$(records in.pftrace 'leave|instant' 'time_ns thread name')" \
        '10 0 mark, 9000 0 whole, 40 0 [async] load, 70 0 [async] load'
    contains "$(trace2evt in.pftrace 2>&1 >/dev/null)" 'dropped events of other types: 1'
}

@test "a legacy event without a track may name another thread or process, and bind a flow to its slice" {
    packets "$main_thread" '59{11{11:1}}' '8:0 11{23"post" 6{2:88 3:1 8:5 13:2 19:99}}' \
        '8:2000 11{11:0 23"relay" 6{2:66 8:5 13:3 19:40}}' '8:3000 11{11:0 6{2:69 19:40}}' \
        '8:4000 11{11:0 23"run" 6{2:88 3:1 8:5 13:1 18:50 19:51}}' >in.pftrace
    same "$(records in.pftrace leave 'rank thread time_ns name')" '0 0 1000 post, 0 1 3000 relay, 1 0 5000 run'
    same "$(records in.pftrace link 'rank thread time_ns')" '0 0 0, 0 1 2000, 1 0 4000'
}

# amd_slice TRACK CATEGORY NAME BEGIN END FLOW [ANNOTATIONS]: as rocprofv3 writes it, the begin with its end.
amd_slice() {
    echo "1{8:$4 11{9:1 11:$1 22\"$2\" 23\"$3\" 47=$6 4{10\"begin_ns\" 3:$4} 4{10\"end_ns\" 3:$5} ${7:-}}} 1{8:$5 11{9:2 11:$1}}"
}

@test "AMD's kernels and copies lie on their devices, linked to their launches" {
    {
        echo "1{$main_thread}" '1{60{1:2 2"COMPUTE AGENT [3] QUEUE [0] (GPU)"}} 1{60{1:3 2"COPY to AGENT [0] THREAD [0] (CPU)"}}'
        amd_slice 1 hip_api hipMemcpy 120 400 3
        amd_slice 1 hip_api hipLaunchKernel 100 110 1
        amd_slice 1 hip_api hipLaunchKernel 110 120 2
        amd_slice 2 kernel_dispatch first 130 200 1
        amd_slice 2 kernel_dispatch second 190 300 2
        amd_slice 3 memory_copy MEMORY_COPY_DEVICE_TO_HOST 310 390 3 '4{10"src_agent" 4:3} 4{10"dst_agent" 4:0} 4{10"copy_bytes" 3:64}'
    } | text2protobuf >in.pftrace
    same "$(profile in.pftrace)" \
        'MEMORY_COPY_DEVICE_TO_HOST 1 80 80, first 1 70 70, hipLaunchKernel 2 20 20, hipMemcpy 1 280 280, second 1 110 110'
    same "$(trace2evt in.pftrace | evt-metrics --view gpu -f json | pick 'region kernels kernel_ns copy_ns to_host_bytes')" \
        'hipLaunchKernel 2 180 0 0, hipMemcpy 0 0 80 64'
    same "$(records in.pftrace enter 'device')" 'null, null, null, 3, 3, 3'
}

@test "RCCL's kernels in the files of two ranks become collectives" {
    for rank in 0 1; do
        {
            echo "1{$main_thread}" '1{60{1:2 2"COMPUTE AGENT [1] QUEUE [0] (GPU)"}}'
            for step in 1 2 3 4 5 6 7 8; do
                amd_slice 2 kernel_dispatch ncclKernel_AllReduce $((step * 10000000 + rank * 3000000)) $((step * 10000000 + 4000000)) "$step"
            done
        } | text2protobuf >"rank$rank.pftrace"
    done
    same "$(trace2evt -q . | evt-comm --view collectives -f json | pick 'operation wait_ns')" 'allreduce 24000000'
}

@test "each process is a rank, which a name can give" {
    mkdir run
    packets "$main_thread" '8:5 11{9:3 11:1 23"a"}' >run/a-rank1.proto
    packets "$main_thread" '60{1:2 3{1:7 6"rank 0"}}' '8:5 11{9:3 11:1 23"b"}' >run/b.proto
    packets "$main_thread" '60{1:2 4{1:9 2:9}}' '8:5 11{9:3 11:1 23"c"}' '8:5 11{9:3 11:2 23"d"}' >run/c.proto
    same "$(records run instant 'rank name')" '0 b, 1 a, 2 c, 3 d'
    cp run/b.proto run/copy.proto
    fails 1 'rank 0' trace2evt run
}

@test "compressed packets, a gzipped file, a pipe and a stray zero byte change nothing" {
    local begin='8:0 11{9:1 11:1 23"f"}' end='8:8 11{9:2 11:1}'
    packets "50z{1{$main_thread} 1{$begin}}" "133s{1{$end}}" >packed.pftrace
    { packets "$main_thread" "$begin" && printf '\0' && packets "$end"; } >zero.pftrace
    same "$(profile packed.pftrace), $(profile zero.pftrace), $(gzip <packed.pftrace | profile -)" 'f 1 8 8, f 1 8 8, f 1 8 8'
}

@test "a cut or damaged file is refused with its position, and can be salvaged" {
    packets "$main_thread" '8:0 11{9:1 11:1 23"f"}' '8:8 11{9:2 11:1}' >whole
    size=$(wc -c <whole)
    { cat whole && packets '8:9 11{9:3 11:1 23"late"}' | head -c -2; } >short
    fails 1 "short: byte $size: the file ends inside this packet" trace2evt short
    { cat whole && printf '\n\6\100\11\132\2\42\7'; } >inside
    fails 1 "inside: byte $size: a packet is damaged" trace2evt inside
    { cat whole && printf 'junk'; } >junk
    fails 1 "junk: byte $size: no packet begins here" trace2evt junk
    { cat whole && packets '50"not zlib"'; } >deflated
    fails 1 "deflated: byte $size: a compressed packet is damaged" trace2evt deflated
    { cat whole && packets '8:9000000000000000000 11{9:3}'; } >late
    fails 1 "late: byte $size: an event's time lies more than 146 years" trace2evt late
    for file in short inside junk deflated; do
        same "$(profile --salvage "$file")" 'f 1 8 8'
    done
}

@test "a trace without track events is refused, and other files that begin alike are not taken" {
    packets '10:1 1{1:0}' >system.pftrace
    fails 1 'no track events that can be read, only kernel events or samples' trace2evt system.pftrace
    packets '1:1 2"/host:CPU"' >other.pb
    printf '\n  Plain text, long enough to fill what looks like a packet\n' >text
    same "$(trace2evt --identify other.pb text system.pftrace | xargs)" perfetto
}

own_stream() {
    stream 'communicator world 0 1; region gemm gpu_kernel; counter flops total at_calls' \
        'location 0 0; -5 counter flops value=5; -5 enter main; attribute file=a.c n=3' \
        '100 enter MPI_Send; 150 send world peer=1 tag=2 bytes=8; attribute k=1.5; 200 leave MPI_Send; attribute rc=0' \
        '300 enter a; 350 enter b; 400 leave a; 400 enter c; 450 leave b; 500 leave c' \
        '600 enter launch; 600 link - end=from type=launch id=7; 610 leave launch; 700 instant mark; 900 leave main' \
        'location 0 0 lane; 500 enter aside; 600 leave aside' \
        'location 0 1 gpu; 605 enter gemm; 605 link - end=to type=launch id=7; 800 leave gemm' \
        'location 1 0; 10 enter MPI_Recv; 140 receive world peer=0 tag=2 bytes=8; 250 leave MPI_Recv' \
        '260 enter unended; 270 sample main/work period=10; 280 fork - threads=2' | evt-match -q
}

@test "what evt2perfetto writes gives every record back" {
    own_stream >in.evt
    evt2perfetto -q in.evt -o own.pftrace
    same_content <(evt-dump -f csv in.evt) <(trace2evt own.pftrace | evt-dump -f csv)
    contains "$(profile --rename s/gemm/kernel/ own.pftrace)" 'kernel 1 195 195'
}

@test "evt2perfetto's file is refused when it is cut between packets, or joined to another" {
    own_stream | evt2perfetto -q -o own.pftrace
    # The last packet has under 128 bytes, so its tag, its size and the tag of its content lie side by side.
    last=$(LC_ALL=C grep -obUaPz '\n[\x01-\x7f]\x92\x03' own.pftrace | tr -d '\n' | tr '\0' '\n' | tail -n 1 | cut -d : -f 1)
    head -c "$last" own.pftrace >cut.pftrace
    fails 1 'the file is cut short after this packet' trace2evt cut.pftrace
    cat own.pftrace own.pftrace >joined.pftrace
    fails 1 "byte $(wc -c <own.pftrace): evt2perfetto wrote this file" trace2evt joined.pftrace
    fails 1 'read it by itself' trace2evt own.pftrace joined.pftrace
}

@test "Perfetto shows all of a call that outlasts its place on the thread" {
    command -v "${PERFETTO_SQL:=perfetto-sql}" >/dev/null || skip "no perfetto-sql on PATH, and no \$PERFETTO_SQL"
    stream 'location 0 0; 0 enter a; 5 enter b; 10 leave a; 10 enter c; 12 leave b; 20 leave c' | evt2perfetto -q -o out.pftrace
    same "$("$PERFETTO_SQL" out.pftrace 'select name, sum(dur) from slice group by name' | tail -n +2 | xargs)" 'a 10 b 7 c 10'
}

@test "evt-batch finds these traces by their content" {
    mkdir root
    packets "$main_thread" '8:0 11{9:1 11:1 23"f"}' '8:8 11{9:2 11:1}' >root/perfetto-trace-7.proto
    evt-batch root -o out --settle 0
    ls out/perfetto-trace-7.proto-*/report.html
}

@test "a track outside any process stays whole beside legacy events that name their own thread" {
    packets '60{1:5 2"queue"}' '8:100 11{9:1 11:5 23"f"}' '8:300 11{9:2 11:5}' '8:1000 11{23"g" 6{2:88 3:2 18:7 19:8}}' \
        '8:1000 11{23"h" 6{2:88 3:1 18:7 19:9}}' >a.pftrace
    same "$(profile a.pftrace)" 'f 1 200 200, g 1 2000 2000, h 1 1000 1000'
}
