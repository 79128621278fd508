/* What the reader's two files share. */
#ifndef EVT_READER_PRIVATE_H
#define EVT_READER_PRIVATE_H

#include "evt/entries.h"
#include "evt/frame_input.h"
#include "evt/reader_parts.h"

/* The part of a reader's state that a rewind resets. */
struct reading {
    uint64_t offset; /* of the current block */
    struct frame_header header;
    bool has_header;      /* the current header is of records or of the end mark, and its payload is next */
    uint32_t definitions; /* how many blocks of definitions have been read */
    struct frame_totals promised; /* by the end mark */
    struct index_link last_index;
    /* The hashes that the blocks of records must add up to: those of all entries of the index, less those of
     * the other blocks. */
    uint64_t due_hashes;
    struct evt_reader_totals totals;
    struct unpacker unpacker;
    bool has_ended;
    uint32_t next_to_end; /* after salvage: locations below it have had their last block */
};

struct evt_reader {
    struct evt_trace *trace;
    enum decoding decoding;
    struct frame_input input;
    bool knows_span, has_noted_skipped;
    struct entry_reader entries;
    ARRAY(struct defined) defined; /* by the number of blocks of definitions that have been entered */
    struct reading reading;
};

/* Adds the current block of definitions to the trace, unless an earlier reading has done so. */
bool reader_enter_definitions(struct evt_reader *reader, const uint8_t *payload, pthread_rwlock_t *tables,
                              struct fault *fault);

/* Reads the end mark of a file ahead of time. Returns false if there is no sound one, and leaves it to the
 * reading of the stream to say what is wrong. */
bool reader_peek_end_mark(struct evt_reader *reader, struct frame_totals *totals, uint32_t *serial);

/* Takes the end mark's span, within which all records must then lie. Returns false if the span is
 * impossible. */
bool reader_take_span(struct evt_reader *reader, struct evt_span span);

#endif
