/* Reads the SQLite export of Nsight Systems. Each row of an event table is a whole interval, in any order:
 *
 *     CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid, demangledName)
 *     533338240 | 534705884 | 0 | 7 | 452 | 310028053512192 | 812
 *
 * A first pass over all files learns their ranks, communicators and time zeros; the second reads their
 * events. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/files/folder.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/common/detect/format.h"
#include "formats/common/gpu/collectives.h"
#include "formats/common/gpu/rank_names.h"
#include "formats/nsight/export.h"

enum { MAX_JOBS = 8 }; /* each job needs memory for its own sorters */

struct file {
    struct run *run;
    const char *path;
    struct db database;
    struct map rank_of; /* by process */
    ARRAY(int64_t) nccl_processes;
    uint32_t first_rank; /* the lowest; EVT_NONE if it has none */
    uint32_t sole_rank;  /* EVT_NONE unless it has exactly one */
    int64_t epoch;       /* 0 if unknown */
    int64_t offset;
};

struct run {
    struct import *import;
    unsigned kinds;
    struct file *files;
    struct communicators communicators;
    struct gpu_collectives collectives;
    struct map file_of; /* by rank */
    uint32_t next_rank; /* for processes that state none */
};

static bool add_rank(struct file *file, int64_t global_thread, int64_t rank, struct fault *fault)
{
    if (rank < 0 || rank >= EVT_MAX_RANKS)
        return failf(fault, "rank %" PRId64 " is out of range", rank);
    if (map_get(&file->rank_of, (uint64_t)process_of(global_thread)) == MAP_ABSENT)
        map_put(&file->rank_of, (uint64_t)process_of(global_thread), (uint32_t)rank);
    return true;
}

static bool visit_rank(void *context, const struct db_value *row, struct fault *fault)
{
    return add_rank(context, row_integer_or(row, 0, 0), row_integer_or(row, 1, EVT_UNKNOWN), fault);
}

static bool visit_thread_name(void *context, const struct db_value *row, struct fault *fault)
{
    static const char prefix[] = "MPI Rank ";
    struct file *file = context;
    const char *name = db_string(&file->database, row_integer_or(row, 1, EVT_UNKNOWN));
    uint64_t rank;
    if (!name || !text_starts_with(name, prefix) ||
        !decimal_unsigned(name + strlen(prefix), name + strlen(name), &rank))
        return true;
    return add_rank(file, row_integer_or(row, 0, 0), (int64_t)rank, fault);
}

static bool visit_epoch(void *context, const struct db_value *row, struct fault *fault)
{
    (void)fault;
    ((struct file *)context)->epoch = max_i64(row_integer_or(row, 0, 0), 0);
    return true;
}

static bool visit_nccl_kernel(void *context, const struct db_value *row, struct fault *fault)
{
    (void)fault;
    struct file *file = context;
    enum { DEVICE = COMMON_COLUMNS, STREAM, NAME };
    int64_t process = process_of(row_integer_or(row, COLUMN_OWNER, 0));
    struct location_key stream = {process, EVT_GPU_STREAM, row_integer_or(row, DEVICE, 0),
                                  row_integer_or(row, STREAM, NO_STREAM)};
    struct evt_span span = {row_integer_or(row, COLUMN_START, 0), row_integer_or(row, COLUMN_END, 0)};
    const char *name = db_string(&file->database, row_integer_or(row, NAME, 0));
    gpu_collectives_add_on(&file->run->collectives, file - file->run->files, &stream, span,
                           collective_operation_named(name ? name : ""));
    for (size_t i = 0; i < file->nccl_processes.count; i++)
        if (file->nccl_processes.items[i] == process)
            return true;
    *array_push(&file->nccl_processes) = process;
    return true;
}

static bool find_nccl_processes(struct file *file, struct fault *fault)
{
    static const char table[] = "CUPTI_ACTIVITY_KIND_KERNEL";
    static const char is_nccl[] =
        "demangledName IN (SELECT id FROM StringIds WHERE value GLOB 'nccl*Kernel*')"
        " AND start != 0";
    if (!db_has_column(&file->database, table, "demangledName"))
        return true;
    if (!db_check_table(&file->database, "StringIds", fault))
        return import_salvage(file->database.import, fault);
    return db_scan_where(&file->database, table, "start end globalPid deviceId streamId demangledName",
                         is_nccl, visit_nccl_kernel, file, fault);
}

static bool claim_rank(struct run *run, uint32_t index, uint32_t rank, struct fault *fault)
{
    struct file *file = &run->files[index];
    if (!import_claim_rank(run->import, rank, 0, file->path, fault))
        return false;
    map_put(&run->file_of, rank, index);
    run->next_rank = rank >= run->next_rank ? rank + 1 : run->next_rank;
    file->first_rank = rank < file->first_rank ? rank : file->first_rank;
    file->sole_rank = file->rank_of.count <= 1 ? rank : EVT_NONE;
    return true;
}

