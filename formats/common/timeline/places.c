#include "formats/common/timeline/places.h"

struct described_place {
    const struct place_key *key;
    uint32_t place, rank;
    bool is_main, keeps_thread;
    const char *name, *process;
};

static bool are_equal(const struct place_key *a, const struct place_key *b)
{
    return a->process == b->process && a->thread == b->thread && a->kind == b->kind &&
           a->device == b->device && a->lane == b->lane;
}

uint32_t places_find(struct places *places, const struct place_key *key)
{
    uint32_t *recent =
        &places->recent[(uint64_t)(key->process + 18 * key->thread + 67 * key->lane) % RECENT_PLACES];
    if (LIKELY(places->keys.keys.count && are_equal(key, places_key(places, *recent))))
        return *recent;
    if (key->lane) {
        struct place_key base = *key;
        base.lane = 0;
        interner_add(&places->keys, &base, sizeof base);
    }
    return *recent = interner_add(&places->keys, key, sizeof *key);
}

uint32_t places_claim(struct places *places, int64_t process, uint32_t input)
{
    uint32_t owner = map_get(&places->input_of, (uint64_t)process);
    if (owner != MAP_ABSENT)
        return owner;
    map_put(&places->input_of, (uint64_t)process, input);
    return input;
}

static int compare_keys(const void *first, const void *second)
{
    const struct place_key *a = ((const struct described_place *)first)->key;
    const struct place_key *b = ((const struct described_place *)second)->key;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    if (a->device != b->device)
        return COMPARE(a->device, b->device);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->lane, b->lane);
}

static int compare_ranks(const void *first, const void *second)
{
    const struct described_place *a = first;
    const struct described_place *b = second;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->is_main != b->is_main ? COMPARE(b->is_main, a->is_main) : compare_keys(a, b);
}

/* In both orders lanes come right after their base. */
static void describe_all(struct described_place *all, size_t count, place_describer *describe, void *context,
                         struct arena *texts)
{
    qsort(all, count, sizeof *all, compare_keys);
    struct place_description description = {0};
    for (size_t i = 0; i < count; i++) {
        if (!all[i].key->lane) {
            description = (struct place_description){0};
            describe(context, all[i].key, &description);
        }
        all[i].rank = description.rank;
        all[i].is_main = description.is_main;
        all[i].keeps_thread = description.keeps_thread;
        all[i].name = arena_copy(texts, description.name, strlen(description.name));
        all[i].process = arena_copy(texts, description.process, strlen(description.process));
    }
    qsort(all, count, sizeof *all, compare_ranks);
}

static void define_all(const struct described_place *all, size_t count, struct evt_trace *trace,
                       uint32_t *locations)
{
    uint32_t thread = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].key->lane) {
            locations[all[i].place] = evt_define_lane(trace, locations[all[i - 1].place]);
            continue;
        }
        thread = i && all[i - 1].rank == all[i].rank ? thread + 1 : 0;
        struct evt_location location = {.kind = (enum evt_location_kind)all[i].key->kind,
                                        .rank = all[i].rank,
                                        .thread = all[i].keeps_thread ? (uint32_t)all[i].key->thread : thread,
                                        .device = (uint32_t)all[i].key->device,
                                        .name = all[i].name,
                                        .process = all[i].process};
        locations[all[i].place] = evt_define_location(trace, &location);
    }
}

bool places_write(const struct places *places, place_describer *describe, void *context,
                  struct import *import, struct timeline *timeline, int64_t origin, struct fault *fault)
{
    size_t count = places->keys.keys.count;
    struct described_place *all = memory_zeroed(count, sizeof *all);
    uint32_t *locations = memory_zeroed(count, sizeof *locations);
    struct arena texts = {0};
    for (size_t place = 0; place < count; place++)
        all[place] = (struct described_place){.key = places_key(places, place), .place = (uint32_t)place};
    describe_all(all, count, describe, context, &texts);
    define_all(all, count, import->trace, locations);
    arena_free(&texts);
    free(all);
    bool done = timeline_write(timeline, locations, origin, fault);
    free(locations);
    return done;
}

void places_free(struct places *places)
{
    interner_free(&places->keys);
    map_free(&places->input_of);
}
