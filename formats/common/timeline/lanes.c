/* An interval goes to the base lane if it nests there, else to the first extra lane where it does. A tree
 * over the extra lanes finds that lane, and the lanes with calls to close, in logarithmic time. Intervals
 * without an end all close together, so they nest on a lane of their own, as deep as a stream allows. */
#include "formats/common/timeline/lanes.h"

#include "evt/feed.h"

struct frame {
    int64_t end;
    uint32_t region;
    uint32_t held_words; /* its extras for the leave, at the top of `held` */
};

struct lane {
    struct evt_track track;
    ARRAY(struct frame) frames;
    ARRAY(int64_t) held;
};

/* The least and the greatest innermost end among some lanes. That of an empty lane is INT64_MAX. */
struct end_range {
    int64_t least, greatest;
};

struct lanes {
    struct import *import;
    uint32_t location;
    int64_t origin, last_time;
    struct lane base, unended;
    ARRAY(struct lane *) extra;
    struct end_range *tree; /* node n has the children 2n and 2n + 1; lane i is node leaves + i */
    size_t leaves;
    ARRAY(int64_t) awaiting; /* extras for the next interval */
};

enum { MOST_AWAITING_WORDS = 1 << 16, MOST_BUFFERED_LANES = 1 << 14 };

static const struct end_range EMPTY_LANES = {INT64_MAX, INT64_MAX};

static int64_t innermost_end(const struct lane *lane)
{
    return lane->frames.count ? lane->frames.items[lane->frames.count - 1].end : INT64_MAX;
}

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

static void write_extras(struct lane *lane, int64_t time, unsigned side, const int64_t *words, size_t count)
{
    struct extra extra;
    for (size_t i = 0; i < count; i += extra_words(&extra, words + i + 1)) {
        memcpy(&extra, words + i, sizeof extra);
        if (extra.side == side)
            write_extra(&lane->track, time, &extra, words + i + 1);
    }
}

static inline struct frame pop_frame(struct lane *lane, int64_t origin)
{
    struct frame frame = lane->frames.items[--lane->frames.count];
    if (UNLIKELY(frame.held_words)) {
        lane->held.count -= frame.held_words;
        write_extras(lane, frame.end - origin, BEFORE_LEAVE, lane->held.items + lane->held.count,
                     frame.held_words);
    }
    return frame;
}

static inline void leave_until(struct lane *lane, int64_t time, int64_t origin)
{
    while (innermost_end(lane) <= time) {
        struct frame frame = pop_frame(lane, origin);
        evt_leave(&lane->track, frame.end - origin, frame.region);
    }
}

static void enter(struct lane *lane, const struct item *item, size_t size, int64_t end, int64_t origin)
{
    const int64_t *words = (const int64_t *)(item + 1);
    size_t count = (size - sizeof *item) / ITEM_WORD;
    size_t held = item->sides & 1U << BEFORE_LEAVE ? count : 0;
    if (item->sides & 1U << BEFORE_ENTER)
        write_extras(lane, item->start - origin, BEFORE_ENTER, words, count);
    evt_enter(&lane->track, item->start - origin, item->region);
    if (item->sides & 1U << AFTER_ENTER)
        write_extras(lane, item->start - origin, AFTER_ENTER, words, count);
    if (held) {
        array_reserve(&lane->held, lane->held.count + held);
        memcpy(lane->held.items + lane->held.count, words, held * sizeof *words);
        lane->held.count += held;
    }
    array_reserve(&lane->frames, lane->frames.count + 1);
    lane->frames.items[lane->frames.count++] = (struct frame){end, item->region, (uint32_t)held};
}

static void open_extra_track(struct lanes *lanes, struct lane *lane)
{
    evt_track_open(&lane->track, lanes->import->writer,
                   evt_define_lane(lanes->import->trace, lanes->location));
}

static void update_tree(struct lanes *lanes, size_t lane)
{
    struct end_range *tree = lanes->tree;
    size_t node = lanes->leaves + lane;
    tree[node].least = tree[node].greatest = innermost_end(lanes->extra.items[lane]);
    for (node /= 2; node; node /= 2)
        tree[node] = (struct end_range){min_i64(tree[2 * node].least, tree[2 * node + 1].least),
                                        max_i64(tree[2 * node].greatest, tree[2 * node + 1].greatest)};
}

/* A track's buffers take far more memory than its open calls, so only the first lanes keep them. */
static void write_out(struct lanes *lanes, size_t lane)
{
    if (lane >= MOST_BUFFERED_LANES)
        evt_track_rest(&lanes->extra.items[lane]->track);
}

static void grow_tree(struct lanes *lanes)
{
    lanes->leaves = max_size(1, 2 * lanes->leaves);
    lanes->tree = memory_resize(lanes->tree, 2 * lanes->leaves, sizeof *lanes->tree);
    for (size_t node = 0; node < 2 * lanes->leaves; node++)
        lanes->tree[node] = EMPTY_LANES;
    for (size_t lane = 0; lane < lanes->extra.count; lane++)
        update_tree(lanes, lane);
}

