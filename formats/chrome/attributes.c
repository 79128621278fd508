#include "formats/chrome/attributes.h"

#include "base/text/text.h"

struct known_key {
    bool is_known;
    uint8_t clue;
    uint32_t name;
};

static struct known_key learn_key(struct evt_trace *trace, const char *name)
{
    static const char *const clue_names[CLUE_COUNT] = {[CLUE_CORRELATION] = "correlation",
                                                       [CLUE_ELEMENTS] = "In msg nelems",
                                                       [CLUE_DATA_TYPE] = "dtype",
                                                       [CLUE_CLANG_AVERAGE] = "avg ms"};
    struct known_key key = {.is_known = true, .name = evt_define_name(trace, name)};
    for (unsigned clue = CLUE_NONE + 1; clue < CLUE_COUNT; clue++)
        if (text_equals(name, clue_names[clue]))
            key.clue = (uint8_t)clue;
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

void attributes_free(struct attributes *attributes)
{
    array_free(&attributes->list);
    array_free(&attributes->keys);
}
