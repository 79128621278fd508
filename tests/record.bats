#!/usr/bin/env bats
# evt-record: real runs on each MPI that the recorder was built for.
load common
load mpi
load record

everything_is_recorded() {
    record "$PROGRAMS/everything"
    same "$(sort printed | xargs)" 'rank 0 is done rank 1 is done'
    same "$(evt-comm -f json run.evt | jq -c 'map([.sender, .receiver, .count, .bytes])')" '[[0,1,9,255],[1,0,9,255]]'
    all_messages_pair
    same "$(records collective '.fields | select(test("handle") | not) | sub("operation=(?<a>.*) duration.*"; .a)')" \
        'broadcast root=1 sent=0 received=10 gather root=0 sent=3 received=8 alltoall root=-1 sent=12 received=12'
    same "$(records transfer '[.peer, .bytes] | tostring')" '[1,7]'
    contains "$(evt-dump run.evt)" 'operation=write bytes=20 offset=120'
    same "$(records io .name) $(records iteration .name)" 'data.bin data.bin data.bin phases phases'
    same "$(calls main) $(calls MPI_Comm_rank) $(calls MPI_Allreduce)" '2 2 0'
    same "$(evt-info --view regions -f json run.evt | jq -r '.[] | select(.region == "MPI_Put").site')" \
        "one_sided at everything.c:$(grep -n 'MPI_Put(' "$ROOT/tests/mpi/everything.c" | cut -d : -f 1)"
    contains "$(evt-comm --view mpi --by rank run.evt)" "$(uname -n | cut -d . -f 1)"
    evt2otf2 -q -o archive run.evt
    otf2-print --silent -Werror archive/traces.otf2
}

fortran_is_recorded() {
    record "$PROGRAMS/bindings"
    same "$(records enter .name)" \
        'MPI_Init MPI_Comm_rank MPI_Sendrecv_replace MPI_Allgatherv MPI_Irecv MPI_Send MPI_Wait MPI_Finalize'
    same "$(records receive '.bytes | tostring')" '4 8'
    same "$(evt-info --view regions -f json run.evt | jq -c 'map(.site | test(" at bindings.f90:")) | unique')" '[true]'
}

# The wait is exactly the time from the receive's start to the send's.
a_late_sender_is_found() {
    record "$PROGRAMS/scenes" late
    local expected
    expected=$(evt-dump -f json run.evt | jq 'map(select(.kind == "enter") | {(.name): .time_ns}) | add | .MPI_Send - .MPI_Recv')
    ((expected > 100000000))
    same "$(evt-waits -f json run.evt | jq '.[] | select(.pattern == "late_sender").wait_ns')" "$expected"
}

threads_are_recorded() {
    record "$PROGRAMS/scenes" threads
    same "$(evt-info --view locations -f json run.evt | jq length) $(calls MPI_Sendrecv_replace)" '4 80'
    all_messages_pair
}

# A thread waits for its own requests, so each must end on the thread where it began.
reused_requests_are_told_apart() {
    mpi_start "$FAMILY" 1 evt-record -o run "$PROGRAMS/scenes" crowd
    evt-merge run | evt-match --strict | evt-dump -f tsv >records.tsv
    same "$(awk -F '\t' 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
        { kind = $column["kind"]; thread = $column["thread"] }
        match($column["fields"], /(id|request)=[0-9]+/) && kind != "collective" {
            id = substr($column["fields"], RSTART, RLENGTH); sub(/.*=/, "", id)
            if (kind == "post" || kind == "send") owner[id] = thread; else ended[owner[id] == thread]++
        }
        END { print ended[1] + 0, ended[0] + 0 }' records.tsv)" '160000 0'
}

truncated_messages_keep_their_place() {
    record "$PROGRAMS/scenes" truncated
    same "$(evt-dump -f json run.evt | jq -c 'map(select(.kind == "receive")) |
        [map(.fields | split("sequence=")[1] | tonumber), last.bytes]')" '[[1,2,3,4],16]'
}

@test "Open MPI: every kind of call" { needs openmpi && everything_is_recorded; }
@test "MPICH: every kind of call" { needs mpich && everything_is_recorded; }
@test "Open MPI: Fortran" { needs openmpi && fortran_is_recorded; }
@test "MPICH: Fortran" { needs mpich && fortran_is_recorded; }
@test "Open MPI: a late sender" { needs openmpi && a_late_sender_is_found; }
@test "MPICH: a late sender" { needs mpich && a_late_sender_is_found; }
@test "Open MPI: threads" { needs openmpi && threads_are_recorded; }
@test "MPICH: threads" { needs mpich && threads_are_recorded; }
@test "Open MPI: requests that threads reuse" { needs openmpi && reused_requests_are_told_apart; }
@test "MPICH: requests that threads reuse" { needs mpich && reused_requests_are_told_apart; }
@test "Open MPI: truncated messages" { needs openmpi && truncated_messages_keep_their_place; }
@test "MPICH: truncated messages" { needs mpich && truncated_messages_keep_their_place; }

