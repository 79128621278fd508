/* A run as a graph of operations: the calls in which locations can wait for each other.
 *
 * One pass over the feed lists each location's operations; joining messages and collectives then gives each
 * the one wait that it holds. Wait states, causes, the critical path and efficiency are all read from this.
 * Whatever grows with the trace is paged. Ids count from 1, ascend along a location, and 0 is none. */
#ifndef EVT_ANALYSIS_WAITS_GRAPH_H
#define EVT_ANALYSIS_WAITS_GRAPH_H

#include "analysis/profile/profile.h"
#include "engine/place.h"
#include "engine/tally.h"
#include "spill/paged.h"

enum wait_pattern {
    WAIT_NONE,
    WAIT_IDLE, /* an OpenMP worker between parallel regions: it guides the critical path, and is no wait */
    WAIT_LATE_RECEIVER,
    WAIT_LATE_SENDER,
    WAIT_AT_BARRIER,
    WAIT_AT_NXN,
    WAIT_LATE_BROADCAST,
    WAIT_EARLY_REDUCE,
    WAIT_EARLY_SCAN,
    WAIT_AT_SETUP,
    WAIT_AT_OPENMP_BARRIER,
    WAIT_PATTERN_COUNT
};

enum operation_flag {
    OPERATION_NEVER_WAITS = 1,
    OPERATION_COVERED = 2, /* its length is counted in `paired_time`, or must not be */
    OPERATION_MEETS = 4,   /* all of a group have arrived before any goes on */
    OPERATION_OF_MPI = 8,
    OPERATION_OUTSIDE = 16, /* of the window that efficiency is measured in */
};

struct operation {
    int64_t start, end;
    int64_t until; /* it waited from its start until then */
    uint32_t location, node;
    uint32_t previous, next; /* on its location */
    uint32_t cause;          /* the operation whose start it waited for */
    uint8_t pattern;         /* enum wait_pattern */
    uint8_t flags;           /* enum operation_flag */
};

/* An operation cannot end before those in its list have started. Lists may share their tails. */
struct dependency {
    uint32_t source, next;
};

/* Exclusive time in a region, between the end of one operation and the start of the next. */
struct __attribute__((packed, aligned(4))) share {
    int64_t time;
    uint32_t row; /* EVT_NONE outside any region */
};

struct share_range {
    uint64_t first : 40, count : 24;
};

struct strand {
    bool has_records;
    uint32_t first, last; /* operations */
    struct evt_span span;
    struct evt_span window; /* from the end of MPI_Init to the start of MPI_Finalize, as far as it has them */
    bool has_init, has_finalize;
    int64_t mpi_time;          /* within the window */
    uint64_t unnamed_in_order; /* collectives that only their order identifies */
    bool has_split;            /* from there on, order no longer tells a collective's communicator */
};

/* How far the graph can be trusted. */
struct wait_quality {
    uint64_t messages, instances; /* paired, and collectives with all their members */
    uint64_t unmatched_sends, unmatched_receives, ambiguous_ends;
    struct tally early_receives;    /* by how long they ended before their send began */
    struct tally early_collectives; /* the same for a member and one that it needs */
    uint64_t instances_by_order;    /* taken to be of all ranks, because no communicator is recorded */
    uint64_t unpaired_members;      /* of collectives that are incomplete, ambiguous or without a root */
    uint64_t openmp_barriers;
    int64_t blocking_time; /* in MPI calls that can wait, other than MPI_Init and MPI_Finalize */
    int64_t paired_time;   /* the part of it in calls whose partners are known */
};

static inline bool quality_has_pairs(const struct wait_quality *quality)
{
    return quality->messages + quality->instances + quality->openmp_barriers > 0;
}

/* Whether the partners are known for four fifths of the time in which ranks can have waited. */
static inline bool quality_is_sufficient(const struct wait_quality *quality)
{
    return quality->paired_time >= quality->blocking_time - quality->blocking_time / 5;
}

/* What to keep besides the operations. */
enum graph_part {
    GRAPH_SEND_ORDER = 1,
    GRAPH_DEPENDENCIES = 2,
    GRAPH_SHARES = 4,
    GRAPH_USEFUL_TIME = 8,
    GRAPH_OPENMP = 16,
    GRAPH_WHOLE_RUN = 32, /* windows take in MPI_Init and MPI_Finalize */
};

struct wait_graph {
    const struct evt_trace *trace;
    unsigned parts; /* enum graph_part */
    struct call_tree tree;
    ARRAY(struct strand) strands; /* by location */
    struct wait_quality quality;
    uint32_t operation_count, dependency_count;
    uint64_t share_count;
    bool is_too_large;

    struct paged operations;
    struct paged oldest_sends; /* by operation: the operation that sent its oldest message */
    struct paged lists;        /* by operation: its first dependency */
    struct paged dependencies;
    struct paged share_ranges; /* by operation: the shares before it */
    struct paged shares;
    struct paged useful_times; /* by operation: its location's time outside MPI, in the window so far */
};

/* Reads a feed with FEED_IDENTITIES to its end. The graph must be zeroed, and freed even after a failure.
 * A profile gives an empty graph, and ranks without a common clock one in which only threads wait. */
bool graph_build(struct wait_graph *graph, struct feed *feed, unsigned parts, struct fault *fault);

/* Starts an array that has about one item for each operation. */
void graph_start_array(struct paged *array, size_t item_size);

/* False if a scratch file has failed; ask after reading the graph. */
bool graph_ok(const struct wait_graph *graph, struct fault *fault);
void graph_free(struct wait_graph *graph);

static inline const struct operation *graph_operation(struct wait_graph *graph, uint32_t id)
{
    return paged_get(&graph->operations, id);
}

/* For walks that move along many locations at once: a location's next operations mostly have the next ids. */
enum { GRAPH_LOOKAHEAD = 6 };

static ALWAYS_INLINE void graph_expect(const struct wait_graph *graph, uint32_t id)
{
    paged_expect(&graph->operations, id);
    paged_expect(&graph->lists, id);
}

static inline bool operation_waited(const struct operation *operation)
{
    return operation->pattern > WAIT_IDLE;
}

static inline uint32_t graph_rank(const struct wait_graph *graph, uint32_t location)
{
    return graph->trace->locations.items[location].rank;
}

/* The row of a node, or EVT_NONE outside any region. */
static inline uint32_t graph_row(const struct wait_graph *graph, uint32_t node)
{
    return node ? graph->tree.nodes.items[node].row : EVT_NONE;
}

const char *row_name(const struct evt_trace *trace, uint32_t row);

#endif
