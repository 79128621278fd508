#include "batch/judge.h"

#include <inttypes.h>
#include <json.h>
#include <math.h>
#include <unistd.h>

#include "base/text/text.h"

enum {
    FEWEST_REFERENCES = 3, /* fewer say too little about how much equal runs differ */
    MOST_REFERENCES = 8,
    MOST_NAMED_REGIONS = 10,
};

static char *profile_path(const struct job *job, int64_t run)
{
    return memory_printf("%s/" PROFILES_FOLDER "/%" PRId64 ".evt", job->options->output, run);
}

static bool store_profile(const struct job *job, const char *path, const char *stream, struct fault *fault)
{
    char *folder = path_parent(path);
    bool has_folder = folder_make(folder, fault);
    free(folder);
    if (!has_folder)
        return false;
    struct step_command command = {0};
    step_command_add(&command, "evt-cct", "--format=evt");
    step_command_add(&command, "-z", stream);
    return job_run_command(job, &command, path, fault);
}

/* The first of the references is the base, and the others show the noise. */
static bool write_comparison(const struct job *job, const struct paths *references, const char *profile,
                             const char *output, struct fault *fault)
{
    struct step_command command = {0};
    step_command_add(&command, "evt-diff", NULL);
    step_command_add(&command, "--fail-over", job->options->fail_over);
    step_command_add(&command, references->items[0], profile);
    for (size_t i = 1; i < references->count; i++)
        step_command_add(&command, "--noise", references->items[i]);
    return job_run_command(job, &command, output, fault);
}

static const char *text_in(struct json_object *row, const char *column)
{
    const char *text = json_object_get_string(json_object_object_get(row, column));
    return text ? text : "";
}

static double number_in(struct json_object *row, const char *column)
{
    struct json_object *value = json_object_object_get(row, column);
    return value ? json_object_get_double(value) : NAN;
}

static bool is_whole_run(struct json_object *row)
{
    return text_equals(text_in(row, "region"), "(whole run)");
}

static void describe_growth(struct output *text, struct json_object *row)
{
    const char *region = text_in(row, "region");
    output_text(text, is_whole_run(row)                ? "the run time"
                      : text_equals(region, "(total)") ? "all work"
                                                       : region);
    if (isfinite(number_in(row, "change")))
        output_printf(text, " grew by %.1f%%, from %s to", 100 * number_in(row, "change"),
                      text_duration(number_in(row, "base_ns")).text);
    else
        output_text(text, " is new, and takes");
    output_printf(text, " %s", text_duration(number_in(row, "new_ns")).text);
}

static void enter_verdict(const struct job *job, struct json_object *rows, const char *against)
{
    struct output text;
    output_to_memory(&text);
    double change = NAN;
    size_t failures = 0;
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        struct json_object *row = json_object_array_get_idx(rows, i);
        if (i == 0 && is_whole_run(row))
            change = number_in(row, "change");
        if (!text_equals(text_in(row, "verdict"), "fail") || ++failures > MOST_NAMED_REGIONS)
            continue;
        output_text(&text, failures > 1 ? "\n" : "");
        describe_growth(&text, row);
    }
    if (failures > MOST_NAMED_REGIONS)
        output_printf(&text, "\nand %zu more regions grew", failures - MOST_NAMED_REGIONS);
    history_run(job->history,
                "UPDATE runs SET regression = ?, run_time_change = ?, judged_against = ? WHERE id = ?",
                "trti", failures ? output_as_text(&text) : NULL, change, against, job->run.id);
    output_discard(&text);
}

static bool compare(const struct job *job, const struct paths *references, const char *profile,
                    const char *against, struct fault *fault)
{
    char *text = job_output_path(job, COMPARISON_TEXT);
    char *json = job_output_path(job, COMPARISON_JSON);
    bool done = write_comparison(job, references, profile, text, fault) &&
                write_comparison(job, references, profile, json, fault);
    struct json_object *rows = done ? json_object_from_file(json) : NULL;
    if (done && !rows)
        memory_check_errno();
    done = done && (json_object_is_type(rows, json_type_array) ||
                    failf(fault, "%s: is not the table that evt-diff should have written", json));
    if (done)
        enter_verdict(job, rows, against);
    json_object_put(rows);
    free(json);
    free(text);
    return done;
}

static int64_t number_for_run(const struct job *job, const char *sql)
{
    return history_number(job->history, history_query(job->history, sql, "i", job->run.id));
}

