/* The view of the messages inside each region. */
#include <math.h>

#include "analysis/comm/comm_regions.h"
#include "analysis/comm/views/parts.h"

static const struct column counts[COMM_COUNT_COUNT] = {
    {"sends", COLUMN_COUNT},      {"receives", COLUMN_COUNT},       {"collectives", COLUMN_COUNT},
    {"sent_bytes", COLUMN_BYTES}, {"received_bytes", COLUMN_BYTES}, {"receivers", COLUMN_COUNT},
    {"senders", COLUMN_COUNT},
};

static void add_column(struct table *table, const char *prefix, const struct column *column, bool is_shown)
{
    char *name = memory_printf("%s%s", prefix, column->name);
    table_add_column(table, name, column->type, is_shown ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY);
    free(name);
}

static void add_tally_columns(struct table *table, const struct column *column, bool shows_mean)
{
    add_column(table, "min_", column, false);
    add_column(table, "mean_", column, shows_mean);
    add_column(table, "max_", column, false);
}

static void add_columns(struct table *table)
{
    table_add_column(table, "region", COLUMN_TEXT, 0);
    table_add_column(table, "marked", COLUMN_ID, COLUMN_MACHINE_ONLY);
    table_add_column(table, "visits", COLUMN_COUNT, 0);
    table_add_column(table, "ranks", COLUMN_COUNT, COLUMN_MACHINE_ONLY);
    for (size_t count = 0; count < COMM_RECEIVERS; count++)
        add_column(table, "", &counts[count], true);
    for (size_t count = 0; count < COMM_COUNT_COUNT; count++) {
        add_column(table, "min_visit_", &counts[count], false);
        add_column(table, "mean_visit_", &counts[count], false);
        add_column(table, "max_visit_", &counts[count], count == COMM_RECEIVERS);
    }
    for (size_t count = COMM_SENDS; count <= COMM_COLLECTIVES; count++) {
        add_column(table, "rank_mean_", &counts[count], false);
        add_column(table, "rank_max_", &counts[count], false);
    }
    add_tally_columns(table, &(struct column){"size_bytes", COLUMN_BYTES}, true);
    add_tally_columns(table, &(struct column){"irecv_gap_ns", COLUMN_TIME}, true);
}

static void add_tally(struct table *table, const struct tally *tally, bool is_known)
{
    is_known &= tally->count > 0;
    table_integer_if(table, is_known, tally->min);
    table_real(table, is_known ? (double)tally->sum / (double)tally->count : NAN);
    table_integer_if(table, is_known, tally->max);
}

static bool is_known(const struct comm_region *region, size_t count)
{
    bool is_size = count == COMM_SENT_BYTES || count == COMM_RECEIVED_BYTES;
    return !is_size || region->sizes.count || !(region->totals[COMM_SENDS] || region->totals[COMM_RECEIVES]);
}

static void add_row(struct table *table, const struct comm_region *region, size_t ranks)
{
    table_text(table, region->name);
    table_integer(table, region->is_marked);
    table_integer(table, region->visits);
    table_integer(table, region->range.ranks);
    for (size_t count = 0; count < COMM_RECEIVERS; count++)
        table_integer_if(table, is_known(region, count), region->totals[count]);
    for (size_t count = 0; count < COMM_COUNT_COUNT; count++)
        add_tally(table, &region->per_visit[count], is_known(region, count));
    for (size_t count = COMM_SENDS; count <= COMM_COLLECTIVES; count++) {
        table_real(table, (double)region->totals[count] / (double)ranks);
        table_integer(table, (int64_t)region->range.most[count]);
    }
    add_tally(table, &region->sizes, true);
    add_tally(table, &region->irecv_gaps, true);
}

bool comm_plan_regions(struct view_run *run, struct fault *fault)
{
    (void)fault;
    return view_add_pass(run,
                         comm_regions_pass(view_keep(run, sizeof(struct comm_regions), comm_regions_free)));
}

bool comm_regions(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct comm_regions *result = run->result;
    struct table *table = run->table;
    add_columns(table);
    for (size_t i = 0; i < result->regions.count; i++)
        add_row(table, (const struct comm_region *)result->regions.items + i, result->spreader.all_ranks);
    if (run->trace->flags & EVT_PROFILE)
        comm_remark_needs_timeline(table);
    else if (!result->regions.count)
        comm_remark_no_messages(run->trace, table);
    else
        table_finding(table, "Each region includes the regions that it calls. Give -f csv to see the ranges "
                             "per visit and per rank.");
    return true;
}
