#!/usr/bin/env bats
load common

# Rank 1 works for 900 us and rank 0 for 100 us; then both meet in a barrier, and rank 0 sends a message.
uneven_run() {
    stream 'communicator world 0 1' \
        'location 0 0; 0 enter work; 100000 leave work; 100000 enter MPI_Barrier' \
        '900000 collective world operation=barrier duration=800000; 900000 leave MPI_Barrier' \
        '900000 enter MPI_Send; 900000 send world peer=1 bytes=8; 901000 leave MPI_Send' \
        'location 1 0; 0 enter work; 900000 leave work; 900000 enter MPI_Barrier' \
        '900000 collective world operation=barrier duration=0; 900000 leave MPI_Barrier' \
        '900000 enter MPI_Recv; 901000 receive world peer=0 bytes=8; 901000 leave MPI_Recv'
}

three_phases() {
    stream 'location 0 0; 0 enter first; 10 leave first; 10 enter middle; 20 leave middle; 20 enter last; 30 leave last'
}

sections() {
    sed -n 's/^<section id="\(.*\)">$/\1/p' | paste -sd ' '
}

unescape() {
    sed "s/<[^>]*>//g; s/&#39;/'/g; s/&#34;/\"/g; s/&#60;/</g; s/&#62;/>/g; s/&#38;/\&/g"
}

# A line for each: "GAIN|KIND|SENTENCE|COMMAND".
findings() {
    sed -n '/<span class="gain"/s/<\/span>\|<\/p>/|/gp' | unescape
}

@test "findings are ranked by the time to gain, each with its command" {
    uneven_run >uneven.evt
    same "$(evt-report uneven.evt | findings)" "\
400 us|imbalance|Rank 1 does more work than the others, in work: 900 us against a mean of 500 us, over 1 step.|evt-waits --view causes --group site uneven.evt
|hot-region|work takes 1.00 ms itself, 55.5% of the threads' time.|evt-metrics --view calls --region '=work' uneven.evt"
}

@test "a slow period is a finding, and has a section" {
    awk 'BEGIN { for (rank = 0; rank < 2; rank++) { print "location", rank, 0; time = 0
        for (step = 0; step < 200; step++) { slow = step >= 100 ? 2000000 : 1000000
            print time + (rank ? slow : 1000000), "enter MPI_Barrier"; print time += slow, "leave MPI_Barrier" } } }' |
        script2evt | evt-report >page.html
    contains "$(findings <page.html)" '100 ms|slow-period|Rank 1 ran at 50% of its usual speed from'
    contains "$(sections <page.html)" variance
}

@test "without launches idle GPUs have no gain, but stand above the hot regions" {
    stream 'region kernel gpu_kernel' 'location 0 0; 0 enter work; 1000 leave work' \
        'location 0 1; 0 enter work; 1000 leave work' \
        'location 0 2 gpu; 0 enter kernel; 100 leave kernel; 800 enter kernel; 1000 leave kernel' | evt-report >page.html
    same "$(findings <page.html | cut -d '|' -f 1,2 | paste -sd ' ')" '|gpu-idle |hot-region |gpu-work'
    same "$(sections <page.html)" 'findings timeline flame profile time gpu gpu-idle launches kernels'
}

@test "the time that a GPU is recorded as idle is no part of its work" {
    stream 'region rest idle; location 0 1 gpu; 0 enter kernel; 100 leave kernel; 100 enter rest; 1000 leave rest' |
        evt-cct -f evt >profile.evt
    contains "$(evt-report -f text profile.evt)" "kernel takes 100 ns itself, 100.0% of the GPUs' work."
}

@test "sections without data are left out" {
    same "$(uneven_run | evt-report | sections)" 'findings timeline flame profile time efficiency ranks imbalance waits matrix'
    same "$(three_phases | evt-report | sections)" 'findings timeline flame profile time'
    same "$(three_phases | evt-cct -f evt | evt-report | sections)" 'findings flame profile history'
    same "$(stream 'location 0 0' | evt-report | sections)" findings
}

