/* Reads the trace reports of `nsys stats --format csv`. They hold NVTX ranges, CUDA calls or GPU work, with a
 * row for each interval.
 *
 *     Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name
 *     293571439,234336601,cudaMalloc,0,419,1701896,1701896,20,cuda-cloverleaf
 *
 * Reports of different kinds describe one recording. A second report of a kind starts another recording,
 * whose processes are other ranks and whose clock has another zero. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text/text.h"
#include "formats/common/gpu/copies.h"
#include "formats/common/import/labels.h"
#include "formats/common/import/region_cache.h"
#include "formats/common/timeline/location_slots.h"
#include "formats/csv/rows.h"
#include "formats/nsight/terms.h"

enum report { NVTX_REPORT, API_REPORT, GPU_REPORT, REPORT_COUNT };

enum column {
    NAME,
    PID,
    TID,
    THREAD_NAME,
    CORRELATION,
    DEVICE,
    CONTEXT,
    STREAM,
    GRID,
    BLOCK = GRID + 3,
    REGISTERS = BLOCK + 3,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {"name",   "pid",  "tid",  "threadname", "corrid",
                                                       "device", "ctx",  "strm", "grdx",       "grdy",
                                                       "grdz",   "blkx", "blky", "blkz",       "reg/trd"};

/* The process of the GPU report, which names none. */
#define UNNAMED_PROCESS UINT32_MAX

struct recording {
    uint32_t process_count, last_rank;
};

struct reports {
    struct import *import;
    unsigned kinds;
    struct gpu_names names;
    struct timeline *timeline;
    struct location_slots slots;
    struct region_cache regions[NSIGHT_KIND_COUNT];
    struct labels thread_names; /* by slot */
    struct labels devices;
    uint32_t seen[REPORT_COUNT];
    uint32_t last_file[REPORT_COUNT]; /* from 1 */
    struct map rank_of;               /* by recording and pid */
    ARRAY(struct recording) recordings;

    /* The rest describes the report that is being read. */
    uint32_t file;
    enum report report;
    uint32_t recording;
    size_t columns[COLUMN_COUNT];
    enum column number_columns[COLUMN_COUNT]; /* the columns of numbers that the report has */
    size_t number_count;
    struct measure start, end, duration, bytes;
};

static bool has(const struct rows *rows, const char *name)
{
    return rows_column(rows, name) != NO_COLUMN;
}

static bool is_header(const struct rows *rows)
{
    return has(rows, "start") && (has(rows, "duration") || has(rows, "end")) && has(rows, "name") &&
           (has(rows, "tid") || has(rows, "strm"));
}

static bool take_columns(void *context, struct rows *rows, struct fault *fault)
{
    struct reports *reports = context;
    reports->number_count = 0;
    for (enum column i = 0; i < COLUMN_COUNT; i++) {
        reports->columns[i] = rows_column(rows, column_names[i]);
        if (reports->columns[i] != NO_COLUMN && i != NAME && i != THREAD_NAME && i != DEVICE)
            reports->number_columns[reports->number_count++] = i;
    }
    reports->report = has(rows, "corrid") ? API_REPORT : NVTX_REPORT;
    if (has(rows, "strm"))
        reports->report = GPU_REPORT;
    uint32_t *last_file = &reports->last_file[reports->report];
    reports->seen[reports->report] += *last_file != reports->file + 1;
    *last_file = reports->file + 1;
    reports->recording = reports->seen[reports->report] - 1;
    return rows_time_column(rows, "start", &reports->start, fault) &&
           rows_time_column(rows, "end", &reports->end, fault) &&
           rows_time_column(rows, "duration", &reports->duration, fault) &&
           rows_size_column(rows, "bytes", &reports->bytes, fault);
}

static bool read_times(const struct reports *reports, const struct rows *rows, int64_t *start, int64_t *end,
                       struct fault *fault)
{
    bool has_duration = reports->duration.column != NO_COLUMN;
    struct measure second = has_duration ? reports->duration : reports->end;
    *end = TIMELINE_NO_END;
    if (!rows_time(rows, reports->start, start, fault))
        return false;
    if (cell_is_null(rows_cell(rows, second.column)))
        return true;
    if (!rows_time(rows, second, end, fault))
        return false;
    *end += has_duration ? *start : 0;
    return true;
}

