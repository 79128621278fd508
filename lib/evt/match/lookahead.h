/* What the call matcher needs to know of a location's future, once its calls have stopped nesting: which
 * calls are never left, and which calls a task brings along from another thread. Private to the call matcher.
 */
#ifndef EVT_MATCH_LOOKAHEAD_H
#define EVT_MATCH_LOOKAHEAD_H

#include "evt/block.h"
#include "evt/trace.h"

struct task_calls {
    uint32_t open; /* calls that the task began on this thread */
    ARRAY(uint32_t)
    inherited; /* the regions of those that it leaves here but began elsewhere, innermost first */
};

/* Ready when zeroed. It numbers calls from 0 in the order in which it is shown them. */
struct lookahead {
    struct map innermost_by_row; /* the number of a call that is open */
    struct map open_calls;       /* by number: that of the next outer call of the same name, or its own */
    uint32_t call_count;

    int64_t task; /* the one that runs */
    struct map task_numbers;
    ARRAY(struct task_calls) tasks;
};

/* Shows it a call that is open before the first block, outermost first. */
void lookahead_add_open_call(struct lookahead *lookahead, uint32_t row);

/* Shows it the loose ends of the next block. */
void lookahead_add_block(struct lookahead *lookahead, const struct evt_trace *trace,
                         const struct evt_block *block);

/* These two hold once it has seen the location's last block. */
static inline bool lookahead_is_never_left(const struct lookahead *lookahead, uint32_t call)
{
    return map_get(&lookahead->open_calls, call) != MAP_ABSENT;
}

/* NULL for a task that has no calls here. */
struct task_calls *lookahead_task(const struct lookahead *lookahead, int64_t task);

/* Leaves it zeroed. */
void lookahead_free(struct lookahead *lookahead);

#endif
