#include "analysis/filter/landmarks.h"

#include "engine/known_names.h"

static int64_t outer_of(const struct landmark_search *search, int64_t a, int64_t b)
{
    return search->wants_last ? max_i64(a, b) : min_i64(a, b);
}

static void add_time(struct landmark_search *search, uint32_t rank, int64_t time)
{
    search->outermost = search->times.count ? outer_of(search, search->outermost, time) : time;
    uint32_t number = map_number(&search->rank_numbers, rank);
    if (number == search->times.count)
        *array_push(&search->times) = time;
    search->times.items[number] = outer_of(search, search->times.items[number], time);
}

struct sighting {
    uint32_t rank;
    bool is_seen;
    int64_t time;
};

struct sightings {
    struct chosen_regions wanted;
    ARRAY(struct sighting) of_locations;
};

static bool search_calls(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct landmark_search *search = visit->result;
    struct sightings *sightings = visit->part;
    struct sighting *best = visit->location;
    const bool *is_wanted =
        choose_regions(&sightings->wanted, visit->trace, &search->landmark->regions, NULL);
    for (uint32_t i = 1; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        if (!is_wanted[call->region] || !call_has_ended(call))
            continue;
        int64_t time = search->landmark->at_call_end ? call->end : call->start;
        best->time = best->is_seen ? outer_of(search, best->time, time) : time;
        best->is_seen = true;
    }
    best->rank = visit->trace->locations.items[visit->block->location].rank;
    if (visit->block->last && best->is_seen)
        *array_push(&sightings->of_locations) = *best;
    return true;
}

static bool add_sightings(void *search, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    const struct sightings *sightings = part;
    for (size_t i = 0; i < sightings->of_locations.count; i++)
        add_time(search, sightings->of_locations.items[i].rank, sightings->of_locations.items[i].time);
    return true;
}

static void free_sightings(void *part)
{
    struct sightings *sightings = part;
    array_free(&sightings->wanted);
    array_free(&sightings->of_locations);
}

static bool check_found(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace;
    const struct landmark_search *search = result;
    return search->times.count ||
           failf(fault,
                 "the window cannot %s at '%s': the trace has no call of it; evt-metrics lists the regions",
                 search->wants_last ? "end" : "start", search->landmark->regions.list.items[0].text);
}

struct pass landmark_search_pass(struct landmark_search *search)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = search,
                         .part_size = sizeof(struct sightings),
                         .location_size = sizeof(struct sighting),
                         .take_block = search_calls,
                         .combine = add_sightings,
                         .finish = check_found,
                         .free_part = free_sightings};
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
    array_free(&search->times);
    map_free(&search->rank_numbers);
}
