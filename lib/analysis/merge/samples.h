/* Turns a recording's samples into ordinary calls, so that every analysis sees functions. Private to merge.c.
 *
 * A stretch is the time between two records of a thread that is computing. One with samples is divided among
 * them. Most stretches are shorter than the sampling period and have none. Each of those goes to the latest
 * sample from a stretch of its kind, which lay between the same two calls and was about as long. Samples fall
 * evenly over the time of a kind, so each function gets its true share on average. */
#ifndef EVT_ANALYSIS_MERGE_SAMPLES_H
#define EVT_ANALYSIS_MERGE_SAMPLES_H

#include "engine/call_tree.h"
#include "evt/writer.h"

/* One for each recorded rank. Ready when zeroed. Regions and locations are those of the merged trace. */
struct sample_divider {
    struct call_tree paths;     /* of the sampled functions; node 0 is the empty path */
    ARRAY(bool) is_computation; /* by region: samples inside it are used */
    struct map thread_numbers;
    ARRAY(struct sampled_thread) threads;
    struct evt_block output;
    ARRAY(uint32_t) entering;
};

/* Writes the block with calls in place of its samples, whose subjects must be nodes. */
void divider_write(struct sample_divider *divider, const struct evt_block *block, struct evt_writer *writer);

void divider_free(struct sample_divider *divider);

#endif
