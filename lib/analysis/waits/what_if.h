/* Predicts the run's length if some regions took another time, or were spread evenly over the ranks. */
#ifndef EVT_ANALYSIS_WAITS_WHAT_IF_H
#define EVT_ANALYSIS_WAITS_WHAT_IF_H

#include "analysis/waits/replay.h"
#include "base/text/name_patterns.h"

struct supposition {
    char *text; /* the pattern as it was given */
    struct name_patterns pattern;
    bool balances;
    double factor; /* it is used only if the supposition does not balance */
};

/* Empty when zeroed. */
struct suppositions {
    ARRAY(struct supposition) list;
};

/* These parse "PATTERN=FACTOR" and "PATTERN", and add the result to a struct suppositions. */
bool suppose_scale(const char *text, void *suppositions, struct fault *fault);
bool suppose_balance(const char *text, void *suppositions, struct fault *fault);
void suppositions_free(struct suppositions *suppositions);

enum { WHAT_IF_NEEDS = REPLAY_NEEDS | GRAPH_ACTIVITY_PATHS };

/* A pattern that matches nothing is a usage error. */
bool what_if_gain(struct wait_graph *graph, const struct suppositions *suppositions, int64_t *gain,
                  struct fault *fault);

#endif
