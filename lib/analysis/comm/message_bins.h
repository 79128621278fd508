/* Point-to-point messages, binned by size or by time. */
#ifndef EVT_ANALYSIS_COMM_MESSAGE_BINS_H
#define EVT_ANALYSIS_COMM_MESSAGE_BINS_H

#include "engine/driver.h"
#include "spill/sorter.h"

struct volume {
    int64_t count, bytes;
};

struct message_bin {
    int64_t low, high; /* sizes, both included; or times, of which the end belongs to the next bin */
    struct volume sent, received;
};

/* Set `wanted`, and zero the rest. */
struct message_bins {
    size_t wanted;                  /* the number of equal bins */
    ARRAY(struct message_bin) bins; /* none if the trace has no messages */
    int64_t without_size;           /* sends */
    bool has_sizes, has_receives;

    /* Private. The bins of sizes depend on the range of all, so the sizes wait here. */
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

/* Sends from the smallest to the largest, in at most the wanted bins, or by class if that is 0. */
struct pass message_sizes_pass(struct message_bins *bins);

/* Sends and receives in equal bins of the trace's span, so the feed must have FEED_REWIND. */
struct pass message_times_pass(struct message_bins *bins);
void message_bins_free(void *result);

#endif
