#include "analysis/profile/comparison.h"

#include <math.h>

#include "analysis/gpu/step_costs.h"
#include "analysis/profile/cct.h"
#include "analysis/profile/flat.h"
#include "analysis/profile/home_paths.h"
#include "analysis/waits/efficiency.h"
#include "base/text/text.h"
#include "engine/call_site.h"

static const char *kept(struct comparison *comparison, const char *text)
{
    return text ? arena_copy(&comparison->names, text, strlen(text)) : NULL;
}

/* Finds or makes the entry for a name below a parent entry. Paths are compared name by name and not as text,
 * because a name may contain the separator. Home folders are ignored, because a baseline does not have
 * them. */
static uint32_t entry_of(struct comparison *comparison, uint32_t parent, const struct row_label *label,
                         const char *text)
{
    struct bytes *key = &comparison->key;
    key->count = 0;
    bytes_add(key, &parent, sizeof parent);
    char *shareable = strchr(label->name, '/') ? without_home_paths(label->name) : NULL;
    bytes_add_text(key, shareable ? shareable : label->name);
    free(shareable);
    bytes_add_text(key, label->site);
    uint32_t index = interner_add(&comparison->keys, key->items, key->count);
    if (index == comparison->entries.count)
        *array_push(&comparison->entries) = (struct compared_entry){
            kept(comparison, text), kept(comparison, label->site), activity_of(label->name, label->category),
            text_equals(label->name, OUTSIDE_CALLS)};
    return index;
}

static void add_value(struct compared_run *run, uint32_t entry, double sum, const struct cost *cost)
{
    struct compared_value *value = array_at(&run->values, entry);
    value->value += sum / (double)run->ranks;
    value->calls += cost->present & COST_CALLS ? (double)cost->calls / (double)run->ranks : NAN;
    run->is_empty = false;
}

static void set_run_time(struct compared_run *run, const struct run_time *time, const struct evt_trace *trace)
{
    int64_t measured = run_time_measured(time, trace);
    run->has_run_time = measured != EVT_UNKNOWN;
    run->run_time = (double)(run->has_run_time ? measured : time->busy);
    run->has_setup = time->setup > 0;
    run->has_outside = run_span(trace) != EVT_UNKNOWN && trace_uses_mpi(trace) &&
                       !evt_find_metadata(trace, EVT_NONE, KEY_CHOSEN_CALLS);
}

/* Score-P's profiles have a root that stands for the program itself and is not a call. A trace does not have
 * it, and its name changes with that of the executable, so only its own time is compared. */
static void add_program(struct comparison *comparison, struct compared_run *run, double own)
{
    uint32_t entry =
        entry_of(comparison, EVT_NONE, &(struct row_label){.name = OUTSIDE_CALLS}, OUTSIDE_CALLS);
    add_value(run, entry, own, &(struct cost){0});
}

/* The name of that root. It is NULL if there is no such root, or if a function has the same name. */
static const char *program_row(const struct evt_trace *trace)
{
    const char *program = evt_find_metadata(trace, EVT_NONE, KEY_PROGRAM_REGION);
    size_t regions = 0;
    for (size_t i = 0; program && i < trace->regions.count; i++)
        regions += text_equals(trace->regions.items[i].name, program);
    return regions == 1 ? program : NULL;
}

static void add_rows(struct comparison *comparison, struct compared_run *run, const struct flat_profile *flat,
                     const char *program)
{
    run->ranks = max_size(flat->spread_size, 1);
    double total = 0;
    for (size_t i = 0; i < flat->rows.count; i++) {
        const struct flat_row *row = &flat->rows.items[i];
        if (row->category == EVT_CLASS_SUMMARY)
            continue;
        double value = flat->measures_inclusive == comparison->inclusive ? amount_as_real(row->value)
                                                                         : (double)row->cost.exclusive;
        struct row_label label = {row->name, row->site, row->category};
        if (!program || !text_equals(row->name, program))
            add_value(run, entry_of(comparison, EVT_NONE, &label, row->name), value, &row->cost);
        else if (!comparison->inclusive || comparison->measures_time)
            add_program(comparison, run, comparison->inclusive ? (double)row->cost.exclusive : value);
        total = comparison->inclusive ? fmax(total, value) : total + value;
    }
    run->total = total / (double)run->ranks;
}

