/* The flat profile: the cost of each region, or group of regions, over all its call paths. */
#ifndef EVT_ANALYSIS_PROFILE_FLAT_H
#define EVT_ANALYSIS_PROFILE_FLAT_H

#include "analysis/profile/labels.h"
#include "analysis/profile/percentiles.h"
#include "analysis/profile/profiling.h"
#include "engine/spread.h"

/* What the calls of one row have in common. */
enum flat_key {
    FLAT_REGION,
    FLAT_SITE, /* the region and the place that it was called from */
    FLAT_CLASS,
    FLAT_CATEGORY, /* the source's own grouping */
    FLAT_FILE,
    FLAT_LINE,
    FLAT_MODULE,
    FLAT_ATTRIBUTE, /* the attribute's value on the call, or else on the nearest call around it */
    FLAT_KEY_COUNT
};

extern const char *const flat_key_names[FLAT_KEY_COUNT];

enum flat_measure { MEASURE_TIME, MEASURE_CALLS, MEASURE_SAMPLES, MEASURE_COUNTER };

/* How much is found out about the spreads of the rows. Finding out less is quicker if there are many
 * regions. */
enum flat_spreads { SPREADS_WITH_TOP_RANKS, SPREADS_WITHOUT_TOP_RANKS, SPREADS_NONE };

/* When this is zeroed, it asks for one row for each region over the whole run, measured in exclusive time. */
struct flat_options {
    enum flat_key key;
    const char *attribute; /* for FLAT_ATTRIBUTE */
    enum view_by by;
    bool finds_percentiles;
    bool omits_run_time;
    /* With FLAT_REGION, this adds rows that split the time outside calls by site. They have no shares. */
    bool adds_outside_sites;

    /* The measure, which orders the rows and gives their shares and spreads. */
    const char *metric; /* "time" or NULL, "calls", "samples", or a counter's name */
    bool inclusive;
    enum view_by spread_by; /* what the spreads compare, if not ranks */
    enum flat_spreads spreads;
};

struct sampled {
    int64_t count, exclusive, inclusive; /* samples, and the nanoseconds that they stand for */
};

/* How a row's measure is spread over the ranks. A rank that never made the call counts as 0. Values that are
 * unknown are NAN. */
struct spread {
    double min, mean, max;
    int64_t callers;                     /* how many ranks have the row */
    int64_t min_calls, max_calls;        /* may be EVT_UNKNOWN */
    const struct place *top[SPREAD_TOP]; /* the ranks with the largest values, the largest first */
    size_t top_count;
    size_t culprit_count; /* how many of those are nearer to the maximum than to the mean */
};

struct flat_row {
    const char *name;
    const char *site;        /* or NULL */
    enum evt_class category; /* for a group of regions, the highest class among them */
    uint32_t label;
    struct place place;
    struct cost cost;
    struct sampled sampled;
    struct percentiles percentiles;
    struct metric_cost *metrics; /* one for each of the profile's counters */
    amount value;                /* of the measure */
    double cpu_share, gpu_share; /* its share of the place's total on threads and on GPU streams, or NAN */
};

struct flat_counter {
    struct evt_counter counter;
    uint32_t id;
    bool has_fractions;
};

/* Empty when zeroed. It borrows the names of regions, threads and counters from the trace. */
struct flat_profile {
    struct flat_options options;
    enum flat_measure measure;
    /* These are sorted by falling value, with summary rows last. Rows by rank or by thread can be too many to
     * hold, so they are not here. Read those with flat_row_at. */
    ARRAY(struct flat_row) rows;
    ARRAY(struct flat_counter) counters; /* by name */
    bool has_samples, has_calls;         /* the rows of a profile stream count as calls */
    bool measures_time;
    bool measures_inclusive; /* because that was asked for, or because the source has no exclusive values */
    bool is_merged;          /* the source had summed over ranks already */
    bool spans_ranks;        /* the spreads are over more than one rank */
    uint32_t trace_flags;    /* enum evt_flag */
    size_t spread_size;      /* how many ranks or threads the spreads are over */
    struct run_time run_time;

    /* What the rows point to, and what they are made from. */
    struct profiling profiling;
    struct spreader spreader;
    ARRAY(struct metric_cost) metrics;
    struct row_labels labels;
    struct placed_rows *placed;
    struct flat_making *making;
};

/* The pass that fills an empty profile. A metric or an attribute that the trace lacks is a usage error. */
struct pass flat_pass(const struct flat_options *options, struct flat_profile *flat);

/* Runs that pass alone. */
bool flat_profile_of(struct feed *feed, const struct flat_options *options, struct flat_profile *flat,
                     struct fault *fault);

/* These give the rows of all places, one place after another. A row is valid until the next one is asked
 * for. */
size_t flat_row_count(const struct flat_profile *flat);
const struct flat_row *flat_row_at(const struct flat_profile *flat, size_t index);

/* This works only for the rows of the whole run, and not with SPREADS_NONE. */
struct spread flat_spread_of(const struct flat_profile *flat, const struct flat_row *row);

/* A hint that a row of the whole run will soon be shown with its spread. Give it FLAT_ROWS_AHEAD rows early.
 */
enum { FLAT_ROWS_AHEAD = 8 };
void flat_expect_row(const struct flat_profile *flat, size_t index);

void flat_profile_free(struct flat_profile *flat);

#endif
