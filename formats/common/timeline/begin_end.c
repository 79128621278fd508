/* Boundaries are sorted by stack and time, so only one stack is open while they are joined. A stored boundary
 * is followed by its attributes, each as three varints and then its text, if it has one. An attachment is
 * stored as an attribute of a special type. Begins that never end make a stack as deep as the trace is long,
 * so the bottom of a deep stack is buried in a scratch file, a layer at a time. */
#include "formats/common/timeline/begin_end.h"

#include "formats/common/timeline/backlog.h"
#include "spill/sorter.h"
#include "spill/spill.h"

enum { KEY_WORDS = 2, FEWEST_IN_MEMORY = 64, LAYER_DEPTH = 2048, ATTACHMENT_TYPE = EVT_JSON + 1 };

struct interval {
    struct boundary begin;
    int64_t end;
    struct bytes attributes;
    /* The timeline takes the first of two equal intervals for the parent, so a child that begins with its
     * parent waits here until the parent has ended. */
    struct interval *first_child;
};

struct joiner {
    struct timeline *timeline;
    ARRAY(struct interval *) open;
    ARRAY(struct interval *) spare;
    ARRAY(struct attachment) attachments; /* of the interval that is being written */
    uint64_t lone_ends;
    struct spill buried;
    ARRAY(struct spill_extent) layers; /* of LAYER_DEPTH open intervals each, outermost first */
    struct bytes layer;                /* the one that is being buried or dug up */
};

/* The boundaries of a thread that come in order wait in a backlog. Each is an item without a length, whose
 * slot is the number of its stack. The extras of a begin start with this head, and so do those of an end that
 * has a name or attributes. */
struct backlog_head {
    uint32_t slot;
    uint32_t size; /* of its name, if it has one, and its attributes */
};

struct boundaries {
    struct backlog *in_order;
    struct sorter *others;
    struct bytes extras;
};

struct boundaries *boundaries_new(void)
{
    struct boundaries *boundaries = memory_zeroed(1, sizeof *boundaries);
    boundaries->in_order = backlog_new();
    boundaries->others = sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY);
    return boundaries;
}

void boundaries_free(struct boundaries *boundaries)
{
    if (!boundaries)
        return;
    backlog_free(boundaries->in_order);
    sorter_free(boundaries->others);
    array_free(&boundaries->extras);
    free(boundaries);
}

bool boundaries_ok(const struct boundaries *boundaries, struct fault *fault)
{
    return backlog_ok(boundaries->in_order, fault) && sorter_ok(boundaries->others, fault);
}

static size_t text_size(const struct attribute *attribute)
{
    return evt_is_number(attribute->value) ? 0 : (size_t)attribute->value.bits;
}

static void pack(struct bytes *packed, const struct attribute *attribute)
{
    uint8_t *to = bytes_room(packed, (size_t)3 * VARINT_MAX_SIZE);
    to = store_varint(store_varint(to, attribute->name), (uint64_t)attribute->value.type);
    bytes_end_at(packed, store_varint(to, (uint64_t)attribute->value.bits));
    bytes_add(packed, attribute->text, text_size(attribute));
}

static struct attribute unpack(struct cursor *packed)
{
    struct attribute attribute = {.name = (uint32_t)cursor_varint(packed)};
    attribute.value.type = (int64_t)cursor_varint(packed);
    attribute.value.bits = (int64_t)cursor_varint(packed);
    attribute.text = (const char *)cursor_take(packed, text_size(&attribute)).at;
    return attribute;
}

void boundaries_add(struct boundaries *boundaries, const struct boundary *boundary,
                    const struct belongings *belongings)
{
    struct bytes *extras = &boundaries->extras;
    array_reserve(extras, sizeof(struct backlog_head));
    extras->count = sizeof(struct backlog_head);
    if (boundary->name)
        bytes_add(extras, &boundary->name, sizeof boundary->name);
    size_t attributes_start = extras->count;
    for (size_t i = 0; i < belongings->attribute_count; i++)
        pack(extras, &belongings->attributes[i]);
    for (size_t i = 0; i < belongings->attachment_count; i++)
        pack(extras, &(struct attribute){0,
                                         {ATTACHMENT_TYPE, sizeof(struct attachment)},
                                         (const char *)&belongings->attachments[i]});
    store_le64(bytes_room(extras, ITEM_WORD), 0); /* the padding goes to the scratch file too */

    struct backlog_head head = {boundary->slot, (uint32_t)(extras->count - sizeof head)};
    memcpy(extras->items, &head, sizeof head);
    struct item item = {~boundary->stack, boundary->time, -boundary->time, boundary->region + 1,
                        .sides = boundary->name != 0};
    size_t words = item.region || head.size ? item_words(extras->count) : 0;
    if (boundary->stack < 0 &&
        backlog_add_in_order(boundaries->in_order, &item, (const int64_t *)(void *)extras->items, words))
        return;
    struct boundary *stored =
        sorter_add(boundaries->others, sizeof *stored + extras->count - attributes_start);
    *stored = *boundary;
    stored->stack = item.slot;
    memcpy(stored + 1, extras->items + attributes_start, extras->count - attributes_start);
}

