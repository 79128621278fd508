/* Brings the outputs of one trace up to date. Private to lib/batch. */
#ifndef EVT_BATCH_JOB_H
#define EVT_BATCH_JOB_H

#include "batch/batch.h"
#include "batch/program.h"

/* This mirrors a row of the table `runs`. */
struct run_state {
    int64_t id; /* 0 if there is none */
    uint64_t signature;
    unsigned steps_done; /* a bit for each enum batch_step */
    bool is_profile, has_error;
    bool is_hopeless; /* its error will stay until the trace changes, and has been reported */
};

struct job {
    const struct batch_options *options;
    struct history *history;
    const struct program *baseline; /* what options->baseline is a run of */
    const struct found_trace *trace;
    const char *folder_name; /* below the output folder */
    struct run_state run;
};

/* Returns a name that is safe in any file system and URL, and that differs for different traces. The caller
 * frees it. */
char *job_folder_name(const char *trace_name);

/* Returns a path in the trace's output folder. The caller frees it. */
char *job_output_path(const struct job *job, const char *name);

/* This is a command line for one of our programs, beginning with its name. It is empty when zeroed. */
struct step_command {
    ARRAY(const char *) words;
};

/* Appends two words, which it borrows. Either may be NULL. */
void step_command_add(struct step_command *command, const char *first, const char *second);

/* Runs the command with the batch's -j and with this output, and then frees it. */
bool job_run_command(const struct job *job, struct step_command *command, const char *output,
                     struct fault *fault);

bool job_is_complete(const struct job *job);

/* Does the steps that are missing, and enters each in the history when it is whole. */
bool job_run(struct job *job, struct fault *fault);

#endif
