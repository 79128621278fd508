/* The table of calls, and for every other record the call that it lies in. */
#ifndef EVT_FORMATS_SQLITE_CALLS_H
#define EVT_FORMATS_SQLITE_CALLS_H

#include "analysis/profile/profile.h"
#include "evt/calls.h"
#include "formats/sqlite/records.h"

struct call_row {
    int64_t id, parent_id;
    int64_t children; /* their time so far */
    uint32_t node, depth;
    bool is_resumed;
};

struct call_rows {
    struct call_row *items;
    size_t count, capacity;
};

/* Ready once the first two are set and the rest is zeroed. */
struct sql_calls {
    struct sql_records *records;
    struct call_tree *tree;
    struct call_walker walker;
    ARRAY(struct call_rows) open; /* by location and depth; depth 0 is outside any call */
    struct call_rows rows;        /* like the block's calls */
    int64_t count;
};

void sql_add_block(struct sql_calls *calls, const struct evt_block *block);
void sql_calls_free(struct sql_calls *calls);

#endif
