#include "base/text/number_set.h"

#include "base/text/decimal.h"

/* Returns the position after the range, or NULL. */
static const char *parse_range(const char *text, const char *end, struct number_range *range)
{
    uint64_t first = 0;
    text = decimal_unsigned(text, end, &first);
    uint64_t last = first;
    if (text && *text == '-') {
        last = UINT32_MAX;
        text = text + 1 == end || text[1] == ',' ? text + 1 : decimal_unsigned(text + 1, end, &last);
    }
    *range = (struct number_range){(uint32_t)first, (uint32_t)last};
    return first <= last && last <= UINT32_MAX ? text : NULL;
}

bool number_set_parse(struct number_set *set, const char *text, struct fault *fault)
{
    const char *end = text + strlen(text);
    for (const char *next = text;; next++) {
        next = parse_range(next, end, array_push(&set->ranges));
        if (next == end)
            return true;
        if (!next || *next != ',')
            return fail_usage(fault, "'%s' is not a list of numbers and rising ranges such as 0-3,7,64-",
                              text);
    }
}

bool number_set_holds(const struct number_set *set, uint32_t number)
{
    for (size_t i = 0; i < set->ranges.count; i++)
        if (range_holds(set->ranges.items[i], number))
            return true;
    return set->ranges.count == 0;
}
