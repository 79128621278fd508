#!/usr/bin/env bats
# The pages of evt-report and evt-batch, in Chromium. tests/support/report-driver.js has what is done there.
load common

# browse PAGE SCRIPT [FLAG]...: runs the script in the page, and prints all that reaches the browser's console.
browse() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync "--user-data-dir=$PWD/browser" --enable-logging=stderr
        '--window-size=1200,800' --dump-dom "${@:3}")
    ((EUID == 0)) && flags+=(--no-sandbox)
    { cat "$1" && echo '<script>' && cat "$ROOT/tests/support/report-driver.js" && echo "$2</script>"; } >driven.html
    timeout 120 "$CHROMIUM" "${flags[@]}" "file://$PWD/driven.html" 2>&1 >/dev/null |
        sed -n 's/^[^ ]*:CONSOLE[^ ]* "\(.*\)", source: .*/\1/p'
}

need_browser() {
    CHROMIUM=$(command -v "${CHROMIUM:-chromium}") || skip 'chromium is not on PATH, and CHROMIUM does not name it'
}

# Its columns sort differently as numbers than as the text that shows them.
three_phases() {
    stream 'location 0 0; 0 enter first; 1000000 leave first; 1000000 enter first; 4000000 leave first' \
        '4000000 enter middle; 4100000 leave middle; 4100000 enter middle; 4200000 leave middle' \
        '4200000 enter middle; 4800000 leave middle; 4800000 enter last; 8000000 leave last'
}

# Rank 0 sends a message from 100 us to 300 us, which rank 1 receives from 200 us to 500 us.
two_ranks() {
    stream 'communicator world 0 1' \
        'location 0 0; 0 enter work; 100000 leave work; 100000 enter MPI_Send; 100000 send world peer=1 bytes=2048' \
        '300000 leave MPI_Send; 300000 enter MPI_Barrier; 900000 leave MPI_Barrier' \
        'location 1 0; 0 enter work; 190000 leave work; 200000 enter MPI_Recv; 500000 receive world peer=0 bytes=2048' \
        '500000 leave MPI_Recv; 510000 enter MPI_Barrier; 900000 leave MPI_Barrier'
}

@test "tables sort and pictures zoom, with nothing else on the console" {
    need_browser
    three_phases | evt-report -o page.html
    same "$(browse page.html 'sortProfile(); zoomTimeline(); zoomFlame();')" "\
calls: middle first last
calls: last first middle
region: first last middle
exclusive: first last middle
whole: first last false
dragged: last last true
reset: first last false
buttons: first middle true
evt-filter --time 1000000ns:5000000ns run.evt | evt2perfetto -o window.pftrace
flame: 370 927"
}

@test "hostile names stay text" {
    need_browser
    local name="</script></title>]]><img src=x onerror=console.log('ran')><marquee>&amp;"
    stream "location 0 0; 0 enter \"$name\"; 9000 leave \"$name\"" | evt-report --title "\"$name" -o page.html
    same "$(browse page.html 'listNames();')" "\
elements: 0
requests: 0
h1: \"$name
.findings b: $name
.legend li: $name
.tip div: $name
#profile td: $name"
}

@test "the timeline shows single calls and their messages by keyboard, and a region has one colour" {
    need_browser
    two_ranks | evt-report -q -o page.html
    same "$(browse page.html 'stepThroughCalls(); compareColours();')" "\
MPI_Send | 200 us on rank 0, from 100.0 us | sends 2.00 KiB to rank 1
arrows: true
MPI_Recv | 300 us on rank 1, from 200.0 us | receives 2.00 KiB from rank 0
The page holds every call
copies: evt-filter --time 200000ns:500000ns run.evt | evt2perfetto -o window.pftrace
colours of each: 1 1 1 1 in all: 4"
}

@test "a call's tip leaves out the messages of its callees" {
    need_browser
    stream 'communicator world 0 1; location 0 0; 0 enter main; 1000 enter MPI_Send; 1000 send world peer=1 bytes=8' \
        '2000 leave MPI_Send; 3000 send world peer=1 bytes=16; 9000 leave main' \
        'location 1 0; 4000 enter MPI_Recv; 5000 receive world peer=0 bytes=8; 6000 receive world peer=0 bytes=16' \
        '7000 leave MPI_Recv' | evt-report -q -o page.html
    same "$(browse page.html "press('#timeline canvas', 'ArrowDown', 'n'); say(tip('timeline'));")" \
        'main | 9.00 us on rank 0, from 0.000 us | sends 16 B to rank 1'
}

@test "the timeline's command hands its window to Perfetto's importer" {
    need_browser
    command -v "${PERFETTO_SQL:=perfetto-sql}" >/dev/null || skip "no perfetto-sql on PATH, and no \$PERFETTO_SQL"
    two_ranks >run.evt
    evt-report -q run.evt -o page.html
    browse page.html "press('#timeline canvas', 'ArrowDown', 'ArrowDown', 'n', 'n', 'Enter', ']');
        say(one('#timeline .command').textContent);" >window.sh
    bash -e window.sh
    same "$("$PERFETTO_SQL" window.pftrace 'select name, dur from slice' | tail -n +2 | xargs)" 'MPI_Recv 300000'
}

