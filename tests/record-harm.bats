#!/usr/bin/env bats
# evt-record never harms its program, and keeps what a job did up to its end, however that comes.
load common
load mpi
load record

# waiting PATTERN: the milliseconds that run.evt waits in this way.
waiting() {
    evt-waits -f json run.evt | jq --arg pattern "$1" 'map(select(.pattern == $pattern).wait_ns) | add / 1e6 | floor'
}

# numbered KIND: the size and number of each message.
numbered() {
    evt-dump -q -f json run.evt | jq -r --arg kind "$1" \
        'map(select(.kind == $kind) | "\(.bytes / 4)#\(.fields | split("sequence=")[1])") | join(" ")'
}

# killed FAMILY WAY: records a job that dies, and prints the last call and the last record of each rank.
killed() {
    rm -rf run
    run ! mpi_start "$FAMILY" 2 evt-record -o run "$PROGRAMS/hazards" die "$1"
    evt-merge -q --salvage -o run.evt run
    same "$(calls MPI_Allreduce 2>/dev/null)" 2000
    evt-dump -q -f json run.evt | jq -r 'group_by(.rank)[] | (map(select(.kind == "enter")) | last.name) + " " +
        (map(select(.kind == "pending") | [(.fields | capture("operation=(?<name>\\w+)").name), .peer, .tag]) | tostring)'
}

@test "an empty view of a file does no harm" {
    needs openmpi
    OMPI_MCA_io=romio321 record "$PROGRAMS/hazards" empty
    same "$(calls MPI_File_write_all) $(calls MPI_File_write_at_all)" '2 2'
}

@test "MPI is not asked for offsets in a view with holes" {
    needs mpich
    mpi_start mpich 1 evt-record -o run "$PROGRAMS/hazards" strided >printed
    evt-merge -o run.evt run
    same "$(records io '.fields | capture("write.* (?<offset>offset=\\S+)").offset')" 'offset=-1 offset=112'
    same "$(cat printed)" ''
}

@test "a job that hangs keeps all its calls, and says who waited for whom" {
    needs_any
    same "$(killed hang)" $'MPI_Ssend [["send",1,8]]\nMPI_Recv [["receive",0,7]]'
    (($(evt-metrics -q -f json run.evt | jq '.[] | select(.region == "MPI_Recv").inclusive_ns') > 400000000))
}

@test "a job that hangs under --summary keeps a recent profile, with the calls that were open" {
    needs_any
    run ! mpi_start "$FAMILY" 2 evt-record --summary -o run "$PROGRAMS/hazards" die hang
    fails 1 '--salvage keeps what is there' evt-merge run
    fails 0 'it was cut short' evt-metrics run
    fails 0 'a profile does not say who waited' evt-waits --view stuck run
    evt-merge -q --salvage -o run.evt run
    same "$(calls MPI_Allreduce 2>/dev/null)" 2000
    same "$(evt-metrics -q --by rank -f json run | jq 'map(select(.repaired_calls > 0 and .inclusive_ns > 3e8))' |
        pick 'rank region calls')" '0 MPI_Ssend 1, 1 MPI_Recv 1'
}

@test "a job that is ended by a signal keeps all its calls, and what it polled for" {
    needs mpich
    same "$(killed term)" $'MPI_Allreduce [["nothing",0,0]]\nMPI_Test [["receive",0,7]]'
}

@test "a job that crashes keeps all its calls" {
    needs_any
    same "$(killed segv)" $'MPI_Allreduce [["nothing",0,0]]\nMPI_Barrier [["collective",null,null]]'
}

@test "a job that aborts keeps all calls of all ranks" {
    needs mpich
    same "$(killed abort)" $'MPI_Abort [["nothing",0,0]]\nMPI_Recv [["receive",0,7]]'
}

@test "a receive that is cancelled and freed leaves later messages paired" {
    needs_any
    record "$PROGRAMS/hazards" freed cancelled
    all_messages_pair
    (($(waiting late_sender) >= 150))
}

@test "a receive that is only freed keeps its place among the messages" {
    needs mpich
    record "$PROGRAMS/hazards" freed active
    same "$(numbered receive)" '2#2 3#3 4#4 5#5 6#6 7#7 8#8 9#9 10#10'
}

@test "messages and collectives are counted through pauses" {
    needs mpich
    record "$PROGRAMS/hazards" paused
    same "$(numbered send)" '4#4 5#5 6#6 7#7 8#8 9#9 10#10 11#11 12#12'
    same "$(numbered receive)" '3#3 2#2 1#1 9#9 8#8 7#7 10#10 11#11 12#12'
    same "$(records collective '.fields | split("sequence=")[1]')" '1 3 4 5 6'
    evt-dump -q -f csv run.evt | trace2evt -q | evt-match -q -o again.evt
    mv again.evt run.evt
    same "$(numbered receive)" '3#3 2#2 1#1 9#9 8#8 7#7 10#10 11#11 12#12'
}

@test "a late root on an intercommunicator delays the other group" {
    needs openmpi
    mpi_start openmpi 4 evt-record -o run "$PROGRAMS/hazards" inter
    evt-merge -o run.evt run
    same "$(evt-waits -f json run.evt | jq '.[] | select(.pattern == "late_broadcast").waits')" 2
    (($(waiting late_broadcast) >= 500))
}

@test "nothing is sent to MPI_PROC_NULL at the edge of a grid" {
    needs_any
    record "$PROGRAMS/hazards" edge
    contains "$(records collective .fields)" 'neighbour root=-1 sent=4 received=4'
    same "$(records attribute '.name + " " + .fields')" 'sources type=text value=1'
}

@test "a message that is sent from inside MPI_Finalize arrives" {
    needs_any
    record "$PROGRAMS/hazards" finalize
    same "$(calls MPI_Recv) $(calls MPI_Finalize)" '1 2'
}

@test "invalid arguments get MPI's own errors" {
    needs mpich
    record "$PROGRAMS/hazards" bad
    same "$(sort -u printed)" '4 calls failed'
}

@test "ranks that share a clock get one offset" {
    needs openmpi
    unshare --time --monotonic 1000 --fork true || skip 'time namespaces cannot be made here'
    local program=(evt-record -o run "$PROGRAMS/hazards" none)
    mpi_start openmpi 3 "${program[@]}" : -np 3 unshare --time --monotonic 1000 --fork "${program[@]}"
    same "$(evt-info --view metadata -f json run | jq -c 'map(select(.key == "clock.offset_ns")) |
        [map(.rank), (map(.value) | unique | map(tonumber / 1e9 | round))]')" '[[3,4,5],[-1000]]'
}

@test "a program that takes the recorder's descriptor keeps its own file clean, and is still recorded" {
    evt-record -o run "$BUILD/tests/plain/work" descriptors 2>said
    same "$(wc -c <own.txt)" 0
    same "$(cat said)" ''
    evt-merge -o run.evt run
    same "$(calls later)" 1
}

@test "a summary leaves alone the descriptors that a program has taken from it" {
    evt-record --summary -o run "$BUILD/tests/plain/work" descriptors 2>said
    same "$(wc -c <own.txt) $(wc -l <said)" '0 1'
}

@test "a program ends with its last thread" {
    timeout -s KILL 20 evt-record -o run "$BUILD/tests/plain/work" leaves >printed
    same "$(cat printed)" goodbye
    evt-merge -o run.evt run
    same "$(calls work)" 1
}
