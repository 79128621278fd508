#!/usr/bin/env bats
# evt2chrome and evt2perfetto. $PERFETTO_SQL, or perfetto-sql on PATH, is a command that loads the trace in its
# first argument into Perfetto's trace processor, and prints a header and the rows of the query in its second.
load common

# Two ranks with a lane, a GPU stream, counters, a late sender, a send without a receive, and hard names.
run_stream() {
    stream 'communicator world 0 1; region gemm gpu_kernel; counter flops total at_calls' \
        'location 0 0; 0 counter flops value=5; 0 enter main; attribute file=a.c n=3' \
        '1001 enter MPI_Send; 1500 send world peer=1 tag=2 bytes=8; 2002 leave MPI_Send' \
        '2100 enter MPI_Send; 2100 send world peer=1 tag=9 bytes=4; 2100 leave MPI_Send; flush' \
        '3000 enter launch; 3000 link - end=from type=launch id=7; 3100 leave launch' \
        '4000 enter crossed; 4500 instant mark; 5000 counter flops value=9; 5000 leave crossed; 5000 leave main' \
        'location 0 0 lane; 5000 enter crossed; 6000 leave crossed' \
        'location 0 1 gpu; 3050 enter gemm; 3050 link - end=to type=launch id=7; 3900 leave gemm' \
        'location 1 0; 100 enter MPI_Recv; 2500 receive world peer=0 tag=2 bytes=8; 2500 leave MPI_Recv' \
        "2500 enter \"<b>\\ => $(printf '\xe9\t')\"; 2600 sample main/work period=10; 2700 fork - threads=2" | evt-match -q
}

# pick CONDITION VALUE: of the events of the JSON on stdin.
pick() {
    jq -c "[.traceEvents[] | select($1) | $2]"
}

steps() {
    awk 'BEGIN { print "location 0 0; 0 enter main"
        for (t = 1; t < 4000; t += 2) print t " enter step; " t + 1 " leave step"
        print "4000 leave main; location 1 0; 0 enter idle; 4000 leave idle" }' | script2evt
}

need_perfetto() {
    command -v "${PERFETTO_SQL:=perfetto-sql}" >/dev/null || skip "no perfetto-sql on PATH, and no \$PERFETTO_SQL"
}

@test "tracks have names and distinct ids, and calls show their args and messages" {
    run_stream | evt2chrome >out.json
    same "$(pick '.name == "thread_name"' '[.pid, .tid, .args.name]' <out.json)" \
        '[[1,3,"thread 0"],[1,4,"thread 0 (lane 1)"],[1,5,"gpu 1"],[2,6,"thread 0"]]'
    same "$(pick '.name == "main"' .args <out.json)" '[{"file":"a.c","n":3}]'
    same "$(pick '.name == "MPI_Send" and .ph == "X"' '.args["evtools.send"]' <out.json)" \
        '[{"peer":1,"tag":2,"bytes":8,"communicator":"world"}]'
    same "$(pick '.ph == "C"' '[.name, .ts, .args.value]' <out.json)" '[["flops",0,5],["flops",5,9]]'
    iconv -f UTF-8 -t UTF-8 out.json >/dev/null
}

@test "only pairs get arrows" {
    same "$(run_stream | evt2chrome | pick '.cat == "arrow"' '[.id, .ph, .tid, .ts]' |
        jq -c 'group_by(.[0]) | map(map(.[1:]) | sort) | sort')" '[[["f",5,3.05],["s",3,3]],[["f",6,2.5],["s",3,1.5]]]'
}

@test "an arrow against the clocks moves within its calls, or is counted" {
    stream 'location 0 0; 10 enter s; 30 send world peer=1; 40 leave s; 90 enter s; 91 send world peer=1; 92 leave s' \
        'location 1 0; 0 enter r; 20 receive world peer=0; 20 leave r; 50 enter r; 60 receive world peer=0; 60 leave r' |
        evt2chrome >out.json 2>said
    same "$(pick '.cat == "arrow"' '[.ph, .ts]' <out.json | jq -c sort)" '[["f",0.02],["s",0.019]]'
    contains "$(<said)" 'dropped arrows that would point back in time: 1'
}

