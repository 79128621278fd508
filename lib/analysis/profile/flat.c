/* Folds each location's call paths and samples into the groups of a flat profile. */
#include "analysis/profile/flat_sum.h"

#include "base/text/text.h"
#include "engine/offer.h"

const char *const flat_key_names[FLAT_KEY_COUNT] = {"region", "class",  "category", "file",
                                                    "line",   "module", "attribute"};

struct grouped_node {
    uint32_t group;
    bool recursive;
};

struct sampled_path {
    uint32_t path;
    int64_t count, time;
};

struct location_samples {
    struct map numbers;
    ARRAY(struct sampled_path) paths;
};

struct folding {
    struct flat_sum sum;
    struct call_tree tree;
    ARRAY(struct grouped_node) nodes; /* beside the tree's */
    ARRAY(uint32_t) groups; /* by region, or by row for FLAT_REGION: 1 + its group, or 0 until needed */
    ARRAY(struct location_samples) samples;
    ARRAY(uint64_t) last_fold; /* by group: the sampled path that reached it last */
    uint64_t folds;
};

/* For the caller to free. */
static char *group_name(const struct evt_region *region, enum flat_key key)
{
    if (key == FLAT_CLASS || region->category == EVT_CLASS_SUMMARY)
        return memory_printf("%s", evt_class_names[region->category]);
    if (key == FLAT_LINE && *region->file && region->line)
        return memory_printf("%s:%u", region->file, region->line);
    const char *name = key == FLAT_CATEGORY ? region->group
                       : key == FLAT_MODULE ? region->module
                                            : region->file;
    return memory_printf("%s", *name ? name : "(unknown)");
}

static uint32_t group_of_row(struct folding *folding, uint32_t row)
{
    const struct evt_row_name *name = &folding->sum.trace->rows.items[row];
    uint32_t *known = array_at(&folding->groups, row);
    if (!*known)
        *known = 1 + flat_sum_new_group(&folding->sum, name->name);
    flat_sum_classify(&folding->sum, *known - 1, name->category);
    return *known - 1;
}

static uint32_t group_of(struct folding *folding, uint32_t region_id)
{
    const struct evt_trace *trace = folding->sum.trace;
    enum flat_key key = folding->sum.options->key;
    if (key == FLAT_REGION)
        return group_of_row(folding, trace->row_of.items[region_id]);
    uint32_t *known = array_at(&folding->groups, region_id);
    if (!*known) {
        const struct evt_region *region = &trace->regions.items[region_id];
        char *name = group_name(region, key);
        *known = 1 + flat_sum_group(&folding->sum, name, region->category);
        free(name);
    }
    return *known - 1;
}

static bool lies_in_group(const struct folding *folding, uint32_t node, uint32_t group)
{
    const struct tree_node *nodes = folding->tree.nodes.items;
    for (node = nodes[node].parent; node >= TREE_ROOTS; node = nodes[node].parent)
        if (folding->nodes.items[node].group == group)
            return true;
    return false;
}

static void group_new_nodes(struct folding *folding)
{
    array_extend(&folding->nodes, TREE_ROOTS);
    for (uint32_t index = (uint32_t)folding->nodes.count; index < folding->tree.nodes.count; index++) {
        const struct tree_node *node = &folding->tree.nodes.items[index];
        uint32_t group = group_of(folding, node->region);
        bool recursive =
            folding->sum.options->key == FLAT_REGION ? node->recursive : lies_in_group(folding, index, group);
        *array_push(&folding->nodes) = (struct grouped_node){group, recursive};
    }
}

static void fold_path(struct folding *folding, const struct location_profile *profile, size_t index)
{
    const struct tree_node *node = &folding->tree.nodes.items[profile->nodes[index]];
    struct grouped_node grouped = folding->nodes.items[profile->nodes[index]];
    struct flat_part part = {
        .cost = profile->costs[index],
        .metrics = profile->metric_count ? &profile->metrics[index * profile->metric_count] : NULL,
        .counters = folding->tree.metrics.items,
        .metric_count = profile->metric_count,
        .recursive = grouped.recursive,
        .is_outermost = node->depth == 1 && node->form == EVT_ROW_PATH,
        .repeats_host = profile_is_gpu_summary(folding->sum.trace, profile, node),
    };
    unsigned present = part.cost.present;
    for (size_t i = 0; i < part.metric_count; i++)
        present |= part.metrics[i].present;
    if (!present || node->form != profile->flat_form)
        return;
    if (node->form != EVT_ROW_PATH && folding->sum.options->key != FLAT_REGION) {
        /* Without whole paths there is no telling how the regions of a group contain each other. */
        part.cost.present &= ~(unsigned)COST_INCLUSIVE;
        part.recursive = true;
    }
    flat_sum_add(&folding->sum, profile->location, grouped.group, &part);
}

