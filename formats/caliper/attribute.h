/* What the attributes of Caliper's services mean, and how their values are written. */
#ifndef EVT_FORMATS_CALIPER_ATTRIBUTE_H
#define EVT_FORMATS_CALIPER_ATTRIBUTE_H

#include "evt/record.h"

enum cali_flag {
    CALI_NO_EVENTS = 64,
    CALI_HIDDEN = 128,
    CALI_NESTED = 256,
    CALI_GLOBAL = 512,
    CALI_AGGREGATABLE = 2048
};

enum cali_role {
    CALI_CONTEXT, /* its changes are events of their own, or it repeats what others say */

    /* What places a record. */
    CALI_TIME,
    CALI_DURATION, /* since the thread's previous record */
    CALI_RANK,
    CALI_THREAD,
    CALI_GPU_CLOCK,

    /* What an event carries. */
    CALI_MARKER, /* event.begin#A, event.end#A or event.set#A */
    CALI_DESTINATION,
    CALI_SOURCE,
    CALI_TAG,
    CALI_BYTES,
    CALI_ROOT,
    CALI_ELAPSED, /* of an async event */
    CALI_GPU_START,
    CALI_GPU_END,
    CALI_GAUGE,
    CALI_INCREMENT,

    /* What a row of a profile carries. */
    CALI_EXCLUSIVE,
    CALI_INCLUSIVE,
    CALI_CALLS,
    CALI_ORDER,
    CALI_RANK_MIN,
    CALI_RANK_MAX,
    CALI_RANK_COUNT,
    CALI_UNSUMMABLE,
};

enum cali_syntax {
    CALI_TEXT,
    CALI_OPAQUE, /* an address, of no use after the run */
    CALI_INTEGER,
    CALI_REAL,
    CALI_SCALED, /* a decimal that becomes an integer, exactly */
};

struct cali_attribute {
    const char *name, *type, *unit;
    uint64_t flags; /* enum cali_flag */

    /* Filled in by cali_attribute_interpret. */
    enum cali_syntax syntax;
    int scale;                   /* the power of ten that makes a CALI_SCALED value whole */
    enum cali_role role;         /* in a record that has a time, or is a GPU activity */
    enum cali_role profile_role; /* in any other record */
    const char *quantity;        /* the name without the operators of aggregation: "sum#sum#x" is "x" */
    bool is_host_time;
    int merit; /* If several columns hold one quantity, the one with the highest merit is used. */
};

void cali_attribute_interpret(struct cali_attribute *attribute);

/* Reads a value of a numeric syntax, as an integer or the bits of a double. Returns its end, or NULL. */
const char *cali_read_number(const struct cali_attribute *attribute, const char *text, const char *end,
                             int64_t *bits);

static inline bool cali_is_number(const struct cali_attribute *attribute)
{
    return attribute->syntax >= CALI_INTEGER;
}

#endif
