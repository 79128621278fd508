/* The state of the pass that lists operations.
 *
 * pass.c goes through the records, and hands MPI calls to mpi.c, their records to ends.c and OpenMP's calls
 * to threads.c; gpu.c takes what concerns GPUs. These make operations with strand.c, which holds them back
 * until the block's end, so that threads seldom meet at the graph's locks. */
#ifndef EVT_ANALYSIS_WAITS_COLLECT_COLLECTOR_H
#define EVT_ANALYSIS_WAITS_COLLECT_COLLECTOR_H

#include "analysis/gpu/host_calls.h"
#include "analysis/waits/build.h"
#include "analysis/waits/ledger.h"
#include "engine/open_calls.h"
#include "evt/requests.h"

/* The outermost open MPI call. */
struct mpi_call {
    unsigned roles; /* 0 outside MPI */
    uint32_t depth; /* of the calls inside it */
    uint32_t region, node;
    int64_t start;
    bool has_operation, has_collective;
};

/* Tests in a row that have found nothing. They may be a way to wait, or may be spread over real work. */
struct poll_loop {
    uint64_t count; /* 0 if there is none */
    int64_t start, end;
    int64_t inside; /* the time in the tests themselves */
    uint32_t region, node;
    uint32_t last_node; /* of the call in which it succeeded */
    uint32_t pause;     /* the activity between the tests */
    bool probes;
    bool is_plain; /* all tests are at one site, and nothing else was called */
};

struct numbered_time {
    uint32_t number;
    int64_t time;
};

/* Of a stream, or of a thread on a rank that has streams. */
struct gpu_walker {
    bool is_stream, is_driver, has_records;
    uint32_t depth;        /* inside the outermost job, or call into the runtime */
    uint32_t operation;    /* at its start; 0 for a call that neither launches nor waits */
    int64_t since;         /* its start */
    struct gpu_event link; /* of the job; without an operation if it has none */
    int64_t last_record;
    uint32_t input_depth, input_code; /* of the outermost call that loads input */
};

struct gpu_collector {
    struct gpu_ranks ranks;
    ARRAY(uint8_t) traits; /* by region */
    ARRAY(struct gpu_event) links, events;
};

/* A location under way. */
struct walker {
    struct strand strand;
    int64_t time;       /* up to which its time has been accounted for */
    int64_t free_since; /* the end of its last operation */
    uint32_t boundary;  /* the region of the MPI or OpenMP call that began or ended last, or EVT_NONE */
    uint32_t ids_left;
    uint64_t operation_count;

    /* Its last operation, which may still change, and the gap before that. */
    struct operation last;
    ARRAY(struct numbered_time) last_gap;
    bool is_last_open;

    struct mpi_call call;
    struct poll_loop loop;
    struct poll_loop doubtful; /* a slow loop that the last operation has taken in, unless tests go on */
    uint32_t probe;            /* the operation that has found the next message to be received, or 0 */
    uint64_t joint_calls;
    struct map guessed_groups; /* the last sequence in each group in which it is only guessed */
    struct evt_requests requests;
    uint32_t openmp_depth;
    struct gpu_walker gpu;
    bool is_paused;

    /* Its parts of the collector's two ledgers, between its blocks. */
    ARRAY(struct numbered_time) saved_stretch, saved_gap;
};

struct staged_operation {
    struct operation operation;
    uint32_t id;
};

struct staged_end {
    struct evt_record record;
    struct evt_message message;
    struct message_end end;
};

struct staged_member {
    struct instance instance;
    struct member member;
};

/* One thread's part. */
struct collector {
    struct roles roles;
    struct call_tree tree; /* the nodes in this pass are this tree's, until an operation is made */
    ARRAY(uint32_t) shared_nodes;
    struct map boundaries, activities; /* what it has asked the graph before */
    struct time_ledger stretch;        /* exclusive time since the last boundary, by code */
    struct time_ledger gap;            /* the time since the last operation, by activity */
    struct wait_quality quality;

    ARRAY(struct staged_operation) operations;
    ARRAY(struct share) shares;
    ARRAY(struct staged_end) ends;
    ARRAY(struct staged_member) members;
    ARRAY(struct team_event) team_events;
    struct gpu_collector gpu;

