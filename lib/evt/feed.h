/* A feed is an open stream with its trace. The driver (engine/driver.h) can read it once, or several times if
 * FEED_REWIND was given. The feed knows how much matching the stream still needs. */
#ifndef EVT_FEED_H
#define EVT_FEED_H

#include <stdatomic.h>

#include "evt/match/matcher.h"
#include "evt/reader.h"

enum feed_need {
    FEED_IDENTITIES = 1, /* messages and collectives get their `sequence`, which may otherwise be 0 */
    FEED_REWIND = 2,     /* the feed can be read again, and the trace's span is known from the start */
    FEED_STRICT = 4,     /* reading fails where a call would have to be repaired */
};

enum { FEED_MAX_DEPTH = 1 << 20 };

struct feed;

/* A path of NULL or "-" means standard input. `needs` is a set of enum feed_need. Returns NULL on failure. */
struct feed *feed_open(const char *path, unsigned needs, struct fault *fault);

/* Opens another feed of the same stream, which another thread can read at the same time. The original must
 * have FEED_REWIND. The copy has a trace of its own, with the same ids. Returns NULL on failure. */
struct feed *feed_duplicate(const struct feed *original, struct fault *fault);

/* The trace lives as long as the feed. Its tables grow while the stream is read, and may then move. */
struct evt_trace *feed_trace(const struct feed *feed);
struct evt_reader *feed_reader(const struct feed *feed);

/* Returns whether the stream's messages were already numbered in the input. */
bool feed_is_numbered(const struct feed *feed);

/* Sets how many threads the driver may use on this feed. The default is 1. */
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

/* The driver calls this before it reads the blocks. It rewinds the reader if that has been used, and says how
 * the blocks must be matched. */
bool feed_begin_reading(struct feed *feed, bool needs_identities, struct matcher_options *options,
                        struct fault *fault);

/* It accepts NULL too. */
void feed_close(struct feed *feed);

#endif
