#!/usr/bin/env bats
# libevt as it is installed: its names, its headers and its examples.
load common

setup_file() {
    export INSTALLED=$BATS_FILE_TMPDIR/prefix
    export PKG_CONFIG_PATH=$INSTALLED/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    export EXAMPLES=$INSTALLED/share/doc/evtools/examples
    env -u MAKEFLAGS -u MAKELEVEL make -s -C "$ROOT" BUILD="$BUILD" -o all install PREFIX="$INSTALLED"
}

# compile COMPILER ARGUMENT...: against the shared library.
compile() {
    # shellcheck disable=SC2046,SC2086 # these are lists of flags
    "$1" -Wall -Wextra -Wpedantic -Werror $CFLAGS "${@:2}" $(pkg-config --cflags --libs evt)
}

slow_run() {
    stream 'location 3 0; 0 enter main; 10 enter slow; 1000000 leave main; 2500010 leave slow; 2500010 enter x; 2500020 leave x'
}

@test "the example reader works from C and from C++, and refuses a stream that is cut short" {
    compile cc -std=c99 -o from-c "$EXAMPLES/slow-calls.c"
    compile c++ -std=c++11 -o from-c++ -x c++ "$EXAMPLES/slow-calls.c" -x none
    slow_run >run.evt
    same "$(./from-c <run.evt)" 'rank 3: slow took 2.500 ms'
    same "$(./from-c++ run.evt)" 'rank 3: slow took 2.500 ms'
    head -c -9 run.evt >cut.evt
    fails 1 'cut.evt: byte' ./from-c cut.evt
    fails 1 'missing.evt: No such file' ./from-c missing.evt
}

@test "the example filter changes only what it should, and does not pass a damaged stream off as whole" {
    compile cc -o drop "$EXAMPLES/drop-attribute.c"
    local sample=$ROOT/tests/streams/version-1.evt
    same "$(./drop threads <"$sample" | evt-dump -q -f csv)" "$(evt-dump -q -f csv "$sample" | grep -v ,attribute,threads,)"
    head -c -9 "$sample" >cut.evt
    run -1 --separate-stderr bash -c './drop threads <cut.evt >out.evt'
    fails 1 out.evt evt-info out.evt
}

@test "both libraries export only evt_ names, and the headers define only EVT_ macros" {
    nm -g --defined-only "$INSTALLED/lib/libevt.a" | awk 'NF == 3 { print $3 }' | sort >static
    nm -D --defined-only "$INSTALLED/lib/libevt.so" | awk '{ print $3 }' | sort >shared
    grep -qx evt_open shared
    diff static shared
    same "$(cut -c 1-4 shared | uniq)" evt_
    printf '#include <%s.h>\n' stdbool stdint string | cc -E -dM - | sort >system
    echo '#include <evt.h>' | cc -E -dM -I "$INSTALLED/include/evtools" - | sort >all
    same "$(comm -13 system all | cut -c 9-12 | uniq)" EVT_
}

@test "a user's own hash_bytes does no harm, with either library" {
    echo 'unsigned long hash_bytes(void) { return 1; } int memory_zeroed, evt_read;' >own.c
    compile cc -o shared "$EXAMPLES/slow-calls.c" own.c
    # shellcheck disable=SC2046,SC2086 # these are lists of flags
    cc $CFLAGS -o static "$EXAMPLES/slow-calls.c" own.c "$INSTALLED/lib/libevt.a" -Wl,--as-needed \
        $(pkg-config --cflags --static --libs evt)
    [[ $(ldd static) != *libevt* ]]
    same "$(slow_run | ./shared)" 'rank 3: slow took 2.500 ms'
    same "$(slow_run | ./static)" 'rank 3: slow took 2.500 ms'
}

@test "a program writes a stream from nothing, and its mistakes leave no file" {
    cat >write.c <<'END'
#include <evt.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct evt_stream *output = evt_create("out.evt", NULL, "write");
    struct evt_event event = {.kind = EVT_ENTER, .time = 10};
    event.location = evt_new_location(output, &(struct evt_location){.rank = 2});
    event.subject = evt_new_region(output, &(struct evt_region){.name = "work"});
    evt_put(output, &event);
    event.kind = EVT_LEAVE;
    event.time = atoi(argv[1]);
    event.subject += argc > 2;
    evt_put(output, &event);
    bool done = evt_finish(output);
    if (!done)
        fputs(evt_error(output), stderr);
    evt_close(output);
    return !done;
}
END
    compile cc -o write write.c
    fails 1 'time runs backwards' ./write 5
    fails 1 'the event at 15 ns has a subject that is not defined' ./write 15 wrong
    fails 1 'out.evt: File too large' env --ignore-signal=XFSZ prlimit --fsize=10 ./write 15
    if ! is_sanitized; then
        ulimit -c 0
        count=$(LD_PRELOAD=$BUILD/tests/faults.so COUNT_ALLOCATIONS=1 ./write 15 2>&1)
        rm out.evt
        fails 134 'libevt: out of memory' env LD_PRELOAD="$BUILD/tests/faults.so" FAIL_ALLOCATIONS_FROM=$((count * 3 / 4)) ./write 15
    fi
    same "$(find . -name out.evt -o -name '.evtools-*')" ''
    ./write 15
    same "$(evt-dump -f json out.evt | pick 'rank time_ns kind name')" '2 10 enter work, 2 15 leave work'
}
