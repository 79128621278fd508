#include "report/metrics_views.h"

const struct view metrics_views[] = {
    {"flat", "calls, time, counters and samples by region", 0, "by group metric inclusive", flat_view},
    {0},
};
