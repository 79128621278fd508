/* How unevenly the ranks share each region's work. */
#include <math.h>

#include "analysis/profile/views/profile_views.h"
#include "analysis/profile/waiting.h"
#include "base/order.h"
#include "base/text/text.h"
#include "engine/call_site.h"
#include "render/plot/plot.h"

struct imbalance {
    const struct flat_profile *flat;
    struct order order;
};

/* The ranks that wait longest are the victims of imbalance, and evening out their waiting would gain
 * nothing. */
static bool is_work(const struct flat_profile *flat, const struct flat_row *row)
{
    return !flat->measures_time || activity_of(row->name, row->category) == ACTIVITY_WORK;
}

static double gain_of(const struct spread *spread)
{
    return spread->max - spread->mean;
}

static const char *members_of(const struct flat_profile *flat)
{
    static const char *const names[] = {[BY_DEFAULT] = "ranks",
                                        [BY_RANK] = "ranks",
                                        [BY_THREAD] = "threads",
                                        [BY_DEVICE] = "devices",
                                        [BY_HOST] = "hosts"};
    return names[flat->options.spread_by];
}

/* Ranks can do equal work between different calls, so time outside calls is compared as a whole. For that
 * row, this finds the site at which the slowest rank has most of its excess. */
static const char *site_of(const struct flat_profile *flat, const struct flat_row *row,
                           const struct spread *whole)
{
    if (!flat->options.adds_outside_sites || !whole->culprit_count || !text_equals(row->name, OUTSIDE_CALLS))
        return row->site;
    const char *worst = NULL;
    double most = 0;
    for (const struct flat_row *part = flat->rows.items; part < flat->rows.items + flat->rows.count; part++) {
        struct spread spread = part->site ? flat_spread_of(flat, part) : (struct spread){0};
        for (size_t i = 0; i < spread.culprit_count; i++) {
            if (spread.top[i] == whole->top[0] && (!worst || gain_of(&spread) > most)) {
                worst = part->site;
                most = gain_of(&spread);
            }
        }
    }
    return worst;
}

static void free_imbalance(void *imbalance)
{
    array_free(&((struct imbalance *)imbalance)->order);
}

static int compare_names(const void *context, uint32_t a, uint32_t b)
{
    const struct flat_row *rows = context;
    return compare_names_and_sites(rows[a].name, rows[a].site, rows[b].name, rows[b].site);
}

static void add_columns(const struct flat_profile *flat, struct table *table)
{
    enum view_by by = flat->options.spread_by;
    flat_add_name_columns(flat, table);
    flat_add_measure_column(flat, "min", 0, table);
    flat_add_measure_column(flat, "mean", 0, table);
    flat_add_measure_column(flat, "max", 0, table);
    table_add_column(table, "imbalance", COLUMN_REAL, 0);
    flat_add_measure_column(flat, "gain", COLUMN_BAR, table);
    table_add_column(table, members_of(flat), COLUMN_COUNT, 0);
    if (by == BY_HOST) {
        table_add_column(table, "top_host", COLUMN_TEXT, 0);
    } else {
        table_add_column(table, "top_ranks", COLUMN_LIST, by == BY_DEFAULT ? COLUMN_MACHINE_ONLY : 0);
        table_add_column(table,
                         by == BY_DEFAULT  ? "culprits"
                         : by == BY_THREAD ? "top_threads"
                                           : "top_devices",
                         COLUMN_LIST, 0);
    }
    if (flat->options.key == FLAT_REGION)
        table_add_column(table, "site", COLUMN_TEXT, COLUMN_SPARSE);
}

static void add_top(struct table *table, const struct spread *spread, size_t count, enum view_by by)
{
    uint32_t numbers[SPREAD_TOP];
    for (size_t i = 0; i < count; i++)
        numbers[i] = by == BY_THREAD   ? spread->top[i]->thread
                     : by == BY_DEVICE ? spread->top[i]->device
                                       : spread->top[i]->rank;
    if (count && (by != BY_DEVICE || numbers[0] != EVT_NONE))
        table_list(table, numbers, count);
    else
        table_absent(table);
}

static void add_row(void *context, size_t index, struct table *table)
{
    const struct imbalance *imbalance = context;
    const struct flat_profile *flat = imbalance->flat;
    const struct flat_row *row = &flat->rows.items[imbalance->order.items[index].index];
    if (index + FLAT_ROWS_AHEAD < imbalance->order.count)
        flat_expect_row(flat, imbalance->order.items[index + FLAT_ROWS_AHEAD].index);
    struct spread spread = flat_spread_of(flat, row);
    enum view_by by = flat->options.spread_by;
    bool blames = is_work(flat, row);
    size_t top_count = blames ? spread.top_count : 0;
    table_name(table, row->name);
    if (flat->options.key == FLAT_SITE)
        table_text(table, row->site);
    table_real(table, spread.min);
    table_real(table, spread.mean);
    table_real(table, spread.max);
    table_real(table, spread.max / spread.mean);
    table_real(table, blames ? gain_of(&spread) : NAN);
    table_integer(table, spread.callers);
    if (by == BY_HOST) {
        table_text(table, top_count ? spread.top[0]->name : NULL);
    } else {
        add_top(table, &spread, top_count, BY_RANK);
        add_top(table, &spread, by == BY_DEFAULT ? min_size(top_count, spread.culprit_count) : top_count, by);
    }
    if (flat->options.key == FLAT_REGION)
        table_text(table, site_of(flat, row, &spread));
}

