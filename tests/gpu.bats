#!/usr/bin/env bats
# The views of GPU work and of steps.
load common
load support/kineto

# view NAME 'COLUMN...' [OPTION...]: those columns of the view of the events on stdin.
view() {
    trace_of 0 | trace2evt | evt-metrics -q --view "$1" "${@:3}" -f json | pick "$2"
}

@test "each device of a rank is measured apart" {
    two_devices() {
        kernel k 0 100
        DEVICE=1 kernel k 0 10
        DEVICE=1 kernel k 90 10
    }
    same "$(two_devices | view gpu 'rank device idle_ns' --by rank)" '0 0 0, 0 1 80000'
    same "$(two_devices | view gpu-idle 'device idle_ns' --by device)" '1 80000'
    contains "$(two_devices | trace_of 0 | trace2evt | evt-metrics --view gpu)" 'GPU 1 of rank 0, which is idle for 80.0%'
}

@test "the time between two recorded windows is not idle" {
    kernel k 0 10 | trace_of 0 >w.1.pt.trace.json
    kernel k 1000 10 | trace_of 0 >w.2.pt.trace.json
    same "$(trace2evt w.*.json | evt-metrics --view gpu --by rank -f json | pick 'span_ns idle_ns')" '20000 0'
}

@test "work with no code of the program's around its launch belongs to the launch" {
    same "$({ launched 1 0 k 5 10; kernel k 20 1; } | view gpu 'region gpu_ns')" 'cudaLaunchKernel 10000, (unknown) 1000'
}

@test "communication with no computation beside it is exposed, and copies have a bandwidth" {
    same "$({
        kernel gemm 0 60
        STREAM=8 kernel ncclDevKernel_AllReduce 40 50
        CATEGORY=gpu_memcpy kernel 'Memcpy HtoD' 100 2 -1 '"bytes":4000'
    } | view gpu 'exposed_communication_ns copy_bytes_per_s' --by rank)" '30000 2000000000'
}

@test "work is split by an attribute of the nearest call around its launch" {
    shapes() {
        host aten::mm 0 5 '"Input Dims":[[2,2]]'
        launched 1 1 gemm 10 10
        host aten::mm 10 5 '"Input Dims":[[8,8]]'
        host inner 11 3
        launched 2 12 gemm 20 40
        launched 3 30 other 60 1
    }
    same "$(shapes | view gpu 'region value gpu_ns' --group 'attribute=Input Dims')" \
        'inner [[8,8]] 40000, aten::mm [[2,2]] 10000, cudaLaunchKernel null 1000'
}

@test "a gap is charged to what the host did during it, not to the launch that ended it" {
    stalls() {
        launched 1 0 k 1 99
        host 'enumerate(DataLoader)#next' 50 550
        host aten::stack 200 100
        host aten::copy_ 600 50
        launched 2 640 k 645 55
        host aten::item 690 110
        runtime cudaStreamSynchronize 695 100
        host log 800 200
        launched 3 1000 k 1001 10
    }
    same "$(stalls | view gpu-idle 'cause region idle_ns')" \
        'input enumerate(DataLoader)#next 500000, host log 200000, sync aten::item 100000, host aten::copy_ 40000, launch aten::copy_ 5000, launch cudaLaunchKernel 1000'
    contains "$(stalls | view gpu-idle 'cause region idle_ns' --region log)" 'input log 200000'
}

@test "brief gaps are the cost of launching, and work that was queued long before has a dependency" {
    same "$({
        host add 0 40
        launched 1 0 k 2 2
        launched 2 20 k 22 2
        host reduce 40 5
        launched 3 41 k 44 6
        STREAM=8 launched 4 43 k 500 2
    } | view gpu-idle 'cause region idle_ns')" 'dependency reduce 450000, launch add 34000, launch reduce 4000'
}

@test "while another thread runs the backward pass, gaps are its own" {
    same "$({
        host step 0 1000
        launched 1 0 k 1 9
        TID=101 host backward 10 390
        TID=101 launched 2 200 k 201 9
        launched 3 500 k 501 9
    } | view gpu-idle 'cause region idle_ns' --top 2)" 'host backward 380000, host step 100000'
}

@test "launches: delays count from the end of the call, and a queue holds what has not started" {
    queue() {
        launched 1 0 k 1 100
        launched 2 2 k 101 100
        launched 3 4 k 201 100
        launched 4 400 k 403 1
    }
    same "$(queue | view launches 'launches median_delay_ns max_delay_ns max_depth found_empty')" '4 50000 196000 2 0.75'
    fails 0 'not the calls that launched it' evt-metrics --view launches <(kernel k 1 1 | trace_of 0 | trace2evt)
}

training() {
    local length=(100 100 300 100) start=0
    for step in 0 1 2 3; do
        host "ProfilerStep#$((step + 4))" "$start" "${length[step]}"
        launched "1$step" $((start + 10)) forward $((start + 20)) 10
        TID=101 launched "2$step" $((start + 50)) backward $((start + length[step] + 1)) 15
        start=$((start + length[step]))
    done
}

