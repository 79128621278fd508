/* The open calls of one location, for analyses that care about few records and must pass the rest quickly.
 *
 *     for (size_t i = 0; (i = frames_skip(frames, block, i, &stops, NULL)) < block->records.count; i++) {
 *         ...look at the record...
 *         frames_take(frames, &block->records.items[i], NULL);
 *     }
 */
#ifndef EVT_ENGINE_FRAMES_H
#define EVT_ENGINE_FRAMES_H

#include "analysis/profile/profile.h"
#include "engine/roles.h"

/* Exclusive time by slot, which is a region plus 1, or 0 outside any call. Empty when zeroed. */
struct ledger {
    ARRAY(int64_t) time;  /* by slot */
    ARRAY(uint32_t) used; /* the slots that have time */
};

/* Makes room for the trace's regions; call it for each block. */
void ledger_prepare(struct ledger *ledger, const struct evt_trace *trace);
void ledger_clear(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

static inline void ledger_add(struct ledger *ledger, uint32_t slot, int64_t time)
{
    ledger->used.items[ledger->used.count] = slot;
    ledger->used.count += (size_t)((ledger->time.items[slot] == 0) & (time != 0));
    ledger->time.items[slot] += time;
}

/* Ready when zeroed. Level 0 lies outside any call. */
struct frames {
    ARRAY(uint32_t) slots; /* by level */
    ARRAY(uint32_t) nodes; /* by level, up to `named` */
    uint32_t depth, named;
    int64_t time; /* of the last record passed; the caller sets it before the first */
};

/* Besides these calls' enters and leaves, a skip stops at every record that has fields, attributes apart. */
struct stops {
    const struct roles *roles;
    unsigned at; /* enum role */
};

/* Passes records from `index` on, and returns the index of the next stop, or the block's count. A ledger,
 * which may be NULL, gets the time up to the last record passed. */
size_t frames_skip(struct frames *frames, const struct evt_block *block, size_t index,
                   const struct stops *stops, struct ledger *ledger);

/* Passes the records from `index` up to `end`, without stops. */
void frames_pass(struct frames *frames, const struct evt_block *block, size_t index, size_t end,
                 struct ledger *ledger);

/* Passes the record at a stop. */
void frames_take(struct frames *frames, const struct evt_record *record, struct ledger *ledger);

/* Gives the time up to `time` to the innermost call. */
void frames_advance(struct frames *frames, int64_t time, struct ledger *ledger);

/* The tree's node for the open calls; 0 outside any. */
uint32_t frames_node(struct frames *frames, struct call_tree *tree, const struct evt_trace *trace);

/* The innermost open call's, or EVT_NONE. */
static inline uint32_t frames_region(const struct frames *frames)
{
    return frames->depth ? frames->slots.items[frames->depth] - 1 : EVT_NONE;
}

void frames_free(struct frames *frames);

#endif