static void leave_extra_lanes_until(struct lanes *lanes, int64_t time)
{
    while (lanes->leaves && lanes->tree[1].least <= time) {
        size_t node = 1;
        while (node < lanes->leaves)
            node = 2 * node + (lanes->tree[2 * node].least > time);
        leave_until(lanes->extra.items[node - lanes->leaves], time, lanes->origin);
        update_tree(lanes, node - lanes->leaves);
        write_out(lanes, node - lanes->leaves);
    }
}

static size_t first_lane_that_holds(struct lanes *lanes, int64_t end)
{
    if (!lanes->leaves || lanes->tree[1].greatest < end)
        grow_tree(lanes);
    size_t node = 1;
    while (node < lanes->leaves)
        node = 2 * node + (lanes->tree[2 * node].greatest < end);
    if (node - lanes->leaves == lanes->extra.count) {
        struct lane *lane = memory_zeroed(1, sizeof *lane);
        open_extra_track(lanes, lane);
        *array_push(&lanes->extra) = lane;
    }
    return node - lanes->leaves;
}

struct lanes *lanes_open(struct import *import, uint32_t location, int64_t origin, int64_t last_time)
{
    struct lanes *lanes = memory_zeroed(1, sizeof *lanes);
    *lanes = (struct lanes){.import = import, .location = location, .origin = origin, .last_time = last_time};
    evt_track_open(&lanes->base.track, import->writer, location);
    return lanes;
}

static void close_lane(const struct lanes *lanes, struct lane *lane)
{
    leave_until(lane, lanes->last_time, lanes->origin);
    evt_track_close(&lane->track);
    array_free(&lane->frames);
    array_free(&lane->held);
}

static void close_unended(struct lanes *lanes)
{
    struct lane *lane = &lanes->unended;
    evt_note(lanes->import->trace, EVT_REPAIRED, "intervals without an end", lane->frames.count);
    while (lane->frames.count) {
        struct frame frame = pop_frame(lane, lanes->origin);
        evt_add(&lane->track, frame.end - lanes->origin, EVT_CUT, frame.region)->cut =
            (struct evt_cut){.reason = EVT_CUT_UNCLOSED, .repairs = 1};
    }
    close_lane(lanes, lane);
}

/* Returns the lane that took it. */
static struct lane *add_interval(struct lanes *lanes, const struct item *item, size_t size)
{
    int64_t end = -item->negated_end;
    if (UNLIKELY(end == TIMELINE_NO_END)) {
        if (lanes->unended.frames.count == FEED_MAX_DEPTH)
            close_unended(lanes);
        if (!lanes->unended.frames.count)
            open_extra_track(lanes, &lanes->unended);
        enter(&lanes->unended, item, size, lanes->last_time, lanes->origin);
        return &lanes->unended;
    }
    if (LIKELY(end <= innermost_end(&lanes->base))) {
        enter(&lanes->base, item, size, end, lanes->origin);
        return &lanes->base;
    }
    leave_extra_lanes_until(lanes, item->start);
    size_t lane = first_lane_that_holds(lanes, end);
    enter(lanes->extra.items[lane], item, size, end, lanes->origin);
    update_tree(lanes, lane);
    write_out(lanes, lane);
    return lanes->extra.items[lane];
}

static void write_awaiting(struct lanes *lanes, struct lane *lane, int64_t time)
{
    write_extras(lane, time - lanes->origin, ITEM_OWN, lanes->awaiting.items, lanes->awaiting.count);
    lanes->awaiting.count = 0;
}

static bool is_link(const struct item *item)
{
    return item->negated_end == ITEM_POINT && ((const struct extra *)(item + 1))->kind == EVT_LINK;
}

void lanes_add(struct lanes *lanes, const struct item *item, size_t size)
{
    size_t words = (size - sizeof *item) / ITEM_WORD;
    leave_until(&lanes->base, item->start - is_link(item), lanes->origin);
    if (item->negated_end == ITEM_POINT) {
        write_extras(&lanes->base, item->start - lanes->origin, ITEM_OWN, (const int64_t *)(item + 1), words);
    } else if (UNLIKELY(item->negated_end == ITEM_AWAITING)) {
        array_reserve(&lanes->awaiting, lanes->awaiting.count + words);
        memcpy(lanes->awaiting.items + lanes->awaiting.count, item + 1, words * ITEM_WORD);
        lanes->awaiting.count += words;
        if (lanes->awaiting.count > MOST_AWAITING_WORDS)
            write_awaiting(lanes, &lanes->base, item->start);
    } else {
        struct lane *lane = add_interval(lanes, item, size);
        if (UNLIKELY(lanes->awaiting.count))
            write_awaiting(lanes, lane, item->start);
    }
}

void lanes_close(struct lanes *lanes)
{
    if (!lanes)
        return;
    leave_until(&lanes->base, lanes->last_time, lanes->origin);
    write_awaiting(lanes, &lanes->base, lanes->last_time);
    array_free(&lanes->awaiting);
    close_lane(lanes, &lanes->base);
    close_unended(lanes);
    for (size_t i = 0; i < lanes->extra.count; i++) {
        close_lane(lanes, lanes->extra.items[i]);
        free(lanes->extra.items[i]);
    }
    array_free(&lanes->extra);
    free(lanes->tree);
    free(lanes);
}
