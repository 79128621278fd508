/* The functions of evt.h that inputs and outputs have in common. */
#include "evt/public/stream.h"

#include <pthread.h>
#include <unistd.h>

#include "base/files/file.h"

#define ITEM_OR_NULL(table, id) ((id) < (table).count ? &(table).items[id] : NULL)

static void die_of_exhaustion(void)
{
    static const char message[] = "libevt: out of memory\n";
    staged_abandon_all();
    file_write(STDERR_FILENO, message, strlen(message));
    abort();
}

static void watch_memory(void)
{
    memory_on_exhaustion(die_of_exhaustion);
}

struct evt_stream *stream_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_memory);
    return memory_zeroed(1, sizeof(struct evt_stream));
}

const char *evt_error(const struct evt_stream *stream)
{
    const struct evt_stream *input = stream->writing.input;
    if (input && input->fault.kind != FAULT_NONE)
        return input->fault.text;
    return stream->fault.kind == FAULT_NONE ? NULL : stream->fault.text;
}

void evt_close(struct evt_stream *stream)
{
    if (!stream)
        return;
    stream_writing_free(&stream->writing);
    stream_reading_free(&stream->reading);
    evt_trace_free(stream->own_trace);
    free(stream);
}

const struct evt_location *evt_location_of(const struct evt_stream *stream, uint32_t id)
{
    return ITEM_OR_NULL(stream->trace->locations, id);
}

const struct evt_region *evt_region_of(const struct evt_stream *stream, uint32_t id)
{
    return ITEM_OR_NULL(stream->trace->regions, id);
}

const struct evt_communicator *evt_communicator_of(const struct evt_stream *stream, uint32_t id)
{
    return ITEM_OR_NULL(stream->trace->communicators, id);
}

const struct evt_counter *evt_counter_of(const struct evt_stream *stream, uint32_t id)
{
    return ITEM_OR_NULL(stream->trace->counters, id);
}

const struct evt_path *evt_path_of(const struct evt_stream *stream, uint32_t id)
{
    return ITEM_OR_NULL(stream->trace->paths, id);
}

const char *evt_metadata_of(const struct evt_stream *stream, uint32_t rank, const char *key)
{
    return evt_find_metadata(stream->trace, rank, key);
}

const char *evt_kind_name(enum evt_kind kind)
{
    return (unsigned)kind < EVT_KIND_COUNT ? evt_kinds[kind].name : NULL;
}

uint32_t evt_new_location(struct evt_stream *output, const struct evt_location *location)
{
    return evt_define_location(output->trace, location);
}

uint32_t evt_new_region(struct evt_stream *output, const struct evt_region *region)
{
    return evt_define_region(output->trace, region);
}

uint32_t evt_new_communicator(struct evt_stream *output, const struct evt_communicator *communicator)
{
    return evt_define_communicator(output->trace, communicator);
}

uint32_t evt_new_counter(struct evt_stream *output, const struct evt_counter *counter)
{
    return evt_define_counter(output->trace, counter);
}

uint32_t evt_new_path(struct evt_stream *output, const struct evt_path *path)
{
    if (evt_region_of(output, path->region) &&
        (path->parent == EVT_NONE || evt_path_of(output, path->parent)))
        return evt_define_path(output->trace, path->parent, path->region);
    fault_set(&output->fault, FAULT_USAGE, "evt_new_path: the parent or the region is not defined");
    return EVT_NONE;
}

uint32_t evt_new_name(struct evt_stream *output, const char *name)
{
    return evt_define_name(output->trace, name);
}

void evt_new_metadata(struct evt_stream *output, uint32_t rank, const char *key, const char *value)
{
    evt_add_metadata(output->trace, rank, key, value);
}
