/* The pass of evt2paraver. Paraver wants one order of time for all threads, so everything to write goes
 * through sorters first. Ids are kept until all definitions are known. */
#ifndef EVT_FORMATS_PARAVER_WRITE_COLLECT_H
#define EVT_FORMATS_PARAVER_WRITE_COLLECT_H

#include "engine/driver.h"
#include "engine/pairing.h"
#include "spill/sorter.h"

enum entry_kind {
    /* kind              subject       value */
    ENTRY_STATE,        /* state         its end */
    ENTRY_EVENT,        /* type          value */
    ENTRY_FUNCTION,     /* region        1 enters, 0 leaves */
    ENTRY_MPI,          /* region        the same */
    ENTRY_COUNTER,      /* counter       value */
    ENTRY_COMMUNICATOR, /* communicator */
    ENTRY_MESSAGE,      /* a struct message_entry */
};

/* The first two fields are its key. */
struct entry {
    int64_t time;
    int64_t place; /* orders locations by rank, thread and lane */
    int64_t value;
    uint32_t location;
    uint32_t subject;
    enum entry_kind kind;
};

enum { ENTRY_KEY_WORDS = 2 };

struct message_end {
    int64_t time, posted, bytes;
    uint32_t location;
};

struct message_entry {
    struct entry send; /* its value is the tag */
    struct message_end receive;
};

struct collection {
    struct evt_trace *trace;
    unsigned jobs;
    pthread_mutex_t lock; /* for the pairing */
    struct pairing *pairing;
    ARRAY(struct sorter *) sorters; /* one for each thread that collected, and one for messages */
    uint64_t entry_count;
};

/* Reads the whole feed. */
bool collect_entries(struct collection *collection, struct feed *feed, struct fault *fault);
void collection_free(struct collection *collection);

/* Whether it is written as Paraver's hardware counters are: as the growth since the previous value. */
static inline bool is_written_as_growth(const struct evt_counter *counter)
{
    return counter->at_calls && counter->mode != EVT_GAUGE;
}

#endif
