#include "batch/steps.h"

const struct step_info batch_steps[BATCH_STEP_COUNT] = {
    [STEP_STREAM] = {"stream", NULL, NULL, "trace.evt"},
    [STEP_FIGURES] = {"figures"},
    [STEP_REPORT] = {"report", "evt-report", NULL, "report.html"},
    [STEP_BASELINE] = {"baseline"},
    [STEP_CHROME] = {"chrome", "evt2chrome", NULL, "trace.json.gz", .is_conversion = true,
                     .needs_timeline = true},
    [STEP_PERFETTO] = {"perfetto", "evt2perfetto", NULL, "trace.pftrace", .is_conversion = true,
                       .needs_timeline = true},
    [STEP_OTF2] = {"otf2", "evt2otf2", "--force", "otf2", .is_conversion = true, .needs_timeline = true},
    [STEP_TAU] = {"tau", "evt2tau", "--force", "tau", .is_conversion = true},
    [STEP_SQLITE] = {"sqlite", "evt2sqlite", NULL, "trace.sqlite", .is_conversion = true},
    [STEP_HISTORY] = {"history"},
    [STEP_CUBE] = {"cube", "evt2cube", "--force", "profile.cubex", .is_conversion = true},
    [STEP_PARAVER] = {"paraver", "evt2paraver", "--force", "trace.prv.gz", .is_conversion = true,
                      .needs_timeline = true},
};
