/* Reads Chrome's trace-event JSON, as PyTorch, clang, CMake, Node.js, rocprof and many others write it:
 *
 *     {"distributedInfo": {"rank": 3},
 *      "traceEvents": [{"ph": "X", "name": "solve", "pid": 7, "tid": 7, "ts": 12.5, "dur": 3},
 *                      {"ph": "M", "name": "thread_name", "pid": 7, "tid": 7, "args": {"name": "main"}}]}
 *
 * Ranks and time zero are known only when all files have been read, so their events wait on timelines, one
 * for each worker. The output of evt2chrome is in order already, and is replayed instead. */
#include <inttypes.h>

#include "base/files/folder.h"
#include "engine/parallel.h"
#include "formats/chrome/document.h"
#include "formats/chrome/series.h"
#include "formats/common/detect/format.h"
#include "formats/common/gpu/rank_names.h"

/* Each worker has two sorters. With this many workers the memory stays under 768 MiB. */
enum { MOST_WORKERS = 8 };

struct run {
    struct import *import;
    struct series_list series;
    struct chrome_timeline timelines[MOST_WORKERS];
    unsigned workers;
    struct gpu_collectives collectives;
    bool has_unrelated_ranks;
    int64_t origin;
};

static enum recognition probe(const struct candidate *candidate)
{
    if (candidate->is_folder || !chrome_document_probe(candidate->head, candidate->head_size))
        return NOT_RECOGNISED;
    return strstr(candidate->head, "\"traceEvents\"") || strstr(candidate->head, "\"ph\"") ? HOLDS_TRACE
                                                                                           : MAY_HOLD_TRACE;
}

static bool read_series(void *context, size_t index, unsigned worker, struct fault *fault)
{
    struct run *run = context;
    struct series *series = &run->series.all.items[index];
    series->roster = (struct chrome_roster){&run->timelines[worker], &run->collectives, (uint32_t)index};
    return series_read(series, run->import, run->import->options.jobs > run->workers, fault);
}

static const char *path_of(const struct run *run, const struct series *series)
{
    return run->import->paths[series->files.items[0].number];
}

/* The header or the name of a file gives its rank only if the file holds just one. A merged file keeps the
 * header of its first part. */
static void take_rank_of_file(const struct run *run, struct series *series)
{
    if (series->groups.ranks.count > 1)
        return;
    uint32_t rank = series->header.rank;
    if (rank == EVT_NONE) {
        rank = rank_in_name(path_name(path_of(run, series)));
        import_note(run->import, EVT_NONE, EVT_REMARK, "ranks taken from file names", rank != EVT_NONE);
    }
    if (rank != EVT_NONE)
        series->groups.ranks.items[0] = rank;
}

/* `owners` maps ranks to series. */
static bool claim_ranks(struct run *run, uint32_t index, struct map *owners, struct fault *fault)
{
    struct series *series = &run->series.all.items[index];
    take_rank_of_file(run, series);
    if (run->series.all.count > 1) /* many jobs profile only their first rank */
        import_expect_ranks(run->import, series->header.world_size);
    for (size_t group = 0; group < series->groups.ranks.count; group++) {
        uint32_t rank = series->groups.ranks.items[group];
        if (rank == EVT_NONE)
            continue;
        if (!import_claim_rank(run->import, rank, 0, path_of(run, series), fault))
            return false;
        map_put(owners, rank, index);
    }
    return true;
}

/* Numbers the groups that have no rank yet. Nothing says that they work together, unless they are the workers
 * of a merged file. */
static void give_free_ranks(struct run *run, const struct map *owners)
{
    uint32_t next = 0;
    size_t count = run->series.all.count;
    for (struct series *series = run->series.all.items; series < run->series.all.items + count; series++) {
        struct chrome_groups *groups = &series->groups;
        if (groups->ranks.items[0] != EVT_NONE)
            continue;
        import_note(run->import, EVT_NONE, EVT_GUESSED, "ranks from the order of files", count > 1);
        run->has_unrelated_ranks |= count > 1 || (groups->ranks.count > 1 && !groups->are_workers);
        for (size_t group = 0; group < groups->ranks.count; group++) {
            while (map_get(owners, next) != MAP_ABSENT)
                next++;
            groups->ranks.items[group] = next++;
        }
    }
}

