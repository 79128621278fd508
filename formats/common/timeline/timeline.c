/* Each interval or point is put together with what belongs to it, and sorted as one item by slot and time.
 * So only one location is open while writing. Items that come in order wait in the backlog; the stragglers
 * are sorted, and merged with them at the end. */
#include "formats/common/timeline/timeline.h"

#include "formats/common/input/read_ahead.h"
#include "formats/common/timeline/backlog.h"
#include "formats/common/timeline/location_writer.h"
#include "spill/sorter.h"

struct slot_summary {
    int64_t last_time, shift;
    uint64_t reversed; /* intervals that end before they start */
    bool is_used;
};

struct timeline {
    struct import *import;
    struct backlog *backlog;
    struct sorter *stragglers;
    ARRAY(struct slot_summary) slots;
    int64_t start;
    peer_translator *translate_peer; /* may be NULL */
    const void *translation;
    struct bytes translated; /* a copy of the item that is being written */

    /* The item that was added last. It is stored when the next one comes. */
    bool has_item;
    struct item item;
    ARRAY(int64_t) extras;
    uint8_t side; /* the side of the record that attributes now go to */
};

struct timeline *timeline_new(struct import *import)
{
    struct timeline *timeline = memory_zeroed(1, sizeof *timeline);
    timeline->import = import;
    timeline->backlog = backlog_new();
    timeline->stragglers = sorter_new(ITEM_KEY_WORDS, SORTER_USUAL_MEMORY);
    timeline->start = INT64_MAX;
    return timeline;
}

static void add_straggler(struct timeline *timeline)
{
    size_t extras_size = timeline->extras.count * ITEM_WORD;
    struct item *item = sorter_add(timeline->stragglers, sizeof *item + extras_size);
    *item = timeline->item;
    if (extras_size)
        memcpy(item + 1, timeline->extras.items, extras_size);
}

static void store_item(struct timeline *timeline)
{
    if (timeline->has_item && !backlog_add_in_order(timeline->backlog, &timeline->item,
                                                    timeline->extras.items, timeline->extras.count))
        add_straggler(timeline);
    timeline->has_item = false;
    timeline->extras.count = 0;
}

static void start_item(struct timeline *timeline, const struct item *item, int64_t last_time)
{
    store_item(timeline);
    timeline->has_item = true;
    timeline->item = *item;
    timeline->side = ITEM_OWN;
    timeline->start = min_i64(timeline->start, item->start);
    struct slot_summary *slot = array_at(&timeline->slots, item->slot);
    slot->last_time = slot->is_used ? max_i64(slot->last_time, last_time) : last_time;
    slot->is_used = true;
}

/* Returns the extra's body, zeroed, with room for any kind's fields. */
static int64_t *add_extra(struct timeline *timeline, struct extra extra, size_t body_words)
{
    array_reserve(&timeline->extras, timeline->extras.count + 1 + body_words + EVT_MAX_FIELDS);
    int64_t *words = timeline->extras.items + timeline->extras.count;
    extra.side = timeline->side;
    memcpy(words, &extra, sizeof extra);
    memset(words + 1, 0, sizeof(union evt_fields));
    timeline->extras.count += 1 + body_words;
    timeline->item.sides |= 1U << timeline->side;
    return words + 1;
}

void timeline_interval(struct timeline *timeline, uint32_t slot, int64_t start, int64_t end, uint32_t region)
{
    if (UNLIKELY(end < start)) {
        array_at(&timeline->slots, slot)->reversed++;
        end = start;
    }
    struct item item = {.slot = slot, .start = start, .negated_end = -end, .region = region};
    start_item(timeline, &item, end == TIMELINE_NO_END ? start : end);
}

union evt_fields *timeline_point(struct timeline *timeline, uint32_t slot, int64_t time, enum evt_kind kind,
                                 uint32_t subject)
{
    start_item(timeline, &(struct item){.slot = slot, .start = time, .negated_end = ITEM_POINT}, time);
    return timeline_attach(timeline, (enum timeline_side)ITEM_OWN, kind, subject);
}

