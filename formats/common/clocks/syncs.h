/* Finds the calls that synchronise ranks, and puts the ranks' parts of each call together. */
#ifndef EVT_FORMATS_COMMON_CLOCKS_SYNCS_H
#define EVT_FORMATS_COMMON_CLOCKS_SYNCS_H

#include "evt/block.h"
#include "evt/trace.h"
#include "spill/paged.h"
#include "spill/sorter.h"

/* The evidence that the calls of several ranks belong together. All kinds but the first presume that every
 * rank took part, and hold only for as long as all ranks make the same calls. */
enum sync_evidence {
    SYNC_BY_COMMUNICATOR, /* collective records on a communicator whose members are known */
    SYNC_BY_NAME,         /* calls such as MPI_Barrier that have no record */
    SYNC_BY_RECORD,       /* collective records on any other communicator */
    SYNC_AT_INIT,         /* the end of MPI_Init */
    SYNC_EVIDENCE_COUNT
};

/* In a broadcast or a reduction, not every member waits, or is waited for. */
#define SYNC_NOT_AWAITED INT64_MIN   /* as a start */
#define SYNC_DOES_NOT_WAIT INT64_MAX /* as an end */

/* One rank's part of a call, on its own clock. */
struct sync {
    int64_t start, end;
    uint32_t clock;   /* numbers the ranks from 0, in ascending order */
    uint32_t members; /* on the first part of a call: how many parts it has */
};

/* Follows the locations that one thread at a time writes. It is ready when zeroed. */
struct sync_finder {
    ARRAY(struct sync_region) regions;
    ARRAY(struct sync_communicator) communicators;
    ARRAY(struct sync_location) locations;
    ARRAY(struct found_sync) found;
};

/* Any thread may call this, even while others add definitions. The blocks of a location must come in
 * order. */
void sync_finder_take(struct sync_finder *finder, struct evt_trace *trace, const struct evt_block *block);

/* Moves what has been found into a sorter from syncs_new_sorter. */
void sync_finder_hand_over(struct sync_finder *finder, struct sorter *sorter);
void sync_finder_free(struct sync_finder *finder);

struct syncs {
    struct paged parts;
    /* Where the parts with each evidence start, and where the last end. */
    uint64_t starts[SYNC_EVIDENCE_COUNT + 1];
    uint32_t clock_count;
};

struct sorter *syncs_new_sorter(void);

/* `clock_of_rank` must hold all ranks. The caller frees `parts`, even after a failure. */
bool syncs_join(struct syncs *syncs, struct sorter *sorter, const struct map *clock_of_rank,
                struct fault *fault);

static inline struct sync syncs_part(struct syncs *syncs, uint64_t index)
{
    return *(const struct sync *)paged_get(&syncs->parts, index);
}

#endif
