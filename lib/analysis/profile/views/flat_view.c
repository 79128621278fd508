/* The flat profile as a table. */
#include <math.h>

#include "analysis/metrics/views/metrics_views.h"
#include "analysis/profile/flat.h"
#include "base/text/text.h"

static const char ATTRIBUTE_PREFIX[] = "attribute=";

/* A table in the making. */
struct layout {
    const struct flat_profile *flat;
    struct flat_options options;
    struct table *table;
};

static bool parse_group(const char *group, struct flat_options *options, struct fault *fault)
{
    if (!group)
        return true;
    if (text_starts_with(group, ATTRIBUTE_PREFIX)) {
        options->key = FLAT_ATTRIBUTE;
        options->attribute = group + strlen(ATTRIBUTE_PREFIX);
        return true;
    }
    for (options->key = 0; options->key < FLAT_ATTRIBUTE; options->key++)
        if (text_equals(group, flat_key_names[options->key]))
            return true;
    return fail_usage(
        fault, "--group: '%s' is not one of: region, class, category, file, line, module, attribute=NAME",
        group);
}

bool flat_options_of(const struct view_options *view, struct flat_options *options, struct fault *fault)
{
    *options = (struct flat_options){.by = view->by, .metric = view->metric, .inclusive = view->inclusive};
    return parse_group(view->group, options, fault);
}

