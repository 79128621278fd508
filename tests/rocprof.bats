#!/usr/bin/env bats
# AMD's formats: rocprofv3's CSV files and databases, and RPD.
load common
load support/readers

API=Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp
KERNEL=Kind,Agent_Id,Queue_Id,Stream_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp
COPY=Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp

# lines FILE LINE...
lines() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# process PREFIX PID: a step that launches a kernel through HSA, and copies its result.
process() {
    lines "$1_marker_api_trace.csv" $API "MARKER_CORE_API,ProfilerStep#7,$2,$2,1,101000,120000" \
        "MARKER_CORE_API,\"here, now\",$2,$2,6,119000,119000"
    lines "$1_hip_api_trace.csv" $API "HIP_RUNTIME_API,hipLaunchKernel,$2,$2,2,102000,105000" \
        "HIP_RUNTIME_API,hipMemcpy,$2,$2,4,106000,118000"
    lines "$1_hsa_api_trace.csv" $API "HSA_CORE_API,hsa_signal_store_screlease,$2,$2,3,103000,104000"
    lines "$1_kernel_trace.csv" "$KERNEL,Grid_Size_X,Grid_Size_Y,Grid_Size_Z,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z" \
        'KERNEL_DISPATCH,"Agent 2",1,0,"gemm(int, int)",3,105000,115000,1000,1,1,256,1,1'
    lines "$1_memory_copy_trace.csv" $COPY 'MEMORY_COPY,MEMORY_COPY_DEVICE_TO_HOST,0,"Agent 2","Agent 0",4,115000,117000'
    lines "$1_agent_info.csv" Logical_Node_Id,Agent_Type,Product_Name 0,CPU,Processor 2,GPU,Accelerator
    lines "$1_kernel_stats.csv" Name,Calls,TotalDurationNs gemm,1,10000
}

# rocpd FILE PID HOST ENVIRONMENT SQL...
rocpd() {
    sqlite3 -bail "$1" 'PRAGMA page_size = 512' ".read '$ROOT/tests/support/rocpd-schema.sql'" \
        "INSERT INTO rocpd_info_node_U VALUES (1, '$3');
         INSERT INTO rocpd_info_process_U VALUES (1, 1, $2, '/bin/train --key hidden', '$4');
         INSERT INTO rocpd_info_thread_U VALUES (1, $2, NULL)" "${@:5}"
}

# allreduces ZERO WORK: four steps of a kernel that takes so many microseconds, and then one of RCCL.
allreduces() {
    for step in 0 1 2 3; do
        local start=$(($1 + step * 10000000)) id=$((2 * step + 1)) launch=$(($1 - 9000 + step * 2000))
        echo "INSERT INTO rocpd_event_U VALUES ($id, 1, $id, NULL), ($id + 1, 1, $id + 1, NULL);
              INSERT INTO rocpd_region_U VALUES (1, 1, $launch, $launch + 500, 3, $id), (1, 1, $launch + 1000, $launch + 1500, 3, $id + 1);
              INSERT INTO rocpd_kernel_dispatch_U VALUES (1, 2, 0, $start, $start + $2 * 1000, 1, $id),
                  (1, 2, 0, $start + $2 * 1000, $start + 10000000, 2, $id + 1);"
    done
}

rpd() {
    sqlite3 -bail "$1" 'PRAGMA page_size = 512' 'CREATE TABLE rocpd_string (id INTEGER PRIMARY KEY, string);
        CREATE TABLE rocpd_api (id INTEGER PRIMARY KEY, pid, tid, start, "end", apiName_id, args_id);
        CREATE TABLE rocpd_op (id INTEGER PRIMARY KEY, gpuId, queueId, start, "end", description_id, opType_id);
        CREATE TABLE rocpd_api_ops (api_id, op_id); CREATE TABLE rocpd_copyapi (api_ptr_id, size)' \
        "INSERT INTO rocpd_string VALUES (1, ''), (2, 'hipLaunchKernel'), (3, 'hipMemcpy'), (4, 'UserMarker'), (5, 'solve'),
            (6, 'gemm'), (7, 'KernelExecution'), (8, 'CopyHostToDevice');
         INSERT INTO rocpd_api VALUES (1, 10, 10, 1000, 9000, 4, 5), (2, 10, 10, 2000, 3000, 2, 1), (4294967298, 20, 20, 2000, 7000, 3, 1);
         INSERT INTO rocpd_op VALUES (1, 2, 0, 4000, 6000, 6, 7), (4294967297, 3, 0, 3000, 6000, 1, 8);
         INSERT INTO rocpd_api_ops VALUES (4294967298, 4294967297), (2, 1); INSERT INTO rocpd_copyapi VALUES (4294967298, 64)" "${@:2}"
}

