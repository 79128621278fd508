#include "analysis/call_stack.h"

/* Every record's subject is stored above the top, so that no branch depends on its kind. */
static void advance(struct call_stack *stack, const struct evt_block *block, size_t end)
{
    const struct evt_record *records = block->records.items;
    size_t depth = stack->depth, resolved = stack->resolved;
    for (size_t i = stack->next; i < end; i++) {
        array_reserve(&stack->regions, depth + 2);
        stack->regions.items[depth + 1] = records[i].subject;
        depth = depth + evt_opens(records[i].kind) - evt_closes(records[i].kind);
        resolved = min_size(resolved, depth);
    }
    stack->depth = depth;
    stack->resolved = resolved;
    stack->next = end;
}

uint32_t call_stack_node_at(struct call_stack *stack, const struct evt_block *block, size_t index,
                            struct call_tree *tree, const struct evt_trace *trace)
{
    advance(stack, block, index);
    array_reserve(&stack->nodes, stack->depth + 1);
    uint32_t *nodes = stack->nodes.items;
    nodes[0] = EVT_ROW_PATH;
    for (size_t level = stack->resolved + 1; level <= stack->depth; level++)
        nodes[level] = call_tree_child(tree, trace, nodes[level - 1], stack->regions.items[level]);
    stack->resolved = stack->depth;
    return nodes[stack->depth];
}

static void free_stack(struct call_stack *stack)
{
    array_free(&stack->regions);
    array_free(&stack->nodes);
    *stack = (struct call_stack){0};
}

void call_stack_end_block(struct call_stack *stack, const struct evt_block *block)
{
    if (block->last)
        free_stack(stack);
    else
        advance(stack, block, block->records.count);
    stack->next = 0;
}

void call_stacks_free(struct call_stacks *stacks)
{
    for (size_t i = 0; i < stacks->by_location.count; i++)
        free_stack(&stacks->by_location.items[i]);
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
