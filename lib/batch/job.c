#include "batch/job.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

#include "analysis/profile/flat.h"
#include "base/files/sibling.h"
#include "base/hash.h"
#include "base/text/text.h"
#include "batch/judge.h"
#include "formats/common/detect/detect.h"

enum { READABLE_PART = 80, STATUS_THRESHOLD = 3 };

char *job_folder_name(const char *trace_name)
{
    size_t length = strlen(trace_name);
    char *name = memory_printf("%s-%012" PRIx64, trace_name + length - min_size(length, READABLE_PART),
                               hash_bytes(trace_name, length) >> 16);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr(".-", *at)))
            *at = '_';
    return name;
}

char *job_output_path(const struct job *job, const char *name)
{
    return memory_printf("%s/%s/%s", job->options->output, job->folder_name, name);
}

/* An output that someone has removed is made again. */
static bool is_needed(const struct job *job, enum batch_step step)
{
    const struct step_info *info = &batch_steps[step];
    if (!(job->options->steps & 1U << step) || (info->needs_timeline && job->run.is_profile))
        return false;
    if (!(job->run.steps_done & 1U << step))
        return true;
    char *path = info->output ? job_output_path(job, info->output) : NULL;
    bool is_gone = path && access(path, F_OK) != 0;
    free(path);
    return is_gone;
}

bool job_is_complete(const struct job *job)
{
    if (job->run.id == 0 || job->run.signature != job->trace->stamp.signature)
        return false;
    if (job->run.has_error)
        return job->run.is_hopeless;
    for (enum batch_step step = STEP_STREAM; step < BATCH_STEP_COUNT; step++)
        if (is_needed(job, step))
            return false;
    return true;
}

static void begin_run(struct job *job)
{
    const struct found_trace *trace = job->trace;
    history_run(job->history, "BEGIN", "");
    history_run(job->history, "UPDATE runs SET is_latest = 0 WHERE id = ?", "i", job->run.id);
    history_run(job->history,
                "INSERT INTO runs (trace, format, folder, modified, processed, is_latest, signature)"
                " VALUES (?, ?, ?, coalesce(datetime(?, 'unixepoch'), ''), datetime('now'), 1, ?)",
                "tttii", trace->name, trace->format, job->folder_name, trace->stamp.modified,
                (int64_t)trace->stamp.signature);
    job->run = (struct run_state){.id = sqlite3_last_insert_rowid(job->history->connection),
                                  .signature = trace->stamp.signature};
    history_run(job->history, "COMMIT", "");
    /* Not every run is judged, so the comparison of an earlier one must not stay. */
    for (const char *const *name = (const char *const[]){COMPARISON_TEXT, COMPARISON_JSON, NULL}; *name;
         name++) {
        char *path = job_output_path(job, *name);
        unlink(path);
        free(path);
    }
}

static void enter_regions(const struct job *job, const struct flat_profile *flat)
{
    history_run(job->history, "DELETE FROM regions WHERE run = ?", "i", job->run.id);
    for (size_t i = 0; i < flat->rows.count; i++) {
        const struct flat_row *row = &flat->rows.items[i];
        unsigned present = row->cost.present;
        history_run(job->history,
                    "INSERT INTO regions VALUES (?, ?, ?, iif(?, ?, NULL), iif(?, ?, NULL), iif(?, ?, NULL))",
                    "ittiiiiii", job->run.id, row->name, evt_class_names[row->category],
                    (int64_t)(present & COST_CALLS), row->cost.calls, (int64_t)(present & COST_INCLUSIVE),
                    row->cost.inclusive, (int64_t)(present & COST_EXCLUSIVE), row->cost.exclusive);
    }
}

static bool enter_figures(struct job *job, const char *stream, struct fault *fault)
{
    struct flat_profile flat = {0};
    struct feed *feed = program_read_profile(stream, job->options->jobs, &flat, fault);
    bool done = feed != NULL;
    if (done) {
        const struct evt_trace *trace = feed_trace(feed);
        struct program program = {0};
        program_describe(&program, trace, &flat);
        job->run.is_profile = trace->flags & EVT_PROFILE;
        history_run(job->history, "BEGIN", "");
        history_run(
            job->history,
            "UPDATE runs SET ranks = ?1, records = ?2, is_profile = ?3, duration_ns = iif(?3, NULL, ?4),"
            " is_partial = ?5 <> 0 WHERE id = ?6",
            "iiiiii", (int64_t)program.ranks, (int64_t)evt_reader_totals(feed_reader(feed)).records,
            (int64_t)job->run.is_profile, trace->span.end - trace->span.start,
            (int64_t)(trace->flags & EVT_PARTIAL), job->run.id);
        int64_t run_time = run_time_measured(&flat.run_time, trace);
        history_run(job->history, "UPDATE runs SET run_time_ns = ? WHERE id = ?", "ii",
                    run_time == EVT_UNKNOWN ? (int64_t)flat.run_time.busy : run_time, job->run.id);
        enter_regions(job, &flat);
        program_enter(&program, job->history, job->run.id);
        program_free(&program);
        history_run(job->history, "COMMIT", "");
    }
    flat_profile_free(&flat);
    feed_close(feed);
    return done;
}

