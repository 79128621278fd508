#include "engine/call_tree.h"

void call_tree_plant(struct call_tree *tree)
{
    for (enum evt_row_form form = EVT_ROW_PATH; tree->nodes.count < TREE_ROOTS; form++)
        *array_push(&tree->nodes) = (struct tree_node){
            .parent = EVT_NONE, .row = EVT_NONE, .region = EVT_NONE, .form = (uint8_t)form};
}

static bool is_on_path(const struct call_tree *tree, uint32_t node, uint32_t row)
{
    while (node >= TREE_ROOTS && tree->nodes.items[node].row != row)
        node = tree->nodes.items[node].parent;
    return node >= TREE_ROOTS;
}

uint32_t call_tree_child(struct call_tree *tree, const struct evt_trace *trace, uint32_t parent,
                         uint32_t region)
{
    return call_tree_add(tree, parent, trace->row_of.items[region], region);
}

uint32_t call_tree_add(struct call_tree *tree, uint32_t parent, uint32_t row, uint32_t region)
{
    uint32_t child =
        TREE_ROOTS + map_number(&tree->children, map_pair(parent, tree->keeps_regions ? region : row));
    if (child < tree->nodes.count)
        return child;
    call_tree_plant(tree);
    bool *is_used = array_at(&tree->row_is_used, row);
    struct tree_node node = {.parent = parent,
                             .row = row,
                             .region = region,
                             .depth = tree->nodes.items[parent].depth + 1,
                             .form = tree->nodes.items[parent].form,
                             .recursive = *is_used && is_on_path(tree, parent, row)};
    *is_used = true;
    *array_push(&tree->nodes) = node;
    return child;
}

uint32_t *call_tree_fold(struct call_tree *tree, const struct call_tree *from, const struct evt_trace *trace)
{
    call_tree_plant(tree);
    uint32_t *nodes = memory_zeroed(max_size(from->nodes.count, TREE_ROOTS), sizeof *nodes);
    for (uint32_t root = 0; root < TREE_ROOTS; root++)
        nodes[root] = root;
    for (size_t i = TREE_ROOTS; i < from->nodes.count; i++)
        nodes[i] =
            call_tree_child(tree, trace, nodes[from->nodes.items[i].parent], from->nodes.items[i].region);
    return nodes;
}

void call_tree_free(struct call_tree *tree)
{
    array_free(&tree->nodes);
    array_free(&tree->metrics);
    map_free(&tree->children);
    array_free(&tree->row_is_used);
}
