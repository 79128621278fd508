#include "analysis/report/results.h"

#include <math.h>

#include "analysis/comm/views/comm_views.h"
#include "analysis/metrics/views/metrics_views.h"
#include "analysis/profile/views/cct_report.h"
#include "analysis/profile/waiting.h"
#include "analysis/report/findings.h"
#include "analysis/report/timeline.h"
#include "analysis/variance/views/variance_report.h"
#include "analysis/waits/views/waits_views.h"
#include "base/order.h"
#include "engine/call_site.h"
#include "engine/parallel.h"

/* The time profile holds a row for each region in each bin, so very many regions get fewer bins. */
enum { MOST_TIME_BINS = 50, LEAST_TIME_BINS = 4, MOST_TIME_ROWS = 400000 };

/* A view that fills one of the tables. */
struct wanted_view {
    struct table *table;
    bool applies;
    const struct view *view; /* may be NULL */
    enum view_by by;
    const char *group;
};

static void count_locations(struct results *results)
{
    const struct evt_trace *trace = results->trace;
    free(evt_ranks(trace, &results->ranks));
    for (size_t i = 0; i < trace->locations.count; i++) {
        results->threads += realm_of(&trace->locations.items[i]) == REALM_CPU;
        results->gpu_streams +=
            realm_of(&trace->locations.items[i]) == REALM_GPU && !trace->locations.items[i].lane;
    }
}

static double share_of(const struct flat_row *row)
{
    return fmax(0, fmax(row->cpu_share, row->gpu_share));
}

static void choose_colours(struct results *results)
{
    const struct flat_row *rows = results->flat.rows.items;
    struct order order = {0};
    for (uint32_t i = 0; i < results->flat.rows.count; i++)
        order_add(&order, order_falling_real(share_of(&rows[i])), i);
    order_sort(&order);
    for (size_t i = 0; i < order.count; i++)
        palette_add(&results->palette, rows[order.items[i].index].name, rows[order.items[i].index].category);
    palette_add(&results->palette, OUTSIDE_CALLS, EVT_CLASS_USER);
    array_free(&order);
}

static bool plan_view(struct results *results, const struct wanted_view *wanted, struct pass_list *passes,
                      struct fault *fault)
{
    size_t bins = min_size(MOST_TIME_BINS, MOST_TIME_ROWS / max_size(1, results->trace->rows.count));
    struct view_run *run = table_keep(wanted->table, sizeof *run, NULL);
    *run = (struct view_run){.options = {.by = wanted->by,
                                         .bins = max_size(bins, LEAST_TIME_BINS),
                                         .group = wanted->group,
                                         .is_coarse = true,
                                         .palette = &results->palette},
                             .trace = results->trace,
                             .passes = passes,
                             .table = wanted->table};
    *array_push(&results->runs) = run;
    if (!wanted->applies || !wanted->view)
        return true;
    return wanted->view->plan(run, fault);
}

static bool read_once(struct feed *feed, struct results *results, struct fault *fault)
{
    const struct evt_trace *trace = results->trace;
    bool has_timeline = !(trace->flags & EVT_PROFILE), has_mpi = evt_has_class(trace, EVT_CLASS_MPI);
    bool has_openmp =
        evt_has_class(trace, EVT_CLASS_OPENMP_WORK) || evt_has_class(trace, EVT_CLASS_OPENMP_WAIT);
    bool has_io = evt_has_class(trace, EVT_CLASS_IO), has_gpu = results->gpu_streams > 0;
    bool for_page = !results->is_brief;
    results->has_graph = has_mpi || has_openmp || has_gpu || trace->communicators.count;
    const struct wanted_view wanted[] = {
        {&results->time, for_page && has_timeline, view_named(metrics_views, "time")},
        {&results->matrix, for_page, view_named(comm_views, "matrix")},
        {&results->slow_periods, has_mpi || has_io, view_named(variance_views, "findings")},
        {&results->gpu_usage, has_gpu, view_named(metrics_views, "gpu"), BY_DEVICE},
        {&results->gpu_work, for_page && has_gpu, view_named(metrics_views, "gpu")},
        {&results->kernels, for_page && has_gpu, view_named(metrics_views, "gpu"), .group = "kernel"},
        {&results->gpu_idle, for_page && has_gpu, view_named(metrics_views, "gpu-idle")},
        {&results->steps, for_page && has_gpu, view_named(metrics_views, "steps")},
        {&results->openmp, for_page && has_openmp, view_named(metrics_views, "openmp")},
        {&results->io, has_io, view_named(metrics_views, "io")},
    };
    const char *metric = evt_metric_or_main(trace, NULL);
    struct pass_list passes = {0};
    *array_push(&passes) =
        flat_pass(&(struct flat_options){.adds_outside_sites = true, .metric = metric}, &results->flat);
    if (for_page)
        cct_join(metric, &results->cct, &results->flat.profiling);
    if (for_page && has_timeline) {
        *array_push(&passes) = overview_pass(&results->overview);
        *array_push(&passes) = longest_pass(&results->longest);
    }
    if (results->has_graph) {
        *array_push(&passes) = graph_pass(&results->graph, GRAPH_ALL);
        *array_push(&passes) = efficiency_profile_pass(&results->times, false);
        *array_push(&passes) = stuck_pass(&results->stuck);
    }
    bool done = true;
    for (size_t i = 0; done && i < COUNT_OF(wanted); i++)
        done = plan_view(results, &wanted[i], &passes, fault);
    done = done && driver_run(feed, passes.items, passes.count, fault);
    array_free(&passes);
    for (size_t i = 0; done && i < COUNT_OF(wanted); i++)
        if (wanted[i].applies && wanted[i].view)
            done = wanted[i].view->tabulate(results->runs.items[i], fault);
    return done;
}

