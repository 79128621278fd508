/* Finds what the run would gain if something were different. */
#ifndef EVT_ANALYSIS_WAITS_SCENARIO_H
#define EVT_ANALYSIS_WAITS_SCENARIO_H

#include "analysis/waits/replay.h"
#include "analysis/waits/steps.h"

/* Returns the work that a member would do in a step, in place of the real `work`. */
typedef int64_t work_target(void *context, size_t member, uint32_t step, int64_t work);

/* A zeroed scenario changes nothing. */
struct scenario {
    const double *factors; /* by activity: multiplies its time in gaps, and the transfers of its operations */
    bool spares_unpaired;  /* an operation whose partners are unknown keeps its time, as it may be waiting */
    struct steps *steps;   /* set this and `target` to move work between the ranks */
    work_target *target;
    bool works_first;           /* a member that hands work over does all the rest at the start of the step */
    replay_change *gap;         /* makes any further change to the gaps */
    void *context;              /* for both functions */
    const int64_t *head_starts; /* as in struct replay_rules */
    unsigned lifted;            /* as in struct replay_rules */
    bool whole_run;             /* without it, only the time between MPI_Init and MPI_Finalize changes */
};

enum { SCENARIO_NEEDS = GRAPH_DEPENDENCIES | GRAPH_ACTIVITIES };

/* The gain is negative if the run would take longer. */
bool scenario_gain(struct wait_graph *graph, const struct scenario *scenario, int64_t *gain,
                   struct fault *fault);

#endif
