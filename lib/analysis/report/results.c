#include "analysis/report/results.h"

#include "analysis/comm/views/comm_views.h"
#include "analysis/metrics/views/metrics_views.h"
#include "analysis/profile/views/cct_report.h"
#include "analysis/variance/views/variance_report.h"
#include "analysis/waits/views/waits_views.h"

/* The time profile holds a row for each region in each bin, so very many regions get fewer bins. */
enum { MOST_TIME_BINS = 50, LEAST_TIME_BINS = 4, MOST_TIME_ROWS = 400000 };

/* A view that is worth a pass over the stream if `applies`. */
struct wanted_view {
    bool applies;
    const struct view *view;
    struct table *table;
    enum view_by by;
};

static bool has_class(const struct evt_trace *trace, enum evt_class category)
{
    for (size_t i = 0; i < trace->regions.count; i++)
        if (trace->regions.items[i].category == category)
            return true;
    return false;
}

static void count_locations(struct results *results)
{
    const struct evt_trace *trace = results->trace;
    free(evt_ranks(trace, &results->ranks));
    results->ranks = max_size(results->ranks, results->flat.spread_size);
    for (size_t i = 0; i < trace->locations.count; i++) {
        results->threads += realm_of(&trace->locations.items[i]) == REALM_CPU;
        results->gpu_streams +=
            realm_of(&trace->locations.items[i]) == REALM_GPU && !trace->locations.items[i].lane;
    }
}

/* Comes first: after it the trace's definitions are complete. */
static bool gather_profile(struct feed *feed, struct results *results, struct fault *fault)
{
    const struct flat_options options = {0};
    if (!feed_rewind(feed, 0, fault) || !flat_profile_of(feed, &options, &results->flat, fault))
        return false;
    flat_tabulate(&results->flat, &results->profile);
    imbalance_tabulate(&results->flat, &results->imbalance);
    results->records = evt_reader_totals(feed_reader(feed)).records;
    count_locations(results);
    size_t bins = min_size(MOST_TIME_BINS, MOST_TIME_ROWS / max_size(1, results->flat.rows.count));
    results->options = (struct view_options){.bins = max_size(bins, LEAST_TIME_BINS), .is_coarse = true};
    return true;
}

static bool gather_tree(struct feed *feed, struct results *results, struct fault *fault)
{
    if (!feed_rewind(feed, 0, fault) || !cct_read(feed, NULL, &results->cct, fault))
        return false;
    cct_arrange(&results->cct, &(struct cct_shape){0});
    cct_remark(&results->cct, &results->tree);
    return true;
}

static bool gather_variance(struct feed *feed, struct results *results, struct fault *fault)
{
    if (!has_class(results->trace, EVT_CLASS_MPI) && !has_class(results->trace, EVT_CLASS_IO))
        return true;
    results->variance_run = (struct view_run){results->options, feed, .table = &results->slow_periods};
    if (!view_run_alone(variance_views, &results->variance_run, fault))
        return false;
    results->variance = ((struct variance *)results->variance_run.result)->result;
    return true;
}

static bool gather_timeline(struct feed *feed, struct results *results, struct fault *fault)
{
    return results->trace->flags & EVT_PROFILE ||
           (feed_rewind(feed, 0, fault) && overview_of(feed, &results->flat, &results->overview, fault) &&
            gather_variance(feed, results, fault));
}

static bool gather_views(struct feed *feed, struct results *results, struct fault *fault)
{
    const struct evt_trace *trace = results->trace;
    bool has_timeline = !(trace->flags & EVT_PROFILE), has_mpi = has_class(trace, EVT_CLASS_MPI);
    bool has_openmp = has_class(trace, EVT_CLASS_OPENMP_WORK) || has_class(trace, EVT_CLASS_OPENMP_WAIT);
    bool may_wait = has_timeline && (has_mpi || has_openmp || trace->communicators.count);
    const struct wanted_view passes[] = {
        {has_timeline, view_named(metrics_views, "time"), &results->time},
        {true, view_named(comm_views, "matrix"), &results->matrix},
        {has_mpi && results->ranks > 1, view_named(metrics_views, "efficiency"), &results->efficiency},
        {may_wait, view_named(waits_views, "states"), &results->waits},
        {results->gpu_streams > 0, view_named(metrics_views, "gpu"), &results->gpu_usage, BY_RANK},
        {results->gpu_streams > 0, view_named(metrics_views, "gpu"), &results->gpu_work},
        {has_openmp, view_named(metrics_views, "openmp"), &results->openmp},
        {has_class(trace, EVT_CLASS_IO), view_named(metrics_views, "io"), &results->io},
    };
    for (const struct wanted_view *pass = passes; pass < passes + COUNT_OF(passes); pass++) {
        struct view_run *run =
            pass->table == &results->time ? &results->time_run : table_keep(pass->table, sizeof *run, NULL);
        *run = (struct view_run){.options = results->options, .feed = feed, .table = pass->table};
        run->options.by = pass->by;
        if (pass->applies &&
            (!feed_rewind(feed, pass->view->needs, fault) || !view_run_alone(pass->view, run, fault)))
            return false;
    }
    return true;
}

static void list_history(const struct evt_trace *trace, struct table *table)
{
    static const struct column columns[] = {
        {"kind", COLUMN_TEXT}, {"what", COLUMN_TEXT}, {"count", COLUMN_COUNT, COLUMN_SPARSE}};
    table_add_columns(table, columns, COUNT_OF(columns));
    struct evt_note *notes = evt_sorted_notes(trace);
    for (size_t i = 0; i < trace->notes.count; i++) {
        table_text(table, evt_note_kind_names[notes[i].kind]);
        table_text(table, notes[i].what);
        table_integer(table, (int64_t)(notes[i].inherited + notes[i].own));
    }
    free(notes);
    for (size_t i = 0; i < trace->stages.count; i++) {
        table_text(table, "stage");
        table_text(table, trace->stages.items[i]);
        table_absent(table);
    }
}

bool results_gather(struct feed *feed, struct results *results, struct fault *fault)
{
    results->trace = feed_trace(feed);
    if (!gather_profile(feed, results, fault) || !gather_tree(feed, results, fault) ||
        !gather_timeline(feed, results, fault) || !gather_views(feed, results, fault))
        return false;
    list_history(results->trace, &results->history);
    return true;
}

void results_free(struct results *results)
{
    struct table *tables[] = {&results->profile,  &results->imbalance,    &results->tree,
                              &results->time,     &results->matrix,       &results->efficiency,
                              &results->waits,    &results->slow_periods, &results->gpu_usage,
                              &results->gpu_work, &results->openmp,       &results->io,
                              &results->history};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    flat_profile_free(&results->flat);
    cct_free(&results->cct);
    overview_free(&results->overview);
}
