/* The state of the pass that lists operations.
 *
 * pass.c goes through the records. It hands MPI calls to mpi.c, the records inside them to ends.c, OpenMP's
 * calls to threads.c, and whatever concerns GPUs to gpu.c. All of these make operations with strand.c, which
 * holds them back until the end of the block, so that threads seldom meet at the graph's locks. */
#ifndef EVT_ANALYSIS_WAITS_COLLECT_COLLECTOR_H
#define EVT_ANALYSIS_WAITS_COLLECT_COLLECTOR_H

#include "analysis/gpu/host_calls.h"
#include "analysis/waits/build.h"
#include "analysis/waits/ledger.h"
#include "engine/open_calls.h"
#include "evt/requests.h"

/* The outermost open MPI call. */
struct mpi_call {
    unsigned roles; /* 0 while the location is outside MPI */
    uint32_t depth; /* how many calls are open inside it */
    uint32_t region, node;
    int64_t start;
    bool has_operation, has_collective;
};

/* Tests in a row that have found nothing. They may be a way to wait, or may be spread over real work. */
struct poll_loop {
    uint64_t count; /* 0 if there is no loop */
    int64_t start, end;
    int64_t inside; /* the time in the tests themselves */
    uint32_t region, node;
    uint32_t last_node; /* the node of the call in which the loop succeeded */
    uint32_t pause;     /* the activity between the tests */
    bool probes;
    bool is_plain; /* all tests are at one site, and nothing else was called */
};

/* The contents of a ledger, while it is put aside. */
struct saved_times {
    struct saved_time {
        uint32_t number;
        int64_t time;
    } * items;
    size_t count, capacity;
};

/* The state of a GPU stream, or of a driver, which is any thread of a rank that has streams. */
struct gpu_walker {
    bool is_stream, is_driver, has_records;
    uint32_t depth;        /* how many calls are open, from the outermost job or call into the runtime on */
    uint32_t operation;    /* the operation at the start of that; 0 if it neither launches nor waits */
    int64_t since;         /* the time of that start */
    struct gpu_event link; /* the job's link to its launch, whose operation is 0 if it has none */
    int64_t last_record;
    uint32_t input_depth, input_code; /* these describe the outermost call that loads input */
};

struct gpu_collector {
    struct gpu_ranks ranks;
    ARRAY(uint8_t) traits; /* by region */
    ARRAY(struct gpu_event) links, events;
};

/* The state of a location that is under way. */
struct walker {
    struct strand strand;
    int64_t time;       /* its time has been accounted for up to here */
    int64_t free_since; /* the end of its last operation */
    uint32_t boundary;  /* the region of the MPI or OpenMP call that began or ended last, or EVT_NONE */
    uint32_t segment_count, segments_left; /* how many segments it has begun, and how many more it owns */

    struct operation last; /* its last operation, which may still change */
    bool is_last_open;

    struct mpi_call call;
    struct poll_loop loop;
    struct poll_loop doubtful; /* a slow loop that the last operation has taken in, but may have to give up */
    struct saved_times gap_before_doubtful;
    uint32_t probe; /* the operation that has found the next message to be received, or 0 */
    uint64_t joint_calls;
    struct map guessed_groups; /* by group: its last sequence number, if that was only guessed */
    struct evt_requests requests;
    uint32_t openmp_depth;
    bool shows_parallel_regions; /* a sampled thread may show only its waits, and works between them */
    struct gpu_walker gpu;
    bool is_paused;

    struct saved_times saved_stretch, saved_gap; /* the collector's two ledgers, between its blocks */
    struct segment segment;                      /* the segment that `last` will be packed into */
};

struct staged_segment {
    uint32_t number;
    struct segment segment;
};

struct staged_member {
    struct instance instance;
    struct member member;
};

/* The call path at which a region was last entered. */
struct recent_path {
    uint32_t caller, node;
};

/* An activity that has been looked up lately. */
struct recent_activity {
    uint32_t code, before, after;
    uint32_t activity;
};

/* One thread's part of the pass. */
struct collector {
    struct roles roles;
    struct call_tree tree; /* nodes in this pass are those of this tree, until they go into an operation */
    ARRAY(uint32_t) shared_nodes;           /* by node of that tree: the same node in the graph's tree */
    ARRAY(struct recent_path) recent_paths; /* by region */
    struct map boundaries, activities; /* these remember the activities that it has asked the graph for */
    ARRAY(struct recent_activity) recent_activities; /* a cache in front of those; its size is a power of 2 */
    struct time_ledger stretch; /* the exclusive time since the last boundary, by code (see code_of) */
    struct time_ledger gap;     /* the time from the last operation to the last boundary, by activity */
    struct wait_quality quality;
    uint32_t next_share, shares_left; /* the indices in the graph's shares that it owns and has not used */

    /* What it has not yet handed over to the graph. */
    ARRAY(struct staged_segment) segments;
    ARRAY(struct share) shares;
    struct found_ends ends;
    ARRAY(struct staged_member) members;
    ARRAY(struct team_event) team_events;
    struct gpu_collector gpu;

