#include "analysis/profile/views/diff_report.h"

#include <math.h>

#include "base/order.h"
#include "base/text/text.h"
#include "render/plot/scale.h"

enum { MAX_NAMED_GROWTHS = 20 };

static double value_in(const struct comparison *comparison, size_t run, uint32_t entry)
{
    return comparison->runs.items[run].values.items[entry].value;
}

static int compare_names(const void *context, uint32_t a, uint32_t b)
{
    const char *const *names = context;
    int order = strcmp(names[a], names[b]);
    return order ? order : COMPARE(a, b);
}

/* By the difference between a run and the base, or by the sum over all runs if that run is the base itself.
 */
static struct order rank_entries(const struct comparison *comparison, size_t run)
{
    struct order ranked = {0};
    for (uint32_t entry = 0; entry < comparison->entries.count; entry++) {
        double weight = fabs(value_in(comparison, run, entry) - value_in(comparison, 0, entry));
        for (size_t each = 0; !run && each < comparison->runs.count; each++)
            weight += value_in(comparison, each, entry);
        order_add(&ranked, order_falling_real(weight), entry);
    }
    order_sort(&ranked);
    order_break_ties(&ranked, compare_names, comparison->entries.items);
    return ranked;
}

/* What the rows of a table are made from. */
struct compared_rows {
    const struct comparison *comparison;
    struct order ranked;
    bool is_weak;
};

static void free_rows(void *rows)
{
    array_free(&((struct compared_rows *)rows)->ranked);
}

static enum column_type type_of(const struct comparison *comparison)
{
    return comparison->measures_time ? COLUMN_TIME : COLUMN_COUNT;
}

static struct number_text shown(const struct comparison *comparison, double value)
{
    return readable(value, type_of(comparison));
}

static void add_value_column(const struct comparison *comparison, struct table *table, const char *name,
                             unsigned flags)
{
    char *whole = memory_printf("%s%s", name, comparison->measures_time ? "_ns" : "");
    table_add_column(table, whole, type_of(comparison), flags);
    free(whole);
}

/* For the caller to free. */
static char *measure_of(const struct comparison *comparison)
{
    return memory_printf("%s %s per rank", comparison->inclusive ? "inclusive" : "exclusive",
                         comparison->measures_time ? "time" : comparison->metric);
}

static char *label_of(const struct compared_run *run)
{
    return memory_printf("%s (%zu rank%s)", run->name, run->ranks, run->ranks == 1 ? "" : "s");
}

static void describe_measure(const struct comparison *comparison, struct table *table)
{
    char *measure = measure_of(comparison);
    table_finding(table, "Values are the mean %s.", measure);
    free(measure);
}

static void describe_pair(const struct comparison *comparison, struct table *table)
{
    for (size_t i = 0; i < 2; i++) {
        const struct compared_run *run = &comparison->runs.items[i];
        char *label = label_of(run);
        table_finding(table, "%s %s, run time %s, total %s.", i ? "New: " : "Base:", label,
                      text_duration(run->elapsed).text, shown(comparison, run->total).text);
        free(label);
    }
    describe_measure(comparison, table);
}

static void add_pair_row(void *context, size_t row, struct table *table)
{
    const struct compared_rows *rows = context;
    const struct compared_run *runs = rows->comparison->runs.items;
    uint32_t entry = rows->ranked.items[row].index;
    struct compared_value base = runs[0].values.items[entry], later = runs[1].values.items[entry];
    double difference = later.value - base.value;
    table_name(table, rows->comparison->entries.items[entry]);
    table_real(table, base.value);
    table_real(table, later.value);
    table_real(table, difference);
    table_real(table, later.value / base.value);
    table_real(table, difference / base.value);
    table_real(table, base.calls);
    table_real(table, later.calls);
}

void diff_tabulate_pair(const struct comparison *comparison, struct table *table)
{
    static const struct column columns[] = {{"ratio", COLUMN_REAL},
                                            {"change", COLUMN_FRACTION},
                                            {"base_calls", COLUMN_COUNT, COLUMN_SPARSE},
                                            {"new_calls", COLUMN_COUNT, COLUMN_SPARSE}};
    table_add_column(table, comparison->by_path ? "path" : "region", COLUMN_TEXT, 0);
    add_value_column(comparison, table, "base", 0);
    add_value_column(comparison, table, "new", 0);
    add_value_column(comparison, table, "difference", 0);
    table_add_columns(table, columns, COUNT_OF(columns));

    struct compared_rows *rows = table_keep(table, sizeof *rows, free_rows);
    *rows = (struct compared_rows){comparison, rank_entries(comparison, 1)};
    table_defer_rows(table, comparison->entries.count, add_pair_row, rows);
    describe_pair(comparison, table);
}

/* EVT_NONE stands for the whole run. */
static struct compared_value run_value(const struct comparison *comparison, const struct compared_run *run,
                                       uint32_t entry)
{
    if (entry != EVT_NONE)
        return run->values.items[entry];
    return (struct compared_value){comparison->measures_time ? run->elapsed : run->total, NAN};
}

/* A row for each run: of the whole, and then of each entry. */
static void add_run_row(void *context, size_t row, struct table *table)
{
    const struct compared_rows *rows = context;
    const struct comparison *comparison = rows->comparison;
    const struct compared_run *first = comparison->runs.items, *run = first + row % comparison->runs.count;
    size_t group = row / comparison->runs.count;
    uint32_t entry = group ? rows->ranked.items[group - 1].index : EVT_NONE;
    struct compared_value base = run_value(comparison, first, entry), own = run_value(comparison, run, entry);
    double speedup = base.value > 0 ? base.value / own.value : NAN;
    table_name(table, group ? comparison->entries.items[entry] : "(whole run)");
    table_name(table, run->name);
    table_integer(table, (int64_t)run->ranks);
    table_real(table, own.value);
    table_real(table, speedup);
    table_real(table, rows->is_weak ? speedup : speedup * (double)first->ranks / (double)run->ranks);
    table_real(table, own.calls);
}

