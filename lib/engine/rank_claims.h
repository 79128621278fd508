/* Checks a run that comes as several files. No two files may hold the same rank, and the ranks that no file
 * holds are named. */
#ifndef EVT_ENGINE_RANK_CLAIMS_H
#define EVT_ENGINE_RANK_CLAIMS_H

#include "base/interner.h"
#include "base/text/number_set.h"

/* The note that names the missing ranks begins with this text. */
#define MISSING_RANKS_NOTE "ranks whose files are missing"

struct rank_claim {
    uint32_t rank;
    const char *path;
};

/* It is empty when zeroed. */
struct rank_claims {
    struct interner keys;          /* rank and part */
    ARRAY(struct rank_claim) list; /* numbered as the keys */
    uint32_t end;                  /* one past the highest rank */
    bool has_several_files;
};

/* Fails if another file has claimed the same part of the rank. `part` is 0, unless a format spreads a rank
 * over several files, such as one for each thread. `path` is borrowed, and identifies the file by its
 * address. */
bool rank_claim(struct rank_claims *claims, uint32_t rank, uint64_t part, const char *path,
                struct fault *fault);

/* Counts the ranks of `expected` that no file has claimed. If there are any, `note` gets a text that names
 * them, for the caller to free. */
uint64_t rank_claims_missing(const struct rank_claims *claims, const struct number_set *expected,
                             char **note);

void rank_claims_free(struct rank_claims *claims);

#endif