static enum nsight_kind kind_of(const struct reports *reports, const char *name)
{
    if (reports->report != GPU_REPORT)
        return reports->report == API_REPORT ? NSIGHT_CUDA_API : NSIGHT_NVTX;
    if (!text_starts_with(name, "[CUDA "))
        return NSIGHT_KERNEL;
    return strstr(name, "memset") ? NSIGHT_MEMSET : NSIGHT_MEMCPY;
}

/* The default domain's ranges are "name" or ":name". Those of the domain MPI are MPI's calls. */
static void add_interval(struct reports *reports, uint32_t slot, struct evt_span span, enum nsight_kind kind,
                         const char *name)
{
    name += kind == NSIGHT_NVTX && name[0] == ':' && name[1] != ':';
    size_t size = nsight_name_size(kind, name);
    bool is_mpi = kind == NSIGHT_NVTX && text_starts_with(name, "MPI:MPI_");
    timeline_interval(reports->timeline, slot, span.start, span.end,
                      region_cache_find(&reports->regions[is_mpi ? NSIGHT_MPI : kind], name, size));
    if (kind == NSIGHT_NVTX)
        name_suffix_add_attributes(&reports->names.suffix_keys, reports->timeline, name + size);
}

static uint32_t thread_of(struct reports *reports, const struct rows *rows, const int64_t *numbers)
{
    struct location_key key = {.process = (int64_t)map_pair(reports->recording, (uint32_t)numbers[PID]),
                               .thread = numbers[TID]};
    uint32_t slot = location_slots_find(&reports->slots, &key);
    struct cell name = rows_cell(rows, reports->columns[THREAD_NAME]);
    if (!cell_is_null(name) && !labels_get(&reports->thread_names, slot))
        labels_set(&reports->thread_names, slot, name.text);
    return slot;
}

static uint32_t stream_of(struct reports *reports, const struct rows *rows, const int64_t *numbers)
{
    const char *device = rows_cell(rows, reports->columns[DEVICE]).text;
    const char *bracket = strrchr(device, '('); /* "NVIDIA A100 (1)" */
    uint16_t number = (uint16_t)strtoul(bracket ? bracket + 1 : device, NULL, 10);
    if (!labels_get(&reports->devices, number))
        labels_set(&reports->devices, number, device);
    struct location_key key = {.process = (int64_t)map_pair(reports->recording, UNNAMED_PROCESS),
                               .kind = EVT_GPU_STREAM,
                               .device = number,
                               .thread =
                                   (int64_t)map_pair((uint32_t)numbers[CONTEXT], (uint32_t)numbers[STREAM])};
    return location_slots_find(&reports->slots, &key);
}

static void add_details(struct reports *reports, enum nsight_kind kind, const char *name,
                        const int64_t *numbers, int64_t bytes)
{
    struct timeline *timeline = reports->timeline;
    if (kind == NSIGHT_MEMCPY || kind == NSIGHT_MEMSET)
        gpu_transfer(timeline, &reports->names, bytes, kind == NSIGHT_MEMSET ? "set" : copy_direction(name));
    gpu_dimensions(timeline, reports->names.grid, numbers + GRID);
    gpu_dimensions(timeline, reports->names.block, numbers + BLOCK);
    if (numbers[REGISTERS] > 0)
        timeline_number(timeline, reports->names.registers, evt_integer(numbers[REGISTERS]));
    bool is_work = reports->report == GPU_REPORT;
    if (numbers[CORRELATION] > 0 && (is_work || gpu_call_launches(name)))
        gpu_link(timeline, &reports->names, is_work ? EVT_LINK_TO : EVT_LINK_FROM, numbers[CORRELATION]);
}

static bool read_numbers(const struct reports *reports, const struct rows *rows, int64_t *numbers,
                         struct fault *fault)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        numbers[i] = i >= GRID ? EVT_UNKNOWN : 0;
    for (size_t i = 0; i < reports->number_count; i++) {
        enum column which = reports->number_columns[i];
        if (!rows_number(rows, reports->columns[which], 0, &numbers[which], fault))
            return false;
    }
    return true;
}

/* Recognises what nsys prints between the reports when they go to standard output. */
static bool is_chatter(const char *text)
{
    if (LIKELY(*text >= '0' && *text <= '9'))
        return false;
    return text_starts_with(text, "Processing [") || text_starts_with(text, "SKIPPED:") ||
           text_starts_with(text, "Running [") || text_starts_with(text, "** ");
}

