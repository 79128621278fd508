/* Writes the table of calls, and finds for every other record the call that it lies in. */
#ifndef EVT_FORMATS_SQLITE_CALLS_H
#define EVT_FORMATS_SQLITE_CALLS_H

#include "engine/open_calls.h"
#include "formats/sqlite/records.h"

struct call_row {
    int64_t id, parent_id;
    int64_t children; /* their time so far */
    uint32_t node, depth;
    bool is_resumed;
};

/* Ready when zeroed but for the first two members. */
struct sql_calls {
    struct sql_records *records;
    struct call_tree *tree;
    struct bytes room; /* for the rows of a block's new calls */
    int64_t count, highest_written;
};

/* `rows` is the location's, and holds a struct call_row for each call. */
void sql_add_block(struct sql_calls *calls, struct call_values *rows, const struct visit *visit);

#endif
