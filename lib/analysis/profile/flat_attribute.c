/* Groups a flat profile by an attribute: the calls that carry it are taken as visits to its values. */
#include "analysis/profile/flat_sum.h"

#include <stdio.h>

#include "base/text/text.h"
#include "engine/offer.h"
#include "evt/calls.h"

/* A value within the values of the calls around it. Scope 0 is outside all calls. */
struct scope {
    uint32_t parent, group;
    bool recursive;
};

/* A call's tag is its scope, with this bit if the call begins the scope instead of only lying in it. */
#define BEGINS_SCOPE (UINT32_C(1) << 31)

struct location_costs {
    struct map numbers;
    ARRAY(struct scope_cost) scopes;
};

struct scope_cost {
    uint32_t scope;
    struct cost cost;
};

struct attribution {
    struct flat_sum *sum;
    struct call_walker walker;
    ARRAY(struct scope) scopes;
    struct map children;
    ARRAY(struct location_costs) locations;
    ARRAY(bool) is_on_calls; /* by name */
};

static uint32_t group_of_value(struct flat_sum *sum, const struct evt_block *block, struct evt_value value)
{
    if (!evt_is_number(value))
        return flat_sum_group(sum, evt_text(block, value), EVT_CLASS_USER);
    struct number_text number = {0};
    if (value.type == EVT_REAL)
        number = text_real(evt_number(value));
    else if (value.type == EVT_UNSIGNED)
        snprintf(number.text, sizeof number.text, "%llu", (unsigned long long)value.bits);
    else
        text_put_integer(number.text, value.bits);
    return flat_sum_group(sum, number.text, EVT_CLASS_USER);
}

/* The group of the value that a call carries, or EVT_NONE. */
static uint32_t carried_group(struct attribution *attribution, const struct evt_block *block, size_t opener)
{
    struct flat_sum *sum = attribution->sum;
    uint32_t group = EVT_NONE;
    for (size_t i = opener + 1, end = evt_attributes_end(block, opener); i < end; i++) {
        const struct evt_record *record = &block->records.items[i];
        *array_at(&attribution->is_on_calls, record->subject) = true;
        if (text_equals(sum->trace->names.items[record->subject], sum->options->attribute))
            group = group_of_value(sum, block, evt_fields(block, record)->value);
    }
    return group;
}

static uint32_t scope_within(struct attribution *attribution, uint32_t parent, uint32_t group)
{
    uint32_t scope = 1 + map_number(&attribution->children, map_pair(parent, group));
    if (scope == attribution->scopes.count) {
        uint32_t outer = parent;
        while (outer && attribution->scopes.items[outer].group != group)
            outer = attribution->scopes.items[outer].parent;
        *array_push(&attribution->scopes) = (struct scope){parent, group, .recursive = outer != 0};
    }
    return scope;
}

static struct cost *cost_of(struct attribution *attribution, uint32_t location, uint32_t scope)
{
    struct location_costs *costs = array_at(&attribution->locations, location);
    uint32_t number = map_number(&costs->numbers, scope);
    struct scope_cost *found = array_at(&costs->scopes, number);
    found->scope = scope;
    found->cost.present = COST_CALLS | COST_INCLUSIVE | COST_EXCLUSIVE;
    return &found->cost;
}

static uint32_t begin_call(struct attribution *attribution, const struct evt_block *block,
                           const struct call *call, uint32_t outer)
{
    struct flat_sum *sum = attribution->sum;
    uint32_t group = carried_group(attribution, block, call->opener);
    if (sum->trace->regions.items[call->region].category == EVT_CLASS_SUMMARY)
        group = flat_sum_group(sum, evt_class_names[EVT_CLASS_SUMMARY], EVT_CLASS_SUMMARY);
    if (group == EVT_NONE && outer)
        return outer;
    if (group == EVT_NONE)
        group = flat_sum_group(sum, "(none)", EVT_CLASS_USER);

    uint32_t scope = scope_within(attribution, outer, group);
    cost_of(attribution, block->location, scope)->calls +=
        block->records.items[call->opener].kind == EVT_ENTER;
    return scope | BEGINS_SCOPE;
}

static void end_scope(struct attribution *attribution, uint32_t location, uint32_t scope, int64_t length)
{
    struct cost *cost = cost_of(attribution, location, scope);
    cost->inclusive += length;
    cost->every_visit += length;
    cost->exclusive += length;
    uint32_t parent = attribution->scopes.items[scope].parent;
    if (parent)
        cost_of(attribution, location, parent)->exclusive -= length;
}

static void free_costs(struct location_costs *costs)
{
    map_free(&costs->numbers);
    array_free(&costs->scopes);
}

static void end_location(struct attribution *attribution, uint32_t location)
{
    struct location_costs *costs = array_at(&attribution->locations, location);
    for (size_t i = 0; i < costs->scopes.count; i++) {
        const struct scope *scope = &attribution->scopes.items[costs->scopes.items[i].scope];
        struct flat_part part = {.cost = costs->scopes.items[i].cost, .recursive = scope->recursive};
        flat_sum_add(attribution->sum, location, scope->group, &part);
    }
    free_costs(costs);
}

static void take_block(struct attribution *attribution, const struct evt_block *block)
{
    const struct block_calls *found = calls_of(&attribution->walker, block);
    for (uint32_t i = found->first_new; i < found->count; i++) {
        struct call *call = &found->calls[i];
        call->tag = begin_call(attribution, block, call, found->calls[call->parent].tag & ~BEGINS_SCOPE);
    }
    for (uint32_t i = 1; i < found->count; i++) {
        const struct call *call = &found->calls[i];
        if (call->tag & BEGINS_SCOPE && call_has_ended(call))
            end_scope(attribution, block->location, call->tag & ~BEGINS_SCOPE, call->end - call->start);
    }
    if (block->last)
        end_location(attribution, block->location);
}

static bool check_attribute(const struct attribution *attribution, struct fault *fault)
{
    struct offer offer = {0};
    for (size_t name = 0; name < attribution->is_on_calls.count; name++)
        if (attribution->is_on_calls.items[name])
            offer_add(&offer, attribution->sum->trace->names.items[name]);
    return offer_take(&offer, "call attribute", attribution->sum->options->attribute, fault);
}

bool flat_sum_by_attribute(struct flat_sum *sum, struct feed *feed, struct fault *fault)
{
    struct attribution attribution = {.sum = sum};
    array_extend(&attribution.scopes, 1);
    const struct evt_block *block;
    while (feed_next(feed, &block))
        take_block(&attribution, block);
    bool done = feed_ok(feed, fault) && check_attribute(&attribution, fault);

    for (size_t i = 0; i < attribution.locations.count; i++)
        free_costs(&attribution.locations.items[i]);
    array_free(&attribution.locations);
    array_free(&attribution.scopes);
    array_free(&attribution.is_on_calls);
    map_free(&attribution.children);
    call_walker_free(&attribution.walker);
    return done;
}
