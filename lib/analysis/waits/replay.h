/* Runs the operations of a graph again on another clock, each as soon as what it depends on has started.
 *
 * Operations take no time of their own there. With computation as the gaps between them, that is the run on
 * an ideal network; with gaps of 1 it numbers logical steps. */
#ifndef EVT_ANALYSIS_WAITS_REPLAY_H
#define EVT_ANALYSIS_WAITS_REPLAY_H

#include "analysis/waits/graph.h"

struct replay_rules {
    /* The time from the end of the previous operation to the start of this one; or from 0 to the first. */
    int64_t (*gap)(void *context, uint32_t id, const struct operation *operation);
    /* Gets every operation once, after all that precede it or precede those that it depends on. */
    void (*ended)(void *context, uint32_t id, const struct operation *operation, int64_t end);
    void *context;
};

/* Needs GRAPH_DEPENDENCIES. Where dependencies form a circle, which no real run does, one is ignored. */
bool replay(struct wait_graph *graph, const struct replay_rules *rules, struct fault *fault);

#endif
