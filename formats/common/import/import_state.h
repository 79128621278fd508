/* What run.c sets up for the services of import.c. Readers do not include this. */
#ifndef EVT_FORMATS_COMMON_IMPORT_IMPORT_STATE_H
#define EVT_FORMATS_COMMON_IMPORT_IMPORT_STATE_H

#include "base/files/folder.h"
#include "engine/rank_claims.h"
#include "formats/common/detect/format.h"
#include "formats/common/import/archives.h"
#include "formats/common/import/class_rules.h"
#include "formats/common/import/rename.h"

struct import_state {
    const struct format *format;
    struct paths paths;
    ARRAY(struct input *) pipes; /* By path: the input, if it has been open since probing; otherwise NULL. */
    ARRAY(size_t) piped;         /* the indices of those paths that came with a pipe */
    ARRAY(struct fault) unreadable; /* inputs that are in no format */
    struct renamer renamer;
    struct class_rules class_rules;
    struct archives archives;
    struct rank_claims claims;
    _Atomic uint32_t expected_ranks;
    bool names_folder;           /* one of the inputs is a folder */
    struct alignment *alignment; /* or NULL */
    bool is_shard, reads_all_ranks;
    uint32_t *shard_of; /* by rank, for those that were weighed */
    size_t weighed_ranks;
};

/* Returns whether this shard writes the rank. The answer does not change while the shard reads all ranks. */
bool import_writes_rank(const struct import *import, uint32_t rank);

#endif
