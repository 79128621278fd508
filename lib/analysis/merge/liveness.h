/* Tells a quiet recording from a dead one. Private to merge.c.
 *
 * A recorder holds a lock on its file, and touches the file every second or two. The lock gives an answer at
 * once, but some network file systems have no locks, or keep them local to each node. */
#ifndef EVT_ANALYSIS_MERGE_LIVENESS_H
#define EVT_ANALYSIS_MERGE_LIVENESS_H

#include <stdbool.h>
#include <time.h>

/* Ready when zeroed. */
struct liveness {
    bool has_seen_lock, was_dead;
    struct timespec modified; /* by the file server's clock, so it is only compared with itself */
    time_t last_sign;         /* by our own */
};

/* Whether more may come. `host` is where the rank runs, or NULL. It takes two calls in a row to find a writer
 * dead, which leaves time to read its last bytes. */
bool liveness_check(struct liveness *liveness, const char *path, const char *host);

#endif
