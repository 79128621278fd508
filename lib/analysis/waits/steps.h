/* Cuts the run into steps, in each of which the work of all ranks can be compared.
 *
 * Collectives of all ranks divide the run into epochs. Within an epoch, the call that a rank repeats most
 * marks its iterations, and the rank with the fewest sets how many steps there are. So a program that only
 * exchanges messages has steps too, and ranks need not make the same calls. */
#ifndef EVT_ANALYSIS_WAITS_STEPS_H
#define EVT_ANALYSIS_WAITS_STEPS_H

#include "analysis/waits/graph.h"

/* A stint is one rank's part in a step. It consists of the gaps before the operations from `first` up to the
 * first of the next step. */
struct __attribute__((packed, aligned(4))) stint {
    int64_t work;
    uint32_t first;
};

/* The total of one class of work. */
struct work_total {
    int64_t time;
    uint32_t steps; /* in how many steps it occurs, on the rank where that is most often */
};

/* The caller sets the first three fields and any `outsider`, and zeroes the rest. */
struct steps {
    struct wait_graph *graph;
    /* By activity: a number below `class_count`, or EVT_NONE if it is not work. */
    const uint32_t *class_of;
    size_t class_count;
    const struct strand *outsider; /* a leader that must not become a member, or NULL */

    ARRAY(uint32_t) members; /* the leaders of the ranks that communicate */
    uint32_t count;
    /* For each member in turn, its stints and then one more that only marks the end. */
    struct paged stints;
    ARRAY(struct work_total) totals; /* by class */
};

/* The graph needs GRAPH_ACTIVITIES. There are no steps unless at least two ranks communicate. */
bool steps_find(struct steps *steps, struct fault *fault);
void steps_free(struct steps *steps);

static inline uint64_t steps_index(const struct steps *steps, size_t member, uint32_t step)
{
    return member * ((uint64_t)steps->count + 1) + step;
}

static inline struct stint steps_stint(struct steps *steps, size_t member, uint32_t step)
{
    return *(const struct stint *)paged_get(&steps->stints, steps_index(steps, member, step));
}

/* Gets an activity and its time. */
typedef void work_visitor(void *context, uint32_t activity, int64_t time);

/* Goes through the work of one stint. */
void steps_visit_work(struct steps *steps, size_t member, uint32_t step, work_visitor *visit, void *context);

#endif
