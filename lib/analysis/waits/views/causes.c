/* The causes of waiting: by rank and region, or by rank with its lateness. */
#include "analysis/waits/causes.h"

#include "analysis/findings/parties.h"
#include "analysis/waits/views/parts.h"
#include "base/order.h"
#include "base/text/text.h"

static const struct column region_columns[] = {
    {"rank", COLUMN_ID},        {"region", COLUMN_TEXT},    {"caused_ns", COLUMN_TIME, COLUMN_BAR},
    {"share", COLUMN_FRACTION}, {"direct_ns", COLUMN_TIME}, {"indirect_ns", COLUMN_TIME, COLUMN_SPARSE},
};

static const struct column rank_columns[] = {
    {"rank", COLUMN_ID},
    {"caused_ns", COLUMN_TIME, COLUMN_BAR},
    {"share", COLUMN_FRACTION},
    {"wait_ns", COLUMN_TIME},
    {"operations", COLUMN_COUNT, COLUMN_MACHINE_ONLY},
    {"mean_lateness_ns", COLUMN_TIME},
    {"max_lateness_ns", COLUMN_TIME},
    {"differential_lateness_ns", COLUMN_TIME},
};

/* Each line of the table is a cause. A line for a whole rank holds all the waiting that it caused in
 * `direct`, and has its lateness beside it. */
struct lines {
    const struct view_options *options;
    struct activity_groups groups;
    struct wait_causes causes;
    const struct evt_trace *trace;
    struct parties parties;
    bool by_rank, has_devices;
    struct order order;
    int64_t total;
};

static void free_lines(void *context)
{
    struct lines *lines = context;
    causes_free(&lines->causes);
    parties_free(&lines->parties);
    activity_groups_free(&lines->groups);
    array_free(&lines->order);
}

static int64_t caused_by(const struct wait_cause *cause)
{
    return cause->direct + cause->indirect;
}

/* Where a rank takes part in collectives with several GPUs, each gets its own lines. */
static void keep_gpus_apart(struct lines *lines, struct wait_graph *graph)
{
    if (lines->by_rank || !parties_have_meetings(graph))
        return;
    parties_find(&lines->parties, graph);
    for (size_t i = 0; i < lines->parties.members.count; i++)
        lines->has_devices |= lines->parties.is_gpu[lines->parties.members.items[i]];
    lines->causes.party_of = lines->has_devices ? lines->parties.of : NULL;
}

/* Returns EVT_NONE unless the cause lies with one GPU among several. */
static uint32_t device_of(const struct lines *lines, const struct wait_cause *cause)
{
    return lines->has_devices && lines->parties.is_gpu[cause->party]
               ? lines->trace->locations.items[cause->party].device
               : EVT_NONE;
}

static void sum_by_rank(struct wait_causes *causes)
{
    struct wait_causes sums = {0};
    struct map row_of_rank = {0};
    for (size_t i = 0; i < causes->latenesses.count; i++) {
        map_number(&row_of_rank, causes->latenesses.items[i].rank);
        *array_push(&sums.list) = (struct wait_cause){causes->latenesses.items[i].rank};
    }
    for (size_t i = 0; i < causes->list.count; i++) {
        uint32_t row = map_get(&row_of_rank, causes->list.items[i].rank);
        if (row < sums.list.count)
            sums.list.items[row].direct += caused_by(&causes->list.items[i]);
    }
    array_free(&causes->list);
    causes->list = sums.list;
    map_free(&row_of_rank);
}

/* Sorts the lines by falling time, and then by rank, region and device. */
static void sort_lines(struct lines *lines)
{
    const struct wait_cause *causes = lines->causes.list.items;
    struct order *order = &lines->order;
    for (uint32_t i = 0; i < lines->causes.list.count; i++)
        if (lines->by_rank || caused_by(&causes[i]))
            order_add(order, device_of(lines, &causes[i]), i);
    order_sort(order);
    for (size_t i = 0; i < order->count; i++) {
        const struct wait_cause *cause = &causes[order->items[i].index];
        order->items[i].key = map_pair(cause->rank, cause->group);
    }
    order_sort(order);
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = order_falling(caused_by(&causes[order->items[i].index]));
    order_sort(order);
}

enum { ROWS_AHEAD = 8 };