# Each stream's number of linked launches, and the longest delay from the end of one to its work.
launched() {
    trace2evt -q "$@" | evt-metrics --view launches -f json | pick 'launches max_delay_ns'
}

info() {
    trace2evt -q "${@:2}" | evt-info -f json | jq -r --arg key "$1" '.[] | select(.key == $key) | .value'
}

@test "CSV: the files of a prefix are one process, with its launches, steps and devices" {
    process out/50 50
    same "$(calls out)" 'ProfilerStep|0|0|19 hipLaunchKernel|1|1|4 hsa_signal_store_screlease|2|2|3 hipMemcpy|1|5|17 gemm(int, int)|0|4|14 MEMORY_COPY_DEVICE_TO_HOST|0|14|16'
    same "$(launched out/50_*.csv)" '2 1000'
    same "$(trace2evt out | evt-metrics --view steps -f json | pick 'step gpu_calls gpu_ns')" '7 2 12000'
    dump=$(trace2evt out/50_{kernel,marker_api}_trace.csv | evt-dump -f csv)
    same "$(ask out/50_kernel_trace.csv 'SELECT name FROM locations')" 'Accelerator (2) stream 0'
    contains "$dump" '[4,1,1]'
    contains "$dump" 'instant,"here, now"'
}

@test "CSV: old columns, untimed work, counters and allocations" {
    lines 1_kernel_trace.csv Kind,Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp K,1,5,gemm,1000,9000 K,1,5,gemm,0,0
    lines 1_counter_collection.csv Agent_Id,Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp 1,gemm,SQ_WAVES,1000,9000
    lines 1_memory_allocation_trace.csv Kind,Operation,Agent_Id,Allocation_Size,Address,Start_Timestamp,End_Timestamp \
        M,MEMORY_ALLOCATION_FREE,,0,0x10,3000,3100 M,MEMORY_ALLOCATION_ALLOCATE,1,64,0x10,2000,2100 \
        M,MEMORY_ALLOCATION_ALLOCATE,1,8,0x10,4000,4100 M,MEMORY_ALLOCATION_FREE,,0,0x99,5000,5100
    trace2evt 1_*.csv >run.evt 2>said
    contains "$(<said)" 'could not time: 1'
    contains "$(<said)" 'hardware counters: 1'
    same "$(evt-metrics -f json run.evt | pick 'region calls')" 'gemm 1'
    same "$(evt-dump -f json run.evt | jq -r 'map(select(.kind == "counter") | .value) | join(" ")')" '64 0 8'
}

@test "CSV: ranks come from names or from their order, whatever the jobs and shards" {
    process named/rank1 50
    process named/rank0 60
    same "$(ask named 'SELECT DISTINCT rank, process FROM locations ORDER BY 1')" '0|process 60 1|process 50'
    same_for_any_jobs_and_shards named
    process plain/100 100
    process plain/99 99
    same "$(ask plain 'SELECT DISTINCT rank, process FROM locations ORDER BY 1')" '0|process 99 1|process 100'
    process named/rank3 70
    contains "$(trace2evt named 2>&1 >run.evt)" 'ranks whose files are missing'
}

