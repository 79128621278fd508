/* Turns the args of an event into the attributes of a record. */
#ifndef EVT_FORMATS_CHROME_ATTRIBUTES_H
#define EVT_FORMATS_CHROME_ATTRIBUTES_H

#include "evt/trace.h"
#include "formats/chrome/scanner.h"
#include "formats/common/timeline/begin_end.h"

/* Args that say more about an event than its name and category do. */
enum arg_clue {
    CLUE_NONE,
    CLUE_CORRELATION,
    CLUE_DEVICE,
    CLUE_STREAM,
    CLUE_XLA_KERNEL,
    CLUE_XLA_COPY,
    CLUE_SIZE,
    CLUE_ELEMENTS_IN,
    CLUE_ELEMENTS_OUT,
    CLUE_COLLECTIVE,
    CLUE_GROUP_NAME,
    CLUE_GROUP_RANKS,
    CLUE_DATA_TYPE,
    CLUE_MEMORY_DEVICE,
    CLUE_ALLOCATED,
    CLUE_RESERVED,
    CLUE_CLANG_AVERAGE,
    CLUE_COUNT
};

/* Set `trace`, and zero the rest. It serves one scanner. */
struct attributes {
    struct evt_trace *trace;
    ARRAY(struct attribute) list;
    struct json_value clues[CLUE_COUNT];
    ARRAY(struct known_key) keys;
};

/* Replaces the list and the clues by the event's. Texts are borrowed. */
void attributes_of(struct attributes *attributes, const struct chrome_event *event);

static inline bool attributes_have(const struct attributes *attributes, enum arg_clue clue)
{
    return attributes->clues[clue].kind != JSON_ABSENT;
}

/* Returns false, and leaves `*value` as it is, unless the event has the clue and it is an integer. */
bool attributes_integer(const struct attributes *attributes, enum arg_clue clue, int64_t *value);

void attributes_free(struct attributes *attributes);

#endif
