/* Checks a name that the user gave against those that the trace turned out to have. */
#ifndef EVT_ENGINE_KNOWN_NAMES_H
#define EVT_ENGINE_KNOWN_NAMES_H

#include "base/text/name_patterns.h"
#include "evt/trace.h"

/* It is empty when zeroed. */
struct known_names {
    struct interner names;
};

void known_names_add(struct known_names *known, const char *name);

/* Fails with a usage error that lists the known names, unless `wanted` is among them or is NULL. `what` is a
 * noun such as "metric". In any case it frees the names. */
bool known_names_check(struct known_names *known, const char *what, const char *wanted, struct fault *fault);

/* Does the same for patterns, each of which must match the name of some region. */
bool check_region_patterns(const struct evt_trace *trace, struct name_patterns *patterns,
                           struct fault *fault);

/* One thread's memory of which regions some patterns choose. Empty when zeroed; release it with array_free.
 */
struct chosen_regions {
    bool *items;
    size_t count, capacity;
};

/* Tries the patterns on the regions that are new, and returns for each region whether any matches. If there
 * are no patterns, `by_default` decides; it may be NULL to choose none. */
const bool *choose_regions(struct chosen_regions *chosen, const struct evt_trace *trace,
                           struct name_patterns *patterns,
                           bool (*by_default)(const struct evt_region *region));

#endif
