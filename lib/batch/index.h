/* Writes the page that shows the trend of each program and the latest run of every trace. Private to
 * lib/batch. */
#ifndef EVT_BATCH_INDEX_H
#define EVT_BATCH_INDEX_H

#include "batch/history.h"

/* Fails if the folder holds an index.html that evt-batch did not write. */
bool index_check_is_ours(const char *folder, struct fault *fault);

/* Writes FOLDER/index.html, unless it is newer than the history. */
bool index_update(struct history *history, const char *folder, struct fault *fault);

#endif
