/* Sorts the fragments of each group into clusters of one workload, and finds each cluster's baseline.
 *
 * It keeps histograms, not fragments: workloads in levels 0.4% apart and durations in steps of 1.6%. So
 * memory does not grow with the run, order plays no part, and the clusters can be settled again at any time.
 */
#ifndef EVT_ANALYSIS_VARIANCE_CLUSTERS_H
#define EVT_ANALYSIS_VARIANCE_CLUSTERS_H

#include "base/map.h"
#include "base/memory.h"

enum { CLUSTER_LEAST_MEMBERS = 5, CLUSTER_WIDTH_PERCENT = 4 };

/* The fragments of a group whose workloads are nearly equal. */
struct level {
    uint32_t group;
    uint32_t cluster; /* once settled */
    int64_t least, most, count;
};

struct cluster {
    uint32_t group;
    int64_t count, baseline;
};

/* Empty when zeroed. */
struct clusters {
    ARRAY(struct level) levels;
    ARRAY(struct step_flight) flights;
    struct map level_numbers, flight_numbers;
    ARRAY(struct cluster) list; /* once settled; those with too few members too */
};

/* Neither number may be negative. Returns the fragment's level. */
uint32_t clusters_add(struct clusters *clusters, uint32_t group, int64_t workload, int64_t duration);

/* Adds another's histograms, whose groups have the numbers in `groups` here. Returns the number that each of
 * its levels has here, for the caller to free. */
uint32_t *clusters_fold(struct clusters *clusters, const struct clusters *from, const uint32_t *groups);

/* From each group's smallest workload takes all up to 4% more, and repeats. Percentile 0 is the minimum. */
void clusters_settle(struct clusters *clusters, double percentile);
void clusters_free(struct clusters *clusters);

static inline double cluster_performance(const struct cluster *cluster, int64_t duration)
{
    return duration > cluster->baseline ? (double)cluster->baseline / (double)duration : 1;
}

#endif
