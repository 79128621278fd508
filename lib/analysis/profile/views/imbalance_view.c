/* How unevenly the ranks share each region. */
#include "analysis/metrics/views/metrics_views.h"
#include "base/order.h"
#include "render/plot/plot.h"

enum { NAME_COLUMN, MIN_COLUMN, MEAN_COLUMN, MAX_COLUMN };

static double gain_of(const struct flat_row *row)
{
    return row->spread->max - row->spread->mean;
}

struct imbalance {
    const struct flat_row *rows;
    struct order order;
    bool is_of_threads;
};

static void free_imbalance(void *imbalance)
{
    array_free(&((struct imbalance *)imbalance)->order);
}

static int compare_names(const void *context, uint32_t a, uint32_t b)
{
    const struct flat_row *rows = context;
    return strcmp(rows[a].name, rows[b].name);
}

static void add_columns(const struct flat_profile *flat, const struct flat_options *options,
                        struct table *table)
{
    table_add_column(table, flat_key_names[options->key], COLUMN_TEXT, 0);
    flat_add_measure_column(flat, "min", 0, table);
    flat_add_measure_column(flat, "mean", 0, table);
    flat_add_measure_column(flat, "max", 0, table);
    table_add_column(table, "imbalance", COLUMN_REAL, 0);
    flat_add_measure_column(flat, "gain", COLUMN_BAR, table);
    table_add_column(table, options->spreads_over_threads ? "threads" : "ranks", COLUMN_COUNT, 0);
    table_add_column(table, "top_ranks", COLUMN_LIST, 0);
    if (options->spreads_over_threads)
        table_add_column(table, "top_threads", COLUMN_LIST, 0);
}

static void add_top(struct table *table, const struct spread *spread, bool as_threads)
{
    uint32_t numbers[SPREAD_TOP];
    for (size_t i = 0; i < spread->top_count; i++)
        numbers[i] = as_threads ? spread->top[i].thread : spread->top[i].rank;
    if (spread->top_count)
        table_list(table, numbers, spread->top_count);
    else
        table_absent(table);
}

static void add_row(void *context, size_t index, struct table *table)
{
    const struct imbalance *imbalance = context;
    const struct ordered *order = imbalance->order.items;
    const struct flat_row *row = &imbalance->rows[order[index].index];
    if (index + ROWS_AHEAD < imbalance->order.count)
        flat_row_expect(&imbalance->rows[order[index + ROWS_AHEAD].index]);
    table_name(table, row->name);
    table_real(table, row->spread->min);
    table_real(table, row->spread->mean);
    table_real(table, row->spread->max);
    table_real(table, row->spread->max / row->spread->mean);
    table_real(table, gain_of(row));
    table_integer(table, row->spread->callers);
    add_top(table, row->spread, false);
    if (imbalance->is_of_threads)
        add_top(table, row->spread, true);
}

static void add_rows(const struct flat_profile *flat, const struct flat_options *options, struct table *table)
{
    const struct flat_row *rows = flat->rows.items;
    struct imbalance *imbalance = table_keep(table, sizeof *imbalance, free_imbalance);
    *imbalance = (struct imbalance){rows, .is_of_threads = options->spreads_over_threads};
    struct order *order = &imbalance->order;
    for (uint32_t i = 0; i < flat->rows.count; i++)
        if (rows[i].category != EVT_CLASS_SUMMARY && rows[i].spread->max > 0)
            order_add(order, order_falling_real(gain_of(&rows[i])), i);
    order_sort(order);
    order_break_ties(order, compare_names, rows);
    table_defer_rows(table, order->count, add_row, imbalance);

    if (order->count)
        table_finding(
            table,
            "The %s %s of %zu %s. Imbalance is max / mean; gain is max - mean, what even work would save.",
            flat->measures_inclusive ? "inclusive" : "exclusive", options->metric ? options->metric : "time",
            flat->spread_size, options->spreads_over_threads ? "threads" : "ranks");
    else if (flat->is_merged)
        table_remark(table,
                     "the source summed over its ranks and kept no maximum; record a profile per rank");
    else
        table_remark(table, "the trace has no calls that take time");
}

void imbalance_tabulate(const struct flat_profile *flat, const struct flat_options *options,
                        struct table *table)
{
    add_columns(flat, options, table);
    if (flat->spread_size != 1)
        add_rows(flat, options, table);
    else if (options->spreads_over_threads)
        table_remark(table, "the trace has only one thread, so there is nothing to compare");
    else
        table_remark(table, "the trace has only one rank; --by thread compares its threads");
}

bool imbalance_view(struct feed *feed, const struct view_options *options, struct table *table,
                    struct fault *fault)
{
    struct flat_options chosen;
    if (!flat_options_of(options, &chosen, fault))
        return false;
    chosen.by = BY_DEFAULT;
    chosen.spreads_over_threads = options->by == BY_THREAD;

    struct flat_profile *flat = flat_kept_by(table);
    bool done = flat_profile_of(feed, &chosen, flat, fault);
    if (done)
        imbalance_tabulate(flat, &chosen, table);
    return done;
}

void imbalance_draw(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct view_options *options = &run->options;
    size_t count = table_row_count(table);
    const char **names = memory_zeroed(count, sizeof *names);
    double *values = memory_zeroed(3 * count, sizeof *values);
    for (size_t row = 0; row < count; row++) {
        names[row] = table_cell(table, row, NAME_COLUMN)->text;
        for (size_t column = MIN_COLUMN; column <= MAX_COLUMN; column++)
            values[(column - MIN_COLUMN) * count + row] = cell_number(table_cell(table, row, column));
    }
    const struct plot_series series[] = {
        {"min", values}, {"mean", values + count}, {"max", values + 2 * count}};
    plot_bars(
        output,
        &(struct plot){
            .title = options->by == BY_THREAD ? "Imbalance between threads" : "Imbalance between ranks",
            .value = {options->metric ? options->metric : "time", table->columns.items[MAX_COLUMN].type},
            .x = {.title = table->columns.items[NAME_COLUMN].name, .count = count, .labels = names},
            .series = series,
            .series_count = COUNT_OF(series),
        });
    free(names);
    free(values);
}
