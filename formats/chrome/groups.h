/* Decides which of a file's processes belong together as one rank, and which rank that is. */
#ifndef EVT_FORMATS_CHROME_GROUPS_H
#define EVT_FORMATS_CHROME_GROUPS_H

#include "formats/chrome/roster.h"

struct chrome_groups {
    ARRAY(uint32_t) ranks; /* by group: the rank that the names of its processes state, or EVT_NONE */
    bool are_workers;      /* the file is a GPU profiler's, so each group is one worker of a run */
};

/* Sets the group of every process. There is at least one group. */
struct chrome_groups chrome_groups_of(struct chrome_roster *roster, bool is_pytorch);

#endif
