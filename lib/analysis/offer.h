/* Checks a name that the user gave against those that the trace turned out to have. */
#ifndef EVT_ANALYSIS_OFFER_H
#define EVT_ANALYSIS_OFFER_H

#include "base/interner.h"

/* Empty when zeroed. */
struct offer {
    struct interner names;
};

void offer_add(struct offer *offer, const char *name);

/* Fails with a usage error that lists the offer unless it holds `wanted`, which may be NULL for nothing.
 * `what` is a noun such as "metric". Frees the offer. */
bool offer_take(struct offer *offer, const char *what, const char *wanted, struct fault *fault);

#endif
