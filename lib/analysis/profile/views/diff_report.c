#include "analysis/profile/views/diff_report.h"

#include <math.h>

#include "analysis/profile/labels.h"
#include "base/order.h"
#include "base/text/text.h"
#include "render/plot/scale.h"

enum { MAX_NAMED_GROWTHS = 20 };

static double value_in(const struct comparison *comparison, size_t run, uint32_t entry)
{
    return comparison->runs.items[run].values.items[entry].value;
}

static int compare_names(const void *context, uint32_t first, uint32_t second)
{
    const struct compared_entry *entries = context, *a = &entries[first], *b = &entries[second];
    int order = compare_names_and_sites(a->name, a->site, b->name, b->site);
    return order ? order : COMPARE(first, second);
}

/* Orders the entries by how much a run differs from the base. If that run is the base itself, they are
 * ordered by their sum over all runs. */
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
    const struct diff *diff;
    /* The number of rows before the entries: the run time, and with a gate also the total. */
    size_t first_entry;
    struct order ranked;
};

static void free_rows(void *rows)
{
    array_free(&((struct compared_rows *)rows)->ranked);
}

static uint32_t entry_at(const struct compared_rows *rows, size_t index)
{
    if (index < rows->first_entry)
        return index ? GATE_TOTAL : GATE_RUN_TIME;
    return rows->ranked.items[index - rows->first_entry].index;
}

static struct compared_entry entry_named(const struct comparison *comparison, uint32_t entry)
{
    if (entry < comparison->entries.count)
        return comparison->entries.items[entry];
    return (struct compared_entry){.name = entry == GATE_RUN_TIME ? "(whole run)" : "(total)"};
}

/* The entry's name with its site. The caller frees it. */
static char *title_of(const struct comparison *comparison, uint32_t index)
{
    struct compared_entry entry = entry_named(comparison, index);
    return name_with_site(entry.name, entry.site);
}

static void add_name_columns(const struct comparison *comparison, struct table *table)
{
    table_add_column(table, comparison->by == COMPARE_PATHS ? "path" : "region", COLUMN_TEXT, 0);
    if (comparison->by == COMPARE_SITES)
        table_add_column(table, "site", COLUMN_TEXT, COLUMN_SPARSE);
}

static void add_name(const struct comparison *comparison, uint32_t entry, struct table *table)
{
    table_name(table, entry_named(comparison, entry).name);
    if (comparison->by == COMPARE_SITES)
        table_text(table, entry_named(comparison, entry).site);
}

static enum column_type type_of(const struct comparison *comparison)
{
    return comparison->measures_time ? COLUMN_TIME : COLUMN_COUNT;
}

static struct number_text shown(const struct comparison *comparison, double value)
{
    return readable(value, type_of(comparison));
}

static void add_verdict_columns(const struct diff *diff, struct table *table)
{
    if (!diff->gate)
        return;
    table_add_measure_column(table, "limit", type_of(&diff->comparison), 0);
    table_add_column(table, "verdict", COLUMN_TEXT, COLUMN_STAYS);
}

static void add_verdict(const struct diff *diff, const struct compared_run *run, uint32_t entry,
                        struct table *table)
{
    if (!diff->gate)
        return;
    struct judgement judgement = gate_judge(diff->gate, &diff->comparison, run, entry);
    table_real(table, judgement.limit);
    table_text(table, run == diff->comparison.runs.items ? NULL : verdict_names[judgement.verdict]);
}

static void remark_failure(const struct comparison *comparison, const struct compared_run *run,
                           uint32_t entry, struct table *table)
{
    double base = gate_value(comparison, comparison->runs.items, entry).value;
    double value = gate_value(comparison, run, entry).value;
    char *title = title_of(comparison, entry);
    const char *what = entry == GATE_RUN_TIME ? "the run time" : entry == GATE_TOTAL ? "the total" : title;
    if (base > 0)
        table_remark(table, "%s: %s grew by %.1f%%, from %s to %s", run->name, what,
                     100 * (value - base) / base, shown(comparison, base).text,
                     shown(comparison, value).text);
    else
        table_remark(table, "%s: %s is new, with %s", run->name, what, shown(comparison, value).text);
    free(title);
}

