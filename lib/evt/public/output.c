/* The writing functions of evt.h. Each location has a track, and each event is checked first, so that a
 * caller's mistake cannot produce a damaged stream. */
#include "evt/public/stream.h"

#include <inttypes.h>

struct evt_stream *evt_create(const char *path, struct evt_stream *input, const char *program)
{
    struct evt_stream *output = stream_new();
    struct stream_writing *writing = &output->writing;
    output->own_trace = input ? NULL : evt_trace_new();
    output->trace = input ? input->trace : output->own_trace;
    writing->input = input;
    if (evt_error(output) || !output_open(&writing->file, path, &output->fault))
        return output;
    evt_add_stage(output->trace, program);
    if (input)
        evt_set_flags(output->trace, EVT_NUMBERED);
    writing->writer = evt_writer_new(&writing->file, output->trace, NULL);
    return output;
}

/* Returns NULL, or why the event cannot be stored. */
static const char *problem_with(const struct evt_trace *trace, const struct evt_event *event)
{
    if (event->kind == EVT_SKIPPED || !evt_kind_name(event->kind))
        return "has no known kind";
    if (event->location >= trace->locations.count)
        return "has a location that is not defined";
    const struct evt_kind_info *info = &evt_kinds[event->kind];
    if (event->subject == EVT_NONE ? !info->subject_optional
                                   : event->subject >= evt_table_size(trace, info->table))
        return "has a subject that is not defined";
    for (size_t i = 0; i < info->field_count; i++)
        if (info->fields[i].choices && (uint64_t)event->fields.all[i] >= info->fields[i].choice_count)
            return "has a field that is out of range";
    if (event->kind == EVT_ATTRIBUTE && !evt_is_number(event->fields.value) && !event->text)
        return "lacks its text";
    return NULL;
}

static void close_location(struct evt_stream *output, uint32_t id)
{
    struct location_output *location = array_at(&output->writing.locations, id);
    evt_track_close(&location->track);
    if (location->depth && output->trace->flags & EVT_MATCHED)
        fault_set(&output->fault, FAULT_USAGE,
                  "rank %" PRIu32 ", thread %" PRIu32
                  ": the input is matched, so calls must be kept or dropped whole",
                  output->trace->locations.items[id].rank, output->trace->locations.items[id].thread);
}

/* The fewer tracks are open, the larger their blocks can be. */
static void close_ended_locations(struct evt_stream *output)
{
    struct stream_writing *writing = &output->writing;
    while (writing->input && writing->closed_locations < writing->input->reading.ended_locations.count)
        close_location(output, writing->input->reading.ended_locations.items[writing->closed_locations++]);
}

static void add_event(struct evt_track *track, const struct evt_event *event)
{
    if (!evt_has_fields(event->kind))
        evt_add_bare(track, event->time, event->kind, event->subject);
    else if (event->kind != EVT_ATTRIBUTE)
        *evt_add(track, event->time, event->kind, event->subject) = event->fields;
    else if (evt_is_number(event->fields.value))
        evt_add_number(track, event->subject, event->fields.value);
    else
        evt_add_text(track, event->subject, (enum evt_value_type)event->fields.value.type, event->text,
                     strlen(event->text));
}

void evt_put(struct evt_stream *output, const struct evt_event *event)
{
    struct stream_writing *writing = &output->writing;
    if (output->fault.kind != FAULT_NONE || !writing->writer)
        return;
    const char *problem = problem_with(output->trace, event);
    if (problem) {
        fault_set(&output->fault, FAULT_USAGE, "evt_put: the event at %" PRId64 " ns %s", event->time,
                  problem);
        return;
    }
    close_ended_locations(output);
    struct location_output *location = array_at(&writing->locations, event->location);
    if (!location->track.writer)
        evt_track_open(&location->track, writing->writer, event->location);
    location->depth += evt_opens(event->kind) - evt_closes(event->kind);
    add_event(&location->track, event);
}

bool evt_finish(struct evt_stream *output)
{
    struct stream_writing *writing = &output->writing;
    if (!writing->writer)
        return failf(&output->fault, "evt_finish: the stream is not open for writing");
    for (uint32_t id = 0; id < writing->locations.count; id++)
        close_location(output, id);
    if (writing->input && !writing->input->reading.has_ended)
        fault_set(&output->fault, FAULT_USAGE, "evt_finish: the input has not been read to its end");
    bool done = !evt_error(output) && evt_writer_finish(writing->writer, &output->fault) &&
                output_commit(&writing->file, &output->fault);
    stream_writing_free(writing);
    return done;
}

void stream_writing_free(struct stream_writing *writing)
{
    if (!writing->writer)
        return;
    for (size_t i = 0; i < writing->locations.count; i++)
        evt_block_free(&writing->locations.items[i].track.block);
    array_free(&writing->locations);
    evt_writer_free(writing->writer);
    writing->writer = NULL;
    output_discard(&writing->file);
}
