/* Every call that could hold the time goes on a stack when it begins, and comes off if it ends too soon. */
#include "browser/inspection.h"

#include <inttypes.h>

#include "analysis/profile/whole_calls.h"
#include "base/text/text.h"

/* A call's tag is twice its depth, plus this. */
enum { ON_STACK = 1 };

struct inspector {
    const struct inspection *inspection;
    ARRAY(struct inspected_calls) stacks; /* by lane */
    struct inspected_call between;        /* the stretch between the base's calls that holds the time */
    bool has_call_before;
};

static void free_call(struct inspected_call *call)
{
    for (size_t i = 0; i < call->attributes.count; i++)
        free(call->attributes.items[i]);
    array_free(&call->attributes);
    array_free(&call->events);
}

static void shorten(struct inspected_calls *stack, size_t count)
{
    while (stack->count > count)
        free_call(&stack->items[--stack->count]);
}

static void add_attributes(const struct visit *visit, size_t record, struct inspected_call *call)
{
    const struct evt_block *block = visit->block;
    for (size_t i = record + 1, end = evt_attributes_end(block, record); i < end; i++) {
        const char *name = evt_subject_name(visit->trace, &block->records.items[i]);
        struct evt_value value = evt_fields(block, &block->records.items[i])->value;
        *array_push(&call->attributes) =
            value.type == EVT_INTEGER    ? memory_printf("%s=%" PRId64, name, value.bits)
            : value.type == EVT_UNSIGNED ? memory_printf("%s=%" PRIu64, name, (uint64_t)value.bits)
            : value.type == EVT_REAL     ? memory_printf("%s=%s", name, text_real(evt_number(value)).text)
                                         : memory_printf("%s=%s", name, evt_text(block, value));
    }
}

static void end_call(const struct visit *visit, uint32_t index, struct inspected_call *seen)
{
    const struct call *call = &visit->calls->calls[index];
    const struct evt_record *closer = &visit->block->records.items[call->closer];
    struct whole_call whole = whole_call_at(visit->location, visit, index);
    seen->span.end = call->end;
    seen->length = whole.length;
    seen->has_end = true;
    if (!whole.is_complete)
        seen->caveat = "so far, as it is interrupted here";
    else if (closer->kind == EVT_CUT && evt_fields(visit->block, closer)->cut.reason == EVT_CUT_UNCLOSED)
        seen->caveat = "at least, as its end was not recorded";
    add_attributes(visit, call->closer, seen);
}

/* A call that takes no time holds only its own moment, and only if the spot names its region. */
static bool holds_spot(const struct call *call, struct spot spot)
{
    return call->start <= spot.time && (!call_has_ended(call) || call->end > spot.time ||
                                        (call->start == spot.time && call->region == spot.region));
}

static void follow_earlier_calls(const struct visit *visit, struct spot spot, struct inspected_calls *stack)
{
    for (uint32_t i = 1; i < visit->calls->first_new; i++) {
        const struct call *call = &visit->calls->calls[i];
        size_t depth = visit->tags[i] / 2;
        if (!(visit->tags[i] & ON_STACK) || !call_has_ended(call))
            continue;
        if (depth <= stack->count && holds_spot(call, spot)) {
            end_call(visit, i, &stack->items[depth - 1]);
        } else {
            shorten(stack, depth - 1);
            visit->tags[i] -= ON_STACK;
        }
    }
}

static void follow_new_calls(const struct visit *visit, struct spot spot, struct inspected_calls *stack)
{
    for (uint32_t i = visit->calls->first_new; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        uint32_t parent = visit->tags[call->parent], depth = parent / 2 + 1;
        visit->tags[i] = 2 * depth;
        if (!holds_spot(call, spot) || depth != stack->count + 1 || (depth > 1 && !(parent & ON_STACK)) ||
            depth > MOST_INSPECTED_DEPTH)
            continue;
        visit->tags[i] |= ON_STACK;
        struct inspected_call *seen = array_push(stack);
        *seen = (struct inspected_call){call->region, .span.start = call->start};
        add_attributes(visit, call->opener, seen);
        if (call_has_ended(call))
            end_call(visit, i, seen);
    }
}

