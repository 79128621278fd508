/* Appends operations to a location's strand, each with the activities in the gap before it. */
#include "analysis/waits/collect/collector.h"

/* A strand takes segments in runs that grow with it, so that few are wasted and the lock is seldom needed. */
enum { MOST_SEGMENTS_AT_ONCE = 256 };

enum { SHARES_AT_ONCE = 16384, FEWEST_RECENT_ACTIVITIES = 4096 };

static uint32_t take_numbers(struct wait_graph *graph, uint32_t *counter, size_t count)
{
    pthread_mutex_lock(&graph->ends->names_lock);
    uint32_t first = graph_take_numbers(graph, counter, count);
    pthread_mutex_unlock(&graph->ends->names_lock);
    return first;
}

/* Parents come before their children in both trees, so the nodes are shared in order. */
static __attribute__((noinline)) void share_nodes_up_to(struct collector *collector, uint32_t own)
{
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
}

uint32_t shared_node(struct collector *collector, uint32_t own)
{
    if (UNLIKELY(own >= collector->shared_nodes.count))
        share_nodes_up_to(collector, own);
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

static __attribute__((noinline)) uint32_t look_up_activity(struct collector *collector, uint32_t code,
                                                           uint32_t before, uint32_t after)
{
    uint64_t key = map_pair(map_number(&collector->boundaries, map_pair(before, after)), code);
    uint32_t activity = map_get(&collector->activities, key);
    if (activity == MAP_ABSENT)
        map_put(&collector->activities, key, activity = define_activity(collector, code, before, after));
    return activity;
}

/* An unused entry of the cache holds activity 0, which is therefore always looked up. */
static inline uint32_t find_activity(struct collector *collector, uint32_t code, uint32_t before,
                                     uint32_t after)
{
    size_t place = (code + (before * 0x9e3779b1U + after * 0x85ebca77U) / 256) &
                   (collector->recent_activities.count - 1);
    struct recent_activity *recent = &collector->recent_activities.items[place];
    if (UNLIKELY(recent->code != code || recent->before != before || recent->after != after ||
                 !recent->activity))
        *recent =
            (struct recent_activity){code, before, after, look_up_activity(collector, code, before, after)};
    return recent->activity;
}

uint32_t activity_of_code(struct collector *collector, uint32_t code, uint32_t after)
{
    return find_activity(collector, code, collector->walker->boundary, after);
}

void move_stretch_to_gap(struct collector *collector, uint32_t after)
{
    struct time_ledger *stretch = &collector->stretch;
    uint32_t before = collector->walker->boundary;
    for (size_t i = 0, count = stretch->used.count; i < count; i++) {
        uint32_t code = stretch->used.items[i];
        int64_t time = stretch->time.items[code];
        stretch->time.items[code] = 0;
        time_ledger_add(&collector->gap, find_activity(collector, code, before, after), time);
    }
    stretch->used.count = 0;
}

void add_call_to_gap(struct collector *collector, uint32_t region, uint32_t node, int64_t time)
{
    unsigned parts = collector->parts;
    if (!(parts & GRAPH_ACTIVITIES) || !time)
        return;
    uint32_t code = parts & GRAPH_ACTIVITY_PATHS ? node : region + 1;
    uint32_t activity = find_activity(collector, code, EVT_NONE, EVT_NONE);
    time_ledger_add(&collector->gap, activity, time);
}

static void hand_over_shares(struct collector *collector)
{
    struct wait_graph *graph = collector->graph;
    size_t first = collector->next_share - collector->shares.count;
    if (!collector->shares.count)
        return;
    paged_prepare(&graph->shares, collector->next_share);
    pthread_mutex_lock(&graph->ends->items_lock);
    for (size_t i = 0; i < collector->shares.count; i++)
        *(struct share *)paged_change(&graph->shares, first + i) = collector->shares.items[i];
    pthread_mutex_unlock(&graph->ends->items_lock);
    collector->shares.count = 0;
}

/* Stages the activities of the gap as shares, and returns the index of the first. */
static __attribute__((noinline)) uint32_t stage_shares(struct collector *collector)
{
    const struct time_ledger *gap = &collector->gap;
    uint32_t count = (uint32_t)gap->used.count;
    if (count > collector->shares_left) {
        hand_over_shares(collector);
        collector->shares_left = (uint32_t)max_size(count, SHARES_AT_ONCE);
        collector->next_share =
            take_numbers(collector->graph, &collector->graph->share_count, collector->shares_left);
    }
    struct share *shares =
        (struct share *)array_reserve(&collector->shares, collector->shares.count + count) +
        collector->shares.count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t activity = gap->used.items[i];
        shares[i] = (struct share){gap->time.items[activity], activity & INT32_MAX, i + 1 == count};
    }
    collector->shares.count += count;
    collector->shares_left -= count;
    collector->next_share += count;
    return collector->next_share - count;
}

void end_gap(struct collector *collector)
{
    struct operation *last = &collector->walker->last;
    struct time_ledger *gap = &collector->gap;
    if (gap->used.count == 1) {
        last->before = gap->used.items[0];
    } else if (gap->used.count) {
        last->before = stage_shares(collector);
        last->flags |= OPERATION_HAS_SHARES;
    }
    time_ledger_clear(gap);
}

