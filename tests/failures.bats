#!/usr/bin/env bats
# What every program does when its input, its output, its memory or its process fails.
load common

# The programs that read a stream, with the options that they cannot do without.
PRINTERS=(evt-match evt-filter evt-merge evt-info evt-dump evt-cct evt-metrics evt-comm evt-waits evt-variance
    evt-pattern 'evt-diff ../in.evt' evt-report evt-view evt2chrome evt2perfetto evt2cube)
FOLDER_WRITERS=('evt2otf2 --force' 'evt2tau --force' 'evt2chrome --force --split-size 1M')
READERS=("${PRINTERS[@]}" "${FOLDER_WRITERS[@]}" evt2sqlite)

# Formats and views that take paths of their own, beyond those of each program's default.
MORE_JOBS=('trace2evt -j 1 ../in.'{cubex,prv,pftrace,csv.xz,tgz,folded,perf,1_kernel_trace.csv}
    'evt-report -f '{text,json}' ../in.evt' 'evt-comm --view collectives ../in.evt' 'evt-diff --noise ../in.evt ../in.evt ../in.evt'
    'evt-waits --view '{'what-if --balance solve','stuck -f csv',causes}' ../in.evt' 'evt-metrics --percentiles ../in.evt'
    'evt-metrics --view '{calls,steps,gpu-idle,launches}' ../in.gpu.evt' 'evt-filter --step 1 ../in.gpu.evt')

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "$BUILD/examples/ring-trace" ring 4 12 3 1 >/dev/null
    trace2evt ring -o in.evt
    echo '[{"ph":"X","name":"solve","pid":1,"tid":1,"ts":0,"dur":5}]' | gzip >in.json.gz
    sqlite3 in.sqlite ".read '$ROOT/tests/support/nsight-schema.sql'" '.parameter set @steps 9' \
        ".read '$ROOT/tests/tools/nsight-export.sql'" >/dev/null
    gzip -k in.sqlite
    evt2cube -q in.evt -o in.cubex
    evt2paraver -q in.evt -o in.prv
    evt2perfetto -q in.evt -o in.pftrace
    evt-dump -f csv in.evt | xz >in.csv.xz
    tar -czf in.tgz ring
    printf 'main;solve 3\nmain;solve;dot 4\n' >in.folded
    printf 'app 7 1.%s: 1000 cpu-clock:\n\t1234 solve+0x1 (/app)\n\t1200 main+0x2 (/app)\n\n' 1 2 3 >in.perf
    printf '%s\n' 'Kind,Agent_Id,Queue_Id,Thread_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp' \
        'KERNEL_DISPATCH,2,1,7,scale,1,100,200' >in.1_kernel_trace.csv
    stream 'region launch gpu_api; region scale gpu_kernel; 0 enter step; attribute step=1' \
        '1 enter launch; 1 link launch end=from type=launch id=1; 2 leave launch' \
        '20 enter launch; 20 link launch end=from type=launch id=2; 21 leave launch; 40 leave step; location 0 1 gpu' \
        '5 enter scale; 5 link launch end=to type=launch id=1; 9 leave scale' \
        '25 enter scale; 25 link launch end=to type=launch id=2; 30 leave scale' >in.gpu.evt
}

# Each test runs in a folder that is also its TMPDIR, so that whatever is left behind shows.
setup() {
    begin_test
    cp -r "$BATS_FILE_TMPDIR"/{ring,in.*} "$BATS_TEST_TMPDIR"
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    export TMPDIR=$PWD
    JOBS=("${READERS[@]/%/ ../in.evt}" 'trace2evt -j 1 ../ring' 'trace2evt -j 1 ../in.json.gz' 'trace2evt ../in.sqlite.gz')
}

# each FUNCTION ROW...: calls the function with the words of each row. A failure shows the row last.
each() {
    local row words
    for row in "${@:2}"; do
        echo "$row"
        read -ra words <<<"$row"
        "$1" "${words[@]}"
    done
}