static void fold_sampled_path(struct folding *folding, const struct location_profile *profile,
                              const struct sampled_path *sampled)
{
    const struct evt_path *paths = folding->sum.trace->paths.items;
    struct flat_part part = {.sampled = {sampled->count, sampled->time, sampled->time},
                             .stands_for_time = profile->count == 0};
    folding->folds++;
    for (uint32_t path = sampled->path; path != EVT_NONE; path = paths[path].parent) {
        uint32_t group = group_of(folding, paths[path].region);
        uint64_t *last_fold = array_at(&folding->last_fold, group);
        if (*last_fold != folding->folds)
            flat_sum_add(&folding->sum, profile->location, group, &part);
        *last_fold = folding->folds;
        part.sampled.count = part.sampled.exclusive = 0;
    }
}

static void free_samples(struct location_samples *samples)
{
    map_free(&samples->numbers);
    array_free(&samples->paths);
}

static bool fold_location(void *context, const struct location_profile *profile, struct fault *fault)
{
    (void)fault;
    struct folding *folding = context;
    group_new_nodes(folding);
    for (size_t i = 0; i < profile->count; i++)
        fold_path(folding, profile, i);

    struct location_samples *samples = array_at(&folding->samples, profile->location);
    for (size_t i = 0; i < samples->paths.count; i++)
        fold_sampled_path(folding, profile, &samples->paths.items[i]);
    free_samples(samples);
    return true;
}

static void count_samples(void *context, const struct evt_block *block)
{
    struct folding *folding = context;
    if (!folding->sum.trace->paths.count)
        return;
    struct location_samples *samples = array_at(&folding->samples, block->location);
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (record->kind != EVT_SAMPLE || record->subject == EVT_NONE)
            continue;
        uint32_t number = map_number(&samples->numbers, record->subject);
        struct sampled_path *sampled = array_at(&samples->paths, number);
        sampled->path = record->subject;
        sampled->count++;
        sampled->time += max_i64(block->details.items[i].sample.period, 0);
        folding->sum.flat->has_samples = true;
    }
}

static enum flat_measure measure_named(const char *metric)
{
    if (!metric || text_equals(metric, "time"))
        return MEASURE_TIME;
    if (text_equals(metric, "calls"))
        return MEASURE_CALLS;
    return text_equals(metric, "samples") ? MEASURE_SAMPLES : MEASURE_COUNTER;
}

static bool check_metric(const struct flat_profile *flat, const char *metric, struct fault *fault)
{
    struct offer offer = {0};
    offer_add(&offer, "time");
    offer_add(&offer, "calls");
    if (flat->has_samples)
        offer_add(&offer, "samples");
    for (size_t i = 0; i < flat->counters.count; i++)
        offer_add(&offer, flat->counters.items[i].name);
    return offer_take(&offer, "metric", metric, fault);
}

static void free_folding(struct folding *folding)
{
    for (size_t i = 0; i < folding->samples.count; i++)
        free_samples(&folding->samples.items[i]);
    array_free(&folding->samples);
    array_free(&folding->nodes);
    array_free(&folding->groups);
    array_free(&folding->last_fold);
    call_tree_free(&folding->tree);
}

bool flat_profile_of(struct feed *feed, const struct flat_options *options, struct flat_profile *flat,
                     struct fault *fault)
{
    struct folding folding = {
        .sum = {feed_trace(feed), options, measure_named(options->metric), flat},
        .tree.keeps_regions = options->key != FLAT_REGION,
    };
    struct profile_visitor visitor = {fold_location, count_samples, &folding, .takes_any_order = true};
    bool done = options->key == FLAT_ATTRIBUTE ? flat_sum_by_attribute(&folding.sum, feed, fault)
                                               : profile_walk(feed, &folding.tree, &visitor, fault);
    done =
        flat_sum_finish(&folding.sum, folding.tree.metrics.items, folding.tree.metrics.count, fault) && done;
    free_folding(&folding);
    return done && (!options->metric || check_metric(flat, options->metric, fault));
}

void flat_profile_free(struct flat_profile *flat)
{
    for (size_t i = 0; i < flat->rows.count; i++)
        array_free(&flat->rows.items[i].metrics);
    array_free(&flat->rows);
    array_free(&flat->counters);
    free(flat->spreads);
    interner_free(&flat->names);
}
