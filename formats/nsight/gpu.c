/* Reads what GPU streams did, which is kernels, copies, sets and graphs, and the waits for them. */
#include "formats/common/gpu/copies.h"
#include "formats/common/import/region_cache.h"
#include "formats/nsight/export.h"
#include "spill/sorter.h"

#define GPU_COLUMNS "!start end globalPid deviceId streamId correlationId"

enum { GPU_DEVICE = COMMON_COLUMNS, GPU_STREAM, GPU_CORRELATION, GPU_OWN_COLUMNS };

enum {
    KERNEL_NAME = GPU_OWN_COLUMNS,
    KERNEL_GRID,
    KERNEL_BLOCK = KERNEL_GRID + 3,
    KERNEL_REGISTERS = KERNEL_BLOCK + 3,
    KERNEL_STATIC_MEMORY,
    KERNEL_DYNAMIC_MEMORY
};
static const char kernel_columns[] =
    GPU_COLUMNS " demangledName|shortName gridX gridY gridZ blockX blockY blockZ "
                "registersPerThread staticSharedMemory dynamicSharedMemory";

enum { COPY_BYTES = GPU_OWN_COLUMNS, COPY_KIND };
static const char copy_columns[] = GPU_COLUMNS " bytes copyKind";

/* The names of copies by their copyKind. Exports before version 2022.4 do not have this list. */
static const char *const copy_names[] = {
    "[CUDA memcpy]",
    "[CUDA memcpy HtoD]",
    "[CUDA memcpy DtoH]",
    "[CUDA memcpy HtoA]",
    "[CUDA memcpy AtoH]",
    "[CUDA memcpy AtoA]",
    "[CUDA memcpy AtoD]",
    "[CUDA memcpy DtoA]",
    "[CUDA memcpy DtoD]",
    "[CUDA memcpy HtoH]",
    "[CUDA memcpy PtoP]",
    "[CUDA Unified Memory memcpy HtoD]",
    "[CUDA Unified Memory memcpy DtoH]",
    "[CUDA Unified Memory memcpy DtoD]",
};

struct gpu_scan {
    struct export *export;
    struct region_cache regions;
};

static uint32_t stream_of(struct export *export, const struct db_value *row, int64_t global_process,
                          bool is_aside)
{
    struct location_key key = {.process = process_of(global_process),
                               .kind = EVT_GPU_STREAM,
                               .device = row_integer_or(row, GPU_DEVICE, 0),
                               .thread = row_integer_or(row, GPU_STREAM, NO_STREAM),
                               .lane = is_aside};
    return location_slots_find(&export->slots, &key);
}

/* CUPTI gives the time 0 to what it failed to measure, which the export may then count from its own start. */
static bool drops_untimed(struct export *export, const struct db_value *row)
{
    const int64_t year = INT64_C(365) * 24 * 3600 * 1000000000;
    int64_t start = row_integer_or(row, COLUMN_START, 1);
    bool is_untimed = start <= 0 && (start < -year || row_integer_or(row, COLUMN_END, 1) == 0);
    export->untimed_work += is_untimed;
    return is_untimed;
}

static bool add_work(struct export *export, const struct db_value *row, uint32_t region,
                     struct row_head *head, struct fault *fault)
{
    if (!export_row_head(row, head, fault))
        return false;
    timeline_interval(export->timeline, stream_of(export, row, head->owner, false), head->start, head->end,
                      region);
    return true;
}

static bool link_work(struct export *export, const struct db_value *row, const struct row_head *head)
{
    export_link(export, EVT_LINK_TO, head->owner, row_integer_or(row, GPU_CORRELATION, 0));
    return true;
}

static void add_dimensions(struct export *export, const struct db_value *row, int first_column, uint32_t name)
{
    int64_t xyz[3];
    for (int i = 0; i < 3; i++)
        xyz[i] = row_integer_or(row, first_column + i, EVT_UNKNOWN);
    gpu_dimensions(export->timeline, name, xyz);
}

static bool visit_kernel(void *context, const struct db_value *row, struct fault *fault)
{
    struct export *export = ((struct gpu_scan *)context)->export;
    if (drops_untimed(export, row))
        return true;
    struct named_region named;
    struct row_head head;
    if (!export_named_region(export, NSIGHT_KERNEL, row, KERNEL_NAME, &named, fault) ||
        !add_work(export, row, named.region, &head, fault))
        return false;
    add_dimensions(export, row, KERNEL_GRID, export->names.grid);
    add_dimensions(export, row, KERNEL_BLOCK, export->names.block);
    int64_t registers = row_integer_or(row, KERNEL_REGISTERS, 0);
    int64_t memory =
        row_integer_or(row, KERNEL_STATIC_MEMORY, 0) + row_integer_or(row, KERNEL_DYNAMIC_MEMORY, 0);
    if (registers)
        timeline_number(export->timeline, export->names.registers, evt_integer(registers));
    if (memory)
        timeline_number(export->timeline, export->names.shared_memory, evt_integer(memory));
    return link_work(export, row, &head);
}

