/* The cost of every call path on every location, from a timeline or from a profile stream.
 *
 * A profiler returns each location's profile as the location ends, and its user adds that to its own sums. So
 * memory holds only the tree and the locations that are under way. An analysis that sums over locations
 * should leave the profiler to profiling.h. A pass that writes each profile out keeps one in its part:
 *
 *     const struct location_profile *profile = profiler_take(&part->profiler, visit->trace, visit->block);
 *     for (size_t i = 0; profile && i < profile->count; i++)
 *         ...the path profile_node(profile, i) has the cost profile->costs[i]...
 */
#ifndef EVT_ANALYSIS_PROFILE_PROFILE_H
#define EVT_ANALYSIS_PROFILE_PROFILE_H

#include "engine/call_tree.h"
#include "evt/feed.h"

/* A counter's value in units of 10^-12. Unlike sums of doubles, sums of these do not depend on the order of
 * blocks. */
typedef int128 amount __attribute__((aligned(8)));

#define AMOUNT_UNIT INT64_C(1000000000000)

static inline amount amount_of_integer(int64_t value)
{
    return (amount)value * AMOUNT_UNIT;
}

amount amount_of(struct evt_value value);
double amount_as_real(amount value);

/* Returns an integer if the value is whole, and a real otherwise. */
struct evt_value amount_as_value(amount value);

/* The parts of a cost that a source may lack. Where a bit is clear, the values are 0 and must be shown as
 * absent. */
enum cost_part {
    COST_INCLUSIVE = EVT_HAS_INCLUSIVE,
    COST_EXCLUSIVE = EVT_HAS_EXCLUSIVE,
    COST_RANK_RANGE = EVT_HAS_RANK_RANGE,
    COST_CALLS = 8,
    COST_CHILD_CALLS = 16,
    COST_VISIT_RANGE = 32,
};

/* A zeroed cost is empty. */
struct cost {
    unsigned present;      /* enum cost_part */
    uint32_t merged_ranks; /* 0 unless the source had summed over ranks already */
    int64_t calls, child_calls, repaired_calls;
    int64_t inclusive, exclusive; /* nanoseconds */
    int64_t every_visit;          /* inclusive time with recursive visits counted too */
    int64_t min_visit, max_visit;
    int64_t first_visit;
    int64_t rank_min, rank_max; /* of the inclusive time over the merged ranks */
};

struct metric_cost {
    unsigned present; /* COST_INCLUSIVE and COST_EXCLUSIVE */
    amount inclusive, exclusive;
};

/* Adds a part to a sum. The inclusive value of a `recursive` part is left out, since the sum has it already.
 * When summing by region, pass the node's `recursive`. */
static inline void cost_add(struct cost *sum, const struct cost *part, bool recursive)
{
    if (!part->present)
        return;
    if (part->present & COST_VISIT_RANGE) {
        bool is_first = !(sum->present & COST_VISIT_RANGE);
        sum->min_visit = is_first ? part->min_visit : min_i64(sum->min_visit, part->min_visit);
        sum->max_visit = max_i64(sum->max_visit, part->max_visit);
    }
    /* The two parts may have their extremes on different ranks, so the extremes of their sum are unknown. */
    bool was_empty = !sum->present;
    sum->present = was_empty ? part->present : (sum->present | part->present) & ~(unsigned)COST_RANK_RANGE;
    sum->rank_min = was_empty ? part->rank_min : 0;
    sum->rank_max = was_empty ? part->rank_max : 0;
    sum->first_visit = was_empty ? part->first_visit : min_i64(sum->first_visit, part->first_visit);
    sum->merged_ranks = (uint32_t)max_size(sum->merged_ranks, part->merged_ranks);
    sum->calls += part->calls;
    sum->child_calls += part->child_calls;
    sum->repaired_calls += part->repaired_calls;
    sum->inclusive += recursive ? 0 : part->inclusive;
    sum->exclusive += part->exclusive;
    sum->every_visit += part->every_visit;
}