static void judge_run(struct diff *diff, size_t index, struct table *table)
{
    const struct comparison *comparison = &diff->comparison;
    const struct compared_run *base = comparison->runs.items, *run = &base[index];
    struct compared_rows rows = {diff, 2, rank_entries(comparison, index)};
    size_t failures = 0;
    for (size_t i = 0; i < rows.first_entry + comparison->entries.count; i++)
        if (gate_judge(diff->gate, comparison, run, entry_at(&rows, i)).verdict == VERDICT_FAIL &&
            failures++ < MAX_NAMED_GROWTHS)
            remark_failure(comparison, run, entry_at(&rows, i), table);
    free_rows(&rows);
    if (failures > MAX_NAMED_GROWTHS)
        table_remark(table, "%s: the limits are also exceeded in %zu more of its rows", run->name,
                     failures - MAX_NAMED_GROWTHS);
    if (comparison->measures_time && run->has_run_time != base->has_run_time)
        table_remark(
            table,
            "%s does not keep its run time, so only regions were judged; make it again with evt-cct -f evt",
            run->has_run_time ? base->name : run->name);
    diff->has_failed |= failures > 0;
}

static void judge_runs(struct diff *diff, struct table *table)
{
    if (!diff->gate)
        return;
    for (size_t run = 1; run < diff->comparison.runs.count; run++)
        judge_run(diff, run, table);
    if (diff->comparison.noise.count)
        table_finding(table, "The limits allow for the spread of %zu equal runs.",
                      diff->comparison.noise.count + 1);
    table_finding(table, "The total leaves out waiting, MPI_Init and MPI_Finalize.");
}

/* Says in words what the values are. The caller frees the text. */
static char *measure_of(const struct comparison *comparison)
{
    if (comparison->by == COMPARE_STEPS)
        return memory_printf("time per step and rank");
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
        if (comparison->by == COMPARE_STEPS)
            table_finding(table, "%s %s takes %s per step.", i ? "New: " : "Base:", label,
                          text_duration(run->run_time).text);
        else
            table_finding(table, "%s %s runs for %s, and its regions add up to %s.",
                          i ? "New: " : "Base:", label, text_duration(run->run_time).text,
                          shown(comparison, run->total).text);
        free(label);
    }
    describe_measure(comparison, table);
}

static void add_pair_row(void *context, size_t row, struct table *table)
{
    const struct compared_rows *rows = context;
    const struct comparison *comparison = &rows->diff->comparison;
    const struct compared_run *runs = comparison->runs.items;
    uint32_t entry = entry_at(rows, row);
    struct compared_value base = gate_value(comparison, &runs[0], entry),
                          later = gate_value(comparison, &runs[1], entry);
    double difference = later.value - base.value;
    add_name(comparison, entry, table);
    table_real(table, base.value);
    table_real(table, later.value);
    table_real(table, difference);
    table_real(table, later.value / base.value);
    table_real(table, difference / base.value);
    table_real(table, base.calls);
    table_real(table, later.calls);
    add_verdict(rows->diff, &runs[1], entry, table);
}

static bool list_pair(struct view_run *run, struct fault *fault)
{
    (void)fault;
    static const struct column columns[] = {{"ratio", COLUMN_REAL},
                                            {"change", COLUMN_FRACTION},
                                            {"base_calls", COLUMN_COUNT, COLUMN_SPARSE},
                                            {"new_calls", COLUMN_COUNT, COLUMN_SPARSE}};
    struct diff *diff = run->result;
    const struct comparison *comparison = &diff->comparison;
    struct table *table = run->table;
    add_name_columns(comparison, table);
    table_add_measure_column(table, "base", type_of(comparison), 0);
    table_add_measure_column(table, "new", type_of(comparison), 0);
    table_add_measure_column(table, "difference", type_of(comparison), 0);
    table_add_columns(table, columns, COUNT_OF(columns));
    add_verdict_columns(diff, table);

    struct compared_rows *rows = table_keep(table, sizeof *rows, free_rows);
    *rows = (struct compared_rows){diff, diff->gate ? 2 : 0, rank_entries(comparison, 1)};
    table_defer_rows(table, rows->first_entry + comparison->entries.count, add_pair_row, rows);
    describe_pair(comparison, table);
    judge_runs(diff, table);
    return true;
}

