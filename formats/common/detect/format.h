/* A foreign format that trace2evt reads, and the table of them all. */
#ifndef EVT_FORMATS_COMMON_DETECT_FORMAT_H
#define EVT_FORMATS_COMMON_DETECT_FORMAT_H

#include "formats/common/import/import.h"

/* What a probe may look at. It may also look at files beside or inside `path`. */
struct candidate {
    const char *path; /* "-" for stdin */
    bool is_folder;
    const char *head; /* a file's first 64 KiB or all of it, decompressed, then a NUL */
    size_t head_size;
};

/* Whether the file begins with the header of a tar archive. */
bool candidate_is_tar(const struct candidate *candidate);

enum recognition {
    NOT_RECOGNISED,
    MAY_HOLD_TRACE, /* its start does not tell, so it loses to any other format in the same folder */
    HOLDS_PROFILE,  /* loses to any format that finds a trace in the same folder */
    HOLDS_TRACE,
};

struct format {
    const char *name; /* for --from */
    const char *summary;
    /* A folder that no probe claims stands for the files in it that one does. */
    enum recognition (*probe)(const struct candidate *candidate);
    /* Reads all of import->paths as one run. */
    bool (*read)(struct import *import, struct fault *fault);
    bool fills_folder;      /* a run is a whole folder, and not a file in it */
    const char *subfolders; /* a pattern for those that are parts of such a run; may be NULL */
    bool has_kinds;         /* it heeds --kinds */
    /* Where the files of a process differ in a part of their names: the path with a * for that part, for the
     * caller to free. May be NULL. */
    char *(*run_pattern)(const char *path);
};

extern const struct format *const formats[];
extern const size_t format_count;

#endif
