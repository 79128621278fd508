/* The driver reads a stream once, on several threads, and shows every block to any number of passes.
 *
 * Every analysis and converter is a pass. Each location goes to one thread, which sees its blocks in order,
 * with balanced calls. A pass keeps what it learns in up to three places: its result, a part for each thread,
 * and a state for each location that is under way. The driver allocates the last two, and zeroes them.
 *
 *     static bool count_calls(const struct visit *visit, struct fault *fault)
 *     {
 *         *(uint64_t *)visit->part += visit->calls->count - visit->calls->first_new;
 *         return true;
 *     }
 *
 *     static bool add_count(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
 *     {
 *         *(uint64_t *)result += *(uint64_t *)part;
 *         return true;
 *     }
 *
 *     struct pass pass = {.needs = PASS_CALLS, .result = &total, .part_size = sizeof total,
 *                         .take_block = count_calls, .combine = add_count};
 *     done = driver_run(feed, &pass, 1, fault);
 *
 * Which thread gets which location is left to chance, and no result may depend on it. Passes may look at
 * the trace and add notes to it, but must define nothing before `finish`. When the stream comes from a pipe
 * the trace's tables grow, and move, between blocks. */
#ifndef EVT_ENGINE_DRIVER_H
#define EVT_ENGINE_DRIVER_H

#include "engine/call_walker.h"
#include "evt/excerpt.h"
#include "evt/feed.h"

enum pass_need {
    PASS_CALLS = 1,         /* it uses the visit's `calls` and `tags` */
    PASS_IDENTITIES = 2,    /* it uses the `sequence` of messages and collectives, which may otherwise be 0 */
    PASS_WHOLE_RANKS = 4,   /* a whole rank goes to one thread, and not just a location with its lanes */
    PASS_ONE_AT_A_TIME = 8, /* its visits take turns, so that they may change the result itself */
    PASS_STORED_ORDER = 16, /* the whole run has one thread, and the blocks come as they are stored */
    /* Each thread keeps something for every region, so a stream with very many regions gets fewer threads. */
    PASS_FEW_THREADS = 128,

    /* The next two save decoding, but only if all passes of a run have them. */
    PASS_NO_MESSAGES = 32,   /* it does not look at the records of EVT_MESSAGE_KINDS */
    PASS_ONLY_FORWARDS = 64, /* it only hands the blocks to a writer, so sketches (evt/summary.h) will do */
};

/* What a pass is shown. All of it lives until the pass returns. */
struct visit {
    const struct evt_trace *trace;
    const struct evt_block *block;
    const struct block_calls *calls;
    /* Each call has a tag, which is a number that the pass chooses, such as a node of a tree. The pass sets
     * the tags of new calls, and gets each back for as long as its call is open. Outside any call the tag is
     * 0. */
    uint32_t *tags;

    void *result;   /* shared by all threads */
    void *part;     /* this thread's */
    void *location; /* the state of the block's location */
};

typedef bool pass_step(const struct visit *visit, struct fault *fault);

/* Any of the functions may be NULL. */
struct pass {
    unsigned needs; /* enum pass_need */
    void *result;
    size_t part_size, location_size;

    /* These run on the location's thread. `begin_location` comes before its first block is taken, and
     * `end_location` after its last. */
    pass_step *begin_location, *take_block, *end_location;

    /* These run on the caller's thread once the stream has proved to be whole: `combine` for each part, and
     * then `finish`. */
    bool (*combine)(void *result, void *part, const struct evt_trace *trace, struct fault *fault);
    bool (*finish)(void *result, const struct evt_trace *trace, struct fault *fault);

    /* These release what a state or a part holds, after a failure too. */
    void (*free_location)(void *location);
    void (*free_part)(void *part);
};

/* Reads the whole feed, on as many threads as feed_jobs says. A feed that was opened with FEED_REWIND can be
 * run again. Another thread can follow or cancel the run through feed_watch. */
bool driver_run(struct feed *feed, const struct pass *passes, size_t count, struct fault *fault);

/* Does the same, but reads only what the excerpt needs if the file has an index (evt/excerpt.h). Unless the
 * excerpt is clipped, the passes must still leave out what they do not want, and a location may end without
 * its last block. */
bool driver_run_excerpt(struct feed *feed, const struct excerpt *excerpt, const struct pass *passes,
                        size_t count, struct fault *fault);

/* Completes the trace's definitions before the first run, from the index or by skipping over the blocks. The
 * feed must have FEED_REWIND. */
bool driver_read_definitions(struct feed *feed, struct fault *fault);

#endif
