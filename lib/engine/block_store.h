/* Keeps a stream's matched blocks, so that they can be turned into one output on any number of threads.
 *
 * The driver gives each thread whole locations. For an output that lists the locations in order, all threads
 * but one would have to hold back far more than the stream's own size. So a converter runs this pass beside
 * those that need to follow each location, and then makes chapters (engine/chapters.h) of a few blocks each.
 */
#ifndef EVT_ENGINE_BLOCK_STORE_H
#define EVT_ENGINE_BLOCK_STORE_H

#include "engine/driver.h"
#include "evt/spool.h"

/* Set the first two members, and zero the rest. */
struct block_store {
    size_t chapter_records; /* A chapter ends with the block that brings it to this many records. */
    bool joins_overlaps;    /* No chapter ends between the cut of a call and that call's true end. */

    ARRAY(struct evt_spool *) spools; /* one for each thread that kept blocks */
    ARRAY(struct stored_block) blocks;
    ARRAY(size_t) chapter_ends; /* among the blocks, once those are in order of rank, thread and lane */
};

struct pass block_store_pass(struct block_store *store);
void block_store_free(struct block_store *store);

/* This is known after the pass. There is at least one chapter, and a chapter is empty only if the stream has
 * no blocks. */
static inline size_t block_store_chapters(const struct block_store *store)
{
    return store->chapter_ends.count;
}

/* One thread's place in a chapter. It is ready when zeroed. */
struct block_cursor {
    const struct stored_block *next, *end;
    uint64_t records_before; /* how many records its location has before the block that was taken last */
    struct spool_reader reader;
};

void block_cursor_start(struct block_cursor *cursor, const struct block_store *store, size_t chapter);

/* The block lives until the next call. */
enum step block_cursor_next(struct block_cursor *cursor, const struct evt_block **block, struct fault *fault);
void block_cursor_free(struct block_cursor *cursor);

#endif
