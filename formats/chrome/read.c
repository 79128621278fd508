/* Reads Chrome's trace-event JSON, as PyTorch, clang, CMake, Node.js, rocprof and many others write it:
 *
 *     {"distributedInfo": {"rank": 3},
 *      "traceEvents": [{"ph": "X", "name": "solve", "pid": 7, "tid": 7, "ts": 12.5, "dur": 3, "args": {"n":
 * 8}},
 *                      {"ph": "M", "name": "thread_name", "pid": 7, "tid": 7, "args": {"name": "main"}}]}
 *
 * Ranks and time zero are known only when all files have been read, so their events wait on timelines, one
 * for each worker. The output of evt2chrome is in order already, and is replayed instead. */
#include <inttypes.h>

#include "base/files/folder.h"
#include "base/text/decimal.h"
#include "engine/parallel.h"
#include "formats/chrome/document.h"
#include "formats/chrome/phases.h"
#include "formats/chrome/replay.h"
#include "formats/common/detect/format.h"

/* Each worker has two sorters, and this many keep the memory under 256 MiB. */
enum { MOST_WORKERS = 3 };

/* Later times count from 1970, and earlier ones from a boot or a start. It is September 2001. */
#define EARLIEST_EPOCH_TIME INT64_C(1000000000000000000)

struct file {
    struct import *import;
    uint32_t number;
    const char *name; /* while it is being read */
    struct chrome_phases *phases;
    struct chrome_replay *replay;
    struct chrome_roster roster;
    struct chrome_header header;
    struct chrome_outcome outcome;
    ARRAY(uint32_t) ranks; /* by group; EVT_NONE until chosen */
};

struct run {
    struct import *import;
    struct file *files;
    struct chrome_timeline timelines[MOST_WORKERS];
    unsigned workers;
    int64_t origin;
};

static enum recognition probe(const struct candidate *candidate)
{
    if (candidate->is_folder || !chrome_document_probe(candidate->head, candidate->head_size))
        return NOT_RECOGNISED;
    return strstr(candidate->head, "\"traceEvents\"") || strstr(candidate->head, "\"ph\"") ? HOLDS_TRACE
                                                                                           : MAY_HOLD_TRACE;
}

static bool consume(void *context, const struct chrome_batch *batch, struct fault *fault)
{
    struct file *file = context;
    if (!file->phases && !file->replay) {
        if (!replay_recognises(&batch->events.items[0]))
            file->phases = phases_new(file->import, file->name, file->number, &file->roster);
        else if (file->import->path_count == 1)
            file->replay = replay_new(file->import, file->name);
        else
            return failf(fault, "%s: evt2chrome wrote this as a whole run; read it alone", file->name);
    }
    return file->replay ? replay_add(file->replay, batch, fault) : phases_add(file->phases, batch, fault);
}

static bool read_file(void *context, size_t index, unsigned worker, struct fault *fault)
{
    struct run *run = context;
    struct import *import = run->import;
    struct input *input = import_open(import, import->paths[index], fault);
    if (!input)
        return false;
    struct file *file = &run->files[index];
    *file = (struct file){.import = import,
                          .number = (uint32_t)index,
                          .name = input->name,
                          .roster.shared = &run->timelines[worker],
                          .outcome.start = INT64_MAX};
    struct chrome_document document = {.import = import,
                                       .input = input,
                                       .consume = consume,
                                       .context = file,
                                       .is_threaded = import->options.jobs > run->workers};
    bool done = chrome_document_read(&document, fault) &&
                (!file->phases || phases_finish(file->phases, &file->outcome, fault));
    file->header = document.header;
    phases_free(file->phases);
    replay_close(file->replay);
    input_close(input);
    return done;
}

/* From a name such as "trace_rank-3.json", or EVT_NONE. */
static uint32_t rank_in_name(const char *name)
{
    for (const char *at = name; (at = strcasestr(at, "rank"));) {
        at += strlen("rank");
        at += *at && strchr("-_.=", *at);
        uint64_t rank;
        if (decimal_unsigned(at, at + strlen(at), &rank) && rank < EVT_MAX_RANKS)
            return (uint32_t)rank;
    }
    return EVT_NONE;
}