static bool choose_ranks(struct run *run, struct fault *fault)
{
    struct map owners = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < run->series.all.count; i++)
        done = claim_ranks(run, i, &owners, fault);
    if (done)
        give_free_ranks(run, &owners);
    map_free(&owners);
    return done;
}

static bool add_collectives(struct run *run, struct fault *fault)
{
    struct gpu_collectives *collectives = &run->collectives;
    for (size_t i = 0; i < collectives->streams.count; i++) {
        struct collective_stream *stream = &collectives->streams.items[i];
        const struct series *series = &run->series.all.items[stream->key.source];
        const struct chrome_roster *roster = &series->roster;
        stream->key.device = roster_device_of(roster, &roster->threads.items[stream->key.name]);
        stream->rank = series->groups.ranks.items[roster->processes.items[stream->key.process].group];
        stream->zero = series->header.base_time;
    }
    if (!gpu_collectives_pair(collectives, run->import, false, fault))
        return false;
    for (size_t i = 0; i < collectives->streams.count; i++) {
        struct collective_stream *stream = &collectives->streams.items[i];
        gpu_collectives_record(collectives, stream,
                               run->series.all.items[stream->key.source].roster.shared->timeline,
                               (uint32_t)stream->key.stream);
    }
    if (run->has_unrelated_ranks && !collectives->has_pairs)
        evt_set_flags(run->import->trace, EVT_UNRELATED_RANKS);
    return true;
}

/* Time zero is the first event. Clocks that count from a boot or a start are taken to agree only if all files
 * have a moment in common. PyTorch always uses the wall clock. */
static void choose_origin(struct run *run)
{
    struct evt_span common = {INT64_MIN, INT64_MAX};
    bool has_private_clock = false;
    run->origin = INT64_MAX;
    for (size_t i = 0; i < run->series.all.count; i++) {
        const struct series *series = &run->series.all.items[i];
        if (series->span.start > series->span.end)
            continue;
        int64_t start = series->span.start + series->header.base_time;
        for (size_t group = 0; group < series->groups.ranks.count; group++)
            run->origin =
                min_i64(run->origin,
                        start + gpu_collectives_offset(&run->collectives, series->groups.ranks.items[group]));
        common.start = max_i64(common.start, start);
        common.end =
            min_i64(common.end, min_i64(series->span.end, CHROME_TIME_LIMIT) + series->header.base_time);
        has_private_clock |= start < EARLIEST_EPOCH_TIME && !series->groups.are_workers;
    }
    if (has_private_clock && common.start > common.end)
        evt_set_flags(run->import->trace, EVT_UNALIGNED);
    if (run->origin != INT64_MAX && run->origin >= EARLIEST_EPOCH_TIME)
        import_set_epoch(run->import, run->origin);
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
    if (!add_collectives(run, fault))
        return false;
    choose_origin(run);
    for (size_t i = 0; i < run->series.all.count; i++) {
        struct series *series = &run->series.all.items[i];
        roster_define(&series->roster, run->import->trace, series->groups.ranks.items,
                      series->header.base_time);
    }
    return parallel_run(run->workers, run->workers, write_timeline, run, fault);
}

static void run_free(struct run *run)
{
    series_list_free(&run->series);
    for (unsigned i = 0; i < run->workers; i++) {
        timeline_free(run->timelines[i].timeline);
        array_free(&run->timelines[i].locations);
    }
}

static bool read_run(struct import *import, struct fault *fault)
{
    struct run run = {.import = import, .series = series_find(import)};
    run.workers = (unsigned)min_size(min_size(import->options.jobs, run.series.all.count), MOST_WORKERS);
    for (unsigned i = 0; i < run.workers; i++)
        run.timelines[i].timeline = timeline_new(import);
    bool done = parallel_run(run.series.all.count, run.workers, read_series, &run, fault) &&
                choose_ranks(&run, fault) && write_run(&run, fault);
    run_free(&run);
    return gpu_collectives_close(&run.collectives, fault) && done;
}

const struct format format_chrome = {
    .name = "chrome",
    .summary = "Chrome trace-event JSON (PyTorch, clang, rocprof and others), plain or gzip",
    .probe = probe,
    .read = read_run,
};
