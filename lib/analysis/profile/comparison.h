/* Compares several runs by region, call site, call path or part of a step. Each value is the mean over the
 * ranks of its run. */
#ifndef EVT_ANALYSIS_PROFILE_COMPARISON_H
#define EVT_ANALYSIS_PROFILE_COMPARISON_H

#include "analysis/profile/waiting.h"
#include "evt/feed.h"

/* Both are 0 in a run that never made the call, and NAN where the source does not say. */
struct compared_value {
    double value, calls;
};

/* What POP's efficiencies are made from, in nanoseconds. All are NAN for a run that has none. */
struct useful_times {
    double mean, most; /* the time outside MPI: its mean and its maximum over the ranks */
    double ideal;      /* the run time if messages took no time, or NAN if that is unknown */
    double real;
};

struct compared_run {
    const char *name; /* borrowed */
    size_t ranks;
    double run_time; /* nanoseconds, as in run_time.h */
    double total;    /* of the measure */
    bool is_empty, is_partial;
    bool has_run_time; /* if not, the time of the busiest thread stands in for it */
    bool has_setup;
    bool has_outside; /* its source is able to show time outside calls */
    struct useful_times useful;
    ARRAY(struct compared_value) values; /* one for each entry */
};

/* An ARRAY with a name. */
struct compared_runs {
    struct compared_run *items;
    size_t count, capacity;
};

struct compared_entry {
    const char *name; /* of the region, or the whole path */
    const char *site; /* or NULL */
    enum activity activity;
    bool is_outside;
};

enum compared_by { COMPARE_REGIONS, COMPARE_PATHS, COMPARE_SITES, COMPARE_STEPS };

/* Set `metric`, `by`, `inclusive` and `finds_efficiency`, and zero the rest. */
struct comparison {
    const char *metric; /* as in flat_options */
    char *main_metric;  /* what `metric` points to, if the first run chose it */
    enum compared_by by;
    bool inclusive;
    bool finds_efficiency; /* the feeds need FEED_REWIND for this */

    bool measures_time;
    struct compared_runs runs; /* the first is the base */
    /* Further runs of the base, which show how much equal runs differ. */
    struct compared_runs noise;
    ARRAY(struct compared_entry) entries; /* without summary regions */
    struct interner keys;
    struct bytes key;
    struct arena names;
};

/* Reads the feed to its end, and adds it as a new run to `runs`, which must be the comparison's `runs` or its
 * `noise`. */
bool comparison_add_run(struct comparison *comparison, struct compared_runs *runs, const char *name,
                        struct feed *feed, struct fault *fault);
void comparison_free(struct comparison *comparison);

#endif
