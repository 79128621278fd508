/* A chart shows how the calls of one location nest. For each depth and column, it holds the call at the
 * column's middle. */
#ifndef EVT_BROWSER_CHART_H
#define EVT_BROWSER_CHART_H

#include "browser/task.h"
#include "engine/bins.h"

enum { CHART_MOST_DEPTH = 256 };

struct chart_cell {
    uint64_t call; /* tells neighbours apart; 0 where there is none */
    uint32_t region;
};

/* Set the first two members, and zero the rest. */
struct chart {
    uint32_t location;
    struct bins bins;
    ARRAY(struct chart_cell) cells; /* by depth and column */
    uint64_t calls;
};

task_work chart_read;

static inline size_t chart_depth(const struct chart *chart)
{
    return chart->cells.count ? chart->cells.count / chart->bins.count : 0;
}

#endif
