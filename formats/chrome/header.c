#include "formats/chrome/header.h"

#include <json.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

struct header_member {
    const char *quoted_name;
    bool (*take)(struct chrome_header *header, json_object *value); /* false if it makes no sense */
    const char *expected;
};

static bool take_time(struct chrome_header *header, json_object *value, int scale)
{
    const char *text = json_object_get_string(value);
    int64_t time;
    if (!text || !decimal_scaled(text, text + strlen(text), scale, &time) || time < 0 ||
        time >= EVT_TIME_LIMIT)
        return false;
    header->base_time = time;
    return true;
}

static bool take_nanoseconds(struct chrome_header *header, json_object *value)
{
    return take_time(header, value, 0);
}

static bool take_microseconds(struct chrome_header *header, json_object *value)
{
    return take_time(header, value, 3);
}

static bool take_distributed_info(struct chrome_header *header, json_object *info)
{
    json_object *rank = json_object_object_get(info, "rank");
    int64_t number = rank ? json_object_get_int64(rank) : EVT_UNKNOWN;
    int64_t world_size = json_object_get_int64(json_object_object_get(info, "world_size"));
    if ((info && !json_object_is_type(info, json_type_object)) || number >= EVT_MAX_RANKS)
        return false;
    header->is_pytorch = true;
    header->rank = number < 0 ? EVT_NONE : (uint32_t)number;
    header->world_size = world_size > number && world_size <= EVT_MAX_RANKS ? (uint32_t)world_size : 0;
    return true;
}

static bool take_devices(struct chrome_header *header, json_object *devices)
{
    (void)devices;
    header->is_pytorch = true;
    return true;
}

static bool take_viztracer_metadata(struct chrome_header *header, json_object *metadata)
{
    json_object *base_time = json_object_object_get(metadata, "baseTimeNanoseconds");
    header->has_overflowed |= json_object_get_boolean(json_object_object_get(metadata, "overflow"));
    return !base_time || take_nanoseconds(header, base_time);
}

/* PyTorch's log says when it stopped recording the GPU early. */
static bool take_log(struct chrome_header *header, json_object *log)
{
    header->has_overflowed |= log && strstr(json_object_get_string(log), "Exceeded max GPU buffer");
    return true;
}

const struct header_member *header_member_named(const char *quoted_name)
{
    static const char a_time[] = "a time since 1970 before this";
    static const struct header_member members[] = {
        {"\"baseTimeNanoseconds\"", take_nanoseconds, a_time},
        {"\"beginningOfTime\"", take_microseconds, a_time},
        {"\"distributedInfo\"", take_distributed_info,
         "\"distributedInfo\" with a possible rank before this"},
        {"\"deviceProperties\"", take_devices},
        {"\"viztracer_metadata\"", take_viztracer_metadata, a_time},
        {"\"WARNING\"", take_log},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (text_equals(quoted_name, members[i].quoted_name))
            return &members[i];
    return NULL;
}

const char *header_take(struct chrome_header *header, const struct header_member *member, const char *text)
{
    enum json_tokener_error error;
    json_object *value = json_tokener_parse_verbose(text, &error);
    bool is_sound = member->take(header, value) && error == json_tokener_success;
    json_object_put(value);
    return is_sound ? NULL : member->expected;
}

void header_note_losses(const struct chrome_header *header, struct import *import)
{
    import_note(import, EVT_NONE, EVT_DROPPED, "samples beside \"traceEvents\"", header->samples);
    if (header->has_overflowed)
        chrome_note_overflow(import);
}

void chrome_note_overflow(struct import *import)
{
    import_note(import, EVT_NONE, EVT_DROPPED,
                "parts of files, which were lost when a profiler's buffer overflowed", 1);
}
