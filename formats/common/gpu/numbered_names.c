#include "formats/common/gpu/numbered_names.h"

#include "base/text/decimal.h"
#include "base/text/text.h"

/* Shapes get the name that they have in PyTorch's own traces. */
static const struct {
    const char *mark, *attribute;
} fields[NAME_SUFFIX_KEY_COUNT] = {
    {"#", "step"},           {", seq = ", "seq"},          {", stashed seq = ", "stashed seq"},
    {", op_id = ", "op_id"}, {", sizes = ", "Input Dims"}, {", input_op_ids = ", "input_op_ids"},
};

/* Returns the field that starts here, or NAME_SUFFIX_KEY_COUNT if none does. */
static size_t field_at(const char *text)
{
    size_t field = 0;
    while (field < NAME_SUFFIX_KEY_COUNT && !text_starts_with(text, fields[field].mark))
        field++;
    return field;
}

/* Returns where the next field that follows a comma starts, or else the end of the text. */
static const char *next_field(const char *text)
{
    while (*(text = strchrnul(text, ',')) && field_at(text) == NAME_SUFFIX_KEY_COUNT)
        text++;
    return text;
}

size_t name_size_without_suffix(const char *name, size_t size)
{
    static const char step[] = "ProfilerStep#";
    if (text_starts_with(name, step) && decimal_is_digit(name + strlen(step), name + size))
        return strlen(step) - 1;
    return size && memchr(name, '=', size) ? (size_t)(next_field(name) - name) : size;
}

void name_suffix_add_attributes(struct name_suffix_keys *keys, struct timeline *timeline, const char *suffix)
{
    for (size_t field; (field = field_at(suffix)) < NAME_SUFFIX_KEY_COUNT;) {
        const char *value = suffix + strlen(fields[field].mark);
        suffix = next_field(value);
        if (!keys->ids_from_one[field])
            keys->ids_from_one[field] = evt_define_name(keys->trace, fields[field].attribute) + 1;
        uint32_t name = keys->ids_from_one[field] - 1;
        int64_t number;
        if (decimal_scaled(value, suffix, 0, &number) == suffix)
            timeline_number(timeline, name, evt_integer(number));
        else
            timeline_text(timeline, name, EVT_TEXT, value, (size_t)(suffix - value));
    }
}
