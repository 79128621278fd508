/* A recorder regularly reports what each thread is waiting for, in blocks of EVT_PENDING records. This module
 * keeps only the report that was still true when a thread's records were cut off. It is private to
 * merge.c. */
#ifndef EVT_ANALYSIS_MERGE_REPORTS_H
#define EVT_ANALYSIS_MERGE_REPORTS_H

#include "evt/block.h"

/* Each recorded rank has one of these. A zeroed struct is ready for use. */
struct wait_reports {
    ARRAY(struct thread_report) threads; /* one for each location */
};

/* If the block is a report, this keeps the report and empties the block. If it is the empty last block of a
 * thread that was cut off, this puts the kept report into it. */
void wait_reports_take(struct wait_reports *reports, struct evt_block *block);

void wait_reports_free(struct wait_reports *reports);

#endif