@test "a round trip gives every record back" {
    run_stream >in.evt
    evt2chrome in.evt -o out.json.gz
    gzip -t out.json.gz
    trace2evt out.json.gz -o back.evt
    same "$(evt-dump -f json back.evt)" "$(evt-dump -f json in.evt)"
    same "$(evt-metrics -f json back.evt)" "$(evt-metrics -f json in.evt)"
}

@test "times before zero are moved for the viewer, and come back" {
    stream '-5000 enter a; 1000 leave a' | evt2chrome >out.json
    same "$(pick '.ph == "X"' '[.ts, .dur]' <out.json)" '[[0,6]]'
    same "$(trace2evt out.json | evt-dump -f json | jq -c 'map(.time_ns)')" '[-5000,1000]'
}

@test "an edited file is refused with the way forward" {
    stream '0 enter a; 1 leave a; 5 enter b; 6 leave b' | evt2chrome |
        jq '.traceEvents |= map(if .ph == "X" then .ts = 1 - .ts else . end)' >edited.json
    fails 1 'out of order, which evt2chrome never writes; to read an edited file, remove its first' trace2evt edited.json
    same "$(jq '.traceEvents[1:]' edited.json | trace2evt | evt-metrics -f json | jq length)" 2
}

@test "parts stay within the size, load alone, and carry open calls over" {
    steps | evt2chrome --split-size 20K -o parts
    same "$(find parts -type f -size +20k)" ''
    for part in parts/*; do
        trace2evt "$part" | evt-metrics -f json
    done | jq -sc '(length > 5), (add | group_by(.region)[] | [.[0].region, (map(.calls), map(.exclusive_ns) | add)])' >sums
    same "$(xargs <sums)" 'true [idle,1,4000] [main,1,2000] [step,2000,2000]'
    same "$(pick '.ph == "B"' .name <parts/part-0003.json | jq -c 'map(select(. != "step")) | sort')" '["idle","main"]'
}

@test "a folder of parts is replaced only with --force, and only if it is one" {
    steps >in.evt
    evt2chrome in.evt --split-size 20K -o parts
    fails 1 '--force' evt2chrome in.evt --split-size 1M -o parts
    evt2chrome in.evt --split-size 1M -o parts --force
    same "$(ls parts)" part-0001.json
    touch parts/notes
    fails 1 parts evt2chrome in.evt --split-size 1M -o parts --force
    fails 1 'give a larger --split-size' evt2chrome in.evt --split-size 500 -o tiny
    fails 2 '--split-size needs -o FOLDER' evt2chrome in.evt --split-size 1M
    [[ -e parts/notes && ! -e tiny ]]
}

@test "a cut stream, a profile and a full disk fail, and leave earlier output whole" {
    steps >in.evt
    head -c -9 in.evt >cut.evt
    stream 'flags profile; 0 row main calls=1' >profile.evt
    echo earlier >out
    for program in evt2chrome evt2perfetto; do
        fails 1 'cut.evt: byte' "$program" cut.evt -o out
        fails 1 'this is a profile' "$program" profile.evt -o out
        fails 1 'No space left' "$program" in.evt -o /dev/full
    done
    same "$(<out)" earlier
}

@test "Perfetto's format is under a third of the JSON, and says what it leaves out" {
    steps >in.evt
    (($(evt2perfetto in.evt | wc -c) * 3 < $(evt2chrome in.evt | wc -c)))
    contains "$(run_stream | evt2perfetto 2>&1 >/dev/null)" 'dropped sample records from the picture: 1'
}

@test "Perfetto finds the same slices, nesting, arrows and counters in both formats" {
    need_perfetto
    run_stream >in.evt
    evt2chrome in.evt -o out.json
    evt2perfetto -q in.evt -o out.pftrace
    for trace in out.json out.pftrace; do
        same "$("$PERFETTO_SQL" "$trace" "select count(*), sum(dur), sum(depth), (select sum(value) from counter),
            (select group_concat(a.name || '>' || b.name) from flow
                join slice a on a.id = slice_out join slice b on b.id = slice_in),
            (select count(*) from args where key like '%send.bytes'),
            (select count(*) from stats where value > 0 and severity != 'info') from slice" | tail -n 1 | xargs)" \
            '10 11551 6 14 MPI_Send>MPI_Recv,launch>gemm 2 0'
    done
}

@test "times keep their digits across milliseconds, and long names their letters" {
    name=$(seq -s _ 60)
    stream "0 enter $name; 9000 enter a; 99010 leave a; 999000 enter b; 1000000 enter c; 2005000 leave c" \
        "12000000500 leave b; 12000000750 enter d; 12000001000 leave d; 12000002000 leave $name" | evt2chrome >out.json
    same "$(grep '"ph":"X"' out.json | grep -o '"ts":.*[0-9]' | tr -d '"' | xargs)" \
        'ts:0,dur:12000002 ts:9,dur:90.010 ts:999,dur:11999001.500 ts:1000,dur:1005 ts:12000000.750,dur:0.250'
    same "$(pick '.ph == "X" and .ts == 0' .name <out.json)" "[\"$name\"]"
}

@test "Perfetto reads a trace of many compressed packets whole and in order" {
    need_perfetto
    awk 'BEGIN { for (i = 0; i < 100000; i++) printf "%d enter f%d\n%d leave f%d\n", 9 * i, i % 7, 9 * i + 5, i % 7 }' |
        script2evt | evt2perfetto -o out.pftrace
    same "$("$PERFETTO_SQL" out.pftrace "select count(*), sum(dur), max(depth), sum(name = 'f' || (ts / 9 % 7))
        from slice" | tail -n 1 | xargs)" '100000 500000 0 100000'
}

@test "every converter writes the same for any number of jobs, from a file or a pipe" {
    "$BUILD/examples/ring-trace" ring 6 300 100 1
    trace2evt ring -o in.evt
    (($(stat -c %s in.evt) > 400000))
    for program in evt2chrome evt2perfetto evt-dump 'evt-dump -f json' 'evt-dump -f json --sort time'; do
        same_content <($program -j 1 in.evt) <($program -j 5 <(cat in.evt))
    done
    evt2chrome -j 1 in.evt -o one.json.gz
    evt2chrome -j 5 in.evt -o five.json.gz
    same_content one.json.gz five.json.gz
    same_content <(gzip -dc five.json.gz) <(evt2chrome in.evt)
    evt2tau -q -j 1 -o one in.evt
    evt2tau -q -j 5 -o five <(cat in.evt)
    diff -r one five
}

@test "arrows, counters and overlapping calls hold across the parts that threads draw" {
    awk 'BEGIN { print "location 0 0; 0 enter main"
        for (t = 10; t <= 250000; t += 10) {
            print t " enter f; " t " link - end=from type=launch id=" t "; " t " counter n value=" t
            print t + 5 (t > 100000 && t < 150000 ? " cut f reason=1 remaining=12" : " leave f")
        }
        print "300000 leave main; location 0 1 gpu"
        for (t = 10; t <= 250000; t += 10) print t + 1 " enter k; " t + 1 " link - end=to type=launch id=" t "; " t + 3 " leave k"
    }' | script2evt | evt-match -q >in.evt
    evt2chrome -j 3 in.evt -o out.json
    evt2perfetto -q -j 3 in.evt -o out.pftrace
    for trace in out.json out.pftrace; do
        same_content <(trace2evt "$trace" | evt-dump -f csv) <(evt-dump -f csv in.evt)
    done
    same "$(grep -c '"cat":"arrow"' out.json)" 50000
    need_perfetto
    same "$("$PERFETTO_SQL" out.pftrace "select count(*), sum(dur), count(distinct track_id), (select count(*) from flow
            join slice a on a.id = slice_out join slice b on b.id = slice_in where b.ts = a.ts + 1),
        (select count(*) || '/' || count(distinct track_id) from counter),
        (select count(*) from stats where value > 0 and severity != 'info') from slice" | tail -n 1 | xargs)" \
        '55000 534988 4 25000 25000/1 0'
}

@test "a slice that must close early says when it really ended, and reads back unchanged" {
    stream 'location 0 0; 0 enter a; 5 cut a reason=1 remaining=3; 5 enter b; 9 leave b' | evt-match >a.evt
    evt2chrome -o a.json a.evt
    same "$(jq -c '[.traceEvents[].args["evtools.ends_later_ns"] | values]' a.json)" '[3]'
    same "$(trace2evt a.json | evt-dump -f csv)" "$(evt-dump -f csv a.evt)"
}
