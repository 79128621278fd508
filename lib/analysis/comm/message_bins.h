/* Sorts point-to-point messages into bins by size or by time. */
#ifndef EVT_ANALYSIS_COMM_MESSAGE_BINS_H
#define EVT_ANALYSIS_COMM_MESSAGE_BINS_H

#include "engine/driver.h"
#include "spill/sorter.h"

struct volume {
    int64_t count, bytes;
};

struct message_bin {
    /* A range of sizes includes both ends, while a range of times does not include its end. */
    int64_t low, high;
    struct volume sent, received;
};

/* Set `wanted`, and zero the rest. */
struct message_bins {
    size_t wanted;                  /* the number of equal bins */
    ARRAY(struct message_bin) bins; /* none if the trace has no messages */
    int64_t without_size;           /* the number of sends whose size is unknown */
    bool has_sizes, has_receives;

    /* The rest is private. The bins depend on the range of all sizes, so the sizes are kept until the end. */
    pthread_mutex_t lock;
    struct sorter *sizes;
    int64_t smallest, largest;
};

/* The classes of sizes are 0, 1 to 4, 5 to 8, 9 to 16 and so on. */
static inline unsigned size_class(int64_t bytes)
{
    return bytes <= 4 ? bytes > 0 : 63 - (unsigned)__builtin_clzll((uint64_t)bytes - 1);
}

int64_t size_class_low(unsigned size_class);
int64_t size_class_high(unsigned size_class);

/* Counts sends by size. It makes at most `wanted` bins, or one bin for each size class if `wanted` is 0. */
struct pass message_sizes_pass(struct message_bins *bins);

/* Counts sends and receives in equal parts of the trace's span. The feed must have FEED_REWIND. */
struct pass message_times_pass(struct message_bins *bins);
void message_bins_free(void *result);

#endif
