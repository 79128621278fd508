#!/usr/bin/env bats
# The reader of Chrome trace-event JSON.
load common

# An array of events, from their members in jq's notation.
events() {
    jq -nc "[$(printf '{%s},' "$@" | sed '$s/,$//')]"
}

# show FILTER: the records of the stream on stdin, each through a jq filter, joined by commas.
show() {
    evt-dump -q -f json | jq -r "map($1) | join(\", \")"
}

records() {
    events "$@" | trace2evt -q | show '"\(.time_ns) \(.lane) \(.kind) \(.name)"'
}

calls() {
    evt-metrics -q -f json | jq -r 'sort_by(.region) | map("\(.region) \(.calls) \(.inclusive_ns)") | join(", ")'
}

attributes() {
    show 'select(.kind == "attribute") | "\(.name)=\(.value // .fields)"'
}

locations() {
    evt-info --view locations -f json | jq -r 'map("\(.rank).\(.thread) \(.kind) \(.name)") | join(", ")'
}

EVENT='{"ph":"X","name":"a","ts":1,"dur":2}'

@test "both forms read alike: gzipped, from stdin, with a byte order mark, and among other members" {
    same "$(printf '\xef\xbb\xbf [{},\r\n%s,{}]' "$EVENT" | trace2evt 2>&1 | calls)" 'a 1 2000'
    echo '{"before":{"x":["]\"}"]},"displayTimeUnit":"ms","traceEvents":['"$EVENT"'],"after":-1}' | gzip >trace
    same "$(trace2evt trace | calls)" 'a 1 2000'
}

@test "a large member before the events, and a large string in one" {
    jq -nc '("x" * 300000) as $long | {stackFrames: $long, traceEvents: [{ph: "X", ts: 0, dur: 1, name: $long}]}' >big
    same "$(trace2evt big | show '.name | length')" '300000, 300000'
}

@test "an array may lack its end, and only a cut event is worth a warning" {
    echo "[$EVENT," | trace2evt -o out.evt 2>said
    same "$(calls <out.evt)$(<said)" 'a 1 2000'
    echo -n "[$EVENT,"'{"ph":"X","na' | trace2evt -o out.evt 2>said
    same "$(calls <out.evt)" 'a 1 2000'
    contains "$(<said)" "dropped events that the file's end cuts short: 1"
}

@test "a cut object or gzip stream is refused, and can be salvaged" {
    echo -n '{"traceEvents":['"$EVENT," >cut.json
    fails 1 'cut.json: byte 53: the file is cut short' trace2evt cut.json
    same "$(trace2evt -q --salvage cut.json | calls)" 'a 1 2000'
    echo "[$EVENT]" | gzip | head -c -4 >cut.gz
    fails 1 'cut.gz' trace2evt cut.gz
    same "$(trace2evt -q --salvage cut.gz | calls)" 'a 1 2000'
}

@test "broken JSON is refused at its byte, and salvage goes on after it" {
    echo "[$EVENT,"'{"ph":"X","name":"say "hi"","args":{"k":0x1f}},{"ph":"X","name":"b","ts":5,"dur":1}]' >bad.json
    fails 1 'bad.json: byte 61: not valid JSON: expected a comma or }' trace2evt bad.json
    same "$(trace2evt -q --salvage bad.json | calls)" 'a 1 2000, b 1 1000'
    echo "[$EVENT][$EVENT]" >two.json
    fails 1 'two.json: byte 38: not valid JSON: expected the end of the file' trace2evt two.json
    echo '{"regions":[]}' >other.json
    fails 1 'it has no "traceEvents"' trace2evt --from chrome other.json
}

@test "a time that is no time is refused" {
    events 'ph:"X", ts:"soon", dur:1' >bad.json
    fails 1 'bad.json: byte 1: "ts" is "soon"; expected microseconds' trace2evt bad.json
    events 'ph:"X", ts:1, dur:1e30' >bad.json
    fails 1 '"dur" is "1e+30"' trace2evt bad.json
}

@test "times are exact decimals, in any notation" {
    echo '[{"ph":"X","name":"a","ts":1700000000000000.001,"dur":"1.5"},
           {"ph":"i","name":"b","ts":1.700000000000000002e15}]' | trace2evt -o out.evt
    same "$(show .time_ns <out.evt)" '0, 1, 1500'
    contains "$(evt-info --view metadata -f csv out.evt)" 1700000000000000001
}

