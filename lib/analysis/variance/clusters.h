/* Sorts the fragments of each group into clusters of equal workload, and finds each cluster's baseline.
 *
 * It keeps histograms instead of fragments, with workloads in levels 0.4% apart and durations in steps of
 * 1.6%. So its memory does not grow with the run, the order of fragments does not matter, and the clusters
 * can be settled again at any time. */
#ifndef EVT_ANALYSIS_VARIANCE_CLUSTERS_H
#define EVT_ANALYSIS_VARIANCE_CLUSTERS_H

#include "base/map.h"
#include "base/memory.h"

enum { CLUSTER_LEAST_MEMBERS = 5, CLUSTER_WIDTH_PERCENT = 4 };

/* The fragments of a group whose workloads are nearly equal. */
struct level {
    uint32_t group;
    uint32_t cluster; /* valid once the clusters are settled */
    int64_t least, most, count;
};

struct cluster {
    uint32_t group;
    int64_t count, baseline;
};

/* A zeroed struct is empty. */
struct clusters {
    ARRAY(struct level) levels;
    ARRAY(struct step_flight) flights;
    struct map level_numbers, flight_numbers;
    ARRAY(struct cluster) list; /* valid once settled; it includes the clusters that have too few members */
};

/* Adds `count` equal fragments, and returns their level. No number may be negative. */
uint32_t clusters_add(struct clusters *clusters, uint32_t group, int64_t workload, int64_t duration,
                      int64_t count);

/* Adds the histograms of another struct. `groups` gives the number that each of its groups has here. Returns
 * the number that each of its levels has here, in an array that the caller frees. */
uint32_t *clusters_fold(struct clusters *clusters, const struct clusters *from, const uint32_t *groups);

/* Forms the clusters. Each starts at the smallest remaining workload of its group, and takes all workloads up
 * to 4% larger. With a percentile of 0 the baseline is the minimum. */
void clusters_settle(struct clusters *clusters, double percentile);
void clusters_free(struct clusters *clusters);

static inline double cluster_performance(const struct cluster *cluster, int64_t duration)
{
    return duration > cluster->baseline ? (double)cluster->baseline / (double)duration : 1;
}

#endif
