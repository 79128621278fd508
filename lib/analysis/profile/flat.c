/* The pass that folds each location's call paths and samples into the rows of a flat profile. */
#include "analysis/profile/flat_sum.h"

#include "analysis/profile/whole_calls.h"
#include "base/text/text.h"
#include "engine/call_site.h"
#include "engine/known_names.h"

const char *const flat_key_names[FLAT_KEY_COUNT] = {"region", "site", "class",  "category",
                                                    "file",   "line", "module", "attribute"};

/* The row that a region is added to. */
struct group {
    uint32_t label;
    uint32_t site_label; /* the second row for `adds_outside_sites`, or EVT_NONE */
    bool is_known, is_summary;
    bool recursive; /* only for a node: one of its ancestors is in the same group */
};

/* One thread's part. */
struct folding {
    struct flat_sum sum;
    struct length_counts lengths;
    ARRAY(struct group) regions, nodes, outside;
    struct map outside_numbers;
    ARRAY(uint64_t) last_fold; /* by label: the number of the latest sampled path that was added to it */
    uint64_t folds;
    ARRAY(bool) has_counter; /* by id */
    bool has_samples, has_calls;
};

/* The name of the group that a region belongs to. The caller frees it. */
static char *group_name(const struct evt_region *region, enum flat_key key)
{
    if (key == FLAT_CLASS || region->category == EVT_CLASS_SUMMARY)
        return memory_printf("%s", evt_class_names[region->category]);
    if (text_equals(region->name, OUTSIDE_CALLS))
        return memory_printf("%s", region->name);
    if (key == FLAT_LINE && *region->file && region->line)
        return memory_printf("%s:%u", region->file, region->line);
    const char *name = key == FLAT_CATEGORY ? region->group
                       : key == FLAT_MODULE ? region->module
                                            : region->file;
    return memory_printf("%s", *name ? name : "(unknown)");
}

static struct group new_group(struct flat_profile *flat, const struct evt_region *region)
{
    enum flat_key key = flat->options.key;
    struct group group = {
        .site_label = EVT_NONE, .is_known = true, .is_summary = region->category == EVT_CLASS_SUMMARY};
    if (key == FLAT_REGION || key == FLAT_SITE) {
        group.label = row_labels_add_region(&flat->labels, region, key == FLAT_SITE);
        if (flat->options.adds_outside_sites && *region->site && text_equals(region->name, OUTSIDE_CALLS))
            group.site_label = row_labels_add_region(&flat->labels, region, true);
        return group;
    }
    char *name = group_name(region, key);
    group.label =
        row_labels_add(&flat->labels, &(struct row_label){.name = name, .category = region->category});
    free(name);
    return group;
}

static struct group group_of(const struct visit *visit, uint32_t id)
{
    struct folding *folding = visit->part;
    struct flat_profile *flat = visit->result;
    struct group *group = array_at(&folding->regions, id);
    if (!group->is_known) {
        const struct evt_region *region = &visit->trace->regions.items[id];
        *group = new_group(flat, region);
        if (flat->options.key <= FLAT_SITE)
            group->is_summary = visit->trace->rows.items[region->row].category == EVT_CLASS_SUMMARY;
    }
    return *group;
}

static bool lies_in_group(const struct folding *folding, const struct tree_node *nodes, uint32_t node,
                          uint32_t label)
{
    for (node = nodes[node].parent; node >= TREE_ROOTS; node = nodes[node].parent)
        if (folding->nodes.items[node].label == label)
            return true;
    return false;
}

static void group_new_nodes(const struct visit *visit, const struct call_tree *tree)
{
    struct folding *folding = visit->part;
    enum flat_key key = ((const struct flat_profile *)visit->result)->options.key;
    array_extend(&folding->nodes, TREE_ROOTS);
    for (uint32_t index = (uint32_t)folding->nodes.count; index < tree->nodes.count; index++) {
        const struct tree_node *node = &tree->nodes.items[index];
        call_tree_expect_regions(tree, visit->trace, index);
        struct group group = group_of(visit, node->region);
        group.recursive = key == FLAT_REGION ? node->recursive
                                             : lies_in_group(folding, tree->nodes.items, index, group.label);
        *array_push(&folding->nodes) = group;
    }
}

static void add_to_group(struct folding *folding, const struct group *group, struct flat_part *part)
{
    part->is_aside |= group->is_summary;
    flat_sum_add(&folding->sum, group->label, part);
    if (group->site_label != EVT_NONE) {
        part->is_aside = true;
        flat_sum_add(&folding->sum, group->site_label, part);
    }
}

