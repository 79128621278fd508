/* Everything about a trace but its records: definitions, metadata, provenance and notes.
 *
 * Ids count from 0 in each table. Defining something equal to an earlier definition gives the earlier id,
 * except for locations. Text is copied, may be NULL going in, is never NULL coming out, and stays in place.
 * The tables move as they grow, so keep ids, not pointers, across a definition or a read. Threads may define
 * and note at the same time, but must not look at the tables meanwhile.
 *
 * Ids depend on the order of blocks. Reports sort by name or by evt_compare_locations, never by id. */
#ifndef EVT_TRACE_H
#define EVT_TRACE_H

#include <pthread.h>

#include "base/bytes.h"
#include "base/interner.h"
#include "evt/definitions.h"
#include "evt/kinds.h"

extern const char *const evt_class_names[EVT_CLASS_COUNT];
extern const char *const evt_location_kind_names[EVT_LOCATION_KIND_COUNT];
extern const char *const evt_counter_mode_names[EVT_COUNTER_MODE_COUNT];

struct evt_row_name {
    const char *name;
    enum evt_class category; /* the highest among its regions; a summary only if all are */
    bool has_summary;        /* as when PyTorch repeats a host's annotation on a GPU stream */
};

struct evt_metadata {
    uint32_t rank; /* EVT_NONE: of the whole run */
    const char *key, *value;
};

/* Keys that programs act on. All hold decimal integers. */
#define EVT_KEY_EPOCH "clock.epoch_ns"   /* time zero, in nanoseconds since 1970 */
#define EVT_KEY_OFFSET "clock.offset_ns" /* what alignment added to a rank's times */
#define EVT_KEY_WORLD_SIZE "world.size"  /* the number of ranks, known before all have appeared */

/* Of a rank: how many threads worked in it whose waiting is not recorded, so that their efficiency is
 * unknown. */
#define EVT_KEY_UNSEEN_THREADS "threads.unseen"

/* Of a profile without times: the name of the counter that is measured unless the user chooses another. */
#define EVT_KEY_MAIN_METRIC "metric.main"

/* By these evt-merge recognises the parts of one trace: "K/N", and a text that is equal in all of them. */
#define EVT_KEY_SHARD "shard"
#define EVT_KEY_SHARD_TRACE "shard.trace"

enum evt_note_kind {
    EVT_DROPPED,  /* in the input, and not in the output */
    EVT_REPAIRED, /* changed to make sense */
    EVT_GUESSED,  /* assumed */
    EVT_REMARK,   /* worth keeping, but no reason to speak unasked */
    EVT_NOTE_KIND_COUNT
};

extern const char *const evt_note_kind_names[EVT_NOTE_KIND_COUNT];

/* Reads as "dropped leaves without an enter: 3". */
struct evt_note {
    enum evt_note_kind kind;
    const char *what;
    uint64_t inherited; /* counted by earlier stages */
    uint64_t own;       /* counted by this one */
};

enum evt_flag {
    EVT_MATCHED = 1,   /* calls are balanced and messages numbered; set before the first block */
    EVT_PROFILE = 2,   /* no timeline; set before the first block */
    EVT_UNALIGNED = 4, /* ranks have no common clock; set before the first block */
    EVT_PARTIAL = 8,   /* salvaged from damaged input */
    /* The source does not say what its ranks are: they may be unrelated processes, or no processes at all.
     * So no report may claim an efficiency or an imbalance across them. Set before the first block. */
    EVT_UNRELATED_RANKS = 16,
    EVT_NUMBERED =
        32, /* messages are numbered, whether or not calls are balanced; set before the first block */

    /* What an exporter keeps, so that its reader can set it again. */
    EVT_EXPORTED_FLAGS = EVT_UNALIGNED | EVT_PARTIAL | EVT_UNRELATED_RANKS,
};

/* The first and last time of any record; both 0 if there is none. */
struct evt_span {
    int64_t start, end;
};

