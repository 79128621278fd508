/* Point-to-point messages, binned by size or by time. */
#ifndef EVT_ANALYSIS_COMM_MESSAGE_BINS_H
#define EVT_ANALYSIS_COMM_MESSAGE_BINS_H

#include "evt/feed.h"

struct volume {
    int64_t count, bytes;
};

struct message_bin {
    int64_t low, high; /* sizes, both included; or times, of which the end belongs to the next bin */
    struct volume sent, received;
};

/* Empty when zeroed, and if the trace has no messages. */
struct message_bins {
    ARRAY(struct message_bin) bins;
    int64_t without_size; /* sends */
    bool has_sizes, has_receives;
};

/* The classes of sizes are 0, 1 to 4, 5 to 8, 9 to 16 and so on. */
static inline unsigned size_class(int64_t bytes)
{
    return bytes <= 4 ? bytes > 0 : 63 - (unsigned)__builtin_clzll((uint64_t)bytes - 1);
}

int64_t size_class_low(unsigned size_class);
int64_t size_class_high(unsigned size_class);

/* Sends from the smallest to the largest, in at most `count` equal bins, or by class if that is 0. */
bool messages_by_size(struct feed *feed, size_t count, struct message_bins *bins, struct fault *fault);

/* Sends and receives in equal bins of the trace's span, so the feed must have FEED_REWIND. */
bool messages_by_time(struct feed *feed, size_t count, struct message_bins *bins, struct fault *fault);

#endif