/* The next boundary of the backlog or of the others. Its stack's number has its bits inverted. */
struct next_boundary {
    enum step step;
    struct boundary boundary;
    struct cursor attributes;
};

static inline void take_in_order(struct backlog *backlog, struct next_boundary *next, struct fault *fault)
{
    const void *stored;
    size_t size;
    if ((next->step = backlog_next(backlog, &stored, &size, fault)) != STEP_ITEM)
        return;
    const struct item *item = stored;
    struct backlog_head head = {0};
    if (item_extra_words(size))
        memcpy(&head, item_extras(item), sizeof head);
    next->boundary = (struct boundary){item->slot, item->start, 0, head.slot, item->region - 1};
    const uint8_t *start = head.size ? (const uint8_t *)(item_extras(item) + 1) : stored;
    if (item->sides)
        memcpy(&next->boundary.name, start, sizeof next->boundary.name);
    next->attributes.at = start + item->sides * sizeof next->boundary.name;
    next->attributes.end = start + head.size;
}

static void take_other(struct sorter *others, struct next_boundary *next, struct fault *fault)
{
    const void *stored;
    size_t size;
    if ((next->step = sorter_next(others, &stored, &size, fault)) != STEP_ITEM)
        return;
    const struct boundary *boundary = stored;
    next->boundary = *boundary;
    next->attributes = cursor_over(boundary + 1, size - sizeof *boundary);
}

/* On a tie the backlog's boundary was added first, because all that the backlog took after the other one has
 * a later time. */
static bool comes_first(const struct next_boundary *other, const struct next_boundary *in_order)
{
    if (other->step != STEP_ITEM || in_order->step != STEP_ITEM)
        return other->step == STEP_FAILED || in_order->step == STEP_END;
    const struct boundary *a = &other->boundary, *b = &in_order->boundary;
    return a->stack != b->stack ? a->stack < b->stack : a->time < b->time;
}

/* Attachments come last, since an attribute after one would belong to it. */
static void write_interval(struct joiner *joiner, const struct interval *interval)
{
    timeline_interval(joiner->timeline, interval->begin.slot, interval->begin.time, interval->end,
                      interval->begin.region);
    joiner->attachments.count = 0;
    for (struct cursor packed = cursor_over(interval->attributes.items, interval->attributes.count);
         cursor_left(&packed);) {
        struct attribute attribute = unpack(&packed);
        if (attribute.value.type == ATTACHMENT_TYPE)
            memcpy(array_push(&joiner->attachments), attribute.text, sizeof(struct attachment));
        else
            timeline_attribute(joiner->timeline, &attribute);
    }
    for (size_t i = 0; i < joiner->attachments.count; i++)
        timeline_attachment(joiner->timeline, &joiner->attachments.items[i]);
}

static void write_with_children(struct joiner *joiner, struct interval *interval)
{
    for (; interval; interval = interval->first_child) {
        write_interval(joiner, interval);
        *array_push(&joiner->spare) = interval;
    }
}

static struct interval *new_interval(struct joiner *joiner, const struct boundary *begin, int64_t end,
                                     const void *attributes, size_t size)
{
    struct interval *interval =
        joiner->spare.count ? joiner->spare.items[--joiner->spare.count] : memory_zeroed(1, sizeof *interval);
    *interval = (struct interval){.begin = *begin, .end = end, .attributes = interval->attributes};
    interval->attributes.count = 0;
    bytes_add(&interval->attributes, attributes, size);
    return interval;
}

static void drop_outermost(struct joiner *joiner, size_t count)
{
    joiner->open.count -= count;
    if (joiner->open.count)
        memmove(joiner->open.items, joiner->open.items + count,
                joiner->open.count * sizeof(struct interval *));
}

/* Each interval is stored as it is, and its attributes after it. */
static bool bury_layer(struct joiner *joiner, struct fault *fault)
{
    joiner->layer.count = 0;
    for (size_t i = 0; i < LAYER_DEPTH; i++)
        for (struct interval *each = joiner->open.items[i]; each; each = each->first_child) {
            bytes_add(&joiner->layer, each, sizeof *each);
            bytes_add(&joiner->layer, each->attributes.items, each->attributes.count);
            *array_push(&joiner->spare) = each;
        }
    drop_outermost(joiner, LAYER_DEPTH);
    if (!spill_open(&joiner->buried, fault))
        return false;
    *array_push(&joiner->layers) = spill_add(&joiner->buried, joiner->layer.items, joiner->layer.count);
    return spill_flush(&joiner->buried, fault);
}

