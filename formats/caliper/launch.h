/* Ties GPU activities to the calls that launched them.
 *
 * Caliper keeps only the launching call's path. If that path was visited once per activity, by one thread,
 * they pair up in order; otherwise an activity goes to the last visit that began before it. */
#ifndef EVT_FORMATS_CALIPER_LAUNCH_H
#define EVT_FORMATS_CALIPER_LAUNCH_H

#include "formats/common/timeline/timeline.h"
#include "spill/sorter.h"

struct cali_activity {
    int64_t start, end, bytes;
    uint32_t region, slot;
    const char *direction; /* static text, or NULL */
};

/* It is empty when zeroed. Add all activities, then all visits, then write. */
struct cali_launches {
    struct map sites_by_path;
    ARRAY(struct launch_site) sites;
    struct sorter *sorter;
};

void cali_launches_add(struct cali_launches *launches, uint32_t path, const struct cali_activity *activity);

/* Call this just after an enter. Adds a link to the track if activities come from that path. */
void cali_launches_visit(struct cali_launches *launches, uint32_t path, struct evt_track *track,
                         int64_t time);

bool cali_launches_write(struct cali_launches *launches, struct timeline *timeline, struct evt_trace *trace,
                         struct fault *fault);
void cali_launches_free(struct cali_launches *launches);

#endif
