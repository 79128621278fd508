/* Writes the calls on the critical path as a stream. */
#include "analysis/waits/critical.h"
#include "engine/open_calls.h"

struct path_writer {
    struct critical_path path;
    struct evt_writer *writer;
    uint32_t arrow_name;
    struct call_tree tree; /* the calls' tags are its nodes */
    ARRAY(uint32_t) regions;
};

/* The state of a location that is under way. */
struct follower {
    uint32_t leg; /* its current or next leg, or 0 after the last */
    bool is_on_path;
    struct evt_track track;
};

static bool begin_location(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct path_writer *writer = visit->result;
    struct follower *follower = visit->location;
    uint32_t location = visit->block->location;
    follower->leg = location < writer->path.first_legs.count ? writer->path.first_legs.items[location] : 0;
    if (follower->leg)
        evt_track_open(&follower->track, writer->writer, location);
    return true;
}

static int64_t next_boundary(struct path_writer *writer, const struct follower *follower)
{
    const struct leg *leg = paged_get(&writer->path.legs, follower->leg);
    return follower->is_on_path ? leg->end : leg->start;
}

/* An arrow has the number of the leg that it leads to. */
static void write_arrow(struct path_writer *writer, struct follower *follower, enum evt_link_end end,
                        uint32_t id)
{
    if (id && id < writer->path.leg_count)
        evt_add(&follower->track, next_boundary(writer, follower), EVT_LINK, writer->arrow_name)->link =
            (struct evt_link){.end = end, .type = EVT_FLOW, .id = id};
}

/* Opens or closes the calls that the start or end of a leg cuts through. */
static void cross_boundary(struct path_writer *writer, struct follower *follower, uint32_t node)
{
    int64_t time = next_boundary(writer, follower);
    writer->regions.count = 0;
    for (; node >= TREE_ROOTS; node = writer->tree.nodes.items[node].parent)
        *array_push(&writer->regions) = writer->tree.nodes.items[node].region;
    if (follower->is_on_path) {
        write_arrow(writer, follower, EVT_LINK_FROM, follower->leg - 1);
        for (size_t i = 0; i < writer->regions.count; i++)
            evt_leave(&follower->track, time, writer->regions.items[i]);
        follower->leg = ((const struct leg *)paged_get(&writer->path.legs, follower->leg))->next;
    } else {
        for (size_t i = writer->regions.count; i-- > 0;)
            evt_enter(&follower->track, time, writer->regions.items[i]);
        write_arrow(writer, follower, EVT_LINK_TO, follower->leg);
    }
    follower->is_on_path = !follower->is_on_path;
}

/* What happens at the very moment of a boundary is left off the path, so that legs hold no calls without
 * length at their ends. */
static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct path_writer *writer = visit->result;
    struct follower *follower = visit->location;
    struct call_cursor cursor = call_cursor_start(visit->calls);
    call_paths_prepare(&writer->tree, visit);
    for (size_t i = 0; follower->leg && i < visit->block->records.count; i++) {
        const struct evt_record *record = &visit->block->records.items[i];
        while (follower->leg && record->time > next_boundary(writer, follower) - follower->is_on_path)
            cross_boundary(writer, follower, call_path_of(&writer->tree, visit, cursor.innermost));
        call_cursor_pass(&cursor, record);
        if (follower->is_on_path && (evt_opens(record->kind) || evt_closes(record->kind)))
            evt_add_bare(&follower->track, record->time, evt_opens(record->kind) ? EVT_ENTER : EVT_LEAVE,
                         record->subject);
    }
    while (visit->block->last && follower->leg)
        cross_boundary(writer, follower, call_path_of(&writer->tree, visit, cursor.innermost));
    return paged_ok(&writer->path.legs, fault);
}

static void free_follower(void *follower)
{
    evt_track_close(&((struct follower *)follower)->track);
}

bool critical_path_write(struct feed *feed, struct wait_graph *graph, struct evt_writer *writer,
                         struct fault *fault)
{
    struct path_writer path_writer = {.writer = writer, .tree.keeps_regions = true};
    struct pass building = graph_pass(graph, 0);
    struct pass writing = {.needs = PASS_CALLS | PASS_STORED_ORDER,
                           .result = &path_writer,
                           .location_size = sizeof(struct follower),
                           .begin_location = begin_location,
                           .take_block = take_block,
                           .free_location = free_follower};
    bool done = driver_run(feed, &building, 1, fault) && critical_path_find(graph, &path_writer.path, fault);
    if (done) {
        path_writer.arrow_name = evt_define_name(feed_trace(feed), "critical path");
        done = driver_run(feed, &writing, 1, fault);
    }
    critical_path_free(&path_writer.path);
    call_tree_free(&path_writer.tree);
    array_free(&path_writer.regions);
    return done;
}
