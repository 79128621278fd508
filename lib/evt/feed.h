/* An open stream with its trace, ready for the driver (engine/driver.h) to read once or, if asked for, again.
 * It knows how much matching the stream still needs. */
#ifndef EVT_FEED_H
#define EVT_FEED_H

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

/* Lives as long as the feed. Its tables grow, and move, while the stream is read. */
struct evt_trace *feed_trace(const struct feed *feed);
struct evt_reader *feed_reader(const struct feed *feed);

/* Whether the stream came with its messages numbered, so that the feed changes no fields. */
bool feed_is_numbered(const struct feed *feed);

/* How many threads the driver may use on this feed; 1 until it is set. */
void feed_set_jobs(struct feed *feed, unsigned jobs);
unsigned feed_jobs(const struct feed *feed);

/* For the driver, which reads the blocks itself: rewinds the reader if it has been used, and says how its
 * blocks must be matched. */
bool feed_begin_reading(struct feed *feed, bool needs_identities, struct matcher_options *options,
                        struct fault *fault);

/* Takes NULL too. */
void feed_close(struct feed *feed);

#endif
