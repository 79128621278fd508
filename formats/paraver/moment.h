/* Writes one thread of a .prv, a moment at a time.
 *
 * What happens at one time can take several lines, and messages have only their times to say which call they
 * belong to. So a moment is gathered whole before it is written. */
#ifndef EVT_FORMATS_PARAVER_MOMENT_H
#define EVT_FORMATS_PARAVER_MOMENT_H

#include "formats/paraver/crew.h"

#define NO_TIME INT64_MAX

/* An event that enters or leaves. One that enters is kept for as long as its call is open. */
struct prv_call {
    struct meaning meaning;
    int64_t value, start; /* the start of a step that only leaves is NO_TIME */
    struct callee callee;
    uint32_t communicator; /* of a collective; else EVT_NONE */
    int64_t root, sent, received;
};

struct call_stack {
    ARRAY(struct prv_call) calls;
};

struct prv_thread {
    struct evt_track track;
    uint32_t number, rank;
    bool is_in_doubt;   /* some of its collectives may be missing */
    bool only_measures; /* its states and samples are those of the tool that reads the counters */
    bool has_state;     /* it has had a state */
    ARRAY(struct call_stack) stacks; /* by type */
    ARRAY(unsigned) mpi_roles;       /* of the open MPI calls */
    size_t explaining_calls;         /* open calls that say why the thread is not running */
    int64_t state_call_end;          /* if a state is open as a call, its end; else NO_TIME */
    int64_t last_state_end, last_sample;
    struct map posts, collective_counts;

    /* The moment that is being gathered. */
    int64_t time;
    ARRAY(struct prv_call) steps;
    ARRAY(int64_t) sampled;  /* functions, innermost first */
    struct callers *callers; /* NULL unless the trace has any */
    bool has_callers;
    int64_t state, state_end; /* of a state that begins now and may become a call; else state_end is 0 */
    ARRAY(struct cue) cues;   /* of this moment and later ones */
};

/* Writes the moment and all that is due before `time`, and begins the moment at that time. */
void thread_advance(struct crew *crew, struct prv_thread *thread, int64_t time);

#endif
