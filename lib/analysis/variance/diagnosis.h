/* Explains findings with counters. It compares a finding's slow fragments with the normal ones of the same
 * clusters, and regresses the excess time on each counter's excess. */
#ifndef EVT_ANALYSIS_VARIANCE_DIAGNOSIS_H
#define EVT_ANALYSIS_VARIANCE_DIAGNOSIS_H

#include "analysis/variance/store.h"

struct diagnosis {
    struct store *store;
    struct map normal_numbers, evidence_numbers;
    ARRAY(struct normal_growth) normals; /* one for each cluster and counter */
    ARRAY(struct evidence) evidence;     /* one for each finding and counter */
};

/* Learns how much each counter normally grows in each cluster. */
void diagnosis_start(struct diagnosis *diagnosis, struct store *store);
void diagnosis_add(struct diagnosis *diagnosis, uint32_t finding, const struct judged_fragment *judged);

/* Gives the findings their factors, and frees the diagnosis. */
void diagnosis_finish(struct diagnosis *diagnosis, struct finding *findings, size_t count);

#endif