enum factor { GLOBAL, PARALLEL, BALANCE, COMMUNICATION, SERIALISATION, TRANSFER, COMPUTATION, FACTOR_COUNT };

static const char *const factor_names[FACTOR_COUNT] = {
    "global_efficiency", "parallel_efficiency", "load_balance", "communication_efficiency", "serialisation",
    "transfer",          "computation_scaling"};

/* One of POP's factors, or NAN. */
static double factor_of(const struct diff *diff, const struct compared_run *run, enum factor factor)
{
    const struct compared_run *first = diff->comparison.runs.items;
    const struct useful_times *times = &run->useful;
    double computation =
        first->useful.mean / times->mean * (diff->is_weak ? 1 : (double)first->ranks / (double)run->ranks);
    const double factors[FACTOR_COUNT] = {[GLOBAL] = times->mean / times->real * computation,
                                          [PARALLEL] = times->mean / times->real,
                                          [BALANCE] = times->mean / times->most,
                                          [COMMUNICATION] = times->most / times->real,
                                          [SERIALISATION] = times->most / times->ideal,
                                          [TRANSFER] = times->ideal / times->real,
                                          [COMPUTATION] = computation};
    return factors[factor];
}

/* A text table has no room for the factors as columns, so they are told in a sentence. */
static void describe_factors(const struct diff *diff, const struct compared_run *run, struct table *table)
{
    if (isnan(run->useful.real))
        return;
    struct number_text percent[FACTOR_COUNT];
    for (enum factor factor = GLOBAL; factor < FACTOR_COUNT; factor++) {
        double value = factor_of(diff, run, factor);
        percent[factor] = isfinite(value) ? text_fixed(100 * value, 0, "%") : (struct number_text){"unknown"};
    }
    char *label = label_of(run);
    table_finding(
        table,
        "%s: load balance %s, communication %s (serialisation %s, transfer %s), computation scaling %s.",
        label, percent[BALANCE].text, percent[COMMUNICATION].text, percent[SERIALISATION].text,
        percent[TRANSFER].text, percent[COMPUTATION].text);
    free(label);
}

static void add_scaling_row(void *context, size_t row, struct table *table)
{
    const struct compared_rows *rows = context;
    const struct comparison *comparison = &rows->diff->comparison;
    const struct compared_run *first = comparison->runs.items, *run = first + row % comparison->runs.count;
    uint32_t entry = entry_at(rows, row / comparison->runs.count);
    struct compared_value base = gate_value(comparison, first, entry),
                          own = gate_value(comparison, run, entry);
    double speedup = base.value > 0 ? base.value / own.value : NAN;
    add_name(comparison, entry, table);
    table_name(table, run->name);
    table_integer(table, (int64_t)run->ranks);
    table_real(table, own.value);
    table_real(table, speedup);
    table_real(table, rows->diff->is_weak ? speedup : speedup * (double)first->ranks / (double)run->ranks);
    table_real(table, own.calls);
    for (enum factor factor = GLOBAL; factor < FACTOR_COUNT; factor++)
        table_real(table, entry == GATE_RUN_TIME ? factor_of(rows->diff, run, factor) : NAN);
    add_verdict(rows->diff, run, entry, table);
}

