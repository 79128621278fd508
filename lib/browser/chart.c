#include "browser/chart.h"

#include "browser/scope.h"

/* Returns the first column whose middle is not before the time. */
static size_t column_from(const struct bins *bins, double columns_per_nanosecond, int64_t time)
{
    double column = (double)(time - bins->span.start) * columns_per_nanosecond + 0.5;
    return min_size((size_t)column, bins->count);
}

/* A call's tag is its depth, from 1. */
static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct chart *chart = visit->result;
    const struct block_calls *calls = visit->calls;
    if (visit->block->location != chart->location)
        return true;
    double scale = chart->bins.count / (double)(chart->bins.span.end - chart->bins.span.start);
    for (uint32_t i = 1; i < calls->count; i++) {
        const struct call *call = &calls->calls[i];
        size_t depth = visit->tags[i] = visit->tags[call->parent] + 1;
        if (!call_has_ended(call) || depth > CHART_MOST_DEPTH)
            continue;
        chart->calls++;
        size_t end = column_from(&chart->bins, scale, call->end);
        for (size_t column = column_from(&chart->bins, scale, call->start); column < end; column++) {
            array_extend(&chart->cells, depth * chart->bins.count);
            chart->cells.items[(depth - 1) * chart->bins.count + column] =
                (struct chart_cell){chart->calls, call->region};
        }
    }
    return true;
}

bool chart_read(void *job, struct feed *feed, struct fault *fault)
{
    struct chart *chart = job;
    struct scope scope = {SCOPE_LOCATIONS, &chart->location, 1};
    struct excerpt excerpt = scope_clipped(&scope, chart->bins.span, feed_trace(feed));
    struct pass pass = {.needs = PASS_CALLS, .result = chart, .take_block = take_block};
    return driver_run_excerpt(feed, &excerpt, &pass, 1, fault);
}
