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
    uint32_t kind;     /* an enum fragment_kind */
    uint32_t from, to; /* vertices, as nodes of the cutter's tree; they are equal for a call */
    uint32_t is_counted;
    /* For a call these are its size and peer. For computation that no counter measures, they are the sizes of
     * the calls before and after it. */
    uint32_t first_detail, second_detail;
    uint32_t rank; /* not set by the cutter */
};

/* A fragment as the cutter hands it over. */
struct cutting {
    struct group_key key;
    struct evt_span span;
    int64_t workload;
    bool is_filtered; /* it counts as time of its kind, but is never compared */
    const struct growth *growths;
    size_t growth_count;
};

/* A fragment as the store keeps it. */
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
    /* The size that its attributes state, and the size that its records add up to. */
    int64_t stated_size, moved;
    int64_t peer;
};

/* How far one thread has been cut. A zeroed struct is ready for use. Release `meters` with array_free. */
struct cut_thread {
    struct vertex_call last, open;
    int64_t last_size; /* the size of the latest call that had one */
    uint32_t open_depth;
    ARRAY(struct meter) meters;
};

typedef void cutting_sink(const struct visit *visit, const struct cutting *cutting);

/* A zeroed struct is ready for use once its tree has been told whether to keep regions apart. */
struct cutter {
    struct call_tree tree;
    struct roles roles;
    ARRAY(uint8_t) attribute_uses; /* one for each attribute name */
    ARRAY(struct growth) growths;
    bool has_workload_counter;

    /* The following members are valid only while a block is being cut. */
    const struct variance_options *options;
    const struct visit *visit;
    cutting_sink *sink;
    size_t next_detail;
};

/* Gives the sink the fragments that end in the visit's block. */
void cutter_cut(struct cutter *cutter, const struct variance_options *options, struct cut_thread *thread,
                const struct visit *visit, cutting_sink *sink);

/* Returns a name such as "main > solve > MPI_Send [0x4012a0]", which the caller frees. */
char *cutter_vertex_name(const struct cutter *cutter, const struct evt_trace *trace, uint32_t vertex);
void cutter_free(struct cutter *cutter);

#endif
