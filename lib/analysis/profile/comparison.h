/* Several runs side by side, by region or by call path. Values are means over each run's ranks. */
#ifndef EVT_ANALYSIS_PROFILE_COMPARISON_H
#define EVT_ANALYSIS_PROFILE_COMPARISON_H

#include "evt/feed.h"

/* Both are 0 in a run that never made the call, and NAN where the source does not say. */
struct compared_value {
    double value, calls;
};

struct compared_run {
    const char *name; /* borrowed */
    size_t ranks;
    double elapsed; /* nanoseconds from its first record to its last; of a profile, its time per rank */
    double total;   /* of the measure */
    bool is_empty;
    ARRAY(struct compared_value) values; /* one for each entry */
};

/* Set the first three members, and zero the rest. */
struct comparison {
    const char *metric; /* as in flat_options */
    bool by_path, inclusive;

    bool measures_time;
    ARRAY(struct compared_run) runs;
    ARRAY(const char *) entries; /* their names; without summary regions */
    struct interner keys;
    struct bytes key;
    struct arena names;
};

/* Reads the feed to its end. The first run is the base. */
bool comparison_add_run(struct comparison *comparison, const char *name, struct feed *feed,
                        struct fault *fault);
void comparison_free(struct comparison *comparison);

struct growth_limit {
    double percent;
    double
        min_share; /* what is a smaller percentage of the base's total, even after growing, does not matter */
};

/* Whether a value has grown from the base's by more than the limit allows. */
bool comparison_is_over(const struct comparison *comparison, const struct growth_limit *limit, double base,
                        double value);

#endif
