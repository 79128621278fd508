/* Gives messages and collectives their `sequence`, as evt-match(1) describes. The feed runs it.
 *
 * They are numbered in the order in which their rank posted them, so a block may have to wait for later ones.
 */
#ifndef EVT_MATCH_MESSAGES_H
#define EVT_MATCH_MESSAGES_H

#include "evt/block.h"
#include "evt/trace.h"

struct message_matcher;

struct message_matcher *message_matcher_new(struct evt_trace *trace);

/* Call message_matcher_next until it gives NULL before the next block. */
bool message_matcher_take(struct message_matcher *matcher, struct evt_block *block, struct fault *fault);

/* A block that is numbered and may go on. It lives until the next is taken. */
struct evt_block *message_matcher_next(struct message_matcher *matcher);

/* After the input's end: the next block that was held back, which lives until the next call. */
enum step message_matcher_release(struct message_matcher *matcher, struct evt_block **block,
                                  struct fault *fault);

/* Adds the count of ambiguous messages to the trace's notes. */
void message_matcher_note(const struct message_matcher *matcher);

/* Takes NULL too. */
void message_matcher_free(struct message_matcher *matcher);

#endif
