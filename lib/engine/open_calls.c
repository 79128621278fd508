#include "engine/open_calls.h"

void call_paths_prepare(struct call_tree *tree, const struct visit *visit)
{
    const struct block_calls *calls = visit->calls;
    call_tree_plant(tree);
    memset(visit->tags + calls->first_new, 0, (calls->count - calls->first_new) * sizeof *visit->tags);
    call_path_of(tree, visit, calls->open[calls->open_count - 1]);
}

/* On the way up to a call whose path is known, each tag remembers the way back down. */
uint32_t call_path_of(struct call_tree *tree, const struct visit *visit, uint32_t call)
{
    const struct call *calls = visit->calls->calls;
    uint32_t *tags = visit->tags, below = 0;
    for (; call && !tags[call]; call = calls[call].parent) {
        tags[call] = below;
        below = call;
    }
    uint32_t node = tags[call];
    while (below) {
        call = below;
        below = tags[call];
        tags[call] = node = call_tree_child(tree, visit->trace, node, calls[call].region);
    }
    return node;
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
