#!/usr/bin/env bats
# GPUs in the wait graph: collectives, the critical path through host and device, and replays.
load common
load support/kineto

path() {
    trace2evt -q "$@" | evt-waits -q --view critical-path -f json | pick 'region path_ns'
}

# predicted FILE PATTERN=FACTOR
predicted() {
    trace2evt -q "$1" | evt-waits -q --view what-if --scale "$2" -f json | pick 'runtime_ns predicted_ns'
}

@test "the path runs through a graph's launch, its kernels and the host's synchronisation" {
    {
        host decode 0 1000
        runtime cudaGraphLaunch 10 20 5
        kernel attn 40 400 5
        kernel mlp 440 500 5
        runtime cudaDeviceSynchronize 35 915 6
        PID='"Spans"' event Trace 'PyTorch Profiler (0)' 0 2000
    } | trace_of 0 >in.json
    same "$(path in.json)" 'mlp 500000, attn 400000, decode 60000, (launch delay) 30000, cudaDeviceSynchronize 10000'
    same "$(predicted in.json mlp=0.5)" '1000000 750000'
    same "$(predicted in.json mlp=1)" '1000000 1000000'
    same "$(trace2evt in.json | evt-waits -q -f json | jq length)" 0
}

@test "faster kernels gain nothing while the host is the slower" {
    {
        host step 0 1000
        launched 1 0 k 5 100
        launched 2 500 k 505 100
    } | trace_of 0 >in.json
    same "$(predicted in.json k=0.1)" '1000000 1000000'
    same "$(predicted in.json k=6)" '1000000 1206000'
}

@test "a kernel that starts just after another stream's has waited for it" {
    {
        launched 1 0 first 5 500
        TID=101 STREAM=8 launched 2 2 second 510 300
    } | trace_of 0 >in.json
    same "$(path in.json)" 'first 500000, second 300000, (launch delay) 10000'
    same "$(predicted in.json first=0.2)" '810000 410000'
}

@test "a copy that blocks its call lets the host go on once it ends" {
    {
        launched 1 0 k 5 600
        runtime cudaMemcpyAsync 10 605 2
        CATEGORY=gpu_memcpy kernel 'Memcpy DtoH' 605 5 2
        host log 615 85
    } | trace_of 0 >in.json
    same "$(predicted in.json k=0.5)" '700000 400000'
}

@test "the backward pass's thread works in the main thread's place" {
    {
        host step 0 3000
        host load 0 1000
        TID=101 host backward 1010 1500
        TID=101 launched 1 1020 k 1025 10
        host update 2520 480
    } | trace_of 0 >in.json
    contains "$(path in.json)" 'backward 1499000, load 1000000, update 480000'
    same "$(predicted in.json load=0)" '3000000 2000000'
    same "$(predicted in.json backward=0.5)" '3000000 2250000'
}

@test "the backward pass's thread keeps that place when the main thread runs one of its nodes" {
    {
        host step 0 3000
        host load 0 1000
        TID=101 host backward 1010 1500
        for ((i = 0; i < 30; i++)); do
            TID=101 launched "$i" $((1020 + i * 50)) k $((1025 + i * 50)) 10
        done
        host AccumulateGrad 2030 10
        host update 2520 480
    } | trace_of 0 >in.json
    same "$(predicted in.json load=0)" '3000000 2000000'
}

# Three ranks take three steps, in each of which rank 2 loads its batch for 3 ms and the others for 0.1 ms.
slow_loader() {
    local load step start
    mkdir run
    for rank in 0 1 2; do
        load=$((rank == 2 ? 3000 : 100))
        for step in 0 1 2; do
            start=$((step * 5000))
            host "ProfilerStep#$step" "$start" 5000
            host 'enumerate(DataLoader)' "$start" "$load"
            host aten::stack $((start + 10)) $((load - 20))
            launched "1$step" $((start + load)) gemm $((start + load + 5)) 1500
            STREAM=20 launched "2$step" $((start + load + 2)) ncclDevKernel_AllReduce $((start + load + 1505)) $((3490 - load))
            runtime cudaDeviceSynchronize $((start + load + 4)) $((4996 - load))
        done | trace_of "$rank" 3 >"run/$rank.json"
    done
}

@test "waiting in collectives is traced to what the straggler's host did" {
    slow_loader
    trace2evt -q run -o run.evt
    same "$(evt-waits -q -f json run.evt | pick 'pattern wait_ns')" 'wait_at_nxn 17400000'
    same "$(evt-waits -q --view causes -f json run.evt | pick 'rank region caused_ns')" '2 enumerate(DataLoader) 17400000'
    same "$(predicted run '^enumerate=0')" '15000000 6000000'
}

@test "the graph's answers do not depend on the number of threads" {
    for rank in 0 1 2; do
        chrome-trace pytorch 2 "$rank" >"rank-$rank.json" 2>/dev/null
    done
    trace2evt -q rank-?.json -o run.evt
    evt-waits -q -j 1 --view critical-path -f csv run.evt >one
    same_content one <(evt-waits -q -j 5 --view critical-path -f csv run.evt)
    same_content one <(evt-waits -q -j 5 --view critical-path -f csv < <(cat run.evt))
}

findings() {
    trace2evt -q "$@" | evt-report -q -f json | jq 'map(select(.gain_ns))' | pick 'kind ranks region gain_ns'
}

