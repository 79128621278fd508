/* Stores the fragments of a run, with their groups and clusters. */
#ifndef EVT_ANALYSIS_VARIANCE_STORE_H
#define EVT_ANALYSIS_VARIANCE_STORE_H

#include "analysis/variance/clusters.h"
#include "analysis/variance/fragments.h"
#include "engine/lifetime.h"
#include "spill/paged.h"

struct edge {
    enum fragment_kind kind;
    uint32_t from, to;
    int64_t fragments, time; /* these count all the fragments that were cut */
};

struct group {
    uint32_t edge;
    bool is_counted;
    int64_t steady, scattered; /* the numbers of fragments in steady and in scattered stretches */
};

/* A location that has fragments. */
struct stored_thread {
    uint32_t rank;
    struct lifetime lifetime;
};

/* The state of a location while it is stored. */
struct storing {
    struct cut_thread cut;
    struct lifetime lifetime;
    uint32_t number;               /* its index among the store's threads plus 1, or 0 */
    struct map series_numbers;     /* maps a group to its series */
    ARRAY(uint32_t) likely_series; /* for each hash of a key, the series that last had it */
    ARRAY(struct series) series;
};

/* A zeroed store has not been started. */
struct store {
    const struct evt_trace *trace;
    const struct variance_options *options;
    bool is_live;
    struct cutter cutter;
    struct clusters clusters;
    struct interner group_keys, edge_keys;
    ARRAY(struct group) groups;
    ARRAY(struct edge) edges;
    ARRAY(struct stored_thread) threads;
    struct paged fragments, growths;
    uint64_t fragment_count, growth_count;
    struct map habit_numbers; /* its keys are a cluster's group and a rank */
    ARRAY(struct habit) habits;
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

/* A live store is read while it is filled, so it holds no fragment back and smooths none. Only a live store
 * can forget. Each thread has a store, so the later ones take less memory before they spill. */
void store_start(struct store *store, const struct evt_trace *trace, const struct variance_options *options,
                 bool is_live, unsigned earlier_stores);

/* Stores the visit's block. Its part must be a started store, and its location's state a struct storing. */
void store_add(const struct visit *visit);
void storing_free(void *storing);

/* Adds all that another thread has stored. */
bool store_fold(struct store *store, struct store *from, struct fault *fault);

/* The following functions need settled clusters. */
bool store_is_usable(const struct store *store, const struct cluster *cluster);

/* Finds the next fragment from `*index` on that is in a usable cluster. Returns false at the end. */
bool store_next(struct store *store, uint64_t *index, struct judged_fragment *judged);

/* Counts a fragment towards what is usual for its rank. Call it exactly once for each fragment. */
void store_learn_habit(struct store *store, const struct judged_fragment *judged);

/* Returns whether the fragment's rank is nearly always slower at this place than other ranks are, while no
 * counter shows that the work is the same. */
bool store_is_imbalance(const struct store *store, const struct judged_fragment *judged);

/* Drops the fragments that have ended by then. The baselines keep what they learned from them. */
void store_forget(struct store *store, int64_t time);

bool store_ok(const struct store *store, struct fault *fault);
void store_free(void *state);

#endif
