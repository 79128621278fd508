/* Writes a stream. The trace's new definitions are written automatically, before the next block.
 *
 *     struct evt_writer *writer = evt_writer_new(output, trace, &options);
 *     struct evt_track track;
 *     evt_track_open(&track, writer, evt_define_location(trace, &location));
 *     evt_enter(&track, 0, region);
 *     evt_add(&track, 5, EVT_SEND, world)->message = (struct evt_message){.peer = 1, .bytes = 8};
 *     evt_leave(&track, 9, region);
 *     evt_track_close(&track);
 *     done = evt_writer_finish(writer, fault);
 *
 * The first failure, such as time that runs backwards on a location, is kept for evt_writer_finish to report.
 * Threads may share a writer if each has its own tracks. */
#ifndef EVT_WRITER_H
#define EVT_WRITER_H

#include "base/files/output.h"
#include "evt/block.h"
#include "evt/trace.h"

struct evt_writer_options {
    bool compress;
    bool has_own_paths; /* the paths of evt_writer_define_path are written instead of the trace's */
    /* If this is set, the locations that it refuses are left out, with their blocks. It must not keep a lane
     * without its base. */
    bool (*keeps)(void *context, const struct evt_location *location);
    void *context;
};

struct evt_writer;

/* Borrows the output and the trace. A filter passes its reader's trace, so that ids stay as they are. */
struct evt_writer *evt_writer_new(struct output *output, struct evt_trace *trace,
                                  const struct evt_writer_options *options);

/* Defines a path for a filter that rewrites call paths. Such a filter cannot add paths to its reader's trace,
 * because that would shift the ids of those that are yet to be read. */
uint32_t evt_writer_define_path(struct evt_writer *writer, uint32_t parent, uint32_t region);

void evt_write_block(struct evt_writer *writer, const struct evt_block *block);

/* Hands all blocks to `take` instead of writing them, on the thread that would have written them. NULL ends
 * this. */
void evt_writer_divert(struct evt_writer *writer, void (*take)(void *context, const struct evt_block *block),
                       void *context);

/* Makes the tracks give their blocks to `take`, which may change them and must then write them. It is called
 * on the tracks' threads. NULL ends this. */
void evt_writer_intercept_tracks(struct evt_writer *writer,
                                 void (*take)(void *context, struct evt_block *block), void *context);

/* Sends all definitions and blocks so far to the file, so that another program can read it as it grows. */
void evt_writer_flush(struct evt_writer *writer);

/* Returns false once anything has failed, so that the caller can stop early. */
bool evt_writer_ok(struct evt_writer *writer, struct fault *fault);

/* Writes the notes and the end mark. Call it only if the stream is whole, after closing all tracks. */
bool evt_writer_finish(struct evt_writer *writer, struct fault *fault);

/* It accepts NULL too. */
void evt_writer_free(struct evt_writer *writer);

/* A track collects the records of one location into blocks. Any number of tracks may be open. They share a
 * fixed amount of memory, so more tracks make smaller blocks. */
struct evt_track {
    struct evt_block block;
    size_t limit; /* at this many records, evt_track_make_room must be called */
    struct evt_writer *writer;
    bool has_written;
};

void evt_track_open(struct evt_track *track, struct evt_writer *writer, uint32_t location);

/* Writes the records so far as a block. */
void evt_track_flush(struct evt_track *track);

/* Writes the location's last block and frees the track's memory. It does nothing to a zeroed or closed
 * track. */
void evt_track_close(struct evt_track *track);

void evt_track_make_room(struct evt_track *track);

static inline bool evt_track_has_room(const struct evt_track *track)
{
    return track->block.records.count < track->limit;
}

/* Adds a record without fields, whose kind is EVT_ENTER, EVT_LEAVE or EVT_INSTANT. */
static inline void evt_add_bare(struct evt_track *track, int64_t time, enum evt_kind kind, uint32_t region)
{
    if (UNLIKELY(!evt_track_has_room(track)))
        evt_track_make_room(track);
    track->block.records.items[track->block.records.count++] =
        (struct evt_record){.time = time, .subject = region, .kind = (uint8_t)kind};
}

static inline void evt_enter(struct evt_track *track, int64_t time, uint32_t region)
{
    evt_add_bare(track, time, EVT_ENTER, region);
}

static inline void evt_leave(struct evt_track *track, int64_t time, uint32_t region)
{
    evt_add_bare(track, time, EVT_LEAVE, region);
}

/* The fields of a record count towards a track's limit like the records that would fit in their memory. */
enum { EVT_RECORDS_PER_DETAIL = sizeof(union evt_fields) / sizeof(struct evt_record) };

/* This may end the block, so it must not be called between a record and its attributes. */
static inline void evt_track_room_for_fields(struct evt_track *track)
{
    if (UNLIKELY(!evt_track_has_room(track) ||
                 track->block.details.count * EVT_RECORDS_PER_DETAIL >= track->limit))
        evt_track_make_room(track);
}

/* Adds a record with fields, other than an attribute. Returns the fields, zeroed, for the caller to fill
 * before the next addition. */
static inline union evt_fields *evt_add(struct evt_track *track, int64_t time, enum evt_kind kind,
                                        uint32_t subject)
{
    evt_track_room_for_fields(track);
    return evt_block_add(&track->block, time, kind, subject);
}

/* These add an attribute to the latest record. One that is past the limits of evt(5) is dropped and noted. */
void evt_add_number(struct evt_track *track, uint32_t name, struct evt_value value);
void evt_add_text(struct evt_track *track, uint32_t name, enum evt_value_type type, const char *text,
                  size_t size);

/* Copies a record of any kind from a block. Returns the copy's fields, or NULL if it has none. */
union evt_fields *evt_add_copy(struct evt_track *track, const struct evt_block *from,
                               const struct evt_record *record);

#endif