static bool add_regions(struct comparison *comparison, struct compared_run *run, struct feed *feed,
                        struct fault *fault)
{
    struct flat_options options = {.key = comparison->by == COMPARE_SITES ? FLAT_SITE : FLAT_REGION,
                                   .metric = comparison->metric,
                                   .inclusive = comparison->inclusive,
                                   .spreads = SPREADS_NONE};
    struct flat_profile flat = {0};
    bool done = flat_profile_of(feed, &options, &flat, fault);
    /* A profile that was summed over its ranks is measured in inclusive values even if they were not asked
     * for, but it may have exclusive times too. */
    bool has_exclusive_time =
        comparison->measures_time && flat.rows.count && flat.rows.items[0].cost.present & COST_EXCLUSIVE;
    if (done && flat.measures_inclusive && !comparison->inclusive && !has_exclusive_time)
        done = fail_usage(fault, "%s has only inclusive values; give --inclusive", run->name);
    if (done) {
        add_rows(comparison, run, &flat, program_row(feed_trace(feed)));
        set_run_time(run, &flat.run_time, feed_trace(feed));
    }
    flat_profile_free(&flat);
    return done;
}

/* Sites are left out, as lines move with every edit of the program. */
static void add_nodes(struct comparison *comparison, struct compared_run *run, const struct cct *cct,
                      const char *program)
{
    run->ranks = max_size(cct->ranks, 1);
    run->total = cct_real(cct, cct->total) / (double)run->ranks;
    uint32_t *entries = memory_zeroed(cct->nodes.count, sizeof *entries);
    struct path_text path = {0};
    for (uint32_t i = 0; i < cct->nodes.count; i++) {
        const struct cct_node *node = &cct->nodes.items[i];
        entries[i] = node->parent == EVT_NONE ? EVT_NONE : entries[node->parent];
        if (node->category == EVT_CLASS_SUMMARY)
            continue;
        if (program && node->parent == EVT_NONE && text_equals(node->name, program)) {
            add_program(comparison, run, cct_real(cct, node->own));
            continue;
        }
        const char *text = cct_path(cct, i, &path);
        if (program && text_starts_with(text, program) && text[strlen(program)] == '/')
            text += strlen(program) + 1;
        struct row_label label = {.name = node->name, .category = node->category};
        entries[i] = entry_of(comparison, entries[i], &label, text);
        add_value(run, entries[i], cct_real(cct, comparison->inclusive ? node->weight : node->own),
                  &node->cost);
    }
    path_text_free(&path);
    free(entries);
}

static bool add_paths(struct comparison *comparison, struct compared_run *run, struct feed *feed,
                      struct fault *fault)
{
    struct cct cct = {0};
    bool done = cct_read(feed, comparison->metric, &cct, fault);
    if (done) {
        cct_arrange(&cct, &(struct cct_shape){.order = CCT_BY_NAME});
        add_nodes(comparison, run, &cct, evt_find_metadata(feed_trace(feed), EVT_NONE, KEY_PROGRAM_REGION));
        set_run_time(run, &cct.run_time, feed_trace(feed));
    }
    cct_free(&cct);
    return done;
}

/* Here the run time is the length of one step, so that runs with different numbers of steps can be
 * compared. */
static void add_step_parts(struct comparison *comparison, struct compared_run *run,
                           const struct run_steps *steps)
{
    static const struct compared_entry parts[] = {
        {"host: work"},
        {"host: waiting for the GPU", .activity = ACTIVITY_WAITING},
        {"device: computation and copies"},
        {"device: hidden communication", .activity = ACTIVITY_WAITING},
        {"device: exposed communication", .activity = ACTIVITY_WAITING},
        {"device: idle", .activity = ACTIVITY_WAITING},
    };
    for (size_t i = comparison->entries.count; i < COUNT_OF(parts); i++)
        *array_push(&comparison->entries) = parts[i];
    array_extend(&run->values, COUNT_OF(parts));
    double count = (double)steps->list.count;
    for (size_t i = 0; i < steps->list.count; i++) {
        const struct training_step *step = &steps->list.items[i];
        const int64_t times[COUNT_OF(parts)] = {step->end - step->start - step->host_wait,
                                                step->host_wait,
                                                step->gpu_time - step->communication_time,
                                                step->communication_time - step->exposed_communication,
                                                step->exposed_communication,
                                                step->gpu_idle};
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            run->values.items[part].value += (double)times[part] / count;
        run->run_time += (double)(step->end - step->start) / count;
        run->ranks += !i || step[-1].rank != step->rank;
    }
    run->total = run->run_time;
    run->has_run_time = true;
    run->is_empty = false;
}

