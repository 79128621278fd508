#!/usr/bin/env bats
# evt-metrics: idle time, loops, I/O, memory, GPUs and OpenMP.
load common

view() {
    evt-metrics -f json --view "$@"
}

@test "idle: gaps, idle regions, and MPI waits on request; GPU streams take no part" {
    stream 'region Idle idle; location 0 0; 0 enter a; 10 leave a; 15 enter Idle; 22 leave Idle' \
        '22 enter MPI_Waitall; 42 leave MPI_Waitall; 42 enter poll; 43 enter b; 45 leave b; 50 leave poll' \
        'location 0 1 gpu; 0 enter k; 1 leave k; 90 enter k; 91 leave k' >run.evt
    same "$(view idle run.evt | pick 'threads lifetime_ns gap_ns idle_region_ns mpi_wait_ns idle_ns')" '1 50 0 7 20 7'
    same "$(view idle --mpi-waits --region 'po.*' run.evt | pick 'idle_ns idle_share')" '35 0.7'
    fails 2 "no region 'pol'; it has Idle, MPI_Waitall" evt-metrics --view idle --region pol run.evt
}

@test "idle: MPI waits are known under the names that samplers and wrappers give them" {
    stream 'region PMPI_Recv mpi; region MPI:MPI_Wait mpi; location 0 0; 0 enter PMPI_Recv; 3 leave PMPI_Recv' \
        '3 enter MPI:MPI_Wait; 7 leave MPI:MPI_Wait' >run.evt
    same "$(view idle -q --mpi-waits run.evt | pick mpi_wait_ns)" 7
}

# The first thread calls MPI, and neither is recorded from 20 to 60.
paused_run() {
    stream 'location 0 0; 10 enter MPI_Send; 15 leave MPI_Send; 20 gap; 60 gap ends=1; 70 enter MPI_Send; 80 leave MPI_Send' \
        'location 0 1; 0 enter a; 10 leave a; 20 gap; 60 gap ends=1; 90 enter a; 100 leave a'
}

@test "idle: a thread that calls MPI computes between its calls, and unrecorded time counts nowhere" {
    same "$(paused_run | view idle --by thread | pick 'lifetime_ns outside_calls_ns gap_ns idle_ns')" '30 15 0 0, 60 0 40 40'
}

@test "time: a thread that calls MPI computes between its calls, and unrecorded time counts nowhere" {
    same "$(paused_run | view time --by thread --bins 2 | pick 'thread bin region exclusive_ns')" \
        '0 0 MPI_Send 5, 0 0 (outside calls) 5, 0 1 MPI_Send 10, 0 1 (outside calls) 10, 1 0 a 10, 1 0 (idle) 10, 1 1 a 10, 1 1 (idle) 30'
}

@test "the MPI profile's shares are of the time that was recorded" {
    paused_run | evt-filter --thread 0 >run.evt
    same "$(evt-comm --view mpi -f json run.evt | pick run_share)" 0.5
}

@test "loops: marked iterations, their runs and their rate over time" {
    stream 'location 0 0; 0 iteration t number=0; 10 iteration t number=0 ends=1' \
        '10 iteration t number=1; 40 iteration t number=1 ends=1' \
        '50 iteration t number=0; 90 iteration t number=0 ends=1; 100 iteration t number=1' >run.evt
    same "$(view loops run.evt | pick 'name runs longest_run iterations time_ns min_ns max_ns')" 't 2 2 3 80 10 40'
    same "$(view loops --bins 2 run.evt | pick 'bin iterations per_second')" '0 2 50000000, 1 1 25000000'
    fails 0 'left out 1 iterations' evt-metrics --view loops run.evt
}

@test "loops: a region's outermost calls, and async events" {
    stream 'location 0 0; 0 enter step; 1 enter step; 2 leave step; flush; 10 leave step; 10 enter step; 16 leave step' \
        'location 0 0 lane; 3 enter "[async] load"; 12 leave "[async] load"' >run.evt
    same "$(view loops --region step run.evt | pick 'kind iterations mean_ns')" 'region 2 8'
    same "$(view loops run.evt | pick 'name kind time_ns')" '[async] load async 9'
}

@test "io: bytes and bandwidth by the calling region, by file and by rank" {
    stream 'region write io; location 0 0; 0 enter save; 1 enter write' \
        '5 io a.dat operation=write bytes=400 duration=4; 5 leave write' \
        '7 io b.dat operation=write bytes=-1 duration=2; 8 io b.dat operation=close duration=1; 9 leave save' \
        'location 1 0; 10 io a.dat operation=read bytes=50 duration=10' >run.evt
    same "$(view io run.evt | pick 'region read_bytes writes write_bytes write_ns write_rate other_calls')" \
        'save 0 2 400 6 100000000000 1, (outside calls) 50 0 0 0 null 0'
    same "$(view io --group file run.evt | pick 'file read_bytes write_bytes')" 'a.dat 50 400, b.dat 0 null'
    same "$(view io --group total --by rank run.evt | pick 'rank reads writes')" '0 0 2, 1 1 0'
}

@test "memory: a region's own peak, and the peak with its callees" {
    stream 'counter heap gauge B; counter ops total; location 0 0; 0 enter main; 1 counter heap value=10' \
        '2 enter grow; 3 counter heap value=90; 3 counter ops value=999; 4 leave grow; 5 counter heap value=20' \
        '6 leave main' >run.evt
    same "$(view memory run.evt | pick 'region peak own_peak peak_at_ns')" '(whole run) 90 90 3, grow 90 90 3, main 90 20 3'
    fails 2 "no gauge 'ops'; it has heap" evt-metrics --view memory --metric ops run.evt
}

