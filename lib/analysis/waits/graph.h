/* A run as a graph of operations: the calls in which locations can wait for each other.
 *
 * A pass lists each location's operations, and what it did in the gaps between them. Joining messages and
 * collectives then gives each operation what it depends on, and the one wait that it holds:
 *
 *         gap: activities      start        until             end
 *     ... ---------------------[  waiting    |    transfer     ]--- ...
 *                                            ^ the start of its cause, on another location
 *
 * Wait states, causes, the critical path, efficiency and every replay are read from this. Whatever grows with
 * the trace is paged. Ids ascend along a location and 0 is none; otherwise they are left to chance. */
#ifndef EVT_ANALYSIS_WAITS_GRAPH_H
#define EVT_ANALYSIS_WAITS_GRAPH_H

#include "analysis/waits/activities.h"
#include "engine/driver.h"
#include "engine/place.h"
#include "engine/tally.h"
#include "spill/paged.h"

enum wait_pattern {
    WAIT_NONE,
    WAIT_IDLE, /* a worker or stream without work, or a host whose GPU works: it guides the critical path, and
                  is no wait */
    WAIT_LATE_RECEIVER,
    WAIT_ABSENT_RECEIVER,
    WAIT_LATE_SENDER,
    WAIT_ABSENT_SENDER,
    WAIT_AT_BARRIER,
    WAIT_AT_NXN,
    WAIT_LATE_BROADCAST,
    WAIT_EARLY_REDUCE,
    WAIT_EARLY_SCAN,
    WAIT_FOR_NEIGHBOUR,
    WAIT_AT_FENCE,
    WAIT_AT_FILE,
    WAIT_AT_SETUP,
    WAIT_AT_OPENMP_BARRIER,
    WAIT_PATTERN_COUNT
};

/* Why an operation cannot end before another has started. */
enum need {
    NEED_NOTHING,
    NEED_SEND,     /* the message must be sent */
    NEED_RECEIVE,  /* the receive must be posted */
    NEED_PROGRESS, /* the partner must be inside MPI */
    NEED_MEMBER,   /* of a collective or a team */
    NEED_WORK,     /* an idle worker must be given some */
    NEED_GPU,      /* a host waits for the end of a job */
    NEED_LIST,     /* in an operation: it has a list of dependencies */
};

enum operation_flag {
    OPERATION_OF_MPI = 1 << 0,
    OPERATION_NEVER_WAITS = 1 << 1,
    OPERATION_COVERED = 1 << 2,    /* its length is counted in `paired_time`, or must not be */
    OPERATION_MEETS = 1 << 3,      /* all of a group have arrived before any goes on */
    OPERATION_OF_ALL = 1 << 4,     /* a blocking collective of all ranks */
    OPERATION_PROGRESSES = 1 << 5, /* MPI moves pending messages along during it */
    OPERATION_LACKS_RECORDS =
        1 << 6, /* it receives or completes something, and the trace does not say what */
    OPERATION_COMPLETES_ALL = 1 << 7,
    OPERATION_UNRECORDED = 1 << 8,  /* a pause or a gap in the recording */
    OPERATION_IN_PARALLEL = 1 << 9, /* the gap before it lies in an OpenMP parallel region */
    OPERATION_HAS_SHARES = 1 << 10, /* the gap before it holds several activities */
    OPERATION_INITIALISES = 1 << 11,
    OPERATION_AWAITS_JOB = 1 << 12,  /* the time on a GPU stream before a kernel or copy */
    OPERATION_WAITS_TWICE = 1 << 13, /* it has an entry in `first_waits` */
    OPERATION_ENDS_LAUNCH = 1 << 14, /* the return of a slow launch, whose start is the operation before it */
};

struct operation {
    int64_t start, end;
    int64_t until; /* it waited from its start until then */
    uint32_t location, node;
    uint32_t previous, next; /* on its location */
    uint32_t cause;          /* the operation whose start it waited for */
    uint32_t needed;         /* the operation that it depends on, or with NEED_LIST its first dependency */
    uint32_t before;         /* the activity in the gap before it, or the first of its shares */
    uint16_t flags;          /* enum operation_flag */
    uint8_t pattern;         /* enum wait_pattern */
    uint8_t need;            /* enum need */
};

/* What an operation waited for first, before it went on waiting for a partner that was outside MPI. */
struct first_wait {
    uint32_t cause;
    uint8_t pattern; /* enum wait_pattern */
};

/* Lists may share their tails, as those of a collective's members do. */
struct __attribute__((packed, aligned(4))) dependency {
    int64_t latest; /* the latest start of a source from here on */
    uint32_t source, next;
    uint8_t need; /* enum need */
};

