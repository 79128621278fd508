/* The keeper is a thread of the recorder's that sends all records to the file several times a second, with
 * what each thread is waiting for. So a job that hangs or is killed keeps its last moments, and the recorder
 * needs none of the program's signals. */
#ifndef EVT_RECORD_KEEPER_H
#define EVT_RECORD_KEEPER_H

#include "record/core/thread.h"

/* Within this many nanoseconds the keeper saves whatever a thread has recorded. */
enum { KEEPER_DELAY = 150000000 };

/* Starts the keeper and the sampling. Call it under a guard. */
void keeper_start(void);

/* Saves all threads at once, for a process that is about to die. It brings its own guard. */
void keeper_save_now(void);

/* Ends the keeper and closes all threads for good. Returns false if one could not be closed. It brings its
 * own guard. */
bool keeper_finish(int64_t time);

/* Starts a thread that takes none of the program's signals. Returns an error number. */
int start_own_thread(pthread_t *handle, void *(*run)(void *unused));

/* Samples and snapshots open files all the time. In the program's table of descriptors, that would change the
 * numbers that its own files get, and after it has closed ours we would use and close one of its own. So this
 * gives the calling thread a table of its own, where the kernel can do that (Linux 5.9). It keeps only the
 * two descriptors, which may be the same. */
void take_own_descriptors(int low, int high);

void sleep_for(int64_t nanoseconds);

#endif
