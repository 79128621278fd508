/* The time profile as a table, as stacked columns, and as shaded lines for a terminal. */
#include <math.h>

#include "analysis/metrics/views/metrics_views.h"
#include "analysis/time/time_profile.h"
#include "base/text/text.h"
#include "render/plot/plot.h"

enum { USUAL_BINS = 50, MOST_DRAWN = 10, MOST_SKETCHED = 20 };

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

static void add_row(void *context, size_t row, struct table *table)
{
    struct time_profile *profile = context;
    struct time_cell cell = time_profile_cell(profile, row);
    view_add_place(table, profile->by, &cell.place);
    table_integer(table, cell.bin);
    table_integer(table, cell.span.start);
    table_integer(table, cell.span.end);
    table_name(table, cell.name);
    table_integer(table, cell.exclusive);
    table_real(table, cell.cpu_share);
    table_real(table, cell.gpu_share);
}

bool time_plan(struct view_run *run, struct fault *fault)
{
    struct time_profile *profile = view_keep(run, sizeof *profile, time_profile_free);
    *profile = (struct time_profile){{run->trace->span, bin_count(&run->options)}, run->options.by};
    return view_check_bins(&run->options, fault) && view_add_pass(run, time_profile_pass(profile));
}

bool time_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    struct time_profile *profile = run->result;
    view_add_place_columns(run->table, profile->by);
    table_add_columns(run->table, columns, COLUMNS);
    table_defer_rows(run->table, profile->cell_count, add_row, profile);
    if (!profile->cell_count)
        view_explain_lack(run, "the trace has no calls that take time");
    return true;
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
        if (text_equals(name, IDLE_TIME))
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

/* Regions beyond `most` become one series, and idle time comes last. */
static struct chart chart_of(const struct view_run *run, size_t most)
{
    const struct table *table = run->table;
    const struct time_profile *profile = run->result;
    struct chart chart = {.x = {.title = "time",
                                .count = profile->bins.count,
                                .type = COLUMN_MOMENT,
                                .start = (double)profile->bins.span.start,
                                .end = (double)profile->bins.span.end},
                          .is_of_gpus = !has_cpu_shares(table)};
    struct interner names = rank_regions(table, share_column(&chart), most);
    size_t others = names.keys.count, idle = others + 1;
    chart.values = memory_zeroed((idle + 1) * chart.x.count, sizeof *chart.values);
    array_extend(&chart.series, idle + 1);
    double places = (double)profile->places.count;
    for (size_t row = 0; row < table_row_count(table); row++) {
        const char *name = cell_of(table, row, REGION)->text;
        double share = cell_number(cell_of(table, row, share_column(&chart)));
        size_t index =
            text_equals(name, IDLE_TIME) ? idle : min_size(interner_find(&names, name, strlen(name)), others);
        double *values = &chart.values[index * chart.x.count];
        values[cell_of(table, row, BIN)->integer] += share / places;
        if (share > 0)
            chart.series.items[index] =
                (struct plot_series){index == others ? "(other)" : name, values, index == idle,
                                     index == others, palette_find(run->options.palette, name)};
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
    struct chart chart = chart_of(run, MOST_DRAWN);
    plot_columns(output, &(struct plot){"Time profile", quantity_of(&chart), chart.x, chart.series.items,
                                        chart.series.count});
    free_chart(&chart);
}

void time_sketch(const struct view_run *run, struct output *output)
{
    struct chart chart = chart_of(run, MOST_SKETCHED);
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