@test "CSV: cut, damaged and mixed files are refused with their line" {
    process a 50
    head -c -4 a_hip_api_trace.csv >cut.csv
    fails 1 'cut.csv: line 3: the end lies far before the start' trace2evt cut.csv -o run.evt
    head -c -12 a_kernel_trace.csv >cut.csv
    fails 1 'cut.csv: line 2: ' trace2evt cut.csv -o run.evt
    sed 's/106000/10x000/' a_hip_api_trace.csv >bad.csv
    fails 1 'bad.csv: line 3: Start_Timestamp' trace2evt bad.csv -o run.evt
    same "$(calls bad.csv --salvage)" 'hipLaunchKernel|0|0|3'
    echo Total,,100,100,6,208000,223000 | cat a_hip_api_trace.csv - >total.csv
    fails 1 'total.csv: line 4: Function: expected a value' trace2evt total.csv -o run.evt
    sed -i 's/,50,50,/,51,51,/' a_hsa_api_trace.csv
    fails 1 'line 2: process 51 has the same prefix as process 50' trace2evt a_*.csv -o run.evt
    fails 1 'holds no calls, kernels or copies' trace2evt a_kernel_stats.csv -o run.evt
}

@test "rocprofv3's JSON is refused with the way forward, at any size" {
    for size in 10 100000; do
        printf '{"rocprofiler-sdk-tool":[%*s]}' $size '' >results.json
        fails 1 '--output-format rocpd or csv' trace2evt results.json -o run.evt
    done
}

@test "rocpd: calls, markers, work and memory; of the environment only the rank" {
    rocpd run.db 50 node1 '{"TOKEN": "hidden", "SLURM_PROCID": "0", "OMPI_COMM_WORLD_RANK": "3"}' \
        "INSERT INTO rocpd_event_U VALUES (1, 2, 1, '{\"message\": \"solve\"}'), (2, 1, 2, '{}'), (3, 1, 3, '{}'), (4, 0, 2, '{}'),
            (5, 0, 3, '{}'), (6, 2, 4, '{\"message\": \"halfway\"}');
         INSERT INTO rocpd_region_U VALUES (1, 1, 1000, 20000, 5, 1), (1, 1, 2000, 3000, 3, 2), (1, 1, 4000, 12000, 4, 3);
         INSERT INTO rocpd_track_U VALUES (1, 1, 1); INSERT INTO rocpd_sample_U VALUES (1, 15000, 6);
         INSERT INTO rocpd_kernel_dispatch_U VALUES (1, 2, 0, 4000, 9000, 1, 4);
         INSERT INTO rocpd_memory_copy_U VALUES (1, 0, 9000, 11000, 6, 2, 0, 4096, 5);
         INSERT INTO rocpd_memory_allocate_U VALUES (1, 1500, 1600, 'ALLOC', 'REAL', 16, 2, 512)"
    same "$(calls run.db)" 'solve|0|0|19 hipLaunchKernel|1|1|2 hipMemcpy|1|3|11 gemm|0|3|8 MEMORY_COPY_DEVICE_TO_HOST|0|8|10'
    same "$(gzip -c run.db | launched -)" '2 1000'
    same "$(ask run.db 'SELECT DISTINCT rank, process, host FROM locations')" '3|train 50|node1'
    trace2evt run.db -o run.evt
    contains "$(evt-dump run.evt)" halfway
    same "$(evt-metrics --view gpu -f json run.evt | jq '[.[].to_host_bytes] | max')" 4096
    same "$(evt-metrics --view memory -f json run.evt | jq -r '.[0] | "\(.scope) \(.peak)"')" 'GPU 2 512'
    same "$(count_lines -a hidden run.evt)" 0
}

@test "rocpd: hosts are aligned on RCCL's kernels, and the straggler is named" {
    rocpd a.db 50 node1 '{"RANK": "0"}' "$(allreduces 5000000000 2000)" \
        'INSERT INTO rocpd_region_U VALUES (1, 1, 4999000000, 4999001000, 3, NULL)'
    rocpd b.db 50 node2 '{"RANK": "1"}' "$(allreduces 777000000000 9000)"
    same "$(info 'common clock' a.db b.db)" yes
    trace2evt -q a.db b.db -o run.evt
    same "$(evt-comm --view collectives -f json run.evt | jq '[.[].wait_ns] | add')" 28000000
    same "$(evt-report -f json run.evt | jq -c '.[0].ranks')" '[1]'
    same "$(info 'common clock' --clock raw a.db b.db)" no
    sqlite3 b.db 'DELETE FROM rocpd_kernel_dispatch_U WHERE kernel_id = 2'
    same "$(info 'common clock' a.db b.db)" no
}

