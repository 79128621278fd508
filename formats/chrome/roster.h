/* The processes and threads that events name, and the locations that they become once all are read. */
#ifndef EVT_FORMATS_CHROME_ROSTER_H
#define EVT_FORMATS_CHROME_ROSTER_H

#include "formats/chrome/process_names.h"
#include "formats/chrome/scanner.h"
#include "formats/common/gpu/collectives.h"

struct chrome_process {
    const char *pid, *name, *labels;
    enum process_kind kind;
    uint32_t device;  /* if its name gives one */
    bool has_threads; /* it has host threads with events */
    bool is_worker;   /* it launches GPU work or takes training steps */

    /* For a device, this is the process that launched most of its work. A running majority vote finds it. */
    uint32_t launcher;
    uint64_t launcher_lead;

    uint32_t group; /* the processes of one group become one rank */
};

/* The tracks that a thread can have: its own intervals, its asynchronous ones, and the counters of its
 * process. */
enum chrome_track { TRACK_THREAD, TRACK_ASYNC, TRACK_COUNTERS, TRACK_COUNT };

struct chrome_thread {
    uint32_t process;
    const char *tid, *name;
    bool is_gpu_stream;
    uint32_t device;             /* of a stream; EVT_NONE until an event names it */
    struct evt_span span;        /* of the starts of its events */
    uint32_t slots[TRACK_COUNT]; /* in the timeline; EVT_NONE until used */
};

/* A timeline, which several rosters may share, and its slots' locations. */
struct chrome_timeline {
    struct timeline *timeline;
    ARRAY(uint32_t) locations;
};

/* Set the first three members and zero the rest. */
struct chrome_roster {
    struct chrome_timeline *shared;
    struct gpu_collectives *collectives; /* of the whole run; a stream is a slot in the timeline */
    uint32_t series;
    struct interner pids, thread_keys;
    ARRAY(struct chrome_process) processes;
    ARRAY(struct chrome_thread) threads;
    struct bytes key;
    struct arena names;
    struct interner process_groups;
};

/* Returns the thread with this pid and tid. The pointer is valid until the next call. */
struct chrome_thread *roster_thread(struct chrome_roster *roster, struct json_value pid,
                                    struct json_value tid);

static inline struct chrome_process *roster_process(const struct chrome_roster *roster,
                                                    const struct chrome_thread *thread)
{
    return &roster->processes.items[thread->process];
}

/* Makes the track a location, and returns its slot in the timeline. */
uint32_t roster_use(struct chrome_roster *roster, struct chrome_thread *thread, enum chrome_track track);

/* Takes the names from an "M" event. */
void roster_name(struct chrome_roster *roster, struct chrome_thread *thread,
                 const struct chrome_event *event);

/* Marks a time in which nothing was recorded, on every stream and on the threads that outlive it. */
void roster_add_gap(struct chrome_roster *roster, struct evt_span gap);

/* Orders pids and tids: numbers by their value, and then texts. */
int roster_compare_ids(const char *a, const char *b);

/* Returns the number of the GPU that a stream belongs to. */
uint32_t roster_device_of(const struct chrome_roster *roster, const struct chrome_thread *stream);

/* Defines the locations, given each group's rank, the time of ts 0, and the offsets of the ranks' clocks. */
void roster_define(struct chrome_roster *roster, struct evt_trace *trace, const uint32_t *ranks,
                   int64_t base_time);

void roster_free(struct chrome_roster *roster);

#endif
