/* The clocks of one file. Snapshots relate them, and all times are brought to one of them. */
#ifndef EVT_FORMATS_PERFETTO_CLOCKS_H
#define EVT_FORMATS_PERFETTO_CLOCKS_H

#include "base/map.h"
#include "formats/common/protobuf/wire.h"
#include "formats/perfetto/schema.h"

/* Its arithmetic wraps around, so that an offset can be negative. */
struct clock {
    uint64_t unit, offset; /* in nanoseconds */
    uint64_t reading;      /* the latest, from which an incremental clock's timestamps count */
    bool is_incremental;
    bool is_fixed; /* other clocks are measured against it, so its offset never changes */
};

/* It is ready when zeroed. */
struct clocks {
    uint32_t trace_clock; /* 0 until a snapshot names one */
    struct map numbers;   /* by clocks_key */
    ARRAY(struct clock) all;
    size_t unrelated; /* how many were met without a relation to an earlier one */
};

void clocks_read_snapshot(struct clocks *clocks, uint32_t sequence, struct message snapshot);

/* Defines a clock that no snapshot has defined, and assumes that it shows the trace's time. Returns NULL if
 * the clock is private to a sequence. */
struct clock *clocks_presume(struct clocks *clocks, uint32_t id);

/* Returns what to add to the trace's times to count from 1970, or 0 if no snapshot says. */
int64_t clocks_epoch(const struct clocks *clocks);

void clocks_free(struct clocks *clocks);

static inline bool clock_is_private(uint32_t id)
{
    return id >= FIRST_CLOCK_OF_SEQUENCE && id <= LAST_CLOCK_OF_SEQUENCE;
}

static inline uint64_t clocks_key(uint32_t sequence, uint32_t id)
{
    return map_pair(clock_is_private(id) ? sequence : 0, id);
}

/* The id 0 stands for the trace's clock. Without `is_needed` an unknown clock gives NULL. */
static inline struct clock *clocks_find(struct clocks *clocks, uint32_t sequence, uint32_t id, bool is_needed)
{
    if (!id)
        id = clocks->trace_clock ? clocks->trace_clock : TRACE_CLOCK;
    uint32_t number = map_get(&clocks->numbers, clocks_key(sequence, id));
    if (LIKELY(number != MAP_ABSENT))
        return &clocks->all.items[number];
    return is_needed ? clocks_presume(clocks, id) : NULL;
}

static inline int64_t clock_read(struct clock *clock, uint64_t timestamp)
{
    clock->reading = clock->is_incremental ? clock->reading + timestamp : timestamp;
    return (int64_t)(clock->reading * clock->unit + clock->offset);
}

#endif
