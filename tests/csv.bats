#!/usr/bin/env bats
# pipit's CSV, evt-dump's CSV, and the dialects of both.
load common

header='Timestamp (ns),Event Type,Name,Process'

# records TEMPLATE ARGUMENT...: a jq template for each record, with | between them.
records() {
    trace2evt "${@:2}" | evt-dump -f json | jq -r "map(\"$1\") | join(\"|\")"
}

rows() {
    printf '%s\n' "$@"
}

@test "columns and rows come in any order, and ties keep theirs" {
    rows ',Name, Process, Event Type, Timestamp (s),_depth,time.inc' '0,b, 1, Leave, 3,0,9' '1,a, 1, Enter, 1e-9,0,9' \
        '2,a, 1, Leave, 2.000000001,0,9' '3,b, 1, Loop Enter, 2.000000001,0,9' >a.csv
    same "$(records '\(.time_ns) \(.rank) \(.kind) \(.name)' a.csv)" \
        '1 1 enter a|2000000001 1 leave a|2000000001 1 enter b|3000000000 1 leave b'
}

@test "times since 1970 stay exact, and count from the first" {
    rows 'Timestamp (s),Event Type,Name' 1700000000.000000001,Enter,a 1700000000.0000000035,Leave,a >a.csv
    same "$(records '\(.time_ns)' a.csv)" '0|3'
    contains "$(trace2evt a.csv | evt-info --view metadata -f csv)" 1700000000000000001
}

@test "process ids are numbered, with threads and streams" {
    rows "$header,Thread,streamId" 1,Instant,a,90002,90002, 1,Instant,b,90001,90001, 1,Instant,c,90001,80000.0,nan \
        1,Instant,d,90001,90001,7 >a.csv
    same "$(records '\(.name) \(.rank).\(.thread) \(.location)' a.csv)" 'b 0.0 thread|c 0.1 thread|d 0.2 gpu|a 1.0 thread'
}

@test "kernels that overlap on a stream each keep their length and their attributes" {
    rows "$header,streamId,grid" 0,Enter,a,0,7,x 50,Enter,b,0,7,y 60,Enter,c,0,7,z 70,Leave,c,0,7, 80,Enter,a,0,7,w \
        100,Leave,a,0,7, 150,Leave,b,0,7, 170,Leave,a,0,7, >a.csv
    same "$(trace2evt a.csv | evt-metrics -f json | pick 'region calls exclusive_ns max_visit_ns')" \
        'a 2 190 100, b 1 100 100, c 1 10 10'
    same "$(trace2evt a.csv | evt-dump -f json | jq 'map(select(.value))' | pick 'value lane')" 'x 0, y 1, z 2, w 2'
}

@test "peers within a communicator become world ranks" {
    message() { # TIME COMMUNICATOR SENDER RECEIVER, each as WORLD:LOCAL, and BYTES
        local rest="'communicator': 'Comm $2', 'msg_tag': 0, 'msg_length': $5}"
        rows "$1,Instant,MpiSend,${3%:*},\"{'receiver': ${4#*:}, $rest\"" \
            "$1,Instant,MpiRecv,${4%:*},\"{'sender': ${3#*:}, $rest\""
    }
    {
        rows "$header,Attributes"
        message 1 world 0:0 5:5 1
        message 2 ascending 2:0 3:1 2
        message 3 descending 4:1 5:0 3
        message 3 descending 5:0 4:1 3
        message 4 shuffled 1:2 2:0 4
        message 5 shuffled 2:0 4:1 5
        message 6 shuffled 4:1 1:2 6
    } >a.csv
    same "$(trace2evt a.csv 2>said | evt-comm -f json | jq 'sort_by(.bytes, .sender)' | pick 'sender receiver bytes')" \
        '0 5 1, 2 3 2, 4 5 3, 5 4 3, 1 2 4, 2 4 5, 4 1 6'
    same "$(records '\(.kind) \(.rank) \(.peer)' a.csv | tr '|' '\n' | grep 'receive [13]' | xargs)" 'receive 1 4 receive 3 2'
    contains "$(<said)" 'members of communicators'
}