@test "the page says what was repaired, and when the stream is partial" {
    stream 'flags partial; location 0 0; 0 enter a; 5 enter b; 9 leave b; 9 leave c' | evt-report -q >page.html
    contains "$(cat page.html)" 'This trace is partial'
    contains "$(findings <page.html)" '|repaired|Some records were repaired, '
    contains "$(findings <page.html)" '|dropped|Some input was left out, namely leaves without an enter; see evt-info.|evt-info run.evt'
    same "$(three_phases | evt-report | count_lines 'is partial')" 0
}

@test "a finding's command runs as it stands, whatever the names" {
    local name="it's \$(touch ran) <a>.*" file="-my 'run'.evt"
    stream "location 0 0; 0 enter \"$name\"; 70 leave \"$name\"; 70 enter b; 99 leave b" >"./$file"
    for source in "$file" profile.evt; do
        evt-cct -f evt -o profile.evt -- "$file"
        command=$(evt-report -- "$source" | findings | sed -n 1p | cut -d '|' -f 4-)
        same "$(bash -c "$command -f json" | jq -r '.[0] | "\(.region) \(.duration_ns // .exclusive_ns)"')" "$name 70"
    done
    [[ ! -e ran ]]
    contains "$(evt-report --stream-name kept.evt <profile.evt | findings)" "'=b' kept.evt |"
}

@test "the command of a hot region without callees shows its callers" {
    stream '0 enter main; 1 enter solve; 2 enter dot; 90 leave dot; 91 leave solve; 92 leave main' >run.evt
    command=$(evt-report run.evt | findings | sed -n 1p | cut -d '|' -f 4-)
    same "$(bash -c "$command -f json" | pick path)" main/solve/dot
}

@test "the timeline keeps the share of a region that fills no bin" {
    awk 'BEGIN { print "location 0 0"; for (time = 0; time < 1638400; time += 100)
        print time, "enter long;", time + 95, "leave long;", time + 95, "enter brief;", time + 100, "leave brief" }' |
        script2evt | evt-report >page.html
    # 5% of 16,384 cells of 8 slices is 6,554.
    same "$(grep -o 'data-cells="[^"]*' page.html | grep -oE '[a-z]{8}[0-9]*' |
        awk '{ slices += (substr($0, 9) == "" ? 1 : substr($0, 9)) * gsub(/b/, "") } END { print int(slices / 100) }')" 65
}

@test "a pipe, a file and a matched stream give the same findings and pictures" {
    uneven_run >run.evt
    evt-report run.evt -o file.html
    uneven_run | evt-report --stream-name run.evt | cmp - file.html
    same "$(evt-match run.evt | evt-report | findings)" "$(findings <file.html)"
}

@test "100,000 regions on 10,000 ranks stay under 5 MB" {
    awk 'BEGIN { print "communicator world"; for (rank = 0; rank < 10000; rank++) { print "location", rank, 0
        for (i = 0; i < 10; i++) { name = "region_" rank "_" i; start = 1000 * i + rank % 7
            print start, "enter", name ";", start, "send world peer=" (rank * 37 + i * 1009) % 10000, "bytes=8"
            print start + 900, "leave", name } } }' | script2evt | evt-report -q -o page.html
    (($(wc -c <page.html) < 5000000))
    grep -q 'The page holds the first [0-9,]* of 100,000 rows' page.html
    same "$(grep -c data-cells= page.html)" 64
    contains "$(grep data-cells= page.html | unescape)" 'ranks 0–156'
    same "$(count_lines 'too large for the page' page.html)" 0
}

@test "long names that grow when escaped stay under 5 MB" {
    awk 'BEGIN { for (i = 0; i < 1000; i++) tail = tail "<"; print "location 0 0"
        for (i = 0; i < 3000; i++) print 10 * i, "enter", i tail ";", 10 * i + 9, "leave", i tail }' |
        script2evt | evt-report -o page.html
    (($(wc -c <page.html) < 5000000))
    same "$(sections <page.html)" 'findings timeline flame profile time'
}

@test "a damaged stream leaves the old page as it was" {
    uneven_run >run.evt
    head -c -10 run.evt >cut.evt
    echo old >page.html
    fails 1 'cut.evt: byte' evt-report -o page.html cut.evt
    same "$(cat page.html)" old
    fails 1 'No space left' evt-report -o /dev/full run.evt
}
