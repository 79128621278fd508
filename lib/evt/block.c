#include "evt/block.h"

#include "base/hash.h"

/* A block of the usual size stays in the processor's second-level cache. */
enum { RECENT_TEXTS = 256, USUAL_DETAILS = 4096, USUAL_TEXT = 256 << 10 };

void evt_block_make_room(struct evt_block *block)
{
    array_reserve(&block->records, block->records.count + 1);
    array_reserve(&block->owners, block->details.count + 1);
    array_reserve(&block->details, block->details.count + 1);
}

struct evt_value evt_block_add_text(struct evt_block *block, enum evt_value_type type, const char *text,
                                    size_t size)
{
    size = strnlen(text, size);
    if (!block->recent_text)
        block->recent_text = memory_zeroed(RECENT_TEXTS, sizeof *block->recent_text);
    /* An offset that an earlier block has left here does no harm, because the text at it is compared. */
    uint32_t *offset = &block->recent_text[hash_bytes(text, size) % RECENT_TEXTS];
    bool known = *offset + size < block->text.count && block->text.items[*offset + size] == '\0' &&
                 memcmp(block->text.items + *offset, text, size) == 0;
    if (!known) {
        *offset = (uint32_t)block->text.count;
        bytes_add(&block->text, text, size);
        bytes_add(&block->text, "", 1);
    }
    return (struct evt_value){.type = type, .bits = *offset};
}

union evt_fields *evt_block_copy(struct evt_block *block, const struct evt_block *from,
                                 const struct evt_record *record)
{
    if (!evt_has_fields(record->kind)) {
        evt_block_add_bare(block, record->time, record->kind, record->subject);
        return NULL;
    }
    union evt_fields *fields = evt_block_add(block, record->time, record->kind, record->subject);
    *fields = *evt_fields(from, record);
    if (record->kind == EVT_ATTRIBUTE && !evt_is_number(fields->value))
        fields->value = evt_block_add_text(block, (enum evt_value_type)fields->value.type,
                                           evt_text(from, fields->value), EVT_BLOCK_MAX_SIZE);
    return fields;
}

static void *cloned(const void *items, size_t count, size_t item_size)
{
    return count ? memcpy(memory_resize(NULL, count, item_size), items, count * item_size) : NULL;
}

#define CLONED(array)                                                                                        \
    {                                                                                                        \
        cloned((array).items, (array).count, sizeof *(array).items), (array).count, (array).count            \
    }

struct evt_block evt_block_clone(const struct evt_block *from)
{
    return (struct evt_block){.location = from->location,
                              .last = from->last,
                              .records = CLONED(from->records),
                              .details = CLONED(from->details),
                              .owners = CLONED(from->owners),
                              .text = CLONED(from->text),
                              .loose_ends = CLONED(from->loose_ends)};
}

size_t evt_first_after(const struct evt_block *block, size_t first, int64_t time)
{
    for (size_t end = block->records.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (block->records.items[middle].time <= time)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Going backwards, the only branch that depends on the records is for the few calls that stay open. */
static inline int64_t step_back(const struct evt_block *block, size_t index, int64_t closed,
                                struct record_indices *openers)
{
    unsigned kind = block->records.items[index].kind;
    closed += (int)evt_closes(kind) - (int)evt_opens(kind);
    if (LIKELY(closed >= 0))
        return closed;
    *array_push(openers) = (uint16_t)index;
    return 0;
}

size_t evt_find_open_calls(const struct evt_block *block, size_t first, size_t end,
                           struct record_indices *openers)
{
    int64_t closed = 0;
    if (block->encoded.at && end - first == block->records.count)
        for (size_t i = block->loose_ends.count; i-- > 0;)
            closed = step_back(block, block->loose_ends.items[i], closed, openers);
    else
        for (size_t i = end; i-- > first;)
            closed = step_back(block, i, closed, openers);
    return (size_t)closed;
}

bool evt_block_is_full(const struct evt_block *block)
{
    return block->records.count >= EVT_BLOCK_USUAL_RECORDS || block->details.count >= USUAL_DETAILS ||
           block->text.count >= USUAL_TEXT;
}

void evt_block_clear(struct evt_block *block)
{
    block->records.count = block->details.count = block->owners.count = block->text.count = 0;
    block->loose_ends.count = block->kinds = 0;
    block->last = block->has_encoded_fields = false;
    block->encoded = (struct cursor){0};
}

void evt_block_free(struct evt_block *block)
{
    array_free(&block->records);
    array_free(&block->details);
    array_free(&block->owners);
    array_free(&block->text);
    array_free(&block->loose_ends);
    free(block->recent_text);
    *block = (struct evt_block){0};
}
