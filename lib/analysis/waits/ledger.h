/* A ledger holds times by number. It suits cases where few numbers are in use at once, and where they are
 * cleared very often. */
#ifndef EVT_ANALYSIS_WAITS_LEDGER_H
#define EVT_ANALYSIS_WAITS_LEDGER_H

#include "base/memory.h"
#include "base/number.h"

/* Empty when zeroed. */
struct time_ledger {
    ARRAY(int64_t) time;  /* by number */
    ARRAY(uint32_t) used; /* the numbers that have been given time */
};

/* Makes room for the numbers below `count`. */
static inline void time_ledger_prepare(struct time_ledger *ledger, size_t count)
{
    array_extend(&ledger->time, count);
    array_reserve(&ledger->used, count + 1);
}

/* The time must not be negative. This has no branch, because it runs for every record. */
static inline void time_ledger_add(struct time_ledger *ledger, uint32_t number, int64_t time)
{
    ledger->used.items[ledger->used.count] = number;
    ledger->used.count += (size_t)((ledger->time.items[number] == 0) & (time != 0));
    ledger->time.items[number] += time;
}

/* Takes off the time, or all that there is if that is less. Nothing may be added afterwards until the ledger
 * is cleared. */
static inline void time_ledger_deduct(struct time_ledger *ledger, uint32_t number, int64_t time)
{
    ledger->time.items[number] -= min_i64(time, ledger->time.items[number]);
}

static inline void time_ledger_clear(struct time_ledger *ledger)
{
    for (size_t i = 0; i < ledger->used.count; i++)
        ledger->time.items[ledger->used.items[i]] = 0;
    ledger->used.count = 0;
}

static inline void time_ledger_free(struct time_ledger *ledger)
{
    array_free(&ledger->time);
    array_free(&ledger->used);
}

#endif