/* An annotation that is copied to a GPU stream must not be added to the host's calls of the same name. */
static bool repeats_host(const struct visit *visit, uint32_t region)
{
    const struct evt_trace *trace = visit->trace;
    if (trace->locations.items[visit->block->location].kind != EVT_GPU_STREAM)
        return false;
    const struct evt_row_name *row = &trace->rows.items[trace->row_of.items[region]];
    return row->has_summary && row->category != EVT_CLASS_SUMMARY;
}

static void fold_path(const struct visit *visit, const struct location_profile *profile, size_t index)
{
    struct folding *folding = visit->part;
    const struct tree_node *node = profile_node(profile, index);
    const struct group *group = &folding->nodes.items[profile->nodes[index]];
    if (node->form != profile->flat_form || !profile_has_values(profile, index) ||
        repeats_host(visit, node->region))
        return;
    struct flat_part part = {
        .cost = &profile->costs[index],
        .metrics = profile->metrics + index * profile->metric_count,
        .counters = profile->counters,
        .metric_count = profile->metric_count,
        .recursive = group->recursive,
        .is_outermost = node->depth == 1 && node->form == EVT_ROW_PATH,
    };
    struct cost exclusive;
    if (node->form != EVT_ROW_PATH && ((const struct flat_profile *)visit->result)->options.key > FLAT_SITE) {
        /* Without whole paths there is no telling how the regions of a group contain each other. */
        exclusive = *part.cost;
        exclusive.present &= ~(unsigned)COST_INCLUSIVE;
        part.cost = &exclusive;
        part.recursive = true;
    }
    add_to_group(folding, group, &part);
}

static void fold_outside(const struct visit *visit, const struct location_profile *profile,
                         const struct outside_cost *outside)
{
    struct folding *folding = visit->part;
    uint32_t number = map_number(&folding->outside_numbers, map_pair(outside->before, outside->after));
    if (number == folding->outside.count) {
        char *site;
        struct evt_region region = outside_region(visit->trace, outside, &site);
        *array_push(&folding->outside) = new_group(visit->result, &region);
        free(site);
    }
    add_to_group(folding, &folding->outside.items[number],
                 &(struct flat_part){.cost = &outside->cost,
                                     .metrics = outside->metrics.items,
                                     .counters = profile->counters,
                                     .metric_count = outside->metrics.count});
}

static void fold_samples(const struct visit *visit, const struct sampled_path *sampled, bool stands_for_time)
{
    struct folding *folding = visit->part;
    const struct evt_path *paths = visit->trace->paths.items;
    struct sampled values = {sampled->count, sampled->time, sampled->time};
    folding->has_samples = true;
    folding->folds++;
    for (uint32_t path = sampled->path; path != EVT_NONE; path = paths[path].parent) {
        struct group group = group_of(visit, paths[path].region);
        uint64_t *last_fold = array_at(&folding->last_fold, group.label);
        struct cost cost = {0};
        if (stands_for_time)
            cost = (struct cost){.present = COST_INCLUSIVE | COST_EXCLUSIVE,
                                 .inclusive = values.inclusive,
                                 .exclusive = values.exclusive};
        if (*last_fold != folding->folds)
            add_to_group(folding, &group, &(struct flat_part){&cost, &values});
        *last_fold = folding->folds;
        values.count = values.exclusive = 0;
    }
}

static bool count_lengths(const struct visit *visit, struct profiler *profiler, struct fault *fault)
{
    (void)profiler, (void)fault;
    struct folding *folding = visit->part;
    struct flat_profile *flat = visit->result;
    uint32_t place = place_of(visit->trace, flat->options.by, visit->block->location).id;
    for (uint32_t i = 1; i < visit->calls->count; i++) {
        if (!call_has_ended(&visit->calls->calls[i]))
            continue;
        struct whole_call whole = whole_call_at(visit->location, visit, i);
        if (whole.is_complete && !repeats_host(visit, visit->calls->calls[i].region))
            lengths_add(&flat->making->lengths, &folding->lengths, place,
                        group_of(visit, visit->calls->calls[i].region).label, whole.length);
    }
    earlier_calls_update(visit->location, visit);
    return true;
}

static void take_profile(const struct visit *visit, const struct location_profile *profile)
{
    struct folding *folding = visit->part;
    group_new_nodes(visit, profile->tree);
    for (size_t i = 0; i < profile->metric_count; i++)
        *array_at(&folding->has_counter, profile->counters[i]) = true;
    folding->has_calls |= profile->count > 0;
    flat_sum_begin(&folding->sum, visit);
    for (size_t i = 0; i < profile->count; i++)
        fold_path(visit, profile, i);
    for (size_t i = 0; i < profile->outside_count; i++)
        fold_outside(visit, profile, &profile->outside[i]);
    for (size_t i = 0; i < profile->sample_count; i++)
        fold_samples(visit, &profile->samples[i], profile->count == 0);
    flat_sum_end(&folding->sum);
}

