/* The time profile as a table, as stacked columns, and as shaded lines for a terminal. */
#include <math.h>

#include "analysis/metrics/views/metrics_views.h"
#include "analysis/time/time_profile.h"
#include "base/text/text.h"
#include "render/plot/plot.h"

enum { USUAL_BINS = 50, MOST_DRAWN = 10, MOST_SKETCHED = 20 };

static const char IDLE[] = "(idle)";

/* These follow the place's columns. */
enum { BIN, START, END, REGION, EXCLUSIVE, SHARE, GPU_SHARE, COLUMNS };

static const struct column columns[COLUMNS] = {
    {"bin", COLUMN_ID},
    {"start_ns", COLUMN_MOMENT},
    {"end_ns", COLUMN_MOMENT},
    {"region", COLUMN_TEXT},
    {"exclusive_ns", COLUMN_TIME},
    {"share", COLUMN_FRACTION, COLUMN_BAR | COLUMN_SPARSE},
    {"gpu_share", COLUMN_FRACTION, COLUMN_BAR | COLUMN_SPARSE},
};

static uint32_t bin_count(const struct view_options *options)
{
    return options->bins ? (uint32_t)options->bins : USUAL_BINS;
}

struct time_rows {
    struct time_profile profile;
    enum view_by by;
};

static void free_rows(void *rows)
{
    time_profile_free(&((struct time_rows *)rows)->profile);
}

static void add_row(void *context, size_t row, struct table *table)
{
    struct time_rows *rows = context;
    struct time_cell cell = time_profile_cell(&rows->profile, row);
    view_add_place(table, rows->by, &cell.place);
    table_integer(table, cell.bin);
    table_integer(table, cell.span.start);
    table_integer(table, cell.span.end);
    table_name(table, cell.name ? cell.name : IDLE);
    table_integer(table, cell.exclusive);
    table_real(table, cell.cpu_share);
    table_real(table, cell.gpu_share);
}

bool time_view(struct feed *feed, const struct view_options *options, struct table *table,
               struct fault *fault)
{
    struct time_rows *rows = table_keep(table, sizeof *rows, free_rows);
    rows->by = options->by;
    bool done = metrics_check_bins(options, fault) &&
                time_profile_of(feed, bin_count(options), options->by, &rows->profile, fault);
    view_add_place_columns(table, options->by);
    table_add_columns(table, columns, COLUMNS);
    table_defer_rows(table, rows->profile.cell_count, add_row, rows);
    if (!rows->profile.cell_count)
        metrics_explain_lack(feed, "the trace has no calls that take time", table);
    return done;
}

/* The table's shares, averaged over places, as a series for each region. It shows threads, or GPU streams if
 * there are none: the times of the two cannot be stacked on each other. */
struct chart {
    struct plot_axis x;
    bool is_of_gpus;
    ARRAY(struct plot_series) series;
    double *values;
};

struct region_total {
    const char *name;
    double share;
};

static const struct cell *cell_of(const struct table *table, size_t row, size_t column)
{
    return table_cell(table, row, table->columns.count - COLUMNS + column);
}

static size_t share_column(const struct chart *chart)
{
    return chart->is_of_gpus ? GPU_SHARE : SHARE;
}

static bool has_cpu_shares(const struct table *table)
{
    for (size_t row = 0; row < table_row_count(table); row++)
        if (cell_of(table, row, SHARE)->type != CELL_ABSENT)
            return true;
    return false;
}

static struct plot_axis time_axis(const struct table *table, const struct view_options *options)
{
    struct plot_axis axis = {.title = "time", .count = bin_count(options), .type = COLUMN_MOMENT};
    for (size_t row = 0; row < table_row_count(table); row++) {
        double start = cell_number(cell_of(table, row, START)), end = cell_number(cell_of(table, row, END));
        axis.start = row ? fmin(axis.start, start) : start;
        axis.end = row ? fmax(axis.end, end) : end;
    }
    return axis;
}

static int compare_totals(const void *left, const void *right)
{
    const struct region_total *a = left, *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->name, b->name);
}

