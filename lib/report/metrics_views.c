#include "report/metrics_views.h"

#include "report/waits_views.h"

const struct view metrics_views[] = {
    {"flat", "calls, time, counters and samples by region", 0, "by group metric inclusive", flat_view},
    {"efficiency", "POP's parallel efficiency and its factors", FEED_IDENTITIES, "by whole-run",
     efficiency_view},
    {0},
};
