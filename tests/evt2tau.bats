#!/usr/bin/env bats
# evt2tau: the files that it writes, and what trace2evt reads back from them.

load common

# The rows of a file, without their trailing blanks.
rows() {
    sed -n '3,/aggregates/{/^"/s/ $//p}' "$1"
}

# main calls f, which calls itself twice over.
recursion() {
    stream 'location 0 0; 0 enter main; 1000 enter f; 2000 enter f; 3000 enter f' \
        '4001 leave f; 6000 leave f; 8000 leave f; 9000 enter MPI_Send; 9500 leave MPI_Send; 10000 leave main'
}

@test "flat rows count recursion once, and call paths follow" {
    recursion | evt2tau -o out
    same "$(head -n 1 out/MULTI__TIME/profile.0.0.0)" '7 templated_functions_MULTI_TIME'
    same "$(rows out/MULTI__TIME/profile.0.0.0)" '"MPI_Send" 1 0 0.500 0.500 0 GROUP="MPI"
"f" 3 2 7.000 7.000 0 GROUP="TAU_DEFAULT"
"main" 1 2 2.500 10.000 0 GROUP="TAU_DEFAULT"
"main => MPI_Send" 1 0 0.500 0.500 0 GROUP="TAU_CALLPATH|MPI"
"main => f" 1 1 3.000 7.000 0 GROUP="TAU_CALLPATH|TAU_DEFAULT"
"main => f => f" 1 1 2.999 4.000 0 GROUP="TAU_CALLPATH|TAU_DEFAULT"
"main => f => f => f" 1 0 1.001 1.001 0 GROUP="TAU_CALLPATH|TAU_DEFAULT"'
}

@test "--depth keeps the last names, and --flat writes no paths" {
    recursion | evt2tau --depth 2 -o two
    same "$(rows two/MULTI__TIME/profile.0.0.0 | grep '^"f =>')" '"f => f" 2 1 4.000 4.000 0 GROUP="TAU_CALLPATH|TAU_DEFAULT"'
    recursion | evt2tau --flat -o flat
    same "$(rows flat/MULTI__TIME/profile.0.0.0 | cut -d ' ' -f 1 | paste -sd ' ')" '"MPI_Send" "f" "main"'
}

@test "the round trip keeps the tree and the messages" {
    stream 'location 0 0; 0 enter a; 1 send world peer=1 bytes=10; 2 send world peer=1 bytes=30; 3 enter b' \
        '7 leave b; 9 leave a; location 1 0; 0 enter b; 5 leave b' >a.evt
    evt2tau -o out a.evt
    contains "$(cat out/MULTI__TIME/profile.0.0.0)" '"Message size sent to node 1" 2 30 10 20 1000'
    trace2evt out -o b.evt
    same "$(evt-cct -f folded b.evt)" "$(evt-cct -f folded a.evt)"
    same "$(evt-comm -f json b.evt | jq -c '.[] | [.sender, .receiver, .count, .bytes]')" '[0,1,2,40]'
    evt2tau -o again b.evt
    same "$(tail -n +3 again/MULTI__TIME/profile.0.0.0)" "$(tail -n +3 out/MULTI__TIME/profile.0.0.0)"
}

@test "a message of unknown size is counted, and changes no mean" {
    stream 'location 0 0; 0 enter f; 1 send w peer=1 bytes=30; 2 send w peer=1 bytes=-1; 3 send w peer=2 bytes=-1' \
        '4 leave f' | evt2tau -o out
    contains "$(cat out/MULTI__TIME/profile.0.0.0)" '"Message size sent to node 1" 1 30 30 30 900'
    same "$(trace2evt out | evt-comm -f json | pick 'receiver count bytes')" '1 2 30, 2 1 null'
}

@test "every counter of calls gets a folder with every file, and a level is a user event" {
    stream 'counter "cpu time/s" total at_calls ns; location 0 0; 0 enter f; 1 counter heap value=5; 2 leave f' \
        'location 1 0; 0 counter "cpu time/s" value=1000; 0 enter f; 9 counter "cpu time/s" value=3500; 9 leave f' |
        evt2tau -o out
    same "$(rows out/MULTI__cpu_time_s/profile.0.0.0)" '"f" 1 0 0 0 0 GROUP="TAU_DEFAULT"'
    same "$(rows out/MULTI__cpu_time_s/profile.1.0.0)" '"f" 1 0 2.5 2.5 0 GROUP="TAU_DEFAULT"'
    same "$(tail -qn 1 out/*/profile.0.0.0 | uniq)" '"heap" 1 5 5 5 25'
}

