/* Processes the new and changed traces under a folder: all that evt-batch does. */
#ifndef EVT_BATCH_BATCH_H
#define EVT_BATCH_BATCH_H

#include "batch/finder.h"
#include "batch/steps.h"

enum batch_news { BATCH_PROGRESS, BATCH_WARNING, BATCH_FAILURE, BATCH_REGRESSION };

struct batch_options {
    struct finder_options finding;
    const char *output;
    unsigned steps;        /* a bit for each enum batch_step */
    int64_t settle;        /* nanoseconds for which a trace must have been left alone */
    const char *baseline;  /* a stream, for STEP_BASELINE */
    const char *fail_over; /* a percentage */
    unsigned jobs;         /* the number of threads that each step may use */
    bool salvage;

    /* Gets each line that the user should see. */
    void (*tell)(void *context, enum batch_news news, const char *trace, const char *text);
    void *context;
};

/* Fails if a trace did, after doing all others. The paths may be relative. */
bool batch_run(struct batch_options options, struct fault *fault);

#endif
