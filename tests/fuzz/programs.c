/* What the programs do with a stream, with options that the input chooses. Their output is thrown away,
 * unless it is a stream: that must be whole. */
#include <unistd.h>

#include "analysis/comm/views/comm_views.h"
#include "analysis/filter/filter.h"
#include "analysis/info/dump_view.h"
#include "analysis/info/info_views.h"
#include "analysis/merge/merge.h"
#include "analysis/metrics/views/metrics_views.h"
#include "analysis/pattern/views/pattern_report.h"
#include "analysis/profile/reduce.h"
#include "analysis/profile/views/cct_report.h"
#include "analysis/profile/views/diff_report.h"
#include "analysis/report/page.h"
#include "analysis/variance/views/variance_report.h"
#include "analysis/waits/critical.h"
#include "analysis/waits/views/waits_views.h"
#include "base/text/text.h"
#include "formats/chrome/write.h"
#include "formats/cube/export/write.h"
#include "formats/otf2/export.h"
#include "formats/otf2/write.h"
#include "formats/paraver/write/write.h"
#include "formats/perfetto/write.h"
#include "formats/sqlite/write.h"
#include "formats/tau/write.h"
#include "tests/fuzz/trial.h"

struct run {
    struct trial *trial;
    const char *input, *result; /* paths */
    const struct view *view;
    const void *particular; /* its options */
    struct feed *feed;
    struct evt_trace *trace;
    struct evt_writer *writer;
    struct output output;
    struct table table;
    struct fault fault;
};

typedef bool program(struct run *run);

static uint32_t choose(struct run *run, uint32_t limit)
{
    return trial_choose(run->trial, limit);
}

/* A region's name, or NULL. */
static const char *choose_region(struct run *run)
{
    size_t count = run->trace->regions.count;
    return count && choose(run, 2) ? run->trace->regions.items[choose(run, (uint32_t)count)].name : NULL;
}

static const char *choose_metric(struct run *run)
{
    static const char *const names[] = {"calls", "samples", "count"};
    size_t count = run->trace->counters.count;
    if (count && choose(run, 3) == 0)
        return run->trace->counters.items[choose(run, (uint32_t)count)].name;
    return choose(run, 6) ? NULL : names[choose(run, COUNT_OF(names))];
}

static bool open_feed(struct run *run, unsigned needs)
{
    run->feed = feed_open(run->input, needs, &run->fault);
    run->trace = run->feed ? feed_trace(run->feed) : NULL;
    return run->feed;
}

static bool open_result(struct run *run)
{
    output_discard(&run->output);
    unlink(run->result);
    trial_require(output_create(&run->output, run->result, &run->fault), &run->fault);
    return true;
}

static bool finish_result(struct run *run)
{
    if (!output_commit(&run->output, &run->fault))
        return false;
    trial_require(stream_is_whole(run->result, &run->fault), &run->fault);
    return true;
}

static bool open_writer(struct run *run, struct evt_trace *trace, const struct evt_writer_options *options)
{
    open_result(run);
    run->writer = evt_writer_new(&run->output, trace, options);
    return true;
}

static bool finish_writer(struct run *run)
{
    return evt_writer_finish(run->writer, &run->fault) && finish_result(run);
}

static bool write_table(struct run *run)
{
    struct table_style style = {.format = choose(run, TABLE_FORMAT_COUNT)};
    bool done = table_write(&run->table, &style, &run->output, &run->fault);
    table_free(&run->table);
    run->table = (struct table){0};
    return done;
}

