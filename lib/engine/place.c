#include "engine/place.h"

struct place place_of(const struct evt_trace *trace, enum view_by by, uint32_t location)
{
    uint32_t base = trace->locations.items[location].base;
    const struct evt_location *where = &trace->locations.items[base];
    if (by == BY_THREAD)
        return (struct place){.id = base, .rank = where->rank, .thread = where->thread, .name = where->name};
    if (by == BY_HOST)
        return (struct place){.id = where->first_of_host, .name = where->host};
    if (by == BY_DEVICE)
        return (struct place){.id = where->first_of_device,
                              .rank = where->rank,
                              .device = where->kind == EVT_GPU_STREAM ? where->device : EVT_NONE};
    return by == BY_RANK ? (struct place){.id = where->rank, .rank = where->rank} : (struct place){0};
}

int compare_places(const struct place *a, const struct place *b)
{
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->device != b->device)
        return COMPARE(a->device, b->device);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->name && b->name ? strcmp(a->name, b->name) : 0;
}
