/* What run.c sets up for the services of import.c. Readers do not include this. */
#ifndef EVT_FORMATS_COMMON_IMPORT_IMPORT_STATE_H
#define EVT_FORMATS_COMMON_IMPORT_IMPORT_STATE_H

#include "base/files/folder.h"
#include "formats/common/detect/format.h"
#include "formats/common/import/class_rules.h"
#include "formats/common/import/rename.h"

struct import_state {
    const struct format *format;
    struct paths paths;
    ARRAY(struct input *) pipes;    /* by path: open since probing, or NULL */
    ARRAY(struct fault) unreadable; /* inputs that are in no format */
    struct renamer renamer;
    struct class_rules class_rules;
    bool is_shard;
    uint32_t *shard_of; /* by rank, for those that were weighed */
    size_t weighed_ranks;
};

#endif