static bool view(struct run *run)
{
    static const char *const groups[] = {"class",  "category", "file", "line",         "module",
                                         "kernel", "size",     "path", "communicator", "attribute=file"};
    if (!open_feed(run, run->view->needs))
        return false;
    const char *region = choose_region(run);
    struct view_options options = {
        .regions = &region, .region_count = region != NULL, .particular = run->particular};
    options.by = choose(run, run->view->takes && strstr(run->view->takes, "by") ? BY_THREAD + 1 : 1);
    options.bins = choose(run, 4);
    options.metric = choose_metric(run);
    options.group = choose(run, 4) ? NULL : groups[choose(run, COUNT_OF(groups))];
    options.inclusive = choose(run, 2);
    options.whole_run = choose(run, 2);
    options.mpi_waits = choose(run, 2);
    struct view_run *viewing = table_keep(&run->table, sizeof *viewing, NULL);
    *viewing = (struct view_run){.options = options, .feed = run->feed, .table = &run->table};
    if (!view_run_alone(run->view, viewing, &run->fault))
        return false;
    if (run->view->draw)
        run->view->draw(viewing, &run->output);
    if (run->view->sketch && options.by == BY_DEFAULT && table_row_count(&run->table))
        run->view->sketch(viewing, &run->output);
    return write_table(run);
}

static bool write_block(const struct visit *visit, struct fault *fault)
{
    evt_write_block(visit->result, visit->block);
    return evt_writer_ok(visit->result, fault);
}

static bool match(struct run *run)
{
    if (!open_feed(run, FEED_IDENTITIES) || !open_writer(run, run->trace, NULL))
        return false;
    const struct pass copy = {
        .needs = PASS_IDENTITIES | PASS_ONLY_FORWARDS, .result = run->writer, .take_block = write_block};
    return driver_run(run->feed, &copy, 1, &run->fault) && finish_writer(run);
}

static bool dump(struct run *run)
{
    struct table_style style = {.format = choose(run, TABLE_FORMAT_COUNT)};
    style.sort = choose(run, 2) ? "time" : NULL;
    return open_feed(run, FEED_IDENTITIES) && dump_records(run->feed, &style, &run->output, &run->fault);
}

static void choose_filter(struct run *run, struct filter *filter)
{
    struct name_patterns *patterns[] = {&filter->opening.regions, &filter->closing.regions, &filter->regions,
                                        &filter->branches, &filter->excluded};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (choose(run, 5) == 0)
            name_patterns_add(patterns[i], choose(run, 2) ? "MPI_.*" : "[a-f].*", &run->fault);
    filter->opening.at_call_end = filter->closing.at_call_end = choose(run, 2);
    if (choose(run, 2)) {
        filter->window.start = choose(run, 20);
        filter->window.end = filter->window.start + (INT64_C(1) << choose(run, 40));
    }
    if (choose(run, 4) == 0)
        number_set_parse(&filter->ranks, "1-", &run->fault);
    filter->depth = choose(run, 3);
    filter->min_duration = choose(run, 3) ? 0 : choose(run, 20);
}

static bool filter(struct run *run)
{
    struct filter filter = filter_keeping_all();
    choose_filter(run, &filter);
    struct evt_writer_options options = filter_writer_options(&filter);
    struct filter_warnings warnings = {0};
    bool done = open_feed(run, filter_needs(&filter)) && open_writer(run, run->trace, &options) &&
                filter_run(&filter, run->feed, run->writer, &warnings, &run->fault) && finish_writer(run);
    for (size_t i = 0; i < warnings.sentences.count; i++)
        free(warnings.sentences.items[i]);
    array_free(&warnings.sentences);
    filter_free(&filter);
    return done;
}

static bool merge(struct run *run)
{
    char *inputs[] = {(char *)run->input};
    struct merge_options options = {.salvage = choose(run, 2), .stage = "evt-merge"};
    run->trace = evt_trace_new();
    return open_writer(run, run->trace, NULL) &&
           merge_streams(inputs, 1, &options, run->trace, run->writer, &run->fault) && finish_writer(run);
}

static bool reduce(struct run *run)
{
    struct reduce_options options = {.keeps_origin = choose(run, 2)};
    return open_feed(run, 0) && open_result(run) &&
           reduce_to_profile(run->feed, &options, &run->output, &run->fault) && finish_result(run);
}

static bool critical_path(struct run *run)
{
    struct wait_graph graph = {0};
    bool done = open_feed(run, FEED_IDENTITIES | FEED_REWIND) && open_writer(run, run->trace, NULL) &&
                critical_path_write(run->feed, &graph, run->writer, &run->fault) && finish_writer(run);
    graph_free(&graph);
    return done;
}

