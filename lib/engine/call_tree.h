/* A tree that numbers call paths, so that an analysis can keep its values in arrays by node. */
#ifndef EVT_ENGINE_CALL_TREE_H
#define EVT_ENGINE_CALL_TREE_H

#include "evt/trace.h"

/* Nodes 0 to 2 are the roots, one for each enum evt_row_form. They have no region. A timeline uses only the
 * first. */
enum { TREE_ROOTS = 3 };

struct tree_node {
    uint32_t parent; /* always a lower index */
    uint32_t row;
    uint32_t region; /* without `keeps_regions`, this is any one region of the row */
    uint32_t depth;  /* the children of a root have depth 1 */
    uint8_t form;    /* an enum evt_row_form */
    bool recursive;  /* an ancestor has the same row, so its inclusive values are already counted there */
};

/* Empty when zeroed. The indices of nodes depend on the order of blocks, so sort by name for output. */
struct call_tree {
    /* Set it beforehand to keep regions of one name apart if they differ, as in their file or call site. */
    bool keeps_regions;
    ARRAY(struct tree_node) nodes;
    ARRAY(uint32_t) metrics; /* the counters that are charged to calls, as they turn up */
    struct map children;
    ARRAY(bool) row_is_used;
};

/* Makes the roots if they are not there yet. The other functions do this themselves. */
void call_tree_plant(struct call_tree *tree);

/* Returns the child of a node for a region, and makes it if it is new. */
uint32_t call_tree_child(struct call_tree *tree, const struct evt_trace *trace, uint32_t parent,
                         uint32_t region);

/* The same for a tree whose rows and regions are the caller's own small numbers, and not the trace's. */
uint32_t call_tree_add(struct call_tree *tree, uint32_t parent, uint32_t row, uint32_t region);

/* Adds all paths of another tree, such as another thread's. Returns, for each node of `from` and at least for
 * its roots, the node of the same path in `tree`. The caller frees that array. */
uint32_t *call_tree_fold(struct call_tree *tree, const struct call_tree *from, const struct evt_trace *trace);

/* A hint for a loop that looks at the region of each new node in turn, and has come to this node. */
static ALWAYS_INLINE void call_tree_expect_regions(const struct call_tree *tree,
                                                   const struct evt_trace *trace, size_t node)
{
    enum { AHEAD = 4 };
    if (node + 2 * (size_t)AHEAD >= tree->nodes.count)
        return;
    const struct evt_region *later =
        &trace->regions.items[tree->nodes.items[node + 2 * (size_t)AHEAD].region];
    __builtin_prefetch(&later->name);
    __builtin_prefetch(&later->row);
    __builtin_prefetch(trace->regions.items[tree->nodes.items[node + AHEAD].region].name);
}

void call_tree_free(struct call_tree *tree);

#endif
