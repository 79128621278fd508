/* A Cube profile is a tar archive. This lists its members, so that they can be read where they lie, in any
 * order. */
#ifndef EVT_FORMATS_CUBE_MEMBERS_H
#define EVT_FORMATS_CUBE_MEMBERS_H

#include "formats/common/import/import.h"
#include "spill/spill.h"

struct cube_archive {
    char *name;     /* for messages */
    int descriptor; /* of the file, or of a scratch copy if that is a pipe or is compressed */
    struct interner names;
    ARRAY(struct spill_extent) members; /* numbered as the names */
};

/* Close the archive even after a failure. */
bool cube_archive_open(struct cube_archive *archive, struct import *import, const char *path,
                       struct fault *fault);
void cube_archive_close(struct cube_archive *archive);

/* Returns where a member lies, or NULL if there is none of that name. */
const struct spill_extent *cube_member(const struct cube_archive *archive, const char *name);

#endif
