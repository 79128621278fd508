#!/usr/bin/env bats
# The table writer, through evt-dump and evt-info.
load common

@test "evt-dump lists locations in order, whatever the order of blocks" {
    stream 'location 1 0; 1 instant b; flush; location 0 0; 5 instant c; location 1 0; 9 instant a' >in.evt
    same "$(evt-dump -f json in.evt | jq -j '.[].name')" cba
    same "$(evt-dump -f json --sort time in.evt | jq -j '.[].name')" bca
    same "$(evt-dump -f json --sort name --top 2 in.evt | jq -j '.[].name')" ab
    same "$(evt-dump -f json --sort -time in.evt | jq -j '.[].name')" acb
}

@test "evt-dump shows fields, values and paths" {
    stream '1 send w peer=3 tag=-1 bytes=8; attribute note=hi; 2 counter heat value=1.5; 3 sample a/b' >in.evt
    same "$(evt-dump -f json in.evt | jq -c 'map([.name, .value, .peer, .tag, .bytes])')" \
        '[["w",null,3,null,8],["note","hi",null,null,null],["heat",1.5,null,null,null],["a > b",null,null,null,null]]'
}

@test "a long dump is one table" {
    seq 20000 | sed 's/$/ instant i/' | script2evt >in.evt
    same "$(evt-dump -f json in.evt | jq length) $(evt-dump in.evt | grep -c kind)" '20000 1'
    same "$(evt-dump -f csv --top 9000 in.evt | tail -n 1)" '9000,0,0,0,thread,instant,i,user,,,,,,,,'
}

@test "names stay text in every form" {
    stream $'0 instant "=1+1"; 1 instant "a,\\"b\\"\tc"; 2 instant "\e[31m\xff"' >in.evt
    same "$(evt-dump -f csv in.evt | sed -n 's/.*instant,\(.*\),user.*/\1/p' | head -n 2)" $'\'=1+1\n"a,""b""\tc"'
    same "$(evt-dump -f tsv in.evt | cut -f 7 | sed -n 2,3p)" $'\'=1+1\na,"b"\\tc'
    same "$(evt-dump -f json in.evt | jq -r '.[2].name')" $'\e[31m\xef\xbf\xbd'
    contains "$(evt-dump in.evt)" '\x1b[31m\xff'
}

@test "an unknown column or format is a usage error that lists the choices" {
    stream '0 instant i' >in.evt
    fails 2 "no column 'size'; the columns are: time_ns rank" evt-dump --sort size in.evt
    fails 2 "'xml' is not one of: text, csv, tsv, json" evt-dump -f xml in.evt
}

@test "evt-info sums a stream up" {
    stream 'location 0 0; 5 enter a; 9 leave a; location 4 1 gpu; 7 instant b; metadata host alpha 4' |
        evt-match -z >in.evt
    same "$(evt-info -f json in.evt | jq -c 'map({(.key): .value}) | add | [.records, .ranks, .start, .end, .matched, ."1"]')" \
        "[3,2,5,9,\"yes\",\"evt-match $(evt-match --version | cut -d ' ' -f 3)\"]"
    same "$(evt-info --view locations -f csv in.evt | tail -n 1)" '4,1,0,gpu,1,7,7,,,'
    same "$(evt-info --view metadata -f csv in.evt | tail -n 1)" '4,host,alpha'
    same "$(evt-info --view regions -f json in.evt | jq -j '.[].region')" ab
}

@test "a report on a partial stream says so" {
    stream 'flags partial; 0 enter a; 1 leave a' >in.evt
    contains "$(evt-metrics -q in.evt)" 'this trace is partial'
    contains "$(evt-metrics -f json in.evt 2>&1 >/dev/null)" 'this trace is partial'
}

@test "the output's name chooses the format, unless -f does" {
    stream '0 enter a; 5 leave a' >in.evt
    for pair in csv:csv svg:svg txt:text; do
        evt-cct in.evt -o "out.${pair%:*}"
        same "$(<"out.${pair%:*}")" "$(evt-cct in.evt -f "${pair#*:}")"
    done
    evt-cct in.evt -f text -o out.json
    same "$(<out.json)" "$(evt-cct in.evt)"
    fails 2 'out.png: this program writes no such file' evt-cct in.evt -o out.png
    [[ ! -e out.png ]]
}

@test "wide and combining characters keep columns aligned" {
    stream '0 enter 計算処理; 3 leave 計算処理; 3 enter abcdefgh; 5 leave abcdefgh' $'5 enter cafe\xcc\x81; 6 leave cafe\xcc\x81' >in.evt
    LC_ALL=C evt-info --view regions in.evt >regions.txt
    same "$(<regions.txt)" $'region    class\nabcdefgh  user\ncafe\xcc\x81      user\n計算処理  user'
}

@test "a very long name is shortened in text only" {
    local name
    name=start$(printf 'x%.0s' {1..300})end
    stream "0 enter $name; 5 leave $name" >in.evt
    evt-info --view regions in.evt >regions.txt
    grep -Ex 'user   startx{58}…x{29}end' regions.txt
    evt-info --view regions -f csv in.evt >regions.csv
    grep "^$name," regions.csv
}
