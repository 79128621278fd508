# Loaded by every bats file. Each test runs in an empty folder, with the built programs on PATH.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
PATH=$BUILD/bin:$BUILD/tests/tools:$PATH

# A file that defines its own setup or teardown calls begin_test and end_test from them.
setup() {
    begin_test
}

teardown() {
    end_test
}

# Bash drops the exit status of $(...) and <(...) in an argument, so `same "$(a)" "$(b)"` would pass when
# both programs crash. Such failures are noted in a file, and end_test fails the test for them. Where a
# failure is expected, say so with `fails`, `run` or `|| true`.
begin_test() {
    cd "$BATS_TEST_TMPDIR" || return
    set -o pipefail
    trap 'case $BASH_SUBSHELL in 0) bats_error_trap ;; *) note_failure $? ;; esac' ERR
}

# A writer that dies of SIGPIPE has not failed: its reader, such as head, had seen enough.
note_failure() {
    (($1 == 128 + 13)) ||
        echo "line ${BASH_LINENO[0]}: status $1 in a subshell: $BASH_COMMAND" \
            >>"$BATS_TEST_TMPDIR.failures"
}

end_test() {
    [[ ! -e $BATS_TEST_TMPDIR.failures ]] || {
        cat "$BATS_TEST_TMPDIR.failures" >&2
        return 1
    }
}

# Prints the stream that a script describes; tests/support/script.h has the language.
stream() {
    printf '%s\n' "$@" | script2evt
}

# same ACTUAL EXPECTED. Two programs that print nothing agree without proving anything, so an empty EXPECTED
# must be written out as ''.
same() {
    [[ $1 == "$2" ]] || {
        printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
        return 1
    }
    [[ $2 || $(sed -n "${BASH_LINENO[0]},+1p" "${BASH_SOURCE[1]}") == *" ''"* ]] || {
        echo "both are empty; write '' if that is meant" >&2
        return 1
    }
}

# same_content FILE FILE: as diff, but two empty files fail too. They may be pipes.
same_content() {
    local copy=$BATS_TEST_TMPDIR.first
    cat "$1" >"$copy"
    diff "$copy" "$2" >&2 && [[ -s $copy ]]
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

# count_lines GREP_ARGUMENT...: as grep -c, except that finding none is no failure.
count_lines() {
    grep -c "$@" || (($? == 1))
}

is_sanitized() {
    [[ ${CFLAGS:-} == *-fsanitize=* ]]
}

# pick 'COLUMN...': those columns of the JSON table on stdin, as "a b, c d".
pick() {
    jq -r --arg names "$1" 'map([.[$names | split(" ")[]] | tostring] | join(" ")) | join(", ")'
}
