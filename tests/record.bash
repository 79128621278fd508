# What the recorder's tests share.

needs() {
    FAMILY=$1
    export PROGRAMS=$BUILD/tests/$1
    [[ -e $BUILD/lib/evtools/recorder-$1.so ]] || skip "there is no $1"
}

needs_any() {
    if [[ -e $BUILD/lib/evtools/recorder-openmpi.so ]]; then needs openmpi; else needs mpich; fi
}

# record [OPTION]... PROGRAM [ARGUMENT]...: two ranks, into run/ and run.evt. Nothing may be said on stderr.
record() {
    mpi_start "$FAMILY" 2 evt-record -o run "$@" >printed 2>said
    evt-merge run | evt-match --strict -o run.evt 2>>said
    same "$(cat said)" ''
}

# records KIND FILTER: what jq makes of rank 0's records of a kind.
records() {
    evt-dump -f json run.evt | jq -r --arg kind "$1" "map(select(.kind == \$kind and .rank == 0) | $2) | join(\" \")"
}

calls() {
    evt-metrics -f json run.evt | jq --arg name "$1" 'map(select(.region == $name).calls) | add // 0'
}

# Both ends of every message agree in channel, sequence and size.
all_messages_pair() {
    same "$(evt-dump -f json run.evt | jq -c 'def ends(kind; pair): map(select(.kind == kind) |
        [pair, .tag, .bytes, (.fields | split("sequence=")[1] | tonumber | select(. > 0))]) | sort;
        ends("send"; [.rank, .peer]) == ends("receive"; [.peer, .rank])')" true
}
