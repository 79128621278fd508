/* Joins the files of one thread of a TAU profile, one for each metric, into the rows of a profile stream. */
#ifndef EVT_FORMATS_TAU_THREAD_PROFILE_H
#define EVT_FORMATS_TAU_THREAD_PROFILE_H

#include "formats/common/import/import.h"
#include "formats/tau/profile_file.h"

/* The regions of timers, remembered from thread to thread. It is empty when zeroed. */
struct tau_timers {
    struct interner names;
    ARRAY(uint32_t) regions;
};

void tau_timers_free(struct tau_timers *timers);

/* Every file must have a metric. The names of their rows are cut up in place. */
void tau_write_thread(struct import *import, struct tau_timers *timers, struct tau_profile_file *files,
                      size_t file_count, uint32_t location);

#endif
