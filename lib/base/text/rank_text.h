/* Ranks as a sentence names them. */
#ifndef EVT_BASE_TEXT_RANK_TEXT_H
#define EVT_BASE_TEXT_RANK_TEXT_H

#include "base/text/text.h"

/* "rank 2", "ranks 0-3,7", or "64 ranks" where the list would be long. `noun` is "rank" or "Rank", and the
 * ranks ascend. */
struct number_text rank_text(const char *noun, const uint32_t *ranks, size_t count);

#endif
