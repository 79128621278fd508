/* Reads allocations as gauges of the memory that each process holds on each device. A row names no thread, so
 * the readings go to the process's main one. */
#include "formats/common/gpu/memory_gauges.h"
#include "formats/nsight/export.h"

enum { ALLOCATION = 0, LAST_HOST_KIND = 1 };

static bool visit_change(void *changes, const struct db_value *row, struct fault *fault)
{
    enum { DEVICE = COMMON_COLUMNS, BYTES, KIND, OPERATION };
    struct row_head head;
    if (!export_row_head(row, &head, fault))
        return false;
    int64_t bytes = row_integer_or(row, BYTES, 0);
    if (bytes < 0)
        return failf(fault, "the size is negative");
    bool is_on_host = row_integer_or(row, KIND, LAST_HOST_KIND + 1) <= LAST_HOST_KIND;
    *memory_changes_add(changes) = (struct memory_change){
        process_of(head.owner), is_on_host ? EVT_UNKNOWN : row_integer_or(row, DEVICE, 0), head.start,
        row_integer_or(row, OPERATION, ALLOCATION) == ALLOCATION ? bytes : -bytes};
    return true;
}

static uint32_t main_thread_of(void *export, int64_t process)
{
    return export_thread(export, (int64_t)((uint64_t)process << GLOBAL_ID_BITS) | (process & GLOBAL_ID_MASK),
                         false);
}

bool export_read_memory(struct export *export, struct fault *fault)
{
    static const char *const tables[] = {"CUDA_GPU_MEMORY_USAGE_EVENTS", "GPU_MEMORY_USAGE_EVENTS"};
    struct sorter *changes = memory_changes_new();
    bool done = true;
    for (size_t i = 0; done && export_wants(export, NSIGHT_MEMORY) && i < COUNT_OF(tables); i++)
        if (db_has_column(export->database, tables[i], "memoryOperationType"))
            done = db_scan(export->database, tables[i],
                           "!start end globalPid deviceId bytes memKind memoryOperationType", visit_change,
                           changes, fault);
    done = done && memory_gauges_write(changes, export->import->trace, export->timeline, main_thread_of,
                                       export, fault);
    sorter_free(changes);
    return done;
}