static bool take_row(void *context, struct rows *rows, struct fault *fault)
{
    struct reports *reports = context;
    int64_t start;
    int64_t end;
    int64_t numbers[COLUMN_COUNT];
    int64_t bytes = EVT_UNKNOWN;
    if (is_chatter(rows_cell(rows, 0).text))
        return true;
    if (!read_times(reports, rows, &start, &end, fault) || !read_numbers(reports, rows, numbers, fault) ||
        !rows_number(rows, reports->bytes.column, reports->bytes.scale, &bytes, fault))
        return false;
    struct cell name = rows_cell(rows, reports->columns[NAME]);
    enum nsight_kind kind = kind_of(reports, name.text);
    if (!(reports->kinds >> kind & 1))
        return true;
    uint32_t slot = (reports->report == GPU_REPORT ? stream_of : thread_of)(reports, rows, numbers);
    add_interval(reports, slot, (struct evt_span){start, end}, kind, name.text);
    add_details(reports, kind, name.text, numbers, bytes);
    return true;
}

/* Threads are described first. GPU work joins its recording's process if there is just one: with more, equal
 * correlation ids would link it to the wrong calls. */
static uint32_t rank_of(struct reports *reports, const struct location_key *key)
{
    struct recording *recording = array_at(&reports->recordings, (uint64_t)key->process >> 32);
    if (key->kind == EVT_GPU_STREAM && recording->process_count == 1)
        return recording->last_rank;
    size_t known = reports->rank_of.count;
    uint32_t rank = map_number(&reports->rank_of, (uint64_t)key->process);
    if (rank) /* a report says nothing of how its processes relate */
        evt_set_flags(reports->import->trace, EVT_UNRELATED_RANKS);
    if (key->kind == EVT_THREAD && rank == known)
        *recording = (struct recording){recording->process_count + 1, rank};
    return rank;
}

static void describe(void *context, const struct location_key *key, struct location_description *description)
{
    struct reports *reports = context;
    description->rank = rank_of(reports, key);
    if (key->kind == EVT_GPU_STREAM) {
        const char *device = labels_get(&reports->devices, key->device);
        snprintf(description->name, sizeof description->name, "%s stream %" PRIu32, device ? device : "GPU",
                 (uint32_t)key->thread);
        return;
    }
    description->is_main = key->thread == (uint32_t)key->process;
    snprintf(description->process, sizeof description->process, "process %" PRIu32, (uint32_t)key->process);
    const char *name = labels_get(&reports->thread_names, location_slots_find(&reports->slots, key));
    if (name)
        snprintf(description->name, sizeof description->name, "%s", name);
    else
        snprintf(description->name, sizeof description->name, "thread %" PRId64, key->thread);
}

static bool read_files(struct reports *reports, struct fault *fault)
{
    static const struct rows_reader reader = {
        is_header, "the columns Start (ns), Duration (ns), Name, and Tid or Strm", take_columns, take_row};
    struct import *import = reports->import;
    for (; reports->file < import->path_count; reports->file++)
        if (!rows_read(import, import->paths[reports->file], &reader, reports, fault))
            return false;
    for (size_t i = 0; i < REPORT_COUNT; i++)
        if (reports->seen[i] > 1)
            evt_set_flags(import->trace, EVT_UNALIGNED);
    return location_slots_write(&reports->slots, describe, reports, import, reports->timeline, 0, fault);
}

static bool read_reports(struct import *import, struct fault *fault)
{
    struct reports reports = {
        .import = import, .names = gpu_define_names(import->trace), .timeline = timeline_new(import)};
    for (unsigned kind = 0; kind < NSIGHT_KIND_COUNT; kind++)
        reports.regions[kind] = (struct region_cache){import, nsight_class(kind), nsight_kind_names[kind]};
    bool done = nsight_chosen_kinds(import, &reports.kinds, fault) && read_files(&reports, fault);
    for (unsigned kind = 0; kind < NSIGHT_KIND_COUNT; kind++)
        region_cache_free(&reports.regions[kind]);
    timeline_free(reports.timeline);
    location_slots_free(&reports.slots);
    labels_free(&reports.thread_names);
    labels_free(&reports.devices);
    map_free(&reports.rank_of);
    array_free(&reports.recordings);
    return done;
}

static enum recognition probe(const struct candidate *candidate)
{
    return rows_probe(candidate, is_header) ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_nsight_csv = {
    .name = "nsight-csv",
    .summary = "Nsight Systems trace report as CSV",
    .probe = probe,
    .read = read_reports,
    .has_kinds = true,
};
