#include "batch/batch.h"

#include <time.h>

#include "base/interner.h"
#include "base/text/text.h"
#include "batch/index.h"
#include "batch/job.h"
#include "batch/judge.h"
#include "batch/lock.h"
#include "evt/feed.h"
#include "formats/common/import/archives.h"

struct batch {
    struct batch_options options;
    char *root, *output, *baseline; /* absolute, so that none looks like an option to the steps */
    struct program baseline_program;
    struct batch_lock lock;
    struct history history;
    struct interner folders; /* of the latest runs, numbered as in `runs` */
    ARRAY(struct run_state) runs;
    time_t started;
    size_t failures;
};

static void tell(struct batch *batch, enum batch_news news, const char *trace, const char *text)
{
    batch->failures += news == BATCH_FAILURE;
    char *copy = memory_printf("%s", text);
    for (char *rest = copy; rest;)
        batch->options.tell(batch->options.context, news, trace, strsep(&rest, "\n"));
    free(copy);
}

static bool resolve(const char *path, char **real, struct fault *fault)
{
    return (*real = path_real(path)) || fail_errno(fault, path);
}

static bool lies_within(const char *path, const char *folder)
{
    size_t length = text_equals(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static bool make_output(struct batch *batch, struct fault *fault)
{
    const char *output = batch->options.output;
    char *parent = path_is_folder(output) ? memory_printf("%s", output) : path_parent(output);
    char *nearest = path_real(parent);
    bool is_inside = nearest && lies_within(nearest, batch->root);
    free(nearest);
    free(parent);
    if (is_inside)
        return fail_usage(fault, "%s lies in %s, which is never changed: choose a folder outside it", output,
                          batch->options.finding.root);
    return folder_make(output, fault) && resolve(output, &batch->output, fault);
}

static bool check_baseline(struct batch *batch, struct fault *fault)
{
    if (!resolve(batch->options.baseline, &batch->baseline, fault))
        return false;
    struct flat_profile flat = {0};
    struct feed *feed = program_read_profile(batch->options.baseline, batch->options.jobs, &flat, fault);
    if (feed)
        program_describe(&batch->baseline_program, feed_trace(feed), &flat);
    flat_profile_free(&flat);
    feed_close(feed);
    return fault->kind == FAULT_NONE;
}

static bool prepare(struct batch *batch, struct fault *fault)
{
    struct batch_options *options = &batch->options;
    if (!resolve(options->finding.root, &batch->root, fault))
        return false;
    if (!path_is_folder(batch->root))
        return failf(fault, "%s: is not a folder", options->finding.root);
    if ((options->baseline && !check_baseline(batch, fault)) || !make_output(batch, fault) ||
        !index_check_is_ours(batch->output, fault))
        return false;
    options->finding.root = batch->root;
    options->output = batch->output;
    options->baseline = batch->baseline;
    return true;
}

static void load_runs(struct batch *batch)
{
    sqlite3_stmt *row =
        history_query(&batch->history,
                      "SELECT folder, id, signature, steps_done, is_profile, error IS NOT NULL,"
                      " format = ? OR instr(error, ?) FROM runs WHERE is_latest",
                      "tt", FORMAT_UNREADABLE, ARCHIVE_WITHOUT_TRACE);
    while (history_row(&batch->history, row)) {
        uint32_t number = interner_add(&batch->folders, history_text(row, 0), strlen(history_text(row, 0)));
        *array_at(&batch->runs, number) =
            (struct run_state){.id = sqlite3_column_int64(row, 1),
                               .signature = (uint64_t)sqlite3_column_int64(row, 2),
                               .steps_done = (unsigned)sqlite3_column_int(row, 3),
                               .is_profile = sqlite3_column_int(row, 4),
                               .has_error = sqlite3_column_int(row, 5),
                               .is_hopeless = sqlite3_column_int(row, 6)};
    }
}

/* A date far in the future is no sign of writing, because the clock of a file server may be ahead. */
static bool is_settled(const struct batch *batch, const struct found_trace *trace)
{
    return llabs(batch->started - trace->stamp.modified) >= (batch->options.settle + 999999999) / 1000000000;
}

static void process(struct batch *batch, const struct found_trace *trace)
{
    char *folder_name = job_folder_name(trace->name);
    struct job job = {.options = &batch->options,
                      .history = &batch->history,
                      .baseline = &batch->baseline_program,
                      .trace = trace,
                      .folder_name = folder_name};
    uint32_t number = interner_find(&batch->folders, folder_name, strlen(folder_name));
    if (number != MAP_ABSENT)
        job.run = batch->runs.items[number];
    if (!job_is_complete(&job)) {
        struct fault fault = {0};
        if (!is_settled(batch, trace))
            tell(batch, BATCH_PROGRESS, trace->name, "may still be being written, and is left for next time");
        else if (job_run(&job, &fault))
            tell(batch, BATCH_PROGRESS, trace->name, "done");
        else
            tell(batch, BATCH_FAILURE, trace->name, fault.text);
    }
    free(folder_name);
}

/* A regression is marked as announced only afterwards, so a batch that is killed may repeat the news but
 * cannot lose it. */
static void announce_regressions(struct batch *batch)
{
    bool has_news = false;
    sqlite3_stmt *row = history_query(
        &batch->history,
        "SELECT trace, regression FROM runs WHERE regression IS NOT NULL AND NOT is_announced", "");
    for (; history_row(&batch->history, row); has_news = true)
        tell(batch, BATCH_REGRESSION, history_text(row, 0), history_text(row, 1));
    if (has_news)
        history_run(&batch->history, "UPDATE runs SET is_announced = 1 WHERE regression IS NOT NULL", "");
}

/* A baseline that fits no run checks nothing, which must not look like success. */
static void warn_of_unused_baseline(struct batch *batch)
{
    sqlite3_stmt *row = history_query(&batch->history,
                                      "SELECT count(program) > 0 AND total(judged_against = ?) = 0 FROM runs",
                                      "t", AGAINST_BASELINE);
    if (history_number(&batch->history, row))
        tell(batch, BATCH_WARNING, batch->baseline,
             "no run has the regions and the rank count of this baseline, so it has judged none");
}

/* The oldest trace comes first, because a run is judged against those before it. */
static int compare_ages(const void *first, const void *second)
{
    const struct found_trace *a = first;
    const struct found_trace *b = second;
    return a->stamp.modified != b->stamp.modified ? COMPARE(a->stamp.modified, b->stamp.modified)
                                                  : strverscmp(a->name, b->name);
}

/* Removes what a batch that was killed had not finished writing. Each trace's job clears its own folder. */
static void remove_leftovers(const struct batch *batch)
{
    char *profiles = memory_printf("%s/" PROFILES_FOLDER, batch->output);
    staged_remove_leftovers(batch->output);
    staged_remove_leftovers(profiles);
    free(profiles);
}

static bool process_all(struct batch *batch, struct fault *fault)
{
    if (!history_open(&batch->history, batch->output, batch->root, !batch->lock.link, fault))
        return false;
    remove_leftovers(batch);
    load_runs(batch);
    struct found_traces found = {0};
    find_traces(&batch->options.finding, &batch->history, &found);
    array_sort(&found.traces, compare_ages);
    for (size_t i = 0; i < found.traces.count && batch->history.fault.kind == FAULT_NONE; i++) {
        const struct found_trace *trace = &found.traces.items[i];
        if (trace->format)
            process(batch, trace);
        else
            tell(batch, BATCH_FAILURE, trace->name, trace->error);
    }
    size_t count = found.traces.count;
    found_traces_free(&found);
    announce_regressions(batch);
    if (batch->baseline)
        warn_of_unused_baseline(batch);
    return fault_forward(fault, &batch->history.fault) &&
           index_update(&batch->history, batch->output, fault) &&
           (batch->failures == 0 || failf(fault, "%zu of %zu traces failed", batch->failures, count));
}

bool batch_run(struct batch_options options, struct fault *fault)
{
    struct batch batch = {.options = options, .started = time(NULL)};
    enum step step = prepare(&batch, fault) ? lock_take(&batch.lock, batch.output, fault) : STEP_FAILED;
    if (step == STEP_END)
        tell(&batch, BATCH_PROGRESS, options.output, "another evt-batch is at work here");
    bool done = step == STEP_END || (step == STEP_ITEM && process_all(&batch, fault));
    history_close(&batch.history);
    lock_release(&batch.lock);
    program_free(&batch.baseline_program);
    interner_free(&batch.folders);
    array_free(&batch.runs);
    free(batch.root);
    free(batch.output);
    free(batch.baseline);
    return done;
}
