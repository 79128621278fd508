/* Checks a name that the user gave against those that the trace turned out to have. */
#ifndef EVT_ENGINE_KNOWN_NAMES_H
#define EVT_ENGINE_KNOWN_NAMES_H

#include "base/text/name_patterns.h"
#include "evt/trace.h"

/* Empty when zeroed. */
struct known_names {
    struct interner names;
};

void known_names_add(struct known_names *known, const char *name);

/* Fails with a usage error that lists the names unless they include `wanted`, which may be NULL for nothing.
 * `what` is a noun such as "metric". Frees the names. */
bool known_names_check(struct known_names *known, const char *what, const char *wanted, struct fault *fault);

/* The same for patterns, each of which must match the name of some region. */
bool check_region_patterns(const struct evt_trace *trace, struct name_patterns *patterns,
                           struct fault *fault);

#endif
