/* Writes the members of a tar or zip archive into a folder, and nowhere else. */
#ifndef EVT_FORMATS_COMMON_INPUT_EXTRACT_H
#define EVT_FORMATS_COMMON_INPUT_EXTRACT_H

#include "formats/common/input/input.h"

/* trace2evt(1) states these limits. */
enum {
    EXTRACT_MOST_MEMBERS = 4000000,
    EXTRACT_MOST_LEVELS = 100,
    EXTRACT_MOST_GROWTH = 1000, /* times the archive's size */
    EXTRACT_ALWAYS_ALLOWED = 1 << 30,
};

/* Makes a reader of libarchive's. It leaves errno at 0, so that memory_check_errno can follow the calls on
 * it. This needs a build with libarchive. */
struct archive *extract_new_reader(void);

/* Opens such a reader, which has been given its callbacks, and returns libarchive's status. The callbacks get
 * `context`. */
int extract_open_reader(struct archive *reader, void *context);

/* `path` names the input if that is a regular file, and is NULL otherwise. The folder must be empty and
 * private. Symbolic links and devices are not made, only added to `skipped`. */
bool extract_archive(struct input *input, const char *path, const char *folder, uint64_t *skipped,
                     struct fault *fault);

#endif
