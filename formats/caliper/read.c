/* Reads Caliper's .cali files, as event traces or as aggregated profiles. It scans all files first, and then
 * replays each. */
#include <inttypes.h>

#include "base/files/folder.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/caliper/replay.h"
#include "formats/common/clocks/align.h"
#include "formats/common/detect/format.h"
#include "formats/common/import/metadata.h"

static const char *const file_patterns[] = {"*.cali", "*.cali.gz"};

/* The threads of one rank. */
struct process {
    const struct cali_file *file;
    struct cali_thread *threads;
    size_t thread_count;
};

struct reader {
    struct import *import;
    struct paths paths;
    ARRAY(struct cali_file) files;
    struct spill *spills; /* one per job */
    ARRAY(struct process) processes;
};

static enum recognition probe(const struct candidate *candidate)
{
    bool found = candidate->is_folder ? folder_holds(candidate->path, file_patterns[0]) ||
                                            folder_holds(candidate->path, file_patterns[1])
                                      : text_starts_with(input_text_start(candidate->head), "__rec=");
    return found ? HOLDS_TRACE : NOT_RECOGNISED;
}

static bool find_files(struct reader *reader, struct fault *fault)
{
    for (size_t i = 0; i < reader->import->path_count; i++) {
        const char *path = reader->import->paths[i];
        if (!paths_add(&reader->paths, path, file_patterns[!folder_holds(path, file_patterns[0])], fault))
            return false;
    }
    for (size_t i = 0; i < reader->paths.count; i++)
        *array_push(&reader->files) = (struct cali_file){.path = reader->paths.items[i], .rank = (uint32_t)i};
    return reader->files.count || failf(fault, "%s: there are no .cali files here", reader->import->paths[0]);
}

static bool scan_file(void *context, size_t task, unsigned worker, struct fault *fault)
{
    struct reader *reader = context;
    struct spill *spill = &reader->spills[worker];
    return spill_open(spill, fault) && cali_scan(&reader->files.items[task], reader->import, spill, fault);
}

/* The env service names the variables that it copies "env.NAME". */
static bool is_environment(const char *key)
{
    return text_starts_with(key, "env.") || strcasestr(key, "environ");
}

static void add_metadata(const struct reader *reader, bool of_traces)
{
    struct run_metadata run = {.trace = reader->import->trace};
    for (size_t i = 0; i < reader->files.count; i++) {
        const struct cali_file *file = &reader->files.items[i];
        const char *world_size = cali_global(file, "mpi.world.size");
        if (world_size && reader->files.count > 1)
            import_expect_ranks(reader->import, strtoll(world_size, NULL, 10));
        for (size_t at = 0; at < file->globals.count && (file->pieces.count > 0) == of_traces; at++)
            if (!is_environment(file->globals.items[at].key))
                run_metadata_add(&run, file->rank, file->globals.items[at].key,
                                 file->globals.items[at].value);
    }
    interner_free(&run.shared);
}

static int compare_processes(const void *first, const void *second)
{
    const struct process *a = first, *b = second;
    return a->threads->rank != b->threads->rank ? COMPARE(a->threads->rank, b->threads->rank)
                                                : COMPARE(a->file, b->file);
}

static bool find_processes(struct reader *reader, struct fault *fault)
{
    for (size_t i = 0; i < reader->files.count; i++) {
        struct cali_file *file = &reader->files.items[i];
        cali_order_pieces(file, reader->import);
        for (size_t at = 0; at < file->threads.count; at++) {
            if (file->threads.items[at].number == 0)
                *array_push(&reader->processes) =
                    (struct process){.file = file, .threads = &file->threads.items[at]};
            reader->processes.items[reader->processes.count - 1].thread_count++;
        }
    }
    array_sort(&reader->processes, compare_processes);
    const struct process *processes = reader->processes.items;
    for (size_t i = 0; i < reader->processes.count; i++)
        if (!import_claim_rank(reader->import, processes[i].threads->rank, 0, processes[i].file->path, fault))
            return false;
    return true;
}