/* Narrows the stretch between calls down to the nearest end and start. */
static void follow_neighbours(const struct visit *visit, struct inspector *inspector)
{
    struct inspected_call *between = &inspector->between;
    int64_t time = inspector->inspection->spot.time;
    for (uint32_t i = 1; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        if (call->parent || visit->calls->base_depth || between->has_end)
            continue;
        if (call->start > time) {
            between->span.end = call->start;
            between->after = call->region;
            between->has_end = true;
        } else if (call_has_ended(call)) {
            between->span.start = call->end;
            between->before = call->region;
            between->events.count = between->events_left_out = 0;
            inspector->has_call_before = true;
        }
    }
}

static void add_events(const struct visit *visit, struct inspected_calls *stack,
                       struct inspected_call *between)
{
    const struct evt_block *block = visit->block;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        uint32_t tag = visit->tags[visit->calls->inside[i]];
        struct inspected_call *call = tag & ON_STACK && tag / 2 <= stack->count ? &stack->items[tag / 2 - 1]
                                      : tag                                     ? NULL
                                                                                : between;
        if (!call || record->time < call->span.start || (call->has_end && record->time > call->span.end) ||
            record->kind <= EVT_COUNTER)
            continue;
        if (call->events.count < MOST_EVENTS)
            *array_push(&call->events) = (struct event){block->location, *record, block->details.items[i]};
        else
            call->events_left_out++;
    }
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct inspector *inspector = visit->result;
    struct spot spot = inspector->inspection->spot;
    const struct evt_location *location = &visit->trace->locations.items[visit->block->location];
    if (location->base != spot.location)
        return true;
    struct inspected_calls *stack = array_at(&inspector->stacks, location->lane);
    follow_earlier_calls(visit, spot, stack);
    follow_new_calls(visit, spot, stack);
    if (!location->lane)
        follow_neighbours(visit, inspector);
    add_events(visit, stack, location->lane ? NULL : &inspector->between);
    earlier_calls_update(visit->location, visit);
    return true;
}

/* Moves the calls to the inspection. */
static void gather(struct inspector *inspector, struct inspection *inspection)
{
    struct inspected_call *between = &inspector->between;
    if (inspector->has_call_before && between->has_end && !inspector->stacks.items[0].count) {
        between->length = between->span.end - between->span.start;
        *array_push(&inspection->calls) = *between;
    } else {
        free_call(between);
    }
    for (size_t lane = 0; lane < inspector->stacks.count; lane++) {
        struct inspected_calls *stack = &inspector->stacks.items[lane];
        for (size_t i = 0; i < stack->count; i++) {
            stack->items[i].is_beside = lane > 0;
            *array_push(&inspection->calls) = stack->items[i];
        }
        array_free(stack);
    }
    array_free(&inspector->stacks);
}

bool inspection_read(void *job, struct feed *feed, struct fault *fault)
{
    struct inspection *inspection = job;
    struct inspector inspector = {inspection, .between = {EVT_NONE, .span.start = -EVT_TIME_LIMIT}};
    struct scope scope = {SCOPE_LOCATIONS, &inspection->spot.location, 1};
    struct evt_span moment = {inspection->spot.time, inspection->spot.time};
    struct excerpt excerpt = scope_excerpt(&scope, inspection->is_thorough ? ALL_TIME : moment);
    struct pass pass = {.needs = PASS_CALLS | (inspection->is_thorough ? PASS_IDENTITIES : 0),
                        .result = &inspector,
                        .location_size = sizeof(struct earlier_calls),
                        .take_block = take_block,
                        .free_location = earlier_calls_free};
    bool done = driver_run_excerpt(feed, &excerpt, &pass, 1, fault);
    gather(&inspector, inspection);
    return done;
}

size_t inspection_choose(const struct inspection *inspection)
{
    const struct inspected_call *calls = inspection->calls.items;
    for (size_t i = inspection->calls.count; inspection->spot.region != EVT_NONE && i-- > 0;)
        if (calls[i].region == inspection->spot.region)
            return i;
    for (size_t i = inspection->calls.count; i-- > 0;)
        if (!calls[i].is_beside && calls[i].region != EVT_NONE)
            return i;
    return inspection->calls.count - 1;
}

void inspection_free(struct inspection *inspection)
{
    shorten(&inspection->calls, 0);
    array_free(&inspection->calls);
    *inspection = (struct inspection){0};
}
