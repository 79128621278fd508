/* A tree over the lanes takes logarithmic time to find the first lane with room, and the lanes on which a
 * call must end. */
#include "formats/common/timeline/lanes.h"

#include "formats/common/import/work_lanes.h"

struct lane {
    struct nesting nesting;
    uint32_t location;
};

/* Summarises the lanes below a node of the tree. */
struct lane_summary {
    int64_t next_leave, most_room;
};

/* A track takes far more memory than a lane's open calls, so only the first lanes have their own. */
enum { MOST_OWN_TRACKS = 1 << 10 };

static const struct lane_summary EMPTY_LANES = {TIMELINE_NO_END, TIMELINE_NO_END};

int64_t lanes_room(const struct lanes *lanes, const struct nesting *nesting)
{
    const struct open_interval *innermost = nesting_innermost(nesting);
    if (!innermost)
        return TIMELINE_NO_END;
    return region_is_gpu_work(lanes->import->trace, innermost->region) ? INT64_MIN : innermost->end;
}

static void update_tree(struct lanes *lanes, size_t lane)
{
    struct lane_summary *tree = lanes->tree;
    const struct nesting *nesting = &lanes->all.items[lane].nesting;
    size_t node = lanes->leaves + lane;
    tree[node] = (struct lane_summary){nesting_next_leave(nesting), lanes_room(lanes, nesting)};
    for (node /= 2; node; node /= 2)
        tree[node] = (struct lane_summary){min_i64(tree[2 * node].next_leave, tree[2 * node + 1].next_leave),
                                           max_i64(tree[2 * node].most_room, tree[2 * node + 1].most_room)};
}

static void grow_tree(struct lanes *lanes)
{
    lanes->leaves = max_size(1, 2 * lanes->leaves);
    lanes->tree = memory_resize(lanes->tree, 2 * lanes->leaves, sizeof *lanes->tree);
    for (size_t node = 0; node < 2 * lanes->leaves; node++)
        lanes->tree[node] = EMPTY_LANES;
    for (size_t lane = 0; lane < lanes->all.count; lane++)
        update_tree(lanes, lane);
}

/* Makes a lane ready for writing. */
static struct nesting *turn_to(struct lanes *lanes, size_t number)
{
    struct lane *lane = &lanes->all.items[number];
    struct evt_track *track = lane->nesting.track;
    if (!track->writer) {
        evt_track_open(track, lanes->import->writer, lane->location);
    } else if (track->block.location != lane->location) {
        evt_track_flush(track);
        track->block.location = lane->location;
    }
    return &lane->nesting;
}

static void leave_until(struct lanes *lanes, int64_t time)
{
    while (lanes->leaves && lanes->tree[1].next_leave <= time) {
        size_t node = 1;
        while (node < lanes->leaves)
            node = 2 * node + (lanes->tree[2 * node].next_leave > time);
        nesting_leave_until(turn_to(lanes, node - lanes->leaves), time);
        update_tree(lanes, node - lanes->leaves);
    }
}

static void add_lane(struct lanes *lanes)
{
    struct nesting nesting = {.track = lanes->all.count < MOST_OWN_TRACKS
                                           ? memory_zeroed(1, sizeof *nesting.track)
                                           : &lanes->shared_track,
                              .origin = lanes->origin};
    nesting.open.items =
        memory_zeroed(1, sizeof *nesting.open.items); /* most lanes never hold more than one */
    nesting.open.capacity = 1;
    *array_push(&lanes->all) = (struct lane){nesting, evt_define_lane(lanes->import->trace, lanes->location)};
}

struct nesting *lanes_enter(struct lanes *lanes, const struct item *item, size_t size)
{
    leave_until(lanes, item->start);
    if (!lanes->leaves || lanes->tree[1].most_room < item_end(item))
        grow_tree(lanes);
    size_t node = 1;
    while (node < lanes->leaves)
        node = 2 * node + (lanes->tree[2 * node].most_room < item_end(item));
    size_t lane = node - lanes->leaves;
    if (lane == lanes->all.count)
        add_lane(lanes);
    struct nesting *nesting = turn_to(lanes, lane);
    nesting_enter(nesting, item, size);
    update_tree(lanes, lane);
    return nesting;
}

void lanes_close(struct lanes *lanes, int64_t last_time)
{
    for (size_t i = 0; i < lanes->all.count; i++) {
        struct nesting *nesting = turn_to(lanes, i);
        nesting_close(nesting, last_time);
        nesting->track->has_written = true; /* every lane has a call, and so needs a last block */
        evt_track_close(nesting->track);
        if (i < MOST_OWN_TRACKS)
            free(nesting->track);
    }
    array_free(&lanes->all);
    free(lanes->tree);
}
