#include "formats/perfetto/amd.h"

#include "base/text/expression.h"
#include "engine/classify.h"
#include "formats/common/gpu/copies.h"

struct amd amd_define_names(struct evt_trace *trace)
{
    struct amd amd;
    amd.begin = evt_define_name(trace, "begin_ns");
    amd.end = evt_define_name(trace, "end_ns");
    amd.duration = evt_define_name(trace, "delta_ns");
    amd.copy_bytes = evt_define_name(trace, "copy_bytes");
    amd.source = evt_define_name(trace, "src_agent");
    amd.destination = evt_define_name(trace, "dst_agent");
    amd.agent = evt_define_name(trace, "agent");
    amd.node = evt_define_name(trace, "node_id");
    amd.device = evt_define_name(trace, "device");
    amd.launch = evt_define_name(trace, "launch");
    amd.bytes = evt_define_name(trace, "bytes");
    amd.direction = evt_define_name(trace, "direction");
    return amd;
}

static bool matches(const char *text, const char *pattern)
{
    return shell_pattern_matches(pattern, text);
}

enum amd_role amd_role_of(const char *name, const char *category, bool is_on_thread)
{
    if (matches(category, "@(rocm_@(hip|hsa|rccl)|?(rocm_)@(hip|hsa|rccl|rocdecode|rocjpeg)_api)"))
        return AMD_CALL;
    if (is_on_thread)
        return AMD_PLAIN;
    if (matches(category, "?(timer_|overflow_)sampling"))
        return AMD_SAMPLED;
    bool is_omnitrace_work = matches(category, "device_@(hip|hsa)");
    if (matches(category, "?(rocm_)memory_copy") ||
        (is_omnitrace_work && matches(name, "@(Copy*To*|FillBuffer|*_copy*)")))
        return AMD_COPY;
    if (!is_omnitrace_work && !matches(category, "?(rocm_)kernel_dispatch"))
        return AMD_PLAIN;
    struct evt_region kernel = {.name = name, .group = category, .category = EVT_CLASS_GPU_KERNEL};
    return classify_region(&kernel) == EVT_CLASS_GPU_COMMUNICATION ? AMD_COLLECTIVE : AMD_KERNEL;
}

enum evt_class amd_class(enum amd_role role)
{
    static const enum evt_class classes[] = {[AMD_CALL] = EVT_CLASS_GPU_API,
                                             [AMD_KERNEL] = EVT_CLASS_GPU_KERNEL,
                                             [AMD_COLLECTIVE] = EVT_CLASS_GPU_COMMUNICATION,
                                             [AMD_COPY] = EVT_CLASS_COPY};
    return classes[role];
}

/* Returns the value of an integer annotation, or EVT_UNKNOWN. */
static int64_t integer_named(const struct annotations *annotations, uint32_t name)
{
    for (size_t i = 0; i < annotations->list.count; i++)
        if (annotations->list.items[i].name == name && annotations->list.items[i].value.type <= EVT_UNSIGNED)
            return annotations->list.items[i].value.bits;
    return EVT_UNKNOWN;
}

int64_t amd_take_times(const struct amd *amd, struct annotations *annotations, int64_t time)
{
    int64_t end = integer_named(annotations, amd->end);
    if (time < 0 || (integer_named(annotations, amd->begin) != time && end != time))
        return 0;
    size_t kept = 0;
    for (size_t i = 0; i < annotations->list.count; i++) {
        uint32_t name = annotations->list.items[i].name;
        if (name != amd->begin && name != amd->end && name != amd->duration)
            annotations->list.items[kept++] = annotations->list.items[i];
    }
    annotations->list.count = kept;
    return end >= time ? end : 0;
}

/* A copy's track is named after its destination, which may be the host. */
int64_t amd_describe_work(const struct amd *amd, struct annotations *annotations, enum amd_role role,
                          const char *name, const char *track_name)
{
    const char *direction = role == AMD_COPY ? copy_direction(name) : NULL;
    int64_t bytes = integer_named(annotations, amd->copy_bytes);
    if (bytes >= 0)
        *array_push(&annotations->list) = (struct attribute){amd->bytes, evt_integer(bytes)};
    if (direction)
        *array_push(&annotations->list) =
            (struct attribute){amd->direction, {EVT_TEXT, (int64_t)strlen(direction)}, direction};
    const uint32_t names[] = {amd->agent, amd->node, amd->device,
                              direction && text_equals(direction, "DtoH") ? amd->source : amd->destination};
    int64_t device = EVT_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(names) && device < 0; i++)
        device = integer_named(annotations, names[i]);
    if (device < 0)
        device = strtol(track_name + strcspn(track_name, "0123456789"), NULL, 10);
    return device < UINT16_MAX ? device : 0;
}

void amd_make_launch(const struct amd *amd, enum amd_role role, struct attachment *flow)
{
    if (role < AMD_CALL)
        return;
    flow->subject = amd->launch;
    flow->link.type = EVT_LAUNCH;
    flow->link.end = role == AMD_CALL ? EVT_LINK_FROM : EVT_LINK_TO;
}