/* A partial run would look fast, and one without times has nothing to judge. */
static bool can_be_judged(const struct job *job)
{
    return number_for_run(
        job, "SELECT NOT is_partial AND EXISTS (SELECT * FROM regions WHERE run = ?1 AND exclusive_ns > 0)"
             " FROM runs WHERE id = ?1");
}

bool judge_against_baseline(const struct job *job, const char *stream, struct fault *fault)
{
    struct program program = {0};
    program_load(&program, job->history, job->run.id);
    bool applies = program.ranks == job->baseline->ranks && program_is_same(&program, job->baseline);
    program_free(&program);
    if (!applies || !can_be_judged(job))
        return true;
    struct paths base = {0};
    *array_push(&base) = memory_printf("%s", job->options->baseline);
    bool done = compare(job, &base, stream, AGAINST_BASELINE, fault);
    paths_free(&base);
    return done;
}

/* The run whose time is the median comes first, so that changes are stated against a typical run. */
static void list_references(const struct job *job, struct paths *references)
{
    sqlite3_stmt *row = history_query(
        job->history,
        "SELECT id FROM (SELECT id, run_time_ns FROM runs WHERE is_reference AND id <> ?1 AND " SAME_KIND
        " ORDER BY id DESC LIMIT ?2) ORDER BY run_time_ns",
        "ii", job->run.id, (int64_t)MOST_REFERENCES);
    while (history_row(job->history, row)) {
        char *path = profile_path(job, sqlite3_column_int64(row, 0));
        if (path_is_file(path))
            *array_push(references) = path;
        else
            free(path);
    }
    if (references->count) {
        char *median = references->items[references->count / 2];
        references->items[references->count / 2] = references->items[0];
        references->items[0] = median;
    }
}

/* This SQL selects the last ?2 runs of this kind that were judged. */
#define LATEST_JUDGED                                                                                        \
    "SELECT * FROM runs WHERE judged_against IS NOT NULL AND " SAME_KIND " ORDER BY id DESC LIMIT ?2"

/* A good run becomes a reference. So does a slowdown that has been reported for several runs in a row, which
 * then replaces the earlier references. */
static void update_references(const struct job *job)
{
    history_run(job->history, "UPDATE runs SET is_reference = regression IS NULL WHERE id = ?", "i",
                job->run.id);
    sqlite3_stmt *row = history_query(
        job->history, "SELECT sum(regression IS NOT NULL AND NOT is_reference) FROM (" LATEST_JUDGED ")",
        "ii", job->run.id, (int64_t)FEWEST_REFERENCES);
    if (history_number(job->history, row) == FEWEST_REFERENCES)
        history_run(job->history,
                    "UPDATE runs SET is_reference = id IN (SELECT id FROM (" LATEST_JUDGED
                    ")) WHERE " SAME_KIND,
                    "ii", job->run.id, (int64_t)FEWEST_REFERENCES);
}

/* A profile stays while its run is a recent reference, or may yet become one. */
static void remove_old_profiles(const struct job *job)
{
    sqlite3_stmt *row = history_query(job->history,
                                      "SELECT id FROM runs WHERE " SAME_KIND
                                      " AND id < (SELECT id FROM runs WHERE is_reference AND " SAME_KIND
                                      " ORDER BY id DESC LIMIT 1 OFFSET ?2 - 1) ORDER BY id DESC LIMIT 100",
                                      "ii", job->run.id, (int64_t)MOST_REFERENCES);
    while (history_row(job->history, row)) {
        char *path = profile_path(job, sqlite3_column_int64(row, 0));
        unlink(path);
        free(path);
    }
}

bool judge_against_history(const struct job *job, const char *stream, struct fault *fault)
{
    if (!can_be_judged(job))
        return true;
    struct paths references = {0};
    if (number_for_run(job, "SELECT judged_against IS NULL FROM runs WHERE id = ?"))
        list_references(job, &references);
    char *profile = profile_path(job, job->run.id);
    char *against = memory_printf("%zu earlier runs", references.count);
    bool done = store_profile(job, profile, stream, fault) &&
                (references.count < FEWEST_REFERENCES || compare(job, &references, profile, against, fault));
    if (done) {
        update_references(job);
        remove_old_profiles(job);
    }
    free(against);
    free(profile);
    paths_free(&references);
    return done;
}