static bool add_steps(struct comparison *comparison, struct compared_run *run, struct feed *feed,
                      struct fault *fault)
{
    if (!comparison->measures_time || comparison->inclusive)
        return fail_usage(fault, "--by step compares times, and takes neither --metric nor --inclusive");
    struct step_costs costs = {0};
    struct pass passes[STEP_COSTS_PASSES];
    step_costs_passes(&costs, passes);
    bool is_timeline = !(feed_trace(feed)->flags & EVT_PROFILE);
    bool done = driver_run(feed, passes, COUNT_OF(passes), fault) &&
                (costs.steps.list.count || !is_timeline || step_costs_of_pattern(&costs, feed, fault)) &&
                (costs.steps.list.count ||
                 failf(fault, "%s: --by step needs a timeline with steps, marked loops or a repeating phase",
                       run->name));
    if (done)
        add_step_parts(comparison, run, &costs.steps);
    step_costs_free(&costs);
    return done;
}

static bool add_efficiency(struct compared_run *run, struct feed *feed, struct fault *fault)
{
    struct efficiency efficiency = {0};
    bool done = efficiency_measure(feed, false, &efficiency, fault);
    if (done && efficiency.ranks.count && !(feed_trace(feed)->flags & EVT_UNRELATED_RANKS)) {
        run->useful =
            (struct useful_times){.ideal = efficiency.ideal_runtime ? (double)efficiency.ideal_runtime : NAN,
                                  .real = (double)efficiency.runtime};
        for (size_t i = 0; i < efficiency.ranks.count; i++) {
            run->useful.mean += (double)efficiency.ranks.items[i].useful;
            run->useful.most = fmax(run->useful.most, (double)efficiency.ranks.items[i].useful);
        }
        run->useful.mean /= (double)efficiency.ranks.count;
    }
    efficiency_free(&efficiency);
    return done;
}

static void extend_values(struct compared_runs *runs, size_t count)
{
    for (size_t i = 0; i < runs->count; i++)
        array_extend(&runs->items[i].values, count);
}

bool comparison_add_run(struct comparison *comparison, struct compared_runs *runs, const char *name,
                        struct feed *feed, struct fault *fault)
{
    const char *metric = evt_metric_or_main(feed_trace(feed), comparison->metric);
    if (metric != comparison->metric && !comparison->runs.count)
        comparison->metric = comparison->main_metric = memory_printf("%s", metric);
    else if (metric != comparison->metric)
        return fail_usage(fault, "%s has no times to compare, only %s", name, metric);
    comparison->measures_time = !comparison->metric || text_equals(comparison->metric, "time");
    struct compared_run *run = array_push(runs);
    *run = (struct compared_run){.name = name, .is_empty = true, .useful = {NAN, NAN, NAN, NAN}};
    bool done = (comparison->by == COMPARE_STEPS   ? add_steps
                 : comparison->by == COMPARE_PATHS ? add_paths
                                                   : add_regions)(comparison, run, feed, fault);
    extend_values(&comparison->runs, comparison->entries.count);
    extend_values(&comparison->noise, comparison->entries.count);
    return done &&
           (!comparison->finds_efficiency || runs == &comparison->noise || add_efficiency(run, feed, fault));
}

static void free_runs(struct compared_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        array_free(&runs->items[i].values);
    array_free(runs);
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->main_metric);
    free_runs(&comparison->runs);
    free_runs(&comparison->noise);
    array_free(&comparison->key);
    array_free(&comparison->entries);
    interner_free(&comparison->keys);
    arena_free(&comparison->names);
}