static void add_cost_columns(const struct layout *layout)
{
    const struct column columns[] = {
        {"calls", COLUMN_COUNT, COLUMN_SPARSE},
        {"repaired_calls", COLUMN_COUNT, COLUMN_SPARSE},
        {"inclusive_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"exclusive_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"min_visit_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
        {"mean_visit_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"max_visit_ns", COLUMN_TIME, layout->flat->spread_size > 1 ? COLUMN_MACHINE_ONLY : COLUMN_SPARSE},
    };
    table_add_columns(layout->table, columns, COUNT_OF(columns));
}

static void add_cost(struct table *table, const struct cost *cost)
{
    bool has_calls = cost->present & COST_CALLS, has_range = cost->present & COST_VISIT_RANGE;
    bool has_mean = has_calls && cost->calls > 0 && cost->present & COST_INCLUSIVE;
    table_integer_if(table, has_calls, cost->calls);
    table_integer_if(table, has_calls, cost->repaired_calls);
    table_integer_if(table, cost->present & COST_INCLUSIVE, cost->inclusive);
    table_integer_if(table, cost->present & COST_EXCLUSIVE, cost->exclusive);
    table_integer_if(table, has_range, cost->min_visit);
    table_real(table, has_mean ? (double)cost->every_visit / (double)cost->calls : NAN);
    table_integer_if(table, has_range, cost->max_visit);
}

static void add_sample_columns(struct table *table)
{
    table_add_column(table, "samples", COLUMN_COUNT, 0);
    table_add_column(table, "sampled_inclusive_ns", COLUMN_TIME, COLUMN_SPARSE);
    table_add_column(table, "sampled_exclusive_ns", COLUMN_TIME, COLUMN_SPARSE);
}

static void add_samples(struct table *table, const struct sampled *sampled)
{
    table_integer(table, sampled->count);
    table_integer(table, sampled->inclusive);
    table_integer(table, sampled->exclusive);
}

static bool is_whole(const struct flat_profile *flat, size_t counter)
{
    for (size_t i = 0; i < flat->rows.count; i++) {
        const struct metric_cost *metric = &flat->rows.items[i].metrics.items[counter];
        if (amount_as_value(metric->inclusive).type == EVT_REAL ||
            amount_as_value(metric->exclusive).type == EVT_REAL)
            return false;
    }
    return true;
}

/* Text shows one of a counter's two columns; with --metric, both of that counter and none of the others. */
static void add_counter_column(const struct layout *layout, size_t index, bool inclusive)
{
    const struct evt_counter *counter = &layout->flat->counters.items[index];
    const char *metric = layout->options.metric;
    bool is_shown =
        metric ? text_equals(metric, counter->name) : inclusive == layout->flat->measures_inclusive;
    char *name = memory_printf("%s%s%s_%s", counter->name, *counter->scope ? "@" : "", counter->scope,
                               inclusive ? "inclusive" : "exclusive");
    table_add_column(layout->table, name, is_whole(layout->flat, index) ? COLUMN_COUNT : COLUMN_REAL,
                     is_shown ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY);
    free(name);
}

static void add_amount(struct table *table, bool present, amount value)
{
    if (present)
        table_number(table, amount_as_value(value));
    else
        table_absent(table);
}

void flat_add_measure_column(const struct flat_profile *flat, const char *name, unsigned flags,
                             struct table *table)
{
    char *with_unit = memory_printf("%s%s", name, flat->measures_time ? "_ns" : "");
    table_add_column(table, with_unit, flat->measures_time ? COLUMN_TIME : COLUMN_REAL, flags);
    free(with_unit);
}

static void add_spread_columns(const struct layout *layout)
{
    unsigned flags = layout->flat->spread_size > 1 ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY;
    flat_add_measure_column(layout->flat, "rank_min", flags, layout->table);
    flat_add_measure_column(layout->flat, "rank_mean", flags, layout->table);
    flat_add_measure_column(layout->flat, "rank_max", flags, layout->table);
    table_add_column(layout->table, "ranks", COLUMN_COUNT, COLUMN_MACHINE_ONLY);
    table_add_column(layout->table, "rank_min_calls", COLUMN_COUNT, COLUMN_MACHINE_ONLY);
    table_add_column(layout->table, "rank_max_calls", COLUMN_COUNT, COLUMN_MACHINE_ONLY);
}

static void add_spread(struct table *table, const struct spread *spread)
{
    table_real(table, spread->min);
    table_real(table, spread->mean);
    table_real(table, spread->max);
    table_integer(table, spread->callers);
    table_integer_if(table, spread->min_calls != EVT_UNKNOWN, spread->min_calls);
    table_integer_if(table, spread->max_calls != EVT_UNKNOWN, spread->max_calls);
}

static void add_columns(const struct layout *layout)
{
    struct table *table = layout->table;
    view_add_place_columns(table, layout->options.by);
    table_add_column(table, flat_key_names[layout->options.key], COLUMN_TEXT, 0);
    if (layout->options.key == FLAT_REGION)
        table_add_column(table, "class", COLUMN_TEXT, COLUMN_MACHINE_ONLY);
    add_cost_columns(layout);
    if (layout->flat->has_samples)
        add_sample_columns(table);
    for (size_t i = 0; i < layout->flat->counters.count; i++) {
        add_counter_column(layout, i, true);
        add_counter_column(layout, i, false);
    }
    if (layout->options.by == BY_DEFAULT)
        add_spread_columns(layout);
    table_add_column(table, "share", COLUMN_FRACTION, COLUMN_BAR | COLUMN_SPARSE);
    table_add_column(table, "gpu_share", COLUMN_FRACTION, COLUMN_BAR | COLUMN_SPARSE);
}

static void add_row(void *context, size_t index, struct table *table)
{
    const struct layout *layout = context;
    const struct flat_row *row = &layout->flat->rows.items[index];
    if (index + ROWS_AHEAD < layout->flat->rows.count)
        flat_row_expect(row + ROWS_AHEAD);
    view_add_place(table, layout->options.by, &row->place);
    table_name(table, row->name);
    if (layout->options.key == FLAT_REGION)
        table_name(table, evt_class_names[row->category]);
    add_cost(table, &row->cost);
    if (layout->flat->has_samples)
        add_samples(table, &row->sampled);
    for (size_t i = 0; i < layout->flat->counters.count; i++) {
        const struct metric_cost *metric = &row->metrics.items[i];
        add_amount(table, metric->present & COST_INCLUSIVE, metric->inclusive);
        add_amount(table, metric->present & COST_EXCLUSIVE, metric->exclusive);
    }
    if (layout->options.by == BY_DEFAULT)
        add_spread(table, row->spread);
    table_real(table, row->cpu_share);
    table_real(table, row->gpu_share);
}

static void add_words(const struct layout *layout)
{
    const struct flat_profile *flat = layout->flat;
    const char *metric = layout->options.metric;
    if (!flat->rows.count)
        table_remark(layout->table, "the trace has no calls and no samples; evt-info shows what it holds");
    else if (metric || flat->measures_inclusive)
        table_finding(layout->table, "Order, shares and rank figures are of %s %s.",
                      flat->measures_inclusive ? "inclusive" : "exclusive", metric ? metric : "time");
    if (flat->is_merged && layout->options.by != BY_DEFAULT)
        table_remark(layout->table,
                     "the source had already summed over its ranks, so one rank stands for all");
}

void flat_tabulate(const struct flat_profile *flat, const struct flat_options *options, struct table *table)
{
    struct layout *layout = table_keep(table, sizeof *layout, NULL);
    *layout = (struct layout){flat, *options, table};
    add_columns(layout);
    table_defer_rows(table, flat->rows.count, add_row, layout);
    add_words(layout);
}

static void free_profile(void *flat)
{
    flat_profile_free(flat);
}

struct flat_profile *flat_kept_by(struct table *table)
{
    return table_keep(table, sizeof(struct flat_profile), free_profile);
}

bool flat_view(struct feed *feed, const struct view_options *options, struct table *table,
               struct fault *fault)
{
    struct flat_options chosen;
    struct flat_profile *flat = flat_kept_by(table);
    bool done = flat_options_of(options, &chosen, fault) && flat_profile_of(feed, &chosen, flat, fault);
    if (done)
        flat_tabulate(flat, &chosen, table);
    return done;
}