static bool list_scaling(struct view_run *run, struct fault *fault)
{
    (void)fault;
    static const struct column columns[] = {
        {"speedup", COLUMN_REAL}, {"efficiency", COLUMN_FRACTION}, {"calls", COLUMN_COUNT, COLUMN_SPARSE}};
    struct diff *diff = run->result;
    const struct comparison *comparison = &diff->comparison;
    struct table *table = run->table;
    add_name_columns(comparison, table);
    table_add_column(table, "run", COLUMN_TEXT, 0);
    table_add_column(table, "ranks", COLUMN_COUNT, 0);
    table_add_measure_column(table, comparison->measures_time ? "time" : "value", type_of(comparison),
                             COLUMN_BAR);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (enum factor factor = GLOBAL; factor < FACTOR_COUNT; factor++)
        table_add_column(table, factor_names[factor], COLUMN_FRACTION, COLUMN_MACHINE_ONLY);
    add_verdict_columns(diff, table);

    struct compared_rows *rows = table_keep(table, sizeof *rows, free_rows);
    *rows = (struct compared_rows){diff, diff->gate ? 2 : 1, rank_entries(comparison, 0)};
    table_defer_rows(table, (rows->first_entry + comparison->entries.count) * comparison->runs.count,
                     add_scaling_row, rows);
    describe_measure(comparison, table);
    table_finding(table, "The efficiency assumes %s scaling from the first run.",
                  diff->is_weak ? "weak" : "strong");
    for (size_t i = 0; i < comparison->runs.count; i++)
        describe_factors(diff, &comparison->runs.items[i], table);
    judge_runs(diff, table);
    return true;
}

/* Draws the entries along the axis, with a series for each run. With `slots_are_runs` it is the other way
 * round. */
static void draw(const struct comparison *comparison, bool slots_are_runs, struct output *output)
{
    size_t runs = comparison->runs.count;
    size_t entries = comparison->entries.count;
    struct order ranked = rank_entries(comparison, !slots_are_runs);
    char **run_names = memory_zeroed(runs, sizeof *run_names);
    char **entry_names = memory_zeroed(entries, sizeof *entry_names);
    for (size_t i = 0; i < entries; i++)
        entry_names[i] = title_of(comparison, ranked.items[i].index);
    double *values = memory_zeroed(runs * entries, sizeof *values);
    for (size_t run = 0; run < runs; run++) {
        run_names[run] = label_of(&comparison->runs.items[run]);
        for (size_t i = 0; i < entries; i++)
            values[slots_are_runs ? i * runs + run : run * entries + i] =
                value_in(comparison, run, ranked.items[i].index);
    }
    char *measure = measure_of(comparison);
    struct plot plot = {.title = slots_are_runs ? "Runs compared" : "The largest differences",
                        .value = {measure, type_of(comparison), PLOT_MEAN},
                        .x = {.count = slots_are_runs ? runs : entries,
                              .labels = (const char *const *)(slots_are_runs ? run_names : entry_names)},
                        .series_count = slots_are_runs ? entries : runs};
    struct plot_series *series = memory_zeroed(plot.series_count, sizeof *series);
    for (size_t i = 0; i < plot.series_count; i++)
        series[i] =
            (struct plot_series){slots_are_runs ? entry_names[i] : run_names[i], values + i * plot.x.count};
    plot.series = series;
    (slots_are_runs ? plot_columns : plot_bars)(output, &plot);
    for (size_t run = 0; run < runs; run++)
        free(run_names[run]);
    for (size_t i = 0; i < entries; i++)
        free(entry_names[i]);
    void *owned[] = {ranked.items, run_names, entry_names, values, measure, series};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

static void draw_pair(const struct view_run *run, struct output *output)
{
    draw(&((const struct diff *)run->result)->comparison, false, output);
}

static void draw_scaling(const struct view_run *run, struct output *output)
{
    draw(&((const struct diff *)run->result)->comparison, true, output);
}

const struct view diff_pair_view = {"pair", .tabulate = list_pair, .draw = draw_pair};
const struct view diff_scaling_view = {"scaling", .tabulate = list_scaling, .draw = draw_scaling};