@test "among 512 ranks the busiest is named, and the matrix and the timeline zoom to single ones" {
    need_browser
    awk 'BEGIN { print "communicator world"; for (rank = 0; rank < 512; rank++) { end = rank == 300 ? 9000 : 5000
        print "location", rank, 0, "; 0 enter work;", end, "leave work;", end, "enter MPI_Send"
        print end, "send world peer=" (rank + 1) % 512, "bytes=" rank "; 9500 leave MPI_Send" } }' |
        script2evt | evt-report -q -o page.html
    same "$(browse page.html 'exploreManyRanks();')" "\
The busiest is rank 300, with 9.00 us outside MPI. The least busy is rank 511, with 5.00 us. 512
Each cell sums 4 by 4 ranks. Zoom in for more.
Each cell is one pair of ranks. rank 240 to rank 241 | 1 message, 240 B
work | 5.00 us on rank 254, from 0.000 us
evt-filter --rank 254-257 run.evt | evt2perfetto -o window.pftrace
Calls, and inclusive and exclusive times, are sums over all ranks, and can exceed the length of the run."
}

@test "a table that was cut sorts rightly, and a search finds rows and frames that are too narrow to see" {
    need_browser
    awk 'BEGIN { for (i = 0; i < 2000; i++) print time + 0, "enter region_" i ";", time += 1000 + i, "leave region_" i
        for (i = 0; i < 100; i++) print time, "enter often;", time += 5, "leave often" }' | script2evt | evt-report -o page.html
    same "$(browse page.html 'sortCutTable(); searchFlame();')" "\
listed at first: false most calls: often shown: 10
found: region_1999
flame: 0 927 often
by keys: region_1998"
}

@test "two GPUs of one process, steps and long kernel names fit a wide dark page, and blanks in names show" {
    need_browser
    local kernel
    kernel=gemm$(printf '<float>%.0s' {1..30})
    stream "region $kernel gpu_kernel; region cudaLaunchKernel gpu_api; location 0 0; 0 iteration step number=7" \
        '10 enter "two  blanks "; 20 enter cudaLaunchKernel; 20 link - type=launch end=from id=1; 30 leave cudaLaunchKernel' \
        '40 leave "two  blanks "; 900 iteration step number=7 ends=1' \
        "location 0 1 gpu device=0; 50 enter $kernel; 50 link - type=launch end=to id=1; 300 leave $kernel" \
        "location 0 2 gpu device=1; 100 enter $kernel; 200 leave $kernel; 700 enter $kernel; 800 leave $kernel" |
        evt-report -q -o page.html
    same "$(browse page.html 'inspectGpus();' --window-size=1920,1080 --blink-settings=preferredColorScheme=0)" "\
devices: 0 1 steps: 7
too wide: 0
name: 214 true
marked blanks: 2 1
paper: rgb(27, 32, 38)"
}

@test "the batch index fits 1280 px with long names, says what went wrong, and draws the trend" {
    need_browser
    local folder
    folder=root/$(printf 'campaign%.0s' {1..25})
    mkdir -p "$folder"
    for run in 1 2 3 4; do
        stream "location 0 0; 0 enter $folder; $((run < 4 ? 1000 : 1500))000 leave $folder" >"$folder/$run.evt"
        ((run < 3)) || evt-batch -q root -o out --settle 0 --to chrome,otf2,perfetto,sqlite,tau || (($? == 3 && run == 4))
    done
    echo '[{"ph":"X","name":"a","ts":oops' >"$folder/<img src=x>.json"
    fails 1 '1 of 5 traces failed' evt-batch root -o out --settle 0
    # The page forbids all scripts, the driver too.
    grep -v Content-Security-Policy out/index.html >index.html
    same "$(browse index.html 'inspectIndex();' --window-size=1280,800 --blink-settings=preferredColorScheme=0)" "\
too wide: false elements: 0
1 regressed, 1 failed, 3 unjudged
leads with: +50.0% regressed
trend: 4 highest: 4
colours: rgb(255, 255, 255) rgb(255, 138, 128)"
}

@test "a page that cannot hold all calls keeps the longest, says so, and stays under 5 MB" {
    shape-stream usual 1400000 1 | evt-report -q -o page.html
    (($(wc -c <page.html) > 3500000 && $(wc -c <page.html) < 5000000))
    grep -q 'The page holds the [0-9,]* longest of [0-9,]* calls, down to .*evt-view.*Perfetto' page.html
}

@test "a caution appears once, and the page links to its index" {
    awk 'BEGIN { print "location 0 0"; for (step = 0; step < 10; step++) print step "0000 enter MPI_Barrier;", step "1000 leave MPI_Barrier"
        print "900000 enter MPI_Finalize; 900000 leave MPI_Finalize" }' | script2evt | evt-report -q --index '../"all".html' -o page.html
    same "$(count_lines 'coverage is low' <page.html)" 1
    grep -q '<a class="index" href="../&#34;all&#34;.html">All runs</a>' page.html
}
