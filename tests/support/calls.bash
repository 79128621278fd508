# Writes MPI calls in the language of tests/support/script.h, and picks columns from tables.

# call NAME START END [STATEMENT]...
call() {
    printf '%s\n' "$2 enter $1" "${@:4}" "$3 leave $1"
}

send() { # START END PEER [TAG [BYTES]]
    call MPI_Send "$1" "$2" "$1 send world peer=$3 tag=${4:-0} bytes=${5:-0}"
}

receive() { # START END PEER [TAG [BYTES]]
    call MPI_Recv "$1" "$2" "$2 receive world peer=$3 tag=${4:-0} bytes=${5:-0}"
}

# collective NAME OPERATION START END [FIELDS [COMMUNICATOR]]
collective() {
    call "$1" "$3" "$4" "$4 collective ${6:-world} operation=$2 duration=$(($4 - $3)) ${5:-}"
}

# columns FIELDS COMMAND...: those fields of its rows, on one line.
columns() {
    "${@:2}" -q -f csv | tail -n +2 | cut -d , -f "$1" | tr -d '\r' | paste -s -d ' '
}