/* `owners` maps ranks to files. */
static bool claim_rank(struct run *run, struct file *file, struct map *owners, struct fault *fault)
{
    char *const *paths = run->import->paths;
    uint32_t groups = roster_group(&file->roster, file->header.is_pytorch || file->outcome.has_launches);
    for (uint32_t group = 0; group < groups; group++)
        *array_push(&file->ranks) = EVT_NONE;
    uint32_t rank = file->header.rank;
    if (rank == EVT_NONE && groups == 1) {
        rank = rank_in_name(path_name(paths[file->number]));
        import_note(run->import, EVT_NONE, EVT_REMARK, "ranks taken from file names", rank != EVT_NONE);
    }
    if (rank == EVT_NONE)
        return true;
    uint32_t owner = map_get(owners, rank);
    if (owner != MAP_ABSENT)
        return failf(fault, "%s and %s both claim rank %" PRIu32 "; name the files of one run only",
                     paths[owner], paths[file->number], rank);
    map_put(owners, rank, file->number);
    file->ranks.items[0] = rank;
    return true;
}

static void give_free_ranks(struct run *run, const struct map *owners)
{
    uint32_t next = 0;
    for (struct file *file = run->files; file < run->files + run->import->path_count; file++) {
        if (file->ranks.items[0] != EVT_NONE)
            continue;
        import_note(run->import, EVT_NONE, EVT_GUESSED, "ranks from the order of files",
                    run->import->path_count > 1);
        for (size_t group = 0; group < file->ranks.count; group++) {
            while (map_get(owners, next) != MAP_ABSENT)
                next++;
            file->ranks.items[group] = next++;
        }
    }
}

static bool choose_ranks(struct run *run, struct fault *fault)
{
    struct map owners = {0};
    bool done = true;
    for (size_t i = 0; done && i < run->import->path_count; i++)
        done = claim_rank(run, &run->files[i], &owners, fault);
    if (done)
        give_free_ranks(run, &owners);
    map_free(&owners);
    return done;
}

/* Time zero is the first event. */
static void choose_origin(struct run *run)
{
    run->origin = INT64_MAX;
    for (const struct file *file = run->files; file < run->files + run->import->path_count; file++)
        if (file->outcome.start != INT64_MAX)
            run->origin = min_i64(run->origin, file->outcome.start + file->header.base_time);
    if (run->origin != INT64_MAX && run->origin >= EARLIEST_EPOCH_TIME) {
        char *epoch = memory_printf("%" PRId64, run->origin);
        evt_add_metadata(run->import->trace, EVT_NONE, EVT_KEY_EPOCH, epoch);
        free(epoch);
    }
}

static bool write_timeline(void *context, size_t index, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct run *run = context;
    const struct chrome_timeline *shared = &run->timelines[index];
    return timeline_write(shared->timeline, shared->locations.items, run->origin, fault);
}

static bool write_run(struct run *run, struct fault *fault)
{
    choose_origin(run);
    for (struct file *file = run->files; file < run->files + run->import->path_count; file++)
        roster_define(&file->roster, run->import->trace, file->ranks.items, file->header.base_time);
    return parallel_run(run->workers, run->workers, write_timeline, run, fault);
}

static void run_free(struct run *run)
{
    for (size_t i = 0; i < run->import->path_count; i++) {
        roster_free(&run->files[i].roster);
        array_free(&run->files[i].ranks);
    }
    free(run->files);
    for (unsigned i = 0; i < run->workers; i++) {
        timeline_free(run->timelines[i].timeline);
        array_free(&run->timelines[i].locations);
    }
}

static bool read_run(struct import *import, struct fault *fault)
{
    struct run run = {
        .import = import,
        .files = memory_zeroed(import->path_count, sizeof *run.files),
        .workers = (unsigned)min_size(min_size(import->options.jobs, import->path_count), MOST_WORKERS)};
    for (unsigned i = 0; i < run.workers; i++)
        run.timelines[i].timeline = timeline_new(import);
    bool done = parallel_run(import->path_count, run.workers, read_file, &run, fault) &&
                choose_ranks(&run, fault) && write_run(&run, fault);
    run_free(&run);
    return done;
}

const struct format format_chrome = {
    .name = "chrome",
    .summary = "Chrome trace-event JSON (PyTorch, clang, rocprof and others), plain or gzip",
    .probe = probe,
    .read = read_run,
};