@test "MPI 4: large counts, MPI_Isendrecv, partitions and persistent collectives" {
    needs mpich
    record "$PROGRAMS/version4" all
    same "$(evt-comm -f json run.evt | jq -c 'map([.sender, .receiver, .count, .bytes])')" '[[0,1,4,15],[1,0,8,143]]'
    # Rank 1 starts what is persistent in the opposite order, and the sizes show who met whom.
    same "$(evt-dump -f json run.evt | jq -c 'def of(kind; rank): map(select(.kind == kind and .rank == rank and .tag == 5) |
        [.name, .bytes, (.fields | split("sequence=")[1])]) | sort; of("send"; 1) == of("receive"; 0)')" true
    same "$(records receive '.bytes | tostring')" '1 null 4 null 16 48 16 48'
    same "$(records collective '.fields | select(test("handle") | not) | sub("operation=(?<a>.*) duration.*"; .a)')" \
        'allgather root=-1 sent=3 received=8 broadcast root=0 sent=9 received=0 allreduce root=-1 sent=4 received=4'
    same "$(evt-dump -f json run.evt | jq -c 'map(select(.kind == "collective" and (.fields | test("nonblocking=1"))) |
        .fields | split("sequence=")[1])')" '["1","1","1","1"]'
    same "$(calls MPI_Sendrecv) $(calls MPI_Pready_range)" '4 4'
    evt2otf2 -q -o archive run.evt
    otf2-print --silent -Werror archive/traces.otf2
}

@test "MPI 4: a wildcard in MPI_Isendrecv leaves receives unpaired, and counted" {
    needs mpich
    mpi_start mpich 2 evt-record -o run "$PROGRAMS/version4" wildcard
    contains "$(evt-merge run | evt-match 2>&1 >run.evt)" 'the trace does not identify: 2'
    same "$(records receive '.fields | test("sequence=[1-9]") | tostring')" 'false false'
}

@test "MPI 4: a program of sessions alone is told that nothing was recorded" {
    needs mpich
    run -0 mpi_start mpich 2 evt-record -o run "$PROGRAMS/version4" session
    same "$output" 'evt-record: nothing was recorded in this session, as the program has not called MPI_Init'
}

@test "persistent requests from outside the standard are counted" {
    needs openmpi
    mpi_start openmpi 2 evt-record -o run "$PROGRAMS/version4" extension
    [[ -e has-extension ]] || skip 'this Open MPI has no MPIX_Barrier_init'
    contains "$(evt-merge run | evt-info)" 'persistent requests from routines outside the standard'
}

@test "a forked child leaves the recording alone" {
    needs_any
    record "$PROGRAMS/scenes" fork
    same "$(calls marked)" 2
}

@test "C++ sites are readable, and go as deep as asked" {
    needs_any
    record --depth 2 "$PROGRAMS/marks"
    same "$(evt-info --view regions -f json run.evt | jq -r '.[] | select(.region == "MPI_Bcast").site' | tr -d 0-9)" \
        $'solver::step(int) at marks.cpp:\nmain at marks.cpp:'
    same "$(calls step)" 2
}

@test "marks do nothing without the recorder" {
    needs_any
    mpi_start "$FAMILY" 2 "$PROGRAMS/marks"
    same "$(ls)" ''
}

@test "a program that has changed since keeps its offsets" {
    needs_any
    cp "$PROGRAMS/marks" app
    mpi_start "$FAMILY" 1 evt-record -o run ./app
    touch -d yesterday app
    contains "$(evt-merge run | evt-info --view regions)" ' app+0x'
}

@test "ranks and routines can be left out, and barriers and counters added" {
    needs_any
    record --rank 1 --exclude 'mpi_comm_*,MPI_(Recv|Mrecv)' --barrier --counters '*switches' -z "$PROGRAMS/scenes" late
    same "$(calls MPI_Comm_rank) $(calls MPI_Recv) $(calls MPI_Send) $(calls 'MPI_Barrier (added)')" '0 0 0 1'
    contains "$(evt-dump run.evt)" receive
    same "$(evt-info --view counters -f json run.evt | jq -r 'map(.counter) | join(" ")')" 'involuntary_switches voluntary_switches'
}

@test "MPI_Pcontrol and a window leave gaps" {
    needs_any
    mpi_start "$FAMILY" 2 evt-record -o switched --paused "$PROGRAMS/scenes" switched
    evt-merge switched | evt-match -q -o run.evt
    same "$(calls MPI_Init_thread) $(calls MPI_Barrier) $(records gap .fields)" '0 4 ends=0 ends=1 ends=0 ends=1'
    mpi_start "$FAMILY" 2 evt-record -o window --time 1h: "$PROGRAMS/scenes" switched
    evt-merge window | evt-match -q -o run.evt
    same "$(calls MPI_Barrier)" 0
}