/* One activity's time in a gap. */
struct __attribute__((packed, aligned(4))) share {
    int64_t time;
    uint32_t activity : 31, is_last : 1;
};

/* What is known of one location as a whole. Each that has records ends with an operation of no length. */
struct strand {
    uint32_t first, last; /* operations; 0 without records */
    uint32_t closing;     /* the operation at whose start its window ends */
    struct evt_span span;
    struct evt_span window; /* from the end of MPI_Init to the start of MPI_Finalize, as far as it has them */
    int64_t mpi_time, unrecorded;                 /* over the whole span */
    int64_t mpi_time_outside, unrecorded_outside; /* the parts of those that lie outside the window */
    uint64_t unnamed_in_order;                    /* collectives that only their order identifies */
    uint64_t bare_exchanges;                      /* calls of MPI_Sendrecv without records */
    bool has_init, has_finalize;
    bool has_split; /* from there on, order no longer tells a collective's communicator */
    bool uses_mpi, uses_openmp;
    bool nests_teams;         /* it forks inside a parallel region */
    bool is_master;           /* it forks parallel regions, although it is not thread 0 */
    bool records_exchanges;   /* some MPI_Sendrecv has records, so one without has no partners */
    bool records_completions; /* some call says which nonblocking receive it completed */
    bool has_gpu_work;        /* it runs or launches some */
    bool is_bystander;        /* beside such locations, it does nothing that they could need */
    bool is_leader;           /* it stands for its rank: the thread that spends most time in MPI */
};

/* How far the graph can be trusted. */
struct wait_quality {
    uint64_t messages, instances; /* paired, and collectives with all their members */
    uint64_t unmatched_sends, unmatched_receives, ambiguous_ends;
    uint64_t guessed_messages;      /* sends that were given to a call by their time alone */
    struct tally early_receives;    /* by how long they ended before their send began */
    struct tally early_collectives; /* the same for a member and one that it needs */
    uint64_t instances_by_order;    /* taken to be of all ranks, because no communicator is recorded */
    uint64_t unpaired_members;      /* of collectives that are incomplete or ambiguous */
    uint64_t counted_across_gaps;   /* messages and collectives paired on the guess that none was missed */
    uint64_t openmp_barriers, gpu_launches;
    uint64_t bytes;        /* that messages and collectives moved */
    int64_t blocking_time; /* in MPI calls that can wait, other than MPI_Init and MPI_Finalize */
    int64_t paired_time;   /* the part of it in calls whose partners are known */
};

static inline bool quality_has_pairs(const struct wait_quality *quality)
{
    return quality->messages + quality->guessed_messages + quality->instances + quality->openmp_barriers +
               quality->gpu_launches >
           0;
}

/* Whether the partners are known for four fifths of the time in which ranks can have waited. */
static inline bool quality_is_sufficient(const struct wait_quality *quality)
{
    return quality->paired_time >= quality->blocking_time - quality->blocking_time / 5;
}

/* What to keep besides the operations and their waits. */
enum graph_part {
    GRAPH_SEND_ORDER = 1,
    GRAPH_DEPENDENCIES = 2,
    GRAPH_ACTIVITIES = 4,
    GRAPH_ALL = GRAPH_SEND_ORDER | GRAPH_DEPENDENCIES | GRAPH_ACTIVITIES,
    GRAPH_ACTIVITY_PATHS = 8, /* activities are kept apart by call path, which costs more */
};

/* Empty when zeroed. */
struct wait_graph {
    const struct evt_trace *trace;
    unsigned parts;        /* enum graph_part */
    struct call_tree tree; /* keeps regions apart, and with them call sites */
    struct activities activities;
    ARRAY(struct strand) strands; /* by location */
    ARRAY(uint32_t) leaders;      /* by rising rank */
    struct wait_quality quality;
    uint32_t id_count, dependency_count, share_count;
    bool is_too_large;
    /* The threads that may work on it: as many as collected it. A finished graph that does not fit in memory
     * has only one, because reading it then changes its pages. */
    unsigned jobs;

    struct paged operations;
    struct paged dependencies;
    struct paged shares;
    struct paged oldest_sends; /* by operation: the operation that sent its oldest message */
    struct paged first_waits;  /* by operation */
    struct paged leads;        /* by OpenMP barrier: how long before its team's mean the thread arrived */

    struct loose_ends *ends; /* until the joins are done */
};

/* The pass that builds a zeroed graph. Free the graph even after a failure. A profile gives an empty graph,
 * and ranks without a common clock one in which only threads wait. */