@test "Rank, PID and TID are no counters" {
    rows 'Timestamp (ns),Event Type,Name,PID,TID,Rank' 1,Instant,a,501,7,3 1,Instant,b,501,8,3 1,Instant,c,500,9,4 >a.csv
    same "$(records '\(.name) \(.rank).\(.thread)' a.csv)" 'a 3.0|b 3.1|c 4.0'
    rows 'Timestamp (ns),Event Type,Name,pid,GPU (%)' 1,Instant,a,1,50 >a.csv
    same "$(records '\(.kind) \(.rank)' a.csv)" 'counter 1|instant 1'
}

@test "--class overrules the class that a name suggests" {
    rows "$header" 1,Instant,halo_x,0 2,Instant,halo_y,0 3,Instant,read,0 4,Instant,a=b,0 5,Instant,sem_wait,0 >a.csv
    same "$(records '\(.class)' a.csv)" 'user|user|io|user|idle'
    same "$(records '\(.class)' --class 'halo_.*=mpi' --class halo_y=IO --class read=user --class a=b=idle a.csv)" \
        'mpi|io|user|idle|idle'
    contains "$(trace2evt --class halo=mpi a.csv 2>&1 >/dev/null)" "'halo', which matches no region"
    fails 2 'with one of these classes: user mpi' trace2evt --class halo=fast a.csv
    fails 2 'is not a regular expression' trace2evt --class '(=mpi' a.csv
}

@test "files are ranks, and two cannot hold one" {
    rows 'Timestamp (ns),Event Type,Name' 1,Instant,a | tee 0.csv >1.csv
    same "$(records '\(.rank)' .)" '0|1'
    rows "$header" 1,Instant,a,0 >1.csv
    fails 1 '1.csv: line 2: 0.csv holds this process too' trace2evt 0.csv 1.csv
}

@test "messages come from Python dicts" {
    rows "$header,Attributes" "5,Instant,MpiSend,0,\"{'note': {'receiver': 9}, 'receiver': 1, 'msg_tag': 3, 'msg_length': 64}\"" \
        "1,Instant,MpiIrecvRequest,1,{'request_id': 4}" \
        "9,Instant,MpiIrecv,1,\"{'sender': 0, 'msg_tag': 3, 'msg_length': 64, 'request_id': 4}\"" >a.csv
    same "$(records '\(.kind) \(.fields)' a.csv)" "send peer=1 tag=3 bytes=64 request=0 nonblocking=0 sequence=1|\
post request=4|receive peer=0 tag=3 bytes=64 request=4 nonblocking=1 sequence=1"
}

@test "other numbers are counters, and other texts attributes" {
    rows "$header,cycles,phase,Attributes" "1,Enter,a,0,100,warm,\"{'n': 2.5, 'why': 'x, y: z', 'region': 'Region 1'}\"" \
        9,Leave,a,0,350.0,warm, >a.csv
    same "$(records '\(.kind) \(.name) \(.value)' a.csv)" "counter cycles 100|enter a null|attribute phase warm|\
attribute n 2.5|attribute why x, y: z|counter cycles 350|leave a null"
}

@test "dialects read the same" {
    local text
    for text in 'timestamp (us),event_type,NAME\n1.5,enter,"a"\n2,LEAVE,a' \
        '\xef\xbb\xbfTimestamp (us);Event Type;Name\r\n1,5;Enter;a\r\n;;\r\n\r\n2;Leave;a\r\n' \
        'My run\n\nTimestamp [us]\tEvent Type\tName\t\n1.5\tEnter\ta\t\n2\tLeave\ta\n' \
        'Timestamp (us),Event Type,Name\r1.5,Enter,a\rTimestamp (us),Event Type,Name\r2,Leave,a\r'; do
        same "$(printf '%b' "$text" | records '\(.time_ns) \(.kind) \(.name)')" '1500 enter a|2000 leave a'
    done
}

@test "bad rows are refused with their line and cause" {
    fails 1 "line 4: Timestamp (ns): expected a time as a plain number, without digit groups, found '1,000'" \
        trace2evt <(rows "$header" '1,Enter,"two' 'lines",0' '"1,000",Leave,a,0')
    fails 1 "line 2: Event Type: expected Enter, Leave or Instant, found 'Begin'" trace2evt <(rows "$header" 1,Begin,a,0)
    fails 1 'line 2: this row has 5 cells under a header of 4' trace2evt <(rows "$header" '1,Enter,f(int, int),0')
    fails 1 'line 2: a quoted cell does not end' trace2evt <(rows "$header" '1,Enter,"a,0')
    fails 1 'line 2: this row has 3 cells under a header of 4: the file is cut short' trace2evt <(printf '%s\n1,Enter,ma' "$header")
    fails 1 "line 1: the column 'Timestamp' needs a unit" trace2evt <(rows 'Timestamp,Event Type,Name')
    fails 1 'line 2: Timestamp (ns): expected a time' trace2evt <(rows "$header" 9e18,Enter,a,0)
}

