/* An archive that is being written.
 *
 * Regions, communicators and calling contexts keep the stream's ids and are defined at the end. All else is
 * numbered and defined when an event first needs it. The library reports a failed definition through
 * otf_check, so those calls are not checked one by one.
 *
 * Each thread writes its own locations into an archive of its own, and takes the export's lock for all else.
 */
#ifndef EVT_FORMATS_OTF2_EXPORT_H
#define EVT_FORMATS_OTF2_EXPORT_H

#include "base/files/output.h"
#include "evt/block.h"
#include "evt/trace.h"
#include "formats/otf2/library.h"

/* The MPI locations must fit into one definition chunk. */
enum { OTF_MAX_WRITTEN_RANKS = 1 << 18 };

enum { OTF_ROOT_NODE = 0, OTF_IO_PARADIGM = 0, OTF_SAMPLER = 0 };

/* What the definitions say of one of the stream's locations. */
struct otf_written_location {
    OTF2_LocationRef id;
    uint64_t events;
    bool has_id, has_files;
};

struct otf_export {
    struct evt_trace *trace;
    const char *name; /* for messages */
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    uint64_t origin;     /* the tick of time zero, as ticks cannot be negative */
    uint32_t rank_count; /* past the highest rank or peer so far */
    ARRAY(struct otf_written_location) locations;
    pthread_mutex_t lock;
    struct fault broken; /* Once the library has complained, none of the archive may be touched. */

    struct interner recent_strings; /* numbered from first_recent_string */
    OTF2_StringRef first_recent_string;
    size_t recent_string_bytes;
    struct output clean_text;
    struct map attribute_ids, member_ids, file_ids, handle_ids, window_ids;
    struct interner metric_ids;
};

/* The ids that one thread has asked the export for. Empty when zeroed. */
struct otf_known_ids {
    struct interner keys;
    ARRAY(uint32_t) ids;
    size_t bytes;
};

enum otf_id_kind {
    OTF_STRING_IDS,
    OTF_ATTRIBUTE_IDS,
    OTF_METRIC_IDS,
    OTF_HANDLE_IDS,
    OTF_WINDOW_IDS,
    OTF_ID_KINDS
};

/* One thread's. */
struct otf_export_thread {
    struct otf_export *export;
    OTF2_Archive *archive; /* its own, from which it moves each finished file of events to the real one */
    char *stem;            /* the name of that */
    bool holds_lock;
    OTF2_AttributeList *attributes, *begin_attributes; /* of the next event, and of one that begins it */
    struct otf_known_ids known[OTF_ID_KINDS];
    struct map local_ranks;         /* by communicator and world rank */
    ARRAY(uint32_t) ranks_in_place; /* by communicator */
    uint32_t rank_count;            /* past the highest peer so far */
};

/* A location that is being written. */
struct otf_sink {
    OTF2_LocationRef id;
    OTF2_EvtWriter *writer;
    OTF2_TimeStamp last; /* of the event written last */
    uint64_t operations;
};

/* False, and not locked, if the archive is broken. */
static inline bool otf_export_lock(struct otf_export_thread *thread)
{
    pthread_mutex_lock(&thread->export->lock);
    thread->holds_lock = thread->export->broken.kind == FAULT_NONE;
    if (!thread->holds_lock)
        pthread_mutex_unlock(&thread->export->lock);
    return thread->holds_lock;
}

static inline void otf_export_unlock(struct otf_export_thread *thread)
{
    thread->holds_lock = false;
    pthread_mutex_unlock(&thread->export->lock);
}

/* These are in export_events.c. */
bool otf_export_block(struct otf_export_thread *thread, struct otf_sink *sink, const struct evt_block *block,
                      struct fault *fault);
void otf_export_thread_free(struct otf_export_thread *thread);

/* These are in export_ids.c, and need the lock. */
void otf_export_preamble(struct otf_export *export);
OTF2_StringRef otf_export_string(struct otf_export *export, const char *text);
OTF2_Type otf_export_type(struct evt_value value);
OTF2_AttributeRef otf_export_attribute(struct otf_export *export, uint32_t name, OTF2_Type type);
OTF2_MetricMemberRef otf_export_member(struct otf_export *export, uint32_t counter, OTF2_Type type);
OTF2_MetricRef otf_export_metric(struct otf_export *export, const OTF2_MetricMemberRef *members,
                                 uint8_t count, bool at_calls);
OTF2_IoHandleRef otf_export_handle(struct otf_export *export, uint32_t rank, uint32_t file, bool is_opened);
void otf_export_ids_free(struct otf_export *export);

/* Writes the remaining definitions, once every location is closed. It is in export_definitions.c. */
void otf_export_definitions(struct otf_export *export, const uint32_t *sorted_locations);

/* The id of the empty location that holds the position of a rank which the stream lacks. */
static inline OTF2_LocationRef otf_stand_in(uint32_t rank)
{
    return rank;
}

#endif
