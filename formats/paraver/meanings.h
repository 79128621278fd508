/* What the types and values of events stand for, and the regions and counters that they become. */
#ifndef EVT_FORMATS_PARAVER_MEANINGS_H
#define EVT_FORMATS_PARAVER_MEANINGS_H

#include "engine/mpi_table.h"
#include "formats/paraver/extrae.h"
#include "formats/paraver/labels.h"

enum meaning_kind {
    MEANS_NOTHING,     /* the tracer's bookkeeping */
    MEANS_NESTED_CALL, /* a value enters, and 0 leaves */
    MEANS_PHASE,       /* a value ends the call that is open, and enters another unless it is 0 */
    MEANS_COUNTER,
    MEANS_COLLECTIVE, /* a detail of the collective that was just entered */
    MEANS_CALLER,     /* a function or a line on the way to the call that was just entered */
    MEANS_SAMPLE,
    MEANS_APPLICATION,
    MEANS_TRACING,
};

struct meaning {
    int64_t type;
    enum meaning_kind kind;
    /* For a counter, its id in the stream. Types of calls are numbered from 1, because 0 stands for
     * states. */
    uint32_t id;
};

/* The type under which states are looked up. */
enum { TYPE_OF_STATES = -1, MOST_CALLERS = 16 };

/* The values of the callers' functions and lines, innermost first; 0 where there is none. */
struct callers {
    int64_t functions[MOST_CALLERS], lines[MOST_CALLERS];
};

struct callee {
    uint32_t region; /* EVT_NONE if the value stands for no call */
    enum evt_class category;
    struct mpi_routine routine;
};

/* Each crew has its own. Set the first two members and zero the rest. */
struct meanings {
    struct import *import;
    const struct prv_labels *labels;
    struct map type_numbers, callee_numbers;
    ARRAY(struct meaning) types;
    ARRAY(struct callee) callees;
    uint32_t call_type_count;
};

struct meaning meanings_learn(struct meanings *meanings, int64_t type);

static inline struct meaning meaning_of(struct meanings *meanings, int64_t type)
{
    uint32_t number = map_get(&meanings->type_numbers, (uint64_t)type);
    return LIKELY(number != MAP_ABSENT) ? meanings->types.items[number] : meanings_learn(meanings, type);
}

/* `callers` may be NULL. The result lives until the next call. */
const struct callee *callee_of(struct meanings *meanings, int64_t type, int64_t value,
                               const struct callers *callers);

void meanings_free(struct meanings *meanings);

#endif