/* Whether other code than MPI_Init and MPI_Finalize takes enough time outside the run to change the shares.
 */
static bool has_much_outside(const struct results *results, struct evt_span run)
{
    static const double least_share = 0.01;
    double inside = 0, outside = 0;
    for (size_t i = 0; i < results->graph.strands.count; i++) {
        const struct strand *strand = &results->graph.strands.items[i];
        if (!strand->first)
            continue;
        int64_t overlap =
            max_i64(min_i64(strand->window.end, run.end) - max_i64(strand->window.start, run.start), 0);
        inside += (double)overlap;
        outside += (double)(strand->span.end - strand->span.start - overlap);
    }
    for (size_t i = 0; i < results->flat.rows.count; i++) {
        const struct flat_row *row = &results->flat.rows.items[i];
        if (activity_of(row->name, row->category) == ACTIVITY_SETUP)
            outside -= (double)row->cost.exclusive;
    }
    return outside > least_share * inside;
}

static bool has_init_or_finalize(const struct wait_graph *graph)
{
    for (size_t i = 0; i < graph->leaders.count; i++) {
        const struct strand *strand = &graph->strands.items[graph->leaders.items[i]];
        if (strand->has_init || strand->has_finalize)
            return true;
    }
    return false;
}

/* Profiles only the time between MPI_Init and MPI_Finalize. This takes a second read, because those bounds
 * are known only after the first. */
static bool profile_run(struct feed *feed, struct results *results, struct fault *fault)
{
    struct excerpt run = {.window = graph_window(&results->graph, false), .is_clipped = true};
    results->has_flat_of_run = has_init_or_finalize(&results->graph) && run.window.start < run.window.end &&
                               has_much_outside(results, run.window);
    if (!results->has_flat_of_run)
        return true;
    /* A sliver of the two calls stays, since time outside calls counts only on threads that call MPI. */
    run.window.start--;
    run.window.end++;
    struct pass pass =
        flat_pass(&(struct flat_options){.metric = results->flat.options.metric, .spreads = SPREADS_NONE},
                  &results->flat_of_run);
    return driver_run_excerpt(feed, &run, &pass, 1, fault);
}

static void tabulate_efficiency(struct results *results)
{
    if (evt_has_class(results->trace, EVT_CLASS_MPI) && results->ranks > 1) {
        efficiency_tabulate(results->trace, &results->times, BY_DEFAULT, &results->efficiency);
        efficiency_tabulate(results->trace, &results->times, BY_RANK, &results->rank_times);
    }
}

const struct view_run *results_run(const struct results *results, const struct table *table)
{
    struct view_run *const *run = results->runs.items;
    while ((*run)->table != table)
        run++;
    return *run;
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

static void arrange_for_page(struct results *results)
{
    flat_tabulate(&results->flat, &results->profile);
    imbalance_tabulate(&results->flat, &results->imbalance);
    cct_arrange(&results->cct, &(struct cct_shape){0});
    cct_remark(&results->cct, &results->tree);
    list_history(results->trace, &results->history);
}

/* The tasks that follow the read. None of them changes anything that another one looks at. */
enum digest { DIGEST_WAITS, DIGEST_PAGE, DIGEST_COUNT };

static bool run_digest(void *context, size_t digest, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct results *results = context;
    if (digest == DIGEST_PAGE && !results->is_brief)
        arrange_for_page(results);
    if (digest != DIGEST_WAITS || !results->has_graph)
        return true;
    efficiency_of_ranks(&results->graph, &results->times);
    return wait_states_tabulate(&results->graph, &(struct view_options){0}, &results->waits, fault);
}

static void prepare_timeline(void *results)
{
    page_prepare_timeline(results);
}

bool results_gather(struct feed *feed, struct results *results, struct fault *fault)
{
    results->trace = feed_trace(feed);
    if (!driver_read_definitions(feed, fault))
        return false;
    count_locations(results);
    if (!read_once(feed, results, fault))
        return false;
    results->records = evt_reader_totals(feed_reader(feed)).records;
    results->ranks = max_size(results->ranks, results->flat.spread_size);
    const struct variance *variance = results_run(results, &results->slow_periods)->result;
    if (variance)
        results->variance = variance->result;
    if (!profile_run(feed, results, fault))
        return false;
    struct background timeline = {0};
    if (!results->is_brief)
        choose_colours(results);
    if (results->overview.bands.count &&
        (feed_jobs(feed) == 1 || !parallel_start(&timeline, prepare_timeline, results)))
        page_prepare_timeline(results);
    bool done = parallel_run(DIGEST_COUNT, feed_jobs(feed), run_digest, results, fault) &&
                findings_gather(results, fault);
    if (done)
        tabulate_efficiency(results);
    parallel_wait(&timeline);
    return done;
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->runs.count; i++)
        table_free(results->runs.items[i]->table);
    struct table *others[] = {&results->profile,    &results->imbalance,  &results->tree, &results->history,
                              &results->efficiency, &results->rank_times, &results->waits};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        table_free(others[i]);
    array_free(&results->runs);
    longest_free(&results->longest);
    graph_free(&results->graph);
    efficiency_free(&results->times);
    findings_free(&results->findings);
    stuck_free(&results->stuck);
    palette_free(&results->palette);
    flat_profile_free(&results->flat);
    flat_profile_free(&results->flat_of_run);
    cct_free(&results->cct);
    overview_free(&results->overview);
}