static void define_threads(struct evt_trace *trace, const struct process *process, int64_t offset)
{
    size_t messengers = 0;
    for (size_t i = 0; i < process->thread_count; i++)
        messengers += process->threads[i].has_messages;
    for (size_t i = 0; i < process->thread_count; i++) {
        struct cali_thread *thread = &process->threads[i];
        char *name = thread->has_id ? memory_printf("pthread %" PRIu64, (uint64_t)thread->id) : NULL;
        struct evt_location location = {.rank = thread->rank,
                                        .thread = thread->number,
                                        .name = name,
                                        .host = cali_host(process->file),
                                        .sole_messenger = messengers == thread->has_messages};
        thread->location = evt_define_location(trace, &location);
        thread->offset = offset;
        free(name);
    }
}

static bool read_global(const struct cali_file *file, const char *name, int scale, int64_t *value)
{
    const char *text = cali_global(file, name);
    return text && decimal_scaled(text, strchr(text, '\0'), scale, value);
}

/* Returns when the process began to count, in nanoseconds since 1970, or 0 if it does not say. */
static int64_t start_time(const struct process *process)
{
    int64_t seconds, nanoseconds;
    bool is_known = read_global(process->file, "starttime.sec", 9, &seconds) &&
                    read_global(process->file, "starttime.nsec", 0, &nanoseconds) && seconds > 0 &&
                    seconds < EVT_TIME_LIMIT / 2 && nanoseconds >= 0 && nanoseconds < EVT_TIME_LIMIT / 8;
    return is_known ? seconds + nanoseconds : 0;
}

/* Start times are taken some milliseconds before the timer starts, so they are only the basis of a fit. */
static void define_processes(const struct reader *reader)
{
    struct import *import = reader->import;
    const struct process *processes = reader->processes.items;
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < reader->processes.count; i++)
        earliest = min_i64(earliest, start_time(&processes[i]));
    bool has_starts = earliest > 0 && !import->options.raw_clock;
    struct clock_source clocks = {has_starts ? CLOCKS_ROUGH : CLOCKS_UNRELATED,
                                  .epoch = has_starts ? earliest : start_time(processes)};
    if (reader->processes.count > 1)
        align_clocks(import, &clocks);
    else if (clocks.epoch)
        import_set_epoch(import, clocks.epoch);
    for (size_t i = 0; i < reader->processes.count; i++)
        define_threads(import->trace, &processes[i], has_starts ? start_time(&processes[i]) - earliest : 0);
}

static bool replay_file(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct reader *reader = context;
    const struct cali_file *file = &reader->files.items[task];
    if (file->pieces.count)
        return cali_replay_events(file, reader->import, fault);
    import_note(reader->import, EVT_NONE, EVT_DROPPED, "files without events, given beside event traces", 1);
    return true;
}

static bool replay_files(struct reader *reader, struct fault *fault)
{
    struct import *import = reader->import;
    add_metadata(reader, reader->processes.count > 0);
    if (!reader->processes.count)
        return cali_replay_totals(reader->files.items, reader->files.count, import, fault);
    define_processes(reader);
    return parallel_run(reader->files.count, import->options.jobs, replay_file, reader, fault);
}

static bool read_caliper(struct import *import, struct fault *fault)
{
    unsigned jobs = import->options.jobs;
    struct reader reader = {.import = import, .spills = memory_zeroed(jobs, sizeof *reader.spills)};
    bool ok = find_files(&reader, fault) &&
              parallel_run(reader.files.count, jobs, scan_file, &reader, fault) &&
              find_processes(&reader, fault) && replay_files(&reader, fault);
    for (size_t i = 0; i < reader.files.count; i++)
        cali_file_free(&reader.files.items[i]);
    for (unsigned i = 0; i < jobs; i++)
        spill_close(&reader.spills[i]);
    free(reader.spills);
    array_free(&reader.files);
    array_free(&reader.processes);
    paths_free(&reader.paths);
    return ok;
}

const struct format format_caliper = {
    .name = "caliper",
    .summary = "Caliper .cali files: event traces and aggregated profiles",
    .probe = probe,
    .read = read_caliper,
};
