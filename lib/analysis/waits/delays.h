/* Finds why the late location of a wait was late. It compares what that location and the waiting one did
 * since they last met. No wait depends on another for this, so any number of threads can do it. */
#ifndef EVT_ANALYSIS_WAITS_DELAYS_H
#define EVT_ANALYSIS_WAITS_DELAYS_H

#include "analysis/waits/graph.h"
#include "analysis/waits/ledger.h"

/* A wait of the late location itself, with the part of its length that came after the meeting. */
struct passed_wait {
    uint32_t operation;
    int64_t length;
};

/* How much longer the late location spent in a group of activities. */
struct excess {
    uint32_t location, group;
    int64_t time;
};

struct delay {
    uint32_t waiter; /* the operation that waited */
    uint32_t late_location;
    int64_t waited;
    uint32_t passed_count, excess_count;
};

/* Empty when zeroed. The passed waits and the excesses of each delay follow those of the one before. */
struct delays {
    ARRAY(struct delay) list;
    ARRAY(struct passed_wait) passed;
    ARRAY(struct excess) excesses;
};

/* One thread's room for the comparisons. It is aligned so that no two share a cache line. */
struct delay_finder {
    _Alignas(128) const struct activity_groups *groups;
    int64_t run_start;
    bool has_sites;            /* the groups keep the sites of a region apart */
    ARRAY(uint32_t) region_of; /* by group: the first group of the same name */
    /* The excess of the late location over the waiting one, by region and by group. */
    struct time_ledger in_regions, in_groups, group_sums;

    /* These belong to the current call of delays_add. */
    struct wait_graph *graph;
    struct delays *delays;
};

void delay_finder_start(struct delay_finder *finder, const struct wait_graph *graph,
                        const struct activity_groups *groups);
void delay_finder_free(struct delay_finder *finder);

/* Adds the delay for which an operation waited. The graph needs GRAPH_ACTIVITIES. */
void delays_add(struct delays *delays, struct delay_finder *finder, struct wait_graph *graph,
                uint32_t waiter);
void delays_free(struct delays *delays);

#endif
