/* A trace holds everything but the records: definitions, metadata, provenance and notes.
 *
 * Ids count from 0 in each table. Defining something that equals an earlier definition gives the earlier id,
 * except for locations. Texts are copied and never move. A caller may pass NULL for one, but never gets NULL
 * back. The tables move as they grow, so keep ids and not pointers across a definition or a read. Threads may
 * add definitions and notes at the same time, but must not look at the tables meanwhile.
 *
 * Ids depend on the order of blocks, so reports sort by name or by evt_compare_locations, and never by id. */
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
    enum evt_class category; /* the highest class among its regions; a summary only if all of them are */
    bool has_summary;        /* as when PyTorch repeats a host's annotation on a GPU stream */
};

struct evt_metadata {
    uint32_t rank; /* EVT_NONE: of the whole run */
    const char *key, *value;
};

/* Keys that programs act on. All hold decimal integers. */
#define EVT_KEY_EPOCH "clock.epoch_ns"   /* time zero, in nanoseconds since 1970 */
#define EVT_KEY_OFFSET "clock.offset_ns" /* what alignment added to a rank's times */
#define EVT_KEY_WORLD_SIZE "world.size"  /* the number of ranks that the run had */

/* For a rank, this says how many threads worked in it without their waiting being recorded. Their efficiency
 * is unknown. */
#define EVT_KEY_UNSEEN_THREADS "threads.unseen"

/* In a profile without times, this names the counter that is measured unless the user chooses another. */
#define EVT_KEY_MAIN_METRIC "metric.main"

/* evt-merge recognises the parts of one trace by these keys. The first holds "K/N", and the second a text
 * that is equal in all parts. */
#define EVT_KEY_SHARD "shard"
#define EVT_KEY_SHARD_TRACE "shard.trace"

/* The note that evt-merge leaves when it goes on without some of those parts. */
#define EVT_MISSING_SHARDS_NOTE "shards that are missing"

enum evt_note_kind {
    EVT_DROPPED,  /* it was in the input, but is not in the output */
    EVT_REPAIRED, /* it was changed so that it makes sense */
    EVT_GUESSED,  /* it was assumed */
    EVT_REMARK,   /* it is kept in the stream, but printed only on request */
    EVT_NOTE_KIND_COUNT
};

extern const char *const evt_note_kind_names[EVT_NOTE_KIND_COUNT];

/* A note is printed like this: "dropped leaves without an enter: 3". */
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
    EVT_NUMBERED = 32, /* messages are numbered, even if calls are unbalanced; set before the first block */

    /* An exporter stores these flags, so that the reader of its format can set them again. */
    EVT_EXPORTED_FLAGS = EVT_UNALIGNED | EVT_PARTIAL | EVT_UNRELATED_RANKS,
};

/* The first and last time of any record; both 0 if there is none. */
struct evt_span {
    int64_t start, end;
};

static inline bool evt_span_is_valid(struct evt_span span)
{
    return span.start > -EVT_TIME_LIMIT && span.start <= span.end && span.end < EVT_TIME_LIMIT;
}

struct evt_trace {
    uint32_t flags;       /* enum evt_flag; add with evt_set_flags */
    struct evt_span span; /* known once a reader has ended, or from the start if it is rewindable */
    bool is_complete;     /* the driver has entered all definitions of a file before showing its blocks */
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

    /* The rest is private. Every definition is interned in its encoded form, so equal definitions get the
     * same id. */
    pthread_mutex_t lock;
    struct interner entries;
    ARRAY(uint32_t) entry_ids;
    struct interner row_names, note_names;
    ARRAY(uint32_t) first_entries; /* by row: the number of its first region's entry */
    /* The first location for each rank and device, and for each hash of a host with its top bit set. */
    struct map first_locations;
    struct bytes scratch;
    struct arena arena;
    struct fault fault; /* set by a definition that is past a limit; writers report it */
};

struct evt_trace *evt_trace_new(void);

/* It accepts NULL too. */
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

/* Adds to this program's count of something, which `what` names in the plural. A count of 0 makes no note. */
void evt_note(struct evt_trace *trace, enum evt_note_kind kind, const char *what, uint64_t count);

void evt_forget_notes(struct evt_trace *trace);

/* Adds all notes of another trace, as inherited ones. */
void evt_inherit_notes(struct evt_trace *trace, const struct evt_trace *from);

/* Returns all trace->notes.count notes, sorted by kind and name. The caller frees the array. */
struct evt_note *evt_sorted_notes(const struct evt_trace *trace);

/* Returns whether any region has this class. */
bool evt_has_class(const struct evt_trace *trace, enum evt_class category);

/* Returns whether the region, which may be EVT_NONE, says where it was called from. */
static inline bool evt_has_site(const struct evt_trace *trace, uint32_t region)
{
    return region != EVT_NONE && *trace->regions.items[region].site;
}

/* Returns the last value that was stored under a key, or NULL. */
const char *evt_find_metadata(const struct evt_trace *trace, uint32_t rank, const char *key);

/* Returns `chosen` if it is set, and otherwise the stream's main metric. NULL stands for time. */
static inline const char *evt_metric_or_main(const struct evt_trace *trace, const char *chosen)
{
    return chosen ? chosen : evt_find_metadata(trace, EVT_NONE, EVT_KEY_MAIN_METRIC);
}

/* Returns the row of the regions with this name, or EVT_NONE. */
uint32_t evt_find_row(const struct evt_trace *trace, const char *name);

/* Returns the position of each row when all are sorted by name. The caller frees the array. */
uint32_t *evt_row_positions(const struct evt_trace *trace);

size_t evt_table_size(const struct evt_trace *trace, enum evt_table table);

/* Copies a location, which is safe while other threads add definitions. The copy is zeroed if the id is not
 * defined. */
struct evt_location evt_copy_location(struct evt_trace *trace, uint32_t id);

/* Returns the name of a record's subject, or "" if it has none. A path has the name of its innermost
 * region. */
const char *evt_subject_name(const struct evt_trace *trace, const struct evt_record *record);

/* Orders locations by rank, thread and lane. */
int evt_compare_locations(const struct evt_location *a, const struct evt_location *b);

/* Returns the ids of all locations in that order. The caller frees the array. */
uint32_t *evt_sorted_locations(const struct evt_trace *trace);

/* Returns the position of each location in that order. The caller frees the array. */
uint32_t *evt_location_positions(const struct evt_trace *trace);

/* Returns the ranks that have a thread or a GPU stream, in ascending order. Means are taken over these ranks.
 * The caller frees the array. */
uint32_t *evt_ranks(const struct evt_trace *trace, size_t *count);

/* Returns the fewest ranks that the run can have had, to judge by the metadata and the communicators, or else
 * by the locations. The stream may hold only some of them. */
uint64_t evt_world_size(const struct evt_trace *trace);

#endif