# Every name under the folder, and every byte.
contents() {
    find . -mindepth 1 -print -type f -exec cksum {} +
}

# with_earlier_output COMMAND...: leaves its output alone in the folder, as `out`, and sets EARLIER.
with_earlier_output() {
    rm -rf out
    "$@" -q -o out
    EARLIER=$(contents)
}

# onto FILE COMMAND...
onto() {
    "${@:2}" >"$1"
}

needs_injector() {
    ! is_sanitized || skip 'a sanitizer cannot share its allocator with the fault injector'
}

# injecting SETTING COMMAND...: tests/preload/faults.c lists the settings.
injecting() {
    env --default-signal LD_PRELOAD="$BUILD/tests/faults.so" "$@"
}

# evt2paraver takes no other name than NAME.prv, so its failures are tested in its own file.
@test "the table holds every program" {
    same "$(printf '%s\n' "${JOBS[@]%% *}" evt-batch evt-record evt2paraver | sort -u)" "$(basename -s .c "$ROOT"/cmd/*.c | sort)"
}

answers() {
    contains "$("$1" --help)" $'\nExample:\n  '
    [[ $("$1" --version) =~ ^$1\ \(evtools\)\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    fails 2 "$1: unknown or ambiguous option '--nonsense'" "$1" --nonsense
}

@test "--help has an example, --version a number, and a wrong option gives status 2" {
    mapfile -t programs < <(basename -s .c "$ROOT"/cmd/*.c)
    each answers "${programs[@]}"
}

refuses_damage() {
    with_earlier_output "$@" ../in.evt
    fails 1 "cut.evt: byte $((SIZE - 1)): the stream ends without its end mark" "$@" ../cut.evt -o out
    fails 1 'damaged stream: the checksum of a block' "$@" ../changed.evt -o out
    fails 1 "standard input: byte $((SIZE / 2)): " "$@" - -o out < <(head -c $((SIZE / 2)) ../in.evt)
    fails 1 'standard input: byte ' "$@" - -o out < <(cat ../changed.evt)
    same "$(contents)" "$EARLIER"
}

damage() {
    SIZE=$(stat -c %s ../in.evt)
    head -c -1 ../in.evt >../cut.evt
    cp ../in.evt ../changed.evt
    printf changed | dd of=../changed.evt bs=1 seek=$((SIZE - 100)) conv=notrunc status=none
}

@test "a cut or changed stream is refused with its offset, from a file and a pipe, and earlier output stays" {
    damage
    each refuses_damage "${READERS[@]}"
}

prints_nothing() {
    fails 1 'without its end mark' onto printed "$@" - <../cut.evt
    same "$(<printed)" ''
}

@test "no result of a damaged stream is printed" {
    damage
    each prints_nothing "${PRINTERS[@]}"
}

with_closed_stdout() {
    "$@" >&-
}

reports_lost_output() {
    fails 1 'standard output: No space left on device' onto /dev/full "$@"
    fails 1 'standard output: Bad file descriptor' with_closed_stdout "$@"
}

@test "a full or closed stdout is a failure" {
    each reports_lost_output "${PRINTERS[@]/%/ ../in.evt}" 'trace2evt ../ring'
}

keeps_earlier_output() {
    with_earlier_output "$@"
    largest=$(find out -type f -printf '%s\n' | sort -n | tail -1)
    fails 1 'too large' prlimit --fsize=0 "$@" -o out
    fails 1 'too large' prlimit --fsize=$((largest - 1)) "$@" -o out
    same "$(contents)" "$EARLIER"
}

@test "a disk that is full at the first byte or at the last leaves earlier output whole" {
    each keeps_earlier_output "${JOBS[@]}" "${MORE_JOBS[@]}"
}

@test "so does one that fills in the middle of a large OTF2 file" {
    "$BUILD/examples/ring-trace" ../large 2 1000 300 1 >/dev/null
    trace2evt ../large -o ../large.evt
    ASAN_OPTIONS=detect_leaks=0 fails 1 'too large' prlimit --fsize=1000000 evt2otf2 ../large.evt -o out
    same "$(contents)" ''
}

@test "a failed write in a folder names the user's path, and not the hidden one" {
    fails 1 'evt2tau: out/MULTI__TIME/profile.0.0.0: File too large' prlimit --fsize=0 evt2tau -j 1 ../in.evt -o out/
    fails 1 ': out/part-0001.json: File too large' prlimit --fsize=0 evt2chrome --split-size 1M ../in.evt -o out
    # Bats holds descriptors open, so the limit at which libotf2 is the one that fails must be sought.
    said=$(for limit in {4..9}; do prlimit --nofile="$limit" evt2otf2 -j 1 ../in.evt -o "out$limit" 2>&1 || true; done)
    contains "$said" "/thread-0/0.evt')"
    same "$(count_lines evtools- <<<"$said")" 0
}

ends_quietly() {
    local status=0 said
    said=$(env --ignore-signal=PIPE "$@" 2>&1 >&"$unread") || status=$?
    same "$status $said" '141 '
}

@test "a closed pipe ends a program quietly, even if it was started with SIGPIPE ignored" {
    exec {unread}> >(:)
    wait $!
    each ends_quietly "${PRINTERS[@]/%/ -q ../in.evt}" 'trace2evt ../ring'
}

cleans_up() {
    with_earlier_output "$@"
    run -143 injecting SIGNAL_AT_WRITE=15 "$@" -o out
    same "$(contents)" "$EARLIER"
    run -137 injecting SIGNAL_AT_WRITE=9 "$@" -o out
    rm -r .evtools-*.part
    same "$(contents)" "$EARLIER"
}

@test "SIGTERM in mid-write leaves nothing behind, SIGKILL one hidden name, and both the earlier output" {
    needs_injector
    each cleans_up "${JOBS[@]}"
}

@test "the other signals that end a job clean up too, also without -o" {
    needs_injector
    ulimit -c 0
    for name in INT HUP XCPU USR1 USR2; do
        number=$(kill -l "$name")
        run "-$((128 + number))" injecting SIGNAL_AT_WRITE="$number" trace2evt ../in.sqlite.gz
        same "$(contents)" ''
    done
}

survives_exhaustion() {
    rm -rf out
    count=$(injecting COUNT_ALLOCATIONS=1 "$@" -q -o out 2>&1)
    EARLIER=$(contents)
    for eighths in 1 3 5 7; do
        fails 1 emory injecting FAIL_ALLOCATIONS_FROM=$((count * eighths / 8)) "$@" -q -o out
    done
    same "$(contents)" "$EARLIER"
}

@test "exhausted memory gives status 1 and a message, and leaves only the earlier output" {
    needs_injector
    each survives_exhaustion "${JOBS[@]}" "${MORE_JOBS[@]}"
}

# answers_rightly_or_not_at_all LIBRARY COMMAND...: fails up to 30 of that library's allocations, one in each run.
answers_rightly_or_not_at_all() {
    local count status
    rm -f out
    count=$(injecting ALLOCATIONS_OF="$1" COUNT_ALLOCATIONS=1 "${@:2}" -q -j 1 -o out 2>&1)
    mv out ../whole
    ((count > 0))
    for ((n = count; n > 0; n -= count / 30 + 1)); do
        status=0
        injecting ALLOCATIONS_OF="$1" FAIL_ALLOCATION=$n "${@:2}" -q -j 1 -o out 2>../said || status=$?
        if ((status == 0)); then cmp out ../whole && rm out; else same "$status $(grep -c emory ../said)" '1 1'; fi
        same "$(contents)" ''
    done
}

@test "a library's failed allocation passes neither for an answer nor for damage" {
    needs_injector
    {
        echo '1{60{1:2 2"COMPUTE AGENT [3] QUEUE [0] (GPU)"}}'
        printf '1{8:%s 11{9:1 11:2 22"kernel_dispatch" 23"scale"}} 1{8:%s 11{9:2 11:2}}\n' 1 2 3 4 5 6
    } | text2protobuf >../amd.pftrace
    each answers_rightly_or_not_at_all 'libc. evt-filter --region MPI_.* ../in.evt' 'libc. trace2evt ../amd.pftrace' \
        'libarchive evt2cube ../in.evt' 'libarchive trace2evt ../in.cubex' 'libarchive trace2evt ../in.tgz'
}

# With SIGSEGV ignored, a program sets no handler that could take a crash for exhausted memory.
@test "libarchive does not crash when it has no memory to open a file" {
    needs_injector
    ulimit -c 0
    for n in {1..8}; do
        for file in ../in.{csv.xz,cubex,tgz}; do
            fails 1 emory injecting ALLOCATIONS_OF=libarchive FAIL_ALLOCATION="$n" env --ignore-signal=SEGV trace2evt "$file"
        done
    done
}

@test "call sites are not left without their names when libdw runs out of memory" {
    needs_injector
    echo 'int main(void) { return 0; }' >../app.c
    cc -g -o ../app ../app.c
    app=$(realpath ../app)
    printf -v site '%s+0x%x' "$app" $((0x$(nm "$app" | awk '$3 == "main" { print $1 }') + 1))
    stream "metadata recorded app; metadata module.$(stat -c %s.%Y "$app"):$app $app" \
        "region solve user a.c app $site; 0 enter solve; 1 leave solve" >../sites.evt
    evt-merge ../sites.evt | grep -a 'main at app.c:1' >/dev/null
    each answers_rightly_or_not_at_all 'libdw evt-merge ../sites.evt' 'libelf evt-merge ../sites.evt'
}

@test "an OTF2 archive does not lose its creator when libotf2 has no memory to copy it" {
    needs_injector
    evt2otf2 -q ../in.evt -o ../own
    creator=$(tr '\0' '\n' <../own/traces.otf2 | grep -ao 'evt.* [0-9.]*$')
    trace2evt ../own | grep -aF "$creator" >/dev/null
    ALLOCATION_SIZE=$((${#creator} + 1)) answers_rightly_or_not_at_all '' trace2evt ../own
}

@test "once the output is in place, exhausted memory does not turn the status into a failure" {
    needs_injector
    count=$(injecting COUNT_ALLOCATIONS=1 evt-metrics -q ../in.evt -o ../whole 2>&1)
    fails 0 'out of memory' injecting FAIL_ALLOCATIONS_FROM="$count" evt-metrics -q ../in.evt -o out
    cmp out ../whole
}

# The libraries' own crashes come among the first allocations.
survives_each_failure() {
    local status
    for ((n = 1; n < 130; n++)); do
        status=0
        injecting FAIL_ALLOCATION=$n "$@" -q -o out 2>../said || status=$?
        ((status == 0)) || same "$status $(grep -c emory ../said)" '1 1'
        same "$(find . -name '.evtools-*')" ''
    done
}

@test "nor does it crash a program, in regcomp or in libotf2's reading of properties" {
    needs_injector
    survives_each_failure evt-filter --region '^(MPI_[A-Z]\w{2,5}|x+)*(a|b)?$' ../in.evt
    stream 'flags unaligned; 0 enter a; 1 leave a' | evt2otf2 -q -o ../with-property
    survives_each_failure trace2evt -j 1 ../with-property
}

@test "a crash with another cause stays one" {
    needs_injector
    ulimit -c 0
    run -139 injecting SIGNAL_AT_WRITE=11 evt-match ../in.evt -o out
}

needs_room() {
    TMPDIR=$PWD/missing fails 1 "$PWD/missing" "$@" < <(cat ../threads.evt)
    fails 1 'temporary file: File too large' prlimit --fsize=1000 "$@" < <(cat ../threads.evt)
    same "$(contents)" ''
}

@test "a missing or full TMPDIR is named by the programs that spill" {
    awk 'BEGIN { for (i = 0; i < 200000; i++) print i, "send world peer=1 bytes=" i * 7919 % 100003 }' |
        script2evt >../threads.evt
    each needs_room evt-match 'evt-merge -' 'evt-dump --sort time' 'evt-comm --view time' evt-waits evt2chrome \
        evt2perfetto 'trace2evt ../in.sqlite.gz'
}

keeps_its_input() {
    fails 2 'in.evt is the input, and is not replaced' "$@" ../in.evt -o ../work/../in.evt
}

@test "-o does not replace the input, a part of it, or a read-only file" {
    each keeps_its_input "${READERS[@]}" trace2evt
    # shellcheck disable=SC2094
    fails 2 'is the input' evt-metrics -o ../in.evt <../in.evt
    fails 2 'is the input' evt-diff --force --noise ../in.evt - ../ring -o ../in.evt </dev/null
    fails 2 'belongs to the input ../ring,' trace2evt ../ring -o ../ring/traces.otf2
    fails 2 'belongs to the input' trace2evt ../ring/traces.otf2 -o ../ring/traces.def
    fails 2 'belongs to the input' trace2evt ../ring/traces.otf2 -o ../ring/traces/0.evt
    trace2evt ../ring -o ../ring/all.evt
    trace2evt ../ring -o ../ring/all.evt
    chmod a-w ../ring/all.evt
    [[ -w ../ring/all.evt ]] || fails 1 'all.evt: Permission denied' evt-match ../in.evt -o ../ring/all.evt
}

@test "only a stream replaces a stream, unless --force is given" {
    cp ../in.evt other.evt
    for program in evt-metrics evt-report evt2perfetto 'evt-cct -f csv'; do
        read -ra words <<<"$program"
        fails 2 'other.evt is a stream, and is not replaced' "${words[@]}" ../in.evt -o other.evt
    done
    cmp ../in.evt other.evt
    evt-match ../in.evt -o other.evt
    evt-cct ../in.evt -o other.evt
    evt-metrics --force ../in.evt -o other.evt
    same "$(<other.evt)" "$(evt-metrics ../in.evt)"
}

@test "-o with a descriptor's name appends where the shell does" {
    echo first >log
    evt-metrics -f csv ../in.evt -o /dev/fd/5 5>>log
    same "$(<log)" "first"$'\n'"$(evt-metrics -f csv ../in.evt)"
}

@test "with stderr closed, no message lands in a file" {
    mkdir root && cp ../in.evt root
    evt-batch -v root -o out --settle 0 2>&-
    ls out/in.evt-*/report.html
    run -1 grep -r evt-batch: out
}

@test "a batch reports a full disk and exhausted memory, and the next one finishes the work" {
    needs_injector
    mkdir root && cp ../in.evt root
    fails 1 'history.sqlite' prlimit --fsize=1000 evt-batch root -o out --settle 0
    fails 1 emory injecting FAIL_ALLOCATIONS_FROM=200 evt-batch root -o out --settle 0
    evt-batch root -o out --settle 0
    same "$(sqlite3 out/history.sqlite 'SELECT count(*), count(error) FROM runs')" '1|0'
    ls out/in.evt-*/report.html
    same "$(find . -name '.evtools-*')" ''
}

@test "a Nsight export with a pending log is refused, and nothing is written beside it" {
    cp ../in.sqlite live.sqlite
    sqlite3 live.sqlite 'PRAGMA journal_mode = WAL' 'DELETE FROM NVTX_EVENTS' \
        '.system cp live.sqlite a.sqlite; cp live.sqlite-wal a.sqlite-wal' >/dev/null
    before=$(contents)
    fails 1 'a.sqlite: the database is being written or was left open, as a.sqlite-wal shows' trace2evt a.sqlite
    contains "$(trace2evt -q --salvage a.sqlite | evt-metrics -q)" 'partial'
    trace2evt live.sqlite >/dev/null
    same "$(contents)" "$before"
}
