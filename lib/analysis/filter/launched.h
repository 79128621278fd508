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
    const struct run_steps *steps;   /* their pass must come first */
    ARRAY(struct bytes) of_location; /* an enum launch_fate for each call of a stream, in order */
    struct sorter *links;
    pthread_mutex_t lock;
};

struct pass launched_work_pass(struct launched_work *work);

/* Adds an enum call_mark for each of a stream's new calls, at its record. `serial` counts the stream's calls.
 */
void launched_work_mark(const struct launched_work *work, const struct visit *visit, uint64_t *serial,
                        uint8_t *marks);

void launched_work_free(struct launched_work *work);

/* From the first of a rank's chosen steps to the end of its last; empty if it has none. */
struct evt_span chosen_steps_span(const struct filter *filter, const struct run_steps *steps, uint32_t rank);

#endif
