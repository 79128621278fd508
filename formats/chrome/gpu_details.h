/* Reads what GPU profilers say in args: the launch behind a piece of work, sizes, and the memory in use. */
#ifndef EVT_FORMATS_CHROME_GPU_DETAILS_H
#define EVT_FORMATS_CHROME_GPU_DETAILS_H

#include "formats/chrome/regions.h"

enum gpu_detail_name { DETAIL_LAUNCH, DETAIL_DIRECTION, DETAIL_BYTES, DETAIL_NAME_COUNT };

/* Set the first three members, and zero the rest. */
struct gpu_details {
    struct evt_trace *trace;
    struct chrome_roster *roster;
    const struct attributes *attributes; /* of the current event */
    uint32_t names_from_one[DETAIL_NAME_COUNT];
    ARRAY(struct recent_launch) recent_launches; /* by the low bits of their ids */
    struct map memory_gauges;                    /* by device and kind of total */
};

uint32_t gpu_details_name(struct gpu_details *details, enum gpu_detail_name name);

/* These add details to what the timeline was given last, which is a call on the host, a kernel or copy, and
 * an instant respectively. */
void gpu_details_of_launch(struct gpu_details *details, const struct chrome_thread *thread);
void gpu_details_of_work(struct gpu_details *details, const struct chrome_thread *stream,
                         struct chrome_region region);
void gpu_details_of_instant(struct gpu_details *details);

/* Remembers a kernel that communicates, to be paired with those of other ranks once all are read. */
void gpu_details_of_collective(struct gpu_details *details, const struct chrome_thread *stream,
                               const char *name, struct evt_span span);

void gpu_details_free(struct gpu_details *details);

#endif
