#!/usr/bin/env bats
# Stragglers in the traces of each recorder, planted and beside a healthy twin.
load common
load support/kineto

# losses [FILE]: of a stream.
losses() {
    evt-report -q -f json "$@" | jq 'map(select(.gain_ns or .kind == "straggler"))' | pick 'kind ranks region gain_ns'
}

waits() {
    evt-waits -q -f json "$@" | pick 'pattern wait_ns'
}

@test "Score-P: NCCL's kernels are paired, also in shards and after an export" {
    otf2-traps nccl-straggler slow
    trace2evt -q slow -o slow.evt
    same "$(waits slow.evt)" 'wait_at_nxn 1800000'
    same "$(losses slow.evt)" 'straggler [1] gemm 900000'
    same "$(evt-report -q -f json slow.evt | jq -c 'map(.device) | unique')" '[null]'
    same "$(evt-waits -q --view causes -f json slow.evt | jq '.[0] | has("device")')" false
    for shard in 0 1; do
        trace2evt -q --shard "$shard/2" slow -o "$shard.evt"
    done
    same "$(evt-merge -q 0.evt 1.evt | waits)" 'wait_at_nxn 1800000'
    evt2otf2 -q slow.evt -o copy
    same "$(trace2evt -q copy | waits)" 'wait_at_nxn 1800000'

    otf2-traps nccl-healthy healthy
    trace2evt -q healthy -o healthy.evt
    same "$(evt-comm -q --view collectives -f json healthy.evt | pick 'operation calls wait_ns')" 'allreduce 9 0, barrier 9 0'
    same "$(losses healthy.evt)" ''
}

# jax LENGTH: one thread drives four GPUs through three steps. A kernel takes 600 us, or LENGTH on GPU 2.
jax() {
    local step start gpu length id period=$(($1 + 20))
    {
        named process 701 701 /host:CPU
        for gpu in 0 1 2 3; do
            named process $((gpu + 1)) 1 "/device:GPU:$gpu"
        done
        for step in 0 1 2; do
            start=$((step * period))
            PID=701 event '' 'PjitFunction(train)' "$start" 9
            PID=701 event '' CommonPjRtBuffer::Await $((start + 9)) $((period - 9))
            for gpu in 0 1 2 3; do
                length=$((gpu == 2 ? $1 : 600)) id=$((step * 10 + gpu))
                PID=701 event '' gemm $((start + gpu)) 1 "\"correlation_id\":\"1$id\""
                PID=701 event '' all-reduce $((start + 4 + gpu)) 1 "\"correlation_id\":\"2$id\""
                PID=$((gpu + 1)) TID=13 event '' gemm $((start + 10)) "$length" "\"correlation_id\":\"1$id\""
                PID=$((gpu + 1)) TID=14 event '' ncclDevKernel_AllReduce $((start + 10 + length)) \
                    $((period - 10 - length)) "\"correlation_id\":\"2$id\""
            done
        done
    } | jq -s . | trace2evt -q
}

@test "JAX: the GPUs of one process are paired, and the straggler's is named" {
    jax 900 >slow.evt
    same "$(waits slow.evt)" 'wait_at_nxn 2700000'
    same "$(evt-comm -q --view collectives -f json slow.evt | pick 'ranks calls wait_ns')" '4 12 2700000'
    same "$(losses slow.evt)" 'straggler [0] gemm 900000'
    contains "$(evt-report -q -f json slow.evt)" "GPU 2 of rank 0 reaches the GPUs' collectives late"
    same "$(evt-report -q -f json slow.evt | jq -c 'map(select(.device) | [.kind, .device])')" '[["straggler",2]]'
    same "$(evt-waits -q --view causes -f json slow.evt | jq -c '.[0] | [.rank, .device, .region]')" '[0,2,"gemm"]'
    contains "$(evt-waits --view causes slow.evt 2>&1)" "On rank 0, GPU 2's excess time in gemm"
    same_content <(evt-report -q -j 1 -f json slow.evt) <(evt-report -q -j 5 -f json slow.evt)
    evt2otf2 -q slow.evt -o copy
    same "$(trace2evt -q copy | waits)" 'wait_at_nxn 2700000'
    same "$(jax 600 | losses)" ''
}

