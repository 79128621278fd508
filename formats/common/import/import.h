/* One run of trace2evt: what a reader is given, and the services that all readers share. */
#ifndef EVT_FORMATS_COMMON_IMPORT_IMPORT_H
#define EVT_FORMATS_COMMON_IMPORT_IMPORT_H

#include "evt/writer.h"
#include "formats/common/input/input.h"

struct import_options {
    unsigned jobs;
    bool salvage;
    bool raw_clock;
    uint32_t shard, shard_count; /* 0 of 1 for the whole trace */
    const char *kinds;           /* --kinds: which parts of the source to read, in its own terms; or NULL */
};

/* A reader defines things in `trace` and writes tracks to `writer`. It neither finishes nor frees them. */
struct import {
    char *const *paths; /* the files and folders that the user named */
    size_t path_count;
    struct import_options options;
    struct evt_trace *trace;
    struct evt_writer *writer;
    struct import_state *state;
};

/* Opens a file, which the caller closes. Use this instead of input_open, because it keeps the bytes that
 * probing has taken from a pipe. */
struct input *import_open(struct import *import, const char *path, struct fault *fault);

/* An input that a reader must seek in, or read more than once. A pipe is first copied to a scratch file. It
 * is closed when zeroed. */
struct stored_input {
    char *name; /* for messages */
    char *path; /* of the file itself, or of its copy */
    bool is_copy;
    int copy; /* the descriptor that keeps the copy alive */
};

/* With `unpacks`, a compressed file is copied too, so that the stored bytes are the decompressed ones. Close
 * the input even after a failure. */
bool import_store(struct import *import, const char *path, bool unpacks, struct stored_input *stored,
                  struct fault *fault);

/* Starts a new pass over the input, which must stay open for that long. Returns NULL on failure. */
struct input *stored_input_open(const struct stored_input *stored, struct fault *fault);

void stored_input_close(struct stored_input *stored);

/* Writes the rest of an input to a scratch file, for readers that cannot do with one pass over a pipe. */
bool import_copy(struct import *import, struct input *input, int descriptor, struct fault *fault);

/* Defines a region, after applying the user's renaming rules. The class is decided here from the name and the
 * group, unless the source gives a class other than EVT_CLASS_USER. Any thread may call this, but it is slow,
 * so remember the result. If there can be as many names as events, use a region_cache, whose size is
 * bounded. */
uint32_t import_region(struct import *import, const struct evt_region *region);

/* Call this for a fault after which reading could go on. With --salvage it notes the fault, clears it, marks
 * the trace as partial and returns true. Otherwise it adds a hint at --salvage and returns false. Any thread
 * may call this. */
bool import_salvage(struct import *import, struct fault *fault);

/* Where a source does not say, times from this one on count from 1970, and earlier ones count from a boot or
 * from the start of the run. It lies in September 2001. */
#define EARLIEST_EPOCH_TIME INT64_C(1000000000000000000)

/* Records that time zero is so many nanoseconds after 1970. */
void import_set_epoch(struct import *import, int64_t nanoseconds);

/* In a format that has files for each rank, this says that a file holds a rank, as rank_claim in
 * engine/rank_claims.h does. Every shard must make the claims of all ranks, from one thread. Afterwards any
 * rank that no file has claimed is reported, and the stream is marked as partial. */
bool import_claim_rank(struct import *import, uint32_t rank, uint64_t part, const char *path,
                       struct fault *fault);

/* Says that the run had at least so many ranks, so that missing ones above the highest claim are found too.
 * Any thread may call this. */
void import_expect_ranks(struct import *import, int64_t count);

/* Ranks from this one on are dealt to the shards in turn, so that one absurd rank cannot make a table
 * huge. */
enum { IMPORT_MOST_WEIGHED_RANKS = 1 << 20 };

/* Gives the size of each rank, in any unit, so that the shards can be balanced. A reader may call this before
 * it writes its first block. */
void import_weigh_ranks(struct import *import, const uint64_t *weights, size_t rank_count);

/* Returns whether this shard holds the rank. The writer leaves other ranks out anyway; skipping them saves
 * the work. Time zero and clock offsets must not depend on the shard. */
bool import_takes_rank(const struct import *import, uint32_t rank);
bool import_takes_location(const struct import *import, uint32_t location);

/* Works like evt_note, for a count that every shard sees. Only the shard that holds `rank` keeps the note, or
 * the first shard if `rank` is EVT_NONE, so that the notes of all shards add up to those of one run. */
void import_note(struct import *import, uint32_t rank, enum evt_note_kind kind, const char *what,
                 uint64_t count);

#endif
