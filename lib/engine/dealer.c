#include "engine/dealer.h"

uint64_t dealing_group(const struct dealing *dealing, uint32_t location)
{
    const struct evt_location *defined = &dealing->matching.trace->locations.items[location];
    bool by_rank = dealing->keeps_ranks_whole || dealing->matching.numbers_messages;
    return map_pair(defined->rank, by_rank ? 0 : defined->thread);
}

/* With PASS_FEW_THREADS, threads times regions stay below this, unless that would leave very few threads. A
 * thread's profile takes up to 160 bytes for each region. */
enum { MOST_REGIONS_OF_THREADS = 400000, FEW_THREADS = 4 };

size_t dealing_most_threads(const struct dealing *dealing)
{
    size_t regions = dealing->matching.trace->regions.count;
    if (!dealing->wants_few_threads || !regions)
        return dealing->jobs;
    return min_size(dealing->jobs, max_size(MOST_REGIONS_OF_THREADS / regions, FEW_THREADS));
}

bool dealing_goes_on(const struct dealing *dealing, struct fault *fault)
{
    return !dealing->watch->is_cancelled || failf(fault, "the reading was cancelled");
}

bool dealing_work(const struct dealing *dealing, unsigned number, block_source *source, void *context,
                  struct fault *fault)
{
    struct matcher matcher;
    matcher_open(&matcher, &dealing->matching, source, context);
    bool done = dealing->work(dealing->context, number, &matcher, fault);
    matcher_close(&matcher);
    return done;
}

bool deal_alone(const struct dealing *dealing, struct fault *fault)
{
    return dealing_work(dealing, 0, reader_as_source, dealing->reader, fault);
}

bool deal(const struct dealing *dealing, struct fault *fault)
{
    if (dealing->keeps_stored_order)
        return deal_alone(dealing, fault);
    return reader_is_file(dealing->reader) ? deal_file(dealing, fault) : deal_pipe(dealing, fault);
}
