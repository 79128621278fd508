#include "analysis/profile/longest_calls.h"

#include "analysis/profile/whole_calls.h"
#include "base/text/path_text.h"
#include "engine/known_names.h"

/* One thread's part. */
struct selection {
    struct listed_calls calls;
    int64_t shortest; /* no shorter call can be among the longest */
    uint64_t found;
    struct chosen_regions wanted;
    struct path_text path;
};

/* Calls of equal length are ordered by time and location, so that the choice does not depend on the order of
 * blocks. */
static int compare_calls(const void *first, const void *second, void *context)
{
    const struct evt_trace *trace = *(const struct evt_trace **)context;
    const struct listed_call *a = first, *b = second;
    int order = a->length != b->length ? COMPARE(b->length, a->length) : COMPARE(a->start, b->start);
    if (!order)
        order =
            evt_compare_locations(&trace->locations.items[a->location], &trace->locations.items[b->location]);
    if (!order)
        order = COMPARE(a->depth, b->depth);
    return order ? order : strcmp(a->path, b->path);
}

static void keep_first(struct listed_calls *calls, size_t count)
{
    while (calls->count > count)
        free(calls->items[--calls->count].path);
}

static void keep_longest(struct listed_calls *calls, size_t limit, const struct evt_trace *trace)
{
    if (calls->count)
        qsort_r(calls->items, calls->count, sizeof *calls->items, compare_calls, (void *)&trace);
    keep_first(calls, limit);
}

static bool add_caller(const struct visit *visit, uint32_t region)
{
    return path_text_add_caller(&((struct selection *)visit->part)->path,
                                visit->trace->regions.items[region].name);
}

static void add_call(const struct visit *visit, uint32_t index, const struct whole_call *whole)
{
    struct selection *selection = visit->part;
    const struct earlier_calls *earlier = visit->location;
    const struct call *calls = visit->calls->calls;
    uint32_t depth = visit->calls->base_depth;
    bool has_room = true;
    for (uint32_t outer = index; outer; outer = calls[outer].parent, depth++)
        has_room = has_room && add_caller(visit, calls[outer].region);
    for (uint32_t level = visit->calls->base_depth; level && has_room; level--)
        has_room = add_caller(visit, earlier->by_depth.items[level].region);
    *array_push(&selection->calls) = (struct listed_call){
        whole->start,           whole->length, calls[index].region,
        visit->block->location, depth - 1,     memory_printf("%s", path_text_take(&selection->path))};

    size_t limit = ((const struct longest_calls *)visit->result)->limit;
    if (selection->calls.count / 2 > limit) {
        keep_longest(&selection->calls, limit, visit->trace);
        selection->shortest = selection->calls.items[limit - 1].length;
    }
}

static bool is_no_summary(const struct evt_region *region)
{
    return region->category != EVT_CLASS_SUMMARY;
}

/* A call that is paused may never go on in this stream, so it is listed as far as it has come. */
static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct longest_calls *longest = visit->result;
    const int64_t *moment = longest->moment;
    struct selection *selection = visit->part;
    const bool *is_wanted =
        choose_regions(&selection->wanted, visit->trace, &longest->regions, is_no_summary);
    for (uint32_t i = 1; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        if (!call_has_ended(call) || !is_wanted[call->region])
            continue;
        struct whole_call whole = whole_call_at(visit->location, visit, i);
        if (!whole.is_complete && !whole.is_paused)
            continue;
        if (moment && (*moment < whole.start || *moment >= whole.start + whole.length))
            continue;
        selection->found++;
        if (whole.length >= selection->shortest)
            add_call(visit, i, &whole);
    }
    earlier_calls_update(visit->location, visit);
    return true;
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct longest_calls *longest = result;
    struct selection *selection = part;
    longest->found += selection->found;
    while (selection->calls.count)
        *array_push(&longest->calls) = selection->calls.items[--selection->calls.count];
    keep_longest(&longest->calls, longest->limit, trace);
    return true;
}

static void free_selection(void *part)
{
    struct selection *selection = part;
    keep_first(&selection->calls, 0);
    array_free(&selection->calls);
    array_free(&selection->wanted);
    path_text_free(&selection->path);
}

struct pass longest_calls_pass(struct longest_calls *longest)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = longest,
                         .part_size = sizeof(struct selection),
                         .location_size = sizeof(struct earlier_calls),
                         .take_block = take_block,
                         .combine = combine,
                         .free_location = earlier_calls_free,
                         .free_part = free_selection};
}

void longest_calls_free(void *longest)
{
    struct longest_calls *kept = longest;
    keep_first(&kept->calls, 0);
    array_free(&kept->calls);
    name_patterns_free(&kept->regions);
}
