#!/usr/bin/env bats
# make install, uninstall and dist, and what is installed.
load common

in_root() {
    env -u MAKEFLAGS -u MAKELEVEL make -s -C "$ROOT" BUILD="$BUILD" -o all "$@"
}

setup_file() {
    export INSTALLED=$BATS_FILE_TMPDIR/prefix
    in_root install PREFIX="$INSTALLED"
}

@test "the installed programs do the main job, and each has its page" {
    "$BUILD/examples/ring-trace" run 2 2 5 1 >/dev/null
    contains "$(env -i PATH="$INSTALLED/bin" /bin/sh -c 'trace2evt run | evt-match | evt-metrics')" MPI_
    for program in "$INSTALLED"/bin/*; do
        [[ -s $INSTALLED/share/man/man1/${program##*/}.1 ]]
    done
}

@test "every link in the installed pages leads to a file" {
    cd "$INSTALLED/share/doc/evtools"
    links=$(grep -roE --include='*.md' '\]\([^):#]+[)#]' .)
    contains "$links" 'README.md:](gpu.md)'
    while IFS=: read -r page link; do
        ls -d "${page%/*}/${link:2:-1}"
    done <<<"$links"
}

@test "make demo ends with the one cause that its trace has" {
    said=$(in_root demo DEMO="$PWD/demo")
    contains "$said" 'imbalance. Rank 2 does more work'
    same "$(grep -c '^[0-9]\. Gain' <<<"$said")" 1
}

@test "bash completes options, views and formats" {
    # shellcheck source=/dev/null
    source "$INSTALLED/share/bash-completion/completions/evt-waits"
    _evtools evt-waits --vi evt-waits
    same "${COMPREPLY[*]}" --view
    _evtools evt-waits cr --view
    same "${COMPREPLY[*]}" critical-path
    _evtools evt-cct fo -f
    same "${COMPREPLY[*]}" folded
    _evtools evt-report '' -f
    same "${COMPREPLY[*]}" 'html text json csv tsv'
}

@test "zsh completes options and views" {
    # shellcheck disable=SC2016 # zsh expands these
    local script='_call_program() { "${@:2}" }; _describe() { print -l -- ${(P)2} }
        words=(evt-waits $2 $3) CURRENT=3 PREFIX=$3; () { source $1 } $1'
    contains "$(zsh -fc "$script" - "$INSTALLED/share/zsh/site-functions/_evtools" --view '')" critical-path:
    contains "$(zsh -fc "$script" - "$INSTALLED/share/zsh/site-functions/_evtools" x -)" '--top:show only the first'
}

@test "uninstall removes all that install made under DESTDIR" {
    in_root install DESTDIR="$PWD/stage" PREFIX=/opt/tools
    [[ -x stage/opt/tools/bin/trace2evt ]]
    in_root uninstall DESTDIR="$PWD/stage" PREFIX=/opt/tools
    same "$(find stage ! -type d)" ''
}

@test "the tarball holds all that the build needs" {
    in_root dist BUILD="$PWD"
    tar -xzf evtools-*.tar.gz
    contains "$(env -u MAKEFLAGS -u BUILD make -n -C evtools-*/ install test-programs)" bin/trace2evt
}
