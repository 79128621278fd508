#include "analysis/findings/blame.h"

#include "base/files/folder.h"
#include "engine/call_site.h"

struct blame blame_new(const struct wait_graph *graph)
{
    return (struct blame){graph, memory_zeroed(graph->strands.count, sizeof(int64_t)),
                          memory_zeroed(graph->activities.list.count, sizeof(int64_t))};
}

void blame_free(struct blame *blame)
{
    free(blame->by_location);
    free(blame->by_activity);
}

int64_t blame_total(const struct blame *blame)
{
    int64_t total = 0;
    for (size_t location = 0; location < blame->graph->strands.count; location++)
        total += blame->by_location[location];
    return total;
}

static void name_culprits(const struct blame *blame, struct accusation *accusation)
{
    const struct wait_graph *graph = blame->graph;
    struct run_finding *finding = &accusation->finding;
    uint32_t *locations = evt_sorted_locations(graph->trace);
    for (size_t i = 0; i < graph->strands.count; i++) {
        if (blame->by_location[locations[i]] > accusation->most) {
            accusation->most = blame->by_location[locations[i]];
            accusation->thread = graph->trace->locations.items[locations[i]].thread;
        }
    }
    for (size_t i = 0; i < graph->strands.count; i++) {
        uint32_t rank = graph_rank(graph, locations[i]);
        int64_t time = blame->by_location[locations[i]];
        bool is_new = !finding->ranks.count || finding->ranks.items[finding->ranks.count - 1] != rank;
        if (is_new && time > 0 && (double)time >= 0.4 * (double)accusation->most)
            *array_push(&finding->ranks) = rank;
    }
    free(locations);
    accusation->ranks = rank_text("rank", finding->ranks.items, finding->ranks.count);
    accusation->capital_ranks = rank_text("Rank", finding->ranks.items, finding->ranks.count);
    accusation->verb_ending = finding->ranks.count == 1 ? "s" : "";
}

/* Finds the activity with the most blame, and returns the share of all blame that lies in its region. */
static double find_worst_activity(const struct blame *blame, uint32_t *worst)
{
    const struct wait_graph *graph = blame->graph;
    const struct run_activity *list = graph->activities.list.items;
    const int64_t *times = blame->by_activity;
    int64_t total = 0, of_region = 0;
    *worst = ACTIVITY_OUTSIDE;
    for (uint32_t i = 0; i < graph->activities.list.count; i++) {
        total += times[i];
        if (times[i] > times[*worst] || (times[i] && times[i] == times[*worst] &&
                                         activity_compare(graph->trace, &list[i], &list[*worst]) < 0))
            *worst = i;
    }
    for (uint32_t i = 0; i < graph->activities.list.count; i++)
        of_region += list[i].name == list[*worst].name ? times[i] : 0;
    return total ? (double)of_region / (double)total : 1;
}

/* An address in mpi4py's own module says less than the name of the call. */
static bool is_in_mpi4py(const char *site)
{
    return text_starts_with(site, "MPI.cpython-");
}

/* Names a call by its site, or else by its region. The caller frees the name. */
static char *name_boundary(const struct evt_trace *trace, uint32_t region, const char *otherwise)
{
    char *site = region == EVT_NONE ? NULL : call_site_name(&trace->regions.items[region]);
    if (site && is_in_mpi4py(site)) {
        free(site);
        site = NULL;
    }
    return site ? site
                : memory_printf("%s", region == EVT_NONE ? otherwise : trace->regions.items[region].name);
}

static char *describe_place(const struct wait_graph *graph, const struct run_activity *activity,
                            const char *site, const char *degree)
{
    const struct activity_key *key = &activity->key;
    const char *name = key->region == EVT_NONE ? "the code" : activity_name(graph->trace, activity);
    if (key->region == EVT_NONE && key->before == EVT_NONE && key->after == EVT_NONE &&
        graph->quality.gpu_launches)
        return memory_printf("%soutside any recorded call", degree);
    if (!activity->needs_bounds)
        return memory_printf("%sin %s%s%s", degree, name, site ? " at " : "", site ? site : "");
    char *from = name_boundary(graph->trace, key->before, "the start");
    char *to = name_boundary(graph->trace, key->after, "the end");
    bool is_body = key->after != EVT_NONE && roles_of(&graph->trace->regions.items[key->after]) & ROLE_OPENMP;
    char *place;
    if (!text_equals(from, to))
        place = memory_printf("%sin %s between %s and %s", degree, name, from, to);
    else if (!is_body)
        place = memory_printf("%sin %s between the calls %s %s", degree, name, site ? "at" : "of", to);
    else if (strstr(name, to))
        place = memory_printf("%sin %s", degree, name);
    else
        place = memory_printf("%sin %s %s %s", degree, name, site ? "at" : "within", to);
    free(from);
    free(to);
    return place;
}

struct accusation blame_accuse(const struct blame *blame)
{
    const struct wait_graph *graph = blame->graph;
    struct accusation accusation = {.finding.standing = STANDING_LOSS,
                                    .can_be_sampled = graph->quality.blocking_time > 0};
    name_culprits(blame, &accusation);
    double share = find_worst_activity(blame, &accusation.activity);
    const struct run_activity *activity = &graph->activities.list.items[accusation.activity];
    char *site = activity_site(graph->trace, activity);
    const struct evt_region *region =
        activity->key.region == EVT_NONE ? NULL : &graph->trace->regions.items[activity->key.region];
    accusation.finding.region = activity_name(graph->trace, activity);
    accusation.can_be_sampled &= !site || !is_in_mpi4py(site);
    char *degree = share >= 0.8   ? memory_printf("%s", "")
                   : share >= 0.5 ? memory_printf("mostly ")
                                  : memory_printf("in many places, and most of all (%.0f%%) ", 100 * share);
    accusation.place = describe_place(graph, activity, site && is_in_mpi4py(site) ? NULL : site, degree);
    accusation.finding.site = site || !region || !region->line || activity->is_mpi
                                  ? site
                                  : memory_printf("%s:%u", path_name(region->file), region->line);
    free(degree);
    return accusation;
}

void accusation_file(struct accusation *accusation, struct findings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    bool is_nameless = accusation->can_be_sampled && text_equals(accusation->finding.region, OUTSIDE_CALLS);
    accusation->finding.text = memory_printf("%s%s", text, is_nameless ? " " SAMPLING_ADVICE : "");
    findings_add(findings, accusation->finding);
    free(text);
    free(accusation->place);
}
