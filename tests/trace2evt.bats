#!/usr/bin/env bats
# What trace2evt does for every format: detection, near misses, renaming and shards.
load common

# trace RANK...: a CSV trace with one call on each rank.
trace() {
    local rank
    echo 'Timestamp (ns),Event Type,Name,Process'
    for rank; do
        printf '%s\n' "1,Enter,\"add, op_id = $rank\",$rank" "5,Leave,\"add, op_id = $rank\",$rank"
    done
}

ranks() {
    trace2evt "$@" | evt-dump -f json | jq -r 'map(.rank) | unique | join(" ")'
}

regions() {
    trace2evt "$@" | evt-metrics -f json | jq -r 'map("\(.region): \(.calls)") | sort | join("|")'
}

fingerprint() {
    trace2evt "$@" | evt-info --view metadata -f csv | grep shard.trace
}

@test "the format comes from the content of a file, a folder, a pipe or stdin" {
    mkdir run
    trace 1 >run/a.json
    trace 2 | gzip >run/b
    echo notes >run/README
    same "$(ranks run)" '1 2'
    same "$(ranks <run/b)" 2
    same "$(ranks <(trace 3) - <run/b)" '2 3'
    contains "$(trace2evt run | evt-info)" '--from csv'
}

@test "inputs that are not one run are refused" {
    trace 0 >a.csv
    echo 'Start (ns),Duration (ns),Name,Pid,Tid' >b.csv
    fails 1 'a.csv is csv, but b.csv is nsight-csv' trace2evt a.csv b.csv
    fails 1 'choose with --from' trace2evt .
    same "$(ranks --from csv .)" 0
    fails 1 'a.csv and ./a.csv are the same input' trace2evt a.csv ./a.csv
    fails 1 'b.csv: line 1: the file has no header with the columns Timestamp' trace2evt --from csv b.csv
    fails 1 'gone.csv: No such file' trace2evt gone.csv
    fails 2 'is not one of the formats' trace2evt --from cvs a.csv
    fails 2 '--kinds does not apply to csv' trace2evt --kinds nvtx a.csv
}

@test "a rank's empty file is not passed over" {
    trace 0 >rank0.csv
    : >rank12.csv
    fails 1 'rank12.csv: byte 0: this file is named like the others, but it is empty' trace2evt .
    fails 1 'rank12.csv: this is empty' trace2evt rank*.csv
    same "$(ranks --salvage rank*.csv 2>.said)" 0
    contains "$(<.said)" partial
}

@test "cut gzip is refused and leaves no output, or is salvaged" {
    csv-trace pipit 5000 1 | gzip | head -c 20000 >a.gz || true
    fails 1 'a.gz: byte 20000: the gzip data is cut short' trace2evt -o a.evt a.gz
    [[ ! -e a.evt ]]
    same "$(ranks --salvage a.gz 2>/dev/null)" '0 1 2 3 4 5 6 7'
}

@test "near misses are named, with the way forward" {
    local name content advice
    while IFS='|' read -r name content advice; do
        printf '%b' "$content" >"$name"
        fails 1 "$advice" trace2evt "$name"
    done <<'CASES'
a|NVIDIA Tegra Profiler Report 2024|nsys export --type sqlite
a.qdrep|x|nsys export --type sqlite
a|Time (%),Total Time (ns),Instances,Name\n|summary report
a|Name,Projected Start (ns),Projected Duration (ns)\n|cuda_gpu_trace
a|SQLite format 3\0|not one of Nsight Systems
a.otf|1:1\n|OTF 1
a|BZh9|bzip2 -dc
a|\xff\xfeT\0|iconv -f UTF-16
a|Timestamp (ns),Name\n|it needs Timestamp (ns), Event Type and Name
0.def|\x03B\x01\0|one of the files of an OTF2 archive
a|Data for MPI rank 0 of 4|TRACE_ALL_EVENTS
a.ppk|x|paraprof --dump
a|{"data": [], "column_metadata": []}|output.format=cali
a|[]|a: this is an empty JSON array
a|\nhello\n|a: byte 0: this is not a trace in any known format
CASES
    trace 0 | trace2evt -o a.evt
    fails 1 'a.evt: this is an evt stream already' trace2evt a.evt
    fails 1 'standard input: this is empty' trace2evt </dev/null
}

@test "a folder says what it holds instead of a trace" {
    mkdir -p job/perf_data.today report nothing
    echo x | tee job/perf_data.today/header.0 >report/run.nsys-rep
    fails 1 perf2tau trace2evt job
    fails 1 perf2tau trace2evt job/perf_data.today
    fails 1 'report/run.nsys-rep: this is a Nsight Systems report' trace2evt report
    fails 1 'nothing: no trace or profile' trace2evt nothing
}

@test "rename rules fold names, in turn" {
    trace 1 22 >a.csv
    same "$(regions --rename 's/, op_id = [0-9]+//' a.csv)" 'add: 2'
    same "$(regions --rename 's|^(a)(d+),.*|\2\|\1 [&]|' --rename 's/[0-9]|, op_id = //g' a.csv)" 'dd|a [add]: 2'
    same "$(regions --rename 's/,.*//' --rename 's/x*/-/g' a.csv | cut -c 1-6)" '-a-d-d'
    fails 2 'expected s/PATTERN/REPLACEMENT/' trace2evt --rename 'a=b' a.csv
    fails 2 '--rename s/(//' trace2evt --rename 's/(//' a.csv
    fails 2 'names a group that the pattern lacks' trace2evt --rename 's/a/\1/' a.csv
}

@test "shards share the ranks" {
    trace 0 1 2 3 4 >a.csv
    same "$(ranks --shard 0/2 a.csv)" '0 2 4'
    same "$(ranks --shard 1/2 a.csv)" '1 3'
    same "$(ranks --shard 8/9 a.csv)" ''
    fails 2 'there is no shard 2 of 2' trace2evt --shard 2/2 a.csv
    fails 2 'expected K/N' trace2evt --shard 2 a.csv
}

@test "a shard finds its number under Slurm and mpirun" {
    trace 0 1 2 >a.csv
    unset "${!SLURM_@}" "${!OMPI_@}" "${!PMI_@}"
    fails 2 'auto works only in' trace2evt --shard auto a.csv
    same "$(OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3 ranks --shard auto a.csv)" 1
    same "$(PMI_RANK=0 PMI_SIZE=2 ranks --shard auto a.csv)" '0 2'
    export SLURM_ARRAY_TASK_ID=30 SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_STEP=10
    same "$(SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 ranks --shard auto a.csv)" 2
    same "$(SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 ranks --shard auto a.csv)" 1
    SLURM_ARRAY_TASK_MIN=30 SLURM_ARRAY_TASK_COUNT=1 fails 2 'has only one task' trace2evt --shard auto a.csv
    SLURM_ARRAY_TASK_MAX=70 fails 2 'has gaps' trace2evt --shard auto a.csv
}

@test "the fingerprint follows the content, not the path" {
    mkdir here
    trace 0 1 >here/a.csv
    cp -r here there
    trace2evt --shard 0/2 -o there/0.evt there
    same "$(fingerprint --shard 1/2 there)" "$(fingerprint --shard 0/2 here)"
    trace 0 2 >there/a.csv
    [[ $(fingerprint --shard 1/2 there) != "$(fingerprint --shard 0/2 here)" ]]
}
