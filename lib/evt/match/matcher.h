/* Balances the calls and numbers the messages of the blocks that pass through it. */
#ifndef EVT_MATCH_MATCHER_H
#define EVT_MATCH_MATCHER_H

#include "evt/match/calls.h"

/* Gives the next block as it was decoded. The matcher may change it until the next call. */
typedef enum step block_source(void *context, struct evt_block **block, struct fault *fault);

/* This source reads its blocks from the struct evt_reader that is its context. */
block_source reader_as_source;

struct matcher_options {
    struct evt_trace *trace;
    const char *input_name;
    enum repair_policy policy;
    bool numbers_messages;            /* the source must then give all the blocks of a rank, or none */
    bool notes_calls, notes_messages; /* false where an earlier reading has counted the same */
};

struct matcher {
    struct matcher_options options;
    block_source *source;
    void *context;
    struct call_matcher *calls;
    struct message_matcher *messages;
    bool source_has_ended;
};

void matcher_open(struct matcher *matcher, const struct matcher_options *options, block_source *source,
                  void *context);

/* The block lives until the next call. At STEP_END the repairs are added to the trace's notes. */
enum step matcher_next(struct matcher *matcher, const struct evt_block **block, struct fault *fault);

/* Leaves the matcher zeroed. It may be zeroed already. */
void matcher_close(struct matcher *matcher);

#endif
