/* Lists what evt-batch makes of each trace. The steps run other programs of ours, so that a trace that
 * crashes one cannot stop the batch. */
#ifndef EVT_BATCH_STEPS_H
#define EVT_BATCH_STEPS_H

#include "base/memory.h"

/* The history stores these numbers as the bits of runs.steps_done, so add new steps only at the end. */
enum batch_step {
    STEP_STREAM,
    STEP_FIGURES,
    STEP_REPORT,
    STEP_BASELINE,
    STEP_CHROME,
    STEP_PERFETTO,
    STEP_OTF2,
    STEP_TAU,
    STEP_SQLITE,
    STEP_HISTORY,
    STEP_CUBE,
    STEP_PARAVER,
    BATCH_STEP_COUNT
};

struct step_info {
    const char *name;
    const char *program, *option; /* NULL where the batch chooses */
    const char *output;           /* in the trace's folder; NULL if it only goes to the history */
    bool is_conversion;           /* it is done only if --to names it */
    bool needs_timeline;
};

extern const struct step_info batch_steps[BATCH_STEP_COUNT];

#endif
