/* A context sums up what a host thread's open calls mean for the GPU. It says which code a launch is charged
 * to, and what an idle GPU is waiting for. */
#ifndef EVT_ANALYSIS_GPU_CONTEXTS_H
#define EVT_ANALYSIS_GPU_CONTEXTS_H

#include "analysis/gpu/gpu.h"
#include "engine/call_tree.h"

/* Context 0 is outside any call. */
struct context {
    uint32_t node;
    uint32_t own_node; /* the innermost call in the program's own code, or else the outermost call */
    uint32_t value;    /* the attribute that splits the rows, as an index into `values` plus 1, or 0 */
    enum idle_cause cause;
    uint32_t blamed_node;
    bool begins_waiting; /* the innermost call waits for the GPU, and none of its callers does */
    uint64_t call_key;   /* its key in `by_call`, or UINT64_MAX if it is not there */
};

/* Set the options, and zero the rest. */
struct contexts {
    struct gpu_options *options;
    struct call_tree tree;
    ARRAY(struct context) list;
    struct map by_call, by_value;
    struct interner values;
};

/* Prepares a block of a host thread. With `tags_all`, the tag of every call is then its context. Without it,
 * contexts are found only for the calls that context_of_call is asked for, which is much quicker. */
void contexts_prepare(struct contexts *contexts, const struct visit *visit, bool tags_all);
uint32_t context_of_call(struct contexts *contexts, const struct visit *visit, uint32_t call);

/* Returns the value that the record at `index` has for the attribute that splits the rows, numbered as in a
 * context. */
uint32_t contexts_value(struct contexts *contexts, const struct visit *visit, size_t index);

static inline const struct context *context_at(const struct contexts *contexts, uint32_t context)
{
    static const struct context outside = {.cause = IDLE_HOST};
    return context ? &contexts->list.items[context - 1] : &outside;
}

/* Returns the row of a node, or EVT_NONE outside any call. */
static inline uint32_t contexts_row(const struct contexts *contexts, uint32_t node)
{
    return node < TREE_ROOTS ? EVT_NONE : contexts->tree.nodes.items[node].row;
}

void contexts_free(struct contexts *contexts);

#endif
