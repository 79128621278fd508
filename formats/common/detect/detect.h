/* Finds the format of a file, a pipe or a folder from its content. */
#ifndef EVT_FORMATS_COMMON_DETECT_DETECT_H
#define EVT_FORMATS_COMMON_DETECT_DETECT_H

#include "base/files/folder.h"
#include "formats/common/detect/near_misses.h"

/* It is empty when zeroed. */
struct detection {
    bool is_side_file; /* The file belongs to a trace but has no events. Only detect_unnamed sets this. */
    const struct format *format; /* NULL if there is none */
    enum recognition holds;
    /* If there is no format, this says what the input is and what to do about it. It may be NULL. */
    char *advice;
    enum miss_kind miss; /* what kind of input it is, if there is no format */
    bool is_own;         /* one of our converters wrote the file */
    /* The files of that format in a folder, if no probe claims the folder as a whole. */
    struct paths members;
    /* Files that are named like a member except for their digits, but are not of its format. They are
     * probably damaged ranks. */
    struct paths strays;
    struct input *pipe; /* An input that cannot be opened twice stays open here, with nothing consumed. */
};

/* Looks into a folder, but not into its subfolders. With `only`, no other format is tried. Fails if the path
 * cannot be read, or if a folder's files are traces of several formats. Free the detection in any case. */
bool detect_format(const char *path, const struct format *only, struct detection *detection,
                   struct fault *fault);

/* Works like detect_format, for a regular file that the user did not name as a trace. If the start of the
 * file does not settle the question, as with a large JSON file of settings or results, the rest is read
 * too. */
bool detect_unnamed(const char *path, struct detection *detection, struct fault *fault);

void detection_free(struct detection *detection);

/* Returns NULL if there is none. */
const struct format *format_named(const char *name);

#endif
