#include "analysis/info/census.h"

static void count_block(struct census *census, const struct evt_block *block)
{
    const struct evt_record *records = block->records.items;
    size_t count = block->records.count;
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        census->kinds[records[i].kind]++;
    struct location_census *location = array_at(&census->locations, block->location);
    if (location->records == 0)
        location->span.start = records[0].time;
    location->span.end = records[count - 1].time;
    location->records += count;
}

bool census_take(struct feed *feed, struct census *census, struct fault *fault)
{
    for (const struct evt_block *block; feed_next(feed, &block);)
        count_block(census, block);
    array_extend(&census->locations, feed_trace(feed)->locations.count);
    return feed_ok(feed, fault);
}

void census_free(struct census *census)
{
    array_free(&census->locations);
}
