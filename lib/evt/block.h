/* A block in memory: consecutive records of one location, in time order. */
#ifndef EVT_BLOCK_H
#define EVT_BLOCK_H

#include "base/bytes.h"
#include "evt/kinds.h"

enum {
    EVT_BLOCK_USUAL_RECORDS = 8192,
    EVT_BLOCK_MAX_RECORDS = UINT16_MAX,
    EVT_MAX_TEXT = 1 << 20,        /* bytes in one name or text value */
    EVT_BLOCK_MAX_SIZE = 64 << 20, /* bytes of a block in a stream, uncompressed */
};

#define EVT_KIND_BIT(kind) (UINT64_C(1) << (kind))

/* The kinds that take part in the numbering of messages and collectives. */
#define EVT_MESSAGE_KINDS                                                                                    \
    (EVT_KIND_BIT(EVT_SEND) | EVT_KIND_BIT(EVT_SEND_DONE) | EVT_KIND_BIT(EVT_POST) |                         \
     EVT_KIND_BIT(EVT_RECEIVE) | EVT_KIND_BIT(EVT_CANCEL) | EVT_KIND_BIT(EVT_COLLECTIVE) |                   \
     EVT_KIND_BIT(EVT_COLLECTIVE_POST))

/* Empty when zeroed. */
struct evt_block {
    uint32_t location;
    bool last; /* its location has no later block; in a whole stream every location with blocks has one */
    ARRAY(struct evt_record) records;
    ARRAY(union evt_fields) details;
    ARRAY(uint16_t) owners; /* for each detail, its record: the quick way to all records that have fields */
    struct bytes text;      /* the NUL-ended values of text attributes */
    uint32_t *recent_text;  /* offsets by hash, so that repeated values are stored once */

    /* The times, kinds and subjects as they were read. While this is set a writer copies it instead of
     * encoding them again, so change only fields, or empty it. */
    struct cursor encoded;
    bool has_encoded_fields; /* nothing has changed them since they were read, so a writer copies them too */

    uint64_t kinds; /* of a block that was read: a bit for each kind that was stored in it, but for leaves */

    /* Of a block that was read, for the matcher: the records that open or close calls, or switch tasks, but
     * for enters and leaves that pair up with none of these between them. Usually few are left. */
    ARRAY(uint16_t) loose_ends;
};

static inline union evt_fields *evt_fields(const struct evt_block *block, const struct evt_record *record)
{
    return &block->details.items[record->detail];
}

static inline struct evt_record *evt_owner(const struct evt_block *block, size_t detail)
{
    return &block->records.items[block->owners.items[detail]];
}

/* The text of an EVT_TEXT or EVT_JSON value. */
static inline const char *evt_text(const struct evt_block *block, struct evt_value value)
{
    return (const char *)block->text.items + value.bits;
}

/* How much later than the record that closes it a call really ended. See struct evt_cut. */
static inline int64_t evt_remaining(const struct evt_block *block, const struct evt_record *closer)
{
    return closer->kind == EVT_CUT ? evt_fields(block, closer)->cut.remaining : 0;
}

static inline bool evt_has_attributes(const struct evt_block *block, const struct evt_record *record)
{
    return record + 1 < block->records.items + block->records.count && record[1].kind == EVT_ATTRIBUTE;
}

/* The index after the attributes of the record at `index`. They are always in its block. */
static inline size_t evt_attributes_end(const struct evt_block *block, size_t index)
{
    for (index++; index < block->records.count && block->records.items[index].kind == EVT_ATTRIBUTE;)
        index++;
    return index;
}

/* The index of the first record from `first` on that is later than `time`, or the block's count. */
size_t evt_first_after(const struct evt_block *block, size_t first, int64_t time);

struct record_indices {
    uint16_t *items;
    size_t count, capacity;
};

/* Lists the records from `first` up to `end` that open calls which are not closed there, innermost first.
 * Returns how many earlier calls those records close. */
size_t evt_find_open_calls(const struct evt_block *block, size_t first, size_t end,
                           struct record_indices *openers);

/* Appends a record of a kind without fields. The caller keeps the block under EVT_BLOCK_MAX_RECORDS. */
static inline void evt_block_add_bare(struct evt_block *block, int64_t time, enum evt_kind kind,
                                      uint32_t subject)
{
    array_reserve(&block->records, block->records.count + 1);
    block->records.items[block->records.count++] =
        (struct evt_record){.time = time, .subject = subject, .kind = (uint8_t)kind};
}

/* For one more record with fields. */
void evt_block_make_room(struct evt_block *block);

/* Appends a record of a kind with fields, and returns them zeroed, to fill before the next addition. */
static inline union evt_fields *evt_block_add(struct evt_block *block, int64_t time, enum evt_kind kind,
                                              uint32_t subject)
{
    size_t index = block->records.count, detail = block->details.count;
    if (UNLIKELY(index >= block->records.capacity || detail >= block->details.capacity ||
                 detail >= block->owners.capacity))
        evt_block_make_room(block);
    block->records.count = index + 1;
    block->details.count = block->owners.count = detail + 1;
    block->owners.items[detail] = (uint16_t)index;
    block->records.items[index] = (struct evt_record){time, subject, (uint16_t)detail, (uint8_t)kind};
    return memset(&block->details.items[detail], 0, sizeof(union evt_fields));
}

/* Stores a text for an attribute of this block. It ends at a NUL, if it has one. */
struct evt_value evt_block_add_text(struct evt_block *block, enum evt_value_type type, const char *text,
                                    size_t size);

/* Appends a record of another block, with its fields and text. Returns the copy's fields, or NULL if none. */
union evt_fields *evt_block_copy(struct evt_block *block, const struct evt_block *from,
                                 const struct evt_record *record);

/* A copy of a block that was read, which outlives the original. */
struct evt_block evt_block_clone(const struct evt_block *from);

/* Whether it has reached the size at which blocks should end. */
bool evt_block_is_full(const struct evt_block *block);

/* Removes the records and keeps the memory. */
void evt_block_clear(struct evt_block *block);
void evt_block_free(struct evt_block *block);

#endif
