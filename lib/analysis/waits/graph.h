/* A run as a graph of operations (operation.h).
 *
 * A pass lists each location's operations, and what the location did in the gaps between them. Joining the
 * messages and the collectives then tells each operation what it depends on and what it waited for. Wait
 * states, their causes, the critical path, efficiency and every replay are read from the result. Whatever
 * grows with the trace is kept in paged arrays. */
#ifndef EVT_ANALYSIS_WAITS_GRAPH_H
#define EVT_ANALYSIS_WAITS_GRAPH_H

#include "analysis/waits/activities.h"
#include "analysis/waits/operation.h"
#include "engine/driver.h"
#include "engine/place.h"
#include "engine/tally.h"
#include "spill/paged.h"

/* An entry in a list of the operations that another one needs. Lists may share their tails, as those of a
 * collective's members do. */
struct __attribute__((packed, aligned(4))) dependency {
    int64_t latest; /* the latest start of any source from here to the end of the list */
    uint32_t source, next;
    uint8_t need; /* enum need */
};

/* The time that one activity takes in a gap that has several. */
struct __attribute__((packed, aligned(4))) share {
    int64_t time;
    uint32_t activity : 31, is_last : 1;
};

/* What is known of one location as a whole. If it has records, its last operation is one of no length at its
 * end. */
struct strand {
    uint32_t first, last; /* its first and last operation, or 0 if it has no records */
    uint32_t closing;     /* the operation at whose start its window ends */
    struct evt_span span;
    struct evt_span window; /* from the end of MPI_Init to the start of MPI_Finalize, as far as it has them */
    int64_t mpi_time, unrecorded;                 /* these two cover the whole span */
    int64_t mpi_time_outside, unrecorded_outside; /* the parts of those that lie outside the window */
    uint64_t unnamed_in_order; /* counts the collectives that only their order identifies */
    uint64_t bare_exchanges;   /* counts the calls of MPI_Sendrecv that have no records */
    bool has_init, has_finalize;
    bool has_split; /* it has split a communicator, after which order no longer identifies a collective */
    bool uses_mpi, uses_openmp;
    bool nests_teams;         /* it forks inside a parallel region */
    bool is_master;           /* it forks parallel regions, although it is not thread 0 */
    bool records_exchanges;   /* some MPI_Sendrecv has records, so one without them had no partners */
    bool records_completions; /* some call says which nonblocking receive it completed */
    bool has_gpu_work;        /* it runs or launches GPU work */
    bool is_bystander;        /* its rank has GPU work, but it does nothing that this could need */
    bool is_leader;           /* it stands for its rank, as the thread that spends most time in MPI */
};

/* Counts that show how far the graph can be trusted. */
struct wait_quality {
    uint64_t messages, instances; /* paired messages, and collectives that have all their members */
    uint64_t unmatched_sends, unmatched_receives, ambiguous_ends;
    uint64_t guessed_messages;      /* sends that were given to a receiving call by their time alone */
    struct tally early_receives;    /* by how much receives ended before their sends began */
    struct tally early_collectives; /* the same for a member and another one that it needs */
    uint64_t instances_by_order;    /* collectives without a communicator, taken to be of all ranks */
    uint64_t unpaired_members;      /* the members of collectives that are incomplete or ambiguous */
    uint64_t counted_across_gaps;   /* messages and collectives paired on the guess that none was missed */
    uint64_t openmp_barriers, gpu_launches;
    uint64_t bytes;        /* the data that messages and collectives moved */
    int64_t blocking_time; /* the time in MPI calls that can wait, other than MPI_Init and MPI_Finalize */
    int64_t paired_time;   /* the part of that time in calls whose partners are known */
    bool lacks_ranks;      /* the stream does not hold the communication of all the run's ranks */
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

/* What a graph can keep besides the operations and their waits. Each part costs time and memory. */
enum graph_part {
    GRAPH_SEND_ORDER = 1,
    GRAPH_DEPENDENCIES = 2,
    GRAPH_ACTIVITIES = 4,
    GRAPH_ALL = GRAPH_SEND_ORDER | GRAPH_DEPENDENCIES | GRAPH_ACTIVITIES,
    GRAPH_ACTIVITY_PATHS = 8, /* activities are kept apart by their call paths too */
};

/* It is empty when zeroed. */
struct wait_graph {
    const struct evt_trace *trace;
    unsigned parts;        /* enum graph_part */
    struct call_tree tree; /* it keeps regions of one name apart, and with them the call sites */
    struct activities activities;
    ARRAY(struct strand) strands; /* by location */
    ARRAY(uint32_t) leaders;      /* the locations that stand for their ranks, by rising rank */
    struct wait_quality quality;
    uint32_t id_count, unusual_count, dependency_count, share_count;
    bool is_too_large;
    unsigned jobs; /* how many threads may work on the graph, which is at most as many as collected it */
    /* If the graph has spilled, reading it changes its caches. Each further thread then reads one of these
     * copies, which share all else with it. */
    ARRAY(struct wait_graph) views;