struct evt_trace {
    uint32_t flags;       /* enum evt_flag; add with evt_set_flags */
    struct evt_span span; /* known once a reader has ended, or from the start if it is rewindable */
    ARRAY(struct evt_region) regions;
    ARRAY(uint32_t) row_of; /* by region, packed for hot loops */
    ARRAY(struct evt_row_name) rows;
    ARRAY(struct evt_location) locations;
    ARRAY(struct evt_communicator) communicators;
    ARRAY(struct evt_counter) counters;
    ARRAY(const char *) names;
    ARRAY(struct evt_path) paths;
    ARRAY(struct evt_metadata) metadata;
    ARRAY(const char *) stages; /* provenance: "trace2evt 0.1.0 --from otf2" */
    ARRAY(struct evt_note) notes;

    /* Private. Every definition is kept in its encoded form, which is what makes equal ones one. */
    pthread_mutex_t lock;
    struct interner entries;
    ARRAY(uint32_t) entry_ids;
    struct interner row_names, note_names;
    struct map first_locations; /* by rank and device; or by a hash of the host, with the top bit set */
    struct bytes scratch;
    struct arena arena;
    struct fault fault; /* a definition past a limit; writers report it */
};

struct evt_trace *evt_trace_new(void);

/* Takes NULL too. */
void evt_trace_free(struct evt_trace *trace);

uint32_t evt_define_region(struct evt_trace *trace, const struct evt_region *region);
uint32_t evt_define_location(struct evt_trace *trace, const struct evt_location *location);
uint32_t evt_define_lane(struct evt_trace *trace, uint32_t location);
uint32_t evt_define_communicator(struct evt_trace *trace, const struct evt_communicator *communicator);
uint32_t evt_define_counter(struct evt_trace *trace, const struct evt_counter *counter);
uint32_t evt_define_name(struct evt_trace *trace, const char *name);
uint32_t evt_define_path(struct evt_trace *trace, uint32_t parent, uint32_t region);

void evt_add_metadata(struct evt_trace *trace, uint32_t rank, const char *key, const char *value);
void evt_add_stage(struct evt_trace *trace, const char *description);
void evt_set_flags(struct evt_trace *trace, uint32_t flags);

/* Adds to this stage's count of something, named in the plural. A count of 0 makes no note. */
void evt_note(struct evt_trace *trace, enum evt_note_kind kind, const char *what, uint64_t count);

void evt_forget_notes(struct evt_trace *trace);

/* Adds all notes of another trace, as inherited ones. */
void evt_inherit_notes(struct evt_trace *trace, const struct evt_trace *from);

/* The notes by kind and name, as an array of trace->notes.count items for the caller to free. */
struct evt_note *evt_sorted_notes(const struct evt_trace *trace);

/* The last value of a key, or NULL. */
const char *evt_find_metadata(const struct evt_trace *trace, uint32_t rank, const char *key);

/* `chosen`, unless it is NULL; then the stream's main metric, or NULL for time. */
static inline const char *evt_metric_or_main(const struct evt_trace *trace, const char *chosen)
{
    return chosen ? chosen : evt_find_metadata(trace, EVT_NONE, EVT_KEY_MAIN_METRIC);
}

/* The row of the regions with this name, or EVT_NONE. */
uint32_t evt_find_row(const struct evt_trace *trace, const char *name);

/* By row: where its name comes when all are sorted. For the caller to free. */
uint32_t *evt_row_positions(const struct evt_trace *trace);

size_t evt_table_size(const struct evt_trace *trace, enum evt_table table);

/* For a thread that must look at a location while others define things. Zeroed if the id is not defined. */
struct evt_location evt_copy_location(struct evt_trace *trace, uint32_t id);

/* For a path, that of its last region; "" for a record without a subject. */
const char *evt_subject_name(const struct evt_trace *trace, const struct evt_record *record);

/* By rank, thread and lane. */
int evt_compare_locations(const struct evt_location *a, const struct evt_location *b);

/* All location ids in that order, for the caller to free. */
uint32_t *evt_sorted_locations(const struct evt_trace *trace);

/* For each location, where it comes in that order. For the caller to free. */
uint32_t *evt_location_positions(const struct evt_trace *trace);

/* The ranks that have a thread or a GPU stream, ascending, for the caller to free. Means are over these. */
uint32_t *evt_ranks(const struct evt_trace *trace, size_t *count);

#endif
