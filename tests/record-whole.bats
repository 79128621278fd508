#!/usr/bin/env bats
# evt-record beyond MPI calls: samples, OpenMP, files, marks, and programs without MPI.
load common
load mpi
load record

WORK=$BUILD/tests/plain/work

needs_samples() {
    [[ -z $(evt-record --sample -o trial true 2>&1) ]] || skip 'this machine does not allow samples'
}

# lasts REGION LEAST: the milliseconds of all regions whose names begin so. A busy machine may add any amount.
lasts() {
    local time
    time=$(evt-metrics -f json run | jq --arg name "$1" 'map(select(.region | startswith($name)).inclusive_ns) | add / 1e6 | floor')
    ((time >= $2)) || same "$1 lasts $time ms" "at least $2 ms"
}

@test "samples divide a program without MPI among its functions, inlined and sleeping ones too" {
    needs_samples
    evt-record --sample -o run "$WORK" functions
    lasts heavy 200
    lasts light 30
    lasts doze 100
    lasts helper 1
    contains "$(evt-cct -f json run | jq -c 'map(.path)')" work/main/functions/heavy/compute
    evt-match --strict -o run.evt run
    same "$(evt-dump -f json run.evt | jq -c 'map(.kind) | unique')" '["enter","leave"]'
}

@test "short sleeps between short computations keep their time" {
    needs_samples
    evt-record --sample -o run "$WORK" alternating
    lasts nap 50
    lasts light 150
}

@test "sampling and --io leave sleeps, signals, timers, descriptors, errno and dlerror alone" {
    needs_samples
    "$WORK" undisturbed >expected
    evt-record --sample --io -o run "$WORK" undisturbed >printed
    contains "$(cat printed)" '0 interruptions'
    same_content printed expected
}

@test "the files that sampling opens take none of the program's descriptors" {
    needs_samples
    printf '%s\n' 5.9 "$(uname -r)" | sort -CV || skip 'this kernel cannot give a thread its own descriptors'
    evt-record --sample -o run "$WORK" full
    lasts doze 50
}

@test "samples name the function in which a killed program was last seen" {
    needs_samples
    run -137 evt-record --sample -o run "$WORK" dies
    same "$(evt-waits -q --view stuck -f json run | pick region)" doze
}

@test "--io counts the bytes of each file once" {
    evt-record --io -o run "$WORK" files
    same "$(evt-dump -f json run | jq -r 'map(select(.kind == "io" and .bytes != null) |
        "\(.name | split("/") | last):\(.bytes)") | join(" ")')" \
        'text.txt:6 text.txt:200 text.txt:5 text.txt:201 data.bin:1000 data.bin:300'
    same "$(stat -c %a data.bin)" 600
    evt-record -o without "$WORK" files
    same "$(evt-dump -f json without | jq -c 'map(.name) | unique')" '["work"]'
}

@test "--io does not count MPI-IO again" {
    needs_any
    record --io "$PROGRAMS/everything"
    same "$(records io '.name | select(test("data.bin"))')" 'data.bin data.bin data.bin'
}

@test "OpenMP's constructs are recorded by line on LLVM's runtime" {
    local preloaded
    preloaded=$(LD_PRELOAD=libomp.so.5 env true 2>&1)
    [[ -z $preloaded ]] || skip "there is no libomp"
    LD_PRELOAD=libomp.so.5 evt-record -o run "$WORK" openmp
    evt-merge run | evt-match --strict -o run.evt
    same "$(evt-metrics -f json run.evt | jq '.[] | select(.region | test("^..omp parallel @work.c:[0-9]+$")).calls')" 2
    lasts "!\$omp for" 200
    lasts "!\$omp task @" 40
    lasts "!\$omp critical" 0
    lasts "!\$omp implicit barrier" 50
    lasts "!\$omp idle" 200
    same "$(evt-info --view metadata run | count_lines threads.unseen)" 0
}

@test "threads of GCC's OpenMP runtime are reported as unseen" {
    ldd "$WORK" | grep -q libgomp || skip 'the compiler is not GCC'
    evt-record -o run "$WORK" openmp
    same "$(evt-info --view metadata -f json run | jq -r '.[] | select(.key == "threads.unseen").value')" 1
}

