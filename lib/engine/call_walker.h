/* Turns the enters and leaves of matched blocks into calls with a start, an end and a parent.
 *
 * Whether the next record enters or leaves is unpredictable, and a loop that branches on it spends most of
 * its time recovering. This pairs them without a branch, and leaves analyses a plain loop over calls:
 *
 *     for (uint32_t i = found->first_new; i < found->count; i++)    calls that begin here, parents first
 *         ...
 *     for (uint32_t i = 1; i < found->count; i++)                   calls that end here
 *         if (call_has_ended(&found->calls[i]))
 *             ...
 *
 * A call that was cut and resumed appears as several pieces; the records at `opener` and `closer` tell. */
#ifndef EVT_ENGINE_CALL_WALKER_H
#define EVT_ENGINE_CALL_WALKER_H

#include "evt/block.h"

enum { CALL_ELSEWHERE = UINT16_MAX };

struct call {
    int64_t start, end; /* the end is valid once the call has ended */
    uint32_t region;
    uint32_t parent;         /* an index into the same calls */
    uint16_t opener, closer; /* indices of records, or CALL_ELSEWHERE if in another block */
};

struct block_calls {
    /* calls[0] encloses all the others, and never ends in this block. Outside any call, its region is
     * EVT_NONE. The calls before first_new began in earlier blocks. They come outermost first, and include
     * all that end in this block. */
    struct call *calls;
    uint32_t first_new, count;
    uint32_t base_depth;    /* the depth of calls[0], which is 0 outside any call */
    const uint32_t *inside; /* by detail: the innermost call open just after that record */
    const uint32_t *open;   /* the calls that are open after the block, from calls[0] inwards */
    uint32_t open_count;
};

/* It is ready when zeroed. */
struct call_walker {
    ARRAY(struct open_calls) locations;
    ARRAY(struct call) calls;
    ARRAY(uint32_t) stack;
    ARRAY(uint32_t) inside;
    struct block_calls found;
    uint32_t location; /* of `found`, whose open calls are put away at the next block */
    uint32_t depth;
};

/* Finds the calls of a block. A walker must be given either every block of a location or none. The result
 * lives until the next call. */
const struct block_calls *calls_of(struct call_walker *walker, const struct evt_block *block);

/* Finds the calls of a decoded block without knowing the blocks before it. For calls that began earlier, only
 * the ends are known. Do not use both functions on one walker. */
const struct block_calls *calls_within(struct call_walker *walker, const struct evt_block *block);
void call_walker_free(struct call_walker *walker);

static inline bool call_has_ended(const struct call *call)
{
    return call->closer != CALL_ELSEWHERE;
}

#endif
