/* Finds the traces under a folder, and says which files make up each. */
#ifndef EVT_BATCH_FINDER_H
#define EVT_BATCH_FINDER_H

#include "base/files/folder.h"
#include "batch/history.h"
#include "batch/survey.h"

/* This is the format of a trace that is already a stream, such as a recording. */
#define FORMAT_STREAM "evt"

/* This is the format of a tar or zip file, whose content only trace2evt sees. */
#define FORMAT_ARCHIVE "archive"

/* This is the format of a file that is or should be a trace, but that no reader takes. */
#define FORMAT_UNREADABLE "unreadable"

struct found_trace {
    char *name;         /* below the root: a file, a folder, or a pattern for the files of ranks */
    const char *format; /* NULL if it is something that could not be looked at; then see `error` */
    char *error;
    struct paths inputs; /* absolute */
    struct stamp stamp;
};

struct finder_options {
    const char *root;            /* absolute */
    const char *const *excluded; /* shell patterns for names, or paths below the root */
    size_t excluded_count;
    bool joins_folders; /* all files of one format in a folder are ranks of one run */
};

/* It is empty when zeroed. */
struct found_traces {
    ARRAY(struct found_trace) traces;
};

/* Opens only files that are new, since the history remembers what each file and folder was found to be. */
void find_traces(const struct finder_options *options, struct history *history, struct found_traces *found);
void found_traces_free(struct found_traces *found);

#endif