/* Takes the ranks that MPI gave, or else the one in the file's name. */
static bool claim_ranks(struct run *run, uint32_t index, struct fault *fault)
{
    struct file *file = &run->files[index];
    file->first_rank = file->sole_rank = EVT_NONE;
    for (size_t slot = 0; slot < file->rank_of.capacity; slot++) {
        uint32_t rank = file->rank_of.slots[slot].value;
        if (rank != MAP_ABSENT && !claim_rank(run, index, rank, fault))
            return false;
    }
    uint32_t named = rank_in_name(path_name(file->path));
    if (file->rank_of.count || file->nccl_processes.count > 1 || named == EVT_NONE)
        return true;
    import_note(run->import, EVT_NONE, EVT_REMARK, "ranks taken from file names", 1);
    if (file->nccl_processes.count)
        map_put(&file->rank_of, (uint64_t)file->nccl_processes.items[0], named);
    return claim_rank(run, index, named, fault);
}

static int compare_processes(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Processes that call NCCL work together, so each becomes a rank, although the export does not give their
 * ranks. */
static void number_nccl_processes(struct run *run)
{
    for (uint32_t index = 0; index < run->import->path_count; index++) {
        struct file *file = &run->files[index];
        if (file->first_rank != EVT_NONE)
            continue;
        array_sort(&file->nccl_processes, compare_processes);
        for (size_t i = 0; i < file->nccl_processes.count; i++) {
            map_put(&file->rank_of, (uint64_t)file->nccl_processes.items[i], run->next_rank);
            /* no file has this rank, so the claim succeeds */
            claim_rank(run, index, run->next_rank, &(struct fault){0});
        }
    }
}

static bool open_export(struct file *file, struct import *import, struct fault *fault)
{
    struct db *database = &file->database;
    if (!db_open(database, import, file->path, fault))
        return false;
    database->strings = db_lookup(database, "StringIds", "id", "value");
    return (database->strings && db_has_column(database, "StringIds", "value")) ||
           failf(fault,
                 "%s: this is not a Nsight Systems export: it has no table StringIds with ids and values",
                 database->name);
}

/* Files are closed between the passes, as there may be thousands. A copy has to stay open. */
static bool survey_file(struct run *run, uint32_t index, struct fault *fault)
{
    struct file *file = &run->files[index];
    struct db *database = &file->database;
    file->run = run;
    file->path = run->import->paths[index];
    bool done = open_export(file, run->import, fault) &&
                db_scan(database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", visit_epoch, file, fault) &&
                db_scan(database, "MPI_RANKS", "!globalTid !rank", visit_rank, file, fault) &&
                db_scan(database, "ThreadNames", "globalTid nameId", visit_thread_name, file, fault) &&
                communicators_read(&run->communicators, database, fault) &&
                find_nccl_processes(file, fault) && claim_ranks(run, index, fault);
    if (!database->is_copy && run->import->path_count > 1)
        db_close(database);
    return done;
}

/* Each file counts from its own start, and says when that was on the wall clock. */
static void align_files(struct run *run)
{
    struct import *import = run->import;
    int64_t zero = INT64_MAX;
    for (size_t i = 0; i < import->path_count; i++)
        zero = min_i64(zero, run->files[i].epoch);
    if (import->path_count > 1 && (!zero || import->options.raw_clock)) {
        evt_set_flags(import->trace, EVT_UNALIGNED);
        return;
    }
    for (size_t i = 0; i < import->path_count; i++)
        run->files[i].offset = run->files[i].epoch - zero;
    if (zero)
        import_set_epoch(import, zero);
}

static bool pair_collectives(struct run *run, struct fault *fault)
{
    for (size_t i = 0; i < run->collectives.streams.count; i++) {
        struct collective_stream *stream = &run->collectives.streams.items[i];
        const struct file *file = &run->files[stream->key.source];
        uint32_t rank = map_get(&file->rank_of, (uint64_t)stream->key.process);
        stream->rank = rank == MAP_ABSENT ? file->first_rank : rank;
        stream->zero = file->offset;
    }
    return gpu_collectives_pair(&run->collectives, run->import, run->import->path_count == 1, fault);
}

static void record_collectives(const struct file *file, struct export *export)
{
    struct gpu_collectives *collectives = &file->run->collectives;
    for (size_t i = 0; export_wants(export, NSIGHT_KERNEL) && i < collectives->streams.count; i++) {
        struct collective_stream *stream = &collectives->streams.items[i];
        struct location_key key = collective_stream_location(stream);
        if (stream->key.source == file - file->run->files && stream->communicator != EVT_NONE)
            gpu_collectives_record(collectives, stream, export->timeline,
                                   location_slots_find(&export->slots, &key));
    }
}

static void weigh_ranks(struct run *run)
{
    size_t count = min_size(run->next_rank, IMPORT_MOST_WEIGHED_RANKS);
    uint64_t *weights = memory_zeroed(count, sizeof *weights);
    for (uint32_t rank = 0; rank < count; rank++) {
        uint32_t index = map_get(&run->file_of, rank);
        struct stat status;
        if (index != MAP_ABSENT && stat(run->files[index].path, &status) == 0)
            weights[rank] = (uint64_t)status.st_size / max_size(run->files[index].rank_of.count, 1);
    }
    import_weigh_ranks(run->import, weights, count);
    free(weights);
}

static bool holds_events(struct db *database, const char *table)
{
    return text_ends_with(table, "_EVENTS") || db_has_column(database, table, "start") ||
           (db_has_column(database, table, "timestamp") && !text_starts_with(table, "DIAGNOSTIC"));
}

static const char *rows_of(const char *table)
{
    if (text_equals(table, "COMPOSITE_EVENTS"))
        return "CPU samples";
    return text_equals(table, "SCHED_EVENTS") ? "context switches" : "rows";
}

/* Two kinds of table are only remarked on, because nothing is lost with them: the profiler's own overhead is
 * not the program's, and a CUDA event has no length. */
static void note_unread_tables(struct export *export)
{
    struct db *database = export->database;
    for (size_t i = 0; i < database->tables.keys.count; i++) {
        const char *table = database->tables.keys.items[i].bytes;
        if (database->was_scanned[i] || !holds_events(database, table) ||
            text_equals(table, "MPI_COMMUNICATORS"))
            continue;
        bool is_minor = text_ends_with(table, "_OVERHEAD") || text_ends_with(table, "_CUDA_EVENT");
        char *what = memory_printf("%s (table %s)%s", rows_of(table), table, is_minor ? " left out" : "");
        import_note(export->import, export->sole_rank, is_minor ? EVT_REMARK : EVT_DROPPED, what,
                    db_count_rows(database, table));
        free(what);
    }
}

static bool read_events(struct run *run, struct file *file, struct fault *fault)
{
    struct export export = {
        .import = run->import,
        .database = &file->database,
        .rank_of = &file->rank_of,
        .first_rank = file->first_rank,
        .sole_rank = file->sole_rank,
        .communicators = &run->communicators,
        .kinds = run->kinds,
        .names = gpu_define_names(run->import->trace),
        .timeline = timeline_new(run->import),
    };
    int64_t offset = file->offset + gpu_collectives_offset(&run->collectives, file->first_rank);
    bool done = export_read_host(&export, fault) && export_read_gpu(&export, fault) &&
                export_read_memory(&export, fault);
    record_collectives(file, &export);
    done = done && export_write(&export, -offset, &run->next_rank, fault);
    if (done && !run->import->options.kinds)
        note_unread_tables(&export);
    export_free(&export);
    return done;
}

static bool read_file(void *context, size_t index, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct run *run = context;
    struct file *file = &run->files[index];
    if (file->sole_rank != EVT_NONE && !import_takes_rank(run->import, file->sole_rank))
        return true;
    bool done =
        (file->database.handle || open_export(file, run->import, fault)) && read_events(run, file, fault);
    db_close(&file->database);
    return done;
}

static bool has_file_without_ranks(const struct run *run)
{
    for (size_t i = 0; i < run->import->path_count; i++)
        if (run->files[i].first_rank == EVT_NONE)
            return true;
    return false;
}

static bool read_run(struct run *run, struct fault *fault)
{
    struct import *import = run->import;
    for (uint32_t i = 0; i < import->path_count; i++)
        if (!survey_file(run, i, fault))
            return false;
    number_nccl_processes(run);
    if (import->path_count > 1 && has_file_without_ranks(run))
        evt_set_flags(import->trace, EVT_UNRELATED_RANKS);
    align_files(run);
    if (!pair_collectives(run, fault))
        return false;
    if (import->options.shard_count > 1)
        weigh_ranks(run);
    communicators_define(&run->communicators, import->trace);
    /* Processes without a rank are numbered as they are met, so the files must then be read one after
     * another. */
    unsigned jobs = has_file_without_ranks(run) ? 1 : (unsigned)min_size(import->options.jobs, MAX_JOBS);
    return parallel_run(import->path_count, jobs, read_file, run, fault);
}

static bool read_exports(struct import *import, struct fault *fault)
{
    struct run run = {.import = import, .files = memory_zeroed(import->path_count, sizeof *run.files)};
    bool done = nsight_chosen_kinds(import, &run.kinds, fault) && read_run(&run, fault);
    for (size_t i = 0; i < import->path_count; i++) {
        db_close(&run.files[i].database);
        map_free(&run.files[i].rank_of);
        array_free(&run.files[i].nccl_processes);
    }
    free(run.files);
    communicators_free(&run.communicators);
    map_free(&run.file_of);
    return gpu_collectives_close(&run.collectives, fault) && done;
}

static enum recognition probe(const struct candidate *candidate)
{
    return db_probe(candidate, "StringIds") ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_nsight = {
    .name = "nsight",
    .summary = "Nsight Systems SQLite export",
    .probe = probe,
    .read = read_exports,
    .has_kinds = true,
};