static inline void pack_last(struct collector *collector)
{
    struct walker *walker = collector->walker;
    void *place = (char *)&walker->segment + graph_offset(collector->graph, walker->strand.last);
    graph_pack(collector->graph, place, &walker->last);
}

static void stage_segment(struct collector *collector, uint32_t next)
{
    struct walker *walker = collector->walker;
    array_reserve(&collector->segments, collector->segments.count + 1);
    struct staged_segment *staged = &collector->segments.items[collector->segments.count++];
    staged->number = walker->strand.last / SEGMENT_OPERATIONS;
    memcpy(&staged->segment, &walker->segment, collector->graph->segments.item_size);
    staged->segment.next = next;
}

/* Stages the full segment, if there is one, and returns the first id of the next. */
static __attribute__((noinline)) uint32_t begin_segment(struct collector *collector)
{
    struct walker *walker = collector->walker;
    uint32_t id = walker->strand.last + 1;
    if (!walker->segments_left) {
        walker->segments_left = (uint32_t)min_size(1 + walker->segment_count / 16, MOST_SEGMENTS_AT_ONCE);
        id = take_numbers(collector->graph, &collector->graph->id_count,
                          (size_t)walker->segments_left * SEGMENT_OPERATIONS);
    }
    walker->segments_left--;
    if (walker->segment_count++)
        stage_segment(collector, id);
    else
        walker->strand.first = id;
    walker->segment.location = collector->visit->block->location;
    walker->segment.previous = walker->strand.last;
    return id;
}

uint32_t add_operation(struct collector *collector, struct evt_span span, uint32_t node, unsigned flags)
{
    struct walker *walker = collector->walker;
    struct operation *last = &walker->last;
    pack_last(collector);
    uint32_t id = walker->strand.last + 1;
    if (UNLIKELY(id % SEGMENT_OPERATIONS == 0 || !walker->segment_count))
        id = begin_segment(collector);
    last->start = last->until = max_i64(span.start, walker->free_since);
    last->end = walker->free_since = span.end;
    last->node = shared_node(collector, node);
    last->flags = (uint16_t)(flags | (walker->openmp_depth ? OPERATION_IN_PARALLEL : 0));
    last->pattern = WAIT_NONE;
    last->before = ACTIVITY_OUTSIDE;
    if (collector->gap.used.count)
        end_gap(collector);
    walker->doubtful.count = 0;
    return walker->strand.last = id;
}

static void hand_over_segments(struct collector *collector)
{
    struct wait_graph *graph = collector->graph;
    paged_prepare(&graph->segments, collector->walker->strand.last / SEGMENT_OPERATIONS);
    pthread_mutex_lock(&graph->ends->items_lock);
    for (size_t i = 0; i < collector->segments.count; i++) {
        const struct staged_segment *staged = &collector->segments.items[i];
        memcpy(paged_change(&graph->segments, staged->number), &staged->segment, graph->segments.item_size);
    }
    pthread_mutex_unlock(&graph->ends->items_lock);
    collector->segments.count = 0;
}

static void hand_over_ends(struct collector *collector)
{
    struct loose_ends *ends = collector->graph->ends;
    shared_pairing_end_block(ends->messages, &collector->ends, collector->rank);
    pthread_mutex_lock(&ends->lock);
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
    collector->members.count = collector->team_events.count = 0;
}

void save_times(struct saved_times *saved, const struct time_ledger *ledger)
{
    saved->count = 0;
    for (size_t i = 0; i < ledger->used.count; i++)
        *array_push(saved) =
            (struct saved_time){ledger->used.items[i], ledger->time.items[ledger->used.items[i]]};
}

void restore_times(struct time_ledger *ledger, const struct saved_times *saved)
{
    for (size_t i = 0; i < saved->count; i++)
        time_ledger_add(ledger, saved->items[i].number, saved->items[i].time);
}

void resume_strand(struct collector *collector)
{
    size_t codes = max_size(collector->visit->trace->regions.count + 1, collector->tree.nodes.count);
    time_ledger_prepare(&collector->stretch, codes);
    while (collector->parts & GRAPH_ACTIVITIES && collector->recent_activities.count < 2 * codes)
        array_extend(&collector->recent_activities,
                     max_size(2 * collector->recent_activities.count, FEWEST_RECENT_ACTIVITIES));
    restore_times(&collector->stretch, &collector->walker->saved_stretch);
    restore_times(&collector->gap, &collector->walker->saved_gap);
}

void suspend_strand(struct collector *collector)
{
    save_times(&collector->walker->saved_stretch, &collector->stretch);
    save_times(&collector->walker->saved_gap, &collector->gap);
    time_ledger_clear(&collector->stretch);
    time_ledger_clear(&collector->gap);
    hand_over_shares(collector);
    hand_over_segments(collector);
    hand_over_ends(collector);
}

void end_strand(struct collector *collector)
{
    struct walker *walker = collector->walker;
    struct strand *strand = &walker->strand;
    end_stretch(collector, EVT_NONE);
    add_operation(collector, (struct evt_span){strand->span.end, strand->span.end}, 0,
                  OPERATION_COVERED | OPERATION_IS_LAST);
    pack_last(collector);
    stage_segment(collector, 0);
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