@test "a summary has the calls and messages of a timeline" {
    needs_any
    record --summary "$PROGRAMS/everything"
    contains "$(evt-info -f csv run.evt)" holds,profile
    same "$(echo run/*)" 'run/rank-0.evt run/rank-1.evt'
    same "$(calls MPI_Isend) $(evt-comm -f json run.evt | jq -c 'map(.bytes)')" '8 [255,255]'
}

@test "a slow period is found while the run goes on" {
    needs_any
    evt-merge --follow run | tee run.evt | evt-variance --follow >live 3>&- &
    mpi_start "$FAMILY" 2 evt-record -o run "$PROGRAMS/scenes" slow
    wait $!
    contains "$(cat live)" 'Rank 1 ran at'
    same "$(evt-variance -f json run.evt | jq -c '.[0].ranks')" '[1]'
}

@test "a killed run is salvaged up to its last block" {
    needs_any
    run ! mpi_start "$FAMILY" 2 evt-record -o run "$PROGRAMS/scenes" killed
    fails 1 'without its end mark' evt-merge run
    fails 1 'without its end mark' evt-merge --follow run
    evt-merge -q --salvage -o run.evt run
    (($(calls MPI_Barrier 2>/dev/null) >= 2))
    fails 0 'its run is still going on, or it was cut short' evt-metrics run.evt
}

@test "an MPI error gets a traceback" {
    needs_any
    run ! mpi_start "$FAMILY" 1 evt-record -o run --traceback "$PROGRAMS/scenes" error
    contains "$output" 'it was called from:'
    contains "$(evt-merge -q --salvage run | evt-dump -q)" MPI_Send
}

@test "an earlier recording is kept, with one warning" {
    needs_any
    mkdir run
    echo earlier >run/rank-1.evt
    mpi_start "$FAMILY" 2 evt-record -o run "$PROGRAMS/everything" >printed 2>said
    same "$(wc -l <printed) $(wc -l <said) $(ls run) $(cat run/rank-1.evt)" '2 1 rank-1.evt earlier'
    contains "$(cat said)" 'rank-1.evt: File exists; the program runs on'
}

@test "when writing fails the program runs on, with one warning and no end mark" {
    needs_any
    mpi_start "$FAMILY" 2 prlimit --fsize=9000000 evt-record -o run "$PROGRAMS/scenes" calls 3000000 >printed 2>said
    same "$(wc -l <printed) $(wc -l <said)" '2 1'
    contains "$(cat said)" 'File too large'
    fails 1 'without its end mark' evt-merge run
}

# starve FAULT [OPTION]... PROGRAM [ARGUMENT]...: of two ranks, the second has a fault in the recorder's allocations.
starve() {
    rm -rf run
    mpi_start "$FAMILY" 1 evt-record -o run "${@:2}" : -np 1 \
        env LD_PRELOAD="$BUILD/tests/faults.so" ALLOCATIONS_OF=/recorder- "$1" evt-record -o run "${@:2}" >printed 2>said
}

survives_starving() {
    local count part
    starve COUNT_ALLOCATIONS=1 "$@"
    count=$(tail -n 1 said)
    sort printed >expected
    for part in ${EIGHTHS:-1 4 7}; do
        starve FAIL_ALLOCATIONS_FROM=$((count * part / 8)) "$@"
        sort printed | cmp - expected
        same "$(wc -l <said)" 1
        contains "$(cat said)" 'rank 1: the recorder ran out of memory; the program r'
        fails 1 'rank-1.evt' evt-merge -o run.evt run
    done
}

@test "when the recorder runs out of memory the program runs on, with one warning and no end mark" {
    needs mpich # it starts fastest
    ! is_sanitized || skip 'a sanitizer brings its own allocator'
    survives_starving --barrier "$PROGRAMS/everything"
    # A quick run ends before its first snapshot, and so makes fewer allocations than the one that was counted.
    EIGHTHS='1 4 5' survives_starving --summary "$PROGRAMS/everything"
    survives_starving "$PROGRAMS/scenes" threads
}

@test "bad options are refused before the program starts" {
    fails 2 "'MPI_Sned' matches no recorded routine" evt-record -o run --exclude MPI_Send,MPI_Sned true
    fails 2 "'flops' matches no counter" evt-record -o run --counters flops true
    PMIX_RANK=0 fails 2 'not linked with Open MPI or MPICH' evt-record -o run true
    fails 2 'needs a timeline' evt-record -o run --sample --summary true
    fails 2 'with -o' evt-record true
}
