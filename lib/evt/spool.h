/* Holds blocks back, encoded, in memory while they are few and else in a scratch file, for taking them out
 * later in any order. */
#ifndef EVT_SPOOL_H
#define EVT_SPOOL_H

#include "evt/codec.h"

struct evt_spool;

struct evt_spool *evt_spool_new(void);

/* The block must be sound, as those of a reader are. */
bool evt_spool_add(struct evt_spool *spool, const struct evt_block *block, struct fault *fault);

/* The next block, which is the caller's to change until the next call. Add none after this. */
enum step evt_spool_next(struct evt_spool *spool, struct evt_block **block, struct fault *fault);

/* Blocks are numbered from 0 as they are added. */
size_t evt_spool_count(const struct evt_spool *spool);

/* Any block, which is the caller's to change until the next call; NULL on failure. More may be added later.
 */
struct evt_block *evt_spool_get(struct evt_spool *spool, size_t number, struct fault *fault);

/* The memory into which one thread reads blocks. Ready when zeroed. */
struct spool_reader {
    struct decoder decoder;
    struct bytes payload;
    struct evt_block block;
};

/* As evt_spool_get, for several threads at once. No block may be added meanwhile. */
struct evt_block *evt_spool_read(const struct evt_spool *spool, size_t number, struct spool_reader *reader,
                                 struct fault *fault);
void spool_reader_free(struct spool_reader *reader);

/* Takes NULL too. */
void evt_spool_free(struct evt_spool *spool);

#endif
