/* Who can be a straggler in the GPUs' collectives. A party is a rank, or one GPU of a rank that takes part
 * with several. It goes by the id of one of its locations. */
#ifndef EVT_ANALYSIS_FINDINGS_PARTIES_H
#define EVT_ANALYSIS_FINDINGS_PARTIES_H

#include "analysis/findings/blame.h"

/* Empty when zeroed. */
struct parties {
    uint32_t *of; /* by location: its party; a thread that drives only one GPU is in that GPU's party */
    ARRAY(uint32_t) of_rank; /* by rank: the party of all that belongs to no single GPU */
    ARRAY(uint32_t) members; /* the parties that run collective kernels, in the order of their ranks */
    bool *is_gpu;            /* by party */
    int64_t *starts;         /* by party: when its recording began, or EVT_TIME_LIMIT if it has none */
};

/* Whether any location is a stream that runs collectives. */
bool parties_have_meetings(const struct wait_graph *graph);

void parties_find(struct parties *parties, struct wait_graph *graph);
void parties_free(struct parties *parties);

struct culprits {
    size_t count;
    bool are_gpus;
    char gpus[256]; /* their names if they are GPUs, such as "GPU 2 of rank 0" */
};

/* Names the parties behind an accusation. The blame must lie on the parties' own ids. If the culprit is a
 * single GPU, the finding gets its device. */
struct culprits parties_name_culprits(const struct parties *parties, const struct blame *blame,
                                      struct accusation *accusation);

#endif
