/* Tells at its enter whether a call is shorter than a limit, without holding any records back.
 *
 * A block settles that for most of its calls. A first reading notes the few that turn out long only after it.
 */
#ifndef EVT_ANALYSIS_FILTER_DURATIONS_H
#define EVT_ANALYSIS_FILTER_DURATIONS_H

#include "engine/driver.h"

/* Set the limit, and zero the rest. */
struct durations {
    int64_t limit;
    struct map long_calls; /* by location and serial number */
};

/* For the first reading. */
struct pass durations_pass(struct durations *durations);

/* For the second: marks, by record, the enters of short calls. `undecided` is the location's, and starts at
 * 0.
 */
void durations_mark_short(const struct durations *durations, const struct visit *visit, uint32_t *undecided,
                          uint8_t *is_short);

#endif