void step_command_add(struct step_command *command, const char *first, const char *second)
{
    if (first)
        *array_push(&command->words) = first;
    if (second)
        *array_push(&command->words) = second;
}

/* Status 3 says that evt-diff found a regression, which is no failure of the step. */
bool job_run_command(const struct job *job, struct step_command *command, const char *output,
                     struct fault *fault)
{
    char *jobs = memory_printf("%u", job->options->jobs), *said;
    step_command_add(command, "-j", jobs);
    step_command_add(command, "-o", output);
    *array_push(&command->words) = NULL;
    int status = sibling_run(command->words.items, &said);
    bool done = status == 0 || status == STATUS_THRESHOLD || failf(fault, "%s", said);
    array_free(&command->words);
    free(said);
    free(jobs);
    return done;
}

static void add_conversion_to_stream(const struct job *job, struct step_command *command)
{
    const struct found_trace *trace = job->trace;
    step_command_add(command, text_equals(trace->format, FORMAT_STREAM) ? "evt-merge" : "trace2evt", "-z");
    if (job->options->salvage)
        step_command_add(command, "--salvage", NULL);
    if (format_named(trace->format))
        step_command_add(command, "--from", trace->format);
    for (size_t i = 0; i < trace->inputs.count; i++)
        step_command_add(command, trace->inputs.items[i], NULL);
}

static bool run_program(const struct job *job, enum batch_step step, const char *stream, struct fault *fault)
{
    const struct step_info *info = &batch_steps[step];
    struct step_command command = {0};
    if (step == STEP_STREAM) {
        add_conversion_to_stream(job, &command);
    } else {
        step_command_add(&command, info->program, info->option);
        step_command_add(&command, stream, NULL);
    }
    if (step == STEP_REPORT) {
        step_command_add(&command, "--index", "../index.html");
        step_command_add(&command, "--title", job->trace->name);
        step_command_add(&command, "--stream-name", batch_steps[STEP_STREAM].output);
    }
    char *output = job_output_path(job, info->output);
    bool done = job_run_command(job, &command, output, fault);
    free(output);
    return done;
}

static bool do_step(struct job *job, enum batch_step step, const char *stream, struct fault *fault)
{
    switch (step) {
    case STEP_FIGURES:
        return enter_figures(job, stream, fault);
    case STEP_BASELINE:
        return judge_against_baseline(job, stream, fault);
    case STEP_HISTORY:
        return judge_against_history(job, stream, fault);
    default:
        return run_program(job, step, stream, fault);
    }
}

static bool prepare_folder(const struct job *job, struct fault *fault)
{
    char *folder = job_output_path(job, "");
    bool done = folder_make(folder, fault);
    staged_remove_leftovers(folder);
    free(folder);
    return done;
}

/* Sets the fault to the reason why the file cannot be read, and returns false. */
static bool explain_unreadable(const char *path, struct fault *fault)
{
    struct detection detection = {0};
    if (detect_format(path, NULL, &detection, fault))
        fault_set(fault, FAULT_INPUT, "%s",
                  detection.advice ? detection.advice : "it changed while it was being read");
    detection_free(&detection);
    return false;
}

bool job_run(struct job *job, struct fault *fault)
{
    if (job->run.id == 0 || job->run.signature != job->trace->stamp.signature)
        begin_run(job);
    char *stream = job_output_path(job, batch_steps[STEP_STREAM].output);
    bool has_stream = text_equals(job->trace->format, FORMAT_UNREADABLE)
                          ? explain_unreadable(job->trace->inputs.items[0], fault)
                          : prepare_folder(job, fault);
    /* All steps need the stream, but one conversion's failure does not concern the next. */
    for (enum batch_step step = STEP_STREAM; has_stream && step < BATCH_STEP_COUNT; step++) {
        if (!is_needed(job, step))
            continue;
        bool done = do_step(job, step, stream, fault);
        job->run.steps_done = done ? job->run.steps_done | 1U << step : job->run.steps_done & ~(1U << step);
        history_run(job->history, "UPDATE runs SET steps_done = ? WHERE id = ?", "ii",
                    (int64_t)job->run.steps_done, job->run.id);
        has_stream = done || step > STEP_FIGURES;
    }
    free(stream);
    bool done = fault->kind == FAULT_NONE;
    if (!done || job->run.has_error)
        history_run(job->history, "UPDATE runs SET error = ? WHERE id = ?", "ti", done ? NULL : fault->text,
                    job->run.id);
    return done;
}
