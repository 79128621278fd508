/* The fragments of a run, with their groups and clusters. */
#ifndef EVT_ANALYSIS_VARIANCE_STORE_H
#define EVT_ANALYSIS_VARIANCE_STORE_H

#include "analysis/variance/clusters.h"
#include "analysis/variance/fragments.h"
#include "spill/paged.h"

struct edge {
    enum fragment_kind kind;
    uint32_t from, to;
    int64_t fragments, time; /* of all that were cut */
};

struct group {
    uint32_t edge;
    bool is_counted;
    int64_t steady, scattered; /* fragments, in stretches of either sort */
    bool is_erratic;           /* once settled: most are in scattered stretches */
};

/* Must stay at one address. */
struct store {
    const struct evt_trace *trace;
    const struct variance_options *options;
    bool smooths;
    struct cutter cutter;
    struct clusters clusters;
    struct interner group_keys, edge_keys;
    ARRAY(struct group) groups;
    ARRAY(struct edge) edges;
    ARRAY(struct stored_thread) threads; /* by location */
    struct paged fragments, growths;
    uint64_t fragment_count, growth_count;
};

/* A fragment with what its cluster says about it. */
struct judged_fragment {
    struct fragment fragment;
    struct evt_span span;
    const struct group *group;
    enum fragment_kind kind;
    uint32_t cluster;
    double performance;
};

/* Smoothing holds fragments back, so it does not go with store_forget. */
void store_start(struct store *store, const struct evt_trace *trace, const struct variance_options *options,
                 bool smooths);

/* Returns the time up to which the location's fragments are known. */
int64_t store_add(struct store *store, const struct evt_block *block);

/* Brings clusters and baselines up to date. */
void store_settle(struct store *store);
bool store_is_usable(const struct store *store, const struct cluster *cluster);

/* The next fragment from `*index` on that is in a usable cluster. False at the end. */
bool store_next(struct store *store, uint64_t *index, struct judged_fragment *judged);

/* The time between the first and the last record of a location, if it has fragments; else NULL. */
const struct evt_span *store_thread_span(const struct store *store, uint32_t location);

/* Drops the fragments that have ended by then. The baselines keep what they learned from them. */
void store_forget(struct store *store, int64_t time);

bool store_ok(const struct store *store, struct fault *fault);
void store_free(struct store *store);

#endif
