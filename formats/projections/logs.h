/* Finds the logs of a run: NAME.PE.log or NAME.PE.log.gz, beside NAME.sts or in NAME.projdir.K. */
#ifndef EVT_FORMATS_PROJECTIONS_LOGS_H
#define EVT_FORMATS_PROJECTIONS_LOGS_H

#include "base/files/folder.h"
#include "formats/common/import/import.h"

#define LOG_HEADER "PROJECTIONS-RECORD"

struct pe_log {
    uint32_t pe;
    char *path;
};

/* It is empty when zeroed. */
struct run_files {
    char *sts;
    ARRAY(struct pe_log) logs; /* by PE */
};

/* Adds the .sts files of a folder, but not those of the summary tracing mode. */
void list_sts_files(const char *folder, struct paths *paths);

/* The user may name the folder, the .sts file or any other files of one run. */
bool run_files_find(struct run_files *files, const struct import *import, struct fault *fault);
void run_files_free(struct run_files *files);

/* Opens a log and reads its header. Returns NULL on failure. */
struct input *log_open(const struct pe_log *log, struct fault *fault);

#endif
