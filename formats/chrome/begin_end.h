/* Joins intervals that come as two events, a begin and an end, in any order and in bounded memory. */
#ifndef EVT_FORMATS_CHROME_BEGIN_END_H
#define EVT_FORMATS_CHROME_BEGIN_END_H

#include "formats/chrome/attributes.h"
#include "formats/common/timeline/timeline.h"
#include "spill/sorter.h"

/* A begin or an end. An end closes the innermost open begin of its name, or nothing if there is none. */
struct boundary {
    int64_t stack; /* boundaries with the same number nest */
    int64_t time;
    uint64_t name; /* any number for it; an end with 0 closes the innermost begin, whatever its name */
    uint32_t slot;
    uint32_t region; /* EVT_NONE for an end */
};

struct sorter *boundaries_new(void);
void boundaries_add(struct sorter *boundaries, const struct boundary *boundary,
                    const struct attributes *attributes);

/* Adds the intervals to the timeline, with the attributes of its begin and its end, and counts the ends left
 * over. */
bool boundaries_join(struct sorter *boundaries, struct timeline *timeline, uint64_t *lone_ends,
                     struct fault *fault);

/* Gives an attribute to what the timeline was given last. */
static inline void timeline_attribute(struct timeline *timeline, const struct attribute *attribute)
{
    if (evt_is_number(attribute->value))
        timeline_number(timeline, attribute->name, attribute->value);
    else
        timeline_text(timeline, attribute->name, (enum evt_value_type)attribute->value.type, attribute->text,
                      (size_t)attribute->value.bits);
}

#endif
