#include "formats/common/import/work_lanes.h"

/* No GPU runs this many kernels of one stream at once. If more seem to be running, their leaves are
 * missing. */
enum { MOST_LANES = 256 };

struct work_lane {
    struct evt_track track; /* stale while this is the current lane */
    uint32_t region;        /* of the running work, or EVT_NONE */
    uint64_t serial;        /* counts the enters, to tell which work began first */
};

bool region_is_gpu_work(struct evt_trace *trace, uint32_t region)
{
    pthread_mutex_lock(&trace->lock); /* other threads may be defining regions */
    enum evt_class category = trace->regions.items[region].category;
    pthread_mutex_unlock(&trace->lock);
    return category == EVT_CLASS_GPU_KERNEL || category == EVT_CLASS_GPU_COMMUNICATION ||
           category == EVT_CLASS_COPY;
}

static void turn_to(struct work_lanes *lanes, size_t lane)
{
    if (lane == lanes->current)
        return;
    lanes->all.items[lanes->current].track = *lanes->track;
    *lanes->track = lanes->all.items[lane].track;
    lanes->current = lane;
}

static void add_lane(struct work_lanes *lanes)
{
    work_lanes_turn_back(lanes);
    struct work_lane *lane = array_push(&lanes->all);
    *lane = (struct work_lane){.region = EVT_NONE};
    if (lanes->all.count > 1)
        evt_track_open(&lane->track, lanes->import->writer,
                       evt_define_lane(lanes->import->trace, lanes->track->block.location));
}

static size_t lane_of_enter(struct work_lanes *lanes, uint32_t region)
{
    size_t lane = 0;
    while (lane < lanes->all.count && lanes->all.items[lane].region != EVT_NONE)
        lane++;
    if (lane == MOST_LANES || !region_is_gpu_work(lanes->import->trace, region))
        return 0;
    if (lane == lanes->all.count)
        add_lane(lanes);
    lanes->all.items[lane].region = region;
    lanes->all.items[lane].serial = lanes->entered++;
    return lane;
}

/* Of two runs of one kernel, the one that began first ends first. */
static size_t lane_of_leave(struct work_lanes *lanes, uint32_t region)
{
    struct work_lane *first = NULL;
    for (size_t i = 0; i < lanes->all.count; i++) {
        struct work_lane *lane = &lanes->all.items[i];
        if (lane->region == region && (!first || lane->serial < first->serial))
            first = lane;
    }
    if (!first)
        return 0;
    first->region = EVT_NONE;
    return (size_t)(first - lanes->all.items);
}

void work_lanes_turn(struct work_lanes *lanes, enum evt_kind kind, uint32_t region)
{
    turn_to(lanes, kind == EVT_ENTER ? lane_of_enter(lanes, region) : lane_of_leave(lanes, region));
}

void work_lanes_turn_back(struct work_lanes *lanes)
{
    turn_to(lanes, 0);
}

void work_lanes_close(struct work_lanes *lanes)
{
    work_lanes_turn_back(lanes);
    for (size_t i = 1; i < lanes->all.count; i++)
        evt_track_close(&lanes->all.items[i].track);
    array_free(&lanes->all);
}