@test "a step has the work that any thread launched in it, even if that runs later" {
    same "$(training | view steps 'step rank start_ns duration_ns gpu_calls gpu_ns mark')" \
        '4 0 0 100000 2 25000 null, 5 0 100000 100000 2 25000 null, 6 0 200000 300000 2 25000 slow, 7 0 500000 100000 2 25000 null'
    contains "$(training | trace_of 0 | trace2evt | evt-metrics --view steps)" 'The slowest is step 6 of rank 0, which takes 300 us'
}

@test "steps may be a named region, the outermost marked loop, or a pattern that every rank repeats" {
    steps() {
        evt-metrics --view steps "$@" -f json | pick 'rank step duration_ns'
    }
    stream 'location 0 0; 0 iteration time number=7; 1 iteration inner; 2 iteration inner ends=1' \
        '5 iteration time number=7 ends=1; 6 enter solve; 9 leave solve; 10 enter solve; 12 leave solve' >run.evt
    same "$(steps run.evt)" '0 7 5'
    same "$(steps --region solve run.evt)" '0 0 3, 0 1 2'
    fails 2 "no thread has a call or a loop named 'none'" evt-metrics --view steps --region none run.evt
    for rank in 0 1; do
        echo "location $rank 0"
        for start in 0 100 200 300 400; do
            echo "$((start + rank)) enter a; $((start + 50)) leave a; $((start + 50)) enter b; $((start + 100)) leave b"
        done
    done | script2evt >plain.evt
    contains "$(steps <plain.evt)" '0 3 100, 0 4 100, 1 0 100, 1 1 100'
}

@test "advice fits the tool that made the trace" {
    host aten::mm 0 5 | trace_of 0 | trace2evt -o cpu.evt
    fails 0 'add ProfilerActivity.CUDA' evt-metrics --view gpu-idle cpu.evt
    fails 0 "call the profiler's step()" evt-metrics --view steps cpu.evt
}

@test "results do not depend on the number of threads, from a file or a pipe" {
    for rank in 0 1 2; do
        chrome-trace pytorch 2 "$rank" >"rank-$rank.json" 2>/dev/null
    done
    trace2evt -q rank-?.json -o run.evt
    for view in gpu gpu-idle launches steps; do
        evt-metrics -q -j 1 --view "$view" -f csv run.evt >one
        (($(wc -l <one) > 1))
        evt-metrics -q -j 5 --view "$view" -f csv run.evt | cmp - one
        evt-metrics -q -j 5 --view "$view" -f csv < <(cat run.evt) | cmp - one
    done
}

# allreduces DELAY CLOCK [ARGS]: three kernels that end together on all ranks. This rank begins them DELAY late,
# and its clock is CLOCK ahead.
allreduces() {
    for step in 1 2 3; do
        STREAM=20 kernel ncclDevKernel_AllReduce_Sum_f32 $((step * 10000 + $1 + $2)) $((1000 - $1)) "$step" "${3:-}"
    done
}

collectives() {
    trace2evt -q "$@" | evt-comm -q --view collectives -f json | pick 'operation ranks bytes calls wait_ns transfer_ns bus_bytes_per_s'
}

group_of() {
    echo "\"Collective name\":\"allreduce\",\"In msg nelems\":500,\"Out msg nelems\":500,\"dtype\":\"Float\",\"Process Group Name\":\"$1\",\"Process Group Ranks\":\"$2\""
}

@test "collectives: ranks wait until the last kernel starts, and the rest has a bus bandwidth" {
    allreduces 0 0 "$(group_of 0 '[0, 1]')" | trace_of 0 >a.json
    allreduces 800 0 "$(group_of 0 '[0, 1]')" | trace_of 1 >b.json
    same "$(collectives a.json b.json)" 'allreduce 2 2000 6 2400000 1200000 10000000'
    same "$(collectives a.json)" 'allreduce 2 2000 3 null 3000000 2000000'
    allreduces 0 0 "$(group_of 0 '[0, 2, ..., 6]')" | trace_of 0 >a.json
    same "$(collectives a.json)" 'allreduce 4 2000 3 null 3000000 3000000'
}

@test "collectives: the hosts' clocks are aligned on the ends of kernels" {
    allreduces 0 0 | trace_of 0 >a.json
    allreduces 800 4000 | trace_of 1 >b.json
    same "$(collectives a.json b.json)" 'allreduce 2 null 6 2400000 1200000 null'
    contains "$(trace2evt -q a.json b.json | evt-info --view metadata -f csv)" '-4000000'
    same "$(collectives --clock raw a.json b.json)" 'allreduce 2 null 6 3000000 600000 null'
}

