/* Measures blocking collectives, whether of MPI or of GPU kernels, by operation and size.
 *
 * A member waits until the last member that it needs has begun. The rest of its time counts as transfer. */
#ifndef EVT_ANALYSIS_COMM_COLLECTIVE_COSTS_H
#define EVT_ANALYSIS_COMM_COLLECTIVE_COSTS_H

#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "spill/sorter.h"

struct collective_cost {
    enum evt_operation operation;
    int64_t bytes;  /* the larger of what a member sends and receives, or EVT_UNKNOWN */
    uint32_t ranks; /* the size of the communicator, or 0 if that is unknown */
    bool is_on_gpu;
    int64_t calls; /* summed over all members */
    /* The calls whose partners are all in the trace, so that their waiting time is known. */
    int64_t paired_calls;
    int64_t wait, transfer;
};

/* A zeroed struct is empty. */
struct collective_costs {
    struct keyed_rows rows; /* holds struct collective_cost, longest time first */
    uint64_t nonblocking;   /* the number of nonblocking collectives, which are left out */
    struct sorter *members;
};

struct pass collective_costs_pass(struct collective_costs *costs);

/* Returns the rate at which each link of the network is used, as nccl-tests define it, or NAN. */
double collective_bus_bandwidth(const struct collective_cost *cost);

/* Frees a struct collective_costs. */
void collective_costs_free(void *costs);

#endif
