/* Shares the ranks of a trace among several runs of trace2evt. */
#ifndef EVT_FORMATS_COMMON_IMPORT_SHARD_H
#define EVT_FORMATS_COMMON_IMPORT_SHARD_H

#include "base/files/folder.h"
#include "formats/common/input/input.h"

struct shard {
    uint32_t index, count;
};

/* Reads "K/N", or "auto" for the place of this process in a Slurm job or under mpirun. */
bool shard_parse(const char *text, struct shard *shard, struct fault *fault);

/* Deals the ranks to shards of about equal weight. Returns each rank's shard in an array that the caller
 * frees. */
uint32_t *shard_balance(const uint64_t *weights, size_t rank_count, uint32_t shard_count);

/* Returns a hash of the sizes of a trace's files and of samples of their content. It tells traces apart, and
 * does not depend on where they lie. For a pipe, pass its input. */
uint64_t shard_fingerprint(const char *path, const struct input *pipe);

#endif
