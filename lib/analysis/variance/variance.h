/* Finds performance variance with the method of Vapro. Code that repeats with the same workload should take
 * the same time, so a run is its own benchmark.
 *
 * MPI and I/O calls cut each thread into fragments (fragments.h). Fragments with the same edge and workload
 * form a cluster that has a baseline (clusters.h). Their performance against the baseline fills a map of
 * ranks by time (heat.h), in which slow stretches become findings (findings.h). */
#ifndef EVT_ANALYSIS_VARIANCE_VARIANCE_H
#define EVT_ANALYSIS_VARIANCE_VARIANCE_H

#include "analysis/variance/heat.h"
#include "engine/driver.h"

enum fragment_kind { FRAGMENT_COMPUTATION, FRAGMENT_COMMUNICATION, FRAGMENT_IO, FRAGMENT_KIND_COUNT };

/* The grain says what tells vertices apart. With GRAIN_LEAF the fragments are the calls that make no other
 * calls. */
enum grain { GRAIN_PATH, GRAIN_SITE, GRAIN_FUNCTION, GRAIN_LEAF };

struct variance_options {
    enum grain grain;
    unsigned kinds;      /* a bit for each enum fragment_kind */
    bool against_itself; /* each rank has baselines of its own */
    const char *counter; /* the counter that measures workload, or NULL for any instruction counter */
    double percentile;   /* this percentile of a cluster's durations is its baseline */
    double threshold;    /* performance below this is slow */
    int64_t bin_width;   /* 0 chooses a width from the run's length */
    int64_t least_loss;  /* what one rank must lose to be in a finding; 0 chooses it from the run's length */
};

extern const struct variance_options variance_defaults;

struct edge_result {
    enum fragment_kind kind;
    char *name;
    int64_t fragments, clusters;
    int64_t time, covered, lost;
};

struct edge_loss {
    const struct edge_result *edge;
    int64_t lost;
};

/* A counter that grew with the lost time. */
struct factor {
    const char *counter;
    const char *meaning; /* may be NULL */
    double usual, seen;  /* its mean growth in normal fragments and in the finding's fragments */
    double explained;    /* the share of the excess time that a regression on it accounts for */
};

struct finding {
    enum fragment_kind kind;
    bool is_imbalance; /* these ranks take longer than others nearly every time, so this is no slow period */
    ARRAY(uint32_t) ranks;
    struct evt_span period;
    int64_t covered, lost;         /* summed over its ranks */
    int64_t most_lost;             /* the most that one rank lost, which is about what the run could gain */
    ARRAY(struct edge_loss) edges; /* worst first */
    ARRAY(struct factor) factors;  /* best first */
    bool has_counters;             /* there are counters besides the one for the workload */
    bool was_suspended;            /* time passed, but the cycle counter did not advance */
};

struct kind_result {
    int64_t time, covered, lost;
    int64_t counted; /* the part of `covered` whose workload a counter measured */
    struct heat_map map;
};

/* A zeroed struct is empty. */
struct variance_result {
    struct evt_span period;
    ARRAY(uint32_t) ranks; /* the ranks of the maps' rows, in ascending order */
    int64_t thread_time;   /* summed over the threads that have fragments */
    struct kind_result kinds[FRAGMENT_KIND_COUNT];
    ARRAY(struct edge_result) edges; /* in no particular order */
    ARRAY(struct finding) findings;  /* worst first */
};

/* Set the options, and zero the rest. */
struct variance {
    const struct variance_options *options;
    struct variance_result result; /* empty for a profile */
    struct store *store;           /* private */
    _Atomic unsigned store_count;  /* private */
};

struct pass variance_pass(struct variance *variance);
void variance_free(void *variance);

typedef bool variance_listener(void *context, const struct variance_result *result, struct fault *fault);

/* Does the same for a stream that is still being written. It hands out each period as soon as all ranks have
 * passed it, measured against the run so far. The metadata key "world.size" says how many ranks to wait
 * for. */
bool variance_follow(struct feed *feed, const struct variance_options *options, variance_listener *listener,
                     void *context, struct fault *fault);

#endif
