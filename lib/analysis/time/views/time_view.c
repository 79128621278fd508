/* The time profile as a table, as stacked columns, and as shaded lines for a terminal. */
#include <math.h>

#include "analysis/metrics/views/metrics_views.h"
#include "analysis/time/time_profile.h"
#include "base/order.h"
#include "render/plot/plot.h"

enum { USUAL_BINS = 50, MOST_DRAWN = 10, MOST_SKETCHED = 20 };

/* These follow the place's columns. */
static const struct column columns[] = {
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
    time_profile_expect_names(profile, row);
    struct time_cell cell = time_profile_cell(profile, row);
    view_add_place(table, profile->by, &cell.place);
    table_integer(table, cell.bin);
    table_integer(table, cell.span.start);
    table_integer(table, cell.span.end);
    table_name(table, time_profile_name(profile, cell.row));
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
    table_add_columns(run->table, columns, COUNT_OF(columns));
    table_defer_rows(run->table, profile->cell_count, add_row, profile);
    if (!profile->cell_count)
        view_explain_lack(run, "the trace has no calls that take time");
    return true;
}

/* A chart has a series for each region, with the cells' shares averaged over the places. It shows the
 * threads, or the GPU streams if there are no threads, because the times of the two cannot be stacked on each
 * other. */
struct chart {
    struct plot_axis x;
    bool is_of_gpus;
    ARRAY(struct plot_series) series;
    double *values;
};

static bool has_cpu_shares(struct time_profile *profile)
{
    for (size_t i = 0; i < profile->cell_count; i++)
        if (isfinite(time_profile_cell(profile, i).cpu_share))
            return true;
    return false;
}

static double share_in(const struct chart *chart, const struct time_cell *cell)
{
    double share = chart->is_of_gpus ? cell->gpu_share : cell->cpu_share;
    return isfinite(share) ? share : 0;
}

/* Slots number the rows from 0, beginning with OUTSIDE_ROW and IDLE_ROW. */
static uint32_t slot_of(uint32_t row)
{
    return row - OUTSIDE_ROW;
}

static int compare_slot_names(const void *profile, uint32_t a, uint32_t b)
{
    return strcmp(time_profile_name(profile, a + OUTSIDE_ROW), time_profile_name(profile, b + OUTSIDE_ROW));
}

/* The series of each slot. The `most` largest regions come first, then all others as one, and then idle time.
 * The caller frees the array. */
static uint8_t *choose_series(struct time_profile *profile, const struct chart *chart, uint8_t most)
{
    size_t slots = slot_of((uint32_t)profile->trace->rows.count);
    double *totals = memory_zeroed(slots, sizeof *totals);
    for (size_t i = 0; i < profile->cell_count; i++) {
        struct time_cell cell = time_profile_cell(profile, i);
        totals[slot_of(cell.row)] += share_in(chart, &cell);
    }
    struct order order = {0};
    for (uint32_t slot = 0; slot < slots; slot++)
        if (totals[slot] > 0 && slot != slot_of(IDLE_ROW))
            order_add(&order, order_falling_real(totals[slot]), slot);
    order_sort(&order);
    order_break_ties(&order, compare_slot_names, profile);
    uint8_t *series = memset(memory_resize(NULL, slots, sizeof *series), most, slots);
    for (size_t i = 0; i < min_size(order.count, most); i++)
        series[order.items[i].index] = (uint8_t)i;
    series[slot_of(IDLE_ROW)] = most + 1;
    array_free(&order);
    free(totals);
    return series;
}

static struct chart chart_of(const struct view_run *run, uint8_t most)
{
    struct time_profile *profile = run->result;
    struct chart chart = {.x = {.title = "time",
                                .count = profile->bins.count,
                                .type = COLUMN_MOMENT,
                                .start = (double)profile->bins.span.start,
                                .end = (double)profile->bins.span.end},
                          .is_of_gpus = !has_cpu_shares(profile)};
    uint8_t *series_of = choose_series(profile, &chart, most);
    size_t others = most, idle = others + 1;
    chart.values = memory_zeroed((idle + 1) * chart.x.count, sizeof *chart.values);
    array_extend(&chart.series, idle + 1);
    for (size_t i = 0; i < profile->cell_count; i++) {
        struct time_cell cell = time_profile_cell(profile, i);
        size_t index = series_of[slot_of(cell.row)];
        double *values = &chart.values[index * chart.x.count];
        values[cell.bin] += share_in(&chart, &cell) / (double)profile->places.count;
        if (share_in(&chart, &cell) > 0 && !chart.series.items[index].name) {
            const char *name = index == others ? "(other)" : time_profile_name(profile, cell.row);
            chart.series.items[index] = (struct plot_series){name, values, index == idle, index == others,
                                                             palette_find(run->options.palette, name)};
        }
    }
    free(series_of);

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
