/* When an interval ends while later ones are open, those are cut and then resumed after it. That is always
 * exact, but it puts the pieces of one call at two places in the call tree. So wherever it changes no
 * exclusive time, a call stays in one piece that ends a little early or late, and its cut record says when it
 * really ended. */
#include "formats/common/timeline/nesting.h"

#include "evt/feed.h"

enum {
    ROUNDING_NS = 1000, /* many sources count whole microseconds */

    /* Resuming every interval at every end would take quadratic time where very many overlap. */
    MOST_RESUMED_IN_VAIN = 8,
    MOST_RESUMED_REPEATEDLY = 256,
};

static size_t extra_words(const struct extra *extra, const int64_t *body)
{
    if (extra->kind != EVT_ATTRIBUTE)
        return 1 + (size_t)evt_kinds[extra->kind].field_count;
    return extra->value_type < EVT_TEXT ? 2 : 2 + item_words((size_t)body[0]);
}

static void write_extra(struct evt_track *track, int64_t time, const struct extra *extra, const int64_t *body)
{
    if (!evt_has_fields(extra->kind))
        evt_add_bare(track, time, extra->kind, extra->subject);
    else if (extra->kind != EVT_ATTRIBUTE)
        memcpy(evt_add(track, time, extra->kind, extra->subject), body,
               evt_kinds[extra->kind].field_count * sizeof *body);
    else if (extra->value_type < EVT_TEXT)
        evt_add_number(track, extra->subject, (struct evt_value){extra->value_type, body[0]});
    else
        evt_add_text(track, extra->subject, extra->value_type, (const char *)(body + 1), (size_t)body[0]);
}

void nesting_write_extras(struct nesting *nesting, int64_t time, unsigned side, const int64_t *words,
                          size_t count)
{
    struct extra extra;
    for (size_t i = 0; i < count; i += extra_words(&extra, words + i + 1)) {
        memcpy(&extra, words + i, sizeof extra);
        if (extra.side == side)
            write_extra(nesting->track, time - nesting->origin, &extra, words + i + 1);
    }
}

static inline void write_side(struct nesting *nesting, int64_t time, enum timeline_side side,
                              const struct item *item, size_t size)
{
    if (item->sides & 1U << side)
        nesting_write_extras(nesting, time, side, item_extras(item), item_extra_words(size));
}

/* The stack must have room. */
static inline void push(struct nesting *nesting, struct open_interval interval)
{
    interval.first_leave_time = min_i64(interval.leave_time, nesting_next_leave(nesting));
    nesting->open.items[nesting->open.count++] = interval;
}

static void write_cut(struct nesting *nesting, int64_t time, uint32_t region, struct evt_cut cut)
{
    evt_add(nesting->track, time - nesting->origin, EVT_CUT, region)->cut = cut;
}

/* Ends the innermost interval for good. */
static inline void leave(struct nesting *nesting, int64_t time)
{
    const struct open_interval *interval = &nesting->open.items[--nesting->open.count];
    if (UNLIKELY(interval->item != NULL)) {
        write_side(nesting, time, BEFORE_LEAVE, interval->item, interval->item_size);
        free(interval->item);
    }
    if (UNLIKELY(interval->lacks_end))
        write_cut(nesting, time, interval->region,
                  (struct evt_cut){.reason = EVT_CUT_UNCLOSED, .repairs = 1});
    else if (UNLIKELY(interval->end != time))
        write_cut(nesting, time, interval->region,
                  (struct evt_cut){.reason = EVT_CUT_CROSSED, .remaining = interval->end - time});
    else
        evt_leave(nesting->track, time - nesting->origin, interval->region);
}

void nesting_enter(struct nesting *nesting, const struct item *item, size_t size)
{
    struct open_interval interval = {.start = item->start, .end = item_end(item), .region = item->region};
    const struct open_interval *parent = nesting_innermost(nesting);
    if (UNLIKELY(interval.end == TIMELINE_NO_END)) {
        interval.lacks_end = true;
        interval.end = parent ? parent->end : TIMELINE_NO_END;
    }
    if (UNLIKELY(nesting->open.count >= FEED_MAX_DEPTH) && parent && parent->lacks_end)
        leave(nesting, item->start);
    interval.leave_time = interval.end;
    if (item->sides & 1U << BEFORE_LEAVE) {
        interval.item = memcpy(memory_resize(NULL, 1, size), item, size);
        interval.item_size = (uint32_t)size;
    }
    write_side(nesting, item->start, BEFORE_ENTER, item, size);
    evt_enter(nesting->track, item->start - nesting->origin, item->region);
    write_side(nesting, item->start, AFTER_ENTER, item, size);
    array_reserve(&nesting->open, nesting->open.count + 1);
    push(nesting, interval);
}

