/* The processes and threads of one file, and the locations that they become once the file has been read. */
#ifndef EVT_FORMATS_CHROME_ROSTER_H
#define EVT_FORMATS_CHROME_ROSTER_H

#include "formats/chrome/scanner.h"
#include "formats/common/timeline/timeline.h"

/* What a whole process stands for, by its name, as in rocprof's traces. */
enum chrome_device { CHROME_HOST, CHROME_RUNS_KERNELS, CHROME_RUNS_COPIES };

struct chrome_process {
    const char *pid, *name, *labels;
    enum chrome_device device;
    uint32_t group; /* numbers the file's ranks */
};

/* A thread's own intervals, its async intervals, and the counters of its process. */
enum chrome_track { TRACK_THREAD, TRACK_ASYNC, TRACK_COUNTERS, TRACK_COUNT };

struct chrome_thread {
    uint32_t process;
    const char *tid, *name;
    bool is_gpu_stream;
    uint32_t places[TRACK_COUNT]; /* in the timeline; EVT_NONE until used */
};

/* A timeline, which several files may share, and its places' locations. */
struct chrome_timeline {
    struct timeline *timeline;
    ARRAY(uint32_t) locations;
};

/* Ready when zeroed but for `shared`. */
struct chrome_roster {
    struct chrome_timeline *shared;
    struct interner pids, thread_keys;
    ARRAY(struct chrome_process) processes;
    ARRAY(struct chrome_thread) threads;
    struct bytes key;
    struct arena names;
};

/* The thread with the event's pid and this tid. It may move at the next call. */
struct chrome_thread *roster_thread(struct chrome_roster *roster, struct json_value pid,
                                    struct json_value tid);

/* Makes the track a location. */
uint32_t roster_use(struct chrome_roster *roster, struct chrome_thread *thread, enum chrome_track track);

/* Takes the names from an "M" event. */
void roster_name(struct chrome_roster *roster, struct chrome_thread *thread,
                 const struct chrome_event *event);

/* Makes a rank of each process that has host threads, or one of them all, and returns their number. */
uint32_t roster_group(struct chrome_roster *roster, bool is_one_rank);

/* Defines the locations, given each group's rank and what to add to the file's times. */
void roster_define(struct chrome_roster *roster, struct evt_trace *trace, const uint32_t *ranks,
                   int64_t shift);

void roster_free(struct chrome_roster *roster);

#endif
