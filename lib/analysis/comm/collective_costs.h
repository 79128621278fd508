/* The time of blocking collectives, of MPI or of GPU kernels, by operation and size.
 *
 * A member waits until the last member that it needs has begun; the rest of its time is transfer. */
#ifndef EVT_ANALYSIS_COMM_COLLECTIVE_COSTS_H
#define EVT_ANALYSIS_COMM_COLLECTIVE_COSTS_H

#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "spill/sorter.h"

struct collective_cost {
    enum evt_operation operation;
    int64_t bytes;  /* the larger of what a member sends and receives, or EVT_UNKNOWN */
    uint32_t ranks; /* in the communicator; 0 if unknown */
    bool is_on_gpu;
    int64_t calls;        /* of all members */
    int64_t paired_calls; /* those whose partners are all in the trace, so that their waiting is known */
    int64_t wait, transfer;
};

/* Empty when zeroed. */
struct collective_costs {
    struct keyed_rows rows; /* of struct collective_cost, by falling time */
    uint64_t nonblocking;   /* which are left out */
    struct sorter *members;
};

struct pass collective_costs_pass(struct collective_costs *costs);

/* The rate at which each link of the network is used, as nccl-tests define it, or NAN. */
double collective_bus_bandwidth(const struct collective_cost *cost);

/* Takes a struct collective_costs. */
void collective_costs_free(void *costs);

#endif
