/* Appends operations to a location's strand, each with the activities in the gap before it. */
#include "analysis/waits/collect/collector.h"

/* A strand takes ids in runs that grow with it, so that few are wasted and the lock is seldom needed. */
enum { FEWEST_IDS = 4, MOST_IDS = 512 };

/* Parents come first in both trees. */
uint32_t shared_node(struct collector *collector, uint32_t own)
{
    if (LIKELY(own < collector->shared_nodes.count))
        return collector->shared_nodes.items[own];
    struct wait_graph *graph = collector->graph;
    pthread_mutex_lock(&graph->ends->names_lock);
    for (uint32_t next = (uint32_t)collector->shared_nodes.count; next <= own; next++) {
        uint32_t node = next;
        if (next >= TREE_ROOTS) {
            const struct tree_node *from = &collector->tree.nodes.items[next];
            node = call_tree_child(&graph->tree, collector->visit->trace,
                                   collector->shared_nodes.items[from->parent], from->region);
        }
        *array_push(&collector->shared_nodes) = node;
    }
    pthread_mutex_unlock(&graph->ends->names_lock);
    return collector->shared_nodes.items[own];
}

static __attribute__((noinline)) uint32_t define_activity(struct collector *collector, uint32_t code,
                                                          uint32_t before, uint32_t after)
{
    struct wait_graph *graph = collector->graph;
    struct activity_key key = {code - 1, before, after};
    if (graph->parts & GRAPH_ACTIVITY_PATHS) {
        key.region = code ? collector->tree.nodes.items[code].region : EVT_NONE;
        key.node = shared_node(collector, code);
    }
    pthread_mutex_lock(&graph->ends->names_lock);
    uint32_t activity = activities_add(&graph->activities, collector->visit->trace, key);
    pthread_mutex_unlock(&graph->ends->names_lock);
    time_ledger_prepare(&collector->gap, (size_t)activity + 1);
    return activity;
}

static inline uint32_t find_activity(struct collector *collector, uint32_t code, uint32_t before,
                                     uint32_t after)
{
    uint64_t key = map_pair(map_number(&collector->boundaries, map_pair(before, after)), code);
    uint32_t activity = map_get(&collector->activities, key);
    if (UNLIKELY(activity == MAP_ABSENT))
        map_put(&collector->activities, key, activity = define_activity(collector, code, before, after));
    return activity;
}

uint32_t activity_of_code(struct collector *collector, uint32_t code, uint32_t after)
{
    return find_activity(collector, code, collector->walker->boundary, after);
}

void end_stretch(struct collector *collector, uint32_t after)
{
    struct time_ledger *stretch = &collector->stretch;
    for (size_t i = 0; i < stretch->used.count; i++) {
        uint32_t code = stretch->used.items[i];
        uint32_t activity = find_activity(collector, code, collector->walker->boundary, after);
        time_ledger_add(&collector->gap, activity, stretch->time.items[code]);
    }
    time_ledger_clear(stretch);
    collector->walker->boundary = after;
}

void add_call_to_gap(struct collector *collector, uint32_t region, uint32_t node, int64_t time)
{
    unsigned parts = collector->graph->parts;
    if (!(parts & GRAPH_ACTIVITIES) || !time)
        return;
    uint32_t code = parts & GRAPH_ACTIVITY_PATHS ? node : region + 1;
    uint32_t activity = find_activity(collector, code, EVT_NONE, EVT_NONE);
    time_ledger_add(&collector->gap, activity, time);
}

/* Appends a ledger's times to an array of struct numbered_time, and clears it. */
#define empty_ledger_into(array, ledger)                                                                     \
    do {                                                                                                     \
        array_reserve(array, (array)->count + (ledger)->used.count);                                         \
        move_times((array)->items, &(array)->count, ledger);                                                 \
    } while (0)

static inline void move_times(struct numbered_time *times, size_t *count, struct time_ledger *ledger)
{
    for (size_t i = 0; i < ledger->used.count; i++) {
        uint32_t number = ledger->used.items[i];
        times[(*count)++] = (struct numbered_time){number, ledger->time.items[number]};
    }
    time_ledger_clear(ledger);
}

void extend_last_gap(struct collector *collector)
{
    empty_ledger_into(&collector->walker->last_gap, &collector->gap);
}

static inline void stage_last(struct collector *collector, uint32_t next)
{
    struct walker *walker = collector->walker;
    array_reserve(&collector->operations, collector->operations.count + 1);
    struct staged_operation *staged = &collector->operations.items[collector->operations.count++];
    *staged = (struct staged_operation){walker->last, walker->strand.last};
    staged->operation.next = next;
    size_t count = walker->last_gap.count;
    const struct numbered_time *times = walker->last_gap.items;
    walker->last_gap.count = 0;
    if (count == 1)
        staged->operation.before = times->number;
    if (count <= 1)
        return;
    staged->operation.flags |= OPERATION_HAS_SHARES;
    staged->operation.before = (uint32_t)collector->shares.count;
    array_reserve(&collector->shares, collector->shares.count + count);
    for (size_t i = 0; i < count; i++)
        collector->shares.items[collector->shares.count++] =
            (struct share){times[i].time, times[i].number & INT32_MAX, i + 1 == count};
}

