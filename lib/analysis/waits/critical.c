/* Walks back from the end of the run, and at the end of each wait moves to the location that caused it. */
#include "analysis/waits/critical.h"

struct walk {
    struct wait_graph *graph;
    struct critical_path *path;
    uint32_t *unseen;        /* by location: its last operation that the walk has not passed */
    struct map main_threads; /* by rank */
    uint32_t location;
    int64_t time;
};

static bool is_thread(const struct wait_graph *graph, uint32_t location)
{
    return graph->strands.items[location].first && realm_of(graph_location(graph, location)) == REALM_CPU;
}

/* Notes each rank's main thread, and starts the walk on the thread or stream that is active last. */
static void survey_threads(struct walk *walk)
{
    const struct wait_graph *graph = walk->graph;
    uint32_t *locations = evt_sorted_locations(graph->trace);
    for (size_t i = 0; i < graph->strands.count; i++) {
        uint32_t location = locations[i];
        const struct strand *strand = &graph->strands.items[location];
        walk->unseen[location] = strand->last;
        bool is_own = is_thread(graph, location) && !strand->is_bystander;
        if (!is_own && !(strand->has_gpu_work && graph_awaits(graph, location)))
            continue;
        if (is_own && map_get(&walk->main_threads, graph_rank(graph, location)) == MAP_ABSENT)
            map_put(&walk->main_threads, graph_rank(graph, location), location);
        if (!walk->path->thread_count++ || strand->span.end > walk->time) {
            walk->location = location;
            walk->time = strand->span.end;
        }
    }
    /* The threads and streams that drive a GPU have different jobs, so only ranks can share work evenly. */
    if (graph->quality.gpu_launches)
        walk->path->thread_count = max_size(walk->main_threads.count, 1);
    free(locations);
}

static void go_back_to(struct walk *walk, int64_t time)
{
    struct critical_path *path = walk->path;
    if (time >= walk->time)
        return;
    uint32_t *first = &path->first_legs.items[walk->location];
    if (*first && *first == path->leg_count) {
        ((struct leg *)paged_change(&path->legs, *first))->start = time;
    } else {
        *(struct leg *)paged_change(&path->legs, ++path->leg_count) =
            (struct leg){.start = time, .end = walk->time, .location = walk->location, .next = *first};
        *first = path->leg_count;
    }
    walk->time = time;
}

/* Finds the latest wait that began before the walk's time. Its id is 0 if there is none. Each wait is found
 * only once, so the walk comes to an end. */
static struct operation next_wait(struct walk *walk)
{
    for (uint32_t *id = &walk->unseen[walk->location]; *id;) {
        struct operation operation = graph_operation(walk->graph, *id);
        *id = operation.previous;
        if (operation.pattern != WAIT_NONE && operation.start < walk->time)
            return operation;
    }
    return (struct operation){0};
}

/* A worker thread is started and woken by its main thread. Returns false if that does not exist at the walk's
 * time. */
static bool move_to_main_thread(struct walk *walk)
{
    uint32_t thread = map_get(&walk->main_threads, graph_rank(walk->graph, walk->location));
    if (thread == MAP_ABSENT || thread == walk->location ||
        walk->graph->strands.items[thread].span.start >= walk->time)
        return false;
    walk->location = thread;
    return true;
}

static void walk_back(struct walk *walk)
{
    for (;;) {
        struct operation wait = next_wait(walk);
        go_back_to(walk, wait.id ? wait.until : walk->graph->strands.items[walk->location].span.start);
        if (wait.cause)
            walk->location = graph_operation(walk->graph, wait.cause).location;
        else if (!move_to_main_thread(walk) && !wait.id)
            return;
    }
}

bool critical_path_find(struct wait_graph *graph, struct critical_path *path, struct fault *fault)
{
    paged_start(&path->legs, sizeof(struct leg), PAGED_USUAL_MEMORY);
    array_extend(&path->first_legs, graph->strands.count);
    struct walk walk = {
        .graph = graph, .path = path, .unseen = memory_zeroed(graph->strands.count, sizeof(uint32_t))};
    survey_threads(&walk);
    path->span.start = path->span.end = walk.time;
    bool is_comparable = walk.main_threads.count == 1 || !(graph->trace->flags & EVT_UNALIGNED);
    if (path->thread_count && is_comparable && quality_has_pairs(&graph->quality)) {
        walk_back(&walk);
        path->span.start = walk.time;
    }
    free(walk.unseen);
    map_free(&walk.main_threads);
    return paged_ok(&path->legs, fault) && graph_ok(graph, fault);
}

void critical_path_free(struct critical_path *path)
{
    paged_free(&path->legs);
    array_free(&path->first_legs);
}
