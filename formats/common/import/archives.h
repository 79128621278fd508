/* Finds the trace in a tar or zip archive, which it unpacks into a private scratch folder.
 *
 * Only files that no format's probe has claimed come here, so a format that is itself an archive comes first.
 */
#ifndef EVT_FORMATS_COMMON_IMPORT_ARCHIVES_H
#define EVT_FORMATS_COMMON_IMPORT_ARCHIVES_H

#include "base/files/staged.h"
#include "formats/common/detect/detect.h"

/* This is part of the message about an archive that was read whole, for which a second attempt would be of no
 * use. */
#define ARCHIVE_WITHOUT_TRACE "this archive holds no trace that can be read"

/* It is ready when zeroed. It must stay at one address. */
struct archives {
    struct staged scratch; /* has a numbered folder for each archive */
    struct paths names;    /* their names, by that number */
    uint64_t skipped;      /* members that are neither files nor folders */
};

/* On entry `found` describes the archive, and on return it describes the one trace in it. `*unpacked`
 * receives the folder of that trace, which the caller frees. With `only`, no other format is looked for. */
bool archives_unpack(struct archives *archives, const char *path, const struct format *only,
                     struct detection *found, char **unpacked, struct fault *fault);

/* Rewrites the scratch paths in a message as ARCHIVE/MEMBER, which is what the user knows. */
void archives_name_members(const struct archives *archives, struct fault *fault);

/* Removes the unpacked files. */
void archives_free(struct archives *archives);

#endif
