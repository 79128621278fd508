#!/usr/bin/env bats
# What GPU profilers and other producers of Chrome JSON mean by their pids, files and names.
load common
load support/kineto

places() {
    evt-info --view locations -f json | pick 'rank kind name'
}

usage() {
    evt-metrics -q --view gpu --by "$1" -f json | pick "$2"
}

# The flags that a stream passes on; 16 says that its ranks are unrelated.
flags() {
    evt2chrome | jq '.traceEvents[0].args.flags // 0'
}

@test "a merged file has a rank for each worker, told by tags or else by who launched the work" {
    {
        PID='"[TP02] 100"' DEVICE='"[TP02] 0"' launched 1 1 gemm 10 400
        PID='"[TP01] 101"' DEVICE='"[TP01] 1"' launched 1 1 gemm 500 300
    } | trace_of 0 >tagged.json
    same "$(trace2evt tagged.json | usage device 'rank device kernel_ns')" '1 1 300000, 2 0 400000'
    {
        PID=101 DEVICE=0 launched 1 1 gemm 10 400
        PID=100 DEVICE=1 launched 1 1 gemm 500 300
        PID=555 host loader 0 5
    } | trace_of 0 | trace2evt -o plain.evt
    same "$(usage device 'rank device kernel_ns' <plain.evt)" '0 1 300000, 1 0 400000'
    same "$(flags <plain.evt)" 0
}

@test "the profiling windows of a worker are one rank, and the time between them is not idle" {
    mkdir run
    for rank in 0 1; do
        for window in 1 2; do
            {
                host "ProfilerStep#$window" "${window}000" 100
                launched "$window" "${window}010" gemm "${window}020" 50
            } | trace_of "$rank" >"run/worker$rank.$window.pt.trace.json"
        done
    done
    trace2evt run -o run.evt
    same "$(places <run.evt)" '0 thread thread 100, 0 gpu GPU 0 stream 7, 1 thread thread 100, 1 gpu GPU 0 stream 7'
    contains "$(evt-metrics -f json run.evt | pick 'region calls inclusive_ns')" 'ProfilerStep 4 400000'
    same "$(evt-dump -f json run.evt | jq 'map(select(.kind == "gap")) | length')" 8
}

@test "windows without a rank go by their worker's name, and two runs of one rank are refused" {
    host a 0 5 | trace_of null >host_1.10.pt.trace.json
    host a 50 5 | trace_of null >host_1.20.pt.trace.json
    same "$(trace2evt host_1.*.json | places)" '0 thread thread 100'
    launched 1 0 k 5 5 | trace_of 0 >first.json
    PID=200 launched 1 50 k 55 5 | trace_of 0 >second.json
    fails 1 'first.json and second.json both' trace2evt first.json second.json
    cp first.json second.json
    fails 1 'first.json and second.json both' trace2evt first.json second.json
}

@test "GPU work that could not be timed is dropped and counted" {
    {
        launched 1 1700000000000000 gemm 1700000000000010 500
        launched 2 1700000000000020 gemm 0 0
        launched 3 1700000000000030 gemm 0 1700000000000600
    } | trace_of 0 >in.json
    same "$(trace2evt in.json 2>said | usage rank 'span_ns idle_ns')" '500000 0'
    contains "$(<said)" 'dropped GPU events that the profiler could not time: 2'
}

@test "kernels of any library that communicates are told from those that only mention one" {
    {
        kernel 'void vllm::cross_device_reduce_1stage<half, 8>(vllm::RankData*)' 0 1
        kernel 'void deep_ep::internode::dispatch<8>(int4*)' 1 1
        kernel 'void (anonymous namespace)::multimem_all_reduce_kernel<float>(float*)' 2 1
        kernel 'void dpsk::ep::cuda::get_dispatch_layout<256>(long const*)' 3 10
        kernel 'void scale<AllReduceOp>(ncclDataType_t)' 13 10
    } | trace_of 0 >in.json
    same "$(trace2evt in.json | usage rank 'compute_ns communicating_ns')" '20000 3000'
}

