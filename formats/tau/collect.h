/* Folds each location of a stream into the rows of its TAU files, and keeps those until all are known. No
 * file can be written earlier, because threads must be numbered without gaps, and a metric may turn up at the
 * very end. */
#ifndef EVT_FORMATS_TAU_COLLECT_H
#define EVT_FORMATS_TAU_COLLECT_H

#include "formats/tau/timers.h"
#include "formats/tau/user_events.h"
#include "spill/hoard.h"

struct tau_sums {
    uint32_t timer;
    bool is_counted; /* The source says how many calls there were. */
    int64_t calls, child_calls, exclusive, inclusive;
};

/* What is kept of one location. Its extent holds its rows, then for each row a struct metric_cost for each of
 * the tree's first `metric_count` metrics, and then its struct tau_gathered_event. All zeros mean no values.
 */
struct tau_kept_thread {
    const struct hoard *hoard;
    struct spill_extent extent;
    size_t row_count, metric_count, event_count;
    int64_t merged_ranks;
};

struct tau_collection {
    struct call_tree tree;
    struct tau_timer_table table;
    ARRAY(struct tau_kept_thread) threads; /* by location */
    ARRAY(struct hoard *) hoards;
    bool has_time;
};

/* Reads the feed to its end. The collection must stay in place, and be freed whatever the outcome. */
bool tau_collect(struct tau_collection *collection, struct feed *feed, uint64_t depth, struct fault *fault);
void tau_collection_free(struct tau_collection *collection);

#endif
