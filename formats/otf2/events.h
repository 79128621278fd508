/* The state of a thread that turns a location's events into records, and the functions that its callbacks
 * share. */
#ifndef EVT_FORMATS_OTF2_EVENTS_H
#define EVT_FORMATS_OTF2_EVENTS_H

#include "evt/requests.h"
#include "formats/common/import/work_lanes.h"
#include "formats/otf2/communicators.h"
#include "formats/otf2/source.h"

/* The first parameters of every event callback. */
#define OTF_EVENT                                                                                            \
    OTF2_LocationRef location_id, OTF2_TimeStamp ticks, uint64_t position, void *context,                    \
        OTF2_AttributeList *attributes

/* The stream's ids of regions, by OTF2 id. */
struct otf_region_ids {
    struct map matched_receives; /* the stream's ids of MPI_Mrecv and MPI_Imrecv */
    struct otf_recent_region {
        uint32_t id_plus_1, region;
    } * recent; /* a cache by the id's low bits, since EZTrace's ids lie far apart for each rank */
    uint32_t recent_mask;
};

struct otf_channel {
    uint32_t id; /* in the stream */
    struct otf_peers peers;
};

struct otf_counter {
    uint32_t id; /* in the stream, or EVT_NONE */
    double scale;
};

/* How a call of the calling context came to be known. Only an entered one has a leave of its own. */
enum otf_evidence { OTF_ENTERED, OTF_ENTERED_LIBRARY, OTF_UNWOUND, OTF_SAMPLED };

struct otf_open_call {
    uint32_t region;
    enum otf_evidence evidence;
};

/* The last sample that has become calls. */
struct otf_sample {
    OTF2_CallingContextRef context;
    int64_t until;  /* when its time is used up, if its calls are open */
    int64_t unused; /* the time that it had left when a library call interrupted it */
    bool is_open;
};

/* A copy on a GPU stream that has begun. */
struct otf_copy {
    uint64_t matching;
    uint32_t region;
};

struct otf_pending_io {
    int64_t start, offset;
    enum evt_io_operation operation;
    bool is_repeat; /* a library above it has reported the same data */
};

struct otf_tally {
    const char *what;
    enum evt_note_kind kind;
    uint64_t count;
};

/* The state of the location that is being read. */
struct otf_progress {
    struct otf_location *location;
    struct evt_track track;
    struct work_lanes lanes; /* of a GPU stream */
    OTF2_TimeStamp ticks;    /* of the last event */
    int64_t now;             /* the same in the stream's time */

    OTF2_CommRef communicator;         /* the last that was looked up */
    const struct otf_channel *channel; /* its channel, or NULL */

    bool in_collective, has_sampled, has_entered_context;
    int64_t collective_start, last_sample;
    ARRAY(struct otf_open_call) calls; /* the calling context */
    struct otf_sample sample;
    ARRAY(struct otf_copy) copies;
    /* These count the records of messages, requests, collectives and gaps: so far, and when the latest
     * matched receive began. */
    uint64_t messages, messages_at_matched_receive;
    struct map used_handles; /* those that have read or written */
    bool is_in_blocking_io;
    int64_t blocking_io; /* the key of that operation */
    OTF2_IoParadigmRef blocking_paradigm;
    struct evt_requests io; /* of struct otf_pending_io, by handle and matching id */
    struct map serials;     /* how many links each arrow's channel and each launch site has had */
};

/* The state of one thread. A definition is added to the stream when an event first uses it, and its id is
 * remembered here. */
struct otf_reading {
    const struct otf_archive *archive;
    struct otf_timer timer;
    bool has_attributes;
    struct otf_region_ids *regions; /* host_regions or gpu_regions; on a GPU stream a function is a kernel */
    struct otf_progress at;
    struct fault damage;

    struct otf_source source;
    struct map names, paths, channel_slots, counter_slots;
    ARRAY(struct otf_channel) channels;
    ARRAY(struct otf_counter) counters;
    ARRAY(uint32_t) chain; /* of the calling context at hand, innermost first */
    ARRAY(struct otf_tally) tallies;
    struct otf_region_ids host_regions, gpu_regions;
};

/* events.c */

OTF2_EvtReaderCallbacks *otf_new_event_callbacks(void);

/* Says why reading must stop, and gives the code that stops it. */
OTF2_CallbackCode otf_damaged(struct otf_reading *reading, const char *cause);
bool otf_reject_time(struct otf_reading *reading, OTF2_TimeStamp ticks);

static inline bool otf_can_advance(const struct otf_reading *reading, OTF2_TimeStamp ticks)
{
    return ticks >= reading->at.ticks && ticks <= reading->timer.last;
}

/* Moves `now` to an event's time. If this returns false, the callback must interrupt the reading. */
static inline bool otf_advance(struct otf_reading *reading, OTF2_TimeStamp ticks)
{
    if (UNLIKELY(!otf_can_advance(reading, ticks)))
        return otf_reject_time(reading, ticks);
    reading->at.ticks = ticks;
    reading->at.now = otf_time(&reading->timer, ticks);
    return true;
}

/* Adds an instant with this name at the time `now`. */
void otf_add_instant(struct otf_reading *reading, const char *name);

/* Marks a call such as MPI_Mrecv if it has no message record (see import/unrecorded.h). Call it before adding
 * an enter or a leave. */
