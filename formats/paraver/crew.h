/* The second reading of a .prv. The trace's threads are dealt to crews, one for each job, and each crew turns
 * the records and cues of its threads into tracks. */
#ifndef EVT_FORMATS_PARAVER_CREW_H
#define EVT_FORMATS_PARAVER_CREW_H

#include "formats/paraver/meanings.h"
#include "formats/paraver/survey.h"

/* What all crews share. */
struct prv_run {
    struct import *import;
    struct prv_header header;
    struct prv_labels labels;
    struct survey survey;
    struct prv_thread **threads; /* NULL until they have a record */
    uint32_t unknown_communicator, arrow_name, begin_region, end_region;
};

/* Set the first three members and zero the rest. */
struct crew {
    const struct prv_run *run;
    unsigned number;
    struct meanings meanings;
    const struct cue *next_cue;
    bool has_taken_all_cues;
    struct fault fault;

    struct damage damage;
    int64_t last_record, last_state_end;
    int64_t running_threads; /* those that have marked the application's beginning but not its end */
    uint64_t ignored_events, lone_leaves, old_collectives;
};

void crew_take_piece(struct crew *crew, const struct prv_piece *piece);

/* Ends its threads' tracks, and frees all that it holds. */
void crew_finish(struct crew *crew);

#endif
