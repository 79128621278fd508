/* Turns allocations that come in any order into gauges of the memory that each process holds on each device.
 */
#ifndef EVT_FORMATS_COMMON_GPU_MEMORY_GAUGES_H
#define EVT_FORMATS_COMMON_GPU_MEMORY_GAUGES_H

#include "formats/common/timeline/timeline.h"
#include "spill/sorter.h"

#define MEMORY_ALLOCATED "memory allocated"

/* Defines a gauge of the bytes on one GPU, or on the host if `device` is negative. */
uint32_t memory_gauge_define(struct evt_trace *trace, const char *name, int64_t device);

struct memory_change {
    int64_t process, device, time; /* the device is EVT_UNKNOWN for the host's memory */
    int64_t bytes;                 /* negative where memory is freed */
};

/* Release it with sorter_free. */
struct sorter *memory_changes_new(void);

static inline struct memory_change *memory_changes_add(struct sorter *changes)
{
    return sorter_add(changes, sizeof(struct memory_change));
}

/* Returns the slot to which the readings of a process are written. */
typedef uint32_t process_slot_finder(void *context, int64_t process);

bool memory_gauges_write(struct sorter *changes, struct evt_trace *trace, struct timeline *timeline,
                         process_slot_finder *slot_of, void *context, struct fault *fault);

#endif