union evt_fields *timeline_point_in_next(struct timeline *timeline, uint32_t slot, int64_t time,
                                         enum evt_kind kind, uint32_t subject)
{
    union evt_fields *fields = timeline_point(timeline, slot, time, kind, subject);
    timeline->item.negated_end = ITEM_AWAITING;
    return fields;
}

union evt_fields *timeline_point_in_ending(struct timeline *timeline, uint32_t slot, int64_t time,
                                           enum evt_kind kind, uint32_t subject)
{
    union evt_fields *fields = timeline_point_in_next(timeline, slot, time, kind, subject);
    timeline->item.region = ITEM_IN_ENDING;
    return fields;
}

union evt_fields *timeline_attach(struct timeline *timeline, enum timeline_side side, enum evt_kind kind,
                                  uint32_t subject)
{
    timeline->side = (uint8_t)side;
    struct extra extra = {.subject = subject, .kind = (uint8_t)kind};
    int64_t *fields = add_extra(timeline, extra, evt_kinds[kind].field_count);
    return evt_has_fields(kind) ? (union evt_fields *)fields : NULL;
}

void timeline_number(struct timeline *timeline, uint32_t name, struct evt_value value)
{
    struct extra extra = {.subject = name, .kind = EVT_ATTRIBUTE, .value_type = (uint8_t)value.type};
    *add_extra(timeline, extra, 1) = value.bits;
}

void timeline_text(struct timeline *timeline, uint32_t name, enum evt_value_type type, const char *text,
                   size_t size)
{
    struct extra extra = {.subject = name, .kind = EVT_ATTRIBUTE, .value_type = (uint8_t)type};
    int64_t *body = add_extra(timeline, extra, 1 + item_words(size));
    body[item_words(size)] = 0; /* the padding goes to the scratch file too */
    body[0] = (int64_t)size;
    if (size)
        memcpy(body + 1, text, size);
}

void timeline_shift(struct timeline *timeline, uint32_t slot, int64_t shift)
{
    array_at(&timeline->slots, slot)->shift = shift;
}

void timeline_translate_peers(struct timeline *timeline, peer_translator *translate, const void *context)
{
    timeline->translate_peer = translate;
    timeline->translation = context;
}

int64_t timeline_start(const struct timeline *timeline)
{
    return timeline->start;
}

bool timeline_ok(const struct timeline *timeline, struct fault *fault)
{
    return backlog_ok(timeline->backlog, fault) && sorter_ok(timeline->stragglers, fault);
}

static bool times_fit(const struct timeline *timeline, int64_t origin)
{
    for (size_t i = 0; i < timeline->slots.count; i++) {
        const struct slot_summary *slot = &timeline->slots.items[i];
        int128 zero = (int128)origin - slot->shift;
        if (slot->is_used && (slot->last_time == INT64_MAX || slot->last_time - zero >= EVT_TIME_LIMIT ||
                              timeline->start - zero <= -EVT_TIME_LIMIT))
            return false;
    }
    return timeline->start > -INT64_MAX;
}

/* Returns NULL for a slot that is left out. */
static struct location_writer *open_slot(struct timeline *timeline, size_t index, uint32_t location,
                                         int64_t origin)
{
    struct import *import = timeline->import;
    const struct slot_summary *slot = &timeline->slots.items[index];
    if (location == EVT_NONE || !import_takes_location(import, location))
        return NULL;
    evt_note(import->trace, EVT_REPAIRED, "intervals that end before they start", slot->reversed);
    return location_writer_open(import, location, origin - slot->shift, slot->last_time);
}

static const struct item *with_world_peer(struct timeline *timeline, const struct item *item, size_t size)
{
    if (LIKELY(!timeline->translate_peer) || item_is_interval(item))
        return item;
    struct extra record;
    memcpy(&record, item_extras(item), sizeof record);
    if (record.kind != EVT_SEND && record.kind != EVT_RECEIVE)
        return item;
    timeline->translated.count = 0;
    bytes_add(&timeline->translated, item, size);
    struct item *copy = (void *)timeline->translated.items;
    struct evt_message *message = (void *)((int64_t *)(copy + 1) + 1);
    message->peer = timeline->translate_peer(timeline->translation, record.subject, message->peer);
    return copy;
}

