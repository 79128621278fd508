/* Finding the format of a file, a pipe or a folder from its content. */
#ifndef EVT_FORMATS_COMMON_DETECT_DETECT_H
#define EVT_FORMATS_COMMON_DETECT_DETECT_H

#include "base/files/folder.h"
#include "formats/common/detect/near_misses.h"

/* Empty when zeroed. */
struct detection {
    bool is_side_file;           /* of a trace, and without events; only detect_unnamed sets this */
    const struct format *format; /* NULL if there is none */
    enum recognition holds;
    char *advice;         /* with no format: what the input is instead and the way forward; or NULL */
    enum miss_kind miss;  /* with no format: what kind of thing it is */
    bool is_own;          /* one of our converters wrote the file */
    struct paths members; /* if no probe claims a folder itself: its files of that format */
    struct paths strays;  /* named like a member but for the digits, yet not of the format: damaged ranks */
    struct input *pipe;   /* what cannot be opened twice stays open, with nothing consumed */
};

/* Looks into a folder, but not into its subfolders. With `only`, no other format is tried. Fails if the path
 * cannot be read, or if a folder's files are traces of several formats. Free the detection in any case. */
bool detect_format(const char *path, const struct format *only, struct detection *detection,
                   struct fault *fault);

/* As detect_format for a regular file that nobody said was a trace. Where its start leaves that open, as with
 * a large JSON file of settings or results, the rest is read too. */
bool detect_unnamed(const char *path, struct detection *detection, struct fault *fault);

void detection_free(struct detection *detection);

/* NULL if there is none. */
const struct format *format_named(const char *name);

#endif
