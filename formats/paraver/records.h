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

/* Where a record's fields lie, after its thread. Times are in nanoseconds. */
enum {
    FIELD_TIME,
    FIELD_STATE_END,
    FIELD_STATE,
    STATE_FIELDS,
    FIELD_FIRST_TYPE = FIELD_TIME + 1,
    FIELD_RECEIVER = 3, /* a thread's number */
    FIELD_POSTED = 6,
    FIELD_RECEIVED,
    FIELD_BYTES,
    FIELD_TAG,
    MESSAGE_FIELDS
};

struct prv_record {
    uint32_t line; /* within its piece, from 0 */
    uint32_t thread;
    enum prv_record_kind kind;
    uint32_t field_count;
    int64_t fields[];
};

/* Records, one after the other. */
struct prv_share {
    ARRAY(int64_t) words;
};

static inline const struct prv_record *prv_next_record(const struct prv_share *share,
                                                       const struct prv_record *record)
{
    const int64_t *next = record ? record->fields + record->field_count : share->words.items;
    return share->words.count && next < share->words.items + share->words.count
               ? (const struct prv_record *)next
               : NULL;
}

/* The lines that could not be used, and the first of them. It is empty when zeroed. */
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
    ARRAY(struct prv_share) shares; /* by crew */
    struct damage damage;
};

/* Set the first five members and zero the rest. */
struct prv_batch {
    const struct prv_header *header;
    struct input *input;
    unsigned jobs, crew_count; /* the trace's threads are dealt to the crews in turn */
    /* When it is set, only messages and the details of collectives are parsed, and lines are not counted. */
    bool skims;
    ARRAY(struct prv_piece) pieces;
    struct damage damage; /* of all batches so far */
};

/* Replaces the pieces with the next ones. */
enum step prv_batch_next(struct prv_batch *batch, struct fault *fault);
void prv_batch_free(struct prv_batch *batch);

#endif
