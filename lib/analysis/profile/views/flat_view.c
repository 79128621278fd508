/* The flat profile as a table. */
#include <math.h>

#include "analysis/profile/views/profile_views.h"
#include "base/order.h"
#include "base/text/text.h"
#include "engine/known_names.h"

static const char ATTRIBUTE_PREFIX[] = "attribute=";

/* What the rows of the table are made from. */
struct layout {
    const struct flat_profile *flat;
    struct table *table;
    ARRAY(struct ratio) ratios;
    struct order shown; /* the rows to show, or empty if all are shown */
};

/* Each side of a ratio is the index of a counter, or one of these. */
enum { RATIO_TIME = -1, RATIO_CALLS = -2, RATIO_UNKNOWN = -3 };

struct ratio {
    const char *name;
    ptrdiff_t above, below;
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
        fault,
        "--group: '%s' is not one of: region, site, class, category, file, line, module, attribute=NAME",
        group);
}

bool flat_options_of(const struct view_run *run, struct flat_options *options, struct fault *fault)
{
    const struct view_options *view = &run->options;
    *options = (struct flat_options){.by = view->by,
                                     .metric = evt_metric_or_main(run->trace, view->metric),
                                     .inclusive = view->inclusive,
                                     .finds_percentiles = view->percentiles,
                                     .omits_run_time = true,
                                     .spreads = SPREADS_WITHOUT_TOP_RANKS};
    return parse_group(view->group, options, fault) &&
           (!options->attribute || !view->percentiles ||
            fail_usage(fault,
                       "--percentiles describes regions, so it cannot be used with --group attribute"));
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

/* If the trace has only samples, their times would repeat the earlier columns, so text leaves them out. */
static void add_sample_columns(const struct flat_profile *flat, struct table *table)
{
    unsigned flags = flat->has_calls ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY;
    table_add_column(table, "samples", COLUMN_COUNT, 0);
    table_add_column(table, "sampled_inclusive_ns", COLUMN_TIME, flags);
    table_add_column(table, "sampled_exclusive_ns", COLUMN_TIME, flags);
}

static void add_samples(struct table *table, const struct sampled *sampled)
{
    table_integer(table, sampled->count);
    table_integer(table, sampled->inclusive);
    table_integer(table, sampled->exclusive);
}

static void add_percentile_columns(struct table *table)
{
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        char *name = memory_printf("p%d_ns", percentile_levels[i]);
        table_add_column(table, name, COLUMN_TIME, 0);
        free(name);
    }
}

static ptrdiff_t side_named(const struct flat_profile *flat, const char *name)
{
    for (size_t i = 0; i < flat->counters.count; i++)
        if (text_equals(flat->counters.items[i].counter.name, name))
            return (ptrdiff_t)i;
    return text_equals(name, "time") ? RATIO_TIME : text_equals(name, "calls") ? RATIO_CALLS : RATIO_UNKNOWN;
}

/* A counter's name may contain a slash itself, so every slash is tried as the one that divides. */
static bool add_ratio(struct layout *layout, const char *name, struct fault *fault)
{
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        char *above = memory_printf("%.*s", (int)(slash - name), name);
        struct ratio ratio = {name, side_named(layout->flat, above), side_named(layout->flat, slash + 1)};
        free(above);
        if (ratio.above != RATIO_UNKNOWN && ratio.below != RATIO_UNKNOWN) {
            *array_push(&layout->ratios) = ratio;
            return true;
        }
    }
    struct known_names known = {0};
    known_names_add(&known, "time");
    known_names_add(&known, "calls");
    for (size_t i = 0; i < layout->flat->counters.count; i++)
        known_names_add(&known, layout->flat->counters.items[i].counter.name);
    return known_names_check(&known, "two metrics for the ratio", name, fault) &&
           fail_usage(fault, "--ratio: '%s' is one metric; give two, as in %s/time", name, name);
}

