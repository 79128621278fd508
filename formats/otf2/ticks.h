/* Converts timer ticks to nanoseconds, exactly and without a division. */
#ifndef EVT_FORMATS_OTF2_TICKS_H
#define EVT_FORMATS_OTF2_TICKS_H

#include "base/number.h"
#include "evt/record.h"

#define OTF_NANOSECONDS_PER_SECOND UINT64_C(1000000000)
#define OTF_MAX_TICKS_PER_SECOND (UINT64_C(1) << 62)

struct otf_timer {
    uint64_t ticks_per_second, origin;
    uint64_t whole, fraction; /* a tick lasts whole + fraction / 2^64 nanoseconds, and less than 2^-64 more */
    uint64_t first, last;     /* the ticks that can be converted, with room to spare for a clock offset */
};

static inline struct otf_timer otf_timer(uint64_t ticks_per_second, uint64_t origin)
{
    uint128 tick = ((uint128)OTF_NANOSECONDS_PER_SECOND << 64) / ticks_per_second;
    uint128 reach = (uint128)(EVT_TIME_LIMIT / 4 * 3) * ticks_per_second / OTF_NANOSECONDS_PER_SECOND;
    return (struct otf_timer){
        .ticks_per_second = ticks_per_second,
        .origin = origin,
        .whole = (uint64_t)(tick >> 64),
        .fraction = (uint64_t)tick,
        .first = origin > reach ? origin - (uint64_t)reach : 0,
        .last = origin + reach < UINT64_MAX ? origin + (uint64_t)reach : UINT64_MAX,
    };
}

/* The result is rounded down. The estimate is at most 1 too low, which the remainder reveals. The remainder
 * is small, so it is right even if the products overflow. */
static inline int64_t otf_duration(const struct otf_timer *timer, uint64_t ticks)
{
    if (timer->ticks_per_second == OTF_NANOSECONDS_PER_SECOND)
        return (int64_t)ticks;
    uint64_t estimate = ticks * timer->whole + (uint64_t)((uint128)ticks * timer->fraction >> 64);
    uint64_t remainder = ticks * OTF_NANOSECONDS_PER_SECOND - estimate * timer->ticks_per_second;
    return (int64_t)(estimate + (remainder >= timer->ticks_per_second));
}

static inline int64_t otf_time(const struct otf_timer *timer, uint64_t ticks)
{
    if (UNLIKELY(ticks < timer->origin))
        return -otf_duration(timer, timer->origin - ticks);
    return otf_duration(timer, ticks - timer->origin);
}

#endif
