/* Turns the lines of a .prv into numbers, a batch at a time and on all threads.
 *
 *     1:cpu:application:task:thread:begin:end:state
 *     2:cpu:application:task:thread:time:type:value[:type:value...]
 *     3:cpu:application:task:thread:logical send:physical send:
 *       cpu:application:task:thread:logical receive:physical receive:bytes:tag
 */
#ifndef EVT_FORMATS_PARAVER_RECORDS_H
#define EVT_FORMATS_PARAVER_RECORDS_H

#include "formats/paraver/extrae.h"
#include "formats/paraver/header.h"

/* Where a record's fields lie. Times are in nanoseconds, and the receiver is a thread's number. */
enum {
    FIELD_TIME = 5,
    FIELD_STATE_END,
    FIELD_STATE,
    STATE_FIELDS,
    FIELD_FIRST_TYPE = FIELD_TIME + 1,
    FIELD_RECEIVER = 8,
    FIELD_POSTED = 11,
    FIELD_RECEIVED,
    FIELD_BYTES,
    FIELD_TAG,
    MESSAGE_FIELDS
};

struct prv_record {
    uint32_t line; /* within its piece, from 0 */
    uint32_t thread;
    uint32_t first_field, field_count; /* the first field is the enum prv_record_kind */
};

/* The lines that could not be used, and the first of them. None when zeroed. */
struct damage {
    uint64_t count, line;
    const char *flaw;
};

static inline void damage_add(struct damage *all, struct damage more)
{
    if (more.count && (!all->count || more.line < all->line))
        *all = (struct damage){all->count, more.line, more.flaw};
    all->count += more.count;
}

/* Consecutive lines, which one thread parses. */
struct prv_piece {
    const char *start, *end;
    uint64_t first_line;
    uint32_t line_count;
    ARRAY(struct prv_record) records;
    ARRAY(int64_t) fields;
    struct damage damage;
};

/* Set the first four members and zero the rest. */
struct prv_batch {
    const struct prv_header *header;
    struct input *input;
    unsigned jobs;
    const char *wanted; /* if set, only messages and the lines with this text are parsed */
    ARRAY(struct prv_piece) pieces;
    struct damage damage; /* of all batches so far */
};

/* Replaces the pieces with the next ones. */
enum step prv_batch_next(struct prv_batch *batch, struct fault *fault);
void prv_batch_free(struct prv_batch *batch);

#endif