@test "children may precede parents, and an interval that overlaps stays on its thread" {
    same "$(records 'ph:"X",name:"child",ts:0,dur:1' 'ph:"X",name:"over",ts:1,dur:2' 'ph:"X",name:"top",ts:0,dur:2')" \
        '0 0 enter top, 0 0 enter child, 1000 0 leave child, 1000 0 cut top, 1000 0 enter over, 3000 0 leave over'
}

@test "an X without a duration, or with a negative one, runs to the thread's last event" {
    events 'ph:"X",name:"a",ts:0,tdur:1' 'ph:"X",name:"b",ts:1,dur:-1' 'ph:"X",name:"c",ts:2,dur:3' >in.json
    same "$(trace2evt in.json 2>said | calls)" 'a 1 5000, b 1 4000, c 1 3000'
    contains "$(<said)" 'repaired intervals without an end: 2'
}

@test "B and E pair by time, and keep the outer one outside" {
    same "$(records 'ph:"E",ts:4' 'ph:"B",name:"outer",ts:0,dur:9' 'ph:"B",name:"inner",ts:0' 'ph:"E",ts:4')" \
        '0 0 enter outer, 0 0 enter inner, 4000 0 leave inner, 4000 0 leave outer'
    events 'ph:"E",ts:0' 'ph:"B",name:"a",ts:1,args:{in:1}' 'ph:"E",ts:2,args:{out:2}' >in.json
    same "$(trace2evt in.json 2>said | attributes)" 'in=1, out=2'
    contains "$(<said)" 'dropped ends without a begin: 1'
}

@test "async intervals pair across threads by category, id and name, off the thread's stack" {
    events 'ph:"b",name:"a",cat:"c",id:"0x1",ts:0,tid:1' 'ph:"b",name:"b",cat:"c",id:"0x1",ts:1,tid:1' \
        'ph:"S",name:"old",cat:"d",id:"0x1",ts:1,tid:1' 'ph:"e",name:"a",cat:"c",id:"0x1",ts:2,tid:2' \
        'ph:"F",name:"old",cat:"d",id:"0x1",ts:4,tid:1' 'ph:"e",name:"b",cat:"c",id:"0x1",ts:6,tid:1' | trace2evt -o out.evt
    same "$(calls <out.evt)" '[async] a 1 2000, [async] b 1 5000, [async] old 1 3000'
    same "$(evt-dump -f json out.evt | jq -c 'map(.lane > 0) | unique')" '[true]'
}

@test "a local async id holds within its process" {
    same "$(events 'ph:"b",name:"a",id2:{local:1},ts:0,pid:1' 'ph:"b",name:"a",id2:{local:1},ts:1,pid:2' \
        'ph:"e",name:"a",id2:{local:1},ts:2,pid:1' 'ph:"e",name:"a",id2:{local:1},ts:7,pid:2' |
        trace2evt | show '"\(.rank) \(.time_ns)"')" '0 0, 0 2000, 1 1000, 1 7000'
}

@test "ids are texts, tids repeat across processes, and metadata makes no thread and no time" {
    events 'ph:"i",ts:5,pid:10,tid:"7"' 'ph:"R",ts:6,pid:10,tid:7' 'ph:"I",ts:7,pid:9,tid:7' 'ph:"i",ts:8,pid:9' \
        'ph:"M",name:"thread_name",ts:0,pid:10,tid:7,args:{name:"worker"}' \
        'ph:"M",name:"thread_name",pid:3,tid:3,args:{name:"unused"}' | trace2evt -o out.evt
    same "$(locations <out.evt)" '0.0 thread thread 9, 0.1 thread thread 7, 1.0 thread worker'
    same "$(show .time_ns <out.evt)" '3000, 2000, 0, 1000'
}

@test "every numeric arg of a counter is a series" {
    events 'ph:"C",name:"heap",ts:0,args:{used:"12",value:0.5,note:"x"}' 'ph:"C",name:"q",id:3,ts:1,args:{n:-1}' >in.json
    same "$(trace2evt in.json 2>said | show '"\(.name)=\(.value)"')" 'heap used=12, heap=0.5, q 3 n=-1'
    contains "$(<said)" 'dropped counter values that are not numbers: 1'
}