/* Time counts in seconds, so that a ratio to it is a rate per second. */
static double side_of(const struct flat_profile *flat, const struct flat_row *row, ptrdiff_t side)
{
    unsigned part = flat->measures_inclusive ? COST_INCLUSIVE : COST_EXCLUSIVE;
    if (side == RATIO_CALLS)
        return row->cost.present & COST_CALLS ? (double)row->cost.calls : NAN;
    if (!((side == RATIO_TIME ? row->cost.present : row->metrics[side].present) & part))
        return NAN;
    if (side == RATIO_TIME)
        return (double)(flat->measures_inclusive ? row->cost.inclusive : row->cost.exclusive) / 1e9;
    return amount_as_real(flat->measures_inclusive ? row->metrics[side].inclusive
                                                   : row->metrics[side].exclusive);
}

/* Scalasca's profiles have dozens of counters, which no terminal could show side by side. */
static bool hides_counters(const struct flat_profile *flat)
{
    enum { MOST_SHOWN = 12 };
    return !flat->options.metric && flat->counters.count > MOST_SHOWN;
}

static void name_hidden_counters(const struct flat_profile *flat, struct table *table)
{
    struct output names;
    output_to_memory(&names);
    for (size_t i = 0; i < flat->counters.count; i++)
        output_printf(&names, "%s%s", i ? ", " : "", flat->counters.items[i].counter.name);
    table_finding(table, "There is no room for all counters; --metric shows one of %.*s.",
                  (int)names.buffer.count, (const char *)names.buffer.items);
    output_discard(&names);
}

/* Text shows one of the two columns of each counter. With --metric it shows both columns of that counter, and
 * none of the others. */
