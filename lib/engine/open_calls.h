/* More ways for a pass with PASS_CALLS to learn about the open calls. It can have tags or paths made only for
 * the calls that it asks about, follow the innermost call record by record, or keep values that are larger
 * than a tag. */
#ifndef EVT_ENGINE_OPEN_CALLS_H
#define EVT_ENGINE_OPEN_CALLS_H

#include "engine/call_tree.h"
#include "engine/driver.h"

/* Works out the tag of a call from that of its caller, which is 0 outside any call. It must not return 0. */
typedef uint32_t tag_maker(void *context, const struct visit *visit, uint32_t outer, const struct call *call);

/* Returns the tag of a call. If the call or its callers have no tags yet, they are made now. */
static inline uint32_t lazy_tag_of(const struct visit *visit, uint32_t call, tag_maker *make, void *context)
{
    const struct call *calls = visit->calls->calls;
    uint32_t *tags = visit->tags, below = 0;
    /* On the way up to a call whose tag is known, each tag remembers the way back down. */
    for (; call && !tags[call]; call = calls[call].parent) {
        tags[call] = below;
        below = call;
    }
    uint32_t tag = tags[call];
    while (below) {
        call = below;
        below = tags[call];
        tags[call] = tag = make(context, visit, tag, &calls[call]);
    }
    return tag;
}

/* Every block must be prepared before its lazy tags are asked for. That tags the calls which stay open. */
static inline void lazy_tags_prepare(const struct visit *visit, tag_maker *make, void *context)
{
    const struct block_calls *calls = visit->calls;
    memset(visit->tags + calls->first_new, 0, (calls->count - calls->first_new) * sizeof *visit->tags);
    lazy_tag_of(visit, calls->open[calls->open_count - 1], make, context);
}

/* The same for tags that are the nodes of the calls' paths in a tree. Outside any call the path is the root,
 * EVT_ROW_PATH. */
void call_paths_prepare(struct call_tree *tree, const struct visit *visit);
uint32_t call_path_of(struct call_tree *tree, const struct visit *visit, uint32_t call);

/* Follows the innermost call through the records of a block. */
struct call_cursor {
    const struct call *calls;
    uint32_t innermost, next; /* indices of calls */
};

static inline struct call_cursor call_cursor_start(const struct block_calls *calls)
{
    return (struct call_cursor){calls->calls, calls->first_new - 1, calls->first_new};
}

/* Moves the cursor past a record. It has no branch, because enters and leaves are equally likely. */
static inline void call_cursor_pass(struct call_cursor *cursor, const struct evt_record *record)
{
    uint32_t opens = evt_opens(record->kind), closes = evt_closes(record->kind);
    uint32_t now = cursor->innermost;
    cursor->innermost = now + (-opens & (cursor->next - now)) + (-closes & (cursor->calls[now].parent - now));
    cursor->next += opens;
}

/* Gives each call a value, which starts zeroed and lasts until the call ends. Put one of these into the state
 * of a location. Call call_values_prepare before each block, and call_values_keep after it. Empty when
 * zeroed. */
struct call_values {
    size_t size;
    const struct block_calls *calls;
    char *of_new_calls;
    ARRAY(char) by_depth; /* of the calls that were open before the block; depth 0 is outside any call */
};

/* `room` is memory of the thread, which will hold the values of the block's new calls. */
void call_values_prepare(struct call_values *values, const struct block_calls *calls, size_t size,
                         struct bytes *room);
void call_values_keep(struct call_values *values);

static inline void *call_value_at_depth(const struct call_values *values, size_t depth)
{
    return values->by_depth.items + depth * values->size;
}

static inline void *call_value(const struct call_values *values, uint32_t call)
{
    uint32_t first_new = values->calls->first_new;
    return call < first_new ? call_value_at_depth(values, (size_t)values->calls->base_depth + call)
                            : values->of_new_calls + (call - first_new) * values->size;
}

#endif
