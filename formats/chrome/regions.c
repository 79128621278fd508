#include "formats/chrome/regions.h"

#include <strings.h>

#include "base/text/text.h"

/* Names can be as many as events, so the cache starts again at this size. */
enum { MOST_KNOWN_REGIONS = 1 << 16 };

/* All that decides a region besides its name and category. It starts the cache's key. */
struct traits {
    uint8_t device;
    bool is_async, has_correlation, has_clang_average;
};

/* "Memcpy HtoD (Pageable -> Device)". An A is an array on the device. */
static const char *copy_direction(const char *name)
{
    static const char *const directions[][2] = {
        {"HtoD", "HtoD"}, {"HtoA", "HtoD"},         {"HostToDevice", "HtoD"},   {"DtoH", "DtoH"},
        {"AtoH", "DtoH"}, {"DeviceToHost", "DtoH"}, {"DtoD", "DtoD"},           {"DtoA", "DtoD"},
        {"AtoD", "DtoD"}, {"AtoA", "DtoD"},         {"DeviceToDevice", "DtoD"}, {"HtoH", "HtoH"},
        {"PtoP", "PtoP"}, {"Memset", "set"}};
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (strstr(name, directions[i][0]))
            return directions[i][1];
    return NULL;
}

static bool is_copy(const char *category)
{
    return strcasestr(category, "memcpy") || strcasestr(category, "memset");
}

static enum chrome_role role_of(const char *category, struct traits traits)
{
    if (traits.is_async)
        return ROLE_PLAIN;
    if (traits.device != CHROME_HOST)
        return ROLE_GPU_WORK;
    if (text_equals(category, "gpu_user_annotation") || text_equals(category, "cuda_sync"))
        return ROLE_ON_STREAM;
    if (text_equals(category, "gpu_memcpy") || text_equals(category, "gpu_memset"))
        return ROLE_GPU_WORK;
    if (!traits.has_correlation)
        return ROLE_PLAIN;
    if (strcasecmp(category, "kernel") == 0 || is_copy(category))
        return ROLE_GPU_WORK;
    return strcasestr(category, "runtime") || strcasestr(category, "driver") ? ROLE_LAUNCHER : ROLE_PLAIN;
}

static enum evt_class class_of(const char *name, const char *category, enum chrome_role role,
                               struct traits traits)
{
    if (role == ROLE_LAUNCHER)
        return EVT_CLASS_GPU_API;
    if (role == ROLE_GPU_WORK)
        return traits.device == CHROME_RUNS_COPIES || is_copy(category) ? EVT_CLASS_COPY
                                                                        : EVT_CLASS_GPU_KERNEL;
    bool is_clang_total = traits.has_clang_average && text_starts_with(name, "Total ");
    bool is_whole_recording = text_equals(category, "Trace") && text_starts_with(name, "PyTorch Profiler");
    return is_clang_total || is_whole_recording ? EVT_CLASS_SUMMARY : EVT_CLASS_USER;
}

static struct chrome_region define_region(struct import *import, const char *name, const char *category,
                                          struct traits traits)
{
    enum chrome_role role = role_of(category, traits);
    char *shown = memory_printf("%s%s", traits.is_async ? "[async] " : "", *name ? name : "(unnamed)");
    struct evt_region region = {
        .name = shown, .group = category, .category = class_of(name, category, role, traits)};
    struct chrome_region found = {.id = import_region(import, &region),
                                  .role = role,
                                  .direction =
                                      region.category == EVT_CLASS_COPY ? copy_direction(name) : NULL};
    free(shown);
    return found;
}

struct chrome_region regions_find(struct chrome_regions *regions, const struct chrome_event *event,
                                  const struct attributes *attributes, enum chrome_device device,
                                  bool is_async)
{
    if (UNLIKELY(regions->known.count == MOST_KNOWN_REGIONS)) {
        interner_free(&regions->keys);
        regions->known.count = 0;
    }
    struct traits traits = {.device = (uint8_t)device,
                            .is_async = is_async,
                            .has_correlation = attributes->clues[CLUE_CORRELATION].kind != JSON_ABSENT,
                            .has_clang_average = attributes->clues[CLUE_CLANG_AVERAGE].kind != JSON_ABSENT};
    struct json_value name = event->members[MEMBER_NAME];
    struct json_value category = event->members[MEMBER_CAT];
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

/* The size of one of PyTorch's scalar types, or 0. */
static int64_t element_size(const char *type)
{
    static const struct {
        const char *prefix;
        int64_t size;
    } types[] = {{"Float8", 1},        {"Float4", 1}, {"Float", 4},  {"BFloat16", 2},    {"Half", 2},
                 {"Double", 8},        {"Long", 8},   {"Int", 4},    {"Short", 2},       {"Byte", 1},
                 {"Char", 1},          {"Bool", 1},   {"UInt16", 2}, {"UInt32", 4},      {"UInt64", 8},
                 {"QInt32", 4},        {"QInt8", 1},  {"QUInt8", 1}, {"ComplexHalf", 4}, {"ComplexFloat", 8},
                 {"ComplexDouble", 16}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_starts_with(type, types[i].prefix))
            return types[i].size;
    return 0;
}

int64_t regions_collective_bytes(const struct attributes *attributes)
{
    struct evt_value elements;
    if (!json_number(attributes->clues[CLUE_ELEMENTS], &elements) || elements.type != EVT_INTEGER)
        return EVT_UNKNOWN;
    int64_t size = element_size(json_text(attributes->clues[CLUE_DATA_TYPE]));
    int64_t bytes;
    return size && !__builtin_mul_overflow(elements.bits, size, &bytes) ? bytes : EVT_UNKNOWN;
}

void regions_free(struct chrome_regions *regions)
{
    interner_free(&regions->keys);
    array_free(&regions->known);
    array_free(&regions->key);
}
