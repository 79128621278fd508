#!/usr/bin/env bats
# evt-view, in a real terminal: each test starts a tmux server of its own.
load common

setup() {
    begin_test
    command -v evt-view >/dev/null || skip "built without ncursesw"
    export LC_ALL=C.UTF-8
    unset NO_COLOR TMUX
}

teardown() {
    terminal kill-server 2>/dev/null || true
    end_test
}

terminal() {
    tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

# start COMMAND: runs it at 80 by 24. The shell then notes its status and the terminal's modes, and stays.
start() {
    # shellcheck disable=SC2016 # the script expands it
    printf '%s\n' 'trap : INT; stty -g >before' "TERM=screen-256color; $1" 'status=$?; stty -g >after' \
        'echo "ended with $status"; exec cat' >run.sh
    terminal new-session -d -x 80 -y 24 "exec bash run.sh"
}

screen() {
    terminal capture-pane -p "$@"
}

press() {
    terminal send-keys -- "$@"
}

# shows TEXT...: waits until the screen has all of them.
shows() {
    local deadline=$((SECONDS + 20)) text now
    for text; do
        until now=$(screen) && [[ $now == *"$text"* ]]; do
            ((SECONDS < deadline)) || contains "$now" "$text" || return
            sleep 0.02
        done
    done
}

is_restored() {
    same "$(terminal display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
    same_content before after
}

quit() {
    press q
    shows 'ended with 0'
    is_restored
}

# Rank 1 works longest, so rank 0 waits for its message, and all wait for rank 2 in the barrier.
small_run() {
    stream 'communicator world 0 1 2' \
        'location 0 0; 0 enter main; 0 enter solve; attribute size=64 kind=dense; 100000 leave solve' \
        '100000 enter MPI_Recv; flush; 702000 receive world peer=1 tag=7 bytes=4096; 702000 leave MPI_Recv' \
        '702000 enter MPI_Barrier; 1000000 collective world operation=barrier duration=298000' \
        '1000000 leave MPI_Barrier; 1000000 leave main' \
        'location 1 0; 0 enter main; 0 enter solve; 700000 leave solve; flush' \
        '700000 enter MPI_Send; 700000 send world peer=0 tag=7 bytes=4096; 701000 leave MPI_Send' \
        '701000 enter MPI_Barrier; 1000000 collective world operation=barrier duration=299000' \
        '1000000 leave MPI_Barrier; 1000000 leave main' \
        'location 2 0; 0 enter main; 0 enter MPI_Wait; 600000 leave MPI_Wait; 600000 enter tidy' \
        '990000 leave tidy; 990000 enter MPI_Barrier' \
        '1000000 collective world operation=barrier duration=10000; 1000000 leave MPI_Barrier' \
        '1000000 leave main' >run.evt
}

# In each of 10 steps, rank 317 of 512 works twice as long as the others.
many_ranks() {
    awk 'BEGIN {
        for (rank = 0; rank < 512; rank++) {
            print "location " rank " 0"
            work = rank == 317 ? 98000 : 49000
            for (t = 0; t < 1000000; t += 100000) {
                print t " enter solve; " t + work " leave solve; " t + work " enter MPI_Barrier"
                print t + 100000 " collective world operation=barrier duration=" 100000 - work
                print t + 100000 " leave MPI_Barrier"
            }
        }
    }' | script2evt >run.evt
}

@test "the cursor shows a call's duration, message and callers, and goes to its partner and back" {
    small_run
    start 'evt-view run.evt'
    shows 'run.evt: 3 ranks, all 1.00 ms' 'rank 0 at 500 us' 'MPI_Recv  602 us, from 100 us' \
        '[m] receives 4.00 KiB from rank 1, tag 7, on world' 'in main (1.00 ms)'
    press m
    shows 'MPI_Send  1.00 us, from 700 us' 'sends 4.00 KiB to rank 0' 'sent here, 2.00 us earlier'
    press z
    shows '1.50 us of 1.00 ms' '▏MPI_Send··'
    press b b
    shows 'all 1.00 ms' 'rank 0 at 500 us'
    press . m
    shows 'Rank 2 came last of 3, 288 us after rank 0' 'MPI_Barrier  10.0 us'
    press u
    shows 'main  1.00 ms, from 0 ns'
    quit
}