static bool tree(struct run *run)
{
    struct cct cct = {0};
    bool done = open_feed(run, 0) && cct_read(run->feed, choose_metric(run), &cct, &run->fault);
    if (done) {
        struct cct_shape shape = {.bottom_up = choose(run, 2)};
        shape.order = choose(run, CCT_BY_NAME + 1);
        shape.min_percent = choose(run, 2);
        cct_arrange(&cct, &shape);
        cct_remark(&cct, &run->table);
        cct_tabulate(&cct, choose(run, 2), &run->table);
        cct_write_folded(&cct, &run->output);
        cct_write_dot(&cct, &run->output);
        cct_write_flame(&cct, &run->output);
    }
    done = done && write_table(run);
    cct_free(&cct);
    return done;
}

static bool diff(struct run *run)
{
    struct diff result = {{.by = choose(run, COMPARE_SITES + 1), .finds_efficiency = true},
                          &(struct gate){0}};
    struct comparison *comparison = &result.comparison;
    bool done = open_feed(run, FEED_REWIND);
    for (int i = 0; done && i < 3; i++)
        done = comparison_add_run(comparison, i < 2 ? &comparison->runs : &comparison->noise, "run",
                                  run->feed, &run->fault);
    const struct view *view = choose(run, 2) ? &diff_pair_view : &diff_scaling_view;
    struct view_run shown = {.table = &run->table, .result = &result};
    if (done)
        view->draw(&shown, &run->output);
    done = done && view->tabulate(&shown, &run->fault) && write_table(run);
    comparison_free(comparison);
    return done;
}

static bool report_period(void *context, const struct variance_result *result, struct fault *fault)
{
    (void)fault;
    struct run *run = context;
    variance_findings_table(result, &run->table);
    return write_table(run);
}

static bool variance(struct run *run)
{
    struct variance_options options = variance_defaults;
    options.grain = choose(run, GRAIN_LEAF + 1);
    options.kinds = (1U << FRAGMENT_KIND_COUNT) - 1;
    options.against_itself = choose(run, 2);
    if (choose(run, 4) == 0)
        return open_feed(run, 0) && variance_follow(run->feed, &options, report_period, run, &run->fault);
    run->view = &variance_views[choose(run, 4)];
    run->particular = &options;
    return view(run);
}

static bool page(struct run *run)
{
    struct page_options options = {.title = "run", .stream = choose(run, 2) ? "run.evt" : NULL};
    return open_feed(run, PAGE_NEEDS) && page_write(run->feed, &options, &run->output, &run->fault);
}

static bool to_chrome(struct run *run)
{
    enum { PART_SIZE = 4096 };
    return open_feed(run, FEED_IDENTITIES | FEED_REWIND) &&
           (choose(run, 4) ? chrome_write(run->feed, &run->output, false, &(uint64_t){0}, &run->fault)
                           : chrome_write_parts(run->feed, trial_path(run->trial, "parts"), PART_SIZE, false,
                                                &run->fault));
}

static bool to_perfetto(struct run *run)
{
    return open_feed(run, FEED_IDENTITIES) && perfetto_write(run->feed, &run->output, &run->fault);
}

static bool to_cube(struct run *run)
{
    struct wait_quality quality;
    return open_feed(run, FEED_IDENTITIES) && cube_write(run->feed, &run->output, &quality, &run->fault);
}

static bool needs_many_files(int64_t rank)
{
    enum { FEW_RANKS = 64 };
    return rank >= FEW_RANKS && rank < OTF_MAX_WRITTEN_RANKS;
}

static int64_t rank_named(const struct evt_block *block, const struct evt_record *record)
{
    const struct evt_kind_info *kind = &evt_kinds[record->kind];
    for (unsigned i = 0; i < kind->field_count; i++)
        if (text_equals(kind->fields[i].name, "peer") || text_equals(kind->fields[i].name, "root"))
            return evt_fields(block, record)->all[i];
    return 0;
}

