/* What the steps that build a wait graph share. */
#ifndef EVT_ANALYSIS_WAITS_BUILD_H
#define EVT_ANALYSIS_WAITS_BUILD_H

#include "analysis/waits/graph.h"
#include "engine/shared_pairing.h"
#include "spill/bundler.h"
#include "spill/sorter.h"

/* The operations in which one side of a message or collective began and was completed. Either is 0 if it is
 * not known. */
struct involvement {
    uint32_t began, completed;
};

struct message_end {
    struct involvement in;
    /* For a receive, this is the operation that looked for the message first, or 0. For a send, see send_end.
     */
    uint64_t detail;
};

/* A send carries the start of the operation in which it began, which spares looking that up. It is large if
 * MPI may need both ranks to move it. */
static inline struct message_end send_end(struct involvement in, int64_t start, bool is_large)
{
    return (struct message_end){in, (uint64_t)(start + EVT_TIME_LIMIT) << 1 | is_large};
}

static inline int64_t send_start(const struct message_end *send)
{
    return (int64_t)(send->detail >> 1) - EVT_TIME_LIMIT;
}

static inline bool send_is_large(const struct message_end *send)
{
    return send->detail & 1;
}

/* Groups of collectives that have no communicator. Joint calls are those on windows and files, and those that
 * make communicators. Exchanges are calls of MPI_Sendrecv that have no records, as EZTrace writes them. */
enum { GROUP_BY_ORDER = -1, GROUP_FINALIZE = -2, GROUP_JOINT = -3, GROUP_EXCHANGES = -4 };

struct instance {
    int64_t group; /* twice the communicator, plus 1 if it is nonblocking; or one of the groups above */
    int64_t sequence;
};

/* One rank's part in an instance of a collective. */
struct member {
    struct involvement in;
    uint32_t rank, root; /* the root may be EVT_NONE */
    /* Whom a neighbourhood collective receives from: a number in `source_lists`, or EVT_NONE. */
    uint32_t sources;
    uint8_t operation; /* enum evt_operation */
    bool is_guessed;   /* its sequence holds only if nothing was missed in a gap */
    uint8_t pattern;   /* enum wait_pattern, for EVT_HANDLE_MANAGEMENT */
    bool sends : 1, receives : 1;
};

/* What a thread did with its OpenMP team. The meeting is the pair of a rank and either a barrier's row or
 * MEETING_AT_FORKS. */
struct team_event {
    int64_t meeting, time, thread;
    int64_t end;
    uint32_t operation;
};

enum { TEAM_KEY_WORDS = 3, GPU_KEY_WORDS = 3 };

#define MEETING_AT_FORKS EVT_NONE

/* Events of the same time are taken in this order. */
enum gpu_event_kind {
    GPU_JOB_ENDS,
    GPU_SYNC_ENDS,
    GPU_DEVICE_SYNC_ENDS,
    GPU_LAUNCH_RETURNS, /* only a launch that took long has this event */
    GPU_JOB_IS_LAUNCHED,
    GPU_JOB_STARTS,
    GPU_SILENCE_ENDS,
    GPU_SILENCE_BEGINS,
};

/* Something that a stream did, or a thread of a rank that has streams. A job is identified by the operation
 * before it. */
struct gpu_event {
    /* The rank, the time and an enum gpu_event_kind. For an end of a launch link: the rank with the link's
     * subject, its id and its enum evt_link_end. */
    int64_t key[GPU_KEY_WORDS];
    uint32_t location, operation;
    int64_t time; /* when the job ends, or when the call or silence that ends here began */
};

struct loose_ends {
    struct shared_pairing *messages; /* its payloads are struct message_end */
    struct bundler *members;         /* its items are struct member, and each group is a series */
    struct sorter *team_events;
    struct sorter *gpu_links, *gpu_events;
    struct interner source_lists; /* texts such as "1,3" */
    pthread_mutex_t lock;         /* guards all of the above, but the messages have their own locks */
    /* By group: the last sequence numbers of the locations that had to guess theirs. */
    ARRAY(struct tally) guessed_counts;
    pthread_mutex_t items_lock; /* guards those counts, and the graph's paged arrays and strands */
    /* Guards the graph's tree and activities, and its counts of ids and shares. */
    pthread_mutex_t names_lock;
    struct map mpi_ranks; /* its keys are the ranks whose communication is in the stream */
};

void graph_start(struct wait_graph *graph, unsigned parts);

/* Joins the loose ends, once all locations have been collected. */
bool graph_finish(struct wait_graph *graph, const struct evt_trace *trace, struct fault *fault);
bool join_messages(struct wait_graph *graph, struct loose_ends *ends, struct fault *fault);
bool join_collectives(struct wait_graph *graph, struct loose_ends *ends, struct fault *fault);
bool join_teams(struct wait_graph *graph, struct sorter *events, struct fault *fault);
bool join_gpus(struct wait_graph *graph, struct loose_ends *ends, struct fault *fault);

/* Starts the paged arrays, in the form that the graph's parts need. */
void graph_start_arrays(struct wait_graph *graph);

/* Fits their pages to the number of locations, once that is known. */
void graph_fit_arrays(struct wait_graph *graph);

