#include "formats/common/timeline/location_slots.h"

struct described_slot {
    const struct location_key *key;
    uint32_t slot, rank;
    bool is_main, keeps_thread;
    const char *name, *process, *host;
};

static bool are_equal(const struct location_key *a, const struct location_key *b)
{
    return a->process == b->process && a->thread == b->thread && a->kind == b->kind &&
           a->device == b->device && a->lane == b->lane;
}

uint32_t location_slots_find(struct location_slots *slots, const struct location_key *key)
{
    uint32_t *recent =
        &slots->recent[(uint64_t)(key->process + 18 * key->thread + 67 * key->lane) % RECENT_SLOTS];
    if (LIKELY(slots->keys.keys.count && are_equal(key, location_slots_key(slots, *recent))))
        return *recent;
    if (key->lane) {
        struct location_key base = *key;
        base.lane = 0;
        interner_add(&slots->keys, &base, sizeof base);
    }
    return *recent = interner_add(&slots->keys, key, sizeof *key);
}

uint32_t location_slots_claim(struct location_slots *slots, int64_t process, uint32_t input)
{
    uint32_t owner = map_get(&slots->input_of, (uint64_t)process);
    if (owner != MAP_ABSENT)
        return owner;
    map_put(&slots->input_of, (uint64_t)process, input);
    return input;
}

static int compare_keys(const void *first, const void *second)
{
    const struct location_key *a = ((const struct described_slot *)first)->key;
    const struct location_key *b = ((const struct described_slot *)second)->key;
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
    const struct described_slot *a = first;
    const struct described_slot *b = second;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->is_main != b->is_main ? COMPARE(b->is_main, a->is_main) : compare_keys(a, b);
}

/* Both sorts put lanes right after the location that they belong to. */
static void describe_all(struct described_slot *all, size_t count, location_describer *describe,
                         void *context, struct arena *texts)
{
    qsort(all, count, sizeof *all, compare_keys);
    struct location_description description = {0};
    for (size_t i = 0; i < count; i++) {
        if (!all[i].key->lane) {
            description = (struct location_description){0};
            describe(context, all[i].key, &description);
        }
        all[i].rank = description.rank;
        all[i].host = description.host;
        all[i].is_main = description.is_main;
        all[i].keeps_thread = description.keeps_thread;
        all[i].name = arena_copy(texts, description.name, strlen(description.name));
        all[i].process = arena_copy(texts, description.process, strlen(description.process));
    }
    qsort(all, count, sizeof *all, compare_ranks);
}

static void define_all(const struct described_slot *all, size_t count, struct evt_trace *trace,
                       uint32_t *locations)
{
    uint32_t thread = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].key->lane) {
            locations[all[i].slot] = evt_define_lane(trace, locations[all[i - 1].slot]);
            continue;
        }
        thread = i && all[i - 1].rank == all[i].rank ? thread + 1 : 0;
        struct evt_location location = {.kind = (enum evt_location_kind)all[i].key->kind,
                                        .rank = all[i].rank,
                                        .thread = all[i].keeps_thread ? (uint32_t)all[i].key->thread : thread,
                                        .device = (uint32_t)all[i].key->device,
                                        .name = all[i].name,
                                        .process = all[i].process,
                                        .host = all[i].host};
        locations[all[i].slot] = evt_define_location(trace, &location);
    }
}

uint32_t *location_slots_define(const struct location_slots *slots, location_describer *describe,
                                void *context, struct evt_trace *trace)
{
    size_t count = slots->keys.keys.count;
    struct described_slot *all = memory_zeroed(count, sizeof *all);
    uint32_t *locations = memory_zeroed(count, sizeof *locations);
    struct arena texts = {0};
    for (size_t slot = 0; slot < count; slot++)
        all[slot] = (struct described_slot){.key = location_slots_key(slots, slot), .slot = (uint32_t)slot};
    describe_all(all, count, describe, context, &texts);
    define_all(all, count, trace, locations);
    arena_free(&texts);
    free(all);
    return locations;
}

bool location_slots_write(const struct location_slots *slots, location_describer *describe, void *context,
                          struct import *import, struct timeline *timeline, int64_t origin,
                          struct fault *fault)
{
    uint32_t *locations = location_slots_define(slots, describe, context, import->trace);
    bool done = timeline_write(timeline, locations, origin, fault);
    free(locations);
    return done;
}

void location_slots_free(struct location_slots *slots)
{
    interner_free(&slots->keys);
    map_free(&slots->input_of);
}
