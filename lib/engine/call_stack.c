#include "engine/call_stack.h"

uint32_t call_stack_node_at(struct call_stack *stack, const struct evt_block *block, size_t index,
                            struct call_tree *tree, const struct evt_trace *trace)
{
    frames_pass(&stack->frames, block, stack->next, index, NULL);
    stack->next = index;
    return frames_node(&stack->frames, tree, trace);
}

void call_stack_end_block(struct call_stack *stack, const struct evt_block *block)
{
    if (block->last)
        frames_free(&stack->frames);
    else
        frames_pass(&stack->frames, block, stack->next, block->records.count, NULL);
    stack->next = 0;
}

void call_stacks_free(struct call_stacks *stacks)
{
    for (size_t i = 0; i < stacks->by_location.count; i++)
        frames_free(&stacks->by_location.items[i].frames);
    array_free(&stacks->by_location);
}

uint32_t call_tree_own_code(const struct call_tree *tree, const struct evt_trace *trace, uint32_t node)
{
    for (uint32_t outer = node; outer >= TREE_ROOTS; outer = tree->nodes.items[outer].parent) {
        enum evt_class category = trace->rows.items[tree->nodes.items[outer].row].category;
        if (category == EVT_CLASS_USER || category == EVT_CLASS_OPENMP_WORK)
            return outer;
    }
    return node;
}

const char *call_tree_node_name(const struct call_tree *tree, const struct evt_trace *trace, uint32_t node)
{
    return node < TREE_ROOTS ? "(outside calls)" : trace->rows.items[tree->nodes.items[node].row].name;
}
