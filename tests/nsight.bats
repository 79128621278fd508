#!/usr/bin/env bats
# Nsight Systems' SQLite export and CSV reports.
load common

# Global ids of two processes, and of their main threads.
P=$((100 << 24)) Q=$((200 << 24))
PT=$((P + 100)) QT=$((Q + 200))

# export_of FILE SQL...
export_of() {
    sqlite3 -bail "$1" ".read '$ROOT/tests/support/nsight-schema.sql'" "${@:2}" >/dev/null
}

nvtx() {
    echo "INSERT INTO NVTX_EVENTS (start, end, eventType, globalTid, text) VALUES $1"
}

kernels() {
    echo "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId, correlationId,
          demangledName) VALUES $1"
}

# records KIND TEMPLATE ARGUMENT...: a jq template for each record of a kind, with | between them.
records() {
    trace2evt "${@:3}" | evt-dump -f json | jq -r --arg kind "$1" "map(select(.kind == \$kind) | \"$2\") | join(\"|\")"
}

profile() {
    trace2evt "$@" | evt-metrics -f json | jq -r 'map("\(.region) \(.calls) \(.inclusive_ns)") | sort | join("|")'
}

mpi_names="INSERT INTO StringIds VALUES (1, 'MPI_Send'), (2, 'MPI_Recv'), (3, 'MPI_Isend'), (4, 'MPI_Irecv'),
    (5, 'MPI_Waitall'), (6, 'MPI_Sendrecv'), (7, 'MPI_Bcast'), (8, 'MPI_Send_init'), (9, 'MPI_Start')"

# rank_export FILE RANK EPOCH SQL...: one of two ranks. The handle 10 is the world, and 20 the world reversed.
rank_export() {
    export_of "$1" "$mpi_names" "INSERT INTO MPI_RANKS VALUES ($PT, $2)" \
        "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES ($3)" \
        "INSERT INTO MPI_COMMUNICATORS VALUES ($2, 0, 10, 0, $2, 2, NULL, NULL), ($2, 1, 20, 10, 1 - $2, 2, 1, 0)" "${@:4}"
}

@test "an export without event tables is an empty trace" {
    sqlite3 a.sqlite 'CREATE TABLE StringIds (id, value)'
    same "$(trace2evt a.sqlite | evt-dump -f json | jq length)" 0
}

@test "CUDA calls lose their version, and their backtrace rows" {
    export_of a.sqlite "INSERT INTO StringIds VALUES (1, 'cudaMalloc_v3020'), (2, 'cudaMalloc'), (3, 'cuMemFree_v2')" \
        "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (50, 57, 1, $PT, 2, 3), (10, 30, 0, $PT, 1, 1), (11, 29, 67, $PT, 1, 2)"
    same "$(profile a.sqlite)" 'cuMemFree_v2 1 7|cudaMalloc 1 20'
}

@test "of the OS runtime only calls are read" {
    export_of a.sqlite "INSERT INTO StringIds VALUES (1, 'poll')" \
        "INSERT INTO OSRT_API VALUES (0, 0, 31, $PT, 1), (10, 30, 27, $PT, 1), (40, 40, 32, $PT, 1)"
    same "$(profile a.sqlite)" 'poll 1 20'
}

@test "NVTX ranges keep their own ends when they overlap, cross threads or never end" {
    export_of a.sqlite "$(nvtx "(20, 50, 59, $PT, 'b'), (10, 30, 59, $PT, 'a'), (5, NULL, 59, $PT, 'open')")" \
        "INSERT INTO NVTX_EVENTS (start, end, eventType, globalTid, endGlobalTid, text) VALUES (1, 35, 60, $PT, $PT + 1, 'handed')"
    same "$(profile a.sqlite 2>said)" 'a 1 20|b 1 30|handed 1 34|open 1 45'
    contains "$(<said)" 'intervals without an end'
    same "$(records enter '\(.name) \(.lane == 0)' -q a.sqlite | tr '|' '\n' | grep false)" 'handed false'
}

