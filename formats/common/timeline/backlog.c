/* A slot's items are packed into chunks: the head as varints, with times as differences, then the extras.
 * The spill sorter gets whole chunks, and only has to group them by slot. */
#include "formats/common/timeline/backlog.h"

#include "spill/sorter.h"

enum { CHUNK_SIZE = 4 << 10, OPEN_CHUNKS = 1024, MEMORY = 8 << 20, HEAD_VARINTS = 4, SIDE_BITS = 3 };

struct open_chunk {
    int64_t slot;
    struct bytes bytes;
};

struct latest {
    int64_t start, negated_end;
    bool is_set;
};

struct backlog {
    struct sorter *chunks;         /* each chunk follows a word that holds its slot */
    ARRAY(struct open_chunk) open; /* slots share them, by their number modulo OPEN_CHUNKS */
    ARRAY(struct latest) latest;   /* by slot */
    struct cursor unread;          /* of the chunk that is being unpacked */
    struct bytes unpacked;         /* the item that was given last */
};

struct backlog *backlog_new(void)
{
    struct backlog *backlog = memory_zeroed(1, sizeof *backlog);
    backlog->chunks = sorter_new(1, MEMORY);
    *(struct item *)bytes_room(&backlog->unpacked, sizeof(struct item)) = (struct item){.slot = -1};
    return backlog;
}

static void close_chunk(struct backlog *backlog, struct open_chunk *chunk)
{
    if (!chunk->bytes.count)
        return;
    int64_t *stored = sorter_add(backlog->chunks, ITEM_WORD + chunk->bytes.count);
    stored[0] = chunk->slot;
    memcpy(stored + 1, chunk->bytes.items, chunk->bytes.count);
    chunk->bytes.count = 0;
    if (chunk->bytes.capacity > 4 * (size_t)CHUNK_SIZE)
        array_free(&chunk->bytes);
}

/* Points, which have no length, are marked by the lowest bit of `shape`. */
static void pack(struct bytes *bytes, const struct item *item, int64_t previous_start, const int64_t *extras,
                 size_t words)
{
    bool is_point = item->negated_end == ITEM_POINT;
    uint8_t *at = bytes_room(bytes, (size_t)HEAD_VARINTS * VARINT_MAX_SIZE + words * ITEM_WORD);
    at = store_varint(at, (words << SIDE_BITS | item->sides) << 1 | is_point);
    at = store_varint(at, (uint64_t)(item->start - previous_start));
    if (!is_point) {
        at = store_varint(at, (uint64_t)(-item->negated_end - item->start));
        at = store_varint(at, item->region);
    }
    for (size_t i = 0; i < words; i++, at += ITEM_WORD)
        memcpy(at, &extras[i], ITEM_WORD);
    bytes_end_at(bytes, at);
}

/* Unpacks an item over the previous one of its slot, from whose time it counts. Returns the item's size. */
static size_t unpack(struct cursor *unread, struct bytes *unpacked)
{
    struct cursor cursor = *unread;
    uint64_t shape = cursor_varint(&cursor);
    bool is_point = shape & 1;
    size_t words = shape >> 1 >> SIDE_BITS;
    struct item *item = (struct item *)bytes_room(unpacked, sizeof *item + words * ITEM_WORD);
    item->sides = shape >> 1 & ((1U << SIDE_BITS) - 1);
    item->start += (int64_t)cursor_varint(&cursor);
    item->negated_end = is_point ? ITEM_POINT : -(item->start + (int64_t)cursor_varint(&cursor));
    item->region = is_point ? 0 : (uint32_t)cursor_varint(&cursor);
    for (size_t i = 0; i < words; i++, cursor.at += ITEM_WORD)
        memcpy((int64_t *)(item + 1) + i, cursor.at, ITEM_WORD);
    unread->at = cursor.at;
    return sizeof *item + words * ITEM_WORD;
}

bool backlog_add_in_order(struct backlog *backlog, const struct item *item, const int64_t *extras,
                          size_t words)
{
    struct latest *latest = array_at(&backlog->latest, item->slot);
    if (latest->is_set && (item->start < latest->start ||
                           (item->start == latest->start && item->negated_end < latest->negated_end)))
        return false;
    struct open_chunk *chunk = array_at(&backlog->open, (size_t)item->slot % OPEN_CHUNKS);
    if (UNLIKELY(chunk->slot != item->slot)) {
        close_chunk(backlog, chunk);
        chunk->slot = item->slot;
    }
    pack(&chunk->bytes, item, latest->start, extras, words);
    if (UNLIKELY(chunk->bytes.count >= CHUNK_SIZE))
        close_chunk(backlog, chunk);
    *latest = (struct latest){item->start, item->negated_end, true};
    return true;
}

bool backlog_ok(const struct backlog *backlog, struct fault *fault)
{
    return sorter_ok(backlog->chunks, fault);
}

static void free_open_chunks(struct backlog *backlog)
{
    for (size_t i = 0; i < backlog->open.count; i++)
        array_free(&backlog->open.items[i].bytes);
    array_free(&backlog->open);
}

static enum step next_chunk(struct backlog *backlog, struct fault *fault)
{
    for (size_t i = 0; i < backlog->open.count; i++)
        close_chunk(backlog, &backlog->open.items[i]);
    free_open_chunks(backlog);
    const void *next;
    size_t size;
    enum step step = sorter_next(backlog->chunks, &next, &size, fault);
    if (step != STEP_ITEM)
        return step;
    const int64_t *stored = next;
    struct item *previous = (struct item *)backlog->unpacked.items;
    if (previous->slot != stored[0])
        *previous = (struct item){.slot = stored[0]};
    backlog->unread = cursor_over(stored + 1, size - ITEM_WORD);
    return STEP_ITEM;
}

enum step backlog_next(struct backlog *backlog, const void **item, size_t *size, struct fault *fault)
{
    enum step step = LIKELY(cursor_left(&backlog->unread)) ? STEP_ITEM : next_chunk(backlog, fault);
    if (step == STEP_ITEM) {
        *size = unpack(&backlog->unread, &backlog->unpacked);
        *item = backlog->unpacked.items;
    }
    return step;
}

void backlog_free(struct backlog *backlog)
{
    sorter_free(backlog->chunks);
    free_open_chunks(backlog);
    array_free(&backlog->latest);
    array_free(&backlog->unpacked);
    free(backlog);
}
