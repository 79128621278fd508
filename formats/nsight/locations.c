/* Turns an export's threads and streams into locations. The tables of names also list processes and threads
 * that were not traced, so a location is made only for those that have events. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/nsight/export.h"

struct naming {
    struct export *export;
    struct labels processes, devices;
    struct map other_ranks; /* by process, for those of a file without ranks */
    struct map workers;     /* the processes that use a GPU */
    int64_t first_worker;
    uint32_t *next_rank;
};

/* A name that the program gave through NVTX is preferred. */
static bool visit_thread_name(void *context, const struct db_value *row, struct fault *fault)
{
    (void)fault;
    struct export *export = context;
    int64_t thread = row_integer_or(row, 0, 0);
    if (!labels_get(&export->thread_names, thread))
        labels_set(&export->thread_names, thread, db_string(export->database, row_integer_or(row, 1, -1)));
    return true;
}

static bool visit_label(void *context, const struct db_value *row, struct fault *fault)
{
    (void)fault;
    labels_set(context, row_integer_or(row, 0, 0), row_text(row, 1));
    return true;
}

static void find_workers(struct naming *naming)
{
    const struct location_slots *slots = &naming->export->slots;
    for (size_t i = 0; i < slots->keys.keys.count; i++) {
        const struct location_key *key = location_slots_key(slots, i);
        if (key->kind != EVT_GPU_STREAM)
            continue;
        naming->first_worker =
            naming->workers.count ? min_i64(naming->first_worker, key->process) : key->process;
        map_put(&naming->workers, (uint64_t)key->process, 0);
    }
}

/* A helper is a process such as a launcher or a data loader, which runs beside the processes that are ranks
 * or use GPUs. */
static bool is_helper(const struct naming *naming, int64_t process)
{
    const struct map *leading = naming->export->rank_of->count ? naming->export->rank_of : &naming->workers;
    return leading->count && map_get(leading, (uint64_t)process) == MAP_ABSENT;
}

static uint32_t rank_of_process(struct naming *naming, int64_t process)
{
    const struct export *export = naming->export;
    uint32_t rank = map_get(export->rank_of, (uint64_t)process);
    if (rank == MAP_ABSENT)
        rank = export->first_rank;
    process = is_helper(naming, process) ? naming->first_worker : process;
    if (rank == EVT_NONE)
        rank = map_get(&naming->other_ranks, (uint64_t)process);
    if (rank == MAP_ABSENT) {
        rank = (*naming->next_rank)++;
        map_put(&naming->other_ranks, (uint64_t)process, rank);
        if (rank && !naming->workers.count)
            evt_set_flags(export->import->trace, EVT_UNRELATED_RANKS);
    }
    return rank;
}

static void name_stream(const struct naming *naming, const struct location_key *key, char *name, size_t size)
{
    const char *model = labels_get(&naming->devices, key->device);
    char stream[32] = "all streams";
    if (key->thread != NO_STREAM)
        snprintf(stream, sizeof stream, "stream %" PRId64, key->thread);
    snprintf(name, size, "%s (%" PRId64 ") %s", model ? model : "GPU", key->device, stream);
}

static void describe(void *context, const struct location_key *key, struct location_description *description)
{
    struct naming *naming = context;
    const struct export *export = naming->export;
    int64_t global_process = (int64_t)((uint64_t)key->process << GLOBAL_ID_BITS);
    int64_t pid = key->process & GLOBAL_ID_MASK;
    const char *process = labels_get(&naming->processes, global_process);
    snprintf(description->process, sizeof description->process, "%s %" PRId64, process ? process : "process",
             pid);
    description->rank = rank_of_process(naming, key->process);
    if (key->kind == EVT_GPU_STREAM) {
        name_stream(naming, key, description->name, sizeof description->name);
        return;
    }
    description->is_main = key->thread == pid && !is_helper(naming, key->process);
    const char *name = labels_get(&export->thread_names, global_process | key->thread);
    if (name)
        snprintf(description->name, sizeof description->name, "%s", name);
    else
        snprintf(description->name, sizeof description->name, "thread %" PRId64, key->thread);
}

bool export_write(struct export *export, int64_t origin, uint32_t *next_rank, struct fault *fault)
{
    struct db *database = export->database;
    struct naming naming = {.export = export};
    naming.next_rank = next_rank;
    find_workers(&naming);
    bool done = db_scan(database, "ThreadNames", "globalTid nameId", visit_thread_name, export, fault) &&
                db_scan(database, "PROCESSES", "globalPid name", visit_label, &naming.processes, fault) &&
                db_scan(database, "TARGET_INFO_GPU", "id name", visit_label, &naming.devices, fault) &&
                location_slots_write(&export->slots, describe, &naming, export->import, export->timeline,
                                     origin, fault);
    labels_free(&naming.processes);
    labels_free(&naming.devices);
    map_free(&naming.other_ranks);
    map_free(&naming.workers);
    return done;
}