# threads DELAY: each of four GPUs has a thread that launches its work. That of GPU 1 prepares for DELAY longer.
threads() {
    local step start gpu ready id period=$(($1 + 630))
    for step in 0 1 2; do
        start=$((step * period))
        for gpu in 0 1 2 3; do
            ready=$((start + 10 + (gpu == 1 ? $1 : 0))) id=$((step * 10 + gpu))
            TID=$((100 + gpu)) host prepare "$start" $((ready - start))
            TID=$((100 + gpu)) DEVICE=$gpu launched "1$id" "$ready" gemm $((ready + 5)) 600
            TID=$((100 + gpu)) DEVICE=$gpu launched "2$id" $((ready + 1)) ncclDevKernel_AllReduce $((ready + 605)) \
                $((start + period - ready - 605))
            TID=$((100 + gpu)) runtime cudaStreamSynchronize $((ready + 2)) $((start + period - ready - 2))
        done
    done | trace_of 0 | trace2evt -q
}

@test "a GPU whose own thread is slow is named, with that thread's code" {
    threads 300 >slow.evt
    same "$(losses slow.evt)" 'straggler [0] prepare 900000'
    contains "$(evt-report -q -f json slow.evt)" 'GPU 1 of rank 0 reaches'
    same "$(evt-waits -q --view causes -f json slow.evt | jq -c '.[0] | [.device, .region]')" '[1,"prepare"]'
    same "$(threads 0 | losses)" ''
}

# nsight LENGTH: two processes with two GPUs each, and no host's calls. The last GPU's kernel takes LENGTH.
nsight() {
    local step gpu start arrival owner rows=() period=$((($1 + 10) * 1000))
    for step in 0 1 2; do
        for gpu in 0 1 2 3; do
            start=$((1000 + step * period)) owner="$(((100 + (gpu >> 1)) << 24)), $gpu, 7"
            arrival=$((start + (gpu == 3 ? $1 : 600) * 1000))
            rows+=("($start, $arrival, $owner, 1)" "($arrival, $((start + period)), $owner, 2)")
        done
    done
    sqlite3 -bail "$1.sqlite" ".read '$ROOT/tests/support/nsight-schema.sql'" \
        "INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'ncclDevKernel_AllReduce_Sum_f32')" \
        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId, demangledName)
         VALUES $(IFS=, && echo "${rows[*]}")" >/dev/null
    trace2evt -q "$1.sqlite"
}

@test "Nsight: a group spans the GPUs of several processes" {
    nsight 900 >slow.evt
    same "$(losses slow.evt)" 'straggler [1] gemm 900000'
    contains "$(evt-report -q -f json slow.evt)" 'GPU 3 of rank 1 reaches'
    same "$(nsight 600 | losses)" ''
}

@test "GPUs of one process whose kernels end steadily apart are no group" {
    for step in 0 1 2; do
        DEVICE=0 kernel ncclDevKernel_AllReduce $((step * 1000)) 500
        DEVICE=1 kernel ncclDevKernel_AllReduce $((step * 1000 + 300)) 500
    done | trace_of 0 | trace2evt -q -o run.evt
    same "$(evt-dump -q -f json run.evt | jq 'map(select(.kind == "collective")) | length')" 0
}

# kernels_alone LENGTH PAUSE: on rank 1 of three, the kernel takes LENGTH and the GPU then idles for PAUSE.
kernels_alone() {
    local rank step length arrival period=$(($1 + $2 + 10))
    for rank in 0 1 2; do
        length=$((rank == 1 ? $1 : 600)) arrival=$((rank == 1 ? $1 + $2 : 600))
        for step in 0 1 2; do
            kernel gemm $((step * period)) "$length"
            kernel ncclDevKernel_AllReduce $((step * period + arrival)) $((period - arrival))
        done | trace_of "$rank" 3 >"$rank.json"
    done
    trace2evt -q ./?.json
}

@test "a trace of kernels alone names its straggler" {
    same "$(kernels_alone 900 0 | losses)" 'straggler [1] gemm 900000'
    contains "$(kernels_alone 600 300 | losses)" 'straggler [1]'
    same "$(kernels_alone 600 0 | losses)" ''
    # The hosts are unseen, so even this run is not called healthy.
    contains "$(kernels_alone 600 0 | evt-report -q -f text)" 'too little of who waits'
}

@test "a JAX trace that lacks something gets JAX's advice, and another trace does not" {
    event '' 'PjitFunction(train)' 0 10 | jq -s . | trace2evt -q -o jax.evt
    fails 0 save_device_memory_profile evt-metrics --view memory jax.evt
    fails 0 StepTraceAnnotation evt-metrics --view steps jax.evt
    fails 0 CUPTI evt-metrics --view gpu jax.evt
    fails 0 "JAX's collectives" evt-comm --view collectives jax.evt
    event '' train 0 10 | jq -s . | trace2evt -q -o other.evt
    fails 0 SCOREP_MEMORY_RECORDING evt-metrics --view memory other.evt
}
