/* Work on a GPU stream never nests. Where a source gives that work as enters and leaves, in the order of
 * time, this moves each kernel or copy that begins while another runs to a lane of the stream. */
#ifndef EVT_FORMATS_COMMON_IMPORT_WORK_LANES_H
#define EVT_FORMATS_COMMON_IMPORT_WORK_LANES_H

#include "formats/common/import/import.h"

/* Set `import` and `track`, and zero the rest. The track is that of the stream itself, and must be open. */
struct work_lanes {
    struct import *import;
    struct evt_track *track;
    ARRAY(struct work_lane) all; /* the stream itself is the first */
    size_t current;              /* the one that `track` now writes to */
    uint64_t entered;
};

bool region_is_gpu_work(struct evt_trace *trace, uint32_t region);

/* Call this before adding an EVT_ENTER or EVT_LEAVE to the track. It turns the track to that record's lane.
 */
void work_lanes_turn(struct work_lanes *lanes, enum evt_kind kind, uint32_t region);

/* Turns the track back to the stream itself. */
void work_lanes_turn_back(struct work_lanes *lanes);

/* Closes the lanes. The track is then the stream's own again, and still open. */
void work_lanes_close(struct work_lanes *lanes);

#endif
