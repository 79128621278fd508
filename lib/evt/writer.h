/* Writing a stream. Definitions go out by themselves, ahead of the first block that follows them.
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
 * As with an output, the first failure is kept for evt_writer_finish; time that runs backwards on a location
 * is one. Threads may share a writer, each with its own tracks. */
#ifndef EVT_WRITER_H
#define EVT_WRITER_H

#include "base/files/output.h"
#include "evt/block.h"
#include "evt/trace.h"

struct evt_writer_options {
    bool compress;
    bool has_own_paths; /* the trace's paths are left out, for those of evt_writer_define_path */
    /* If set, locations that it refuses are left out with their blocks. A lane must go with its base. */
    bool (*keeps)(void *context, const struct evt_location *location);
    void *context;
};

struct evt_writer;

/* Borrows the output and the trace. A filter passes its reader's trace, so that ids stay as they are. */
struct evt_writer *evt_writer_new(struct output *output, struct evt_trace *trace,
                                  const struct evt_writer_options *options);

/* For a filter that rewrites call paths. It cannot add them to its reader's trace, since the ids of those
 * that are yet to be read would shift. */
uint32_t evt_writer_define_path(struct evt_writer *writer, uint32_t parent, uint32_t region);

void evt_write_block(struct evt_writer *writer, const struct evt_block *block);

/* Until it is called with NULL, blocks go to `take` instead, on the thread that writes them. */
void evt_writer_divert(struct evt_writer *writer, void (*take)(void *context, const struct evt_block *block),
                       void *context);

/* Has the tracks give their blocks to `take`, which may change them and must see to their writing. It is
 * called on the tracks' threads. NULL ends this. */
void evt_writer_intercept_tracks(struct evt_writer *writer,
                                 void (*take)(void *context, struct evt_block *block), void *context);

/* Sends all definitions and blocks so far to the file, for one that is read as it grows. */
void evt_writer_flush(struct evt_writer *writer);

/* For stopping early: false once anything has failed. */
bool evt_writer_ok(struct evt_writer *writer, struct fault *fault);

/* Writes the notes and the end mark. Call it only if the stream is whole, after closing all tracks. */
bool evt_writer_finish(struct evt_writer *writer, struct fault *fault);

/* Takes NULL too. */
void evt_writer_free(struct evt_writer *writer);

/* Collects the records of one location into blocks. Any number may be open: the more, the smaller the blocks.
 */
struct evt_track {
    struct evt_block block;
    size_t limit; /* records until evt_track_make_room has to look */
    struct evt_writer *writer;
    bool has_written;
};

void evt_track_open(struct evt_track *track, struct evt_writer *writer, uint32_t location);

/* Writes the records so far as a block. */
void evt_track_flush(struct evt_track *track);

/* Writes the location's last block and frees the track's memory. Does nothing when zeroed or closed. */
void evt_track_close(struct evt_track *track);

void evt_track_make_room(struct evt_track *track);

static inline bool evt_track_has_room(const struct evt_track *track)
{
    return track->block.records.count < track->limit;
}

/* EVT_ENTER, EVT_LEAVE or EVT_INSTANT. */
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

/* Towards a track's limit, fields count as the records that would fit in their place. */
enum { EVT_RECORDS_PER_DETAIL = sizeof(union evt_fields) / sizeof(struct evt_record) };

/* Blocks end only before a record that is no attribute. */
static inline void evt_track_room_for_fields(struct evt_track *track)
{
    if (UNLIKELY(!evt_track_has_room(track) ||
                 track->block.details.count * EVT_RECORDS_PER_DETAIL >= track->limit))
        evt_track_make_room(track);
}

/* A record with fields, other than an attribute. Returns them zeroed, to fill before the next addition. */
static inline union evt_fields *evt_add(struct evt_track *track, int64_t time, enum evt_kind kind,
                                        uint32_t subject)
{
    evt_track_room_for_fields(track);
    return evt_block_add(&track->block, time, kind, subject);
}

/* Attributes of the record added last. What is past the limits of evt(5) is dropped and noted. */
void evt_add_number(struct evt_track *track, uint32_t name, struct evt_value value);
void evt_add_text(struct evt_track *track, uint32_t name, enum evt_value_type type, const char *text,
                  size_t size);

/* Copies a record, an attribute too, from a block. Returns the copy's fields, or NULL if it has none. */
union evt_fields *evt_add_copy(struct evt_track *track, const struct evt_block *from,
                               const struct evt_record *record);

#endif
