/* Who can be a straggler in the GPUs' collectives. A party is a rank, or one GPU of a rank that takes part
 * with several. It goes by the id of one of its locations. */
#ifndef EVT_ANALYSIS_FINDINGS_PARTIES_H
#define EVT_ANALYSIS_FINDINGS_PARTIES_H

#include "analysis/findings/blame.h"

/* Empty when zeroed. */
struct parties {
    uint32_t *of;            /* by location; a thread that drives only one GPU goes with that */
    ARRAY(uint32_t) of_rank; /* the party of whatever goes with no single GPU */
    ARRAY(uint32_t) members; /* those that run collective kernels, by rank */
    bool *is_gpu;            /* by party */
    int64_t *starts;         /* by party: when its recording began, or EVT_TIME_LIMIT if it has none */
};

/* Whether a location is a stream that runs collectives. */
bool parties_stream_meets(const struct wait_graph *graph, uint32_t location);

/* Whether any location is one. */
bool parties_have_meetings(const struct wait_graph *graph);

void parties_find(struct parties *parties, struct wait_graph *graph);
void parties_free(struct parties *parties);

struct culprits {
    size_t count;
    bool are_gpus;
    char gpus[256]; /* "GPU 2 of rank 0", if they are */
};

/* The parties behind an accusation, whose blame lies on the parties' own ids. If they are a single GPU, the
 * finding gets its device. */
struct culprits parties_name_culprits(const struct parties *parties, const struct blame *blame,
                                      struct accusation *accusation);

#endif
