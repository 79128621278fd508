/* Copies one stream into another trace, whose ids differ. Private to merge.c. */
#ifndef EVT_ANALYSIS_MERGE_MERGE_PART_H
#define EVT_ANALYSIS_MERGE_MERGE_PART_H

#include "analysis/merge/sites.h"
#include "evt/reader.h"
#include "evt/writer.h"

struct drift {
    int64_t from, until, amount;
};

/* Zero it, and set the members above the blank line. */
struct merge_part {
    const struct evt_trace *from;
    struct evt_trace *to;
    struct site_resolver *resolver; /* NULL to leave sites as they are */
    bool is_sole_messenger;         /* its only location is known to be its rank's */
    int64_t shift;
    struct drift drift;

    ARRAY(uint32_t) ids[EVT_TABLE_COUNT];
    ARRAY(uint32_t) locations;
    size_t metadata_copied;
    bool changes_ids;
};

/* Defines in `to` what `from` has gained since the last call. */
void merge_part_define(struct merge_part *part);

/* Gives a block, whose definitions have been copied, the ids and the clock of `to`. */
void merge_part_translate(const struct merge_part *part, struct evt_block *block);
void merge_part_free(struct merge_part *part);

#endif