static void add_row(void *context, size_t row, struct table *table)
{
    const struct lines *lines = context;
    const struct wait_cause *causes = lines->causes.list.items;
    /* The lines lie all over the list, so later ones are fetched into the cache meanwhile. */
    if (row + 2 * ROWS_AHEAD < lines->order.count) {
        __builtin_prefetch(&causes[lines->order.items[row + 2 * ROWS_AHEAD].index]);
        __builtin_prefetch(
            &lines->groups.list.items[causes[lines->order.items[row + ROWS_AHEAD].index].group]);
    }
    uint32_t index = lines->order.items[row].index;
    const struct activity_group *group = &lines->groups.list.items[causes[index].group];
    table_integer(table, causes[index].rank);
    if (!lines->by_rank)
        table_name(table, group->name);
    table_integer(table, caused_by(&causes[index]));
    table_real(table, (double)caused_by(&causes[index]) / (double)lines->total);
    if (lines->by_rank) {
        const struct lateness *lateness = &lines->causes.latenesses.items[index];
        table_integer(table, lateness->waited);
        table_integer(table, lateness->operations);
        table_real(table, (double)lateness->sum / (double)lateness->operations);
        table_integer_if(table, lateness->operations > 0, lateness->most);
        table_integer_if(table, lateness->operations > 0, lateness->differential);
    } else {
        table_integer(table, causes[index].direct);
        table_integer(table, causes[index].indirect);
        add_site(lines->options, group, table);
    }
    uint32_t device = device_of(lines, &causes[index]);
    if (lines->has_devices)
        table_integer_if(table, device != EVT_NONE, device);
}

static void tabulate(struct lines *lines, struct table *table)
{
    if (lines->by_rank)
        sum_by_rank(&lines->causes);
    if (!lines->causes.list.count)
        return;
    sort_lines(lines);
    for (size_t i = 0; i < lines->causes.list.count; i++)
        lines->total += caused_by(&lines->causes.list.items[i]);
    table_defer_rows(table, lines->order.count, add_row, lines);
    if (!lines->total)
        return;
    const struct wait_cause *worst = &lines->causes.list.items[lines->order.items[0].index];
    const struct activity_group *group = &lines->groups.list.items[worst->group];
    char *where = group_in_words(group);
    char *what = lines->by_rank                               ? memory_printf("%s", "")
                 : strcmp(group->name, BEFORE_RECORDING) == 0 ? memory_printf("'s late start")
                                                              : memory_printf("'s excess time in %s", where);
    uint32_t device = device_of(lines, worst);
    char *who = device == EVT_NONE ? memory_printf("Rank %u", worst->rank)
                                   : memory_printf("On rank %u, GPU %u", worst->rank, device);
    table_finding(table, "%s%s caused %s of waiting, %.0f%% of it all.", who, what,
                  text_duration((double)caused_by(worst)).text,
                  100 * (double)caused_by(worst) / (double)lines->total);
    free(who);
    free(what);
    free(where);
}

bool plan_causes(struct view_run *run, struct fault *fault)
{
    if (run->options.by != BY_DEFAULT && run->options.by != BY_RANK)
        return fail_usage(fault, "causes are summed by rank, not by thread or device");
    if (run->options.by == BY_RANK && groups_by_site(&run->options))
        return fail_usage(fault,
                          "--by rank gives one row for each rank; leave it out to see the ranks' sites");
    return plan_graph(run, CAUSES_NEED, fault);
}

bool list_causes(struct view_run *run, struct fault *fault)
{
    struct wait_graph *graph = run->result;
    struct table *table = run->table;
    bool by_rank = run->options.by == BY_RANK;
    table_add_columns(table, by_rank ? rank_columns : region_columns,
                      by_rank ? COUNT_OF(rank_columns) : COUNT_OF(region_columns));
    add_site_column(&run->options, table);
    struct lines *lines = table_keep(table, sizeof *lines, free_lines);
    *lines = (struct lines){.options = &run->options, .trace = graph->trace, .by_rank = by_rank};
    keep_gpus_apart(lines, graph);
    if (lines->has_devices)
        table_add_column(table, "device", COLUMN_ID, 0);
    activities_group(&graph->activities, graph->trace, groups_by_site(&run->options), &lines->groups);
    if (!causes_find(graph, &lines->groups, &lines->causes, fault) ||
        (by_rank && !lateness_find(graph, &lines->causes, fault)))
        return false;
    if (quality_has_pairs(&graph->quality))
        tabulate(lines, table);
    waits_describe_basis(graph->trace, &graph->quality, table);
    return true;
}
