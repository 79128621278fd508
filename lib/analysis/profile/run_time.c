#include "analysis/profile/run_time.h"

#include "base/text/text.h"
#include "engine/mpi_table.h"

void run_time_add(struct run_time *time, const struct evt_trace *trace,
                  const struct location_profile *profile)
{
    struct evt_span window = {EVT_TIME_LIMIT, -EVT_TIME_LIMIT};
    int64_t setup = 0;
    int64_t exclusive = 0;
    int64_t longest = 0;
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = profile_node(profile, i);
        const struct evt_row_name *row = &trace->rows.items[node->row];
        const struct cost *cost = &profile->costs[i];
        if (node->form != profile->flat_form || row->category == EVT_CLASS_SUMMARY)
            continue;
        int64_t ranks = max_i64(cost->merged_ranks, 1);
        int64_t inclusive = cost->merged_ranks > 0 ? cost->inclusive / ranks : cost->inclusive;
        exclusive += cost->merged_ranks > 0 ? cost->exclusive / ranks : cost->exclusive;
        longest = max_i64(longest, inclusive);
        if (row->category != EVT_CLASS_MPI || cost->calls > ranks || node->recursive)
            continue;
        unsigned roles = mpi_routine_named(row->name).roles;
        setup += roles & (ROLE_INIT | ROLE_FINALIZE) ? inclusive : 0;
        /* The first visit is a time only if the stream has a span, which run_time_measured checks. */
        if (cost->present & COST_VISIT_RANGE && roles & ROLE_INIT)
            window.start = min_i64(window.start, cost->first_visit + cost->inclusive);
        if (cost->present & COST_VISIT_RANGE && roles & ROLE_FINALIZE)
            window.end = max_i64(window.end, cost->first_visit);
    }
    run_time_merge(time,
                   &(struct run_time){.window = window.start < window.end ? window.end - window.start : 0,
                                      .setup = setup,
                                      .busy = max_i64(exclusive, longest) - setup});
}

void run_time_merge(struct run_time *time, const struct run_time *other)
{
    time->window = max_i64(time->window, other->window);
    time->setup = max_i64(time->setup, other->setup);
    time->busy = max_i64(time->busy, other->busy);
}

int64_t run_span(const struct evt_trace *trace)
{
    if (!(trace->flags & EVT_PROFILE))
        return trace->span.end - trace->span.start;
    int64_t span = EVT_UNKNOWN;
    for (size_t i = 0; i < trace->metadata.count; i++)
        if (text_equals(trace->metadata.items[i].key, KEY_SPAN))
            span = max_i64(span, strtoll(trace->metadata.items[i].value, NULL, 10));
    return span;
}

int64_t run_time_measured(const struct run_time *time, const struct evt_trace *trace)
{
    int64_t span = run_span(trace);
    if (span == EVT_UNKNOWN)
        return span;
    return time->window ? time->window : max_i64(span - time->setup, 0);
}
