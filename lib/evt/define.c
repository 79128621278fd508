/* Adds to a trace, by encoding each definition as an entry. */
#include "evt/block.h"
#include "evt/entries.h"

static struct bytes *begin_entry(struct evt_trace *trace, enum entry_tag tag)
{
    pthread_mutex_lock(&trace->lock);
    trace->scratch.count = 0;
    bytes_add_varint(&trace->scratch, tag);
    return &trace->scratch;
}

static uint32_t end_entry(struct evt_trace *trace)
{
    uint32_t id;
    if (entry_enter(trace, trace->scratch.items, trace->scratch.count, &id))
        fault_set(&trace->fault, FAULT_INPUT, "the trace is past the limit of %d ranks or %d locations",
                  EVT_MAX_RANKS, EVT_MAX_LOCATIONS);
    pthread_mutex_unlock(&trace->lock);
    return id;
}

static void add_text(struct evt_trace *trace, const char *text)
{
    if (text && strnlen(text, EVT_MAX_TEXT + 1) > EVT_MAX_TEXT) {
        fault_set(&trace->fault, FAULT_INPUT, "the name that begins '%.60s' is past the limit of %d bytes",
                  text, EVT_MAX_TEXT);
        text = NULL;
    }
    bytes_add_text(&trace->scratch, text);
}

uint32_t evt_define_region(struct evt_trace *trace, const struct evt_region *region)
{
    struct bytes *entry = begin_entry(trace, ENTRY_REGION);
    add_text(trace, region->name);
    bytes_add_varint(entry, region->category);
    add_text(trace, region->group);
    add_text(trace, region->file);
    bytes_add_varint(entry, region->line);
    add_text(trace, region->module);
    add_text(trace, region->site);
    return end_entry(trace);
}

uint32_t evt_define_location(struct evt_trace *trace, const struct evt_location *location)
{
    struct bytes *entry = begin_entry(trace, ENTRY_LOCATION);
    bytes_add_varint(entry, trace->locations.count);
    bytes_add_varint(entry, location->kind);
    bytes_add_varint(entry, location->rank);
    bytes_add_varint(entry, location->thread);
    bytes_add_varint(entry, location->sole_messenger);
    add_text(trace, location->name);
    add_text(trace, location->process);
    add_text(trace, location->host);
    bytes_add_varint(entry, location->device);
    return end_entry(trace);
}

uint32_t evt_define_lane(struct evt_trace *trace, uint32_t location)
{
    struct bytes *entry = begin_entry(trace, ENTRY_LANE);
    bytes_add_varint(entry, trace->locations.count);
    bytes_add_varint(entry, trace->locations.items[location].base);
    return end_entry(trace);
}

uint32_t evt_define_communicator(struct evt_trace *trace, const struct evt_communicator *communicator)
{
    struct bytes *entry = begin_entry(trace, ENTRY_COMMUNICATOR);
    add_text(trace, communicator->name);
    bytes_add_varint(entry, zigzag(communicator->identity));
    bytes_add_varint(entry, communicator->hidden);
    bytes_add_varint(entry, communicator->size);
    int64_t previous = 0;
    for (uint32_t i = 0; i < communicator->size; previous = communicator->members[i++])
        bytes_add_varint(entry, zigzag(communicator->members[i] - previous));
    return end_entry(trace);
}

uint32_t evt_define_counter(struct evt_trace *trace, const struct evt_counter *counter)
{
    struct bytes *entry = begin_entry(trace, ENTRY_COUNTER);
    add_text(trace, counter->name);
    add_text(trace, counter->unit);
    add_text(trace, counter->scope);
    bytes_add_varint(entry, counter->mode);
    bytes_add_varint(entry, counter->at_calls);
    return end_entry(trace);
}

uint32_t evt_define_name(struct evt_trace *trace, const char *name)
{
    begin_entry(trace, ENTRY_NAME);
    add_text(trace, name);
    return end_entry(trace);
}

uint32_t evt_define_path(struct evt_trace *trace, uint32_t parent, uint32_t region)
{
    struct bytes *entry = begin_entry(trace, ENTRY_PATH);
    bytes_add_varint(entry, (uint32_t)(parent + 1));
    bytes_add_varint(entry, region);
    return end_entry(trace);
}

void evt_add_metadata(struct evt_trace *trace, uint32_t rank, const char *key, const char *value)
{
    bytes_add_varint(begin_entry(trace, ENTRY_METADATA), (uint32_t)(rank + 1));
    add_text(trace, key);
    add_text(trace, value);
    end_entry(trace);
}

void evt_add_stage(struct evt_trace *trace, const char *description)
{
    struct bytes *entry = begin_entry(trace, ENTRY_STAGE);
    bytes_add_varint(entry, trace->stages.count);
    add_text(trace, description);
    end_entry(trace);
}

void evt_set_flags(struct evt_trace *trace, uint32_t flags)
{
    bytes_add_varint(begin_entry(trace, ENTRY_FLAGS), flags);
    end_entry(trace);
}

void evt_note(struct evt_trace *trace, enum evt_note_kind kind, const char *what, uint64_t count)
{
    if (count == 0)
        return;
    pthread_mutex_lock(&trace->lock);
    entry_note(trace, kind, what)->own += count;
    pthread_mutex_unlock(&trace->lock);
}

void evt_forget_notes(struct evt_trace *trace)
{
    trace->notes.count = 0;
    interner_free(&trace->note_names);
}

void evt_inherit_notes(struct evt_trace *trace, const struct evt_trace *from)
{
    pthread_mutex_lock(&trace->lock);
    for (size_t i = 0; i < from->notes.count; i++) {
        const struct evt_note *note = &from->notes.items[i];
        entry_note(trace, note->kind, note->what)->inherited += note->inherited + note->own;
    }
    pthread_mutex_unlock(&trace->lock);
}
