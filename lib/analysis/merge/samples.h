/* Turns a recording's samples into ordinary calls, so that every analysis sees functions. This is private to
 * merge.c.
 *
 * A stretch is the time between two records of a thread that is computing. A stretch that has samples is
 * divided among them. Most stretches are shorter than the sampling period and have none. Such a stretch is
 * given to the latest sample from a stretch of the same kind, meaning one that lay between the same two calls
 * and was about as long. Samples fall evenly over the time of a kind, so on average each function gets its
 * true share. */
#ifndef EVT_ANALYSIS_MERGE_SAMPLES_H
#define EVT_ANALYSIS_MERGE_SAMPLES_H

#include "engine/call_tree.h"
#include "evt/writer.h"

/* Each recorded rank has one of these. A zeroed struct is ready for use. Regions and locations are those of
 * the merged trace. */
struct sample_divider {
    struct call_tree paths;     /* the paths of the sampled functions; node 0 is the empty path */
    ARRAY(bool) is_computation; /* for each region, whether the samples inside it are used */
    struct map thread_numbers;
    ARRAY(struct sampled_thread) threads;
    struct evt_block output;
    ARRAY(uint32_t) entering;
};

/* Writes the block with calls in place of its samples, whose subjects must be nodes. */
void divider_write(struct sample_divider *divider, const struct evt_block *block, struct evt_writer *writer);

void divider_free(struct sample_divider *divider);

#endif
