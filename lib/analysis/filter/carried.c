#include "analysis/filter/carried.h"

struct carried_call {
    int64_t origin; /* where it would have begun, had it run in one piece */
    uint32_t region;
    size_t first_attribute;
};

struct carried_attribute {
    uint32_t name;
    struct evt_value value;
    char *text; /* NULL for a number */
};

struct carried_level {
    uint32_t counter;
    struct evt_value value;
};

static void push_call(struct carried *carried, const struct evt_block *block, size_t opener)
{
    const struct evt_record *record = &block->records.items[opener];
    int64_t elapsed = record->kind == EVT_RESUME ? evt_fields(block, record)->resume.elapsed : 0;
    *array_push(&carried->calls) =
        (struct carried_call){record->time - elapsed, record->subject, carried->attributes.count};
    for (size_t i = opener + 1, end = evt_attributes_end(block, opener); i < end; i++) {
        struct evt_value value = evt_fields(block, &block->records.items[i])->value;
        char *text = evt_is_number(value) ? NULL : memory_printf("%s", evt_text(block, value));
        *array_push(&carried->attributes) =
            (struct carried_attribute){block->records.items[i].subject, value, text};
    }
}

static void pop_call(struct carried *carried)
{
    size_t first = carried->calls.items[--carried->calls.count].first_attribute;
    while (carried->attributes.count > first)
        free(carried->attributes.items[--carried->attributes.count].text);
}

/* Going backwards, the only branch that depends on the records is for the few calls that stay open. */
void carried_follow_calls(struct carried *carried, const struct evt_block *block, size_t first, size_t end)
{
    ARRAY(size_t) left_open = {0};
    int64_t closed = 0;
    for (size_t i = end; i-- > first;) {
        unsigned kind = block->records.items[i].kind;
        closed += (int)evt_closes(kind) - (int)evt_opens(kind);
        if (UNLIKELY(closed < 0)) {
            *array_push(&left_open) = i;
            closed = 0;
        }
    }
    for (; closed > 0; closed--)
        pop_call(carried);
    while (left_open.count)
        push_call(carried, block, left_open.items[--left_open.count]);
    array_free(&left_open);
}

void carried_follow_levels(struct carried *carried, const struct evt_trace *trace,
                           const struct evt_block *block, size_t first, size_t end)
{
    for (size_t i = 0; i < block->details.count && block->owners.items[i] < end; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (block->owners.items[i] < first)
            continue;
        if (record->kind == EVT_GAP)
            carried->is_in_gap = !block->details.items[i].gap.ends;
        if (record->kind == EVT_COUNTER && trace->counters.items[record->subject].mode != EVT_INCREMENT) {
            uint32_t number = map_number(&carried->level_numbers, record->subject);
            *array_at(&carried->levels, number) =
                (struct carried_level){record->subject, block->details.items[i].value};
        }
    }
}

static void write_attribute(struct evt_track *track, const struct carried_attribute *attribute)
{
    if (attribute->text)
        evt_add_text(track, attribute->name, (enum evt_value_type)attribute->value.type, attribute->text,
                     strlen(attribute->text));
    else
        evt_add_number(track, attribute->name, attribute->value);
}

void carried_resume(const struct carried *carried, struct evt_track *track, int64_t time)
{
    for (size_t i = 0; i < carried->levels.count; i++)
        evt_add(track, time, EVT_COUNTER, carried->levels.items[i].counter)->value =
            carried->levels.items[i].value;
    for (size_t i = 0; i < carried->calls.count; i++) {
        const struct carried_call *call = &carried->calls.items[i];
        evt_add(track, time, EVT_RESUME, call->region)->resume.elapsed = time - call->origin;
        size_t end = i + 1 < carried->calls.count ? call[1].first_attribute : carried->attributes.count;
        for (size_t attribute = call->first_attribute; attribute < end; attribute++)
            write_attribute(track, &carried->attributes.items[attribute]);
    }
    if (carried->is_in_gap)
        evt_add(track, time, EVT_GAP, EVT_NONE);
}

void carried_cut(const struct carried *carried, struct evt_track *track, int64_t time)
{
    for (size_t i = carried->calls.count; i-- > 0;)
        evt_add(track, time, EVT_CUT, carried->calls.items[i].region)->cut.reason = EVT_CUT_PAUSED;
}

void carried_free(struct carried *carried)
{
    while (carried->calls.count)
        pop_call(carried);
    array_free(&carried->calls);
    array_free(&carried->attributes);
    array_free(&carried->levels);
    map_free(&carried->level_numbers);
    carried->is_in_gap = false;
}
