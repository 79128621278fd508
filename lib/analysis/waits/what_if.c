#include "analysis/waits/what_if.h"

#include <math.h>

#include "engine/call_site.h"

/* This is far above any slowdown worth asking about, and low enough for the times to fit in 64 bits. */
static const double largest_factor = 1e6;

static bool suppose(struct suppositions *suppositions, const char *text, size_t length,
                    struct supposition how, struct fault *fault)
{
    struct supposition *added = array_push(&suppositions->list);
    *added = how;
    added->text = memory_printf("%.*s", (int)length, text);
    return name_patterns_add(&added->pattern, added->text, fault);
}

bool suppose_scale(const char *text, void *suppositions, struct fault *fault)
{
    const char *equals = strrchr(text, '=');
    char *end = NULL;
    double factor = equals ? strtod(equals + 1, &end) : NAN;
    if (!equals || equals == text || end == equals + 1 || *end || !(factor >= 0 && factor <= largest_factor))
        return fail_usage(
            fault, "expected PATTERN=FACTOR with a factor from 0 to a million, such as solve=0.5, not '%s'",
            text);
    return suppose(suppositions, text, (size_t)(equals - text), (struct supposition){.factor = factor},
                   fault);
}

bool suppose_balance(const char *text, void *suppositions, struct fault *fault)
{
    return suppose(suppositions, text, strlen(text), (struct supposition){.balances = true}, fault);
}

void suppositions_free(struct suppositions *suppositions)
{
    for (size_t i = 0; i < suppositions->list.count; i++) {
        name_patterns_free(&suppositions->list.items[i].pattern);
        free(suppositions->list.items[i].text);
    }
    array_free(&suppositions->list);
}

/* Returns, for each node, whether it or one of its callers has a name that matches. The caller frees the
 * array. */
static bool *match_paths(const struct wait_graph *graph, struct name_patterns *pattern, bool *rows)
{
    for (size_t row = 0; row < graph->trace->rows.count; row++)
        rows[row] = name_patterns_match(pattern, graph->trace->rows.items[row].name);
    bool *paths = memory_zeroed(graph->tree.nodes.count, sizeof *paths);
    for (size_t node = TREE_ROOTS; node < graph->tree.nodes.count; node++)
        paths[node] = paths[graph->tree.nodes.items[node].parent] || rows[graph->tree.nodes.items[node].row];
    return paths;
}

static bool site_matches(const struct evt_trace *trace, const struct run_activity *activity,
                         struct name_patterns *pattern)
{
    char *site = activity_site(trace, activity);
    bool matches = site && name_patterns_match(pattern, site);
    free(site);
    return matches;
}

/* Applies a supposition to the activities that match. A region takes its callees along, except for MPI calls,
 * which have to be named themselves. */
static bool apply(const struct wait_graph *graph, struct supposition *supposition, double *factors,
                  uint32_t *class_of, struct fault *fault)
{
    const struct evt_trace *trace = graph->trace;
    bool *rows = memory_zeroed(trace->rows.count, sizeof *rows);
    bool *paths = match_paths(graph, &supposition->pattern, rows);
    bool takes_outside = name_patterns_match(&supposition->pattern, OUTSIDE_CALLS), has_matched = false;
    for (size_t i = 0; i < graph->activities.list.count; i++) {
        const struct run_activity *activity = &graph->activities.list.items[i];
        bool matches = activity->key.region == EVT_NONE ? takes_outside
                       : activity->is_mpi               ? rows[trace->row_of.items[activity->key.region]]
                                                        : paths[activity->key.node];
        if (activity->kind == KIND_UNRECORDED || (supposition->balances && activity->kind == KIND_MPI) ||
            !(matches || site_matches(trace, activity, &supposition->pattern)))
            continue;
        has_matched = true;
        if (supposition->balances)
            class_of[i] = 0;
        else
            factors[i] *= supposition->factor;
    }
    free(rows);
    free(paths);
    return has_matched ||
           fail_usage(fault, "no %s matches '%s'; evt-waits --view critical-path --group site lists them",
                      supposition->balances ? "computation's region or site" : "region or site",
                      supposition->text);
}

static int64_t mean_work(void *means, size_t member, uint32_t step, int64_t work)
{
    (void)member, (void)work;
    return *(const int64_t *)paged_get(means, step);
}

static void find_means(struct steps *steps, struct paged *means)
{
    for (size_t member = 0; member < steps->members.count; member++)
        for (uint32_t step = 0; step < steps->count; step++)
            *(int64_t *)paged_change(means, step) += steps_stint(steps, member, step).work;
    for (uint32_t step = 0; step < steps->count; step++)
        *(int64_t *)paged_change(means, step) /= (int64_t)steps->members.count;
}

bool what_if_gain(struct wait_graph *graph, const struct suppositions *suppositions, int64_t *gain,
                  struct fault *fault)
{
    size_t count = graph->activities.list.count;
    double *factors = memory_zeroed(count, sizeof *factors);
    uint32_t *class_of = memory_zeroed(count, sizeof *class_of);
    for (size_t i = 0; i < count; i++) {
        factors[i] = 1;
        class_of[i] = EVT_NONE;
    }
    struct steps steps = {graph, class_of, 1};
    struct paged means;
    paged_start(&means, sizeof(int64_t), PAGED_USUAL_MEMORY);
    struct scenario scenario = {.factors = factors, .target = mean_work, .context = &means};
    bool done = true;
    for (size_t i = 0; done && i < suppositions->list.count; i++) {
        done = apply(graph, &suppositions->list.items[i], factors, class_of, fault);
        scenario.steps = suppositions->list.items[i].balances ? &steps : scenario.steps;
    }
    done = done && (!scenario.steps || steps_find(&steps, fault));
    if (done && scenario.steps && steps.members.count < 2)
        done = fail_usage(fault,
                          "--balance moves work between ranks, and the trace has no two that communicate");
    if (done)
        find_means(&steps, &means);
    done = done && replay(graph, &scenario, gain, fault) && paged_ok(&means, fault);
    paged_free(&means);
    steps_free(&steps);
    free(class_of);
    free(factors);
    return done;
}
