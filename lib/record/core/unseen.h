/* Counts the threads that work but whose waiting cannot be seen, for the metadata EVT_KEY_UNSEEN_THREADS.
 * Hold the lock of all threads when you call these functions. */
#ifndef EVT_RECORD_UNSEEN_H
#define EVT_RECORD_UNSEEN_H

#include "record/core/thread.h"

/* Work from before the recording does not count. */
void unseen_start(void);

void unseen_note_end(const struct thread *thread);

/* Adds the metadata, if there are more such threads than before. */
void unseen_report(void);

#endif