/* Returns whether an item follows the open interval instead of being called by it. If the two overlap by more
 * than rounding explains, the open interval gives way only if it is the shorter one and loses no child by
 * doing so. An annotation that begins inside one short frame of an interpreter and ends inside another
 * therefore keeps its own start and end. */
static bool succeeds(const struct item *item, const struct open_interval *open, int64_t next_start)
{
    if (open->end >= item_end(item))
        return false;
    int64_t overlap = open->end - item->start, overhang = item_end(item) - open->end;
    bool is_longer = overhang > item->start - open->start;
    return overhang >= overlap && (overlap <= ROUNDING_NS || (is_longer && next_start >= open->end));
}

void nesting_enter_crossing(struct nesting *nesting, const struct item *item, size_t size, int64_t next_start)
{
    while (nesting->open.count && succeeds(item, nesting_innermost(nesting), next_start))
        leave(nesting, item->start);
    nesting_enter(nesting, item, size);
}

/* Call this after changing the leave times from `depth` inwards. */
static void find_first_leave_times(struct nesting *nesting, size_t depth)
{
    size_t count = nesting->open.count;
    for (nesting->open.count = depth; nesting->open.count < count;)
        push(nesting, nesting->open.items[nesting->open.count]);
}

/* Keeps all open intervals open until `time` at least. */
static void postpone_leaves(struct nesting *nesting, int64_t time)
{
    for (size_t i = 0; i < nesting->open.count; i++)
        nesting->open.items[i].leave_time = max_i64(nesting->open.items[i].leave_time, time);
    find_first_leave_times(nesting, 0);
}

/* Ends the interval at `depth` at `time`, with all inside it that end then. The others go on after it. */
static void cut_and_resume(struct nesting *nesting, size_t depth, int64_t time)
{
    struct open_interval *open = nesting->open.items;
    size_t count = nesting->open.count, first_resumed = count;
    bool is_crowded = count - depth > MOST_RESUMED_IN_VAIN;
    int64_t covered_until = time; /* An interval that ends before this time has no exclusive time left. */
    while (nesting->open.count > depth) {
        const struct open_interval *interval = nesting_innermost(nesting);
        if (interval->leave_time <= time || (is_crowded && interval->leave_time < covered_until)) {
            leave(nesting, time);
            continue;
        }
        write_cut(nesting, time, interval->region, (struct evt_cut){.reason = EVT_CUT_CROSSED});
        covered_until = max_i64(covered_until, interval->leave_time);
        open[--first_resumed] = open[--nesting->open.count];
    }
    if (count - first_resumed > MOST_RESUMED_REPEATEDLY)
        postpone_leaves(nesting, covered_until);
    for (size_t i = first_resumed; i < count; i++) {
        evt_add(nesting->track, time - nesting->origin, EVT_RESUME, open[i].region)->resume.elapsed =
            time - open[i].start;
        push(nesting, open[i]);
    }
}

/* Handles the case in which the next interval to end is not the innermost. No interval begins before
 * `quiet_until`. */
static void leave_outer(struct nesting *nesting, int64_t quiet_until)
{
    int64_t time = nesting_next_leave(nesting), last_leave = time;
    struct open_interval *open = nesting->open.items;
    size_t depth = nesting->open.count;
    while (depth && open[depth - 1].first_leave_time == time)
        last_leave = max_i64(last_leave, open[--depth].leave_time);
    if (last_leave > quiet_until || last_leave - time > ROUNDING_NS) {
        cut_and_resume(nesting, depth, time);
        return;
    }
    /* A child outlasts its parent by rounding, so the parent waits for it. */
    for (size_t i = nesting->open.count - 1; i > depth; i--)
        open[i - 1].leave_time = max_i64(open[i - 1].leave_time, open[i].leave_time);
    find_first_leave_times(nesting, depth);
}

void nesting_leave_until(struct nesting *nesting, int64_t time)
{
    for (int64_t next; (next = nesting_next_leave(nesting)) <= time;) {
        if (LIKELY(nesting_innermost(nesting)->leave_time == next))
            leave(nesting, next);
        else
            leave_outer(nesting, time);
    }
}

void nesting_close(struct nesting *nesting, int64_t last_time)
{
    nesting_leave_until(nesting, last_time);
    while (nesting->open.count)
        leave(nesting, last_time);
    array_free(&nesting->open);
}
