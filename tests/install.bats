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

# completes PROGRAM PREVIOUS_WORD TYPED EXPECTED
completes() {
    _evtools "$1" "$3" "$2"
    same "[${COMPREPLY[*]}]" "[$4]"
}

@test "bash completes options and their values, for every program" {
    # shellcheck source=/dev/null
    source "$INSTALLED/share/bash-completion/completions/evt-waits"
    for program in "$INSTALLED"/bin/*; do
        [[ -e $INSTALLED/share/bash-completion/completions/${program##*/} ]]
        complete -p "${program##*/}"
        completes "$program" '' --vers --version
    done
    completes evt-waits --view cr critical-path
    completes evt-variance --view m map
    completes evt-cct -f fo folded
    completes evt-report --format '' 'text csv tsv json html'
    completes evt-metrics --by '' 'rank thread device host'
    completes evt-metrics --group a attribute=
    completes evt-comm --group s 'size site'
    completes evt-diff --by s 'site step'
    completes evt-batch --to otf2,p 'otf2,perfetto otf2,paraver'
    completes evt-filter --class mpi,gpu_k mpi,gpu_kernel
    completes trace2evt --from cu cube
    completes trace2evt --shard '' auto
    completes trace2evt --rename '' ''
    completes evt-metrics --inclusive '' ''
}

# zsh_offers PROGRAM PREVIOUS_WORD TYPED
zsh_offers() {
    # shellcheck disable=SC2016 # zsh expands these
    zsh -fc '_call_program() { "${@:2}" }; _describe() { print -l -- ${(P)2} }; compset() { }
        words=($2 $3 $4) CURRENT=3 PREFIX=$4; () { source $1 } $1' - "$INSTALLED/share/zsh/site-functions/_evtools" "$@"
}

@test "zsh completes options and their values" {
    contains "$(zsh_offers evt-waits --view '')" critical-path:
    contains "$(zsh_offers evt-waits x -)" '--top:show only the first'
    contains "$(zsh_offers evt-waits x -)" '--format:write in this format'
    same "$(zsh_offers evt-waits --by '')" $'rank\nthread'
    contains "$(zsh_offers evt-batch --to '')" $'\ncube\n'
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
