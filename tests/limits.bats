#!/usr/bin/env bats
# The limits that the manual states: input at them is read, and input past them is refused in little memory.
load common

MIB=$((1 << 20))
HEADER='Timestamp (ns),Event Type,Name,Process'

# within MEBIBYTES COMMAND...: a sanitizer needs more address space than any limit allows.
within() {
    local limit=$(($1 * MIB))
    ! is_sanitized || limit=unlimited
    timeout 60 prlimit --as="$limit" "${@:2}"
}

# repeated COUNT CHARACTER
repeated() {
    head -c "$1" /dev/zero | tr '\0' "$2"
}

# bomb START CHARACTER: gzip that inflates to START and then a gibibyte of the character.
bomb() {
    repeated $((16 * MIB)) "$2" | gzip -1 >member.gz
    printf %s "$1" | gzip
    cat member.gz{,,,}{,,,}{,,,}
}

call_named() {
    printf '[{"ph":"X","pid":1,"tid":1,"ts":0,"dur":5,"name":"%s"}]' "$(repeated "$1" a)"
}

@test "a name of 1 MiB passes through Chrome and OTF2, and a longer one is refused" {
    call_named $MIB | trace2evt -o in.evt
    for converter in evt2chrome evt2otf2; do
        "$converter" -q in.evt -o "$converter.out"
        same "$(trace2evt "$converter.out" | evt-metrics -f json | jq '.[0].region | length')" $MIB
    done
    call_named $((MIB + 1)) >long.json
    fails 1 'past the limit of 1048576 bytes' within 500 trace2evt long.json
}

@test "calls nest a million deep, and no deeper" {
    yes '0 enter a' | head -n $MIB >script || true
    script2evt <script | within 500 evt-match -q >/dev/null
    echo '0 enter a' | cat script - | script2evt >deep.evt
    fails 1 'calls nest deeper than the limit of 1048576' within 500 evt-metrics deep.evt
}

@test "more intervals without an end than can nest are read in little memory" {
    awk -v count=$((MIB + 9)) -v text="$(repeated 200 a)" 'BEGIN {
        for (i = 0; i < count; i++)
            printf "%s{\"ph\":\"B\",\"name\":\"a\",\"ts\":%d,\"args\":{\"x\":\"%s\"}}", i ? "," : "[", i, text
    }' | within 256 trace2evt -q -j 1 -z -o open.evt
    same "$(evt-metrics -f json open.evt | pick 'calls repaired_calls')" "$((MIB + 9)) $((MIB + 9))"
}

@test "so are a hundred thousand that all overlap" {
    awk 'BEGIN {
        for (i = 0; i < 200000; i++)
            printf "%s{\"ph\":\"X\",\"name\":\"a\",\"ts\":%d,\"dur\":100000,\"args\":{\"x\":\"y\"}}", i ? "," : "[", i
    }' | within 128 trace2evt -j 1 -o lanes.evt
    same "$(evt-metrics -f json lanes.evt | pick 'calls repaired_calls mean_visit_ns')" '200000 0 100000000'
}

@test "the highest rank costs no memory, and the next is refused" {
    echo '{"distributedInfo":{"rank":16777215},"traceEvents":'"$(call_named 1)}" >high.json
    trace2evt high.json -o high.evt
    same "$(within 300 evt-metrics --by rank -f json high.evt | pick rank)" 16777215
    sed s/16777215/16777216/ high.json >higher.json
    fails 1 'a possible rank' trace2evt higher.json
}

@test "times reach 146 years" {
    printf '%s\n' "$HEADER" 0,Enter,a,0 4611686018427387904,Leave,a,0 >late.csv
    fails 1 'late.csv: line 3' trace2evt late.csv
    stream '0 enter a; 4611686018427387903 leave a' | evt-metrics -f csv | grep -q ,4611686018427387903,
}

@test "an endless line or event in gzip is refused at 256 MiB" {
    bomb "$HEADER"$'\n1,Enter,a,0\n2,Enter,' a >line.gz
    fails 1 'line.gz: byte 51: a line or item is longer than 256 MiB' within 1000 trace2evt -j 1 line.gz
    bomb '[{"ph":"X","ts":0,"name":"' a >event.gz
    fails 1 'longer than 256 MiB' within 2000 trace2evt -j 1 event.gz
}

@test "JSON nests to any depth, inside an event and outside" {
    nest=$(repeated $((MIB / 4)) '[')$(repeated $((MIB / 4)) ']')
    printf '{"distributedInfo":{"groups":%s,"rank":2},"traceEvents":[%s]}' "$nest" \
        '{"ph":"X","pid":1,"tid":1,"ts":0,"dur":5,"name":"a","args":{"deep":'"$nest}}" >deep.json
    same "$(within 500 trace2evt deep.json | evt-metrics --by rank -f json | pick 'rank region')" '2 a'
}

@test "a gzip member's header may lie anywhere" {
    # With a name, a comment and a checksum of its own, around an empty deflate stream.
    printf '\x1f\x8b\x08\x1a\0\0\0\0\0\0name\0comment\0' >header
    { cat header && gzip <header | tail -c 8 | head -c 2 && printf '\x03\0\0\0\0\0\0\0\0\0'; } >empty.gz
    call_named 1 | gzip >first.gz
    for before_boundary in 5 12 18 24; do
        truncate -s $((65536 - before_boundary)) first.gz
        cat first.gz empty.gz >both.gz
        same "$(trace2evt both.gz | evt-metrics -f json | pick region)" a
    done
}