static void free_folding(void *part)
{
    struct folding *folding = part;
    array_free(&folding->has_counter);
    flat_sum_free(&folding->sum);
    length_counts_free(&folding->lengths);
    array_free(&folding->regions);
    array_free(&folding->nodes);
    array_free(&folding->outside);
    map_free(&folding->outside_numbers);
    array_free(&folding->last_fold);
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct flat_profile *flat = result;
    struct folding *folding = part;
    for (uint32_t id = 0; id < folding->has_counter.count; id++)
        if (folding->has_counter.items[id] &&
            map_number(&flat->making->counter_ids, id) == flat->counters.count)
            *array_push(&flat->counters) = (struct flat_counter){trace->counters.items[id], id};
    flat->has_samples |= folding->has_samples;
    flat->has_calls |= folding->has_calls;
    lengths_flush(&flat->making->lengths, &folding->lengths);
    flat_sum_combine(flat, &folding->sum);
    return true;
}

static bool check_metric(const struct flat_profile *flat, struct fault *fault)
{
    struct known_names known = {0};
    known_names_add(&known, "time");
    known_names_add(&known, "calls");
    if (flat->has_samples)
        known_names_add(&known, "samples");
    for (size_t i = 0; i < flat->counters.count; i++)
        known_names_add(&known, flat->counters.items[i].counter.name);
    return known_names_check(&known, "metric", flat->options.metric, fault);
}

static bool check_attribute(const struct flat_profile *flat, const struct evt_trace *trace,
                            struct fault *fault)
{
    struct known_names known = {0};
    for (size_t name = 0; name < flat->making->is_on_calls.count; name++)
        if (flat->making->is_on_calls.items[name])
            known_names_add(&known, trace->names.items[name]);
    return known_names_check(&known, "call attribute", flat->options.attribute, fault);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct flat_profile *flat = result;
    bool done = check_attribute(flat, trace, fault) && check_metric(flat, fault) &&
                flat_make_rows(flat, trace, fault);
    flat_making_free(flat);
    return done;
}

static enum flat_measure measure_named(const char *metric)
{
    if (!metric || text_equals(metric, "time"))
        return MEASURE_TIME;
    if (text_equals(metric, "calls"))
        return MEASURE_CALLS;
    return text_equals(metric, "samples") ? MEASURE_SAMPLES : MEASURE_COUNTER;
}

struct pass flat_pass(const struct flat_options *options, struct flat_profile *flat)
{
    flat->options = *options;
    flat->making = memory_zeroed(1, sizeof *flat->making);
    flat->measure = measure_named(options->metric);
    flat->spreader.by = options->spread_by;
    if (options->spreads == SPREADS_WITH_TOP_RANKS)
        flat->spreader.top_value = 1 + (options->inclusive ? FLAT_INCLUSIVE : FLAT_EXCLUSIVE);
    if (options->key == FLAT_ATTRIBUTE) {
        struct pass pass = flat_attribute_pass(flat);
        pass.finish = finish;
        return pass;
    }
    struct pass pass = {.needs = PASS_NO_MESSAGES | (options->by != BY_DEFAULT ? PASS_FEW_THREADS : 0),
                        .result = flat,
                        .part_size = sizeof(struct folding),
                        .combine = combine,
                        .finish = finish,
                        .free_part = free_folding};
    if (options->finds_percentiles) {
        pass.needs |= PASS_CALLS;
        pass.location_size = sizeof(struct earlier_calls);
        pass.free_location = earlier_calls_free;
    }
    flat->profiling.keeps_regions = options->key != FLAT_REGION || options->adds_outside_sites;
    flat->profiling.run_time = options->omits_run_time ? NULL : &flat->run_time;
    flat->profiling.needs_fixed_order = flat->measure == MEASURE_COUNTER;
    profiling_add_user(
        &flat->profiling,
        (struct profile_user){pass, take_profile, options->finds_percentiles ? count_lengths : NULL});
    return profiling_pass(&flat->profiling);
}

bool flat_profile_of(struct feed *feed, const struct flat_options *options, struct flat_profile *flat,
                     struct fault *fault)
{
    struct pass pass = flat_pass(options, flat);
    return driver_run(feed, &pass, 1, fault);
}
