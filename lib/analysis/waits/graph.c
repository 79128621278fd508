#include "analysis/waits/build.h"

/* With these, the view that needs most takes some 480 MiB. */
enum { ITEMS_IN_MEMORY = 4 << 20, SHARES_MEMORY = 64 << 20 };

static uint32_t next_id(struct wait_graph *graph, uint32_t *count)
{
    graph->is_too_large |= *count == UINT32_MAX - 1;
    return graph->is_too_large ? 0 : ++*count;
}

uint32_t graph_add_operation(struct wait_graph *graph, const struct operation *operation)
{
    uint32_t id = next_id(graph, &graph->operation_count);
    struct strand *strand = &graph->strands.items[operation->location];
    if (strand->last)
        ((struct operation *)paged_change(&graph->operations, strand->last))->next = id;
    else
        strand->first = id;
    struct operation *added = paged_change(&graph->operations, id);
    *added = *operation;
    added->previous = strand->last;
    strand->last = id;
    return id;
}

/* For ties, in an order that does not depend on ids. */
static int compare_locations(const struct wait_graph *graph, uint32_t a, uint32_t b)
{
    return evt_compare_locations(&graph->trace->locations.items[a], &graph->trace->locations.items[b]);
}

const char *row_name(const struct evt_trace *trace, uint32_t row)
{
    return row == EVT_NONE ? "(outside calls)" : trace->rows.items[row].name;
}

/* A late receiver counts only in a call that has no other wait. */
static bool outweighs(struct wait_graph *graph, const struct operation *held, enum wait_pattern pattern,
                      const struct operation *cause)
{
    if (held->pattern == WAIT_NONE)
        return true;
    if ((pattern == WAIT_LATE_RECEIVER) != (held->pattern == WAIT_LATE_RECEIVER))
        return held->pattern == WAIT_LATE_RECEIVER;
    const struct operation *rival = graph_operation(graph, held->cause);
    if (cause->start != rival->start)
        return cause->start > rival->start;
    if (pattern != held->pattern)
        return pattern < held->pattern;
    return compare_locations(graph, cause->location, rival->location) < 0;
}

void graph_offer_wait(struct wait_graph *graph, uint32_t waiter, enum wait_pattern pattern, uint32_t cause)
{
    const struct operation *late = graph_operation(graph, cause);
    struct operation *operation = paged_change(&graph->operations, waiter);
    int64_t until = min_i64(late->start, operation->end);
    if (until <= operation->start || operation->flags & OPERATION_NEVER_WAITS ||
        !outweighs(graph, operation, pattern, late))
        return;
    operation->until = until;
    operation->cause = cause;
    operation->pattern = (uint8_t)pattern;
}

void graph_cover(struct wait_graph *graph, uint32_t id, unsigned more_flags)
{
    struct operation *operation = paged_change(&graph->operations, id);
    if (!(operation->flags & OPERATION_COVERED))
        graph->quality.paired_time += operation->end - operation->start;
    operation->flags |= (uint8_t)(OPERATION_COVERED | more_flags);
}

uint32_t graph_extend_list(struct wait_graph *graph, uint32_t list, uint32_t source)
{
    if (!(graph->parts & GRAPH_DEPENDENCIES))
        return 0;
    uint32_t id = next_id(graph, &graph->dependency_count);
    *(struct dependency *)paged_change(&graph->dependencies, id) = (struct dependency){source, list};
    return id;
}

void graph_depend(struct wait_graph *graph, uint32_t id, uint32_t source)
{
    if (!(graph->parts & GRAPH_DEPENDENCIES))
        return;
    uint32_t *list = paged_change(&graph->lists, id);
    *list = graph_extend_list(graph, *list, source);
}

void graph_depend_on_list(struct wait_graph *graph, uint32_t id, uint32_t list)
{
    if (!list)
        return;
    uint32_t *head = paged_change(&graph->lists, id);
    uint32_t own = *head;
    *head = list;
    while (own) {
        struct dependency kept = *(const struct dependency *)paged_get(&graph->dependencies, own);
        graph_depend(graph, id, kept.source);
        own = kept.next;
    }
}

void graph_start_array(struct paged *array, size_t item_size)
{
    paged_start(array, item_size, item_size * ITEMS_IN_MEMORY);
}

static void start_arrays(struct wait_graph *graph)
{
    graph_start_array(&graph->operations, sizeof(struct operation));
    graph_start_array(&graph->oldest_sends, sizeof(uint32_t));
    graph_start_array(&graph->lists, sizeof(uint32_t));
    graph_start_array(&graph->dependencies, sizeof(struct dependency));
    graph_start_array(&graph->share_ranges, sizeof(struct share_range));
    graph_start_array(&graph->useful_times, sizeof(int64_t));
    paged_start(&graph->shares, sizeof(struct share), SHARES_MEMORY);
}

bool graph_build(struct wait_graph *graph, struct feed *feed, unsigned parts, struct fault *fault)
{
    graph->trace = feed_trace(feed);
    graph->parts = parts;
    start_arrays(graph);
    struct loose_ends ends = {
        .messages = pairing_new(sizeof(struct involvement)),
        .members = bundler_new(sizeof(struct member), SORTER_USUAL_MEMORY),
        .stays = sorter_new(STAY_KEY_WORDS, SORTER_USUAL_MEMORY),
    };
    bool built = collect_operations(graph, feed, &ends, fault) && graph_ok(graph, fault) &&
                 join_barriers(graph, ends.stays, fault);
    if (built && !(graph->trace->flags & EVT_UNALIGNED))
        built = join_collectives(graph, ends.members, fault) && join_messages(graph, ends.messages, fault);
    pairing_free(ends.messages);
    bundler_free(ends.members);
    sorter_free(ends.stays);
    return built && graph_ok(graph, fault);
}

bool graph_ok(const struct wait_graph *graph, struct fault *fault)
{
    if (graph->is_too_large)
        return failf(fault,
                     "the trace has over 4 billion communication calls; cut it with evt-filter --time");
    return paged_ok(&graph->operations, fault) && paged_ok(&graph->oldest_sends, fault) &&
           paged_ok(&graph->lists, fault) && paged_ok(&graph->dependencies, fault) &&
           paged_ok(&graph->share_ranges, fault) && paged_ok(&graph->shares, fault) &&
           paged_ok(&graph->useful_times, fault);
}

void graph_free(struct wait_graph *graph)
{
    call_tree_free(&graph->tree);
    array_free(&graph->strands);
    paged_free(&graph->operations);
    paged_free(&graph->oldest_sends);
    paged_free(&graph->lists);
    paged_free(&graph->dependencies);
    paged_free(&graph->share_ranges);
    paged_free(&graph->shares);
    paged_free(&graph->useful_times);
}