fortran_is_seen_whole() {
    needs_samples
    record --sample --io "$PROGRAMS/uneven"
    same "$(calls solve) $(records iteration .name)" '6 steps steps steps steps steps steps'
    lasts relax 200
    contains "$(records io '[.name, .bytes] | tostring')" 'fortran.bin",4000]'
    mpi_start "$FAMILY" 2 "$PROGRAMS/uneven"
}

@test "Open MPI: Fortran's marks, samples and files" { needs openmpi && fortran_is_seen_whole; }
@test "MPICH: Fortran's marks, samples and files" { needs mpich && fortran_is_seen_whole; }

@test "Python's marks, with mpi4py and without the recorder" {
    needs openmpi
    /usr/bin/python3 -c 'import mpi4py' || skip 'there is no mpi4py'
    export PYTHONPATH=$ROOT/lib/record PYTHONDONTWRITEBYTECODE=1
    record /usr/bin/python3 "$ROOT/tests/mpi/uneven.py"
    same "$(xargs <printed) $(calls prepare) $(records iteration .name | wc -w)" '0 1 2 6 6'
    lasts prepare 150
    all_messages_pair
    /usr/bin/python3 -c 'import evt_marks; assert evt_marks.region("a")(print) is print'
}

@test "a recording's folder is read like its merged stream, also while it grows" {
    evt-record --io -o run "$WORK" files
    evt-merge -o run.evt run
    same "$(evt-cct run/)" "$(evt-cct run.evt)"
    fails 1 'never overwritten' evt-record -o run true
    mkdir empty
    fails 1 'empty: this folder holds no recording' evt-cct empty
    mkfifo gate
    evt-record -o live cat gate 3>&- &
    timeout 20 sh -c 'until evt-cct live 2>&1 | grep -q "  cat$"; do sleep 0.1; done'
    contains "$(evt-cct live 2>&1)" partial
    : >gate
    wait $!
    evt-cct live >/dev/null 2>said
    same "$(cat said)" ''
}

@test "where samples are refused, one line says so and the rest is recorded" {
    "$WORK" refusing true || skip 'system calls cannot be filtered here'
    "$WORK" refusing evt-record --sample --io -o run "$WORK" files 2>said
    same "$(wc -l <said)" 1
    contains "$(cat said)" '--sample is left out, and the rest is recorded'
    contains "$(evt-metrics run)" fwrite
}

@test "evt-record on the wrong side of mpirun, or around a program without MPI, says so once" {
    needs mpich
    timeout 60 evt-record -o run mpirun.mpich -np 2 "$PROGRAMS/hazards" none 2>said </dev/null
    same "$(wc -l <said)" 1
    contains "$(cat said)" 'the MPI calls of hazards are not recorded: put evt-record after mpirun'
    mpi_start mpich 2 evt-record -o none "$WORK" 2>said
    same "$(wc -l <said)" 1
    contains "$(cat said)" 'nothing was recorded, as the program has not called MPI_Init'
}

@test "only the program itself is recorded, also after exec" {
    evt-record -o run bash -c "$WORK files; exec $WORK none"
    same "$(evt-dump -f json run | jq -c 'map([.kind, .name])')" '[["enter","work"],["leave","work"]]'
}

@test "under --sample and --io, a program outlives the recorder's memory and its disk, with one warning" {
    ! is_sanitized || skip 'a sanitizer cannot share its allocator with the fault injector'
    needs_samples
    starved=(env LD_PRELOAD="$BUILD/tests/faults.so" ALLOCATIONS_OF=/recorder-)
    count=$("${starved[@]}" COUNT_ALLOCATIONS=1 evt-record --sample --io -o whole "$WORK" files 2>&1 | tail -n 1)
    for eighths in 1 3 5 6; do
        "${starved[@]}" FAIL_ALLOCATIONS_FROM=$((count * eighths / 8)) evt-record --sample --io -o "run$eighths" "$WORK" files 2>said
        same "$(wc -l <said)" 1
        contains "$(<said)" 'the recorder ran out of memory; the program r'
        run -1 evt-merge -o run.evt "run$eighths"
    done
    fails 0 'File too large; the program ran on' prlimit --fsize=300 evt-record --sample --io -o full "$WORK" alternating
    run -1 evt-merge -o run.evt full
}
