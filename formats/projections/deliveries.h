/* A first pass over all logs, which finds where each message went.
 *
 * A creation does not name its receiver. Only the record that begins processing the message knows both ends,
 * and it is repeated when the entry method resumes, or runs for several array elements. */
#ifndef EVT_FORMATS_PROJECTIONS_DELIVERIES_H
#define EVT_FORMATS_PROJECTIONS_DELIVERIES_H

#include "formats/projections/logs.h"
#include "formats/projections/record.h"
#include "formats/projections/sts.h"
#include "spill/spill.h"

enum delivery_list {
    DELIVERED, /* map_pair(event, receiver) for the log's creations */
    REPEATED,  /* the lines that name a message without receiving it */
    DELIVERY_LIST_COUNT
};

struct deliveries;

/* Returns NULL on failure. Damage in a log is passed over, and left for the second pass to report. */
struct deliveries *deliveries_find(const struct run_files *files, const struct sts *sts, unsigned jobs,
                                   struct fault *fault);

/* It accepts NULL too. */
void deliveries_free(struct deliveries *deliveries);

static inline bool has_event(const struct log_record *record)
{
    return log_field(record, FIELD_EVENT) >= 0 && log_field(record, FIELD_EVENT) <= INT32_MAX;
}

/* Returns whether a record that begins processing names a message at all. */
static inline bool names_message(const struct log_record *record, const struct sts *sts)
{
    int64_t source = log_field(record, FIELD_SOURCE);
    return source >= 0 && source < sts->processors && has_event(record);
}

#define DELIVERY_END UINT64_MAX

enum { DELIVERY_BUFFER_VALUES = 1024 };

/* Reads one list of one log, in ascending order. Each thread may have a cursor of its own. */
struct delivery_cursor {
    uint64_t value; /* DELIVERY_END after the last */
    const struct spill *file;
    uint64_t next, end;
    uint64_t buffer[DELIVERY_BUFFER_VALUES];
    size_t used, buffered;
    struct fault fault;
};

void delivery_cursor_open(struct delivery_cursor *cursor, const struct deliveries *deliveries, size_t log,
                          enum delivery_list list);
void delivery_cursor_advance(struct delivery_cursor *cursor);

#endif