/* Puts a layer's intervals under the open ones. */
static bool dig_up(struct joiner *joiner, struct spill_extent layer, struct fault *fault)
{
    joiner->layer.count = 0;
    if (!spill_read(&joiner->buried, layer, bytes_room(&joiner->layer, layer.size), fault))
        return false;
    array_extend(&joiner->open, joiner->open.count + LAYER_DEPTH);
    memmove(joiner->open.items + LAYER_DEPTH, joiner->open.items,
            (joiner->open.count - LAYER_DEPTH) * sizeof(struct interval *));
    const uint8_t *at = joiner->layer.items;
    for (size_t i = 0; i < LAYER_DEPTH; i++) {
        struct interval **slot = &joiner->open.items[i];
        struct interval stored;
        do {
            memcpy(&stored, at, sizeof stored);
            *slot =
                new_interval(joiner, &stored.begin, stored.end, at + sizeof stored, stored.attributes.count);
            at += sizeof stored + stored.attributes.count;
            slot = &(*slot)->first_child;
        } while (stored.first_child);
    }
    return true;
}

static bool open_interval(struct joiner *joiner, const struct boundary *boundary,
                          const struct cursor *attributes, struct fault *fault)
{
    struct interval *interval =
        new_interval(joiner, boundary, TIMELINE_NO_END, attributes->at, cursor_left(attributes));
    *array_push(&joiner->open) = interval;
    return joiner->open.count < 2 * (size_t)LAYER_DEPTH || bury_layer(joiner, fault);
}

/* Returns the depth of the begin that an end belongs to, counted from 1, or 0 if there is none. */
static size_t find_begin(const struct joiner *joiner, const struct boundary *end)
{
    for (size_t depth = joiner->open.count; depth; depth--)
        if (!end->name || end->name == joiner->open.items[depth - 1]->begin.name)
            return depth;
    return 0;
}

static void close_interval(struct joiner *joiner, const struct boundary *boundary,
                           const struct cursor *attributes)
{
    size_t depth = find_begin(joiner, boundary);
    if (!depth) {
        joiner->lone_ends++;
        return;
    }
    struct interval **open = joiner->open.items;
    struct interval *interval = open[depth - 1];
    struct interval *parent = depth > 1 ? open[depth - 2] : NULL;
    for (; depth < joiner->open.count; depth++)
        open[depth - 1] = open[depth];
    joiner->open.count--;
    interval->end = boundary->time;
    bytes_add(&interval->attributes, attributes->at, cursor_left(attributes));
    if (parent && !parent->first_child && parent->begin.time == interval->begin.time &&
        interval->end > interval->begin.time)
        parent->first_child = interval;
    else
        write_with_children(joiner, interval);
}

static void write_outermost(struct joiner *joiner, size_t count)
{
    for (size_t i = 0; i < count; i++)
        write_with_children(joiner, joiner->open.items[i]);
    drop_outermost(joiner, count);
}

static bool end_stack(struct joiner *joiner, struct fault *fault)
{
    for (size_t i = 0; i < joiner->layers.count; i++) {
        if (!dig_up(joiner, joiner->layers.items[i], fault))
            return false;
        write_outermost(joiner, LAYER_DEPTH);
    }
    joiner->layers.count = 0;
    write_outermost(joiner, joiner->open.count);
    return true;
}

static bool take_boundary(struct joiner *joiner, const struct boundary *boundary,
                          const struct cursor *attributes, struct fault *fault)
{
    if (joiner->open.count && joiner->open.items[0]->begin.stack != boundary->stack &&
        !end_stack(joiner, fault))
        return false;
    if (boundary->region != EVT_NONE)
        return open_interval(joiner, boundary, attributes, fault);
    close_interval(joiner, boundary, attributes);
    return joiner->open.count > FEWEST_IN_MEMORY || !joiner->layers.count ||
           dig_up(joiner, joiner->layers.items[--joiner->layers.count], fault);
}

static void joiner_free(struct joiner *joiner)
{
    /* Intervals are still open only after a failure. Writing them moves them to the spare ones, which are
     * freed next. */
    write_outermost(joiner, joiner->open.count);
    for (size_t i = 0; i < joiner->spare.count; i++) {
        array_free(&joiner->spare.items[i]->attributes);
        free(joiner->spare.items[i]);
    }
    array_free(&joiner->spare);
    array_free(&joiner->open);
    array_free(&joiner->attachments);
    array_free(&joiner->layers);
    array_free(&joiner->layer);
    spill_close(&joiner->buried);
}

bool boundaries_join(struct boundaries *boundaries, struct timeline *timeline, uint64_t *lone_ends,
                     struct fault *fault)
{
    struct joiner joiner = {.timeline = timeline};
    struct next_boundary in_order, other, *next;
    take_in_order(boundaries->in_order, &in_order, fault);
    take_other(boundaries->others, &other, fault);
    while ((next = comes_first(&other, &in_order) ? &other : &in_order)->step == STEP_ITEM &&
           take_boundary(&joiner, &next->boundary, &next->attributes, fault)) {
        if (next == &other)
            take_other(boundaries->others, next, fault);
        else
            take_in_order(boundaries->in_order, next, fault);
    }
    bool done = next->step == STEP_END && end_stack(&joiner, fault);
    *lone_ends = joiner.lone_ends;
    joiner_free(&joiner);
    return done;
}
