/* Tells whether the writer of a recording is only quiet or has died. This is private to merge.c.
 *
 * A recorder holds a lock on its file, and touches the file every second or two. The lock gives an answer at
 * once, but some network file systems have no locks, or keep them local to each node. */
#ifndef EVT_ANALYSIS_MERGE_LIVENESS_H
#define EVT_ANALYSIS_MERGE_LIVENESS_H

#include <stdbool.h>
#include <time.h>

/* A zeroed struct is ready for use. */
struct liveness {
    bool has_seen_lock, was_dead;
    struct timespec modified; /* this is the file server's clock, so it is only compared with itself */
    time_t last_sign;         /* the last sign of life, by this machine's clock */
};

/* Checks whether more data may come. `host` is where the rank runs, or NULL. A writer is found dead only on
 * the second call in a row, which leaves time to read its last bytes. */
bool liveness_check(struct liveness *liveness, const char *path, const char *host);

#endif
