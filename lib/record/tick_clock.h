/* Reads CLOCK_MONOTONIC for one thread, at less than half the usual cost. It needs no MPI.
 *
 * The system's clock is read at least once in each short span, and the processor's cycle counter only divides
 * that span. So the error never adds up, and a counter that jumps or changes its rate costs speed alone. */
#ifndef EVT_RECORD_TICK_CLOCK_H
#define EVT_RECORD_TICK_CLOCK_H

#include <stdbool.h>
#include <time.h>

#include "base/number.h"

enum { TICK_SPAN = 1 << 18 /* about 0.1 ms */, TICK_RATE_SHIFT = 32 };

struct tick_reading {
    uint64_t ticks;
    int64_t time;
};

/* It is ready when zeroed. */
struct tick_clock {
    struct tick_reading anchor; /* where the span begins */
    uint64_t span;              /* in ticks; 0 while the counter is not to be used */
    int64_t latest;
    uint64_t rate;                /* nanoseconds per tick, in fixed point */
    struct tick_reading measured; /* where the next measurement of the rate begins */
    bool is_steady;               /* the last two measurements agreed */
};

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Lets all clocks use the counter, if the kernel trusts it for its own. Call it before threads read them. */
void tick_clocks_prepare(void);

extern bool tick_counter_is_trusted;

static inline uint64_t tick_counter(void)
{
#ifdef __x86_64__
    return LIKELY(tick_counter_is_trusted) ? __builtin_ia32_rdtsc() : 0;
#else
    return 0;
#endif
}

/* Returns false if the ticks lie outside the span. */
static inline bool tick_clock_advance(struct tick_clock *clock, uint64_t ticks)
{
    uint64_t passed = ticks - clock->anchor.ticks;
    if (UNLIKELY(passed >= clock->span))
        return false;
    clock->latest =
        max_i64(clock->latest, clock->anchor.time + (int64_t)(passed * clock->rate >> TICK_RATE_SHIFT));
    return true;
}

/* Begins a span. The system's clock said `time` somewhere between the two counts. */
void tick_clock_set(struct tick_clock *clock, uint64_t before, int64_t time, uint64_t after);

/* Returns the time, which is never less than the one before. */
static inline int64_t tick_clock_read(struct tick_clock *clock)
{
    uint64_t ticks = tick_counter();
    if (!tick_clock_advance(clock, ticks)) {
        int64_t time = clock_read(CLOCK_MONOTONIC);
        tick_clock_set(clock, ticks, time, tick_counter());
    }
    return clock->latest;
}

#endif
