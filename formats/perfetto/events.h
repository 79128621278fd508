/* Puts track events on a timeline. */
#ifndef EVT_FORMATS_PERFETTO_EVENTS_H
#define EVT_FORMATS_PERFETTO_EVENTS_H

#include "formats/common/gpu/collectives.h"
#include "formats/perfetto/tracks.h"

/* Where the events go. The caller owns it. */
struct event_sink {
    struct import *import;
    struct timeline *timeline;
    struct tracks tracks;
    struct gpu_collectives collectives; /* a stream is a slot in the timeline */
};

struct events;

struct events *events_new(struct event_sink *sink);

/* Takes a packet that has an event. */
void events_add(struct events *events, const struct packet *packet);

/* Lets a reader stop early: returns false once a scratch file has failed. */
bool events_ok(const struct events *events, struct fault *fault);

/* Call this after the last file. It joins begins with ends, and notes what was left out. */
bool events_finish(struct events *events, struct fault *fault);

void events_free(struct events *events);

#endif
