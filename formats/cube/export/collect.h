/* Gathers the values of a Cube profile from a stream: one for each metric, call path and location. */
#ifndef EVT_FORMATS_CUBE_EXPORT_COLLECT_H
#define EVT_FORMATS_CUBE_EXPORT_COLLECT_H

#include "analysis/waits/graph.h"
#include "engine/call_site.h"

/* A counter's metric is METRIC_COUNTERS plus its id. */
enum cube_metric_number {
    METRIC_VISITS,
    METRIC_TIME, /* the only one that is inclusive */
    METRIC_MIN_TIME,
    METRIC_MAX_TIME,
    METRIC_WAITS, /* plus an enum wait_pattern */
    METRIC_WRONG_ORDER = METRIC_WAITS + WAIT_PATTERN_COUNT,
    METRIC_FINALIZE_WAIT,
    METRIC_IMPLICIT_BARRIER_WAIT,
    METRIC_CRITICAL_PATH,
    METRIC_COUNTERS
};

/* The root of the tree, which lies above all calls. */
enum { CUBE_ROOT = EVT_ROW_PATH };

struct cube_value {
    uint32_t row, location;
    double number; /* times are in nanoseconds */
};

/* There is a row for each metric and call path that has a value at some location. */
struct cube_row {
    uint32_t metric, node;
};

struct cube_metric_use {
    ARRAY(uint32_t) rows; /* by node: the number of its row, from 1, or 0 */
    bool needs_reals;
};

struct cube_collection {
    struct evt_trace *trace;
    struct interner names;
    struct call_tree tree; /* its rows and regions are the numbers of those names */
    struct call_frames frames;
    ARRAY(struct cube_metric_use) metrics;
    ARRAY(struct cube_row) rows;
    ARRAY(bool) has_values; /* by location */
    struct paged values;    /* in any order, and perhaps several for one row and location */
    uint64_t value_count;
};

/* Reads the feed once. If `quality` is NULL, the waits and the critical path are left out. Otherwise it is
 * set to how far they can be trusted. Free the collection even after a failure. */
bool cube_collect(struct cube_collection *collection, struct feed *feed, struct wait_quality *quality,
                  struct fault *fault);
void cube_collection_free(struct cube_collection *collection);

/* The node for a call of the region, below those of the callers that its site names. It is made if need be.
 */
uint32_t cube_node(struct cube_collection *collection, uint32_t parent, const struct evt_region *region);

/* The node for the computation between two outermost calls, each a region or EVT_NONE. */
uint32_t cube_outside_node(struct cube_collection *collection, uint32_t before, uint32_t after);

/* A value of zero is left out. The values of a lane count for the location that it belongs to. */
void cube_add(struct cube_collection *collection, uint32_t metric, uint32_t node, uint32_t location,
              double number);

/* Adds the wait states and the critical path of a graph that has CUBE_GRAPH_PARTS. */
bool cube_add_waits(struct cube_collection *collection, struct wait_graph *graph, struct fault *fault);

enum { CUBE_GRAPH_PARTS = GRAPH_SEND_ORDER | GRAPH_ACTIVITIES | GRAPH_ACTIVITY_PATHS };

#endif
