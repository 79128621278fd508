#!/usr/bin/env bats
# evt-pattern: finding phases and judging them.
load common

# calls WORD...: a script in which NAME:LENGTH is a call, NAME{ opens one, and NAME} closes it.
calls() {
    local word time=0
    for word; do
        case $word in
        *'{') echo "$time enter ${word%?}" ;;
        *'}') echo "$time leave ${word%?}" ;;
        *) echo "$time enter ${word%:*}; $((time += ${word#*:})) leave ${word%:*}" ;;
        esac
    done
}

# repeat COUNT WORDS
repeat() {
    local i
    for ((i = 0; i < $1; i++)); do echo "$2"; done
}

# phases WORDS COLUMNS OPTIONS...
phases() {
    local words
    read -ra words <<<"${1//$'\n'/ }"
    calls "${words[@]}" | script2evt | evt-pattern -f json "${@:3}" | pick "$2"
}

step='step{ solve:30 solve:30 MPI_Send:20 MPI_Send:20 step}'

@test "the time step is found, not the calls inside it or the setup" {
    same "$(phases "main{ read:5 read:5 read:5 $(repeat 3 "$step") write:70 main}" 'region window calls odd')" \
        'step 15ns:115ns 5 null, step 115ns:215ns 5 null, step 215ns:315ns 5 null'
}

@test "slow, fast and different occurrences are flagged" {
    local run
    run="$(repeat 3 "$step") ${step/30/90} $(repeat 3 "$step") ${step/30/1} $step ${step/solve/dump} ${step/30/35} $step"
    same "$(phases "$run" 'occurrence duration_ns odd' --odd)" '3 160 slow, 7 71 fast, 9 100 other calls'
    same "$(phases "$run" occurrence --odd --tolerance 100)" 9
}

@test "a phase whose time lies in a few long occurrences is doubted" {
    # shellcheck disable=SC2046,SC2086 # a list of words
    calls $(repeat 9 "$step") ${step/30/9000} $(repeat 9 "$step") | script2evt | evt-pattern >report
    grep -q 'may be no phase' report
}

@test "without an enclosing region the phase starts where the repetition does" {
    same "$(phases "MPI_Init:7 $(repeat 40 'MPI_Send:1 MPI_Recv:2 MPI_Send:1 MPI_Recv:2 MPI_Allreduce:4') MPI_Finalize:9" \
        'window calls odd' | sed 's/, .*, / ... /')" '7ns:17ns 5 null ... 397ns:407ns 5 null'
}

@test "a phase in which every call comes twice" {
    same "$(phases "$(repeat 4 'a:1 b:1 a:1 b:1 c:3 c:3')" 'window calls')" \
        '0ns:10ns 6, 10ns:20ns 6, 20ns:30ns 6, 30ns:40ns 6'
}

@test "--start begins each occurrence at that region, outermost calls only" {
    same "$(phases "$(repeat 2 'a:1 f{ f:2 f} b:3')" window --start f)" '1ns:7ns, 7ns:12ns'
}

@test "the lowest rank is used, whatever the order of blocks, or the one asked for" {
    { echo 'location 1 0' && calls a:5 a:5 a:5 && echo 'location 0 0' && calls b:2 b:2 b:2; } | script2evt >in.evt
    same "$(evt-pattern -f json --top 1 in.evt | pick 'region rank')" 'b 0'
    same "$(evt-pattern -f json --top 1 --rank 1 in.evt | pick 'region rank')" 'a 1'
    same "$(evt-pattern -f json --top 1 --start a in.evt | pick 'region rank')" 'a 1'
    contains "$(evt-pattern -f svg in.evt | xmllint --xpath 'string(/)' -)" '2 ns: up to the median'
}

@test "a window is ready for evt-filter" {
    calls a:5 b:1 a:5 b:1 a:50 b:1 a:5 b:1 | script2evt >in.evt
    same "$(evt-filter --time "$(evt-pattern --odd -f json in.evt | pick window)" in.evt |
        evt-metrics -f json | pick 'region inclusive_ns')" 'a 50, b 1'
}

@test "finding nothing says so" {
    calls a:1 b:1 | script2evt >in.evt
    fails 0 'no call recurs' evt-pattern in.evt
    fails 0 'no thread that fits' evt-pattern --start c in.evt
    fails 2 "'0-3' is not one number" evt-pattern --rank 0-3 in.evt
    evt-cct -f evt -o profile.evt in.evt
    fails 0 'need a timeline' evt-pattern profile.evt
}

# sited WORDS: the same as a stream, where NAME@SITE is a call of MPI_NAME from that site, and .:LENGTH is computation.
sited() {
    local word time=0
    for word in $1; do
        if [[ $word == .:* ]]; then
            ((time += ${word#*:}))
        else
            echo "region MPI_${word%@*} mpi \"\" \"\" ${word#*@}; $time enter MPI_${word%@*}; $((time += 3)) leave MPI_${word%@*}"
        fi
    done | script2evt
}

@test "two calls of one routine from different sites are one step" {
    sited "Init@a:1 $(repeat 30 '.:40 Allreduce@a:5 .:40 Allreduce@a:7') Finalize@a:9" >in.evt
    same "$(evt-pattern -f json in.evt | jq -c '[length, (map(.calls) | unique)]')" '[30,[2]]'
    contains "$(evt-pattern in.evt)" 'one call of MPI_Allreduce from a:5'
}

@test "exchanges with each neighbour, rare rebuilds and output do not hide the step" {
    local back forward rebuild
    back=$(repeat 4 'Send@back .:1') forward=$(repeat 4 'Send@forward .:1') rebuild=$(repeat 2 'Sendrecv@rebuild .:1')
    sited "$rebuild .:90 $back $(repeat 3 "$(repeat 2 "$(repeat 9 "$forward .:90 $back") $rebuild .:150 $back") Allreduce@output")" >in.evt
    same "$(evt-pattern -f json in.evt | jq length)" 60
}

@test "--start takes a pattern" {
    same "$(phases "$(repeat 2 'a1:1 b:2 a2:1 b:2')" window --start 'a[12]')" '0ns:3ns, 3ns:6ns, 6ns:9ns, 9ns:12ns'
}