static void add_counter_column(const struct layout *layout, size_t index, bool inclusive)
{
    const struct evt_counter *counter = &layout->flat->counters.items[index].counter;
    const char *metric = layout->flat->options.metric;
    bool is_shown =
        metric ? text_equals(metric, counter->name) : inclusive == layout->flat->measures_inclusive;
    char *name = memory_printf("%s%s%s_%s", counter->name, *counter->scope ? "@" : "", counter->scope,
                               inclusive ? "inclusive" : "exclusive");
    table_add_column(layout->table, name,
                     layout->flat->counters.items[index].has_fractions ? COLUMN_REAL : COLUMN_COUNT,
                     is_shown && !hides_counters(layout->flat) ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY);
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
    table_add_measure_column(table, name, flat->measures_time ? COLUMN_TIME : COLUMN_REAL, flags);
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

static void add_spread(struct table *table, struct spread spread)
{
    table_real(table, spread.min);
    table_real(table, spread.mean);
    table_real(table, spread.max);
    table_integer(table, spread.callers);
    table_integer_if(table, spread.min_calls != EVT_UNKNOWN, spread.min_calls);
    table_integer_if(table, spread.max_calls != EVT_UNKNOWN, spread.max_calls);
}

void flat_add_name_columns(const struct flat_profile *flat, struct table *table)
{
    enum flat_key key = flat->options.key;
    table_add_column(table, flat_key_names[key == FLAT_SITE ? FLAT_REGION : key], COLUMN_TEXT, 0);
    if (key == FLAT_SITE)
        table_add_column(table, "site", COLUMN_TEXT, COLUMN_SPARSE);
}

static void add_columns(const struct layout *layout)
{
    const struct flat_options *options = &layout->flat->options;
    struct table *table = layout->table;
    view_add_place_columns(table, options->by);
    flat_add_name_columns(layout->flat, table);
    if (options->key <= FLAT_SITE)
        table_add_column(table, "class", COLUMN_TEXT, COLUMN_MACHINE_ONLY);
    add_cost_columns(layout);
    if (options->finds_percentiles)
        add_percentile_columns(table);
    if (layout->flat->has_samples)
        add_sample_columns(layout->flat, table);
    for (size_t i = 0; i < layout->flat->counters.count; i++) {
        add_counter_column(layout, i, true);
        add_counter_column(layout, i, false);
    }
    if (hides_counters(layout->flat))
        name_hidden_counters(layout->flat, table);
    for (size_t i = 0; i < layout->ratios.count; i++)
        table_add_column(table, layout->ratios.items[i].name, COLUMN_REAL, 0);
    if (options->by == BY_DEFAULT)
        add_spread_columns(layout);
    table_add_column(table, "share", COLUMN_FRACTION, COLUMN_BAR | COLUMN_SPARSE);
    table_add_column(table, "gpu_share", COLUMN_FRACTION, COLUMN_BAR | COLUMN_SPARSE);
}

static void add_row(void *context, size_t index, struct table *table)
{
    const struct layout *layout = context;
    const struct flat_profile *flat = layout->flat;
    const struct flat_row *row =
        flat_row_at(flat, layout->shown.count ? layout->shown.items[index].index : index);
    flat_expect_row(flat, index + FLAT_ROWS_AHEAD);
    view_add_place(table, flat->options.by, &row->place);
    table_name(table, row->name);
    if (flat->options.key == FLAT_SITE)
        table_text(table, row->site);
    if (flat->options.key <= FLAT_SITE)
        table_name(table, evt_class_names[row->category]);
    add_cost(table, &row->cost);
    for (size_t i = 0; flat->options.finds_percentiles && i < PERCENTILE_COUNT; i++)
        table_integer_if(table, row->percentiles.are_known, row->percentiles.lengths[i]);
    if (flat->has_samples)
        add_samples(table, &row->sampled);
    for (size_t i = 0; i < flat->counters.count; i++) {
        add_amount(table, row->metrics[i].present & COST_INCLUSIVE, row->metrics[i].inclusive);
        add_amount(table, row->metrics[i].present & COST_EXCLUSIVE, row->metrics[i].exclusive);
    }
    for (const struct ratio *ratio = layout->ratios.items;
         ratio && ratio < layout->ratios.items + layout->ratios.count; ratio++)
        table_real(table, side_of(flat, row, ratio->above) / side_of(flat, row, ratio->below));
    if (flat->options.by == BY_DEFAULT)
        add_spread(table, flat_spread_of(flat, row));
    table_real(table, row->cpu_share);
    table_real(table, row->gpu_share);
}

static void add_words(const struct flat_profile *flat, struct table *table)
{
    const char *metric = flat->options.metric;
    if (!flat_row_count(flat))
        table_remark(table, "the trace has no calls and no samples; evt-info shows what it holds");
    else if (metric || flat->measures_inclusive)
        table_finding(table, "The order, the shares and the figures for ranks are based on %s %s.",
                      flat->measures_inclusive ? "inclusive" : "exclusive", metric ? metric : "time");
    if (flat->is_merged && flat->options.by != BY_DEFAULT)
        table_remark(table, "the source had already summed over its ranks, so one rank stands for all");
    if (flat->options.by == BY_HOST && flat_row_count(flat) && !*flat_row_at(flat, 0)->place.name)
        table_remark(
            table,
            "the stream does not name the host of every rank; those without one are added up together");
    if (flat->options.finds_percentiles && flat->trace_flags & EVT_PROFILE)
        table_remark(table, "percentiles need single calls, and the stream is a profile; record a trace");
}

static void free_layout(void *layout)
{
    array_free(&((struct layout *)layout)->ratios);
    array_free(&((struct layout *)layout)->shown);
}

static struct layout *new_layout(const struct flat_profile *flat, struct table *table)
{
    struct layout *layout = table_keep(table, sizeof *layout, free_layout);
    *layout = (struct layout){flat, table};
    for (uint32_t i = 0; flat->options.adds_outside_sites && i < flat->rows.count; i++)
        if (!flat->rows.items[i].site)
            order_add(&layout->shown, 0, i);
    return layout;
}

static void fill_table(struct layout *layout)
{
    add_columns(layout);
    table_defer_rows(layout->table, layout->shown.count ? layout->shown.count : flat_row_count(layout->flat),
                     add_row, layout);
    add_words(layout->flat, layout->table);
}

void flat_tabulate(const struct flat_profile *flat, struct table *table)
{
    fill_table(new_layout(flat, table));
}

static void free_profile(void *flat)
{
    flat_profile_free(flat);
}

bool flat_plan_with(struct view_run *run, const struct flat_options *options)
{
    return view_add_pass(run, flat_pass(options, view_keep(run, sizeof(struct flat_profile), free_profile)));
}

bool flat_plan(struct view_run *run, struct fault *fault)
{
    struct flat_options options;
    return flat_options_of(run, &options, fault) && flat_plan_with(run, &options);
}

bool flat_list(struct view_run *run, struct fault *fault)
{
    struct layout *layout = new_layout(run->result, run->table);
    for (size_t i = 0; i < run->options.ratio_count; i++)
        if (!add_ratio(layout, run->options.ratios[i], fault))
            return false;
    fill_table(layout);
    return true;
}
