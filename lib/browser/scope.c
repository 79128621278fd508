#include "browser/scope.h"

static bool keeps(void *context, const struct evt_location *location)
{
    const struct scope *scope = context;
    uint32_t id = scope->kind == SCOPE_RANKS ? location->rank : location->base;
    for (size_t i = 0; i < scope->count; i++)
        if (scope->ids[i] == id)
            return true;
    return scope->kind == SCOPE_ALL;
}

struct excerpt scope_excerpt(struct scope *scope, struct evt_span window)
{
    return (struct excerpt){window, keeps, scope, .skips_other_ranks = scope->kind != SCOPE_ALL};
}

/* A window that reaches an end of the run is left open there, so that it has the records on that edge. */
struct excerpt scope_clipped(struct scope *scope, struct evt_span window, const struct evt_trace *trace)
{
    struct excerpt excerpt = scope_excerpt(scope, ALL_TIME);
    excerpt.is_clipped = true;
    if (window.start > trace->span.start)
        excerpt.window.start = window.start;
    if (window.end < trace->span.end)
        excerpt.window.end = window.end;
    return excerpt;
}

struct evt_span search_window(const struct evt_trace *trace, int64_t time, unsigned attempt)
{
    static const int64_t parts[SEARCH_ATTEMPTS - 1] = {4096, 64};
    if (attempt >= COUNT_OF(parts))
        return ALL_TIME;
    int64_t reach = (trace->span.end - trace->span.start) / parts[attempt];
    return (struct evt_span){time - reach, time + reach};
}
