#include "base/text/rank_text.h"

#include <stdio.h>

struct number_text rank_text(const char *noun, const uint32_t *ranks, size_t count)
{
    struct number_text words;
    size_t size = (size_t)snprintf(words.text, sizeof words.text, "%s%s", noun, count > 1 ? "s" : "");
    for (size_t first = 0, last = 0; first < count && size < sizeof words.text; first = ++last) {
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        char *end = words.text + size, separator = first ? ',' : ' ';
        size_t room = sizeof words.text - size;
        size += (size_t)(last > first ? snprintf(end, room, "%c%u-%u", separator, ranks[first], ranks[last])
                                      : snprintf(end, room, "%c%u", separator, ranks[first]));
    }
    if (size >= sizeof words.text)
        snprintf(words.text, sizeof words.text, "%zu ranks", count);
    return words;
}
