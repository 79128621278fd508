#include "analysis/metrics/views/metrics_views.h"

#include "analysis/waits/views/waits_views.h"
#include "base/text/text.h"

enum { MOST_BINS = 100000 };

const struct view metrics_views[] = {
    {"flat", "calls, time, counters and samples by region", 0, "by group metric inclusive", flat_view},
    {"imbalance", "how unevenly ranks share each region", 0, "by group metric inclusive", imbalance_view,
     imbalance_draw},
    {"idle", "gaps, idle regions and MPI waits by rank", 0, "by region mpi-waits", idle_view},
    {"time", "exclusive time by region over the run", FEED_REWIND, "by bins", time_view, time_draw,
     time_sketch},
    {"loops", "iterations, their times and their rate; async events", FEED_REWIND, "by bins region",
     loops_view},
    {"io", "bytes and bandwidth by region or file", 0, "by group", io_view},
    {"memory", "high-water marks of gauges by region", FEED_REWIND, "by metric", memory_view},
    {"gpu", "GPU work by launching region; with --by, idle time and overlap", 0, "by group", gpu_view},
    {"openmp", "work, barriers and efficiency by construct", 0, "by", openmp_view},
    {"efficiency", "POP's parallel efficiency and its factors", FEED_IDENTITIES, "by whole-run",
     efficiency_view},
    {0},
};

bool metrics_check_bins(const struct view_options *options, struct fault *fault)
{
    return options->bins <= MOST_BINS || fail_usage(fault, "--bins: %d is the most", MOST_BINS);
}

void metrics_explain_lack(const struct feed *feed, const char *reason, struct table *table)
{
    bool is_profile = feed_trace(feed)->flags & EVT_PROFILE;
    table_remark(table, "%s",
                 is_profile ? "this view needs a timeline, and the stream is a profile; record a trace"
                            : reason);
}

bool metrics_choose_group(const struct view_options *options, const char *const *names, size_t *index,
                          struct fault *fault)
{
    *index = 0;
    if (!options->group)
        return true;
    struct output choices;
    output_to_memory(&choices);
    for (; names[*index] && !text_equals(names[*index], options->group); ++*index)
        output_printf(&choices, "%s%s", *index ? ", " : "", names[*index]);
    output_char(&choices, '\0');
    bool is_known = names[*index] || fail_usage(fault, "--group: '%s' is not one of: %s", options->group,
                                                (const char *)choices.buffer.items);
    output_discard(&choices);
    return is_known;
}
