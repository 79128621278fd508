/* What every result from a wait graph has to say about its own footing. */
#include "analysis/waits/views/waits_views.h"
#include "base/text/text.h"

static void remark_count(struct table *table, const char *what, uint64_t count)
{
    if (count)
        table_remark(table, "%s: %s", what, text_count((int64_t)count).text);
}

static void remark_skew(struct table *table, const char *what, const struct tally *skews)
{
    if (skews->count)
        table_remark(table, "%s: %s, by up to %s; the clocks differ", what, text_count(skews->count).text,
                     text_duration((double)skews->max).text);
}

static void describe_gaps(const struct wait_quality *quality, struct table *table)
{
    remark_count(table, "sends without a receive, left out", quality->unmatched_sends);
    remark_count(table, "receives without a send, left out", quality->unmatched_receives);
    remark_count(table, "sends and receives whose partner is ambiguous, left out", quality->ambiguous_ends);
    remark_count(table, "collective calls whose partners or root are unknown, left out",
                 quality->unpaired_members);
    remark_count(table, "collectives without a recorded communicator, paired by order over all ranks",
                 quality->instances_by_order);
    remark_skew(table, "receives that end before their send begins", &quality->early_receives);
    remark_skew(table, "collectives that a rank leaves before another enters", &quality->early_collectives);
}

void waits_describe_basis(const struct evt_trace *trace, const struct wait_quality *quality,
                          struct table *table)
{
    if (trace->flags & EVT_PROFILE) {
        table_remark(table, "this is a profile, and waiting shows only in a timeline: record a trace");
        return;
    }
    if (trace->flags & EVT_UNALIGNED) {
        table_remark(table, "the ranks have no common clock, so waiting between them is withheld");
        return;
    }
    describe_gaps(quality, table);
    if (quality->unmatched_sends > quality->messages + quality->unmatched_receives)
        table_caution(
            table,
            "most sends have no recorded receive (EZTrace and mpitrace omit those of MPI_Irecv), so their "
            "waiting cannot be told from transfer; evt-record and Score-P record both ends");
    if (!quality_has_pairs(quality))
        table_remark(table,
                     "the trace has no paired messages, collectives or OpenMP barriers, so it does not "
                     "show who waited for whom");
    else if (!quality_is_sufficient(quality))
        table_caution(table,
                      "only %.0f%% of the %s in blocking MPI calls has known partners; waiting in the rest "
                      "is not seen",
                      100 * (double)quality->paired_time / (double)quality->blocking_time,
                      text_duration((double)quality->blocking_time).text);
    else if (!table_row_count(table))
        table_remark(table, "no call waited for its partner; evt-metrics --view idle shows other idle time");
}
