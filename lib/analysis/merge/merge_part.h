/* Copies one stream into another trace that has different ids. This is private to merge.c. */
#ifndef EVT_ANALYSIS_MERGE_MERGE_PART_H
#define EVT_ANALYSIS_MERGE_MERGE_PART_H

#include "analysis/merge/reports.h"
#include "analysis/merge/samples.h"
#include "analysis/merge/sites.h"
#include "evt/reader.h"
#include "evt/writer.h"

struct drift {
    int64_t from, until, amount;
};

/* Set the members above the blank line, and zero the rest. */
struct merge_part {
    const struct evt_trace *from;
    struct evt_trace *to;
    struct site_resolver *resolver; /* NULL unless the part is a recorded rank */
    bool is_sole_messenger;         /* the part's only location is known to be the only one of its rank */
    /* It was recorded with samples, so its paths become nodes of the divider. */
    bool has_samples;
    int64_t shift;
    struct drift drift;

    ARRAY(uint32_t) ids[EVT_TABLE_COUNT];
    ARRAY(uint32_t) locations;
    size_t metadata_copied;
    bool changes_ids;
    struct wait_reports reports;
    struct sample_divider divider;
};

/* Defines in `to` what `from` has gained since the last call. */
void merge_part_define(struct merge_part *part);

/* Writes a block with the ids and the clock of `to`, changing the block as it does so. The block's
 * definitions must have been copied. */
void merge_part_write(struct merge_part *part, struct evt_block *block, struct evt_writer *writer);

void merge_part_free(struct merge_part *part);

#endif
