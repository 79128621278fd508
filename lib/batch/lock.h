/* Keeps two batches from working in one output folder. Private to lib/batch. */
#ifndef EVT_BATCH_LOCK_H
#define EVT_BATCH_LOCK_H

#include "base/fault.h"

/* It is not held when zeroed. */
struct batch_lock {
    bool is_open;
    int descriptor;
    char *link; /* the link that stands in for the lock on a file system without locks, or NULL */
};

/* Returns STEP_END if another batch holds the lock. Call lock_release whatever the outcome. */
enum step lock_take(struct batch_lock *lock, const char *folder, struct fault *fault);
void lock_release(struct batch_lock *lock);

#endif
