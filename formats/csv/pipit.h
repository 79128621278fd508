/* The state of the reader of pipit's CSV. */
#ifndef EVT_FORMATS_CSV_PIPIT_H
#define EVT_FORMATS_CSV_PIPIT_H

#include "engine/roles.h"
#include "formats/common/import/region_cache.h"
#include "formats/common/timeline/location_slots.h"
#include "formats/csv/pipit_members.h"
#include "formats/csv/rows.h"

enum pipit_column {
    PIPIT_TYPE,
    PIPIT_NAME,
    PIPIT_PROCESS,
    PIPIT_THREAD,
    PIPIT_GPU,
    PIPIT_STREAM,
    PIPIT_ATTRIBUTES,
    PIPIT_COLUMN_COUNT
};

/* A column with no fixed meaning. Its numbers become a counter, and its texts become an attribute. Each id is
 * EVT_NONE until the first such value. */
struct extra_column {
    size_t column;
    uint32_t counter, name;
    bool holds_number; /* in the current row */
};

struct pipit_columns {
    struct measure time;
    size_t of[PIPIT_COLUMN_COUNT];
    ARRAY(struct extra_column) extras;
};

struct pipit {
    struct import *import;
    uint32_t file;
    struct pipit_columns columns;
    struct timeline *timeline;
    struct location_slots slots;
    struct region_cache regions, kernels;
    struct roles roles;
    struct interner named_ids;
    struct map rank_of; /* by process */
    bool keeps_ranks;
    struct interner communicator_names;
    ARRAY(uint32_t) communicators;
    ARRAY(struct pipit_members) members; /* by a communicator's id in the trace */
};

struct pipit_event {
    int64_t time;
    uint32_t slot;
    enum evt_kind kind;
    struct cell name, attributes;
};

/* Returns false if the instant is not a message's record, or lacks what that needs. */
bool pipit_add_message(struct pipit *pipit, const struct pipit_event *event);

/* Makes the timeline write the peers of messages as world ranks. */
void pipit_resolve_peers(struct pipit *pipit);

/* Gives the event's attributes to the record that was added last. */
void pipit_add_attributes(struct pipit *pipit, const struct pipit_event *event);

#endif
