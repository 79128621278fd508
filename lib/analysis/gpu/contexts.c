#include "analysis/gpu/contexts.h"

#include "analysis/gpu/host_calls.h"
#include "engine/attribute_text.h"
#include "engine/open_calls.h"

static bool loads_input(struct gpu_options *options, const struct evt_region *region)
{
    return name_patterns_match(&options->input_regions, region->name) || region->category == EVT_CLASS_IO ||
           call_loads_input(region->name);
}

/* All the calls inside a call that loads input or synchronises count as part of that call. */
static struct context enter(struct contexts *contexts, const struct evt_trace *trace, struct context outer,
                            uint32_t region_id)
{
    const struct evt_region *region = &trace->regions.items[region_id];
    struct context inner = outer;
    inner.node = call_tree_child(&contexts->tree, trace, outer.node, region_id);
    if (region->category == EVT_CLASS_USER || !outer.own_node)
        inner.own_node = inner.node;
    inner.begins_waiting = false;
    if (outer.cause == IDLE_INPUT || outer.cause == IDLE_SYNC)
        return inner;
    inner.blamed_node = region->category == EVT_CLASS_GPU_API ? inner.own_node : inner.node;
    if (loads_input(contexts->options, region))
        inner.cause = IDLE_INPUT;
    else if (call_awaits_gpu(region) || operator_awaits_gpu(region->name))
        inner.cause = IDLE_SYNC;
    else if (call_launches(region))
        inner.cause = IDLE_LAUNCH;
    inner.begins_waiting = inner.cause == IDLE_SYNC;
    return inner;
}

static uint32_t add_context(struct contexts *contexts, struct map *known, uint64_t key,
                            struct context context)
{
    context.call_key = known == &contexts->by_call ? key : UINT64_MAX;
    *array_push(&contexts->list) = context;
    map_put(known, key, (uint32_t)contexts->list.count);
    return (uint32_t)contexts->list.count;
}

static uint32_t with_value(struct contexts *contexts, uint32_t context, uint32_t value)
{
    uint32_t known = map_get(&contexts->by_value, map_pair(context, value));
    if (known != MAP_ABSENT)
        return known;
    struct context changed = *context_at(contexts, context);
    changed.value = value;
    return add_context(contexts, &contexts->by_value, map_pair(context, value), changed);
}

static uint32_t context_within(void *all, const struct visit *visit, uint32_t outer, const struct call *call)
{
    struct contexts *contexts = all;
    uint64_t key = map_pair(outer, call->region);
    /* The contexts of a chain of new calls are neighbours. Trying the next one first lets the processor run
     * ahead along a deep stack, where each lookup would wait for the one before. */
    bool is_next = outer < contexts->list.count && contexts->list.items[outer].call_key == key;
    uint32_t context = is_next ? outer + 1 : map_get(&contexts->by_call, key);
    if (context == MAP_ABSENT)
        context = add_context(contexts, &contexts->by_call, key,
                              enter(contexts, visit->trace, *context_at(contexts, outer), call->region));
    uint32_t value = contexts_value(contexts, visit, call->opener);
    return value ? with_value(contexts, context, value) : context;
}

void contexts_prepare(struct contexts *contexts, const struct visit *visit, bool tags_all)
{
    if (!tags_all)
        lazy_tags_prepare(visit, context_within, contexts);
    for (uint32_t i = visit->calls->first_new; tags_all && i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        visit->tags[i] = context_within(contexts, visit, visit->tags[call->parent], call);
    }
}

uint32_t context_of_call(struct contexts *contexts, const struct visit *visit, uint32_t call)
{
    return lazy_tag_of(visit, call, context_within, contexts);
}

uint32_t contexts_value(struct contexts *contexts, const struct visit *visit, size_t index)
{
    const char *name = contexts->options->split_attribute;
    const struct evt_block *block = visit->block;
    for (size_t i = index + 1, end = name ? evt_attributes_end(block, index) : 0; i < end; i++) {
        if (!text_equals(visit->trace->names.items[block->records.items[i].subject], name))
            continue;
        struct number_text room;
        const char *text = attribute_text(block, &block->records.items[i], &room);
        return interner_add(&contexts->values, text, strlen(text)) + 1;
    }
    return 0;
}

void contexts_free(struct contexts *contexts)
{
    call_tree_free(&contexts->tree);
    array_free(&contexts->list);
    map_free(&contexts->by_call);
    map_free(&contexts->by_value);
    interner_free(&contexts->values);
}