    size_t operation_size; /* that of a struct stored_operation, with any links */
    union {
        struct {
            struct paged segments;
            struct paged shares;
            struct paged leads; /* by operation: see graph_lead */
            struct paged unusual_operations;
            struct paged dependencies;
            struct paged oldest_sends; /* by operation: the one that sent the oldest message it received */
        };
        struct paged arrays[6]; /* the same, for code that treats them all alike */
    };

    struct loose_ends *ends; /* what remains to be joined; NULL in a finished graph */
};

/* Returns the pass that builds a graph, which must be zeroed. Free the graph even after a failure. A profile
 * gives an empty graph. If the ranks have no common clock, only the threads of one rank wait for each other.
 */
struct pass graph_pass(struct wait_graph *graph, unsigned parts);

/* A task that reads a finished graph. It must use only the one that it is given, which may be a view. */
typedef bool graph_task(struct wait_graph *graph, void *context, size_t task, unsigned worker,
                        struct fault *fault);

/* Runs tasks as parallel_run does, on at most `jobs` threads. It also fails if a scratch file has failed. */
bool graph_run(struct wait_graph *graph, size_t tasks, unsigned jobs, graph_task *run, void *context,
               struct fault *fault);

/* Starts an array that has about one item for each operation. */
void graph_start_array(const struct wait_graph *graph, struct paged *array, size_t item_size);

/* Returns false if a scratch file has failed. Ask after reading the graph, and before showing a result. */
bool graph_ok(const struct wait_graph *graph, struct fault *fault);
void graph_free(struct wait_graph *graph);

/* The time from the end of MPI_Init to the start of MPI_Finalize over all ranks, or with `whole_run` all of
 * the time. */
struct evt_span graph_window(const struct wait_graph *graph, bool whole_run);

/* The length of the recorded part of that window. Without a common clock it is that of the longest rank. */
int64_t graph_runtime(const struct wait_graph *graph, bool whole_run);

/* Whether the run is over only once this location's window has ended. Helper threads do not count. */
bool graph_awaits(const struct wait_graph *graph, uint32_t location);

static inline const struct evt_location *graph_location(const struct wait_graph *graph, uint32_t location)
{
    return &graph->trace->locations.items[location];
}

static inline uint32_t graph_rank(const struct wait_graph *graph, uint32_t location)
{
    return graph_location(graph, location)->rank;
}

static inline bool graph_is_stream(const struct wait_graph *graph, uint32_t location)
{
    return graph_location(graph, location)->kind == EVT_GPU_STREAM;
}

static inline bool graph_has_links(const struct wait_graph *graph)
{
    return graph->operation_size > sizeof(struct stored_operation);
}

/* Where in its segment an operation is stored. */
static inline size_t graph_offset(const struct wait_graph *graph, uint32_t id)
{
    return offsetof(struct segment, operations) + id % SEGMENT_OPERATIONS * graph->operation_size;
}

/* Unpacks an operation, or without `is_whole` only the part that the joins do not change. Since this is
 * always inlined, the fields that the caller ignores cost nothing. */
static ALWAYS_INLINE struct operation graph_unpack(struct wait_graph *graph, uint32_t id, bool is_whole)
{
    const struct segment *segment = paged_get(&graph->segments, id / SEGMENT_OPERATIONS);
    const struct stored_operation *stored = (const void *)((const char *)segment + graph_offset(graph, id));
    uint16_t flags = is_whole ? stored->flags : __atomic_load_n(&stored->flags, __ATOMIC_RELAXED);
    uint32_t next = id + 1;
    if (UNLIKELY(next % SEGMENT_OPERATIONS == 0 || flags & OPERATION_IS_LAST))
        next = flags & OPERATION_IS_LAST ? 0 : segment->next;
    struct operation operation = {
        .start = stored->start,
        .end = stored->start + stored->length,
        .place = stored,
        .id = id,
        .location = segment->location,
        .previous = id % SEGMENT_OPERATIONS ? id - 1 : segment->previous,
        .next = next,
        .node = stored->node,
        .before = graph_has_links(graph) ? stored->links->before : 0,
        .flags = flags,
    };
    if (is_whole) {
        operation.until = stored->start + stored->waited;
        operation.cause = stored->cause;
        operation.needed = graph_has_links(graph) ? stored->links->needed : 0;
        operation.pattern = stored->pattern;
        operation.need = stored->need;
    }
    if (UNLIKELY(flags & OPERATION_IS_UNUSUAL)) {
        const struct unusual_operation *unusual = paged_get(&graph->unusual_operations, stored->length);
        operation.end = unusual->end;
        operation.until = is_whole ? unusual->until : 0;
        operation.first_cause = unusual->first_cause;
        operation.first_pattern = unusual->first_pattern;
    }
    return operation;
}

static ALWAYS_INLINE struct operation graph_operation(struct wait_graph *graph, uint32_t id)
{
    return graph_unpack(graph, id, true);
}

/* An operation without its wait and its dependencies. While several threads join messages, this is all that
 * they may read of another rank. */
static ALWAYS_INLINE struct operation graph_call(struct wait_graph *graph, uint32_t id)
{
    return graph_unpack(graph, id, false);
}

static inline struct dependency graph_dependency(struct wait_graph *graph, uint32_t id)
{
    return *(const struct dependency *)paged_get(&graph->dependencies, id);
}

/* Code that moves along many locations at once asks this many operations ahead. The next operations of a
 * location mostly have the next ids. */
enum { GRAPH_LOOKAHEAD = 6 };

/* A hint that an operation will soon be needed. Any id will do. */
static ALWAYS_INLINE void graph_expect(const struct wait_graph *graph, uint32_t id)
{
    paged_expect(&graph->segments, id / SEGMENT_OPERATIONS, graph_offset(graph, id));
}

/* Whether the gap before an operation lies in the window of its location. */
static inline bool graph_in_window(const struct wait_graph *graph, const struct operation *operation)
{
    struct evt_span window = graph->strands.items[operation->location].window;
    return operation->start >= window.start && operation->start <= window.end;
}

/* The activity of the operation itself, once it has waited. */
static inline uint32_t graph_activity(const struct wait_graph *graph, const struct operation *operation)
{
    if (operation->flags & OPERATION_AWAITS_JOB)
        return ACTIVITY_LAUNCH_DELAY;
    return operation->flags & OPERATION_UNRECORDED ? ACTIVITY_UNRECORDED
                                                   : graph->activities.of_node.items[operation->node];
}

/* How much earlier than its team's mean a thread arrived at an OpenMP barrier. It is 0 for any other
 * operation. */
static inline int64_t graph_lead(struct wait_graph *graph, const struct operation *operation)
{
    bool is_barrier = (operation->flags & (OPERATION_MEETS | OPERATION_OF_MPI)) == OPERATION_MEETS;
    return is_barrier ? *(const int64_t *)paged_get(&graph->leads, operation->id) : 0;
}

/* When the gap before an operation begins. */
static inline int64_t graph_gap_start(struct wait_graph *graph, uint32_t id)
{
    struct operation operation = graph_operation(graph, id);
    return operation.previous ? graph_operation(graph, operation.previous).end
                              : graph->strands.items[operation.location].span.start;
}

/* Goes through the operations of a location, from one of them to the last. From id 0 it finds none.
 *
 *     for (struct strand_cursor at = strand_cursor_from(graph, id); strand_cursor_next(graph, &at);)
 *         ...at.operation follows a gap of at.gap_length...
 */
struct strand_cursor {
    struct operation operation;
    int64_t gap_length;
};

static ALWAYS_INLINE struct strand_cursor strand_cursor_from(struct wait_graph *graph, uint32_t id)
{
    return (struct strand_cursor){.operation = {.end = id ? graph_gap_start(graph, id) : 0, .next = id}};
}

static ALWAYS_INLINE bool strand_cursor_next(struct wait_graph *graph, struct strand_cursor *cursor)
{
    if (!cursor->operation.next)
        return false;
    int64_t gap_start = cursor->operation.end;
    cursor->operation = graph_operation(graph, cursor->operation.next);
    operation_expect(&cursor->operation, 8 * GRAPH_LOOKAHEAD);
    cursor->gap_length = cursor->operation.start - gap_start;
    return true;
}

/* Goes through the activities of a gap, whose times add up to its length. The graph needs GRAPH_ACTIVITIES.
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

static ALWAYS_INLINE bool gap_next(struct wait_graph *graph, struct gap *gap)
{
    if (!gap->has_more)
        return false;
    gap->has_more = false;
    if (gap->has_shares) {
        const struct share *share = paged_get(&graph->shares, gap->share++);
        __builtin_prefetch(share + 2 * GRAPH_LOOKAHEAD);
        gap->time = share->time;
        gap->activity = share->activity;
        gap->has_more = !share->is_last && gap->share < graph->share_count;
    }
    return true;
}

#endif
