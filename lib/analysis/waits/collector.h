/* The state of the pass that lists operations. collect.c follows calls, and collect_ends.c their records. */
#ifndef EVT_ANALYSIS_WAITS_COLLECTOR_H
#define EVT_ANALYSIS_WAITS_COLLECTOR_H

#include "analysis/waits/build.h"
#include "analysis/waits/requests.h"
#include "engine/frames.h"

/* The outermost open MPI call. */
struct mpi_call {
    uint32_t level; /* 0 outside MPI */
    uint32_t region, node;
    unsigned roles;
    int64_t start;
    bool has_collective;
};

/* A location under way. */
struct walker {
    struct frames frames;
    struct mpi_call call;
    uint32_t open_operation; /* of the call; its end is not yet known */
    int64_t free_since;      /* the end of the last operation */
    uint32_t openmp_depth;
    struct requests requests;
    ARRAY(struct share) unspent; /* its part of the ledger, by slot, while other locations have it */
};

struct collector {
    struct wait_graph *graph;
    struct loose_ends *ends;
    struct roles roles;
    struct ledger *ledger; /* NULL without GRAPH_SHARES */
    ARRAY(struct walker) walkers;

    /* Of the current block. */
    uint32_t location, rank;
    struct walker *walker;
    struct strand *strand;
};

/* The operation that a record at this time belongs to: the open MPI call's, or else one without length. */
uint32_t current_operation(struct collector *collector, int64_t time);

/* An operation with exactly these bounds, as far as it does not overlap an earlier one. */
uint32_t bounded_operation(struct collector *collector, int64_t start, int64_t end);

void collect_record(struct collector *collector, const struct evt_record *record,
                    const union evt_fields *fields);

/* For a collective call that ends without having had a collective record. */
void collect_bare_collective(struct collector *collector, int64_t end);

/* Gives up on the location's open requests. */
void abandon_requests(struct collector *collector);

#endif
