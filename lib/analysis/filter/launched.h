/* GPU work stays with the calls that launched it, however much later it runs. A first reading finds out which
 * launches lie in the chosen steps and branches. */
#ifndef EVT_ANALYSIS_FILTER_LAUNCHED_H
#define EVT_ANALYSIS_FILTER_LAUNCHED_H

#include "analysis/filter/filter.h"
#include "analysis/gpu/steps.h"
#include "spill/sorter.h"

/* Set the first two members, and zero the rest. */
struct launched_work {
    struct filter *filter;
    const struct run_steps *steps;   /* the pass that finds them must run first */
    ARRAY(struct bytes) of_location; /* an enum launch_fate for each call of a stream, in order */
    struct sorter *links;
    pthread_mutex_t lock;
};

struct pass launched_work_pass(struct launched_work *work);

/* Adds an enum call_mark at the record of each new call on a GPU stream. `serial` counts the stream's
 * calls. */
void launched_work_mark(const struct launched_work *work, const struct visit *visit, uint64_t *serial,
                        uint8_t *marks);

void launched_work_free(struct launched_work *work);

/* Returns the span from a rank's first chosen step to the end of its last. It is empty if the rank has
 * none. */
struct evt_span chosen_steps_span(const struct filter *filter, const struct run_steps *steps, uint32_t rank);

#endif