static uint32_t next_id(struct collector *collector)
{
    struct walker *walker = collector->walker;
    if (LIKELY(walker->ids_left)) {
        walker->ids_left--;
        return walker->strand.last + 1;
    }
    struct wait_graph *graph = collector->graph;
    size_t count = min_size(FEWEST_IDS + walker->operation_count / 8, MOST_IDS);
    pthread_mutex_lock(&graph->ends->names_lock);
    uint32_t first = graph_take_numbers(graph, &graph->id_count, count);
    pthread_mutex_unlock(&graph->ends->names_lock);
    walker->ids_left = (uint32_t)count - 1;
    return first;
}

uint32_t add_operation(struct collector *collector, struct evt_span span, uint32_t node, unsigned flags)
{
    struct walker *walker = collector->walker;
    uint32_t id = next_id(collector);
    if (walker->operation_count++)
        stage_last(collector, id);
    else
        walker->strand.first = id;
    int64_t start = max_i64(span.start, walker->free_since);
    walker->last = (struct operation){
        .start = start,
        .end = span.end,
        .until = start,
        .location = collector->visit->block->location,
        .node = shared_node(collector, node),
        .previous = walker->strand.last,
        .flags = (uint16_t)(flags | (walker->openmp_depth ? OPERATION_IN_PARALLEL : 0)),
    };
    extend_last_gap(collector);
    walker->doubtful.count = 0;
    walker->free_since = span.end;
    return walker->strand.last = id;
}

static void hand_over_operations(struct collector *collector)
{
    struct wait_graph *graph = collector->graph;
    paged_prepare(&graph->operations, collector->walker->strand.last);
    pthread_mutex_lock(&graph->ends->items_lock);
    uint32_t first_share = graph_take_numbers(graph, &graph->share_count, collector->shares.count);
    for (size_t i = 0; i < collector->shares.count; i++)
        *(struct share *)paged_change(&graph->shares, first_share + i) = collector->shares.items[i];
    for (size_t i = 0; i < collector->operations.count; i++) {
        struct staged_operation *staged = &collector->operations.items[i];
        staged->operation.before += staged->operation.flags & OPERATION_HAS_SHARES ? first_share : 0;
        *graph_change(graph, staged->id) = staged->operation;
    }
    pthread_mutex_unlock(&graph->ends->items_lock);
    collector->operations.count = collector->shares.count = 0;
}

static void hand_over_ends(struct collector *collector)
{
    struct loose_ends *ends = collector->graph->ends;
    pthread_mutex_lock(&ends->lock);
    for (size_t i = 0; i < collector->ends.count; i++) {
        const struct staged_end *staged = &collector->ends.items[i];
        *(struct message_end *)pairing_add(ends->messages, collector->rank, &staged->record,
                                           &staged->message) = staged->end;
    }
    for (size_t i = 0; i < collector->members.count; i++) {
        const struct staged_member *staged = &collector->members.items[i];
        struct serial_key key = {.series = {staged->instance.group}, .number = staged->instance.sequence};
        *(struct member *)bundler_add(ends->members, &key) = staged->member;
    }
    for (size_t i = 0; i < collector->team_events.count; i++)
        *(struct team_event *)sorter_add(ends->team_events, sizeof(struct team_event)) =
            collector->team_events.items[i];
    for (size_t i = 0; i < collector->gpu.links.count; i++)
        *(struct gpu_event *)sorter_add(ends->gpu_links, sizeof(struct gpu_event)) =
            collector->gpu.links.items[i];
    for (size_t i = 0; i < collector->gpu.events.count; i++)
        *(struct gpu_event *)sorter_add(ends->gpu_events, sizeof(struct gpu_event)) =
            collector->gpu.events.items[i];
    pthread_mutex_unlock(&ends->lock);
    collector->gpu.links.count = collector->gpu.events.count = 0;
    collector->ends.count = collector->members.count = collector->team_events.count = 0;
}

static void restore_times(struct time_ledger *ledger, const struct numbered_time *times, size_t *count)
{
    for (size_t i = 0; i < *count; i++)
        time_ledger_add(ledger, times[i].number, times[i].time);
    *count = 0;
}

void resume_strand(struct collector *collector)
{
    struct walker *walker = collector->walker;
    time_ledger_prepare(&collector->stretch,
                        max_size(collector->visit->trace->regions.count + 1, collector->tree.nodes.count));
    restore_times(&collector->stretch, walker->saved_stretch.items, &walker->saved_stretch.count);
    restore_times(&collector->gap, walker->saved_gap.items, &walker->saved_gap.count);
}

void suspend_strand(struct collector *collector)
{
    empty_ledger_into(&collector->walker->saved_stretch, &collector->stretch);
    empty_ledger_into(&collector->walker->saved_gap, &collector->gap);
    hand_over_operations(collector);
    hand_over_ends(collector);
}

void end_strand(struct collector *collector)
{
    struct walker *walker = collector->walker;
    struct strand *strand = &walker->strand;
    end_stretch(collector, EVT_NONE);
    add_operation(collector, (struct evt_span){strand->span.end, strand->span.end}, 0, OPERATION_COVERED);
    stage_last(collector, 0);
    if (!strand->has_finalize) {
        strand->window.end = strand->span.end;
        strand->closing = strand->last;
    }
    struct wait_graph *graph = collector->graph;
    pthread_mutex_lock(&graph->ends->items_lock);
    for (size_t i = 0; i < walker->guessed_groups.capacity; i++) {
        const struct map_slot *slot = &walker->guessed_groups.slots[i];
        if (slot->value != MAP_ABSENT)
            tally_add(array_at(&graph->ends->guessed_counts, slot->key), slot->value);
    }
    *array_at(&graph->strands, collector->visit->block->location) = *strand;
    pthread_mutex_unlock(&graph->ends->items_lock);
}
