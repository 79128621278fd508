# Loaded by every bats file. Each test runs in an empty folder, with the built programs on PATH.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
PATH=$BUILD/bin:$BUILD/tests/tools:$PATH

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    set -o pipefail
}

# Prints the stream that a script describes; tests/support/script.h has the language.
stream() {
    printf '%s\n' "$@" | script2evt
}

# same ACTUAL EXPECTED
same() {
    [[ $1 == "$2" ]] || {
        printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
        return 1
    }
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'expected to contain: %s\n             actual: %s\n' "$2" "$1" >&2
        return 1
    }
}

# fails STATUS MESSAGE COMMAND...: the command ends with that status and says so on stderr.
fails() {
    local expected=$1 message=$2 status=0 said
    shift 2
    said=$("$@" 2>&1 >/dev/null) || status=$?
    contains "$said" "$message"
    same "$status" "$expected"
}

is_sanitized() {
    [[ ${CFLAGS:-} == *-fsanitize=* ]]
}

# pick 'COLUMN...': those columns of the JSON table on stdin, as "a b, c d".
pick() {
    jq -r --arg names "$1" 'map([.[$names | split(" ")[]] | tostring] | join(" ")) | join(", ")'
}
