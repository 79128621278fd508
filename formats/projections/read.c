/* Reads the Projections logs of a Charm++ run. Each PE becomes a rank. */
#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/common/detect/format.h"
#include "formats/projections/pe.h"

struct reading {
    struct import *import;
    struct run_files files;
    struct sts sts;
    struct deliveries *deliveries;
    struct run_names *names; /* by worker */
};

static bool add_line(struct pe_writer *pe, struct log_record *record, const struct input *input,
                     const char *line, size_t length, bool is_ended, struct fault *fault)
{
    const char *flaw = log_parse(record, line, length);
    if (!is_ended && (flaw || record->type != LOG_END_COMPUTATION))
        flaw = "the file is cut within a record";
    if (!flaw)
        flaw = pe_add(pe, record, input->line);
    return !flaw || fail_at_line(fault, input->name, input->line, "%s", flaw);
}

static bool read_lines(struct pe_writer *pe, struct input *input, struct fault *fault)
{
    struct import *import = pe->names->import;
    struct log_record record = {0};
    char *line;
    size_t length;
    bool is_ended = true, done = true;
    enum step step = STEP_ITEM;
    while (done && (step = input_line(input, &line, &length, &is_ended, fault)) == STEP_ITEM) {
        bool is_blank = *line <= ' ' && strspn(line, " \t") == length;
        done = is_blank || add_line(pe, &record, input, line, length, is_ended, fault) ||
               import_salvage(import, fault);
    }
    array_free(&record.fields);
    if (!done || (step == STEP_END && pe->has_ended))
        return done;
    fault_set_at(fault, input->name, "line", input->line,
                 "the log lacks its last record: the run crashed, or the file is cut");
    return import_salvage(import, fault);
}

static bool read_log(void *context, size_t index, unsigned worker, struct fault *fault)
{
    const struct reading *reading = context;
    const struct pe_log *log = &reading->files.logs.items[index];
    if (!import_takes_rank(reading->import, log->pe))
        return true;
    struct input *input = log_open(log, fault);
    if (!input)
        return import_salvage(reading->import, fault);
    struct pe_writer *pe = memory_zeroed(1, sizeof *pe);
    pe_open(pe, &reading->names[worker], reading->deliveries, index, log->pe);
    bool is_read = read_lines(pe, input, fault);
    bool is_written = pe_close(pe, fault);
    free(pe);
    input_close(input);
    return is_read && is_written && evt_writer_ok(reading->import->writer, fault);
}

static bool claim_pes(const struct reading *reading, struct fault *fault)
{
    import_expect_ranks(reading->import, reading->sts.processors);
    for (size_t i = 0; i < reading->files.logs.count; i++) {
        const struct pe_log *log = &reading->files.logs.items[i];
        if (!import_claim_rank(reading->import, log->pe, 0, log->path, fault))
            return false;
    }
    return true;
}

static bool read_logs(struct reading *reading, struct fault *fault)
{
    unsigned jobs = reading->import->options.jobs;
    if (!claim_pes(reading, fault))
        return false;
    reading->deliveries = deliveries_find(&reading->files, &reading->sts, jobs, fault);
    if (!reading->deliveries)
        return false;
    reading->names = memory_zeroed(jobs, sizeof *reading->names);
    for (unsigned i = 0; i < jobs; i++)
        reading->names[i] = (struct run_names){.import = reading->import, .sts = &reading->sts};
    bool done = parallel_run(reading->files.logs.count, jobs, read_log, reading, fault);
    for (unsigned i = 0; i < jobs; i++)
        run_names_free(&reading->names[i]);
    free(reading->names);
    deliveries_free(reading->deliveries);
    return done;
}

static bool read_run(struct import *import, struct fault *fault)
{
    struct reading reading = {.import = import};
    bool done = run_files_find(&reading.files, import, fault) &&
                sts_read(&reading.sts, import, reading.files.sts, fault) && read_logs(&reading, fault);
    sts_free(&reading.sts);
    run_files_free(&reading.files);
    return done;
}

static bool holds_run(const char *folder)
{
    struct paths found = {0};
    list_sts_files(folder, &found);
    bool holds = found.count > 0;
    paths_free(&found);
    return holds;
}

static bool is_file_of_run(const struct candidate *file)
{
    return text_starts_with(file->head, LOG_HEADER) || text_starts_with(file->head, "RC_GLOBAL_") ||
           text_starts_with(file->head, "PROJECTIONS_ID") ||
           (text_ends_with(file->path, ".sts") && strstr(file->head, "PROCESSORS"));
}

static enum recognition probe(const struct candidate *candidate)
{
    bool holds = candidate->is_folder ? holds_run(candidate->path) : is_file_of_run(candidate);
    return holds ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_projections = {
    .name = "projections",
    .summary = "Charm++ Projections logs, with their .sts file",
    .probe = probe,
    .read = read_run,
    .fills_folder = true,
    .subfolders = "*projdir.*",
};