@test "it goes to a name, a time and a rank, and says what it cannot find" {
    small_run
    start 'evt-view run.evt'
    shows 'all 1.00 ms'
    press / SOLV Enter
    shows 'solve  100 us, from 0 ns' 'size=64  kind=dense'
    press Enter
    shows 'attribute kind=dense' 'called by main: 1.00 ms'
    press q / '^ti' Enter
    shows 'rank 2 at 600 us' 'tidy  390 us'
    press n
    shows "No later call matches '^ti'."
    press r 1 Enter t '0.25 ms' Enter
    shows 'rank 1 at 250 us' 'solve  700 us'
    press r 9 Enter
    shows "The trace has no rank '9'."
    press t 5 Enter
    shows "'5' is not a time"
    press t 2s Enter
    shows 'The trace runs from 0 ns to 1 ms.'
    press '?'
    shows 'zoom in or out' 'close a pane'
    press q
    quit
}

@test "it names the slowest of 512 ranks, sorts it first, and a finding leads there" {
    many_ranks
    start 'evt-view run.evt'
    shows 'rows 1-14 of 512' 'Most work: rank 317, 980 us, 100% over the mean.'
    press s
    shows 'by work' '>rank 317'
    same "$(screen | awk 'NR == 3 || NR == 4 { print $2, $(NF - 1) }')" $'317 980\n0 490'
    press s End
    shows '>rank 511' 'rows 499-512 of 512'
    press f
    shows imbalance 'ank 317'
    press Enter
    shows '>rank 317'
    quit
}

@test "the panes have the figures of the commands for the window, and w prints its command" {
    small_run
    start 'evt-view run.evt'
    shows 'all 1.00 ms'
    press t 50us:800us Enter p
    shows 'Profile, summed over all ranks, from 50 us to 800 us' MPI_Send
    same "$(screen | sed -n '3,$s/^.//p' | awk 'NF == 7 { print $1, $2, $4, $5, $6, $7 }')" \
        "$(evt-filter --time 50us:800us run.evt | evt-metrics -f json | jq -r '.[] |
            [.exclusive_ns, .inclusive_ns, .calls, .region] | @tsv' | awk '
            function time(ns) { return ns >= 1e6 ? sprintf("%.2f ms", ns / 1e6) : ns >= 1e5 ? ns / 1000 " us" : \
                ns ? sprintf("%.2f us", ns / 1000) : "0 ns" }
            { print time($1), time($2), $3, $4 }')"
    press Enter
    shows 'rank 1 at 50 us' 'solve  700 us'
    press c a
    shows 'Call tree of rank 1' '    MPI_Send'
    [[ $(screen) != *MPI_Recv* ]]
    press q w
    shows 'evt-filter --time 50us:800us run.evt'
    quit
    same "$(screen | head -1)" 'evt-filter --time 50us:800us run.evt'
}

@test "a launch leads to its kernel and back, and a request to its message" {
    stream 'region gemm gpu_kernel; communicator world 0 1' \
        'location 0 0; 0 enter launch; 10 link - end=from type=launch id=5; 2000 leave launch' \
        '3000 enter MPI_Irecv; 3000 post request=9; 3100 leave MPI_Irecv; 8000 enter MPI_Wait' \
        '9000 receive world peer=1 bytes=8 request=9 nonblocking=1; 9000 leave MPI_Wait' \
        'location 0 1 gpu; 5000 enter gemm; 5000 link - end=to type=launch id=5; 7000 leave gemm' >run.evt
    start 'evt-view run.evt'
    shows '(outside calls)  4.90 us, from 3.1 us'
    press , m
    shows 'MPI_Wait  1.00 us'
    press m
    shows 'no partner that is certain'
    press / launch Enter m
    shows 'gemm  2.00 us, from 5 us' 'was launched by a host call'
    press m
    shows 'launch  2.00 us, from 0 ns'
    quit
}

@test "a pipe and a stream without an index can be browsed" {
    small_run
    start "cat run.evt | evt-view && evt-view '$ROOT/tests/streams/version-1.evt'"
    shows 'standard input: 3 ranks' 'MPI_Recv  602 us'
    press m
    shows 'MPI_Send  1.00 us'
    press q
    shows 'version-1.evt' 'Most work'
    press / main Enter
    shows 'main  '
    quit
}

@test "it follows the terminal's size, and works without colour and without UTF-8" {
    small_run
    start 'evt-view run.evt && NO_COLOR=1 LC_ALL=C evt-view --time 0:900us run.evt'
    shows 'Most work'
    contains "$(screen -e)" $'\e[48;5;'
    terminal resize-window -x 30 -y 5
    shows 'too small'
    terminal resize-window -x 120 -y 40
    shows 'Most work: rank 1'
    same "$(screen | awk 'NR == 2 { print NF, $NF } END { print NR }')" $'21 work\n40'
    press q
    shows '900 us of 1.00 ms' '|solve####' '|MPI_Recv....'
    same "$(screen -e | count_lines -P '\e\[[34][0-8]|[^\x00-\x7f]')" 0
    quit
}

