#include "formats/common/gpu/work.h"

#include "base/text/text.h"

struct gpu_names gpu_define_names(struct evt_trace *trace)
{
    struct gpu_names names = {.suffix_keys.trace = trace};
    names.launch = evt_define_name(trace, "launch");
    names.bytes = evt_define_name(trace, "bytes");
    names.direction = evt_define_name(trace, "direction");
    names.grid = evt_define_name(trace, "grid");
    names.block = evt_define_name(trace, "block");
    names.registers = evt_define_name(trace, "registers per thread");
    names.shared_memory = evt_define_name(trace, "shared memory");
    names.payload = evt_define_name(trace, "payload");
    return names;
}

bool gpu_call_launches(const char *name)
{
    for (const char *at = name; (at = strpbrk(at, "LM")); at++)
        if (text_starts_with(at, "Launch") || text_starts_with(at, "Memcpy") ||
            text_starts_with(at, "Memset") || text_starts_with(at, "MemPrefetch"))
            return true;
    return false;
}

void gpu_link(struct timeline *timeline, const struct gpu_names *names, enum evt_link_end end, int64_t id)
{
    timeline_attach(timeline, AFTER_ENTER, EVT_LINK, names->launch)->link =
        (struct evt_link){.end = end, .type = EVT_LAUNCH, .id = id};
}

void gpu_dimensions(struct timeline *timeline, uint32_t name, const int64_t *xyz)
{
    if (xyz[0] < 0)
        return;
    char text[3 * NUMBER_TEXT_SIZE];
    char *end = text;
    for (size_t i = 0; i < 3; i++) {
        *end++ = i ? ',' : '[';
        end = text_put_integer(end, xyz[i]);
    }
    *end++ = ']';
    timeline_text(timeline, name, EVT_JSON, text, (size_t)(end - text));
}

void gpu_transfer(struct timeline *timeline, const struct gpu_names *names, int64_t bytes,
                  const char *direction)
{
    if (bytes >= 0)
        timeline_number(timeline, names->bytes, evt_integer(bytes));
    if (direction)
        timeline_text(timeline, names->direction, EVT_TEXT, direction, strlen(direction));
}