@test "JAX: devices belong to the host's rank, and only the rows of streams are work" {
    {
        named process 1 1 /device:GPU:2
        named thread 1 13 'Stream #13(Compute)'
        named thread 1 99 'XLA Modules'
        named process 701 701 /host:CPU
        PID=701 event '' 'PjitFunction(f)' 1 10
        PID=701 event '' fusion_1 2 2 '"correlation_id":"3"'
        PID=1 TID=13 event '' fusion_1 20 100 '"correlation_id":"3","kernel_details":"regs:16"'
        PID=1 TID=13 event '' MemcpyH2D 120 5 '"memcpy_details":"kind_src:pinned size:512 dest:0"'
        PID=1 TID=99 event '' 'jit_f(1)' 20 105
    } | jq -s . | trace2evt -o out.evt
    same "$(usage device 'rank device kernel_ns copy_ns to_device_bytes' <out.evt)" '0 2 100000 5000 512'
    contains "$(evt-metrics --view gpu -f json out.evt | pick 'region kernel_ns')" 'PjitFunction(f) 100000'
}

@test "MTIA's kernels and transfers are GPU work" {
    {
        PID=9 TID=4 event mtia_ccp_events fc-dtype_Float 0 10 '"correlation":1,"stream":1'
        PID=9 TID=4 event mtia_ccp_events dma_request 10 2 '"size":8'
    } | trace_of 0 >in.json
    same "$(trace2evt in.json | usage device 'device kernel_ns copy_ns')" '9 10000 2000'
}

rocprof() {
    named process 2 2 'CPU HIP API'
    named process 3 3 'CPU HSA API'
    named process 0 0 'Markers and Ranges'
    named process 1 1 COPY
    named process 7 7 GPU1
    PID=0 TID=50 event '' solve 0 200
    PID=3 TID=50 event '' hsa_signal_create 12 2
    PID=2 TID=50 event '' hipLaunchKernel 10 9
    PID=0 TID=50 event '' upload 300 100
    PID=2 TID=50 event '' hipMemcpy 310 50
    PID=7 TID=1 event '' vector_add 30 40 '"dev-id":"1"'
    PID=1 TID=0 event '' CopyHostToDevice 320 30 '"dev-id":"1"'
    printf '{"ph":"%s","cat":"DataFlow","name":"dep","id":%s,"pid":%s,"tid":%s,"ts":%s}\n' \
        s 0 2 50 20 t 0 7 1 30 s 1 2 50 320 t 1 1 0 320
}

@test "rocprof: its layers of calls are one thread, and its arrows are launches" {
    rocprof | jq -s . | trace2evt -o out.evt
    same "$(places <out.evt)" '0 thread thread 50, 0 gpu COPY stream 1, 0 gpu GPU1 stream 1'
    contains "$(evt-metrics -f json out.evt | pick 'region exclusive_ns')" 'hipLaunchKernel 7000'
    same "$(evt-metrics --view gpu -f json out.evt | pick 'region gpu_ns')" 'solve 40000, upload 30000'
    same "$(usage device 'device kernel_ns copy_ns' <out.evt)" '1 40000 30000'
}

@test "bare pids are unrelated ranks, unless their names give ranks" {
    processes() {
        named process 1 1 "$1"
        named process 2 2 "$2"
        PID=1 event '' NEGOTIATE 0 10
        PID=2 event '' NEGOTIATE 0 30
    }
    same "$(processes weights biases | jq -s . | trace2evt | flags)" 16
    processes 'rank 5' 'rank 4' | jq -s . | trace2evt -o out.evt
    same "$(flags <out.evt)" 0
    same "$(evt-metrics --by rank -f json out.evt | pick 'rank inclusive_ns')" '4 30000, 5 10000'
}

