/* Reads a list of ranks or threads as users write it, such as 0-3,7,64-. */
#ifndef EVT_BASE_TEXT_NUMBER_SET_H
#define EVT_BASE_TEXT_NUMBER_SET_H

#include "base/memory.h"

struct number_range {
    uint32_t first, last;
};

/* A set without ranges holds every number. */
struct number_set {
    ARRAY(struct number_range) ranges;
};

static inline bool range_holds(struct number_range range, uint32_t number)
{
    return range.first <= number && number <= range.last;
}

/* Adds the list's ranges. A bad list is a usage error. */
bool number_set_parse(struct number_set *set, const char *text, struct fault *fault);
bool number_set_holds(const struct number_set *set, uint32_t number);

#endif