    /* Of the current block. */
    struct wait_graph *graph;
    const struct visit *visit;
    struct walker *walker;
    uint32_t rank;
    struct call_cursor cursor;
};

/* strand.c */

/* The graph's node for one of the thread's own tree. */
uint32_t shared_node(struct collector *collector, uint32_t own);

/* The node of the innermost open call. */
static inline uint32_t current_node(struct collector *collector)
{
    return call_path_of(&collector->tree, collector->visit, collector->cursor.innermost);
}

/* The number under which `stretch` holds the time of one of the block's calls. */
static inline uint32_t code_of(const struct collector *collector, uint32_t call)
{
    return collector->graph->parts & GRAPH_ACTIVITY_PATHS ? collector->visit->tags[call]
                                                          : collector->cursor.calls[call].region + 1;
}

/* Whether the time that passes now goes to `stretch`. */
static inline bool is_accounting(const struct collector *collector)
{
    const struct walker *walker = collector->walker;
    return collector->graph->parts & GRAPH_ACTIVITIES && !walker->call.roles && !walker->is_paused;
}

/* Gives the time up to `time` to the innermost open call. */
static inline void account_until(struct collector *collector, int64_t time)
{
    if (is_accounting(collector))
        time_ledger_add(&collector->stretch, code_of(collector, collector->cursor.innermost),
                        time - collector->walker->time);
    collector->walker->time = time;
}

/* The activity of some code between the last boundary and a call of the region `after`. */
uint32_t activity_of_code(struct collector *collector, uint32_t code, uint32_t after);

/* Moves the stretch to the gap, now that it is known to lead to the region `after`. */
void end_stretch(struct collector *collector, uint32_t after);

/* Adds the time of an MPI call that is no operation to the gap. */
void add_call_to_gap(struct collector *collector, uint32_t region, uint32_t node, int64_t time);

/* Ends the gap with an operation, which starts no earlier than the last one ended. Returns its id. */
uint32_t add_operation(struct collector *collector, struct evt_span span, uint32_t node, unsigned flags);

/* Moves all of the gap so far to the one before the last operation. */
void extend_last_gap(struct collector *collector);

void resume_strand(struct collector *collector);
void suspend_strand(struct collector *collector);

/* Adds the operation that ends the strand, and gives the strand to the graph. */
void end_strand(struct collector *collector);

/* mpi.c */

void begin_mpi_call(struct collector *collector, const struct evt_record *record, unsigned roles);
void end_mpi_call(struct collector *collector, int64_t time);

/* Settles the tests so far, because something else follows. */
void end_poll_loop(struct collector *collector);

/* The operation that a record at this time belongs to: the open MPI call's, or else one without length. */
uint32_t current_operation(struct collector *collector, int64_t time);

/* An operation with exactly these bounds, as far as it does not overlap an earlier one. */
uint32_t bounded_operation(struct collector *collector, struct evt_span span);

/* Makes the time since recording stopped an operation. */
void add_unrecorded_time(struct collector *collector, int64_t until);

/* ends.c */

void begin_requests(struct walker *walker);
void collect_record(struct collector *collector, const struct evt_record *record);

/* For a collective call that ends without having had a collective record. */
void collect_bare_collective(struct collector *collector, int64_t end);

/* Gives up on the location's open requests. */
void abandon_requests(struct collector *collector);

/* gpu.c */

/* A stream's records go here only. A thread's come here first, if its rank has streams. */
void take_stream_record(struct collector *collector, const struct evt_record *record);
void take_driver_record(struct collector *collector, const struct evt_record *record);
void end_driver(struct collector *collector);

/* threads.c */

/* Ends the gap with an operation outside MPI, which is a boundary of the region. */
void add_thread_operation(struct collector *collector, struct evt_span span, uint32_t region);

/* Takes the enter or leave of an OpenMP region, before the time up to it is accounted for. */
void take_openmp_boundary(struct collector *collector, const struct evt_record *record, unsigned roles);

/* Whether the location is an OpenMP worker between two parallel regions. */
bool is_idle_worker(const struct collector *collector);

/* Makes a worker's time since its last operation one that is idle. The time that waking it takes goes to the
 * node. */
uint32_t add_idle_time(struct collector *collector, int64_t until, uint32_t node);

#endif
