#include "analysis/filter/landmarks.h"

static int64_t outer_of(const struct landmark_search *search, int64_t a, int64_t b)
{
    return search->wants_last ? max_i64(a, b) : min_i64(a, b);
}

static void offer_time(struct landmark_search *search, uint32_t rank, int64_t time)
{
    search->outermost = search->times.count ? outer_of(search, search->outermost, time) : time;
    uint32_t number = map_number(&search->rank_numbers, rank);
    if (number == search->times.count)
        *array_push(&search->times) = time;
    search->times.items[number] = outer_of(search, search->times.items[number], time);
}

void landmark_search_calls(struct landmark_search *search, const struct evt_trace *trace, uint32_t location,
                           const struct block_calls *found)
{
    if (!search->landmark->regions.list.count)
        return;
    while (search->is_wanted.count < trace->regions.count) {
        const char *name = trace->regions.items[search->is_wanted.count].name;
        *array_push(&search->is_wanted) = name_patterns_match(&search->landmark->regions, name);
    }
    for (uint32_t i = 1; i < found->count; i++) {
        const struct call *call = &found->calls[i];
        if (search->is_wanted.items[call->region] && call_has_ended(call))
            offer_time(search, trace->locations.items[location].rank,
                       search->landmark->at_call_end ? call->end : call->start);
    }
}

bool landmark_search_check(const struct landmark_search *search, struct fault *fault)
{
    const struct name_patterns *regions = &search->landmark->regions;
    return !regions->list.count || search->times.count ||
           failf(fault,
                 "the window cannot %s at '%s': the trace has no call of it; evt-metrics lists the regions",
                 search->wants_last ? "end" : "start", regions->list.items[0].text);
}

void landmark_search_narrow(const struct landmark_search *search, uint32_t rank, struct evt_span *window)
{
    if (!search->times.count)
        return;
    uint32_t number = map_get(&search->rank_numbers, rank);
    int64_t time = number == MAP_ABSENT ? search->outermost : search->times.items[number];
    if (search->wants_last)
        window->end = min_i64(window->end, time);
    else
        window->start = max_i64(window->start, time);
}

void landmark_search_free(struct landmark_search *search)
{
    array_free(&search->is_wanted);
    array_free(&search->times);
    map_free(&search->rank_numbers);
}