@test "salvage skips bad rows, counts them and marks the stream" {
    rows "$header" 1,Enter,a,0 x,Enter,b,0 3,Oops,b,0 4,Leave,a,0 >a.csv
    same "$(records '\(.time_ns)' --salvage a.csv 2>said)" '1|4'
    contains "$(<said)" 'a.csv: line 3'
    contains "$(<said)" 'further rows that are not valid'
    contains "$(<said)" partial
}

@test "a file of many batches loses no call, and names the line of a late fault" {
    csv-trace pipit 20000 1 | gzip -1 >a.csv.gz
    same "$(trace2evt a.csv.gz | evt-metrics -f json | jq -c '[map(.calls), map(.repaired_calls) | add]')" '[20000,0]'
    rows oops | gzip >>a.csv.gz
    fails 1 'a.csv.gz: line 40002:' trace2evt a.csv.gz
}

@test "evt-dump's CSV and TSV read back as the same records" {
    rows time_ns,rank,thread,lane,location,kind,name,class,fields \
        "1,3,5,0,thread,enter,\"'=SUM(1,2)\",mpi," '1,3,5,0,thread,attribute,why,,"type=text value= a=b,\ ""c"""' \
        '2,3,5,0,thread,counter,watts,,type=real value=0.1' \
        '2,3,5,0,thread,send,world,,peer=1 tag=7 bytes=64 request=0 nonblocking=0 sequence=1' \
        "4,3,5,0,thread,leave,\"'=SUM(1,2)\",mpi," 3,3,6,1,gpu,instant,x,user, \
        '3,3,6,1,gpu,sample,list<set<int> > f > g,,period=10' | trace2evt -o a.evt
    same "$(evt-dump -f json a.evt | jq -c '.[0, 1, 5] | [.rank, .thread, .lane, .name, .class, .value]' | tr -d '\n')" \
        '[3,5,0,"=SUM(1,2)","mpi",null][3,5,0,"why",null," a=b,\\ \"c\""][3,6,1,"x","user",null]'
    same "$(evt-dump -f csv --sort time a.evt | trace2evt | evt-dump -f csv)" "$(evt-dump -f csv a.evt)"
    same "$(evt-dump -f tsv a.evt | trace2evt | evt-dump -f csv)" "$(evt-dump -f csv a.evt)"
    fails 1 "line 2: fields: expected this kind's fields" trace2evt <(rows time_ns,rank,kind,name,fields 1,0,send,w,peer=1)
}

@test "a name that looks guarded already comes back as it was" {
    stream 'location 0 0' "0 instant \"'=x\"; 1 instant \"''-y\"; 2 instant \"'z\"; 3 instant \"=w\"" >a.evt
    for format in csv tsv; do
        same "$(evt-dump -f $format a.evt | records '\(.name)')" "'=x|''-y|'z|=w"
    done
}

@test "communicators of one name, counters and flags come back from a dump" {
    rows time_ns,rank,kind,name,fields,definition,flags \
        '1,0,send,c,peer=4 tag=0 bytes=1 request=0 nonblocking=0 sequence=1,"identity=1 hidden=0 members=0-8/4,3,1-2",unaligned' \
        '2,0,send,c,peer=4 tag=0 bytes=1 request=0 nonblocking=0 sequence=1,identity=2 hidden=1 members=,unaligned' \
        '3,0,counter,c,type=integer value=1,mode=total at_calls=1 unit=k W,unaligned' >a.csv
    trace2evt -q a.csv | evt-dump -q -f json >dump
    same "$(pick 'definition flags' <dump)" "identity=1 hidden=0 members=0-8/4,3,1-2 unaligned, \
identity=2 hidden=1 members= unaligned, mode=total at_calls=1 unit=k W unaligned"
    same "$(jq -r '.[1].fields' dump)" 'peer=4 tag=0 bytes=1 request=0 nonblocking=0 sequence=1'
    fails 1 'line 2: definition: expected a definition' trace2evt <(sed 's|0-8/4|8-0|' a.csv)
}