@test "NVTX marks, registered strings and payloads are read, and names are not events" {
    export_of a.sqlite "INSERT INTO StringIds VALUES (7, 'registered')" \
        "$(nvtx "(1, NULL, 75, $PT, 'domain'), (2, NULL, 33, $PT, 'category'), (3, NULL, 39, $PT, 'worker')")" \
        "INSERT INTO NVTX_EVENTS (start, eventType, globalTid, textId, doubleValue) VALUES (9, 34, $PT, 7, 2.5)"
    same "$(trace2evt a.sqlite | evt-dump -f json | jq -c 'map([.time_ns, .kind, .name, .value])')" \
        '[[9,"instant","registered",null],[9,"attribute","payload",2.5]]'
}

@test "launches link within their process, and work without a launch stays" {
    export_of a.sqlite "INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'k<1>(int)'), (3, 'rccl_main_kernel')" \
        "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1, 2, 0, $QT, 5, 1), (1, 2, 0, $PT, 5, 1)" \
        "$(kernels "(10, 20, $P, 0, 7, 5, 2), (19, 30, $P, 0, 7, NULL, 2), (10, 20, $Q, 1, 7, 5, 3)")"
    local p=$(((100 << 32) + 5)) q=$(((200 << 32) + 5))
    same "$(records link '\(.rank) \(.fields)' a.sqlite | sed 's/ type=launch//g')" \
        "0 end=from id=$p|0 end=to id=$p|1 end=from id=$q|1 end=to id=$q"
    same "$(records enter '\(.class)' a.sqlite)" 'gpu_api|gpu_kernel|gpu_kernel|gpu_api|gpu_communication'
    contains "$(profile a.sqlite)" 'k<1>(int) 2 21'
}

@test "copies, sets and graphs have names, sizes and directions" {
    export_of a.sqlite "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1, 2, $P, 0, 7, 1, 64, 1), (3, 4, $P, 0, 7, 2, 8, 4)" \
        "INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (5, 6, $P, 0, 7, 3, 16)" \
        "INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (7, 8, $P, 0, 7, 4)"
    same "$(records enter '\(.name)' a.sqlite)" '[CUDA memcpy HtoD]|[CUDA memcpy AtoH]|[CUDA memset]|[CUDA graph]'
    same "$(records attribute '\(.value)' a.sqlite)" '64|HtoD|8|DtoH|16|set'
}

@test "a wait is named after its own process's call, and holds no kernel" {
    export_of a.sqlite "INSERT INTO StringIds VALUES (1, 'cudaDeviceSynchronize_v3020'), (2, 'k')" \
        "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1, 40, 0, $PT, 5, 1)" "$(kernels "(10, 20, $P, 0, 7, 4, 2)")" \
        "INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (2, 39, $P, 0, 7, 5, 1), (2, 9, $Q, 0, 4294967295, 5, 1)"
    same "$(records enter '\(.name) \(.lane) \(.class)' --kinds sync,kernel a.sqlite)" \
        'k 0 gpu_kernel|[sync] cudaDeviceSynchronize 1 summary|[sync] unknown call 1 summary'
    fails 2 "'kernels' is not one of" trace2evt --kinds kernels a.sqlite
}

@test "ranks come from thread names, and bystanders are no locations" {
    export_of a.sqlite "INSERT INTO StringIds VALUES (1, 'MPI Rank 1'), (2, 'MPI Rank 0'), (3, 'bash')" \
        "INSERT INTO ThreadNames VALUES (1, 20, $PT), (2, 20, $QT), (3, 20, 5 << 24)" \
        "$(nvtx "(1, 2, 59, $PT, 'p'), (1, 2, 59, $QT, 'MPI_Init'), (1, 2, 59, $QT - 1, 'helper')")"
    same "$(records enter '\(.rank).\(.thread) \(.name) \(.class)' a.sqlite)" '0.0 MPI_Init mpi|0.1 helper user|1.0 p user'
}

