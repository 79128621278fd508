/* Runs the operations of a graph again, each as soon as what it depends on has started.
 *
 * An operation's transfer is the time from when all that it needs is there until its end. A replay that
 * changes no gap, transfer or dependency gives every operation its real times, even where the clocks
 * disagree. */
#ifndef EVT_ANALYSIS_WAITS_REPLAY_H
#define EVT_ANALYSIS_WAITS_REPLAY_H

#include "analysis/waits/graph.h"

/* Returns a new length in place of the real one. It gets each location's operations in order. */
typedef int64_t replay_change(void *context, const struct operation *operation, int64_t length);

/* Any of the functions may be NULL. */
struct replay_rules {
    replay_change *gap, *transfer;
    /* Gets every operation once, after all that precede it or precede those that it depends on. */
    void (*ended)(void *context, const struct operation *operation, int64_t end);
    void *context;
    const int64_t *head_starts; /* by location: how much earlier it begins; or NULL */
    unsigned lifted;            /* a bit for each enum need that no longer holds anything up */
    bool is_logical; /* all locations start at 0 and transfers take no time, so that gaps can count steps */
    bool whole_run;  /* the run ends with the last record, not with the start of MPI_Finalize */
};

/* Sets `gain`, which may be NULL, to how much earlier the run ends. Needs GRAPH_DEPENDENCIES. Where
 * dependencies form a circle, which no real run does, one is ignored. */
bool replay(struct wait_graph *graph, const struct replay_rules *rules, int64_t *gain, struct fault *fault);

#endif
