#include "analysis/waits/basis.h"

#include "analysis/waits/views/waits_views.h"

static void warn(struct table *table, char *text, bool stands_beside_result)
{
    if (text && stands_beside_result)
        table_caution(table, "%s", text);
    else if (text)
        table_remark(table, "%s", text);
    free(text);
}

void waits_describe_basis(const struct evt_trace *trace, const struct wait_quality *quality,
                          struct table *table)
{
    if (trace->flags & EVT_PROFILE) {
        table_remark(table, "this is a profile, and waiting shows only in a timeline: record a trace");
        return;
    }
    warn(table, basis_of_clocks(trace, quality), false);
    if (trace->flags & EVT_UNALIGNED)
        return;
    warn(table, basis_of_partners(trace, quality), !quality_is_sufficient(quality));
    warn(table, basis_of_guesses(trace, quality), quality->guessed_messages > quality->messages);
    if (!quality_has_pairs(quality))
        table_remark(table,
                     "the trace has no paired messages, collectives or OpenMP barriers, so it does not "
                     "show who waited for whom");
    else if (quality_is_sufficient(quality) && !table_row_count(table))
        table_remark(table, "no call waited for its partner; evt-metrics --view idle shows other idle time");
}