@test "files of ranks share one clock, and peers are world ranks" {
    rank_export 0.sqlite 0 5000 "INSERT INTO MPI_P2P_EVENTS VALUES (10, 20, $PT, 1, 20, 3, 0, 64, NULL)"
    rank_export 1.sqlite 1 4000 "INSERT INTO MPI_P2P_EVENTS VALUES (900, 1030, $PT, 2, 20, 3, 1, 64, NULL)"
    same "$(records send '\(.time_ns) \(.rank)>\(.peer)' .)" '1010 0>1'
    same "$(records receive '\(.time_ns) \(.fields)' .)" '1030 peer=0 tag=3 bytes=64 request=0 nonblocking=0 sequence=1'
    same "$(records send '\(.time_ns)' --shard 0/2 .)$(records send '\(.time_ns)' --shard 1/2 .)" 1010
    same "$(records send '\(.time_ns)' -q --clock raw .)" 10
    same "$(records send '\(.peer)' 0.sqlite 2>said)" 0
    contains "$(<said)" 'members were not all recorded'
    cp 0.sqlite again.sqlite
    fails 1 'both hold rank 0' trace2evt .
}

@test "the rows of one MPI call merge" {
    rank_export a.sqlite 0 1 "INSERT INTO MPI_P2P_EVENTS VALUES (1, 2, $PT, 4, 10, 7, 1, 32, 81), (3, 4, $PT, 3, 10, 7, 1, 16, 82),
        (20, 29, $PT, 6, 10, 5, 1, 8, NULL), (20, 20, $PT, 6, 10, 4, 1, 4, NULL)" \
        "INSERT INTO MPI_START_WAIT_EVENTS VALUES (5, 9, $PT, 5, 81), (5, 9, $PT, 5, 82)" \
        "INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (30, 36, $PT, 7, 10, 1, NULL, 128, NULL)"
    same "$(profile -q a.sqlite)" '(outside calls) null 14|MPI_Bcast 1 6|MPI_Irecv 1 1|MPI_Isend 1 1|MPI_Sendrecv 1 9|MPI_Waitall 1 4'
    same "$(records send '\(.time_ns) \(.tag) \(.bytes)' a.sqlite)" '3 7 16|20 4 4'
    same "$(records receive '\(.time_ns) \(.tag) \(.bytes)' a.sqlite)" '9 7 32|29 5 8'
    contains "$(records collective '\(.fields)' a.sqlite)" 'operation=broadcast root=1 sent=0 received=128 duration=6'
}

@test "persistent sends go at each start; null peers and wildcards make no message" {
    rank_export a.sqlite 0 1 "INSERT INTO MPI_P2P_EVENTS VALUES (1, 2, $PT, 8, 10, 7, 1, 32, 81),
        (20, 21, $PT, 1, 10, 7, -2, 4, NULL), (22, 23, $PT, 4, 10, 7, -1, 4, 82)" \
        "INSERT INTO MPI_START_WAIT_EVENTS VALUES (3, 4, $PT, 9, 81), (5, 6, $PT, 5, 81), (7, 8, $PT, 9, 81), (24, 25, $PT, 5, 82)"
    same "$(records send '\(.time_ns)' a.sqlite 2>said)" '3|7'
    contains "$(<said)" 'receives whose source or tag was not recorded'
    same "$(records receive x -q a.sqlite)" ''
}

