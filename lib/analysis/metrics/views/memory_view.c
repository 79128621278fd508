/* The views of the highest values of gauges, by region or over time. */
#include <math.h>
#include <strings.h>

#include "analysis/advice.h"
#include "analysis/metrics/levels.h"
#include "analysis/metrics/peaks.h"
#include "analysis/metrics/views/metrics_views.h"

static bool is_in_bytes(const struct evt_counter *gauge)
{
    return !strcasecmp(gauge->unit, "B") || !strcasecmp(gauge->unit, "byte") ||
           !strcasecmp(gauge->unit, "bytes");
}

/* One column holds all gauges, so it has a unit only if they all have the same. */
static enum column_type level_type(const struct peaks *peaks)
{
    bool are_bytes = true, are_whole = true;
    for (size_t i = 0; i < peaks->rows.count; i++) {
        const struct peak_row *row = (const struct peak_row *)peaks->rows.items + i;
        are_bytes &= is_in_bytes(&row->gauge);
        are_whole &=
            row->inclusive.value == floor(row->inclusive.value) && row->own.value == floor(row->own.value);
    }
    return are_bytes ? COLUMN_BYTES : are_whole ? COLUMN_COUNT : COLUMN_REAL;
}

static void add_columns(struct table *table, enum view_by by, enum column_type level)
{
    const struct column columns[] = {
        {"gauge", COLUMN_TEXT},
        {"scope", COLUMN_TEXT, COLUMN_SPARSE},
        {"region", COLUMN_TEXT},
        {"peak", level},
        {"own_peak", level},
        {"unit", COLUMN_TEXT, level == COLUMN_BYTES ? COLUMN_MACHINE_ONLY : COLUMN_SPARSE},
        {"peak_at_ns", COLUMN_MOMENT, COLUMN_SPARSE},
        {"peak_rank", COLUMN_ID, by == BY_DEFAULT ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY},
        {"readings", COLUMN_COUNT},
    };
    view_add_place_columns(table, by);
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void add_row(struct table *table, enum view_by by, const struct peak_row *row, bool has_timeline)
{
    view_add_place(table, by, &row->place);
    table_text(table, row->gauge.name);
    table_text(table, *row->gauge.scope ? row->gauge.scope : NULL);
    table_text(table, row->region ? row->region : "(whole run)");
    table_real(table, row->inclusive.value);
    table_real(table, row->own.readings ? row->own.value : NAN);
    table_text(table, *row->gauge.unit ? row->gauge.unit : NULL);
    table_integer_if(table, has_timeline, row->inclusive.time);
    table_integer(table, row->inclusive.rank);
    table_integer(table, row->own.readings);
}

static void explain_lack(struct view_run *run)
{
    table_remark(run->table, "the trace has no readings of a gauge; %s",
                 advice_for(run->trace, LACKS_MEMORY));
}

/* A level holds until the next reading, so a series has a row for each bin from its first reading on. */
static void list_levels(struct view_run *run)
{
    const struct gauge_levels *levels = run->result;
    const struct gauge_level *rows = levels->rows.items, *end = rows + levels->rows.count;
    bool are_bytes = true;
    for (const struct gauge_level *row = rows; row < end; row++)
        are_bytes &= is_in_bytes(&row->gauge);
    const struct column columns[] = {{"rank", COLUMN_ID},
                                     {"gauge", COLUMN_TEXT},
                                     {"scope", COLUMN_TEXT, COLUMN_SPARSE},
                                     {"start_ns", COLUMN_MOMENT},
                                     {"end_ns", COLUMN_MOMENT, COLUMN_MACHINE_ONLY},
                                     {"peak", are_bytes ? COLUMN_BYTES : COLUMN_REAL, COLUMN_BAR},
                                     {"unit", COLUMN_TEXT, are_bytes ? COLUMN_MACHINE_ONLY : COLUMN_SPARSE}};
    table_add_columns(run->table, columns, COUNT_OF(columns));
    for (const struct gauge_level *next = rows; next < end;) {
        const struct gauge_level *first = next;
        double held = -INFINITY;
        for (uint32_t bin = first->bin; bin < levels->bins.count; bin++) {
            bool has_readings =
                next < end && next->bin == bin && gauge_levels_compare_series(first, next) == 0;
            table_integer(run->table, first->rank);
            table_text(run->table, first->gauge.name);
            table_text(run->table, *first->gauge.scope ? first->gauge.scope : NULL);
            table_integer(run->table, bins_edge(&levels->bins, bin));
            table_integer(run->table, bins_edge(&levels->bins, bin + 1));
            table_real(run->table, has_readings ? fmax(held, next->peak) : held);
            table_text(run->table, *first->gauge.unit ? first->gauge.unit : NULL);
            held = has_readings ? next++->last : held;
        }
    }
    if (!levels->rows.count)
        explain_lack(run);
}

static bool plan_levels(struct view_run *run, struct fault *fault)
{
    if (run->options.by != BY_DEFAULT && run->options.by != BY_RANK)
        return fail_usage(fault,
                          "with --bins the rows are by rank and by the scope of each gauge, such as its GPU");
    struct gauge_levels *levels = view_keep(run, sizeof *levels, gauge_levels_free);
    *levels = (struct gauge_levels){run->options.metric, {run->trace->span, (uint32_t)run->options.bins}};
    return view_check_bins(&run->options, fault) && view_add_pass(run, gauge_levels_pass(levels));
}

bool memory_plan(struct view_run *run, struct fault *fault)
{
    if (run->options.bins)
        return plan_levels(run, fault);
    struct peaks *peaks = view_keep(run, sizeof *peaks, peaks_free);
    *peaks = (struct peaks){run->options.metric, run->options.by};
    return view_add_pass(run, peaks_pass(peaks));
}

bool memory_tabulate(struct view_run *run, struct fault *fault)
{
    if (run->options.bins) {
        list_levels(run);
        return true;
    }
    struct peaks *peaks = run->result;
    if (!peaks_complete(peaks, run->feed, fault))
        return false;
    const struct peak_row *rows = peaks->rows.items;
    add_columns(run->table, peaks->by, level_type(peaks));
    for (size_t i = 0; i < peaks->rows.count; i++)
        add_row(run->table, peaks->by, &rows[i], !(run->trace->flags & EVT_PROFILE));
    if (!peaks->rows.count)
        explain_lack(run);
    return true;
}