@test "names cannot send escapes, and wide ones keep the columns" {
    printf '[{"ph":"X","name":"\\u001b]2;title\\u0007計算","pid":1,"tid":1,"ts":0,"dur":5,"args":{"a":"\\u001b[2J"}}]' |
        trace2evt >run.evt
    start 'evt-view run.evt'
    shows '\x1b]2;title\x07計算  5.00 us' 'a=\x1b[2J'
    press p
    shows 'Profile' '\x1b]2;title\x07計算'
    [[ $(terminal display -p '#{pane_title}') != title ]]
    press q
    quit
    same "$(evt-view run.evt | sed -n 3p | wc -L)" 80
    same "$(evt-view run.evt | count_lines $'\e')" 0
}

@test "the terminal is restored after every signal that ends it" {
    small_run
    ulimit -c 0
    for signal in INT TERM HUP QUIT USR1; do
        start "bash -c 'echo \$\$ >pid; exec evt-view run.evt'"
        shows 'Most work'
        kill -s "$signal" "$(<pid)"
        shows "ended with $((128 + $(kill -l "$signal")))"
        is_restored
        terminal kill-server
        rm after tmux
    done
}

@test "exhausted memory ends it with a message, on a restored terminal" {
    ! is_sanitized || skip 'a sanitizer cannot share its allocator with the fault injector'
    small_run
    count=$(LD_PRELOAD=$BUILD/tests/faults.so COUNT_ALLOCATIONS=1 evt-view run.evt 2>&1 >/dev/null)
    start "LD_PRELOAD=$BUILD/tests/faults.so FAIL_ALLOCATIONS_FROM=$((count + 1500)) evt-view run.evt"
    # Every key makes it draw and read again, so it gets to that allocation sooner or later.
    for ((keys = 0; keys < 500; keys++)); do
        [[ $(screen) != *'ended with'* ]] || break
        press f
    done
    shows 'evt-view: out of memory' 'ended with 1'
    is_restored
}

@test "damage that is met while browsing ends it with the cause, on a restored terminal" {
    many_ranks
    printf 'damage' | dd of=run.evt bs=1 seek=$(($(stat -c %s run.evt) / 2)) conv=notrunc status=none
    start 'evt-view run.evt'
    shows 'ended with 1' 'evt-view: run.evt: byte ' 'damaged stream'
    is_restored
    fails 1 'damaged stream' evt-view run.evt
    same "$(evt-view run.evt 2>/dev/null || true)" ''
}

@test "output that is no terminal gets the overview as text" {
    small_run
    same "$(LC_ALL=C evt-view --width 46 run.evt | head -5)" 'run.evt: 3 ranks, all 1.00 ms
        |0.0 ms        |0.5 ms            work
 rank 0 ###|MPI_Recv.........|Barrier.  100 us
 rank 1 |solve###############|Barrier.  700 us
 rank 2 |MPI_Wait.........|tidy######=  390 us'
    contains "$(evt-view run.evt)" 'Most work: rank 1, 700 us, 76% over the mean.'
    contains "$(evt-view --time 700us: run.evt)" 'Most work: rank 2, 290 us'
}

@test "a window between two MPI calls is computation" {
    stream 'location 0 0; 0 enter MPI_Init; 10 leave MPI_Init; 9000 enter MPI_Finalize; 9010 leave MPI_Finalize' >run.evt
    contains "$(evt-view --time 1us:2us run.evt | sed -n 3p)" '▏(outside calls)█'
    same "$(evt-filter --time 1us:2us run.evt | evt-metrics --view time --bins 1 -f json | pick 'region exclusive_ns')" \
        '(outside calls) 1000'
}

@test "it refuses what it cannot show" {
    small_run
    evt-cct -f evt run.evt >profile.evt
    fails 1 'profile.evt is a profile, and has no timeline' evt-view profile.evt
    fails 2 'the trace runs from 0 ns to 1.00 ms' evt-view --time 1s:2s run.evt
    fails 2 'must be from 40 to 1000' evt-view --width 10 run.evt
    start 'TERM=dumb evt-view run.evt'
    shows 'TERM does not name a terminal' 'ended with 1'
}
