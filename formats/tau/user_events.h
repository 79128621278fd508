/* Gathers TAU's user events from a stream's records. They are the sizes of messages and I/O, and the levels
 * of counters. */
#ifndef EVT_FORMATS_TAU_USER_EVENTS_H
#define EVT_FORMATS_TAU_USER_EVENTS_H

#include "evt/block.h"
#include "evt/trace.h"

struct tau_samples {
    int64_t count;
    double min, max, sum, sum_of_squares;
};

struct tau_gathered_event {
    uint64_t key; /* says what was sampled */
    struct tau_samples samples;
};

/* The events of one location. Empty when zeroed. */
struct tau_user_events {
    struct map numbers;
    ARRAY(struct tau_gathered_event) list;
};

/* Returns whether a record of this kind has a place among them. */
bool tau_user_events_add(struct tau_user_events *events, const struct evt_trace *trace,
                         const struct evt_record *record, const union evt_fields *fields);
void tau_user_events_free(struct tau_user_events *events);

/* For the caller to free. */
char *tau_user_event_name(const struct evt_trace *trace, uint64_t key);

/* A counter's name with its scope, for the caller to free. */
char *tau_counter_name(const struct evt_counter *counter);

#endif