@test "a flow starts in the interval that ends then, and without bp ends in the next one" {
    same "$(records 'ph:"X",name:"a",ts:0,dur:1' 'ph:"s",name:"f",id:1,ts:1' 'ph:"f",name:"f",id:1,ts:2' \
        'ph:"X",name:"b",ts:4,dur:1')" \
        '0 0 enter a, 1000 0 link f, 1000 0 leave a, 4000 0 enter b, 4000 0 link f, 5000 0 leave b'
    same "$(events 'ph:"X",ts:0,dur:1,bind_id:5,flow_out:true' 'ph:"X",ts:2,dur:1,tid:2,bind_id:5,flow_in:true' |
        trace2evt | evt2chrome | jq -c '[.traceEvents[] | select(.cat == "arrow") | .ts]')" '[0,2]'
}

@test "args keep their types, and what producers get wrong in them is taken" {
    printf '%s' '[{"ph":"i","ts":0,"args":{"big":18446744073709551615,"path":"C:\Users","rate":inf,
        "dims":[[1, 2]],"text":"\ud83d\ude00\u0000"}}]' | trace2evt | evt2chrome >out.json
    contains "$(<out.json)" '{"big":18446744073709551615,"path":"C:\\Users","rate":"inf","dims":[[1, 2]],"text":"😀�"}'
}

@test "skipped phases are counted, and metadata with an environment reaches no output" {
    events 'ph:"O",ts:0' 'ph:"P",ts:0' 'ph:"v",ts:0' 'ph:"X",dur:1' 'ph:"M",name:"env",args:{SECRET:"SECRET"}' |
        jq '{otherData: {SECRET: 1}, traceEvents: .}' | trace2evt -o out.evt 2>said
    same "$(grep -c ': 1$' said)" 4
    run ! grep -q SECRET out.evt
}

@test "clang's totals are summaries" {
    same "$(events 'ph:"X",name:"Total Source",ts:0,dur:9,tid:2,args:{"avg ms":1}' 'ph:"X",name:"Total cost",ts:0,dur:1' |
        trace2evt | show 'select(.kind == "enter") | .class')" 'user, summary'
}

pytorch() {
    events 'ph:"X",cat:"cuda_runtime",name:"cudaLaunchKernel",pid:50,tid:50,ts:0,dur:2,args:{correlation:8}' \
        'ph:"s",cat:"ac2g",name:"ac2g",id:8,pid:50,tid:50,ts:0' \
        'ph:"X",cat:"kernel",name:"ncclKernel_AllReduce",pid:0,tid:7,ts:3,dur:2,
            args:{correlation:8,"In msg nelems":10,dtype:"BFloat16"}' \
        'ph:"X",cat:"Memcpy",name:"Memcpy DtoH (Device -> Pinned)",pid:0,tid:7,ts:6,dur:1,args:{correlation:9,bytes:4}' \
        'ph:"X",cat:"cuda_sync",name:"Stream Sync",pid:0,tid:7,ts:8,dur:1,args:{correlation:10}' \
        'ph:"X",cat:"Trace",name:"PyTorch Profiler (0)",pid:"Spans",tid:"Profiler",ts:0,dur:9' |
        jq "{traceEvents: ., $1}"
}

@test "PyTorch: streams belong to the rank, launches are linked, and copies and collectives have sizes" {
    pytorch 'distributedInfo: {rank: 3}' | trace2evt -o out.evt
    same "$(locations <out.evt)" '3.0 thread thread 50, 3.1 thread Profiler, 3.2 gpu GPU 0 stream 7'
    same "$(show 'select(.kind == "enter") | .class' <out.evt)" 'gpu_api, summary, gpu_communication, copy, summary'
    same "$(show 'select(.kind == "link") | .fields' <out.evt)" \
        'end=from type=launch id=8, end=to type=launch id=8, end=to type=launch id=9'
    contains "$(attributes <out.evt)" 'bytes=20, correlation=9, bytes=4, direction=DtoH'
}

