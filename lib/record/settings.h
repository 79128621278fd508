/* evt-record tells the recorder these settings through the environment. Both link this file, which needs no
 * MPI. */
#ifndef EVT_RECORD_SETTINGS_H
#define EVT_RECORD_SETTINGS_H

#include "evt/trace.h"

enum { MAX_SITE_DEPTH = 64 };

struct settings {
    const char *folder;   /* absolute, since the program may change directory */
    const char *stage;    /* for the provenance */
    const char *ranks;    /* a list of ranges; NULL for all */
    const char *excluded; /* comma-separated patterns of routines; may be NULL */
    const char *counters; /* comma-separated names; may be NULL */
    struct evt_span window;
    uint64_t depth;     /* callers in a call site */
    int64_t process_id; /* of evt-record, which the program takes over */
    bool paused, summary, barrier, traceback, compress, sample, io;
};

void settings_export(struct settings settings);

/* Sets an environment variable, or removes it if the value is NULL. */
void settings_set_variable(const char *name, const char *value);

/* Returns false if this process was not started by evt-record. The texts point into the environment. */
bool settings_import(struct settings *settings);

/* Makes a recording's folder and those above it. A failure shows when a file is made there. */
void recording_make_folder(const char *folder);

/* Says whether any item of a comma-separated list matches the name. An item is a shell pattern in any letter
 * case, or a pattern as in name_patterns.h. */
bool settings_list_matches(const char *list, const char *name);

#endif
