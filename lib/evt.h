/* libevt: reading and writing the event streams of evtools, from C or C++. evt(3) is its manual.
 *
 *     cc program.c $(pkg-config --cflags --libs evt)
 *
 * A stream keeps its first failure, after which it reads and writes nothing more. So it is enough to ask
 * evt_error once, at the end, and before showing any result. */
#ifndef EVT_H
#define EVT_H

#include "evt/definitions.h"
#include "evt/record.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct evt_stream;

/* One record. */
struct evt_event {
    int64_t time;      /* in nanoseconds */
    uint32_t location; /* an id; events are in time order on each location, and in no order between them */
    enum evt_kind kind;
    uint32_t subject;        /* the id of a region, name, counter, communicator or path, or EVT_NONE */
    union evt_fields fields; /* the member that goes with the kind */
    const char *text;        /* the value of an attribute of type EVT_TEXT or EVT_JSON; else NULL */

    /* Filled in by evt_next, and ignored by evt_put. */
    const char *name; /* the subject's, or "" */
    uint32_t rank, thread;
    uint32_t depth;   /* how many calls are open around it */
    int64_t duration; /* the call's whole length, if the event ends a call; else EVT_UNKNOWN */
};

/* Opens a stream for reading; NULL and "-" are stdin. Its calls are balanced and its messages numbered, as by
 * evt-match(1). Never returns NULL. */
struct evt_stream *evt_open(const char *path);

/* NULL at the end, or after a failure. The event lives until the next call. */
const struct evt_event *evt_next(struct evt_stream *input);

/* Opens a stream for writing; NULL and "-" are stdout. Given an input, which must outlive it, it shares that
 * one's definitions, metadata and notes. `program` is recorded in the stream. Never returns NULL. */
struct evt_stream *evt_create(const char *path, struct evt_stream *input, const char *program);

void evt_put(struct evt_stream *output, const struct evt_event *event);

/* Marks the output as whole, and gives a file its name. False if it, or its input, has failed. */
bool evt_finish(struct evt_stream *output);

/* NULL, or the message of the first failure of the stream or its input. It lives as long as the stream. */
const char *evt_error(const struct evt_stream *stream);

/* Frees the stream. An output that was not finished leaves no file. Takes NULL too. */
void evt_close(struct evt_stream *stream);

/* These give NULL for an id that is not defined. A result lives until the next read or definition. */
const struct evt_location *evt_location_of(const struct evt_stream *stream, uint32_t id);
const struct evt_region *evt_region_of(const struct evt_stream *stream, uint32_t id);
const struct evt_communicator *evt_communicator_of(const struct evt_stream *stream, uint32_t id);
const struct evt_counter *evt_counter_of(const struct evt_stream *stream, uint32_t id);
const struct evt_path *evt_path_of(const struct evt_stream *stream, uint32_t id);

/* The value of a key among the metadata read so far, or NULL. The rank EVT_NONE is the whole run. */
const char *evt_metadata_of(const struct evt_stream *stream, uint32_t rank, const char *key);

/* Such as "enter"; NULL for a number that no kind has. */
const char *evt_kind_name(enum evt_kind kind);

/* These copy a definition and return its id. Equal ones get equal ids, except for locations. */
uint32_t evt_new_location(struct evt_stream *output, const struct evt_location *location);
uint32_t evt_new_region(struct evt_stream *output, const struct evt_region *region);
uint32_t evt_new_communicator(struct evt_stream *output, const struct evt_communicator *communicator);
uint32_t evt_new_counter(struct evt_stream *output, const struct evt_counter *counter);
uint32_t evt_new_path(struct evt_stream *output, const struct evt_path *path);
uint32_t evt_new_name(struct evt_stream *output, const char *name);
void evt_new_metadata(struct evt_stream *output, uint32_t rank, const char *key, const char *value);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
