#include "analysis/metrics/views/metrics_views.h"

#include "analysis/gpu/views/gpu_views.h"
#include "analysis/waits/views/waits_views.h"

const struct view metrics_views[] = {
    {"flat", "calls, time, counters and samples by region", 0,
     "by by=host group metric inclusive percentiles ratio", .plan = flat_plan, .tabulate = flat_list},
    {"imbalance", "which ranks have more work than the others, and where", 0,
     "by by=host group metric inclusive", .plan = imbalance_plan, .tabulate = imbalance_list,
     .draw = imbalance_draw},
    {"calls", "the longest single calls, or those open at a moment", 0, "region at", .plan = calls_plan,
     .tabulate = calls_list},
    {"idle", "gaps, idle regions and MPI waits by rank", 0, "by region mpi-waits", .plan = idle_plan,
     .tabulate = idle_tabulate},
    {"time", "exclusive time by region over the run", FEED_REWIND, "by by=host bins", .plan = time_plan,
     .tabulate = time_tabulate, .draw = time_draw, .sketch = time_sketch},
    {"loops", "iterations, their times and their rate; async events", FEED_REWIND, "by by=host bins region",
     .plan = loops_plan, .tabulate = loops_tabulate},
    {"io", "bytes and bandwidth by region or file", 0, "by by=host group", .plan = io_plan,
     .tabulate = io_tabulate},
    {"memory", "high-water marks of gauges by region", FEED_REWIND, "by by=host metric", .plan = memory_plan,
     .tabulate = memory_tabulate},
    {"gpu", "GPU work by launching region; with --by, idle time and overlap", 0, "by group", .plan = gpu_plan,
     .tabulate = gpu_tabulate},
    {"gpu-idle", "why GPUs stood idle, and in which host code", 0, "by region", .plan = gpu_idle_plan,
     .tabulate = gpu_idle_tabulate},
    {"launches", "delay from launch to start, and the depth of GPU queues", 0, "by", .plan = launches_plan,
     .tabulate = launches_tabulate},
    {"steps", "each step's length and GPU work; marks the slow ones", FEED_REWIND, "region",
     .plan = steps_plan, .tabulate = steps_tabulate},
    {"openmp", "work, barriers and efficiency by construct", 0, "by by=host", .plan = openmp_plan,
     .tabulate = openmp_tabulate},
    {"efficiency", "POP's parallel efficiency and its factors", FEED_IDENTITIES, "by whole-run",
     .plan = plan_efficiency, .tabulate = list_efficiency},
    {0},
};