@test "memory: readings of a metric source count for the main thread of their rank" {
    same "$(stream 'location 0 2 metric; 5 counter rss value=7; 15 counter rss value=9; 99 counter rss value=30' \
        'location 0 0; 0 enter a; 10 leave a; flush; 10 enter b; 20 leave b' \
        'location 0 1; 0 enter worker; 20 leave worker; location 1 0; 0 enter other; 20 leave other' |
        view memory | pick 'region peak')" '(whole run) 30, b 9, a 7'
}

gpu_run() {
    stream 'region launch gpu_api; region k gpu_kernel; region nccl gpu_communication; region copy copy' \
        'location 0 1 gpu; 10 enter range; 10 enter k; 10 link - end=to id=1; 40 leave k; 40 leave range' \
        '80 enter copy; attribute bytes=64 direction=HtoD; 80 link - end=to id=2; flush; 110 leave copy' \
        'location 0 2 gpu; 20 enter k; 20 link - end=to id=1; 30 leave k; 35 enter nccl; 55 leave nccl' \
        'location 0 0; 0 enter main; 1 enter solve; 2 enter launch; 2 link - end=from id=1; 3 leave launch' \
        '4 leave solve; 5 enter launch; 5 link - end=from id=2; 6 leave launch; 7 leave main'
}

@test "gpu: work by launching region" {
    same "$(gpu_run | view gpu | pick 'region kernels kernel_ns copy_ns to_device_bytes gpu_ns inclusive_gpu_ns')" \
        'solve 2 40 0 0 40 40, main 0 0 30 64 30 70, (unknown) 0 0 0 0 20 20'
    same "$(gpu_run | view gpu --group kernel | pick 'region kernel')" 'solve k, main copy, (unknown) nccl'
}

@test "gpu: idle time goes to the work that ends it, and is the host's until the launch" {
    stream 'region k gpu_kernel; location 0 1 gpu; 0 enter k; 10 leave k; 50 enter k; 50 link - end=to id=1; 60 leave k' \
        'location 0 2 gpu; 5 enter k; 20 leave k; 70 enter k; 70 link - end=to id=2; 80 leave k; 85 enter k; 90 leave k' \
        'location 0 0; 0 enter slow; 44 link - end=from id=1; 45 leave slow' \
        '46 enter early; 47 link - end=from id=2; 48 leave early' >run.evt
    same "$(view gpu --sort idle_before <run.evt | pick 'region idle_before_ns late_launch_ns')" \
        'slow 30 24, early 10 0, (unknown) 5 0'
}

@test "gpu: idle time, compute and overlap are unions over the streams of a rank" {
    same "$(gpu_run | view gpu --by rank | pick 'span_ns idle_ns compute_ns non_compute_ns overlap')" '100 25 30 45 0.25'
    contains "$(gpu_run | evt-metrics --view gpu)" 'compute for 30.0%, only copy or communicate for 45.0%, and are idle for 25.0%'
    same "$(gpu_run | view gpu --by thread | pick 'thread compute_ns overlap')" '1 30 null, 2 10 0'
}

@test "openmp: barriers count for their construct, and a task in a barrier is work" {
    stream 'region for openmp_work; region task openmp_work; region barrier openmp_wait' \
        'location 0 0; 0 enter main; 5 enter for; 6 enter f; 35 leave f; 35 enter barrier; 45 leave barrier' \
        '45 leave for; 50 leave main; location 0 1; 5 enter for; 15 enter barrier; 20 enter task; 30 leave task' \
        '45 leave barrier; 45 leave for' >run.evt
    same "$(view openmp run.evt | pick 'region threads work_ns barrier_ns min_work_ns max_work_ns')" \
        'for 2 40 30 10 30, task 1 10 0 10 10'
    same "$(view openmp --by thread run.evt | pick 'thread region efficiency')" '0 for 0.75, 1 for 0.3333333333333333, 1 task 1'
}

@test "openmp and efficiency agree where barriers are of class idle, and a worker outlasts the main thread" {
    stream 'region team openmp_work; region barrier idle' \
        'location 0 0; 0 enter team; 20 enter barrier; 1000 leave barrier; 1000 leave team' \
        'location 0 1; 0 enter team; 400 enter barrier; 1001 leave barrier; 1001 leave team' >run.evt
    same "$(view openmp run.evt | pick 'work_ns barrier_ns')" '420 1581'
    same "$(view efficiency run.evt | jq '.[0].thread_efficiency * 100 | round')" 21
}

@test "a view without data is empty, and says how to get some" {
    stream 'location 0 0; 0 enter a; 1 leave a' >run.evt
    stream 'flags profile; location 0 0; 0 row a calls=1' >profile.evt
    for lack in 'loops:--region NAME' io:trace.io memory:mem.highwatermark 'gpu:nsys profile' openmp:trace.openmp; do
        same "$(view "${lack%%:*}" -q run.evt | jq length)" 0
        fails 0 "${lack#*:}" evt-metrics --view "${lack%%:*}" run.evt
    done
    fails 0 'needs a timeline' evt-metrics --view time profile.evt
}