static inline void metric_cost_add(struct metric_cost *sum, const struct metric_cost *part, bool recursive)
{
    sum->present |= part->present;
    sum->inclusive += recursive ? 0 : part->inclusive;
    sum->exclusive += part->exclusive;
}

/* The computation of an MPI thread between two of its outermost calls. It is not a call, so it has a time but
 * no count. */
struct outside_cost {
    /* The regions of the two calls, as for call_site_between; both are EVT_NONE if neither has a site. */
    uint32_t before, after;
    struct cost cost;
    ARRAY(struct metric_cost) metrics; /* as many as the profile has */
};

/* The region that stands for that computation in tables and profile streams. Its site names the two calls in
 * its first line, and the callers that they share in the others. The caller frees `*site`. */
struct evt_region outside_region(const struct evt_trace *trace, const struct outside_cost *cost, char **site);

struct sampled_path {
    uint32_t path; /* of the trace */
    int64_t count, time;
};

struct location_profile {
    uint32_t location;
    const struct call_tree *tree;
    size_t count;             /* of paths; each comes once and after its parent, and roots are left out */
    const uint32_t *nodes;    /* [count] */
    const struct cost *costs; /* [count]; a path that only leads to others has no calls */
    size_t metric_count;      /* of the counters seen so far; later locations may have more */
    const uint32_t *counters; /* [metric_count]: the id of each */
    const struct metric_cost *metrics; /* [count * metric_count], path by path */
    enum evt_row_form flat_form;       /* the form whose nodes add up to this location's flat profile */
    size_t outside_count;              /* 0 in a profile stream, where this time is a path like any other */
    const struct outside_cost *outside;
    size_t sample_count;
    const struct sampled_path *samples;
};

static inline const struct tree_node *profile_node(const struct location_profile *profile, size_t index)
{
    return &profile->tree->nodes.items[profile->nodes[index]];
}

/* False for a path that only leads to others. */
static inline bool profile_has_values(const struct location_profile *profile, size_t index)
{
    unsigned present = profile->costs[index].present;
    for (size_t i = 0; !present && i < profile->metric_count; i++)
        present = profile->metrics[index * profile->metric_count + i].present;
    return present != 0;
}

/* Whether a path ends in a summary on a GPU stream. The summary may be the copy of an annotation on the host,
 * in which case its row as a whole does not have the class of a summary. */
static inline bool profile_is_gpu_summary(const struct evt_trace *trace,
                                          const struct location_profile *profile,
                                          const struct tree_node *node)
{
    return trace->locations.items[profile->location].kind == EVT_GPU_STREAM &&
           trace->rows.items[node->row].has_summary;
}

/* Ready when zeroed. */
struct profiler {
    struct call_tree tree;
    /* Set this beforehand if the order of a profile's paths may depend on other locations. The paths then
     * come in the order of the tree's nodes, which is quicker for whatever keeps its values by node. */
    bool takes_any_order;
    struct profiler_state *state;
};

/* Give this every block of a location, or none. For the last block it returns the location's profile, which
 * is valid until the next call. For all others it returns NULL. */
const struct location_profile *profiler_take(struct profiler *profiler, const struct evt_trace *trace,
                                             const struct evt_block *block);

/* These are the two halves of profiler_take. The first returns the number of paths that the block's location
 * has so far. After its last block, the second makes its profile. That profile has the tree and the memory of
 * `builder`, which is the same profiler or another one, and lives until either is used again. */
size_t profiler_follow(struct profiler *profiler, const struct evt_trace *trace,
                       const struct evt_block *block);
const struct location_profile *profiler_conclude(struct profiler *profiler, struct profiler *builder);

/* Returns the profile that an unfinished location would have if it were cut off at `time`, which must not be
 * earlier than its latest record. Its open calls count as repaired. The location itself is not changed, and
 * the result is valid until the profiler is used again. */
const struct location_profile *profiler_peek(struct profiler *profiler, uint32_t location, int64_t time);
void profiler_free(struct profiler *profiler);

#endif
