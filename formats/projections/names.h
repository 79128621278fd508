/* The regions, counters and attribute names of a run, defined as its logs come to need them. */
#ifndef EVT_FORMATS_PROJECTIONS_NAMES_H
#define EVT_FORMATS_PROJECTIONS_NAMES_H

#include "formats/projections/sts.h"

/* What the runtime itself does or marks. */
enum activity {
    ACTIVITY_IDLE,
    ACTIVITY_PACK,
    ACTIVITY_UNPACK,
    ACTIVITY_INTERRUPT,
    ACTIVITY_ENQUEUE,
    ACTIVITY_DEQUEUE,
    ACTIVITY_ARRIVAL,
    ACTIVITY_BEGIN,
    ACTIVITY_END,
    ACTIVITY_END_PHASE,
    ACTIVITY_NOTE,
    ACTIVITY_CREATION,
    ACTIVITY_COUNT
};

enum own_counter { COUNTER_CPU_TIME, COUNTER_MEMORY, COUNTER_USER_VALUE, OWN_COUNTER_COUNT };

enum { MAX_DIMENSIONS = 6 };

enum attribute {
    ATTRIBUTE_BYTES,
    ATTRIBUTE_PHASE,
    ATTRIBUTE_USER_TIME,
    ATTRIBUTE_INDEX,
    ATTRIBUTE_COUNT = ATTRIBUTE_INDEX + MAX_DIMENSIONS
};

/* The ids that one thread has defined so far. Set the first two members, and zero the rest. */
struct run_names {
    struct import *import;
    const struct sts *sts;
    struct map listed[STS_TABLE_COUNT];
    struct map activities, counters, attributes;
};

/* Returns the region of an entry, event or function, or the counter of a statistic or PAPI event. */
uint32_t listed_id(struct run_names *names, enum sts_table table, int64_t id);
uint32_t activity_region(struct run_names *names, enum activity activity);
uint32_t own_counter_id(struct run_names *names, enum own_counter counter);
uint32_t attribute_name(struct run_names *names, size_t attribute);
void run_names_free(struct run_names *names);

#endif
