#include "analysis/waits/basis.h"

#include "analysis/advice.h"
#include "base/text/text.h"

struct counted {
    uint64_t count;
    const char *noun;
};

/* Returns a text such as "2 sends and 1 receive", or NULL if all counts are 0. */
static char *list_counts(const struct counted *items, size_t count)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        left += items[i].count > 0;
    if (!left)
        return NULL;
    struct output text;
    output_to_memory(&text);
    for (const struct counted *item = items; item < items + count; item++) {
        if (!item->count)
            continue;
        left--;
        output_printf(&text, "%s %s%s%s", text_count((int64_t)item->count).text, item->noun,
                      item->count == 1 ? "" : "s",
                      left > 1 ? ", "
                      : left   ? " and "
                               : "");
    }
    output_char(&text, '\0');
    return (char *)text.buffer.items;
}

char *basis_of_clocks(const struct evt_trace *trace, const struct wait_quality *quality)
{
    if (trace->flags & EVT_UNALIGNED)
        return memory_printf(
            "the ranks have no common clock, so waiting between them is withheld; record a run "
            "with a barrier in it, and do not give trace2evt --clock raw");
    if (!quality->early_receives.count && !quality->early_collectives.count)
        return NULL;
    return memory_printf(
        "the clocks differ by up to %s between ranks; trust only longer waits",
        text_duration((double)max_i64(quality->early_receives.max, quality->early_collectives.max)).text);
}

char *basis_of_unpaired_time(const struct evt_trace *trace, const struct wait_quality *quality)
{
    return memory_printf("%.0f%% of the MPI time has no known partners and may hide waiting; %s",
                         100 - 100 * (double)quality->paired_time / (double)quality->blocking_time,
                         quality->lacks_ranks
                             ? "some ranks have no MPI call in the stream, which is cut or incomplete"
                             : advice_for(trace, LACKS_PARTNERS));
}

char *basis_of_partners(const struct evt_trace *trace, const struct wait_quality *quality)
{
    if (!quality_is_sufficient(quality))
        return basis_of_unpaired_time(trace, quality);
    const struct counted lone[] = {{quality->unmatched_sends, "send"},
                                   {quality->unmatched_receives, "receive"},
                                   {quality->ambiguous_ends, "ambiguous message end"},
                                   {quality->unpaired_members, "collective call"}};
    char *list = list_counts(lone, COUNT_OF(lone));
    char *text = list ? memory_printf("left out, because their partners are not known: %s", list) : NULL;
    free(list);
    return text;
}

/* The matcher tells of its own guesses, if it ran in this program. */
static bool matcher_has_guessed(const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->notes.count; i++)
        if (trace->notes.items[i].kind == EVT_GUESSED && trace->notes.items[i].own)
            return true;
    return false;
}

char *basis_of_guesses(const struct evt_trace *trace, const struct wait_quality *quality)
{
    uint64_t guesses = quality->guessed_messages + quality->instances_by_order +
                       (matcher_has_guessed(trace) ? 0 : quality->counted_across_gaps);
    if (!guesses)
        return NULL;
    return memory_printf("guessed the partners of %s call%s; record with evt-record for exact waits",
                         text_count((int64_t)guesses).text, guesses == 1 ? "" : "s");
}