/* Ends all changes, and makes the views if the graph has spilled. */
void graph_freeze(struct wait_graph *graph);

/* Frees the paged arrays and the views. */
void graph_free_arrays(struct wait_graph *graph);

/* Adds the counts of one thread. */
void quality_add(struct wait_quality *quality, const struct wait_quality *more);

/* Takes `count` ids or indices from a counter, and returns the first of them. If the graph is too large, it
 * notes that and returns 0. */
uint32_t graph_take_numbers(struct wait_graph *graph, uint32_t *counter, size_t count);

/* Stores the unusual part of an operation at `index`, or with EVT_NONE at a new one, and returns the index.
 * Any thread may call it. */
uint32_t graph_keep_unusual(struct wait_graph *graph, uint32_t index, struct unusual_operation unusual);

/* Packs an operation that is new, or that was unpacked from the same place. */
static ALWAYS_INLINE void graph_pack(struct wait_graph *graph, struct stored_operation *stored,
                                     const struct operation *operation)
{
    uint64_t length = (uint64_t)(operation->end - operation->start),
             waited = (uint64_t)(operation->until - operation->start);
    uint16_t flags = operation->flags;
    if (UNLIKELY((length | waited) > UINT32_MAX || operation->first_cause || flags & OPERATION_IS_UNUSUAL)) {
        length =
            graph_keep_unusual(graph, flags & OPERATION_IS_UNUSUAL ? stored->length : EVT_NONE,
                               (struct unusual_operation){operation->end, operation->until,
                                                          operation->first_cause, operation->first_pattern});
        waited = 0;
        flags |= OPERATION_IS_UNUSUAL;
    }
    stored->start = operation->start;
    stored->length = (uint32_t)length;
    stored->waited = (uint32_t)waited;
    stored->node = operation->node;
    stored->cause = operation->cause;
    stored->flags = flags;
    stored->pattern = operation->pattern;
    stored->need = operation->need;
    if (graph_has_links(graph))
        *stored->links = (struct operation_links){operation->needed, operation->before};
}

static inline struct stored_operation *graph_change(struct wait_graph *graph, uint32_t id)
{
    return (void *)((char *)paged_change(&graph->segments, id / SEGMENT_OPERATIONS) +
                    graph_offset(graph, id));
}

/* Writes back an operation that came from graph_operation. */
static ALWAYS_INLINE void graph_store(struct wait_graph *graph, const struct operation *operation)
{
    graph_pack(graph, graph_change(graph, operation->id), operation);
}

/* Suggests that `waiter` was waiting until `cause` began. An operation keeps the longest wait that it is
 * offered. */
void graph_offer_wait(struct wait_graph *graph, uint32_t waiter, enum wait_pattern pattern, uint32_t cause);

/* Notes that the partners of an operation are known, and gives it any further flags. Its time is counted in
 * `quality`, but only once. With `is_shared`, other threads may be doing the same. */
static ALWAYS_INLINE void graph_cover_in(struct wait_graph *graph, uint32_t id, unsigned more_flags,
                                         struct wait_quality *quality, bool is_shared)
{
    struct operation call = graph_call(graph, id);
    operation_expect(&call, 6 * GRAPH_LOOKAHEAD); /* the joins cover the operations of a location in order */
    uint16_t flags = (uint16_t)(OPERATION_COVERED | more_flags);
    if ((call.flags & flags) == flags)
        return;
    struct stored_operation *stored = graph_change(graph, id);
    bool was_covered = call.flags & OPERATION_COVERED;
    if (is_shared)
        was_covered = __atomic_fetch_or(&stored->flags, flags, __ATOMIC_RELAXED) & OPERATION_COVERED;
    else
        stored->flags |= flags;
    quality->paired_time += was_covered ? 0 : call.end - call.start;
}

/* The same for a join that runs on one thread. */
static inline void graph_cover(struct wait_graph *graph, uint32_t id, unsigned more_flags)
{
    graph_cover_in(graph, id, more_flags, &graph->quality, false);
}

/* Notes that an operation cannot end before `source`, which may lie on any location, has started. */
void graph_depend(struct wait_graph *graph, uint32_t id, enum need need, uint32_t source);

/* Most operations have one dependency at most, so they hold that one themselves and need no list. This sets
 * it, unless there is one already, and returns whether it did. */
static inline bool graph_depend_first(struct wait_graph *graph, uint32_t id, enum need need, uint32_t source)
{
    struct stored_operation *stored = graph_change(graph, id);
    if (stored->need != NEED_NOTHING)
        return false;
    stored->need = (uint8_t)need;
    stored->links->needed = source;
    return true;
}

/* Returns a list of dependencies that has `source`, which begins at `start`, in front of `list`. Without
 * GRAPH_DEPENDENCIES it returns 0, which is the empty list. */
uint32_t graph_extend_list(struct wait_graph *graph, uint32_t list, enum need need, uint32_t source,
                           int64_t start);
void graph_depend_on_list(struct wait_graph *graph, uint32_t id, uint32_t list);

/* Notes that an operation is idle until `source` gives it work. */
void graph_wake(struct wait_graph *graph, uint32_t idle, enum need need, uint32_t source);

#endif
