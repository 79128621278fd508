/* Reads the event definitions of one node of a TAU trace:
 *
 *     2 dynamic_trace_events
 *     # FunctionId Group Tag "Name Type" Parameters
 *     6 TAU_USER 0 "main " EntryExit
 *     29 TAUEVENT 0 "cells refined" TriggerValue
 */
#ifndef EVT_FORMATS_TAU_EDF_H
#define EVT_FORMATS_TAU_EDF_H

#include "formats/common/import/import.h"

enum { TAU_FIRST_EVENT = 60000, TAU_FIRST_PARAMETER = 3 };

enum tau_event_kind {
    TAU_TIMER,
    TAU_SAMPLED,   /* a user event, written as three records: 0, the value, 0 */
    TAU_GROWING,   /* a running total, written as one */
    TAU_SENT_SIZE, /* sampled: the full size of the send that follows */
    TAU_REPEATED,  /* sampled: says again what another event or a message says */
    TAU_SEND,
    TAU_RECEIVE,
    TAU_FLUSH,
    TAU_TRANSFER_ID,
    TAU_METADATA, /* named "key | value" */
    TAU_BOOKKEEPING,
};

struct tau_event {
    enum tau_event_kind kind;
    const char *name;
    const char *detail; /* a timer's group, or the value of metadata */
    bool is_matched_receive;
    bool completes_requests;
    uint32_t subject; /* The reader defines it at first use. It is EVT_NONE until then. */
};

/* It is empty when zeroed. */
struct tau_edf {
    ARRAY(struct tau_event) events;
    struct map by_id;
    struct arena arena;
};

bool tau_starts_edf(const char *head);
bool tau_edf_read(struct tau_edf *edf, struct import *import, const char *path, struct fault *fault);
void tau_edf_free(struct tau_edf *edf);

#endif
