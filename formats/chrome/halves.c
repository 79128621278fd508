/* Halves are sorted by stack and time, so only one stack is open while joining. In the sorter, a half is
 * followed by its attributes: three varints each, and the text if there is one. */
#include "formats/chrome/halves.h"

enum { KEY_WORDS = 2, FARTHEST_BEGIN = 64 };

struct interval {
    struct half begin;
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
    uint64_t lone_ends;
};

struct sorter *halves_new(void)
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

void halves_add(struct sorter *halves, const struct half *half, const struct attributes *attributes)
{
    const struct attribute *end = attributes->list.items + attributes->list.count;
    size_t size = sizeof *half;
    for (const struct attribute *each = attributes->list.items; each < end; each++)
        size += varint_size(each->name) + varint_size((uint64_t)each->value.type) +
                varint_size((uint64_t)each->value.bits) + text_size(each);
    struct half *item = sorter_add(halves, size);
    *item = *half;
    uint8_t *to = (uint8_t *)(item + 1);
    for (const struct attribute *each = attributes->list.items; each < end; each++) {
        to = store_varint(store_varint(to, each->name), (uint64_t)each->value.type);
        to = mempcpy(store_varint(to, (uint64_t)each->value.bits), each->text, text_size(each));
    }
}

static void write_interval(struct timeline *timeline, const struct interval *interval)
{
    timeline_interval(timeline, interval->begin.place, interval->begin.time, interval->end,
                      interval->begin.region);
    for (struct cursor packed = cursor_over(interval->attributes.items, interval->attributes.count);
         cursor_left(&packed);) {
        struct attribute attribute = {.name = (uint32_t)cursor_varint(&packed)};
        attribute.value.type = (int64_t)cursor_varint(&packed);
        attribute.value.bits = (int64_t)cursor_varint(&packed);
        attribute.text = (const char *)cursor_take(&packed, text_size(&attribute)).at;
        timeline_attribute(timeline, &attribute);
    }
}

static void write_with_children(struct joiner *joiner, struct interval *interval)
{
    for (; interval; interval = interval->first_child) {
        write_interval(joiner->timeline, interval);
        *array_push(&joiner->spare) = interval;
    }
}

static void open_interval(struct joiner *joiner, const struct half *half, size_t size)
{
    struct interval *interval =
        joiner->spare.count ? joiner->spare.items[--joiner->spare.count] : memory_zeroed(1, sizeof *interval);
    *interval = (struct interval){.begin = *half, .end = TIMELINE_NO_END, .attributes = interval->attributes};
    interval->attributes.count = 0;
    bytes_add(&interval->attributes, half + 1, size - sizeof *half);
    *array_push(&joiner->open) = interval;
}

/* Takes the innermost begin that fits the end off the stack. */
static struct interval *take_begin(struct joiner *joiner, const struct half *end)
{
    for (size_t above = 0; above < min_size(joiner->open.count, FARTHEST_BEGIN); above++) {
        struct interval **slot = &joiner->open.items[joiner->open.count - 1 - above];
        struct interval *interval = *slot;
        if (end->name && end->name != interval->begin.name)
            continue;
        for (size_t i = 0; i < above; i++)
            slot[i] = slot[i + 1];
        joiner->open.count--;
        return interval;
    }
    return NULL;
}

static void close_interval(struct joiner *joiner, const struct half *half, size_t size)
{
    struct interval *interval = take_begin(joiner, half);
    if (!interval) {
        joiner->lone_ends++;
        return;
    }
    interval->end = half->time;
    bytes_add(&interval->attributes, half + 1, size - sizeof *half);
    struct interval *parent = joiner->open.count ? joiner->open.items[joiner->open.count - 1] : NULL;
    if (parent && !parent->first_child && parent->begin.time == interval->begin.time &&
        interval->end > interval->begin.time)
        parent->first_child = interval;
    else
        write_with_children(joiner, interval);
}

static void end_stack(struct joiner *joiner)
{
    for (size_t i = 0; i < joiner->open.count; i++)
        write_with_children(joiner, joiner->open.items[i]);
    joiner->open.count = 0;
}

bool halves_join(struct sorter *halves, struct timeline *timeline, uint64_t *lone_ends, struct fault *fault)
{
    struct joiner joiner = {.timeline = timeline};
    const void *item;
    size_t size;
    enum step step;
    while ((step = sorter_next(halves, &item, &size, fault)) == STEP_ITEM) {
        const struct half *half = item;
        if (joiner.open.count && joiner.open.items[0]->begin.stack != half->stack)
            end_stack(&joiner);
        if (half->region == EVT_NONE)
            close_interval(&joiner, half, size);
        else
            open_interval(&joiner, half, size);
    }
    end_stack(&joiner);
    *lone_ends = joiner.lone_ends;
    for (size_t i = 0; i < joiner.spare.count; i++) {
        array_free(&joiner.spare.items[i]->attributes);
        free(joiner.spare.items[i]);
    }
    array_free(&joiner.spare);
    array_free(&joiner.open);
    return step == STEP_END;
}
