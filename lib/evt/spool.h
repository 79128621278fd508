/* A spool holds encoded blocks until they are taken out again, in any order. They stay in memory while they
 * are few, and otherwise go to a scratch file. */
#ifndef EVT_SPOOL_H
#define EVT_SPOOL_H

#include "evt/codec.h"

struct evt_spool;

struct evt_spool *evt_spool_new(void);

/* The block must be sound, as those of a reader are. */
bool evt_spool_add(struct evt_spool *spool, const struct evt_block *block, struct fault *fault);

/* Gives the next block, which the caller may change until the next call. No block may be added after this. */
enum step evt_spool_next(struct evt_spool *spool, struct evt_block **block, struct fault *fault);

/* Blocks are numbered from 0 as they are added. */
size_t evt_spool_count(const struct evt_spool *spool);

/* Returns the block with this number, which the caller may change until the next call, or NULL on failure.
 * More blocks may still be added afterwards. */
struct evt_block *evt_spool_get(struct evt_spool *spool, size_t number, struct fault *fault);

/* The memory into which one thread reads blocks. It is ready when zeroed. */
struct spool_reader {
    struct decoder decoder;
    struct bytes payload;
    struct evt_block block;
};

/* Works like evt_spool_get, but for several threads at once. No block may be added meanwhile. */
struct evt_block *evt_spool_read(const struct evt_spool *spool, size_t number, struct spool_reader *reader,
                                 struct fault *fault);
void spool_reader_free(struct spool_reader *reader);

/* It accepts NULL too. */
void evt_spool_free(struct evt_spool *spool);

#endif
