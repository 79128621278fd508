/* The state behind the streams of evt.h. It is private to this folder, which holds all that libevt
 * exports. */
#ifndef EVT_PUBLIC_STREAM_H
#define EVT_PUBLIC_STREAM_H

#include "evt.h"
#include "evt/feed.h"
#include "evt/writer.h"

struct call_starts {
    ARRAY(int64_t) times; /* outermost first, each as if the call's earlier pieces had run just before */
};

struct stream_reading {
    struct feed *feed;
    struct matcher matcher;
    const struct evt_block *block;
    size_t next_record;
    bool has_ended;
    ARRAY(struct call_starts) open_calls; /* by location */
    ARRAY(uint32_t) ended_locations;      /* in the order of their ends */
    struct evt_event event;
};

struct location_output {
    struct evt_track track;
    int64_t depth;
};

struct stream_writing {
    const struct evt_stream *input; /* or NULL */
    size_t closed_locations;        /* how many of the input's ended locations have been closed here too */
    struct output file;
    struct evt_writer *writer; /* NULL unless it is open for writing */
    ARRAY(struct location_output) locations;
};

struct evt_stream {
    struct evt_trace *trace;
    struct evt_trace *own_trace; /* NULL if `trace` is a feed's */
    struct fault fault;
    struct stream_reading reading;
    struct stream_writing writing;
};

/* Allocates a stream. From then on, exhausted memory removes unfinished files and aborts with a message. */
struct evt_stream *stream_new(void);

void stream_reading_free(struct stream_reading *reading);
void stream_writing_free(struct stream_writing *writing);

#endif
