/* Folds each location of a stream into the rows of its TAU files, and keeps them until all are known.
 *
 * No file can be written earlier: threads must be numbered without gaps, and a metric may turn up at the end.
 */
#ifndef EVT_FORMATS_TAU_COLLECT_H
#define EVT_FORMATS_TAU_COLLECT_H

#include "formats/tau/timers.h"
#include "formats/tau/user_events.h"
#include "spill/sorter.h"

struct tau_sums {
    uint32_t timer;
    int64_t calls; /* or EVT_UNKNOWN */
    int64_t child_calls, exclusive, inclusive;
};

struct tau_metric_sums {
    struct evt_value exclusive, inclusive;
};

/* An item of the sorter, in the order of ranks and threads. The three arrays follow it. */
struct tau_thread_item {
    int64_t rank, thread, lane, location;
    size_t row_count, metric_count, event_count;
    int64_t merged_ranks;
};

static inline struct tau_sums *tau_item_rows(const struct tau_thread_item *item)
{
    return (struct tau_sums *)(item + 1);
}

/* Row by row, one for each of the tree's first `metric_count` metrics. */
static inline struct tau_metric_sums *tau_item_metrics(const struct tau_thread_item *item)
{
    return (struct tau_metric_sums *)(tau_item_rows(item) + item->row_count);
}

static inline struct tau_gathered_event *tau_item_events(const struct tau_thread_item *item)
{
    return (struct tau_gathered_event *)(tau_item_metrics(item) + item->row_count * item->metric_count);
}

struct tau_collection {
    struct call_tree tree;
    struct tau_timer_table table;
    struct sorter *threads;
    bool has_time;
};

/* Reads the feed to its end. The collection must stay in place, and be freed whatever the outcome. */
bool tau_collect(struct tau_collection *collection, struct feed *feed, uint64_t depth, struct fault *fault);
void tau_collection_free(struct tau_collection *collection);

#endif