static void add_rows(const struct flat_profile *flat, struct table *table)
{
    const struct flat_row *rows = flat->rows.items;
    struct imbalance *imbalance = table_keep(table, sizeof *imbalance, free_imbalance);
    imbalance->flat = flat;
    struct order *order = &imbalance->order;
    bool has_waiting = false;
    for (uint32_t i = 0; i < flat->rows.count; i++) {
        const struct flat_row *row = &rows[i];
        flat_expect_row(flat, i + FLAT_ROWS_AHEAD);
        struct spread spread = flat_spread_of(flat, row);
        if (row->category == EVT_CLASS_SUMMARY || !(spread.max > 0) ||
            (flat->options.adds_outside_sites && row->site))
            continue;
        has_waiting |= !is_work(flat, row);
        order_add(order, order_falling_real(is_work(flat, row) ? gain_of(&spread) : -1 / spread.max), i);
    }
    order_sort(order);
    order_break_ties(order, compare_names, rows);
    table_defer_rows(table, order->count, add_row, imbalance);

    if (order->count)
        table_finding(table,
                      "This compares the %s %s of %zu %s. Imbalance is max / mean. Gain is max - mean, which "
                      "is what even work would save.",
                      flat->measures_inclusive ? "inclusive" : "exclusive",
                      flat->options.metric ? flat->options.metric : "time", flat->spread_size,
                      members_of(flat));
    else if (flat->is_merged)
        table_remark(table,
                     "the source summed over its ranks and kept no maximum; record a profile per rank");
    else
        table_remark(table, "the trace has no calls that take time");
    if (flat->options.spread_by == BY_HOST)
        table_finding(table, "A host's value is the mean of its ranks.");
    if (has_waiting)
        table_finding(table,
                      "Calls that wait for others come last and have no gain; evt-waits finds their causes.");
}

void imbalance_tabulate(const struct flat_profile *flat, struct table *table)
{
    add_columns(flat, table);
    if (flat->spread_size == 1 && flat->options.spread_by == BY_DEFAULT)
        table_remark(table, "the trace has only one rank; --by thread compares its threads");
    else if (flat->spread_size == 1)
        table_remark(table, "the trace has too few %s to compare", members_of(flat));
    else if (flat->trace_flags & EVT_UNRELATED_RANKS && flat->spans_ranks)
        table_remark(
            table,
            "the trace does not say that its processes are ranks that share work, so none are compared; "
            "evt-metrics --by rank shows each");
    else
        add_rows(flat, table);
}

bool imbalance_plan(struct view_run *run, struct fault *fault)
{
    struct flat_options options;
    if (!flat_options_of(run, &options, fault))
        return false;
    options.spread_by = options.by == BY_RANK ? BY_DEFAULT : options.by;
    options.by = BY_DEFAULT;
    options.spreads = SPREADS_WITH_TOP_RANKS;
    options.adds_outside_sites = options.key == FLAT_REGION;
    return flat_plan_with(run, &options);
}

bool imbalance_list(struct view_run *run, struct fault *fault)
{
    (void)fault;
    imbalance_tabulate(run->result, run->table);
    return true;
}

void imbalance_draw(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct flat_profile *flat = run->result;
    size_t count = table_row_count(table);
    size_t min_column = flat->options.key == FLAT_SITE ? 2 : 1; /* the mean and the maximum follow */
    char **names = memory_zeroed(count, sizeof *names);
    double *values = memory_zeroed(3 * count, sizeof *values);
    for (size_t row = 0; row < count; row++) {
        const struct cell *cells = table_row(table, row);
        names[row] = name_with_site(cells[0].text, cells[1].type == CELL_TEXT ? cells[1].text : NULL);
        for (size_t i = 0; i < 3; i++)
            values[i * count + row] = cell_number(&cells[min_column + i]);
    }
    const struct plot_series series[] = {
        {"min", values}, {"mean", values + count}, {"max", values + 2 * count}};
    char *title = memory_printf("Imbalance between %s", members_of(flat));
    plot_bars(output, &(struct plot){
                          .title = title,
                          .value = {flat->options.metric ? flat->options.metric : "time",
                                    table->columns.items[min_column].type},
                          .x = {.title = table->columns.items[0].name,
                                .count = count,
                                .labels = (const char *const *)names},
                          .series = series,
                          .series_count = COUNT_OF(series),
                      });
    for (size_t row = 0; row < count; row++)
        free(names[row]);
    free(title);
    free(names);
    free(values);
}