@test "the export stays untouched, its environment stays in, and unread events are counted" {
    export_of 'a?b #1.sqlite' "INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('DeviceEnvironment', 'TOKEN=secret')" \
        "$(nvtx "(1, 2, 59, $PT, 'a')")" 'CREATE TABLE COMPOSITE_EVENTS (start); INSERT INTO COMPOSITE_EVENTS VALUES (1)'
    local before
    before=$(cksum ./*)
    trace2evt ./*.sqlite 2>.said >.stream
    same "$(cksum ./*)" "$before"
    run ! grep -q secret .stream
    contains "$(<.said)" 'CPU samples'
}

@test "an export is read from a pipe and from gzip" {
    export_of a.sqlite "$(nvtx "(1, 3, 59, $PT, 'a')")"
    mkdir scratch
    same "$(gzip <a.sqlite | TMPDIR=scratch profile)" 'a 1 2'
    same "$(ls -A scratch)" ''
}

@test "damage is refused with its place, or salvaged" {
    export_of a.sqlite "$(nvtx "(1, 3, 59, $PT, 'a'), ('soon', 9, 59, $PT, 'b')")"
    fails 1 'a.sqlite: table NVTX_EVENTS, row 2: the start is not a time' trace2evt a.sqlite
    same "$(profile --salvage a.sqlite 2>/dev/null)" 'a 1 2'
    export_of b.sqlite "$(kernels "(1, 2, $P, 0, 7, 1, 99)")"
    fails 1 'row 1: StringIds has no name 99' trace2evt b.sqlite
    export_of c.sqlite "INSERT INTO NVTX_EVENTS (start, end, text) SELECT value, value, 'a' FROM generate_series(1, 9000)"
    truncate -s -8192 c.sqlite
    fails 1 'c.sqlite: the database is damaged or cut short' trace2evt c.sqlite
    [[ $(profile --salvage c.sqlite 2>/dev/null) == 'a 8'???' 0' ]]
}

@test "rows that are read ahead keep their texts and their numbers, with one thread and with two" {
    export_of a.sqlite 'DROP TABLE NVTX_EVENTS' 'CREATE TABLE NVTX_EVENTS (start, end, text)' \
        "INSERT INTO NVTX_EVENTS SELECT value * 2, value * 2 + 1, CASE value % 4 WHEN 0 THEN 7 WHEN 1 THEN 0.5
         WHEN 2 THEN 'eight ch' ELSE CAST('blob' AS BLOB) END FROM generate_series(1, 20000)" \
        "INSERT INTO NVTX_EVENTS VALUES ('soon', 9, 'b')"
    for jobs in 1 2; do
        fails 1 'table NVTX_EVENTS, row 20001: the start is not a time' trace2evt -j $jobs a.sqlite
        same "$(profile -j $jobs --salvage a.sqlite 2>/dev/null)" '0.5 5000 5000|7 5000 5000|blob 5000 5000|eight ch 5000 5000'
    done
}

# repeat_first_page FILE [TABLE]: makes the root of the table list its first page a second time, as its last.
repeat_first_page() {
    local page first
    page=$(sqlite3 "$1" "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = '${2:-NVTX_EVENTS}'")
    first=$(od -An -tu2 --endian=big -j $((page + 12)) -N 2 "$1")
    dd if="$1" of="$1" bs=1 skip=$((page + first)) seek=$((page + 8)) count=4 conv=notrunc status=none
}

@test "a table whose pages repeat is refused, and no row of it is salvaged twice" {
    rows="INSERT INTO NVTX_EVENTS (start, end, text) SELECT value, value, 'a' FROM generate_series(1, 500)"
    export_of a.sqlite "$rows"
    repeat_first_page a.sqlite
    fails 1 'the table is damaged: its rows repeat or are out of order' trace2evt a.sqlite
    same "$(trace2evt -q --salvage a.sqlite | evt-dump -q -f json |
        jq 'map(select(.kind == "enter").time_ns) | length > 100 and . == unique')" true

    export_of b.sqlite 'DROP TABLE NVTX_EVENTS' 'CREATE TABLE NVTX_EVENTS (start PRIMARY KEY, end, text) WITHOUT ROWID' "$rows"
    same "$(profile b.sqlite)" 'a 500 0'
    repeat_first_page b.sqlite
    fails 1 'b.sqlite: table NVTX_EVENTS is damaged' trace2evt b.sqlite
}

@test "pages that repeat are also noticed in a table that is only counted, searched or copied" {
    export_of a.sqlite 'CREATE TABLE CUPTI_ACTIVITY_KIND_OVERHEAD (start, end)' \
        'INSERT INTO CUPTI_ACTIVITY_KIND_OVERHEAD SELECT value, value FROM generate_series(1, 900)' \
        "INSERT INTO NVTX_EVENTS (start, end, text) VALUES (1, 2, 'a')"
    counted() { trace2evt -q a.sqlite | evt-info -f csv | sed -n 's/.*_OVERHEAD.*,//p'; }
    same "$(counted)" 900
    repeat_first_page a.sqlite CUPTI_ACTIVITY_KIND_OVERHEAD
    distinct=$(sqlite3 a.sqlite 'SELECT count(DISTINCT start) FROM CUPTI_ACTIVITY_KIND_OVERHEAD')
    same "$(counted)" "$distinct"

    strings="INSERT INTO StringIds SELECT value, 'a' FROM generate_series(1, 900)"
    export_of b.sqlite "$strings"
    export_of c.sqlite 'DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL' 'DROP TABLE StringIds' 'CREATE TABLE StringIds (id, value)' "$strings"
    repeat_first_page b.sqlite StringIds
    repeat_first_page c.sqlite StringIds
    fails 1 'b.sqlite: table StringIds is damaged' trace2evt b.sqlite
    fails 1 'refers to is damaged' trace2evt c.sqlite
}

@test "the NVTX report is read with undoubled quotes, nulls and domains" {
    cat >a.csv <<'CSV'
Generating SQLite file a.sqlite from a.nsys-rep
Processing [a.sqlite] with [nvtxpptrace.py]...
Start (ns),End (ns),Duration (ns),Name,PID,TID,ParentId,NameTree
10,40,30,"io, "staged"",7,7,None,"io, "staged""
20,25,5,"said ""hi"", twice",7,7,1,x
50,60,10,:plain,7,8,,x
50,60,10,MPI:MPI_Send,9,9,,x
CSV
    same "$(records enter '\(.rank).\(.thread) \(.name) \(.class)' a.csv)" \
        '0.0 io, "staged" user|0.0 said "hi", twice user|0.1 plain user|1.0 MPI:MPI_Send mpi'
}

@test "the API and GPU reports join, from two files or one" {
    printf '%s\n' 'Start (us),Duration (us),Name,Result,CorrID,Pid,Tid' '1.5,2,cudaMemcpy,0,4,7,7' >api.csv
    printf '%s\n' 'Start (ns),Duration (ns),CorrId,GrdX,Bytes (MB),Device,Ctx,GreenCtx,Strm,Name' \
        '2000,900,4,,1.500,A100 (0),1,,7,[CUDA memcpy Device-to-Host]' >gpu.csv
    same "$(records link '\(.time_ns) \(.rank) \(.location)' api.csv gpu.csv)" '1500 0 thread|2000 0 gpu'
    same "$(records attribute '\(.value)' gpu.csv)" '1500000|DtoH'
    same "$(sed '1i Processing [a.sqlite] with [b.py]...' gpu.csv | cat api.csv - | profile)" \
        '[CUDA memcpy Device-to-Host] 1 900|cudaMemcpy 1 2000'
}

@test "a null peer is told from a wildcard by the library's handles, whatever their addresses" {
    for library in "4210816 -2" "$((0x7f0000001000)) -2" "$((0x44000000)) -1" "$((0x84000002)) -1"; do
        read -r handle null <<<"$library"
        rm -f a.sqlite
        export_of a.sqlite "$mpi_names" "INSERT INTO MPI_RANKS VALUES ($PT, 0)" \
            "INSERT INTO MPI_COMMUNICATORS VALUES (0, 0, $handle, 0, 0, 2, NULL, NULL)" \
            "INSERT INTO MPI_P2P_EVENTS VALUES (1, 2, $PT, 4, $handle, 7, $null, 4, 81), (3, 4, $PT, 4, $handle, 7, 1, 4, 82)"
        same "$(records post '\(.time_ns)' a.sqlite)" 3
    done
}

@test "PyTorch's serial numbers and shapes are attributes, not parts of names" {
    export_of a.sqlite "INSERT INTO StringIds VALUES (1, 'aten::mm, op_id = 9')" \
        "$(nvtx "(0, 9, 59, $PT, 'ProfilerStep#4'), (1, 2, 59, $PT, 'aten::mm, seq = 3, op_id = 7, sizes = [[2, 3], [3]]')")" \
        "INSERT INTO NVTX_EVENTS (start, end, eventType, globalTid, textId) VALUES (3, 5, 59, $PT, 1)"
    same "$(profile a.sqlite)" 'ProfilerStep 1 9|aten::mm 2 3'
    same "$(records attribute '\(.name)=\(.value // .fields)' a.sqlite)" \
        'step=4|seq=3|op_id=7|Input Dims=[[2, 3], [3]]|op_id=9'
}

@test "a kernel without times is dropped and counted" {
    export_of a.sqlite "INSERT INTO StringIds VALUES (1, 'k')" \
        "$(kernels "(0, 0, $P, 0, 7, 1, 1), (-1700000000000000000, 9, $P, 0, 7, 2, 1), (10, 20, $P, 0, 7, 3, 1)")"
    same "$(profile a.sqlite 2>said)" 'k 1 10'
    contains "$(<said)" 'dropped GPU events that the profiler could not time: 2'
}

@test "the processes that call NCCL are the ranks, and their launcher is none" {
    local launcher=$(((50 << 24) + 50))
    export_of a.sqlite "INSERT INTO StringIds VALUES (1, 'ncclDevKernel_AllReduce_Sum_f32')" \
        "$(nvtx "(0, 99, 59, $launcher, 'torchrun'), (0, 5, 59, $PT, 'p'), (0, 5, 59, $QT, 'q')")" \
        "$(kernels "(10, 20, $Q, 1, 7, 1, 1), (10, 20, $P, 0, 7, 1, 1)")"
    same "$(records enter '\(.rank).\(.thread) \(.name[:4])' a.sqlite)" '0.0 p|0.1 torc|0.2 nccl|1.0 q|1.1 nccl'
}

@test "an export without MPI may have its rank in its name" {
    export_of report_rank3.sqlite "$(nvtx "(0, 5, 59, $PT, 'p')")"
    same "$(records enter '\(.rank)' report_rank3.sqlite)" 3
}

@test "NCCL's kernels pair across exports, whose clocks they align" {
    for rank in 0 1; do
        export_of "$rank.sqlite" "INSERT INTO StringIds VALUES (1, 'ncclDevKernel_AllGather_RING_LL')" \
            "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES ($((1000000000 + rank * 7000000)))" \
            "$(kernels "($((1000 + rank * 300)), 1500, $P, 0, 7, 1, 1), ($((5000 + rank * 100)), 5500, $P, 0, 7, 2, 1)")"
    done
    same "$(trace2evt -q ./?.sqlite | evt-comm --view collectives -f json | pick 'operation calls wait_ns')" 'allgather 4 400'
}

@test "allocations are a gauge of each device" {
    export_of a.sqlite "$(nvtx "(0, 15, 59, $PT, 'setup'), (15, 50, 59, $PT, 'solve')")" \
        'CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, globalPid, deviceId, bytes, memKind, memoryOperationType)' \
        "INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (30, $P, 1, 100, 2, 1), (10, $P, 1, 100, 2, 0), (20, $P, 1, 50, 2, 0)"
    same "$(trace2evt a.sqlite | evt-metrics --view memory -f json | pick 'scope region peak')" \
        'GPU 1 (whole run) 150, GPU 1 solve 150, GPU 1 setup 100'
}
