/* The flat profile: the cost of each region, or group of regions, over all its call paths. */
#ifndef EVT_ANALYSIS_PROFILE_FLAT_H
#define EVT_ANALYSIS_PROFILE_FLAT_H

#include "analysis/profile/profile.h"
#include "engine/place.h"

/* What the calls of one row have in common. */
enum flat_key {
    FLAT_REGION,
    FLAT_CLASS,
    FLAT_CATEGORY, /* the source's own grouping */
    FLAT_FILE,
    FLAT_LINE,
    FLAT_MODULE,
    FLAT_ATTRIBUTE, /* the value on the call, or else on the nearest call around it */
    FLAT_KEY_COUNT
};

extern const char *const flat_key_names[FLAT_KEY_COUNT];

/* Zeroed: a row per region for the whole run, measured in exclusive time. */
struct flat_options {
    enum flat_key key;
    const char *attribute; /* for FLAT_ATTRIBUTE */
    enum view_by by;

    /* The measure, which orders the rows and gives their shares and spreads. */
    const char *metric; /* "time" or NULL, "calls", "samples", or a counter's name */
    bool inclusive;
    bool spreads_over_threads; /* instead of ranks */
    bool omits_spreads;
};

struct sampled {
    int64_t count, exclusive, inclusive; /* samples, and the nanoseconds that they stand for */
};

enum { SPREAD_TOP = 3 };

/* The measure over ranks. Those that never made the call count, with 0. Values that are unknown are NAN. */
struct spread {
    double min, mean, max;
    int64_t callers;              /* the ranks that have the row */
    int64_t min_calls, max_calls; /* may be EVT_UNKNOWN */
    struct place top[SPREAD_TOP]; /* the largest first */
    size_t top_count;
};

struct flat_row {
    const char *name;
    enum evt_class category; /* of a group of regions: the highest among them */
    struct place place;
    struct cost cost;
    struct sampled sampled;
    ARRAY(struct metric_cost) metrics; /* one for each of the profile's counters */
    amount value;                      /* of the measure */
    double cpu_share, gpu_share;       /* of its place's total on threads and on GPU streams; or NAN */
    struct spread *spread;             /* only with BY_DEFAULT, unless omitted */
};

/* A hint that what a row points to will soon be needed. */
static ALWAYS_INLINE void flat_row_expect(const struct flat_row *row)
{
    __builtin_prefetch(row->name);
    __builtin_prefetch(row->spread);
}

/* Empty when zeroed. It borrows the names of regions, threads and counters from the trace. */
struct flat_profile {
    ARRAY(struct flat_row) rows;        /* by place, then by falling value, with summary rows last */
    ARRAY(struct evt_counter) counters; /* by name */
    bool has_samples;
    bool measures_time;
    bool measures_inclusive; /* as asked, or because the source has no other */
    bool is_merged;          /* the source had summed over ranks already */
    size_t spread_size;      /* how many ranks or threads the spreads are over */
    struct spread *spreads;  /* what the rows point to */
    struct interner names;
};

/* Reads the feed to its end. A metric or an attribute that the trace lacks is a usage error. */
bool flat_profile_of(struct feed *feed, const struct flat_options *options, struct flat_profile *flat,
                     struct fault *fault);
void flat_profile_free(struct flat_profile *flat);

#endif
