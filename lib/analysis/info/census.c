#include "analysis/info/census.h"

static bool count_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct census *census = visit->part;
    const struct evt_block *block = visit->block;
    const struct evt_record *records = block->records.items;
    size_t count = block->records.count;
    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        census->kinds[records[i].kind]++;
    struct location_census *location = array_at(&census->locations, block->location);
    if (location->records == 0)
        location->span.start = records[0].time;
    location->span.end = records[count - 1].time;
    location->records += count;
    return true;
}

static bool add_part(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct census *census = result, *other = part;
    for (size_t kind = 0; kind < EVT_KIND_COUNT; kind++)
        census->kinds[kind] += other->kinds[kind];
    array_extend(&census->locations, trace->locations.count);
    for (size_t i = 0; i < other->locations.count; i++)
        if (other->locations.items[i].records)
            census->locations.items[i] = other->locations.items[i];
    return true;
}

struct pass census_pass(struct census *census)
{
    return (struct pass){.result = census,
                         .part_size = sizeof *census,
                         .take_block = count_block,
                         .combine = add_part,
                         .free_part = census_free};
}

void census_free(void *census)
{
    array_free(&((struct census *)census)->locations);
}
