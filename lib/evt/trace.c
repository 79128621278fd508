/* Creates and frees traces, and looks things up in them. */
#include "evt/trace.h"

#include "base/text/decimal.h"

const char *const evt_class_names[EVT_CLASS_COUNT] = {
    "user", "mpi", "openmp_work", "openmp_wait", "gpu_api", "gpu_kernel", "gpu_communication",
    "copy", "io",  "idle",        "summary"};
const char *const evt_location_kind_names[EVT_LOCATION_KIND_COUNT] = {"thread", "gpu", "metric"};
const char *const evt_counter_mode_names[EVT_COUNTER_MODE_COUNT] = {"gauge", "total", "increment"};
const char *const evt_note_kind_names[EVT_NOTE_KIND_COUNT] = {"dropped", "repaired", "guessed", "noted"};

struct evt_trace *evt_trace_new(void)
{
    struct evt_trace *trace = memory_zeroed(1, sizeof *trace);
    pthread_mutex_init(&trace->lock, NULL);
    return trace;
}

void evt_trace_free(struct evt_trace *trace)
{
    if (!trace)
        return;
    array_free(&trace->regions);
    array_free(&trace->row_of);
    array_free(&trace->rows);
    array_free(&trace->locations);
    array_free(&trace->communicators);
    array_free(&trace->counters);
    array_free(&trace->names);
    array_free(&trace->paths);
    array_free(&trace->metadata);
    array_free(&trace->stages);
    array_free(&trace->notes);
    interner_free(&trace->entries);
    array_free(&trace->entry_ids);
    interner_free(&trace->row_names);
    interner_free(&trace->note_names);
    array_free(&trace->first_entries);
    map_free(&trace->first_locations);
    array_free(&trace->scratch);
    arena_free(&trace->arena);
    pthread_mutex_destroy(&trace->lock);
    free(trace);
}

static int compare_notes(const void *first, const void *second)
{
    const struct evt_note *a = first;
    const struct evt_note *b = second;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->what, b->what);
}

struct evt_note *evt_sorted_notes(const struct evt_trace *trace)
{
    struct evt_note *notes = memory_zeroed(trace->notes.count, sizeof *notes);
    for (size_t i = 0; i < trace->notes.count; i++)
        notes[i] = trace->notes.items[i];
    qsort(notes, trace->notes.count, sizeof *notes, compare_notes);
    return notes;
}

bool evt_has_class(const struct evt_trace *trace, enum evt_class category)
{
    for (size_t i = 0; i < trace->regions.count; i++)
        if (trace->regions.items[i].category == category)
            return true;
    return false;
}

const char *evt_find_metadata(const struct evt_trace *trace, uint32_t rank, const char *key)
{
    for (size_t i = trace->metadata.count; i-- > 0;) {
        const struct evt_metadata *metadata = &trace->metadata.items[i];
        if (metadata->rank == rank && strcmp(metadata->key, key) == 0)
            return metadata->value;
    }
    return NULL;
}

uint32_t evt_find_row(const struct evt_trace *trace, const char *name)
{
    return interner_find(&trace->row_names, name, strlen(name));
}

uint32_t *evt_row_positions(const struct evt_trace *trace)
{
    return interner_positions(&trace->row_names);
}

size_t evt_table_size(const struct evt_trace *trace, enum evt_table table)
{
    const size_t sizes[EVT_TABLE_COUNT] = {
        [EVT_REGIONS] = trace->regions.count,   [EVT_NAMES] = trace->names.count,
        [EVT_COUNTERS] = trace->counters.count, [EVT_COMMUNICATORS] = trace->communicators.count,
        [EVT_PATHS] = trace->paths.count,
    };
    return sizes[table];
}

struct evt_location evt_copy_location(struct evt_trace *trace, uint32_t id)
{
    pthread_mutex_lock(&trace->lock);
    struct evt_location location =
        id < trace->locations.count ? trace->locations.items[id] : (struct evt_location){0};
    pthread_mutex_unlock(&trace->lock);
    return location;
}

const char *evt_subject_name(const struct evt_trace *trace, const struct evt_record *record)
{
    switch (record->subject == EVT_NONE ? EVT_NO_TABLE : evt_kinds[record->kind].table) {
    case EVT_REGIONS:
        return trace->regions.items[record->subject].name;
    case EVT_NAMES:
        return trace->names.items[record->subject];
    case EVT_COUNTERS:
        return trace->counters.items[record->subject].name;
    case EVT_COMMUNICATORS:
        return trace->communicators.items[record->subject].name;
    case EVT_PATHS:
        return trace->regions.items[trace->paths.items[record->subject].region].name;
    default:
        return "";
    }
}

int evt_compare_locations(const struct evt_location *a, const struct evt_location *b)
{
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->lane != b->lane ? COMPARE(a->lane, b->lane) : strcmp(a->name, b->name);
}

static int compare_location_ids(const void *first, const void *second, void *locations)
{
    const struct evt_location *all = locations;
    return evt_compare_locations(&all[*(const uint32_t *)first], &all[*(const uint32_t *)second]);
}

uint32_t *evt_sorted_locations(const struct evt_trace *trace)
{
    uint32_t *ids = memory_zeroed(trace->locations.count, sizeof *ids);
    for (uint32_t id = 0; id < trace->locations.count; id++)
        ids[id] = id;
    qsort_r(ids, trace->locations.count, sizeof *ids, compare_location_ids, trace->locations.items);
    return ids;
}

uint32_t *evt_location_positions(const struct evt_trace *trace)
{
    uint32_t *sorted = evt_sorted_locations(trace);
    uint32_t *positions = memory_zeroed(trace->locations.count, sizeof *positions);
    for (uint32_t i = 0; i < trace->locations.count; i++)
        positions[sorted[i]] = i;
    free(sorted);
    return positions;
}

uint32_t *evt_ranks(const struct evt_trace *trace, size_t *count)
{
    uint32_t *ranks = evt_sorted_locations(trace);
    *count = 0;
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct evt_location *location = &trace->locations.items[ranks[i]];
        if (location->kind != EVT_METRIC_SOURCE && (*count == 0 || ranks[*count - 1] != location->rank))
            ranks[(*count)++] = location->rank;
    }
    return ranks;
}

uint64_t evt_world_size(const struct evt_trace *trace)
{
    uint64_t size = 0, stated;
    if (decimal_is_whole(evt_find_metadata(trace, EVT_NONE, EVT_KEY_WORLD_SIZE), &stated))
        size = stated;
    for (size_t i = 0; i < trace->communicators.count; i++) {
        const struct evt_communicator *communicator = &trace->communicators.items[i];
        for (uint32_t member = 0; member < communicator->size; member++)
            if (communicator->members[member] >= size)
                size = (uint64_t)communicator->members[member] + 1;
    }
    /* The locations come last, since they may be of processes that are no ranks of MPI. */
    if (size > 1)
        return size;
    for (size_t i = 0; i < trace->locations.count; i++)
        if (trace->locations.items[i].kind != EVT_METRIC_SOURCE && trace->locations.items[i].rank >= size)
            size = (uint64_t)trace->locations.items[i].rank + 1;
    return size;
}
