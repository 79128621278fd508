/* Allocations, as gauges of the memory that each process holds on each device. A row names no thread, so the
 * readings go to the process's main one. */
#include <inttypes.h>

#include "formats/nsight/export.h"
#include "spill/sorter.h"

enum { ALLOCATION = 0, LAST_HOST_KIND = 1, KEY_WORDS = 3, SORTER_MEMORY = 8 << 20 };

struct change {
    int64_t process, device, time; /* the device is EVT_UNKNOWN for pageable and pinned memory */
    int64_t bytes;
};

static bool visit_change(void *changes, sqlite3_stmt *row, struct fault *fault)
{
    enum { DEVICE = COMMON_COLUMNS, BYTES, KIND, OPERATION };
    struct row_head head;
    if (!export_row_head(row, &head, fault))
        return false;
    int64_t bytes = row_integer_or(row, BYTES, 0);
    if (bytes < 0)
        return failf(fault, "the size is negative");
    bool is_on_host = row_integer_or(row, KIND, LAST_HOST_KIND + 1) <= LAST_HOST_KIND;
    *(struct change *)sorter_add(changes, sizeof(struct change)) = (struct change){
        process_of(head.owner), is_on_host ? EVT_UNKNOWN : row_integer_or(row, DEVICE, 0), head.start,
        row_integer_or(row, OPERATION, ALLOCATION) == ALLOCATION ? bytes : -bytes};
    return true;
}

static uint32_t define_gauge(struct export *export, int64_t device)
{
    char *scope = device < 0 ? memory_printf("host") : memory_printf("GPU %" PRId64, device);
    uint32_t gauge =
        evt_define_counter(export->import->trace,
                           &(struct evt_counter){.name = "memory allocated", .unit = "B", .scope = scope});
    free(scope);
    return gauge;
}

/* What was allocated before the recording is not known, so freeing it leaves the level at 0. */
static bool add_readings(struct export *export, struct sorter *changes, struct fault *fault)
{
    struct change previous = {.process = EVT_UNKNOWN};
    uint32_t gauge = EVT_NONE;
    int64_t level = 0;
    const void *item;
    enum step step;
    while ((step = sorter_next(changes, &item, NULL, fault)) == STEP_ITEM) {
        const struct change *change = item;
        if (change->process != previous.process || change->device != previous.device) {
            gauge = define_gauge(export, change->device);
            level = 0;
        }
        previous = *change;
        if (__builtin_add_overflow(level, change->bytes, &level) || level < 0)
            level = 0;
        int64_t main_thread =
            (int64_t)((uint64_t)change->process << GLOBAL_ID_BITS) | (change->process & GLOBAL_ID_MASK);
        timeline_point(export->timeline, export_thread(export, main_thread, false), change->time, EVT_COUNTER,
                       gauge)
            ->value = evt_integer(level);
    }
    return step == STEP_END;
}

bool export_read_memory(struct export *export, struct fault *fault)
{
    static const char *const tables[] = {"CUDA_GPU_MEMORY_USAGE_EVENTS", "GPU_MEMORY_USAGE_EVENTS"};
    struct sorter *changes = sorter_new(KEY_WORDS, SORTER_MEMORY);
    bool done = true;
    for (size_t i = 0; done && export_wants(export, NSIGHT_MEMORY) && i < COUNT_OF(tables); i++)
        if (db_has_column(export->database, tables[i], "memoryOperationType"))
            done = db_scan(export->database, tables[i],
                           "!start end globalPid deviceId bytes memKind memoryOperationType", visit_change,
                           changes, fault);
    done = done && add_readings(export, changes, fault);
    sorter_free(changes);
    return done;
}
