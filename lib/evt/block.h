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

/* A zeroed block is empty. The fields of a record are called its detail, and lie apart from the records. */
struct evt_block {
    uint32_t location;
    bool last; /* it ends its location; every location that has blocks has a last one */
    ARRAY(struct evt_record) records;
    ARRAY(union evt_fields) details; /* only the fields that a record's kind has are set */
    ARRAY(uint16_t) owners;          /* for each detail, the index of its record */
    struct bytes text;               /* the NUL-ended values of text attributes */
    uint32_t *recent_text; /* offsets into `text` by hash, so that a repeated value is stored once */

    /* The stored form of the times, kinds and subjects, if the block was read from a stream. A writer copies
     * this instead of encoding them again, so empty it before changing anything but fields. */
    struct cursor encoded;
    /* The fields have not changed since they were read, so a writer copies them too. */
    bool has_encoded_fields;

    /* If the block was read, this has a bit for each stored kind. Leaves without a subject set none. */
    uint64_t kinds;

    /* If the block was read, these are the indices of the records that open calls, close calls or switch
     * tasks. An enter and its leave are left out if no such record lies between them, so usually few remain
     * for the matcher to look at. */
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

/* Returns how much later a call really ended than the record that closes it. See struct evt_cut. */
static inline int64_t evt_remaining(const struct evt_block *block, const struct evt_record *closer)
{
    return closer->kind == EVT_CUT ? evt_fields(block, closer)->cut.remaining : 0;
}

static inline bool evt_has_attributes(const struct evt_block *block, const struct evt_record *record)
{
    return record + 1 < block->records.items + block->records.count && record[1].kind == EVT_ATTRIBUTE;
}

/* Returns the index after the attributes of the record at `index`, which always lie in the same block. */
static inline size_t evt_attributes_end(const struct evt_block *block, size_t index)
{
    for (index++; index < block->records.count && block->records.items[index].kind == EVT_ATTRIBUTE;)
        index++;
    return index;
}

/* Returns the index of the first record from `first` on that is later than `time`, or the number of records
 * if there is none. */
size_t evt_first_after(const struct evt_block *block, size_t first, int64_t time);

struct record_indices {
    uint16_t *items;
    size_t count, capacity;
};

/* Among the records from `first` up to `end`, lists those that open a call which stays open, innermost first.
 * Returns how many earlier calls that range closes. */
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

/* Makes room for one more record with fields. */
void evt_block_make_room(struct evt_block *block);

/* Appends a record of a kind with fields. Returns the fields, zeroed, for the caller to fill before the next
 * addition. */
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

/* Stores a text for an attribute of this block. The text ends after `size` bytes, or at an earlier NUL. */
struct evt_value evt_block_add_text(struct evt_block *block, enum evt_value_type type, const char *text,
                                    size_t size);

/* Appends a record of another block, with its fields and text. Returns the copy's fields, or NULL if none. */
union evt_fields *evt_block_copy(struct evt_block *block, const struct evt_block *from,
                                 const struct evt_record *record);

/* Copies a block that was read. The copy borrows nothing from the original. */
struct evt_block evt_block_clone(const struct evt_block *from);

/* Returns whether the block has reached the size at which blocks should end. */
bool evt_block_is_full(const struct evt_block *block);

/* Removes the records and keeps the memory. */
void evt_block_clear(struct evt_block *block);
void evt_block_free(struct evt_block *block);

#endif
