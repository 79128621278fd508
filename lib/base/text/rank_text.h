/* Names ranks as a sentence would. */
#ifndef EVT_BASE_TEXT_RANK_TEXT_H
#define EVT_BASE_TEXT_RANK_TEXT_H

#include "base/text/text.h"

/* Gives "rank 2" or "ranks 0-3,7", or "64 ranks" if the list would be long. `noun` is "rank" or "Rank", and
 * the ranks must ascend. */
struct number_text rank_text(const char *noun, const uint32_t *ranks, size_t count);

#endif
