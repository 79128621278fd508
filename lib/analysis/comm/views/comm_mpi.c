/* The views of MPI calls by routine, size, communicator or call site. */
#include <math.h>

#include "analysis/comm/message_bins.h"
#include "analysis/comm/mpi_profile.h"
#include "analysis/comm/views/parts.h"
#include "base/text/text.h"
#include "render/table/table_write.h"

static const char *const kind_names[MPI_KIND_COUNT] = {"communication", "io", "setup"};

struct totals {
    double mpi_time, elapsed;
    bool has_several_kinds;
};

static struct totals totals_of(const struct mpi_profile *profile, size_t first_rank, size_t count)
{
    struct totals totals = {0};
    for (size_t i = first_rank; i < first_rank + count; i++) {
        const struct mpi_rank *rank = &profile->ranks.items[i];
        totals.elapsed += (double)rank->elapsed;
        for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
            totals.mpi_time += (double)rank->sums[kind].time;
        totals.has_several_kinds |= rank->sums[MPI_IO].time || rank->sums[MPI_SETUP].time;
    }
    return totals;
}

static void add_columns(const struct mpi_profile *profile, struct table *table)
{
    static const struct column sums[] = {
        {"calls", COLUMN_COUNT},
        {"bytes", COLUMN_BYTES, COLUMN_SPARSE},
        {"mean_bytes", COLUMN_BYTES, COLUMN_SPARSE},
        {"time_ns", COLUMN_TIME},
        {"mpi_share", COLUMN_FRACTION, COLUMN_BAR},
        {"run_share", COLUMN_FRACTION},
    };
    static const struct column ranges[] = {
        {"ranks", COLUMN_COUNT},      {"fewest_calls", COLUMN_COUNT}, {"most_calls", COLUMN_COUNT},
        {"rank_min_ns", COLUMN_TIME}, {"rank_mean_ns", COLUMN_TIME},  {"rank_max_ns", COLUMN_TIME},
    };
    if (profile->has_groups_by_rank)
        table_add_column(table, "rank", COLUMN_ID, 0);
    table_add_column(table, "region", COLUMN_TEXT, 0);
    bool shows_kind =
        profile->split == MPI_WHOLE && totals_of(profile, 0, profile->ranks.count).has_several_kinds;
    table_add_column(table, "kind", COLUMN_TEXT, shows_kind ? 0 : COLUMN_MACHINE_ONLY);
    if (profile->split == MPI_BY_SIZE) {
        table_add_column(table, "min_bytes", COLUMN_COUNT, 0);
        table_add_column(table, "max_bytes", COLUMN_COUNT, 0);
    }
    if (profile->split == MPI_BY_COMMUNICATOR)
        table_add_column(table, "communicator_size", COLUMN_COUNT, 0);
    table_add_columns(table, sums, COUNT_OF(sums));
    bool shows_ranges = profile->split == MPI_WHOLE && profile->ranks.count > 1;
    for (size_t i = 0; i < COUNT_OF(ranges) && !profile->has_groups_by_rank; i++)
        table_add_column(table, ranges[i].name, ranges[i].type,
                         shows_ranges && ranges[i].type == COLUMN_TIME ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY);
    if (profile->split >= MPI_BY_SITE)
        table_add_column(table, profile->split == MPI_BY_SITE ? "site" : "path", COLUMN_TEXT, 0);
}

static void add_ranges(const struct mpi_profile *profile, const struct mpi_group *group, struct table *table)
{
    const struct spread_range *range = &group->range;
    bool is_known = !profile->is_merged;
    size_t ranks = profile->ranks.count;
    table_integer_if(table, is_known, range->ranks);
    table_real(table, is_known && group->sums.calls >= 0 ? range->least[MPI_RANGE_CALLS] : NAN);
    table_real(table, is_known && group->sums.calls >= 0 ? range->most[MPI_RANGE_CALLS] : NAN);
    table_real(table, is_known ? spread_floor(range, MPI_RANGE_TIME, ranks) : NAN);
    table_real(table, is_known ? (double)group->sums.time / (double)ranks : NAN);
    table_real(table, is_known ? range->most[MPI_RANGE_TIME] : NAN);
}

/* A site has a line for each caller, innermost first. */
static void add_where(const char *where, struct table *table)
{
    struct output text = {0};
    output_to_memory(&text);
    for (; *where; where++)
        if (*where != '\n')
            output_char(&text, *where);
        else if (where[1])
            output_text(&text, " < ");
    output_char(&text, '\0');
    table_text(table, text.buffer.count > 1 ? (const char *)text.buffer.items : NULL);
    output_discard(&text);
}

static void add_row(const struct mpi_profile *profile, const struct mpi_group *group, struct totals totals,
                    struct table *table)
{
    const struct mpi_sums *sums = &group->sums;
    if (profile->has_groups_by_rank)
        table_integer(table, group->rank);
    table_text(table, group->region);
    table_text(table, kind_names[group->kind]);
    if (profile->split == MPI_BY_SIZE) {
        table_integer(table, size_class_low((unsigned)group->size));
        table_integer(table, size_class_high((unsigned)group->size));
    }
    if (profile->split == MPI_BY_COMMUNICATOR)
        table_integer(table, group->size);
    table_known(table, sums->calls);
    table_known(table, sums->bytes);
    table_real(table, sums->bytes >= 0 && sums->calls > 0 ? (double)sums->bytes / (double)sums->calls : NAN);
    table_integer(table, sums->time);
    table_real(table, (double)sums->time / totals.mpi_time);
    table_real(table, (double)sums->time / totals.elapsed);
    if (!profile->has_groups_by_rank)
        add_ranges(profile, group, table);
    if (profile->split >= MPI_BY_SITE)
        add_where(group->where, table);
}

