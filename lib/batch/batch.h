/* Does the work of evt-batch, which is to process the new and changed traces under a folder. */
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

    /* This is called with each line that the user should see. */
    void (*tell)(void *context, enum batch_news news, const char *trace, const char *text);
    void *context;
};

/* Processes all traces, and fails at the end if any of them failed. The paths may be relative. */
bool batch_run(struct batch_options options, struct fault *fault);

#endif