struct pass graph_pass(struct wait_graph *graph, unsigned parts);

/* Starts an array that has about one item for each operation. */
void graph_start_array(struct paged *array, size_t item_size);

/* False if a scratch file has failed; ask after reading the graph. */
bool graph_ok(const struct wait_graph *graph, struct fault *fault);
void graph_free(struct wait_graph *graph);

/* From the end of MPI_Init to the start of MPI_Finalize, over all ranks; or, for `whole_run`, all of it. */
struct evt_span graph_window(const struct wait_graph *graph, bool whole_run);

/* The recorded part of that window. Without a common clock it is that of the longest rank. */
int64_t graph_runtime(const struct wait_graph *graph, bool whole_run);

/* Whether the run is over only once this location's window has ended. Helper threads do not count. */
bool graph_awaits(const struct wait_graph *graph, uint32_t location);

static inline const struct operation *graph_operation(struct wait_graph *graph, uint32_t id)
{
    return paged_get(&graph->operations, id);
}

/* For walks that move along many locations at once: a location's next operations mostly have the next ids. */
enum { GRAPH_LOOKAHEAD = 6 };

static ALWAYS_INLINE void graph_expect(const struct wait_graph *graph, uint32_t id)
{
    paged_expect(&graph->operations, id);
    paged_expect(&graph->operations, id + 1); /* most operations lie in two lines of the cache */
}

/* For a walk that will soon look at what this operation waited for. It never brings a page into memory. */
static ALWAYS_INLINE void graph_expect_cause(struct wait_graph *graph, uint32_t id)
{
    uint32_t cause = id < graph->operations.in_place ? graph_operation(graph, id)->cause : 0;
    if (!cause)
        return;
    graph_expect(graph, cause);
    paged_expect(&graph->operations, cause - 1); /* whose end is where the gap before the cause begins */
}

static inline bool operation_waited(const struct operation *operation)
{
    return operation->pattern > WAIT_IDLE;
}

static inline uint32_t graph_rank(const struct wait_graph *graph, uint32_t location)
{
    return graph->trace->locations.items[location].rank;
}

/* Whether the gap before an operation lies in the window of its location. */
static inline bool graph_in_window(const struct wait_graph *graph, const struct operation *operation)
{
    struct evt_span window = graph->strands.items[operation->location].window;
    return operation->start >= window.start && operation->start <= window.end;
}

/* What the operation itself does once it has waited. */
static inline uint32_t graph_activity(const struct wait_graph *graph, const struct operation *operation)
{
    if (operation->flags & OPERATION_AWAITS_JOB)
        return ACTIVITY_LAUNCH_DELAY;
    return operation->flags & OPERATION_UNRECORDED ? ACTIVITY_UNRECORDED
                                                   : graph->activities.of_node.items[operation->node];
}

/* How long before its team's mean a thread arrived at a barrier; 0 for any other operation. */
static inline int64_t graph_lead(struct wait_graph *graph, uint32_t id, const struct operation *operation)
{
    bool is_barrier = (operation->flags & (OPERATION_MEETS | OPERATION_OF_MPI)) == OPERATION_MEETS;
    return is_barrier ? *(const int64_t *)paged_get(&graph->leads, id) : 0;
}

static inline int64_t graph_gap_start(struct wait_graph *graph, const struct operation *operation)
{
    return operation->previous ? graph_operation(graph, operation->previous)->end
                               : graph->strands.items[operation->location].span.start;
}

/* Goes through the activities of a gap, whose times add up to its length. Needs GRAPH_ACTIVITIES.
 *
 *     for (struct gap gap = gap_before(operation, length); gap_next(graph, &gap);)
 *         ...gap.activity took gap.time...
 */
struct gap {
    int64_t time;
    uint32_t activity;
    uint32_t share;
    bool has_shares, has_more;
};

static inline struct gap gap_before(const struct operation *operation, int64_t length)
{
    return (struct gap){.time = length,
                        .activity = operation->before,
                        .share = operation->before,
                        .has_shares = operation->flags & OPERATION_HAS_SHARES,
                        .has_more = length > 0};
}

static inline bool gap_next(struct wait_graph *graph, struct gap *gap)
{
    if (!gap->has_more)
        return false;
    gap->has_more = false;
    if (gap->has_shares) {
        const struct share *share = paged_get(&graph->shares, gap->share++);
        gap->time = share->time;
        gap->activity = share->activity;
        gap->has_more = !share->is_last && gap->share < graph->share_count;
    }
    return true;
}

#endif
