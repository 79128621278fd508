#include "formats/chrome/attributes.h"

#include "base/text/text.h"

struct known_key {
    bool is_known;
    uint8_t clue;
    uint32_t name;
};

static struct known_key learn_key(struct evt_trace *trace, const char *name)
{
    static const struct {
        const char *name;
        enum arg_clue clue;
    } clues[] = {
        {"correlation", CLUE_CORRELATION},
        {"correlation_id", CLUE_CORRELATION},
        {"device", CLUE_DEVICE},
        {"dev-id", CLUE_DEVICE},
        {"stream", CLUE_STREAM},
        {"kernel_details", CLUE_XLA_KERNEL},
        {"memcpy_details", CLUE_XLA_COPY},
        {"memset_details", CLUE_XLA_COPY},
        {"size", CLUE_SIZE},

        {"In msg nelems", CLUE_ELEMENTS_IN},
        {"Out msg nelems", CLUE_ELEMENTS_OUT},
        {"Collective name", CLUE_COLLECTIVE},
        {"Process Group Name", CLUE_GROUP_NAME},
        {"Process Group Ranks", CLUE_GROUP_RANKS},
        {"dtype", CLUE_DATA_TYPE},
        {"Device Id", CLUE_MEMORY_DEVICE},
        {"Total Allocated", CLUE_ALLOCATED},
        {"Total Reserved", CLUE_RESERVED},
        {"avg ms", CLUE_CLANG_AVERAGE},
    };
    struct known_key key = {.is_known = true, .name = evt_define_name(trace, name)};
    for (size_t i = 0; i < COUNT_OF(clues); i++)
        if (text_equals(name, clues[i].name))
            key.clue = (uint8_t)clues[i].clue;
    return key;
}

void attributes_of(struct attributes *attributes, const struct chrome_event *event)
{
    for (size_t clue = 0; clue < CLUE_COUNT; clue++)
        attributes->clues[clue].kind = JSON_ABSENT;
    struct attribute *attribute = array_reserve(&attributes->list, event->arg_count);
    attributes->list.count = event->arg_count;
    for (const struct chrome_arg *arg = event->args; arg < event->args + event->arg_count;
         arg++, attribute++) {
        struct known_key *key = array_at(&attributes->keys, arg->key);
        if (UNLIKELY(!key->is_known))
            *key = learn_key(attributes->trace, arg->name);
        attributes->clues[key->clue] = arg->value;
        attribute->name = key->name;
        attribute->text = arg->value.text;
        if (arg->value.kind != JSON_NUMBER || !json_number(arg->value, &attribute->value))
            attribute->value = (struct evt_value){
                .type = arg->value.kind == JSON_VERBATIM ? EVT_JSON : EVT_TEXT, .bits = arg->value.size};
    }
}

bool attributes_integer(const struct attributes *attributes, enum arg_clue clue, int64_t *value)
{
    struct evt_value number;
    if (!json_number(attributes->clues[clue], &number) || number.type == EVT_REAL)
        return false;
    *value = number.bits;
    return true;
}

void attributes_free(struct attributes *attributes)
{
    array_free(&attributes->list);
    array_free(&attributes->keys);
}