/* Numbers the largest regions from 0. */
static struct interner rank_regions(const struct table *table, size_t column, size_t most)
{
    struct interner names = {0};
    ARRAY(struct region_total) totals = {0};
    for (size_t row = 0; row < table_row_count(table); row++) {
        const char *name = cell_of(table, row, REGION)->text;
        if (text_equals(name, IDLE))
            continue;
        uint32_t number = interner_add(&names, name, strlen(name));
        array_at(&totals, number)->name = name;
        totals.items[number].share += cell_number(cell_of(table, row, column));
    }
    interner_free(&names);
    array_sort(&totals, compare_totals);
    for (size_t i = 0; i < min_size(totals.count, most); i++)
        interner_add(&names, totals.items[i].name, strlen(totals.items[i].name));
    array_free(&totals);
    return names;
}

static size_t place_count(const struct table *table)
{
    size_t count = 1, id_columns = min_size(table->columns.count - COLUMNS, 2);
    uint64_t latest = 0;
    for (size_t row = 0; id_columns && row < table_row_count(table); row++) {
        const struct cell *ids = table_row(table, row);
        uint64_t place = map_pair((uint32_t)ids[0].integer, (uint32_t)ids[id_columns - 1].integer);
        count += row && place != latest;
        latest = place;
    }
    return count;
}

/* Regions beyond `most` become one series, and idle time comes last. */
static struct chart chart_of(const struct table *table, const struct view_options *options, size_t most)
{
    struct chart chart = {.x = time_axis(table, options), .is_of_gpus = !has_cpu_shares(table)};
    struct interner names = rank_regions(table, share_column(&chart), most);
    size_t others = names.keys.count, idle = others + 1;
    chart.values = memory_zeroed((idle + 1) * chart.x.count, sizeof *chart.values);
    array_extend(&chart.series, idle + 1);
    double places = (double)place_count(table);
    for (size_t row = 0; row < table_row_count(table); row++) {
        const char *name = cell_of(table, row, REGION)->text;
        double share = cell_number(cell_of(table, row, share_column(&chart)));
        size_t index =
            text_equals(name, IDLE) ? idle : min_size(interner_find(&names, name, strlen(name)), others);
        double *values = &chart.values[index * chart.x.count];
        values[cell_of(table, row, BIN)->integer] += share / places;
        if (share > 0)
            chart.series.items[index] = (struct plot_series){index == others ? "(other)" : name, values,
                                                             index == idle, index == others};
    }
    interner_free(&names);

    size_t used = 0;
    for (size_t i = 0; i < chart.series.count; i++)
        if (chart.series.items[i].name)
            chart.series.items[used++] = chart.series.items[i];
    chart.series.count = used;
    return chart;
}

static void free_chart(struct chart *chart)
{
    array_free(&chart->series);
    free(chart->values);
}

static struct plot_quantity quantity_of(const struct chart *chart)
{
    return (struct plot_quantity){chart->is_of_gpus ? "share of GPU streams' time" : "share of threads' time",
                                  COLUMN_FRACTION, PLOT_MEAN};
}

void time_draw(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct view_options *options = &run->options;
    struct chart chart = chart_of(table, options, MOST_DRAWN);
    plot_columns(output, &(struct plot){"Time profile", quantity_of(&chart), chart.x, chart.series.items,
                                        chart.series.count});
    free_chart(&chart);
}

void time_sketch(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct view_options *options = &run->options;
    struct chart chart = chart_of(table, options, MOST_SKETCHED);
    ARRAY(const char *) names = {0};
    ARRAY(struct plot_cell) cells = {0};
    double largest = 0;
    for (uint32_t y = 0; y < chart.series.count; y++) {
        *array_push(&names) = chart.series.items[y].name;
        for (uint32_t x = 0; x < chart.x.count; x++)
            if (chart.series.items[y].values[x] > 0)
                *array_push(&cells) = (struct plot_cell){x, y, chart.series.items[y].values[x]};
    }
    for (size_t i = 0; i < cells.count; i++)
        largest = fmax(largest, cells.items[i].value);
    output_text(output, "For the numbers, give -f csv, --sort or --top. The shades are the ");
    plot_heat_text(output, &(struct plot_heat){
                               .title = "Time profile",
                               .value = quantity_of(&chart),
                               .x = chart.x,
                               .y = {.title = "region", .count = names.count, .labels = names.items},
                               .cells = cells.items,
                               .cell_count = cells.count,
                               .dark = largest,
                           });
    array_free(&names);
    array_free(&cells);
    free_chart(&chart);
}
