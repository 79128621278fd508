/* Boundaries are sorted by stack and time, so only one stack is open while joining. In the sorter, a boundary
 * is followed by its attributes: three varints each, and the text if there is one. An attachment is stored as
 * a text of a type of its own. Begins that never end make a stack as deep as the trace is long, so the bottom
 * of a deep one is buried in a scratch file. */
#include "formats/common/timeline/begin_end.h"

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

struct sorter *boundaries_new(void)
{
    return sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY);
}

static size_t text_size(const struct attribute *attribute)
{
    return evt_is_number(attribute->value) ? 0 : (size_t)attribute->value.bits;
}

static size_t varint_size(uint64_t value)
{
    uint8_t varint[VARINT_MAX_SIZE];
    return (size_t)(store_varint(varint, value) - varint);
}

static size_t packed_size(const struct attribute *attribute)
{
    return varint_size(attribute->name) + varint_size((uint64_t)attribute->value.type) +
           varint_size((uint64_t)attribute->value.bits) + text_size(attribute);
}

static uint8_t *pack(uint8_t *to, const struct attribute *attribute)
{
    to = store_varint(store_varint(to, attribute->name), (uint64_t)attribute->value.type);
    to = store_varint(to, (uint64_t)attribute->value.bits);
    return text_size(attribute) ? mempcpy(to, attribute->text, text_size(attribute)) : to;
}

static struct attribute unpack(struct cursor *packed)
{
    struct attribute attribute = {.name = (uint32_t)cursor_varint(packed)};
    attribute.value.type = (int64_t)cursor_varint(packed);
    attribute.value.bits = (int64_t)cursor_varint(packed);
    attribute.text = (const char *)cursor_take(packed, text_size(&attribute)).at;
    return attribute;
}

void boundaries_add(struct sorter *boundaries, const struct boundary *boundary, struct belongings belongings)
{
    struct attribute attached = {.value = {ATTACHMENT_TYPE, sizeof(struct attachment)}};
    size_t size = sizeof *boundary + belongings.attachment_count * packed_size(&attached);
    for (size_t i = 0; i < belongings.attribute_count; i++)
        size += packed_size(&belongings.attributes[i]);
    struct boundary *item = sorter_add(boundaries, size);
    *item = *boundary;
    uint8_t *to = (uint8_t *)(item + 1);
    for (size_t i = 0; i < belongings.attribute_count; i++)
        to = pack(to, &belongings.attributes[i]);
    for (size_t i = 0; i < belongings.attachment_count; i++) {
        attached.text = (const char *)&belongings.attachments[i];
        to = pack(to, &attached);
    }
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

static bool open_interval(struct joiner *joiner, const struct boundary *boundary, size_t size,
                          struct fault *fault)
{
    struct interval *interval =
        new_interval(joiner, boundary, TIMELINE_NO_END, boundary + 1, size - sizeof *boundary);
    *array_push(&joiner->open) = interval;
    return joiner->open.count < 2 * (size_t)LAYER_DEPTH || bury_layer(joiner, fault);
}

/* The depth of the begin that an end belongs to, from 1; 0 if there is none. */
static size_t find_begin(const struct joiner *joiner, const struct boundary *end)
{
    for (size_t depth = joiner->open.count; depth; depth--)
        if (!end->name || end->name == joiner->open.items[depth - 1]->begin.name)
            return depth;
    return 0;
}

static void close_interval(struct joiner *joiner, const struct boundary *boundary, size_t size)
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
    bytes_add(&interval->attributes, boundary + 1, size - sizeof *boundary);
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

static bool take_boundary(struct joiner *joiner, const struct boundary *boundary, size_t size,
                          struct fault *fault)
{
    if (joiner->open.count && joiner->open.items[0]->begin.stack != boundary->stack &&
        !end_stack(joiner, fault))
        return false;
    if (boundary->region != EVT_NONE)
        return open_interval(joiner, boundary, size, fault);
    close_interval(joiner, boundary, size);
    return joiner->open.count > FEWEST_IN_MEMORY || !joiner->layers.count ||
           dig_up(joiner, joiner->layers.items[--joiner->layers.count], fault);
}

static void joiner_free(struct joiner *joiner)
{
    write_outermost(joiner, joiner->open.count); /* after a failure; it makes them spare */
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

bool boundaries_join(struct sorter *boundaries, struct timeline *timeline, uint64_t *lone_ends,
                     struct fault *fault)
{
    struct joiner joiner = {.timeline = timeline};
    const void *item;
    size_t size;
    enum step step;
    while ((step = sorter_next(boundaries, &item, &size, fault)) == STEP_ITEM &&
           take_boundary(&joiner, item, size, fault))
        continue;
    bool done = step == STEP_END && end_stack(&joiner, fault);
    *lone_ends = joiner.lone_ends;
    joiner_free(&joiner);
    return done;
}