void diff_tabulate_runs(const struct comparison *comparison, bool is_weak, struct table *table)
{
    static const struct column columns[] = {
        {"speedup", COLUMN_REAL}, {"efficiency", COLUMN_FRACTION}, {"calls", COLUMN_COUNT, COLUMN_SPARSE}};
    table_add_column(table, comparison->by_path ? "path" : "region", COLUMN_TEXT, 0);
    table_add_column(table, "run", COLUMN_TEXT, 0);
    table_add_column(table, "ranks", COLUMN_COUNT, 0);
    add_value_column(comparison, table, comparison->measures_time ? "time" : "value", COLUMN_BAR);
    table_add_columns(table, columns, COUNT_OF(columns));

    struct compared_rows *rows = table_keep(table, sizeof *rows, free_rows);
    *rows = (struct compared_rows){comparison, rank_entries(comparison, 0), is_weak};
    table_defer_rows(table, (1 + comparison->entries.count) * comparison->runs.count, add_run_row, rows);
    describe_measure(comparison, table);
    table_finding(table, "Efficiency is for %s scaling from the first run.", is_weak ? "weak" : "strong");
}

/* The slots are the entries and the series the runs, or the other way round. */
static void draw(const struct comparison *comparison, bool slots_are_runs, struct output *output)
{
    size_t runs = comparison->runs.count;
    size_t entries = comparison->entries.count;
    struct order ranked = rank_entries(comparison, !slots_are_runs);
    char **run_names = memory_zeroed(runs, sizeof *run_names);
    const char **entry_names = memory_zeroed(entries, sizeof *entry_names);
    double *values = memory_zeroed(runs * entries, sizeof *values);
    for (size_t run = 0; run < runs; run++) {
        run_names[run] = label_of(&comparison->runs.items[run]);
        for (size_t i = 0; i < entries; i++) {
            entry_names[i] = comparison->entries.items[ranked.items[i].index];
            values[slots_are_runs ? i * runs + run : run * entries + i] =
                value_in(comparison, run, ranked.items[i].index);
        }
    }
    char *measure = measure_of(comparison);
    struct plot plot = {.title = slots_are_runs ? "Runs compared" : "The largest differences",
                        .value = {measure, type_of(comparison), PLOT_MEAN},
                        .x = {.count = slots_are_runs ? runs : entries,
                              .labels = slots_are_runs ? (const char *const *)run_names : entry_names},
                        .series_count = slots_are_runs ? entries : runs};
    struct plot_series *series = memory_zeroed(plot.series_count, sizeof *series);
    for (size_t i = 0; i < plot.series_count; i++)
        series[i] =
            (struct plot_series){slots_are_runs ? entry_names[i] : run_names[i], values + i * plot.x.count};
    plot.series = series;
    (slots_are_runs ? plot_columns : plot_bars)(output, &plot);
    for (size_t run = 0; run < runs; run++)
        free(run_names[run]);
    void *owned[] = {ranked.items, run_names, entry_names, values, measure, series};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

void diff_draw_pair(const struct comparison *comparison, struct output *output)
{
    draw(comparison, false, output);
}

void diff_draw_runs(const struct comparison *comparison, struct output *output)
{
    draw(comparison, true, output);
}

static void remark_one(const struct comparison *comparison, size_t run, const char *what, double base,
                       double value, struct table *table)
{
    const char *name = comparison->runs.items[run].name;
    if (base > 0)
        table_remark(table, "%s: %s grew by %.1f%%, from %s to %s", name, what, 100 * (value - base) / base,
                     shown(comparison, base).text, shown(comparison, value).text);
    else
        table_remark(table, "%s: %s is new, with %s", name, what, shown(comparison, value).text);
}

static bool remark_run(const struct comparison *comparison, const struct growth_limit *limit, size_t run,
                       struct table *table)
{
    struct order ranked = rank_entries(comparison, run);
    size_t grown = 0;
    for (size_t i = 0; i < comparison->entries.count; i++) {
        uint32_t entry = ranked.items[i].index;
        double base = value_in(comparison, 0, entry), value = value_in(comparison, run, entry);
        if (comparison_is_over(comparison, limit, base, value) && grown++ < MAX_NAMED_GROWTHS)
            remark_one(comparison, run, comparison->entries.items[entry], base, value, table);
    }
    array_free(&ranked);
    const struct compared_run *runs = comparison->runs.items;
    if (grown > MAX_NAMED_GROWTHS)
        table_remark(table, "%s: and %zu more", runs[run].name, grown - MAX_NAMED_GROWTHS);
    bool total_grew = comparison_is_over(comparison, limit, runs[0].total, runs[run].total);
    if (total_grew)
        remark_one(comparison, run, "the total", runs[0].total, runs[run].total, table);
    return grown || total_grew;
}

bool diff_remark_growth(const struct comparison *comparison, const struct growth_limit *limit,
                        struct table *table)
{
    bool has_grown = false;
    for (size_t run = 1; run < comparison->runs.count; run++)
        has_grown |= remark_run(comparison, limit, run, table);
    return has_grown;
}