/* The next item of the backlog or of the stragglers. */
struct head {
    enum step step;
    const void *item;
    size_t size;
};

/* On a tie the backlog's item was added first, because all that the backlog took after a straggler has a
 * greater key. */
static bool goes_first(const struct head *straggler, const struct head *in_order)
{
    if (straggler->step != STEP_ITEM || in_order->step != STEP_ITEM)
        return straggler->step == STEP_FAILED || in_order->step == STEP_END;
    const struct item *a = straggler->item, *b = in_order->item;
    if (a->slot != b->slot)
        return a->slot < b->slot;
    return a->start != b->start ? a->start < b->start : a->negated_end < b->negated_end;
}

/* One thread can merge the items while another writes them. */
struct writing {
    struct timeline *timeline;
    struct head in_order, straggler;
    _Alignas(READ_AHEAD_GAP) const uint32_t *locations;
    int64_t origin, slot;
    struct location_writer *writer; /* NULL if the slot is left out */
};

/* In a batch, each item follows a word that holds its size. */
static enum step merge_items(void *context, struct bytes *batch, struct fault *fault)
{
    struct writing *writing = context;
    struct backlog *backlog = writing->timeline->backlog;
    struct sorter *stragglers = writing->timeline->stragglers;
    struct head *in_order = &writing->in_order, *straggler = &writing->straggler, *head;
    while ((head = goes_first(straggler, in_order) ? straggler : in_order)->step == STEP_ITEM &&
           batch->count < READ_AHEAD_BATCH_SIZE) {
        bytes_add(batch, &(uint64_t){head->size}, ITEM_WORD);
        bytes_add(batch, head->item, head->size);
        head->step = head == in_order ? backlog_next(backlog, &head->item, &head->size, fault)
                                      : sorter_next(stragglers, &head->item, &head->size, fault);
    }
    return head->step;
}

static bool write_items(void *context, struct cursor batch, struct fault *fault)
{
    struct writing *writing = context;
    struct timeline *timeline = writing->timeline;
    while (cursor_left(&batch)) {
        size_t size = *(const uint64_t *)(const void *)batch.at;
        const struct item *item = (const void *)(batch.at + ITEM_WORD);
        batch.at += ITEM_WORD + size;
        if (UNLIKELY(item->slot != writing->slot)) {
            location_writer_close(writing->writer);
            writing->slot = item->slot;
            writing->writer =
                open_slot(timeline, (size_t)item->slot, writing->locations[item->slot], writing->origin);
        }
        if (writing->writer)
            location_writer_add(writing->writer, with_world_peer(timeline, item, size), size);
    }
    return evt_writer_ok(timeline->import->writer, fault);
}

bool timeline_write(struct timeline *timeline, const uint32_t *locations, int64_t origin, struct fault *fault)
{
    if (!times_fit(timeline, origin))
        return failf(fault, "%s: a time lies more than 146 years from the start", timeline->import->paths[0]);
    store_item(timeline);
    struct writing writing = {timeline, .locations = locations, .origin = origin, .slot = -1};
    struct head *in_order = &writing.in_order, *straggler = &writing.straggler;
    in_order->step = backlog_next(timeline->backlog, &in_order->item, &in_order->size, fault);
    straggler->step = sorter_next(timeline->stragglers, &straggler->item, &straggler->size, fault);
    bool done = in_order->step != STEP_FAILED && straggler->step != STEP_FAILED &&
                read_ahead(merge_items, write_items, &writing, timeline->import->options.jobs > 1, fault);
    location_writer_close(writing.writer);
    return done;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    backlog_free(timeline->backlog);
    sorter_free(timeline->stragglers);
    array_free(&timeline->slots);
    array_free(&timeline->extras);
    array_free(&timeline->translated);
    free(timeline);
}
