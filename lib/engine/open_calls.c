#include "engine/open_calls.h"

/* When a chain of new calls is added to the tree, its nodes become neighbours. Trying the next node first
 * therefore lets the processor run ahead along a deep stack, where each lookup would wait for the one
 * before. */
static uint32_t path_within(void *context, const struct visit *visit, uint32_t parent,
                            const struct call *call)
{
    struct call_tree *tree = context;
    const struct tree_node *next = &tree->nodes.items[parent + 1];
    if (parent + 1 < tree->nodes.count && next->parent == parent && next->region == call->region)
        return parent + 1;
    return call_tree_child(tree, visit->trace, parent, call->region);
}

void call_paths_prepare(struct call_tree *tree, const struct visit *visit)
{
    call_tree_plant(tree);
    lazy_tags_prepare(visit, path_within, tree);
}

uint32_t call_path_of(struct call_tree *tree, const struct visit *visit, uint32_t call)
{
    return lazy_tag_of(visit, call, path_within, tree);
}

void call_values_prepare(struct call_values *values, const struct block_calls *calls, size_t size,
                         struct bytes *room)
{
    size_t bytes = (calls->count - calls->first_new) * size;
    values->size = size;
    values->calls = calls;
    values->of_new_calls = memset(array_reserve(room, bytes + 1), 0, bytes);
    array_extend(&values->by_depth,
                 (calls->base_depth + max_size(calls->first_new, calls->open_count)) * size);
}

void call_values_keep(struct call_values *values)
{
    const struct block_calls *calls = values->calls;
    for (uint32_t i = calls->open_count - 1; calls->open[i] >= calls->first_new; i--)
        memcpy(call_value_at_depth(values, (size_t)calls->base_depth + i), call_value(values, calls->open[i]),
               values->size);
}
