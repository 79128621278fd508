/* The pass of evt2paraver. Paraver wants the records of all threads in one order of time, so everything to be
 * written is first collected as entries of such an order. Entries hold the stream's ids, since Paraver's
 * numbers can be given only once all definitions are known. */
#ifndef EVT_FORMATS_PARAVER_WRITE_COLLECT_H
#define EVT_FORMATS_PARAVER_WRITE_COLLECT_H

#include "engine/driver.h"
#include "engine/shared_pairing.h"
#include "engine/time_order.h"

/* The kinds of struct timed_item, with what their subjects and their extra bytes are. */
enum entry_kind {
    ENTRY_FUNCTION,     /* the region that is entered, or EVT_NONE for a leave */
    ENTRY_MPI,          /* the region that is entered */
    ENTRY_MPI_LEAVE,    /* the region that is left */
    ENTRY_COMMUNICATOR, /* the communicator of a collective */
    ENTRY_STATE,        /* the state, and its end as an int64_t */
    ENTRY_EVENT,        /* the type, and its value as an int64_t */
    ENTRY_COUNTER,      /* the counter, and its value as an int64_t */
    ENTRY_MESSAGE, /* no subject, and a struct message_entry; the item's time and location are the send's */
};

struct message_end {
    int64_t time, posted, bytes;
    uint32_t location;
};

struct message_entry {
    int64_t tag;
    struct message_end receive;
};

/* The ways in which a region has been entered. */
enum { USED_AS_FUNCTION = 1, USED_AS_MPI = 2 };

struct collection {
    struct evt_trace *trace;
    struct time_order entries;
    ARRAY(uint8_t) row_uses; /* by row of the trace */

    struct shared_pairing *pairing;
    struct time_batch *messages[PAIRING_MOST_SHARES];
    _Atomic uint64_t lone_ends;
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