@test "ranks and threads are numbered without gaps, and fillers are not read back" {
    stream 'location 0 0; location 2 5; 0 enter f; 1 leave f; location 2 9 gpu; 0 enter k; 1 leave k' | evt2tau -o out
    same "$(cd out/MULTI__TIME && echo *)" 'profile.0.0.0 profile.1.0.0 profile.2.0.0 profile.2.0.1'
    trace2evt out | evt2tau -o again
    same "$(grep -l 'Absent Rank' again/*/*)" again/MULTI__TIME/profile.1.0.0
}

@test "names and metadata cannot break a file" {
    local long
    long=$(printf '%070000d' 0)
    jq -n --arg long "$long" '["a\nb", "x => y", "", "q\" GROUP=\"", $long] | to_entries |
        map({name: .value, ph: "X", ts: (.key * 10), dur: 1, pid: 0, tid: 0})' | trace2evt - >a.evt
    run -0 evt2tau -o out a.evt
    contains "$output" 'names that TAU cannot hold'
    same "$(trace2evt out | evt-metrics -f json | jq -c '[.[].region[:12]] | sort')" \
        '["(unnamed)","000000000000","a\\nb","q\" GROUP=\"","x = > y"]'
    stream 'metadata "a<b" "c&d"; location 0 0' | evt2tau -o other
    sed -n '2s/^[^<]*//p' other/MULTI__TIME/profile.0.0.0 | xmllint --xpath 'string(//attribute[name="a<b"]/value)' - | grep -qx 'c&d'
}

@test "a path too long for pprof keeps its last names" {
    local name
    name=$(printf '%025000d' 0)
    stream "location 0 0; 0 enter a$name; 1 enter b$name" "2 enter c$name" | evt2tau -q -o out
    same "$(rows out/MULTI__TIME/profile.0.0.0 | tr -d 0 | cut -d '"' -f 2 | paste -sd ';')" 'a;a => b;b;b => c;c'
}

@test "a profile without calls is visible to pprof, and reads back without them" {
    stream 'flags profile; location 0 0; 0 row a/b calls=-1 child_calls=-1; 0 row_value - present=2 exclusive=1500' |
        evt2tau -q -o out
    contains "$(rows out/MULTI__TIME/profile.0.0.0)" '"a" 1 0 0.000 1.500 0'
    same "$(trace2evt out | evt-metrics -f json | jq -c '[.[].calls]')" '[null,null]'
}

@test "samples give the time of a thread without calls, and recursion counts once" {
    stream 'location 0 0; 0 sample main/f/f period=4000; 1 sample main/f period=2000; 2 sample main period=1000' \
        '3 sample main/f/f period=4000; location 1 0; 0 enter g; 1 sample main/g period=9000; 500 leave g' >a.evt
    contains "$(evt2tau -o out a.evt 2>&1)" 'dropped samples of threads whose calls give the time: 1'
    same "$(rows out/MULTI__TIME/profile.0.0.0 | sed 's/ 0 GROUP.*//')" '"f" 1 0 10.000 10.000
"main" 1 0 1.000 11.000
"main => f" 1 0 2.000 10.000
"main => f => f" 1 0 8.000 8.000'
    same "$(trace2evt out | evt-metrics -f json | pick 'region calls inclusive_ns exclusive_ns')" \
        'f null 10000 10000, main null 11000 1000, g 1 500 500'
}

@test "what TAU has no place for is counted" {
    run -0 bash -c "echo 'location 0 0; 0 instant mark; 1 instant mark' | script2evt | evt2tau -o out"
    contains "$output" 'dropped instants: 2'
}

@test "a cut stream leaves earlier output whole, and --force replaces only a profile" {
    recursion >a.evt
    fails 2 'with -o' evt2tau a.evt
    evt2tau -o out a.evt
    fails 1 '--force' evt2tau -o out a.evt
    head -c -5 a.evt >cut.evt
    fails 1 'cut.evt: byte' evt2tau --force --flat -o out cut.evt
    same "$(rows out/MULTI__TIME/profile.0.0.0 | wc -l)" 7
    touch out/notes.txt
    fails 1 'notes.txt' evt2tau --force -o out a.evt
    same "$(find . -mindepth 1 -maxdepth 1 -type d)" ./out
}
