/* Finds the longest calls of a run and the messages of the longest calls, as many of each as a page can hold.
 *
 * Every call that is at least as long as a limit is kept, and the limit rises in fixed steps until few enough
 * calls are left. So the choice does not depend on the order of blocks, and a call that is kept has all its
 * callers. */
#ifndef EVT_ANALYSIS_TIME_LONGEST_H
#define EVT_ANALYSIS_TIME_LONGEST_H

#include <stdatomic.h>

#include "engine/driver.h"

/* One limit is about 3% higher than the one before. */
enum { LENGTH_STEP_BITS = 5, LENGTH_STEPS = 64 << LENGTH_STEP_BITS };

struct long_call {
    int64_t start, length;
    uint32_t location, region;
};

struct message_end {
    int64_t time, call_length, bytes;
    uint32_t location;
};

struct long_message {
    struct message_end send, receive;
};

/* Empty when zeroed. */
struct longest {
    ARRAY(struct long_call) calls; /* the calls of any one location are in a fixed order */
    ARRAY(struct long_message) messages;
    _Atomic int64_t shortest_call; /* no call of this length or more is missing */
    int64_t shortest_messenger;    /* no message is missing that has a call of this length at either end */
    uint64_t all_calls, all_messages;
    bool has_too_many_messages; /* then no message is kept */

    /* Private. */
    pthread_mutex_t lock;
    size_t calls_by_step[LENGTH_STEPS];
    /* How many of the calls reach the limit; shorter ones may remain until the pass ends. */
    size_t long_enough;
    struct pairing *pairing;
    size_t message_ends;
};

/* The pass leaves out summaries and the lanes of threads. */
struct pass longest_pass(struct longest *longest);

/* Raises the limit until at most so many calls are left. */
void longest_keep_calls(struct longest *longest, size_t most);
void longest_free(struct longest *longest);

#endif
