/* Definitions as the entries of a stream's definition blocks. Outside lib/evt only evt2perfetto and its
 * reader use them, to carry the definitions along. */
#ifndef EVT_ENTRIES_H
#define EVT_ENTRIES_H

#include "evt/trace.h"

enum entry_tag {
    ENTRY_REGION = 1,
    ENTRY_NAME,
    ENTRY_COUNTER,
    ENTRY_COMMUNICATOR,
    ENTRY_PATH,
    ENTRY_LOCATION,
    ENTRY_LANE,
    ENTRY_METADATA,
    ENTRY_STAGE,
    ENTRY_FLAGS,
    ENTRY_NOTE,
};

/* An entry consists of a one-byte tag and its values. This adds one to the trace and gives its id. The caller
 * must hold the trace's lock. Returns NULL, or what is wrong with the entry. */
const char *entry_enter(struct evt_trace *trace, const void *entry, size_t size, uint32_t *id);

/* Finds the note in trace->notes, or adds it. The caller must hold the trace's lock. */
struct evt_note *entry_note(struct evt_trace *trace, enum evt_note_kind kind, const char *what);

/* What a reader knows of the ids and flags that its stream has defined. It is empty when zeroed. */
struct entry_reader {
    struct map locations; /* from the stream's ids to the trace's, which has the matcher's lanes too */
    uint32_t flags;
};

/* Adds a block of definitions to the trace. Returns NULL, or what is wrong with the block. */
const char *entries_read(struct entry_reader *reader, struct evt_trace *trace, struct cursor payload);

/* Appends one entry to a definition block. */
void entries_write(struct bytes *payload, const void *entry, size_t size);
void entries_write_note(struct bytes *payload, const struct evt_note *note);

#endif
