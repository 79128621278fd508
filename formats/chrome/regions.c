#include "formats/chrome/regions.h"

#include <strings.h>

#include "base/text/text.h"
#include "engine/classify.h"
#include "formats/common/gpu/copies.h"
#include "formats/common/gpu/numbered_names.h"

/* There can be as many names as events, so the cache is emptied when it reaches this size. */
enum { MOST_KNOWN_REGIONS = 1 << 16 };

/* Everything that decides a region besides its name and category. The key of the cache begins with it. */
struct traits {
    uint8_t content; /* enum thread_content */
    bool is_async, has_correlation, has_stream, is_xla_work, has_clang_average;
};

static bool is_copy_category(const char *category)
{
    return strcasestr(category, "memcpy") || strcasestr(category, "memset");
}

static bool is_copy(const char *name, const char *category, struct traits traits)
{
    static const char *const prefixes[] = {"Memcpy",     "Memset",       "dma_request",
                                           "CopyHostTo", "CopyDeviceTo", "FillBuffer"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0 && strcasecmp(category, "kernel") != 0)
            return true;
    return traits.content == HOLDS_COPIES || is_copy_category(category);
}

static enum chrome_role role_of(const char *name, const char *category, struct traits traits)
{
    if (traits.is_async)
        return ROLE_PLAIN;
    if (traits.content == HOLDS_XLA_CALLS)
        return traits.has_correlation ? ROLE_LAUNCHER : ROLE_PLAIN;
    if (traits.content != HOLDS_ANYTHING)
        return traits.content == HOLDS_SUMMARIES ? ROLE_ON_STREAM : ROLE_GPU_WORK;
    if (text_equals(category, "gpu_user_annotation") || text_equals(category, "cuda_sync"))
        return ROLE_ON_STREAM;
    if (text_equals(category, "mtia_ccp_events"))
        return text_starts_with(name, "event_") ? ROLE_ON_STREAM : ROLE_GPU_WORK;
    if (text_equals(category, "gpu_memcpy") || text_equals(category, "gpu_memset") || traits.is_xla_work)
        return ROLE_GPU_WORK;
    if (strcasecmp(category, "kernel") == 0 || is_copy_category(category))
        return traits.has_correlation || traits.has_stream ? ROLE_GPU_WORK : ROLE_PLAIN;
    bool is_runtime = strcasestr(category, "runtime") || strcasestr(category, "driver");
    return traits.has_correlation && is_runtime ? ROLE_LAUNCHER : ROLE_PLAIN;
}

static enum evt_class class_of(const char *name, const char *category, enum chrome_role role,
                               struct traits traits)
{
    if (role == ROLE_LAUNCHER)
        return EVT_CLASS_GPU_API;
    if (role == ROLE_GPU_WORK)
        return is_copy(name, category, traits) ? EVT_CLASS_COPY : EVT_CLASS_GPU_KERNEL;
    bool is_clang_total = traits.has_clang_average && text_starts_with(name, "Total ");
    bool is_whole_recording = text_equals(category, "Trace") &&
                              (text_starts_with(name, "PyTorch Profiler") || strstr(name, " Activity Trace"));
    return role == ROLE_ON_STREAM || is_clang_total || is_whole_recording ? EVT_CLASS_SUMMARY
                                                                          : EVT_CLASS_USER;
}

static struct chrome_region define_region(struct import *import, const char *name, const char *category,
                                          struct traits traits)
{
    enum chrome_role role = role_of(name, category, traits);
    char *shown = memory_printf("%s%s", traits.is_async ? "[async] " : "", *name ? name : "(unnamed)");
    struct evt_region region = {
        .name = shown, .group = category, .category = class_of(name, category, role, traits)};
    struct chrome_region found = {.id = import_region(import, &region),
                                  .role = role,
                                  .category = classify_region(&region),
                                  .direction =
                                      region.category == EVT_CLASS_COPY ? copy_direction(name) : NULL,
                                  .name_size = (uint32_t)strlen(name)};
    free(shown);
    return found;
}

struct chrome_region regions_find(struct chrome_regions *regions, const struct chrome_event *event,
                                  const struct attributes *attributes, enum thread_content content,
                                  bool is_async)
{
    if (UNLIKELY(regions->known.count == MOST_KNOWN_REGIONS)) {
        interner_free(&regions->keys);
        regions->known.count = 0;
    }
    struct traits traits = {.content = (uint8_t)content,
                            .is_async = is_async,
                            .has_correlation = attributes_have(attributes, CLUE_CORRELATION),
                            .has_stream = attributes_have(attributes, CLUE_STREAM),
                            .is_xla_work = attributes_have(attributes, CLUE_XLA_KERNEL) ||
                                           attributes_have(attributes, CLUE_XLA_COPY),
                            .has_clang_average = attributes_have(attributes, CLUE_CLANG_AVERAGE)};
    struct json_value name = event->members[MEMBER_NAME];
    struct json_value category = event->members[MEMBER_CAT];
    if (name.kind == JSON_STRING && chrome_phase(event) == 'X')
        name.size = (uint32_t)name_size_without_suffix(name.text, name.size);
    regions->key.count = 0;
    bytes_add(&regions->key, &traits, sizeof traits);
    bytes_add(&regions->key, category.text, category.size);
    bytes_add(&regions->key, "", 1);
    bytes_add(&regions->key, name.text, name.size);
    uint32_t index = interner_add(&regions->keys, regions->key.items, regions->key.count);
    if (index == regions->known.count) {
        const char *texts = regions->keys.keys.items[index].bytes + sizeof traits;
        *array_push(&regions->known) =
            define_region(regions->import, texts + category.size + 1, texts, traits);
    }
    return regions->known.items[index];
}

void regions_free(struct chrome_regions *regions)
{
    interner_free(&regions->keys);
    array_free(&regions->known);
    array_free(&regions->key);
}
