/* Groups a flat profile by an attribute. A call that carries the attribute counts as a visit to its value. */
#include "analysis/profile/flat_sum.h"

#include "engine/attribute_text.h"

/* A scope is one value of the attribute, together with the values of the calls around it. Scope 0 is outside
 * all calls. */
struct scope {
    uint32_t parent, label;
    bool recursive, is_summary;
};

/* A call's tag is its scope. This bit is set if the call begins the scope, and clear if it only lies inside
 * it. */
#define BEGINS_SCOPE (UINT32_C(1) << 31)

struct location_costs {
    struct map numbers;
    ARRAY(struct scope_cost) scopes;
};

struct scope_cost {
    uint32_t scope;
    struct cost cost;
};

/* One thread's part. */
struct attribution {
    struct flat_sum sum;
    ARRAY(struct scope) scopes;
    struct map children;
    struct interner values;
    ARRAY(uint32_t) labels;  /* by value */
    ARRAY(bool) is_on_calls; /* by name */
};

static uint32_t label_of(const struct visit *visit, const char *value, enum evt_class category)
{
    struct attribution *attribution = visit->part;
    uint32_t number = interner_add(&attribution->values, value, strlen(value));
    if (number == attribution->labels.count)
        *array_push(&attribution->labels) =
            row_labels_add(&((struct flat_profile *)visit->result)->labels,
                           &(struct row_label){.name = value, .category = category});
    return attribution->labels.items[number];
}

/* The label of the value that a call was entered with, or EVT_NONE. */
static uint32_t own_label(const struct visit *visit, size_t opener)
{
    struct attribution *attribution = visit->part;
    const char *wanted = ((const struct flat_profile *)visit->result)->options.attribute;
    uint32_t label = EVT_NONE;
    for (size_t i = opener + 1, end = evt_attributes_end(visit->block, opener); i < end; i++) {
        const struct evt_record *record = &visit->block->records.items[i];
        *array_at(&attribution->is_on_calls, record->subject) = true;
        if (text_equals(visit->trace->names.items[record->subject], wanted))
            label = label_of(visit, attribute_text(visit->block, record, &(struct number_text){0}),
                             EVT_CLASS_USER);
    }
    return label;
}

static uint32_t scope_within(struct attribution *attribution, uint32_t parent, uint32_t label,
                             bool is_summary)
{
    uint32_t scope = 1 + map_number(&attribution->children, map_pair(parent, label));
    if (scope >= attribution->scopes.count) {
        uint32_t outer = parent;
        while (outer && attribution->scopes.items[outer].label != label)
            outer = attribution->scopes.items[outer].parent;
        *array_at(&attribution->scopes, scope) = (struct scope){parent, label, outer != 0, is_summary};
    }
    return scope;
}

static struct cost *cost_of(const struct visit *visit, uint32_t scope)
{
    struct location_costs *costs = visit->location;
    uint32_t number = map_number(&costs->numbers, scope);
    struct scope_cost *found = array_at(&costs->scopes, number);
    found->scope = scope;
    found->cost.present = COST_CALLS | COST_INCLUSIVE | COST_EXCLUSIVE;
    return &found->cost;
}

static uint32_t begin_call(const struct visit *visit, const struct call *call, uint32_t outer)
{
    uint32_t label = own_label(visit, call->opener);
    bool is_summary = visit->trace->regions.items[call->region].category == EVT_CLASS_SUMMARY;
    if (is_summary)
        label = label_of(visit, evt_class_names[EVT_CLASS_SUMMARY], EVT_CLASS_SUMMARY);
    if (label == EVT_NONE && outer)
        return outer;
    if (label == EVT_NONE)
        label = label_of(visit, "(none)", EVT_CLASS_USER);

    uint32_t scope = scope_within(visit->part, outer, label, is_summary);
    cost_of(visit, scope)->calls += visit->block->records.items[call->opener].kind == EVT_ENTER;
    return scope | BEGINS_SCOPE;
}

static void end_scope(const struct visit *visit, uint32_t scope, int64_t length)
{
    struct cost *cost = cost_of(visit, scope);
    cost->inclusive += length;
    cost->every_visit += length;
    cost->exclusive += length;
    uint32_t parent = ((const struct attribution *)visit->part)->scopes.items[scope].parent;
    if (parent)
        cost_of(visit, parent)->exclusive -= length;
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct call *calls = visit->calls->calls;
    uint32_t *tags = visit->tags;
    for (uint32_t i = visit->calls->first_new; i < visit->calls->count; i++)
        tags[i] = begin_call(visit, &calls[i], tags[calls[i].parent] & ~BEGINS_SCOPE);
    for (uint32_t i = 1; i < visit->calls->count; i++)
        if (tags[i] & BEGINS_SCOPE && call_has_ended(&calls[i]))
            end_scope(visit, tags[i] & ~BEGINS_SCOPE, calls[i].end - calls[i].start);
    return true;
}

static bool end_location(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct attribution *attribution = visit->part;
    const struct location_costs *costs = visit->location;
    flat_sum_begin(&attribution->sum, visit);
    for (size_t i = 0; i < costs->scopes.count; i++) {
        const struct scope *scope = &attribution->scopes.items[costs->scopes.items[i].scope];
        flat_sum_add(&attribution->sum, scope->label,
                     &(struct flat_part){.cost = &costs->scopes.items[i].cost,
                                         .recursive = scope->recursive,
                                         .is_aside = scope->is_summary});
    }
    flat_sum_end(&attribution->sum);
    return true;
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace;
    (void)fault;
    struct flat_profile *flat = result;
    struct attribution *attribution = part;
    for (size_t name = 0; name < attribution->is_on_calls.count; name++)
        *array_at(&flat->making->is_on_calls, name) |= attribution->is_on_calls.items[name];
    flat_sum_combine(flat, &attribution->sum);
    return true;
}

static void free_costs(void *location)
{
    struct location_costs *costs = location;
    map_free(&costs->numbers);
    array_free(&costs->scopes);
}

static void free_attribution(void *part)
{
    struct attribution *attribution = part;
    flat_sum_free(&attribution->sum);
    array_free(&attribution->scopes);
    map_free(&attribution->children);
    interner_free(&attribution->values);
    array_free(&attribution->labels);
    array_free(&attribution->is_on_calls);
}

struct pass flat_attribute_pass(struct flat_profile *flat)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = flat,
                         .part_size = sizeof(struct attribution),
                         .location_size = sizeof(struct location_costs),
                         .take_block = take_block,
                         .end_location = end_location,
                         .combine = combine,
                         .free_location = free_costs,
                         .free_part = free_attribution};
}
