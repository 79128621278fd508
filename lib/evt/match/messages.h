/* Gives messages and collectives their `sequence`, as evt-match(1) describes.
 *
 * They are numbered in the order in which their rank posted them, so a block may have to wait for later
 * ones. */
#ifndef EVT_MATCH_MESSAGES_H
#define EVT_MATCH_MESSAGES_H

#include "evt/block.h"
#include "evt/trace.h"

struct message_matcher;

struct message_matcher *message_matcher_new(struct evt_trace *trace);

/* Takes a block. Before giving it another, call message_matcher_next until that returns NULL. */
bool message_matcher_take(struct message_matcher *matcher, struct evt_block *block, struct fault *fault);

/* Returns a block that has been numbered, or NULL. It lives until the next block is taken. */
struct evt_block *message_matcher_next(struct message_matcher *matcher);

/* Once the input has ended, this gives the blocks that were held back. Each lives until the next call. */
enum step message_matcher_release(struct message_matcher *matcher, struct evt_block **block,
                                  struct fault *fault);

/* Notes in the trace how many operations got a tentative number, and how many got none. */
void message_matcher_note(const struct message_matcher *matcher);

/* It accepts NULL too. */
void message_matcher_free(struct message_matcher *matcher);

#endif
