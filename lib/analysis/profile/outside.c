#include "analysis/profile/outside.h"

#include "engine/call_site.h"

bool outside_is_measured(const struct evt_trace *trace)
{
    return !(trace->flags & EVT_PROFILE) && !evt_find_metadata(trace, EVT_NONE, KEY_CHOSEN_CALLS);
}

static void end_stretch(struct outside_time *outside, const struct evt_trace *trace, uint32_t after,
                        int64_t now)
{
    if (outside->time) {
        uint32_t before = outside->before;
        if (!evt_has_site(trace, before) && !evt_has_site(trace, after))
            before = after = EVT_NONE;
        uint32_t number = map_number(&outside->numbers, map_pair(before, after));
        if (number == outside->costs.count)
            *array_push(&outside->costs) = (struct outside_cost){
                before,
                after,
                {.present = COST_INCLUSIVE | COST_EXCLUSIVE, .first_visit = now - outside->time}};
        struct outside_cost *cost = &outside->costs.items[number];
        cost->cost.exclusive += outside->time;
        /* How much of a counter's growth fell into a gap is unknown. */
        for (size_t i = 0; i < outside->growth.count && !outside->has_gap; i++)
            array_at(&cost->metrics, i)->exclusive += outside->growth.items[i];
    }
    outside->time = 0;
    outside->growth.count = 0;
    outside->has_gap = outside->is_paused;
}

static void take_outermost(struct outside_time *outside, const struct evt_trace *trace,
                           const struct evt_record *record, const struct evt_record *previous)
{
    if (evt_closes(previous->kind))
        outside->before = previous->subject;
    if (!outside->is_paused)
        outside->time += record->time - previous->time;
    if (evt_opens(record->kind))
        end_stretch(outside, trace, record->subject, record->time);
}

void outside_follow(struct outside_time *outside, const struct evt_trace *trace,
                    const struct evt_block *block, size_t end)
{
    if (!outside->is_wanted)
        return;
    const struct evt_record *records = block->records.items;
    size_t depth = outside->depth;
    for (size_t i = outside->next; i < end; i++) {
        if (!depth && (i || outside->has_records))
            take_outermost(outside, trace, &records[i], i ? &records[i - 1] : &outside->last);
        depth += (size_t)evt_opens(records[i].kind) - (size_t)evt_closes(records[i].kind);
    }
    outside->next = end;
    outside->depth = depth;
}

void outside_take_gap(struct outside_time *outside, const struct evt_gap *gap)
{
    outside->is_paused = !gap->ends;
    outside->has_gap = true;
}

void outside_add_growth(struct outside_time *outside, size_t metric, amount growth)
{
    *array_at(&outside->growth, metric) += growth;
}

void outside_end_block(struct outside_time *outside, const struct evt_trace *trace,
                       const struct evt_block *block, size_t depth)
{
    outside->next = 0;
    outside->depth = depth;
    if (block->records.count) {
        outside->last = block->records.items[block->records.count - 1];
        outside->has_records = true;
    }
    if (block->last)
        end_stretch(outside, trace, EVT_NONE, outside->last.time);
}

static bool calls_mpi(const struct evt_trace *trace, const struct location_profile *profile)
{
    /* A short time window may have caught a rank's main thread between two calls. */
    if (!profile->count && !profile->sample_count && trace->locations.items[profile->location].thread == 0)
        return trace_uses_mpi(trace);
    for (size_t i = 0; i < profile->count; i++)
        if (trace->rows.items[profile_node(profile, i)->row].category == EVT_CLASS_MPI)
            return true;
    return false;
}

void outside_complete(struct outside_time *outside, const struct evt_trace *trace,
                      struct location_profile *profile)
{
    if (!outside->costs.count || !calls_mpi(trace, profile))
        return;
    for (size_t i = 0; i < outside->costs.count; i++) {
        struct outside_cost *cost = &outside->costs.items[i];
        cost->cost.inclusive = cost->cost.every_visit = cost->cost.exclusive;
        for (size_t number = 0; number < profile->metric_count; number++) {
            struct metric_cost *metric = array_at(&cost->metrics, number);
            metric->inclusive = metric->exclusive;
            /* Every path has all counters of its location. */
            metric->present = profile->count ? profile->metrics[number].present : 0;
        }
    }
    profile->outside_count = outside->costs.count;
    profile->outside = outside->costs.items;
}

struct outside_time outside_clone(const struct outside_time *outside)
{
    struct outside_time clone = *outside;
    clone.numbers = (struct map){0};
    array_unshare(&clone.growth);
    array_unshare(&clone.costs);
    for (size_t i = 0; i < clone.costs.count; i++) {
        struct outside_cost *cost = &clone.costs.items[i];
        array_unshare(&cost->metrics);
        map_number(&clone.numbers, map_pair(cost->before, cost->after));
    }
    return clone;
}

void outside_free(struct outside_time *outside)
{
    for (size_t i = 0; i < outside->costs.count; i++)
        array_free(&outside->costs.items[i].metrics);
    array_free(&outside->costs);
    array_free(&outside->growth);
    map_free(&outside->numbers);
}

/* Finds the innermost function that both sites have among their callers, and returns the first site from that
 * frame on. It is NULL if there is none. */
static const char *shared_callers(const char *first, const char *second)
{
    if (!call_site_caller(first) && !call_site_caller(second))
        return NULL;
    for (const char *frame = first; frame; frame = call_site_caller(frame)) {
        size_t size = call_site_function(frame);
        for (const char *other = second; other; other = call_site_caller(other))
            if (size && call_site_function(other) == size && memcmp(frame, other, size) == 0)
                return frame;
    }
    return NULL;
}

struct evt_region outside_region(const struct evt_trace *trace, const struct outside_cost *cost, char **site)
{
    char *between = call_site_between(trace, cost->before, cost->after);
    const char *callers =
        cost->before == EVT_NONE || cost->after == EVT_NONE
            ? NULL
            : shared_callers(trace->regions.items[cost->before].site, trace->regions.items[cost->after].site);
    *site = memory_printf("%s%s%s", between ? between : "", callers ? "\n" : "", callers ? callers : "");
    free(between);
    return (struct evt_region){.name = OUTSIDE_CALLS, .group = "", .file = "", .module = "", .site = *site};
}
