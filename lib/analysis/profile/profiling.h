/* The pass that profiles every location, and hands each profile to one or two analyses.
 *
 * An analysis adds profiles to a part, as in any pass. A thread uses a part of its own only while it has met
 * few call paths. After that the threads take turns at one common part, so that a program with very many
 * paths does not need the memory for their sums once for each thread.
 *
 *     profiling_add_user(&sums->profiling, (struct profile_user){{.result = sums, ...}, add_profile});
 *     return profiling_pass(&sums->profiling);
 */
#ifndef EVT_ANALYSIS_PROFILE_PROFILING_H
#define EVT_ANALYSIS_PROFILE_PROFILING_H

#include "analysis/profile/run_time.h"
#include "base/text/name_patterns.h"
#include "engine/driver.h"

enum { MOST_PROFILE_USERS = 2 };

struct profile_user {
    /* The steps `begin_location`, `take_block` and `end_location` of this pass are not used. Only the first
     * user may have a state for each location, or a `take_block` below, and its `needs` hold for both. */
    struct pass pass;
    /* The visit's part is the thread's own or the common one. All profiles that one part is given have the
     * same tree. */
    void (*take_profile)(const struct visit *visit, const struct location_profile *profile);
    /* May be NULL. It is called with the thread's own part and profiler, which has just followed the block.
     */
    bool (*take_block)(const struct visit *visit, struct profiler *profiler, struct fault *fault);
};

/* Ready when zeroed. Set the options before the pass runs. */
struct profiling {
    bool keeps_regions;     /* as in struct call_tree */
    bool needs_fixed_order; /* the opposite of a profiler's `takes_any_order`, for users that add up reals */
    bool skips_non_threads; /* leaves out GPU streams, lanes and metric sources */
    struct run_time *run_time; /* where to put the run time, or NULL if it is not needed */
    /* If this is set, regions of class user may be taken for each other, except those that the patterns
     * match. There are then far fewer paths. */
    struct name_patterns *distinct_user_regions;

    struct profile_user users[MOST_PROFILE_USERS];
    size_t user_count;
    pthread_mutex_t lock; /* of the next two */
    struct profiling_part *common;
    ARRAY(uint32_t) stand_ins; /* by region: the one that it is taken for */
};

/* The second user may be added after the pass has been made. */
void profiling_add_user(struct profiling *profiling, struct profile_user user);
struct pass profiling_pass(struct profiling *profiling);

/* Frees what a failed run has left. */
void profiling_free(struct profiling *profiling);

#endif
