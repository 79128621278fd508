#include "analysis/comm/comm_regions.h"

#include "base/text/text.h"

struct folding {
    const struct evt_trace *trace;
    struct comm_regions *result;
    struct comm_walk walk;
    ARRAY(uint32_t) places; /* by row: 0, or one more than the index of its region */
    struct rank_ranges ranges;
};

static void fold_visit(void *context, const struct comm_visit *visit)
{
    struct folding *folding = context;
    if (!comm_visit_has_traffic(visit))
        return;
    uint32_t row = folding->trace->row_of.items[visit->region];
    uint32_t *place = array_at(&folding->places, row);
    if (!*place) {
        array_push(&folding->result->regions)->name = folding->trace->rows.items[row].name;
        *place = (uint32_t)folding->result->regions.count;
    }
    struct comm_region *region = &folding->result->regions.items[*place - 1];
    for (size_t count = 0; count < COMM_COUNT_COUNT; count++)
        tally_add(&region->per_visit[count], visit->counts[count]);
    if (folding->walk.tree.nodes.items[visit->node].recursive)
        return;
    for (size_t count = 0; count < COMM_COUNT_COUNT; count++)
        region->totals[count] += visit->counts[count];
    tally_merge(&region->sizes, &visit->sizes);
    tally_merge(&region->irecv_gaps, &visit->irecv_gaps);
    double *values = rank_ranges_sums(&folding->ranges, *place - 1);
    for (size_t count = COMM_SENDS; count <= COMM_COLLECTIVES; count++)
        values[count] += (double)visit->counts[count];
}

static void end_block(void *context, uint32_t location)
{
    struct folding *folding = context;
    rank_ranges_flush(&folding->ranges, &folding->trace->locations.items[location]);
}

static int by_falling_traffic(const void *left, const void *right)
{
    const struct comm_region *a = left;
    const struct comm_region *b = right;
    int order = COMPARE(b->is_marked, a->is_marked);
    order = order ? order : COMPARE(b->sizes.sum, a->sizes.sum);
    order = order ? order : COMPARE(b->totals[COMM_SENDS], a->totals[COMM_SENDS]);
    return order ? order : strcmp(a->name, b->name);
}

static void complete(struct folding *folding)
{
    struct comm_regions *result = folding->result;
    for (size_t i = 0; i < folding->trace->regions.count; i++) {
        const struct evt_region *source = &folding->trace->regions.items[i];
        uint32_t place = *array_at(&folding->places, source->row);
        if (place) {
            result->regions.items[place - 1].visits += folding->walk.calls.items[i];
            result->regions.items[place - 1].is_marked |= text_equals(source->group, "comm.region");
        }
    }
    for (uint32_t i = 0; i < result->regions.count; i++) {
        struct comm_region *region = &result->regions.items[i];
        struct tally silent = {.count = max_i64(0, region->visits - region->per_visit[0].count)};
        for (size_t count = 0; count < COMM_COUNT_COUNT; count++)
            tally_merge(&region->per_visit[count], &silent);
        region->range = rank_range_of(&folding->ranges, i);
    }
    result->ranks = folding->ranges.all_ranks;
    array_sort(&result->regions, by_falling_traffic);
}

bool comm_regions_of(struct feed *feed, struct comm_regions *result, struct fault *fault)
{
    struct folding folding = {
        .trace = feed_trace(feed), .result = result, .walk = {fold_visit, end_block, &folding}};
    bool done = comm_walk_feed(&folding.walk, feed, fault) &&
                rank_ranges_finish(&folding.ranges, folding.trace, fault);
    if (done)
        complete(&folding);
    comm_walk_free(&folding.walk);
    array_free(&folding.places);
    rank_ranges_free(&folding.ranges);
    return done;
}