    /* The rest belongs to the current block. */
    struct wait_graph *graph;
    const struct visit *visit;
    struct walker *walker;
    uint32_t rank;
    unsigned parts; /* the graph's */
    struct call_cursor cursor;
};

/* strand.c */

/* Returns the graph's node for a node of the thread's own tree. */
uint32_t shared_node(struct collector *collector, uint32_t own);

/* The node of the innermost open call. */
static inline uint32_t current_node(struct collector *collector)
{
    return call_path_of(&collector->tree, collector->visit, collector->cursor.innermost);
}

/* The code of one of the block's calls, which is the number under which `stretch` holds its time. */
static inline uint32_t code_of(const struct collector *collector, uint32_t call)
{
    return collector->parts & GRAPH_ACTIVITY_PATHS ? collector->visit->tags[call]
                                                   : collector->cursor.calls[call].region + 1;
}

/* Whether the time that passes now goes to `stretch`. */
static inline bool is_accounting(const struct collector *collector)
{
    const struct walker *walker = collector->walker;
    return collector->parts & GRAPH_ACTIVITIES && !walker->call.roles && !walker->is_paused;
}

/* Gives the time up to `time` to the innermost open call. */
static inline void account_until(struct collector *collector, int64_t time)
{
    if (is_accounting(collector))
        time_ledger_add(&collector->stretch, code_of(collector, collector->cursor.innermost),
                        time - collector->walker->time);
    collector->walker->time = time;
}

/* The activity of some code that runs between the last boundary and a call of the region `after`. */
uint32_t activity_of_code(struct collector *collector, uint32_t code, uint32_t after);

void move_stretch_to_gap(struct collector *collector, uint32_t after);

/* Ends the stretch, now that it is known to lead to the region `after`, which becomes the last boundary. */
static inline void end_stretch(struct collector *collector, uint32_t after)
{
    if (collector->stretch.used.count)
        move_stretch_to_gap(collector, after);
    collector->walker->boundary = after;
}

/* Adds the time of an MPI call that is no operation to the gap. */
void add_call_to_gap(struct collector *collector, uint32_t region, uint32_t node, int64_t time);

/* Ends the gap with an operation, which starts no earlier than the last one ended. Returns its id. */
uint32_t add_operation(struct collector *collector, struct evt_span span, uint32_t node, unsigned flags);

/* Makes the gap so far the one before the last operation, in place of the one that it had. */
void end_gap(struct collector *collector);

void save_times(struct saved_times *saved, const struct time_ledger *ledger);

/* Adds saved times to a ledger. */
void restore_times(struct time_ledger *ledger, const struct saved_times *saved);

/* These come before and after each block. */
void resume_strand(struct collector *collector);
void suspend_strand(struct collector *collector);

/* Adds the operation that ends the strand, and gives the strand to the graph. */
void end_strand(struct collector *collector);

/* mpi.c */

void begin_mpi_call(struct collector *collector, const struct evt_record *record, unsigned roles);
void end_mpi_call(struct collector *collector, int64_t time);

/* Settles the tests so far, because something else follows. */
void end_poll_loop(struct collector *collector);

/* Returns the operation that a record at this time belongs to. That is the open MPI call's, or outside MPI a
 * new one without length. */
uint32_t current_operation(struct collector *collector, int64_t time);

/* Returns an operation with exactly these bounds, as far as it does not overlap an earlier one. */
uint32_t bounded_operation(struct collector *collector, struct evt_span span);

/* Makes the time since recording stopped an operation. */
void add_unrecorded_time(struct collector *collector, int64_t until);

/* ends.c */

void begin_requests(struct walker *walker);
void collect_record(struct collector *collector, const struct evt_record *record);

/* Takes a collective call that ends without having had a collective record. */
void collect_bare_collective(struct collector *collector, int64_t end);

/* Gives up on the location's open requests. */
void abandon_requests(struct collector *collector);

/* gpu.c */

/* A stream's records go only here. A driver's records come here first, and are then taken as any thread's
 * are. */
void take_stream_record(struct collector *collector, const struct evt_record *record);
void take_driver_record(struct collector *collector, const struct evt_record *record);
void end_driver(struct collector *collector);

/* threads.c */

/* Ends the gap with an operation outside MPI, and makes the region the last boundary. */
void add_thread_operation(struct collector *collector, struct evt_span span, uint32_t region);

/* Takes the enter or leave of an OpenMP region, before the time up to it is accounted for. */
void take_openmp_boundary(struct collector *collector, const struct evt_record *record, unsigned roles);

/* Whether the location is an OpenMP worker between two parallel regions. */
bool is_idle_worker(const struct collector *collector);

/* Makes a worker's time since its last operation an idle operation. The time that it takes to wake the worker
 * counts for `node`. */
uint32_t add_idle_time(struct collector *collector, int64_t until, uint32_t node);

#endif
