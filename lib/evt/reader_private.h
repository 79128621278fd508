/* What the reader's two files share. */
#ifndef EVT_READER_PRIVATE_H
#define EVT_READER_PRIVATE_H

#include "evt/entries.h"
#include "evt/frame_input.h"
#include "evt/reader_parts.h"

/* What starts afresh with a rewind. */
struct reading {
    uint64_t offset; /* of the block in hand */
    struct frame_header header;
    bool has_header;      /* the header in hand is of records or of the end mark, and its payload is next */
    uint32_t definitions; /* blocks of them so far */
    struct frame_totals promised; /* by the end mark */
    struct index_link last_index;
    uint64_t due_hashes; /* the sum of the hashes of the index's entries, less those of blocks without
                               records */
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

/* Enters the block of definitions in hand, unless an earlier reading has. */
bool reader_enter_definitions(struct evt_reader *reader, const uint8_t *payload, pthread_rwlock_t *tables,
                              struct fault *fault);

/* Looks at the end of a file. False if no sound end mark is there; reading the stream then says what is
 * wrong. */
bool reader_peek_end_mark(struct evt_reader *reader, struct frame_totals *totals, uint32_t *serial);

/* Takes the end mark's span, to which all records are then held. False if no stream can have it. */
bool reader_take_span(struct evt_reader *reader, struct evt_span span);

#endif