static bool add_transfer(struct gpu_scan *scan, const struct db_value *row, const char *name,
                         const char *direction, struct fault *fault)
{
    struct export *export = scan->export;
    if (drops_untimed(export, row))
        return true;
    struct row_head head;
    if (!add_work(export, row, region_cache_find(&scan->regions, name, strlen(name)), &head, fault))
        return false;
    gpu_transfer(export->timeline, &export->names, row_integer_or(row, COPY_BYTES, EVT_UNKNOWN), direction);
    return link_work(export, row, &head);
}

static bool visit_copy(void *context, const struct db_value *row, struct fault *fault)
{
    uint64_t kind = (uint64_t)row_integer_or(row, COPY_KIND, 0);
    const char *name = copy_names[kind < COUNT_OF(copy_names) ? kind : 0];
    return add_transfer(context, row, name, copy_direction(name), fault);
}

static bool visit_set(void *context, const struct db_value *row, struct fault *fault)
{
    return add_transfer(context, row, "[CUDA memset]", "set", fault);
}

static bool visit_graph(void *context, const struct db_value *row, struct fault *fault)
{
    return add_transfer(context, row, "[CUDA graph]", NULL, fault);
}

/* syncType means different things in different versions, so a wait is named after the call with its process
 * and correlation id. Sorting by those brings the two together, the call first. */
struct wait {
    int64_t process, correlation;
    int64_t start, end;
    int64_t slot; /* EVT_UNKNOWN for a call */
    int64_t name_id;
};

enum { WAIT_KEY_WORDS = 2, WAIT_MEMORY = 8 << 20 };

static void add_wait(struct export *export, const struct wait *wait)
{
    if (!export->waits)
        export->waits = sorter_new(WAIT_KEY_WORDS, WAIT_MEMORY);
    memcpy(sorter_add(export->waits, sizeof *wait), wait, sizeof *wait);
}

void export_add_waiting_call(struct export *export, int64_t global_thread, int64_t correlation,
                             int64_t name_id)
{
    if (correlation)
        add_wait(export, &(struct wait){process_of(global_thread), correlation, .slot = EVT_UNKNOWN,
                                        .name_id = name_id});
}

/* A wait is not work of the stream, and must not enclose kernels, so it goes to a lane. */
static bool visit_wait(void *context, const struct db_value *row, struct fault *fault)
{
    struct export *export = ((struct gpu_scan *)context)->export;
    struct row_head head;
    if (!export_row_head(row, &head, fault))
        return false;
    add_wait(export, &(struct wait){process_of(head.owner), row_integer_or(row, GPU_CORRELATION, 0),
                                    head.start, head.end, .slot = stream_of(export, row, head.owner, true)});
    return true;
}

static uint32_t wait_region(struct export *export, struct map *regions, int64_t name_id)
{
    uint32_t region = map_get(regions, (uint64_t)name_id);
    if (region == MAP_ABSENT) {
        const char *call = db_string(export->database, name_id);
        call = call ? call : "unknown call";
        char *name = memory_printf("[sync] %.*s", (int)nsight_name_size(NSIGHT_CUDA_API, call), call);
        region = export_region(export, NSIGHT_SYNC, name);
        map_put(regions, (uint64_t)name_id, region);
        free(name);
    }
    return region;
}

static bool name_waits(struct export *export, struct fault *fault)
{
    struct map regions = {0};
    struct wait call = {.process = EVT_UNKNOWN};
    const void *item;
    enum step step = STEP_END;
    while (export->waits && (step = sorter_next(export->waits, &item, NULL, fault)) == STEP_ITEM) {
        const struct wait *wait = item;
        if (wait->slot == EVT_UNKNOWN) {
            call = *wait;
            continue;
        }
        bool has_call = call.process == wait->process && call.correlation == wait->correlation;
        timeline_interval(export->timeline, (uint32_t)wait->slot, wait->start, wait->end,
                          wait_region(export, &regions, has_call ? call.name_id : EVT_UNKNOWN));
    }
    map_free(&regions);
    return step == STEP_END;
}

bool export_read_gpu(struct export *export, struct fault *fault)
{
    static const struct {
        enum nsight_kind kind;
        const char *table, *columns;
        row_visitor *visit;
    } tables[] = {
        {NSIGHT_GRAPH, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", copy_columns, visit_graph},
        {NSIGHT_KERNEL, "CUPTI_ACTIVITY_KIND_KERNEL", kernel_columns, visit_kernel},
        {NSIGHT_MEMCPY, "CUPTI_ACTIVITY_KIND_MEMCPY", copy_columns, visit_copy},
        {NSIGHT_MEMSET, "CUPTI_ACTIVITY_KIND_MEMSET", copy_columns, visit_set},
        {NSIGHT_SYNC, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", GPU_COLUMNS, visit_wait},
    };
    bool done = true;
    for (size_t i = 0; done && i < COUNT_OF(tables); i++) {
        enum nsight_kind kind = tables[i].kind;
        struct gpu_scan scan = {export, {export->import, nsight_class(kind), nsight_kind_names[kind]}};
        if (export_wants(export, kind))
            done =
                db_scan(export->database, tables[i].table, tables[i].columns, tables[i].visit, &scan, fault);
        region_cache_free(&scan.regions);
    }
    import_note(export->import, export->sole_rank, EVT_DROPPED, "GPU events that the profiler could not time",
                export->untimed_work);
    return done && name_waits(export, fault);
}