@test "findings: a slow loader on one rank is one cause, with its rank and its gain" {
    slow_loader
    same "$(findings run)" 'input [2] enumerate(DataLoader) 9000000, transfer [0,1,2] ncclDevKernel_AllReduce 1470000'
    contains "$(trace2evt -q run | evt-report -f json)" 'Rank 2 waits 3.00 ms a batch for input'
}

@test "findings: a rank with a slower kernel is a straggler" {
    mkdir run
    for rank in 0 1 2; do
        local length=$((rank == 1 ? 900 : 600))
        for step in 0 1 2; do
            launched "1$step" $((step * 2)) gemm $((step * 1000 + 10)) "$length"
            launched "2$step" $((step * 2 + 1)) ncclDevKernel_AllReduce $((step * 1000 + 10 + length)) $((1000 - length))
        done | trace_of "$rank" 3 >"run/$rank.json"
    done
    same "$(findings run)" 'straggler [1] gemm 900000, transfer [0,1,2] ncclDevKernel_AllReduce 300000'
}

@test "findings: a rank that is behind from the start is a straggler, and the code that all run is not blamed" {
    mkdir run
    local starts=(0 100 100 900 850)
    for rank in 0 1 2 3 4; do
        local start=${starts[rank]}
        {
            host forward "$start" 10
            launched 1 $((start + 1)) gemm $((start + 10)) 500
            launched 2 $((start + 3)) ncclDevKernel_AllReduce $((start + 510)) $((910 - start))
        } | trace_of "$rank" 5 >"run/$rank.json"
    done
    same "$(findings run)" 'straggler [3] (before the recording) 800000'
    contains "$(trace2evt -q run | evt-waits -q --view causes)" "Rank 3's late start caused 2.55 ms"
}

@test "findings: JAX's hosts wait for their GPUs too, and kernels without partners may hide a straggler" {
    mkdir run
    for rank in 0 1 2; do
        local length=$((rank == 1 ? 900 : 600))
        for step in 0 1 2; do
            launched "1$step" $((step * 1000)) gemm $((step * 1000 + 10)) "$length"
            launched "2$step" $((step * 1000 + 2)) ncclDevKernel_AllReduce $((step * 1000 + 10 + length)) $((985 - length))
            host CommonPjRtBuffer::Await $((step * 1000 + 5)) 992
        done | trace_of "$rank" >"run/$rank.json"
    done
    contains "$(findings run)" 'straggler [1] gemm 900000'
    contains "$(trace2evt -q run/0.json | evt-report -q -f json)" 'may be waiting for a slower GPU'
}

@test "a copy without a recorded launch follows the host" {
    {
        launched 1 0 k 5 10
        host load 10 1000
        host copy 1010 200
        CATEGORY=gpu_memcpy kernel dma_request 1020 480
    } | trace_of 0 >in.json
    same "$(predicted in.json load=0)" '1500000 500000'
}

@test "findings: fetching a result in every step keeps the host from working ahead" {
    for step in 0 1 2 3; do
        host prepare $((step * 1000)) 400
        launched "$step" $((step * 1000 + 395)) gemm $((step * 1000 + 400)) 595
        host aten::item $((step * 1000 + 400)) 600
        runtime cudaStreamSynchronize $((step * 1000 + 400)) 600
    done | trace_of 0 >in.json
    same "$(findings in.json)" 'gpu-sync [0] aten::item 1217000'
}

@test "findings: tiny kernels are launch-bound, and a GPU that is kept busy has none" {
    # kernels LENGTH: a launch every 10 us.
    kernels() {
        for ((i = 0; i < 50; i++)); do
            host aten::add $((i * 10)) 10
            launched "$i" $((i * 10 + 8)) add $((10 + i * ($1 > 10 ? $1 : 10))) "$1"
        done | trace_of 0
    }
    kernels 2 >tiny.json
    contains "$(findings tiny.json)" 'launch-bound [0] aten::add 343000'
    kernels 100 >healthy.json
    same "$(findings healthy.json)" ''
}

@test "findings: copies from pageable memory" {
    for step in 0 1 2; do
        runtime cudaMemcpyAsync $((step * 1000)) 402 "1$step"
        CATEGORY=gpu_memcpy kernel 'Memcpy HtoD (Pageable -> Device)' $((step * 1000 + 2)) 398 "1$step"
        launched "2$step" $((step * 1000 + 403)) gemm $((step * 1000 + 405)) 595
    done | trace_of 0 >in.json
    contains "$(findings in.json)" 'gpu-copies [0] Memcpy HtoD (Pageable -> Device) 1194000'
}

@test "a slow launch is the host's time, and a delay with no known cause is not called healthy" {
    {
        launched 1 0 k 5 10
        runtime cudaLaunchKernel 20 900 2
        kernel k 925 75 2
    } | trace_of 0 >slow.json
    contains "$(path slow.json)" 'cudaLaunchKernel 901000'
    contains "$(findings slow.json)" 'host-bound [0] cudaLaunchKernel'
    { launched 1 0 k 5 10; launched 2 2 k 925 75; } | trace_of 0 | trace2evt | evt-report -f text >said
    contains "$(tr -s ' \n' ' ' <said)" 'efficiency is low, but no single cause'
}
