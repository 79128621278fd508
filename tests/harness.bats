#!/usr/bin/env bats
# The other tests rely on these failures being noticed.
load common

# verdict BODY: prints "ok" or "not ok" for a test that has this body.
verdict() {
    printf '%s\n' "load '$ROOT/tests/common'" '@test inner {' "$1" '}' >inner.bats
    { env -i PATH="$PATH" "$BATS_ROOT/bin/bats" --tap inner.bats || true; } | sed -n 's/ 1 inner$//p'
}

# shellcheck disable=SC2016
@test "a command that fails inside a substitution fails the test, unless that is expected" {
    same "$(verdict 'same "$(false)" "$(false)"')" 'not ok'
    same "$(verdict 'cmp <(false | cat) /dev/null')" 'not ok'
    same "$(verdict 'two() { false; true; }; same "$(two)" ""')" 'not ok'
    same "$(verdict 'same "$(false || true)$(yes | head -1)" y; fails 1 "" false; run -1 false')" ok
}

# shellcheck disable=SC2016
@test "two outputs that are both empty are not the same" {
    same "$(verdict 'same "$(true)" "$(true)"')" 'not ok'
    same "$(verdict 'same_content <(true) <(true)')" 'not ok'
    same "$(verdict "same \"\$(true)\" ''; same_content <(echo a) <(echo a)")" ok
}
