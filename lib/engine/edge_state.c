#include "engine/edge_state.h"

struct lasting_call {
    int64_t origin; /* where it would have begun, had it run in one piece */
    uint32_t region;
    size_t first_attribute;
};

struct lasting_attribute {
    uint32_t name;
    struct evt_value value;
    char *text; /* NULL for a number */
};

struct counter_level {
    uint32_t counter;
    struct evt_value value;
};

static void push_call(struct edge_state *state, const struct evt_block *block, size_t opener)
{
    const struct evt_record *record = &block->records.items[opener];
    int64_t elapsed = record->kind == EVT_RESUME ? evt_fields(block, record)->resume.elapsed : 0;
    *array_push(&state->calls) =
        (struct lasting_call){record->time - elapsed, record->subject, state->attributes.count};
    for (size_t i = opener + 1, end = evt_attributes_end(block, opener); i < end; i++) {
        struct evt_value value = evt_fields(block, &block->records.items[i])->value;
        char *text = evt_is_number(value) ? NULL : memory_printf("%s", evt_text(block, value));
        *array_push(&state->attributes) =
            (struct lasting_attribute){block->records.items[i].subject, value, text};
    }
}

static void pop_call(struct edge_state *state)
{
    size_t first = state->calls.items[--state->calls.count].first_attribute;
    while (state->attributes.count > first)
        free(state->attributes.items[--state->attributes.count].text);
}

void edge_state_follow_calls(struct edge_state *state, const struct evt_block *block, size_t first,
                             size_t end)
{
    struct record_indices openers = {0};
    for (size_t closed = evt_find_open_calls(block, first, end, &openers); closed; closed--)
        pop_call(state);
    while (openers.count)
        push_call(state, block, openers.items[--openers.count]);
    array_free(&openers);
}

void edge_state_follow_levels(struct edge_state *state, const struct evt_trace *trace,
                              const struct evt_block *block, size_t first, size_t end)
{
    for (size_t i = 0; i < block->details.count && block->owners.items[i] < end; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (block->owners.items[i] < first)
            continue;
        if (record->kind == EVT_GAP)
            state->is_in_gap = !block->details.items[i].gap.ends;
        if (record->kind == EVT_COUNTER && trace->counters.items[record->subject].mode != EVT_INCREMENT) {
            uint32_t number = map_number(&state->level_numbers, record->subject);
            *array_at(&state->levels, number) =
                (struct counter_level){record->subject, block->details.items[i].value};
        }
    }
}

static void write_attribute(struct evt_track *track, const struct lasting_attribute *attribute)
{
    if (attribute->text)
        evt_add_text(track, attribute->name, (enum evt_value_type)attribute->value.type, attribute->text,
                     strlen(attribute->text));
    else
        evt_add_number(track, attribute->name, attribute->value);
}

static int compare_levels(const void *a, const void *b)
{
    return COMPARE(((const struct counter_level *)a)->counter, ((const struct counter_level *)b)->counter);
}

void edge_state_resume(struct edge_state *state, struct evt_track *track, int64_t time)
{
    /* The order in which they were met depends on which blocks the index lets us skip. */
    array_sort(&state->levels, compare_levels);
    for (size_t i = 0; i < state->levels.count; i++)
        evt_add(track, time, EVT_COUNTER, state->levels.items[i].counter)->value =
            state->levels.items[i].value;
    for (size_t i = 0; i < state->calls.count; i++) {
        const struct lasting_call *call = &state->calls.items[i];
        evt_add(track, time, EVT_RESUME, call->region)->resume.elapsed = time - call->origin;
        size_t end = i + 1 < state->calls.count ? call[1].first_attribute : state->attributes.count;
        for (size_t attribute = call->first_attribute; attribute < end; attribute++)
            write_attribute(track, &state->attributes.items[attribute]);
    }
    if (state->is_in_gap)
        evt_add(track, time, EVT_GAP, EVT_NONE);
}

void edge_state_cut(const struct edge_state *state, struct evt_track *track, int64_t time)
{
    for (size_t i = state->calls.count; i-- > 0;)
        evt_add(track, time, EVT_CUT, state->calls.items[i].region)->cut.reason = EVT_CUT_PAUSED;
}

void edge_state_free(struct edge_state *state)
{
    while (state->calls.count)
        pop_call(state);
    array_free(&state->calls);
    array_free(&state->attributes);
    array_free(&state->levels);
    map_free(&state->level_numbers);
    state->is_in_gap = false;
}
