/* A recorder reports again and again what each thread is waiting for, in blocks of EVT_PENDING records. This
 * keeps only the report that still held when a thread's records stop short. Private to merge.c. */
#ifndef EVT_ANALYSIS_MERGE_REPORTS_H
#define EVT_ANALYSIS_MERGE_REPORTS_H

#include "evt/block.h"

/* One for each recorded rank. Ready when zeroed. */
struct wait_reports {
    ARRAY(struct thread_report) threads; /* by location */
};

/* Empties a block that is a report, and fills the empty last block of a thread that was cut off. */
void wait_reports_take(struct wait_reports *reports, struct evt_block *block);

void wait_reports_free(struct wait_reports *reports);

#endif
