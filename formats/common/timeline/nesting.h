/* Writes the intervals of one location or lane as nested calls, so that each moment lies in the open interval
 * that began last. evt(5) says how intervals that overlap without nesting are stored. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_NESTING_H
#define EVT_FORMATS_COMMON_TIMELINE_NESTING_H

#include "formats/common/timeline/timeline_item.h"

struct open_interval {
    int64_t start, end;       /* the end is TIMELINE_NO_END for one that closes with its location */
    int64_t leave_time;       /* the end, unless the interval has to wait for those inside it */
    int64_t first_leave_time; /* the earliest of this interval and all around it */
    struct item *item;        /* a copy, kept only if it has records for the leave */
    uint32_t item_size;
    uint32_t region;
    bool lacks_end; /* the source gave none */
};

struct nesting {
    struct evt_track *track;
    int64_t origin;                   /* is subtracted from all times */
    ARRAY(struct open_interval) open; /* outermost first */
};

/* This function and the next take the intervals in the order of their starts. Call nesting_leave_until with
 * each start first. */
void nesting_enter(struct nesting *nesting, const struct item *item, size_t size);

/* Enters an interval that outlasts the innermost open one. If it merely begins a little too early to follow
 * that one, it is made to follow it. `next_start` is the start of the item after it. */
void nesting_enter_crossing(struct nesting *nesting, const struct item *item, size_t size,
                            int64_t next_start);

/* Ends the intervals that end at or before `time`. */
void nesting_leave_until(struct nesting *nesting, int64_t time);

/* Writes the records of an item that belong to one side of it, at a time of the source. */
void nesting_write_extras(struct nesting *nesting, int64_t time, unsigned side, const int64_t *words,
                          size_t count);

/* Ends all intervals, those without an end at `last_time`, and frees the stack. */
void nesting_close(struct nesting *nesting, int64_t last_time);

static inline struct open_interval *nesting_innermost(const struct nesting *nesting)
{
    return nesting->open.count ? &nesting->open.items[nesting->open.count - 1] : NULL;
}

/* Returns the time at which the next interval ends, or TIMELINE_NO_END if none does. */
static inline int64_t nesting_next_leave(const struct nesting *nesting)
{
    return nesting->open.count ? nesting_innermost(nesting)->first_leave_time : TIMELINE_NO_END;
}

#endif