@test "files are ranks on one timeline, whatever the number of jobs" {
    mkdir run
    pytorch 'baseTimeNanoseconds: 5000, distributedInfo: {rank: 1}' >run/a.json
    pytorch 'baseTimeNanoseconds: 1000' | gzip >run/rank-4.json.gz
    same "$(trace2evt run | show 'select(.name == "cudaLaunchKernel" and .kind == "enter") | "\(.rank) \(.time_ns)"')" \
        '1 4000, 4 0'
    same "$(trace2evt -j 1 run | evt-dump -f csv)" "$(trace2evt -j 2 run | evt-dump -f csv)"
    cp run/a.json run/b.json
    fails 1 'run/a.json and run/b.json both hold rank 1' trace2evt run
}

@test "generated traces keep every call, with the scanner on its own thread or not" {
    for style in shuffled compact halves; do
        chrome-trace "$style" 3 1 >in.json 2>count
        trace2evt -j 2 --rename 's/, op_id = [0-9]+//' in.json | evt-metrics -f json >two
        trace2evt -j 1 --rename 's/, op_id = [0-9]+//' in.json | evt-metrics -f json | cmp - two
        same "$(jq 'map(.calls) | add' two)" "$(<count)"
    done
}

@test "an annotation that PyTorch repeats on a GPU stream keeps its share of the host's time" {
    host='{"ph":"X","cat":"user_annotation","name":"step","pid":9,"tid":9,"ts":0,"dur":30},
        {"ph":"X","cat":"cpu_op","name":"mm","pid":9,"tid":9,"ts":0,"dur":3}'
    gpu='{"ph":"X","cat":"gpu_user_annotation","name":"step","pid":0,"tid":7,"ts":5,"dur":20},
        {"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":5,"dur":5,"args":{"correlation":1}}'
    for events in "$host,$gpu" "$gpu,$host"; do
        same "$(trace2evt <<<"[$events]" | evt-metrics -f json | pick 'region class calls share gpu_share')" \
            'step user 1 0.9 null, k gpu_kernel 1 null 1, mm user 1 0.1 null'
    done
}

@test "ends find their begins and args at the bottom of a deep stack" {
    # Each level has a first child that begins with it. The outermost thousand never end.
    jq -nc '[(range(9000) | {ph: "B", name: "level", ts: (2 * .), args: {level: .}},
            {ph: "B", name: "child", ts: (2 * .)}, {ph: "E", ts: (2 * . + 1)}),
        (range(8000) | {ph: "E", ts: (20000 + .)})]' | trace2evt -q | evt2sqlite -q -o deep.db
    same "$(sqlite3 deep.db "SELECT region, count(*), sum(duration_ns) / 1000 FROM call_details GROUP BY 1" | xargs)" \
        "child|9000|9000 level|9000|$(jq -n '[range(9000) | ([28999 - ., 27999] | min) - 2 * .] | add')"
    same "$(sqlite3 deep.db "SELECT sum(value) FROM attributes")" $((8999 * 9000 / 2))
}

@test "events on lines of their own need no brackets" {
    events 'ph: "X", name: "a", ts: 0, dur: 1' 'ph: "X", name: "a", ts: 5, dur: 2' | jq -c '.[]' >lines.pfw
    same "$(trace2evt lines.pfw | calls)" 'a 2 3000'
    same "$(sed 's/$/,/' lines.pfw | gzip | trace2evt | calls)" 'a 2 3000'
    same "$(jq -sc '{first: {ph: 7}, traceEvents: .}' lines.pfw | trace2evt | calls)" 'a 2 3000'
}

@test "an E that names an outer call ends that one, and one with an unknown name nothing" {
    same "$(events 'ph: "B", name: "a", ts: 0' 'ph: "B", name: "b", ts: 1' 'ph: "E", name: "a", ts: 5' \
        'ph: "E", name: "done", ts: 9' | trace2evt -q | calls)" 'a 1 5000, b 1 4000'
    same "$(records 'ph: "B", name: "a", ts: 0' 'ph: "B", name: "b", ts: 0' 'ph: "E", name: "a", ts: 1' \
        'ph: "E", name: "b", ts: 1')" '0 0 enter a, 0 0 enter b, 1000 0 leave b, 1000 0 leave a'
}

@test "samples beside the events are counted as dropped" {
    contains "$(echo '{"traceEvents":[],"samples":[{"sf":1,"a":{}},{"name":"{"}]}' | trace2evt 2>&1 >/dev/null)" \
        'dropped samples beside "traceEvents": 2'
}
