/* The definitions of a profile stream. Private to reduce.c.
 *
 * They are copies of the source's definitions that no longer tell who ran the program, where, or with which
 * arguments. Any thread may ask for them. */
#ifndef EVT_ANALYSIS_PROFILE_BASELINE_H
#define EVT_ANALYSIS_PROFILE_BASELINE_H

#include "evt/trace.h"

/* Set the first two members, and zero the rest. */
struct baseline {
    struct evt_trace *trace; /* a new trace, which receives the copies */
    bool keeps_origin;

    pthread_mutex_t lock;
    ARRAY(uint32_t) ids[EVT_TABLE_COUNT]; /* the id of each copy, by the id in the source */
    size_t locations_copied, stages_copied, metadata_copied;
};

/* Copies the source's new flags, stages, metadata and locations. Locations keep their ids. */
void baseline_update(struct baseline *baseline, const struct evt_trace *source);

/* Returns the id of the copy of a region, counter, communicator or path. EVT_NONE stays as it is. */
uint32_t baseline_id(struct baseline *baseline, const struct evt_trace *source, enum evt_table table,
                     uint32_t id);

/* Defines a region that the source does not have. */
uint32_t baseline_region(const struct baseline *baseline, const struct evt_region *region);

/* Frees the trace too. */
void baseline_free(struct baseline *baseline);

#endif
