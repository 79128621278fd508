#!/usr/bin/env bats
# Every example of the README, the manual, the documentation and --help runs, in a folder that has the files that they name.
load common
load mpi

# Four seconds on four ranks, with the regions that the examples ask for.
scripted_run() {
    local second=000000000
    for rank in 0 1 2 3; do
        echo "location $rank 0; 0 enter MPI_Init; 5 leave MPI_Init"
        for t in 1 2 3; do
            printf "$t$second enter %s\n" timestep step solve MPI_Send
            echo "$t$second send world peer=$(((rank + 1) % 4)) bytes=8; $t$second sample timestep/step"
            printf "${t}5${second:1} leave %s\n" MPI_Send solve step timestep
        done
        echo "4$second enter MPI_Finalize; 4$second leave MPI_Finalize"
    done | script2evt
}

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/files"
    cd "$BATS_FILE_TMPDIR/files" || return
    "$BUILD/examples/ring-trace" ring 4 20 10 1 >/dev/null
    cp -r ring/* .
    for folder in run good new big scorep-run; do
        cp -r ring $folder
    done
    scripted_run | tee run.evt baseline.evt yesterday.evt today.evt 16.evt 32.evt 64.evt | evt2tau -q -o tau
    mv tau profile.cali # formats are found by content
    for rank in 0 1; do
        echo '[{"ph":"X","name":"Source","pid":1,"tid":1,"ts":0,"dur":5,"args":{"detail":"a.h"}}]' |
            tee main.json | gzip >rank-$rank.json.gz
    done
    zstd -q -o trace.json.zst main.json
    cp main.json report.sqlite
    cp main.json rank0.sqlite
    cp main.json run_cuda_api_trace.csv
    cp main.json 12345.trc
    cp main.json rank-0.cali
    cp -r ring logs
    cp -r ring hpctoolkit-app-database
}

# Recorders, viewers and pandas need not be installed; what the last two are given must exist.
# shellcheck disable=SC2016 # the examples' shell expands these
prelude='vampir() { test -e "$1"; }; paraprof() { test -e "$1"; }; pprof() { test -e profile.0.0.0; }
    mpirun() { :; }; nsys() { :; }; hpcrun() { :; }; hpcstruct() { :; }; hpcprof() { :; }
    rocprofv3() { :; }; perf() { cat main.json; }
    python3() { test -e second.db || test -e run.db; }; export SLURM_ARRAY_TASK_ID=0 SLURM_ARRAY_TASK_COUNT=2'

# Some pages mean a recording by run/, or make run/ themselves.
prepare_for() {
    cp -r "$BATS_FILE_TMPDIR/files/." .
    case $1 in
    evt-merge | evt-variance)
        rm -r run && mkdir run && cp run.evt run/rank-0.evt
        ;;
    evt-diff) tee {monday,new,2,3,4}.evt <run.evt >/dev/null ;;
    evt2otf2 | otf2.md) rm -r run ;;
    nsight.md)
        rm report.sqlite
        sqlite3 report.sqlite ".read '$ROOT/tests/support/nsight-schema.sql'" '.parameter set @steps 40' \
            ".read '$ROOT/tests/tools/nsight-export.sql'" >/dev/null
        cp report.sqlite rank0.sqlite
        ;;
    perf.md) tee stacks.folded <main.json >cpu.pprof ;;
    perfetto.md) evt2perfetto -q run.evt -o out_results.pftrace ;;
    rocprof.md) mkdir -p out/node1 && tee out/node1/4711_results.db <main.json >out/node1/4711_kernel_trace.csv ;;
    cube.md) python3 "$ROOT/tests/support/cube.py" profile.cubex && cp profile.cubex scout.cubex ;;
    evt-batch) rm -r traces && mv ring traces ;;
    evt-record) rm -r run && cp "$BUILD/tests/openmpi/marks" app ;;
    esac
}

# runs NAME SCRIPT
runs() {
    [[ $2 ]]
    mkdir "$BATS_TEST_TMPDIR/$1" && cd "$BATS_TEST_TMPDIR/$1" || return
    prepare_for "$1"
    bash -ex -o pipefail -c "$prelude"$'\n'"$2" >/dev/null 2>said </dev/null || {
        echo "in the examples of $1:" && tail said && return 1
    }
}

# The displays of a page's EXAMPLES.
examples_of() {
    sed -n '/^\.Sh EXAMPLES/,/^\.Sh SEE/p' "$1" |
        awk '/^\.Dl / { print substr($0, 5) } /^\.Ed/ { inside = 0 } inside { print } /^\.Bd/ { inside = 1 }' |
        sed 's/\\&//g; s/\\e/\\/g'
}

help_example_of() {
    "$1" --help | sed -n '/^Example/,/^$/s/^  //p'
}

@test "the README" {
    # shellcheck disable=SC2016 # these are Markdown's backticks
    runs readme "$(sed -n '/^```sh/,/^```$/{/^```/!p}' "$ROOT/README.md")"
}

@test "the manual" {
    for page in "$ROOT"/man/*.[17]; do
        name=$(basename "${page%.?}")
        [[ $name == evt-record ]] || runs "$name" "$(examples_of "$page")"
    done
}

@test "the pages on formats" {
    for page in "$ROOT"/share/doc/formats/*.md; do
        # shellcheck disable=SC2016 # these are Markdown's backticks
        commands=$(sed -n '/^```/,/^```$/!s/^    \([a-z]\)/\1/p' "$page")
        [[ ! $commands ]] || runs "$(basename "$page")" "$commands"
    done
}

# The commands in the tables of migrating.md, with values for their placeholders. A cell may go on with only a view.
migration_commands() {
    # shellcheck disable=SC2016 # these are Markdown's backticks
    grep '^|' "$ROOT/share/doc/migrating.md" | grep -o '`[^`]*`' | tr -d '`[]' | grep -E '^(evt.* |trace2evt |--view )' |
        sed -E 's/^--view (regions|mpi)/evt-comm &/; s/^--view/evt-metrics &/; s/ ?\.\.\.//
            s/trace2evt .*/trace2evt traces.otf2/; s/A\.evt B\.evt/16.evt 32.evt/; s/--metric (NAME|COUNTER)/--metric calls/
            s/\<(NAME|PATTERN|REGION)\>/solve/g; s/\<(N|LIST)\>/2/g; s/A:B/1s:2s/; s/FILE/out/; s/$/ <run.evt/' | sort -u
}

@test "the commands for those who come from other tools" {
    (($(migration_commands | wc -l) > 50))
    runs migrating "$(migration_commands)"
}

@test "--help" {
    for program in "$BUILD"/bin/*; do
        name=$(basename "$program")
        [[ $name == evt-record ]] || runs "$name" "$(help_example_of "$name")"
    done
}

@test "evt-record's page" {
    [[ -e $BUILD/tests/openmpi/marks ]] || skip 'there is no Open MPI'
    prelude+=$'\nmpirun() { command "$(type -P mpirun.openmpi mpirun | head -n 1)" "$@"; }'
    runs evt-record "$(examples_of "$ROOT/man/evt-record.1")"$'\nwait'
}
