/* The page that lists the latest run of every trace. Private to lib/batch. */
#ifndef EVT_BATCH_INDEX_H
#define EVT_BATCH_INDEX_H

#include "batch/history.h"

/* Writes FOLDER/index.html, unless it is newer than the history. */
bool index_update(struct history *history, const char *folder, struct fault *fault);

#endif