@test "VizTracer's files have their base times, and say when events were lost" {
    viztracer() {
        echo '{"traceEvents":['"$(event fee f "$1" 10)"'],"viztracer_metadata":{"overflow":true,"baseTimeNanoseconds":'"$2}}"
    }
    viztracer 1000 1700000000000000000 >rank-0.json
    viztracer 5001000 1699999995000000000 >rank-1.json
    same "$(trace2evt rank-?.json 2>said | evt-dump -q -f json | pick time_ns)" '0, 10000, 0, 10000'
    contains "$(<said)" "lost when a profiler's buffer overflowed: 2"
}

@test "files that count from their own starts and share no moment have no common clock" {
    echo "[$(event '' f 0 10)]" >rank-0.json
    echo "[$(event '' f 5000 10)]" >rank-1.json
    same "$(trace2evt rank-?.json | flags)" 4
}

@test "an event that lacks a bracket is refused, and takes no others with it" {
    broken() {
        host a 0 5
        echo '{"ph":"X","name":"b","ts":7,"dur":1,"args":{"k":[1'
        host a 10 5
        host a 20 5
    }
    broken | sed '$!s/$/,/; 1s/^/[/; $s/$/]/' >array.json
    sed '1s/^/{"traceEvents":/; $s/$/}/' array.json >object.json
    fails 1 "array.json: byte $(head -1 array.json | wc -c): not valid JSON: the event that starts here" trace2evt array.json
    fails 1 'the event that starts here' trace2evt object.json
    for file in array.json object.json; do
        same "$(trace2evt -q --salvage "$file" | evt-metrics -q -f json | pick 'region calls')" 'a 3'
    done
}

@test "PyTorch's names are read as it meant them, without escapes" {
    for name in '{"kind": "cpu", "width": "f16"}(3): go' 'app\utils\new\__init__.py(7): setup' 'app\new\train.py(1): f' \
        "ends\\"; do
        {
            host outer 0 100
            event python_function "$name" 10 30
            host after 50 20
        } | trace_of 0 | trace2evt | evt-metrics -f json >out.json
        same "$(pick 'region exclusive_ns' <out.json)" "outer 50000, $name 30000, after 20000"
    done
}

@test "PyTorch's memory events are gauges of their devices" {
    {
        host aten::empty 0 10
        printf '{"ph":"i","name":"[memory]","pid":100,"tid":100,"ts":%s,"args":{"Device Id":%s,"Total Allocated":%s}}\n' \
            5 1 4096 6 -1 64 20 1 1024
    } | trace_of 0 >in.json
    same "$(trace2evt in.json | evt-metrics --view memory -f json | pick 'scope region peak')" \
        'GPU 1 (whole run) 4096, GPU 1 aten::empty 4096, host (whole run) 64, host aten::empty 64'
}

@test "a folder with only the first rank is whole, though its collectives name others" {
    mkdir run
    local group='"Process Group Name":"0","Process Group Ranks":"[0, 1, 2]","Collective name":"allreduce"'
    launched 1 5 ncclDevKernel_AllReduce 10 5 "$group" | trace_of 0 3 >run/rank-0.json
    same "$(trace2evt run 2>&1 >/dev/null | grep -c -e missing -e partial || true)" 0
    launched 1 5 ncclDevKernel_AllReduce 10 5 "$group" | trace_of 1 3 >run/rank-1.json
    fails 0 'missing (rank 2)' trace2evt -o a.evt run
}

@test "more communication kernels than fit in memory are all paired" {
    for rank in 0 1; do
        awk 'BEGIN {
            print "["
            for (i = 1; i <= 150000; i++)
                printf "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"ncclKernel_AllReduce\",\"ts\":%d,\"dur\":50," \
                    "\"args\":{\"stream\":7}},\n", i * 100
        }' >"rank$rank.json"
    done
    trace2evt -q rank?.json | evt-dump -f csv | grep ',collective,' >collectives.csv
    same "$(wc -l <collectives.csv)" 300000
    same "$(grep -c '^14999950000,.*sequence=150000' collectives.csv)" 2
}
