#include "analysis/profile/baseline.h"

#include "analysis/profile/home_paths.h"
#include "analysis/profile/run_time.h"
#include "base/text/text.h"
#include "engine/call_site.h"

/* The text as a baseline may show it. The caller frees it. */
static char *shareable(const struct baseline *baseline, const char *text)
{
    return baseline->keeps_origin ? memory_printf("%s", text) : without_home_paths(text);
}

/* Threads and scopes are sometimes named after their host, with or without its domain. */
static bool names_host(const char *text, const char *host)
{
    size_t size = strcspn(host, ".");
    return size && memmem(text, strlen(text), host, size);
}

uint32_t baseline_region(const struct baseline *baseline, const struct evt_region *region)
{
    struct evt_region copy = *region;
    const char **texts[] = {&copy.name, &copy.group, &copy.file, &copy.module, &copy.site};
    char *changed[COUNT_OF(texts)] = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strchr(*texts[i], '/'))
            *texts[i] = changed[i] = shareable(baseline, *texts[i]);
    uint32_t id = evt_define_region(baseline->trace, &copy);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(changed[i]);
    return id;
}

static uint32_t copy_counter(const struct baseline *baseline, const struct evt_trace *source, uint32_t id)
{
    struct evt_counter counter = source->counters.items[id];
    for (size_t i = 0; *counter.scope && !baseline->keeps_origin && i < source->locations.count; i++)
        if (names_host(counter.scope, source->locations.items[i].host))
            counter.scope = "";
    char *name = shareable(baseline, counter.name);
    char *scope = shareable(baseline, counter.scope);
    counter.name = name;
    counter.scope = scope;
    uint32_t copy = evt_define_counter(baseline->trace, &counter);
    free(name);
    free(scope);
    return copy;
}

static uint32_t copy_communicator(const struct baseline *baseline, const struct evt_trace *source,
                                  uint32_t id)
{
    struct evt_communicator communicator = source->communicators.items[id];
    /* The communicator of a file may be named after the file's path. */
    char *name = shareable(baseline, communicator.name);
    communicator.name = name;
    uint32_t copy = evt_define_communicator(baseline->trace, &communicator);
    free(name);
    return copy;
}

/* A path's parent and region must have been copied. */
static uint32_t copy_definition(const struct baseline *baseline, const struct evt_trace *source,
                                enum evt_table table, uint32_t id)
{
    if (table == EVT_REGIONS)
        return baseline_region(baseline, &source->regions.items[id]);
    if (table == EVT_COUNTERS)
        return copy_counter(baseline, source, id);
    if (table == EVT_COMMUNICATORS)
        return copy_communicator(baseline, source, id);
    struct evt_path path = source->paths.items[id];
    return evt_define_path(baseline->trace,
                           path.parent == EVT_NONE ? EVT_NONE : baseline->ids[EVT_PATHS].items[path.parent],
                           baseline->ids[EVT_REGIONS].items[path.region]);
}

static void copy_table(struct baseline *baseline, const struct evt_trace *source, enum evt_table table)
{
    for (size_t id = baseline->ids[table].count; id < evt_table_size(source, table); id++) {
        uint32_t copy = copy_definition(baseline, source, table, (uint32_t)id);
        *array_push(&baseline->ids[table]) = copy;
    }
}

uint32_t baseline_id(struct baseline *baseline, const struct evt_trace *source, enum evt_table table,
                     uint32_t id)
{
    if (id == EVT_NONE)
        return id;
    pthread_mutex_lock(&baseline->lock);
    if (table == EVT_PATHS)
        copy_table(baseline, source, EVT_REGIONS);
    copy_table(baseline, source, table);
    uint32_t copy = baseline->ids[table].items[id];
    pthread_mutex_unlock(&baseline->lock);
    return copy;
}

static void copy_location(const struct baseline *baseline, struct evt_location location)
{
    if (location.lane) {
        evt_define_lane(baseline->trace, location.base);
        return;
    }
    char *name = shareable(baseline, location.name);
    location.name = name;
    if (!baseline->keeps_origin) {
        location.name = names_host(name, location.host) ? NULL : name;
        location.process = location.host = NULL;
    }
    evt_define_location(baseline->trace, &location);
    free(name);
}

/* A stage is a program's name and version, followed by its options. */
static void copy_stage(const struct baseline *baseline, const char *stage)
{
    const char *version = strchrnul(stage, ' ');
    const char *end = strchrnul(version + (*version != '\0'), baseline->keeps_origin ? '\0' : ' ');
    char *copy = memory_printf("%.*s", (int)(end - stage), stage);
    evt_add_stage(baseline->trace, copy);
    free(copy);
}

/* Only these keys are known to be harmless. Any other one may hold private things. */
static bool is_shareable_key(const char *key)
{
    static const char *const keys[] = {
        EVT_KEY_EPOCH,          EVT_KEY_OFFSET, EVT_KEY_WORLD_SIZE, EVT_KEY_SHARD,      EVT_KEY_SHARD_TRACE,
        EVT_KEY_UNSEEN_THREADS, KEY_SPAN,       KEY_CHOSEN_CALLS,   KEY_PROGRAM_REGION, EVT_KEY_MAIN_METRIC};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equals(key, keys[i]))
            return true;
    return false;
}

void baseline_update(struct baseline *baseline, const struct evt_trace *source)
{
    pthread_mutex_lock(&baseline->lock);
    evt_set_flags(baseline->trace, source->flags | EVT_PROFILE);
    while (baseline->stages_copied < source->stages.count)
        copy_stage(baseline, source->stages.items[baseline->stages_copied++]);
    while (baseline->metadata_copied < source->metadata.count) {
        const struct evt_metadata *metadata = &source->metadata.items[baseline->metadata_copied++];
        if (baseline->keeps_origin || is_shareable_key(metadata->key))
            evt_add_metadata(baseline->trace, metadata->rank, metadata->key, metadata->value);
    }
    while (baseline->locations_copied < source->locations.count)
        copy_location(baseline, source->locations.items[baseline->locations_copied++]);
    pthread_mutex_unlock(&baseline->lock);
}

void baseline_free(struct baseline *baseline)
{
    for (size_t table = 0; table < EVT_TABLE_COUNT; table++)
        array_free(&baseline->ids[table]);
    evt_trace_free(baseline->trace);
}