@test "rocpd: one rank twice is two runs, unless the processes ran together" {
    rocpd a.db 50 node1 '{"SLURM_PROCID": "0"}' "$(allreduces 5000000000 2000)"
    rocpd b.db 51 node1 '{"SLURM_PROCID": "0"}' "$(allreduces 5000000000 2000)"
    rocpd c.db 52 node1 '{"SLURM_PROCID": "0"}' "$(allreduces 9000000000 2000)"
    same "$(info ranks a.db b.db)" 2
    fails 1 'rank 0' trace2evt a.db c.db -o run.evt
}

@test "rocpd: damage is refused with its table and row" {
    rocpd run.db 50 node1 'not JSON' 'INSERT INTO rocpd_region_U VALUES (1, 1, 1000, 2000, 3, NULL), (1, 1, 3000, 4000, 99, NULL)'
    fails 1 'run.db: table rocpd_region_U, row 2: rocpd_string has no text 99' trace2evt run.db -o run.evt
    same "$(calls run.db --salvage)" 'hipLaunchKernel|0|0|1'
    head -c -1024 run.db >cut.db
    fails 1 'cut.db: the database is damaged or cut short' trace2evt cut.db -o run.evt
    sqlite3 run.db 'CREATE TABLE rocpd_timestamp_U (id, value)'
    fails 1 'version 4 of the rocpd schema' trace2evt run.db -o run.evt
}

@test "rocpd: damage in a table that is only looked into is refused too" {
    rocpd run.db 50 node1 '{}' "$(allreduces 1000000 100)"
    page=$(sqlite3 run.db "SELECT rootpage FROM sqlite_master WHERE name = 'rocpd_event_U'")
    dd if=/dev/zero of=run.db bs=512 seek=$((page - 1)) count=1 conv=notrunc status=none
    fails 1 'refers to is damaged' trace2evt run.db -o run.evt
    contains "$(trace2evt -q --salvage run.db | evt-info)" 'this trace is partial'
}

@test "RPD: work belongs to the process that launched it, and markers have their text" {
    rpd run.rpd
    same "$(ask run.rpd 'SELECT rank, region FROM call_details ORDER BY rank, thread, id')" \
        '0|solve 0|hipLaunchKernel 0|gemm 1|hipMemcpy 1|CopyHostToDevice'
    same "$(trace2evt run.rpd | evt-metrics --view gpu -f json | jq -c '[([.[].to_device_bytes] | max), ([.[].kernel_ns] | max)]')" '[64,2000]'
    rpd newer.rpd "CREATE TABLE rocpd_ustring (id INTEGER PRIMARY KEY, string); INSERT INTO rocpd_ustring VALUES (5, 'own text')"
    contains "$(calls newer.rpd)" 'own text|0|0|8'
    rpd bad.rpd "UPDATE rocpd_op SET start = 'soon' WHERE gpuId = 3"
    fails 1 'bad.rpd: table rocpd_op, row 2: the start or the end' trace2evt bad.rpd -o run.evt
}

@test "evt-batch finds each process or run once" {
    process root/one/50 50
    process root/job/rank0 50
    process root/job/rank1 60
    rocpd root/a_results.db 50 node1 '{}' "$(allreduces 5000000000 2000)"
    rpd root/b.rpd
    evt-batch root -o out --settle 0
    same "$(sqlite3 out/history.sqlite 'SELECT trace, format, ranks FROM runs ORDER BY 1' | paste -s -d ' ')" \
        'a_results.db|rocpd|1 b.rpd|rpd|2 job/rank*_*.csv|rocprof-csv|2 one/50_*.csv|rocprof-csv|1'
}
