/* Runs the operations of a graph again under a scenario, each as soon as what it depends on has started.
 *
 * An operation's transfer is the time from when all that it needs is there until its end. A replay that
 * changes no gap, transfer or dependency gives every operation its real times, even where the clocks
 * disagree. */
#ifndef EVT_ANALYSIS_WAITS_REPLAY_H
#define EVT_ANALYSIS_WAITS_REPLAY_H

#include "analysis/waits/steps.h"

/* What is different in a replay. A zeroed scenario changes nothing, and any of its pointers may be NULL. */
struct scenario {
    const double *factors; /* by activity: multiplies its time in gaps, and the transfers of its operations */
    bool spares_unpaired;  /* an operation whose partners are unknown keeps its time, as it may be waiting */

    /* To move work between ranks, set the steps and a function that returns what a member would do in a step
     * in place of its real `work`. */
    struct steps *steps;
    int64_t (*target)(void *context, size_t member, uint32_t step, int64_t work);
    bool works_first; /* a member that hands work over does all the rest at the start of the step */

    /* Returns a new length for the gap before an operation, after the changes above. */
    int64_t (*gap)(void *context, const struct operation *operation, int64_t length);
    /* Gets every operation once, after all that precede it or precede those that it depends on. */
    void (*ended)(void *context, uint32_t id, int64_t end);
    void *context; /* for the three functions */

    const int64_t *head_starts; /* by location: how much earlier it begins */
    unsigned lifted;            /* a bit for each enum need that no longer holds anything up */
    bool is_logical; /* all locations start at 0 and transfers take no time, so that gaps can count steps */
    bool whole_run;  /* without it, only the time between MPI_Init and MPI_Finalize changes and counts */
};

enum { REPLAY_NEEDS = GRAPH_DEPENDENCIES | GRAPH_ACTIVITIES };

/* Sets `gain`, which may be NULL, to how much earlier the run ends. It is negative if the run takes longer.
 * Where dependencies form a circle, which they do in no real run, one of them is ignored. */
bool replay(struct wait_graph *graph, const struct scenario *scenario, int64_t *gain, struct fault *fault);

/* Whether a scenario that only has factors and lifts needs can gain as much as `wanted`. It may say yes
 * wrongly, but costs far less than a replay. */
bool replay_can_gain(struct wait_graph *graph, const struct scenario *scenario, int64_t wanted);

#endif
