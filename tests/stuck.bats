#!/usr/bin/env bats
# evt-waits --view stuck, on what a recording of a killed job holds.
load common
load support/calls

# hangs RANK CALL PENDING_FIELDS
hangs() {
    echo "location $1 0; 10 enter $2; 900 pending world $3"
}

rows() {
    evt-waits -q --view stuck -f json run.evt | pick 'ranks region waits_for'
}

first_finding() {
    evt-report -q -f json run.evt | jq '.[:1]' | pick 'kind ranks region'
}

@test "a rank that never arrived is named, and those that wait for it share a row" {
    { echo 'communicator world 0 1 2 3; location 2 0; 5 enter solve; 900 pending - operation=nothing'
      for rank in 0 1 3; do hangs $rank MPI_Allreduce 'operation=collective sequence=1'; done; } | script2evt >run.evt
    same "$(rows)" '[0,1,3] MPI_Allreduce [2], [2] solve []'
    same "$(first_finding)" 'stuck [2] solve'
    contains "$(evt-waits -q --view stuck run.evt)" \
        'Rank 2 never arrived: rank 2 was last seen in solve, while ranks 0-1,3 had waited 890 ns in MPI_Allreduce.'
}

@test "a cycle is a deadlock, and a rank that only waits for it is no culprit" {
    { echo communicator world 0 1 2 3; hangs 0 MPI_Recv 'operation=receive peer=1'; hangs 1 MPI_Recv 'operation=receive peer=2'
      hangs 2 MPI_Recv 'operation=receive peer=3'; hangs 3 MPI_Barrier 'operation=collective sequence=1'; } |
        script2evt >run.evt
    same "$(rows)" '[0] MPI_Recv [1], [1] MPI_Recv [2], [2] MPI_Recv [3], [3] MPI_Barrier [0,1,2]'
    { hangs 0 MPI_Recv 'operation=receive peer=1'; hangs 1 MPI_Ssend 'operation=send peer=2'
      hangs 2 MPI_Ssend 'operation=send peer=1'; } | script2evt >run.evt
    same "$(first_finding)" 'stuck [1,2] MPI_Ssend'
    contains "$(evt-waits -q --view stuck run.evt)" \
        'Deadlock: rank 1 waits in MPI_Ssend for rank 2; rank 2 waits in MPI_Ssend for rank 1.'
}

@test "a message that is under way is no deadlock, but one with the wrong tag is" {
    for tag in 1 2; do
        { hangs 0 MPI_Send 'operation=send peer=1 tag=1'; hangs 1 MPI_Recv "operation=receive peer=0 tag=$tag"; } |
            script2evt >run.evt
        rows
    done >both
    same "$(cat both)" $'[0] MPI_Send [], [1] MPI_Recv []\n[0] MPI_Send [1], [1] MPI_Recv [0]'
}

@test "a root that has left a broadcast is not waited for" {
    { echo 'communicator world 0 1 2; location 0 0'; collective MPI_Bcast broadcast 1 2; echo '900 pending - operation=nothing'
      hangs 1 MPI_Bcast 'operation=collective sequence=1'; } | script2evt >run.evt
    same "$(rows)" '[0] (outside calls) [], [1] MPI_Bcast [2]'
    contains "$(evt-waits -q --view stuck run.evt)" 'missing from the recording'
}

@test "a rank that aborted is the culprit" {
    { hangs 0 MPI_Recv 'operation=receive peer=1'; hangs 1 MPI_Abort operation=nothing; } | script2evt >run.evt
    same "$(first_finding)" 'stuck [1] MPI_Abort'
}

@test "another recorder's open calls show who is missing from a collective" {
    stream 'location 0 0; 10 enter MPI_Barrier' 'location 1 0; 5 enter solve' >run.evt
    same "$(rows)" '[0] MPI_Barrier [1], [1] solve []'
}

@test "a run that finished has no rows and no such finding" {
    stream 'location 0 0' "$(call MPI_Barrier 0 5)" '9 enter MPI_Finalize' >run.evt
    same "$(rows)" ''
    fails 0 'no rank was left inside an MPI call' evt-waits --view stuck run.evt
    same "$(evt-report -q -f json run.evt | jq 'any(.kind == "stuck")')" false
}
