/* The calls that are open on a location, for analyses that ask only now and then: at a reading, a launch.
 *
 *     for (each record of interest in the block)
 *         node = call_stack_node_at(stack, block, index, tree, trace);
 *     call_stack_end_block(stack, block);
 */
#ifndef EVT_ENGINE_CALL_STACK_H
#define EVT_ENGINE_CALL_STACK_H

#include "engine/frames.h"

/* Outside any call when zeroed. */
struct call_stack {
    struct frames frames;
    size_t next; /* the first record of the block that has not been applied */
};

/* The path of the calls that are open just before a record, or EVT_ROW_PATH, the root, outside any call.
 * Within a block the indices must not go down. */
uint32_t call_stack_node_at(struct call_stack *stack, const struct evt_block *block, size_t index,
                            struct call_tree *tree, const struct evt_trace *trace);

/* Applies the rest of the block. Frees the stack after a location's last block. */
void call_stack_end_block(struct call_stack *stack, const struct evt_block *block);

/* Ready when zeroed. */
struct call_stacks {
    ARRAY(struct call_stack) by_location;
};

static inline struct call_stack *call_stack_of(struct call_stacks *stacks, const struct evt_block *block)
{
    return array_at(&stacks->by_location, block->location);
}

void call_stacks_free(struct call_stacks *stacks);

/* The innermost node on a path that is the program's own, not a call into a library of another class; the
 * node itself if there is none. */
uint32_t call_tree_own_code(const struct call_tree *tree, const struct evt_trace *trace, uint32_t node);

/* A node's region name, or "(outside calls)" for a root. */
const char *call_tree_node_name(const struct call_tree *tree, const struct evt_trace *trace, uint32_t node);

#endif
