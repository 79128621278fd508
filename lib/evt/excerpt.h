/* Finds, through the index of a file, the few blocks that a time window or some locations need. */
#ifndef EVT_EXCERPT_H
#define EVT_EXCERPT_H

#include "evt/match/matcher.h"
#include "evt/reader_parts.h"

struct excerpt {
    struct evt_span window;
    bool (*keeps)(void *context, const struct evt_location *location);
    void *context;
    /* The driver then shows the passes just what evt-filter would leave of the stream: no other locations,
     * and calls cut at the window's edges. */
    bool is_clipped;
    /* Even in a stream without an index, the blocks of ranks that are not kept go unread and unchecked. */
    bool skips_other_ranks;
};

static inline bool excerpt_keeps(const struct excerpt *excerpt, const struct evt_location *location)
{
    return !excerpt->keeps || excerpt->keeps(excerpt->context, location);
}

/* Lists what each kept location needs, in stored order: the blocks that touch the window, and from earlier
 * ones the calls that are still open and the last values of counters. A location may so lack its last block.
 *
 * Returns STEP_ITEM with the list, and STEP_END if the stream has no index. */
enum step excerpt_list(struct evt_reader *reader, const struct excerpt *excerpt,
                       const struct matcher_options *matching, struct block_list *list, struct fault *fault);

/* For a list of all blocks, as a stream without an index gives it. */
void excerpt_drop_other_ranks(const struct excerpt *excerpt, const struct evt_trace *trace,
                              struct block_list *list);

/* Unpacks a block of that list, and reduces one from before the window to what still holds. The block lives
 * until the next call. NULL on failure. */
struct evt_block *excerpt_unpack(const struct evt_reader *reader, struct unpacker *unpacker,
                                 const struct listed_block *listed, const struct packed_block *packed,
                                 struct evt_block *reduced, struct fault *fault);

#endif
