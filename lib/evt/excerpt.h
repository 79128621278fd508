/* Finds, through the index of a file, the few blocks that a time window or some locations need. */
#ifndef EVT_EXCERPT_H
#define EVT_EXCERPT_H

#include "evt/match/matcher.h"
#include "evt/reader_parts.h"

struct excerpt {
    struct evt_span window;
    bool (*keeps)(void *context, const struct evt_location *location);
    void *context;
    /* If this is set, the passes see just what evt-filter would leave of the stream: other locations are
     * gone, and calls are cut at the window's edges. */
    bool is_clipped;
    /* If this is set, the blocks of other ranks are neither read nor checked, even in a stream without an
     * index. */
    bool skips_other_ranks;
};

static inline bool excerpt_keeps(const struct excerpt *excerpt, const struct evt_location *location)
{
    return !excerpt->keeps || excerpt->keeps(excerpt->context, location);
}

/* Lists the blocks that each kept location needs, in their stored order. These are the blocks that touch the
 * window, and the earlier ones that hold calls which are still open or the latest values of counters. A
 * location's last block may thus be missing from the list.
 *
 * Returns STEP_ITEM if the list was made, and STEP_END if the stream has no index. */
enum step excerpt_list(struct evt_reader *reader, const struct excerpt *excerpt,
                       const struct matcher_options *matching, struct block_list *list, struct fault *fault);

/* Removes the other ranks from a list of all blocks, such as a stream without an index gives. */
void excerpt_drop_other_ranks(const struct excerpt *excerpt, const struct evt_trace *trace,
                              struct block_list *list);

/* Unpacks a block that excerpt_list has listed. A block from before the window is reduced to what still
 * matters. The block lives until the next call. Returns NULL on failure. */
struct evt_block *excerpt_unpack(const struct evt_reader *reader, struct unpacker *unpacker,
                                 const struct listed_block *listed, const struct packed_block *packed,
                                 struct evt_block *reduced, struct fault *fault);

#endif