static void add_groups(const struct mpi_profile *profile, struct table *table)
{
    add_columns(profile, table);
    struct totals totals = totals_of(profile, 0, profile->ranks.count);
    for (size_t i = 0, rank = 0; i < profile->groups.count; i++) {
        const struct mpi_group *group = &profile->groups.items[i];
        while (rank + 1 < profile->ranks.count && profile->ranks.items[rank].rank < group->rank)
            rank++;
        add_row(profile, group, profile->has_groups_by_rank ? totals_of(profile, rank, 1) : totals, table);
    }
}

static void explain_emptiness(const struct evt_trace *trace, const struct mpi_profile *profile,
                              struct table *table)
{
    if (!profile->has_calls)
        table_remark(table, "the trace holds no MPI calls; %s", advice_for(trace, LACKS_COMMUNICATION));
    else if (profile->is_merged && (profile->has_groups_by_rank || profile->groups.count))
        table_remark(table, "the profile was summed over its ranks when it was recorded");
    else if (profile->split == MPI_BY_SIZE)
        table_remark(table, "the trace does not hold the sizes of single MPI calls; evt-record records them");
    else
        table_remark(table, "the trace does not say which communicator a call used; evt-record records that");
}

static bool lists_ranks(const struct view_run *run)
{
    return run->options.by == BY_RANK && !run->options.group &&
           ((const struct mpi_profile *)run->result)->split == MPI_WHOLE;
}

/* `groups` holds the names of the splits, starting with the split `first`. */
static bool plan(struct view_run *run, enum mpi_split first, const char *const *groups, struct fault *fault)
{
    struct mpi_profile *profile = view_keep(run, sizeof *profile, mpi_profile_free);
    size_t group;
    if (!view_check_bins(&run->options, fault) || !view_choose_group(&run->options, groups, &group, fault))
        return false;
    profile->split = (enum mpi_split)(first + group);
    profile->has_groups_by_rank = run->options.by == BY_RANK && !lists_ranks(run);
    if (run->options.bins && !lists_ranks(run))
        return fail_usage(fault, "--bins needs --by rank, without --group");
    return view_add_pass(run, mpi_profile_pass(profile));
}

bool comm_plan_mpi(struct view_run *run, struct fault *fault)
{
    return plan(run, MPI_WHOLE, (const char *const[]){"routine", "size", "communicator", NULL}, fault);
}

bool comm_plan_sites(struct view_run *run, struct fault *fault)
{
    return plan(run, MPI_BY_SITE, (const char *const[]){"site", "path", NULL}, fault);
}

bool comm_mpi(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct mpi_profile *profile = run->result;
    struct table *table = run->table;
    if (lists_ranks(run))
        comm_list_mpi_ranks(run->trace, profile, run->options.bins, table);
    else
        add_groups(profile, table);
    if (profile->is_merged && profile->has_groups_by_rank)
        table_keep_rows(table, 0);
    if (!table_row_count(table))
        explain_emptiness(run->trace, profile, table);
    else if (profile->split < MPI_BY_SITE)
        comm_summarise_mpi_ranks(profile, table);
    return true;
}

static void draw_ranks(const struct table *table, struct output *output)
{
    plot_table(
        output, table,
        &(struct table_plot){
            .title = "Time in MPI by rank",
            .value = {"time", COLUMN_TIME, PLOT_MEAN},
            .x = {.title = "rank"},
            .x_column = "rank",
            .series = {{"communication", "communication_ns"}, {"MPI-IO", "io_ns"}, {"setup", "setup_ns"}}});
}

static void draw_histogram(const struct table *table, struct output *output)
{
    plot_table(
        output, table,
        &(struct table_plot){.title = "Ranks by their time in MPI communication",
                             .value = {"ranks", COLUMN_COUNT},
                             .x = comm_axis(table, "communication time", COLUMN_TIME, "min_ns", "max_ns"),
                             .series = {{"ranks", "ranks"}}});
}

/* A bar is named after the cells that set its row apart from the others. */
static char *label_of(const struct table *table, size_t row)
{
    static const char *const parts[][2] = {
        {"region", ""}, {"rank", ", rank "}, {"max_bytes", " up to "}, {"communicator_size", " among "}};
    struct output label = {0};
    output_to_memory(&label);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t column = table_find_column(table, parts[i][0]);
        if (column == SIZE_MAX)
            continue;
        output_text(&label, parts[i][1]);
        table_write_readable(&label, table_cell(table, row, column), table->columns.items[column].type);
    }
    char *text = memory_printf("%.*s", (int)label.buffer.count, (const char *)label.buffer.items);
    output_discard(&label);
    return text;
}

void comm_draw_mpi(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct view_options *options = &run->options;
    if (lists_ranks(run)) {
        (options->bins ? draw_histogram : draw_ranks)(table, output);
        return;
    }
    size_t rows = table_row_count(table);
    char **labels = memory_zeroed(rows, sizeof *labels);
    for (size_t row = 0; row < rows; row++)
        labels[row] = label_of(table, row);
    plot_table(output, table,
               &(struct table_plot){.title = "Time in MPI",
                                    .value = {"time, summed over ranks", COLUMN_TIME},
                                    .x.labels = (const char *const *)labels,
                                    .series = {{"", "time_ns"}},
                                    .as_bars = true});
    for (size_t row = 0; row < rows; row++)
        free(labels[row]);
    free(labels);
}