void otf_watch_matched_receive(struct otf_reading *reading, enum evt_kind kind, uint32_t region);

/* A size that the archive leaves undefined is EVT_UNKNOWN. */
static inline int64_t otf_bytes(uint64_t bytes)
{
    return bytes > INT64_MAX ? EVT_UNKNOWN : (int64_t)bytes;
}

/* Counts something under a name, which must be a string literal. Returns the code that lets the reading go
 * on. */
OTF2_CallbackCode otf_tally(struct otf_reading *reading, enum evt_note_kind kind, const char *what,
                            uint64_t count);

/* Returns 0 the first time that a location asks with this key, then 1, and so on. */
uint32_t otf_next_serial(struct otf_reading *reading, uint64_t key);

/* subjects.c finds the stream's id for each of the archive's ids. */

/* Returns EVT_NONE if reading must stop. It also caches the region among the recent ones, unless its calls
 * need special care. */
uint32_t otf_region(struct otf_reading *reading, OTF2_RegionRef id);

uint32_t otf_stream_name(struct otf_reading *reading, const OTF2_StringRef *id);

/* These return NULL if the id is undefined. Their results live until the next call. */
const struct otf_channel *otf_find_communicator(struct otf_reading *reading, OTF2_CommRef id);
const struct otf_channel *otf_window(struct otf_reading *reading, OTF2_RmaWinRef id);
const struct otf_counter *otf_counter(struct otf_reading *reading, OTF2_MetricRef id, uint8_t index);

static inline const struct otf_channel *otf_communicator(struct otf_reading *reading, OTF2_CommRef id)
{
    return reading->at.channel && reading->at.communicator == id ? reading->at.channel
                                                                 : otf_find_communicator(reading, id);
}

/* values.c */

/* Moves the attributes, which may be NULL, to the record added last. */
void otf_add_attributes(struct otf_reading *reading, OTF2_AttributeList *attributes);

/* Adds a record with fields and the event's attributes, and returns the callback's result. It is inlined so
 * that the fields are written straight to their place, because copying values that were just stored one by
 * one stalls the processor. */
static ALWAYS_INLINE OTF2_CallbackCode otf_record(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                                  OTF2_AttributeList *attributes, enum evt_kind kind,
                                                  uint32_t subject, const union evt_fields *fields)
{
    if (!otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    union evt_fields *added = evt_add(&reading->at.track, reading->at.now, kind, subject);
#pragma GCC unroll 8
    for (unsigned i = 0; i < EVT_MAX_FIELDS; i++)
        added->all[i] = fields->all[i];
    if (reading->has_attributes)
        otf_add_attributes(reading, attributes);
    return OTF2_CALLBACK_SUCCESS;
}

/* Returns whether the latest record is an enter, to which further attributes would then belong. */
bool otf_follows_enter(const struct otf_reading *reading);

/* Returns the stream's id for a task, which is 0 for a thread's implicit task. */
int64_t otf_task_id(OTF2_CommRef team, uint32_t creator, uint32_t generation);

/* After a switch to a task that only passes through this thread, resumes the calls that it brings. */
void otf_resume_passing_task(struct otf_reading *reading, int64_t task);

/* Returns whether this is a GPU stream that evt2otf2 did not write. Only those still have to be split into
 * lanes. */
static inline bool otf_is_on_foreign_stream(const struct otf_reading *reading)
{
    return reading->at.location->in_stream.kind == EVT_GPU_STREAM && !reading->archive->is_our_own;
}

/* Counts the attributes of an event that has no record to hold them. */
void otf_drop_attributes(struct otf_reading *reading, OTF2_AttributeList *attributes);

/* Removes an attribute that evt2otf2 wrote, and gives its value. Returns false if there is none. */
bool otf_take_own(struct otf_reading *reading, OTF2_AttributeList *attributes, enum otf_own_attribute which,
                  int64_t *value);

/* Each file of callbacks registers its own. */
void otf_handle_values(OTF2_EvtReaderCallbacks *callbacks);
void otf_handle_messages(OTF2_EvtReaderCallbacks *callbacks);
void otf_handle_contexts(OTF2_EvtReaderCallbacks *callbacks);
void otf_handle_transfers(OTF2_EvtReaderCallbacks *callbacks);
void otf_handle_io(OTF2_EvtReaderCallbacks *callbacks);
void otf_handle_left_out(OTF2_EvtReaderCallbacks *callbacks);

/* Call these at the end of a location. */
void otf_end_contexts(struct otf_reading *reading);
void otf_end_io(struct otf_reading *reading);

/* messages.c adds the collective that a parameter OTF_OWN_COLLECTIVE stands for. */
OTF2_CallbackCode otf_add_own_collective(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                         OTF2_AttributeList *attributes, OTF2_CommRef communicator);

/* collective_kernels.c adds the collective that ends at a leave on a GPU stream, if there is one. Call it
 * before adding the leave. */
void otf_end_collective_kernel(struct otf_reading *reading, OTF2_RegionRef region);

/* launches.c adds a link if the parameter is a call site whose launches and kernels pair up. */
void otf_link_launch(struct otf_reading *reading, OTF2_ParameterRef parameter, uint64_t site);

#endif
