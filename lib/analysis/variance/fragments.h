/* Cuts threads into the fragments of Vapro's state transition graph.
 *
 * A vertex is a place where MPI or I/O is called. The call itself is a communication or I/O fragment, and the
 * time from its return to the next call is a computation fragment on the edge between the two vertices. */
#ifndef EVT_ANALYSIS_VARIANCE_FRAGMENTS_H
#define EVT_ANALYSIS_VARIANCE_FRAGMENTS_H

#include "analysis/variance/variance.h"
#include "engine/open_calls.h"
#include "engine/roles.h"

/* How much a counter grew in a fragment. */
struct growth {
    int64_t grown;
    uint32_t counter;
};

/* What fragments must share to be compared. It has no padding, so it can be interned. */
struct group_key {
    uint32_t kind;     /* enum fragment_kind */
    uint32_t from, to; /* vertices, as nodes of the cutter's tree; equal for a call */
    uint32_t is_counted;
    /* For a call its size and peer; for computation that no counter measures, the sizes on either side. */
    uint32_t first_detail, second_detail;
    uint32_t rank; /* not set by the cutter */
};

/* A fragment as it is cut. */
struct cutting {
    struct group_key key;
    struct evt_span span;
    int64_t workload;
    bool is_filtered; /* it counts as time of its kind, but is never compared */
    const struct growth *growths;
    size_t growth_count;
};

/* A fragment as it is kept. */
struct fragment {
    int64_t start, duration;
    int64_t measure; /* the duration, or its smoothed value */
    uint64_t first_growth : 48, growth_count : 16;
    uint32_t level, rank;
};

struct vertex_call {
    uint32_t vertex; /* 0 if there is none */
    unsigned roles;
    struct evt_span span;
    int64_t stated_size, moved; /* by its attributes, and by its records */
    int64_t peer;
};

/* How far one thread has been cut. Ready when zeroed; release `meters` with array_free. */
struct cut_thread {
    struct vertex_call last, open;
    int64_t last_size; /* of the latest call that had one */
    uint32_t open_depth;
    ARRAY(struct meter) meters;
};

typedef void cutting_sink(const struct visit *visit, const struct cutting *cutting);

/* Ready when zeroed, once the tree has been told whether to keep regions apart. */
struct cutter {
    struct call_tree tree;
    struct roles roles;
    ARRAY(uint8_t) attribute_uses; /* by name */
    ARRAY(struct growth) growths;
    bool has_workload_counter;

    /* While it cuts a block. */
    const struct variance_options *options;
    const struct visit *visit;
    cutting_sink *sink;
    size_t next_detail;
};

/* Gives the sink the fragments that end in the visit's block. */
void cutter_cut(struct cutter *cutter, const struct variance_options *options, struct cut_thread *thread,
                const struct visit *visit, cutting_sink *sink);

/* "main > solve > MPI_Send [0x4012a0]", for the caller to free. */
char *cutter_vertex_name(const struct cutter *cutter, const struct evt_trace *trace, uint32_t vertex);
void cutter_free(struct cutter *cutter);

#endif
