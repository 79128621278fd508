#include "analysis/profile/comparison.h"

#include <math.h>

#include "analysis/profile/cct.h"
#include "analysis/profile/flat.h"
#include "base/text/path_text.h"
#include "base/text/text.h"

static struct compared_run *last_run(const struct comparison *comparison)
{
    return &comparison->runs.items[comparison->runs.count - 1];
}

/* Paths are told apart by their names one by one, as a name may hold the separator of their text. */
static uint32_t entry_of(struct comparison *comparison, uint32_t parent, const char *name, const char *text)
{
    struct bytes *key = &comparison->key;
    key->count = 0;
    bytes_add(key, &parent, sizeof parent);
    bytes_add(key, name, strlen(name));
    uint32_t index = interner_add(&comparison->keys, key->items, key->count);
    if (index == comparison->entries.count)
        *array_push(&comparison->entries) = arena_copy(&comparison->names, text, strlen(text));
    return index;
}

static void add_value(struct comparison *comparison, uint32_t entry, double sum, const struct cost *cost)
{
    double ranks = (double)last_run(comparison)->ranks;
    struct compared_value *value = array_at(&last_run(comparison)->values, entry);
    value->value += sum / ranks;
    value->calls += cost->present & COST_CALLS ? (double)cost->calls / ranks : NAN;
    last_run(comparison)->is_empty = false;
}

/* A profile has no span, so the mean of its ranks' times stands in. */
static void set_elapsed(struct compared_run *run, const struct evt_trace *trace, double time)
{
    run->elapsed = trace->flags & EVT_PROFILE ? time / (double)run->ranks
                                              : (double)(trace->span.end - trace->span.start);
}

static void add_rows(struct comparison *comparison, const struct flat_profile *flat,
                     const struct evt_trace *trace)
{
    struct compared_run *run = last_run(comparison);
    run->ranks = max_size(flat->spread_size, 1);
    double time = 0;
    double total = 0;
    for (size_t i = 0; i < flat->rows.count; i++) {
        const struct flat_row *row = &flat->rows.items[i];
        if (row->category == EVT_CLASS_SUMMARY)
            continue;
        double value = flat->measures_inclusive == comparison->inclusive ? amount_as_real(row->value)
                                                                         : (double)row->cost.exclusive;
        add_value(comparison, entry_of(comparison, EVT_NONE, row->name, row->name), value, &row->cost);
        total = comparison->inclusive ? fmax(total, value) : total + value;
        time += (double)row->cost.exclusive;
    }
    run->total = total / (double)run->ranks;
    set_elapsed(run, trace, time);
}

static bool add_regions(struct comparison *comparison, struct feed *feed, struct fault *fault)
{
    struct flat_options options = {
        .metric = comparison->metric, .inclusive = comparison->inclusive, .omits_spreads = true};
    struct flat_profile flat = {0};
    bool done = flat_profile_of(feed, &options, &flat, fault);
    /* A profile that is merged over ranks measures inclusive values unasked, but may have exclusive times
     * too. */
    bool has_exclusive_time =
        comparison->measures_time && flat.rows.count && flat.rows.items[0].cost.present & COST_EXCLUSIVE;
    if (done && flat.measures_inclusive && !comparison->inclusive && !has_exclusive_time)
        done =
            fail_usage(fault, "%s has only inclusive values; give --inclusive", last_run(comparison)->name);
    if (done)
        add_rows(comparison, &flat, feed_trace(feed));
    flat_profile_free(&flat);
    return done;
}

static void add_nodes(struct comparison *comparison, const struct cct *cct, const struct evt_trace *trace)
{
    struct compared_run *run = last_run(comparison);
    run->ranks = max_size(cct->ranks, 1);
    run->total = cct_real(cct, cct->total) / (double)run->ranks;
    uint32_t *entries = memory_zeroed(cct->nodes.count, sizeof *entries);
    struct path_text path = {0};
    double time = 0;
    for (uint32_t i = 0; i < cct->nodes.count; i++) {
        const struct cct_node *node = &cct->nodes.items[i];
        entries[i] = node->parent == EVT_NONE ? EVT_NONE : entries[node->parent];
        if (node->category == EVT_CLASS_SUMMARY)
            continue;
        entries[i] = entry_of(comparison, entries[i], node->name, cct_path(cct, i, &path));
        add_value(comparison, entries[i], cct_real(cct, comparison->inclusive ? node->weight : node->own),
                  &node->cost);
        time += (double)node->cost.exclusive;
    }
    set_elapsed(run, trace, time);
    path_text_free(&path);
    free(entries);
}

static bool add_paths(struct comparison *comparison, struct feed *feed, struct fault *fault)
{
    struct cct cct = {0};
    bool done = cct_read(feed, comparison->metric, &cct, fault);
    if (done) {
        cct_arrange(&cct, &(struct cct_shape){.order = CCT_BY_NAME});
        add_nodes(comparison, &cct, feed_trace(feed));
    }
    cct_free(&cct);
    return done;
}

bool comparison_add_run(struct comparison *comparison, const char *name, struct feed *feed,
                        struct fault *fault)
{
    comparison->measures_time = !comparison->metric || text_equals(comparison->metric, "time");
    *array_push(&comparison->runs) = (struct compared_run){.name = name, .is_empty = true};
    bool done = (comparison->by_path ? add_paths : add_regions)(comparison, feed, fault);
    for (size_t i = 0; i < comparison->runs.count; i++)
        array_extend(&comparison->runs.items[i].values, comparison->entries.count);
    return done;
}

bool comparison_is_over(const struct comparison *comparison, const struct growth_limit *limit, double base,
                        double value)
{
    /* Means over ranks are rounded, which must not push growth of exactly the limit over it. */
    static const double rounding = 1e-12;
    return value * 100 >= limit->min_share * comparison->runs.items[0].total &&
           (value - base) * 100 > limit->percent * fabs(base) * (1 + rounding);
}

void comparison_free(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->runs.count; i++)
        array_free(&comparison->runs.items[i].values);
    array_free(&comparison->key);
    array_free(&comparison->entries);
    array_free(&comparison->runs);
    interner_free(&comparison->keys);
    arena_free(&comparison->names);
}
