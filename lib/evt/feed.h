/* An open stream with its trace, ready for the driver (engine/driver.h) to read once or, if asked for, again.
 * It knows how much matching the stream still needs. */
#ifndef EVT_FEED_H
#define EVT_FEED_H

#include <stdatomic.h>

#include "evt/match/matcher.h"
#include "evt/reader.h"

enum feed_need {
    FEED_IDENTITIES = 1, /* the `sequence` of messages and collectives; without it they may be 0 */
    FEED_REWIND = 2,     /* more than one reading, and the trace's span from the start */
    FEED_STRICT = 4,     /* fail where a call would be repaired */
};

enum { FEED_MAX_DEPTH = 1 << 20 };

struct feed;

/* NULL and "-" are stdin. `needs` is a set of enum feed_need. NULL on failure. */
struct feed *feed_open(const char *path, unsigned needs, struct fault *fault);

/* Another feed of the same stream, for another thread to read at the same time. The original must have
 * FEED_REWIND. The copy has a trace of its own, with the same ids. NULL on failure. */
struct feed *feed_duplicate(const struct feed *original, struct fault *fault);

/* Lives as long as the feed. Its tables grow, and move, while the stream is read. */
struct evt_trace *feed_trace(const struct feed *feed);
struct evt_reader *feed_reader(const struct feed *feed);

/* Whether the stream came with its messages numbered. */
bool feed_is_numbered(const struct feed *feed);

/* How many threads the driver may use on this feed; 1 until it is set. */
void feed_set_jobs(struct feed *feed, unsigned jobs);
unsigned feed_jobs(const struct feed *feed);

/* Through this, another thread follows and stops the driver's runs on a feed. */
struct feed_watch {
    atomic_bool is_cancelled;                  /* while it is set, a run fails at its next block */
    _Atomic uint64_t bytes_read, bytes_wanted; /* of the latest run on a file */
};

/* The watch must last as long as the feed. Until it is set, the feed has one of its own. */
void feed_set_watch(struct feed *feed, struct feed_watch *watch);
struct feed_watch *feed_watch(const struct feed *feed);

/* For the driver, which reads the blocks itself: rewinds the reader if it has been used, and says how its
 * blocks must be matched. */
bool feed_begin_reading(struct feed *feed, bool needs_identities, struct matcher_options *options,
                        struct fault *fault);

/* Takes NULL too. */
void feed_close(struct feed *feed);

#endif