static bool check_rank(int64_t rank, struct fault *fault)
{
    return !needs_many_files(rank) || failf(fault, "too many ranks for a trial");
}

static bool check_peers(const struct visit *visit, struct fault *fault)
{
    for (size_t i = 0; i < visit->block->records.count; i++)
        if (!check_rank(rank_named(visit->block, &visit->block->records.items[i]), fault))
            return false;
    return true;
}

static bool check_defined_ranks(void *unused, const struct evt_trace *trace, struct fault *fault)
{
    (void)unused;
    bool are_few = true;
    for (size_t i = 0; i < trace->locations.count; i++)
        are_few &= check_rank(trace->locations.items[i].rank, fault);
    for (size_t i = 0; i < trace->communicators.count; i++)
        for (size_t member = 0; member < trace->communicators.items[i].size; member++)
            are_few &= check_rank(trace->communicators.items[i].members[member], fault);
    return are_few;
}

/* OTF2 and TAU take files for every rank up to the highest that is named, which would pass for a hang. */
static bool open_few_ranks(struct run *run)
{
    const struct pass check = {.take_block = check_peers, .finish = check_defined_ranks};
    return open_feed(run, FEED_REWIND) && driver_run(run->feed, &check, 1, &run->fault);
}

static bool to_tau(struct run *run)
{
    struct tau_write_options options = {.folder = trial_path(run->trial, "tau"), .depth = 1 + choose(run, 4)};
    return open_few_ranks(run) && tau_write(run->feed, &options, &run->fault);
}

static bool to_paraver(struct run *run)
{
    return open_feed(run, FEED_IDENTITIES) &&
           paraver_write(run->feed, &run->output, trial_path(run->trial, "run.prv"), &run->fault);
}

static bool to_otf2(struct run *run)
{
    return open_few_ranks(run) && otf_write(run->feed, trial_path(run->trial, "otf2"), false, &run->fault);
}

static bool to_sqlite(struct run *run)
{
    return open_feed(run, FEED_IDENTITIES) &&
           sqlite_write(run->feed, trial_path(run->trial, "run.db"), "evt2sqlite", &run->fault);
}

static void run_program(struct run run, program *body)
{
    trial_require(output_open(&run.output, "/dev/null", &run.fault), &run.fault);
    trial_explained(body(&run), &run.fault);
    evt_writer_free(run.writer);
    output_discard(&run.output);
    table_free(&run.table);
    if (run.feed)
        feed_close(run.feed);
    else
        evt_trace_free(run.trace);
}

void run_programs(struct trial *trial, const char *path)
{
    static program *const quick[] = {match, dump,     filter,    merge,       reduce, critical_path, tree,
                                     diff,  variance, to_chrome, to_perfetto, to_tau, to_cube};
    static program *const slow[] = {page, to_otf2, to_paraver,
                                    to_sqlite}; /* each costs as much as all the others */
    static const struct view *const views[] = {info_views, metrics_views, comm_views, waits_views,
                                               pattern_views};
    struct run run = {.trial = trial, .input = path, .result = trial_path(trial, "output.evt")};
    for (size_t i = 0; i < COUNT_OF(quick); i++)
        run_program(run, quick[i]);
    for (size_t i = 0; i < COUNT_OF(views); i++)
        for (run.view = views[i]; run.view->name; run.view++)
            run_program(run, view);
    for (size_t i = 0; i < COUNT_OF(slow); i++)
        if (trial_choose(trial, 4) == 0)
            run_program(run, slow[i]);
}

/* It writes nothing, since a block that was not decoded may be passed on with its damage. */
static bool skim(struct run *run)
{
    const struct pass pass = {.needs = choose(run, 2) ? PASS_ONLY_FORWARDS : PASS_NO_MESSAGES};
    return open_feed(run, 0) && driver_run(run->feed, &pass, 1, &run->fault);
}

void run_partial_readings(struct trial *trial, const char *path)
{
    struct run run = {.trial = trial, .input = path, .result = trial_path(trial, "output.evt")};
    run_program(run, filter);
    run_program(run, skim);
}
