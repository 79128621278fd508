#include "analysis/metrics/views/metrics_views.h"

#include "analysis/gpu/views/gpu_views.h"
#include "analysis/waits/views/waits_views.h"

const struct view metrics_views[] = {
    {"flat", "calls, time, counters and samples by region", 0,
     "by by=host group metric inclusive percentiles ratio", flat_plan, flat_list},
    {"imbalance", "which ranks have more work than the others, and where", 0,
     "by by=host group metric inclusive", imbalance_plan, imbalance_list, imbalance_draw},
    {"calls", "the longest single calls, or those open at a moment", 0, "region at", calls_plan, calls_list},
    {"idle", "gaps, idle regions and MPI waits by rank", 0, "by region mpi-waits", idle_plan, idle_tabulate},
    {"time", "exclusive time by region over the run", FEED_REWIND, "by by=host bins", time_plan,
     time_tabulate, time_draw, time_sketch},
    {"loops", "iterations, their times and their rate; async events", FEED_REWIND, "by by=host bins region",
     loops_plan, loops_tabulate},
    {"io", "bytes and bandwidth by region or file", 0, "by by=host group", io_plan, io_tabulate},
    {"memory", "high-water marks of gauges by region, or with --bins over time", FEED_REWIND,
     "by by=host metric bins", memory_plan, memory_tabulate},
    {"gpu", "GPU work by launching region; with --by, idle time and overlap", 0, "by group", gpu_plan,
     gpu_tabulate},
    {"gpu-idle", "why GPUs stood idle, and in which host code", 0, "by region", gpu_idle_plan,
     gpu_idle_tabulate},
    {"launches", "delay from launch to start, and the depth of GPU queues", 0, "by", launches_plan,
     launches_tabulate},
    {"steps", "each step's length and GPU work; marks the slow ones", FEED_REWIND, "region", steps_plan,
     steps_tabulate},
    {"openmp", "work, barriers and efficiency by construct", 0, "by by=host", openmp_plan, openmp_tabulate},
    {"efficiency", "POP's parallel efficiency and its factors", FEED_IDENTITIES, "by whole-run",
     plan_efficiency, list_efficiency},
    {0},
};