@test "collectives: streams are one group only if their kernels end together" {
    for rank in 0 1; do
        allreduces $((rank * 800)) 0 | trace_of "$rank" >"$rank.json"
        for step in 1 2 3; do
            kernel ncclDevKernel_AllReduce $((step * 11000 + rank * 100)) $((300 - rank * 100))
        done | trace_of $((rank + 2)) >"$((rank + 2)).json"
    done
    same "$(collectives ./?.json)" 'allreduce 2 null 12 2700000 2400000 null'
}

@test "collectives: recordings that start at different operations pair those that they share" {
    allreduces 0 0 | trace_of 0 >a.json
    allreduces 800 0 | sed 1d | trace_of 1 >b.json
    same "$(collectives a.json b.json)" 'allreduce 2 null 4 1600000 800000 null'
    fails 0 'give trace2evt the files of all ranks' evt-comm --view collectives <(trace2evt a.json)
}

@test "collectives: of a broadcast only the others wait, and for its root" {
    same "$(stream 'communicator world 0 1 2' \
        'location 0 0; 50 collective world operation=broadcast root=1 received=8 duration=50' \
        'location 1 0; 50 collective world operation=broadcast root=1 sent=8 duration=30' \
        'location 2 0; 50 collective world operation=broadcast root=1 received=8 duration=10' |
        evt-comm --view collectives -f json | pick 'on calls wait_ns transfer_ns')" 'host 3 20 70'
}

@test "evt-filter --step keeps the steps of every thread, and the GPU work that they launched" {
    { training; kernel orphan 150 1; kernel early 50 1; } | trace_of 0 | trace2evt -o run.evt
    cut() {
        evt-filter "$@" | evt-metrics --view gpu --group kernel -f json | pick 'kernel gpu_ns'
    }
    same "$(cut --step 5 run.evt)" 'backward 15000, forward 10000, orphan 1000'
    same "$(cut --step 6: <run.evt)" 'backward 30000, forward 20000'
    same "$(evt-filter --step 5:6 run.evt | evt-metrics --view steps -f json | pick 'step duration_ns gpu_calls')" \
        '5 100000 3, 6 300000 2'
    same "$(evt-filter --step 7 run.evt | evt-dump -f json | jq 'map(select(.kind == "link")) | length')" 4
    fails 1 'its steps go from 4 to 7' evt-filter --step 9 run.evt
    fails 2 "'7:5' is not a step" evt-filter --step 7:5 run.evt
}

@test "evt-filter --step cuts a trace without marks at its repeating phase" {
    for start in 0 100 200 300 400; do
        echo "$start enter a; $((start + 50)) leave a; $((start + 50)) enter b; $((start + 100)) leave b"
    done | sed '1i location 0 0' | script2evt >plain.evt
    same "$(evt-filter --step 1:2 plain.evt | evt-dump -f json | jq -c 'map(.time_ns) | [min, max]')" '[100,300]'
    fails 1 'has no steps' evt-filter --step 1 <(stream 'location 0 0; 0 enter a; 1 leave a')
}

@test "evt-filter --branch keeps the GPU work that the branch launched" {
    same "$({
        host forward 0 10
        host aten::mm 1 5
        launched 1 2 gemm 100 30
        host update 20 10
        launched 2 21 gemm 130 7
    } | trace_of 0 | trace2evt | evt-filter --branch forward | evt-metrics --view gpu -f json | pick 'region inclusive_gpu_ns')" \
        'aten::mm 30000, forward 30000'
}

@test "evt-diff compares host and device per step, whatever the steps' numbers and count" {
    # run_of FIRST COUNT KERNEL_LENGTH
    run_of() {
        for ((step = 0; step < $2; step++)); do
            local start=$((step * ($3 + 100)))
            host "ProfilerStep#$(($1 + step))" "$start" $(($3 + 100))
            launched "$step" $((start + 90)) k $((start + 100)) "$3"
            runtime cudaDeviceSynchronize $((start + 100)) "$3"
        done | trace_of 0 | trace2evt
    }
    run_of 5 2 200 >base.evt
    run_of 108 2 200 >again.evt
    run_of 108 4 300 >slower.evt
    evt-diff --fail-over 5 base.evt again.evt
    same "$(evt-diff --by step -f json base.evt slower.evt | jq 'map(select(.region | test("^host|computation")))' |
        pick 'region base_ns new_ns')" \
        'device: computation and copies 200000 300000, host: waiting for the GPU 200000 300000, host: work 100000 100000'
    fails 3 'device: computation and copies' evt-diff --by step --fail-over 10 base.evt slower.evt
    evt-diff --by step --fail-over 10 base.evt <(run_of 0 5 200)
}

@test "memory over time: a level holds until the next reading" {
    same "$({
        host step 0 40
        printf '{"ph":"i","name":"[memory]","pid":100,"tid":%s,"ts":%s,"args":{"Device Id":0,"Total Allocated":%s}}\n' \
            100 1 900 101 2 300 100 25 100
    } | view memory 'scope start_ns peak' --bins 4)" 'GPU 0 0 900, GPU 0 10000 300, GPU 0 20000 300, GPU 0 30000 100'
}
