/* The tracks and processes of all files, and the locations that their events go to. */
#ifndef EVT_FORMATS_PERFETTO_TRACKS_H
#define EVT_FORMATS_PERFETTO_TRACKS_H

#include "formats/common/timeline/location_slots.h"
#include "formats/perfetto/packets.h"

struct process {
    uint32_t file, pid, rank;
    const char *name;
    bool is_used;
};

struct counter_track {
    struct evt_counter definition;
    int64_t multiplier;
    bool is_incremental;
    struct evt_value sum; /* the running sum of an incremental counter */
    uint64_t clearing;    /* of the sequence that the sum comes from */
    uint32_t id;          /* EVT_NONE until its first value */
};

struct track {
    const char *name;
    uint32_t file;
    uint32_t parent;  /* a track, or EVT_NONE */
    uint32_t process; /* of the track of a thread or a process; else EVT_NONE */
    uint32_t thread;  /* of a thread's track: the first track of that thread; else EVT_NONE */
    uint32_t counter; /* or EVT_NONE */
    uint32_t slot;    /* of its own events, or EVT_NONE until there is one */
    uint32_t tid;
    int64_t stated_end; /* of the slice that began last, if its begin gave one and it is still open; else 0 */
};

/* It is empty when zeroed. */
struct tracks {
    ARRAY(struct track) all;
    ARRAY(struct counter_track) counters;
    ARRAY(struct process) processes;
    struct location_slots slots; /* a key's `thread` is a track */
    struct interner texts;

    /* These describe the current file. */
    uint32_t file, first_track;
    struct map by_uuid, by_thread, by_pid;
    bool is_chromium;
};

void tracks_begin_file(struct tracks *tracks, uint32_t file);
void tracks_read_descriptor(struct tracks *tracks, struct message descriptor);

/* Makes the track if it is new, since an event may come before its descriptor. */
uint32_t tracks_find(struct tracks *tracks, uint64_t uuid);

/* A legacy event may name another process or thread than its track's. Returns the track that it belongs to.
 */
uint32_t tracks_follow_override(struct tracks *tracks, uint32_t track, struct message legacy);

/* Returns whether a track holds asynchronous intervals, rather than being a place where work is done. */
bool tracks_is_async(const struct tracks *tracks, uint32_t track);

/* These return the slots for a track's own events, for its asynchronous ones, for its GPU work, and for its
 * values. */
uint32_t tracks_slot(struct tracks *tracks, uint32_t track);
uint32_t tracks_async_slot(struct tracks *tracks, uint32_t track, const struct sequence *sequence);
uint32_t tracks_stream_slot(struct tracks *tracks, uint32_t track, int64_t device);
uint32_t tracks_counter_slot(struct tracks *tracks, uint32_t track);

/* Turns a value as stored into the counter's true one, and returns the counter's id. Returns EVT_NONE if the
 * track is no counter's. */
uint32_t tracks_count(struct tracks *tracks, uint32_t track, const struct sequence *sequence,
                      struct evt_trace *trace, struct evt_value *value);

/* A track outside any process goes to the first process of its file. Call it at the end of each file. */
void tracks_end_file(struct tracks *tracks);

/* Call these two only after the last file. The second is a location_describer, and needs the ranks. */
struct process *tracks_process_of_slot(struct tracks *tracks, size_t slot);
void tracks_describe(void *context, const struct location_key *key, struct location_description *description);

void tracks_free(struct tracks *tracks);

#endif
