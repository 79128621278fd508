#include "formats/nsight/export.h"

#include <inttypes.h>

#include "spill/sorter.h"

enum { MAX_CACHED_NAMES = 1 << 18 };

bool export_row_head(const struct db_value *row, struct row_head *head, struct fault *fault)
{
    head->start = row_integer_or(row, COLUMN_START, INT64_MIN);
    head->end = row_integer_or(row, COLUMN_END, TIMELINE_NO_END);
    head->owner = row_integer_or(row, COLUMN_OWNER, 0);
    if (head->start <= -EVT_TIME_LIMIT || head->start >= EVT_TIME_LIMIT)
        return failf(fault, "the start is not a time in nanoseconds");
    if (head->end == TIMELINE_NO_END ? row_has(row, COLUMN_END) : head->end >= EVT_TIME_LIMIT)
        return failf(fault, "the end is not a time in nanoseconds");
    return true;
}

uint32_t export_thread(struct export *export, int64_t global_thread, bool is_aside)
{
    struct location_key key = {
        .process = process_of(global_thread), .thread = global_thread & GLOBAL_ID_MASK, .lane = is_aside};
    return location_slots_find(&export->slots, &key);
}

uint32_t export_region(struct export *export, enum nsight_kind kind, const char *name)
{
    struct evt_region region = {
        .name = name, .category = nsight_class(kind), .group = nsight_kind_names[kind]};
    return import_region(export->import, &region);
}

static void forget_names(struct export *export)
{
    for (size_t kind = 0; kind < NSIGHT_KIND_COUNT; kind++)
        map_free(&export->by_string[kind]);
    array_free(&export->named);
}

static struct named_region name_region(struct export *export, enum nsight_kind kind, const char *text)
{
    size_t size = nsight_name_size(kind, text);
    char *name = memory_printf("%.*s", (int)size, text);
    struct named_region named = {.region = export_region(export, kind, name),
                                 .has_suffix = kind == NSIGHT_NVTX && text[size]};
    if (kind == NSIGHT_CUDA_API) {
        named.launches = gpu_call_launches(name);
        named.may_wait = strstr(name, "Synchronize") || strstr(name, "Wait") || strstr(name, "Query");
    }
    free(name);
    return named;
}

bool export_named_region(struct export *export, enum nsight_kind kind, const struct db_value *row, int column,
                         struct named_region *named, struct fault *fault)
{
    int64_t id = row_integer_or(row, column, -1);
    uint32_t index = map_get(&export->by_string[kind], (uint64_t)id);
    if (UNLIKELY(index == MAP_ABSENT)) {
        const char *text = id == -1 ? "[unnamed]" : db_string(export->database, id);
        if (!text)
            return failf(fault, "StringIds has no name %" PRId64, id);
        if (export->named.count == MAX_CACHED_NAMES)
            forget_names(export);
        index = (uint32_t) export->named.count;
        *array_push(&export->named) = name_region(export, kind, text);
        map_put(&export->by_string[kind], (uint64_t)id, index);
    }
    *named = export->named.items[index];
    return true;
}

/* Every process counts its correlation ids from 1, and a rank may have several processes. */
void export_link(struct export *export, enum evt_link_end end, int64_t global_id, int64_t correlation)
{
    uint32_t pid = (uint32_t)(process_of(global_id) & GLOBAL_ID_MASK);
    if (correlation)
        gpu_link(export->timeline, &export->names, end, (int64_t)map_pair(pid, (uint32_t)correlation));
}

void export_free(struct export *export)
{
    forget_names(export);
    timeline_free(export->timeline);
    location_slots_free(&export->slots);
    labels_free(&export->thread_names);
    sorter_free(export->waits);
}
