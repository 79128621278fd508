#include "analysis/time/bin_walk.h"

struct walk {
    struct frames frames;
    uint32_t bin;
};

struct walker {
    const struct evt_trace *trace;
    const struct bins *bins;
    bin_visitor *visit;
    void *context;
    ARRAY(struct walk) walks; /* by location */
    struct ledger ledger;     /* of one location in one bin */
};

/* Spends the block's time, bin after bin. Outside any call the bins without records are skipped. */
static void spend(struct walker *walker, struct walk *walk, const struct evt_block *block)
{
    for (size_t next = 0; next < block->records.count;) {
        int64_t bin_end = bins_edge(walker->bins, walk->bin + 1);
        size_t end = evt_first_after(block, next, bin_end);
        frames_pass(&walk->frames, block, next, end, &walker->ledger);
        next = end;
        bool leaves_bin = next < block->records.count;
        if (leaves_bin)
            frames_advance(&walk->frames, bin_end, &walker->ledger);
        walker->visit(walker->context, block->location, walk->bin, &walker->ledger);
        ledger_clear(&walker->ledger);
        if (leaves_bin)
            walk->bin =
                walk->frames.depth ? walk->bin + 1 : bins_find(walker->bins, block->records.items[next].time);
    }
}

static bool take_block(struct walker *walker, const struct evt_block *block, struct fault *fault)
{
    size_t count = block->records.count;
    if (count &&
        !bins_cover(walker->bins, block->records.items[0].time, block->records.items[count - 1].time))
        return failf(fault, "the stream has records outside the time span that its end mark gives");
    struct walk *walk = array_at(&walker->walks, block->location);
    if (walk->bin == 0 && !walk->frames.depth)
        walk->frames.time = walker->bins->span.start;
    ledger_prepare(&walker->ledger, walker->trace);
    spend(walker, walk, block);
    if (block->last)
        frames_free(&walk->frames);
    return true;
}

bool bin_walk(struct feed *feed, const struct bins *bins, bin_visitor *visit, void *context,
              struct fault *fault)
{
    struct walker walker = {feed_trace(feed), bins, visit, context};
    const struct evt_block *block;
    bool done = true;
    while (done && feed_next(feed, &block))
        done = take_block(&walker, block, fault);
    for (size_t i = 0; i < walker.walks.count; i++)
        frames_free(&walker.walks.items[i].frames);
    array_free(&walker.walks);
    ledger_free(&walker.ledger);
    return done && feed_ok(feed, fault);
}
