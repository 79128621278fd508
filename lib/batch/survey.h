/* Lists the names, sizes and times of everything under a folder, so that changes can be seen without opening
 * a file. */
#ifndef EVT_BATCH_SURVEY_H
#define EVT_BATCH_SURVEY_H

#include "base/memory.h"

/* A stamp stands for the state of a set of files. The sum of several stamps does not depend on their order.
 */
struct stamp {
    uint64_t signature; /* changes with any name, size or modification time */
    int64_t modified;   /* the latest, in seconds since 1970 */
};

void stamp_add(struct stamp *sum, struct stamp part);

struct surveyed {
    char *name;
    bool is_folder;
    int error;                      /* errno, if it could not be listed */
    struct stamp stamp;             /* of all that it holds */
    ARRAY(struct surveyed) entries; /* by name */
};

/* Lists regular files, links to them, and folders, but no hidden names. `root` must be zeroed. */
void survey_folder(const char *path, struct surveyed *root);
void survey_free(struct surveyed *root);

#endif
