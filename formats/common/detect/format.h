/* Describes a foreign format that trace2evt reads, and declares the table of all formats. */
#ifndef EVT_FORMATS_COMMON_DETECT_FORMAT_H
#define EVT_FORMATS_COMMON_DETECT_FORMAT_H

#include "formats/common/import/import.h"

/* What a probe may look at. It may also look at files beside or inside `path`. */
struct candidate {
    const char *path; /* "-" for stdin */
    bool is_folder;
    const char *head; /* The first 64 KiB of a file, decompressed and followed by a NUL. */
    size_t head_size;
};

/* Returns whether the file begins with the header of a tar archive. */
bool candidate_is_tar(const struct candidate *candidate);

enum recognition {
    NOT_RECOGNISED,
    /* The start of the file does not tell. Any other format in the same folder is preferred. */
    MAY_HOLD_TRACE,
    HOLDS_PROFILE, /* A format that finds a trace in the same folder is preferred. */
    HOLDS_TRACE,
};

struct format {
    const char *name; /* for --from */
    const char *summary;
    /* If no probe claims a folder itself, the files in it that a probe claims are read. */
    enum recognition (*probe)(const struct candidate *candidate);
    /* Reads all of import->paths as one run. */
    bool (*read)(struct import *import, struct fault *fault);
    bool fills_folder; /* a run is a whole folder, and not a file in it */
    /* A shell pattern for the subfolders that belong to such a run. It may be NULL. */
    const char *subfolders;
    bool has_kinds; /* the reader accepts --kinds */
    /* For a format in which one process writes several files: returns the path with a * in place of the part
     * in which their names differ. The caller frees it. This member may be NULL. */
    char *(*run_pattern)(const char *path);
};

extern const struct format *const formats[];
extern const size_t format_count;

#endif
