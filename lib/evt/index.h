/* The entries of a stream's index, which evt(5) specifies. This header is private to lib/evt and the
 * driver. */
#ifndef EVT_INDEX_H
#define EVT_INDEX_H

#include "evt/frame.h"
#include "evt/summary.h"

enum index_flag {
    INDEX_LAST = 1,     /* it is its location's last block */
    INDEX_MESSAGES = 2, /* it has records that take part in the numbering of messages and collectives */
    INDEX_TANGLED = 4,  /* its calls do not simply nest in earlier ones, so the matcher may change it */
};

/* Each counter of a location gets a bit of `levels` when it first appears, and its gaps get one together.
 * Once the other bits are used up, all further ones share the highest. */
enum { INDEX_LEVEL_BITS = SUMMARY_MAX_LEVELS };
#define INDEX_SHARED_LEVEL (UINT64_C(1) << (INDEX_LEVEL_BITS - 1))

/* What the index says of one block. Only blocks of records have more than the first three members. */
struct index_entry {
    uint32_t type; /* enum frame_type */
    uint32_t stored_size;
    uint32_t checksum; /* the low half of the header's */

    uint32_t location; /* as the header has it */
    uint32_t flags;    /* enum index_flag */
    uint32_t records;
    struct evt_span span;
    uint32_t closes; /* how many calls of earlier blocks it closes */
    uint32_t opens;  /* how many calls it leaves open */
    uint64_t levels;
};

/* Where a block of the index lies. Each ends with a trailer, which links to the one before it. */
struct index_link {
    uint64_t offset; /* 0 if there is none */
    uint32_t size;   /* of the payload */
};
enum { INDEX_TRAILER_SIZE = 16 };

/* What the index remembers of a location from block to block. It is ready when zeroed. */
struct location_index {
    ARRAY(uint32_t) open_regions;
    ARRAY(uint32_t) levels; /* by bit */
};

/* Returns whether a location's next block only leaves the innermost open calls in turn, and then enters
 * others. A last block must also leave no call open. */
bool index_nests_plainly(const struct location_index *location, const struct call_edges *edges, bool is_last);

/* Returns the entry for a block of any other type than FRAME_RECORDS. */
struct index_entry index_plain_entry(const struct frame_header *header);

/* Returns the entry for a location's next block. The location's memory is released at its last block. */
struct index_entry index_describe(struct location_index *location, const struct frame_header *header,
                                  const struct block_summary *summary);
void location_index_free(struct location_index *location);

/* Entries are compared with their blocks through these hashes. The first covers the whole entry and the
 * block's offset. The second covers only what can be checked without reading the earlier blocks. */
uint64_t index_entry_hash(const struct index_entry *entry, uint64_t offset);
uint32_t index_entry_own_hash(const struct index_entry *entry);

void index_write_entry(struct bytes *payload, const struct index_entry *entry);
void index_write_trailer(struct bytes *payload, const struct index_link *previous);

/* Takes an entry off the front of the payload. Returns false if it is malformed. */
bool index_read_entry(struct cursor *payload, struct index_entry *entry);

/* Takes the trailer off the end of the payload. Returns false if there is none. */
bool index_read_trailer(struct cursor *payload, struct index_link *previous);

#endif
