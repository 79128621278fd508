/* Once a location's calls have stopped nesting, the call matcher must know two things about its future: which
 * calls are never left, and which calls a task brings along from another thread. This header is private to
 * the call matcher. */
#ifndef EVT_MATCH_LOOKAHEAD_H
#define EVT_MATCH_LOOKAHEAD_H

#include "evt/block.h"
#include "evt/trace.h"

struct task_calls {
    uint32_t open; /* calls that the task began on this thread */
    /* The regions of the calls that it leaves here but began elsewhere, innermost first. */
    ARRAY(uint32_t) inherited;
};

/* A zeroed lookahead is ready for use. It numbers calls from 0 in the order in which they are added. */
struct lookahead {
    struct map innermost_by_row; /* the number of each row's innermost open call */
    struct map open_calls; /* for each open call, the next outer one with the same name, or else itself */
    uint32_t call_count;

    int64_t task; /* the task that is running */
    struct map task_numbers;
    ARRAY(struct task_calls) tasks;
};

/* Adds a call that is open before the first block. Such calls must be added outermost first. */
void lookahead_add_open_call(struct lookahead *lookahead, uint32_t row);

/* Adds the loose ends of the next block. */
void lookahead_add_block(struct lookahead *lookahead, const struct evt_trace *trace,
                         const struct evt_block *block);

/* The next two functions may be used once the location's last block has been added. */
static inline bool lookahead_is_never_left(const struct lookahead *lookahead, uint32_t call)
{
    return map_get(&lookahead->open_calls, call) != MAP_ABSENT;
}

/* Returns NULL for a task that has no calls on this location. */
struct task_calls *lookahead_task(const struct lookahead *lookahead, int64_t task);

/* Leaves the lookahead zeroed. */
void lookahead_free(struct lookahead *lookahead);

#endif
