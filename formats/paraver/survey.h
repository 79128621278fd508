/* The first reading of a .prv, which finds what a thread must know before its own lines tell it.
 *
 * The line of a message stands at the time when the message physically left. That is after its send began,
 * and often long after its receive was posted. Likewise, only the root of a collective says who the root is.
 * So messages and roots are collected as cues, which are sorted by time and handed to the threads in the
 * second reading. */
#ifndef EVT_FORMATS_PARAVER_SURVEY_H
#define EVT_FORMATS_PARAVER_SURVEY_H

#include "formats/paraver/records.h"
#include "spill/sorter.h"

enum cue_kind { CUE_POST, CUE_SEND, CUE_RECEIVE, CUE_ROOT, CUE_KINDS };

struct cue {
    int64_t time;
    uint32_t thread;
    enum cue_kind kind;
    int64_t peer;    /* the thread at the other end, or the root's */
    int64_t message; /* a number that identifies the message */
    int64_t sequence, tag, bytes;
};

/* Threads are dealt in turn to crews, which work side by side. Set crew_count and zero the rest. */
struct survey {
    unsigned crew_count;
    struct sorter **cues; /* by crew */
    bool *only_measures;  /* by application: it has neither MPI nor OpenMP, while another one has */
};

/* Damage is left for the second reading to report. Unless `passes_damage`, the survey ends there. */
bool prv_survey_take(struct survey *survey, struct prv_batch *batch, bool passes_damage, struct fault *fault);
void prv_survey_free(struct survey *survey);

#endif
