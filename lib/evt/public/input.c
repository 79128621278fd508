/* The reading functions of evt.h, which hand out the matcher's blocks one record at a time. */
#include "evt/public/stream.h"

struct evt_stream *evt_open(const char *path)
{
    struct evt_stream *input = stream_new();
    struct stream_reading *reading = &input->reading;
    struct matcher_options options;
    reading->feed = feed_open(path, 0, &input->fault);
    if (!reading->feed || !feed_begin_reading(reading->feed, true, &options, &input->fault)) {
        input->trace = input->own_trace = evt_trace_new();
        return input;
    }
    input->trace = feed_trace(reading->feed);
    matcher_open(&reading->matcher, &options, reader_as_source, feed_reader(reading->feed));
    return input;
}

static bool next_block(struct evt_stream *input)
{
    struct stream_reading *reading = &input->reading;
    if (reading->block && reading->block->last) {
        array_free(&reading->open_calls.items[reading->block->location].times);
        *array_push(&reading->ended_locations) = reading->block->location;
    }
    reading->next_record = 0;
    if (!reading->feed || reading->has_ended || input->fault.kind != FAULT_NONE ||
        matcher_next(&reading->matcher, &reading->block, &input->fault) != STEP_ITEM) {
        reading->block = NULL;
        reading->has_ended = true;
        return false;
    }
    array_extend(&reading->open_calls, (size_t)reading->block->location + 1);
    return true;
}

/* Fills in the event's depth and duration. */
static void follow_calls(struct call_starts *open, struct evt_event *event)
{
    event->duration = EVT_UNKNOWN;
    if (evt_closes(event->kind)) {
        int64_t length = event->time - open->times.items[--open->times.count];
        if (event->kind == EVT_LEAVE)
            event->duration = length;
        else if (evt_cut_is_final(&event->fields.cut))
            event->duration = length + event->fields.cut.remaining;
    }
    event->depth = (uint32_t)open->times.count;
    if (evt_opens(event->kind))
        *array_push(&open->times) =
            event->time - (event->kind == EVT_RESUME ? event->fields.resume.elapsed : 0);
}

static const struct evt_record *next_record(struct evt_stream *input)
{
    struct stream_reading *reading = &input->reading;
    while (!reading->block || reading->next_record == reading->block->records.count)
        if (!next_block(input))
            return NULL;
    return &reading->block->records.items[reading->next_record++];
}

const struct evt_event *evt_next(struct evt_stream *input)
{
    const struct evt_record *record;
    do {
        if (!(record = next_record(input)))
            return NULL;
    } while (record->kind == EVT_SKIPPED);
    const struct evt_block *block = input->reading.block;
    const struct evt_location *location = &input->trace->locations.items[block->location];
    struct evt_event *event = &input->reading.event;
    event->time = record->time;
    event->location = block->location;
    event->kind = record->kind;
    event->subject = record->subject;
    event->fields = evt_has_fields(record->kind) ? *evt_fields(block, record) : (union evt_fields){0};
    bool has_text = record->kind == EVT_ATTRIBUTE && !evt_is_number(event->fields.value);
    event->text = has_text ? evt_text(block, event->fields.value) : NULL;
    event->name = evt_subject_name(input->trace, record);
    event->rank = location->rank;
    event->thread = location->thread;
    follow_calls(&input->reading.open_calls.items[block->location], event);
    return event;
}

void stream_reading_free(struct stream_reading *reading)
{
    for (size_t i = 0; i < reading->open_calls.count; i++)
        array_free(&reading->open_calls.items[i].times);
    array_free(&reading->open_calls);
    array_free(&reading->ended_locations);
    matcher_close(&reading->matcher);
    feed_close(reading->feed);
}
