/* The calling-context tree as a table. */
#include <math.h>

#include "analysis/profile/views/cct_report.h"

enum { MAX_INDENT = 40, NAMES_AHEAD = 4 };

static enum column_type cct_column_type(const struct cct *cct)
{
    if (cct->unit == CCT_NANOSECONDS)
        return COLUMN_TIME;
    return cct->unit == CCT_COUNT || cct_value(cct, cct->total).type != EVT_REAL ? COLUMN_COUNT : COLUMN_REAL;
}

struct number_text cct_readable(const struct cct *cct, amount value)
{
    double real = cct_real(cct, value);
    if (cct->unit == CCT_NANOSECONDS)
        return text_duration(real);
    struct evt_value number = cct_value(cct, value);
    return number.type == EVT_INTEGER ? text_count(number.bits) : text_real(real);
}

static void add_columns(const struct cct *cct, bool shows_paths, struct table *table)
{
    static const struct column first[] = {
        {"id", COLUMN_ID, COLUMN_MACHINE_ONLY},    {"parent", COLUMN_ID, COLUMN_MACHINE_ONLY},
        {"depth", COLUMN_ID, COLUMN_MACHINE_ONLY}, {"region", COLUMN_TEXT, COLUMN_MACHINE_ONLY},
        {"calls", COLUMN_COUNT, COLUMN_SPARSE},    {"repaired_calls", COLUMN_COUNT, COLUMN_SPARSE},
    };
    static const struct column last[] = {
        {"ranks", COLUMN_COUNT, COLUMN_MACHINE_ONLY},
        {"fewest_calls", COLUMN_COUNT, COLUMN_MACHINE_ONLY},
        {"most_calls", COLUMN_COUNT, COLUMN_MACHINE_ONLY},
        {"min_visit_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
        {"mean_visit_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
        {"max_visit_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
    };
    static const char *const spreads[] = {"rank_min",           "rank_mean",           "rank_max",
                                          "rank_min_exclusive", "rank_mean_exclusive", "rank_max_exclusive"};
    table_add_columns(table, first, COUNT_OF(first));
    table_add_measure_column(table, "inclusive", cct_column_type(cct), COLUMN_SPARSE);
    table_add_measure_column(table, "exclusive", cct_column_type(cct), COLUMN_SPARSE);
    table_add_column(table, "share", COLUMN_FRACTION, COLUMN_BAR);
    for (size_t i = 0; i < COUNT_OF(spreads); i++)
        table_add_measure_column(table, spreads[i], cct_column_type(cct),
                                 i < 3 && cct->ranks > 1 && !cct->is_inverted ? COLUMN_SPARSE
                                                                              : COLUMN_MACHINE_ONLY);
    table_add_columns(table, last, COUNT_OF(last));
    table_add_column(table, "site", COLUMN_TEXT, shows_paths ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY);
    table_add_column(table, "path", COLUMN_TEXT, shows_paths ? 0 : COLUMN_MACHINE_ONLY);
    if (!shows_paths)
        table_add_column(table, cct->is_inverted ? "callers" : "tree", COLUMN_TEXT, COLUMN_TEXT_ONLY);
}

static void add_value(const struct cct *cct, struct table *table, bool present, amount value)
{
    if (present)
        table_number(table, cct_value(cct, value));
    else
        table_absent(table);
}

static void add_spread(const struct cct *cct, const struct cct_node *node, size_t which, struct table *table)
{
    bool is_inclusive = which == CCT_INCLUSIVE;
    bool has_range = node->ranged >> which & 1;
    bool has_sum = node->measured.present & (is_inclusive ? COST_INCLUSIVE : COST_EXCLUSIVE);
    double sum = cct_real(cct, is_inclusive ? node->measured.inclusive : node->measured.exclusive);
    table_real(table, has_range ? spread_floor(&node->range, which, cct->ranks) : NAN);
    table_real(table, has_sum && cct->ranks ? sum / (double)cct->ranks : NAN);
    table_real(table, has_range ? node->range.most[which] : NAN);
}

static void add_visits(const struct cct_node *node, struct table *table)
{
    const struct cost *cost = &node->cost;
    bool has_call_range = node->ranged >> CCT_CALLS & 1;
    table_integer_if(table, node->range.ranks, node->range.ranks);
    table_real(table, has_call_range ? node->range.least[CCT_CALLS] : NAN);
    table_real(table, has_call_range ? node->range.most[CCT_CALLS] : NAN);
    table_integer_if(table, cost->present & COST_VISIT_RANGE, cost->min_visit);
    table_real(table, cost->calls > 0 && cost->present & COST_INCLUSIVE
                          ? (double)cost->every_visit / (double)cost->calls
                          : NAN);
    table_integer_if(table, cost->present & COST_VISIT_RANGE, cost->max_visit);
}

static void add_indented_name(const struct cct_node *node, struct table *table)
{
    char *title = name_with_site(node->name, node->site);
    char *name = node->depth <= MAX_INDENT ? memory_printf("%*s%s", 2 * (int)node->depth, "", title)
                                           : memory_printf("%*u: %s", 2 * MAX_INDENT, node->depth, title);
    table_text(table, name);
    free(name);
    free(title);
}

struct tree_rows {
    const struct cct *cct;
    bool shows_paths;
    struct path_text path;
};

static void free_rows(void *rows)
{
    path_text_free(&((struct tree_rows *)rows)->path);
}

static void add_row(void *context, size_t row, struct table *table)
{
    struct tree_rows *rows = context;
    const struct cct *cct = rows->cct;
    uint32_t index = (uint32_t)row;
    const struct cct_node *node = &cct->nodes.items[index];
    if (row + NAMES_AHEAD < cct->nodes.count)
        __builtin_prefetch(node[NAMES_AHEAD].name);
    table_integer(table, index);
    table_integer_if(table, node->parent != EVT_NONE, node->parent);
    table_integer(table, node->depth);
    table_name(table, node->name);
    table_integer_if(table, node->cost.present & COST_CALLS, node->cost.calls);
    table_integer_if(table, node->cost.present & COST_CALLS, node->cost.repaired_calls);
    add_value(cct, table, node->measured.present & COST_INCLUSIVE, node->measured.inclusive);
    add_value(cct, table, node->measured.present & COST_EXCLUSIVE, node->measured.exclusive);
    table_real(table, cct_share(cct, node, node->weight));
    add_spread(cct, node, CCT_INCLUSIVE, table);
    add_spread(cct, node, CCT_EXCLUSIVE, table);
    add_visits(node, table);
    table_text(table, node->site);
    bool needs_path = rows->shows_paths || !(table->unread & COLUMN_MACHINE_ONLY);
    table_text(table, needs_path ? cct_path(cct, index, &rows->path) : NULL);
    if (rows->shows_paths)
        return;
    if (table->unread & COLUMN_TEXT_ONLY)
        table_absent(table);
    else
        add_indented_name(node, table);
}

void cct_tabulate(const struct cct *cct, bool shows_paths, struct table *table)
{
    add_columns(cct, shows_paths, table);
    struct tree_rows *rows = table_keep(table, sizeof *rows, free_rows);
    *rows = (struct tree_rows){cct, shows_paths};
    table_defer_rows(table, cct->nodes.count, add_row, rows);
    if (cct->nodes.count && cct->unit != CCT_NANOSECONDS)
        table_finding(table, "The values are measured in %s.", cct->metric);
    if (cct->nodes.count && cct->is_inverted)
        table_finding(table,
                      "Callers are indented below the region that they call; the values are that region's.");
    if (cct->nodes.count && (cct->is_inverted || cct->form != EVT_ROW_PATH))
        table_finding(table, "The shares are computed from exclusive values.");
    if (cct->pruned)
        table_finding(table, "The tree was pruned, which left out %s of its branches.",
                      text_count((int64_t)cct->pruned).text);
}

void cct_remark(const struct cct *cct, struct table *table)
{
    if (!cct->nodes.count)
        table_remark(table, cct->pruned
                                ? "no branch has as large a share as --min-percent asks for"
                                : "the trace holds no calls or samples; record it with instrumentation");
    else if (cct->form == EVT_ROW_FLAT)
        table_remark(table,
                     "the profile is flat, so every region is a root; TAU records paths with TAU_CALLPATH=1");
    else if (cct->form == EVT_ROW_TAIL)
        table_remark(table,
                     "the profile holds only the ends of call paths, which are shown as roots; TAU records "
                     "whole paths with a larger TAU_CALLPATH_DEPTH");
}
